"""Passes draws through a map, `round` or `clip`. Atoms stay exact, and no offset swallows a spread."""

import math
from collections.abc import Callable, Iterator
from math import inf

import numpy as np
from flint import fmpq

from shortlaw.language.ops import FUNCTION_OF, Map, Rising
from shortlaw.machine.exact.intervals import Interval, Intervals
from shortlaw.machine.exact.laws import Law
from shortlaw.machine.exact.reals import HALF, LARGEST_WHOLE, ONE, ZERO, Number, Real, as_float, ball, opaque
from shortlaw.machine.exact.steps import Invalid, OutOfSteps, Undecided
from shortlaw.machine.sampling.batches import Draws, Floats

_FEW_ATOMS = 1024
"""Up to so many distinct atoms are mapped one by one, and stay exact."""
_LEAST_SPREAD = 1e-3
"""Floats keep a spread that is at least this share of the values' size."""
_BAND = 512
"""Exponents within one band share an exact factor, which keeps e^x inside the range of floats."""


def _bent(function: Callable[[Floats], Floats], slope: float, x: Floats) -> Floats:
    """function(slope * x) / slope, for a function that starts out like the identity."""
    return function(slope * x) / slope if abs(slope) > 1e-200 else x


def _reach(batch: Draws) -> float:
    return float(np.abs(batch.x).max())


