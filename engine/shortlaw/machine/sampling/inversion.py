"""Draws from any law that the exact machine can measure, however far out its mass lies.

The line is cut into ever smaller stretches, but only where draws land. Cutting ends at an atom, or where a
polynomial matches the inverse of the distribution function (as in Derflinger, Hörmann and Leydold's PINV).
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np
from flint import arb, fmpq
from numpy.polynomial import Polynomial

from shortlaw.language.families import Family
from shortlaw.machine.exact.intervals import LINE, Interval
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, End, Number, Real, ball, opaque
from shortlaw.machine.exact.steps import OutOfSteps, Undecided
from shortlaw.machine.sampling.batches import Draws
from shortlaw.machine.sampling.maps import Maps

TOLERANCE = 2.0**-30
"""The error allowed in a probability, as a share of the stretch that it is part of."""

RERANKED = ("truncate", "largest", "tilt")

_KNOTS, _CHECKS = (0, 17, 61, 130, 194, 238, 256), (7, 163)
"""Both in 256ths of a stretch. They are uneven, so that a periodic density cannot pass for a flat one."""
_STEEP_SHARE = 0.9
"""A stretch that takes more of its parent's mass is cut again before a fit is tried."""
_FINEST_BITS = 1400
"""No data has the digits to see inside a stretch that is narrower, for its size, than this."""


@dataclass(eq=False)
class _Stretch:
    span: Interval
    mass: arb
    is_steep: bool = False
    """Whether a fit would most likely fail."""
    atom: Number | None = None
    curve: Polynomial | None = None
    """From a share of the mass to a share of the width."""
    parts: list["_Stretch"] | None = None


