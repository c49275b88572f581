"""Tests of hypotheses (Csiszár and Shields, 2.2 and Theorem 4.2; Barron, Theorem 3.1 and 4.3)."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.indexes import check_indexes
from shortlaw.information.arguments import (
    alike,
    between,
    counted,
    distribution,
    finite,
    measure,
    whole_from,
)
from shortlaw.information.measures import LN2, divergence, log2, variation_distance
from shortlaw.information.types import number_of_types


class Decision(NamedTuple):
    rejects: bool
    """Whether the statistic reaches the threshold."""
    statistic: float
    threshold: float
    error_bound: float
    """If the null hypothesis is true, the chance of rejecting it is at most this, at this very n."""


class SequentialDecision(NamedTuple):
    accepts: Literal["null", "alternative"] | None
    """None if the draws ran out first."""
    draws: int
    bits: float
    """log2 of the likelihood ratio, null over alternative, at the last draw."""


class ChiSquared(NamedTuple):
    statistic: float
    df: int

    @property
    def p_value(self) -> float:
        """By the limit law of Theorem 4.2. With no degree of freedom nothing can fail, and it is 1."""
        half = self.statistic / 2
        if self.df <= 0 or not 0 < half < math.inf:
            return float(self.df <= 0 or half <= 0)
        # The tail is a finite sum, so a short command need not wait for scipy to load.
        powers = (self.df / 2 - k for k in range(1, self.df // 2 + 1))
        terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
        return min(math.fsum(terms) + self.df % 2 * math.erfc(math.sqrt(half)), 1.0)


def error_bound(bits_saved: float) -> float:
    """The most that the chance can be that a code beats the true law by this many bits.

    Barron's Theorem 3.1, inequality (3.5). By (3.6) it holds even if n is chosen by watching the data.
    """
    return math.exp2(-max(between(-math.inf, math.inf, "bits_saved", bits_saved, ends_allowed=True), 0.0))


def _type_bound(n: int, size: int, exponent: float) -> float:
    """Corollary 2.1: a bound on the chance that the type is this far from the truth, in divergence."""
    return error_bound(n * exponent - math.log2(number_of_types(n, size)))


def hoeffding_test(counts: ArrayLike, null: ArrayLike, *, level: float | None = None) -> Decision:
    """The universal test of Theorem 2.3, which has Stein's exponent against every alternative at once.

    `null` is one law, or several in rows. The statistic is the least D(type || P) among them. The threshold
    is the theorem's |A| log2(n) / n, or the one at which Corollary 2.1 bounds the error by `level`.
    """
    seen = counted("counts", counts, 1)
    laws = distribution("null", np.atleast_2d(measure("null", null)), 2, axis=1)
    alike(counts=seen, null=laws[0])
    check_indexes({"`counts`": counts, "`null`": null})
    # With one draw the theorem's threshold is 0, which would reject every law.
    n, size = whole_from(1 + (level is None), "sum(counts)", int(seen.sum())), len(seen)
    if level is None:
        threshold = size * math.log2(n) / n
    else:
        threshold = (math.log2(number_of_types(n, size)) - math.log2(between(0, 1, "level", level))) / n
    statistic = min(divergence(seen, law) for law in laws)
    return Decision(statistic >= threshold, statistic, threshold, _type_bound(n, size, threshold))


def sequential_test(
    draws: Iterable[int], null: ArrayLike, alternative: ArrayLike, *, alpha: float = 0.05, beta: float = 0.05
) -> SequentialDecision:
    """The sequential probability ratio test of 2.2. It takes symbols 0, 1, ... only until it can decide.

    The limits are c1 = alpha and c2 = 1 / beta, so the errors of type 1 and 2 are at most alpha and beta.
    """
    first, second = distribution("null", null, 1), distribution("alternative", alternative, 1)
    alike(null=first, alternative=second)
    check_indexes({"`null`": null, "`alternative`": alternative})
    if np.array_equal(first, second):
        raise InputError("`null` and `alternative` are one law, so the test would never end.")
    low, high = math.log2(between(0, 1, "alpha", alpha)), -math.log2(between(0, 1, "beta", beta))
    possible = np.flatnonzero(first + second)
    ratios = dict(
        zip(possible.tolist(), (log2(first[possible]) - log2(second[possible])).tolist(), strict=True)
    )
    bits, used = 0.0, 0
    for used, symbol in enumerate(draws, 1):
        if symbol not in ratios:
            raise InputError(f"Draw {used} is {symbol!r}, which neither law allows.")
        bits += ratios[symbol]
        if not low < bits < high:
            return SequentialDecision("null" if bits > 0 else "alternative", used, bits)
    return SequentialDecision(None, used, bits)


def chi_squared_test(
    observed: ArrayLike,
    expected: ArrayLike,
    directions: ArrayLike = (),
    *,
    fixed_total: bool = True,
) -> ChiSquared:
    """Pearson's test of expected counts that were fitted to the data (Corollary 4.1 and Theorem 4.2).

    Each direction says how one parameter moves the expected counts. The residuals are projected off them,
    and each independent one takes a degree of freedom. So does the total, if it is fixed.
    """
    seen, due = measure("observed", observed, 1), measure("expected", expected, 1)
    alike(observed=seen, expected=due)
    check_indexes({"`observed`": observed, "`expected`": expected})
    moves = finite("directions", directions) if np.size(directions) else np.zeros((0, len(due)))
    if moves.shape[1:] != due.shape:
        raise InputError(f"`directions` needs rows of {len(due)} numbers, but has shape {moves.shape}.")
    possible = due > 0
    spreads = np.sqrt(due[possible])
    left, rank = (seen - due)[possible] / spreads, 0
    if moving := [row / size for row in moves[:, possible] / spreads if (size := np.linalg.norm(row)) > 1e-9]:
        solution, _, found_rank, _ = np.linalg.lstsq(np.array(moving).T, left, rcond=1e-4)
        left, rank = left - np.einsum("k,kb->b", solution, moving), int(found_rank)
    statistic = math.inf if seen[~possible].any() else float(np.sum(left**2))
    return ChiSquared(statistic, len(spreads) - rank - fixed_total)


def variation_test(counts: ArrayLike, null: ArrayLike, distance: float) -> Decision:
    """Barron's Lemma 4.5: a test of one law against all that are `distance` or more from it in variation.

    It rejects when the type is half that far away. The error bound holds for both types of error, and falls
    exponentially if the cells are few beside n. On the line, lump the far tails into one cell.
    """
    seen, threshold = counted("counts", counts), between(0, 2, "distance", distance, ends_allowed=True) / 2
    statistic = variation_distance(seen, null)
    # Pinsker's inequality, with its sharp constant for bits.
    bound = _type_bound(int(seen.sum()), seen.size, threshold**2 / (2 * LN2))
    return Decision(statistic >= threshold, statistic, threshold, bound)


def empty_cell_test(
    cells: ArrayLike, null: ArrayLike, *, level: float = 0.05, share: float = 0.9, seed: int | None = 0
) -> Decision:
    """Barron's Lemma 4.6: a test of a density on cells so fine, about 1/n wide, that data does not pile up.

    `cells` holds each draw's cell, in the order drawn. `null` holds the masses of cells 0, 1, ...; they may
    sum to less than 1, and any other cell is in the remainder. The test takes the first Poisson(share n)
    draws, and asks whether too many cells stay empty. Hoeffding's inequality at `level` sets the threshold.
    """
    places, masses = finite("cells", cells, 1), measure("null", null, 1)
    if (places % 1).any() or not 0 < masses.sum() <= 1 + 1e-9:
        raise InputError("`cells` must be whole numbers, and `null` masses with a sum above 0 and at most 1.")
    n, share = whole_from(1, "len(cells)", len(places)), between(0, 1, "share", share)
    used = places[: np.random.default_rng(seed).poisson(n * share)]
    is_empty = np.bincount(used[(used >= 0) & (used < len(masses))].astype(int), minlength=len(masses)) == 0
    if n * masses.max() > 300:  # The square of its weight, up to e^600, must fit a float.
        raise InputError("A cell of `null` expects over 300 draws. For such cells use `variation_test`.")
    weights = np.exp(n * share * masses)
    statistic = float(weights[is_empty].sum() - len(masses)) / n
    threshold = math.sqrt(-math.log(between(0, 1, "level", level)) * float(np.sum(weights**2)) / 2) / n
    # The draws run out if the Poisson number exceeds n.
    bound = level + math.exp(-n * (share - 1 - math.log(share)))
    return Decision(statistic >= threshold, statistic, threshold, min(bound, 1.0))
