"""For laws that end, as `uniform` does. No slope leads to such an end, or back from beyond it."""

import math
from dataclasses import replace

import numpy as np

from shortlaw.language.primitives import HOLE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas.likelihood import RowLikelihood
from shortlaw.search.guided.fit import SLOPED
from shortlaw.search.guided.likelihood import Optimum
from shortlaw.search.guided.models import Kind, with_terms, with_values

_STEPS = np.outer(10.0 ** np.arange(-12, 12.1, 0.5), [1, -1]).ravel()
"""The smallest come first."""
_LARGE_SHARE = 0.2


def _moves(values: Floats, place: int) -> Floats:
    rows = np.tile(values, (len(_STEPS), 1))
    rows[:, place] += _STEPS
    return rows


def widened(likelihood: RowLikelihood, best: Optimum) -> Optimum:
    """Until every observation has mass, makes the least move of one parameter that reaches most of them."""
    free = likelihood.places(*SLOPED)
    for _ in range(2 * len(free)):
        rows = np.stack([_moves(best.values, place) for place in free], axis=1).reshape(-1, len(best.values))
        best = likelihood.at(rows[likelihood.missed(rows).argmin()])
        if best.bits < math.inf:
            break
    return best


def with_walls(likelihood: RowLikelihood, best: Optimum) -> RowLikelihood:
    """A parameter that can shut out some observations becomes an edge. Its unit shuts out a good many."""
    model = with_values(likelihood.model, best.values)
    likelihood, holes = likelihood.of(model), {}
    for place in likelihood.places(Kind.SMOOTH):
        parameter, missed = likelihood.parameters[place], likelihood.missed(_moves(best.values, place))
        if ((missed > 0) & (missed < 1)).any():
            unit = abs(float(_STEPS[np.argmax(missed > _LARGE_SHARE)])) if parameter.unit else 0.0
            holes[parameter] = Term(HOLE, (), replace(parameter, kind=Kind.EDGE, unit=unit))
    return likelihood.of(with_terms(model, holes))


def along_walls(likelihood: RowLikelihood, best: Optimum) -> Optimum:
    """By the simplex of Nelder and Mead, which can follow a wall that no single parameter runs along."""
    from scipy.optimize import minimize

    free = likelihood.places(*SLOPED, Kind.EDGE)

    def at(step: Floats) -> Optimum:
        return likelihood.at(likelihood.axes.nudged(best.values, free, step))

    simplex = np.vstack([np.zeros(len(free)), np.eye(len(free))])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 0.05, "maxfev": 150 * len(free)}
    found = minimize(lambda step: at(step).bits, simplex[0], method="Nelder-Mead", options=options)
    return min(best, at(found.x), key=lambda one: one.bits)
