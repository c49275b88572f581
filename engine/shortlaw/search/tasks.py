"""The one edit loop: make a move, fit what it proposes, and shorten the fits that look good."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.lifting import is_liftable
from shortlaw.fit.missing import guarded_where_it_pays
from shortlaw.fit.models import components, layers, moves_an_end, parameters, parts, with_literals, with_terms
from shortlaw.fit.optimiser import fit
from shortlaw.fit.programs import Speller
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.fit.shorten import Shortener
from shortlaw.fit.starts import starts
from shortlaw.fit.trials import WITHIN_BITS, Trial, best_fits, overfitting_bits, shape_length, trials_of
from shortlaw.fit.views import View
from shortlaw.language.needs import remembers, varies
from shortlaw.language.primitives import EXACTLY, HOLE, MIX
from shortlaw.language.terms import Term
from shortlaw.search.entries import Entry, certify
from shortlaw.search.fits import LEAST_PROGRESS, Fit, Key
from shortlaw.search.frontier import Frontier
from shortlaw.search.holes import filled
from shortlaw.search.moves.arguments import spellings
from shortlaw.search.moves.formulas.targets import Design
from shortlaw.search.moves.site import Site, Step
from shortlaw.search.moves.table import HEAP, MOVES, POLISH, PRUNE
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.responsibility import responsibilities
from shortlaw.search.scoring import Scorer
from shortlaw.search.structures import structure

USUAL_WORK = 0.04e6
"""What a step is expected to take, until its move has a record."""
_KEPT = 6
"""So many fits of one step go to the archive."""
_FIRST_SHORTENED = 3
"""So many are shortened while the archive is empty. Later only the best is."""
_MOST_QUICK_PARAMETERS = 12
"""A fit with more waits for its polish to be shortened, unless the archive is empty."""
_FEWEST_EXPLAINED = 0.2
"""In observations. A fit is dropped if one of its layers explains less."""
_WORK_A_TURN = 1500.0
"""For choosing a task, and taking in its fits."""
_RUNNER_UP_WORK = 2e6
"""A runner-up that varies may need a run for each row. It is left out if that takes more than this."""


class Attempt(NamedTuple):
    """What came of a user's candidate."""

    model: Term | None
    """At maximum likelihood, if it has holes and they could be fitted."""
    program: Term | None


