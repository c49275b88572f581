"""A density, or a law on the whole numbers, seen through a chain of maps."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from flint import ctx, fmpq

from shortlaw.machine.exact.reals import LARGEST_WHOLE, ONE, End, as_float, exact_end
from shortlaw.machine.exact.steps import Undecided
from shortlaw.machine.frozen.chains import Chain, Stage
from shortlaw.machine.frozen.decay import BOUNDED, Decay
from shortlaw.machine.frozen.logs import FLAT, Floats, Tails, balanced, difference
from shortlaw.machine.frozen.nodes import Cut, Node, Weighted, WeightedLeaf
from shortlaw.machine.frozen.standard import Counts, Standard

_GAUSS = ((0.5 - math.sqrt(0.15), 5 / 18), (0.5, 8 / 18), (0.5 + math.sqrt(0.15), 5 / 18))


class Continuous(Node):
    has_atoms = False

    def __init__(self, base: Standard, chain: Chain, is_mirror: bool = False) -> None:
        self.base, self.chain = base, chain
        self.low, self.high = sorted(as_float(chain.exact(exact_end(z))) for z in (base.low, base.high))
        self.mirror: Continuous | None = None
        """For a beta or a uniform law, the same law in terms of 1 - z, which has the digits near 1."""
        if base.family.name in ("beta", "uniform") and not is_mirror:
            numbers = base.numbers[::-1] if base.family.name == "beta" else base.numbers
            other = Standard(base.family, numbers, base.arithmetic)
            self.mirror = Continuous(other, chain.after(Stage("affine", -ONE, ONE)), is_mirror=True)
        self._straight: list[tuple[int, float, float]] = []
        """The log of a power law has a tail that is straight in logs, and outlasts the range of z.

        Each entry is a side, where that stretch starts, and its rate.
        """
        if [stage.kind for stage in chain.stages if stage.kind != "affine"] == ["log"]:
            for end, heading in ((base.low, -1), (base.high, 1)):
                side = heading * chain.direction
                z = np.clip([end], -1e200, 1e200) if end else np.array([1e-200])
                start, decay = float(chain.forward(z)[0][0]), self.decay(side)
                if end in (0, -math.inf, math.inf) and decay[:2] == (0, 1) and math.isfinite(start):
                    self._straight.append((side, start, decay.rate))

    def _within_reach(self, cut: Cut) -> tuple[Cut, Floats]:
        """The cut, drawn in to the start of a straight tail, and how far each log tail falls from there."""
        falls = np.zeros((2, len(cut.x) if self._straight else 1))
        for side, start, rate in self._straight:
            excess = np.maximum(side * (cut.x - start), 0.0)
            falls[int(side > 0)] = np.where(excess > 0, rate * (excess + side * cut.rest), 0.0)
            cut = Cut(np.where(excess > 0, start, cut.x), np.where(excess > 0, 0.0, cut.rest), cut.after)
        return cut, falls

    def _pinned(self, z: Floats, cut: Cut) -> Floats:
        """The float nearest to an end of the range stands for that end."""
        ends = (self.base.low, self.base.high)[:: self.chain.direction]
        for x, end in zip((self.low, self.high), ends, strict=True):
            if math.isfinite(x) and math.isfinite(end) and self.low < self.high:
                z = np.where((cut.x == x) & (cut.rest == 0), end, z)
        return z

    def tails(self, cut: Cut) -> Tails:
        if not self._straight:
            return self._tails(cut)
        cut, falls = self._within_reach(cut)
        lower, upper = self._tails(cut)
        return balanced(lower - falls[0], upper - falls[1])

    def _tails(self, cut: Cut) -> Tails:
        z = self._pinned(self.chain.inverse(cut.x, cut.rest), cut)
        if self.mirror is None:
            lower, upper = self.base.tails(z)[:: self.chain.direction]
            return lower, upper
        tails, is_near = np.empty((2, len(z))), z <= 0.5
        tails[:, is_near] = self.base.tails(z[is_near])[:: self.chain.direction]
        tails[:, ~is_near] = self.mirror.tails(cut.only(~is_near))
        return tails[0], tails[1]

    def density(self, at: Cut) -> Floats:
        at, falls = self._within_reach(at)
        logs = self._density(at) - falls.sum(axis=0)
        if (is_unclear := np.isnan(logs) & (at.x == 0)).any():
            # A root or a power meets 0 / 0 at 0, where the density is its limit from inside.
            near, nearer = self._density(Cut.at(np.array([1e-40, 1e-50]) * (1 if self.high > 0 else -1)))
            logs[is_unclear] = nearer if abs(nearer - near) < 1e-9 else (nearer - near) * np.inf
        return np.where((self.low <= at.x) & (at.x <= self.high) & ~np.isnan(logs), logs, -np.inf)

    def _density(self, at: Cut) -> Floats:
        z, slope = self.chain.inverse_with_slope(at.x, at.rest)
        z = np.clip(self._pinned(z, at), self.base.low, self.base.high)
        logs = self.base.log_density(z) - slope
        if self.mirror is not None:
            logs[z > 0.5] = self.mirror.density(at.only(z > 0.5))
        return logs

    def between(self, start: Cut, end: Cut) -> Floats:
        mass, cancels = difference(self.tails(start), self.tails(end))
        width = (end.x - start.x) + (end.rest - start.rest)
        if (narrow := cancels & (width > 0) & (width < np.inf)).any():
            (x, rest, after), span = start.only(narrow), width[narrow]
            logs = np.array([self.density(Cut(x, rest + t * span, after)) for t, _ in _GAUSS])
            mean = np.logaddexp.reduce(logs + np.log([[weight] for _, weight in _GAUSS]))
            is_flat = (np.ptp(logs, axis=0) < FLAT) | (mass[narrow] == -np.inf)
            mass[narrow] = np.where(is_flat, mean + np.log(span), mass[narrow])
        return np.where(width <= 0, -np.inf, mass)

    def decay(self, side: int) -> Decay:
        return self.chain.decay(side, self.base.decay)


class Rounded:
    """The whole number nearest to a law's value. It answers as `Counts` does."""

    def __init__(self, inner: Node) -> None:
        self.inner = inner
        self.low, self.high = (float(np.floor(x + 0.5)) for x in (inner.low, inner.high))
        if self.high - 0.5 == inner.high and self.log_density(np.array([self.high]))[0] == -np.inf:
            self.high -= 1

    @staticmethod
    def _edge(k: Floats, half: float) -> Cut:
        is_small = abs(k) < LARGEST_WHOLE / 2
        return Cut(np.where(is_small, k + half, k), np.where(is_small, 0.0, half), ~is_small & (half > 0))

    def tails(self, k: Floats) -> Tails:
        return self.inner.tails(self._edge(k, 0.5))

    def between(self, first: Floats, last: Floats) -> Floats:
        total, some = np.full(len(first), -np.inf), first <= last
        total[some] = self.inner.between(self._edge(first[some], -0.5), self._edge(last[some], 0.5))
        return total

    def log_density(self, k: Floats) -> Floats:
        return self.between(k, k)

    def decay(self, point: End, heading: int) -> Decay:
        return self.inner.decay(heading) if isinstance(point, float) else BOUNDED


