"""Runs a program on the exact machine until its law is known, or all but a negligible part of it."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from flint import ctx

from shortlaw.errors import ProgramError
from shortlaw.language.terms import Term
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import LINE
from shortlaw.machine.exact.laws import Law, is_unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.exact.steps import Invalid, OutOfSteps, StepCounter, Undecided

T = TypeVar("T")

_PRECISIONS = (256, 1024, 4096)
"""In bits, in turn."""
_FIRST_STEPS = 1 << 14
"""Of unfolding, before the missing mass is first measured. Each later spell is three times as long."""
_NEGLIGIBLE, _TOLERABLE = 2.0**-120, 2.0**-40
"""Unfolding stops once the missing mass is negligible. If the steps end first, it must be tolerable."""


class Unfolded(NamedTuple):
    root: Law
    measure: Measure
    missing: float
    """A bound on the mass of the branches that have not ended. It is 0 only if there are none."""


def settled(program: Term, use: Callable[[Unfolded], T]) -> T:
    """Gives the law to `use`, at the first precision that decides everything that either asks."""
    for precision in _PRECISIONS:
        try:
            with ctx.workprec(precision):
                return use(_unfold(program, StepCounter(DEFAULT_STEPS, precision)))
        except Undecided:
            continue
        except Invalid as fault:
            raise ProgramError(f"The program is invalid: {fault}.") from None
        except OutOfSteps:
            break
    raise ProgramError(
        f"The law was not settled within {DEFAULT_STEPS:,} steps. The program may never end, "
        "need a vast number, or compare two numbers that cannot be told apart."
    )


def _unfold(program: Term, meter: StepCounter) -> Unfolded:
    evaluator, steps = Evaluator(meter), _FIRST_STEPS
    root = evaluator.branch(program)
    while True:
        evaluator.unfold(steps)
        steps *= 3
        if root.law is not None:
            measure = Measure(StepCounter(4 * DEFAULT_STEPS, meter.precision))
            measure.prepare(root)
            missing = 0.0
            if not is_unfolded(root):
                missing = max(float((1 - measure.mass(root, LINE).low).upper()), 2.0**-250)
            if missing < (_NEGLIGIBLE if evaluator.waiting else _TOLERABLE) and not measure.undecided:
                return Unfolded(root.law, measure, missing)
            evaluator.undecided |= measure.undecided and not evaluator.waiting
        if not evaluator.waiting:
            raise Undecided if evaluator.undecided else OutOfSteps
