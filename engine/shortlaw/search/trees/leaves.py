"""The shortest laws that learn nothing, for some rows: fixed ones, and those that echo another value."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shortlaw.data.limits import MAX_LABELS
from shortlaw.fit.hosts import BERNOULLI
from shortlaw.fit.options import Option, options, weight_options
from shortlaw.fit.rewriting import with_factor
from shortlaw.fit.tables import shortest_table
from shortlaw.language.codec import length
from shortlaw.language.primitives import ANYTHING, DIGIT, EXACTLY, MIX, SHIFT, literal
from shortlaw.language.slots import PROBABILITY
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.scoring import Scorer
from shortlaw.search.trees.outcomes import Feature, Outcomes

_MOST_ATOMS = 4
"""Up to so many outcomes, a mixture with an atom for each may stand in for a table."""
_SHORTEST_MIX, _SHORTEST_COIN, _TABLE_BITS, _WEIGHT_BITS = 23, 8, 8, 4
"""About the fewest bits of each kind of law, and of each weight in a table. They only rule out trials."""
_EM_STEPS = 12
"""For the share of an atom whose outcome the other law may give too."""
_WORK_A_LAW, _WORK_A_WEIGHT, _WORK_A_TABLE, _WORK_A_TABLE_ENTRY, _WORK_A_ROW = 40.0, 350.0, 3000.0, 15.0, 0.02


class Leaf(NamedTuple):
    law: Term
    data_bits: float
    total: float
    """With the penalty on the law's own bits."""

    def plus(self, bits: float) -> "Leaf":
        return Leaf(self.law, self.data_bits + bits, self.total + bits)


def cheapest(leaves: list[Leaf]) -> Leaf:
    return min(leaves, key=lambda leaf: leaf.total)


@lru_cache(maxsize=1024)
def _atom(value: Fraction, has_digit: bool) -> Term:
    return min([EXACTLY(literal(value)), *[DIGIT(literal(value))] * has_digit], key=length)


def entropy_bits(counts: Floats) -> float:
    seen = counts[counts > 0]
    return float(-(seen * np.log2(seen / seen.sum())).sum())


