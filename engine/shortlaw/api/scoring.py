"""One program on one data set, by the exact machine."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from shortlaw.api.checks import whole_from
from shortlaw.api.programs import Program, ProgramLike
from shortlaw.api.results import Score
from shortlaw.data.values import observe
from shortlaw.machine.exact import run
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status


class TraceRow(NamedTuple):
    """Bounds on the data bits after a budget of steps. None stands for infinity."""

    steps: int
    lower_bits: float | None
    upper_bits: float | None
    """-log2 P^t(x), where P^t(x) is the mass that is certain so far."""
    status: Status


def score(program: ProgramLike, values: Any, *, steps: int = DEFAULT_STEPS, **data_options: Any) -> Score:
    """The certified bits of a program, given as source text or a `.law` file.

    `values` and the data options (`resolution`, `counts`, `column`, `count`) are as for `observe`.
    """
    parsed, data = Program.of(program), observe(values, **data_options)
    verdict = run.score(parsed.term, data, whole_from(1, "steps", steps))
    reason = verdict.reason
    if verdict.status is Status.OUT_OF_STEPS:
        reason = reason or f"its score was not settled within {steps:,} steps"
    return Score(parsed, data, verdict.status, verdict.data_bits, reason)


def trace(
    program: ProgramLike, values: Any, *, steps: int = DEFAULT_STEPS, **data_options: Any
) -> Iterator[TraceRow]:
    """The enclosure of the score at budgets of 1, 2, 4, ... steps, until it is settled."""
    verdicts = run.trace(
        Program.of(program).term, observe(values, **data_options), whole_from(1, "steps", steps)
    )
    return (
        TraceRow(budget, _finite(verdict.lower_bits), _finite(verdict.upper_bits), verdict.status)
        for budget, verdict in verdicts
    )


def _finite(bits: float) -> float | None:
    return bits if bits < math.inf else None
