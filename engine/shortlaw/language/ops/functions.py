"""The functions that are written as words."""

import math
from math import inf
from typing import Any

import numpy as np
from flint import arb

from shortlaw.language.families.declaration import location
from shortlaw.language.ops.arithmetic import PI
from shortlaw.language.ops.declaration import A, X, Y, declare, law_map

_BOUND = location("c")

_SIN = declare(
    *("sin", "sin", "111011", "the sine, in radians", X),
    value=np.sin,
    derivative=lambda x: (np.cos(x),),
    exact=lambda m, x: m.sin(x),
    enclosure=arb.sin,
    ball=lambda m, x, ex: m.rounded(math.sin(x), min(ex, 2.0), x == 0),
    symbolic=lambda m, x: m.call("sin", x),
    largest=1.0,
    latex=r"\sin\left(%s\right)",
    maps=(
        law_map(
            *("sin_of", "sin", "11111111111001", "the sine of an A that stays on one slope", A),
            phrase="the sine of {0}",
        ),
    ),
)
_ATANH = declare(
    *("atanh", "atanh", "", "the inverse of tanh", X),
    value=np.arctanh,
    derivative=lambda x: (np.divide(1.0, (1 - x) * (1 + x)),),
    exact=lambda m, x: m.odd_function("atanh", m.within(x, -1, 1, is_open=True), undoes="tanh"),
    enclosure=arb.atanh,
    ball=lambda m, x, ex: m.near_pole(math.atanh(x), ex, 1 - abs(x)),
    symbolic=lambda m, x: m.call("atanh", m.within(x, -1, 1, is_open=True)),
)
_TAN = declare(
    *("tan", "tan", "", "the inverse of atan", X),
    value=np.tan,
    derivative=lambda x: (1 / np.cos(x) ** 2,),
    exact=lambda m, x: m.odd_function("tan", x, (m.times_pi(1, 4), m.one), undoes="atan"),
    enclosure=arb.tan,
    ball=lambda m, x, ex: m.near_pole(math.tan(x), ex / abs(math.cos(x)), abs(math.cos(x))),
    symbolic=lambda m, x: m.call("tan", x),
    latex=r"\tan\left(%s\right)",
)


def _sigmoid(x: Any) -> Any:
    return np.exp(-np.logaddexp(0.0, np.negative(x)))


def _gcd(x: Any, y: Any) -> Any:
    is_whole = (np.abs(x) < 2.0**63) & (np.abs(y) < 2.0**63) & (np.floor(x) == x) & (np.floor(y) == y)
    return np.where(
        is_whole, np.gcd(*(np.where(is_whole, one, 0).astype(np.int64) for one in (x, y))), np.nan
    )


def _gcd_of_balls(x: arb, y: arb) -> arb:
    is_whole = x.is_integer() and y.is_integer() and max(abs(x), abs(y)) < 2**4096
    return arb(math.gcd(*(int(one.unique_fmpz() or 0) for one in (x, y)))) if is_whole else arb.nan()


