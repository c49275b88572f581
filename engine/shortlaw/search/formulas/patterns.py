"""Fills the holes of a user's own candidate, when it varies from row to row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.primitives import HOLE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas import regress
from shortlaw.search.formulas.centres import TermTable, Unsupported, centre, term_values
from shortlaw.search.formulas.finishing import Finisher, Trial
from shortlaw.search.formulas.likelihood import RowLikelihood, parametrised
from shortlaw.search.formulas.spelling import loose
from shortlaw.search.formulas.targets import Frame, levels_of, noises_for
from shortlaw.search.formulas.walls import along_walls, widened, with_walls
from shortlaw.search.guided.fit import SLOPED
from shortlaw.search.guided.jobs import GuidedTask
from shortlaw.search.guided.likelihood import Optimum
from shortlaw.search.guided.models import Kind, Parameter, parameters, rewritten, with_values
from shortlaw.search.guided.pursuit import Attempt, Pursuit
from shortlaw.search.nominal import inlined
from shortlaw.search.structures import structure

_STARTS, _KEPT_STARTS = 400, 3
_LADDER = 10.0 ** np.arange(-12, 12.1, 0.5)


@dataclass(frozen=True)
class TryFormula(GuidedTask):
    pattern: Term

    def __str__(self) -> str:
        return f"trying {structure(self.pattern)}"

    def work(self, pursuit: Pursuit) -> None:
        model = inlined(
            parametrised(rewritten(self.pattern, lambda term: loose(1) if term.primitive is HOLE else None))
        )
        starts = _starts(model, pursuit)
        leader = min((_trial(model, *start, pursuit) for start in starts), key=lambda trial: trial.total)
        fitted, found = Finisher(pursuit).shortened(leader) if leader.total < math.inf else (None, None)
        entry = found and pursuit.scored(found[0], math.inf)
        if entry and pursuit.problem.allows(length(entry.program)):
            pursuit.report.admit(entry, pursuit.frontier, pursuit.problem)
        pursuit.report.attempts.append(Attempt(fitted, entry.program if entry else None))


def _trial(model: Term, start: Floats, placed: set[int], pursuit: Pursuit) -> Trial:
    likelihood = RowLikelihood(with_values(model, start), pursuit.problem, pursuit.meter, is_whole=False)
    best = _laddered(likelihood, placed)
    if best.bits == math.inf:
        best = widened(likelihood, best)
    if best.bits < math.inf:
        likelihood = with_walls(likelihood, best)
        for _ in range(3):
            likelihood = likelihood.calibrated(best.values)
            best = likelihood.climb(best.values, likelihood.places(*SLOPED), 40)
            best = along_walls(likelihood, best) if likelihood.places(Kind.EDGE) else best
    return Trial(best.bits, likelihood, best)


def _starts(model: Term, pursuit: Pursuit) -> Iterator[tuple[Floats, set[int]]]:
    """Values for all parameters, and the places of those that a fit of the law's centre has set."""
    problem, found = pursuit.problem, parameters(model)
    frame, plain = Frame.of(problem, levels_of(problem)[0]), np.array([p.value for p in found])
    yield plain, set()
    try:
        table = TermTable(formula, frame) if (formula := centre(model)) else None
    except Unsupported:
        return
    if table is None or formula is None or not table.holes:
        return
    rows, rng = list(table.holes), np.random.default_rng(0)
    places = [found.index(hole.value) for hole in table.holes.values()]
    code = np.tile(table.code, (_STARTS, 1, 1))
    code[:, rows, 1] = np.array([_guesses(one, formula, frame, rng) for one in found]).T[:, places]
    for noise in [name for name in noises_for(problem) if name in ("additive", "ratio")] or ["additive"]:
        own, first = code.copy(), np.full(_STARTS, frame.chosen.searchsorted(table.lag))
        starts, arrays = np.arange(_STARTS + 1) * len(table.code), frame.target(noise).arrays
        nats, _, steps = regress.fit_all(
            own.reshape(-1, 4), starts, first, np.zeros(_STARTS), math.inf, arrays, frame.counts
        )
        pursuit.meter.work += 0.001 * steps
        distinct = {round(float(nats[k]), 1): k for k in reversed(np.argsort(nats, kind="stable").tolist())}
        for score in sorted(distinct)[:_KEPT_STARTS]:
            values = plain.copy()
            values[places] = own[distinct[score], rows, 1]
            yield values, set(places)


def _guesses(parameter: Parameter, formula: Term, frame: Frame, rng: np.random.Generator) -> Floats:
    """A threshold starts at values of what it is compared with, and others at sizes from the data."""
    for test in (term for term in formula.walk() if term.primitive.spelling in ("<", "==")):
        for threshold, other in (test.args[:2], test.args[1::-1]):
            if threshold.value is parameter and (values := term_values(other, frame)) is not None:
                return np.asarray(rng.choice(values, _STARTS))
    columns = [frame.y, *frame.matrix[1:]]
    sizes = np.array([float(np.abs(column).mean()) or 1.0 for column in columns])
    choices = np.r_[1, 1, 1, sizes, 1 / sizes, sizes[0] / sizes[1:]]
    signs = rng.choice([1, 1, 1, -1] if parameter.unit else [1], _STARTS)
    return np.asarray(signs * rng.choice(choices, _STARTS) * np.exp(rng.normal(0, 1, _STARTS)))


def _laddered(likelihood: RowLikelihood, placed: set[int]) -> Optimum:
    """Each parameter that has no start yet tries every order of magnitude."""
    best = likelihood.at(likelihood.start)
    for place in [place for place in range(len(best.values)) if place not in placed] * 2:
        parameter = likelihood.parameters[place]
        ladder = np.r_[_LADDER, -_LADDER] if parameter.unit else _LADDER + max(parameter.argument.low, 0)
        if parameter.argument.high == 1:
            ladder = ladder / (1 + ladder)
        rows = np.tile(best.values, (len(ladder), 1))
        rows[:, place] = np.ceil(ladder) if parameter.kind is Kind.WHOLE else ladder
        bits = likelihood.bits(rows)
        best = min(best, Optimum(rows[bits.argmin()], float(bits.min())), key=lambda one: one.bits)
    return best
