"""What the data leaves open about a model's constants, as a normal law along their axes."""

import math
from fractions import Fraction

import numpy as np

from shortlaw.fit.axes import PRIOR_PRECISION, Axes
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.hosts import EXP_OF_NUMBER, SIGMOID
from shortlaw.fit.models import ADD, MULTIPLY, Kind, Parameter, all_canonical, parameters, rewritten
from shortlaw.fit.objective import BITS_A_NAT, Objective
from shortlaw.fit.views import View
from shortlaw.inference.estimates import curvature_along, in_data_units
from shortlaw.inference.predictive import Member, normal_points
from shortlaw.language.needs import varies
from shortlaw.language.primitives import HOLE, NEGATE, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

SMOOTH = Kind.SMOOTH, Kind.COEFFICIENT, Kind.WEIGHT
_FEW_ROWS_A_CONSTANT, _MOST_REFINED = 50, 20
"""With fewer rows, the scores' own spread is too rough a guide to the curvature."""
_LADDER = np.r_[-(2.0 ** np.arange(8, -4, -0.5)), 0, 2.0 ** np.arange(-3.5, 8.5, 0.5)]
"""The nodes of the quadrature along an edge's axis, in units of its size over the rows."""
_HIGHEST_LEVERAGE = 0.95
"""At 1, a row that alone fixes a constant would lose without bound."""
_MOST_ROOT_ROWS = 64
"""So that a run file does not grow with the square of the constants."""
NO_MASS = -1e3
"""The log that stands for a mass of 0, so that sums stay finite."""


def left_out_losses(objective: Objective, values: Floats) -> Floats:
    """For each row, the nats that it would lose if one observation there were left out of the fit."""
    losses, free = -_edge_losses(objective, values), objective.places(*SMOOTH, Kind.THRESHOLD)
    scores = objective.scores(objective.point(values), free) * (objective.counts > 0)
    covariance = objective.axes.covariance((scores * objective.counts) @ scores.T, free) if free else None
    if covariance is not None:
        leverages = np.einsum("kr,kr->r", scores, covariance @ scores).clip(0, _HIGHEST_LEVERAGE)
        # One Newton step away from the fit, and a wider law around that.
        losses += (leverages / (1 - leverages) - np.log1p(-leverages)) / 2
    return losses


def _edge_losses(objective: Objective, values: Floats) -> Floats:
    """An edge that was placed just beyond an observation would have shut it out."""
    bins, kept = objective.data, np.ones(len(objective.data.x))
    for law, shares in zip(objective.laws, objective.point(values).shares, strict=True):
        reached = np.flatnonzero(shares > 0)
        if (
            len(reached)
            and not varies(law)
            and any(p.kind in (Kind.EDGE, Kind.THRESHOLD, Kind.WHOLE) for p in parameters(law))
        ):
            ends, (lows, highs, _) = reached[bins.x[reached].argsort()[[0, -1]]], bins.extents
            bounds = np.array([-np.inf, highs[ends[1]]]), np.array([lows[ends[0]], np.inf])
            beyond = np.exp(log_masses_of(law, None, *bounds, objective.meter)[0])
            # The ends beyond which the law expects much less than one observation.
            for end in ends[beyond * np.sum(shares * bins.counts) < 0.3]:
                is_tied = highs[end] - lows[end] < 1.5 * bins.width and bins.counts[end] > 1
                kept[end] *= 1.0 if is_tied else (1 - 0.999 * shares[end]) ** (1 / bins.counts[end])
    return np.asarray(np.log(kept))


def posterior(objective: Objective, values: Floats) -> tuple[Floats, Floats]:
    """Its centre, as values; and a root of its covariance along the axes."""
    free, axes = objective.places(*SMOOTH), objective.axes
    covariance = axes.covariance(objective.information(values, free), free) if free else None
    root, centre = np.zeros((len(values),) * 2), axes.point(values)
    if covariance is not None:
        directions = square_root(covariance)
        if objective.data.n < _FEW_ROWS_A_CONSTANT * len(free) and len(free) <= _MOST_REFINED:
            directions, centre[free] = _refined(objective, values, free, directions)
        root[np.ix_(free, free)] = directions * tail_factor(objective.data.n, len(free))
    for place in objective.places(Kind.EDGE, Kind.THRESHOLD):
        step, root[place, place] = _along_one_axis(objective, values, place)
        centre[place] += step
    return np.where(root.any(axis=0), axes.values(centre), values), root


