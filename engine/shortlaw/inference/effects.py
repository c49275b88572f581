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

_MOST_NUMBERS, _WORK = 3e6, 0.3e6
"""The first is rows times constants."""
_ROUNDING, _FIRST_FACTOR = 1e-9, 0.05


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
    read, found = {term.value for term in winner.walk() if term.primitive is INPUT}, []
    if model is not None and remembers(model):
        unread = set(range(len(problem.data.inputs))) - read
        added = {place: _added_beside_memory(problem, model, place) for place in unread}
    else:
        added = _added(start) if start else {}
    for place, given in enumerate(problem.data.inputs):
        bits, p_value = (
            _dropped(problem, winner, model, place) if place in read else added.get(place, (0.0, None))
        )
        found.append(Effect(given.name, place in read, bits, p_value))
    return tuple(found)


def _dropped(problem: Problem, winner: Term, model: Term | None, place: int) -> tuple[float, float]:
    """The input stands still, and the rest is fitted again. A fixed law is always to be had."""
    given = problem.data.inputs[place]
    usual = literal(given.stand_in)

    def without(term: Term) -> Term:
        def still(part: Term) -> Term | None:
            if part.primitive is MISSING and part.args[0] == input_at(place):
                return literal(0)
            return usual if part == input_at(place) else None

        return rewritten(term, still)

    if model is None:
        before, after = (problem.enclose(term)[0] for term in (winner, without(winner)))
        return (bits := max(min(after, problem.enclose(ANYTHING())[0]) - before, 0.0)), 2.0**-bits
    model = guarded(model, problem.data)
    return _compared(problem, model, without(model), *usual_laws(problem)[:1])


def _added_beside_memory(problem: Problem, model: Term, place: int) -> tuple[float, float | None]:
    """A regression that forgot the memory would find an effect in any two series that drift."""
    rows = problem.view.rows(math.inf)
    terms = [one.standard for one in features(rows) if one.place == place]
    if not terms or has_atoms(model):
        return 0.0, None
    is_logs, model = model.primitive is EXP, guarded(model, problem.data)
    start = _FIRST_FACTOR * float(np.diff(np.log(rows.x) if is_logs else rows.x).std())
    shift = total([MULTIPLY(coefficient(start), term) for term in terms])
    return _compared(problem, EXP(SHIFT(shift, model.args[0])) if is_logs else SHIFT(shift, model), model)


def _compared(problem: Problem, model: Term, *simpler: Term) -> tuple[float, float]:
    """What the model saves against the best of the others, each fitted again."""
    from scipy.special import chdtrc

    rows, fits = problem.view.rows(max(FINE_ROWS, _MOST_NUMBERS / (1 + len(parameters(model))))), []
    for law in (model, *simpler):
        objective = Objective(law, rows, Meter(stop=_WORK))
        best = objective.at(objective.start)
        best = fit(objective, best) if best.bits < math.inf else best
        fits.append(
            (best.bits, len(independent_places(objective, best.values)) if best.bits < math.inf else 0)
        )
    (before, count), (after, left) = fits[0], min(fits[1:])
    bits = max(after - before, 0.0)
    return bits, float(chdtrc(max(count - left, 1), 2 * bits / BITS_A_NAT))


def _added(start: Shrunken) -> dict[int, tuple[float, float | None]]:
    """Wald's test, without shrinking. It allows for all the other inputs, if there are rows enough."""
    from scipy.special import chdtrc, fdtrc

    fit, found = start.fit, dict[int, tuple[float, float | None]]()
    information, n = fit.quadratic.information, float(fit.counts.sum())
    pulls, sizes = (
        information @ fit.values + fit.quadratic.gradient,
        np.sqrt(np.diag(information)).clip(1e-150),
    )
    information, pulls = information / np.outer(sizes, sizes), pulls / sizes
    owners, is_own = np.full(len(pulls), -1), np.array([group is not None for group in fit.groups])
    owners[is_own] = [one.place for one in start.features] * len(fit.host.scores)

    def explained(is_kept: Any) -> tuple[float, int]:
        variances, directions = np.linalg.eigh(information[np.ix_(is_kept, is_kept)])
        is_clear = variances > _ROUNDING
        return float(np.sum((pulls[is_kept] @ directions)[is_clear] ** 2 / variances[is_clear])), int(
            is_clear.sum()
        )

    is_joint = 2 * len(pulls) < n and len(pulls) ** 3 * len(set(owners)) < 2e9
    whole, own = explained(owners < math.inf) if is_joint else (0.0, 0), explained(~is_own)
    for place in set(owners[is_own].tolist()):
        (more, rank), (less, lower_rank) = whole, explained(owners != place) if is_joint else whole
        if rank == lower_rank:  # The others can stand in for it, or are too many. So it is added alone.
            (more, rank), (less, lower_rank) = explained(~is_own | (owners == place)), own
        statistic, degrees = max(more - less, 0.0), rank - lower_rank
        p_value, nats = chdtrc(degrees, statistic), statistic / 2
        if parameters(fit.host.model):  # The spread is fitted too.
            p_value = fdtrc(degrees, max(n - rank, 1), statistic / max(degrees, 1))
            nats = n / 2 * math.log1p(statistic / max(n - rank, 1))
        found[place] = (nats * BITS_A_NAT, float(p_value)) if degrees > 0 else (0.0, None)
    return found
