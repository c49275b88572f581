"""The cells that hold an array of values, by the same rule as for data."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import float_number, number_value, without_noise
from shortlaw.machine.frozen.logs import Floats

_BLOCK = 1 << 50
"""Counted from a multiple of this, the edges of a cell are floats."""


def cells_by_origin(
    values: NDArray[Any], resolution: Fraction
) -> Iterator[tuple[int, NDArray[np.intp], Floats]]:
    """Groups finite values: a cell to count from, their places in the array, and their cells from there."""
    fits_floats = 1e-300 < resolution < 1e300
    steps = values.astype(float) / float(resolution) if fits_floats else np.full(len(values), np.nan)
    cells = np.floor(steps + 0.5)
    is_clear = 0.5 - abs(steps - cells) > 4e-15 * abs(steps)
    groups: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for place, value in zip(np.flatnonzero(~is_clear).tolist(), values[~is_clear].tolist(), strict=True):
        cell = (2 * _exact(value) + resolution) // (2 * resolution)
        origin = (cell + _BLOCK // 2) // _BLOCK * _BLOCK
        groups[origin].append((place, cell - origin))
    if is_clear.any():
        yield 0, np.flatnonzero(is_clear), cells[is_clear]
    for origin, members in groups.items():
        places, offsets = np.array(members).T
        yield origin, places, offsets.astype(float)


def _exact(value: Any) -> Fraction:
    if not isinstance(value, float):
        return Fraction(value)
    number = float_number(repr(float(value)))
    return number_value(without_noise(number) or number)
