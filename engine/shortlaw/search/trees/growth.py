"""Grows a tree of tests a little past where it pays, then prunes it by the real lengths of its parts."""

import heapq
import math
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count

from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.scoring import Scorer
from shortlaw.search.trees.leaves import Leaf, Leaves, cheapest, entropy_bits
from shortlaw.search.trees.orders import Orders
from shortlaw.search.trees.outcomes import Feature, Outcomes
from shortlaw.search.trees.splits import Split, Splitter
from shortlaw.search.trees.tallies import SplitRater

_DEEPEST_TEST = 120
"""Well within the nesting that a program's text may have."""
_SHORTEST_SPLIT, _SHORTEST_LEAF = 16, 8
"""In bits: about the least that a test adds to a program, and that one more law does."""
_MOST_LOSSES, _LEAST_GAIN = 2, 2.0
"""Tests that do not pay may follow each other so often, if each saves this many data bits."""
_DEEPEST_PAIR = 2
"""Pairs of tests are many, so they are tried only down to this depth."""
_SCREENED_ROWS, _SCREENED_REACH = 20_000, 64
"""On so many first rows, each lag and period up to this one is rated."""
_NEAR_LAGS, _FAR_LAGS, _PERIODS = 8, 4, 3
"""Tests may read the first lags, and so many of the best rated other lags and periods."""
_MOST_COPIED = 1000
"""No leaf copies a feature that has more values."""


class Style(StrEnum):
    SUFFIX = "suffix"
    """Each test reads the latest symbol that is still unknown, as in a classical context tree."""
    FREE = "free"
    CHAINS = "chains"
    """Tests are rated by what they add to a Markov chain, so that a chain stands on each side."""


@dataclass
class _Node:
    rows: Integers
    counts: Floats
    depth: int
    losses: int
    order: int
    """How far back the best learned family looks."""
    hope: float
    """The data bits that looking back is known to save."""
    plain: list[Leaf] = field(default_factory=list)
    looking_back: list[Leaf] = field(default_factory=list)
    split: Split | None = None
    early_bits: float = 0.0
    children: list["_Node"] = field(default_factory=list)


