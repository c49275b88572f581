"""Log-linear models of contingency tables (Csiszár and Shields, chapter 4).

A table is an array of counts, with one axis a variable. A model is a list of terms, each a tuple of axes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.indexes import check_indexes
from shortlaw.information.arguments import Floats, alike, between, distribution, measure
from shortlaw.information.faces import face
from shortlaw.information.hierarchies import Model, all_terms, axes_of, generators, peeled
from shortlaw.information.hypotheses import ChiSquared
from shortlaw.information.iteration import Iteration, iterate
from shortlaw.information.measures import LN2, divergence_terms
from shortlaw.information.scaling import checked_axes, margin, scaling_steps

Terms = Iterable[int | Sequence[int]]


@dataclass(frozen=True, eq=False)
class LogLinearFit:
    model: Model
    expected: Floats
    g2: float
    """2 n D(type || fit), in nats."""
    rank: int
    """The free parameters on the cells that the fit leaves positive, the total among them."""
    converged: bool

    @property
    def df(self) -> int:
        """The cells with a positive fitted value, less the model's rank on those cells."""
        return int(np.count_nonzero(self.expected)) - self.rank

    @property
    def p_value(self) -> float:
        return ChiSquared(self.g2, self.df).p_value


class Outlier(NamedTuple):
    cell: tuple[int, ...]
    observed: float
    expected: float
    statistic: float


def scaled_to(p: Floats, model: Model, start: Floats, tolerance: float, max_steps: int) -> Iteration:
    """Iterative scaling to the margins of P: first the core until it settles, then each other term once."""
    ears, core = peeled(model)
    targets = {term: margin(p, term) for term in core}
    run = iterate(scaling_steps(margin(start, axes_of(core)), targets), tolerance, max_steps)
    table = run.solution
    for term, overlap in reversed(ears):
        joint = margin(p, term)
        table = table * np.divide(joint, margin(joint, overlap), out=np.zeros(joint.shape), where=joint > 0)
    return Iteration(np.broadcast_to(table * (table.size / p.size), p.shape), run.converged, run.history)


def fit_loglinear(
    counts: ArrayLike, model: Terms, *, tolerance: float = 1e-11, max_steps: int = 10_000
) -> LogLinearFit:
    """The maximum likelihood fit of the hierarchical model (4.4), by Theorems 3.3 and 5.1.

    Empty cells may put the fit on the boundary, and then its zeros are exact. An axis in no term is uniform.
    """
    table, p = measure("counts", counts), distribution("counts", counts)
    terms = generators(checked_axes(term, table.ndim) for term in model)
    support, rank = face(table, terms)
    # Only the core is iterated, and its cells in the support must start equally likely.
    start = margin(support.astype(np.float64), axes_of(peeled(terms)[1])) > 0
    run = scaled_to(p, terms, start / start.sum(), tolerance, max_steps)
    expected = run.solution * table.sum()
    g2 = _deviance(table, expected) if support.sum() > rank else 0.0
    return LogLinearFit(terms, expected, g2, rank, run.converged)


def _deviance(observed: Floats, expected: Floats) -> float:
    # With the totals' difference added, an error in the fit counts only to second order.
    return max(2 * float(np.sum(divergence_terms(observed, expected) * LN2 + (expected - observed))), 0.0)


def split_divergence(counts: ArrayLike, models: Iterable[Terms]) -> list[ChiSquared]:
    """The G² of the first of some growing models, split into parts (Theorem 4.2 and Remark 4.2).

    There is one part for the step to each next model, and a last for what the largest leaves. If the first
    model is true, the parts are independent in the limit. Their statistics and degrees of freedom add up.
    """
    fits = [fit_loglinear(counts, model) for model in models]
    if not fits or any(all_terms(small.model) - all_terms(large.model) for small, large in pairwise(fits)):
        raise InputError("`models` needs one model or more, and each must contain the one before.")
    steps = [
        ChiSquared(_deviance(large.expected, small.expected), small.df - large.df)
        for small, large in pairwise(fits)
    ]
    return [*steps, ChiSquared(fits[-1].g2, fits[-1].df)]


def outlying_cells(counts: ArrayLike, expected: ArrayLike, *, level: float | None = None) -> list[Outlier]:
    """The cells that chapter 4 calls outliers, worst first: one cell against the rest, by G² with one degree.

    `level` is for each cell. By default the cells share 0.05, so that a true model seldom shows any.
    """
    from scipy.special import chdtri

    seen = measure("counts", counts)
    n = seen.sum()
    due = distribution("expected", expected) * n
    alike(counts=seen, expected=due)
    check_indexes({"`counts`": counts, "`expected`": expected})
    level = 0.05 / max(int(np.count_nonzero(due)), 1) if level is None else between(0, 1, "level", level)
    statistics = 2 * LN2 * (divergence_terms(seen, due) + divergence_terms(n - seen, np.maximum(n - due, 0)))
    cells = [tuple(cell) for cell in np.argwhere(statistics > chdtri(1, level)).tolist()]
    found = [Outlier(cell, float(seen[cell]), float(due[cell]), float(statistics[cell])) for cell in cells]
    return sorted(found, key=lambda outlier: -outlier.statistic)