@dataclass
class Outcome(Report):
    fits: list[Fit] = field(default_factory=list)
    steps: list[tuple[Step, bool]] = field(default_factory=list)
    """Those that should follow, and whether at once."""
    saved: float = 0.0
    """The bits by which its programs beat the leader."""
    attempts: list[Attempt] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    step: Step
    parent: Fit | None = None
    known: dict[Key, float] = field(default_factory=dict)
    """The totals of the archive's leading fits."""
    donors: tuple[Fit, ...] = ()
    delay: float = 0.0
    """The archive's: with 1 more, a task is half as promising."""

    def __str__(self) -> str:
        return self.step.move + (f" on {self.parent.key[0]}" if self.parent else "")

    # Starts and steps may stray anywhere. Whatever is not finite is dropped.
    @np.errstate(all="ignore")
    def run(self, problem: Problem, frontier: Frontier) -> Outcome:
        outcome = Outcome(work=_WORK_A_TURN)
        scorer = Scorer(problem, frontier.copy(), outcome)
        if self.parent and self.step.move == POLISH:
            outcome.fits += self._polished(self.parent, scorer)
        else:
            site = Site(scorer, problem.view, self.parent, self.step.layer, self.donors, outcome.steps)
            fits = _kept(_fitted(self.step, site), scorer)
            fits = self._with_leader_pruned(fits, scorer)
            fits = self._with_leader_heaped(fits, scorer)
            outcome.fits += self._with_leader_shortened(fits, scorer)
        outcome.saved = frontier.leading_score - scorer.frontier.leading_score
        for one in outcome.fits:
            _ = one.key, one.size, one.varies, one.is_patch, one.length_uncertainty  # Or the planner must.
        scorer.finished()
        return outcome

    @property
    def _best(self) -> float:
        return min(self.known.values(), default=math.inf)

    def _polished(self, fit: Fit, scorer: Scorer) -> list[Fit]:
        """On many rows, only a leader is worth the constants of a wrapper, a mixture or a moving end."""
        is_dear = varies(fit.model) and (moves_an_end(fit.model) or len(layers(fit.model)) > 1)
        if is_dear and speller(scorer).is_slow(fit.model) and fit.total > self._best:
            return []
        return [shortened(fit, scorer, is_thorough=True)]

    def _with_leader_pruned(self, fits: list[Fit], scorer: Scorer) -> list[Fit]:
        """A gain often leaves some older part with nothing to do. It goes on while that saves a bit."""
        bar = self._best + WITHIN_BITS / 2
        while fits and fits[0].total < bar and fits[0].model not in parts(fits[0].model):
            bar = fits[0].total - 1
            pruned = _kept(_fitted(Step(PRUNE), Site(scorer, scorer.problem.view, fits[0])), scorer)
            fits = sorted(fits + pruned[:1], key=lambda one: one.total)
        return fits

    def _with_leader_heaped(self, fits: list[Fit], scorer: Scorer) -> list[Fit]:
        """A first formula gets a share on the lattices where observations gather, if that is clearly shorter.

        Else any law that rounds would lead, and the formula would get no further turn.
        """
        if not fits or self.parent or not fits[0].varies or remembers(fits[0].model):
            return fits
        site = Site(scorer, scorer.problem.view, fits[0])
        found = _kept(_fitted(Step(HEAP), site), scorer) if site.unused_grids else []
        return [one for one in found[:1] if one.total < fits[0].total - WITHIN_BITS] + fits

    def _with_leader_shortened(self, fits: list[Fit], scorer: Scorer) -> list[Fit]:
        fits = sorted(fits, key=lambda fit: fit.total)
        best = min([self._best, *(fit.total for fit in fits)])
        for place, one in enumerate(fits[: 1 if self.known else _FIRST_SHORTENED]):
            is_new = one.total < self.known.get(one.key, math.inf) - LEAST_PROGRESS
            is_slow = len(one.parameters) > _MOST_QUICK_PARAMETERS or speller(scorer).is_slow(one.model)
            if is_new and one.total - one.length_uncertainty / 2 <= best and not (is_slow and self.known):
                fits[place] = shortened(one, scorer, is_thorough=False)
        return fits


def _kept(trials: list[Trial], scorer: Scorer) -> list[Fit]:
    kept: dict[object, Fit] = {}
    for trial in trials:
        # Spellings of one law differ only once their constants are short.
        spelling = with_terms(trial.objective.model, dict.fromkeys(trial.objective.parameters, HOLE()))
        if len(kept) < _KEPT and spelling not in kept and (fit := estimated(trial, scorer)):
            kept[spelling] = fit
    return sorted(kept.values(), key=lambda fit: fit.total)


def _fitted(step: Step, site: Site) -> list[Trial]:
    move, least = MOVES[step.move], site.fit.total if site.fit else math.inf
    proposals = dict.fromkeys(move.propose(site, *step.arguments) or ())
    if site.problem.data.has_missing_inputs:
        proposals = dict.fromkeys(guarded_where_it_pays(one, site.view.rows()) for one in proposals)
    trials = trials_of(proposals, site.view.data_for, site.scorer.penalty, site.meter)
    if move.is_local and (frozen := {p for p in parameters(site.model) if p.argument not in MIX.arguments}):
        trials = best_fits(trials, least + WITHIN_BITS, frozen)[:_KEPT]
    return best_fits(trials, least)


def speller(scorer: Scorer, view: View | None = None) -> Speller:
    return Speller(view or scorer.problem.view, scorer.penalty, scorer.problem.max_bits, scorer.meter)


