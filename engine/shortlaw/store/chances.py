"""A law's probabilities as whole numbers that no machine, and no later release, can get differently.

Each is floor(2^bits * x + offset) for a true real number x. The exact machine narrows its ball around x
until only one whole number is possible, so the result owes nothing to how it got there. The offset is an
odd multiple of 2^-64, which keeps chances such as 1/2 and 1/3 away from every step of the floor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx, fmpq

from shortlaw.language.needs import learns, longest_lag, varies
from shortlaw.language.primitives import CATEGORICAL
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import is_unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.exact.steps import BASE_PRECISION, OutOfSteps, StepCounter, Undecided

OFFSET_STEP = 0x9E3779B97F4A7C15
"""Offset number s is the fractional part of (2 s + 1) times this over 2^64."""

_SOUND_BITS = 80
"""Of relative accuracy. A mass with fewer asks for more digits, and a difference with fewer is not kept."""
_BUDGETS_IN_ALL = 8
"""A file may spend so many times the steps of one law, before it has to show progress."""
_STEPS_A_NODE_AND_ROW, _STEPS_A_NODE_AND_BIT = 256, 256
"""What each row and each bit then earn. Less of any of the three could refuse a stored file."""
_STEPS_A_RUN, _STEPS_A_MASS = 40, 10
"""Charged beyond what the machine counts, so that no unfolding and no mass is free."""

Cells = tuple[int, int]
"""From the first up to, and not including, the second."""


class Unsettled(Exception):
    """The budget of steps does not settle a chance."""


class Tie(Unsettled):
    """A chance lies at a step of the floor, or too near it. Another offset would do."""


class NoMass(Exception):
    """The law gives nothing to cells that hold an observation."""


class Imprecise(Exception):
    """The precision had to rise, and what the program has learned is known only to the old one."""


@dataclass
class Gauge:
    """One program, how finely its chances are rounded, and how hard the machine now works for them."""

    program: Term
    bits: int
    offset_number: int
    most_steps: int
    precision: int = BASE_PRECISION

    def __post_init__(self) -> None:
        self.program, self.nodes = numbered(self.program), sum(1 for _ in self.program.walk())
        self.learns, self.varies = learns(self.program), varies(self.program)
        self._has_function = any(node.primitive.spelling == "define" for node in self.program.walk())
        self.lag = longest_lag(self.program)
        self.steps = min(32 * self.nodes + 256, self.most_steps)
        """For unfolding one law. They start low, and grow wherever they prove too few."""
        self.offset = arb(((2 * self.offset_number + 1) * OFFSET_STEP % 2**64, -64))
        self.scale = arb((1, self.bits))
        self.spent = self.masses = self.unfolded = 0
        self.progress: Callable[[], tuple[int, int]] = lambda: (0, 0)
        """The rows so far, and the bits that they are known to take."""

    def charge(self, steps: int) -> None:
        """All work is bounded by the rows and the bits that it yields, so no program can stall a decoder."""
        # Steps overrate long balls. Without a function, those are the only way to spend many.
        self.spent += steps if self._has_function else steps * BASE_PRECISION // self.precision
        if self.spent > _BUDGETS_IN_ALL * self.most_steps:
            rows, bits = self.progress()
            earned = self.nodes * (_STEPS_A_NODE_AND_ROW * rows + _STEPS_A_NODE_AND_BIT * bits)
            if self.spent > self.most_steps * (_BUDGETS_IN_ALL + earned / DEFAULT_STEPS):
                raise Unsettled


class Chances:
    """Those of the context's row. They also serve any later row that must have the same law."""

    def __init__(self, gauge: Gauge, context: Context) -> None:
        self._gauge, self._context, self._half = gauge, context, context.width / 2
        self.reached: list[Any] = []
        """The learned families that are part of this law."""
        while not self._run():
            self._work_harder()

    def _run(self) -> bool:
        gauge, context = self._gauge, self._context
        ctx.prec = gauge.precision
        self._meter = meter = StepCounter(gauge.steps, gauge.precision)
        self._steps, self._measure, evaluator = gauge.steps, Measure(meter), Evaluator(meter, context)
        self._masses: dict[Cells, arb] = {}
        self._is_unfolded = self._is_imprecise = False
        try:
            self.root = evaluator.run(gauge.program)
            self._is_unfolded = is_unfolded(self.root)
            meter.left = gauge.most_steps
            self._measure.prepare(self.root)
        except OutOfSteps:
            raise Unsettled from None
        finally:
            gauge.unfolded += _STEPS_A_RUN + meter.spent
            gauge.charge(_STEPS_A_RUN + meter.spent)
        self._is_imprecise = evaluator.undecided
        if self._is_unfolded:
            self.reached = (context.reached(self.root) or []) if gauge.learns else []
            return True
        # A branch that has not ended might yet learn, or read before the start and so change the whole law.
        return (
            self.root.law is not None
            and not gauge.learns
            and gauge.lag is not None
            and gauge.lag <= context.row
            and not (gauge.lag and context.position(context.row) > context.row)
        )

    def _work_harder(self, is_tie: bool = False) -> None:
        gauge, precision = self._gauge, self._meter.precision
        has_steps = not self._is_unfolded and self._steps < gauge.most_steps
        wants_digits = self._is_unfolded or self._is_imprecise or self._measure.undecided
        # At twice the precision, the budget must still pay for a few operations on balls.
        has_digits = wants_digits and 16 * self._meter.ball_cost < gauge.most_steps
        if not has_steps and not has_digits:
            raise Tie if is_tie else Unsettled
        if has_steps:
            gauge.steps = max(gauge.steps, min(4 * self._steps, gauge.most_steps))
        if has_digits and gauge.precision == precision:
            gauge.precision *= 2
            if gauge.learns:
                raise Imprecise

    def _mass(self, cells: Cells) -> arb:
        if (mass := self._masses.get(cells)) is not None:
            return mass
        meter, gauge = self._meter, self._gauge
        meter.left, meter.spent = gauge.most_steps, _STEPS_A_MASS
        low, high = self._enclosure(*cells)
        gauge.masses += 1
        gauge.charge(meter.spent)
        if low is not high:
            self._is_imprecise |= not low.is_zero() and low.rel_accuracy_bits() < _SOUND_BITS
            low = low.union(high)
        self._masses[cells] = low
        return low

    def _enclosure(self, first: int, after: int) -> tuple[arb, arb]:
        law = self.root.law
        if law and law.primitive is CATEGORICAL and self._context.width == 1:
            # Symbols under a learned family come here, with a new law in each row.
            shares = self._measure.weights(law)[0][max(first, 0) : max(after, 0)]
            self._meter.spend(len(shares))
            total = sum(shares, arb(0))
            return total, total
        low, high = (fmpq(2 * cell - 1) * self._half for cell in (first, after))
        return self._measure.mass(self.root, Interval(low, high, True, False))

    def _rounded(self, number: Callable[[], arb]) -> int:
        is_tie = False
        while True:
            try:
                scaled = number() * self._gauge.scale + self._gauge.offset
                # The size is checked first, since writing out a vast integer would exhaust memory.
                is_tie = scaled.is_finite() and scaled.rad() < 0.25
                if is_tie and (whole := scaled.floor().unique_fmpz()) is not None:
                    return int(whole)
            except Undecided:
                self._is_imprecise = True
            except OutOfSteps:
                raise Tie if is_tie else Unsettled from None
            self._work_harder(is_tie)
            while not self._run():
                self._work_harder(is_tie)

    def _ratio(self, part: Cells, whole: Cells) -> arb:
        if (mass := self._mass(whole)).is_zero():
            raise NoMass("its law has no mass where an observation lies")
        return self._mass(part) / mass

    def of(self, cells: Cells) -> int:
        """The chance of these cells, rounded."""
        return self._rounded(lambda: self._mass(cells))

    def of_lower(self, low: int, middle: int, high: int) -> int:
        """Given the cells from `low` to `high`, the chance of those below `middle`, rounded."""
        chance = self._rounded(lambda: self._ratio((low, middle), (low, high)))
        rest = self._masses[low, high] - self._masses[low, middle]
        if rest.rel_accuracy_bits() > _SOUND_BITS:
            self._masses[middle, high] = rest
        return chance

    def against_mean(self, cell: int, low: int, high: int) -> int:
        """The mass of one cell over the mean mass of the cells from `low` to `high`, at most 2, rounded."""
        return self._rounded(lambda: (self._ratio((cell, cell + 1), (low, high)) * (high - low)).min(arb(2)))
