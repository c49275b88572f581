"""`score` and `trace`: a given program on the user's data."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from shortlaw.api.checks import whole_from
from shortlaw.api.joint.tables import observe_table, wants_table
from shortlaw.api.programs import Program, ProgramLike
from shortlaw.api.scores import score_column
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


def score(program: ProgramLike, values: Any, *, steps: int = DEFAULT_STEPS, **data_options: Any) -> Any:
    """The certified bits of a program, given as source text or a `.law` file.

    `values` and the data options, such as `resolution` and `counts`, are as for `observe`. It returns
    a `Score`; or a `JointScore`, where `all_columns` or `columns` ask for a whole table.
    """
    if wants_table(values, data_options):
        from shortlaw.api.joint.scoring import score_table

        return score_table(program, observe_table(values, **data_options), whole_from(1, "steps", steps))
    return score_column(program, observe(values, **data_options), whole_from(1, "steps", steps))


def trace(
    program: ProgramLike, values: Any, *, steps: int = DEFAULT_STEPS, **data_options: Any
) -> Iterator[TraceRow]:
    """The enclosure of the score at budgets of 1, 2, 4, ... steps, until it is settled."""
    parsed, data = Program.with_data(program, observe(values, **data_options))
    verdicts = run.trace(parsed.term, data, whole_from(1, "steps", steps))
    return (
        TraceRow(budget, _finite(verdict.lower_bits), _finite(verdict.upper_bits), verdict.status)
        for budget, verdict in verdicts
    )


def _finite(bits: float) -> float | None:
    return bits if bits < math.inf else None
