"""The mass that a prepared program gives to an interval.

Intervals are closed. Leaning UPPER widens them by every rounding error, so the result is an upper bound,
even for an atom on an edge; leaning LOWER narrows them. Given a finite `width`, the result instead bounds
the mass of any one stretch of that width inside the interval: a cap on all the cells of a bin at once.
"""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast import balls
from shortlaw.machine.fast.balls import ROUNDING, leaning
from shortlaw.machine.fast.jit import compiled
from shortlaw.machine.fast.layout import INVALID, UNKNOWN, Op, Records
from shortlaw.machine.fast.leaves import BASE_SLOP, log_family_mass
from shortlaw.machine.fast.special import log_rest, log_sum

Span = tuple[float, float, float]
"""low, high, width."""

_EMPTY = (math.inf, -math.inf, 0.0)
_STRETCH = 1 + 1e-12


@compiled
def log_mass(nodes: Records, place: int, low: float, high: float, width: float, lean: float) -> float:
    while True:
        node = nodes[place]
        if not low <= high or low == math.inf or high == -math.inf or node.state == INVALID:
            return -math.inf
        if node.state == UNKNOWN:
            return 0.0 if lean > 0 else -math.inf
        if node.op >= Op.FAMILY:
            return log_family_mass(node, low, high, width, lean)
        node.work += 1
        if node.op == Op.EXACTLY:
            atom = nodes[node.a]
            return (
                0.0
                if low <= atom.value + lean * atom.error and atom.value - lean * atom.error <= high
                else -math.inf
            )
        if node.op == Op.CATEGORICAL:
            return _log_categorical(nodes, node, low, high, lean)
        if node.op == Op.MIX:
            first = log_mass(nodes, node.a, low, high, width, lean)
            second = log_mass(nodes, node.b, low, high, width, lean)
            return log_sum(node.p + first, node.q + second)
        if node.op == Op.TRUNCATE:
            low = max(low, nodes[node.b].value - lean * nodes[node.b].error)
            high = min(high, nodes[node.c].value + lean * nodes[node.c].error)
            mass = log_mass(nodes, node.a, low, high, width, lean)
            return mass if mass == -math.inf else min(mass - node.log_constant, 0.0)
        if node.op == Op.LARGEST or node.op == Op.TILT:
            mass = log_mass(nodes, node.a, low, high, math.inf, lean)
            if mass == -math.inf:
                return mass
            below = log_mass(nodes, node.a, -math.inf, np.nextafter(low, -math.inf), math.inf, -lean)
            cap = log_mass(nodes, node.a, low, high, width, lean) if width < 0.999 * (high - low) else mass
            if node.op == Op.TILT:
                return _log_tilted(nodes, node, below, mass, cap, lean)
            # The rise grows with what lies below, so that must lean the same way as the mass.
            if lean:
                below = log_mass(nodes, node.a, -math.inf, np.nextafter(low, -math.inf), math.inf, lean)
            return _log_largest(node.p, below, mass, cap, lean)
        low, high, width = _preimage(nodes, node, low, high, width, lean)
        place = node.a


@compiled
def _preimage(nodes: Records, node: Any, low: float, high: float, width: float, lean: float) -> Span:
    c, error = nodes[node.b].value, nodes[node.b].error
    if node.op == Op.SHIFT:
        return _moved(low, -c, error, -lean), _moved(high, -c, error, lean), width
    if node.op == Op.STRETCH:
        return _divided(low, high, width, c, error, lean)
    if node.op == Op.ABS_OF:
        return _divided(low, high, width, node.sign, 0.0, lean)
    if node.op == Op.EXP_OF:
        return _log(low, -lean), _log(high, lean), _STRETCH * width / max(low, 0.0)
    if node.op == Op.LOG_OF:
        high = _exp(high, lean)
        return _exp(low, -lean), high, _STRETCH * width * high
    if node.op == Op.POWER_OF:
        return _roots(node, low, high, width, c, lean)
    if node.op == Op.ROUND:
        low, high, width = _divided(low, high, width, c, error, lean)
        first, last = np.ceil(low), np.floor(high)
        if first > last:
            return _EMPTY
        low = _times(_moved(first, -0.5, 0.0, -lean), c, error, -lean)
        high = _times(_moved(last, 0.5, 0.0, lean), c, error, lean)
        return (
            low,
            np.nextafter(high, -math.inf) if high < math.inf else high,
            (np.floor(width) + 1) * (c + error),
        )
    top, top_error = nodes[node.c].value, nodes[node.c].error
    if high < c - lean * error or low > top + lean * top_error:
        return _EMPTY
    # What is left is `clip`: an interval that holds an end collects the whole tail beyond it.
    holds_bottom, holds_top = low <= c + lean * error, high >= top - lean * top_error
    width = math.inf if holds_bottom or holds_top else width
    return -math.inf if holds_bottom else low, math.inf if holds_top else high, width


