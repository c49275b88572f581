"""Arithmetic on floats that carry a bound on their error. This is the `m` of a function's `ball`.

An error of 0 means exact. NaN with error 0 means certainly invalid. An infinite error means that floats
cannot judge; if the cause is an overflow, the value is the infinity of the right sign, and the number's
size is at least HUGE / 4.
"""

import math
import sys

import numpy as np

from shortlaw.machine.fast.jit import compiled, inlined, linked, switch
from shortlaw.machine.fast.layout import FIRST_FUNCTION, NUMBER_OPS, Opcode

Ball = tuple[float, float]

ROUNDING = 2.0**-52
"""A bound on a unit in the last place, as a share of the value: twice the error of one rounding."""
TINY = 1e-305
"""Added to every error, it covers underflow."""
HUGE = 1e300
"""A value of this size counts as an overflow. Below it, there is room to add errors."""
NOT_A_NUMBER, UNJUDGED = (math.nan, 0.0), (math.nan, math.inf)


@inlined
def rounded(value: float, error: float, exact: bool) -> Ball:
    if not abs(value) < HUGE:
        return value * math.inf, math.inf
    if not error < HUGE / 8:
        return UNJUDGED
    return value, 0.0 if exact and error == 0 else error * (1 + 8 * ROUNDING) + ROUNDING * abs(value) + TINY


@compiled
def _is_short(x: float) -> bool:
    """Whether x has so few digits that the product of two such is exact."""
    return bool(np.float32(x) == x)


@compiled
def add(x: float, ex: float, y: float, ey: float) -> Ball:
    total = x + y
    return rounded(total, ex + ey, total - x == y and total - y == x)


@compiled
def multiply(x: float, ex: float, y: float, ey: float) -> Ball:
    exact = (_is_short(x) and _is_short(y)) or x == 0 or y == 0 or abs(x) == 1 or abs(y) == 1
    return rounded(
        x * y, abs(x) * ey + abs(y) * ex + ex * ey, exact and (x != 0 or ex == 0) and (y != 0 or ey == 0)
    )


@compiled
def divide(x: float, ex: float, y: float, ey: float) -> Ball:
    if not abs(y) > 2 * ey:
        return NOT_A_NUMBER if ey == 0 else UNJUDGED
    quotient = x / y
    exact = x == 0 or abs(y) == 1 or (_is_short(quotient) and _is_short(y) and quotient * y == x)
    return rounded(quotient, (ex + abs(quotient) * ey) / (abs(y) - ey), exact and ex == 0)


@compiled
def exp(x: float, ex: float) -> Ball:
    value = math.exp(x)
    if ex > 1e-3:
        return (0.0, TINY) if x + ex < -710 else rounded(value, math.exp(x + ex), False)
    return rounded(value, value * ex * 1.001, x == 0)


@compiled
def log(x: float, ex: float) -> Ball:
    if not x > ex:
        return NOT_A_NUMBER if x + ex <= 0 else UNJUDGED
    return rounded(math.log(x), ex / (x - ex), x == 1)


@compiled
def power(x: float, ex: float, y: float, ey: float) -> Ball:
    if ey == 0 and (y == 0 or y == 1):
        return (x, ex) if y == 1 else (1.0, 0.0)
    if not abs(x) > ex:
        if ex == 0 and abs(y) > ey:
            return (0.0, 0.0) if y > 0 else NOT_A_NUMBER
        return (0.0, 2 * ex) if ey == 0 and y > 0 and y == np.floor(y) and ex < 0.5 else UNJUDGED
    if x < 0 and not (ey == 0 and y == np.floor(y)):
        return NOT_A_NUMBER if abs(y - np.rint(y)) > ey else UNJUDGED
    if y == -1 and ey == 0:
        return divide(1.0, 0.0, x, ex)
    value = math.pow(x, y)
    drift = ex / (abs(x) - ex) * (abs(y) + ey) + (abs(math.log(abs(x))) * ey if ey else 0.0)
    if drift > 1e-3:
        return (0.0, TINY) if y * math.log(abs(x)) + drift < -710 else UNJUDGED
    is_whole = x == np.floor(x) and y == np.floor(y) and y > 0 and abs(value) < 2.0**53
    is_root = y == 0.5 and _is_short(value) and value * value == x
    return rounded(value, abs(value) * drift * 1.001, drift == 0 and (is_whole or is_root or x == 1))


@compiled
def floor(x: float, ex: float) -> Ball:
    whole = np.floor(x)
    return whole, 0.0 if np.floor(x - ex) == np.floor(x + ex) else ex + 1


@compiled
def modulo(x: float, ex: float, y: float, ey: float) -> Ball:
    quotient, error = divide(x, ex, y, ey)
    if math.isnan(quotient):
        return quotient, error
    if ex == 0 and ey == 0:
        remainder = np.fmod(x, y)
        return add(remainder, 0.0, y if remainder * np.sign(y) < 0 else 0.0, 0.0)
    times, error = floor(quotient, error)
    if error != 0 or math.isinf(times):
        return rounded(y / 2, abs(y) / 2 + ey, False)
    taken, error = multiply(times, 0.0, y, ey)
    return add(x, ex, -taken, error)


