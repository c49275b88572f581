"""Observations from Python values: sequences, arrays, series and frames."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.cells import count_cells
from shortlaw.data.censoring import parse_flag, with_censoring
from shortlaw.data.columns import choose_columns
from shortlaw.data.decimals import (
    RANGE,
    Number,
    Resolution,
    float_number,
    fraction_number,
    parse_number,
    parse_resolution,
)
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations
from shortlaw.data.resolution import DOUBLE, HALF, SINGLE
from shortlaw.data.spellings import is_missing, mostly_numbers
from shortlaw.data.texts import observe_texts, parse_count
from shortlaw.errors import DataError

Column = NDArray[Any] | list[Any]


def observe(
    values: Any,
    *,
    counts: Iterable[Any] | None = None,
    resolution: Resolution | None = None,
    column: str | None = None,
    count: str | None = None,
    censored: Iterable[Any] | str | None = None,
) -> Observations:
    """Observations from one column of values, each of which occurred once or as often as `counts` says.

    From a frame or a dict of columns, `column` and `count` choose the two by name. Where `censored`, a
    sequence or a column's name, is true or 1, the value means "this or more".
    """
    width = None if resolution is None else parse_resolution(resolution)
    if isinstance(values, Observations):
        if any(option is not None for option in (counts, column, count, censored)) or width not in (
            None,
            values.resolution,
        ):
            raise DataError(
                "These observations are already in cells. Apply the options to the original values."
            )
        return values
    name = getattr(values, "name", None)
    if isinstance(values, Mapping) or hasattr(type(values), "columns"):
        if counts is not None and count is not None:
            raise DataError("Give the frequencies as counts= or as count=, not both.")
        flags = censored if isinstance(censored, str) else None
        name, values, counted, flagged = _from_frame(values, column, count, flags)
        censored = censored if flagged is None else flagged
        counts = counts if counted is None else counted
    elif isinstance(censored, str):
        raise DataError("censored= names a column only in a frame. Otherwise give one flag for each value.")
    elif column is not None or count is not None:
        raise DataError("column= and count= name the columns of a frame. For a sequence, use counts=.")

    items = _column(values)
    weights = None if counts is None else _weights(_column(counts), len(items))
    observations = _observe(items, weights, width)
    if censored is not None:
        rows = list(zip(weights or [1] * len(items), _flags(_column(censored), items), strict=True))
        observations = with_censoring(
            lambda k: _observe(items, [n * k if flag else n for n, flag in rows], width)
        )
    return replace(observations, column=name if isinstance(name, str) else None)


def _observe(items: Column, weights: list[int] | None, width: Fraction | None) -> Observations:
    if isinstance(items, np.ndarray):
        return _observe_array(items, weights, width)
    return _observe_list(items, weights, width)


def _flags(flags: Column, items: Column) -> list[bool]:
    if len(flags) != len(items):
        raise DataError(
            f"There are {len(items)} values but {len(flags)} flags. Give one flag for each value."
        )
    texts = [str(flag) for flag in flags]
    locate = partial(_locate, texts, " of the flags")
    return [
        not is_missing(str(item)) and parse_flag(text, locate)
        for item, text in zip(items, texts, strict=True)
    ]


def _from_frame(
    frame: Any, column: str | None, count: str | None, censored: str | None
) -> tuple[str, Column, Column | None, Column | None]:
    keys = list(frame if isinstance(frame, Mapping) else frame.columns)
    if not keys:
        raise DataError("The data has no observations: the frame has no columns.")

    def is_numeric(i: int) -> bool:
        items = _column(frame[keys[i]])
        if isinstance(items, np.ndarray):
            return items.dtype.kind != "b"
        return mostly_numbers({str(item) for item in items})

    names = [str(key) for key in keys]
    column, count = (None if wanted is None else str(wanted) for wanted in (column, count))
    chosen, *others = choose_columns(names, column, count, censored, is_numeric, "column=")
    counted, flagged = (None if place is None else _column(frame[keys[place]]) for place in others)
    return names[chosen], _column(frame[keys[chosen]]), counted, flagged


def _column(values: Any) -> Column:
    """A numeric array if the values fit one without loss, and otherwise a list."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise DataError(
            f"Expected a column of values, such as a list or an array, not one {type(values).__name__}."
        )
    dtype = getattr(values, "dtype", None)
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
    if len(kinds) == 1 and isinstance(items[0], np.generic) and items[0].dtype.kind in "biuf":
        return np.array(items)
    return items


