"""Fits proposed models, and shortens the fits that look good."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from shortlaw.language.codec import length
from shortlaw.language.primitives import HOLE, SHIFT, STRETCH, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.fit import fit
from shortlaw.search.guided.fitted import Fitted, Key
from shortlaw.search.guided.likelihood import Likelihood, Meter, Optimum
from shortlaw.search.guided.models import (
    Kind,
    Parameter,
    is_relative,
    stretched,
    with_terms,
    with_values,
)
from shortlaw.search.guided.nesting import nestings
from shortlaw.search.guided.shorten import Shortener, rising_penalties
from shortlaw.search.guided.sketch import View
from shortlaw.search.guided.spelling import shortest_spelling
from shortlaw.search.guided.tables import shortest_table
from shortlaw.search.guided.territories import territories
from shortlaw.search.levin import Report
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP, Problem, exact_work
from shortlaw.search.structures import structure

_KEPT, _MOST_QUICK_PARAMETERS = 6, 12
_WITHIN_BITS = 14.0
"""A fit is pursued while it may come this close to the best of its job."""
_WORK_A_NODE = 20.0
_WORK_A_FIT, _WORK_A_JOB = 0.05e6, 0.15e6
_NESTING_SLACK = 3.0


@dataclass
class GuidedReport(Report):
    fits: list[Fitted] = field(default_factory=list)
    attempts: list["Attempt"] = field(default_factory=list)


class Attempt(NamedTuple):
    """What came of a user's candidate."""

    model: Term | None
    """At maximum likelihood, if it has holes and they could be fitted."""
    program: Term | None


class _Spelled(NamedTuple):
    program: Term
    data_bits: float
    """An estimate."""
    rough_bits: float
    """Those on the rough sketch."""
    total: float
    lengths: dict[Parameter, int]
    """Of the constants."""


def _least(ways: Iterable[_Spelled | None]) -> _Spelled | None:
    return min(filter(None, ways), key=lambda way: way.total, default=None)


class _Trial(NamedTuple):
    likelihood: Likelihood
    price: float
    """An estimate of the penalised length."""
    best: Optimum

    def total(self) -> float:
        return self.price + self.best.bits

    def fitted(self, bias: float) -> Fitted:
        likelihood, (values, bits) = self.likelihood, self.best
        model = with_values(likelihood.model, values)
        misfit = 0.0 if likelihood.sketch.is_tail.any() else max(bits - likelihood.sketch.ideal_bits, 0.0)
        return Fitted(
            model, bits, self.total(), likelihood.cost, misfit, territories(likelihood, values), bias
        )


