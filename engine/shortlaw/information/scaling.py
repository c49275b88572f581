"""Iterative scaling to given margins (Csiszár and Shields, 5.1)."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import Floats, distribution, whole_from
from shortlaw.information.iteration import Iteration, Steps, iterate
from shortlaw.information.measures import divergence_terms
from shortlaw.information.supports import InfeasibleError, cone_support, margin_cells

Axes = tuple[int, ...]

_INFEASIBLE = 2
"""A status of `linprog`."""


def margin(table: Floats, axes: Axes) -> Floats:
    """The sum over all other axes, which stay with length 1."""
    # One axis at a time is several times quicker than a sum over scattered axes.
    for axis in range(table.ndim):
        if axis not in axes:
            table = table.sum(axis=axis, keepdims=True)
    return table


def checked_axes(axes: int | Sequence[int], ndim: int) -> Axes:
    found = tuple(whole_from(0, "axis", axis) for axis in np.atleast_1d(axes).tolist())
    if len(set(found)) < len(found) or max(found, default=0) >= ndim:
        raise InputError(f"{found} must be distinct axes of a table with {ndim}.")
    return found


def scaling_steps(start: Floats, targets: Mapping[Axes, Floats]) -> Steps:
    """A step is one cycle through the margins. Its error sums the variation distances that it met."""
    table, bits = start, 0.0
    yield table, bits, np.inf
    while True:
        error = 0.0
        for axes, target in targets.items():
            reached = margin(table, axes)
            error += float(np.abs(reached - target).sum())
            bits += float(divergence_terms(target, reached).sum())
            table = table * np.divide(target, reached, out=np.zeros(target.shape), where=reached > 0)
        yield table, bits, error


def iterative_scaling(
    q: ArrayLike,
    margins: Mapping[int | Axes, ArrayLike],
    *,
    tolerance: float = 1e-10,
    max_steps: int = 1000,
) -> Iteration:
    """The I-projection of a table Q on the tables with these margins (Theorem 5.1).

    `margins` maps axes to their margin, as in {0: rows, (1, 2): pairs}. The history is the partial sums of
    (5.2), which rise to D(P* || Q). Margins that no table within the support of Q has are an error.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    start, targets = distribution("q", q), {}
    for key, values in margins.items():
        axes = checked_axes(key, start.ndim)
        target, shape = distribution("margins", values), tuple(start.shape[axis] for axis in axes)
        if target.shape != shape:
            raise InputError(f"The margin on axes {axes} needs shape {shape}, but has {target.shape}.")
        others = [axis for axis in range(start.ndim) if axis not in axes]
        targets[axes] = np.expand_dims(target.transpose(np.argsort(axes)), others)
    run = iterate(scaling_steps(start, targets), tolerance, max_steps)
    if run.converged or not targets:
        return run
    support = start > 0
    sums = sparse.vstack([margin_cells(support, tuple(sorted(axes))) for axes in targets])
    totals = np.concatenate([target.ravel() for target in targets.values()])
    # The solver's tolerance is absolute, so larger totals make it stricter.
    if linprog(np.zeros(sums.shape[1]), A_eq=sums, b_eq=totals * 1000).status == _INFEASIBLE:
        raise InfeasibleError("No table within the support of `q` has these margins.")
    # Scaling is slow if it creeps towards a zero. The last column is the total mass, which makes a cone.
    kept = cone_support(sparse.hstack([sums, -totals[:, None] * len(totals)]))
    if kept is None or kept.all() or not kept.any():
        return run
    support[support] = kept[:-1]
    again = iterate(scaling_steps(start * support, targets), tolerance, max_steps)
    return again if again.converged else run