@dataclass
class Leaves:
    sample: Outcomes
    scorer: Scorer

    def leaf(self, law: Term, data_bits: float) -> Leaf:
        self.scorer.meter.work += _WORK_A_LAW
        return Leaf(law, data_bits, self.scorer.penalty * length(law) + data_bits)

    def fixed(self, counts: Floats, bound: float = math.inf) -> Leaf:
        """The best for these counts, though little is tried that cannot get below the bound."""
        sample, penalty = self.sample, self.scorer.penalty
        seen, floor = np.flatnonzero(counts), entropy_bits(counts)
        best = self.leaf(ANYTHING(), float(counts @ sample.last_resort))

        def has_room(bits: int) -> bool:
            return floor + penalty * bits <= min(best.total, bound)

        if len(seen) == 1:
            return cheapest([best, self.leaf(self._atom(seen[0]), 0.0)])
        # Among labels, a coin cannot be moved to two others than 0 and 1.
        is_coin = len(seen) == 2 and (seen[1] == 1 or not sample.data.labels)
        if is_coin and has_room(_SHORTEST_COIN):
            best = cheapest([*self._coin(counts, seen), best])
        if len(seen) > 1 and sample.size > 2 and has_room(_SHORTEST_MIX):
            best = cheapest([best, *self._spiked(counts, seen, min(best.total, bound))])
        if is_coin or len(seen) < 2:
            return best
        span = sample.data.cells[seen[-1]] - sample.data.cells[seen[0]] + 1
        if span <= MAX_LABELS and has_room(_TABLE_BITS + _WEIGHT_BITS * span):
            cells, amounts = (sample.data.cells[place] for place in seen), np.ceil(counts[seen]).astype(int)
            self.scorer.meter.work += _WORK_A_TABLE + _WORK_A_TABLE_ENTRY * span
            own = replace(sample.data, cells=tuple(cells), counts=tuple(amounts))
            if table := shortest_table(own, penalty, self.scorer.problem.max_bits):
                best = cheapest([best, self.leaf(*table)])
        return best

    def _atom(self, place: int) -> Term:
        return _atom(self.sample.values[place], self.sample.data.labels is not None)

    def _weight(self, counts: Floats, first: Floats, second: Floats, may_swap: bool) -> tuple[Option, float]:
        """The share of the first of two laws, given their masses for each count; and the data bits."""
        share, n = 0.5, counts.sum()
        for _ in range(_EM_STEPS if (first * second).any() else 1):
            share = float(counts @ (share * first / (share * first + (1 - share) * second + 1e-300)) / n)
        fine = 0.2 * math.sqrt(max(share * (1 - share), 1 / n) / n)  # A fifth of its standard error.
        found = (weight_options if may_swap else options)(PROBABILITY, min(max(share, fine), 1 - fine), fine)
        shares = np.clip([[option.value] for option in found], 0, 1)
        bits = -np.log2(np.where(counts > 0, shares * first + (1 - shares) * second, 1)) @ counts
        best = int(np.argmin(bits + self.scorer.penalty * np.array([option.bits for option in found])))
        self.scorer.meter.work += _WORK_A_WEIGHT
        return found[best], float(bits[best])

    def _mixed(self, weight: Option, first: Term, second: Term, data_bits: float) -> Leaf:
        sides = (second, first) if weight.is_complement else (first, second)
        return self.leaf(MIX(weight.term(PROBABILITY), *sides), data_bits)

    def _coin(self, counts: Floats, seen: Integers) -> Iterator[Leaf]:
        low, high = (self.sample.values[place] for place in seen)
        weight, bits = self._weight(counts[seen], np.array([0.0, 1.0]), np.array([1.0, 0.0]), False)
        coin = with_factor(high - low, BERNOULLI(weight.term(PROBABILITY)))
        yield self.leaf(SHIFT(literal(low), coin) if low else coin, bits)

    def _spiked(self, counts: Floats, seen: Integers, bound: float) -> Iterator[Leaf]:
        """An atom on the commonest outcome, beside `anything` or beside the best law for the others."""
        mode = int(counts.argmax())
        is_mode = (np.arange(len(counts)) == mode).astype(float)
        weight, bits = self._weight(counts, is_mode, 2.0**-self.sample.last_resort, True)
        yield self._mixed(weight, self._atom(mode), ANYTHING(), bits)
        if len(seen) <= _MOST_ATOMS:
            weight, bits = self._weight(counts, is_mode, 1 - is_mode, True)
            rest = self.fixed(counts * (1 - is_mode), bound - bits)
            yield self._mixed(weight, self._atom(mode), rest.law, bits + rest.data_bits)

    def copy(self, feature: Feature, rows: Integers, bound: float = math.inf) -> list[Leaf]:
        """Laws that give the feature's value, always or often."""
        sample, (rows, early_bits) = self.sample, self.sample.after(feature.lag, rows)
        guesses = feature.read(rows)
        if feature.values is not sample.values:
            places = {value: place for place, value in enumerate(sample.values)}
            guesses = np.array([places.get(Fraction(value), -1) for value in feature.values])[guesses]
        is_coin = len(feature.values) == 2 and tuple(feature.values) == (0, 1)
        atom = (BERNOULLI if is_coin else EXACTLY)(feature.term)  # A sure coin is the shorter spelling.
        return [leaf.plus(early_bits) for leaf in self.echo(atom, guesses, rows, bound - early_bits)]

    def echo(self, atom: Term, guesses: Integers, rows: Integers, bound: float) -> list[Leaf]:
        """The atom, which says these outcomes in these rows: alone, or mixed with a fixed law."""
        sample, outcomes = self.sample, self.sample.outcomes[rows]
        counts = np.bincount(
            outcomes + sample.size * (guesses == outcomes), sample.weights(rows), 2 * sample.size
        ).astype(float)
        misses, hits = np.split(counts, 2)
        self.scorer.meter.work += _WORK_A_LAW + _WORK_A_ROW * len(rows)
        if not hits.any() or not misses.any():
            return [self.leaf(atom, 0.0)] if hits.any() else []
        # A miss has at most the mass that its outcome has among the misses.
        if entropy_bits(misses) + self.scorer.penalty * (_SHORTEST_MIX + 5) > bound:
            return []
        is_hit, found = np.repeat([0.0, 1.0], sample.size), []
        # EM, for the chance that a row echoes the atom and for the law from which the others are drawn.
        shares, stay = (misses + hits) / counts.sum(), 0.5
        for _ in range(_EM_STEPS):
            drawn = misses + hits * (1 - stay) * shares / (stay + (1 - stay) * shares)
            shares, stay = drawn / drawn.sum(), max(1 - drawn.sum() / counts.sum(), 1e-9)
        if stay * counts.sum() < 2:  # It explains fewer than two rows.
            return []
        weight, bits = self._weight(counts, is_hit, np.tile(2.0**-sample.last_resort, 2), True)
        found.append(self._mixed(weight, atom, ANYTHING(), bits))
        if (other := self.fixed(drawn)).law != ANYTHING():
            weight, bits = self._weight(counts, is_hit, np.tile(shares, 2), True)
            found.append(self._mixed(weight, atom, other.law, bits + other.data_bits - entropy_bits(drawn)))
        return found
