"""From exact numbers to cells."""

from collections.abc import Sequence
from fractions import Fraction

from shortlaw.data.decimals import Number, float_number, without_noise
from shortlaw.data.limits import MAX_OBSERVATIONS
from shortlaw.data.observations import Observations
from shortlaw.data.resolution import DOUBLE, Precision, default_resolution
from shortlaw.errors import DataError

_NOISY = 10**15
"""Rounding errors show from the sixteenth digit on."""


def count_cells(
    values: Sequence[Number | Fraction],
    counts: Sequence[int],
    resolution: Fraction | None,
    *,
    dropped: int = 0,
    precision: Precision = DOUBLE,
) -> Observations:
    """Put distinct values, each with a positive count, in their cells.

    A Fraction stands for a value whose decimal form never ends.
    """
    check_size(sum(counts), dropped)
    values = _without_noise(values)
    if resolution is None:
        numbers = [v if isinstance(v, tuple) else _nearest_float(v) for v in values]
        resolution = default_resolution(numbers, precision)

    ratios: dict[int, tuple[int, int]] = {}
    tally: dict[int, int] = {}
    moved = 0
    for value, count in zip(values, counts, strict=True):
        if isinstance(value, tuple):
            m, e = value
            if e not in ratios:
                ratios[e] = (Fraction(10) ** e / resolution).as_integer_ratio()
            above, below = ratios[e]
            above *= m
        else:
            above, below = (value / resolution).as_integer_ratio()
        cell, rest = divmod(2 * above + below, 2 * below)
        tally[cell] = tally.get(cell, 0) + count
        if rest != below:
            moved += count
    cells = tuple(sorted(tally))
    return Observations(cells, tuple(map(tally.__getitem__, cells)), resolution, dropped=dropped, moved=moved)


def check_size(n: int, dropped: int) -> None:
    if n == 0:
        cause = (
            f"every value is missing ({dropped} in all)" if dropped else "it is empty, or every count is 0"
        )
        raise DataError(f"The data has no observations: {cause}.")
    if n > MAX_OBSERVATIONS:
        raise DataError(f"The counts add up to more than {MAX_OBSERVATIONS:.0e}, which is the limit.")


def _without_noise(values: Sequence[Number | Fraction]) -> Sequence[Number | Fraction]:
    """Shorten all the long floats or none: among raw floats, one near a short decimal is there by chance."""
    short: dict[Number | Fraction, Number] = {}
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
