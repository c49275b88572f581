"""The law that a program gives to one row, written as a program that needs no context."""

import sys
from fractions import Fraction

import numpy as np
from flint import ctx, fmpq

from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.language.needs import learns
from shortlaw.language.primitives import ANYTHING, LEARNED, LITERAL, MIX, literal, lookup
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.learners import Occurrence
from shortlaw.machine.exact.reals import Number, as_fraction, rational
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, OutOfSteps, StepCounter, Undecided
from shortlaw.machine.grouping import grouped, rows_of

_DIGITS = 17
"""Of an irrational argument, enough to tell any two floats apart."""
_UNFOLDING_STEPS, _DEEPEST, _MOST_NODES = 1 << 13, 150, 50_000
"""The steps of a first try; the depth at which `anything` stands for the rest; and the largest law."""
_NEGLIGIBLE = 2.0**-40
"""An endless mixture is unfolded until less mass than this is missing."""
_MOST_PRECISION = 1 << 20
"""In bits. The precision doubles up to this, while a comparison is undecided."""
_MOST_LESSONS = 10**7
"""A learned family keeps a list with an entry for each observation."""


class Freezer:
    """Takes a numbered program from row to row. It keeps the precision that the last row needed."""

    def __init__(self, program: Term, context: Context) -> None:
        self.program, self.context, self.precision = program, context, BASE_PRECISION
        self.reached: list[Occurrence] = []
        """The learned families in the last law."""
        self.spent = 0
        """The steps of all laws so far."""

    def law(self, most_steps: int = sys.maxsize) -> Term:
        """Numbers that are not rational are cut to 17 digits, and an endless mixture to its weighty part."""
        precision, steps = self.precision, min(8 * DEFAULT_STEPS + 64 * self.context.row, most_steps)
        while precision <= _MOST_PRECISION:
            evaluator = Evaluator(StepCounter(steps, precision), self.context)
            try:
                with ctx.workprec(precision):
                    law, self.precision = self._written(evaluator), precision
                return law
            except Undecided:
                precision *= 2
            except Invalid as fault:
                raise ProgramError(
                    f"The program is invalid at row {self.context.row + 1}: {fault}."
                ) from None
            except OutOfSteps:
                break
            finally:
                self.spent += evaluator.meter.spent
        raise ProgramError(
            f"The law of row {self.context.row + 1} was not settled. The program may never end, "
            "need a vast number, or compare two numbers that cannot be told apart."
        )

    def _written(self, evaluator: Evaluator) -> Term:
        pause_after = _UNFOLDING_STEPS
        while True:
            evaluator.waiting.clear()
            root = evaluator.run(self.program, pause_after)
            if evaluator.undecided:
                raise Undecided
            writer, reached = _Writer(), self.context.reached(root)
            term = writer.term(root, 0, 1.0)
            if writer.missing < _NEGLIGIBLE:
                self.reached = reached or []
                return term
            if not evaluator.waiting:
                raise OutOfSteps
            pause_after *= 8


def context_after(program: Term, data: Observations) -> Context:
    """At the row after the last, with the learned families of a numbered program taught by all the data."""
    rows, context = rows_of(data), Context.of(data)
    values = [rational(cell * data.resolution) for cell in data.cells]
    context.recall([values[place] for place in rows.places.tolist()])
    if learns(program):
        if data.n > _MOST_LESSONS:
            raise ProgramError(f"A learned family predicts after at most {_MOST_LESSONS:,} observations.")
        # What the families have learned does not decide which are reached, so one row of a group tells.
        orders = [node.args[-1] for node in program.walk() if node.primitive in LEARNED and node.args]
        start = max([0, *(int(m.value) if m.primitive is LITERAL else len(rows.places) for m in orders)])
        early, late = np.split(np.arange(len(rows.places)), [start])
        groups, freezer, reached = grouped(program, rows, late), Freezer(program, context), []
        for context.row in [*early.tolist(), *groups.members.tolist()]:
            freezer.law()
            reached.append(freezer.reached)
        for context.row, place in enumerate([*early.tolist(), *(len(early) + groups.places).tolist()]):
            if rows.censored is None or not rows.censored[context.row]:
                context.teach(
                    reached[place] * (1 if rows.repeats is None else int(rows.repeats[context.row]))
                )
    context.row = len(rows.places)
    return context


class _Writer:
    def __init__(self) -> None:
        self.missing, self.nodes = 0.0, 0

    def term(self, part: Law | Branch, depth: int, weight: float) -> Term:
        law, self.nodes = unfolded(part), self.nodes + 1
        if self.nodes > _MOST_NODES:
            raise OutOfSteps
        if law is None or depth > _DEEPEST:
            self.missing += weight
            return ANYTHING()
        numbers = [literal(_fraction(number)) for number in law.numbers if not isinstance(number, float)]
        if len(numbers) < len(law.numbers):
            one_sided = lookup("min_of" if isinstance(law.limits.low, float) else "max_of")
            return one_sided(self.term(law.parts[0], depth + 1, weight), *numbers)
        if law.primitive is MIX:
            shares = float(numbers[0].value), float(1 - numbers[0].value)
            sides = [
                self.term(side, depth + 1, weight * p) for side, p in zip(law.parts, shares, strict=False)
            ]
            return MIX(*numbers, *sides) if sides[1:] else sides[0]
        queues = {Type.NUMBER: iter(numbers), Type.LAW: (self.term(x, depth + 1, weight) for x in law.parts)}
        arguments = law.primitive.arguments_for(len(numbers) + len(law.parts))
        return law.primitive(*(next(queues[argument.slot.type]) for argument in arguments))


def _fraction(number: Number) -> Fraction:
    if isinstance(number, fmpq):
        return as_fraction(number)
    # 60 bits hold the digits. A ball that still holds 0 at a high precision is taken for 0.
    if number.ball.rel_accuracy_bits() < 60:
        if ctx.prec < 4096 or not number.ball.contains(0):
            raise Undecided
        return Fraction(0)
    if not abs(abs(number.ball).log()) < 4000:
        raise OutOfSteps
    return Fraction(number.ball.mid().str(_DIGITS, radius=False))
