"""What each input saves of the data's bits, whether or not the winner reads it."""

import math
from typing import Any, NamedTuple

import numpy as np

from shortlaw.fit.features import features
from shortlaw.fit.missing import guarded
from shortlaw.fit.models import EXP, MULTIPLY, coefficient, has_atoms, parameters, rewritten
from shortlaw.fit.objective import BITS_A_NAT, Objective
from shortlaw.fit.optimiser import fit
from shortlaw.fit.sums import total
from shortlaw.fit.views import FINE_ROWS
from shortlaw.fit.work import Meter
from shortlaw.inference.estimates import independent_places
from shortlaw.inference.shrunken import Shrunken
from shortlaw.language.needs import remembers
from shortlaw.language.primitives import ANYTHING, INPUT, MISSING, SHIFT, input_at, literal
from shortlaw.language.terms import Term
from shortlaw.search.moves.selection import usual_laws
from shortlaw.search.problem import Problem

_MOST_NUMBERS = 3e6
"""Rows times constants, in one refit."""
_WORK = 0.3e6
"""Of one refit."""
_ROUNDING = 1e-9
"""A direction with a smaller share of the information is one that the others already span."""
_MOST_OPERATIONS = 2e9
"""Coefficients cubed times inputs. Beyond it, each input is tested without the others."""
_FIRST_FACTOR = 0.05
"""An added input starts with a factor of this share of the spread of the steps."""


class Effect(NamedTuple):
    name: str
    used: bool
    """Whether the winner reads it."""
    bits: float
    """If so, what the winner would lose without it. If not, what it would save as one more linear term."""
    p_value: float | None
    """The chance of saving so much if it had no effect. None if it cannot be told from the other inputs."""

    def rank(self) -> tuple[bool, float, float]:
        """The clearest comes first. An input with many labels saves bits by chance alone."""
        return not self.used, 1.0 if self.p_value is None else self.p_value, -self.bits


def effects(problem: Problem, winner: Term, model: Term | None, start: Shrunken | None) -> tuple[Effect, ...]:
    """`model` is the winner's, if it has one. `start` has every input added, to the winner if possible."""
    read, inputs = {term.value for term in winner.walk() if term.primitive is INPUT}, problem.data.inputs
    found = _added(start) if start else {}
    if model is None:
        found |= {place: _dropped_as_it_is(problem, winner, place) for place in read}
    elif inputs:
        refits = _Refits(problem, guarded(model, problem.data))
        if remembers(model):
            found = {place: refits.added_beside_memory(place) for place in set(range(len(inputs))) - read}
        found |= {place: refits.dropped(place) for place in read}
    return tuple(Effect(one.name, k in read, *found.get(k, (0.0, None))) for k, one in enumerate(inputs))


def _without(term: Term, place: int, problem: Problem) -> Term:
    """The input stands still."""
    usual = literal(problem.data.inputs[place].stand_in)

    def still(part: Term) -> Term | None:
        if part.primitive is MISSING and part.args[0] == input_at(place):
            return literal(0)
        return usual if part == input_at(place) else None

    return rewritten(term, still)


def _dropped_as_it_is(problem: Problem, winner: Term, place: int) -> tuple[float, float]:
    before, *after = (
        problem.enclose(one)[0] for one in (winner, _without(winner, place, problem), ANYTHING())
    )
    return (bits := max(min(after) - before, 0.0)), 2.0**-bits


class _Fitted(NamedTuple):
    bits: float
    constants: int


class _Refits:
    """Likelihood ratio tests of a model, against itself with an input less or more."""

    def __init__(self, problem: Problem, model: Term) -> None:
        self.problem, self.model = problem, model
        self.rows = problem.view.rows(max(FINE_ROWS, _MOST_NUMBERS / (1 + len(parameters(model)))))
        self.own, self.fixed = self._fitted(model), list(map(self._fitted, usual_laws(problem)[:1]))

    def dropped(self, place: int) -> tuple[float, float]:
        """A fixed law is always to be had."""
        return _saving(self.own, min([self._fitted(_without(self.model, place, self.problem)), *self.fixed]))

    def added_beside_memory(self, place: int) -> tuple[float, float | None]:
        """A regression that forgot the memory would find an effect in any two series that drift."""
        rows, model = self.problem.view.rows(math.inf), self.model
        terms = [one.standard for one in features(rows) if one.place == place]
        if not terms or has_atoms(model):
            return 0.0, None
        is_logs = model.primitive is EXP
        start = _FIRST_FACTOR * float(np.diff(np.log(rows.x) if is_logs else rows.x).std())
        shift = total([MULTIPLY(coefficient(start), term) for term in terms])
        larger = EXP(SHIFT(shift, model.args[0])) if is_logs else SHIFT(shift, model)
        return _saving(self._fitted(larger), self.own)

    def _fitted(self, law: Term) -> _Fitted:
        objective = Objective(law, self.rows, Meter(stop=_WORK))
        if (best := objective.at(objective.start)).bits == math.inf:
            return _Fitted(math.inf, 0)
        best = fit(objective, best)
        return _Fitted(best.bits, len(independent_places(objective, best.values)))


def _saving(larger: _Fitted, smaller: _Fitted) -> tuple[float, float]:
    from scipy.special import chdtrc

    bits = max(smaller.bits - larger.bits, 0.0)
    return bits, float(chdtrc(max(larger.constants - smaller.constants, 1), 2 * bits / BITS_A_NAT))


def _added(start: Shrunken) -> dict[int, tuple[float, float | None]]:
    """Wald's test, without shrinking. It allows for all the other inputs, if there are rows enough."""
    from scipy.special import chdtrc, fdtrc

    fit, found = start.fit, dict[int, tuple[float, float | None]]()
    information, n = fit.quadratic.information, float(fit.counts.sum())
    pulls = information @ fit.values + fit.quadratic.gradient
    sizes = np.sqrt(np.diag(information)).clip(1e-150)
    information, pulls = information / np.outer(sizes, sizes), pulls / sizes
    owners, is_own = np.full(len(pulls), -1), np.array([group is not None for group in fit.groups])
    owners[is_own] = [one.place for one in start.features] * len(fit.host.scores)

    def explained(is_kept: Any) -> tuple[float, int]:
        variances, directions = np.linalg.eigh(information[np.ix_(is_kept, is_kept)])
        is_clear = variances > _ROUNDING
        statistic = np.sum((pulls[is_kept] @ directions)[is_clear] ** 2 / variances[is_clear])
        return float(statistic), int(is_clear.sum())

    is_joint = 2 * len(pulls) < n and len(pulls) ** 3 * len(set(owners)) < _MOST_OPERATIONS
    whole = explained(owners < math.inf) if is_joint else (0.0, 0)
    own = explained(~is_own)
    for place in set(owners[is_own].tolist()):
        more, rank = whole
        less, lower_rank = explained(owners != place) if is_joint else whole
        if rank == lower_rank:  # The others can stand in for it, or are too many. So it is added alone.
            more, rank = explained(~is_own | (owners == place))
            less, lower_rank = own
        statistic, degrees = max(more - less, 0.0), rank - lower_rank
        p_value, nats = chdtrc(degrees, statistic), statistic / 2
        if parameters(fit.host.model):  # The spread is fitted too.
            p_value = fdtrc(degrees, max(n - rank, 1), statistic / max(degrees, 1))
            nats = n / 2 * math.log1p(statistic / max(n - rank, 1))
        found[place] = (nats * BITS_A_NAT, float(p_value)) if degrees > 0 else (0.0, None)
    return found
