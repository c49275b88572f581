"""The learned families at every order, from one pass that lengthens the contexts a symbol at a time."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from shortlaw.fit.options import options
from shortlaw.information.contexts import (
    Level,
    Spectrum,
    context_bits,
    empty_context,
    levels,
    lone_symbols,
    weighted_from,
)
from shortlaw.language.codec import length
from shortlaw.language.primitives import CTW, DIRICHLET, KT, literal
from shortlaw.language.slots import COUNT, SHAPE
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.trees.leaves import Leaf, Leaves, cheapest

_CONCENTRATIONS = np.geomspace(1e-6, 1e3, 28)
_ALWAYS_WEIGHTED, _PATIENCE, _WEIGHTED_EVERY = 24, 3, 16
"""`ctw` is scored at each depth up to the first, within the second of its best, and at steps of the third."""
_CONCENTRATION_BITS = 8
"""About what the constant of a `dirichlet` takes, before it is chosen."""
_ROWS_A_NOVELTY = 3
"""No higher order is tried once one row in so many has a symbol that is new in its context."""
_WORK_A_LEVEL, _WORK_A_ROW, _WORK_A_CONTEXT, _WORK_A_COUNT, _WORK_OF_OPTIONS = 330.0, 0.045, 0.06, 1.0, 400.0
_WORK_A_BLEND, _WORK_A_BLENDED_CONTEXT = 12.0, 0.04


@lru_cache(maxsize=4096)
def _order_bits(order: int) -> int:
    return length(literal(order), COUNT)


@dataclass
class Orders:
    """For some rows, by order. `ctw` is off by a few bits, since here the first rows teach it."""

    leaves: Leaves
    markov: list[Leaf] = field(default_factory=list)
    weighted: list[Leaf] = field(default_factory=list)
    is_cut_short: bool = False
    _spectra: list[tuple[Spectrum, float]] = field(default_factory=list)
    """Each with the bits of the rows that are in none of its contexts."""
    _tuned: list[float] = field(default_factory=list)
    """The total of each order at the best of a few concentrations."""

    @staticmethod
    def of(leaves: Leaves, rows: Integers, deepest: int, allowance: float = math.inf) -> "Orders":
        found, sample, meter = Orders(leaves), leaves.sample, leaves.scorer.meter
        if deepest:
            tree = levels(sample.padded, sample.size + 1, rows, deepest)
        else:
            tree = iter([empty_context(sample.counts(rows).astype(np.int64))])
        seen_levels, owns, limit = list[Level](), list[Floats](), meter.work + allowance
        for order, level in enumerate(tree):
            seen_levels.append(level)
            owns.append(context_bits(level, sample.alphabet))
            left = min(int(level.totals.sum()), len(rows))
            meter.work += _WORK_A_LEVEL + _WORK_A_ROW * left + _WORK_A_CONTEXT * len(level.counts)
            found._add(order, rows, seen_levels, owns)
            if found._is_deep_enough(seen_levels):
                break
            if meter.work > limit:
                found.is_cut_short = True
                break
        return found

    def _add(self, order: int, rows: Integers, tree: list[Level], owns: list[Floats]) -> None:
        sample, scorer, level = self.leaves.sample, self.leaves.scorer, tree[-1]
        uniform, (late, early_bits) = math.log2(sample.alphabet), sample.after(order, rows)
        surcharge = early_bits - uniform * (len(rows) - len(late))
        other_bits = lone_symbols(tree) * uniform + surcharge
        self.markov.append(self.leaves.leaf(KT(literal(order)), float(owns[-1].sum()) + other_bits))
        spectrum = Spectrum.of(level)
        self._spectra.append((spectrum, other_bits))
        bits = len(DIRICHLET.codeword) + _CONCENTRATION_BITS + _order_bits(order)
        self._tuned.append(
            spectrum.bits(_CONCENTRATIONS, sample.alphabet).min() + other_bits + scorer.penalty * bits
        )
        scorer.meter.work += _WORK_A_COUNT * (len(spectrum.totals[0]) + len(spectrum.counts[0]))
        # Weighting goes through every level again, so at great depths it is done only while it gains.
        is_gaining = order - self.weighted_depth <= _PATIENCE
        if order and (order <= _ALWAYS_WEIGHTED or is_gaining or order % _WEIGHTED_EVERY == 0):
            self.weighted.append(self.leaves.leaf(CTW(literal(order)), weighted_from(tree, owns) + surcharge))
            scorer.meter.work += _WORK_A_BLEND * order + _WORK_A_BLENDED_CONTEXT * sum(map(len, owns[:-1]))

    @property
    def weighted_depth(self) -> int:
        return int(cheapest(self.weighted).law.args[0].value) if self.weighted else 0

    @property
    def markov_order(self) -> int:
        return int(np.argmin(np.minimum([leaf.total for leaf in self.markov], self._tuned)))

    def _is_deep_enough(self, tree: list[Level]) -> bool:
        level, rows = tree[-1], int(tree[0].totals[0])
        if len(level.counts) == len(level.totals):
            return True  # Each context has one successor.
        # A chain of any higher order spends as much as `anything` on each symbol that is new in its context.
        news = len(level.counts) + lone_symbols(tree)
        least = min(cheapest(self.markov + self.weighted).total, *self._tuned)
        is_hopeless = news * math.log2(self.leaves.sample.alphabet) > least or _ROWS_A_NOVELTY * news > rows
        return is_hopeless and len(tree) - 1 > max(self.weighted_depth, self.markov_order)

    def tuned(self) -> Leaf:
        """The best `dirichlet`."""
        order, size = int(np.argmin(self._tuned)), self.leaves.sample.alphabet
        (spectrum, other_bits), grid = self._spectra[order], _CONCENTRATIONS
        for spread in (2.2, 1.07):  # Each is about the ratio of two neighbours in the grid that it refines.
            best = float(grid[spectrum.bits(grid, size).argmin()])
            grid = np.geomspace(best / spread, best * spread, len(grid))
        found = [option for option in options(SHAPE, best, best / 200) if 1e-9 < option.value < 1e9]
        bits = spectrum.bits(np.array([option.value for option in found]), size) + other_bits
        prices = self.leaves.scorer.penalty * np.array([option.bits for option in found])
        place = int(np.argmin(bits + prices))
        self.leaves.scorer.meter.work += _WORK_OF_OPTIONS
        return self.leaves.leaf(DIRICHLET(found[place].term(SHAPE), literal(order)), float(bits[place]))

    def best(self) -> Leaf:
        best = cheapest(self.markov + self.weighted)
        slack = self.leaves.scorer.penalty * _CONCENTRATION_BITS / 2
        return cheapest([best, self.tuned()]) if min(self._tuned) < best.total + slack else best
