"""From a fitted formula to a program: the best law around it, then the shortest constants."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.primitives import CLIP, DIVIDE, EXACTLY, HOLE, MIX, ROUND, literal
from shortlaw.language.terms import Term
from shortlaw.search.formulas.centres import term_values
from shortlaw.search.formulas.forms import Free, Sum, inner_sums
from shortlaw.search.formulas.laws import Laws, branched, rough_length
from shortlaw.search.formulas.likelihood import FormulaShortener, RowLikelihood, divisors, parametrised
from shortlaw.search.formulas.respelling import respelled
from shortlaw.search.formulas.spelling import MULTIPLY, loose, spelled
from shortlaw.search.formulas.targets import Candidate, Frame, spike_of
from shortlaw.search.guided.fit import SLOPED, fit
from shortlaw.search.guided.likelihood import Optimum
from shortlaw.search.guided.models import Kind, rewritten, with_terms, with_values
from shortlaw.search.guided.options import options
from shortlaw.search.guided.pursuit import Pursuit
from shortlaw.search.guided.shorten import rising_penalties
from shortlaw.search.guided.spelling import with_names

_MOST_FITTED, _MOST_SHORTENED = 4, 3
_FIT_WITHIN, _SHORTEN_WITHIN = 16.0, 7.0
_WORK_A_NODE = 14.0
_FEW_ROWS = 400


class Trial(NamedTuple):
    total: float
    likelihood: RowLikelihood
    best: Optimum


@dataclass
class Finisher:
    pursuit: Pursuit

    def finish(self, candidates: list[Candidate], frame: Frame) -> None:
        """The candidates are one form, fitted under different noises."""
        models: list[Term] = []
        for candidate in candidates:
            form, target = candidate.form, frame.target(candidate.noise)
            kept = (frame.chosen >= target.table(form).lag) & (frame.counts > 0)
            y, f = frame.y[kept], target.values(form)[kept]
            if np.abs(y - f).max() < 0.7 * frame.width and self._offer_certain(candidate):
                return
            for with_bases in (False, True):
                models += Laws(form, y, f, frame.width, with_bases).of(candidate.noise)
        self.offer_best(dict.fromkeys([*models, *filter(None, map(branched, models[:1]))]))

    def offer_best(self, models: Iterable[Term]) -> None:
        """The models have a start in each hole."""
        problem = self.pursuit.problem
        if (spike := spike_of(problem)) is not None:
            models = [law for model in models for law in self._with_spike(model, spike)]
        trials = self.fitted([self.trial(parametrised(model)) for model in models])
        for _ in range(2):
            if trials and (heaped := self.fitted(map(self.trial, self._heaped(trials[0])), trials[0].total)):
                trials = sorted(trials + heaped, key=lambda trial: trial.total)
        is_sampled = bool(trials) and not trials[0].likelihood.is_whole
        most = _MOST_SHORTENED if len(problem.sheet) <= _FEW_ROWS else 1 if is_sampled else 2
        close = [one for one in trials[:most] if one.total < trials[0].total + _SHORTEN_WITHIN]
        for trial in close:
            if found := self.shortened(trial)[1]:
                self.pursuit.offer(*found)

    def trial(self, model: Term) -> Trial:
        problem, meter = self.pursuit.problem, self.pursuit.meter
        likelihood = RowLikelihood(model, problem, meter, is_whole=False)
        meter.work += _WORK_A_NODE * len(likelihood.code)
        best = likelihood.at(likelihood.start)
        digits = max(math.log2(problem.data.n) / 2 - 4, 0) * len(best.values)
        # A sample that stands for more rows overstates what a further constant gains, so that must pay more.
        price = likelihood.stands_for * Frame.of(problem, len(likelihood.chosen)).penalty
        return Trial(price * (rough_length(with_names(model, False)) + digits) + best.bits, likelihood, best)

    def fitted(self, trials: Iterable[Trial], least: float = math.inf) -> list[Trial]:
        """Best first. Starts are poorer for larger data, so more of them get a chance there."""
        ranked = sorted((one for one in trials if one.total < math.inf), key=lambda trial: trial.total)
        done, within = [], _FIT_WITHIN + 0.03 * self.pursuit.problem.data.n
        for total, likelihood, start in ranked[:_MOST_FITTED]:
            if total < least + within:
                price, likelihood = total - start.bits, likelihood.calibrated(start.values)
                best = likelihood.climb(
                    start.values,
                    likelihood.places(*SLOPED),
                    12,
                    least - price + _SHORTEN_WITHIN,
                    0.3 * likelihood.stands_for,
                )
                done.append(Trial(price + best.bits, likelihood, best))
                least = min(least, done[-1].total)
        return sorted(
            (one for one in done if one.total < least + _SHORTEN_WITHIN), key=lambda trial: trial.total
        )

    def _heaped(self, trial: Trial) -> Iterator[Term]:
        """With rounding, where the observations gather whatever the formula says."""
        view, law = self.pursuit.view, with_values(trial.likelihood.model, trial.best.values)
        if view.origin or view.unit != 1:
            return
        for heap in view.heaps[:2]:
            yield ROUND(law, heap.term)
            if law.primitive is not ROUND:
                yield parametrised(MIX(loose(0.4), ROUND(law, heap.term), law))

    def _with_spike(self, law: Term, place: int) -> Iterator[Term]:
        """A spike at an end of the range may be all that lay beyond it."""
        data = self.pursuit.problem.data
        atom, ends = data.cells[place] * data.resolution, (data.cells[0], data.cells[-1])
        yield from (law, MIX(loose(data.counts[place] / data.n), EXACTLY(literal(atom)), law))
        if data.cells[place] in ends:
            far = Fraction(10) ** math.ceil(math.log10(3 * max(map(abs, ends)) * data.resolution))
            yield CLIP(law, *map(literal, (-far, atom) if place else (atom, far)))

    def shortened(self, trial: Trial) -> tuple[Term, tuple[Term, float] | None]:
        """The model at its best on all rows; and its shortest program, with an estimate of the data bits."""
        problem, (_, likelihood, best) = self.pursuit.problem, trial
        likelihood = whole = _with_threshold_units(likelihood, best)
        if not likelihood.is_whole:
            whole, free = (
                RowLikelihood(likelihood.model, problem, likelihood.meter),
                likelihood.places(*SLOPED),
            )
            for _ in range(2):
                likelihood.match(whole, best.values, free)
                best = likelihood.climb(best.values, free, 6)
        elif likelihood.places(Kind.WHOLE, Kind.EDGE):
            best = fit(likelihood, best)
        for penalty in rising_penalties(float(problem.penalty)):
            found = FormulaShortener(likelihood, whole, penalty, best).run()
            found = found and (respelled(found[0]), found[1])
            if found is None or problem.allows(length(found[0])):
                break
        return with_values(likelihood.model, best.values), found if found and found[1] < math.inf else None

    def _offer_certain(self, candidate: Candidate) -> bool:
        """The formula with no noise at all, and with the shortest constant that each estimate allows."""
        sizes = [abs(free.value) for free in _frees(candidate.form)]
        errors = dict(zip(sizes, candidate.errors, strict=True))

        def chosen(term: Term) -> Term | None:
            is_factor = term.primitive is MULTIPLY and term.args[0].primitive is HOLE
            if term.primitive is not HOLE and not is_factor:
                return None
            parameter = (term.args[0] if is_factor else term).value
            target = parameter.value
            reach = 3.5 * errors.get(abs(target), 0.0) + 1e-13 * abs(target)
            near = options(parameter.argument.slot, target, reach / 4)
            near += divisors(parameter, target, reach / 4) if is_factor and target else []
            option = min(near, key=lambda one: (max(abs(one.value - target), reach), one.bits))
            constant = option.term(parameter.argument.slot)
            if not is_factor:
                return constant
            rest = rewritten(term.args[1], chosen)
            return DIVIDE(rest, constant) if option.is_complement else MULTIPLY(constant, rest)

        program = rewritten(parametrised(EXACTLY(spelled(candidate.form))), chosen)
        return self.pursuit.offer(respelled(program), 0.0) is not None


def _frees(form: Sum) -> list[Free]:
    """In the order of a candidate's errors."""
    found: list[Free] = []
    for weight, factors in form:
        found += [weight] if isinstance(weight, Free) else []
        for base, power in factors:
            found += [free for part in inner_sums(base) for free in _frees(part)]
            found += [power] if isinstance(power, Free) else []
    return found


def _with_threshold_units(likelihood: RowLikelihood, best: Optimum) -> RowLikelihood:
    """A threshold's scans should cross a few dozen of the sample's rows."""
    model, problem = with_values(likelihood.model, best.values), likelihood.problem
    frame, holes = Frame.of(problem, len(likelihood.chosen)), {}
    for test in (term for term in model.walk() if term.primitive.spelling == "<"):
        for threshold, other in (test.args[:2], test.args[1::-1]):
            if threshold.primitive is HOLE and (values := term_values(other, frame)) is not None:
                distinct = np.unique(values)
                here = int(distinct.searchsorted(threshold.value.value))
                unit = 20 * float(np.ptp(distinct[max(here - 4, 0) : here + 4])) or 1.0
                holes[threshold.value] = Term(HOLE, (), replace(threshold.value, unit=unit))
    return likelihood.of(with_terms(model, holes))
