"""I-projections on linear families (Csiszár and Shields, chapter 3 and Theorem 5.2).

A linear family is given by `features`, with a row for each function and a column for each symbol, and by the
`means` that those functions must have. One function may be given as a flat array, with one number.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import Flags, Floats, distribution, finite
from shortlaw.information.iteration import Iteration, Steps, iterate
from shortlaw.information.measures import LN2
from shortlaw.information.supports import InfeasibleError, cone_support

_ROUNDING = 1e-14
"""A relative difference that floats alone may cause."""
_TOLERANCE, _MAX_STEPS = 1e-12, 200
"""For Newton's method: the defaults, and the limits of the trial runs that find the support."""


@dataclass(frozen=True, eq=False)
class Projection(Iteration):
    """`solution` is P*. `history` holds lower bounds that rise to D(P* || Q), which is `bits`."""

    parameters: Floats
    """On its support, P* is proportional to Q exp(parameters @ features): Remark 3.1."""
    on_boundary: bool
    """Whether P* has a zero that Q lacks. Then it lies only in the closure of the exponential family."""


def i_projection(
    q: ArrayLike,
    features: ArrayLike,
    means: ArrayLike,
    *,
    tolerance: float = _TOLERANCE,
    max_steps: int = _MAX_STEPS,
) -> Projection:
    """The member of a linear family with the least D(P || Q) (Theorem 3.2), by Newton's method.

    `tolerance` bounds the error of each mean, as a share of the size of its function.
    """
    return _project(_newton_steps, distribution("q", q, 1), features, means, tolerance, max_steps)


def generalised_iterative_scaling(
    q: ArrayLike, features: ArrayLike, means: ArrayLike, *, tolerance: float = 1e-10, max_steps: int = 100_000
) -> Projection:
    """The same projection by the iteration of Theorem 5.2, on features shifted and scaled to meet (5.3)."""
    return _project(_scaling_steps, distribution("q", q, 1), features, means, tolerance, max_steps)


def maximum_entropy(
    features: ArrayLike, means: ArrayLike, *, tolerance: float = _TOLERANCE, max_steps: int = _MAX_STEPS
) -> Projection:
    """The member of a linear family with the most entropy: Theorem 3.2 for a uniform Q."""
    uniform = np.ones(_rows(features).shape[1])
    return i_projection(uniform, features, means, tolerance=tolerance, max_steps=max_steps)


def maximum_likelihood(
    counts: ArrayLike,
    features: ArrayLike,
    *,
    q: ArrayLike | None = None,
    tolerance: float = _TOLERANCE,
    max_steps: int = _MAX_STEPS,
) -> Projection:
    """The likeliest law in the exponential family through Q, by default the uniform law (Theorem 3.3).

    If the result is `on_boundary`, no member is likeliest, and the solution is the limit that they approach.
    """
    seen = distribution("counts", counts, 1)
    base, rows = distribution("q", np.ones(len(seen)) if q is None else q, 1), _rows(features, len(seen))
    if base.shape != seen.shape or seen[base == 0].any():
        raise InputError("`q` must have the shape of `counts`, and be positive wherever they are.")
    rows = rows - rows[:, [seen.argmax()]]
    return _project(_newton_steps, base, rows, rows @ seen, tolerance, max_steps, seen > 0)


def _rows(features: ArrayLike, size: int | None = None) -> Floats:
    rows = finite("features", np.atleast_2d(finite("features", features)), 2)
    if size is not None and rows.shape[1] != size:
        raise InputError(f"`features` needs a column for each of {size} symbols, but has shape {rows.shape}.")
    return rows


def _project(
    method: Callable[[Floats, Floats], Steps],
    q: Floats,
    features: ArrayLike,
    means: ArrayLike,
    tolerance: float,
    max_steps: int,
    known: Flags | None = None,
) -> Projection:
    """A method gets log Q and features whose means must be 0. Its solution is the parameters."""
    rows, targets = _rows(features, len(q)), finite("means", means).reshape(-1, 1)
    if len(targets) != len(rows):
        raise InputError(f"There are {len(rows)} rows of `features`, but {len(targets)} `means`.")
    support = q > 0
    gaps = rows[:, support] - targets
    # A large mean carries a large rounding error, which must stay below the tolerance.
    scales = np.maximum(np.abs(gaps).max(axis=1), 1e-2 * np.abs(targets[:, 0]))
    scales[scales == 0] = 1.0
    gaps /= scales[:, None]
    kept = _support(
        np.log(q[support]), gaps, np.zeros(support.sum(), bool) if known is None else known[support]
    )
    support[support] = kept
    log_q, gaps = np.log(q[support]), gaps[:, kept]
    run = iterate(method(log_q, gaps), tolerance, max_steps)
    solution = np.zeros(len(q))
    solution[support] = _tilted(log_q, gaps, run.solution)[0]
    return Projection(solution, run.converged, run.history, run.solution / scales, not kept.all())


