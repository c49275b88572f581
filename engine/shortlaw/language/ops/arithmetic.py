"""The two constants, and the functions that are written as signs."""

import operator
from math import inf

import numpy as np
from flint import arb

from shortlaw.language.families.declaration import location
from shortlaw.language.ops.declaration import A, C, X, Y, declare, law_map
from shortlaw.language.slots import REAL
from shortlaw.language.terms import Argument

_OFFSET, _FACTOR = location("c"), Argument("c", REAL)

PI = declare(
    *("pi", "pi", "0110", "3.14159..."),
    value=lambda: np.pi,
    derivative=lambda: (),
    exact=lambda m: m.pi(),
    enclosure=arb.pi,
    ball=lambda m: m.rounded(np.pi, 0.0, False),
    symbolic=lambda m: m.PI,
)

ARITHMETIC = (
    PI,
    declare(
        *("e", "e", "0111", "2.71828..."),
        value=lambda: np.e,
        derivative=lambda: (),
        exact=lambda m: m.exp(m.one),
        enclosure=arb.const_e,
        ball=lambda m: m.rounded(np.e, 0.0, False),
        symbolic=lambda m: m.exponential(m.ONE),
    ),
    declare(
        *("add", "+", "1011", "the sum", X, Y),
        value=np.add,
        derivative=lambda x, y: (1.0, 1.0),
        exact=lambda m, x, y: m.add(x, y),
        enclosure=operator.add,
        ball=lambda m, x, ex, y, ey: m.add(x, ex, y, ey),
        symbolic=lambda m, x, y: m.released(x) + m.released(y),
        is_symmetric=True,
        maps=(law_map("shift", "+", "10011", "A, moved", _OFFSET, A, phrase="{0} plus {1}"),),
    ),
    declare(
        *("subtract", "-", "11010", "the difference", X, Y),
        value=np.subtract,
        derivative=lambda x, y: (1.0, -1.0),
        exact=lambda m, x, y: m.subtract(x, y),
        enclosure=operator.sub,
        ball=lambda m, x, ex, y, ey: m.add(x, ex, -y, ey),
        symbolic=lambda m, x, y: m.released(x) - m.released(y),
        maps=(
            law_map(
                *("mirror_at", "-", "11111000", "A, mirrored and moved", _OFFSET, A),
                means="c + -1 * A",
                phrase="{0} minus {1}",
            ),
            law_map(
                *("shift_down", "-", "11111001", "A, moved down", A, _OFFSET),
                means="-c + A",
                phrase="{0}, less {1}",
            ),
        ),
    ),
    declare(
        *("multiply", "*", "010", "the product", X, Y),
        value=np.multiply,
        derivative=lambda x, y: (y, x),
        exact=lambda m, x, y: m.multiply(x, y),
        enclosure=operator.mul,
        ball=lambda m, x, ex, y, ey: m.multiply(x, ex, y, ey),
        symbolic=lambda m, x, y: m.times(x, y),
        is_symmetric=True,
        maps=(law_map("stretch", "*", "10100", "A, scaled", _FACTOR, A, phrase="{0} times {1}"),),
    ),
    declare(
        *("divide", "/", "001", "the quotient", X, Y),
        value=np.divide,
        derivative=lambda x, y: (np.divide(1.0, y), -np.divide(x, y) / y),
        exact=lambda m, x, y: m.divide(x, y),
        enclosure=operator.truediv,
        ball=lambda m, x, ex, y, ey: m.divide(x, ex, y, ey),
        symbolic=lambda m, x, y: m.quotient(x, y),
        maps=(
            law_map(
                *("invert", "/", "11111011", "the reciprocal of A, scaled", _FACTOR, A),
                means="c * A ^ -1",
                phrase="{0} divided by {1}",
            ),
            law_map(
                *("shrink", "/", "111111000", "A, scaled down", A, _FACTOR),
                means="(1 / c) * A",
                phrase="{0}, divided by {1}",
            ),
        ),
    ),
    declare(
        *("reciprocal", "1 /", "000", "the reciprocal, which is the only way to write 1 / x", X),
        value=lambda x: np.divide(1.0, x),
        derivative=lambda x: (np.divide(-1.0, x) / x,),
        exact=lambda m, x: m.reciprocal(x),
        enclosure=lambda x: 1 / x,
        ball=lambda m, x, ex: m.divide(1.0, 0.0, x, ex),
        symbolic=lambda m, x: m.quotient(m.ONE, x),
        limits=(0.0, 0.0),
    ),
    declare(
        *("power", "^", "11001", "the power; a negative x needs a whole y, and 0 ^ 0 is 1", X, Y),
        value=np.float_power,
        derivative=lambda x, y: (
            y * np.float_power(x, np.where(y == 0, 0.0, y - 1)),
            np.float_power(x, y) * np.log(np.where(x == 0, 1.0, x)),
        ),
        exact=lambda m, x, y: m.power(x, y),
        enclosure=operator.pow,
        ball=lambda m, x, ex, y, ey: m.power(x, ex, y, ey),
        symbolic=lambda m, x, y: m.raised(x, y),
        maps=(
            law_map("power_of", "^", "11111010", "a power of A", A, C, phrase="{0}, raised to the power {1}"),
            law_map(
                *("power_by", "^", "11111111110", "c to the power A", C, A),
                means="exp(log(c) * A)",
                phrase="{0} to the power of {1}",
            ),
        ),
    ),
    declare(
        *("modulo", "%", "11111010", "the remainder, with the sign of y", X, Y),
        value=lambda x, y: np.mod(1.0 * x, y),
        derivative=lambda x, y: (1.0, -np.floor(np.divide(x, y))),
        exact=lambda m, x, y: m.subtract(x, m.multiply(m.floor(m.divide(x, y)), y)),
        enclosure=lambda x, y: x - (x / y).floor() * y,
        ball=lambda m, x, ex, y, ey: m.modulo(x, ex, y, ey),
        symbolic=lambda m, x, y: (
            m.call("mod", x, y) if m.varies(x, y) else x - m.times(y, m.floor(m.quotient(x, y)))
        ),
        maps=(
            law_map(
                *("modulo_of", "%", "11111111111100", "the remainder of an A that stays in one period", A, C),
                phrase="the remainder of {0}, on division by {1}",
            ),
        ),
    ),
    declare(
        *("negate", "-", "111010", "the negative", X),
        value=np.negative,
        derivative=lambda x: (-1.0,),
        exact=lambda m, x: m.negate(x),
        enclosure=operator.neg,
        ball=lambda m, x, ex: (-x, ex),
        symbolic=lambda m, x: -m.released(x),
        limits=(inf, -inf),
        maps=(
            law_map(
                "mirror", "-", "11110111", "A, mirrored in 0", A, means="-1 * A", phrase="the negative of {0}"
            ),
        ),
    ),
)
