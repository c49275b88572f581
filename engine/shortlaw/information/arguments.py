"""Checks that turn a caller's arguments into arrays."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shortlaw.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def finite(name: str, values: ArrayLike, ndim: int | None = None) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` must be an array of numbers.") from None
    if not np.isfinite(array).all():
        raise InputError(f"`{name}` must be finite, but holds NaN or infinity.")
    if ndim is not None and array.ndim != ndim:
        raise InputError(f"`{name}` must be {ndim}-dimensional, but has shape {array.shape}.")
    return array


def measure(name: str, values: ArrayLike, ndim: int | None = None) -> Floats:
    array = finite(name, values, ndim)
    if (array < 0).any():
        raise InputError(f"`{name}` must not be negative, but holds {array.min():g}.")
    return array


def distribution(name: str, values: ArrayLike, ndim: int | None = None, axis: int | None = None) -> Floats:
    """Weights or counts, scaled to sum to 1: as a whole, or along one axis."""
    array = measure(name, values, ndim)
    totals = array.sum(axis=axis, keepdims=True)
    if not array.size or not totals.all():
        raise InputError(f"`{name}` must have some mass{'' if axis is None else ' in every row'}.")
    return np.asarray(array / totals)


def counted(name: str, values: ArrayLike, ndim: int | None = None) -> Floats:
    array = measure(name, values, ndim)
    if (array % 1).any():
        raise InputError(f"`{name}` must be counts, but holds {array[array % 1 > 0][0]:g}.")
    return array


def alike(**arrays: Floats) -> None:
    if len({array.shape for array in arrays.values()}) > 1:
        shapes = " and ".join(f"`{name}` has shape {array.shape}" for name, array in arrays.items())
        raise InputError(f"The shapes must agree, but {shapes}.")


def whole_from(least: int, name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number, at least {least}, but is {value!r}.")
    return int(value)


def between(low: float, high: float, name: str, value: object, ends_allowed: bool = False) -> float:
    if not isinstance(value, Real) or not (
        low < float(value) < high or (ends_allowed and value in (low, high))
    ):
        raise InputError(f"`{name}` must lie between {low:g} and {high:g}, but is {value!r}.")
    return float(value)