def _support(log_q: Floats, gaps: Floats, known: Flags) -> Flags:
    """The symbols that some member of the family allows. Only those that fade in a trial run are in doubt."""
    trial = iterate(_newton_steps(log_q, gaps), _TOLERANCE, _MAX_STEPS)
    known = known | (_tilted(log_q, gaps, trial.solution)[0] > 1e-7)
    kept = known if known.all() else cone_support(gaps, known)
    if kept is not None and not kept.all():
        # A symbol that needs a mass near the solver's precision can pass for a zero, so the answer is tried.
        with suppress(InfeasibleError):
            if iterate(_newton_steps(log_q[kept], gaps[:, kept]), _TOLERANCE, _MAX_STEPS).converged:
                return kept
    return np.ones(len(known), bool)


def _tilted(log_q: Floats, gaps: Floats, parameters: Floats) -> tuple[Floats, float]:
    """A member of the exponential family, and the lower bound on D(P* || Q) of Remark 2.1."""
    logs = log_q + parameters @ gaps
    weights = np.exp(logs - logs.max())
    return weights / weights.sum(), -float(logs.max() + np.log(weights.sum())) / LN2


def _newton_steps(log_q: Floats, gaps: Floats) -> Steps:
    # Orthonormal features: those that repeat others drop out, and the rest are well conditioned.
    left, sizes, right = np.linalg.svd(gaps, full_matrices=False)
    is_real = sizes > 1e-12 * sizes.max(initial=0.0)
    basis, back = right[is_real], left[:, is_real] / sizes[is_real]
    parameters = np.zeros(len(gaps))
    while True:
        p, bound = _tilted(log_q, gaps, parameters)
        yield parameters, bound, float(np.abs(gaps @ p).max(initial=0.0))
        if (parameters @ gaps).max() < -_TOLERANCE * np.abs(parameters).sum():
            # A sum of the features is negative at every symbol, so no law gives it the mean 0.
            raise InfeasibleError("No distribution on the support of `q` has these means.")
        errors = basis @ p
        centred = basis - errors[:, None]
        # The ridge keeps the step finite where Q is nearly certain of one symbol.
        ridge = 1e-9 * np.abs(errors).max(initial=0.0) + 1e-18
        curvature = (centred * p) @ centred.T + ridge * np.eye(len(basis))
        direction = np.linalg.lstsq(curvature, -errors)[0]
        step, gain = back @ direction, -float(errors @ direction) / LN2
        slack = _ROUNDING * (1 + abs(bound) + np.abs(parameters).sum())
        while _tilted(log_q, gaps, parameters + step)[1] < bound + gain / 4 - slack:
            step, gain = step / 2, gain / 2
        parameters = parameters + step


def _scaling_steps(log_q: Floats, gaps: Floats) -> Steps:
    lows = gaps.min(axis=1)
    raised = gaps - lows[:, None]
    total = float(raised.sum(axis=0).max()) or 1.0
    shares = np.vstack([raised, total - raised.sum(axis=0)]) / total
    targets = np.maximum(np.r_[-lows, total + lows.sum()] / total, 0.0)
    parameters = np.zeros(len(gaps))
    while True:
        p, bound = _tilted(log_q, gaps, parameters)
        yield parameters, bound, float(np.abs(gaps @ p).max(initial=0.0))
        reached = np.maximum(shares @ p, np.finfo(float).tiny)
        is_used = (targets > _ROUNDING) & (shares.max(axis=1) > _ROUNDING)
        logs = np.log(np.where(is_used, targets, reached) / reached)
        parameters = parameters + (logs[:-1] - logs[-1]) / total
