"""One pass of a program over the data, at one precision. Rows that must get the same law share one run."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places, Rows
from shortlaw.information.contexts import ranked
from shortlaw.language.needs import learns, longest_lag, remembers, varies
from shortlaw.language.primitives import (
    ANYTHING,
    BY_LAW,
    CTW,
    DIGIT,
    DIRICHLET,
    DIVIDE,
    EXACTLY,
    IF,
    KT,
    MIX,
    NEGATE,
    SOME,
    SUBTRACT,
    by_meaning,
    digit_meaning,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.bit_sum import BitSum, Impossible, TooDear
from shortlaw.machine.exact.columns import ColumnArithmetic, is_plain
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.laws import Branch, is_unfolded
from shortlaw.machine.exact.measure import Mass, Measure
from shortlaw.machine.exact.mixtures import dirichlet_nats, poisson_nats, weighted_nats
from shortlaw.machine.exact.reals import HALF, Number, ball, rational
from shortlaw.machine.exact.steps import OutOfSteps, StepCounter, Unavailable, Undecided, finish
from shortlaw.machine.exact.stretches import Stretches, has_stretches
from shortlaw.machine.grouping import Groups, context_levels, grouped, rows_of, weights_of

_Event = tuple[int, int, bool]
"""The place of a cell, how many observations it holds, and whether they are censored."""

_STEPS_A_NODE_AND_CELL = 256
"""Each occupied cell brings this allowance, so that a budget measures the program and not the data."""
_MOST_SHARES = 64
"""Rows share the budget of a program that has a function, but each gets at least this part of it."""
_STEPS_A_RUN, _ROWS_A_STEP, _STEPS_A_CONTEXT = 40, 30, 4
"""These are counted as work, and take nothing from the budget."""
_RUNS_A_LESSON = 4
"""A row that teaches a learned family is counted as so many runs."""
_MANY_RUNS = 256
"""From so many on, plain arithmetic is done by columns."""
_MOST_ATOMS = 16
"""In a mixture that is scored by its hits. Each atom may double the number of groups."""


class _Abandoned(Exception):
    """This pass cannot settle the score, or has passed the limit."""


class Sweep:
    def __init__(self, program: Term, data: Observations, meter: StepCounter, tally: BitSum) -> None:
        self.program, self.data, self.meter, self.tally = program, data, meter, tally
        self.context, self.steps = Context.of(data), meter.left
        self.nodes = sum(1 for _ in program.walk())
        self.has_function = any(node.primitive.spelling == "define" for node in program.walk())
        self.learns, self.varies = learns(program), varies(program)
        self.half = rational(data.resolution / 2)

    def run(self, only: Places | None = None) -> bool:
        """Whether every observation was tallied. Raises Invalid and Impossible."""
        try:
            if self.varies:
                count = len(self.rows.places)
                chosen = np.arange(count) if only is None else only[only < count]
                self.steps //= min(len(chosen), _MOST_SHARES) if self.has_function else 1
                self.context.recall(self._values(self.rows.places[: chosen[-1] + 1]))
                self._split(numbered(self.program), chosen)
            else:
                self._measure(self.program, None, len(self.data.cells))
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

    @cached_property
    def columns(self) -> ColumnArithmetic:
        return ColumnArithmetic(self.data, self.rows, self.meter, self._number)

    def _values(self, places: Places) -> list[fmpq]:
        distinct, inverse, _ = ranked(places, len(self.data.cells))
        values = [2 * self.data.cells[place] * self.half for place in distinct.tolist()]
        return list(np.array(values, object)[inverse].tolist())

    def _afford(self, runs: int) -> None:
        if self.meter.spent + runs * _STEPS_A_RUN > self.tally.allowance:
            raise TooDear

    def _split(self, term: Term, chosen: Places) -> None:
        """The outermost tests share out the rows, so that each branch is grouped by what it alone reads."""
        if not len(chosen):
            return
        self.meter.spent += len(chosen) // _ROWS_A_STEP
        if remembers(term):
            self._by_row(term, chosen)
        elif term.primitive.spelling in ("<", "=="):
            test = IF[term.primitive.spelling][Type.NUMBER](*term.args[:2], literal(0), literal(1))
            groups = grouped(test, self.rows, chosen)
            sides = self._sides(test, groups.members)[groups.places]
            for side, branch in enumerate((*term.args[2:], ANYTHING())):
                self._split(branch, chosen[sides == side])
        elif term.primitive is BY_LAW:
            self._split(by_meaning(term), chosen)
        elif not learns(term):
            self._by_group(term, chosen)
        elif not (self._by_counts(term, chosen) or self._by_sum(term, chosen)):
            self._by_row(term, chosen)

    def _number(self, term: Term) -> Number:
        self.meter.left = self.steps
        number: Number = finish(Evaluator(self.meter, self.context).value(term, (), last=True))
        return number

    def _sides(self, test: Term, chosen: Places) -> Places:
        """For each row 0 if the test holds, 1 if it fails, and 2 if it reads before the start."""
        sides, is_known = np.zeros(len(chosen), np.int64), np.zeros(len(chosen), bool)
        gap, is_less = SUBTRACT(*test.args[:2]), test.primitive.spelling == "<"
        if len(chosen) >= _MANY_RUNS and is_plain(gap):
            floors, is_known = self.columns.floors(gap if is_less else NEGATE(lookup("abs")(gap)), chosen)
            sides[:] = (floors < 0) != is_less
        self._afford(int((~is_known).sum()))
        sides[~is_known] = [self._side(test, row) for row in chosen[~is_known].tolist()]
        return sides

    def _side(self, test: Term, row: int) -> int:
        self.context.row = row
        try:
            return int(self._number(test) == 1)
        except Unavailable:
            return 2

    def _event(self, row: int, count: int) -> _Event:
        flags = self.rows.censored
        return int(self.rows.places[row]), count, flags is not None and bool(flags[row])

    def _by_group(self, term: Term, chosen: Places) -> None:
        laws = grouped(term, self.rows, chosen)
        if len(laws.members) >= _MANY_RUNS and self.rows.censored is None and (atoms := _atoms(term)):
            chosen = self._by_hits(term, atoms, chosen)
            laws = grouped(term, self.rows, chosen)
        self._afford(len(laws.members))
        outcomes = grouped(term, self.rows, chosen, by_outcome=True)
        events: list[list[_Event]] = [[] for _ in laws.members]
        owners = laws.places[np.searchsorted(chosen, outcomes.members)].tolist()
        counts = weights_of(outcomes, self.rows, chosen).tolist()
        for owner, row, count in zip(owners, outcomes.members.tolist(), counts, strict=True):
            events[owner].append(self._event(row, count))
        # The last row is often the hardest, so a budget that is too small shows at once.
        for place in np.roll(np.arange(len(events)), self.tally.hurry).tolist():
            self.context.row = int(laws.members[place])
            self._measure(term, events[place], len(events[place]))

    def _by_hits(self, term: Term, atoms: list[Term], chosen: Places) -> Places:
        """Where only atoms vary, all that matters is which lie in the row's cell. Returns the rows left."""
        places, is_known = self.rows.places[chosen], np.ones(len(chosen), bool)
        keys = places if term.primitive is MIX else 0 * places
        for atom in atoms:
            (value,) = (digit_meaning(atom, self.context.alphabet) if atom.primitive is DIGIT else atom).args
            cell = SUBTRACT(DIVIDE(value, literal(self.data.resolution)), literal(Fraction(-1, 2)))
            cells, is_placed = self.columns.floors(cell, chosen)
            keys, is_known = 2 * keys + (cells == self.columns.cells[places]), is_known & is_placed
        known = chosen[is_known]
        distinct, firsts, groups = np.unique(keys[is_known], return_index=True, return_inverse=True)
        counts = weights_of(Groups(known[firsts], groups), self.rows, known)
        for key, row, count in zip(distinct.tolist(), known[firsts].tolist(), counts.tolist(), strict=True):
            # A constant stands in for each atom: in the row's cell, or in the one below.
            below = self.data.cells[self.rows.places[row]] - 1
            hits = {atom: key >> place & 1 for place, atom in enumerate(reversed(atoms))}
            fixed = {
                atom: EXACTLY(literal((below + hit) * self.data.resolution)) for atom, hit in hits.items()
            }
            self._measure(_replaced(term, fixed), [self._event(row, count)], 1)
        return chosen[~is_known]

    def _by_sum(self, term: Term, chosen: Places) -> bool:
        """The closed form of `some(poisson)` on counts. False where that does not apply."""
        data, rows = self.data, self.rows
        if (
            term.primitive is not SOME["poisson"]
            or data.resolution != 1
            or data.censored
            or data.cells[0] < 0
        ):
            return False
        self.context.row = first = int(chosen[0])
        self._measure(ANYTHING(), [self._event(first, 1)], 1)
        groups = grouped(term, rows, chosen, by_outcome=True)
        values = [data.cells[place] for place in rows.places[groups.members].tolist()]
        counts = dict(zip(values, weights_of(groups, rows, chosen).tolist(), strict=True))
        self.meter.spent += _STEPS_A_CONTEXT * len(counts)
        if not self.tally.add_nats(poisson_nats(counts, data.cells[rows.places[first]])):
            raise _Abandoned
        return True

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
            self.meter.spent += sum(min(int(level.totals.sum()), len(late)) for level in tree) // _ROWS_A_STEP
            if term.primitive is CTW:
                self.meter.spent += _STEPS_A_CONTEXT * sum(len(level.totals) for level in tree)
                self._afford(0)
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
        self._afford(_RUNS_A_LESSON * len(chosen))
        for row in chosen.tolist():
            context.row = row
            self.meter.spent += (_RUNS_A_LESSON - 1) * _STEPS_A_RUN * self.learns
            event = self._event(row, 1)
            reached = context.reached(self._measure(term, [event], 1))
            if reached is None:
                raise _Abandoned
            context.teach([] if event[2] else reached)

    def _measure(self, term: Term, events: Iterable[_Event] | None, cells: int) -> Branch:
        """Runs the term at the context's row, and tallies these observations, or all, under its law."""
        self._afford(0)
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
            for place, count, is_censored in self._unsmooth(root, measure) if events is None else events:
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

    def _unsmooth(self, root: Branch, measure: Measure) -> Iterator[_Event]:
        """All the observations, but for those in smooth stretches, which are tallied here."""
        if not (has_stretches(self.data) and is_unfolded(root)):
            yield from self.data.events()
            return
        stretches = Stretches(root, measure, self.data)
        yield from ((place, self.data.counts[place], False) for place in stretches.rest())
        if not self.tally.add_nats(stretches.nats):
            raise _Abandoned

    def _may_yet_read_early(self, term: Term, root: Branch) -> bool:
        """Whether a branch that has not ended could still hand this observation to `anything`."""
        if not self.varies or is_unfolded(root):
            return False
        lag = longest_lag(term)
        return lag is None or lag > self.context.row or learns(term) or self.data.has_unknowns


def _replaced(term: Term, parts: dict[Term, Term]) -> Term:
    return parts.get(term) or term._replace(args=tuple(_replaced(arg, parts) for arg in term.args))


def _atoms(term: Term) -> list[Term] | None:
    """The plain `exactly` and `digit` that vary, if the term is a mixture in which nothing else does."""
    if not varies(term):
        return []
    if term.primitive in (EXACTLY, DIGIT):
        return [term] if is_plain(term.args[0]) else None
    if term.primitive is not MIX or varies(term.args[0]):
        return None
    first, second = map(_atoms, term.args[1:])
    return None if first is None or second is None or len(first + second) > _MOST_ATOMS else first + second
