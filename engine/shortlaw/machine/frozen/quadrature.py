"""Expectations by adaptive quadrature and summation, leaf by leaf, each in its own standard variable.

A leaf is cut into rungs that double in width away from 0, and again wherever its mass changes quickly.
Where the rungs leave the range of floats while still shrinking at a steady ratio, the rest is extrapolated.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from shortlaw.machine.frozen.logs import Floats, Mask
from shortlaw.machine.frozen.mapped import Continuous, Lattice
from shortlaw.machine.frozen.nodes import Atoms, Cut, Node, Weighted, WeightedLeaf
from shortlaw.machine.frozen.quantiles import landmarks

Integrand = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""(x, rest): the logs of the sizes of some functions at x + rest, and their signs. One row a function."""

# Lobatto's rule, since Gauss's is blind to a jump near the end of a panel. Its ends are drawn just inside.
_ORDER = 11
_LEGENDRE = np.polynomial.Legendre.basis(_ORDER - 1)
_NODES = np.concatenate([[2.0**-42 - 1], _LEGENDRE.deriv().roots().real, [1 - 2.0**-42]])
_WEIGHTS = 2 / (_ORDER * (_ORDER - 1) * _LEGENDRE(_NODES) ** 2)
_WEIGHTS[[0, -1]] = 2 / (_ORDER * (_ORDER - 1))
_MOST_SUMMED = 256
"""A run of more atoms is sampled like a density."""
_TOLERANCE = 1e-13
"""A panel is halved while that changes its sum by more than this share of all the terms' sizes."""
_MOST_ROUNDS, _MOST_POINTS = 60, 500_000
"""For one side of a leaf. After so many halvings, or so many points, its panels are taken as they stand."""
_LAST_RUNG = 1000
"""As a power of 2, it is just inside the range of floats."""


class OutOfRange(Exception):
    """Values beyond the range of floats matter to the answer."""


def expectations(node: Node, integrand: Integrand, least_log_weight: float = -math.inf) -> list[arb]:
    """The integrand is not asked about points of less weight. A sum that grows without end is infinite."""
    totals: list[list[arb]] = []
    for source in node.sources():
        if isinstance(leaf := source.leaf, Atoms):
            points = Weighted(Cut.at(leaf.x)._replace(rest=leaf.rest), leaf.table.masses, True)
            at, weights, _ = _at_root(source, points)
            live = weights > least_log_weight
            logs, signs, is_unknown = _terms(integrand, at.only(live), weights[live])
            if is_unknown.any():
                raise OutOfRange
            scale = _scale(logs)
            totals.append(_unscaled((signs * np.exp(logs - scale)).sum(axis=1), scale))
        else:
            totals += [_Side(source, *side, integrand, least_log_weight).total() for side in _sides(leaf)]
    return [sum(column, arb(0)) for column in zip(*totals, strict=True)]


def _sides(leaf: Node) -> Iterator[tuple[Continuous | Lattice, int, float]]:
    """Each with the sign of its variable, and the largest size of that."""
    assert isinstance(leaf, Continuous | Lattice)
    if isinstance(leaf, Continuous) and leaf.mirror is not None:
        yield from ((leaf, 1, 0.5), (leaf.mirror, 1, 0.5))
        return
    if leaf.base.high >= 0:
        yield leaf, 1, leaf.base.high
    if leaf.base.low < 0:
        yield leaf, -1, -leaf.base.low


def _at_root(source: WeightedLeaf, points: Weighted) -> Weighted:
    points = points._replace(weights=points.weights + source.log_weight)
    for step in source.steps:
        points = step(points)
    return points


def _terms(integrand: Integrand, at: Cut, weights: Floats) -> tuple[Floats, Floats, Mask]:
    """The logs of their sizes, their signs, and which are unknown because x overflows."""
    logs, signs = integrand(np.nan_to_num(at.x), at.rest)
    is_unknown, overflows = np.zeros(logs.shape, bool), np.isinf(at.x)
    if overflows.any():
        # A function that has levelled off by the end of the floats is taken to stay level.
        nearer = integrand(np.copysign(1e200, at.x[overflows]), at.rest[overflows])[0]
        is_unknown[:, overflows] = ~np.isclose(nearer, logs[:, overflows], rtol=0, atol=1e-12)
    return logs + weights, signs, is_unknown


