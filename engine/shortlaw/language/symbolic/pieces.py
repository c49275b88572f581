"""A law as a sum of pieces: atoms, densities on intervals, and masses on runs of whole numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from sympy import Mul

from shortlaw.language.symbolic.algebra import (
    ONE,
    ZERO,
    Expr,
    K,
    NoFormula,
    X,
    bounded,
    call,
    compare,
    floor,
    hold,
    is_infinite,
    is_weight,
    released,
    settled,
    substituted,
    times,
)

MOST_PIECES = 64
"""A law of more gets no formula. Merging cuts each piece at the ends of all the others."""


class MonotoneMap(NamedTuple):
    """A strictly monotone map. Its formulas are in X."""

    forward: Expr
    inverse: Expr
    slope: Expr
    """The size of the inverse's derivative."""
    rising: bool
    limits: dict[Expr, Expr]
    """The images of the ends at which `forward` cannot be evaluated."""

    def ends(self, low: Expr, high: Expr) -> tuple[Expr, Expr]:
        low, high = (self.limits[end] if end in self.limits else at(self.forward, end) for end in (low, high))
        return (low, high) if self.rising else (high, low)


def at(formula: Expr, value: Expr, variable: Expr = X) -> Expr:
    return settled(substituted(formula, {variable: value}))


def _weighted(share: Expr, formula: Expr) -> Expr:
    if share.is_Rational:
        # Nested mixtures give one weight, and not a row of them.
        for weight in filter(is_weight, Mul.make_args(formula)):
            share, formula = share * released(weight), formula / weight
    return settled(times(hold(share) if share.is_Rational and share != 1 else share, formula))


class Running(NamedTuple):
    """A running total of a piece's mass, and its values just before the piece and at its end."""

    formula: Expr
    start: Expr
    end: Expr

    def through(self, curve: Callable[[Expr], Expr]) -> "Running":
        return Running(*(settled(bounded(curve(total))) for total in self))

    def cut(self, middle: Expr) -> tuple["Running", "Running"]:
        return self._replace(end=middle), self._replace(start=middle)

    def reversed(self) -> "Running":
        return Running(-self.formula, -self.end, -self.start)


@dataclass(frozen=True)
class Atom:
    value: Expr
    mass: Expr

    @property
    def low(self) -> Expr:
        return self.value

    @property
    def high(self) -> Expr:
        return self.value

    def scaled(self, share: Expr) -> "Atom":
        return Atom(self.value, settled(times(share, self.mass)))

    def mapped(self, map_: MonotoneMap) -> "Atom":
        if self.value in map_.limits and is_infinite(map_.limits[self.value]):
            raise NoFormula
        return Atom(map_.ends(self.value, self.value)[0], self.mass)

    def split(self, point: Expr, tie_goes_left: bool) -> tuple["Pieces", "Pieces"]:
        return ([self], []) if compare(self.value, point) < tie_goes_left else ([], [self])


@dataclass(frozen=True)
class _Spread:
    formula: Expr
    low: Expr
    high: Expr
    running: Running | None
    """None where it has no closed form."""

    def totals(self) -> Running:
        if self.running is None:
            raise NoFormula
        return self.running

    @property
    def mass(self) -> Expr:
        return settled(self.totals().end - self.totals().start)

    def _scaled_totals(self, share: Expr) -> Running | None:
        return self.running and self.running.through(lambda total: times(share, total))


