"""Python lists and NumPy arrays as raw columns. Times become labels that sort, and durations seconds."""

import datetime
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.columns import Codes, RawColumn, distinct, in_use, item_text
from shortlaw.data.decimals import (
    DOUBLE,
    HALF,
    RANGE,
    SINGLE,
    Value,
    float_number,
    fraction_number,
    parse_number,
)
from shortlaw.data.limits import MAX_LABELS
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import MISSING, merged_codes, mostly_numbers, padded_codes
from shortlaw.errors import DataError

_SECONDS = {
    "W": Fraction(7 * 86400),
    "D": Fraction(86400),
    "h": Fraction(3600),
    "m": Fraction(60),
    **{unit: Fraction(1, 1000**k) for k, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])},
}
_TRAILING_ZEROS = re.compile(r"\.0+$|(\.\d*[1-9])0+$")
Time = datetime.date | datetime.time | np.datetime64
Duration = datetime.timedelta | np.timedelta64


class UnknownType(DataError):
    """A column holds things, such as lists, that are no numbers, strings or times."""


class Origin(NamedTuple):
    """What a column is called."""

    name: str | None = None
    title: str | None = None
    """For messages, as in "the counts"."""

    def where(self, index: int) -> str:
        return f"Row {index + 1}" + (f" of {self.title}" if self.title else "")

    def column(self, items: Sequence[Any], codes: Codes, **traits: Any) -> RawColumn:
        return RawColumn(self.name, items, codes, self.where, **traits)


def of_list(items: list[Any], origin: Origin, is_series: bool = False) -> RawColumn:
    kinds = set(map(type, items))
    if kinds <= {float, np.float64, type(None)}:
        return of_array(np.array(items, np.float64), origin)
    if kinds == {int} and max(items) < 2**63 > -min(items):
        return of_array(np.array(items, np.int64), origin)
    if len(kinds) == 1 and isinstance(items[0], np.generic) and items[0].dtype.kind in "biuf":
        return of_array(np.array(items), origin)
    exact = items if kinds == {str} else [_exact(item, origin.where, k) for k, item in enumerate(items)]
    column = origin.column(*distinct(exact))
    if any(isinstance(item, str) for item in column.items):
        column = replace(column, items=list(map(item_text, column.items)))
        # The label of a pandas period of a year looks like a number.
        if any(kind.__name__ == "Period" for kind in kinds) or _are_labels(column.items, is_series):
            return replace(
                column, items=[text if text.strip() else None for text in column.items], are_labels=True
            )
    elif kinds & {bool, np.bool_} and set(column.items) <= {None, (0, 0), (1, 0)}:
        return replace(column, are_truths=True)
    return _in_seconds(column) if any(issubclass(kind, Duration) for kind in kinds) else column


def of_array(array: NDArray[Any], origin: Origin, is_utc: bool = False) -> RawColumn:
    if sum(length > 1 for length in array.shape) > 1:
        raise DataError(f"Expected one column of values, not an array of shape {array.shape}.")
    data, mask, kind = np.asarray(array).ravel(), np.ma.getmaskarray(array).ravel(), array.dtype.kind
    if kind not in "fmM" and (kind not in "biu" or mask.any()):
        pairs = zip(data.tolist(), mask.tolist(), strict=True)
        return of_list([None if is_hidden else item for item, is_hidden in pairs], origin, is_series=True)
    if mask.any():
        data = np.where(mask, np.array("nan" if kind == "f" else "NaT", data.dtype), data)
    values, codes = np.unique(data, return_inverse=True)
    if kind == "M":
        labels = [None if np.isnat(time) else time_label(time, is_utc) for time in values]
        return origin.column(labels, codes, are_labels=True)
    if kind == "m":
        return _in_seconds(origin.column([_exact(value, origin.where, 0) for value in values], codes))
    if kind != "f":
        return origin.column([(int(value), 0) for value in values.tolist()], codes, are_truths=kind == "b")
    if np.isinf(values).any():
        raise _infinite(origin.where(int(np.isinf(data).argmax())))
    precision = {2: HALF, 4: SINGLE}.get(data.dtype.itemsize, DOUBLE)
    texts = map(repr, values.astype(np.float64).tolist()) if precision == DOUBLE else map(_shortest, values)
    return origin.column(
        [None if text == "nan" else float_number(text) for text in texts], codes, precision=precision
    )


