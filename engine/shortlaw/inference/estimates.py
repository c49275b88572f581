"""A model at maximum likelihood, with standard errors from the observed information."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shortlaw.fit.components import log_masses_of
from shortlaw.fit.models import (
    ADD,
    MULTIPLY,
    Kind,
    Parameter,
    all_canonical,
    is_relative,
    moves_an_end,
    parameters,
    rewritten,
    with_literals,
    with_values,
)
from shortlaw.fit.objective import SLOPED, Objective, Optimum
from shortlaw.fit.optimiser import climb, fit, scan
from shortlaw.fit.rewriting import moved_by, with_factor, with_names
from shortlaw.fit.rows import RowSample
from shortlaw.fit.views import FINE_ROWS, View
from shortlaw.fit.work import Meter
from shortlaw.inference.labels import argument_name, formula_labels
from shortlaw.language.names import LabelNames
from shortlaw.language.needs import varies
from shortlaw.language.ops import MAPS
from shortlaw.language.primitives import (
    EXACTLY,
    HOLE,
    LITERAL,
    SHIFT,
    SUBTRACT,
    TILT,
    WEIGHTED,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats

_WORK = 0.6e6
"""Of the fit, and again of the scans of its edges."""
_MOST_EVALUATIONS = 3e6
"""Rows times parameters squared."""
_NEWTON_ROUNDS = 8
"""Each works out the observed information again, unless the last gained next to nothing."""
_CLIFF_BITS = 30.0
"""Three standard errors cost a parabola 6.5 bits. Where they cost this much, an end of the law is near."""
_REDUNDANT = 1e-12
"""A parameter adds nothing if the others explain all but this share of its information."""
_NUDGE = 0.02
"""In standard errors."""
_VAGUE = 6.0
"""With a larger standard error in its log or log odds, a parameter has run off to the end of its range."""


Interval = tuple[float, float] | None


class Estimate(NamedTuple):
    name: str
    value: float
    standard_error: float | None
    """None at a boundary, for a whole number, and where other parameters can do this one's job."""


@dataclass(frozen=True)
class Refit:
    view: View
    model: Term
    regular: list[int]
    """The places of the parameters that were fitted smoothly."""
    program: Term
    estimates: tuple[Estimate, ...]
    intervals: tuple[Interval, ...]
    rough: Term
    """The program, with only the digits that the data can tell."""


def refit(
    model: Term, view: View, names: Sequence[str] = (), label_names: LabelNames | None = None
) -> Refit | None:
    """None if the model misses an observation. `names` are those of the inputs."""
    objective, best = near_maximum(model, view)
    with objective.meter.limited(_WORK):
        if not objective.is_matched:
            for place in objective.places(Kind.EDGE, Kind.THRESHOLD):
                best = scan(objective, best, place, 0.02, tolerance=1e-3)
    if (found := at_maximum(objective, best)) is None:
        return None
    numbers = rounded_values(objective, found.values, digits=6, loss=1e-5)
    labels = formula_labels(model, numbers, names, label_names or {}) if varies(model) else {}
    pairs = _estimates(objective, view, numbers, found.errors, labels)
    intervals = tuple(
        _interval(estimate, one, objective.data.n, len(found.regular)) for one, estimate in pairs.items()
    )
    rough = program_of(model, rounded_values(objective, found.values, digits=3, loss=0.1), view)
    fitted = with_values(model, found.best.values)
    return Refit(
        view, fitted, found.regular, program_of(model, numbers, view), tuple(pairs.values()), intervals, rough
    )


