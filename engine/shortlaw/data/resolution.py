"""The default resolution: the last decimal place of a column that carries information."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress
from math import inf, log10

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.columns import Marks
from shortlaw.data.decimals import DOUBLE, Number, Precision, is_float, number_value

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
_SPREAD_DIGITS = 9
"""Raw floats keep so many digits of their range."""
_FIXED_PLACES = 9
"""Up to this many decimals on every value mark a fixed format, however long the numbers are."""
_RARE = 0.02
"""Up to this share of the observations may be computed values in a typed column, such as an imputed mean."""
_FEW = 8
"""So many values never set the resolution of the rest."""
_FAR_DECADES, _TINY_DECADES = 1, 9
"""The least gaps: in distance from the median, and in size."""


def default_resolution(numbers: Sequence[Number], counts: Sequence[int], precision: Precision) -> Fraction:
    """A power of ten for these numbers, each of which occurs so many times."""
    places = {e for _, e in numbers}
    if precision == DOUBLE and len(places) == 1 and -_FIXED_PLACES <= min(places) <= 0:
        return Fraction(10) ** min(places)  # The commonest column needs no count of its digits.
    if not any(m for m, _ in numbers):
        return Fraction(10) ** min(places)
    tally = Counter[Number]()
    for number, count in zip(numbers, counts, strict=True):
        tally[number] += count
    numbers, weights = list(tally), np.array(list(tally.values()))
    sizes = _log_sizes(numbers)
    distances = _log_distances(numbers, sizes)
    far = _far_values(distances)
    ignored = _tiny_values(sizes, far) | _stray_floats(numbers, weights, far, precision)
    usual = ~(far | ignored)

    def is_crowded(size: float) -> bool:
        return any(_crowd_below(size, logs[usual], weights[usual]) for logs in (sizes, distances))

    place = _significant_place(list(compress(numbers, usual)), precision, is_crowded)
    return Fraction(10) ** (_finest_place(list(compress(numbers, ~ignored))) if place is None else place)


def _few(distinct: int) -> int:
    """Of so many different values, at most a fifth. A fill value is one, however often it occurs."""
    return min(_FEW, distinct // 5)


def _log_sizes(numbers: Sequence[Number]) -> Floats:
    """log10 of each absolute value, which itself may be beyond floats. Minus infinity for 0."""
    return np.array([log10(abs(m)) + e if m else -inf for m, e in numbers])


def _log_distances(numbers: Sequence[Number], sizes: Floats) -> Floats:
    """log10 of each value's distance from the median."""
    shift = round(np.median(sizes[np.isfinite(sizes)]))
    values = np.array([float(f"{m}e{e - shift}") for m, e in numbers]).clip(-1e300, 1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log10(np.abs(values - np.median(values))) + shift)


def _far_values(distances: Floats) -> Marks:
    """Those beyond a wide gap, on either side, as 9.97e36 or -9999 are. The values are distinct."""
    largest = np.sort(distances[np.isfinite(distances)])[-_few(len(distances)) - 1 :]
    return np.asarray(distances > largest[:-1][np.diff(largest) > _FAR_DECADES].min(initial=inf))


def _tiny_values(sizes: Floats, far: Marks) -> Marks:
    """Those that stand for 0, as 5.6e-17 or 1e-300 do: further below the rest than the rest is wide."""
    ascending = np.sort(sizes[np.isfinite(sizes) & ~far])
    smallest = ascending[: _few(len(sizes)) + 1]
    is_gap = np.diff(smallest) > np.maximum(ascending[-1:] - smallest[1:], _TINY_DECADES)
    return np.asarray(np.isfinite(sizes) & (sizes <= smallest[:-1][is_gap].max(initial=-inf)))


def _stray_floats(numbers: Sequence[Number], weights: Ints, far: Marks, precision: Precision) -> Marks:
    """Computed values that are far from the rest, or rare among typed ones."""
    least = 10 ** (precision.raw - 1)
    long = np.array([e != 0 and abs(m) >= least for m, e in numbers])
    if (long & ~far).sum() > _few(len(numbers)) or weights[long & ~far].sum() > _RARE * weights.sum():
        long &= far
    long[long] = [is_float(number) for number in compress(numbers, long)]
    return long


