"""A model at maximum likelihood, with standard errors from the observed information."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.language.ops import MAPS
from shortlaw.language.primitives import HOLE, SHIFT, TILT, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.fit import SLOPED, fit, scan
from shortlaw.search.guided.lifting import with_literals
from shortlaw.search.guided.likelihood import Likelihood, Meter, Optimum
from shortlaw.search.guided.models import Kind, Parameter, is_relative, parameters, with_values
from shortlaw.search.guided.sketch import View
from shortlaw.search.guided.spelling import moved_by, times, with_names
from shortlaw.search.structures import all_canonical

_WORK = 0.6e6
_REDUNDANT = 1e-7
"""A parameter adds nothing if the others explain all but this share of its information."""
_NUDGE = 0.02
"""In standard errors."""
_VAGUE = 6.0
"""With a larger standard error in its log or log odds, a parameter has run off to the end of its range."""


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


def refit(model: Term, view: View) -> Refit | None:
    """None if the model misses an observation."""
    likelihood = Likelihood(model, view.fine, Meter(stop=_WORK))
    best = fit(likelihood, likelihood.at(likelihood.start), whole_gain=0.005)
    likelihood.meter.stop = likelihood.meter.work + _WORK
    for place in likelihood.places(Kind.EDGE, Kind.THRESHOLD):
        best = scan(likelihood, best, place, 0.02, tolerance=1e-3)
    if (found := at_maximum(likelihood, best)) is None:
        return None
    numbers = rounded_values(likelihood, found.values, digits=6, loss=1e-5)
    estimates = _estimates(likelihood, view, numbers, found.errors)
    fitted = with_values(model, found.best.values)
    return Refit(view, fitted, found.regular, program_of(model, numbers, view), estimates)


class Maximum(NamedTuple):
    best: Optimum
    regular: list[int]
    values: Floats
    """With each table's weights as shares."""
    errors: Floats


def at_maximum(likelihood: Likelihood, best: Optimum) -> Maximum | None:
    """From a point near the maximum. None if the model misses an observation."""
    regular = _regular(likelihood, best)
    best = likelihood.climb(best.values, regular, 60, tolerance=1e-9)
    if not np.isfinite(likelihood.log_masses(best.values)).all():
        return None
    covariance = np.zeros((len(best.values),) * 2)
    if regular:
        hessian = _hessian(likelihood, best.values, regular)
        best = _newton(likelihood, best, regular, hessian)
        covariance[np.ix_(regular, regular)] = np.linalg.inv(hessian)
    return Maximum(best, regular, *_natural(likelihood, best.values, covariance))


def argument_name(term: Term, place: int) -> str:
    """Those that repeat are numbered from 0."""
    own = term.primitive.arguments
    last = len(own) - 1
    return f"{own[last].name}{place - last}" if term.primitive.repeats and place >= last else own[place].name


def table_estimates(counts: list[int]) -> tuple[Estimate, ...]:
    n = sum(counts)
    errors = (math.sqrt(count * (n - count) / n**3) or None for count in counts)
    return tuple(Estimate(f"categorical w{k}", counts[k] / n, error) for k, error in enumerate(errors))


def program_of(model: Term, numbers: dict[Parameter, Fraction], view: View) -> Term:
    """In the data's own units."""
    program = times(view.unit, all_canonical(with_literals(model, numbers)))
    if view.origin:
        program = moved_by(program, view.origin) or SHIFT(literal(view.origin), program)
    return with_names(program, numbers_too=False)


def rounded_values(
    likelihood: Likelihood, values: Floats, digits: int, loss: float
) -> dict[Parameter, Fraction]:
    """To at least these digits, and to more until rounding changes the data bits by less than `loss`."""
    exact, wholes = likelihood.at(values).bits, likelihood.places(Kind.WHOLE)
    for shown in range(digits, 18):
        texts = [
            f"{value:.{17 if place in wholes else shown}g}" for place, value in enumerate(values.tolist())
        ]
        if abs(likelihood.at(np.array(texts, float)).bits - exact) < loss + 1e-14 * exact:
            break
    return dict(zip(likelihood.parameters, map(Fraction, texts), strict=True))


def _independent(information: Floats) -> list[int]:
    """The places that add to the later ones. Later means inner, so a family's arguments outlast a map's."""
    left, kept = information.copy(), []
    for place in reversed(range(len(left))):
        if left[place, place] > _REDUNDANT * information[place, place] > 0:
            kept.append(place)
            left -= np.outer(left[place] / left[place, place], left[place])
    return kept[::-1]


def _regular(likelihood: Likelihood, best: Optimum) -> list[int]:
    """The parameters around which the likelihood is close to a parabola."""
    jagged = set(_slice_movers(likelihood.model))
    sloped = [place for place in likelihood.places(*SLOPED) if likelihood.parameters[place] not in jagged]
    information = likelihood.information(best.values, sloped)
    errors = 1 / np.sqrt(np.diag(information))
    kept = [index for index, place in enumerate(sloped) if _is_smooth(likelihood, best, place, errors[index])]
    return [sloped[kept[index]] for index in _independent(information[np.ix_(kept, kept)])]


