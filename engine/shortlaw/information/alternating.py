"""Alternating minimisation of divergence, and its uses (Csiszár and Shields, 5.2 and 5.3)."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import Floats, alike, counted, distribution, measure
from shortlaw.information.iteration import Iteration, Steps, iterate
from shortlaw.information.measures import divergence_terms, lump
from shortlaw.information.supports import InfeasibleError


def alternating_minimisation(
    nearest_p: Callable[[Floats], ArrayLike],
    nearest_q: Callable[[Floats], ArrayLike],
    start: ArrayLike,
    *,
    tolerance: float = 1e-10,
    max_steps: int = 10_000,
) -> Iteration:
    """The iteration (5.5) for the least D(P || Q) between two sets. The solution is Q; the history falls.

    Each function gives the member of its set that is nearest to its argument. If both sets are convex and
    `start` has the largest support in its set, the limit is the minimum (Corollary 5.1). It stops when a step
    moves Q by no more than `tolerance`, in variation distance.
    """

    def steps(q: Floats) -> Steps:
        moved = math.inf
        while True:
            p = measure("nearest_p(q)", nearest_p(q))
            alike(p=p, q=q)
            yield q, float(divergence_terms(p, q).sum()), moved
            q, before = measure("nearest_q(p)", nearest_q(p)), q
            alike(p=p, q=q)
            moved = float(np.abs(q - before).sum())

    return iterate(steps(measure("start", start)), tolerance, max_steps)


def em(
    counts: ArrayLike,
    shown_as: ArrayLike,
    maximise: Callable[[Floats], ArrayLike],
    start: ArrayLike,
    *,
    tolerance: float = 1e-10,
    max_steps: int = 10_000,
) -> Iteration:
    """The EM algorithm of 5.3. The solution is a law of the full data, at a local optimum if not the best.

    The full symbol a is seen only as `shown_as[a]`, a place in `counts`. `maximise` is step M: the likeliest
    law for a distribution of full symbols. The history is D(type of the counts || law of what is seen).
    """
    seen, first = distribution("counts", counts, 1), distribution("start", start)
    places = counted("shown_as", shown_as).astype(np.int64)
    if places.shape != first.shape or places.max() != len(seen) - 1:
        raise InputError("`shown_as` needs the shape of `start`, and must end at the last place of `counts`.")
    if seen[lump(first, places) == 0].any():
        raise InfeasibleError("`start` gives no mass to something that was seen.")

    def expect(q: Floats) -> Floats:
        shown = lump(q, places)
        return np.asarray(q * np.divide(seen, shown, out=np.zeros(len(seen)), where=shown > 0)[places])

    return alternating_minimisation(expect, maximise, first, tolerance=tolerance, max_steps=max_steps)


def mixture_weights(
    p: ArrayLike,
    components: ArrayLike,
    *,
    start: ArrayLike | None = None,
    tolerance: float = 1e-9,
    max_steps: int = 100_000,
) -> Iteration:
    """The weights c with the least D(P || c @ components), for one measure a row (Example 5.1).

    For counts P they are the likeliest weights. The history is that divergence, and `tolerance` bounds how
    far it ends above its minimum.
    """
    target, rows = distribution("p", p, 1), measure("components", components, 2)
    weights = distribution("start", np.ones(len(rows)) if start is None else start, 1)
    if rows.shape != (len(weights), len(target)):
        raise InputError(f"`components` needs shape {(len(weights), len(target))}, but has {rows.shape}.")
    rows, target = rows[:, target > 0], target[target > 0]
    if not rows[weights > 0].any(axis=0).all():
        raise InfeasibleError("An outcome that has a chance gets 0 from every component.")

    def steps(weights: Floats) -> Steps:
        while True:
            # einsum adds in one order, however many threads the linear algebra has.
            mixed = np.einsum("k,kb->b", weights, rows)
            factors = np.einsum("kb,b->k", rows, target / mixed)
            yield weights, float(divergence_terms(target, mixed).sum()), math.log2(factors.max())
            weights = weights * factors

    return iterate(steps(weights), tolerance, max_steps)


def log_optimal_portfolio(
    returns: ArrayLike, p: ArrayLike | None = None, *, tolerance: float = 1e-9, max_steps: int = 100_000
) -> Iteration:
    """Cover's algorithm (Remark 5.1): the shares of wealth that make it grow fastest.

    `returns` has a row for each outcome, and in it the factor by which each asset grows. Outcomes are equally
    likely unless `p` is given. The history is the expected log2 of the growth, and rises.
    """
    factors = measure("returns", returns, 2)
    chances = distribution("p", np.ones(len(factors)) if p is None else p, 1)
    if len(chances) != len(factors):
        raise InputError(f"`p` needs a chance for each of the {len(factors)} rows of `returns`.")
    run = mixture_weights(chances, factors.T * chances, tolerance=tolerance, max_steps=max_steps)
    return replace(run, history=-run.history)
