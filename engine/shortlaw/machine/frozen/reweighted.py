"""Laws that keep another's values and change their weights: `truncate`, `largest` and `tilt`."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from shortlaw.machine.frozen.decay import BOUNDED, Decay
from shortlaw.machine.frozen.logs import LOG_HALF, Floats, Tails, balanced, log_rest, nothing
from shortlaw.machine.frozen.nodes import Cut, MassTable, Node, Weighted, WeightedLeaf
from shortlaw.machine.frozen.quantiles import first_reaching, landmarks, quantiles

_Limit = tuple[float, float]
_LEAST_LOG = -1e308
"""The log of a tail that is all but 0, so that it is reached where the mass begins."""


class Reweighted(Node):
    def __init__(self, inner: Node) -> None:
        self.inner, self.low, self.high = inner, inner.low, inner.high
        self.has_atoms, self.cost = inner.has_atoms, 3 * inner.cost

    @abstractmethod
    def factor(self, at: Cut, are_atoms: bool) -> Floats:
        """The log of what the inner law's density, or the mass of its atoms, is multiplied by."""

    def corners(self) -> Cut:
        return Cut.at(np.zeros(0))

    def density(self, at: Cut) -> Floats:
        logs = self.inner.density(at) + self.factor(at, False)
        return np.where(np.isnan(logs), -np.inf, logs)

    def sources(self) -> Iterator[WeightedLeaf]:
        marks = self.corners(), Cut.at(landmarks(self.tails_after, self.low, self.high))
        for source in self.inner.sources():
            yield source.marked(marks)._replace(steps=(*source.steps, self._reweigh))

    def _reweigh(self, points: Weighted) -> Weighted:
        weights, live = points.weights.copy(), points.weights > -np.inf
        weights[live] += self.factor(points.at.only(live), points.are_atoms)
        return points._replace(weights=weights)

    def _tighten(self, side: int) -> None:
        """Moves an end of the range in to where the mass begins."""
        x = first_reaching(
            self.tails_after, self.low, self.high, np.array([_LEAST_LOG]), np.array([side > 0])
        )
        if side > 0:
            self.high = float(x[0])
        else:
            self.low = max(self.low, float((x if self.atom(x)[0] > -np.inf else np.nextafter(x, -np.inf))[0]))


class Truncated(Reweighted):
    def __init__(self, inner: Node, low: _Limit, high: _Limit) -> None:
        """Each limit is a float, and what it leaves over."""
        super().__init__(inner)
        # An atom at infinity lay outside the domain of a map, so the limits leave it out.
        self.start = Cut(np.array(low[:1]), np.array(low[1:]), np.array([low[0] == -math.inf]))
        self.end = Cut(np.array(high[:1]), np.array(high[1:]), np.array([high[0] < math.inf]))
        self.log_kept = float(inner.between(self.start, self.end)[0])
        self.low, self.high = max(low[0], inner.low), min(high[0], inner.high)
        if self.log_kept > -math.inf:
            for side, x, own in ((-1, self.low, inner.low), (1, self.high, inner.high)):
                inside = Cut.at(np.nextafter([x], -side * np.inf))
                is_bare = max(inner.atom(np.array([x]))[0], inner.density(inside)[0]) == -np.inf
                if x != own and math.isfinite(x) and is_bare:
                    self._tighten(side)

    def _clamped(self, cut: Cut) -> Cut:
        (x, rest, after), start, end = cut, self.start, self.end
        rest = np.where(x <= start.x, start.rest, np.where(x >= end.x, end.rest, rest))
        after = np.where(x < start.x, start.after, np.where(x > end.x, end.after, after))
        return Cut(np.clip(x, start.x, end.x), rest, np.where(np.isinf(cut.x) & (x == end.x), False, after))

    def tails(self, cut: Cut) -> Tails:
        cut = self._clamped(cut)
        start, end = self.start.repeated(len(cut.x)), self.end.repeated(len(cut.x))
        return balanced(
            self.inner.between(start, cut) - self.log_kept, self.inner.between(cut, end) - self.log_kept
        )

    def between(self, start: Cut, end: Cut) -> Floats:
        return self.inner.between(self._clamped(start), self._clamped(end)) - self.log_kept

    def factor(self, at: Cut, are_atoms: bool) -> Floats:
        inside = (self.start.x <= at.x) & (at.x <= self.end.x)
        if not are_atoms:
            for side, limit in ((-1, self.start), (1, self.end)):
                inside &= (at.x != limit.x) | (at.rest == 0) | (side * (at.rest - limit.rest) <= 0)
        return np.where(inside, -self.log_kept, -np.inf)

    def corners(self) -> Cut:
        return Cut(*(np.concatenate(parts) for parts in zip(self.start, self.end, strict=True)))

    def decay(self, side: int) -> Decay:
        return self.inner.decay(side) if math.isinf(self.high if side > 0 else self.low) else BOUNDED


