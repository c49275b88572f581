"""Symbolic arithmetic whose cost is bounded.

Left to itself, sympy works out 9^9^9, 1e9! and exp(1e9 log 3) in full. So here it only collects sums and
products. Every function is one that it does not know, every power goes through `power`, and the value of a
constant comes from ball arithmetic.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import chain
from math import prod
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq
from sympy import Add, Function, Integer, Mul, Rational, Symbol, integer_nthroot, oo

from shortlaw.language.ops import INVERSES, OPS

Expr: TypeAlias = Any

X, K, PI = Symbol("x"), Symbol("k"), Symbol("pi")
"""The observation, a whole number that indexes it, and a pi of which sympy knows nothing."""
ZERO, HALF, ONE = Integer(0), Rational(1, 2), Integer(1)
HELD = "held"
"""The name of a pair of brackets that sympy does not open."""

_MOST_NODES, _MOST_LEVELS, _MOST_BITS = 400, 30, 8000
"""Of one expression; the bits are those of all its numbers. They bound sympy's time and its recursion."""
_MOST_BITS_IN_A_POWER = 64
"""A longer result reads better as a power."""
_PRECISION = 256
"""The bits of the balls that compare constants. Two that these cannot tell apart give no formula."""


class NoFormula(Exception):
    """The law has no closed form that fits a line, or it is not valid."""


def name_of(expr: Expr) -> str | None:
    return expr.func.__name__ if expr.is_Function else None


@lru_cache(maxsize=4096)
def _measure(expr: Expr) -> tuple[int, int, int]:
    """The nodes, the levels, and the bits in all the numbers."""
    if expr.is_Rational:
        return 1, 1, expr.p.bit_length() + expr.q.bit_length()
    nodes, levels, bits = zip((0, 0, 0), *map(_measure, expr.args), strict=True)
    return 1 + sum(nodes), 1 + max(levels), sum(bits)


def size(expr: Expr) -> int:
    return _measure(expr)[0]


def bounded(expr: Expr) -> Expr:
    nodes, levels, bits = _measure(expr)
    if nodes > _MOST_NODES or levels > _MOST_LEVELS or bits > _MOST_BITS:
        raise NoFormula
    return expr


def hold(expr: Expr) -> Expr:
    return expr if expr.is_Symbol or expr.is_Function else Function(HELD)(expr)


def is_weight(factor: Expr) -> bool:
    """A mixture's weight is held, so that it stays a factor of its own, where it can be read."""
    return name_of(factor) == HELD and bool(factor.args[0].is_Rational)


def released(expr: Expr) -> Expr:
    return expr.args[0] if name_of(expr) == HELD else expr


def times(*factors: Expr) -> Expr:
    """The product, with its exponentials joined, and with a sum in it not multiplied out."""
    coefficient, exponents, rest = ONE, [], []
    for factor in chain.from_iterable(map(Mul.make_args, factors)):
        base, exponent = factor.as_base_exp()
        if factor.is_Rational:
            coefficient *= factor
        elif name_of(base) == "exp":
            exponents.append(exponent * base.args[0])
        else:
            rest.append(factor)
    product = Mul(*rest, call("exp", Add(*exponents)))
    if abs(coefficient) == 1:
        return bounded(coefficient * released(product) if released(product).is_Add else coefficient * product)
    return bounded(coefficient * (hold(product) if product.is_Add else product))


def over(top: Expr, bottom: Expr) -> Expr:
    return times(top, power(bottom, -ONE))


def power(base: Expr, exponent: Expr) -> Expr:
    base = released(base)
    if exponent == 0 or base == 1:
        return ONE
    if exponent == 1:
        return base
    if base == 0 and not exponent.has(X, K):
        if compare(exponent, ZERO) <= 0:
            raise NoFormula
        return ZERO
    if name_of(base) == "exp":
        return exponential(times(exponent, base.args[0]))
    if base.is_Rational and exponent.is_Rational and base > 0 and 1 < exponent.q <= _MOST_BITS:
        (top, is_top_exact), (bottom, is_bottom_exact) = (
            integer_nthroot(n, exponent.q) for n in (base.p, base.q)
        )
        if is_top_exact and is_bottom_exact:
            return power(Rational(top, bottom), Integer(exponent.p))
    height = max(abs(n) for n in base.as_coeff_Mul()[0].as_numer_denom())
    is_short = exponent.is_Integer and abs(exponent) * int(height).bit_length() <= _MOST_BITS_IN_A_POWER
    if exponent == -1 or is_short:
        return times(base**exponent)
    return bounded(hold(base) ** exponent)


