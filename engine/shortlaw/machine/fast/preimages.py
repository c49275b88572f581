"""The intervals that the maps, `round` and `clip` send into a given one, rounded outwards or inwards."""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast import balls
from shortlaw.machine.fast.balls import ROUNDING, TINY, end_of
from shortlaw.machine.fast.declared import RISING
from shortlaw.machine.fast.jit import compiled, inlined, linked
from shortlaw.machine.fast.layout import HIGH_OPEN, LOW_OPEN, Node, Opcode, Records

Span = tuple[float, float, int, float]
"""low, high, which ends are open, and the width of the stretches whose mass is capped."""

_EMPTY = (math.inf, -math.inf, 0, 0.0)
_STRETCH = 1 + 1e-12
"""Covers the rounding in a width that is carried through a map."""


@compiled
def reaches_down(low: float, ends: int, number: Any, direction: float) -> bool:
    x = end_of((number.value, number.error), direction)
    return bool(low < x or (low == x and not ends & LOW_OPEN))


@compiled
def reaches_up(high: float, ends: int, number: Any, direction: float) -> bool:
    x = end_of((number.value, number.error), -direction)
    return bool(high > x or (high == x and not ends & HIGH_OPEN))


@inlined
def wholes(low: float, high: float, ends: int, direction: float) -> tuple[float, float]:
    """The first and last integer inside. Past 2^53 the next float would skip some."""
    first, last = np.ceil(low), np.floor(high)
    if ends & LOW_OPEN and first == low and abs(low) < (math.inf if direction < 0 else 2.0**53):
        first += max(1.0, np.floor(abs(low) * ROUNDING))
    if ends & HIGH_OPEN and last == high and abs(high) < (math.inf if direction < 0 else 2.0**53):
        last -= max(1.0, np.floor(abs(high) * ROUNDING))
    return first, last


@inlined
def preimage(nodes: Records, node: Any, span: Span, direction: float) -> Span:
    low, high, ends, width = span
    c, error = nodes[node.b].value, nodes[node.b].error
    if node.op == Opcode.SHIFT:
        return _moved(low, -c, error, -direction), _moved(high, -c, error, direction), ends, width
    if node.op == Opcode.STRETCH:
        return _divided(span, c, error, direction)
    if node.op == Opcode.ABS_OF or node.op == Opcode.FLOOR_OF:
        return _mirrored(span) if node.sign < 0 else span
    if node.op == Opcode.EXP_OF:
        return (
            _log(low, -direction),
            _log(high, direction),
            ends,
            _STRETCH * width / abs(max(low, 0.0)) + TINY,
        )
    if node.op == Opcode.LOG_OF:
        high = _exp(high, direction)
        return _exp(low, -direction), high, ends, _STRETCH * width * high + TINY
    if node.op == Opcode.POWER_OF:
        return _roots(node, span, c, direction)
    if RISING[node.op].exists:
        rule = RISING[node.op]
        return _before_rising(rule, low, -direction), _before_rising(rule, high, direction), ends, math.inf
    if node.op == Opcode.ROUND:
        low, high, ends, width = _divided(span, c, error, direction)
        first, last = wholes(low, high, ends, direction)
        if first > last:
            return _EMPTY
        low = _times(_moved(first, -0.5, 0.0, -direction), c, error, -direction)
        high = _times(_moved(last, 0.5, 0.0, direction), c, error, direction)
        return low, high, HIGH_OPEN, _STRETCH * np.ceil(width) * (c + error)
    # What is left is `clip`: an interval that holds an end collects the whole tail beyond it.
    bottom, top = nodes[node.b], nodes[node.c]
    if not (reaches_up(high, ends, bottom, direction) and reaches_down(low, ends, top, direction)):
        return _EMPTY
    if reaches_down(low, ends, bottom, direction):
        low, width = -math.inf, math.inf
    if reaches_up(high, ends, top, direction):
        high, width = math.inf, math.inf
    return low, high, ends, width


@compiled
def _moved(x: float, by: float, error: float, direction: float) -> float:
    return x if math.isinf(x) else end_of(balls.add(x, 0.0, by, error), direction)


@compiled
def _times(x: float, by: float, error: float, direction: float) -> float:
    return x * by if math.isinf(x) else end_of(balls.multiply(x, 0.0, by, error), direction)


@compiled
def _over(x: float, by: float, error: float, direction: float) -> float:
    """For a positive divisor."""
    if error > 1e-3 * by:  # A wide range, for which a ball around the quotient would be loose.
        by -= np.sign(x) * direction * error
        error = ROUNDING * by
    return x / by if math.isinf(x) else end_of(balls.divide(x, 0.0, by, error), direction)


@compiled
def _log(x: float, direction: float) -> float:
    return -math.inf if x <= 0 else x if x == math.inf else end_of(balls.log(x, 0.0), direction)


@compiled
def _exp(x: float, direction: float) -> float:
    return x if math.isinf(x) else end_of(balls.exp(x, 0.0), direction)


@compiled
def _before_rising(rule: Any, x: float, direction: float) -> float:
    bottom, top = rule.image_low + rule.image_error, rule.image_high - rule.image_error
    if x >= top + (2 * rule.image_error if direction < 0 else 0.0):
        return math.inf
    if x <= bottom - (2 * rule.image_error if direction > 0 else 0.0):
        return -math.inf
    return end_of(balls.apply(rule.inverse, min(max(x, bottom), top), 0.0, 0.0, 0.0), direction)


@compiled
def _swapped(ends: int) -> int:
    return (HIGH_OPEN if ends & LOW_OPEN else 0) | (LOW_OPEN if ends & HIGH_OPEN else 0)


@compiled
def _mirrored(span: Span) -> Span:
    return -span[1], -span[0], _swapped(span[2]), span[3]


@compiled
def _divided(span: Span, by: float, error: float, direction: float) -> Span:
    low, high, ends, width = _mirrored(span) if by < 0 else span
    by = abs(by)
    if by != 1 or error:
        width = _STRETCH * width / (by - error) + TINY
    return _over(low, by, error, -direction), _over(high, by, error, direction), ends, width


@compiled
def _signed_root(node: Any, x: float, direction: float) -> float:
    """sign(x) |x|^p, where the node's p and q are the reciprocal of its exponent and the error in that."""
    if x == 0 or math.isinf(x):
        return math.copysign(math.pow(abs(x), node.p), x)
    size, error = balls.power(abs(x), 0.0, node.p, node.q)
    return end_of((math.copysign(size, x), error), direction)


@linked
def _roots(node: Node, span: Span, exponent: float, direction: float) -> Span:
    low, high, ends, width = _mirrored(span) if node.sign < 0 and exponent % 2 == 1 else span
    if node.sign:
        if high < 0:
            return _EMPTY
        if low < 0:
            low, ends = 0.0, ends & HIGH_OPEN
        low, high = abs(low), abs(high)  # Of the two zeros, only the positive one will do.
    if exponent < 0:
        low, high, ends = high, low, _swapped(ends)
    start, end = _signed_root(node, low, -direction), _signed_root(node, high, direction)
    if low * high > 0 and abs(low + high) < math.inf:
        slope = (abs(node.p) + node.q) * max(abs(start / low), abs(end / high))
        width = width * slope * (1 + 1e-9 + 2000 * node.q) + TINY if slope > TINY else math.inf
    else:
        width = math.inf
    return _mirrored((start, end, ends, width)) if node.sign < 0 else (start, end, ends, width)
