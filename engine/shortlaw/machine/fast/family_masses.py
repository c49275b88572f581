"""The mass that a named family gives to an interval, with every rounding error taken in one direction."""

import math
from typing import Any

import numpy as np

from shortlaw.language.families import FAMILIES
from shortlaw.machine.fast import special
from shortlaw.machine.fast.balls import HUGE, ROUNDING, outwards
from shortlaw.machine.fast.declared import (
    ARITY,
    FIRST_FAMILY,
    HAS_CDF,
    IS_DISCRETE,
    IS_LOG_CONCAVE,
    IS_UNIMODAL,
    LOCATION,
    RULES,
    SCALE,
    SHAPE,
    USES_COMPLEMENT,
)
from shortlaw.machine.fast.jit import compiled, inlined, linked, switch
from shortlaw.machine.fast.layout import (
    DOUBTFUL,
    DOWNWARDS,
    INVALID,
    INWARDS,
    TIGHT,
    UNKNOWN,
    UPWARDS,
    VALID,
    Node,
    Nodes,
    Records,
)
from shortlaw.machine.fast.special import log_rest, log_sum

BASE_ERROR = 2.0**-36
"""The relative error allowed for in the mass of any cell, before what the arguments add to it."""

_support = switch("support", [family.support for family in FAMILIES], special, pair=True)
_log_kernel = switch("log_kernel", [family.log_kernel for family in FAMILIES], special)
_log_constant = switch("log_constant", [family.log_constant for family in FAMILIES], special)
_cdf = switch("cdf", [family.cdf for family in FAMILIES], special, pair=True)
_mode = switch("mode", [family.mode for family in FAMILIES], special)

_REACH = 1e140
"""Within this factor of a family's scale, no square or quotient in its formulas overflows or underflows."""
_NEAREST = _REACH**-2
MOST_ERROR = 0.01
"""With more, a tail that is found as 1 minus the other may have no right digit."""


@inlined
def range_state(x: float, error: float, low: float, high: float, low_allowed: bool, whole: bool) -> int:
    """Whether a ball is a valid argument."""
    if not error < math.inf:
        return INVALID if (x == math.inf and high < HUGE) or (x == -math.inf and low > -HUGE) else UNKNOWN
    if math.isnan(x) or x + error < low or x - error > high or (x + error == low and not low_allowed):
        return INVALID
    if whole and error < 0.25:
        if abs(x - np.rint(x)) > error:
            return INVALID
        return VALID if error == 0 else DOUBTFUL
    return UNKNOWN if whole or (error > 0 and (x - error <= low or x + error >= high)) else VALID


@linked
def prepare_family(nodes: Nodes, node: Node) -> None:
    """Checks the arguments, and works out how their errors spread."""
    family = node.op - FIRST_FAMILY
    node.state, node.atoms, node.loose, node.last_x = VALID, IS_DISCRETE[family], TIGHT, math.nan
    node.centre, node.reach, node.centre_error, node.scale_error, node.relative_error = (
        0.0,
        _REACH,
        0.0,
        8 * ROUNDING,
        0.0,
    )
    node.cover, least_shape = 0.0, 1.0
    for place in range(ARITY[family]):
        argument = nodes[node.a if place == 0 else node.b if place == 1 else node.c]
        x, error, rule = argument.value, argument.error, RULES[family, place]
        node.state = max(node.state, range_state(x, error, rule.low, rule.high, rule.low_allowed, rule.whole))
        if rule.whole:
            x, error = np.rint(x), 0.0
        if rule.role == LOCATION:
            node.centre, node.centre_error = x, max(node.centre_error, error)
        elif error:
            node.scale_error += 2 * error / min(x - rule.low, rule.high - x)
        if rule.role == SCALE:
            node.reach *= x
        elif rule.role == SHAPE and x > 0:
            node.relative_error += (error + ROUNDING * (x + 1)) * (32 + abs(math.frexp(x)[1]) * 8)
            least_shape = min(least_shape, x)
        if place == 0:
            node.p = x
        elif place == 1:
            node.q = x
        else:
            node.r = x
    # Large shapes cancel in lgamma, and tiny ones magnify that in the complement of a tail.
    if USES_COMPLEMENT[family]:
        node.relative_error *= 1 + 8 * (1 / least_shape - 1)
    if node.state < UNKNOWN:
        _find_support(nodes, node, family)
        is_concave = IS_LOG_CONCAVE[family] and least_shape >= 1
        node.one_peak = (IS_UNIMODAL[family] or is_concave) and not math.isnan(node.mode)


