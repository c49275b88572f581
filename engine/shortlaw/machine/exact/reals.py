"""Exact arithmetic. A number is a rational, or a ball that remembers a little of how it was made.

Balls alone can never show that two numbers are equal. Remembering each irrational as
offset + scale * atom decides `log(e)`, `sin(pi)`, `sqrt(2)^2` and `pi - pi`, so that very short programs
do not stay undecided for ever.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

from flint import arb, fmpq, fmpz

from shortlaw.language.ops import Op
from shortlaw.machine.exact.steps import Invalid, StepCounter, Undecided

ZERO, HALF, ONE = fmpq(0), fmpq(1, 2), fmpq(1)
LARGEST_WHOLE = 2**53
"""Floats hold every integer up to this size."""
_LARGEST_MEMORY = 12
"""A number made by more operations forgets them, so that comparing two stays quick."""
_SINES = {fmpq(0): ZERO, fmpq(1, 6): HALF, HALF: ONE, fmpq(5, 6): HALF}


@dataclass(frozen=True, slots=True)
class Irrational:
    operation: object
    operands: tuple["Number", ...]
    ball: arb = field(compare=False)
    size: int = field(compare=False)
    is_transcendental: bool = field(compare=False)


@dataclass(frozen=True, slots=True)
class Real:
    offset: fmpq
    scale: fmpq
    atom: Irrational
    ball: arb = field(compare=False)

    def made_by(self, operation: str) -> tuple["Number", ...] | None:
        """The operands, if this number is nothing but the result of that operation."""
        is_bare = self.offset == 0 and self.scale == 1
        return self.atom.operands if is_bare and self.atom.operation == operation else None


Number = fmpq | Real
End = Number | float
"""The end of an interval. A float is always infinite."""
E = TypeVar("E", bound=End)


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def as_fraction(x: fmpq) -> Fraction:
    return Fraction(int(x.p), int(x.q))


def exact_end(x: float) -> End:
    return x if math.isinf(x) else fmpq(*x.as_integer_ratio())


def ball(x: Number) -> arb:
    return x.ball if isinstance(x, Real) else arb(x)


def as_float(x: End) -> float:
    """Raises Undecided if the ball is too wide to give one."""
    if isinstance(x, float):
        return x
    value = ball(x)
    if value.rel_accuracy_bits() < 53 and not value.rad() < arb(2) ** -1100:
        raise Undecided
    return float(value)  # The float nearest to the midpoint, though python-flint does not document it.


def is_whole(x: Number) -> bool:
    if isinstance(x, fmpq):
        return x.q == 1
    if x.ball.contains_integer() and not x.atom.is_transcendental:
        raise Undecided
    return False


def opaque(value: arb) -> Real:
    """A number of which only a ball is known."""
    return _made(object(), value)


def _made(operation: object, value: arb, *operands: Number, is_transcendental: bool = False) -> Real:
    """`is_transcendental` says that it is so at rational operands, as Lindemann's theorem shows for most."""
    if not value.is_finite():
        raise Undecided
    size = 1 + sum(x.atom.size for x in operands if isinstance(x, Real))
    if size > _LARGEST_MEMORY:
        return opaque(value)
    is_transcendental &= all(isinstance(x, fmpq) for x in operands)
    return Real(ZERO, ONE, Irrational(operation, operands, value, size, is_transcendental), value)


def _affine(offset: fmpq, scale: fmpq, atom: Irrational) -> Number:
    return Real(offset, scale, atom, atom.ball * scale + offset) if scale != 0 else offset


def _root(x: fmpq, degree: fmpz) -> fmpq | None:
    if degree > x.height_bits():
        return None
    root = fmpq(x.p.root(int(degree)), x.q.root(int(degree)))
    return root if root ** int(degree) == x else None


def _is_over_log(y: Number) -> bool:
    """Whether y is a power of a logarithm, as in 2 ^ (1 / log(2)), which is e."""
    base = y.atom.operands[0] if isinstance(y, Real) and y.atom.operation == "power" else None
    return isinstance(base, Real) and base.atom.operation == "log"


def _size(x: Number) -> int:
    return x.height_bits() if isinstance(x, fmpq) else x.offset.height_bits() + x.scale.height_bits()


