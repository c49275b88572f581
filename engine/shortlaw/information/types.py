"""The method of types (Csiszár and Shields, chapter 2). A type is given by its counts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import Floats, Integers, counted, distribution, whole_from
from shortlaw.information.measures import LN2

MAX_LISTED_COUNTS = 50_000_000
"""The entries of a table of types, or of a channel to them, at 8 bytes each."""


def type_bits(counts: Sequence[int]) -> float:
    """n H(type): the fewest bits that any law of independent draws can spend on these counts (Lemma 2.3)."""
    n = sum(counts)
    # log1p keeps the digits of a count that is nearly all of n.
    return math.fsum(count * math.log1p((n - count) / count) for count in counts if count) / LN2


def number_of_types(n: int, size: int) -> int:
    """How many types the sequences of length n have, over `size` symbols (Lemma 2.1)."""
    n, size = whole_from(0, "n", n), whole_from(1, "size", size)
    return math.comb(n + size - 1, size - 1)


def all_types(n: int, size: int) -> Integers:
    """The types that Lemma 2.1 counts, one a row, in lexical order."""
    if number_of_types(n, size) * size > MAX_LISTED_COUNTS:
        raise InputError(f"There are too many types to list, for n = {n:,} and {size:,} symbols.")
    types = np.full((1, 1), n)
    for _ in range(size - 1):
        # Split the last count in two, in every way.
        ways = types[:, -1] + 1
        rows = np.repeat(types, ways, axis=0)
        taken = np.arange(len(rows)) - np.repeat(np.cumsum(ways) - ways, ways)
        types = np.column_stack([rows[:, :-1], taken, rows[:, -1] - taken])
    return types


def type_class_size(counts: ArrayLike) -> int:
    """Exactly how many sequences have these counts. Lemma 2.2 puts it near 2^(n H)."""
    size, n = 1, 0
    for count in map(int, counted("counts", counts, 1)):
        n += count
        size *= math.comb(n, count)
    return size


def type_class_bits(counts: ArrayLike, p: ArrayLike) -> Floats:
    """-log2 of the chance that draws from P have these counts, which is near n D(type || P) (Lemma 2.3).

    `counts` may hold one type a row.
    """
    from scipy.special import gammaln, xlogy

    types, law = counted("counts", counts), distribution("p", p, 1)
    if types.shape[-1:] != law.shape:
        raise InputError(f"`counts` has shape {types.shape}, but `p` has {len(law)} symbols.")
    nats = np.sum(gammaln(types + 1) - xlogy(types, law), axis=-1) - gammaln(types.sum(axis=-1) + 1)
    return np.asarray(np.maximum(nats / LN2, 0.0))
