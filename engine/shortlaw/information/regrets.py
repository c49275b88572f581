"""Normalised maximum likelihood, regret and redundancy (Csiszár and Shields, chapter 6)."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import distribution, whole_from
from shortlaw.information.contexts import Level
from shortlaw.information.measures import LN2, divergence_terms, entropy
from shortlaw.information.universal import Alphabet, Symbols, markov_levels, numbered

MAX_TERMS = 20_000_000
"""Of a sum whose terms are held in one array, so it bounds memory."""
MAX_LISTED_SEQUENCES = 2**16
"""Up to so many, a chain's regret is summed over them all. Beyond, it is only bounded."""


def fitted_bits(tree: list[Level], order: int, size: int) -> float:
    """-log2 of the maximum likelihood among chains of this order with a uniform start."""
    level = tree[min(order, len(tree) - 1)]
    start = min(order, int(tree[0].totals[0])) * math.log2(size)
    return start - float(divergence_terms(level.counts, level.totals[level.owners]).sum())


def maximum_likelihood_bits(sequence: Symbols, order: int = 0, *, alphabet: Alphabet = None) -> float:
    """-log2 P_ML of 6.1, over the Markov chains of this order whose first symbols are uniform.

    No code has these lengths: they are the yardstick of regret.
    """
    symbols, size = numbered(sequence, alphabet)
    return fitted_bits(markov_levels(symbols, whole_from(0, "order", order)), order, size)


def regret(bits: float, sequence: Symbols, order: int = 0, *, alphabet: Alphabet = None) -> float:
    """How far a length exceeds -log2 P_ML: the redundancy of 6.1 against the best law in hindsight."""
    return bits - maximum_likelihood_bits(sequence, order, alphabet=alphabet)


def kt_regret_bound(n: int, size: int, order: int = 0) -> float:
    """The most regret that the mixture code of this order has on n symbols (Theorems 6.3 and 6.5).

    It is (6.8) in each context. That bound is concave, so its sum is largest when the contexts share the
    symbols evenly. At order 0 a constant sequence attains it.
    """
    from scipy.special import betaln

    n, size, order = whole_from(0, "n", n), whole_from(1, "size", size), whole_from(0, "order", order)
    if size == 1 or n <= order:
        return 0.0
    coded = n - order
    contexts = min(size ** min(order, coded.bit_length()), coded)
    each, fuller = divmod(coded, contexts)
    bounds = (betaln(0.5, [float(each), each + 1.0]) - betaln(size / 2, [float(each), each + 1.0])) / LN2
    return float((contexts - fuller) * bounds[0] + fuller * bounds[1])


def minimax_regret(n: int, size: int, order: int = 0) -> float:
    """log2 of the sum of P_ML over all sequences of length n, which is the regret of NML (Theorem 6.2).

    It is exact at order 0, and wherever there are at most 65,536 sequences. Beyond that no quick formula is
    known for chains, and this is an upper bound, `kt_regret_bound`. Their gap is bounded in n (Theorem 7.5).
    """
    bound = kt_regret_bound(n, size, order)
    if not bound:
        return 0.0
    if order == 0:
        return _independent_regret(int(n), int(size))
    return _listed_regret(n, size, order) if n * math.log2(size) <= math.log2(MAX_LISTED_SEQUENCES) else bound


def _independent_regret(n: int, size: int) -> float:
    """The sum is a series whose term j is the one before times (n - j + 1)(size + j - 2) / (n j)."""
    # Terms peak by j = sqrt(n size), and 12 sqrt(n) later they are below e^-70 of the peak.
    last = min(n, math.isqrt(n * size) + 12 * math.isqrt(n) + 12)
    if last > MAX_TERMS:
        raise InputError(
            f"The NML sum for n = {n:,} and {size:,} symbols is too long. See `kt_regret_bound`."
        )
    j = np.arange(1.0, last + 1)
    logs = np.cumsum(np.log1p((1 - j) / n) + np.log1p((size - 2) / j))
    return float(np.logaddexp.reduce(logs, initial=0.0)) / LN2


def _listed_regret(n: int, size: int, order: int) -> float:
    """Read as a number in base `size`, a sequence shows each block as a run of digits."""
    sequences = np.arange(size**n)[:, None]
    blocks = sequences // size ** np.arange(n - order) % size ** (order + 1)
    chances = np.ones(len(sequences))
    for block in blocks.T[:, :, None]:
        chances *= np.sum(blocks == block, axis=1) / np.sum(blocks // size == block // size, axis=1)
    return math.log2(chances.sum() / size**order)


def nml_bits(sequence: Symbols, order: int = 0, *, alphabet: Alphabet = None) -> float:
    """The normalised maximum likelihood code (Theorem 6.2), with the normaliser of `minimax_regret`."""
    symbols, size = numbered(sequence, alphabet)
    normaliser = minimax_regret(len(symbols), size, order)
    return fitted_bits(markov_levels(symbols, order), order, size) + normaliser


def redundancy(p: ArrayLike, n: int, code: Literal["kt", "uniform", "nml"] = "kt") -> float:
    """The exact expected redundancy of 6.1, D(P^n || Q), of a code on n independent draws from P.

    `uniform` is the mixture under the uniform prior (Remark 6.1).
    """
    from scipy.special import gammaln, xlogy
    from scipy.stats import binom

    law, n = distribution("p", p, 1), whole_from(1, "n", n)
    if code not in ("kt", "uniform", "nml") or n > MAX_TERMS:
        raise InputError(f"`code` must be 'kt', 'uniform' or 'nml', and `n` at most {MAX_TERMS:,}.")
    # Each length is a constant less a sum over symbols, so only the binomial law of each count matters.
    counts = np.arange(n + 1)
    if code == "nml":
        constant, saved = minimax_regret(n, len(law)) * LN2, xlogy(counts, counts / n)
    else:
        prior = 0.5 if code == "kt" else 1.0
        constant = gammaln(n + len(law) * prior) - gammaln(len(law) * prior)
        saved = gammaln(counts + prior) - gammaln(prior)
    nats = constant
    for chance in law:
        # Taking the middle out first keeps the rounding of the weights from being multiplied by n log n.
        middle = saved[round(n * chance)]
        nats -= middle + binom.pmf(counts, n, chance) @ (saved - middle)
    return float(nats / LN2 - n * entropy(law))
