"""The default resolution: the last decimal place of a column that carries information."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.decimals import Number, is_float, number_value
from shortlaw.data.outliers import Floats, Marks, far_values, few, log_distances, log_sizes, tiny_values

Ints = NDArray[np.int64]


class Precision(NamedTuple):
    """What a binary float format looks like in significant decimal digits."""

    raw: int
    """With this many, a value was computed and not typed."""
    even: int
    """With more than this many, the shortest forms favour some cells over their neighbours."""


DOUBLE = Precision(raw=15, even=16)
SINGLE = Precision(raw=8, even=7)
HALF = Precision(raw=4, even=3)

_SPREAD_DIGITS = 9
_FIXED_PLACES = 9
"""Up to this many decimals on every value mark a fixed format, however long the numbers are."""
_RARE = 0.02
"""Up to this share of the observations may be computed values in a typed column, such as an imputed mean."""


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
    sizes = log_sizes(numbers)
    distances = log_distances(numbers, sizes)
    far = far_values(distances)
    ignored = tiny_values(sizes, far) | _stray_floats(numbers, weights, far, precision)
    usual = ~(far | ignored)

    def is_crowded(size: float) -> bool:
        return any(_crowd_below(size, logs[usual], weights[usual]) for logs in (sizes, distances))

    place = _significant_place(list(compress(numbers, usual)), precision, is_crowded)
    return Fraction(10) ** (_finest_place(list(compress(numbers, ~ignored))) if place is None else place)


def _stray_floats(numbers: Sequence[Number], weights: Ints, far: Marks, precision: Precision) -> Marks:
    """Computed values that are far from the rest, or rare among typed ones."""
    least = 10 ** (precision.raw - 1)
    long = np.array([e != 0 and abs(m) >= least for m, e in numbers])
    if (long & ~far).sum() > few(len(numbers)) or weights[long & ~far].sum() > _RARE * weights.sum():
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
    return bool(min(below.sum(), weights[below].sum() - weights[beside].sum()) > few(len(sizes)))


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
        if common % 1000:
            return place
    while common and common % 10 == 0 and place != 0:
        common, place = common // 10, place + 1
    return place