@inlined
def _find_support(nodes: Records, node: Any, family: int) -> None:
    arguments = node.p, node.q, node.r
    node.low, node.high = _support(family, arguments)
    node.low_error = node.high_error = 0.0
    if not node.atoms:
        for place in range(ARITY[family]):
            argument = nodes[node.a if place == 0 else node.b if place == 1 else node.c]
            if argument.value == node.low:
                node.low_error = max(node.low_error, argument.error)
            if argument.value == node.high and node.centre_error:
                node.high_error = max(node.high_error, argument.error)
        width = node.high - node.low
        if not width > 2000 * node.centre_error:
            node.state = INVALID if width + 2.001 * node.centre_error <= 0 or node.a == node.b else UNKNOWN
            return
        if width < math.inf:
            node.relative_error += 4 * node.centre_error / width
    if (
        node.scale_error > 1e-3
        or not 1 < node.reach < HUGE
        or (node.high == math.inf and abs(node.centre) > node.reach)
    ):
        node.state = UNKNOWN
    node.log_constant = _log_constant(family, arguments)
    node.mode = _mode(family, arguments)


@inlined
def is_log_concave(nodes: Records, node: Any) -> bool:
    family = node.op - FIRST_FAMILY
    for place in range(ARITY[family]):
        argument = nodes[node.a if place == 0 else node.b if place == 1 else node.c]
        if RULES[family, place].role == SHAPE and not argument.value - 2 * argument.error >= 1:
            return False
    return bool(IS_LOG_CONCAVE[family])


@inlined
def _shift_at(node: Any, x: float) -> float:
    """How far the errors in the arguments can move the law at x."""
    return float(node.centre_error + node.scale_error * abs(x - node.centre)) if abs(x) < math.inf else 0.0


@compiled
def _log_density(node: Any, x: float) -> float:
    node.work += 1
    return float(_log_kernel(node.op - FIRST_FAMILY, (x, node.p, node.q, node.r)) - node.log_constant)


@compiled
def _log_peak(node: Any, low: float, high: float) -> float:
    """The largest density or mass over an interval."""
    if node.one_peak:
        node.work += 1
        return _log_density(node, min(max(node.mode, low), high))
    first, last = _log_density(node, low), _log_density(node, high)
    if math.isnan(first) or math.isnan(last):
        return math.nan
    peak = max(first, last)
    return max(peak, _log_density(node, node.mode)) if low < node.mode < high else peak


@inlined
def _tails(node: Any, x: float, near: float) -> tuple[float, float]:
    if x < node.low or (x == node.low and not node.atoms):
        return -math.inf, 0.0
    if x >= node.high:
        return 0.0, -math.inf
    if not abs(x - node.last_x) <= near:
        node.work += 14 if USES_COMPLEMENT[node.op - FIRST_FAMILY] else 4
        node.last_x = x
        node.last_lower, node.last_upper = _cdf(node.op - FIRST_FAMILY, (x, node.p, node.q, node.r))
    return node.last_lower, node.last_upper


@linked
def _log_between(node: Node, low: float, high: float, direction: float, relative_error: float) -> float:
    """Subtracts in the smaller tail. The errors go in before, since the subtraction can magnify them."""
    # Neighbouring cells share an edge but for its rounding, which an estimate can ignore.
    near = 0.0 if direction else min(4 * ROUNDING * abs(low), 1e-9 * (high - low))
    start, end = _tails(node, low, near), _tails(node, high, 0.0)
    more, less = (start[1], end[1]) if start[0] > -special.LOG_TWO else (end[0], start[0])
    if math.isnan(more) or math.isnan(less):
        return math.nan
    if relative_error > MOST_ERROR and (direction < 0 or (direction > 0 and not -math.inf < more < -50)):
        return math.nan
    if more == -math.inf or less == -math.inf:
        return more
    error = direction * (relative_error + 64 * ROUNDING * (1 + abs(more)))
    gap = less - more - 2 * error
    return more + error + log_rest(gap) if gap < 0 else -math.inf


