"""Intervals with exact ends, each open or closed, and their preimages under the maps."""

from collections.abc import Callable
from functools import partial
from math import inf, isfinite
from typing import NamedTuple

from flint import fmpq

from shortlaw.language.ops import FUNCTION_OF, Rising
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, Arithmetic, End, Number, exact_end


class Interval(NamedTuple):
    """Both P(X < x) and P(X <= x) are needed, or an atom on an edge is counted twice under a mirror."""

    low: End
    high: End
    low_closed: bool = True
    high_closed: bool = True

    def below(self) -> "Interval":
        return Interval(-inf, self.low, False, not self.low_closed)


LINE = Interval(-inf, inf)


def carried(
    span: Interval, function: Callable[[Number], End], rising: bool, limits: tuple[End, End] = (-inf, inf)
) -> Interval:
    """The image under a strictly monotone function, which tends to `limits` at -inf and inf."""
    low, high = (limits[end > 0] if isinstance(end, float) else function(end) for end in span[:2])
    if rising:
        return Interval(low, high, span.low_closed, span.high_closed)
    return Interval(high, low, span.high_closed, span.low_closed)


def domain_of(row: Rising) -> Interval:
    return Interval(exact_end(row.domain[0]), exact_end(row.domain[1]))


class Intervals:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.compare = arithmetic.compare

    def holds(self, span: Interval, x: End) -> bool:
        return self.compare(x, span.low) > -span.low_closed and self.compare(span.high, x) > -span.high_closed

    def meet(self, span: Interval, other: Interval) -> Interval | None:
        """The intersection, or None if it is empty."""
        lows, highs = self.compare(span.low, other.low), self.compare(other.high, span.high)
        met = Interval(
            span.low if lows >= 0 else other.low,
            span.high if highs >= 0 else other.high,
            (span.low_closed or lows < 0) and (other.low_closed or lows > 0),
            (span.high_closed or highs < 0) and (other.high_closed or highs > 0),
        )
        return met if self.compare(met.high, met.low) > -(met.low_closed and met.high_closed) else None

    def wholes(self, span: Interval) -> tuple[fmpq | float, fmpq | float]:
        """The first and last integer inside. The first is the larger if there is none."""
        mirrored = self.scaled(span, -ONE)
        return -self._last_whole(mirrored), self._last_whole(span)

    def _last_whole(self, span: Interval) -> fmpq | float:
        if isinstance(span.high, float):
            return span.high
        whole = self.arithmetic.floor(span.high)
        return whole - 1 if whole == span.high and not span.high_closed else whole

    def shifted(self, span: Interval, by: Number) -> Interval:
        return carried(span, lambda x: self.arithmetic.add(x, by), True)

    def scaled(self, span: Interval, by: Number, divide: bool = False) -> Interval:
        operation = self.arithmetic.divide if divide else self.arithmetic.multiply
        rising = self.compare(by, ZERO) > 0
        return carried(span, lambda x: operation(x, by), rising, (-inf, inf) if rising else (inf, -inf))

    def exp(self, span: Interval) -> Interval:
        return carried(span, self.arithmetic.exp, True, (ZERO, inf))

    def log(self, span: Interval) -> Interval | None:
        part = self.meet(span, Interval(ZERO, inf, False))
        return part and carried(part, lambda x: -inf if x == ZERO else self.arithmetic.log(x), True)

    def odd_power(self, span: Interval, exponent: Number) -> Interval:
        """sign(x) |x|^exponent, for a positive exponent."""
        arithmetic = self.arithmetic

        def signed(x: Number) -> Number:
            size = arithmetic.power(arithmetic.abs(x), exponent)
            return arithmetic.negate(size) if self.compare(x, ZERO) < 0 else size

        return carried(span, signed, True)

    def power(self, span: Interval, exponent: Number) -> Interval | None:
        """The image of the part that is not negative."""
        rising = self.compare(exponent, ZERO) > 0
        part = self.meet(span, Interval(ZERO, inf, rising))
        if part is None or rising:
            return part and self.odd_power(part, exponent)
        return carried(
            part, lambda x: inf if x == ZERO else self.arithmetic.power(x, exponent), False, (inf, ZERO)
        )

    def arcsine(self, span: Interval) -> Interval | None:
        part = self.meet(span, Interval(-ONE, ONE))
        return part and carried(part, self.arithmetic.arcsine, True)

    def rising(self, row: Rising, span: Interval) -> Interval:
        """The image of an interval that lies in the domain."""
        return carried(span, partial(self.arithmetic.apply, FUNCTION_OF[row]), True, self.image(row)[:2])

    def before_rising(self, row: Rising, span: Interval) -> Interval | None:
        image, domain = self.image(row), domain_of(row)

        def inverse(x: Number) -> End:
            ends = [end for end, limit in zip(domain[:2], image[:2], strict=True) if x == limit]
            return ends[0] if ends else self.arithmetic.apply(row.inverse, x)

        part = self.meet(span, image)
        return part and carried(part, inverse, True)

    def image(self, row: Rising) -> Interval:
        """Of the whole domain."""
        unit = ONE if row.unit is None else self.arithmetic.apply(row.unit)
        low, high = (self.arithmetic.multiply(fmpq(*end.as_integer_ratio()), unit) for end in row.image)
        return Interval(low, high, *map(isfinite, row.domain))

    def before_rounding(self, span: Interval, step: Number) -> Interval | None:
        """The values that round, to a multiple of `step`, into the interval."""
        first, last = self.wholes(self.scaled(span, step, divide=True))
        if self.compare(first, last) > 0:
            return None
        low, high = (k if isinstance(k, float) else k + half for k, half in ((first, -HALF), (last, HALF)))
        return self.scaled(Interval(low, high, True, False), step)
