"""Counts of outcomes in the parts of some rows, and what dividing the rows so would save."""

import math

import numpy as np

from shortlaw.information.contexts import log_rising, ranked
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.scoring import Scorer
from shortlaw.search.trees.outcomes import Feature, Outcomes

_WORK_A_TABLE, _WORK_A_ROW, _WORK_AN_ENTRY = 150.0, 0.012, 0.02


class SplitRater:
    """Rates ways to divide some rows, by the bits of their outcomes given the last `order` of them."""

    def __init__(self, sample: Outcomes, scorer: Scorer, rows: Integers, order: int = 0) -> None:
        self.sample, self.scorer, self.rows = sample, scorer, rows
        contexts, count = np.zeros(len(rows), np.int64), 1
        for lag in range(1, order + 1):
            keys = contexts * (sample.size + 1) + sample.padded[rows - lag]
            distinct, contexts, _ = ranked(keys, count * (sample.size + 1))
            count = len(distinct)
        pairs, self.columns, _ = ranked(contexts * sample.size + sample.outcomes[rows], count * sample.size)
        self.width, self.starts = len(pairs), np.flatnonzero(np.diff(pairs // sample.size, prepend=-1))
        self.concentration = 1 / len(np.unique(pairs % sample.size))
        whole = np.bincount(self.columns, sample.weights(rows)).astype(np.int64)
        self.whole_bits = float(self.bits(whole[None])[0])
        scorer.meter.work += (order + 1) * (_WORK_A_TABLE + 2 * _WORK_A_ROW * len(rows))

    def bits(self, tables: Integers) -> Floats:
        """For each row of counts, under a Dirichlet mixture whose concentrations add up to 1."""
        self.scorer.meter.work += _WORK_AN_ENTRY * tables.size
        totals = np.add.reduceat(tables, self.starts, axis=1)
        nats = log_rising(1.0, totals).sum(axis=1) - log_rising(self.concentration, tables).sum(axis=1)
        return np.asarray(nats / math.log(2))

    def table(self, bins: Integers, count: int) -> Integers:
        """The counts in each bin. There are bins for the last so many rows."""
        first = len(self.rows) - len(bins)
        self.scorer.meter.work += _WORK_A_TABLE + _WORK_A_ROW * len(bins)
        weights = self.sample.weights(self.rows[first:])
        counts = np.bincount(bins * self.width + self.columns[first:], weights, count * self.width)
        return counts.reshape(count, self.width).astype(np.int64)

    def gains(self, parts: Integers, whole: Integers) -> Floats:
        """Of setting each part against the rest. It is -inf if either is empty."""
        sizes, bits = parts.sum(axis=1), self.bits(np.concatenate([parts, whole - parts]))
        gains = self.whole_bits - bits[: len(parts)] - bits[len(parts) :]
        return np.where((sizes > 0) & (sizes < whole.sum()), gains, -math.inf)

    def cut_gains(self, read: Integers, edges: Integers) -> Floats:
        self.scorer.meter.work += _WORK_A_ROW * len(read)
        below = self.table(edges.searchsorted(read, side="right"), len(edges) + 1).cumsum(axis=0)
        return self.gains(below[:-1], below[-1])

    def dependence(self, feature: Feature) -> float:
        """At order 0, the bits saved by telling all of a feature's values apart, less those of learning."""
        rows, early_bits = self.sample.after(feature.lag, self.rows)
        read, columns = feature.read(rows), self.columns[len(self.rows) - len(rows) :]
        self.scorer.meter.work += 2 * (_WORK_A_TABLE + _WORK_A_ROW * len(rows))
        counts = ranked(read * self.width + columns, len(feature.values) * self.width)[2]
        nats = log_rising(1.0, np.bincount(read)).sum() - log_rising(self.concentration, counts).sum()
        return self.whole_bits - early_bits - float(nats) / math.log(2)
