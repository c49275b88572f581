"""Dates as inputs: their days since 1970, and their weekday, month and hour."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from shortlaw.data.columns import Column, RawColumn
from shortlaw.data.dates import DAY, MONTHS, WEEKDAYS, Form, NoTimes, read_times
from shortlaw.data.decimals import Number
from shortlaw.data.messages import quoted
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
_LONGEST_STEP = 20 * DAY
"""Dates that lie further apart go by months or years, and their weekday or hour is an accident."""


def as_dates(raw: RawColumn) -> Column | None:
    """None for any other column. Numbers such as 20240131 stay numbers."""
    if not (raw.is_text or raw.are_labels):
        return None
    if next((text for text in raw.items if text and re.search(r"\d", text)), "0").strip().isdigit():
        return None
    try:
        times = read_times(raw)
    except NoTimes:
        return None
    days = [None if time is None else _days(time) for time in times.moments]
    return None if times.form is Form.CLOCK else Column(raw.name, raw, days, times.moments, times.assumed)


def calendar_parts(column: Column) -> list[Column]:
    """The weekday, month and hour of a column of dates, where those recur."""
    if not (known := [time for time in column.moments or () if time is not None]):
        return []
    span = max(known) - min(known)
    endings = _PARTS if len(known) * _LONGEST_STEP > span else ["_month"]
    parts = (_part(column, f"{column.name}{end}", end) for end in endings if span >= _PARTS[end][0])
    return [part for part in parts if len(part.labels or ()) > 1]


def from_dates(raw: RawColumn, name: str) -> Column | None:
    """The input of this name, from the column that `names.source_of` names. None if it holds no dates."""
    dates, ending = as_dates(raw), "_" + name.rpartition("_")[2]
    if ending not in _PARTS or (raw.name or "").casefold().endswith(ending):
        return dates
    if dates is None:
        raise DataError(f"The input {quoted(name)} needs dates in the column {quoted(raw.name or '')}.")
    return _part(dates, name, ending)


def _days(time: int) -> Number:
    return (time * 10**_DECIMALS // DAY, -_DECIMALS) if time % DAY else (time // DAY, 0)


def _month(time: int) -> int:
    return int(np.datetime64(time // DAY, "D").astype("M8[M]").astype(np.int64)) % 12


def _part(dates: Column, name: str, ending: str) -> Column:
    label = cache(_PARTS[ending][1])
    hours = (None if time is None else label(time - time % _HOUR) for time in dates.moments or ())
    return Column(name, dates.raw, list(hours))
