"""The guided lane's tasks."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from random import Random

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.primitives import HOLE, MIX
from shortlaw.language.terms import Term
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided import seeds
from shortlaw.search.guided.edits import LOCAL, Edit, polish
from shortlaw.search.guided.fitted import Key
from shortlaw.search.guided.lifting import Lifter, into_frame
from shortlaw.search.guided.models import parameters
from shortlaw.search.guided.pursuit import Attempt, GuidedReport, Pursuit
from shortlaw.search.guided.sites import Site
from shortlaw.search.guided.sketch import View
from shortlaw.search.problem import Problem
from shortlaw.search.structures import structure

_STARTS = 24
_FEW_CELLS = 300
_WORK_A_TURN = 1500.0
"""For choosing a job, and taking in its fits."""


class GuidedTask(ABC):
    def run(self, problem: Problem, frontier: Frontier) -> GuidedReport:
        pursuit = Pursuit(problem, view_of(problem), frontier.copy())
        # Starts and steps may stray anywhere. Whatever is not finite is dropped.
        with np.errstate(all="ignore"):
            self.work(pursuit)
        pursuit.report.work += _WORK_A_TURN + pursuit.meter.work
        return pursuit.report

    @abstractmethod
    def work(self, pursuit: Pursuit) -> None: ...


@dataclass(frozen=True)
class Seeding(GuidedTask):
    kind: str

    def work(self, pursuit: Pursuit) -> None:
        view = pursuit.view
        kinds = {
            "plain": seeds.plain_seeds(view.sample),
            "mapped": seeds.mapped_seeds(view.sample, view.steps),
            "wrapped": seeds.wrapped_seeds(view.sample, view.heaps, pursuit.meter),
        }
        pursuit.pursue(kinds[self.kind], math.inf, set(), is_patient=len(view.fine.x) < _FEW_CELLS)
        if self.kind == "plain":
            pursuit.tabulate()


SEEDS = Seeding("plain"), Seeding("mapped"), Seeding("wrapped")


@dataclass(frozen=True)
class Job(GuidedTask):
    """Applies an edit at one place in a model."""

    edit: Edit
    model: Term
    place: int
    parent_total: float = math.inf
    parent_bias: float = 0.0
    grafts: tuple[Term, ...] = ()
    settled: dict[Key, float] = field(default_factory=dict)
    """The data bits of the fits whose constants are already short."""

    def __str__(self) -> str:
        return f"{self.edit.__name__} {self.place} on {structure(self.model)}"

    def work(self, pursuit: Pursuit) -> None:
        pursuit.bias = self.parent_bias
        pursuit.settled = {} if self.edit is polish else self.settled
        frozen = {p for p in parameters(self.model) if self.edit in LOCAL and p.argument not in MIX.arguments}
        proposals = self.edit(Site(self.model, pursuit.view, pursuit.meter, self.grafts), self.place)
        pursuit.pursue(proposals, self.parent_total, frozen, is_patient=self.edit is polish)


@dataclass(frozen=True)
class Try(GuidedTask):
    """A user's own candidate."""

    pattern: Term

    def __str__(self) -> str:
        return f"trying {structure(self.pattern)}"

    def work(self, pursuit: Pursuit) -> None:
        problem, fitted = pursuit.problem, None
        if any(term.primitive is HOLE for term in self.pattern.walk()):
            local, view = framed(self.pattern, problem)
            is_shared, pursuit.view = view is pursuit.view, view
            lifter = Lifter(view, frees_constants=False, rng=Random(0))
            fitted, entry = pursuit.best_of(lifter.model(local) for _ in range(_STARTS))
            pursuit.report.fits += [fitted] if fitted and entry and is_shared else []
            program = entry.program if entry else None
        else:
            program, entry = self.pattern, pursuit.scored(self.pattern, math.inf)
        if entry and problem.allows(length(entry.program)):
            pursuit.report.admit(entry, pursuit.frontier, problem)
        pursuit.report.attempts.append(Attempt(fitted.model if fitted else None, program))


def view_of(problem: Problem, is_framed: bool = True) -> View:
    with np.errstate(all="ignore"):
        return problem.noted("framed view" if is_framed else "view", lambda: View.of(problem.data, is_framed))


def framed(term: Term, problem: Problem) -> tuple[Term, View]:
    """The term as it reads in a view of the data, and that view."""
    local = into_frame(term, view_of(problem))
    return (local, view_of(problem)) if local else (term, view_of(problem, is_framed=False))
