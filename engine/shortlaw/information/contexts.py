"""Counts of symbols by context, and the mixture codes made from them (Csiszár and Shields, chapter 6)."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shortlaw.information.arguments import Floats, Integers


class Level(NamedTuple):
    """The contexts of one length that occur. One that occurs only once has no children."""

    parents: Integers
    """For each context, its place in the level before."""
    totals: Integers
    """For each context, how many symbols follow it."""
    owners: Integers
    """With `counts`: for each pair of a context and a symbol that follows it, the context's place."""
    counts: Integers


def ranked(keys: Integers, bound: int) -> tuple[Integers, Integers, Integers]:
    """The distinct keys, each key's place among them, and their counts. It sorts only if keys are sparse."""
    if bound > 8 * len(keys) + 64:
        return np.unique(keys, return_inverse=True, return_counts=True)
    table = np.bincount(keys, minlength=bound)
    distinct = np.flatnonzero(table)
    counts, table[distinct] = table[distinct], np.arange(len(distinct))
    return distinct, table[keys], counts


def empty_context(counts: Integers) -> Level:
    """The level of length 0, from how often each symbol occurs."""
    seen = counts[counts > 0]
    return Level(np.zeros(1, np.int64), seen.sum(keepdims=True), np.zeros_like(seen), seen)


def levels(
    symbols: Integers,
    size: int,
    positions: Integers,
    depth: int,
    roots: Integers | None = None,
    count: int = 1,
) -> Iterator[Level]:
    """For the symbols at these positions, none below `depth`: contexts of length 0, 1, ... up to `depth`.

    It ends early once no context occurs twice. Each level takes time in proportion to the positions left.
    For a `count` of sequences end to end, `roots` says which one each position is in.
    """
    owner, parents = np.zeros(len(positions), np.int64) if roots is None else roots, np.zeros(count, np.int64)
    totals = np.array([len(positions)]) if roots is None else np.bincount(roots, minlength=count)
    for length in range(depth + 1):
        pairs, _, counts = ranked(owner * size + symbols[positions], len(totals) * size)
        yield Level(parents, totals, pairs // size, counts)
        is_shared = totals[owner] > 1
        positions, owner = positions[is_shared], owner[is_shared]
        if length == depth or not len(positions):
            return
        keys, owner, totals = ranked(owner * size + symbols[positions - length - 1], len(totals) * size)
        parents = keys // size


def lone_symbols(tree: Sequence[Level]) -> int:
    """How many the last level lacks, because a shorter context of theirs occurs only once."""
    return int(tree[0].totals[0] - tree[-1].totals.sum())


def log_rising(base: float, lengths: Integers) -> Floats:
    """The log of base (base + 1) ..., with so many factors."""
    from scipy.special import betaln, gammaln

    if 0 < (longest := int(lengths.max(initial=0))) < lengths.size // 2:
        return log_rising(base, np.arange(longest + 1))[lengths]
    # By the beta function, since two log gammas of a large base would cancel.
    steps = np.maximum(lengths, 1)
    return np.where(lengths > 0, gammaln(steps) - betaln(base, steps), 0.0)


def context_bits(level: Level, size: int, concentration: float = 0.5) -> Floats:
    """For each context, the bits of the symbols that follow it under the Dirichlet mixture."""
    seen = np.bincount(level.owners, log_rising(concentration, level.counts), len(level.totals))
    return np.asarray((log_rising(size * concentration, level.totals) - seen) / math.log(2))


class Spectrum(NamedTuple):
    """All that a Dirichlet mixture needs of a level: how often each total occurs, and each count."""

    totals: tuple[Integers, Integers]
    counts: tuple[Integers, Integers]

    @staticmethod
    def of(level: Level) -> "Spectrum":
        return Spectrum(*(ranked(one, int(one.max()) + 1)[::2] for one in (level.totals, level.counts)))

    def bits(self, concentrations: Floats, size: int) -> Floats:
        """The sum of `context_bits`, for many moderate concentrations at once."""
        from scipy.special import gammaln

        def nats(bases: Floats, lengths: Integers, times: Integers) -> Floats:
            return np.asarray(
                ((gammaln(bases[:, None] + lengths) - gammaln(bases)[:, None]) * times).sum(axis=1)
            )

        return (nats(size * concentrations, *self.totals) - nats(concentrations, *self.counts)) / math.log(2)


def markov_bits(tree: Sequence[Level], size: int, concentration: float = 0.5) -> float:
    """The Dirichlet mixture in each longest context. Whatever comes first in a context costs log2(size)."""
    return float(context_bits(tree[-1], size, concentration).sum()) + lone_symbols(tree) * math.log2(size)


def markov_by_root(tree: Sequence[Level], size: int, concentration: float) -> Floats:
    """The same, for each of several sequences."""
    saved = tree[-1].totals * math.log2(size) - context_bits(tree[-1], size, concentration)
    for level, below in zip(tree[-2::-1], tree[:0:-1], strict=True):
        saved = np.bincount(below.parents, saved, len(level.totals))
    return np.asarray(tree[0].totals * math.log2(size) - saved)


def weighted_by_root(tree: Sequence[Level], size: int) -> Floats:
    return _weighted(tree, [context_bits(level, size) for level in tree], 0.5)


def weighted_bits(tree: Sequence[Level], size: int, weight: float = 0.5) -> float:
    """Context-tree weighting with KT leaves. `weight` is the prior chance that a context is a leaf."""
    return weighted_from(tree, [context_bits(level, size) for level in tree], weight)


def weighted_from(tree: Sequence[Level], owns: Sequence[Floats], weight: float = 0.5) -> float:
    """The same, given the `context_bits` of each level."""
    return float(_weighted(tree, owns, weight)[0])


def _weighted(tree: Sequence[Level], owns: Sequence[Floats], weight: float) -> Floats:
    bits = owns[-1]
    with np.errstate(divide="ignore"):
        leaf_price, split_price = -np.log2([weight, 1 - weight])
    for level, own, below in zip(tree[-2::-1], owns[-2::-1], tree[:0:-1], strict=True):
        split = np.bincount(below.parents, bits, len(level.totals))
        bits = np.where(level.totals > 1, -np.logaddexp2(-own - leaf_price, -split - split_price), own)
    return bits
