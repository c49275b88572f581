"""One entry for each function of numbers: its value in mpmath, which every meaning is tested against."""

import math
import operator

import mpmath as mp

TRUE = {
    "pi": lambda: +mp.pi,
    "e": lambda: +mp.e,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "reciprocal": lambda x: 1 / x,
    "power": operator.pow,
    "modulo": lambda x, y: x - y * mp.floor(x / y),
    "negate": operator.neg,
    "sqrt": mp.sqrt,
    "log": mp.log,
    "exp": mp.exp,
    "sin": mp.sin,
    "cos": mp.cos,
    "abs": abs,
    "floor": mp.floor,
    "max": max,
    "min": min,
    "tanh": mp.tanh,
    "atan": mp.atan,
    "asin": mp.asin,
    "sigmoid": mp.sigmoid,
    "gcd": lambda x, y: mp.mpf(math.gcd(int(x), int(y))) if mp.isint(x) and mp.isint(y) else None,
    "atanh": mp.atanh,
    "tan": mp.tan,
}


def true_value(name, operands):
    """None where it is undefined."""
    try:
        value = TRUE[name](*operands)
    except ZeroDivisionError:
        return None
    return value if isinstance(value, mp.mpf) and mp.isfinite(value) else None
