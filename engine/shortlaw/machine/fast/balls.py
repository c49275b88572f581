"""Arithmetic on floats that carry a bound on their error.

An error of 0 means exact. NaN with error 0 means certainly invalid. An infinite error means that floats
cannot judge; if the cause is an overflow, the value is the infinity of the right sign, and the number's
size is at least HUGE / 4.
"""

import math

import numpy as np

from shortlaw.machine.fast.jit import compiled, inlined
from shortlaw.machine.fast.layout import Opcode

Ball = tuple[float, float]

ROUNDING = 2.0**-52
TINY = 1e-305
"""Added to every error, it covers underflow."""
HUGE = 1e300
NOT_A_NUMBER, UNJUDGED = (math.nan, 0.0), (math.nan, math.inf)


@inlined
def _rounded(value: float, error: float, exact: bool) -> Ball:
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
    return _rounded(total, ex + ey, total - x == y and total - y == x)


@compiled
def multiply(x: float, ex: float, y: float, ey: float) -> Ball:
    exact = (_is_short(x) and _is_short(y)) or x == 0 or y == 0 or abs(x) == 1 or abs(y) == 1
    return _rounded(
        x * y, abs(x) * ey + abs(y) * ex + ex * ey, exact and (x != 0 or ex == 0) and (y != 0 or ey == 0)
    )


@compiled
def divide(x: float, ex: float, y: float, ey: float) -> Ball:
    if not abs(y) > 2 * ey:
        return NOT_A_NUMBER if ey == 0 else UNJUDGED
    quotient = x / y
    exact = x == 0 or abs(y) == 1 or (_is_short(quotient) and _is_short(y) and quotient * y == x)
    return _rounded(quotient, (ex + abs(quotient) * ey) / (abs(y) - ey), exact and ex == 0)


@compiled
def exp(x: float, ex: float) -> Ball:
    value = math.exp(x)
    if ex > 1e-3:
        return (0.0, TINY) if x + ex < -710 else _rounded(value, math.exp(x + ex), False)
    return _rounded(value, value * ex * 1.001, x == 0)


@compiled
def log(x: float, ex: float) -> Ball:
    if not x > ex:
        return NOT_A_NUMBER if x + ex <= 0 else UNJUDGED
    return _rounded(math.log(x), ex / (x - ex), x == 1)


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
    return _rounded(value, abs(value) * drift * 1.001, drift == 0 and (is_whole or is_root or x == 1))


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
        return _rounded(y / 2, abs(y) / 2 + ey, False)
    taken, error = multiply(times, 0.0, y, ey)
    return add(x, ex, -taken, error)


@compiled
def apply(op: int, x: float, ex: float, y: float, ey: float) -> Ball:
    """An arithmetic primitive. The balls that it does not take must be finite."""
    if not (abs(x) + abs(y) + ex + ey < math.inf):
        is_invalid = (math.isnan(x) and ex == 0) or (math.isnan(y) and ey == 0)
        return NOT_A_NUMBER if is_invalid else _after_overflow(op, x, ex, y, ey)
    value, error = _finite_apply(op, x, ex, y, ey)
    if math.isinf(value) and (ex > 1e-3 * abs(x) or ey > 1e-3 * abs(y)):
        return UNJUDGED  # What overflowed may be nothing but error.
    return value, error


@compiled
def _after_overflow(op: int, x: float, ex: float, y: float, ey: float) -> Ball:
    """What can still be said when an operand is known only to be vast."""
    if op == Opcode.SUBTRACT:
        op, y = Opcode.ADD.value, -y
    if (op == Opcode.ADD or op == Opcode.MULTIPLY) and math.isinf(y):
        x, ex, y, ey = y, ey, x, ex
    if op == Opcode.DIVIDE and math.isinf(y) and abs(x) + ex < 1e100:
        return 0.0, (abs(x) + ex) * 4 / HUGE + TINY
    if not math.isinf(x):
        return UNJUDGED
    if op == Opcode.RECIPROCAL or (op == Opcode.EXP and x < 0):
        return 0.0, 4 / HUGE
    if op == Opcode.SIN or op == Opcode.COS:
        return 0.0, 1.0
    if op == Opcode.NEGATE or op == Opcode.ABS:
        return -x if op == Opcode.NEGATE else math.inf, math.inf
    if op == Opcode.MULTIPLY and (math.isinf(y) or abs(y) - ey >= 1):
        return x * y, math.inf
    stays_vast = (
        op == Opcode.EXP or op == Opcode.FLOOR or (op == Opcode.ADD and (x == y or abs(y) + ey < 1e280))
    )
    return (x, math.inf) if stays_vast else UNJUDGED


@compiled
def _finite_apply(op: int, x: float, ex: float, y: float, ey: float) -> Ball:
    if op == Opcode.ADD or op == Opcode.SUBTRACT:
        return add(x, ex, y if op == Opcode.ADD else -y, ey)
    if op == Opcode.MULTIPLY:
        return multiply(x, ex, y, ey)
    if op == Opcode.DIVIDE:
        return divide(x, ex, y, ey)
    if op == Opcode.RECIPROCAL:
        return divide(1.0, 0.0, x, ex)
    if op == Opcode.POWER:
        return power(x, ex, y, ey)
    if op == Opcode.SQRT:
        return power(x, ex, 0.5, 0.0)
    if op == Opcode.EXP:
        return exp(x, ex)
    if op == Opcode.LOG:
        return log(x, ex)
    if op == Opcode.SIN or op == Opcode.COS:
        return _rounded(math.sin(x) if op == Opcode.SIN else math.cos(x), min(ex, 2.0), x == 0)
    if op == Opcode.FLOOR:
        return floor(x, ex)
    if op == Opcode.MODULO:
        return modulo(x, ex, y, ey)
    if op == Opcode.PI or op == Opcode.E:
        return _rounded(math.pi if op == Opcode.PI else math.e, 0.0, False)
    return (-x if op == Opcode.NEGATE else abs(x) if op == Opcode.ABS else x), ex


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
