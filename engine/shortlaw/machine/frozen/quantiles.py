"""Inverts a distribution function by searching the floats themselves, so that it lands exactly on atoms."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shortlaw.machine.frozen.logs import LOG_HALF, Floats, Mask, Tails
from shortlaw.machine.frozen.nodes import Cut, Node

_Ranks = NDArray[np.int64]
_TailsAt = Callable[[Floats], Tails]

_MANY = 4096
_SAMPLED = 512
_SECANT_ROUNDS = 8
_EPSILON = 2.0**-52
_LANDMARKS = np.concatenate([np.log(np.arange(1, 9) / 16), -(2.0 ** np.arange(2, 12))])


def _rank(x: Floats) -> _Ranks:
    """Numbers the floats in order."""
    return np.where(x < 0, -1, 1) * abs(x).view(np.int64)


def _float(rank: _Ranks) -> Floats:
    return np.copysign(abs(rank).view(np.float64), rank)


def first_reaching(tails: _TailsAt, low: float, high: float, target: Floats, is_upper: Mask) -> Floats:
    """The least float from low to high whose lower tail is at least the target, or upper tail at most."""
    ends = _rank(np.array([low, high]))
    left, right = np.full(len(target), ends[0] - 1), np.full(len(target), ends[1])
    short, over = np.full(len(target), -np.inf), np.full(len(target), np.inf)

    def probe(which: NDArray[np.intp], ranks: _Ranks) -> None:
        is_new = (left[which] < ranks) & (ranks < right[which])
        which, ranks = which[is_new], ranks[is_new]
        if len(which):
            lower, upper = tails(_float(ranks))
            gap = np.where(is_upper[which], target[which] - upper, lower - target[which])
            reaches = gap >= 0
            right[which[reaches]], over[which[reaches]] = ranks[reaches], gap[reaches]
            left[which[~reaches]], short[which[~reaches]] = ranks[~reaches], gap[~reaches]

    if len(target) > _MANY:
        # The answers to a sample of the targets bracket all the others, and settle those inside a jump.
        order = np.argsort(np.where(is_upper, -target, target + 2 * LOG_HALF))
        chosen = order[np.linspace(0, len(order) - 1, _SAMPLED).astype(int)]
        found = _rank(first_reaching(tails, low, high, target[chosen], is_upper[chosen]))
        grid = np.unique(np.clip([found - 1, found], *ends))
        lower, upper = tails(_float(grid))
        lower, upper = np.maximum.accumulate(lower), np.minimum.accumulate(upper)
        place = np.where(is_upper, np.searchsorted(-upper, -target), np.searchsorted(lower, target))
        for ranks, gaps, index in ((left, short, place - 1), (right, over, place)):
            known = (index >= 0) & (index < len(grid))
            index, goal = index[known], target[known]
            ranks[known] = grid[index]
            gaps[known] = np.where(is_upper[known], goal - upper[index], lower[index] - goal)
    rounds = 0
    while len(which := np.flatnonzero(left + 1 < right)):
        half = (right[which] >> 1) - (left[which] >> 1)
        if len(target) > _MANY and rounds < _SECANT_ROUNDS:
            share = np.nan_to_num(short[which] / (short[which] - over[which]), nan=0.5)
            step = (half * share).astype(np.int64)
            guess, margin = left[which] + step + step, np.maximum(half >> min(6 + 4 * rounds, 12), 1)
            probe(which, np.maximum(guess - margin, left[which] + 1))
            probe(which, np.minimum(guess + margin, right[which] - 1))
            which = which[(right[which] >> 1) - (left[which] >> 1) > half >> 2]
        probe(which, (left[which] >> 1) + (right[which] >> 1) + (left[which] & right[which] & 1))
        rounds += 1
    return _float(right)


def landmarks(tails: _TailsAt, low: float, high: float) -> Floats:
    """Quantiles that show where a law keeps its mass, far into both tails."""
    is_upper = np.repeat([False, True], len(_LANDMARKS))
    points = first_reaching(tails, low, high, np.tile(_LANDMARKS, 2), is_upper)
    return np.unique(points[np.isfinite(points)])


def quantiles(node: Node, q: Floats, from_above: bool = False) -> Floats:
    """The generalised inverse of the lower tail, or of the upper, for q strictly between 0 and 1."""
    is_upper, small = (q > 0.5) != from_above, np.minimum(q, 1 - q)
    target = np.log(small)
    # A level that is reached but for rounding counts as reached, or a whole jump or gap would be skipped.
    slack = _EPSILON * (1 - target) * (128 if node.has_atoms else 1)
    if node.has_atoms:
        slack += np.where(q > 0.5, np.log1p(_EPSILON / 4 / small), 0.0)
    x = first_reaching(
        node.tails_after, node.low, node.high, target + np.where(is_upper, slack, -slack), is_upper
    )
    # Many floats share one value of a tail. Among them 0, or a short decimal, is the likely truth.
    unit = 10.0 ** np.clip(11 - np.floor(np.log10(abs(x))), 0, 22)
    short, at_zero = np.rint(x * unit) / unit, node.tails_after(np.zeros(1))
    if node.density(Cut.at(np.zeros(1)))[0] > -np.inf:
        short[abs(np.where(is_upper, at_zero[1], at_zero[0]) - target) <= 2 * slack] = 0.0
    which = np.flatnonzero((short != x) & ((short == 0) | (abs(short - x) < 1e-13 * abs(x))))
    lower, upper = node.tails_after(short[which])
    fits = abs(np.where(is_upper[which], upper, lower) - target[which]) <= 2 * slack[which]
    fits &= (node.atom(x[which]) == -np.inf) & (node.density(Cut.at(short[which])) > -np.inf)
    x[which[fits]] = short[which[fits]]
    return x
