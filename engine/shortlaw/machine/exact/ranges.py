"""The range of a law, which decides whether a map of it is strictly monotone, and in which direction."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from flint import fmpq

from shortlaw.language.ops import MAPS, Rising
from shortlaw.machine.exact.intervals import LINE, Interval, Intervals, carried, domain_of
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, Number, is_whole
from shortlaw.machine.exact.steps import Invalid, Task

PIECEWISE = frozenset({"log_of", "power_of", "abs_of", "sin_of", "floor_of", "modulo_of"}) | {
    row.name for row in MAPS if isinstance(row, Rising) and row.domain != (-inf, inf)
}
"""The maps that are not strictly monotone on the whole line."""


class Range(NamedTuple):
    """A closed interval that holds all the mass unfolded so far."""

    span: Interval
    whole: bool = False


class Piece(NamedTuple):
    """The stretch of a piecewise map that a law lies in."""

    number: fmpq
    """Which period of `sin` or `%`; otherwise the sign of the law, or 0 if the map needs none."""
    gap: Number | None = None
    """An end of the stretch at which the law must have no atom."""


def is_odd(exponent: Number) -> bool:
    return isinstance(exponent, fmpq) and exponent.q == 1 and exponent.p % 2 == 1


class Ranges:
    def __init__(self, spans: Intervals, support: Callable[[Law], tuple[Interval, bool] | None]) -> None:
        self.spans, self.arithmetic, self.compare = spans, spans.arithmetic, spans.compare
        self.support = support
        self._known: dict[Law, Range | None] = {}

    def of(self, part: Law | Branch) -> Task[Range | None]:
        """None while nothing is unfolded."""
        law = unfolded(part)
        if law is not None and law not in self._known:
            self.arithmetic.meter.spend(2)
            inner = []
            for child in law.parts:
                inner.append((yield self.of(child)))
            known = [found for found in inner if found is not None]
            self._known[law] = self._combined(law, known) if known or not inner else None
        return None if law is None else self._known[law]

    def piece(self, law: Law, inner: Range) -> Piece:
        """Raises Invalid unless the map is strictly monotone on the range."""
        name, (low, high, *_) = law.primitive.name, inner.span
        if isinstance(row := law.primitive, Rising):
            domain = domain_of(row)
            if self.compare(low, domain.low) < 0 or self.compare(high, domain.high) > 0:
                raise Invalid(f"`{row.spelling}` needs a law that stays from {domain.low} to {domain.high}")
            return Piece(ZERO)
        if name in ("sin_of", "modulo_of"):
            return self._period(law, inner.span)
        if name == "floor_of":
            if not inner.whole:
                raise Invalid("floor is not strictly monotone here; to group values, use round(A, step)")
            return Piece(ZERO)
        rising = name != "power_of" or self.compare(law.numbers[0], ZERO) > 0
        if name == "power_of" and rising and is_odd(law.numbers[0]):
            return Piece(ZERO)
        gap = ZERO if name == "log_of" or not rising else None
        if self.compare(low, ZERO) >= 0:
            return Piece(ONE, gap)
        if name == "log_of" or (name == "power_of" and not is_whole(law.numbers[0])):
            raise Invalid("a logarithm or a root needs a law that is never negative")
        if self.compare(high, ZERO) > 0:
            raise Invalid("a map must be strictly monotone, and this one is not on a law that has both signs")
        return Piece(-ONE, gap)

    def _period(self, law: Law, span: Interval) -> Piece:
        if law.primitive.name == "sin_of":
            turns = self.spans.shifted(self.spans.scaled(span, self.arithmetic.pi(), divide=True), HALF)
        else:
            turns = self.spans.scaled(span, law.numbers[0], divide=True)
        if not isinstance(turns.low, float):
            index = self.arithmetic.floor(turns.low)
            if self.compare(turns.high, index + 1) <= 0:
                return Piece(
                    index, self.arithmetic.multiply(index + 1, law.numbers[0]) if law.numbers else None
                )
        raise Invalid(f"a map must be strictly monotone, and `{law.primitive.spelling}` is not on this law")

    def _combined(self, law: Law, inner: list[Range]) -> Range:
        name, numbers = law.primitive.name, law.numbers
        if (support := self.support(law)) is not None:
            return Range(*support)
        whole_numbers = all(isinstance(x, float) or (isinstance(x, fmpq) and x.q == 1) for x in numbers)
        if name == "exactly":
            return Range(Interval(numbers[0], numbers[0]), whole_numbers)
        if name == "categorical":
            return Range(Interval(ZERO, fmpq(len(numbers) - 1)), True)
        span, whole = inner[0].span, all(found.whole for found in inner)
        match name:
            case "mix":
                last = inner[-1].span
                return Range(
                    Interval(
                        self.arithmetic.outer(span.low, last.low, -1),
                        self.arithmetic.outer(span.high, last.high, 1),
                    ),
                    whole,
                )
            case "truncate" | "clip":
                low, high = (
                    self.arithmetic.outer(self.arithmetic.outer(end, numbers[0], 1), numbers[1], -1)
                    for end in span[:2]
                )
                return Range(Interval(low, high), whole and (name == "truncate" or whole_numbers))
            case "round":
                steps = self.spans.shifted(self.spans.scaled(span, numbers[0], divide=True), HALF)
                return Range(
                    self.spans.scaled(carried(steps, self.arithmetic.floor, True), numbers[0]), whole_numbers
                )
            case "shift":
                return Range(self.spans.shifted(span, numbers[0]), whole and whole_numbers)
            case "stretch":
                return Range(self.spans.scaled(span, numbers[0]), whole and whole_numbers)
            case "exp_of":
                return Range(self.spans.exp(span))
            case "largest" | "tilt":
                return inner[0]
        return Range(
            self._image(law, span, self.piece(law, inner[0]).number) or LINE, whole and name == "floor_of"
        )

    def _image(self, law: Law, span: Interval, index: fmpq) -> Interval | None:
        if isinstance(law.primitive, Rising):
            return self.spans.rising(law.primitive, span)
        match law.primitive.name:
            case "log_of":
                return self.spans.log(span)
            case "abs_of":
                return self.spans.scaled(span, index)
            case "modulo_of":
                return self.spans.shifted(span, self.arithmetic.multiply(-index, law.numbers[0]))
            case "sin_of":
                return carried(span, self.arithmetic.sin, index.p % 2 == 0)
            case "power_of" if index == 0:
                return self.spans.odd_power(span, law.numbers[0])
            case "power_of":
                sizes = self.spans.power(self.spans.scaled(span, index), law.numbers[0])
                return sizes and self.spans.scaled(sizes, index if is_odd(law.numbers[0]) else ONE)
        return span
