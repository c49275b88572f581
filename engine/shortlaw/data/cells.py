"""From exact numbers to cells."""

from collections.abc import Sequence
from fractions import Fraction

from shortlaw.data.coded import Value
from shortlaw.data.decimals import Number, float_number, without_noise
from shortlaw.data.limits import MAX_ROWS
from shortlaw.data.resolution import Precision, default_resolution
from shortlaw.errors import DataError

_NOISY = 10**15
"""Rounding errors show from the sixteenth digit on."""


def place_in_cells(
    values: Sequence[Value], resolution: Fraction | None, precision: Precision
) -> tuple[Fraction, list[int], list[bool]]:
    """The resolution, the cell of each value, and whether the value is off that cell's centre."""
    values = _without_noise(values)
    if resolution is None:
        numbers = [v if isinstance(v, tuple) else _nearest_float(v) for v in values]
        resolution = default_resolution(list(dict.fromkeys(numbers)), precision)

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
        cell, rest = divmod(2 * above + below, 2 * below)
        cells.append(cell)
        off_centre.append(rest != below)
    return resolution, cells, off_centre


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


def _without_noise(values: Sequence[Value]) -> Sequence[Value]:
    """Shorten all the long floats or none: among raw floats, one near a short decimal is there by chance."""
    short: dict[Value, Number] = {}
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
