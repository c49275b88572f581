"""Draws that share an exact offset and scale, so that floats hold only what differs between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from shortlaw.machine.exact.intervals import Interval, Intervals
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, Number, as_float, ball

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Draws:
    """The values offset + scale * x."""

    x: Floats
    offset: Number = ZERO
    scale: Number = ONE
    discrete: bool = False
    """Whether each x is a whole number that stands for an atom, which must stay exact."""

    @staticmethod
    def atom(value: Number, size: int) -> "Draws":
        return Draws(np.zeros(size), value, ONE, discrete=True)

    def __len__(self) -> int:
        return len(self.x)

    def only(self, mask: Mask) -> "Draws":
        return replace(self, x=self.x[mask])

    def moved(self, offset: Number, scale: Number, arithmetic: Arithmetic) -> "Draws":
        """offset + scale * each value."""
        start = arithmetic.add(offset, arithmetic.multiply(scale, self.offset))
        return Draws(self.x, start, arithmetic.multiply(scale, self.scale), self.discrete)

    def value(self, x: float, arithmetic: Arithmetic) -> Number:
        return arithmetic.add(self.offset, arithmetic.multiply(self.scale, fmpq(*x.as_integer_ratio())))

    def atoms(self, arithmetic: Arithmetic) -> Iterator[tuple[Number, int]]:
        """Each distinct value, and how often it was drawn."""
        distinct, counts = np.unique(self.x, return_counts=True)
        for x, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            yield self.value(x, arithmetic), count

    def inside(self, span: Interval, spans: Intervals) -> Mask:
        own = spans.scaled(spans.shifted(span, spans.arithmetic.negate(self.offset)), self.scale, divide=True)
        low, high = map(as_float, spans.wholes(own) if self.discrete else own[:2])
        return (low <= self.x) & (self.x <= high)

    def floats(self) -> Floats:
        if self.discrete and isinstance(self.offset, fmpq) and isinstance(self.scale, fmpq):
            # Rounding once makes 3 * 0.1 come out as 0.3.
            distinct, places = np.unique(self.x, return_inverse=True)
            exact = (self.offset + self.scale * int(x) for x in distinct.tolist())
            return np.array([float(arb(value)) for value in exact])[places]
        offset, scale = as_float(self.offset), as_float(self.scale)
        if max(abs(offset), abs(scale)) < 1e300 and abs(scale) > 1e-300:
            return offset + scale * self.x
        return np.array([float(value) for value in self.balls()])

    def balls(self) -> Iterator[arb]:
        offset, scale = ball(self.offset), ball(self.scale)
        return (offset + scale * x for x in self.x.tolist())