def _scale(logs: Floats) -> Floats:
    largest = np.where(np.isfinite(logs), logs, -np.inf).max(axis=1, keepdims=True, initial=-np.inf)
    return np.where(largest > -np.inf, largest, 0.0)


def _unscaled(sums: Floats, scale: Floats) -> list[arb]:
    return [arb(x) * arb(log).exp().mid() for x, log in zip(sums.tolist(), scale[:, 0].tolist(), strict=True)]


class _Estimate(NamedTuple):
    """For each function and panel."""

    sums: Floats
    sizes: Floats
    """The sums of the sizes of the terms."""
    beyond: Floats
    """The same, for the terms whose x overflows."""
    is_cut_short: Mask
    """For each panel, whether it has points that overflow or are too light to ask about."""


class _Side:
    """One leaf, on one side of 0 in its variable. A panel holds the atom at its start, but not its end."""

    def __init__(
        self,
        source: WeightedLeaf,
        leaf: Continuous | Lattice,
        sign: int,
        reach: float,
        integrand: Integrand,
        least: float,
    ) -> None:
        self.source, self.leaf, self.sign, self.reach = source, leaf, sign, reach
        self.integrand, self.least = integrand, least
        self.scale: Floats | None = None
        self.points_left = _MOST_POINTS

    def _edges(self) -> tuple[Floats, Floats]:
        """Of the rungs, and of the first panels."""
        leaf, base, sign = self.leaf, self.leaf.base, self.sign
        marks = [leaf.chain.inverse(cut.x, cut.rest) for cut in self.source.marks]
        points = sign * np.concatenate([landmarks(base.tails, base.low, base.high), *marks])
        points = points[np.isfinite(points)]
        is_heavy = base.decay(sign * math.inf, sign).level < 0
        # A light tail gets 16 rungs beyond its last landmark, and a heavy one all.
        last = min(math.frexp(abs(points).max(initial=1.0))[1] + 16 + _LAST_RUNG * is_heavy, _LAST_RUNG)
        start, end = max(0.0, base.low if sign > 0 else -base.high), self.reach
        if leaf.has_atoms:
            start, end, first = max(start, sign < 0), end + 1, 0
            points = np.concatenate([np.floor(points), np.floor(points) + 1])
        else:
            first = -_LAST_RUNG if base.low == 0 else -100
        rungs = np.append(0.0, 2.0 ** np.arange(first, last + 1))
        return rungs, np.unique(np.clip(np.concatenate([rungs, points]), start, min(end, rungs[-1])))

    def total(self) -> list[arb]:
        rungs, edges = self._edges()
        start, end = edges[:-1], edges[1:]
        rough = self._estimate(start, end)
        allowed = _TOLERANCE * rough.sizes.sum(axis=1, keepdims=True)
        by_rung = np.zeros((2, len(rungs) - 1, len(allowed)))
        is_cut_short, coarse = np.zeros(len(rungs) - 1, bool), rough.sums
        for rounds_left in range(_MOST_ROUNDS, -1, -1):
            middle = np.floor(start / 2 + end / 2) if self.leaf.has_atoms else start / 2 + end / 2
            left, right = self._estimate(start, middle), self._estimate(middle, end)
            fine, sizes = left.sums + right.sums, left.sizes + right.sizes
            allowed = np.maximum(allowed, _TOLERANCE * sizes.sum(axis=1, keepdims=True))
            is_open = (abs(fine - coarse) > allowed).any(axis=0)
            is_open &= rounds_left > 0 and self.points_left > 0
            rung = np.searchsorted(rungs, start[~is_open], "right") - 1
            np.add.at(by_rung[0], rung, fine.T[~is_open])
            np.add.at(by_rung[1], rung, (left.beyond + right.beyond).T[~is_open])
            is_cut_short[rung[(left.is_cut_short | right.is_cut_short)[~is_open]]] = True
            if not is_open.any():
                break
            start, end = np.append(start[is_open], middle[is_open]), np.append(middle[is_open], end[is_open])
            coarse = np.hstack([left.sums[:, is_open], right.sums[:, is_open]])
        # The rung that touches 0 is no part of the doubling.
        is_cut_short[0] = not self.leaf.has_atoms
        totals = []
        for sums, beyond, small in zip(by_rung[0].T, by_rung[1].T, allowed[:, 0], strict=True):
            _extrapolate(sums, beyond, is_cut_short)
            if not self.leaf.has_atoms:
                _extrapolate(sums[::-1], beyond[::-1], is_cut_short[::-1])
            if beyond.sum() > 1000 * small:
                raise OutOfRange
            totals.append(sums.sum())
        assert self.scale is not None
        return _unscaled(np.array(totals), self.scale)

    def _estimate(self, start: Floats, end: Floats) -> _Estimate:
        leaf = self.leaf
        panel, u, shares = _atom_rule(start, end) if leaf.has_atoms else _density_rule(start, end)
        z = self.sign * u
        weights = leaf.base.log_density(z) + np.log(shares)
        if isinstance(leaf, Lattice):
            points = leaf.points(z, weights)
        else:
            points = Weighted(Cut(*leaf.chain.forward(z), np.ones(len(z), bool)), weights, False)
        at, weights, _ = _at_root(self.source, points)
        self.points_left -= len(z)
        live = weights > self.least
        logs, signs, is_unknown = _terms(self.integrand, at.only(live), weights[live])
        is_lost = weights > -np.inf
        is_lost[live] = is_unknown.any(axis=0)
        if self.scale is None:
            self.scale = _scale(logs)
        sizes = np.exp(logs - self.scale)
        known = np.where(is_unknown, 0.0, sizes)
        sums, sizes, beyond = (
            np.array([np.bincount(panel[live], row, len(start)) for row in terms], dtype=float)
            for terms in (signs * known, known, np.where(is_unknown, sizes, 0.0))
        )
        return _Estimate(sums, sizes, beyond, np.bincount(panel, is_lost, len(start)) > 0)


