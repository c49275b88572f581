"""Fits proposed models, and shortens the fits that look good."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from shortlaw.language.codec import length
from shortlaw.language.primitives import HOLE, MIX, STRETCH, TILT, TRUNCATE, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.fit import fit
from shortlaw.search.guided.lifting import value_of
from shortlaw.search.guided.likelihood import Likelihood, Meter, Optimum
from shortlaw.search.guided.models import (
    LARGEST,
    SMALLEST,
    Kind,
    Parameter,
    layers,
    parameters,
    stretched,
    with_values,
)
from shortlaw.search.guided.shorten import Shortener
from shortlaw.search.guided.sketch import View
from shortlaw.search.guided.spelling import shortest_spelling
from shortlaw.search.guided.tables import shortest_table
from shortlaw.search.levin import Report
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP, Problem, exact_work
from shortlaw.search.structures import structure

_KEPT, _MOST_QUICK_PARAMETERS = 6, 12
_WITHIN_BITS = 14.0
"""A fit is pursued while it may come this close to the best of its job."""
_WORK_A_NODE = 15.0
_WORK_A_FIT, _WORK_A_JOB = 0.05e6, 0.15e6


@dataclass(frozen=True)
class Fitted:
    """A model at maximum likelihood."""

    model: Term
    data_bits: float
    total: float
    """The penalised score of its shortest program: an estimate, until that is known."""
    cost: int
    """The steps that one evaluation takes."""
    luck: float
    """By how much, for each parameter, the estimate was too high here or for the nearest ancestor."""
    shortest: float | None = None
    """The score itself, if the constants have been shortened."""

    @cached_property
    def size(self) -> int:
        """Its components, where a cut, an extreme, and every two weights of a table count as another."""
        weights = sum(parameter.kind is Kind.WEIGHT for parameter in parameters(self.model))
        joints = sum(term.primitive in (MIX, TRUNCATE, LARGEST, SMALLEST) for term in layers(self.model))
        return 1 + joints + (weights + 1) // 2

    @cached_property
    def is_dead_end(self) -> bool:
        """A tilt with an empty slice is a mixture in disguise. It can lead for long, and no edit mends it."""
        tilts = (term.args[1:] for term in self.model.walk() if term.primitive is TILT)
        tables = ([value_of(arg) or 0.0 for arg in weights] for weights in tilts)
        return any(min(weights) < 0.02 * max(weights) for weights in tables)

    @cached_property
    def key(self) -> tuple[str, int]:
        return structure(self.model), len(parameters(self.model))


@dataclass
class GuidedReport(Report):
    fits: list[Fitted] = field(default_factory=list)
    attempts: list["Attempt"] = field(default_factory=list)


class Attempt(NamedTuple):
    """What came of a user's candidate."""

    model: Term | None
    """At maximum likelihood, if it has holes and they could be fitted."""
    program: Term | None


class _Trial(NamedTuple):
    likelihood: Likelihood
    price: float
    """An estimate of the penalised length."""
    best: Optimum

    def total(self) -> float:
        return self.price + self.best.bits