class Arithmetic:
    """The `m` of a function's exact meaning. Its operations share their identities."""

    one = ONE

    def __init__(self, meter: StepCounter) -> None:
        self.meter = meter

    def _charge(self, x: Number, y: Number) -> None:
        bits = _size(x) + _size(y)
        if bits > 256:
            self.meter.spend(int((bits / 256) ** 1.3))
        if isinstance(x, Real) or isinstance(y, Real):
            self.meter.spend(self.meter.ball_cost)

    def compare(self, x: End, y: End) -> int:
        """-1, 0 or 1. It never guesses."""
        if isinstance(x, float) or isinstance(y, float):
            left, right = (end if isinstance(end, float) else 0.0 for end in (x, y))
            return (left > right) - (left < right)
        if isinstance(x, fmpq) and isinstance(y, fmpq):
            self._charge(x, y)
            return (x > y) - (x < y)
        difference = self.subtract(x, y)
        if isinstance(difference, fmpq):
            return (difference > 0) - (difference < 0)
        if difference.ball > 0 or difference.ball < 0:
            return 1 if difference.ball > 0 else -1
        # A quotient can cancel where a difference cannot, as in sqrt(8) and 2 * sqrt(2).
        if (
            isinstance(x, Real)
            and isinstance(y, Real)
            and not y.ball.contains(0)
            and self.divide(x, y) == ONE
        ):
            return 0
        return self._sign_near_limit(difference)

    def _sign_near_limit(self, x: Real) -> int:
        """`tanh` and `sigmoid` of a large number are nearer to 1 than any ball can show."""
        atom, root, direction = x.atom, -x.offset / x.scale, 1 if x.scale > 0 else -1
        if atom.operation == "tanh" and abs(root) >= 1:
            return -direction if root > 0 else direction
        if atom.operation == "power" and atom.operands[1] == -ONE and atom.ball > 0 and root > 0:
            return direction * self.compare(1 / root, atom.operands[0])
        raise Undecided

    def apply(self, op: Op, *operands: Number) -> Number:
        result: Number = op.exact(self, *operands)
        return result

    def pi(self) -> Real:
        self.meter.spend(self.meter.ball_cost)
        return _made("pi", arb.pi(), is_transcendental=True)

    def times_pi(self, top: int, bottom: int) -> Number:
        return self.multiply(fmpq(top, bottom), self.pi())

    def within(self, x: Number, low: int, high: int, is_open: bool = False) -> Number:
        """Raises Invalid unless x lies in this domain."""
        if min(self.compare(x, fmpq(low)), self.compare(fmpq(high), x)) < is_open:
            raise Invalid(f"a function that is defined from {low} to {high} was given another number")
        return x

    def outer(self, x: E, y: E, direction: int) -> E | Real:
        """The larger of the two, or the smaller if `direction` is -1. It need not tell which that is."""
        try:
            return x if self.compare(x, y) == direction else y
        except Undecided:
            assert not isinstance(x, float) and not isinstance(y, float)
            return opaque(ball(x).union(ball(y)))

    def odd_function(self, name: str, x: Number, *known: tuple[Number, Number], undoes: str = "") -> Number:
        """Arb's function of this name, which must be transcendental at every rational but 0.

        `known` holds positive arguments with their values.
        """
        self.meter.spend(2 * self.meter.ball_cost)
        if isinstance(x, Real) and (operands := x.made_by(undoes)):
            return operands[0]
        for argument, value in ((ZERO, ZERO), *known):
            if x == argument:
                return value
        if ball(x) < 0:
            return self.negate(self.odd_function(name, self.negate(x), *known, undoes=undoes))
        return _made(name, getattr(ball(x), name)(), x, is_transcendental=True)

    def add(self, x: Number, y: Number) -> Number:
        self._charge(x, y)
        if isinstance(x, fmpq):
            return x + y if isinstance(y, fmpq) else _affine(x + y.offset, y.scale, y.atom)
        if isinstance(y, fmpq):
            return _affine(x.offset + y, x.scale, x.atom)
        if x.atom == y.atom:
            return _affine(x.offset + y.offset, x.scale + y.scale, x.atom)
        for total, part in ((x, y), (y, x)):
            if (rest := self._without(total, part)) is not None:
                return rest
        return _made("add", x.ball + y.ball, x, y)

    def _without(self, total: Real, part: Real) -> Number | None:
        """total + part, if the part takes back one of the two terms that were added to make the total."""
        if total.atom.operation == "add":
            for term, other in (total.atom.operands, total.atom.operands[::-1]):
                if (
                    isinstance(term, Real)
                    and term.atom == part.atom
                    and total.scale * term.scale == -part.scale
                ):
                    offset = total.offset + total.scale * term.offset + part.offset
                    return self.add(offset, self.multiply(total.scale, other))
        return None

    def negate(self, x: Number) -> Number:
        return self.multiply(-ONE, x)

    def subtract(self, x: Number, y: Number) -> Number:
        return self.add(x, -y if isinstance(y, fmpq) else self.negate(y))

    def multiply(self, x: Number, y: Number) -> Number:
        self._charge(x, y)
        if isinstance(x, fmpq):
            return x * y if isinstance(y, fmpq) else _affine(x * y.offset, x * y.scale, y.atom)
        if isinstance(y, fmpq):
            return self.multiply(y, x)
        if x.offset == 0 and y.offset == 0:
            (x_base, x_power), (y_base, y_power) = self._as_power(x.atom), self._as_power(y.atom)
            if x_base == y_base:
                return self.multiply(x.scale * y.scale, self.power(x_base, self.add(x_power, y_power)))
            if (root := self._joint_root(x_base, x_power, y_base, y_power)) is not None:
                return self.multiply(x.scale * y.scale, root)
        return _made("multiply", x.ball * y.ball, x, y)

    def _joint_root(self, x: Number, p: Number, y: Number, q: Number) -> Number | None:
        """x^p y^q as one root of a rational, which may turn out rational, as sqrt(2) * sqrt(8) does."""
        if not (isinstance(x, fmpq) and isinstance(y, fmpq) and isinstance(p, fmpq) and isinstance(q, fmpq)):
            return None
        if p.q != q.q or max(abs(p.p), abs(q.p)) > 8:
            return None
        return self.power(self.multiply(self.power(x, fmpq(p.p)), self.power(y, fmpq(q.p))), 1 / fmpq(p.q))

    def _as_power(self, atom: Irrational) -> tuple[Number, Number]:
        if atom.operation == "power":
            return atom.operands[0], atom.operands[1]
        if atom.operation == "exp":
            return self.exp(ONE), atom.operands[0]
        return Real(ZERO, ONE, atom, atom.ball), ONE

    def reciprocal(self, x: Number) -> Number:
        return self.power(x, -ONE)

    def divide(self, x: Number, y: Number) -> Number:
        if isinstance(x, Real) and isinstance(y, Real) and x.atom == y.atom:
            ratio = x.scale / y.scale
            if x.offset == ratio * y.offset and self.compare(y, ZERO):
                return ratio
        return self.multiply(x, self.reciprocal(y))

    def power(self, x: Number, y: Number) -> Number:
        self._charge(x, y)
        if y == ZERO or x == ONE:
            return ONE
        if y == ONE:
            return x
        if isinstance(x, Real) and isinstance(y, fmpq) and y.q == 1 and y > 0 and x.ball.contains(0):
            return _made("whole power", _power_near_zero(x.ball, y), x, y)
        sign = self.compare(x, ZERO)
        if sign == 0:
            if self.compare(y, ZERO) < 0:
                raise Invalid("division by zero")
            return ZERO
        if sign > 0:
            return self._positive_power(x, y)
        if not is_whole(y):
            raise Invalid("a negative number has no such root or power")
        size = self.power(self.negate(x), y)
        return size if isinstance(y, fmpq) and y.p % 2 == 0 else self.negate(size)

    def _positive_power(self, x: Number, y: Number) -> Number:
        if isinstance(x, fmpq) and isinstance(y, fmpq):
            base = x if y.q == 1 else _root(x, y.q)
            # A vast rational starts as a ball. It becomes exact if the precision ever rises that far.
            if base is not None and (y == -1 or abs(y.p) * base.height_bits() <= 64 * self.meter.precision):
                self.meter.spend(int((int(abs(y.p)) * base.height_bits() / 256) ** 1.3))
                return base ** int(y.p)
        if isinstance(x, Real) and x.offset == 0 and x.scale > 0:
            if x.scale != 1:
                bare = _affine(ZERO, ONE, x.atom)
                return self.multiply(self.power(x.scale, y), self.power(bare, y))
            if operands := x.made_by("exp"):
                return self.exp(self.multiply(operands[0], y))
            if operands := x.made_by("power"):
                return self.power(operands[0], self.multiply(operands[1], y))
        if _is_over_log(y) and isinstance(exponent := self.multiply(y, self.log(x)), fmpq):
            return self.exp(exponent)
        self.meter.spend(4 * self.meter.ball_cost)
        return _made("power", ball(x) ** ball(y), x, y)

    def exp(self, x: Number) -> Number:
        self.meter.spend(2 * self.meter.ball_cost)
        if x == ZERO:
            return ONE
        if isinstance(x, Real) and x.offset == 0 and x.atom.operation == "log":
            return self.power(x.atom.operands[0], x.scale)
        return _made("exp", ball(x).exp(), x, is_transcendental=True)

    def log(self, x: Number) -> Number:
        self.meter.spend(2 * self.meter.ball_cost)
        if isinstance(x, Real) and (operands := x.made_by("exp")):
            return operands[0]
        if self.compare(x, ZERO) <= 0:
            raise Invalid("only a positive number has a logarithm")
        if isinstance(x, Real):
            if operands := x.made_by("power"):
                return self.multiply(operands[1], self.log(operands[0]))
            return _made("log", x.ball.log(), x)
        if x <= 1:
            return ZERO if x == 1 else self.negate(self.log(1 / x))
        if x.height_bits() <= 2048 and x.p.is_perfect_power():
            self.meter.spend(x.height_bits() // 4)
            for degree in range(2, x.height_bits()):
                if root := _root(x, fmpz(degree)):
                    return self.multiply(fmpq(degree), self.log(root))
        return _made("log", arb(x).log(), x, is_transcendental=True)

    def sin(self, x: Number) -> Number:
        self.meter.spend(2 * self.meter.ball_cost)
        if x == ZERO:
            return ZERO
        if isinstance(x, Real) and x.offset == 0 and x.atom.operation == "pi":
            turns = x.scale.floor()
            if (sine := _SINES.get(x.scale - turns)) is not None:
                return -sine if turns % 2 else sine
        if isinstance(x, Real) and x.offset == 0 and abs(x.scale) == 1 and x.atom.operation == "asin":
            return self.multiply(x.scale, x.atom.operands[0])
        return _made("sin", ball(x).sin(), x, is_transcendental=True)

    def arcsine(self, x: Number) -> Number:
        """For x in [-1, 1]."""
        known = [
            (sine, self.multiply(turns, self.pi())) for turns, sine in _SINES.items() if 0 < turns <= HALF
        ]
        return self.odd_function("asin", x, *known)

    def abs(self, x: Number) -> Number:
        if isinstance(x, Real) and x.ball.contains(0):
            return _made("abs", abs(x.ball), x)
        return self.negate(x) if self.compare(x, ZERO) < 0 else x

    def gcd(self, x: Number, y: Number) -> fmpq:
        if not (is_whole(x) and is_whole(y)):
            raise Invalid("gcd needs whole numbers")
        self._charge(x, y)
        return fmpq(self.floor(x).p.gcd(self.floor(y).p))

    def floor(self, x: Number) -> fmpq:
        self._charge(x, ZERO)
        if isinstance(x, fmpq):
            return fmpq(x.floor())
        # The size is checked first, since writing out a vast integer would exhaust memory.
        if (
            abs(x.ball) < arb(2) ** self.meter.precision
            and (whole := x.ball.floor().unique_fmpz()) is not None
        ):
            return fmpq(whole)
        raise Undecided


def _power_near_zero(x: arb, exponent: fmpq) -> arb:
    """Arb gives NaN for any positive power of a ball that holds 0."""
    largest = x.abs_upper() ** arb(exponent)
    return largest.union(-largest)
