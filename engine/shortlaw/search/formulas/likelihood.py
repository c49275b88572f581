"""The data bits of a model that varies from row to row, as a function of its parameters."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from shortlaw.language.primitives import DIVIDE, HOLE
from shortlaw.language.terms import Argument, Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Opcode
from shortlaw.search.formulas.spelling import MULTIPLY
from shortlaw.search.formulas.tables import BITS
from shortlaw.search.formulas.targets import COUNTED_ROWS, FINE_ROWS, Frame
from shortlaw.search.guided.jobs import view_of
from shortlaw.search.guided.likelihood import BITS_A_NAT, Axes, Likelihood, Meter, Optimum
from shortlaw.search.guided.models import Kind, Parameter, Start, hole, parameters, rewritten, with_terms
from shortlaw.search.guided.options import Option, options, undominated
from shortlaw.search.guided.shorten import Shortener
from shortlaw.search.problem import WORK_A_CALL, Problem

_DIFFERENCE = 1e-5
_NO_FACTOR = Option(-BITS["multiply"], 1.0, Fraction(1))
"""A factor of 1 is not written, and neither is its sign."""
_STRETCHES = np.array([1.0, 0.3, 2.2])


def parametrised(term: Term, argument: Argument | None = None, is_threshold: bool = False) -> Term:
    """Each hole that holds a start becomes a parameter of the argument in which it stands."""
    if term.primitive is HOLE and argument is not None and not isinstance(term.value, Parameter):
        unit = (abs(term.value) or 1.0) * (argument.low == -math.inf)
        return hole(argument, Start(term.value, Kind.EDGE if is_threshold else Kind.SMOOTH, unit))
    is_test, arguments = term.primitive.spelling == "<", term.primitive.arguments_for(len(term.args))
    args = (parametrised(arg, arguments[place], is_test and place < 2) for place, arg in enumerate(term.args))
    return term._replace(args=tuple(args))


class RowLikelihood(Likelihood):
    """On all rows, or on a sample that stands for them."""

    def __init__(self, model: Term, problem: Problem, meter: Meter, is_whole: bool = True) -> None:
        self.model, self.problem, self.meter = model, problem, meter
        self.sketch, sheet = view_of(problem).whole, problem.sheet
        self.parameters = parameters(model)
        self.start, self.axes = np.array([p.value for p in self.parameters], float), Axes(self.parameters)
        self.kinds = [parameter.kind for parameter in self.parameters]
        self.code = compile_term(model, sheet.symbols)
        holes = np.flatnonzero(self.code["op"] == Opcode.HOLE)
        own = np.array(
            [self.parameters.index(term.value) for term in model.walk() if term.primitive is HOLE], int
        )
        self.code["a"][holes] = own[self.code["a"][holes]]
        self.is_whole = is_whole or len(sheet) <= FINE_ROWS
        self.chosen: Integers = (
            np.arange(len(sheet)) if self.is_whole else Frame.of(problem, FINE_ROWS).chosen
        )
        self.weights = sheet.weights[self.chosen] * (sheet.weights.sum() / sheet.weights[self.chosen].sum())
        self.stands_for = len(sheet) / len(self.chosen)
        self._correction: tuple[Floats, Floats, float] | None = None
        meter.work += 4 * WORK_A_CALL + 8 * len(self.code)

    def of(self, model: Term) -> "RowLikelihood":
        """That of another model, on the same rows."""
        return RowLikelihood(model, self.problem, self.meter, self.is_whole)

    def _masses_at(self, rows: Floats) -> Floats:
        masses, steps = self.problem.sheet.log_masses(
            self.code, np.ascontiguousarray(rows), self.chosen, ESTIMATE
        )
        self.meter.charge(steps * min(COUNTED_ROWS, len(self.chosen)) // len(self.chosen) + 2000)
        return masses

    def log_masses(self, values: Floats) -> Floats:
        """Of each row."""
        return np.asarray(self._masses_at(values[None])[0])

    def bits(self, rows: Floats) -> Floats:
        nats = -np.einsum("rk,k->r", self._masses_at(rows), self.weights)
        if self._correction is not None:
            centre, slopes, offset = self._correction
            nats += offset - np.einsum("rp,p->r", rows - centre, slopes)
        return np.asarray(np.where(np.isnan(nats), math.inf, nats) * BITS_A_NAT)

    def missed(self, rows: Floats) -> Floats:
        """For each row of values, the share of the observations that get no mass."""
        return np.asarray(np.mean(self._masses_at(rows) == -math.inf, axis=1))

    def match(self, whole: "RowLikelihood", values: Floats, free: list[int]) -> None:
        """Tilts a sample's likelihood, to give it the height and the slope of the whole at these values."""
        self._correction, slopes = None, np.zeros(len(values))
        slopes[free] = (whole.gradient(values, free) - self.gradient(values, free)) / self.axes.slopes(
            values
        )[free]
        self._correction = values.copy(), slopes, (whole.at(values).bits - self.at(values).bits) / BITS_A_NAT

    def scores(self, values: Floats, free: list[int]) -> Floats:
        """By parameter and row: the slope of the log mass along the axis."""
        slopes, scores = self.axes.slopes(values), np.zeros((len(free), len(self.chosen)))
        for index, place in enumerate(free):
            rows = np.tile(values, (2, 1))
            step = max(_DIFFERENCE * abs(slopes[place]), 1e-14 * abs(values[place]))
            rows[:, place] += (step, -step)
            above, below = self._masses_at(rows)
            scores[index] = (above - below) / (rows[0, place] - rows[1, place]) * slopes[place]
        return np.where(np.isfinite(scores), scores, 0.0)

    def _moved(self, values: Floats, free: list[int], step: Floats) -> Floats:
        moved, unit = self.axes.nudged(values, free, step), self.axes.records["unit"][free]
        moved[free] = np.where(unit > 0, values[free] + step * unit, moved[free])
        return moved

    def _ascend(
        self, values: Floats, free: list[int], steps: int, hopeless: float, tolerance: float
    ) -> tuple[Optimum, Floats, Floats]:
        best, damping = self.at(values) if steps else Optimum(values, math.nan), 1e-11
        for count in range(max(steps, 1)):
            scores = self.scores(best.values, free)
            gradient = np.einsum("pk,k->p", scores, self.weights)
            curvature = np.einsum("pk,qk->pq", scores * self.weights, scores)
            if self._correction is not None:
                gradient += (self._correction[1] * self.axes.slopes(best.values))[free]
            self.meter.work += 2 * WORK_A_CALL
            before = best.bits
            for _ in range(4 if steps and before < math.inf and np.isfinite(curvature).all() else 0):
                step = np.linalg.solve(curvature + np.diag(damping * np.diag(curvature) + 1e-6), gradient)
                if float(step @ gradient) * BITS_A_NAT < tolerance:
                    break
                step /= max(np.abs(step).max() / 3, 1)
                rows = np.array([self._moved(best.values, free, stretch * step) for stretch in _STRETCHES])
                bits = self.bits(rows)
                if bits.min() < before:
                    best, damping = Optimum(rows[bits.argmin()], float(bits.min())), damping / 30
                    break
                damping = max(30 * damping, 1e-3)
            gain = before - best.bits
            if not gain > tolerance or (count and best.bits - 8 * gain > hopeless) or self.meter.is_spent:
                break
        return best, gradient, curvature

    def calibrated(self, values: Floats) -> "RowLikelihood":
        """Starting at these values, with each unit about the change that one row alone could detect."""
        free = [place for place in self.places(Kind.SMOOTH) if self.parameters[place].unit]
        units, information = self.axes.records["unit"].copy(), self.information(values, free)
        if free and np.isfinite(information).all():
            sizes = np.sqrt(np.diag(information)) + 1e-3
            inverse = np.linalg.inv(information / np.outer(sizes, sizes) + 1e-9 * np.eye(len(free)))
            units[free] *= np.sqrt(np.abs(np.diag(inverse)) * self.sketch.n) / sizes
        pairs = zip(self.parameters, values.tolist(), units.tolist(), strict=True)
        holes = {old: Term(HOLE, (), replace(old, value=new, unit=unit)) for old, new, unit in pairs}
        return self.of(with_terms(self.model, holes))