def exponential(exponent: Expr) -> Expr:
    """exp(c log b + rest) is written b^c exp(rest)."""
    powers, rest = [], []
    for term in Add.make_args(released(exponent)):
        logs = [factor for factor in Mul.make_args(term) if name_of(factor) == "log"]
        if len(logs) == 1:
            powers.append(power(logs[0].args[0], term / logs[0]))
        else:
            rest.append(term)
    return times(*powers, call("exp", Add(*rest)))


_KNOWN_VALUES = {
    ("Gamma", ONE): ONE,
    ("Gamma", Integer(2)): ONE,
    ("Phi", ZERO): HALF,
}


def call(name: str, *args: Expr) -> Expr:
    """A function that stays as it is written, except where its value is plain."""
    args = tuple(map(released, args))
    if (name, *args) in _KNOWN_VALUES:
        return _KNOWN_VALUES[name, args[0]]
    if name == "log" and name_of(args[0]) == "exp":
        return args[0].args[0]
    if name == "floor" and is_whole(args[0]):
        return args[0]
    return settled(bounded(Function(name)(*args)))


def is_whole(expr: Expr) -> bool:
    """Whether this is plainly a whole number: an integer plus a multiple of K."""
    offset, rest = expr.as_coeff_Add()
    return bool(offset.is_Integer and (rest / K).is_Integer)


def substituted(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Unlike sympy's `subs`, this builds the result with the bounded operations."""
    if expr.is_Float:
        return Rational(expr)
    if not expr.args:
        return values.get(expr, expr)
    if is_weight(expr):
        return expr
    args = [substituted(arg, values) for arg in expr.args]
    if expr.is_Add:
        return bounded(Add(*map(released, args)))
    if expr.is_Mul:
        return times(*args)
    if expr.is_Pow:
        return power(*args)
    name = expr.func.__name__
    if name == HELD:
        return args[0]
    return exponential(*args) if name == "exp" else call("abs" if name == "Abs" else name, *args)


def settled(expr: Expr) -> Expr:
    """A constant as one rational, if it is one."""
    if expr.is_Rational or is_infinite(expr) or expr.has(X, K):
        return expr
    with ctx.workprec(_PRECISION):
        value = _value(expr)
    return bounded(Rational(int(value.p), int(value.q))) if isinstance(value, fmpq) else expr


def is_infinite(end: Expr) -> bool:
    return end in (oo, -oo)


def compare(left: Expr, right: Expr) -> int:
    """-1, 0 or 1 for two constants, which may be infinite. It never guesses."""
    if left == right:
        return 0
    if is_infinite(left) or is_infinite(right):
        return 1 if left == oo or right == -oo else -1
    with ctx.workprec(_PRECISION):
        sign = _sign(_value(left - right))
    if not isinstance(sign, fmpq):
        raise NoFormula
    return int(sign)


def floor(constant: Expr) -> Expr:
    whole = constant if is_infinite(constant) else call("floor", constant)
    if whole.is_Function:
        raise NoFormula
    return whole


def _sign(x: Any) -> fmpq | arb:
    return fmpq(int(x > 0) - int(x < 0)) if x > 0 or x < 0 or x == 0 else arb.nan()


def _floor(x: Any) -> fmpq | arb:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    whole = x.floor().unique_fmpz() if abs(x) < 2**_PRECISION else None
    return arb.nan() if whole is None else fmpq(whole)


def _power(base: Any, exponent: Any) -> fmpq | arb:
    is_exact = isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q == 1 and base != 0
    if is_exact and abs(exponent) * base.height_bits() <= _MOST_BITS:
        return fmpq(base ** int(exponent))
    return arb(base) ** arb(exponent)


_EXACT: dict[str, Callable[..., Any]] = {HELD: lambda x: x, "abs": abs, "sign": _sign, "floor": _floor}
_ON_BALLS = {op.name: op.enclosure for op in (*OPS, *INVERSES)}


def _value(expr: Expr) -> Any:
    """A rational where that is cheap, else a ball. The ball is not finite where the value is unknown."""
    if expr.is_Rational:
        return fmpq(expr.p, expr.q)
    if expr == PI:
        return arb.pi()
    values = [_value(arg) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return sum(values) if expr.is_Add else prod(values)
    if expr.is_Pow:
        return _power(*values)
    name = name_of(expr)
    if name in _EXACT:
        return _EXACT[name](*values)
    result = _ON_BALLS[name](*map(arb, values)) if name in _ON_BALLS else arb.nan()
    return next((fmpq(whole) for whole in (0, 1) if result == whole), result)