class Inversion:
    def __init__(self, law: Law, measure: Measure, steps: int) -> None:
        """`steps` is the budget for all the cuts that lead to one draw."""
        self.law, self.measure, self.steps = law, measure, steps
        self.arithmetic, self.spans, self.maps = measure.arithmetic, measure.spans, Maps(measure.spans)
        while law.primitive.name in RERANKED and isinstance(law.parts[0], Law):
            law = law.parts[0]
        self.on_integers = isinstance(law.primitive, Family) and law.primitive.discrete
        self.root = _Stretch(Interval(-inf, inf, False, False), arb(1))

    def draw(self, size: int, rng: np.random.Generator) -> list[Draws]:
        batches, waiting = [], [(self.root, size, self.steps)]
        while waiting:
            stretch, count, steps = waiting.pop()
            if stretch.atom is None and stretch.curve is None and stretch.parts is None:
                self.measure.meter.left = steps
                self._refine(stretch)
                steps = self.measure.meter.left
            if stretch.parts is not None:
                shares = np.array([float(part.mass / stretch.mass) for part in stretch.parts])
                counts = rng.multinomial(count, shares / shares.sum()).tolist()
                waiting += [(part, n, steps) for part, n in zip(stretch.parts, counts, strict=True) if n]
            elif stretch.curve is not None:
                batches.append(self._placed(stretch.span, stretch.curve(rng.random(count))))
            elif stretch.atom is not None:
                batches.append(Draws.atom(stretch.atom, count))
        return batches

    def _placed(self, span: Interval, shares: np.ndarray) -> Draws:
        low, high = span[:2]
        assert not isinstance(low, float) and not isinstance(high, float)
        self.measure.meter.left = self.steps
        shares, width = shares.clip(0, np.nextafter(1, 0)), self.arithmetic.subtract(high, low)
        if self.on_integers and isinstance(width, fmpq) and width.height_bits() < 1000:
            return Draws(np.floor(shares * float(width)), self.arithmetic.add(low, HALF), ONE, discrete=True)
        return Draws(shares, low, width)

    def _refine(self, stretch: _Stretch) -> None:
        span = stretch.span
        if self.on_integers:
            if isinstance(span.low, fmpq) and span.high == span.low + 1:
                stretch.atom = span.low + HALF
                return
        elif (atom := self._atom_in(span)) is not None:
            stretch.parts = self._around(stretch, atom)
            return
        middle = _middle(span.low, span.high)
        if middle is None:
            stretch.curve = self._fitted(stretch)
            if stretch.curve is not None:
                return
            middle = self._point(span, 128)
        elif self.on_integers and isinstance(middle, fmpq):
            middle = middle.floor() + HALF
            middle = middle - 1 if middle == span.high else middle
        stretch.parts = self._measured(
            stretch, span._replace(high=middle, high_closed=False), span._replace(low=middle, low_closed=True)
        )

    def _measured(self, whole: _Stretch, *spans: Interval) -> list[_Stretch]:
        parts = [_Stretch(span, self._mass(span, whole.mass)) for span in spans]
        if not any(part.mass > 0 for part in parts):
            raise OutOfSteps  # What is not unfolded holds all the mass here.
        for part in parts:
            part.is_steep = part.mass > _STEEP_SHARE * whole.mass
        return parts

    def _mass(self, span: Interval, within: arb) -> arb:
        self.measure.undecided = False
        mass = self.measure.mass(self.law, span).low
        if self.measure.undecided or not mass.rad() < within * TOLERANCE / 64:
            raise Undecided
        return mass.mid().max(arb(0))

    def _around(self, stretch: _Stretch, atom: Number) -> list[_Stretch]:
        """Cuts on both sides of an atom: at it if the machine can tell them apart, or else just beside it."""
        if isinstance(atom, fmpq):
            try:
                return self._bracketed(stretch, atom, Interval(atom, atom))
            except Undecided:
                pass
        value = ball(atom)
        error = (value.rad() + abs(value) * arb(2) ** -self.measure.meter.precision) * 2**24
        return self._bracketed(stretch, atom, Interval(_exact(value - error), _exact(value + error)))

    def _bracketed(self, stretch: _Stretch, atom: Number, bracket: Interval) -> list[_Stretch]:
        sides = bracket.below(), Interval(bracket.high, inf, False, False)
        spans = [span for side in (bracket, *sides) if (span := self.spans.meet(stretch.span, side))]
        parts = self._measured(stretch, *spans)
        parts[0].atom = atom
        return parts

    def _point(self, span: Interval, place: int) -> Number:
        """The point so many 256ths of the way across. Among integers, the nearest point between two."""
        low, high = span[:2]
        assert not isinstance(low, float) and not isinstance(high, float)
        if isinstance(low, Real) or isinstance(high, Real):
            return _exact(ball(low) + (ball(high) - ball(low)) * place / 256)
        step = (high - low) * place / 256
        return low + (step.floor() if self.on_integers else step)

    def _fitted(self, stretch: _Stretch) -> Polynomial | None:
        span = stretch.span
        assert not isinstance(span.low, float) and not isinstance(span.high, float)
        width = ball(self.arithmetic.subtract(span.high, span.low))
        if self.on_integers:
            if width < 256:
                return None
        elif width < abs(ball(span.low)) * arb(2) ** -_FINEST_BITS:
            return Polynomial([0, 1])
        if stretch.is_steep:
            return None
        places = sorted(_KNOTS + _CHECKS)
        points = [self._point(span, place) for place in places]
        masses = [self._mass(Interval(*ends, False, False), stretch.mass) for ends in pairwise(points)]
        gains = np.array([float(mass / stretch.mass) for mass in masses])
        across = np.array([float(ball(self.arithmetic.subtract(x, points[0])) / width) for x in points])
        densities = gains / np.diff(across)
        if not densities.max() < 4 * densities.min():
            return None
        shares, is_knot = np.append(0, gains.cumsum() / gains.sum()), np.isin(places, _KNOTS)
        curve = Polynomial.fit(shares[is_knot], across[is_knot], len(_KNOTS) - 1)
        # A stretch of little mass gets few draws, so it may be rougher.
        allowed = TOLERANCE / max(float(stretch.mass), 2.0**-12)
        return curve if np.abs(curve(shares) - across).max() < allowed else None

    def _atom_in(self, span: Interval) -> Number | None:
        """A point of the interval at which the law may have an atom, if there is any."""
        waiting: deque[tuple[Law | Branch, Interval | None, tuple[Law, ...]]] = deque([(self.law, span, ())])
        while waiting:
            part, within, maps = waiting.popleft()  # Shallow atoms first: they tend to be the heavy ones.
            law = unfolded(part)
            if law is None or within is None:
                continue
            self.measure.meter.spend(2)
            if (atom := self._own_atom(law, within)) is not None:
                for outer in maps:
                    atom = self.maps.of_number(outer, atom)
                return atom
            if law.primitive.name == "truncate":
                waiting.append((law.parts[0], self.spans.meet(within, law.limits), maps))
            elif law.primitive.name in (*RERANKED, "mix"):
                waiting += [(side, within, maps) for side in law.parts]
            elif law.parts and self.measure.can_invert(law):
                waiting.append((law.parts[0], self.measure.preimage(law, within), (law, *maps)))
        return None

    def _own_atom(self, law: Law, span: Interval) -> Number | None:
        name = law.primitive.name
        if name in ("exactly", "clip"):
            return next(
                (x for x in law.numbers if not isinstance(x, float) and self.spans.holds(span, x)), None
            )
        if name == "round":
            whole = self._whole_in(self.spans.scaled(span, law.numbers[0], divide=True), LINE)
            return None if whole is None else self.arithmetic.multiply(whole, law.numbers[0])
        if name == "categorical":
            return self._whole_in(span, Interval(ZERO, fmpq(len(law.numbers) - 1)))
        if isinstance(law.primitive, Family) and law.primitive.discrete:
            return self._whole_in(span, self.measure.member(law).support)
        return None

    def _whole_in(self, span: Interval, support: Interval) -> fmpq | None:
        """One from the middle, so that cutting there makes headway."""
        part = self.spans.meet(span, support)
        if part is None:
            return None
        first, last = self.spans.wholes(part)
        if isinstance(first, fmpq) and isinstance(last, fmpq):
            return fmpq(((first + last) / 2).floor()) if first <= last else None
        if isinstance(first, fmpq):
            return max(2 * first, ZERO)
        return min(2 * last, ZERO) if isinstance(last, fmpq) else ZERO


def _middle(low: End, high: End) -> Number | None:
    """A point that halves the orders of magnitude between two ends. None if they have the same order."""
    start, end = (arb(x) if isinstance(x, float) else ball(x) for x in (low, high))
    if start < 0 and end > 0:
        return ZERO
    sign, near, far = (1, start, end) if end > 0 else (-1, -end, -start)
    if not far.is_finite():
        size = arb(2) if near < 2 else near * near
    elif near.is_zero():
        size = arb(1) if far > 1 else far * far.min(arb(0.5))
    elif far > 4 * near:
        size = (near * far).sqrt()
    else:
        return None
    mantissa, exponent = size.mid().man_exp()
    return _exact(sign * arb(2) ** (exponent + mantissa.bit_length() - 1))


def _exact(x: arb) -> Number:
    """The middle of a ball: a rational, unless writing it out would take too many digits."""
    mantissa, exponent = x.mid().man_exp()
    return mantissa * fmpq(2) ** int(exponent) if abs(exponent) < 4096 else opaque(x.mid())
