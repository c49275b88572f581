"""From exact numbers to cells."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

from shortlaw.data.coded import Value
from shortlaw.data.decimals import Number, float_number, without_noise
from shortlaw.data.limits import MAX_ROWS
from shortlaw.data.resolution import Precision, default_resolution
from shortlaw.errors import DataError

_NOISY = 10**15
"""Rounding errors show from the sixteenth digit on."""
_TOO_MANY_FOR_CHANCE = 6
"""So many measured values all end in 0 once in a million times."""

Item = TypeVar("Item")


def place_in_cells(
    values: Sequence[Value], counts: Sequence[int], resolution: Fraction | None, precision: Precision
) -> tuple[Fraction, list[int], list[bool]]:
    """The resolution, the cell of each value, and whether the value is off that cell's centre.

    `counts` says how many observations have each value.
    """
    values = without_float_noise(values)
    if resolution is not None:
        return resolution, *_cells(values, resolution)
    resolution = default_resolution(
        [v if isinstance(v, tuple) else _nearest_float(v) for v in values], counts, precision
    )
    cells, off_centre = _cells(values, resolution)
    if sum(counts) >= _TOO_MANY_FOR_CHANCE and not any(off_centre) and min(cells) < max(cells):
        # Zeros that end every value come from its format: pandas writes 306.0 in a column that has a gap.
        while resolution < 1 and not any(cell % 10 for cell in cells):
            resolution, cells = 10 * resolution, [cell // 10 for cell in cells]
    return resolution, cells, off_centre


def _cells(values: Sequence[Value], resolution: Fraction) -> tuple[list[int], list[bool]]:
    ratios: dict[int, tuple[int, int]] = {}
    cells, off_centre = [], []
    for value in values:
        if isinstance(value, tuple):
            m, e = value
            if e not in ratios:
                ratios[e] = (Fraction(10) ** e / resolution).as_integer_ratio()
            above, below = ratios[e]
            above *= m
        else:
            above, below = (value / resolution).as_integer_ratio()
        cell, rest = (above, 1) if below == 1 else divmod(2 * above + below, 2 * below)
        cells.append(cell)
        off_centre.append(rest != below)
    return cells, off_centre


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise DataError(
            f"The data has over {MAX_ROWS:,} rows, which is the limit. Count equal rows, and give the counts."
        )


def check_size(n: int, dropped: int) -> None:
    if n == 0:
        cause = (
            f"every value is missing, or lacks an input ({dropped} in all)"
            if dropped
            else "it is empty, or every count is 0"
        )
        raise DataError(f"The data has no observations: {cause}.")


def without_float_noise(values: Sequence[Item]) -> Sequence[Item | Number]:
    """Shorten all the long floats or none: among raw floats, one near a short decimal is there by chance."""
    short: dict[object, Number] = {}
    for value in values:
        if isinstance(value, tuple) and value[1] and abs(value[0]) >= _NOISY:
            if (number := without_noise(value)) is None:
                return values
            short[value] = number
    if not short:
        return values
    # The zeros were padded by the same format.
    return [(0, 0) if isinstance(v, tuple) and not v[0] else short.get(v, v) for v in values]


def _nearest_float(value: Fraction) -> Number:
    try:
        return float_number(repr(float(value)))
    except OverflowError:
        return round(value), 0
