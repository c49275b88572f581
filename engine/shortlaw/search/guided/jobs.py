"""One piece of guided work: fit what an edit proposes, and shorten the fits that look good."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.primitives import CATEGORICAL, HOLE, MIX, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.run import enclose
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided import seeds
from shortlaw.search.guided.edits import LOCAL, Edit, Site, polish, regroup
from shortlaw.search.guided.fit import fit
from shortlaw.search.guided.likelihood import Likelihood, Meter, Optimum
from shortlaw.search.guided.models import Kind, Parameter, layers, parameters, with_values
from shortlaw.search.guided.shorten import Shortener, whole_option, whole_weights
from shortlaw.search.guided.sketch import View
from shortlaw.search.guided.spelling import shortest_spelling
from shortlaw.search.levin import Report
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP, Problem, exact_work
from shortlaw.search.structures import structure

_KEPT, _MOST_QUICK_PARAMETERS = 4, 12
_WITHIN_BITS = 14.0
"""A fit is pursued while it may come this close to the best of its job."""
_WORK_A_NODE = 15.0
_WORK_A_FIT, _WORK_A_JOB = 0.05e6, 0.15e6
_LONGEST_TABLE = 1000


@dataclass(frozen=True)
class Fitted:
    """A model at maximum likelihood."""

    model: Term
    data_bits: float
    total: float
    """An estimate of the penalised score of its shortest program, or that score if it is known to be less."""
    shortest: float | None = None
    """The score itself, if the constants have been shortened."""

    @cached_property
    def size(self) -> int:
        """Its components, where every two weights of a table count as another."""
        weights = sum(parameter.kind is Kind.WEIGHT for parameter in parameters(self.model))
        return sum(term.primitive is MIX for term in layers(self.model)) + 1 + (weights + 1) // 2

    @cached_property
    def key(self) -> tuple[str, int]:
        return structure(self.model), len(parameters(self.model))


@dataclass
class GuidedReport(Report):
    fits: list[Fitted] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """Applies an edit to one layer of a model. With no model, it starts from the seeds."""

    edit: Edit | None = None
    model: Term | None = None
    place: int = 0
    parent_total: float = math.inf

    def __str__(self) -> str:
        if self.edit and self.model:
            return f"{self.edit.__name__} {self.place} on {structure(self.model)}"
        return f"seeds {self.place}"

    def run(self, problem: Problem, frontier: Frontier) -> GuidedReport:
        worker = _Worker(problem, view_of(problem), frontier.copy())
        # Starts and steps may stray anywhere. Whatever is not finite is dropped.
        with np.errstate(all="ignore"):
            if self.edit and self.model:
                held = [p for p in parameters(self.model) if p.argument not in MIX.arguments]
                proposals = self.edit(Site(self.model, worker.view, worker.meter), self.place)
                worker.pursue(
                    proposals,
                    self.parent_total,
                    set(held if self.edit in LOCAL else ()),
                    self.edit in (polish, regroup),
                )
            else:
                worker.start(self.place)
        worker.report.work += worker.meter.work
        return worker.report


SEEDS = Job(place=0), Job(place=1), Job(place=2)
"""Plain, mapped and wrapped."""


def view_of(problem: Problem) -> View:
    if "view" not in problem.notes:
        with np.errstate(all="ignore"):
            problem.notes["view"] = View.of(problem.data)
    view: View = problem.notes["view"]
    return view


class _Trial(NamedTuple):
    likelihood: Likelihood
    price: float
    """An estimate of the penalised length."""
    best: Optimum

    def total(self) -> float:
        return self.price + self.best.bits


@dataclass
class _Worker:
    problem: Problem
    view: View
    frontier: Frontier
    meter: Meter = field(default_factory=Meter)
    report: GuidedReport = field(default_factory=GuidedReport)

    def start(self, kind: int) -> None:
        view = self.view
        kinds = (
            seeds.plain_seeds(view.sample),
            seeds.mapped_seeds(view.sample, view.steps),
            seeds.wrapped_seeds(view.sample, view.heaps, self.meter),
        )
        self.pursue(kinds[kind], math.inf, set(), is_patient=len(view.fine.x) < 300)
        if kind == 0:
            self._tabulate()

    def pursue(
        self, proposals: Iterable[Term], parent_total: float, frozen: set[Parameter], is_patient: bool
    ) -> None:
        trials = []
        for model in proposals:
            likelihood = Likelihood(model, self.view.rough, self.meter)
            price = float(self.problem.penalty) * self._estimated_length(model)
            trials.append(_Trial(likelihood, price, likelihood.at(likelihood.start)))
        if frozen:
            trials = self._fitted(trials, parent_total + _WITHIN_BITS, frozen)[: _KEPT + 1]
        kept: dict[object, Fitted] = {}
        for likelihood, price, best in self._fitted(trials, parent_total, set()):
            fitted = Fitted(with_values(likelihood.model, best.values), best.bits, price + best.bits)
            # Nestings of one mixture share a key, and differ only once their constants are short.
            key = len(kept) if is_patient and parent_total < math.inf else fitted.key
            if len(kept) < _KEPT and key not in kept:
                is_promising = self._is_promising(fitted, must_lead=bool(kept) and parent_total < math.inf)
                is_slow = self._is_jagged(likelihood) or len(best.values) > _MOST_QUICK_PARAMETERS
                if is_promising and (is_patient or not is_slow):
                    fitted = self._shortened(fitted, likelihood, best)
                kept[key] = fitted
        self.report.fits += kept.values()

    def _fitted(self, trials: list[_Trial], least: float, frozen: set[Parameter]) -> list[_Trial]:
        """Best first. The likeliest are fitted first, so that the rest can be given up early."""
        done, stop = [], self.meter.work + _WORK_A_JOB
        for trial in sorted(trials, key=_Trial.total):
            if trial.total() < math.inf and self.meter.work < stop:
                self.meter.stop = self.meter.work + _WORK_A_FIT
                best = fit(trial.likelihood, trial.best, least + _WITHIN_BITS - trial.price, frozen)
                if trial.price + best.bits > least + _WITHIN_BITS or trial.likelihood.is_trusted(best):
                    done.append(trial._replace(best=best))
                    least = min(least, done[-1].total())
        self.meter.stop = math.inf
        return sorted(done, key=_Trial.total)

    def _estimated_length(self, model: Term) -> float:
        """Each distinct node once, and about half a logarithm of the sample size for each parameter."""
        nodes = set(model.walk())
        self.meter.work += _WORK_A_NODE * len(nodes)
        precise = 3.0 + 0.55 * math.log2(self.view.rough.n)
        prices = {Kind.SMOOTH: precise, Kind.WEIGHT: precise / 2, Kind.WHOLE: 7.0}
        bits = 0.0
        for term in sorted(nodes, key=lambda term: term.primitive.name):
            if term.primitive is HOLE:
                value, argument, kind, unit = attrgetter("value", "argument", "kind", "unit")(term.value)
                bits += precise - 2 if argument.high == 1 else prices.get(kind, precise)
                # A location far from 0 takes more digits, and an extreme scale a longer exponent.
                size = (
                    abs(value) / unit
                    if unit and kind is not Kind.WHOLE
                    else abs(math.log10(abs(value) + 1e-300))
                )
                bits += 0.0 if kind is Kind.WEIGHT else math.log2(1 + size)
            else:
                bits += len(term.primitive.codeword)
        return round(bits, 6)

    def _is_jagged(self, likelihood: Likelihood) -> bool:
        """Whether its constants must be chosen on the fine sketch."""
        return self.view.fine is not self.view.rough and bool(likelihood.places(Kind.EDGE, Kind.THRESHOLD))

    def _is_promising(self, fitted: Fitted, must_lead: bool) -> bool:
        """Whether lucky constants could put it on the frontier, or at its head."""
        luck = 2 + fitted.key[1] * (2 + 0.4 * max(math.log2(self.view.rough.n) - 10, 0))
        limit = self.frontier.ranking_limit(0, fitted.key[0])
        if must_lead:
            limit = min(limit, self.frontier.score(self.frontier.ranked[0]))
        return fitted.total - luck * float(self.problem.penalty) <= limit

    def _shortened(self, fitted: Fitted, likelihood: Likelihood, best: Optimum) -> Fitted:
        frontier, penalty = self.frontier, float(self.problem.penalty)
        fine = (
            Likelihood(likelihood.model, self.view.fine, self.meter)
            if self._is_jagged(likelihood)
            else likelihood
        )
        found = Shortener(likelihood, fine, penalty, best).run()
        if found is None or found[1] == math.inf:
            return replace(fitted, shortest=math.inf)
        program = shortest_spelling(found[0], self.view.origin, self.view.unit)
        self.meter.work += 8 * _WORK_A_NODE * sum(1 for _ in program.walk())
        entry = self._offer(program, found[1])
        shortest = frontier.score(entry) if entry else penalty * length(program) + found[1]
        return replace(fitted, total=min(fitted.total, shortest), shortest=shortest)

    def _offer(self, program: Term, estimate: float) -> Entry | None:
        """Scores a program on all the data, unless the estimate of its data bits is far too high."""
        bits = length(program)
        limit = self.frontier.limit(bits, structure(program))
        if not self.problem.allows(bits) or estimate > limit + 4 + 1e-5 * estimate:
            return None
        low, high, steps = enclose(program, self.problem.cells)
        self.meter.work += 6 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        if low == math.inf:
            return None
        entry = Entry.of(program, low, high)
        if not self.problem.is_narrow(low, high):
            if low > limit:
                return None
            verdict = score(program, self.problem.data)
            self.meter.work += exact_work(verdict)
            if verdict.status is not Status.OK:
                return None
            entry = entry.with_verdict(verdict)
        self.report.admit(entry, self.frontier, self.problem)
        return entry

    def _tabulate(self) -> None:
        """Many labels or small counts may be best listed one by one. Their weights need no fitting."""
        data = self.problem.data
        if data.resolution != 1 or data.cells[0] < 0 or not 1 < data.cells[-1] < 2 * len(data.cells):
            return
        counts = np.bincount(data.cells, np.array(data.counts, float)).astype(float)
        if len(counts) > max(_LONGEST_TABLE, len(data.labels or ())):
            return
        seen, rated = counts > 0, []
        for weights in whole_weights(counts):
            values, times = np.unique(weights, return_counts=True)
            bits = sum(whole_option(int(value)).bits * int(n) for value, n in zip(values, times, strict=True))
            data_bits = float(-np.sum(counts[seen] * np.log2(np.array(weights)[seen] / sum(weights))))
            rated.append((float(self.problem.penalty) * bits + data_bits, data_bits, weights))
            self.meter.work += _WORK_A_NODE * len(values)
        _, data_bits, weights = min(rated)
        self._offer(CATEGORICAL(*map(literal, weights)), data_bits)