def near_maximum(model: Term, view: View) -> tuple[Objective, Optimum]:
    """On very many rows the curvature comes from a sample, which is matched to the slope on all."""
    meter = Meter()
    size = max(FINE_ROWS, _MOST_EVALUATIONS // max(len(parameters(model)), 1) ** 2)
    is_jagged = moves_an_end(model) or any(p.kind is Kind.EDGE for p in parameters(model))
    data = view.rows(math.inf if is_jagged else size) if varies(model) else view.fine
    with meter.limited(_WORK):
        objective = Objective(model, data, meter)
        best = fit(objective, objective.at(objective.start), whole_gain=0.005)
    if isinstance(data, RowSample) and data.stands_for > 1:
        whole, free = Objective(model, view.rows(math.inf), meter), objective.places(*SLOPED)
        for _ in range(4):
            objective.match(whole, best.values, free)
            best = climb(objective, best.values, free, 30, tolerance=1e-3)
    return objective, best


class Maximum(NamedTuple):
    best: Optimum
    regular: list[int]
    values: Floats
    """With each table's weights as shares."""
    errors: Floats


def at_maximum(objective: Objective, best: Optimum) -> Maximum | None:
    """From a point near the maximum. None if the model misses an observation."""
    objective.is_precise = True
    regular = _regular(objective, best)
    best = climb(objective, best.values, regular, 60, tolerance=1e-9)
    regular = [regular[index] for index in _independent(_weighted_scores(objective, best.values, regular))]
    if not np.isfinite(objective.log_masses(best.values)[objective.counts > 0]).all():
        return None
    covariance = np.zeros((len(best.values),) * 2)
    for _ in range(_NEWTON_ROUNDS):
        # A step may take a parameter to where it no longer matters.
        regular = [regular[k] for k in _independent(_weighted_scores(objective, best.values, regular))]
        covariance[:] = 0.0
        if not regular:
            break
        inverse, before = _covariance(objective, best.values, regular), best.bits
        best, covariance[np.ix_(regular, regular)] = _newton(objective, best, regular, inverse), inverse
        if before - best.bits < 1e-5:
            break
    return Maximum(best, regular, *_natural(objective, best.values, covariance))


def table_estimates(counts: list[int]) -> tuple[Estimate, ...]:
    n = sum(counts)
    errors = (math.sqrt(count * (n - count) / n**3) or None for count in counts)
    return tuple(Estimate(f"categorical w{k}", counts[k] / n, error) for k, error in enumerate(errors))


def program_of(model: Term, numbers: dict[Parameter, Fraction], view: View) -> Term:
    program = rewritten(all_canonical(with_literals(model, numbers)), _subtracted)
    return with_names(in_data_units(program, view), numbers_too=False)


def in_data_units(law: Term, view: View, is_folded: bool = True) -> Term:
    """The origin goes into its locations, if they are to be folded and can take it."""
    law = with_factor(view.unit, law)
    if not view.origin:
        return law
    moved = moved_by(law, view.origin) if is_folded else None
    return moved or SHIFT(literal(view.origin), law)


def _subtracted(term: Term) -> Term | None:
    """a + -2 * x as a - 2 * x."""
    if term.primitive is not ADD or term.args[1].primitive is not MULTIPLY:
        return None
    left, (factor, rest) = term.args[0], term.args[1].args
    if factor.primitive is not LITERAL or factor.value >= 0:
        return None
    return SUBTRACT(
        rewritten(left, _subtracted), MULTIPLY(literal(-factor.value), rewritten(rest, _subtracted))
    )


def rounded_values(
    objective: Objective, values: Floats, digits: int, loss: float
) -> dict[Parameter, Fraction]:
    """To at least these digits, and to more until rounding changes the data bits by less than `loss`."""
    exact, wholes = objective.at(values).bits, objective.places(Kind.WHOLE)
    for shown in range(digits, 18):
        texts = [
            f"{value:.{17 if place in wholes else shown}g}" for place, value in enumerate(values.tolist())
        ]
        if abs(objective.at(np.array(texts, float)).bits - exact) < loss + 1e-14 * exact:
            break
    return dict(zip(objective.parameters, map(Fraction, texts), strict=True))


def _weighted_scores(objective: Objective, values: Floats, free: list[int]) -> Floats:
    return np.asarray(objective.scores(objective.point(values), free) * np.sqrt(objective.counts))


def independent_places(objective: Objective, values: Floats) -> list[int]:
    return _independent(_weighted_scores(objective, values, objective.places(*SLOPED)))


def _independent(scores: Floats) -> list[int]:
    """The places that add to the later ones. Later means inner, so a family's arguments outlast a map's."""
    left, kept = scores.copy(), []
    for place in reversed(range(len(left))):
        if (size := np.sum(left[place] ** 2)) > _REDUNDANT * np.sum(scores[place] ** 2) > 0:
            kept.append(place)
            for _ in range(2):
                left[:place] -= np.outer(np.sum(left[:place] * left[place], axis=1) / size, left[place])
    return kept[::-1]


def _regular(objective: Objective, best: Optimum) -> list[int]:
    """The parameters around which the likelihood is close to a parabola."""
    jagged = set(_slice_movers(objective.model))
    sloped = [place for place in objective.places(*SLOPED) if objective.parameters[place] not in jagged]
    scores = _weighted_scores(objective, best.values, sloped)
    errors = 1 / np.sqrt(np.sum(scores**2, axis=1))
    kept = [index for index, place in enumerate(sloped) if _is_smooth(objective, best, place, errors[index])]
    return [sloped[kept[index]] for index in _independent(scores[kept])]


def _slice_movers(model: Term) -> Iterator[Parameter]:
    """Those that carry the jumps of a `tilt` across the observations: inside it, or in a map of it."""
    for term in model.walk():
        if term.primitive is TILT:
            yield from parameters(term.args[0])
        elif term.primitive in MAPS and any(inner.primitive is TILT for inner in term.walk()):
            yield from (one for arg in term.args if arg.type is Type.NUMBER for one in parameters(arg))


def _is_smooth(objective: Objective, best: Optimum, place: int, error: float) -> bool:
    def rises(errors: float) -> Floats:
        rows = [objective.axes.nudged(best.values, [place], side * errors * error) for side in (-1, 1)]
        return objective.bits(np.array(rows)) - best.bits

    is_coefficient = objective.kinds[place] is Kind.COEFFICIENT
    if not error < (math.inf if is_coefficient else _VAGUE):
        return False
    if objective.has_moving_ends and not rises(3.0).max() < _CLIFF_BITS:
        return False
    if objective.kinds[place] is Kind.THRESHOLD or objective.has_moving_ends:
        # At a bound or a cusp, half a standard error to either side costs far more or less than 1/8 nat.
        near = rises(0.5)
        return bool(near.max() < 1 and near.sum() > 0.05)
    # A formula may stand at the end of its argument's range.
    return bool(np.isfinite(rises(0.5)).all())


def _covariance(objective: Objective, values: Floats, free: list[int]) -> Floats:
    """The inverse of the observed information; or of the scores' own, where a corner or a saddle spoils it.

    The gradient is differenced along directions in which the scores are uncorrelated and of size 1. Along the
    parameters themselves, which inputs far from 0 make all but collinear, the differences would cancel.
    """
    root = np.linalg.qr(_weighted_scores(objective, values, free).T, mode="r")
    directions = np.linalg.pinv(root / (sizes := np.abs(root).max(axis=0) + 1e-300), 1e-14).T / sizes
    curvature = curvature_along(objective, values, free, directions)[0]
    has_corner = any(term.primitive.name == "laplace" for term in objective.model.walk())
    if has_corner or not (np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature).min() > 0):
        curvature = np.eye(len(free))
    return np.asarray(directions.T @ np.linalg.solve(curvature, directions))


