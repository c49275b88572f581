"""The maps of a law, by change of variable."""

from sympy import Rational, S, oo

from shortlaw.language.ops import FUNCTION_OF, Rising
from shortlaw.language.symbolic.algebra import (
    HALF,
    ONE,
    PI,
    ZERO,
    Expr,
    NoFormula,
    X,
    call,
    compare,
    exponential,
    floor,
    is_infinite,
    is_whole,
    over,
    power,
    times,
)
from shortlaw.language.symbolic.operations import Operations, calculate
from shortlaw.language.symbolic.pieces import Atom, MassRun, MonotoneMap, Pieces, split


def _mapped(law: Pieces, map_: MonotoneMap) -> Pieces:
    return [piece.mapped(map_) for piece in law]


def shift(c: Expr, law: Pieces) -> Pieces:
    return _mapped(law, MonotoneMap(X + c, X - c, ONE, True, {oo: oo, -oo: -oo}))


def stretch(c: Expr, law: Pieces) -> Pieces:
    sign = compare(c, ZERO)
    if not sign:
        raise NoFormula
    limits = {oo: sign * oo, -oo: -sign * oo}
    return _mapped(law, MonotoneMap(times(c, X), over(X, c), over(ONE, sign * c), sign > 0, limits))


def exp_of(law: Pieces) -> Pieces:
    return _mapped(law, MonotoneMap(exponential(X), call("log", X), over(ONE, X), True, {oo: oo, -oo: ZERO}))


def log_of(law: Pieces) -> Pieces:
    if _sign(law) < 0:
        raise NoFormula
    return _mapped(
        law, MonotoneMap(call("log", X), exponential(X), exponential(X), True, {oo: oo, ZERO: -oo})
    )


def power_of(law: Pieces, c: Expr) -> Pieces:
    direction, is_odd = compare(c, ZERO), bool(c.is_Integer and c % 2)
    if not direction:
        raise NoFormula
    root = over(ONE, c)
    if direction > 0 and is_odd and any(compare(piece.low, ZERO) < 0 for piece in law):
        size = call("abs", X)
        inverse, slope = times(call("sign", X), power(size, root)), times(root, power(size, root - 1))
        return _mapped(law, MonotoneMap(power(X, c), inverse, slope, True, {oo: oo, -oo: -oo}))
    if _sign(law) < 0:
        if not c.is_Integer:
            raise NoFormula
        sizes = power_of(stretch(-ONE, law), c)
        return stretch(-ONE, sizes) if is_odd else sizes
    limits = {oo: oo, ZERO: ZERO} if direction > 0 else {oo: ZERO, ZERO: oo}
    slope = times(direction * root, power(X, root - 1))
    return _mapped(law, MonotoneMap(power(X, c), power(X, root), slope, direction > 0, limits))


def abs_of(law: Pieces) -> Pieces:
    return law if _sign(law) > 0 else stretch(-ONE, law)


def floor_of(law: Pieces) -> Pieces:
    for piece in law:
        if not isinstance(piece, Atom | MassRun):
            raise NoFormula
        if not is_whole(piece.value if isinstance(piece, Atom) else piece.position):
            raise NoFormula
    return law


def modulo_of(law: Pieces, period: Expr) -> Pieces:
    if not compare(period, ZERO):
        raise NoFormula
    turns = stretch(over(ONE, period), law)
    lap = _lap(turns)
    if split(turns, lap + 1, tie_goes_left=False)[1]:
        raise NoFormula
    return shift(times(-lap, period), law)


def sin_of(law: Pieces) -> Pieces:
    lap = _lap(shift(HALF, stretch(over(ONE, PI), law)))
    slope = power(1 - X**2, -HALF)
    arc = MonotoneMap(call("sin", X), call("asin", X), slope, True, {PI / 2: ONE, -PI / 2: -ONE})
    return _mapped(stretch(-ONE if lap % 2 else ONE, shift(-lap * PI, law)), arc)


def rising(row: Rising, law: Pieces) -> Pieces:
    m = Operations()
    for piece in law:
        for end in (piece.low, piece.high):
            m.within(end, *row.domain)
    unit = ONE if row.unit is None else calculate(row.unit)
    limits = {S(end): Rational(image) * unit for end, image in zip(row.domain, row.image, strict=True)}
    forward, inverse = (calculate(op, X) for op in (FUNCTION_OF[row], row.inverse))
    return _mapped(law, MonotoneMap(forward, inverse, row.inverse_slope(m, X), True, limits))


def _sign(law: Pieces) -> int:
    """1 if the law is never negative, and -1 if it is never positive."""
    if all(compare(piece.low, ZERO) >= 0 for piece in law):
        return 1
    if all(compare(piece.high, ZERO) <= 0 for piece in law):
        return -1
    raise NoFormula


def _lap(law: Pieces) -> Expr:
    """The whole number n for which the law lies between n and n + 1."""
    lap = min(floor(piece.low) for piece in law)
    if is_infinite(lap) or any(compare(piece.high, lap + 1) > 0 for piece in law):
        raise NoFormula
    return lap