@compiled
def _moved(x: float, by: float, error: float, direction: float) -> float:
    return x if math.isinf(x) else leaning(balls.add(x, 0.0, by, error), direction)


@compiled
def _times(x: float, by: float, error: float, direction: float) -> float:
    return x * by if math.isinf(x) else leaning(balls.multiply(x, 0.0, by, error), direction)


@compiled
def _over(x: float, by: float, error: float, direction: float) -> float:
    return x / by if math.isinf(x) else leaning(balls.divide(x, 0.0, by, error), direction)


@compiled
def _log(x: float, direction: float) -> float:
    return -math.inf if x <= 0 else x if x == math.inf else leaning(balls.log(x, 0.0), direction)


@compiled
def _exp(x: float, direction: float) -> float:
    return x if math.isinf(x) else leaning(balls.exp(x, 0.0), direction)


@compiled
def _divided(low: float, high: float, width: float, by: float, error: float, lean: float) -> Span:
    if by < 0:
        low, high = high, low
    return _over(low, by, error, -lean), _over(high, by, error, lean), _STRETCH * width / (abs(by) - error)


@compiled
def _signed_root(node: Any, x: float, direction: float) -> float:
    """sign(x) |x|^p, where the node's p and q are the reciprocal of its exponent and the error in that."""
    if x == 0 or math.isinf(x):
        return math.copysign(math.pow(abs(x), node.p), x)
    size, error = balls.power(abs(x), 0.0, node.p, node.q)
    return leaning((math.copysign(size, x), error), direction)


@compiled
def _roots(node: Any, low: float, high: float, width: float, exponent: float, lean: float) -> Span:
    if node.sign < 0 and exponent % 2 == 1:
        low, high = -high, -low
    if node.sign:
        if high < 0:
            return _EMPTY
        low, high = abs(max(low, 0.0)), abs(high)
    if exponent < 0:
        low, high = high, low
    start, end = _signed_root(node, low, -lean), _signed_root(node, high, lean)
    if low * high > 0 and abs(low + high) < math.inf:
        width *= (abs(node.p) + node.q) * max(abs(start / low), abs(end / high)) * (1 + 1e-9)
    else:
        width = math.inf
    return (-end, -start, width) if node.sign < 0 else (start, end, width)


@compiled
def _log_categorical(nodes: Records, node: Any, low: float, high: float, lean: float) -> float:
    total = 0.0
    for index in range(
        int(np.ceil(min(max(low, 0.0), node.b))), int(np.floor(max(min(high, node.b - 1), -1.0))) + 1
    ):
        total += max(nodes[node.a + index].value + lean * nodes[node.a + index].error, 0.0)
    return float(min(math.log(total) - node.log_constant + lean * BASE_SLOP, 0.0))


@compiled
def _log_largest(draws: float, below: float, mass: float, cap: float, lean: float) -> float:
    """log(F(high)^k - F(low)^k), or the cap times the steepest slope of F^k."""
    top = min(log_sum(below, mass), 0.0)
    if cap < mass:
        rise = math.log(draws) + (draws - 1) * top + cap
    elif mass - top < -40 - math.log(draws):
        rise = math.log(draws) + (draws - 1) * top + mass
    else:
        rise = draws * top + log_rest(draws * log_rest(min(mass - top, 0.0)))
    return min(rise + lean * (BASE_SLOP + 4 * ROUNDING * (draws + abs(rise))), 0.0)


@compiled
def _log_tilted(nodes: Records, node: Any, below: float, mass: float, cap: float, lean: float) -> float:
    """The mass times the mean weight of the slices that it covers, or the cap times their largest weight."""
    slices = node.c
    start = math.exp(below) * slices
    end = start + math.exp(mass) * slices
    # An end this close to the edge of a slice may really lie across it.
    doubt = abs(lean) * slices * 64 * BASE_SLOP
    first, last = min(int(max(start - doubt, 0.0)), slices - 1), min(int(end + doubt), slices - 1)
    heaviest, lightest, covered = 0.0, math.inf, 0.0
    for index in range(first, last + 1):
        weight = max(nodes[node.b + index].value + lean * nodes[node.b + index].error, 0.0)
        heaviest, lightest = max(heaviest, weight), min(lightest, weight)
        top = end if index == last else min(end, index + 1.0)
        covered += weight * max(top - max(start, index), 0.0)
    if cap < mass or not end - start > 1e-13 * slices or first == last:
        mean = lightest if lean < 0 else heaviest
    else:
        mean = min(max((covered + lean * 2 * doubt * heaviest) / (end - start), lightest), heaviest)
    return float(min(cap + math.log(mean * slices) - node.log_constant + lean * BASE_SLOP, 0.0))