def estimated(trial: Trial, scorer: Scorer) -> Fit | None:
    """None if it leads nowhere, or cannot compete."""
    objective, best, model = trial.objective, trial.best, trial.model
    atoms = [one.args[0] for one in components(model) if one.primitive is EXACTLY]
    places = np.array([atom.value.value for atom in atoms if atom.primitive is HOLE])
    if objective.data.is_merged(places).any():
        return None  # It has the credit for all the cells of a bin.
    constants = Shortener(objective, objective, scorer.penalty, best, is_linear=True).estimate()
    price = scorer.penalty * (shape_length(model) + overfitting_bits(model, objective.data)) + constants
    fit = Fit(model, best.bits, best.bits + price, responsibilities(objective, best.values))
    if min(one.share for one in fit.responsibilities) * objective.data.n < _FEWEST_EXPLAINED:
        return None
    return fit if fit.total < math.inf and not fit.is_dead_end and scorer.problem.competes(model) else None


def shortened(fit: Fit, scorer: Scorer, is_thorough: bool) -> Fit:
    """Offers its shortest program."""
    problem, ways = scorer.problem, [fit.model]
    if fit.varies:
        ways = spellings(fit.model, Design.of(problem, problem.view.rows()), is_thorough)
    found = speller(scorer).shortest(ways, is_thorough, fit.model)
    if found is None:
        return replace(fit, total=math.inf)
    best = scorer.frontier.leading_score
    # A fit's data bits are rough, so the estimate errs low. One of 0 would stand for none.
    entry = scorer.offer(found.program, max(found.data_bits * (1 - 1e-5) - 4, 1e-9))
    # A would-be leader must score within about 2% of its fit.
    if found.total < best and (entry is None or entry.low > 1.02 * found.data_bits + WITHIN_BITS):
        return replace(fit, total=math.inf)  # The fit was wrong, and must not hold the others back.
    is_comparable = not speller(scorer).is_slow(fit.model)
    total = min(found.total, fit.total if fit.is_shortened else math.inf) if is_comparable else fit.total
    return replace(fit, total=total, is_shortened=True)


def best_of(starts: Iterable[Term], scorer: Scorer, view: View) -> tuple[Trial | None, Entry | None]:
    """The best fit and its shortest program, however poor they are."""
    for trial in best_fits(trials_of(starts, view.data_for, 0.0, scorer.meter), is_patient=True)[:1]:
        trial = trial._replace(best=fit(trial.objective, trial.best))
        found = speller(scorer, view).shortest([trial.model], True, trial.model)
        if found and (entry := scorer.scored(found.program)):
            return trial, entry
        # Where the noise is at the limit of floats, no constant can be rounded.
        model = trial.model
        digits = {one: Fraction(repr(one.value)) for one in parameters(model)}
        return trial, scorer.scored(shortest_spelling(with_literals(model, digits), view.origin, view.unit))
    return None, None


@dataclass(frozen=True)
class Try:
    """A user's own candidate."""

    pattern: Term

    def __str__(self) -> str:
        return f"trying {structure(self.pattern)}"

    @np.errstate(all="ignore")
    def run(self, problem: Problem, frontier: Frontier) -> Outcome:
        outcome, trial = Outcome(), None
        scorer = Scorer(problem, frontier.copy(), outcome)
        if HOLE() in self.pattern.walk() and not is_liftable(self.pattern):
            program = filled(self.pattern, scorer, _fitted_program)
            entry = program and scorer.scored(program)
        elif HOLE() in self.pattern.walk():
            local, view = problem.framed(self.pattern)
            trial, entry = best_of(starts(local, view, scorer.meter), scorer, view)
            program = entry.program if entry else None
            if trial and entry and view is problem.view:
                outcome.fits += filter(None, [estimated(trial, scorer)])
        else:
            program, entry = self.pattern, scorer.scored(self.pattern)
        if entry and problem.allows(entry.length):
            outcome.admit(entry, scorer.frontier, problem)
        outcome.attempts.append(Attempt(trial.model if trial else None, program))
        scorer.finished()
        return outcome


def _fitted_program(pattern: Term, problem: Problem) -> Term | None:
    return Try(pattern).run(problem, Frontier(problem.penalty, math.inf)).attempts[0].program


@dataclass(frozen=True)
class Certify:
    entry: Entry

    def __str__(self) -> str:
        return f"certifying a program of {self.entry.length} bits"

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        is_optional = self.entry.codeword != frontier.ranked[0].codeword and varies(self.entry.program)
        entry, work = certify(self.entry, problem, _RUNNER_UP_WORK if is_optional else math.inf)
        return Report([entry], work=work)
