"""The learned families for many observations at once, where only their counts matter."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from flint import arb

from shortlaw.information.contexts import Level, lone_symbols


def dirichlet_nats(tree: Sequence[Level], size: int, concentration: arb) -> arb:
    def log_rising(base: arb, lengths: np.ndarray) -> arb:
        distinct, times = np.unique(lengths, return_counts=True)
        ends = (
            k * (base + length).lgamma() for length, k in zip(distinct.tolist(), times.tolist(), strict=True)
        )
        return sum(ends, arb(0)) - len(lengths) * base.lgamma()

    last = tree[-1]
    shared = log_rising(size * concentration, last.totals) - log_rising(concentration, last.counts)
    return shared + lone_symbols(tree) * arb(size).log()


def poisson_nats(counts: Mapping[int, int], first: int) -> arb:
    """Of all values but the first, whose predictive negative binomials telescope. `counts` holds it too."""
    half, total = arb(1) / 2, sum(value * count for value, count in counts.items())
    factorials = sum((count * arb(value + 1).lgamma() for value, count in counts.items()), arb(0))
    rising = (total + half).lgamma() - (first + half).lgamma()
    return (total + half) * arb(sum(counts.values())).log() - rising + factorials - arb(first + 1).lgamma()


def weighted_nats(tree: Sequence[Level], size: int) -> arb:
    """Context-tree weighting, from the longest contexts down to the empty one."""

    @cache
    def rising(halves: int, length: int) -> arb:
        base = arb(halves) / 2
        return ((base + length).lgamma() - base.lgamma()).exp()

    @cache
    def kt(counts: tuple[int, ...]) -> arb:
        mass = 1 / rising(size, sum(counts))
        for count in counts:
            mass *= rising(1, count)
        return mass

    splits: list[arb] | None = None
    for depth in reversed(range(len(tree))):
        level = tree[depth]
        counts, ends = level.counts.tolist(), np.cumsum(np.bincount(level.owners)).tolist()
        masses = [kt(tuple(counts[start:end])) for start, end in zip([0, *ends], ends, strict=False)]
        for place in np.flatnonzero(level.totals > 1).tolist() if splits else ():
            masses[place] = (masses[place] + splits[place]) / 2  # type: ignore[index]
        splits = [arb(1)] * len(tree[depth - 1].totals if depth else masses)
        for parent, mass in zip(level.parents.tolist(), masses, strict=True):
            splits[parent] *= mass
    return -masses[0].log()