def _slice_movers(model: Term) -> Iterator[Parameter]:
    """Those that carry the jumps of a `tilt` across the observations: inside it, or in a map of it."""
    for term in model.walk():
        if term.primitive is TILT:
            yield from parameters(term.args[0])
        elif term.primitive in MAPS and any(inner.primitive is TILT for inner in term.walk()):
            yield from (one for arg in term.args if arg.type is Type.NUMBER for one in parameters(arg))


def _is_smooth(likelihood: Likelihood, best: Optimum, place: int, error: float) -> bool:
    def rises(errors: float) -> Floats:
        rows = [likelihood.axes.nudged(best.values, [place], side * errors * error) for side in (-1, 1)]
        return likelihood.bits(np.array(rows)) - best.bits

    if not error < _VAGUE:
        return False
    if likelihood.kinds[place] is Kind.THRESHOLD:
        # At a wall, or a cusp, half a standard error to either side costs far more or less than 1/8 nat.
        near = rises(0.5)
        return bool(near.max() < 1 and near.sum() > 0.05)
    # A formula can move a wall too. One that cuts through an observed cell lies a standard error away.
    return bool(np.isfinite(rises(2.0)).all())


def _hessian(likelihood: Likelihood, values: Floats, free: list[int]) -> Floats:
    """By differences of the gradient. Where that is not positive, or a corner spoils it, by the scores."""
    outer = likelihood.information(values, free)
    steps = _NUDGE / np.sqrt(np.diag(outer))
    gradients = [
        [likelihood.gradient(likelihood.axes.nudged(values, [place], side * step), free) for side in (-1, 1)]
        for place, step in zip(free, steps, strict=True)
    ]
    hessian = np.array([before - after for before, after in gradients]) / (2 * steps[:, None])
    hessian = (hessian + hessian.T) / 2
    has_corner = any(term.primitive.name == "laplace" for term in likelihood.model.walk())
    is_positive = (
        np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian * np.outer(steps, steps)).min() > 0
    )
    return hessian if is_positive and not has_corner else outer


def _newton(likelihood: Likelihood, best: Optimum, free: list[int], hessian: Floats) -> Optimum:
    for _ in range(3):
        step = np.linalg.solve(hessian, likelihood.gradient(best.values, free)).astype(float)
        best = min(
            best, likelihood.at(likelihood.axes.nudged(best.values, free, step)), key=lambda one: one.bits
        )
    return best


def _natural(likelihood: Likelihood, values: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The values, with each table's weights as shares, and their standard errors by the delta method."""
    jacobian, values = np.diag(likelihood.axes.slopes(values)), values.copy()
    is_vague = (np.diag(covariance) > _VAGUE**2) & (likelihood.axes.records["unit"] == 0)
    for table in dict.fromkeys(term for term in likelihood.model.walk() if term.primitive.repeats):
        weights = table.args[len(table.primitive.arguments) - 1 :]
        own = [likelihood.parameters.index(arg.value) for arg in weights if arg.primitive is HOLE]
        if len(set(own)) == sum(arg != literal(0) for arg in weights):
            values[own] /= values[own].sum()
            jacobian[np.ix_(own, own)] = np.diag(values[own]) - np.outer(values[own], values[own])
    variances = np.einsum("ij,jk,ik->i", jacobian, covariance, jacobian)
    return values, np.where(is_vague, 0.0, np.sqrt(np.maximum(variances, 0)))


def _estimates(
    likelihood: Likelihood, view: View, numbers: dict[Parameter, Fraction], errors: Floats
) -> tuple[Estimate, ...]:
    """In the order of the source text, and with the values that it shows."""
    found: dict[object, Estimate] = {}
    is_folded = view.unit == 1 and moved_by(with_literals(likelihood.model, numbers), view.origin) is not None

    def visit(term: Term, name: str, origin: Fraction) -> None:
        if term.primitive is HOLE or is_relative(term):
            parameter = term.value or term.args[0].value
            value, error = with_literals(term, numbers).value, errors[likelihood.parameters.index(parameter)]
            value += origin * (parameter.argument.role is Role.LOCATION)
            found.setdefault(parameter, Estimate(name, float(value), float(error) or None))
            return
        for place, arg in enumerate(term.args):
            own = argument_name(term, place)
            is_beyond_shift = term.primitive.name in ("shift", "mirror_at") and own == "A"
            visit(arg, f"{term.primitive.name} {own}", Fraction(0) if is_beyond_shift else origin)

    visit(likelihood.model, "", view.origin * is_folded)
    return tuple(found.values())