def tail_factor(n: float, count: float) -> float:
    """The sd of Student's t, which the constants follow where the noise is fitted to the same few rows."""
    degrees = max(n - count + 1, 3)
    return math.sqrt(degrees / (degrees - 2))


def square_root(covariance: Floats) -> Floats:
    """Its rows are independent directions. Inputs in unlike units leave the sizes far apart."""
    sizes = np.sqrt(np.diag(covariance).clip(1e-300))
    variances, directions = np.linalg.eigh(covariance / np.outer(sizes, sizes))
    return np.asarray((directions * np.sqrt(variances.clip(0))).T[::-1] * sizes)


def _refined(
    objective: Objective, values: Floats, free: list[int], directions: Floats
) -> tuple[Floats, Floats]:
    """By the observed curvature. A scale moves out to allow for the constants that were fitted beside it."""
    axes, centre = objective.axes, objective.axes.point(values)[free]
    objective.is_precise = True
    curvature, skews = curvature_along(objective, values, free, directions)
    curvature += directions @ np.diag(PRIOR_PRECISION * axes.records["prior"][free]) @ directions.T
    sizes = np.linalg.eigvalsh(curvature) if np.isfinite(curvature).all() else np.zeros(1)
    if not 1 / 30 < sizes.min() <= sizes.max() < 30:  # It is 1 where it agrees with the scores' own spread.
        return directions, centre
    inverse = np.linalg.inv(curvature)
    step = directions.T @ inverse @ directions @ (np.diag(inverse) @ skews) / 2
    step *= axes.records["prior"][free]
    root = square_root(np.asarray(inverse, float)) @ directions
    step = np.clip(np.nan_to_num(step), *np.outer([-1, 1], np.linalg.norm(root, axis=0)))
    # There the likelihood is flatter, as a normal law's is in its mean at a larger sd.
    moved = curvature_along(objective, axes.nudged(values, free, step), free, root)[0]
    return root / np.sqrt(np.nan_to_num(np.diag(moved), nan=1.0).clip(1 / 3, 1))[:, None], centre + step


def _along_one_axis(objective: Objective, values: Floats, place: int) -> tuple[float, float]:
    """The mean and the sd of the step, by quadrature, where the likelihood may jump."""
    steps = _LADDER * float(objective.axes.sizes(values)[place]) / max(objective.data.n, 2.0**8)
    bits = objective.bits(np.array([objective.axes.nudged(values, [place], step) for step in steps]))
    weights = np.exp((bits.min() - bits) / BITS_A_NAT) * np.gradient(steps)
    mean = float(np.average(steps, weights=weights))
    if not math.isfinite(mean):
        return 0.0, 0.0
    return mean, math.sqrt(np.average((steps - mean) ** 2, weights=weights))


def member(
    weight: float, model: Term, found: list[Parameter], values: Floats, root: Floats, view: View
) -> Member:
    """`root` is along the axes of these parameters."""
    axes, places, columns = Axes(found), {one: place for place, one in enumerate(found)}, list[int]()
    units = np.where(axes.records["unit"] > 0, axes.records["unit"], 1.0)

    def opened(term: Term) -> Term | None:
        if term.primitive is not HOLE:
            return None
        place = places[term.value]
        if not root[:, place].any():
            return literal(Fraction(f"{values[place]:.15g}"))
        columns.append(place)
        unit, is_share, floor, sign, _ = axes.records[place].tolist()
        if unit:
            return HOLE()
        if is_share:
            size = MULTIPLY(literal(1 - Fraction(floor)), SIGMOID(HOLE())) if floor else SIGMOID(HOLE())
        else:
            size = EXP_OF_NUMBER(HOLE()) if sign > 0 else NEGATE(EXP_OF_NUMBER(HOLE()))
        return ADD(literal(Fraction(floor)), size) if floor else size

    shape = in_data_units(all_canonical(rewritten(model, opened)), view, is_folded=False)
    kept = root[root.any(axis=1)]
    if len(kept) > _MOST_ROOT_ROWS:  # So many random directions give each row's variance to within a fifth.
        kept = normal_points(_MOST_ROOT_ROWS, len(kept))[:_MOST_ROOT_ROWS] @ kept / math.sqrt(_MOST_ROOT_ROWS)
    return Member(weight, shape, (axes.point(values) * units)[columns], (kept * units)[:, columns])
