"""The mass that an unfolded law gives to an interval."""

from itertools import accumulate
from math import inf
from typing import NamedTuple

from flint import arb, fmpq

from shortlaw.language.families import Family
from shortlaw.language.ops import Rising
from shortlaw.machine.exact.intervals import Interval, Intervals
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.members import Member
from shortlaw.machine.exact.ranges import PIECEWISE, Piece, Ranges, is_odd
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, ball
from shortlaw.machine.exact.special import Balls
from shortlaw.machine.exact.steps import Invalid, StepCounter, Task, Undecided, finish


class Mass(NamedTuple):
    """`low` counts nothing for a branch that is not unfolded, and `high` its whole weight."""

    low: arb
    high: arb

    @property
    def is_final(self) -> bool:
        return self.low is self.high


def _final(mass: arb) -> Mass:
    return Mass(mass, mass)


NOTHING, CERTAIN, UNKNOWN = _final(arb(0)), _final(arb(1)), Mass(arb(0), arb(1))


class Measure:
    """Answers for one graph of laws at one precision."""

    def __init__(self, meter: StepCounter) -> None:
        self.meter = meter
        self.arithmetic = Arithmetic(meter)
        self.spans = Intervals(self.arithmetic)
        self.maths = Balls(meter)
        self.ranges = Ranges(self.spans, self._support)
        self.undecided = False
        self._members: dict[Law, Member] = {}
        self._pieces: dict[Law, Piece] = {}
        self._kept: dict[Law, Mass] = {}
        self._shares: dict[Law, tuple[list[arb], list[arb]]] = {}

    def prepare(self, root: Law | Branch) -> None:
        """Checks each map and truncation, innermost first. Raises Invalid if one is at fault."""
        finish(self._prepare(root, set()))

    def _prepare(self, part: Law | Branch, seen: set[Law]) -> Task[None]:
        law = unfolded(part)
        if law is None or law in seen:
            return
        seen.add(law)
        for child in law.parts:
            yield self._prepare(child, seen)
        try:
            if law.primitive.name == "truncate":
                kept = self.mass(law.parts[0], law.limits)
                if kept.high.is_zero():
                    raise Invalid("in truncate, the law has no mass from lo to hi")
                self._kept[law] = kept
            elif law.primitive.name in PIECEWISE:
                self._choose_piece(law)
        except Undecided:
            self.undecided = True

    def _choose_piece(self, law: Law) -> None:
        inner = finish(self.ranges.of(law.parts[0]))
        if inner is None:
            return
        piece = self.ranges.piece(law, inner)
        if piece.gap is not None:
            atom = self.mass(law.parts[0], Interval(piece.gap, piece.gap))
            if atom.low > 0:
                raise Invalid("the law has an atom where its map is undefined, or jumps")
            if not atom.low.is_zero():
                raise Undecided
        self._pieces[law] = piece

    def mass(self, part: Law | Branch, span: Interval) -> Mass:
        return finish(self._mass(part, span))

    def member(self, law: Law) -> Member:
        if law not in self._members:
            assert isinstance(law.primitive, Family)
            self._members[law] = Member(law.primitive, law.numbers, self.maths, self.spans)
        return self._members[law]

    def _support(self, law: Law) -> tuple[Interval, bool] | None:
        if isinstance(law.primitive, Family):
            return self.member(law).support, law.primitive.discrete
        return None

    def _mass(self, part: Law | Branch, span: Interval | None) -> Task[Mass]:
        if span is None:
            return NOTHING
        law = unfolded(part)
        if law is None:
            return UNKNOWN
        self.meter.spend(2 + self.meter.ball_cost)
        try:
            mass = yield from self._rule(law, span)
            if mass.low.is_finite() and mass.high.is_finite():
                return mass
        except Undecided:
            pass
        self.undecided = True
        return UNKNOWN

    def _rule(self, law: Law, span: Interval) -> Task[Mass]:
        if isinstance(law.primitive, Family):
            return _final(self.member(law).mass(span))
        match law.primitive.name:
            case "exactly":
                return CERTAIN if self.spans.holds(span, law.numbers[0]) else NOTHING
            case "categorical":
                return self._categorical(law, span)
            case "mix":
                return (yield from self._mix(law, span))
            case "truncate":
                return (yield from self._truncate(law, span))
            case "largest" | "tilt":
                return (yield from self._reranked(law, span))
        if not self.can_invert(law):
            return UNKNOWN
        mass: Mass = yield self._mass(law.parts[0], self.preimage(law, span))
        return mass

    def can_invert(self, law: Law) -> bool:
        """False for a piecewise map until enough is unfolded to tell which piece applies."""
        return law.primitive.name not in PIECEWISE or law in self._pieces

    def preimage(self, law: Law, span: Interval) -> Interval | None:
        """The values that a map, `round` or `clip` sends into the interval."""
        spans, arithmetic, numbers = self.spans, self.arithmetic, law.numbers
        if isinstance(law.primitive, Rising):
            return spans.before_rising(law.primitive, span)
        match law.primitive.name:
            case "shift":
                return spans.shifted(span, arithmetic.negate(numbers[0]))
            case "stretch":
                return spans.scaled(span, numbers[0], divide=True)
            case "exp_of":
                return spans.log(span)
            case "log_of":
                return spans.exp(span)
            case "round":
                return spans.before_rounding(span, numbers[0])
            case "clip":
                part = spans.meet(span, law.limits)
                if part is not None and spans.holds(part, numbers[0]):
                    part = part._replace(low=-inf)
                return part._replace(high=inf) if part is not None and spans.holds(part, numbers[1]) else part
        index = self._pieces[law].number
        match law.primitive.name:
            case "abs_of":
                return spans.scaled(span, index)
            case "modulo_of":
                return spans.shifted(span, arithmetic.multiply(index, numbers[0]))
            case "sin_of":
                angles = spans.arcsine(spans.scaled(span, -ONE if index.p % 2 else ONE))
                return angles and spans.shifted(angles, arithmetic.multiply(index, arithmetic.pi()))
            case "power_of" if index == 0:
                return spans.odd_power(span, arithmetic.reciprocal(numbers[0]))
            case "power_of":
                sizes = spans.scaled(span, index if is_odd(numbers[0]) else ONE)
                roots = spans.power(sizes, arithmetic.reciprocal(numbers[0]))
                return roots and spans.scaled(roots, index)
        return span

    def weights(self, law: Law) -> tuple[list[arb], list[arb]]:
        """The weights as shares of 1, and the sum of the shares before each."""
        if law not in self._shares:
            self.meter.spend(len(law.numbers) * self.meter.ball_cost)
            total = sum(map(ball, law.numbers), arb(0))
            shares = [ball(weight) / total for weight in law.numbers]
            self._shares[law] = shares, list(accumulate(shares, initial=arb(0)))
        return self._shares[law]

    def _categorical(self, law: Law, span: Interval) -> Mass:
        part = self.spans.meet(span, Interval(ZERO, fmpq(len(law.numbers) - 1)))
        if part is None:
            return NOTHING
        first, last = (int(end) for end in self.spans.wholes(part))
        self.meter.spend(max(0, last - first))
        return _final(sum(self.weights(law)[0][first : last + 1], arb(0)))

    def _mix(self, law: Law, span: Interval) -> Task[Mass]:
        first: Mass = yield self._mass(law.parts[0], span)
        if len(law.parts) == 1:
            return first
        second: Mass = yield self._mass(law.parts[1], span)
        p, q = ball(law.numbers[0]), ball(self.arithmetic.subtract(ONE, law.numbers[0]))
        low = p * first.low + q * second.low
        return (
            _final(low) if first.is_final and second.is_final else Mass(low, p * first.high + q * second.high)
        )

    def _truncate(self, law: Law, span: Interval) -> Task[Mass]:
        mass: Mass = yield self._mass(law.parts[0], self.spans.meet(span, law.limits))
        kept = self._kept.get(law, UNKNOWN)
        if not kept.low > 0:
            self.undecided |= kept.is_final
            return UNKNOWN
        low = mass.low / kept.high
        return _final(low) if mass.is_final and kept.is_final else Mass(low, mass.high / kept.low)

    def _reranked(self, law: Law, span: Interval) -> Task[Mass]:
        """`largest` and `tilt` both pass the law's distribution function through a rising curve."""
        mass: Mass = yield self._mass(law.parts[0], span)
        if mass.high.is_zero():
            return NOTHING
        below: Mass = yield self._mass(law.parts[0], None if span.low == -inf else span.below())
        rise = self._power_rise if law.primitive.name == "largest" else self._tilt_rise
        if mass.is_final and below.is_final:
            return _final(rise(law, below.low, mass.low))
        unknown = below.high - below.low
        surely = (mass.low - unknown).nonnegative_part() if not mass.low < unknown else arb(0)
        return Mass(rise(law, below.high.min(arb(1)), surely), rise(law, below.low, mass.high + unknown))

    def _power_rise(self, law: Law, start: arb, gain: arb) -> arb:
        self.meter.spend(4 * self.meter.ball_cost)
        draws = ball(law.numbers[0])
        if start > 0 and gain < start:
            return start**draws * (draws * (gain / start).log1p()).expm1()
        return (start + gain).min(arb(1)) ** draws - start**draws

    def _tilt_rise(self, law: Law, start: arb, gain: arb) -> arb:
        shares, before = self.weights(law)
        slices = len(shares)

        def place(x: arb) -> int:
            # The ends are set apart, since writing out a vast or tiny number would abort the process.
            if not 0.5 / slices < x < 1:
                return slices - 1 if x >= 1 else 0
            mantissa, exponent = x.man_exp()
            return int(mantissa) * slices >> -int(exponent)

        def curve(x: arb) -> arb:
            # It rises, so its values at the ends of a ball enclose those inside.
            ends = [(end.min(arb(1)).max(arb(0)), place(end)) for end in (x.lower(), x.upper())]
            low, high = (before[k] + shares[k] * (end * slices - k) for end, k in ends)
            return low.union(high)

        self.meter.spend(4 * self.meter.ball_cost)
        if (first := place(start.lower())) == place((start + gain).upper()):
            return gain * slices * shares[first]
        return curve(start + gain) - curve(start)