def _finest_place(numbers: Sequence[Number]) -> int:
    # A zero is written alike at every scale, so it cannot hold a column of large numbers down.
    place = min((e for m, e in numbers if m), default=0)
    return place if place > 0 else min(e for _, e in numbers)


def _significant_place(
    numbers: Sequence[Number], precision: Precision, is_crowded: Callable[[float], bool]
) -> int | None:
    """The place for a column with a fixed number of significant digits.

    None for any other column, and for one that spans so many decades that its small values need every digit.
    """
    nonzero = [number for number in numbers if number[0]]
    places = np.array([e for _, e in nonzero], dtype=np.int64)
    if not places.any():
        return None
    digits = np.array([len(str(abs(m))) for m, _ in nonzero], dtype=np.int64)
    decades = places + digits - 1
    if _are_raw_floats(nonzero, places, digits, precision):
        full, shown = digits >= precision.raw - 1, precision.even
    else:
        # Long formats drop a digit or two that they do not need. Short values, such as a cap or a
        # sentinel, say nothing about the format.
        most = int(digits.max())
        full = digits >= min(most, max(6, most - 2))
        if 2 * full.sum() < len(full) or not _places_follow_size(places[full], decades[full], most):
            return None
        shown = most
    shown = min(shown, int(np.median(digits[full])))
    place = int(decades[full].max()) - shown + 1
    if spread := _spread(numbers):
        size = math.log10(spread.numerator) - math.log10(spread.denominator)
        place = max(place, round(size) - _SPREAD_DIGITS)
    place = max(place, int(places.min()))
    shorter = _without_common_zeros(nonzero, place)
    if shorter > place and 2 * (decades >= shorter).sum() > len(decades):
        return shorter
    # Below this size a value would keep less than a quarter of its digits.
    is_wide = is_crowded(place + shown // 4 - math.log10(2))
    return None if is_wide and place > places.min() else shorter


def _crowd_below(size: float, sizes: Floats, weights: Ints) -> bool:
    """Whether the values within 10^size of a point outnumber, by more than a few, those up to thrice as far.

    They would be half as many if they were near it by mere chance, as some draws of a normal law are.
    """
    below = np.isfinite(sizes) & (sizes < size)
    beside = (size <= sizes) & (sizes < size + math.log10(3))
    return bool(min(below.sum(), weights[below].sum() - weights[beside].sum()) > _few(len(sizes)))


def _are_raw_floats(nonzero: Sequence[Number], places: Ints, digits: Ints, precision: Precision) -> bool:
    long = np.flatnonzero((digits >= precision.raw) & (places != 0))
    if not len(long):
        return False
    fractional = places[places != 0]
    if precision == DOUBLE and -_FIXED_PLACES <= fractional.min() == fractional.max() < 0:
        return False
    # Long exact decimals fail this test within a few values.
    return all(is_float(nonzero[i]) for i in long[:100])


def _places_follow_size(places: Ints, decades: Ints, digits: int) -> bool:
    """Whether larger values stop at coarser places too often for chance.

    With a fixed number of decimals, each place that a whole decade lacks is a zero that every value
    in the decade happened to end in. People round short numbers so, and those need more evidence.
    """
    finest = places.min()
    zeros = 0
    for decade in np.unique(decades):
        within = places[decades == decade]
        zeros += len(within) * int(within.min() - finest)
    return digits >= 3 and zeros >= (3 if digits >= 6 else 20)


def _spread(numbers: Sequence[Number]) -> Fraction:
    finest = min(e for _, e in numbers)
    scales = {e: 10 ** (e - finest) for e in {e for _, e in numbers}}
    scaled = [m * scales[e] for m, e in numbers]
    return number_value((max(scaled) - min(scaled), finest))


def _without_common_zeros(nonzero: Sequence[Number], place: int) -> int:
    """Differences and running sums of short decimals, as 0.10000000000002274, round back to them."""
    step, common = Fraction(10) ** place, 0
    for number in nonzero:
        common = math.gcd(common, round(number_value(number) / step))
        if common % 1000:  # Fewer than three common zeros could be chance.
            return place
    while common and common % 10 == 0 and place != 0:
        common, place = common // 10, place + 1
    return place