@dataclass(frozen=True)
class Density(_Spread):
    """Its formulas are in X."""

    def scaled(self, share: Expr) -> "Density":
        return Density(_weighted(share, self.formula), self.low, self.high, self._scaled_totals(share))

    def mapped(self, map_: MonotoneMap) -> "Density":
        running = self.running and self.running._replace(formula=at(self.running.formula, map_.inverse))
        return Density(
            times(at(self.formula, map_.inverse), map_.slope),
            *map_.ends(self.low, self.high),
            running and (running if map_.rising else running.reversed()),
        )

    def split(self, point: Expr, tie_goes_left: bool) -> tuple["Pieces", "Pieces"]:
        if compare(point, self.low) <= 0:
            return [], [self]
        if compare(point, self.high) >= 0:
            return [self], []
        left, right = self.running.cut(self.below(point)) if self.running else (None, None)
        return [replace(self, high=point, running=left)], [replace(self, low=point, running=right)]

    def below(self, point: Expr) -> Expr:
        """The running total just below a point inside the piece."""
        return at(self.totals().formula, point)


@dataclass(frozen=True)
class MassRun(_Spread):
    """Masses at `position` for K from `first` to `last`. The position rises with K."""

    first: Expr
    last: Expr
    position: Expr = K
    index: Expr = X
    """The inverse of `position`, in X. The other formulas are in K."""

    def scaled(self, share: Expr) -> "MassRun":
        return replace(self, formula=_weighted(share, self.formula), running=self._scaled_totals(share))

    def mapped(self, map_: MonotoneMap) -> "MassRun":
        for end, k in ((self.low, self.first), (self.high, self.last)):
            if not is_infinite(k):
                Atom(end, ONE).mapped(map_)  # Raises if the map is undefined at a point that has mass.
        low, high = map_.ends(self.low, self.high)
        position, index = at(map_.forward, self.position), at(self.index, map_.inverse)
        moved = replace(self, low=low, high=high, position=position, index=index)
        return moved if map_.rising else moved.reindexed(-1, ZERO)

    def reindexed(self, sign: int, offset: Expr) -> "MassRun":
        """The same masses, with the index sign * K + offset in the place of K."""
        old = sign * (K - offset)
        first, last = (sign * k + offset for k in (self.first, self.last)[::sign])
        running = self.running
        if running is not None:
            running = running._replace(formula=at(running.formula, old if sign > 0 else old - 1, K))
        return replace(
            self,
            formula=at(self.formula, old, K),
            running=running and (running if sign > 0 else running.reversed()),
            first=first,
            last=last,
            position=at(self.position, old, K),
            index=sign * released(self.index) + offset,
        )

    def split(self, point: Expr, tie_goes_left: bool) -> tuple["Pieces", "Pieces"]:
        if compare(self.high, point) < (tie_goes_left or is_infinite(self.last)):
            return [self], []
        if compare(self.low, point) >= (tie_goes_left and not is_infinite(self.first)):
            return [], [self]
        index = at(self.index, point)
        return self.cut_after(floor(index) if tie_goes_left else -floor(-index) - 1)

    def cut_after(self, k: Expr) -> tuple["Pieces", "Pieces"]:
        left, right = self.running.cut(at(self.running.formula, k, K)) if self.running else (None, None)
        return (
            replace(self, last=k, high=at(self.position, k, K), running=left).pieces(),
            replace(self, first=k + 1, low=at(self.position, k + 1, K), running=right).pieces(),
        )

    def pieces(self) -> "Pieces":
        """One or two masses read better as atoms."""
        if self.last - self.first > 1:
            return [self]
        indices = [self.first + step for step in range(self.last - self.first + 1)]
        return [Atom(at(self.position, k, K), at(self.formula, k, K)) for k in indices]

    def below(self, point: Expr) -> Expr:
        """The running total just below a point inside the piece."""
        return at(self.totals().formula, -call("floor", -at(self.index, point)) - 1, K)


Piece: TypeAlias = Atom | Density | MassRun
Pieces: TypeAlias = list[Piece]


def split(law: Pieces, point: Expr, tie_goes_left: bool) -> tuple[Pieces, Pieces]:
    halves = [piece.split(point, tie_goes_left) for piece in law]
    return [piece for left, _ in halves for piece in left], [piece for _, right in halves for piece in right]


def mass(law: Pieces) -> Expr:
    return settled(bounded(sum((piece.mass for piece in law), ZERO)))
