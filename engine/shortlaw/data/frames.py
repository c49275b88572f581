"""The columns of frames, and the items of series: those of NumPy, pandas, polars and Arrow."""

from collections.abc import Iterable, Mapping
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data import arrow
from shortlaw.data.cells import check_rows
from shortlaw.data.coded import Indexed, Plain, distinct
from shortlaw.data.times import time_label
from shortlaw.errors import DataError

Named = list[tuple[str, Any]]


def is_frame(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.names is not None
    is_stream_of_rows = arrow.is_arrow(values) and hasattr(type(values), "schema")
    return isinstance(values, Mapping) or hasattr(type(values), "columns") or is_stream_of_rows


def frame_columns(frame: Any) -> Named:
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    if arrow.is_arrow(frame):
        columns = arrow.table_columns(frame)
    else:
        keys: Any = frame.dtype.names if isinstance(frame, np.ndarray) else getattr(frame, "columns", frame)
        columns = [(str(key), frame[key]) for key in keys]
    if not columns:
        raise DataError("The data has no observations: the frame has no columns.")
    return columns


def plain_items(values: Any) -> Plain:
    """An array if the values are numbers or durations that fit one without loss."""
    is_column = isinstance(values, Iterable) or arrow.is_arrow(values)
    if isinstance(values, str | bytes) or not is_column or getattr(values, "ndim", 1) == 0:
        raise DataError(
            f"Expected a column of values, such as a list or an array, not one {type(values).__name__}."
        )
    check_rows(length_hint(values))
    dtype: Any = getattr(values, "dtype", None)
    if type(dtype).__module__.startswith("polars"):
        return _of_polars(values)
    if is_frame(values) and not isinstance(values, Mapping | np.ndarray):
        raise DataError(f"Expected one column of values, not a whole {type(values).__name__}.")
    if arrow.is_arrow(values) and dtype is None:
        return arrow.plain_array(values)
    if getattr(dtype, "tz", None) is not None:
        return _of_times(values.to_numpy(f"M8[{dtype.unit}]"), is_utc=True)
    if getattr(dtype, "name", None) == "category" and dtype.categories.inferred_type == "string":
        return Indexed(list(dtype.categories), np.asarray(getattr(values, "array", values).codes), True)
    # The nullable integers of pandas would turn into floats, so they go by way of a list.
    if isinstance(dtype, np.dtype) or getattr(dtype, "kind", None) == "f":
        return _of_array(np.asanyarray(values))
    return _of_list(list(values))


def _of_polars(series: Any) -> Plain:
    dtype, kind = series.dtype, type(series.dtype).__name__
    if kind in ("Categorical", "Enum"):
        return Indexed(*distinct(series.to_list()), are_labels=True)
    if kind in ("Date", "Datetime"):
        return _of_times(series.to_numpy(), is_utc=getattr(dtype, "time_zone", None) is not None)
    # As an array, a column of integers with gaps would turn into floats.
    fits = dtype.is_integer() and not series.has_nulls() and not kind.endswith("128")
    if fits or dtype.is_float() or kind == "Duration":
        return _of_array(series.to_numpy())
    return _of_list(series.to_list())


def _of_array(array: NDArray[Any]) -> Plain:
    if sum(length > 1 for length in array.shape) > 1:
        raise DataError(f"Expected one column of values, not an array of shape {array.shape}.")
    data, mask = np.asarray(array).ravel(), np.ma.getmaskarray(array).ravel()
    if data.dtype.kind in "fmM":
        data = np.where(mask, np.array("nan" if data.dtype.kind == "f" else "NaT", data.dtype), data)
        return _of_times(data) if data.dtype.kind == "M" else data
    if data.dtype.kind in "biu" and not mask.any():
        return data
    return _of_list(
        [None if hidden else item for item, hidden in zip(data.tolist(), mask.tolist(), strict=True)]
    )


def _of_times(array: NDArray[Any], is_utc: bool = False) -> Indexed:
    times, codes = np.unique(array, return_inverse=True)
    return Indexed([None if np.isnat(time) else time_label(time, is_utc) for time in times], codes, True)


def _of_list(items: list[Any]) -> Plain:
    kinds = set(map(type, items))
    if kinds <= {float, np.float64, type(None)}:
        return np.array(items, dtype=np.float64)
    if kinds == {int} and max(items) < 2**63 > -min(items):
        return np.array(items, dtype=np.int64)
    if len(kinds) == 1 and isinstance(items[0], np.generic) and items[0].dtype.kind in "biuf":
        return np.array(items)
    return items
