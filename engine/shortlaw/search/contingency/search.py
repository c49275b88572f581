"""A best-first search of the hierarchical models that hold every variable."""

import heapq
from collections.abc import Iterator
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from shortlaw.information.arguments import Floats
from shortlaw.information.faces import is_within_reach
from shortlaw.information.hierarchies import Model, all_terms, generators
from shortlaw.information.measures import divergence_terms, entropy
from shortlaw.information.scaling import Axes, margin
from shortlaw.search.contingency.code import Describer, Description, possible_terms

Stop = Literal["exhausted", "settled", "effort"]

MOST_WORK = 3_000_000_000
"""In cells visited."""
_FEW_VARIABLES = 4
"""Up to here there are at most 114 models, and all are tried."""
_PATIENCE = 25
"""How many of the best models must show no better neighbour before the search settles."""
_LEAPS = 10
"""How many terms are proposed from the residuals, whether or not the model holds their parts."""
_NEAR = 20
"""A model that might come within this many bits of the best is still of interest, as a runner-up."""
_BITS_A_PARAMETER = 2.0
"""A guess that orders the candidates. It enters no length."""


class Found(NamedTuple):
    best: Description
    totals: dict[Model, int]
    """The total bits of each model that was described, shortest first."""
    stopped: Stop


def shortest(describer: Describer, most_work: int = MOST_WORK) -> Found:
    counts, code = describer.counts, describer.code
    floor = describer.n * entropy(counts)
    best = describer.describe(generators(code.singles))
    scores, seen = {best.model: (best.total_bits, best.bits)}, {best.model}
    queue, work, idle = [(best.bits, best.model)], 0, 0
    stopped: Stop = "exhausted"
    while queue and stopped == "exhausted":
        current = best if queue[0][1] == best.model else describer.describe(queue[0][1])
        candidates = _neighbours(describer, current)
        work += current.work + len(candidates) * counts.size // 2
        for model in candidates:
            if work > most_work:
                stopped = "effort"
                break
            if model in seen:
                continue
            seen.add(model)
            # A parameter takes a bit or more, and no law spends less than the floor on the rows.
            least = floor + sum(map(code.size, all_terms(model)))
            if least > best.total_bits + _NEAR or not is_within_reach(counts, model):
                continue
            found = describer.describe(model)
            scores[model], work = (found.total_bits, found.bits), work + found.work
            heapq.heappush(queue, (found.bits, model))
            if found.bits < best.bits:
                # Move on at once. The model that is left stays in the queue, with its other neighbours.
                best, idle = found, 0
                break
        else:
            queue.remove((current.bits, current.model))
            heapq.heapify(queue)
            idle += 1
            if queue and idle >= _PATIENCE and counts.ndim > _FEW_VARIABLES:
                stopped = "settled"
    return Found(best, {model: scores[model][0] for model in sorted(scores, key=scores.__getitem__)}, stopped)


def _neighbours(describer: Describer, current: Description) -> list[Model]:
    """The models with a term more or a term less, the most promising first."""
    counts, code, terms = describer.counts, describer.code, all_terms(current.model)
    expected = describer.n * np.exp(code.log_law(current.parameters))
    steps = (term for size in range(2, counts.ndim + 1) for term in possible_terms(terms, size, counts.ndim))
    promise: dict[Model, tuple[bool, float]] = {}
    for term in [*steps, *_leaps(describer, expected, terms)]:
        if term not in terms and code.size(term):
            # One scaling to the term's margin already gains this much (5.1).
            gain = float(divergence_terms(margin(counts, term), margin(expected, term)).sum())
            added = all_terms([term]) - terms
            gain -= _BITS_A_PARAMETER * sum(map(code.size, added))
            # Good single terms go first, or a large term would take the credit for its parts.
            promise[generators([*current.model, term])] = (gain > 0 and len(added) == 1, gain)
    for term in sorted(terms):
        # A pair goes with all the terms that hold it, since none of them may be worth dropping alone.
        if len(term) == 2 or (len(term) > 2 and term in current.model):
            promise[generators(other for other in terms if not set(term) <= set(other))] = (False, 0.0)
    return sorted(promise, key=promise.__getitem__, reverse=True)


def _leaps(describer: Describer, expected: Floats, terms: set[Axes]) -> Iterator[Axes]:
    """The terms of any size in which the residuals are strongest. A parity shows in none of its parts."""
    counts, code = describer.counts, describer.code
    owners = reduce(np.add.outer, [(np.arange(size) > 0) << axis for axis, size in enumerate(counts.shape)])
    # By chance alone, each of these squares is about 1.
    squares = (code.coefficients(counts - expected) * counts.size) ** 2 / describer.n
    strengths = np.bincount(owners.ravel(), squares.ravel() - 2 * _BITS_A_PARAMETER)
    strengths[[owner for term in terms if (owner := sum(1 << axis for axis in term)) < len(strengths)]] = 0
    for owner in np.argsort(-strengths, kind="stable")[:_LEAPS].tolist():
        if owner and strengths[owner] > 0:
            yield tuple(axis for axis in range(counts.ndim) if owner >> axis & 1)