class Reranked(Reweighted):
    """Passes the inner distribution function through a rising curve."""

    @abstractmethod
    def rise(self, start: Tails, end: Tails, mass: Floats) -> Floats:
        """The new mass of a stretch, from the inner tails at its ends and its inner mass."""

    @abstractmethod
    def slope(self, tails: Tails) -> Floats: ...

    def tails(self, cut: Cut) -> Tails:
        tails, none, whole = self.inner.tails(cut), nothing(cut.x), np.zeros_like(cut.x)
        return balanced(self.rise((none, whole), tails, tails[0]), self.rise(tails, (whole, none), tails[1]))

    def between(self, start: Cut, end: Cut) -> Floats:
        return self.rise(self.inner.tails(start), self.inner.tails(end), self.inner.between(start, end))

    def factor(self, at: Cut, are_atoms: bool) -> Floats:
        if not are_atoms:
            return self.slope(self.inner.tails(at))
        before, after = (self.inner.tails(Cut.at(at.x, side)) for side in (False, True))
        mass = self.inner.atom(at.x)
        return np.where(mass > -np.inf, self.rise(before, after, mass) - mass, self.slope(after))

    def _tails_at_infinity(self, side: int) -> Tails:
        """They are not 0 and 1 if some mass lies outside the domain of a map."""
        return self.inner.tails(Cut.at(np.array([side * np.inf]), side < 0))


class Extreme(Reranked):
    """The largest of several draws if `side` is 1, and the smallest if it is -1."""

    def __init__(self, inner: Node, draws: float, side: int) -> None:
        super().__init__(inner)
        self.draws, self.side = draws, side

    def rise(self, start: Tails, end: Tails, mass: Floats) -> Floats:
        bottom, top = (start[0], end[0]) if self.side > 0 else (end[1], start[1])
        share, log_draws = mass - top, math.log(self.draws)
        ratio = np.where(share < LOG_HALF, log_rest(share), bottom - top)
        gain = np.where(share + log_draws < -40, share + log_draws, log_rest(self.draws * ratio))
        return np.where(np.minimum(mass, top) > -np.inf, self.draws * top + gain, -np.inf)

    def slope(self, tails: Tails) -> Floats:
        return math.log(self.draws) + (self.draws - 1) * tails[self.side < 0]

    def decay(self, side: int) -> Decay:
        decay = self.inner.decay(side)
        if side == self.side or self._tails_at_infinity(side)[side > 0][0] > -np.inf:
            return decay
        return decay._replace(rate=decay.rate * self.draws)


class Tilted(Reranked):
    def __init__(self, inner: Node, log_shares: Floats) -> None:
        super().__init__(inner)
        self.shares, self.slices = MassTable(log_shares), len(log_shares)
        used = np.flatnonzero(log_shares > -np.inf)
        if used[0] > 0:
            self.low = float(quantiles(inner, used[:1] / self.slices)[0])
            self._tighten(-1)
        if used[-1] < self.slices - 1:
            self.high = float(quantiles(inner, (used[-1:] + 1) / self.slices)[0])

    def _position(self, tails: Tails) -> Floats:
        """In slices. An edge that is missed only by rounding would leak mass into an empty slice."""
        position = np.exp(tails[0]) * self.slices
        edge = np.rint(position)
        return np.where(abs(position - edge) < (1e-14 if self.has_atoms else 3e-16) * edge, edge, position)

    def _share(self, index: Floats) -> Floats:
        return self.shares.masses[np.clip(np.nan_to_num(index), 0, self.slices - 1).astype(np.intp)]

    def rise(self, start: Tails, end: Tails, mass: Floats) -> Floats:
        left, right = self._position(start), self._position(end)
        first, last = np.floor(left), np.ceil(right) - 1
        ends = np.logaddexp(
            self._share(first) + np.log(first + 1 - left), self._share(last) + np.log(right - last)
        )
        across = np.logaddexp(ends, self.shares.between(first + 1, last))
        within = self._share(first) + math.log(self.slices) + mass
        return np.where((first < last) & (mass > -np.inf), across, within)

    def slope(self, tails: Tails) -> Floats:
        return self._share(np.floor(self._position(tails))) + math.log(self.slices)

    def corners(self) -> Cut:
        return Cut.at(quantiles(self.inner, np.arange(1, self.slices) / self.slices))

    def decay(self, side: int) -> Decay:
        return self.inner.decay(side) if self.slope(self._tails_at_infinity(side))[0] > -np.inf else BOUNDED
