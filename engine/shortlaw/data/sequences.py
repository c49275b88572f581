"""Python sequences, arrays and series as coded columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.coded import Coded, Indexed, Value, distinct, in_use
from shortlaw.data.decimals import RANGE, float_number, fraction_number, parse_number
from shortlaw.data.frames import plain_items
from shortlaw.data.limits import MAX_LABELS
from shortlaw.data.messages import quoted
from shortlaw.data.resolution import DOUBLE, HALF, SINGLE
from shortlaw.data.spellings import MISSING, merged_codes, mostly_numbers, padded_codes
from shortlaw.data.times import Duration, Time, seconds, time_label
from shortlaw.errors import DataError

Where = Callable[[int], str]


def coded(values: Any, name: str | None = None, of: str = "") -> Coded:
    """`of` follows the number of a row in a message, as in " of the counts"."""

    def where(index: int) -> str:
        return f"Row {index + 1}{of}"

    items = plain_items(values)
    if isinstance(items, Indexed):
        return _coded_indexed(items, name, where)
    if isinstance(items, np.ndarray):
        return _coded_array(items, name, where)
    kinds = set(map(type, items))
    exact = items if kinds == {str} else [_exact(item, where, i) for i, item in enumerate(items)]
    column = Coded(name, *distinct(exact), where)
    if any(isinstance(item, str) for item in column.items):
        column = as_texts(column)
        if _has_periods(kinds) or _are_labels(column.items, is_series=hasattr(values, "dtype")):
            labels = [text if text.strip() else None for text in column.items]
            return replace(column, items=labels, are_labels=True)
    return _in_seconds(column) if any(issubclass(kind, Duration) for kind in kinds) else column


def as_texts(column: Coded) -> Coded:
    return Coded(column.name, list(map(_text, column.items)), column.codes, column.where)


def holds_numbers(values: Any) -> bool:
    items = plain_items(values)
    if isinstance(items, Indexed):
        return not items.are_labels
    if isinstance(items, np.ndarray):
        return items.dtype.kind != "b"
    kinds = set(map(type, items))
    if any(issubclass(kind, Duration) for kind in kinds):
        return True
    if _has_periods(kinds):
        return False
    texts = list(set(map(str, items)))
    return mostly_numbers(texts) and not _are_labels(texts, is_series=hasattr(values, "dtype"))


def _has_periods(kinds: set[type]) -> bool:
    """The label of a year looks like a number."""
    return any(kind.__name__ == "Period" for kind in kinds)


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


def _its_name(column: Coded) -> str:
    return f"The column {quoted(column.name)}" if column.name else "The column"


def _in_seconds(column: Coded) -> Coded:
    return replace(column, assumed=(f"{_its_name(column)} holds durations, which were read in seconds.",))


def _coded_indexed(column: Indexed, name: str | None, where: Where) -> Coded:
    used, codes = in_use([None, *column.items], column.codes.astype(np.int32) + 1)

    def where_first(place: int) -> str:
        return where(int((codes == place).argmax()))

    items: list[Any] = [_exact(item, where_first, place) for place, item in enumerate(used)]
    found = Coded(name, items, codes, where, are_labels=column.are_labels)
    if column.are_labels and mostly_numbers([text for text in items[:MAX_LABELS] if text]):
        doubt = f"{_its_name(found)} has the type text, so its numbers were read as labels."
        return replace(found, assumed=(doubt,))
    return found


def _coded_array(array: NDArray[Any], name: str | None, where: Where) -> Coded:
    values, codes = np.unique(array, return_inverse=True)
    if array.dtype.kind == "m":
        lengths = [None if np.isnat(value) else fraction_number(seconds(value)) for value in values]
        return _in_seconds(Coded(name, lengths, codes, where))
    if array.dtype.kind != "f":
        return Coded(name, [(int(value), 0) for value in values.tolist()], codes, where)
    if np.isinf(values).any():
        raise _infinite(where(int(np.isinf(array).argmax())))
    precision = {2: HALF, 4: SINGLE}.get(array.dtype.itemsize, DOUBLE)
    texts = map(repr, values.astype(np.float64).tolist()) if precision == DOUBLE else map(_shortest, values)
    numbers = [None if text == "nan" else float_number(text) for text in texts]
    return Coded(name, numbers, codes, where, precision=precision)


def _exact(item: object, where: Where, index: int) -> Value | str | None:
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
        return fraction_number(seconds(item))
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
    raise DataError(f"{where(index)} holds a value of type {kind}, not a real number, a string or a time.")


def _text(item: str | Value | None) -> str:
    if isinstance(item, tuple):
        return str(Decimal(f"{item[0]}e{item[1]}"))
    return "" if item is None else str(item)


def _shortest(x: float | np.floating[Any]) -> str:
    """The shortest digits that identify x in its own format, laid out as Python lays out a float."""
    return repr(float(x if isinstance(x, float) else np.format_float_scientific(x)))


def _infinite(row: str) -> DataError:
    return DataError(f"{row} is infinite, and no cell holds infinity. Remove it, or mark it as missing.")