class Lattice(Node):
    """Atom k stands at the float nearest to the chain's value at k."""

    has_atoms = True

    def __init__(self, base: Counts | Rounded, chain: Chain) -> None:
        self.base, self.chain = base, chain
        self.low, self.high = sorted(as_float(chain.exact(exact_end(k))) for k in (base.low, base.high))
        self.cost = base.inner.cost if isinstance(base, Rounded) else 1
        self._ratio: tuple[float, float, float] | None = None
        if (stage := chain.affine) and isinstance(stage.factor, fmpq) and isinstance(stage.offset, fmpq):
            below = stage.factor.q.lcm(stage.offset.q)
            wholes = [int(x) for x in ((stage.factor * below).p, (stage.offset * below).p, below)]
            if max(map(abs, wholes)) < LARGEST_WHOLE:
                self._ratio = float(wholes[0]), float(wholes[1]), float(wholes[2])

    def places(self, k: Floats) -> Floats:
        """Where these atoms stand."""
        if self._ratio is None:
            x, is_rough = self.chain.forward(k)[0].copy(), np.ones(len(k), bool)
        else:
            # One division of exact whole numbers rounds correctly.
            step, start, below = self._ratio
            x, is_rough = (step * k + start) / below, abs(step * k) + abs(start) >= LARGEST_WHOLE
        if (is_rough := is_rough & (abs(k) < LARGEST_WHOLE)).any():
            wholes, first, back = np.unique(k[is_rough], return_index=True, return_inverse=True)
            exact = x[is_rough][first]
            with ctx.workprec(self.chain.arithmetic.meter.precision):
                for i, whole in enumerate(wholes.tolist()):
                    with suppress(Undecided):
                        exact[i] = as_float(self.chain.exact(fmpq(int(whole))))
            x[is_rough] = exact[back]
        return x

    def points(self, k: Floats, weights: Floats) -> Weighted:
        """For a sum, in which only the atoms that weigh over e^-9, or are cheap, get their exact places."""
        rough, rest = self.chain.forward(k)
        is_cheap = abs(k) < (2**32 if self._ratio else 2**10)
        x, matters = rough.copy(), (is_cheap | (weights > -9)) & np.isfinite(rough)
        x[matters] = self.places(k[matters])
        return Weighted(
            Cut(x, np.where(matters, rest + (rough - x), rest), np.ones(len(k), bool)), weights, True
        )

    def sources(self) -> Iterator[WeightedLeaf]:
        if not (isinstance(self.base, Rounded) and self.base.inner.has_atoms):
            yield WeightedLeaf(self)
            return
        # Rounded atoms fill the lattice unevenly, so a sum runs over them as they were before.
        for source in self.base.inner.sources():
            yield source._replace(
                steps=(*source.steps, self._round), returns=(self._unround, *source.returns)
            )

    def _round(self, points: Weighted) -> Weighted:
        below = np.floor(points.at.x)
        return self.points(below + (points.at.x - below >= 0.5), points.weights)

    def _unround(self, marks: Cut) -> Cut:
        k = np.rint(self.chain.inverse(marks.x, marks.rest))
        return Cut.at(np.append(k - 0.5, k + 0.5))

    def _last_before(self, cut: Cut) -> Floats:
        """The largest k on the side of the cut where k is small."""
        z = self.chain.inverse(cut.x, np.zeros_like(cut.x))
        k, last = np.clip(np.rint(z), self.base.low, self.base.high), np.floor(z)
        rough = self.chain.forward(k)[0]
        is_close = (abs(z - k) < 1e-9 + 1e-13 * abs(k)) | (abs(rough - cut.x) <= 1e-14 * abs(rough))
        if (is_close := is_close & np.isfinite(k) & np.isfinite(rough)).any():
            (x, _, after), k = cut.only(is_close), k[is_close]
            atoms = self.places(k)
            is_below = (atoms < x) | ((atoms == x) & after)
            last[is_close] = k - (is_below != (self.chain.direction > 0))
        return last

    def tails(self, cut: Cut) -> Tails:
        lower, upper = self.base.tails(self._last_before(cut))[:: self.chain.direction]
        return lower, upper

    def between(self, start: Cut, end: Cut) -> Floats:
        before, last = (self._last_before(cut) for cut in (start, end)[:: self.chain.direction])
        # Among vast numbers, adding 1 changes nothing.
        is_point = (start.x == end.x) & end.after & ~start.after & (abs(last) >= LARGEST_WHOLE)
        is_some = (before < last) | (is_point & np.isfinite(last))
        return np.where(is_some, self.base.between(before + 1, last), -np.inf)

    def decay(self, side: int) -> Decay:
        return self.chain.decay(side, self.base.decay)