@inlined
def _log_estimate(node: Any, low: float, high: float) -> float:
    """Takes the log of the density for a parabola, which is far quicker than two tails. NaN if it is none.

    The error is about 1e-5 at most, and more only where there is next to no mass.
    """
    span = high - low
    first, last = _log_density(node, low), _log_density(node, high)
    middle = _log_density(node, low + span / 2)
    slope, bend, mass = abs(last - first), first + last - 2 * middle, middle + math.log(span)
    if slope < 0.4:
        square = slope * slope
        more = square * (1 / 24 - square / 2880) + bend * (1 / 6 + (square + 2 * bend) / 180)
        return mass + more if abs(bend) < 0.01 else math.nan
    if not abs(bend) < (0.2 if mass + slope < -30 else 0.01 if mass + slope < -9 else 0.0):
        return math.nan
    rest = 1 - math.exp(-slope)
    return mass + slope / 2 + math.log(rest / slope) + bend * (0.5 - (4 / rest - 2 - 4 / slope) / slope)


@inlined
def _log_continuous(node: Any, low: float, high: float, width: float, direction: float) -> float:
    if width < 0.999 * (high - low):
        peak = _log_peak(node, low, high) + math.log(width)
        if peak < 0:
            return peak
    span = high - low
    if node.cover and span < math.inf:  # The bound for a range is loose anyway, and tails are slow.
        return _log_peak(node, low, high) + math.log(span)
    room = min(low - node.low, node.high - high) if span < math.inf else 0.0
    if not direction and room > 5 * span and not low < node.mode < high:
        mass = _log_estimate(node, low, high)
        if not math.isnan(mass):
            return mass
    elif room > 64 * span:
        # Where the density hardly bends, Simpson's rule keeps the digits that two tails would cancel.
        first, last = _log_density(node, low), _log_density(node, high)
        if abs(last - first) < 1e-2:
            middle = _log_density(node, low + span / 2)
            bend = abs(first + last - 2 * middle)
            may_have_corner = low < node.mode < high
            if bend < (1e-8 if may_have_corner else 2e-5):
                mean = (math.exp(first - middle) + 4 + math.exp(last - middle)) / 6
                error = bend if may_have_corner else 1e-4 * bend + 1e-5 * (last - first) ** 2
                return middle + math.log(span * mean) + direction * error
    return _log_between(node, low, high, direction, node.relative_error)


@inlined
def _log_discrete(
    node: Any, first: float, last: float, width: float, direction: float, relative_error: float
) -> float:
    if np.ceil(width) <= last - first < math.inf:
        return _log_peak(node, first, last) + math.log(np.ceil(width))
    has_cdf = HAS_CDF[node.op - FIRST_FAMILY]
    if not last - first < (4 if has_cdf else 5000):
        mass = _log_between(node, first - 1, last, direction, relative_error) if has_cdf else math.nan
        if direction > 0 and relative_error > 1e-6 and last - first < math.inf:
            # At vast counts the subtraction magnifies the error, and the peak may give the closer bound.
            cap = _log_peak(node, first, last) + math.log(last - first + 1)
            return cap if cap < mass else mass
        return mass
    total = -math.inf
    for step in range(int(last - first) + 1):
        mass = _log_density(node, first + step)
        if math.isnan(mass):
            return mass
        total = log_sum(total, mass)
    return total