@dataclass
class Pursuit:
    problem: Problem
    view: View
    frontier: Frontier
    meter: Meter = field(default_factory=Meter)
    report: GuidedReport = field(default_factory=GuidedReport)
    luck: float = 0.0
    """That of the model being edited. Its edits keep most of its constants."""

    def pursue(
        self, proposals: Iterable[Term], parent_total: float, frozen: set[Parameter], is_patient: bool
    ) -> None:
        trials = self._trials(proposals)
        if frozen:
            trials = self._fitted(trials, parent_total + _WITHIN_BITS, frozen)[:_KEPT]
        kept: dict[object, Fitted] = {}
        for likelihood, price, best in self._fitted(trials, parent_total, set()):
            fitted = Fitted(
                with_values(likelihood.model, best.values),
                best.bits,
                price + best.bits,
                likelihood.cost,
                self.luck,
            )
            # Spellings of one law differ only once their constants are short.
            key = tuple(term.primitive.name for term in fitted.model.walk())
            if len(kept) < _KEPT and key not in kept and not fitted.is_dead_end:
                is_promising = self._is_promising(
                    fitted, must_lead=len(kept) > 3 * (parent_total == math.inf)
                )
                is_slow = self._is_jagged(likelihood) or len(best.values) > _MOST_QUICK_PARAMETERS
                if is_promising and (is_patient or not is_slow):
                    fitted = self._shortened(fitted, likelihood, best)
                kept[key] = fitted
        self.report.fits += kept.values()

    def best_of(self, starts: Iterable[Term]) -> tuple[Fitted | None, Entry | None]:
        """The best fit and its shortest program, however poor they are."""
        for likelihood, price, best in self._fitted(self._trials(starts), math.inf, set())[:1]:
            fitted = Fitted(
                with_values(likelihood.model, best.values),
                best.bits,
                price + best.bits,
                likelihood.cost,
                self.luck,
            )
            found = self._shortest(likelihood, best)
            return fitted, found and self.scored(found[0], math.inf)
        return None, None

    def _trials(self, proposals: Iterable[Term]) -> list[_Trial]:
        trials = []
        for model in proposals:
            likelihood = Likelihood(model, self.view.rough, self.meter)
            price = float(self.problem.penalty) * self._estimated_length(model)
            price -= self.luck * len(likelihood.parameters)
            trials.append(_Trial(likelihood, price, likelihood.at(likelihood.start)))
        return trials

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
        margin = 6 + fitted.key[1] * (1 + 0.4 * max(math.log2(self.view.rough.n) - 10, 0))
        limit = self.frontier.ranking_limit(0, fitted.key[0])
        if must_lead:
            limit = min(limit, self.frontier.score(self.frontier.ranked[0]))
        return fitted.total - margin * float(self.problem.penalty) <= limit

    def _shortened(self, fitted: Fitted, likelihood: Likelihood, best: Optimum) -> Fitted:
        found = self._shortest(likelihood, best)
        if found is None:
            return replace(fitted, shortest=math.inf)
        entry = self.offer(*found)
        shortest = (
            self.frontier.score(entry) if entry else float(self.problem.penalty) * length(found[0]) + found[1]
        )
        luck = self.luck + (fitted.total - shortest) / max(fitted.key[1], 1)
        luck = min(max(luck, -2.0), 0.5 * math.log2(self.view.rough.n))
        return replace(fitted, total=shortest, luck=luck, shortest=shortest)

    def _shortest(self, likelihood: Likelihood, best: Optimum) -> tuple[Term, float] | None:
        """A program, and an estimate of its data bits. In far units, one factor may serve all lengths."""
        ways = [self._spelled(likelihood, best)]
        decade = math.floor(math.log10(self.view.sample.half_spread))
        if (len(best.values) > 1 and abs(decade - 1) > 2) or self.view.unit != 1:
            for unit in (Fraction(10) ** decade, Fraction(10) ** (decade - 1)):
                if inner := stretched(with_values(likelihood.model, best.values), 1 / unit):
                    other = Likelihood(STRETCH(literal(unit), inner), self.view.rough, self.meter)
                    ways.append(self._spelled(other, other.at(other.start)))
        penalty = float(self.problem.penalty)
        return min(filter(None, ways), key=lambda way: penalty * length(way[0]) + way[1], default=None)

    def _spelled(self, likelihood: Likelihood, best: Optimum) -> tuple[Term, float] | None:
        """While the program is too long, its bits are made dearer."""
        fine, penalty = likelihood, float(self.problem.penalty)
        if self._is_jagged(likelihood):
            fine = Likelihood(likelihood.model, self.view.fine, self.meter)
        for _ in range(4):
            found = Shortener(likelihood, fine, penalty, best).run()
            if found is None or found[1] == math.inf:
                return None
            program = shortest_spelling(found[0], self.view.origin, self.view.unit)
            self.meter.work += 8 * _WORK_A_NODE * sum(1 for _ in program.walk())
            if self.problem.allows(length(program)):
                break
            penalty = max(4 * penalty, 0.25)
        return program, found[1] if found else math.inf

    def offer(self, program: Term, estimate: float) -> Entry | None:
        """Scores a program on all the data, unless the estimate of its data bits is far too high."""
        bits = length(program)
        limit = self.frontier.limit(bits, structure(program))
        if not self.problem.allows(bits) or estimate > limit + 4 + 1e-5 * estimate:
            return None
        if entry := self.scored(program, limit):
            self.report.admit(entry, self.frontier, self.problem)
        return entry

    def scored(self, program: Term, limit: float) -> Entry | None:
        """None if it is not valid and possible. The exact machine is spared if it must pass the limit."""
        low, high, steps = self.problem.enclose(program)
        self.meter.work += 6 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        if self.problem.is_narrow(low, high):
            return Entry.of(program, low, high)
        if low > limit or low == math.inf:
            return None
        verdict = score(program, self.problem.data)
        self.meter.work += exact_work(verdict)
        return Entry.of(program, low, high).with_verdict(verdict) if verdict.status is Status.OK else None

    def tabulate(self) -> None:
        if found := shortest_table(self.problem.data, float(self.problem.penalty)):
            self.meter.work += 8 * _WORK_A_NODE * len(self.problem.data.cells)
            self.offer(*found)
