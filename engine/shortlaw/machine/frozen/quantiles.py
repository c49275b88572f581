"""Inverts a distribution function by searching the floats themselves, so that it lands exactly on atoms."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shortlaw.machine.frozen.logs import LOG_HALF, Floats, Mask, Tails
from shortlaw.machine.frozen.nodes import Cut, Node

_Ranks = NDArray[np.int64]
_Places = NDArray[np.intp]
_TailsAt = Callable[[Floats], Tails]

_MANY, _SAMPLED = 2048, 512
"""Of more than so many targets, so many are found first, and bracket the others."""
_PINCHES = (7, 13, 10, 12, 12, 12)
"""How many bits each round of interpolation tries to take off a bracket."""
_STRAIGHT = 1e-7
"""Across a smaller rise of the log tail, a straight line is right to the last digit."""
_EPSILON = math.ulp(1.0)
_LANDMARKS = np.concatenate([np.log(np.arange(1, 9) / 16), -(2.0 ** np.arange(2, 12))])


def _rank(x: Floats) -> _Ranks:
    """Numbers the floats in order."""
    return np.where(x < 0, -1, 1) * abs(x).view(np.int64)


def _float(rank: _Ranks) -> Floats:
    return np.copysign(abs(rank).view(np.float64), rank)


class _Brackets:
    """For each target, the ranks of a float that falls short of it and of one that reaches it."""

    def __init__(self, tails: _TailsAt, low: float, high: float, target: Floats, is_upper: Mask) -> None:
        self.tails, self.low, self.high, self.target, self.is_upper = tails, low, high, target, is_upper
        self.ends = _rank(np.array([low, high]))
        self.left, self.right = np.full(len(target), self.ends[0] - 1), np.full(len(target), self.ends[1])
        self.short, self.over = np.full(len(target), -np.inf), np.full(len(target), np.inf)

    def open(self) -> _Places:
        return np.flatnonzero(self.left + 1 < self.right)

    def _record(self, which: _Places, ranks: _Ranks, lower: Floats, upper: Floats) -> None:
        gap = np.where(self.is_upper[which], self.target[which] - upper, lower - self.target[which])
        reaches = gap >= 0
        self.right[which[reaches]], self.over[which[reaches]] = ranks[reaches], gap[reaches]
        self.left[which[~reaches]], self.short[which[~reaches]] = ranks[~reaches], gap[~reaches]

    def _probe(self, which: _Places, ranks: _Ranks) -> None:
        is_new = (self.left[which] < ranks) & (ranks < self.right[which])
        if is_new.any():
            self._record(which[is_new], ranks[is_new], *self.tails(_float(ranks[is_new])))

    def halve(self, which: _Places) -> None:
        left, right = self.left[which], self.right[which]
        self._probe(which, (left >> 1) + (right >> 1) + (left & right & 1))

    def start_from_sample(self) -> None:
        """The answers to some of the targets bracket all the others, and settle those inside a jump."""
        target, is_upper = self.target, self.is_upper
        order = np.argsort(np.where(is_upper, -target, target + 2 * LOG_HALF))
        chosen = order[np.linspace(0, len(order) - 1, _SAMPLED).astype(int)]
        found = _rank(first_reaching(self.tails, self.low, self.high, target[chosen], is_upper[chosen]))
        grid = np.unique(np.clip([found - 1, found], *self.ends))
        lower, upper = self.tails(_float(grid))
        lower, upper = np.maximum.accumulate(lower), np.minimum.accumulate(upper)
        place = np.where(is_upper, np.searchsorted(-upper, -target), np.searchsorted(lower, target))
        for index in (place - 1, place):
            which = np.flatnonzero((index >= 0) & (index < len(grid)))
            self._record(which, grid[index[which]], lower[index[which]], upper[index[which]])

    def _crossing(self, which: _Places) -> _Ranks:
        """The first float at which the line through both ends reaches the target."""
        share = self.short[which] / (self.short[which] - self.over[which])
        left, right = _float(self.left[which]), _float(self.right[which])
        step = share * (right - left)
        ranks = _rank(np.nan_to_num(left + step))
        return np.where((left + step) - left < step, ranks + 1, ranks)

    def pinch(self, which: _Places, bits: int) -> None:
        """Probes just either side of the crossing, and halves the brackets where that gains little."""
        half = (self.right[which] >> 1) - (self.left[which] >> 1)
        guess, margin = self._crossing(which), np.maximum(half >> bits, 1)
        self._probe(which, guess - margin)
        self._probe(which, guess + margin)
        self.halve(which[(self.right[which] >> 1) - (self.left[which] >> 1) > half >> 2])

    def close_straight(self, node: Node) -> None:
        """Takes the crossing where a bracket is so short, and so free of atoms and gaps, that it is exact."""
        which = self.open()
        which = which[self.over[which] - self.short[which] < _STRAIGHT]
        ranks, width = self._crossing(which), _float(self.right[which]) - _float(self.left[which])
        rise = np.exp(node.density(Cut.at(_float(ranks))) - self.target[which]) * width
        fits = abs(rise - (self.over[which] - self.short[which])) < 2e-14 - 1e-15 * self.target[which]
        self.right[which[fits]] = self.left[which[fits]] = ranks[fits]


def first_reaching(
    tails: _TailsAt, low: float, high: float, target: Floats, is_upper: Mask, node: Node | None = None
) -> Floats:
    """The least float from low to high whose lower tail is at least the target, or upper tail at most.

    Many targets are found sooner given the node whose tails these are.
    """
    brackets = _Brackets(tails, low, high, target, is_upper)
    if node is not None and len(target) > _MANY:
        brackets.start_from_sample()
        for bits in _PINCHES:
            brackets.pinch(brackets.open(), bits)
            brackets.close_straight(node)
    while len(which := brackets.open()):
        brackets.halve(which)
    return _float(brackets.right)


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
    eased = target + np.where(is_upper, slack, -slack)
    x = first_reaching(node.tails_after, node.low, node.high, eased, is_upper, node)
    # Many floats share one value of a tail. Among them 0, or a short decimal, is the likely truth.
    unit = 10.0 ** np.clip(8 - np.floor(np.log10(abs(x))), 0, 22)
    short, at_zero = np.rint(x * unit) / unit, node.tails_after(np.zeros(1))
    if node.density(Cut.at(np.zeros(1)))[0] > -np.inf:
        short[abs(np.where(is_upper, at_zero[1], at_zero[0]) - target) <= 2 * slack] = 0.0
    which = np.flatnonzero((short != x) & ((short == 0) | (abs(short - x) < 1e-11 * abs(x))))
    lower, upper = node.tails_after(short[which])
    fits = abs(np.where(is_upper[which], upper, lower) - target[which]) <= 2 * slack[which]
    fits &= (node.atom(x[which]) == -np.inf) & (node.density(Cut.at(short[which])) > -np.inf)
    x[which[fits]] = short[which[fits]]
    return x
