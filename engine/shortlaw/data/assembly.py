"""From the chosen columns of a source to observations: the one path that files and Python values take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import NamedTuple

import numpy as np

from shortlaw.data.calendars import calendar_parts
from shortlaw.data.cells import as_input, check_size, in_cells
from shortlaw.data.columns import Column, Marks, RawColumn
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.limits import MAX_POSITIONS
from shortlaw.data.messages import listed, quoted
from shortlaw.data.names import Chosen
from shortlaw.data.observations import Observations, censored_counts
from shortlaw.data.rows import Future, Places
from shortlaw.data.sources import Source
from shortlaw.data.spellings import is_missing
from shortlaw.data.timelines import Placed, doubts_on_order, placed
from shortlaw.data.typed import read_counts, read_flags, typed, typed_variable
from shortlaw.errors import DataError


class Options(NamedTuple):
    resolution: Fraction | None = None
    ordered: bool = False
    period: int | None = None
    are_levels: bool = False
    """Whether the column and the inputs are the variables of a contingency table."""

    @staticmethod
    def of(resolution: Resolution | None, ordered: bool, time: object, period: object) -> "Options":
        if period is not None and (not isinstance(period, Integral) or not 1 <= int(period) <= MAX_POSITIONS):
            raise DataError(f"The period is a whole number of steps, or 1 for no season, but is {period!r}.")
        return Options(
            None if resolution is None else parse_resolution(resolution),
            ordered or time is not None or period is not None,
            None if period is None else int(period),
        )


def assemble(source: Source, chosen: Chosen, options: Options) -> Observations:
    if options.ordered and chosen.counts is not None:
        raise DataError("Ordered data has one observation a row, so it takes no counts.")
    is_measured = options.resolution is not None or chosen.flags is not None
    raws = source.read(chosen.all, numbers=[chosen.values] if is_measured else [])
    times = None
    if chosen.time is not None:
        times = _timed(raws[chosen.time], source.names[chosen.time], raws[chosen.values])
        raws = {place: raw.in_rows(times.rows) for place, raw in raws.items()}
    counts, flags = (None if place is None else raws[place] for place in (chosen.counts, chosen.flags))
    repeats = read_counts(counts, raws[chosen.values]) if counts else None
    inputs, left_out = _inputs(source, chosen, raws, repeats, options.are_levels)
    column = typed(raws[chosen.values], repeats, options.are_levels)

    data, kept = _counted(column, inputs, repeats, flags, options)
    data = _with_origin(data, kept, inputs, counts)
    if options.ordered:
        data = _in_time(data, kept, inputs, times, options.period)

    assumed = [*column.assumed, *(times.assumed if times else ())]
    if left_out:
        names = listed(left_out)
        assumed.append(f"Left out as naming the rows: {names}. To use such a column, name it in --given.")
    assumed += [sentence for one in inputs for sentence in one.assumed]
    if options.ordered and times is None:
        assumed += doubts_on_order(source.previews(chosen.values))
    if source.may_hold_totals and counts is None:
        _check_unmarked_total(column.raw, data)
    remarks = source.remarks(chosen.all, [column, *inputs])
    return replace(data, assumed=tuple(dict.fromkeys([*assumed, *remarks.assumed])), skipped=remarks.skipped)


def _timed(time: RawColumn, name: str, values: RawColumn) -> Placed:
    times, is_lost = placed(replace(time, name=name or None)), ~values.blanks
    is_lost[times.rows] = False
    if is_lost.any():
        raise DataError(f"{time.where(int(is_lost.argmax()))} has no time. Fill it in, or remove the row.")
    return times


def _inputs(
    source: Source, chosen: Chosen, raws: Mapping[int, RawColumn], repeats: Places | None, are_levels: bool
) -> tuple[list[Column], list[str]]:
    """The inputs, and after them the parts of their dates. Also the names of those that were left out."""
    inputs, left_out = [], []
    for place in chosen.inputs:
        name = "index" if chosen.all_columns and place in source.row_numbers else source.input_name(place)
        raw = replace(raws[place], name=raws[place].name or name)
        column = typed(raw, repeats, True) if are_levels else typed_variable(raw, repeats, chosen.all_columns)
        if column:
            inputs.append(column)
        else:
            left_out.append(raw.name or "")
    taken = {raws[place].name for place in chosen.inputs}
    parts = [part for one in inputs for part in calendar_parts(one) if part.name not in taken]
    return inputs + parts, left_out


def _counted(
    column: Column,
    inputs: Sequence[Column],
    repeats: Places | None,
    flags: RawColumn | None,
    options: Options,
) -> tuple[Observations, Marks]:
    """Also the rows that hold an observation. A cell of a contingency table needs all its levels."""
    kept = np.all([one.known for one in (column, *(inputs if options.are_levels else ()))], axis=0)
    dropped = int((~kept).sum() if repeats is None else repeats[~kept].sum())
    if repeats is not None:
        kept &= repeats > 0
        repeats = repeats[kept]
    check_size(int(kept.sum()), dropped)
    data = in_cells(column, kept, options.resolution, repeats, options.are_levels)
    assert data.rows is not None
    rows = replace(data.rows, inputs=tuple(as_input(one, kept, options.are_levels) for one in inputs))
    if flags is not None:
        if data.labels:
            raise DataError("Labels have no order, so they cannot be censored.")
        censored = read_flags(flags, kept)
        rows = replace(rows, censored=censored if censored.any() else None, censored_by=flags.name)
    return replace(data, dropped=dropped, censored=censored_counts(rows, len(data.cells)), rows=rows), kept


def _with_origin(
    data: Observations, kept: Marks, inputs: Sequence[Column], counts: RawColumn | None
) -> Observations:
    """With what `decode` needs in order to find the same rows among the inputs alone."""
    assert data.rows is not None
    rows = replace(data.rows, counted_by=counts.name if counts else None)
    if inputs:
        is_listed = ~counts.blanks if counts and counts.name else np.ones(len(kept), np.bool_)
        # A text that occurs only with a count of 0 has not been read, but is not missing.
        lacking = (one.raw.blanks & ~one.known & is_listed for one in inputs if not one.known.all())
        rows = replace(
            rows, skipped=np.flatnonzero(~kept[is_listed]), are_complete=not any(map(np.any, lacking))
        )
    return replace(data, rows=rows)


def _in_time(
    data: Observations, kept: Marks, inputs: Sequence[Column], times: Placed | None, period: int | None
) -> Observations:
    """Positions count from the first observation. The rows after the last hold the inputs of a forecast."""
    assert data.rows is not None
    positions = np.arange(len(kept)) if times is None else times.positions
    first = int(positions[kept.argmax()])
    own = positions[kept] - first
    timeline = times.timeline.from_position(first) if times else None
    rows, dropped = replace(data.rows, times=own if own[-1] >= len(own) else None), data.dropped
    if inputs and (is_later := positions > first + own[-1]).any():
        future = Future(positions[is_later] - first, tuple(as_input(one, is_later) for one in inputs))
        rows, dropped = replace(rows, future=future), dropped - len(future.times)
    suggested = timeline.periods if timeline else ()
    return replace(
        data,
        ordered=True,
        rows=rows,
        dropped=dropped,
        timeline=timeline,
        periods=(period,) if period else suggested,
        is_period_stated=bool(period),
    )


def _check_unmarked_total(column: RawColumn, observations: Observations) -> None:
    """Refuse a first or last row that is the sum of the others, where chance could hardly have made it so."""
    cells, rows = observations.cells, observations.rows
    if observations.labels or rows is None or len(cells) < 3:
        return
    whole = sum(cell * n for cell, n in zip(cells, observations.counts, strict=True))
    for row, inward, side in (-1, -2, "above"), (0, 1, "below"):
        text, cell = column.items[column.codes[row]], cells[rows.places[row]]
        # A match is no chance if it has three digits among varied values, or is thrice any other of many.
        is_large = len(cells) >= 5 and abs(cell) >= 100
        towers = row == -1 and observations.n >= 10 and cell > 3 * max(cells[-2], -cells[0])
        # Rounding to cells moves the sum by up to half a cell a row.
        slack = observations.moved // 2 if towers else 0
        # Each of 1, 1, 2, 4, 8, ... is the sum of those before it.
        doubles = cell == 2 * cells[rows.places[inward]] == 4 * cells[rows.places[2 * inward - row]]
        if (is_large or towers) and abs(2 * cell - whole) <= slack and not (doubles or is_missing(text)):
            raise DataError(
                f"{column.where(row % len(column.codes))} holds {quoted(text)}, the total of the rows "
                f"{side} it. Remove it, or move it among them if it is data."
            )
