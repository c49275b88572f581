"""Observations from Python values: sequences, arrays, series and frames."""

from collections.abc import Iterable, Iterator, KeysView, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from shortlaw.data.assembly import Timing, assemble
from shortlaw.data.calendars import by_name, with_calendar, with_order_checked
from shortlaw.data.coded import Coded
from shortlaw.data.columns import (
    Wanted,
    choose_columns,
    explains_itself,
    find_column,
    folded,
    source_of,
    without_calendar,
)
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.data.frames import Named, frame_columns, is_frame
from shortlaw.data.layout import SAMPLE_ROWS
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import with_alphabet
from shortlaw.data.rows import Input
from shortlaw.data.sequences import as_texts, coded, holds_numbers
from shortlaw.data.spellings import Mark, parse_mark
from shortlaw.data.symbols import check_no_options, observe_characters, observe_items
from shortlaw.data.texts import TRUTHS
from shortlaw.data.timelines import placed
from shortlaw.errors import DataError
from shortlaw.indexes import check_indexes


def observe(
    values: Any,
    *,
    counts: Iterable[Any] | None = None,
    resolution: Resolution | None = None,
    column: str | None = None,
    count: str | None = None,
    censored: Iterable[Any] | str | None = None,
    ordered: bool = False,
    time: Any = None,
    period: int | None = None,
    symbols: bool = False,
    alphabet: Iterable[Any] | None = None,
    given: Any = None,
    all_columns: bool = False,
    decimal: str | None = None,
    dates: str | None = None,
) -> Observations:
    """Observations from one column of values, each of which occurred once or as often as `counts` says.

    From a frame or a dict of columns, `column` and `count` choose the two by name. Where `censored`, a
    sequence or a column's name, is true or 1, the value means "this or more". `given` holds the inputs: names
    in that frame, or a frame, dict or array of their own. With `symbols` each item is a symbol, in order.
    With `all_columns` every other column of the frame is an input, but for those that only name the rows.
    `alphabet` holds the possible symbols or labels, whether or not they occur.
    `time` holds the rows' dates, times or numbers: a column's name, "index", or a sequence of its own.
    `period` is a season's length. `decimal`, "point" or "comma", settles strings such as "1,250", and
    `dates`, "dmy" or "mdy", those such as "01/02/2024".
    """
    timing = Timing.of(ordered, time, period, dates)
    width = None if resolution is None else parse_resolution(resolution)
    given = None if isinstance(given, str | list | tuple) and not given else given
    if isinstance(values, Observations):
        if (
            any(option is not None for option in (counts, column, count, censored, given, time, period))
            or all_columns
            or width not in (None, values.resolution)
            or ((ordered or symbols) and not values.ordered)
            or (symbols and values.labels is None)
        ):
            raise DataError(
                "These observations are already in cells. Apply the options to the original values."
            )
        return with_alphabet(values, alphabet)
    if symbols:
        check_no_options(
            counts=counts,
            count=count,
            censored=censored,
            resolution=resolution,
            given=given,
            time=time,
            period=period,
        )
        values = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else values

    name, inputs, others = _name(values), None, _index(values)
    time_name = time if isinstance(time, str) else _name(time)
    if isinstance(time, str) and not (
        is_frame(values) and folded(time) in map(folded, dict(frame_columns(values)))
    ):
        time = next((index for key, index in others if time in (key, "index")), time)
    flag_name = None
    if is_frame(values):
        if counts is not None and count is not None:
            raise DataError("Give the frequencies as counts= or as count=, not both.")
        frame, input_names = frame_columns(values), _input_names(given)
        column, count = (None if wanted is None else str(wanted) for wanted in (column, count))
        wanted = Wanted(
            column,
            count,
            censored if isinstance(censored, str) else None,
            input_names,
            all_columns=all_columns,
            time=time if isinstance(time, str) else None,
        )
        names = [name for name, _ in frame]
        chosen = choose_columns(names, wanted, lambda i: holds_numbers(frame[i][1]), "column=")
        name, values = frame[chosen.values]
        time_name, time = (time_name, time) if chosen.time is None else frame[chosen.time]
        others += [one for place, one in enumerate(frame) if place != chosen.values]
        counts = counts if chosen.counts is None else frame[chosen.counts][1]
        flag_name, censored = (None, censored) if chosen.flags is None else frame[chosen.flags]
        inputs = [frame[i] for i in chosen.inputs] if input_names or all_columns else None
    elif isinstance(time, str):
        raise DataError("time= names a column only in a frame. Otherwise give one time for each value.")
    elif isinstance(censored, str):
        raise DataError("censored= names a column only in a frame. Otherwise give one flag for each value.")
    elif isinstance(given, str):
        raise DataError("given= names columns only in a frame. Otherwise give a dict or an array of inputs.")
    elif column is not None or count is not None or all_columns:
        raise DataError("column=, count= and all_columns= need a frame. For a sequence, use counts=.")

    if symbols:
        found = observe_characters(values) if isinstance(values, str) else observe_items(coded(values, name))
        return with_alphabet(found, alphabet)
    explained = replace(coded(values, name), decimal=parse_mark(decimal) or Mark.UNKNOWN)
    if inputs is None:
        inputs = [] if given is None else _separate_inputs(given, name)
    beside = {f"input {quoted(key)}": items for key, items in inputs}
    check_indexes(
        {"the values": values, "the counts": counts, "the flags": censored, "the times": time} | beside
    )
    columns = [_beside(explained, items, f"rows of input {quoted(key)}", key) for key, items in inputs]
    data = assemble(
        explained,
        width,
        counts=None if counts is None else as_texts(_beside(explained, counts, "counts")),
        flags=None if censored is None else as_texts(_beside(explained, censored, "flags", flag_name)),
        inputs=with_calendar(columns, timing.dates),
        time=None if time is None else replace(_beside(explained, time, "times"), name=time_name),
        timing=timing,
        drops_identifiers=all_columns,
    )
    return with_order_checked(with_alphabet(data, alphabet), _readable([*others, *inputs]))