def of_categories(items: list[Any], codes: Codes, origin: Origin, are_labels: bool = True) -> RawColumn:
    """From some items, and each row's place among them, or -1 if it is missing."""
    used, codes = in_use([None, *items], codes.astype(np.int32) + 1)

    def where_first(place: int) -> str:
        return origin.where(int((codes == place).argmax()))

    column = origin.column(
        [_exact(item, where_first, k) for k, item in enumerate(used)], codes, are_labels=are_labels
    )
    if are_labels and mostly_numbers([text for text in column.items[:MAX_LABELS] if text]):
        return _with_remark(column, "has the type text, so its numbers were read as labels")
    return column


def time_label(time: Time, is_utc: bool = False) -> str:
    """A time with a zone is given in UTC, so that its label is the same on every machine."""
    if isinstance(time, np.datetime64):
        text = str(time.astype("M8[s]") if np.datetime_data(time.dtype)[0] in ("h", "m") else time)
    elif isinstance(time, datetime.datetime) and time.utcoffset() is not None:
        text, is_utc = time.astimezone(datetime.UTC).replace(tzinfo=None).isoformat(), True
    else:
        text = time.isoformat()
    return _TRAILING_ZEROS.sub(r"\1", text.replace("T", " ")) + "+00" * is_utc


def _are_labels(texts: Sequence[str], is_series: bool) -> bool:
    """Whether reading these different strings as the fields of a file would lose something.

    A series was given the type text and has a null of its own, so there 007 is a code and NA is a word.
    """
    if (codes := padded_codes(texts)) and (is_series or merged_codes(codes)):
        return True
    if not is_series:
        return False
    words = [text for text in texts if text.strip().lower() not in MISSING]
    has_na = len(words) < sum(bool(text.strip()) for text in texts)
    return has_na and bool(words) and not mostly_numbers(words)


def _with_remark(column: RawColumn, remark: str) -> RawColumn:
    subject = f"The column {quoted(column.name)}" if column.name else "The column"
    return replace(column, assumed=(f"{subject} {remark}.",))


def _in_seconds(column: RawColumn) -> RawColumn:
    return _with_remark(column, "holds durations, which were read in seconds")


def _exact(item: object, where: Callable[[int], str], index: int) -> Value | str | None:
    """One number as it was written, or a text; None if it is missing."""
    if type(item) is int and item.bit_length() <= 64:
        return item, 0
    if isinstance(item, str | bytes):
        return str.__str__(item) if isinstance(item, str) else item.decode(errors="backslashreplace")
    kind = type(item).__name__
    if item is None or item is np.ma.masked or kind in ("NAType", "NaTType"):
        return None
    if isinstance(item, np.datetime64 | np.timedelta64) and np.isnat(item):
        return None
    if isinstance(item, Duration):
        return fraction_number(_seconds(item))
    try:
        if isinstance(item, float | np.floating):
            if math.isinf(item):
                raise _infinite(where(index))
            return None if math.isnan(item) else float_number(_shortest(item))
        if isinstance(item, Decimal):
            if item.is_infinite():
                raise _infinite(where(index))
            return None if item.is_nan() else parse_number(str(item))
        if isinstance(item, Fraction):
            return fraction_number(item) or item
        if isinstance(item, int | np.integer | np.bool_):
            return fraction_number(int(item))
    except OverflowError:
        raise DataError(f"{where(index)} is out of range: a number may have {RANGE}.") from None
    if isinstance(item, Time):
        return time_label(item)
    if isinstance(item, UUID) or kind in ("Period", "Interval"):
        return str(item)
    raise UnknownType(f"{where(index)} holds a value of type {kind}, not a real number, a string or a time.")


def _seconds(duration: Duration) -> Fraction:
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


def _shortest(x: float | np.floating[Any]) -> str:
    """The shortest digits that identify x in its own format, laid out as Python lays out a float."""
    return repr(float(x if isinstance(x, float) else np.format_float_scientific(x)))


def _infinite(row: str) -> DataError:
    return DataError(f"{row} is infinite, and no cell holds infinity. Remove it, or mark it as missing.")
