"""Dates and times as people write them. Where day and month could be swapped, nothing is guessed silently."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shortlaw.data.columns import RawColumn
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import is_missing
from shortlaw.errors import DataError

SECOND = 10**9
"""Times count in nanoseconds."""
DAY = 86400 * SECOND
EPOCH = datetime.date(1970, 1, 1).toordinal()
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTH_NUMBERS = {name[:size].lower(): k + 1 for k, name in enumerate(MONTHS) for size in (3, 4, 9)}
_IGNORED = {name[:size].lower() for name in WEEKDAYS for size in (3, 4, 5, 9)}
_IGNORED |= {"st", "nd", "rd", "th", "of", "at", *"年月日년월일"}
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = re.compile(
    r"(?:^|(?<=\d)T|[\s,_]+)(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?=\s*[ap]\.?m)|(?<=T\d\d))"
    r"\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT)?\s*(?:([-+])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[0-9]+|[^\W\d_]+")
_SEPARATORS = re.compile(r"[\s,./'\u2019\u2010-\u2015-]*")
_LONGEST_TEXT = 60
"""In characters. A longer text is no date, and the patterns are not run on it."""
_FEWEST_TO_GUESS = 6
"""Among fewer different dates, order or equal steps could be chance."""
_LATEST_SHORT_YEAR = 2040
"""The latest year of two digits lies in the hundred years up to this one."""
_SHAPES = {"Ynn": "ymd", "Ymn": "ymd", "nmY": "dmy", "mnY": "mdy", "nmn": "dmy", "mnn": "mdy"}
_SHAPES |= {"Yn": "ym", "Ym": "ym", "nY": "my", "mY": "my", "mn": "my", "YMn": "y-m"}
_SHAPES |= {"YQn": "y-q", "QnY": "-qy", "nQY": "q-y", "YWn": "y-w", "YWnn": "y-wd"}
"""The roles of a date's words. Y has four digits and n fewer, m names a month, and capitals are letters."""


class Form(StrEnum):
    """The finest thing that a column's times say."""

    CLOCK = "clock"
    QUARTER = "quarter"
    MONTH = "month"
    DAY = "day"
    TIME = "time"


class Times(NamedTuple):
    moments: list[int | None]
    """For each item, the nanoseconds since 1970."""
    form: Form
    is_utc: bool = False
    assumed: tuple[str, ...] = ()


class _Written(NamedTuple):
    numbers: tuple[int, ...]
    roles: str
    """One for each number. It is `???` or `??y` where only the column can tell."""
    clock: int
    offset: int | None
    """From UTC."""


class NoTimes(DataError):
    """A text is no date or time."""


def parse_order(order: str | None) -> str | None:
    if order is not None and str(order).lower() not in ORDERS:
        raise DataError(f"The order of a date is dmy, mdy or ymd, not {quoted(str(order))}.")
    return order and order.lower()


def read_times(column: RawColumn) -> Times:
    """The column holds texts or labels. Raises NoTimes unless all that are there are times."""
    texts = [None if text is None or is_missing(text) else text.strip() for text in column.items]
    written: dict[str, _Written] = {}
    for item, text in zip(column.items, texts, strict=True):
        if text is not None:
            one = _written(text)
            # Clocks without a date cannot stand among dates.
            if one is None or bool(one.roles) != bool(next(iter(written.values()), one).roles):
                raise _no_time(column, item)
            written[text] = one
    if not written:
        raise NoTimes("The column of times is empty.")
    ways = ["ymd"]
    if any("?" in one.roles for one in written.values()):
        ways = [column.dates] if column.dates else list(ORDERS)
    readings, faults = dict[str, dict[str, int | None]](), {}
    for way in ways:
        days = _days(list(written.values()), way)
        if None in days:
            faults[way] = days.index(None)
        elif (found := dict(zip(written, days, strict=True))) not in readings.values():
            readings[way] = found
    if not readings:
        raise _no_time(column, column.items[texts.index(list(written)[max(faults.values())])])
    way, doubts = _likeliest(column, texts, readings)
    clocks, offsets = {one.clock for one in written.values()}, {one.offset for one in written.values()}
    # A date with one local time in every row is that date, whatever summer time does to its zone.
    is_utc = offsets != {None} and len(clocks) > 1
    moments = {
        text: (readings[way][text] or 0) * DAY + one.clock - (one.offset or 0) * is_utc
        for text, one in written.items()
    }
    roles = set("".join(one.roles for one in written.values()))
    return Times([moments.get(text or "") for text in texts], _form(roles, clocks), is_utc, doubts)


def _form(roles: set[str], clocks: set[int]) -> Form:
    if not roles:
        return Form.CLOCK
    if clocks != {0}:
        return Form.TIME
    if roles & set("dw?"):
        return Form.DAY
    return Form.MONTH if "m" in roles else Form.QUARTER


def _no_time(column: RawColumn, item: str) -> NoTimes:
    return NoTimes(
        f"{column.locate({item})}, which is no date or time like those of the other rows. "
        "Write dates as 2024-01-31, and remove the row if it is a title or a total."
    )


