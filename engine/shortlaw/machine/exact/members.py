"""A named family with exact arguments: the mass that it gives to an interval, and its standard member."""

from flint import arb, fmpq

from shortlaw.language.families import Family
from shortlaw.language.terms import Role
from shortlaw.machine.exact.intervals import Interval, Intervals
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, End, Number, ball, exact_end
from shortlaw.machine.exact.special import Balls, Tails
from shortlaw.machine.exact.steps import Undecided

_MOST_SUMMED = 8
"""Up to this many integers, adding their masses is cheaper than two tails."""


def standard_member(
    family: Family, numbers: tuple[Number, ...], arithmetic: Arithmetic
) -> tuple[tuple[Number, ...], Number, Number]:
    """Its arguments at location 0 and scale 1, and the offset and the scale that take it to this member."""
    offset: Number = ZERO
    scale: Number = ONE
    standard: list[Number] = []
    for place, (argument, number) in enumerate(zip(family.arguments, numbers, strict=True)):
        if argument.role is Role.SCALE:
            scale, number = number, ONE
        elif argument.role is Role.LOCATION and place and family.arguments[place - 1].role is Role.LOCATION:
            scale, number = arithmetic.subtract(number, offset), ONE  # The far end of a range.
        elif argument.role is Role.LOCATION:
            offset, number = number, ZERO
        standard.append(number)
    return tuple(standard), offset, scale


class Member:
    """A family with its arguments."""

    def __init__(self, family: Family, numbers: tuple[Number, ...], maths: Balls, spans: Intervals) -> None:
        self.family, self.maths, self.spans = family, maths, spans
        self.arguments = tuple(map(ball, numbers))
        ends = family.support(maths, *numbers)
        low, high = (exact_end(x) if isinstance(x, int | float) else x for x in ends)
        self.support = Interval(low, high)
        self.log_constant = family.log_constant(maths, *self.arguments) if family.discrete else None
        self._tails: dict[tuple[int, int], Tails] = {}

    def mass(self, span: Interval) -> arb:
        if self.family.discrete:
            return self._discrete_mass(span)
        if span.low == span.high or self._is_at_most(span.high, self.support.low):
            return arb(0)
        if self._is_at_most(self.support.high, span.low):
            return arb(0)
        return _between(self._tails_at(span.low), self._tails_at(span.high))

    def _is_at_most(self, x: End, y: End) -> bool:
        """False where undecided: a continuous law's mass does not hang on the answer."""
        try:
            return self.spans.compare(x, y) <= 0
        except Undecided:
            return False

    def _discrete_mass(self, span: Interval) -> arb:
        part = self.spans.meet(span, self.support)
        if part is None:
            return arb(0)
        first, last = self.spans.wholes(part)
        assert isinstance(first, fmpq)
        if isinstance(last, float) or (self.family.cdf is not None and last - first >= _MOST_SUMMED):
            return _between(self._tails_at(first - 1), self._tails_at(last))
        meter, total = self.maths.meter, arb(0)
        meter.spend(int((last - first + 1).p) * meter.special_cost // 2)
        for x in range(int(first.p), int(last.p) + 1):
            log_kernel = self.family.log_kernel(self.maths, arb(x), *self.arguments)
            total += (log_kernel - self.log_constant).exp()
        return total

    def _tails_at(self, x: End) -> Tails:
        is_first_atom = self.family.discrete and x == self.support.low
        if self._is_at_most(x, self.support.low) and not is_first_atom:
            return arb(0), arb(1)
        if self._is_at_most(self.support.high, x):
            return arb(1), arb(0)
        assert not isinstance(x, float)
        if isinstance(x, fmpq):
            edge = int(x.p), int(x.q)  # A rational is slow to hash.
            if edge not in self._tails:  # Neighbouring cells share an edge.
                self._tails[edge] = self._evaluate(arb(x))
            return self._tails[edge]
        # Where the ball reaches past an end of the support, the tails lie between their values at its ends.
        low, high = self.support[:2]
        if not isinstance(low, float) and not x.ball > ball(low):
            lower = self._evaluate(x.ball.union(ball(low)).upper() + 2 * ball(low).rad())[0].union(0)
            return lower, 1 - lower
        if not isinstance(high, float) and not x.ball < ball(high):
            upper = self._evaluate(x.ball.union(ball(high)).lower() - 2 * ball(high).rad())[1].union(0)
            return 1 - upper, upper
        return self._evaluate(x.ball)

    def _evaluate(self, x: arb) -> Tails:
        assert self.family.cdf is not None
        self.maths.meter.spend(4 * self.maths.meter.ball_cost)
        tails: Tails = self.family.cdf(self.maths, x, *self.arguments)
        return tails


def _between(start: Tails, end: Tails) -> arb:
    """Subtracts in the smaller tail, where no digits cancel."""
    return start[1] - end[1] if start[0] > 0.5 else end[0] - start[0]
