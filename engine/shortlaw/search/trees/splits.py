"""The test that best divides some rows: `x == c` or `x < c`, with the price of its constant counted."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.options import Option, options
from shortlaw.information.contexts import ranked
from shortlaw.language.codec import length
from shortlaw.language.primitives import IF, LITERAL, literal
from shortlaw.language.slots import OPERAND, Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import nearest
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.trees.outcomes import Feature
from shortlaw.search.trees.tallies import SplitRater

_LESS, _EQUAL = IF["<"][Type.LAW], IF["=="][Type.LAW]
_BINS = 48
"""The quantiles at which a feature with many values is cut, in one pass."""
_LARGEST_TABLE = 1 << 20
"""Of counts, in entries. It bounds the memory for rating one feature."""
_MOST_NAMED = 1000
"""A feature with more values is tested only by `<`."""
_REFINED = 3
"""So many of the best rough tests get a search for a short constant."""
_USUAL_THRESHOLD_BITS = 12
"""Until then, a threshold among many values counts as at most twice this long."""
_SHORT_CONSTANT = 5
"""In bits. One that is no longer needs no such search."""
_SHORTEST_CUT = 20
"""In bits, about the least for a test and its leaf. A band must pay for two."""
_PAIRED_ROWS, _PAIRED_FEATURES = 4096, 24
"""Pairs of tests are rated on a sample of so many rows, among so many first features."""
_WORK_A_ROW, _WORK_OF_OPTIONS = 0.012, 500.0


class Split(NamedTuple):
    feature: Feature
    constant: Term
    form: str
    """One of `==`, `<` and `>`, with the feature on the left."""
    edge: int
    """The number of the value that `==` picks out, or else of the lowest value on the upper side."""
    gain: float
    """The data bits that it is expected to save."""

    @property
    def bits(self) -> int:
        primitive = _EQUAL if self.form == "==" else _LESS
        return len(primitive.codeword) + _operand_bits(self.feature.term) + _operand_bits(self.constant)

    def holds(self, rows: Integers) -> NDArray[np.bool_]:
        read = self.feature.read(rows)
        if self.form == "==":
            return np.asarray(read == self.edge)
        return read < self.edge if self.form == "<" else read >= self.edge

    def program(self, yes: Term, no: Term) -> Term:
        compared = [self.feature.term, self.constant][:: -1 if self.form == ">" else 1]
        return (_EQUAL if self.form == "==" else _LESS)(*compared, yes, no)


@lru_cache(maxsize=4096)
def _operand_bits(term: Term) -> int:
    return length(term, OPERAND)


@lru_cache(maxsize=64)
def _value_bits(values: tuple[Fraction, ...] | range) -> Floats:
    return np.array([_operand_bits(literal(value)) for value in values], float)


def _quantiles(read: Integers) -> Integers:
    return np.unique(np.sort(read)[np.linspace(0, len(read) - 1, _BINS).astype(np.int64)])


def _constants_between(feature: Feature, ends: Iterable[int]) -> tuple[float, float, Sequence[Option]]:
    """The two values with these numbers, and short constants that come close enough to lie between them."""
    low, high = (nearest(Fraction(feature.values[end])) for end in ends)
    return low, high, options(OPERAND, (low + high) / 2, (high - low) / 2.01)


@dataclass
class Splitter:
    rater: SplitRater

    def best(self, features: list[Feature]) -> Split | None:
        rough = sorted((split for feature in features for split in self._rough(feature)), key=self._loss)
        return min(map(self._refined, rough[:_REFINED]), key=self._loss, default=None)

    def _loss(self, split: Split) -> float:
        bits = split.bits
        if split.form != "==" and len(split.feature.values) > _BINS:  # Its constant is yet to be chosen.
            bits = min(bits, bits - _operand_bits(split.constant) + 2 * _USUAL_THRESHOLD_BITS)
        return self.rater.scorer.penalty * bits - split.gain

    def _rough(self, feature: Feature) -> Iterator[Split]:
        """The best test of each form, against one of the feature's own values."""
        rater, values = self.rater, feature.values
        rows, early_bits = rater.sample.after(feature.lag, rater.rows)
        read, penalty = feature.read(rows), rater.scorer.penalty
        if len(rows) < 2 or _BINS * rater.width > 16 * _LARGEST_TABLE:
            return
        is_small = len(values) <= _MOST_NAMED and len(values) * rater.width <= _LARGEST_TABLE
        if is_small and feature.term.primitive.name != "time":
            seen, bins, _ = ranked(read, len(values))
            table, prices = rater.table(bins, len(seen)), penalty * _value_bits(values)[seen]
            below = table.cumsum(axis=0)
            equal, less = np.split(
                rater.gains(np.concatenate([table, below - table]), below[-1]) - early_bits, 2
            )
            # `>` divides the rows as `<` does, but names the value below the edge.
            for form, gains, back in (("==", equal, 0), ("<", less, 0), (">", less, 1)):
                best = int(np.argmax(gains - np.roll(prices, back) * (form == "==" or len(values) <= _BINS)))
                if gains[best] > -math.inf:
                    constant = literal(values[seen[best - back]])
                    yield Split(feature, constant, form, int(seen[best]), float(gains[best]))
        elif (cut := self._cut(read, read))[1] > -math.inf:
            yield Split(feature, literal(values[cut[0]]), "<", cut[0], cut[1] - early_bits)

    def _cut(self, read: Integers, near: Integers) -> tuple[int, float]:
        """The best edge among some values, and its gain. Quantiles are tried, then those around the best."""
        edges = _quantiles(near)
        gains = self.rater.cut_gains(read, edges)
        best = int(gains.argmax())
        around = near[(near > edges[max(best - 1, 0)]) & (near < edges[min(best + 1, len(edges) - 1)])]
        found = int(edges[best]), float(gains[best])
        if len(near) <= _BINS or not 0 < len(around) < len(near) // 2 or found[1] <= 0:
            return found
        return max(found, self._cut(read, around), key=lambda cut: cut[1])

    def _refined(self, split: Split) -> Split:
        """With the short constant that serves best, which need be none of the feature's values."""
        rater, feature, values = self.rater, split.feature, split.feature.values
        if split.form == "==" or _operand_bits(split.constant) <= _SHORT_CONSTANT:
            return split
        rows, early_bits = rater.sample.after(feature.lag, rater.rows)
        read = feature.read(rows)
        ends = read[read < split.edge].max(), read[read >= split.edge].min()
        rater.scorer.meter.work += _WORK_OF_OPTIONS + _WORK_A_ROW * len(read)
        ways = []
        for option in _constants_between(feature, ends)[2]:
            constant = option.term(OPERAND)
            value = constant.value if constant.primitive is LITERAL else Fraction(option.value)
            ways += [
                (constant, "<", bisect_left(values, value)),
                (constant, ">", bisect_right(values, value)),
            ]
        edges = np.unique([split.edge, *(edge for *_, edge in ways)])
        gains = dict(zip(edges.tolist(), (rater.cut_gains(read, edges) - early_bits).tolist(), strict=True))
        rivals = [split, *(Split(feature, *way, gains[way[2]]) for way in ways)]
        return min(rivals, key=lambda rival: rater.scorer.penalty * rival.bits - rival.gain)

    def best_of_band(self, features: list[Feature]) -> Split | None:
        """Where no test gains alone: the lower edge of a band of values that stands out from both sides."""
        rater, bands = self.rater, []
        for feature in features:
            if len(feature.values) > _BINS and not feature.lag and _BINS**2 * rater.width <= _LARGEST_TABLE:
                edges = _quantiles(read := feature.read(rater.rows))
                below = rater.table(edges.searchsorted(read, side="right"), len(edges) + 1).cumsum(axis=0)
                lows, highs = np.triu_indices(len(edges), 1)
                if len(gains := rater.gains(below[highs] - below[lows], below[-1])):
                    bands.append((float(gains.max()), int(edges[highs[gains.argmax()]]), feature))
        gain, top, feature = max(bands, key=lambda band: band[0], default=(0.0, 0, features[0]))
        if gain <= rater.scorer.penalty * 2 * _SHORTEST_CUT:
            return None
        rows = rater.rows[feature.read(rater.rows) < top]
        split = Splitter(SplitRater(rater.sample, rater.scorer, rows)).best([feature])
        return split and split._replace(gain=gain)

    def best_of_pair(self, features: list[Feature]) -> Split | None:
        """Where no test gains alone: one that gains much together with another, as in an exclusive or."""
        whole, features = self.rater, features[:_PAIRED_FEATURES]
        rows = whole.sample.after(max(feature.lag for feature in features), whole.rows)[0]
        rows = rows[:: len(rows) // _PAIRED_ROWS + 1]
        if len(rows) < 8:
            return None
        rater, halves = SplitRater(whole.sample, whole.scorer, rows), []
        for feature in features:
            read = feature.read(rows)
            edge = max(int(np.sort(read)[len(read) // 2]), int(read.min()) + 1)
            if edge <= read.max():
                halves.append((Split(feature, literal(feature.values[edge]), "<", edge, 0.0), read < edge))
        best, most = None, 0.0
        for (split, first), (other, second) in combinations(halves, 2):
            gain = rater.whole_bits - float(rater.bits(rater.table(2 * first + second, 4)).sum())
            profit = gain * len(whole.rows) / len(rows) - whole.scorer.penalty * (split.bits + other.bits)
            if profit > most:
                best, most = split._replace(gain=profit), profit
        return best and self._rounded(best)

    def _rounded(self, split: Split) -> Split:
        """With the shortest constant that divides the rows alike, but for a sixteenth of them."""
        values = split.feature.values
        read = np.sort(split.feature.read(self.rater.sample.after(split.feature.lag, self.rater.rows)[0]))
        middle, reach = int(read.searchsorted(split.edge)), len(read) // 16
        ends = read.take([middle - reach - 1, middle + reach], mode="clip")
        low, high, found = _constants_between(split.feature, ends)
        for option in found:
            if low < option.value < high and option.bits < _operand_bits(split.constant):
                return split._replace(
                    constant=option.term(OPERAND), edge=bisect_left(values, Fraction(option.value))
                )
        return split