@inlined
def log_family_mass(node: Any, low: float, high: float, width: float, direction: float) -> float:
    """For a discrete family, `low` and `high` are the first and last integers."""
    relative_error = node.relative_error
    if node.cover and direction <= 0:
        return -math.inf
    if node.loose != TIGHT:
        if direction <= 0:
            return -math.inf
        (low, high), width = _grown(node, low, high), math.inf
    if node.atoms:
        low, high = max(low, node.low), min(high, node.high)
        if low > high or node.cover == math.inf:
            return -math.inf if low > high else 0.0
        relative_error += (high if high < HUGE else low) * (node.scale_error + 128 * ROUNDING)
        mass = _log_discrete(node, low, high, width, direction, relative_error)
    else:
        if high <= node.low - node.low_error or low >= node.high + node.high_error:
            return -math.inf
        if direction:
            low -= direction * (_shift_at(node, low) + ROUNDING * min(abs(low), HUGE))
            high += direction * (_shift_at(node, high) + ROUNDING * min(abs(high), HUGE))
        low, high = max(low, node.low), min(high, node.high)
        if not low < high or node.cover == math.inf:
            return 0.0 if low < high else -math.inf
        if not _is_in_reach(node, low, high):
            low, high = _within_reach(node, low, high, direction)
            if not low < high:
                return -math.inf
        mass = _log_continuous(node, low, high, width, direction)
    if math.isnan(mass) and direction > 0 and high - low < math.inf:
        # The tails are out of reach, as they are near the bulk at vast shapes, but the density is not.
        mass = _log_peak(node, low, high) + math.log(high - low + node.atoms)
    if mass == -math.inf:
        return -HUGE if direction > 0 else mass  # Its log has overflowed.
    return _with_errors(node, mass, relative_error, direction)


@inlined
def has_quick_cap(node: Any) -> bool:
    """Whether this law is a family that suits `log_cap`."""
    is_ready = node.op >= FIRST_FAMILY and node.state < UNKNOWN
    return bool(is_ready and node.one_peak and node.loose == TIGHT and node.cover < math.inf)


@inlined
def log_cap(node: Any, low: float, high: float, width: float, log_width: float) -> float:
    """The usual case of `log_family_mass` for an upper bound: the peak times the width. Otherwise 0."""
    low -= _shift_at(node, low) + ROUNDING * abs(low)
    high += _shift_at(node, high) + ROUNDING * abs(high)
    is_inside = node.low < low and high < node.high and width < 0.999 * (high - low)
    if not (is_inside and _is_in_reach(node, low, high)):
        return 0.0
    node.work += 1
    x = min(max(node.mode, low), high)
    mass = _log_kernel(node.op - FIRST_FAMILY, (x, node.p, node.q, node.r)) - node.log_constant + log_width
    return _with_errors(node, mass, node.relative_error, 1.0) if -math.inf < mass < 0 else 0.0


@inlined
def _is_in_reach(node: Any, low: float, high: float) -> bool:
    return bool(node.reach * _NEAREST < abs(low) and abs(low - node.centre) + (high - low) < node.reach / 2)


@inlined
def _with_errors(node: Any, mass: float, relative_error: float, direction: float) -> float:
    # Where the tail is a double exponential, an error in a shape grows a little faster than the log.
    growth = 8 if mass > -2000 else math.log(-mass)
    error = node.cover + BASE_ERROR + relative_error + node.scale_error * (1 + abs(mass)) * growth
    return outwards(mass, error, direction)


@compiled
def _grown(node: Any, low: float, high: float) -> tuple[float, float]:
    """An interval to which the stand-in gives at least the mass that the real law gives to this one."""
    if low > high or high < node.low - node.low_error or low > node.high + node.high_error:
        return low, high
    if node.loose == DOWNWARDS:
        return -math.inf, high
    if node.loose == UPWARDS:
        return low, math.inf
    left, right = node.centre - 2 * node.centre_error, node.centre + 2 * node.centre_error
    if node.loose == INWARDS:
        return min(low, left), max(high, right)
    return -math.inf if low <= right else low, math.inf if high >= left else high


@compiled
def _within_reach(node: Any, low: float, high: float, direction: float) -> tuple[float, float]:
    """Moves an end that the formulas cannot take: outwards for an upper bound, and otherwise inwards."""
    if node.high == math.inf:
        left, right = node.centre - node.reach, node.centre + node.reach
        if direction > 0:
            low, high = (
                -math.inf if low < left else min(low, right),
                math.inf if high > right else max(high, left),
            )
        else:
            low, high = (
                low if low == -math.inf else max(low, left),
                high if high == math.inf else min(high, right),
            )
            if low > right or high < left:
                return 0.0, 0.0
    least = node.reach * _NEAREST
    if node.low == 0 and direction > 0:
        return 0.0 if low < least else low, max(high, least)
    if node.low == 0:
        return max(low, least) if low else low, 0.0 if high < least else high
    return max(low, node.low), high