class FormulaShortener(Shortener):
    """A factor may also be written as a divisor: x / 480 is shorter than 0.00208 * x."""

    def _options(self, place: int, target: float) -> list[Option]:
        found, parameter = super()._options(place, target), self.likelihood.parameters[place]
        if abs(target) < 1e-200 or not any(map(_factor_of(parameter), self.likelihood.model.walk())):
            return found
        self.likelihood.meter.work += 2 * WORK_A_CALL
        found.append(_NO_FACTOR)
        return undominated(
            found + divisors(parameter, target, float(self._fines[place])), target, float(self._fines[place])
        )

    def _spelled(self, term: Term) -> Term | None:
        if term.primitive is MULTIPLY and term.args[0].primitive is HOLE:
            option = self.chosen[self._place(term.args[0])]
            if option.is_complement:
                return DIVIDE(
                    rewritten(term.args[1], self._spelled), option.term(term.args[0].value.argument.slot)
                )
        return super()._spelled(term)


def _factor_of(parameter: Parameter) -> Callable[[Term], bool]:
    return lambda term: term.primitive is MULTIPLY and term.args[0].value is parameter


def divisors(parameter: Parameter, target: float, fine: float) -> list[Option]:
    found = options(parameter.argument.slot, 1 / target, fine / target / target)
    return [Option(bits, 1 / divisor, spelling, True) for bits, divisor, spelling, _ in found if divisor]
