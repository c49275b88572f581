"""One pass of a program over the data, at one precision. Rows that must get the same law share one run."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from flint import fmpq

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places, Rows
from shortlaw.language.needs import learns, longest_lag, varies
from shortlaw.language.primitives import ANYTHING, CTW, DIRICHLET, IF, KT, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import Branch, is_unfolded
from shortlaw.machine.exact.measure import Mass, Measure
from shortlaw.machine.exact.mixtures import dirichlet_nats, weighted_nats
from shortlaw.machine.exact.reals import HALF, Number, ball, rational
from shortlaw.machine.exact.steps import BeforeStart, Meter, OutOfSteps, Undecided, finish
from shortlaw.machine.exact.tally import Impossible, Tally
from shortlaw.machine.grouping import context_levels, grouped, rows_of, weights_of

_Event = tuple[int, int, bool]
"""The place of a cell, how many observations it holds, and whether they are censored."""

_STEPS_A_NODE_AND_CELL = 256
"""Each occupied cell brings this allowance, so that a budget measures the program and not the data."""
_MOST_SHARES = 64
"""Rows share the budget of a program that has a function, but each gets at least this part of it."""
_STEPS_A_RUN, _ROWS_A_STEP, _STEPS_A_CONTEXT = 40, 30, 4
"""These are counted as work, and take nothing from the budget."""


class _Abandoned(Exception):
    """This pass cannot settle the score, or has passed the limit."""


class Sweep:
    def __init__(self, program: Term, data: Observations, meter: Meter, tally: Tally) -> None:
        self.program, self.data, self.meter, self.tally = program, data, meter, tally
        self.context, self.steps = Context.of(data), meter.left
        self.nodes = sum(1 for _ in program.walk())
        self.has_function = any(node.primitive.spelling == "define" for node in program.walk())
        self.learns, self.varies = learns(program), varies(program)
        self.half = rational(data.resolution / 2)

    def run(self, first: int | None = None) -> bool:
        """Whether every observation was tallied. Raises Invalid and Impossible."""
        try:
            if self.varies:
                chosen = np.arange(
                    len(self.rows.places) if first is None else min(first, len(self.rows.places))
                )
                self.steps //= min(len(chosen), _MOST_SHARES) if self.has_function else 1
                self.context.recall(self._values(self.rows.places[: len(chosen)]))
                self._split(numbered(self.program), chosen)
            else:
                self._measure(self.program, self.data.events(), len(self.data.cells))
        except Undecided:
            self.tally.undecided = True
        except (OutOfSteps, _Abandoned):
            pass
        else:
            return True
        return False

    @cached_property
    def rows(self) -> Rows:
        return rows_of(self.data)

    def _values(self, places: Places) -> list[fmpq]:
        distinct, inverse = np.unique(places, return_inverse=True)
        values = [2 * self.data.cells[place] * self.half for place in distinct.tolist()]
        return [values[place] for place in inverse.tolist()]

    def _split(self, term: Term, chosen: Places) -> None:
        """The outermost tests share out the rows, so that each branch is grouped by what it alone reads."""
        if not len(chosen):
            return
        self.meter.spent += len(chosen) // _ROWS_A_STEP
        if term.primitive.spelling in ("<", "=="):
            test = IF[term.primitive.spelling][Type.NUMBER](*term.args[:2], literal(0), literal(1))
            groups = grouped(test, self.rows, chosen)
            sides = np.array([self._side(test, row) for row in groups.members.tolist()])[groups.places]
            for side, branch in enumerate((*term.args[2:], ANYTHING())):
                self._split(branch, chosen[sides == side])
        elif not learns(term):
            self._by_group(term, chosen)
        elif not self._by_counts(term, chosen):
            self._by_row(term, chosen)

    def _number(self, term: Term) -> Number:
        self.meter.left = self.steps
        number: Number = finish(Evaluator(self.meter, self.context).value(term, (), last=True))
        return number

    def _side(self, test: Term, row: int) -> int:
        self.context.row = row
        try:
            return int(self._number(test) == 1)
        except BeforeStart:
            return 2

    def _event(self, row: int, count: int) -> _Event:
        flags = self.rows.censored
        return int(self.rows.places[row]), count, flags is not None and bool(flags[row])

    def _by_group(self, term: Term, chosen: Places) -> None:
        laws, outcomes = (grouped(term, self.rows, chosen, by_outcome) for by_outcome in (False, True))
        events: list[list[_Event]] = [[] for _ in laws.members]
        owners = laws.places[np.searchsorted(chosen, outcomes.members)].tolist()
        counts = weights_of(outcomes, self.rows, chosen).tolist()
        for owner, row, count in zip(owners, outcomes.members.tolist(), counts, strict=True):
            events[owner].append(self._event(row, count))
        # The last row is often the hardest, so a budget that is too small shows at once.
        for place in np.roll(np.arange(len(events)), self.tally.hurry).tolist():
            self.context.row = int(laws.members[place])
            self._measure(term, events[place], len(events[place]))

    def _by_counts(self, term: Term, chosen: Places) -> bool:
        """The closed form of a bare family over symbols. False where that does not apply."""
        if term.primitive not in (KT, CTW, DIRICHLET) or any(map(varies, term.args)):
            return False
        numbers = [self._number(arg) for arg in term.args]
        for argument, number in zip(term.primitive.arguments, numbers, strict=True):
            Evaluator(self.meter).check(term.primitive, argument, number)
        assert isinstance(numbers[-1], fmpq)
        order = min(int(numbers[-1].p), len(self.rows.places))
        late = chosen[chosen >= order]
        levels = context_levels(self.data, late, order) if len(late) else iter(())
        if levels is None or (order and not self.data.ordered):
            return False
        self._split(ANYTHING(), chosen[chosen < order])
        if tree := list(levels):
            self.meter.spent += sum(int(level.totals.sum()) for level in tree) // _ROWS_A_STEP
            if term.primitive is CTW:
                self.meter.spent += _STEPS_A_CONTEXT * sum(len(level.totals) for level in tree)
                nats = weighted_nats(tree, self.context.alphabet)
            else:
                nats = dirichlet_nats(tree, self.context.alphabet, ball(numbers[0] if numbers[1:] else HALF))
            if not self.tally.add_nats(nats):
                raise _Abandoned
        return True

    def _by_row(self, term: Term, chosen: Places) -> None:
        """Each learned family sees the rows in the order in which they came."""
        rows, context = self.rows, self.context
        if rows.repeats is not None:
            if int(rows.repeats[chosen].sum()) > max(len(chosen), self.steps // 8):
                raise OutOfSteps
            chosen = np.repeat(chosen, rows.repeats[chosen])
        for row in chosen.tolist():
            context.row = row
            event = self._event(row, 1)
            reached = context.reached(self._measure(term, [event], 1))
            if reached is None:
                raise _Abandoned
            context.teach([] if event[2] else reached)

    def _measure(self, term: Term, events: Iterable[_Event], cells: int) -> Branch:
        """Runs the term at the context's row, and tallies these observations under its law."""
        meter, evaluator = self.meter, Evaluator(self.meter, self.context)
        measure, meter.left, meter.spent = Measure(meter), self.steps, meter.spent + _STEPS_A_RUN
        try:
            root = evaluator.run(term)
            if self.learns:
                self.context.reached(root)  # It refuses a map of a learned family.
            # Without a function, only a special function can be dear, and it is dear in every cell.
            each = max(_STEPS_A_NODE_AND_CELL, 0 if self.has_function else self.steps // 256)
            meter.left = self.steps + self.nodes * cells * each
            measure.prepare(root)
            if root.law is None:
                raise _Abandoned
            fallback = evaluator.run(ANYTHING()) if self._may_yet_read_early(term, root) else None
            for place, count, is_censored in events:
                low = fmpq(2 * self.data.cells[place] - 1) * self.half
                span = Interval(low, math.inf if is_censored else low + 2 * self.half, True, False)
                mass = measure.mass(root, span)
                if fallback:
                    other = measure.mass(fallback, span)
                    mass = Mass(mass.low.min(other.low), mass.high.max(other.high))
                if mass.high.is_zero():
                    raise Impossible(
                        f"the law gives no mass to the observed value {self.data.value_text(place)}"
                    )
                if not self.tally.add(mass, count):
                    raise _Abandoned
        finally:
            self.tally.undecided |= evaluator.undecided or measure.undecided
        return root

    def _may_yet_read_early(self, term: Term, root: Branch) -> bool:
        """Whether a branch that has not ended could still hand this observation to `anything`."""
        if not self.varies or is_unfolded(root):
            return False
        lag = longest_lag(term)
        return lag is None or lag > self.context.row or learns(term)
