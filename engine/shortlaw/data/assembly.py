"""From columns to observations: the one path that files and Python values both take."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.cells import check_size, place_in_cells, without_float_noise
from shortlaw.data.coded import Coded, Codes, Value, in_use, totals
from shortlaw.data.dates import parse_order
from shortlaw.data.decimals import number_value
from shortlaw.data.identifiers import is_identifier
from shortlaw.data.limits import MAX_LABELS, MAX_OBSERVATIONS, MAX_POSITIONS
from shortlaw.data.messages import listed
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Future, Input, Places, Rows
from shortlaw.data.spellings import is_missing
from shortlaw.data.texts import TRUTHS, parse_count, parse_flag, read_texts, too_many_labels
from shortlaw.data.timelines import placed
from shortlaw.errors import DataError

Marks = NDArray[np.bool_]


class Timing(NamedTuple):
    """How the rows lie in time."""

    ordered: bool = False
    period: int | None = None
    dates: str | None = None
    """The order of day, month and year."""

    @staticmethod
    def of(ordered: bool, time: object, period: object, dates: str | None) -> "Timing":
        is_ordered = ordered or time is not None or period is not None
        if period is not None and (not isinstance(period, Integral) or not 1 <= int(period) <= MAX_POSITIONS):
            raise DataError(f"The period is a whole number of steps, or 1 for no season, but is {period!r}.")
        return Timing(is_ordered, None if period is None else int(period), parse_order(dates))


def assemble(
    column: Coded,
    resolution: Fraction | None,
    *,
    counts: Coded | None = None,
    flags: Coded | None = None,
    inputs: Sequence[Coded] = (),
    time: Coded | None = None,
    timing: Timing = Timing(),  # noqa: B008
    drops_identifiers: bool = False,
) -> Observations:
    """All the columns have the same rows. Those of `counts` and `flags` hold texts."""
    ordered, timeline, positions = timing.ordered, None, np.arange(len(column.codes) * timing.ordered)
    if time is not None:
        order, positions, timeline, doubts = placed(time, timing.dates)
        _check_timed(column, time, order)
        column = replace(column.in_rows(order), assumed=(*column.assumed, *doubts))
        flags, inputs = flags and flags.in_rows(order), [one.in_rows(order) for one in inputs]
    if left_out := [one for one in inputs if drops_identifiers and not one.are_times and is_identifier(one)]:
        unused = [one.name or "" for one in left_out]
        doubt = f"Left out as naming the rows: {listed(unused)}. To use such a column, name it in --given."
        column, inputs = (
            replace(column, assumed=(*column.assumed, doubt)),
            [one for one in inputs if one not in left_out],
        )
    if ordered and counts is not None:
        raise DataError("Ordered data has one observation a row, so it takes no counts.")
    repeats = None if counts is None else _repeats(counts, column)
    columns = [column, *inputs]
    meanings = [_meanings(each, repeats) for each in columns]
    needed = len(columns) if column.are_levels else 1  # A cell of a contingency table has all its levels.
    kept = _complete_rows(columns[:needed], meanings[:needed])
    dropped = int((~kept).sum() if repeats is None else repeats[~kept].sum())
    if repeats is not None:
        kept &= repeats > 0
        repeats = repeats[kept]
    check_size(int(kept.sum()), dropped)
    times, future = None, None
    if ordered:
        first, is_later = int(positions[kept][0]), positions > positions[kept][-1]
        times, timeline = positions[kept] - first, timeline and timeline.from_position(first)
        times, dropped = (
            times if times[-1] >= len(times) else None,
            dropped - int(is_later.sum()) * bool(inputs),
        )
        if inputs and is_later.any():
            later = (_input(each, meant, is_later) for each, meant in zip(inputs, meanings[1:], strict=True))
            future = Future(positions[is_later] - first, tuple(later))

    values, codes = in_use(meanings[0], column.codes[kept])
    labels, moved = None, 0
    if isinstance(values[0], str):
        if resolution not in (None, 1):
            start = column.locate({column.items[column.codes[kept.argmax()]]})
            raise DataError(f"{start}: the column holds labels, and labels have no resolution.")
        if flags is not None:
            raise DataError("Labels have no order, so they cannot be censored.")
        names, places = _ranked(values, codes)
        # True is 1 even where no row is false.
        labels, first = (TRUTHS, 1) if names == ["true"] and not column.are_levels else (tuple(names), 0)
        cells, resolution = list(range(first, len(labels))), Fraction(1)
    else:
        each = totals(codes, len(values), repeats)
        resolution, cell_of, off_centre = place_in_cells(values, each, resolution, column.precision)
        cells, places = _ranked(cell_of, codes)
        moved = totals(np.array(off_centre, np.int8)[codes], 2, repeats)[1]

    censored = None if flags is None else _censored(flags, kept)
    bounds = None
    if censored is not None:
        bounds = tuple(totals(places[censored], len(cells), None if repeats is None else repeats[censored]))
    given = tuple(_input(each, meant, kept) for each, meant in zip(inputs, meanings[1:], strict=True))
    is_listed = np.ones(len(kept), np.bool_)
    if counts and counts.name:
        is_listed = ~counts.rows_with(map(is_missing, counts.items))
    skipped = np.flatnonzero(~kept[is_listed]) if inputs else None
    are_complete = not inputs or bool(_rows_with_inputs(inputs, meanings[1:])[is_listed].all())
    counted_by, periods = counts.name if counts else None, timeline.periods if timeline else ()
    return Observations(
        tuple(cells),
        tuple(totals(places, len(cells), repeats)),
        resolution,
        labels,
        column.name,
        dropped,
        moved,
        bounds,
        ordered,
        Rows(
            places,
            repeats,
            censored,
            given,
            skipped,
            counted_by,
            flags.name if flags else None,
            are_complete,
            times,
            future,
        ),
        tuple(dict.fromkeys(sentence for each in columns for sentence in each.assumed)),
        timeline=timeline,
        periods=periods if timing.period is None else (timing.period,),
        is_period_stated=timing.period is not None,
    )


def _check_timed(column: Coded, time: Coded, timed: Places) -> None:
    is_lost = ~column.rows_with(is_missing(item) if column.is_text else item is None for item in column.items)
    is_lost[timed] = False
    if is_lost.any():
        raise DataError(f"{time.where(int(is_lost.argmax()))} has no time. Fill it in, or remove the row.")


def _meanings(column: Coded, repeats: Places | None) -> Sequence[Value | str | None]:
    """The value or label of each item; None if it is missing."""
    if column.is_text:
        return read_texts(column, totals(column.codes, len(column.items), repeats))
    if column.are_labels and len(labels := [item for item in column.items if item is not None]) > MAX_LABELS:
        raise too_many_labels(column.locate(set(labels)))
    return column.items


def _complete_rows(columns: Sequence[Coded], meanings: Sequence[Sequence[object]]) -> Marks:
    complete = np.ones(len(columns[0].codes), np.bool_)
    for column, meant in zip(columns, meanings, strict=True):
        complete &= column.rows_with(meaning is not None for meaning in meant)
    return complete


def _rows_with_inputs(inputs: Sequence[Coded], meanings: Sequence[Sequence[object]]) -> Marks:
    """A text that occurs only with a count of 0 has been given no meaning, but is not missing."""
    texts = [
        [
            item if column.is_text and not is_missing(item) else meaning
            for item, meaning in zip(column.items, meant, strict=True)
        ]
        for column, meant in zip(inputs, meanings, strict=True)
    ]
    return _complete_rows(inputs, texts)


def _repeats(counts: Coded, column: Coded) -> Places:
    # A row with neither a value nor a count is an empty row.
    empty = column.rows_with(is_missing(item) if column.is_text else item is None for item in column.items)
    empty &= counts.rows_with(map(is_missing, counts.items))
    rows = totals(counts.codes[~empty], len(counts.items))
    parsed = [
        parse_count(text, counts.locate) if n else 0 for text, n in zip(counts.items, rows, strict=True)
    ]
    if sum(count * n for count, n in zip(parsed, rows, strict=True)) > MAX_OBSERVATIONS:
        raise DataError(f"The counts add up to more than {MAX_OBSERVATIONS:.0e}, which is the limit.")
    return np.array(parsed, np.int64)[counts.codes]


def _censored(flags: Coded, kept: Marks) -> Marks | None:
    texts, codes = in_use(flags.items, flags.codes[kept])
    parsed = [parse_flag(text, flags.locate) for text in texts]
    return np.array(parsed)[codes] if any(parsed) else None


def _input(column: Coded, meanings: Sequence[Value | str | None], kept: Marks) -> Input:
    # Noise is judged on the whole column, as it is when `decode` reads the inputs alone.
    values, codes = in_use(without_float_noise(meanings), column.codes[kept])
    is_known = np.array([value is not None for value in values])
    known = _known_input(column, [value for value in values if value is not None])
    places = np.full(len(values), len(known.values))
    places[is_known] = known.places
    return replace(known, places=places[codes], is_time=column.are_times)


def _known_input(column: Coded, values: list[Any]) -> Input:
    """With one row for each of these values."""
    name, codes = column.name or "", np.arange(len(values))
    if not values:
        return Input(name, (), codes)
    if not column.are_levels and all(value in TRUTHS for value in values):
        values = [(TRUTHS.index(value), 0) for value in values]
    if isinstance(values[0], str):
        labels, places = _ranked(values, codes)
        return Input(name, tuple(map(Fraction, range(len(labels)))), places, tuple(labels))
    # In units of the finest place the values are whole, and whole numbers sort far faster than fractions.
    finest = min((value[1] for value in values if isinstance(value, tuple)), default=0)
    unit = number_value((1, finest))
    scaled = [v[0] * 10 ** (v[1] - finest) if isinstance(v, tuple) else v / unit for v in values]
    ascending, places = _ranked(scaled, codes)
    above, below = unit.as_integer_ratio()
    return Input(name, tuple(Fraction(value * above, below) for value in ascending), places)


def _ranked(keys: Sequence[Any], codes: Codes) -> tuple[list[Any], Places]:
    """The different keys, ascending, and each row's place among them."""
    fits = set(map(type, keys)) == {int} and max(keys) < 2**63 > -min(keys)
    ascending, places = np.unique(np.array(keys, np.int64 if fits else object), return_inverse=True)
    return ascending.tolist(), places.astype(np.int64, copy=False)[codes]