def _weights(counts: Column, rows: int) -> list[int]:
    if len(counts) != rows:
        raise DataError(f"There are {rows} values but {len(counts)} counts. Give one count for each value.")
    items = counts.tolist() if isinstance(counts, np.ndarray) else counts
    if all(type(item) is int and item >= 0 for item in items):
        return items
    texts = [_text(item, row) for row, item in enumerate(items, 1)]
    locate = partial(_locate, texts, " of the counts")
    parsed = {text: parse_count(text, locate) for text in dict.fromkeys(texts)}
    return [parsed[text] for text in texts]


def _observe_array(array: NDArray[Any], weights: list[int] | None, width: Fraction | None) -> Observations:
    if weights is None:
        distinct, counts = np.unique(array, return_counts=True)
    else:
        distinct, inverse = np.unique(array, return_inverse=True)
        counts = np.zeros(len(distinct), dtype=object)
        np.add.at(counts, inverse, np.array(weights, dtype=object))
    missing = np.isnan(distinct)
    dropped, kept = int(counts[missing].sum()), ~missing & (counts > 0)
    distinct, counts = distinct[kept], counts[kept]
    if array.dtype.kind != "f":
        return count_cells([(int(v), 0) for v in distinct.tolist()], counts.tolist(), width, dropped=dropped)
    if np.isinf(distinct).any():
        raise _infinite(int(np.isinf(array).argmax()) + 1)
    precision = {2: HALF, 4: SINGLE}.get(array.dtype.itemsize, DOUBLE)
    if precision == DOUBLE:
        numbers = [float_number(repr(v)) for v in distinct.astype(np.float64).tolist()]
    else:
        numbers = [float_number(_shortest(v)) for v in distinct]
    return count_cells(numbers, counts.tolist(), width, dropped=dropped, precision=precision)


def _observe_list(items: list[Any], weights: list[int] | None, width: Fraction | None) -> Observations:
    if any(issubclass(kind, str | bytes) for kind in set(map(type, items))):
        texts = [_text(item, row) for row, item in enumerate(items, 1)]
        return observe_texts(_tally(texts, weights), width, partial(_locate, texts, ""))
    tally = _tally([_exact(item, row) for row, item in enumerate(items, 1)], weights)
    present = {value: count for value, count in tally.items() if count and value is not None}
    return count_cells(list(present), list(present.values()), width, dropped=tally[None])


def _tally(keys: Sequence[Any], weights: list[int] | None) -> Counter[Any]:
    if weights is None:
        return Counter(keys)
    tally: Counter[Any] = Counter()
    for key, weight in zip(keys, weights, strict=True):
        tally[key] += weight
    return tally


def _exact(item: object, row: int) -> Number | Fraction | None:
    """One number as it was written; None if it is missing."""
    if type(item) is int and item.bit_length() <= 64:
        return item, 0
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return None
    try:
        if isinstance(item, float | np.floating):
            if math.isinf(item):
                raise _infinite(row)
            return None if math.isnan(item) else float_number(_shortest(item))
        if isinstance(item, Decimal):
            if item.is_infinite():
                raise _infinite(row)
            return None if item.is_nan() else parse_number(str(item))
        if isinstance(item, Fraction):
            return fraction_number(item) or item
        if isinstance(item, int | np.integer | np.bool_) and not isinstance(item, np.timedelta64):
            return fraction_number(int(item))
    except OverflowError:
        raise DataError(f"Row {row} is out of range: a number may have {RANGE}.") from None
    raise DataError(f"Row {row} holds a value of type {type(item).__name__}, not a real number or a string.")


def _text(item: object, row: int) -> str:
    if isinstance(item, str):
        return str(item)
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    value = _exact(item, row)
    if value is None:
        return ""
    if isinstance(value, Fraction):
        return str(value)
    return str(Decimal(f"{value[0]}e{value[1]}"))


def _shortest(x: float | np.floating[Any]) -> str:
    """The shortest digits that identify x in its own format, laid out as Python lays out a float."""
    return repr(float(x if isinstance(x, float) else np.format_float_scientific(x)))


def _locate(texts: Sequence[str], where: str, wanted: Container[str]) -> str:
    row, text = next((row, text) for row, text in enumerate(texts, 1) if text in wanted)
    return f"Row {row}{where} holds {quoted(text)}"


def _infinite(row: int) -> DataError:
    return DataError(f"Row {row} is infinite, and no cell holds infinity. Remove it, or mark it as missing.")
