"""Python sequences, arrays and series as coded columns."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.cells import check_rows
from shortlaw.data.coded import Coded, Value, distinct
from shortlaw.data.decimals import RANGE, float_number, fraction_number, parse_number
from shortlaw.data.resolution import DOUBLE, HALF, SINGLE
from shortlaw.data.spellings import mostly_numbers
from shortlaw.errors import DataError

Where = Callable[[int], str]


def coded(values: Any, name: str | None = None, of: str = "") -> Coded:
    """`of` follows the number of a row in a message, as in " of the counts"."""

    def where(index: int) -> str:
        return f"Row {index + 1}{of}"

    items = _flat(values)
    if isinstance(items, np.ndarray):
        return _coded_array(items, name, where)
    kinds = set(map(type, items))
    if kinds == {str}:
        return Coded(name, *distinct(items), where)
    exact = [
        item if isinstance(item, str | bytes) else _exact(item, where, i) for i, item in enumerate(items)
    ]
    column = Coded(name, *distinct(exact), where)
    return as_texts(column) if any(issubclass(kind, str | bytes) for kind in kinds) else column


def as_texts(column: Coded) -> Coded:
    return Coded(column.name, list(map(_text, column.items)), column.codes, column.where)


def holds_numbers(values: Any) -> bool:
    items = _flat(values)
    if isinstance(items, np.ndarray):
        return items.dtype.kind != "b"
    return mostly_numbers({str(item) for item in items})


def _flat(values: Any) -> NDArray[Any] | list[Any]:
    """A numeric array if the values fit one without loss, and otherwise a list."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise DataError(
            f"Expected a column of values, such as a list or an array, not one {type(values).__name__}."
        )
    check_rows(length_hint(values))
    dtype = getattr(values, "dtype", None)
    if type(dtype).__module__.startswith("polars"):
        # As an array, a column of integers with gaps would turn into floats.
        series: Any = values
        fits = series.dtype.is_float() or (series.dtype.is_integer() and not series.has_nulls())
        return _flat(series.to_numpy() if fits else series.to_list())
    # The nullable integers of pandas would turn into floats, so they go by way of a list.
    if isinstance(dtype, np.dtype) or getattr(dtype, "kind", None) == "f":
        array = np.asanyarray(values)
        if sum(length > 1 for length in array.shape) > 1:
            raise DataError(f"Expected one column of values, not an array of shape {array.shape}.")
        data, mask = np.asarray(array).ravel(), np.ma.getmaskarray(array).ravel()
        if data.dtype.kind == "f":
            return np.where(mask, data.dtype.type("nan"), data)
        if data.dtype.kind in "biu" and not mask.any():
            return data
        items = list(data) if data.dtype.kind in "mM" else data.tolist()
        values = [None if hidden else item for item, hidden in zip(items, mask.tolist(), strict=True)]
    items = list(values)
    kinds = set(map(type, items))
    if kinds <= {float, np.float64, type(None)}:
        return np.array(items, dtype=np.float64)
    if kinds == {int} and max(items) < 2**63 > -min(items):
        return np.array(items, dtype=np.int64)
    if len(kinds) == 1 and isinstance(items[0], np.generic) and items[0].dtype.kind in "biuf":
        return np.array(items)
    return items


def _coded_array(array: NDArray[Any], name: str | None, where: Where) -> Coded:
    values, codes = np.unique(array, return_inverse=True)
    if array.dtype.kind != "f":
        return Coded(name, [(int(value), 0) for value in values.tolist()], codes, where)
    if np.isinf(values).any():
        raise _infinite(where(int(np.isinf(array).argmax())))
    precision = {2: HALF, 4: SINGLE}.get(array.dtype.itemsize, DOUBLE)
    texts = map(repr, values.astype(np.float64).tolist()) if precision == DOUBLE else map(_shortest, values)
    numbers = [None if text == "nan" else float_number(text) for text in texts]
    return Coded(name, numbers, codes, where, precision=precision)


def _exact(item: object, where: Where, index: int) -> Value | None:
    """One number as it was written; None if it is missing."""
    if type(item) is int and item.bit_length() <= 64:
        return item, 0
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return None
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
        if isinstance(item, int | np.integer | np.bool_) and not isinstance(item, np.timedelta64):
            return fraction_number(int(item))
    except OverflowError:
        raise DataError(f"{where(index)} is out of range: a number may have {RANGE}.") from None
    raise DataError(
        f"{where(index)} holds a value of type {type(item).__name__}, not a real number or a string."
    )


def _text(item: str | bytes | Value | None) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    if isinstance(item, tuple):
        return str(Decimal(f"{item[0]}e{item[1]}"))
    return "" if item is None else str(item)


def _shortest(x: float | np.floating[Any]) -> str:
    """The shortest digits that identify x in its own format, laid out as Python lays out a float."""
    return repr(float(x if isinstance(x, float) else np.format_float_scientific(x)))


def _infinite(row: str) -> DataError:
    return DataError(f"{row} is infinite, and no cell holds infinity. Remove it, or mark it as missing.")
