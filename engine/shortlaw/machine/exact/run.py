"""Scores a program on data: enclosures that narrow as the budget grows (Barron, section 3.3)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction

from flint import ctx

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places
from shortlaw.language.terms import Term
from shortlaw.machine.exact.bit_sum import LARGEST_BOUND, BitSum, Impossible, TooDear
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, StepCounter
from shortlaw.machine.exact.sweep import Sweep

DEFAULT_STEPS = 1 << 21
"""The budget of a program, for one law. It decides when one that may never end is given up."""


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


def score(
    program: Term,
    data: Observations,
    steps: int = DEFAULT_STEPS,
    limit: float = math.inf,
    only: Places | None = None,
    allowance: float = math.inf,
) -> Verdict:
    """Runs with growing budgets, up to `steps`. It stops early once the data bits must exceed `limit`.

    A program that varies from row to row can be scored on `only` some rows, given in ascending order.
    Since each row has the whole budget, only an `allowance` bounds its steps over all rows together.
    """
    # The first budget grows with the program. Later ones grow faster while there is no upper bound.
    budget, spent = 32 * sum(1 for _ in program.walk()) + 256, 0
    while True:
        hurry = limit == math.inf and budget < steps
        attempt = _Attempt(program, data, limit, hurry, only, allowance - spent)
        verdict = attempt.run(min(budget, steps))
        spent += verdict.steps
        is_last = budget >= steps or verdict.lower_bits > limit or attempt.allowance < 0
        if verdict.status is not Status.OUT_OF_STEPS or is_last:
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
    def __init__(
        self,
        program: Term,
        data: Observations,
        limit: float,
        hurry: bool,
        only: Places | None = None,
        allowance: float = math.inf,
    ) -> None:
        self.program, self.data, self.limit, self.hurry, self.only = program, data, limit, hurry, only
        self.lower, self.upper, self.allowance = 0.0, math.inf, allowance

    def run(self, steps: int) -> Verdict:
        """Half the budget goes to the first precision, a quarter to twice that precision, and so on."""
        precision, spent = BASE_PRECISION, 0
        while True:
            steps = (steps + 1) // 2
            meter = StepCounter(steps, precision)
            with ctx.workprec(precision):
                verdict, undecided = self._run_at(meter)
            spent, self.allowance = spent + meter.spent, self.allowance - meter.spent
            if verdict.status is not Status.OUT_OF_STEPS or not undecided or self.lower > self.limit:
                break
            if steps < 4 * meter.ball_cost:
                break
            precision *= 2
        return replace(verdict, steps=spent)

    def _run_at(self, meter: StepCounter) -> tuple[Verdict, bool]:
        """The verdict, and whether more precision could improve it."""
        tally = BitSum(self.limit, self.hurry, self.allowance)
        try:
            is_whole = Sweep(self.program, self.data, meter, tally).run(self.only)
        except TooDear:
            self.allowance = -math.inf
            return Verdict(Status.OUT_OF_STEPS, self.lower, self.upper), False
        except Invalid as fault:
            return Verdict(Status.INVALID, reason=str(fault)), False
        except Impossible as fault:
            return Verdict(Status.IMPOSSIBLE, math.inf, reason=str(fault)), False
        self.lower = max(self.lower, tally.lower_bits)
        self.upper = min(self.upper, tally.upper_bits if is_whole else math.inf)
        bits = tally.certified() if is_whole else None
        if bits is None:
            return Verdict(Status.OUT_OF_STEPS, self.lower, self.upper), tally.undecided
        shown = float(bits) if bits < LARGEST_BOUND else LARGEST_BOUND
        return Verdict(Status.OK, shown, shown if bits <= LARGEST_BOUND else math.inf, bits), False