def _extrapolate(sums: Floats, beyond: Floats, is_cut_short: Mask) -> None:
    """Replaces what follows the last whole rung by a geometric series, if the rungs before it form one."""
    whole = np.flatnonzero(~is_cut_short & (sums != 0))
    last = whole[-1] if len(whole) else 0
    if last < 2 or (last + 1 < len(sums) and not is_cut_short[last + 1]):
        return
    ratio, earlier = sums[last] / sums[last - 1], sums[last - 1] / sums[last - 2]
    if ratio > 0 and abs(ratio / earlier - 1) < 1e-4:
        sums[last] = sums[last] / (1 - ratio) if ratio < 1 - 1e-10 else sums[last] * np.inf
        sums[last + 1 :] = beyond[last + 1 :] = 0.0


def _density_rule(start: Floats, end: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
    """For each point: its panel, its place and its weight."""
    half = (end - start)[:, None] / 2
    points = start[:, None] + half * (1 + _NODES)
    return np.repeat(np.arange(len(start)), _ORDER), points.ravel(), (half * _WEIGHTS).ravel()


def _atom_rule(start: Floats, end: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Every atom of a short run. Of a long one, those nearest Lobatto's points, exact for polynomials."""
    count = end - start
    is_long = count > _MOST_SUMMED
    counts = np.where(is_long, 0, count).astype(np.intp)
    panel = np.repeat(np.arange(len(start)), counts)
    points = start[panel] + (np.arange(len(panel)) - (np.cumsum(counts) - counts)[panel])
    half = count[is_long, None] / 2
    offsets = np.rint(half * (1 + _NODES) - 0.5)
    m = np.arange(_ORDER)
    # The mean of t^m over the midpoints of equal parts of [-1, 1], by the Euler-Maclaurin formula.
    means = (1 / (m + 1) - m / 24 / half**2 + 7 * m * (m - 1) * (m - 2) / 5760 / half**4) * (m % 2 == 0)
    powers = ((offsets + 0.5) / half - 1)[:, None, :] ** m[:, None]
    shares = 2 * half * np.linalg.solve(powers, means[..., None])[..., 0]
    return (
        np.append(panel, np.repeat(np.flatnonzero(is_long), _ORDER)),
        np.append(points, start[is_long, None] + offsets),
        np.append(np.ones(len(points)), shares),
    )