def curvature_along(
    objective: Objective, values: Floats, free: list[int], directions: Floats
) -> tuple[Floats, Floats]:
    """The observed information between these directions; and the gradient's curvature along each."""

    def gradient(step: Floats) -> Floats:
        return objective.derivatives(objective.point(objective.axes.nudged(values, free, step)), free)[0]

    below, above = (np.array([gradient(side * _NUDGE * one) for one in directions]) for side in (-1, 1))
    curvature = (below - above) @ directions.T / (2 * _NUDGE)
    return (curvature + curvature.T) / 2, (below + above - 2 * gradient(0 * directions[0])) / _NUDGE**2


def _newton(objective: Objective, best: Optimum, free: list[int], covariance: Floats) -> Optimum:
    for _ in range(3):
        step = covariance @ objective.derivatives(objective.point(best.values), free)[0]
        trials = (
            objective.at(objective.axes.nudged(best.values, free, share * step)) for share in (1, 0.3, 0.1)
        )
        best = next((trial for trial in trials if trial.bits < best.bits), best)
    return best


def _natural(objective: Objective, values: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The values, with each table's weights as shares, and their standard errors by the delta method."""
    jacobian, values = np.diag(objective.axes.slopes(values)), values.copy()
    is_vague = (np.diag(covariance) > _VAGUE**2) & (objective.axes.records["unit"] == 0)
    for table in dict.fromkeys(term for term in objective.model.walk() if term.primitive in WEIGHTED):
        weights = table.args[len(table.primitive.arguments) - 1 :]
        own = [objective.parameters.index(arg.value) for arg in weights if arg.primitive is HOLE]
        if len(set(own)) == sum(arg != literal(0) for arg in weights):
            values[own] /= values[own].sum()
            jacobian[np.ix_(own, own)] = np.diag(values[own]) - np.outer(values[own], values[own])
    variances = np.einsum("ij,jk,ik->i", jacobian, covariance, jacobian)
    return values, np.where(is_vague, 0.0, np.sqrt(np.maximum(variances, 0)))


def _estimates(
    objective: Objective,
    view: View,
    numbers: dict[Parameter, Fraction],
    errors: Floats,
    labels: dict[Parameter, str],
) -> dict[Parameter, Estimate]:
    """In the order of the source text, and with the values that it shows."""
    found: dict[Parameter, Estimate] = {}
    is_folded = view.unit == 1 and moved_by(with_literals(objective.model, numbers), view.origin) is not None

    def visit(term: Term, name: str, origin: Fraction) -> None:
        if term.primitive is EXACTLY and term.args[0].primitive is HOLE and objective.data.symbols:
            return  # It is a label, whose number says nothing.
        if term.primitive is HOLE or is_relative(term):
            parameter = term.value or term.args[0].value
            value, error = with_literals(term, numbers).value, errors[objective.parameters.index(parameter)]
            value += origin * (parameter.argument.role is Role.LOCATION)
            found.setdefault(
                parameter, Estimate(labels.get(parameter, name), float(value), float(error) or None)
            )
            return
        for place, arg in enumerate(term.args):
            own = argument_name(term, place)
            is_beyond_shift = term.primitive.name in ("shift", "mirror_at") and own == "A"
            visit(arg, f"{term.primitive.name} {own}", Fraction(0) if is_beyond_shift else origin)

    visit(objective.model, "", view.origin * is_folded)
    return found


def _interval(estimate: Estimate, parameter: Parameter | None, n: float, count: int) -> Interval:
    """Of 95%, with Student's t. For a constant that has bounds, it is even in the log or the log odds."""
    _, value, error = estimate
    if error is None or n <= count:
        return None
    reach = error * _student_reach(n - count) * math.sqrt(n / (n - count)) * np.array([-1, 1])
    least = 0.0 if parameter is None else parameter.argument.low
    if parameter is None or parameter.argument.high == 1 or (parameter.kind is Kind.WEIGHT and value < 1):
        low, high = value / (value + (1 - value) * np.exp(-reach / (value * (1 - value))))
    elif least > -math.inf:
        low, high = least + (value - least) * np.exp(reach / (value - least))
    else:
        low, high = value + reach
    return float(low), float(min(high, 1e300))


@lru_cache(maxsize=1)
def _student_reach(degrees: float) -> float:
    """The quantile at 0.975. Importing SciPy for it would take as long as many a search."""
    points = np.geomspace(13, 1.9, 800)
    law = lookup("student")(*(literal(Fraction(one)) for one in (min(degrees, 1e7), 0, 1)))
    tails = log_masses_of(law, None, points, points * math.inf, Meter())[0]
    return float(np.interp(math.log(0.025), tails, points))


def table_intervals(estimates: Sequence[Estimate], n: int) -> tuple[Interval, ...]:
    return tuple(_interval(one, None, n, 0) for one in estimates)
