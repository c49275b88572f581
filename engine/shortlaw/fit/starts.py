"""Where the fit of a pattern with holes should start."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from random import Random

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.least_squares import regress
from shortlaw.fit.least_squares.regression import Regression, TermInstructions, Unsupported
from shortlaw.fit.lifting import Lifter
from shortlaw.fit.models import (
    ADD,
    MULTIPLY,
    Parameter,
    coefficient,
    lag_of,
    parameters,
    rewritten,
    substitute,
    with_terms,
    with_values,
)
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import fit
from shortlaw.fit.responses import response
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.needs import varies
from shortlaw.language.ops import Map
from shortlaw.language.primitives import HOLE, IF, MIX, READERS, SHIFT, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

_STARTS, _STARTS_WITH_FORMULAS = 24, 6
"""Drawn at random. Fewer are used where least squares guides the holes of a formula."""
_GENERATIONS, _GUESSES, _PARENTS = 5, 300, 10
"""Least squares runs on so many generations of so many guesses. So many of the best breed the next."""
_KEPT = 3
"""So many of the last generation are fitted to the end."""
_MOST_RESUMPTIONS, _LEAST_GAIN = 40, 0.01
"""Those are taken up again so many times, while the best gains so many nats."""
_MOST_ROWS = 300
"""Of the sample on which every guess is fitted."""
_SUITED_SHARE = 0.75
"""Of the draws for a parameter, those that suit the operand beside it. The rest are of any size."""


def starts(pattern: Term, view: View, meter: Meter) -> list[Term]:
    """A constant first takes the place of each formula, and its working response then guides the holes."""
    lifter = Lifter(view, frees_constants=False, rng=Random(0))
    models = [lifter.model(pattern) for _ in range(_STARTS)]
    if not lifter.stand_ins:
        return models
    # The sides of a mixture fit as well either way round, until a formula tells them apart.
    is_ambiguous = any(term.primitive is MIX for term in pattern.walk())
    count = _STARTS if is_ambiguous else _STARTS_WITH_FORMULAS
    flat = [rewritten(model, lifter.stand_ins.get) for model in models[:count]]
    fits = [_fitted(model, {}, view, meter) for model in flat]
    order = sorted(range(len(flat)), key=lambda place: fits[place][0])
    # Fits whose values agree in their first digits count as one optimum.
    optima = {tuple(f"{x:.1g}" for x in fits[place][1].values()): place for place in reversed(order)}
    guided = []
    for place in sorted(optima.values(), key=order.index)[: 1 + is_ambiguous]:
        formulas = [one for one in lifter.stand_ins if one in models[place].walk()]
        formulas.sort(key=lambda one: -len(parameters(one)))
        guided.append(_guided(flat[place], fits[place][1], formulas, lifter, meter))
        # The first formula takes the rows that suit it best, which may be those of the other side.
        if is_ambiguous and len(formulas) > 1:
            guided.append(_guided(flat[place], fits[place][1], formulas[::-1], lifter, meter))
    return [*guided, *models[:_STARTS_WITH_FORMULAS]]


def _guided(
    model: Term, known: dict[Parameter, float], formulas: list[Term], lifter: Lifter, meter: Meter
) -> Term:
    """With each formula in turn back in the place of its fitted constant."""
    for formula in formulas:
        stand_in = lifter.stand_ins[formula]
        guesses = [{}, *_guesses(model, stand_in, formula, known, lifter.view, meter)]
        model = substitute(model, stand_in, formula)
        fits = (_fitted(model, known | one, lifter.view, meter) for one in guesses)
        known = min(fits, key=lambda pair: pair[0])[1]
    return _with_known(model, known)


def _with_known(model: Term, known: dict[Parameter, float]) -> Term:
    return with_values(model, [known.get(parameter, parameter.value) for parameter in parameters(model)])


def _fitted(
    model: Term, known: dict[Parameter, float], view: View, meter: Meter
) -> tuple[float, dict[Parameter, float]]:
    objective = Objective(_with_known(model, known), view.data_for(model), meter)
    values, bits = fit(objective, objective.at(objective.start))
    return bits, known | dict(zip(parameters(model), values.tolist(), strict=True))


def _guesses(
    model: Term, stand_in: Term, formula: Term, known: dict[Parameter, float], view: View, meter: Meter
) -> Iterator[dict[Parameter, float]]:
    """Values for the holes that follow the working response; and some that stay level, and so valid."""
    rows = view.rows(_MOST_ROWS) if view.arrays else None
    fitted = _with_known(model, known)
    sites = [
        (law, old.args.index(stand_in))
        for old, law in zip(model.walk(), fitted.walk(), strict=True)
        if stand_in in old.args
    ]
    if rows is None or not (wanted := response(fitted, *sites[0], rows, meter)):
        return
    held = {one: literal(Fraction(known[one])) for one in parameters(formula) if one in known}
    if not parameters(formula := with_terms(formula, held)):
        return
    yield dict.fromkeys(parameters(formula), 0.0)
    wanted = wanted._replace(counts=wanted.counts * (rows.chosen >= lag_of(formula)), is_relative=False)
    if not wanted.counts.any():
        return
    level = wanted._replace(wanted=wanted.values + 1e-3 * (wanted.wanted - wanted.values), nats=math.inf)
    aims = [(formula, wanted, _GENERATIONS), (formula, level, 1)]
    if isinstance(primitive := sites[0][0].primitive, Map):  # The law inside may have a constant of its own.
        with_constant = (ADD if primitive is SHIFT else MULTIPLY)(coefficient(1.0), formula)
        aims.append((with_constant, wanted, _GENERATIONS))
    if (wanted.wanted[wanted.counts > 0] > 0).all():
        aims.append((formula, wanted._replace(is_relative=True), 2))
    for term, aim, generations in aims:
        with suppress(Unsupported):
            yield from _regressed(term, Regression(aim, rows), generations, meter)


def _regressed(
    formula: Term, regression: Regression, generations: int, meter: Meter
) -> list[dict[Parameter, float]]:
    """Least squares from many starts. Each later generation draws some constants of the best ones anew."""
    table, rng = TermInstructions(formula, regression.columns), np.random.default_rng(0)
    found, places, size = [one for one, _ in table.holes], [row for _, row in table.holes], len(table.rows)

    def fitted(values: Floats) -> tuple[Floats, Floats]:
        """Best first, and each optimum once."""
        code = np.tile(np.array(table.rows, float), (len(values), 1, 1))
        code[:, places, 1] = values
        ends = np.arange(len(values) + 1) * size
        firsts, prices = np.zeros(len(values), np.int64), np.zeros(len(values))
        nats, _, steps = regress.fit_all(
            code.reshape(-1, 4), ends, firsts, prices, math.inf, regression.goal, regression.counts
        )
        meter.work += regress.WORK_A_STEP * steps
        kept = np.unique(np.nan_to_num(nats, nan=math.inf).round(2), return_index=True)[1][:_PARENTS]
        return nats[kept], code[kept][:, places, 1]

    def drawn() -> Floats:
        return np.array([_draws(parameter, formula, regression, rng) for parameter in found]).T

    nats, best = fitted(np.vstack([np.outer([0, 1e-6, 1], np.ones(len(places))), drawn()]))
    for _ in range(generations - 1):
        is_redrawn = rng.random((_GUESSES, len(places))) < rng.uniform(0.2, 0.7, (_GUESSES, 1))
        children = np.where(is_redrawn, drawn(), best[rng.integers(len(best), size=_GUESSES)])
        nats, best = fitted(np.vstack([best, children]))
    for _ in range(_MOST_RESUMPTIONS):  # A long, curved valley takes more steps than one fit has.
        before, (nats, best) = nats[0], fitted(best[:_KEPT])
        if not nats[0] < before - _LEAST_GAIN:
            break
    pairs = [list(zip(found, row, strict=True)) for row in best[: min(generations, _KEPT)].tolist()]
    # A parameter that stands twice was fitted as two, so both its last value and its first are tried.
    ways = (1, -1) if len(set(found)) < len(found) else (1,)
    return [dict(own[::way]) for own in pairs for way in ways]


def _draws(parameter: Parameter, formula: Term, regression: Regression, rng: np.random.Generator) -> Floats:
    """Of sizes that the data has. Most are suited to the part of the formula that the parameter acts on."""
    rows, signs = regression.rows, rng.choice([1, 1, 1, -1], _GUESSES)
    readers = [values_of(term, rows) for term in dict.fromkeys(formula.walk()) if term.primitive in READERS]
    output, *inputs = (float(np.abs(column).mean()) or 1.0 for column in (regression.y, *readers))
    spans = [float(np.ptp(column)) / 10 or 1.0 for column in readers]
    sizes = [1.0, 1.0, 1.0, output, output, *inputs, *spans, *(1 / size for size in inputs)]
    spread = signs * np.exp(rng.normal(0, 1, _GUESSES))
    anything = rng.choice(sizes, _GUESSES) * spread
    parent = next((term for term in formula.walk() if Term(HOLE, (), parameter) in term.args[:2]), formula)
    other = next((arg for arg in parent.args[:2] if varies(arg) and not parameters(arg)), None)
    if other is None:
        return np.asarray(anything)
    values, name = np.nan_to_num(values_of(other, rows)), parent.primitive.spelling
    size = float(np.abs(values).mean()) or 1.0
    if name in IF:
        return np.asarray(rng.choice(values, _GUESSES))
    if name in ("+", "-"):
        suited = rng.choice(values, _GUESSES) * (signs if name == "+" else 1)
    else:
        suited = spread * {"*": rng.choice([1, 1, output], _GUESSES) / size, "/": size}.get(name, 1.0)
    return np.asarray(np.where(rng.random(_GUESSES) < _SUITED_SHARE, suited, anything))