def _index(values: Any) -> Named:
    """That of a series or a frame of pandas."""
    has_index = hasattr(type(values), "iloc") and values.index.nlevels == 1
    return [(_name(values.index) or "index", values.index)] if has_index else []


def _readable(columns: Named) -> Iterator[Coded]:
    """Their first rows. A column that was not asked for may hold anything."""
    for name, items in columns:
        with suppress(DataError, TypeError):
            yield coded((items.iloc if hasattr(items, "iloc") else items)[:SAMPLE_ROWS], name)


def observe_inputs(
    given: Any,
    names: Sequence[str],
    time: str | None = None,
    reads_dates: bool = True,
    dates: str | None = None,
) -> tuple[Input, ...]:
    """Input columns alone: by name from a frame, or else by position. `time` names what sorts a frame."""
    own = _separate_inputs(given, None)
    keys = [key for key, _ in own] if is_frame(given) else without_calendar(names)
    if len(own) != len(keys):
        raise DataError(f"There must be {len(keys)} input columns, but there are {len(own)}.")
    places = [find_column(keys, source_of(name, keys)) for name in names]
    check_indexes({f"input {quoted(own[place][0])}": own[place][1] for place in places})
    blank = coded(np.zeros(len(own[places[0]][1]), np.int64))
    columns = [_beside(blank, own[k][1], f"rows of input {quoted(keys[k])}", keys[k]) for k in places]
    if reads_dates:
        columns = [by_name(one, name, dates) for one, name in zip(columns, names, strict=True)]
    if (times := dict(own + _index(given)).get(time or "")) is not None:
        rows = placed(coded(times, time), dates).rows
        blank, columns = blank.in_rows(rows), [one.in_rows(rows) for one in columns]
    return assemble(blank, None, inputs=columns).inputs


def observe_levels(
    frame: Any, names: Sequence[str], count: str | None, decimal: str | None = None
) -> Observations:
    """The variables of a contingency table: the first as the column, and the others as its inputs."""
    columns = dict(frame_columns(frame))
    check_indexes({quoted(name): columns[name] for name in [*names, count] if name is not None})
    first = replace(coded(columns[names[0]], names[0]), decimal=parse_mark(decimal) or Mark.UNKNOWN)
    others = [_beside(first, columns[name], f"rows of {quoted(name)}", name) for name in names[1:]]
    first, *others = (
        _as_levels(one, columns[name]) for name, one in zip(names, [first, *others], strict=True)
    )
    counts = None if count is None else as_texts(_beside(first, columns[count], "counts"))
    return assemble(first, None, counts=counts, inputs=others)


def _as_levels(column: Coded, values: Any) -> Coded:
    is_boolean = (
        not column.is_text and set(column.items) <= {None, (0, 0), (1, 0)} and not holds_numbers(values)
    )
    items = [TRUTHS[item[0]] if item else "" for item in column.items] if is_boolean else column.items
    return replace(column, items=items, are_levels=True)


def _name(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def _input_names(given: Any) -> list[str]:
    """The names that `given` holds beside a frame. None, if it holds the inputs themselves."""
    if isinstance(given, str):
        return [given]
    is_list = isinstance(given, list | tuple | KeysView) or type(given).__name__.endswith("Index")
    return list(map(str, given)) if is_list and all(isinstance(key, str | int) for key in given) else []


def _separate_inputs(given: Any, explained: str | None) -> Named:
    if is_frame(given):
        inputs = frame_columns(given)
    else:
        is_rows = isinstance(given, list | tuple) and isinstance(given[0], list | tuple | np.ndarray)
        given = np.array(given, dtype=object) if is_rows else given
        if getattr(given, "ndim", 1) == 2 and given.shape[1] != 1:
            inputs = [(f"x{c + 1}", given[:, c]) for c in range(given.shape[1])]
        else:
            inputs = [(_name(given) or "x", given)]
    names = [name for name, _ in inputs]
    for place, name in enumerate(names):
        if name in names[:place]:
            raise DataError(f"The input {quoted(name)} is given twice.")
        if explained is not None and folded(name) == folded(explained) and (is_frame(given) or _name(given)):
            raise explains_itself(name)
    return inputs


def _beside(explained: Coded, items: Any, what: str, name: str | None = None) -> Coded:
    column = coded(items, name, f" of the {what}" if name is None else f" of input {quoted(name)}")
    if len(column.codes) != len(explained.codes):
        raise DataError(
            f"There are {len(explained.codes)} values but {len(column.codes)} {what}. Give one for each."
        )
    return replace(column, decimal=explained.decimal)
