"""Dates and times as labels that sort in time order, and durations as seconds."""

import datetime
import re
from fractions import Fraction
from typing import Any

import numpy as np

from shortlaw.errors import DataError

_SECONDS = {
    "W": Fraction(7 * 86400),
    "D": Fraction(86400),
    "h": Fraction(3600),
    "m": Fraction(60),
    **{unit: Fraction(1, 1000**k) for k, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])},
}
_WEEKDAYS = ("THU", "FRI", "SAT", "SUN", "MON", "TUE", "WED")
"""From 1 January 1970 on."""
_OLD_UNITS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""As pandas spelled them before version 2.2."""
_TRAILING_ZEROS = re.compile(r"\.0+$|(\.\d*[1-9])0+$")

Time = datetime.date | datetime.time | np.datetime64
Duration = datetime.timedelta | np.timedelta64


def time_label(time: Time, is_utc: bool = False) -> str:
    """A time with a zone is given in UTC, so that its label is the same on every machine."""
    if isinstance(time, np.datetime64):
        text = str(time.astype("M8[s]") if np.datetime_data(time.dtype)[0] in ("h", "m") else time)
    elif isinstance(time, datetime.datetime) and time.utcoffset() is not None:
        text, is_utc = time.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(), True
    else:
        text = time.isoformat()
    return _TRAILING_ZEROS.sub(r"\1", text.replace("T", " ")) + "+00" * is_utc


def period_label(ordinal: int, frequency: str) -> str:
    """A period of pandas, which stores how many it lies after 1970, as pandas prints it."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    unit = _OLD_UNITS.get(unit, unit)
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        last = 7 * (ordinal - 1) + (_WEEKDAYS.index(anchor or "SUN") + 4) % 7 + 3
        return f"{np.datetime64(last - 6, 'D')}/{np.datetime64(last, 'D')}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), ordinal))
    numpy_unit: Any = unit.replace("min", "m")
    return str(np.datetime64(ordinal, numpy_unit)).replace("T", " ") + ":00" * (unit == "h")


def seconds(duration: Duration) -> Fraction:
    if isinstance(duration, datetime.timedelta):
        # That of pandas also has nanoseconds.
        whole = Fraction(duration.days * 86400 + duration.seconds)
        return whole + Fraction(1000 * duration.microseconds + getattr(duration, "nanoseconds", 0), 10**9)
    unit, step = np.datetime_data(duration.dtype)
    if unit not in _SECONDS:
        raise DataError(
            f"A {duration.dtype} has no fixed length in seconds. Give plain numbers in its place."
        )
    return int(duration.astype(np.int64)) * step * _SECONDS[unit]