@dataclass
class Pursuit:
    problem: Problem
    view: View
    frontier: Frontier
    meter: Meter = field(default_factory=Meter)
    report: GuidedReport = field(default_factory=GuidedReport)
    bias: float = 0.0
    """That of the model being edited."""
    settled: dict[Key, float] = field(default_factory=dict)
    """The data bits of fits that need not be shortened again."""

    def pursue(
        self, proposals: Iterable[Term], parent_total: float, frozen: set[Parameter], is_patient: bool
    ) -> None:
        trials = self._trials(proposals)
        if frozen:
            trials = self._fitted(trials, parent_total + _WITHIN_BITS, frozen)[:_KEPT]
        kept: dict[object, Fitted] = {}
        for trial in self._fitted(trials, parent_total, set()):
            likelihood, _, best = trial
            # Spellings of one law differ only once their constants are short.
            key = tuple(term.primitive.name for term in likelihood.model.walk())
            if len(kept) == _KEPT or key in kept:
                continue
            fitted = trial.fitted(self.bias)
            if not fitted.is_dead_end and best.bits < self.settled.get(fitted.key, math.inf) - 0.5:
                may_follow = len(kept) <= 3 if parent_total == math.inf else is_patient
                is_promising = self._is_promising(fitted, must_lead=not may_follow)
                is_slow = self._is_jagged(likelihood) or len(best.values) > _MOST_QUICK_PARAMETERS
                if is_promising and (is_patient or not is_slow):
                    fitted = self._shortened(fitted, is_patient and self._is_promising(fitted, True))
                kept[key] = fitted
        self.report.fits += kept.values()

    def best_of(self, starts: Iterable[Term]) -> tuple[Fitted | None, Entry | None]:
        """The best fit and its shortest program, however poor they are."""
        for trial in self._fitted(self._trials(starts), math.inf, set())[:1]:
            found = self._shortest(trial.likelihood, trial.best, is_thorough=True)
            return trial.fitted(self.bias), found and self.scored(found.program, math.inf)
        return None, None

    def _trials(self, proposals: Iterable[Term]) -> list[_Trial]:
        trials = []
        for model in proposals:
            likelihood = Likelihood(model, self.view.rough, self.meter)
            price = float(self.problem.penalty) * self._estimated_length(model)
            price -= self.bias + sum(parameter.luck for parameter in likelihood.parameters)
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
        """Each distinct node once, but for those that its spelling will not need."""
        nodes, bits = dict.fromkeys(model.walk()), 0.0
        self.meter.work += _WORK_A_NODE * len(nodes)
        for term in nodes:
            if term.primitive is HOLE:
                bits += self._usual_length(term.value)
            elif is_relative(term):
                # The constant is the distance from the base, which is small wherever the edge is.
                edge = term.args[0].value
                bits -= math.log2(1 + abs(edge.value) / edge.unit) if edge.unit else 0.0
            else:
                is_mirror_at = term.primitive.name == "mirror" and term.args[0].primitive is SHIFT
                bits += len(term.primitive.codeword) - len(SHIFT.codeword) * is_mirror_at
        return bits

    def _usual_length(self, parameter: Parameter) -> float:
        """About half a logarithm of the sample size."""
        precise, kind, size = 3.0 + 0.55 * math.log2(self.view.rough.n), parameter.kind, abs(parameter.value)
        if kind is Kind.WEIGHT:
            return 0.6 * precise
        # A location far from 0 takes more digits, and an extreme scale a longer exponent.
        size = (
            size / parameter.unit
            if parameter.unit and kind is not Kind.WHOLE
            else abs(math.log10(size + 1e-300))
        )
        bits = precise - 2 if parameter.argument.high == 1 else 7.0 if kind is Kind.WHOLE else precise
        return bits + math.log2(1 + size)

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

    def _shortened(self, fitted: Fitted, is_thorough: bool) -> Fitted:
        penalty, slack = float(self.problem.penalty), _NESTING_SLACK * is_thorough
        ways: list[_Spelled | None] = []
        for model in nestings(Likelihood(fitted.model, self.view.rough, self.meter), penalty, slack):
            likelihood = Likelihood(model, self.view.rough, self.meter)
            ways.append(self._shortest(likelihood, likelihood.at(likelihood.start), is_thorough and not ways))
        found = _least(ways)
        if found is None:
            return replace(fitted, shortest=math.inf)
        entry = self.offer(found.program, found.data_bits)
        shortest = self.frontier.score(entry) if entry else found.total
        lucks = {
            parameter: penalty * (self._usual_length(parameter) - found.lengths[parameter])
            for parameter in fitted.parameters
            if parameter in found.lengths
        }
        holes = {p: Term(HOLE, (), replace(p, luck=lucks.get(p, 0.0))) for p in fitted.parameters}
        # If the fit had stopped short of its optimum, that is no error of the estimate.
        estimate = penalty * self._estimated_length(fitted.model) + min(fitted.data_bits, found.rough_bits)
        bias = estimate - sum(lucks.values()) - shortest
        return replace(
            fitted, model=with_terms(fitted.model, holes), total=shortest, bias=bias, shortest=shortest
        )

    def _shortest(self, likelihood: Likelihood, best: Optimum, is_thorough: bool) -> _Spelled | None:
        """In far units, one factor may serve all lengths."""
        ways = [self._spelled(likelihood, best, is_thorough)]
        decade = math.floor(math.log10(self.view.sample.half_spread))
        if (len(best.values) > 1 and abs(decade - 1) > 2) or self.view.unit != 1:
            for unit in (Fraction(10) ** decade, Fraction(10) ** (decade - 1)):
                if inner := stretched(with_values(likelihood.model, best.values), 1 / unit):
                    other = Likelihood(STRETCH(literal(unit), inner), self.view.rough, self.meter)
                    ways.append(self._spelled(other, other.at(other.start), False))
        return _least(ways)

    def _spelled(self, likelihood: Likelihood, best: Optimum, is_thorough: bool) -> _Spelled | None:
        fine = likelihood
        if self._is_jagged(likelihood):
            fine = Likelihood(likelihood.model, self.view.fine, self.meter)
        for penalty in rising_penalties(float(self.problem.penalty)):
            shortener = Shortener(likelihood, fine, penalty, best, is_thorough=is_thorough)
            found = shortener.run()
            if found is None or found[1] == math.inf:
                return None
            program, data_bits = shortest_spelling(found[0], self.view.origin, self.view.unit), found[1]
            self.meter.work += 8 * _WORK_A_NODE * sum(1 for _ in program.walk())
            if self.problem.allows(bits := length(program)):
                break
        lengths = {likelihood.parameters[place]: option.bits for place, option in shortener.chosen.items()}
        rough_bits = likelihood.at(shortener.best.values).bits
        return _Spelled(
            program, data_bits, rough_bits, float(self.problem.penalty) * bits + data_bits, lengths
        )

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
        if found := shortest_table(self.problem.data, float(self.problem.penalty), self.problem.max_bits):
            self.meter.work += 8 * _WORK_A_NODE * len(self.problem.data.cells)
            self.offer(*found)
