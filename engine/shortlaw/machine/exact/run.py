"""Scores a program on data: enclosures that narrow as the budget grows (Barron, section 3.3)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction

from flint import arb, ctx, fmpq

from shortlaw.data.observations import Observations
from shortlaw.language.terms import Term
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import Branch
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, Meter, OutOfSteps

DEFAULT_STEPS = 1 << 21
GRID = 1 << 20
"""Data bits are reported in multiples of 1 / GRID."""

_CERTAIN_WITHIN = 2.0**-30
_STEPS_A_NODE_AND_CELL = 256
"""Each occupied cell brings this allowance, so that a budget measures the program and not the data."""
_LARGEST_BOUND = 1e300


class Status(StrEnum):
    OK = "ok"
    IMPOSSIBLE = "impossible"
    INVALID = "invalid"
    OUT_OF_STEPS = "out_of_steps"


@dataclass(frozen=True)
class Verdict:
    status: Status
    lower_bits: float = 0.0
    upper_bits: float = math.inf
    """-log2 P^t(x), where P^t is the mass that is certain so far."""
    data_bits: Fraction | None = None
    reason: str = ""
    steps: int = field(default=0, compare=False)


def score(program: Term, data: Observations, steps: int = DEFAULT_STEPS, limit: float = math.inf) -> Verdict:
    """Runs with growing budgets, up to `steps`. It stops early once the data bits must exceed `limit`."""
    budget, spent = 32 * sum(1 for _ in program.walk()) + 256, 0
    while True:
        hurry = limit == math.inf and budget < steps
        verdict = _Attempt(program, data, limit, hurry).run(min(budget, steps))
        spent += verdict.steps
        if verdict.status is not Status.OUT_OF_STEPS or budget >= steps or verdict.lower_bits > limit:
            return replace(verdict, steps=spent)
        budget = 2 * budget if verdict.upper_bits < math.inf else 4 * budget


def trace(program: Term, data: Observations, steps: int = DEFAULT_STEPS) -> Iterator[tuple[int, Verdict]]:
    """The verdict at budgets 1, 2, 4, ..., each enclosure inside the one before."""
    attempt, budget = _Attempt(program, data, math.inf, hurry=False), 1
    while True:
        verdict = attempt.run(budget)
        yield budget, verdict
        if verdict.status is not Status.OUT_OF_STEPS or budget >= steps:
            return
        budget = min(2 * budget, steps)


class _Attempt:
    def __init__(self, program: Term, data: Observations, limit: float, hurry: bool) -> None:
        self.program, self.data, self.limit = program, data, limit
        self.hurry = hurry
        """Whether to leave the other cells once one shows that this budget cannot certify the score."""
        self.size = sum(1 for _ in program.walk()) * len(data.cells)
        self.has_function = any(node.primitive.spelling == "define" for node in program.walk())
        self.lower, self.upper = 0.0, math.inf

    def run(self, steps: int) -> Verdict:
        """Half the budget goes to the first precision, a quarter to twice that precision, and so on."""
        precision, spent = BASE_PRECISION, 0
        while True:
            steps = (steps + 1) // 2
            meter = Meter(steps, precision)
            try:
                with ctx.workprec(precision):
                    verdict, undecided = self._run_at(meter)
            except Invalid as fault:
                verdict = Verdict(Status.INVALID, reason=str(fault))
            spent += meter.spent
            if verdict.status is not Status.OUT_OF_STEPS or not undecided or self.lower > self.limit:
                break
            if steps < 4 * meter.ball_cost:
                break
            precision *= 2
        return replace(verdict, steps=spent)

    def _run_at(self, meter: Meter) -> tuple[Verdict, bool]:
        """The verdict, and whether more precision could improve it."""
        steps = meter.left
        evaluator = Evaluator(meter, len(self.data.labels) if self.data.labels else None)
        measure = Measure(meter)
        try:
            root = evaluator.branch(self.program)
            evaluator.unfold()
            meter.left = steps + self._allowance(steps)
            measure.prepare(root)
            verdict = self._sum_cells(root, measure) if root.law else None
        except OutOfSteps:
            verdict = None
        unsettled = Verdict(Status.OUT_OF_STEPS, self.lower, self.upper)
        return verdict or unsettled, evaluator.undecided or measure.undecided

    def _allowance(self, steps: int) -> int:
        """Without a function, only a special function can be dear, and it is dear in every cell."""
        return self.size * max(_STEPS_A_NODE_AND_CELL, 0 if self.has_function else steps // 256)

    def _sum_cells(self, root: Branch, measure: Measure) -> Verdict | None:
        half, log_two = rational(self.data.resolution / 2), arb(2).log()
        least, most = arb(0), arb(0)
        try:
            for place, count, is_censored in self.data.events():
                low = fmpq(2 * self.data.cells[place] - 1) * half
                mass = measure.mass(
                    root, Interval(low, math.inf if is_censored else low + 2 * half, True, False)
                )
                if mass.high.is_zero():
                    return Verdict(Status.IMPOSSIBLE, math.inf, reason=self._no_mass(place))
                cheapest = -(mass.high if mass.high > 0 else mass.high.abs_upper()).log() / log_two
                if mass.is_final and mass.low > 0:
                    dearest = cheapest
                else:
                    dearest = -mass.low.log() / log_two if mass.low > 0 else arb.pos_inf()
                least, most = least + count * cheapest.max(arb(0)), most + count * dearest
                if mass.is_final:
                    measure.undecided |= not most.is_finite() or most.rad() > _CERTAIN_WITHIN / 4
                elif self.hurry and not (dearest - cheapest) * count < _CERTAIN_WITHIN:
                    return None
                if least > self.limit:
                    return None
        finally:
            self.lower = max(self.lower, _on_grid(least.lower(), -1))
        if not most.is_finite():
            return None
        self.upper = min(self.upper, _on_grid(most.upper(), 1))
        if not most.upper() - least.lower() < _CERTAIN_WITHIN:
            measure.undecided |= most.rad() > _CERTAIN_WITHIN / 4
            return None
        bits = Fraction(
            int(((most.mid() + least.mid()) * GRID / 2 + 0.5).mid().floor().unique_fmpz() or 0), GRID
        )
        shown = float(bits) if bits < _LARGEST_BOUND else _LARGEST_BOUND
        return Verdict(Status.OK, shown, shown if bits <= _LARGEST_BOUND else math.inf, bits)

    def _no_mass(self, place: int) -> str:
        return f"the law gives no mass to the observed value {self.data.value_text(place)}"


def _on_grid(bits: arb, direction: int) -> float:
    """Rounds a bound outwards, so that it also holds for the rounded score."""
    if not abs(bits) < _LARGEST_BOUND:
        return _LARGEST_BOUND if direction < 0 else math.inf
    rounded = math.floor if direction < 0 else math.ceil
    return max(0.0, rounded(math.nextafter(float(bits), direction * math.inf) * GRID) / GRID)