class Maps:
    def __init__(self, spans: Intervals) -> None:
        self.spans, self.arithmetic = spans, spans.arithmetic

    def of_number(self, law: Law, x: Number) -> Number:
        arithmetic, numbers = self.arithmetic, law.numbers
        match law.primitive.name:
            case "shift":
                return arithmetic.add(x, numbers[0])
            case "stretch":
                return arithmetic.multiply(x, numbers[0])
            case "round":
                return self._nearest(x, numbers[0])
            case "clip":
                if arithmetic.compare(x, numbers[1]) > 0:
                    return numbers[1]
                return numbers[0] if arithmetic.compare(x, numbers[0]) < 0 else x
        assert isinstance(law.primitive, Map)
        return arithmetic.apply(FUNCTION_OF[law.primitive], x, *numbers)

    def of_batch(self, law: Law, batch: Draws) -> list[Draws]:
        name, numbers = law.primitive.name, law.numbers
        match name:
            case "floor_of":
                return [batch]
            case "round":
                return self.rounded(batch, numbers[0])
            case "clip":
                return self._clipped(batch, *numbers)
            case "abs_of":
                return [sizes for sizes, _ in self._by_sign(batch)]
            case "modulo_of":
                return [self._remainders(batch, numbers[0])]
        stays_rational = name == "power_of" and isinstance(numbers[0], fmpq) and numbers[0].q == 1
        if batch.discrete and (stays_rational or len(np.unique(batch.x)) <= _FEW_ATOMS):
            return [Draws.atom(self.of_number(law, x), count) for x, count in batch.atoms(self.arithmetic)]
        if name == "power_of":
            return list(self._powers(batch, numbers[0]))
        if isinstance(law.primitive, Rising):
            return [self._rising(law.primitive, batch)]
        if name == "exp_of":
            return self._exp(batch)
        return [self._log(batch) if name == "log_of" else self._sin(batch)]

    def _nearest(self, x: Number, step: Number) -> Number:
        arithmetic = self.arithmetic
        return arithmetic.multiply(arithmetic.floor(arithmetic.add(arithmetic.divide(x, step), HALF)), step)

    def rounded(self, batch: Draws, step: Number) -> list[Draws]:
        """Draws so large that the step is lost among their digits are left as they are."""
        arithmetic = self.arithmetic
        steps = batch.moved(HALF, arithmetic.reciprocal(step), arithmetic)
        if batch.discrete and (isinstance(steps.offset, Real) or isinstance(steps.scale, Real)):
            if len(np.unique(batch.x)) <= _FEW_ATOMS:
                return self._each_rounded(batch, step)
        elif batch.discrete:
            return self._lattice_rounded(batch, steps, step)
        spread = as_float(steps.scale) * steps.x
        if not np.isfinite(spread).all():
            return [batch]
        start = arithmetic.floor(steps.offset)
        fraction = min(float(ball(arithmetic.subtract(steps.offset, start))), math.nextafter(1, 0))
        # Next to an edge, the sign of a tiny spread still decides the cell.
        wholes = np.floor(spread) + (spread - np.floor(spread) >= 1 - fraction) * (fraction > 0)
        return [Draws(wholes, arithmetic.multiply(start, step), step, discrete=True)]

    def _each_rounded(self, batch: Draws, step: Number) -> list[Draws]:
        return [Draws.atom(self._nearest(x, step), count) for x, count in batch.atoms(self.arithmetic)]

    def _lattice_rounded(self, batch: Draws, steps: Draws, step: Number) -> list[Draws]:
        """In rationals, since atoms often lie exactly half way."""
        assert isinstance(steps.offset, fmpq) and isinstance(steps.scale, fmpq)
        distinct, places = np.unique(batch.x, return_inverse=True)
        wholes = [(steps.offset + steps.scale * int(x)).floor() for x in distinct.tolist()]
        if abs(wholes[-1] - wholes[0]) > LARGEST_WHOLE:
            return self._each_rounded(batch, step)
        x = np.array([float(whole - wholes[0]) for whole in wholes])[places]
        return [Draws(x, self.arithmetic.multiply(fmpq(wholes[0]), step), step, discrete=True)]

    def _clipped(self, batch: Draws, low: Number, high: Number) -> list[Draws]:
        below = batch.inside(Interval(-inf, low), self.spans)
        above = batch.inside(Interval(high, inf), self.spans) & ~below
        ends = Draws.atom(low, int(below.sum())), Draws.atom(high, int(above.sum()))
        return [part for part in (*ends, batch.only(~(below | above))) if part]

    def _by_sign(self, batch: Draws) -> list[tuple[Draws, fmpq]]:
        """The sizes of the draws of each sign, with that sign."""
        positive = batch.inside(Interval(ZERO, inf), self.spans)
        sides = (batch.only(positive), ONE), (batch.only(~positive).moved(ZERO, -ONE, self.arithmetic), -ONE)
        return [(sizes, sign) for sizes, sign in sides if sizes]

    def _remainders(self, batch: Draws, period: Number) -> Draws:
        """A valid law stays in one period, so any of its draws tells which."""
        arithmetic = self.arithmetic
        turns = arithmetic.floor(arithmetic.divide(batch.value(float(batch.x[0]), arithmetic), period))
        return batch.moved(arithmetic.multiply(-turns, period), ONE, arithmetic)

    def _powers(self, batch: Draws, exponent: Number) -> Iterator[Draws]:
        for sizes, sign in self._by_sign(batch):
            factor = self.arithmetic.power(sign, exponent)
            if sizes.discrete and (is_zero := sizes.inside(Interval(ZERO, ZERO), self.spans)).any():
                yield Draws.atom(self.arithmetic.power(ZERO, exponent), int(is_zero.sum()))
                sizes = sizes.only(~is_zero)
            if sizes:
                for powers in self._exp(self._log(sizes).moved(ZERO, exponent, self.arithmetic)):
                    yield powers.moved(ZERO, factor, self.arithmetic)

    def _log(self, batch: Draws) -> Draws:
        arithmetic = self.arithmetic
        if abs(ball(batch.offset)) > 2 * abs(ball(batch.scale)) * _reach(batch):
            ratio = arithmetic.divide(batch.scale, batch.offset)
            return Draws(_bent(np.log1p, as_float(ratio), batch.x), arithmetic.log(batch.offset), ratio)
        start = as_float(arithmetic.divide(batch.offset, batch.scale))
        sizes = (batch.x + start) * arithmetic.compare(batch.scale, ZERO)
        if sizes.min() < 0:
            raise Invalid("a logarithm or a root needs a law that is never negative")
        # A draw can be rounded onto the end of its range, from at most this far.
        least = max(math.ulp(start) / 4, math.ulp(0))
        return Draws(np.log(np.maximum(sizes, least)), arithmetic.log(arithmetic.abs(batch.scale)))

    def _exp(self, batch: Draws) -> list[Draws]:
        arithmetic, scale = self.arithmetic, as_float(batch.scale)
        if abs(scale) * _reach(batch) < 1:
            start = arithmetic.exp(batch.offset)
            return [Draws(_bent(np.expm1, scale, batch.x), start, arithmetic.multiply(start, batch.scale))]
        exponents = scale * batch.x
        if not np.isfinite(exponents).all():
            raise OutOfSteps
        exponents.sort()
        bands, firsts = np.unique(np.rint(exponents / _BAND) * _BAND, return_index=True)
        return [
            Draws(np.exp(part - band), ZERO, arithmetic.exp(arithmetic.add(batch.offset, fmpq(int(band)))))
            for band, part in zip(bands.tolist(), np.split(exponents, firsts[1:]), strict=True)
        ]

    def _rising(self, row: Rising, batch: Draws) -> Draws:
        """In floats where they keep the spread, and otherwise as differences of balls."""
        op = FUNCTION_OF[row]
        values = op.value(batch.floats().clip(*row.domain))
        if np.ptp(values) > max(_LEAST_SPREAD * np.abs(values).max(), 1e-280):
            return Draws(values)
        start = self.arithmetic.apply(op, batch.value(float(batch.x[0]), self.arithmetic))
        steps = [op.enclosure(x) - ball(start) for x in batch.balls()]
        scale = max(step.abs_upper() for step in steps)
        if not np.ptp(batch.x):
            return Draws(np.zeros(len(batch)), start)
        if not all(step.rad() < scale * 2.0**-53 for step in steps):
            raise Undecided
        return Draws(np.array([float(step / scale) for step in steps]), start, opaque(scale))

    def _sin(self, batch: Draws) -> Draws:
        """sin(a + d) - sin(a) is 2 sin(d/2) cos(a + d/2)."""
        half, start = as_float(batch.scale) / 2, ball(batch.offset)
        slopes = float(start.cos()) * np.cos(half * batch.x) - float(start.sin()) * np.sin(half * batch.x)
        return Draws(_bent(np.sin, half, batch.x) * slopes, self.arithmetic.sin(batch.offset), batch.scale)
