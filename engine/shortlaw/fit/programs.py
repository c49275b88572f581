"""From a fitted model to its shortest program, over the ways to nest, scale and spell it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from shortlaw.fit.models import Kind, parameters, stretched
from shortlaw.fit.nesting import nestings
from shortlaw.fit.objective import SLOPED, Objective, Optimum
from shortlaw.fit.optimiser import climb, fit
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.fit.shorten import Shortener, rising_penalties
from shortlaw.fit.sums import sums
from shortlaw.fit.views import View
from shortlaw.fit.work import WORK_A_NODE, Meter
from shortlaw.language.codec import length
from shortlaw.language.needs import varies
from shortlaw.language.primitives import STRETCH, TILT, literal
from shortlaw.language.terms import Term

_WORK_OF_ALL_WAYS = 0.4e6
"""After this much, no further nesting is spelled, if one has given a program."""
_NESTING_SLACK = 3.0
"""In bits. A thorough search also spells the nestings that promise so much less."""
_WORK_ON_ALL_ROWS = 5e6
"""For a last fit that a sample cannot stand in for."""
_MOST_PLAIN_TERMS = 4
"""A longer sum is hardly ever shortest as a plain one."""


class Spelled(NamedTuple):
    program: Term
    data_bits: float
    """An estimate."""
    total: float


@dataclass(frozen=True)
class Speller:
    view: View
    penalty: float
    max_bits: int | None
    meter: Meter

    def shortest(
        self, models: Iterable[Term], is_thorough: bool = False, summed: Term | None = None
    ) -> Spelled | None:
        """The models are one law, at its optimum. So is `summed`, whose sums may be made `linear`."""
        ways: list[Spelled | None] = []
        if summed and (terms := max((len(one.terms) for one in sums(summed)), default=0)):
            linear = self._spelled(summed, is_thorough, is_linear=True)
            plain = self.shortest(models, is_thorough) if terms <= _MOST_PLAIN_TERMS or not linear else None
            return min(filter(None, [plain, linear]), key=lambda way: way.total, default=None)
        stop = self.meter.work + _WORK_OF_ALL_WAYS
        for model in models:
            for nested in nestings(self._objective(model), self.penalty, _NESTING_SLACK * is_thorough):
                if any(ways) and self.meter.work > stop:
                    break
                ways.append(self._spelled(nested, is_thorough and not ways))
                ways += [self._spelled(other, False) for other in self._in_far_units(nested)]
        return min(filter(None, ways), key=lambda way: way.total, default=None)

    def is_slow(self, model: Term) -> bool:
        """Whether its constants must be chosen on more data than it was fitted to."""
        if varies(model):
            return self.view.rows().stands_for > 1
        has_edges = any(p.kind in (Kind.EDGE, Kind.THRESHOLD) for p in parameters(model))
        is_jagged = has_edges or any(term.primitive is TILT for term in model.walk())
        return is_jagged and self.view.fine is not self.view.rough

    def _objective(self, model: Term) -> Objective:
        return Objective(model, self.view.data_for(model), self.meter)

    def _in_far_units(self, model: Term) -> Iterator[Term]:
        """There one factor may serve all lengths."""
        decade = math.floor(math.log10(self.view.sample.half_spread))
        is_far = not -1 <= decade <= 3
        if not varies(model) and ((is_far and len(parameters(model)) > 1) or self.view.unit != 1):
            for unit in (Fraction(10) ** decade, Fraction(10) ** (decade - 1)):
                if inner := stretched(model, 1 / unit):
                    yield STRETCH(literal(unit), inner)

    def _on_all_data(self, model: Term) -> tuple[Objective, Objective, Optimum]:
        """An objective for the smooth parameters, one for the edges, and the optimum."""
        objective = fine = self._objective(model)
        best = objective.at(objective.start)
        if self.is_slow(model):
            fine = Objective(model, self.view.rows(math.inf) if varies(model) else self.view.fine, self.meter)
        if fine is objective or not varies(model):
            return objective, fine, best
        # The rows that hold an end in place are hardly ever in a sample, and weights have no scale to tilt.
        if objective.has_moving_ends or (objective.memory and objective.places(Kind.WEIGHT)):
            with self.meter.limited(_WORK_ON_ALL_ROWS, len(fine.counts)):
                return fine, fine, fit(fine, fine.at(best.values))
        for _ in range(2):
            objective.match(fine, best.values, objective.places(*SLOPED))
            best = climb(objective, best.values, objective.places(*SLOPED), 6)
        return objective, fine, best

    def _spelled(self, model: Term, is_thorough: bool, is_linear: bool = False) -> Spelled | None:
        objective, fine, best = self._on_all_data(model)
        if not best.bits < math.inf:
            return None
        for penalty in rising_penalties(self.penalty):
            shortener = Shortener(
                objective, fine, penalty, best, is_thorough=is_thorough, is_linear=is_linear
            )
            found = shortener.run()
            if found is None or found[1] == math.inf:
                return None
            program = shortest_spelling(found[0], self.view.origin, self.view.unit)
            self.meter.work += 8 * WORK_A_NODE * sum(1 for _ in program.walk())
            spelled = Spelled(program, found[1], self.penalty * (bits := length(program)) + found[1])
            if bits <= (self.max_bits or math.inf):
                break
        return spelled
