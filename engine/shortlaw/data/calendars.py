"""Dates among the inputs, and dates beside data that is taken in the order of its rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from shortlaw.data.coded import Coded, distinct
from shortlaw.data.dates import DAY, MONTHS, WEEKDAYS, Form, NoTimes, Times, read_times
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.timelines import times_of
from shortlaw.errors import DataError

_DECIMALS = 11
"""Of a day, which keeps a microsecond."""
_HOUR = DAY // 24
_PARTS: dict[str, tuple[int, Callable[[int], str]]] = {
    "_weekday": (14 * DAY, lambda time: f"{(day := (time // DAY + 3) % 7) + 1} {WEEKDAYS[day][:3]}"),
    "_month": (400 * DAY, lambda time: f"{(month := _month(time)) + 1:02} {MONTHS[month][:3]}"),
    "_hour": (2 * DAY, lambda time: f"{time % DAY // _HOUR:02} h"),
}
"""By the ending of their names: the span that the dates must have, and a moment's label."""
NAMES_TIME = re.compile(r"(?i)^(year|yr|date|time|timestamp|datetime|period)$")


def _month(time: int) -> int:
    return int(np.datetime64(time // DAY, "D").astype("M8[M]").astype(np.int64)) % 12


def _dates(column: Coded, order: str | None) -> Times | None:
    """Numbers such as 20240131 stay numbers."""
    first = next((text for text in column.items if isinstance(text, str) and re.search(r"\d", text)), "0")
    if first.strip().isdigit() or not (column.is_text or column.are_labels):
        return None
    try:
        times = read_times(column, order)
    except NoTimes:
        return None
    return None if times.form is Form.CLOCK else times


def _as_days(column: Coded, times: Times) -> Coded:
    days = [
        None
        if time is None
        else (time * 10**_DECIMALS // DAY, -_DECIMALS)
        if time % DAY
        else (time // DAY, 0)
        for time in times.moments
    ]
    return replace(column, items=days, are_labels=False, are_times=True, assumed=times.assumed)


def _part(column: Coded, times: Times, ending: str) -> Coded:
    labels, places = distinct([None if time is None else _PARTS[ending][1](time) for time in times.moments])
    return replace(
        column,
        name=f"{column.name}{ending}",
        items=labels,
        codes=places[column.codes],
        are_labels=True,
        assumed=(),
    )


def with_calendar(inputs: Sequence[Coded], order: str | None) -> list[Coded]:
    """Dates become days since 1970. Their weekday, month and hour come last, where those recur."""
    own, further, names = [], [], {column.name for column in inputs}
    for column in inputs:
        times = _dates(column, order)
        own.append(_as_days(column, times) if times else column)
        known = [time for time in times.moments if time is not None] if times else []
        for ending, (span, _) in _PARTS.items() if times and column.name else ():
            assert times is not None
            is_meant = ending == "_month" or len(known) > (max(known) - min(known)) / (20 * DAY)
            if is_meant and max(known) - min(known) >= span and f"{column.name}{ending}" not in names:
                part = _part(column, times, ending)
                further += [part] * (len(set(part.items) - {None}) > 1)
    return own + further


def by_name(column: Coded, name: str, order: str | None) -> Coded:
    """The input of this name, from the column that `columns.source_of` names."""
    times = _dates(column, order)
    ending = "_" + name.rpartition("_")[2]
    if ending in _PARTS and not (column.name or "").casefold().endswith(ending):
        if times is None:
            raise DataError(
                f"The input {quoted(name)} needs dates in the column {quoted(column.name or '')}."
            )
        return replace(_part(column, times, ending), name=name)
    return _as_days(column, times) if times else column


def with_order_checked(data: Observations, others: Iterable[Coded]) -> Observations:
    """Against the other columns of its table. Raises DataError if their dates run backwards."""
    if not data.ordered or data.timeline:
        return data
    return replace(data, assumed=(*data.assumed, *_doubts_on_order(others)))


def _doubts_on_order(columns: Iterable[Coded]) -> Iterator[str]:
    for column in columns:
        name = column.name or ""
        steps = [own for order in (None, "dmy", "mdy") if (own := _steps(column, order))][:2]
        where, remedy = f"The dates in {quoted(name)}" if name else "The dates", f"--time {name or 'COLUMN'}"
        if steps and all(min(own) >= 0 < max(own) for own in steps):
            if max(steps[0]) > 1.5 * min(steps[0]) > 0:
                yield f"{where} are uneven, and each row was taken as one step. {remedy} leaves gaps."
            return  # These dates vouch for the order, whatever other columns hold.
        if any(sum(step < 0 for step in own) > 0.9 * sum(map(bool, own)) > 0 for own in steps):
            raise DataError(
                f"{where} run backwards, so the last row is the oldest. To sort the rows by them, say "
                f"{remedy} in place of --ordered."
            )
        if steps and all(min(own) < 0 for own in steps):
            yield f"{where} are not in order, and the rows were taken as they stand. {remedy} sorts them."


def _steps(column: Coded, order: str | None) -> list[Any]:
    """From each row's time to the next. Numbers are times only under a name that says so."""
    try:
        moments, times = times_of(column, order)
    except DataError:
        return []
    if times.form is Form.CLOCK if times else not NAMES_TIME.match(column.name or ""):
        return []
    known: list[Any] = [moments[code] for code in column.codes.tolist() if moments[code] is not None]
    steps = [later - earlier for earlier, later in pairwise(known)]
    return steps if times or all(step < 0 for step in steps) else []