def features_of(sample: Outcomes, scorer: Scorer, deepest: int) -> list[Feature]:
    """Of far lags and of periods, only those on which the first rows depend most."""
    if not sample.data.ordered:
        return sample.inputs()
    rater, n = SplitRater(sample, scorer, sample.every[:_SCREENED_ROWS]), len(sample.every)
    near, reach = min(max(deepest, _NEAR_LAGS), _SCREENED_REACH, n // 2), min(_SCREENED_REACH, n // 3)
    others = sorted({*range(2, reach + 1), *sample.echoes} - {1})
    far = sorted((sample.lagged(lag) for lag in others if lag > near), key=rater.dependence)[::-1][:_FAR_LAGS]
    periods = sorted(others, key=lambda period: -rater.dependence(sample.phase(period, _SCREENED_ROWS)))
    lags = map(sample.lagged, range(1, near + 1))
    return [*sample.inputs(), *lags, sample.time(), *map(sample.phase, periods[:_PERIODS]), *far]


class Grower:
    def __init__(
        self, sample: Outcomes, scorer: Scorer, style: Style, deepest: int, passed_over: tuple[Term, ...]
    ) -> None:
        """The first test reads none of `passed_over`."""
        self.passed_over = passed_over
        self.sample, self.scorer, self.style, self.deepest = sample, scorer, style, deepest
        self.leaves = Leaves(sample, scorer)
        self.features = [] if style is Style.SUFFIX else features_of(sample, scorer, deepest)
        self.root = self._node(sample.every, 0, 0, deepest)

    def grow(self, allowance: float) -> bool:
        """The most promising test goes first. Returns whether the allowance left any undone."""
        limit, ties = self.scorer.meter.work + allowance, count()
        waiting: list[tuple[float, int, _Node]] = []
        newest = [self.root]
        while True:
            for node in newest:
                if node.split:
                    heapq.heappush(waiting, (-max(node.split.gain, node.hope), next(ties), node))
            if not waiting or self.scorer.meter.work > limit:
                return bool(waiting)
            newest = self._divide(heapq.heappop(waiting)[2])

    def _divide(self, node: _Node) -> list[_Node]:
        assert node.split is not None
        rows, node.early_bits = self.sample.after(node.split.feature.lag, node.rows)
        holds, node.rows = node.split.holds(rows), rows[:0].copy()
        losses = node.losses + 1 if node.split.gain < self._price(node.split.bits) else 0
        deepest = min(self.deepest, node.order + 2)
        if holds.any() and not holds.all():
            node.children = [
                self._node(rows[side], node.depth + 1, losses, deepest) for side in (holds, ~holds)
            ]
        return node.children

    def _price(self, test_bits: int) -> float:
        return self.scorer.penalty * (test_bits + _SHORTEST_LEAF)

    def _node(self, rows: Integers, depth: int, losses: int, deepest: int) -> _Node:
        sample, counts = self.sample, self.sample.counts(rows)
        has_room = entropy_bits(counts) > self._price(_SHORTEST_SPLIT) / 2
        orders = Orders.of(self.leaves, rows, deepest * has_room)
        order = max(orders.markov_order, orders.weighted_depth)
        hope = orders.markov[0].data_bits - min(leaf.data_bits for leaf in orders.markov + orders.weighted)
        node = _Node(rows, counts, depth, losses, order, hope)
        if sample.can_learn:
            node.plain, node.looking_back = [orders.markov[0]], [orders.best()]
        if has_room and depth < _DEEPEST_TEST:
            node.split = self._split(node, orders.markov_order if self.style is Style.CHAINS else 0)
        feature = node.split and node.split.feature
        if feature and len(feature.values) <= _MOST_COPIED and set(feature.values) >= set(sample.values):
            node.looking_back += self.leaves.copy(feature, rows, orders.markov[0].total)
        return node

    def _split(self, node: _Node, order: int) -> Split | None:
        splitter = Splitter(SplitRater(self.sample, self.scorer, node.rows, order))
        has_hope = self.style is not Style.CHAINS and node.hope > self._price(_SHORTEST_SPLIT)
        if self.style is Style.SUFFIX:
            splits = (splitter.best([self.sample.lagged(lag)]) for lag in range(1, self.deepest + 1))
            split = next(filter(None, splits), None)
            return split if split and (has_hope or split.gain > _LEAST_GAIN) else None
        features = [one for one in self.features if node.depth or one.term not in self.passed_over]
        if not features:
            return None
        split = splitter.best(features)
        if split and split.gain > self._price(split.bits):
            return split
        if not order and (band := splitter.best_of_band(features)):
            return band
        if not order and node.depth <= _DEEPEST_PAIR and (paired := splitter.best_of_pair(features)):
            return paired
        is_worth_a_look = split and node.losses < _MOST_LOSSES and split.gain > _LEAST_GAIN
        return split if is_worth_a_look else None

    def pruned(self, node: _Node | None = None) -> tuple[Leaf, Leaf]:
        """The shortest trees within the grown one: with leaves that do not look back, and with any."""
        node = node or self.root
        plain, others = list(node.plain), list(node.looking_back)
        if node.split and node.children:
            for found, yes, no in zip((plain, others), *map(self.pruned, node.children), strict=True):
                total = self.scorer.penalty * node.split.bits + yes.total + no.total
                tree = Leaf(node.split.program(yes.law, no.law), yes.data_bits + no.data_bits, total)
                found.append(tree.plus(node.early_bits))
        # Fixed laws are slow to find, so they come last, when the bound is tight.
        fixed = self.leaves.fixed(node.counts, min((leaf.total for leaf in plain), default=math.inf))
        return cheapest([fixed, *plain]), cheapest([fixed, *plain, *others])