@compiled
def sigmoid(x: float, ex: float) -> Ball:
    value, slope = 1 / (1 + math.exp(-x)), min(math.exp(ex - abs(x)), 0.25)
    return rounded(value, 0.0 if x == 0 and ex == 0 else 1.001 * ex * slope + 4 * ROUNDING * value, x == 0)


@compiled
def gcd(x: float, ex: float, y: float, ey: float) -> Ball:
    if abs(x - np.rint(x)) > ex or abs(y - np.rint(y)) > ey:
        return NOT_A_NUMBER
    if ex + ey > 0:
        return UNJUDGED
    while y != 0:
        x, y = y, np.fmod(x, y)
    return abs(x), 0.0


@compiled
def sloped(value: float, error: float, slope: float) -> Ball:
    """For an odd function from the maths library, whose slope on the operand's ball is at most this."""
    drift = 1.001 * error * slope + TINY if error else 0.0
    return rounded(value, drift + 3 * ROUNDING * abs(value), value == 0)


@compiled
def near_pole(value: float, error: float, gap: float) -> Ball:
    """Likewise, where the slope is at most about 1 / gap, and the function ends where the gap closes."""
    if not gap > 4000 * error:
        return NOT_A_NUMBER if gap + error <= 0 else UNJUDGED
    return sloped(value, error, 1 / gap)


@compiled
def outer(x: Ball, y: Ball, direction: float) -> Ball:
    """The larger of the two, or the smaller for direction -1."""
    gap = (x[0] - y[0]) * direction
    chosen = y if gap < 0 else x
    return chosen if abs(gap) > x[1] + y[1] else (chosen[0], max(x[1], y[1]))


_finite_apply = switch("ball", [op.ball for op in NUMBER_OPS], sys.modules[__name__], pair=True)
_LIMITS = np.array([(*op.limits, op.largest) for op in NUMBER_OPS])


@linked
def apply(op: int, x: float, ex: float, y: float, ey: float) -> Ball:
    """The function with this opcode. The balls that it does not take must be finite."""
    if not (abs(x) + abs(y) + ex + ey < math.inf):
        is_invalid = (math.isnan(x) and ex == 0) or (math.isnan(y) and ey == 0)
        return NOT_A_NUMBER if is_invalid else _after_overflow(op, x, ex, y, ey)
    value, error = _finite_apply(op - FIRST_FUNCTION, (x, ex, y, ey))
    if math.isinf(value) and (ex > 1e-3 * abs(x) or ey > 1e-3 * abs(y)):
        return UNJUDGED  # What overflowed may be nothing but error.
    return value, error


@compiled
def _after_overflow(op: int, x: float, ex: float, y: float, ey: float) -> Ball:
    """What can still be said when an operand is known only to be vast."""
    is_sum = op == Opcode.ADD or op == Opcode.SUBTRACT
    y = -y if op == Opcode.SUBTRACT else y
    if (is_sum or op == Opcode.MULTIPLY) and math.isinf(y):
        x, ex, y, ey = y, ey, x, ex
    if op == Opcode.DIVIDE and math.isinf(y) and abs(x) + ex < 1e100:
        return 0.0, (abs(x) + ex) * 4 / HUGE + TINY
    if not math.isinf(x):
        return UNJUDGED
    if op == Opcode.MULTIPLY and (math.isinf(y) or abs(y) - ey >= 1):
        return x * y, math.inf
    if is_sum and (x == y or abs(y) + ey < 1e280):
        return x, math.inf
    limit, largest = _LIMITS[op - FIRST_FUNCTION, 1 if x > 0 else 0], _LIMITS[op - FIRST_FUNCTION, 2]
    if math.isnan(limit):
        return (0.0, largest) if largest < math.inf else UNJUDGED
    return limit, ROUNDING * abs(limit) + 4 / HUGE


@inlined
def outwards(log_mass: float, relative_error: float, direction: float) -> float:
    """Moves the log of a mass by its error. Where the formulas gave no number, it claims nothing."""
    if log_mass == -math.inf:
        return log_mass
    moved = log_mass + direction * (relative_error + 4 * ROUNDING * min(abs(log_mass), HUGE))
    if math.isnan(moved):
        return 0.0 if direction > 0 else -math.inf
    return min(max(moved, -HUGE) if direction > 0 else moved, 0.0)


@inlined
def end_of(result: Ball, direction: float) -> float:
    """The end of a ball that lies in a direction, or its middle for direction 0."""
    value, error = result
    if error < math.inf and not math.isnan(value):
        return value + direction * error
    if math.isinf(value):
        return value if value * direction >= 0 else math.copysign(HUGE / 4, value)
    return direction * math.inf