def _written(text: str) -> _Written | None:
    if len(text) > _LONGEST_TEXT:
        return None
    clock, offset = 0, None
    if found := _CLOCK.search(text):
        hour, minute, second, part, half, zone, sign, hours, minutes = found.groups("")
        if int(hour) > (12 if half else 24) or int(minute or 0) > 59 or int(second or 0) > 60:
            return None
        own = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        clock = (3600 * own + 60 * int(minute or 0) + int(second or 0)) * SECOND + int(part[:9].ljust(9, "0"))
        if zone or sign:
            offset = (3600 * int(hours or 0) + 60 * int(minutes or 0)) * SECOND * (-1 if sign == "-" else 1)
        if not (text := text[: found.start()]):
            return _Written((), "", clock, offset)
    if _ISO.fullmatch(text[:10]) and (len(text) == 10 or (text[10] == "/" and _ISO.fullmatch(text[11:]))):
        return _Written((int(text[:4]), int(text[5:7]), int(text[8:10])), "ymd", clock, offset)
    date = _date(text)
    return date and _Written(*date, clock, offset)


def _date(text: str) -> tuple[tuple[int, ...], str] | None:
    words = [word for word in _WORD.findall(text.lower()) if word not in _IGNORED]
    if not all(map(_SEPARATORS.fullmatch, _WORD.split(text))) or re.fullmatch(r"-.*|\d+[.,]\d+", text):
        return None
    if len(words) == 1 and len(text) in (6, 8) and text.isdigit() and text[:2] in ("18", "19", "20", "21"):
        words = list(filter(None, [text[:4], text[4:6], text[6:]]))
    shape = "".join(map(_letter, words))
    numbers = tuple(int(word) if word.isdigit() else _MONTH_NUMBERS.get(word, 0) for word in words)
    if shape == "mn" and not re.search(r"[-'\u2019]\d\d$", text):  # Jan 24 is a day without a year.
        return None
    roles = {"nnY": "??y", "nnn": "???"}.get(shape) or _SHAPES.get(shape)
    return (numbers, roles) if roles and (shape != "nnn" or 2 in (len(words[0]), len(words[2]))) else None


def _letter(word: str) -> str:
    if word.isascii() and word.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(word), "x")
    if word in _MONTH_NUMBERS:
        return "m"
    return word.upper() if word in ("m", "q", "w") else "x"


def _days(dates: Sequence[_Written], order: str) -> list[int | None]:
    """Since 1970, or None where there is no such date. Years of two digits are kept close together."""
    open_roles = {"???": order, "??y": order if order != "ymd" else "yyy"}
    fields = [dict(zip(open_roles.get(one.roles, one.roles), one.numbers, strict=True)) for one in dates]
    short = sorted({own["y"] for own in fields if own.get("y", 100) < 100})
    last = max(pairwise([*short, short[0] + 100]), key=lambda pair: pair[1] - pair[0])[0] if short else 0
    latest = _LATEST_SHORT_YEAR - (_LATEST_SHORT_YEAR - last) % 100
    days: list[int | None] = []
    for own in fields:
        days.append(None if own else 0)
        with suppress(KeyError, ValueError):
            year = own["y"] if own["y"] >= 100 else latest - (latest - own["y"]) % 100
            if "w" in own:
                date = datetime.date.fromisocalendar(year, own["w"], own.get("d", 1))
            else:
                date = datetime.date(year, 3 * own["q"] - 2 if "q" in own else own["m"], own.get("d", 1))
            days[-1] = date.toordinal() - EPOCH
    return days


def _likeliest(
    column: RawColumn, texts: list[str | None], readings: dict[str, dict[str, int | None]]
) -> tuple[str, tuple[str, ...]]:
    """The only reading; or the only one in which the rows run in order, or else in equal steps."""
    if len(readings) == 1:
        return next(iter(readings)), ()
    is_there = column.rows_with(text is not None for text in texts)
    days = {
        way: np.array([found.get(text or "") or 0 for text in texts])[column.codes[is_there]]
        for way, found in readings.items()
    }
    ways = list(days)
    for test, why in ((_is_sorted, "puts the rows in order"), (_is_even, "makes their steps equal")):
        ways = [way for way in ways if test(days[way])] or ways
        if len(ways) == 1 and len(set(texts)) >= _FEWEST_TO_GUESS:
            doubt = f"Dates were read {ORDERS[ways[0]]}, which {why}. If that is wrong, say --dates."
            return ways[0], (doubt,)
    one, other, *_ = readings.values()
    item = next(
        item for item, text in zip(column.items, texts, strict=True) if text and one[text] != other[text]
    )
    options = " or ".join(f"--dates {way} ({ORDERS[way]})" for way in readings)
    raise DataError(f"{column.locate({item})}, in which day and month could be swapped. Say {options}.")


def _is_sorted(days: np.ndarray) -> bool:
    return bool((np.diff(days) >= 0).all() or (np.diff(days) <= 0).all())


def _is_even(days: np.ndarray) -> bool:
    distinct = np.unique(days)
    months = distinct.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return any(len(steps := np.unique(np.diff(one))) == 1 and steps[0] > 0 for one in (distinct, months))