FUNCTIONS = (
    declare(
        *("sqrt", "sqrt", "1000", "the square root", X),
        value=np.sqrt,
        derivative=lambda x: (0.5 / np.sqrt(x),),
        exact=lambda m, x: m.power(x, m.one / 2),
        enclosure=arb.sqrt,
        ball=lambda m, x, ex: m.power(x, ex, 0.5, 0.0),
        symbolic=lambda m, x: m.raised(x, m.ONE / 2),
        latex=r"\sqrt{%s}",
        maps=(
            law_map(
                *("sqrt_of", "sqrt", "111111010", "the square root of A", A),
                means="A ^ (1/2)",
                phrase="the square root of {0}",
            ),
        ),
    ),
    declare(
        *("log", "log", "1001", "the natural logarithm", X),
        value=np.log,
        derivative=lambda x: (np.divide(1.0, x),),
        exact=lambda m, x: m.log(x),
        enclosure=arb.log,
        ball=lambda m, x, ex: m.log(x, ex),
        symbolic=lambda m, x: m.call("log", m.within(x, 0, inf, is_open=True)),
        latex=r"\log\left(%s\right)",
        maps=(
            law_map(
                *("log_of", "log", "111111001", "the logarithm of a positive A", A),
                phrase="the logarithm of {0}",
            ),
        ),
    ),
    declare(
        *("exp", "exp", "11000", "e to the power x", X),
        value=np.exp,
        derivative=lambda x: (np.exp(x),),
        exact=lambda m, x: m.exp(x),
        enclosure=arb.exp,
        ball=lambda m, x, ex: m.exp(x, ex),
        symbolic=lambda m, x: m.call("exp", x) if m.varies(x) else m.exponential(x),
        limits=(0.0, inf),
        latex=r"\exp\left(%s\right)",
        maps=(law_map("exp_of", "exp", "0111", "e to the power A", A, phrase="e to the power of {0}"),),
    ),
    _SIN,
    declare(
        *("cos", "cos", "1111000", "the cosine, in radians", X),
        value=np.cos,
        derivative=lambda x: (-np.sin(x),),
        exact=lambda m, x: m.sin(m.add(x, m.times_pi(1, 2))),
        enclosure=arb.cos,
        ball=lambda m, x, ex: m.rounded(math.cos(x), min(ex, 2.0), x == 0),
        symbolic=lambda m, x: m.call("cos", x),
        largest=1.0,
        latex=r"\cos\left(%s\right)",
        maps=(
            law_map(
                *("cos_of", "cos", "11111111111010", "the cosine, likewise", A),
                means="sin(pi / 2 + A)",
                phrase="the cosine of {0}",
            ),
        ),
    ),
    declare(
        *("abs", "abs", "11111000", "the size", X),
        value=np.abs,
        derivative=lambda x: (np.copysign(1.0, x),),
        exact=lambda m, x: m.abs(x),
        enclosure=abs,
        ball=lambda m, x, ex: (abs(x), ex),
        symbolic=lambda m, x: m.call("abs", x) if m.varies(x) else m.compare(x, m.ZERO) * x,
        limits=(inf, inf),
        latex=r"\left|%s\right|",
        maps=(
            law_map(
                *("abs_of", "abs", "11111111111000", "the size of an A that has one sign", A),
                phrase="the size of {0}",
            ),
        ),
    ),
    declare(
        *("floor", "floor", "11111001", "the largest whole number not above x", X),
        value=np.floor,
        derivative=lambda x: (0.0,),
        exact=lambda m, x: m.floor(x),
        enclosure=arb.floor,
        ball=lambda m, x, ex: m.floor(x, ex),
        symbolic=lambda m, x: m.call("floor", x),
        limits=(-inf, inf),
        latex=r"\left\lfloor %s\right\rfloor",
        maps=(
            law_map(
                *("floor_of", "floor", "11111111111011", "a whole-valued A, unchanged", A),
                phrase="the whole part of {0}",
            ),
        ),
    ),
    declare(
        *("max", "max", "111101111000", "the larger of the two", X, Y),
        value=np.maximum,
        derivative=lambda x, y: (1.0 * (x >= y), 1.0 * (x < y)),
        exact=lambda m, x, y: m.outer(x, y, 1),
        enclosure=arb.max,
        ball=lambda m, x, ex, y, ey: m.outer((x, ex), (y, ey), 1.0),
        symbolic=lambda m, x, y: m.call("max", x, y) if m.varies(x, y) else y if m.compare(x, y) < 0 else x,
        is_symmetric=True,
        latex=r"\max\left(%s\right)",
        maps=(
            law_map(
                *("max_of", "max", "111100111000", "A, raised to c if below it", A, _BOUND),
                means="clip(A, c, inf)",
                phrase="{0}, raised to {1} if below that",
            ),
        ),
    ),
    declare(
        *("min", "min", "111101111001", "the smaller of the two", X, Y),
        value=np.minimum,
        derivative=lambda x, y: (1.0 * (x <= y), 1.0 * (x > y)),
        exact=lambda m, x, y: m.outer(x, y, -1),
        enclosure=arb.min,
        ball=lambda m, x, ex, y, ey: m.outer((x, ex), (y, ey), -1.0),
        symbolic=lambda m, x, y: m.call("min", x, y) if m.varies(x, y) else y if m.compare(x, y) > 0 else x,
        is_symmetric=True,
        latex=r"\min\left(%s\right)",
        maps=(
            law_map(
                *("min_of", "min", "111100111001", "A, lowered to c if above it", A, _BOUND),
                means="clip(A, -inf, c)",
                phrase="{0}, lowered to {1} if above that",
            ),
        ),
    ),
    declare(
        *("tanh", "tanh", "111101111010", "the hyperbolic tangent", X),
        value=np.tanh,
        derivative=lambda x: (1 / np.cosh(x) ** 2,),
        exact=lambda m, x: m.odd_function("tanh", x, undoes="atanh"),
        enclosure=arb.tanh,
        ball=lambda m, x, ex: m.sloped(math.tanh(x), ex, 1 / math.cosh(max(abs(x) - ex, 0.0)) ** 2),
        symbolic=lambda m, x: m.call("tanh", x),
        limits=(-1.0, 1.0),
        latex=r"\tanh\left(%s\right)",
        maps=(
            law_map(
                *("tanh_of", "tanh", "111100111010", "the hyperbolic tangent of A", A),
                phrase="the hyperbolic tangent of {0}",
                inverse=_ATANH,
                image=(-1, 1),
                inverse_slope=lambda m, x: m.quotient(m.ONE, 1 - x**2),
                decay=lambda tail: tail.scaled(2.0).logged(-1).scaled(0.5),
            ),
        ),
    ),
    declare(
        *("atan", "atan", "1111011110110", "the angle whose tangent is x, from -pi/2 to pi/2", X),
        value=np.arctan,
        derivative=lambda x: (1 / (1 + x * x),),
        exact=lambda m, x: m.odd_function("atan", x, (m.one, m.times_pi(1, 4)), undoes="tan"),
        enclosure=arb.atan,
        ball=lambda m, x, ex: m.sloped(math.atan(x), ex, 1 / (1 + min(max(abs(x) - ex, 0.0), 1e100) ** 2)),
        symbolic=lambda m, x: m.call("atan", x),
        limits=(-math.pi / 2, math.pi / 2),
        latex=r"\arctan\left(%s\right)",
        maps=(
            law_map(
                *("atan_of", "atan", "1111001110110", "the arctangent of A", A),
                phrase="the arctangent of {0}",
                inverse=_TAN,
                image=(-1 / 2, 1 / 2),
                unit=PI,
                inverse_slope=lambda m, x: 1 + m.call("tan", x) ** 2,
                decay=lambda tail: tail,
            ),
        ),
    ),
    declare(
        *("asin", "asin", "1111011110111", "the angle whose sine is x, from -pi/2 to pi/2", X),
        value=np.arcsin,
        derivative=lambda x: (1 / np.sqrt((1 - x) * (1 + x)),),
        exact=lambda m, x: m.arcsine(m.within(x, -1, 1)),
        enclosure=arb.asin,
        ball=lambda m, x, ex: (
            m.NOT_A_NUMBER if abs(x) - 1 > ex else m.sloped(math.asin(x), ex, 1 / math.sqrt(1 - abs(x) - ex))
        ),
        symbolic=lambda m, x: m.call("asin", m.within(x, -1, 1)),
        latex=r"\arcsin\left(%s\right)",
        maps=(
            law_map(
                *("asin_of", "asin", "1111001110111", "the arcsine of an A that stays from -1 to 1", A),
                phrase="the arcsine of {0}",
                inverse=_SIN,
                domain=(-1, 1),
                image=(-1 / 2, 1 / 2),
                unit=PI,
                inverse_slope=lambda m, x: m.call("cos", x),
                decay=lambda tail: tail.scaled(0.5).raised(0.5),
            ),
        ),
    ),
    declare(
        *("sigmoid", "sigmoid", "1111011001", "the logistic curve, 1 / (1 + exp(-x))", X),
        value=_sigmoid,
        derivative=lambda x: (_sigmoid(x) * _sigmoid(-x),),
        exact=lambda m, x: m.reciprocal(m.add(m.one, m.exp(m.negate(x)))),
        enclosure=lambda x: 1 / (1 + (-x).exp()),
        ball=lambda m, x, ex: m.sigmoid(x, ex),
        symbolic=lambda m, x: m.call("sigmoid", x),
        limits=(0.0, 1.0),
    ),
    declare(
        *("gcd", "gcd", "111101110111", "the greatest common divisor of two whole numbers", X, Y),
        value=_gcd,
        derivative=lambda x, y: (0.0, 0.0),
        exact=lambda m, x, y: m.gcd(x, y),
        enclosure=_gcd_of_balls,
        ball=lambda m, x, ex, y, ey: m.gcd(x, ex, y, ey),
        symbolic=lambda m, x, y: m.call("gcd", m.whole(x), m.whole(y)),
        is_symmetric=True,
    ),
)
