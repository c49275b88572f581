"""After the last round of a table's search, its bits are certified and its predictive law is fitted."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.inference.joint.answers import imputed
from shortlaw.inference.joint.conditionals import JointLaw
from shortlaw.inference.joint.fitting import Fitted, fitting_tasks, plain_law, table_cells, with_usual_bits
from shortlaw.language.joint import Line
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status
from shortlaw.machine.joint.scoring import Bits, joint_bits, part_bits, parts_of
from shortlaw.runtime.ending import CERTIFYING_SECONDS, within
from shortlaw.search.executor import Executor, Runnable
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.rounds import TableStanding
from shortlaw.search.reports import Report

_MANY_GAPS = 0.03
"""With this share of the cells, they are drawn once more, from the law that the first draws led to."""


class TableEnding(NamedTuple):
    bits: dict[int, Fraction]
    """By variable."""
    law: JointLaw
    omitted: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Round:
    tasks: list[Runnable]
    frontier: None = None


@dataclass
class Certified(Report):
    bits: Bits | None = None


@dataclass(frozen=True)
class CertifyLines:
    lines: tuple[Line, ...]
    classes: Term | None

    def __str__(self) -> str:
        return f"certifying variables {[line.variable for line in self.lines]}"

    def run(self, problem: TableProblem, _: None) -> Certified:
        return Certified(bits=part_bits(self.lines, self.classes, problem.variables))


def end_in_full(standing: TableStanding, problem: TableProblem, executor: Executor) -> TableEnding:
    joint, variables = standing.history[-1].joint, problem.variables
    plain = law = plain_law(standing.chain, variables)
    cells, rng = table_cells(variables, bool(joint.classes)), np.random.default_rng(0)
    certifying: list[Runnable] = [CertifyLines(lines, joint.classes) for lines in parts_of(joint)]
    reports: list[Report] = []
    for _ in range(1 + (np.isnan(cells[: joint.layout.width]).mean() > _MANY_GAPS)):
        drawn = imputed(law, cells, rng)
        reports += executor.run([_Round([*certifying, *fitting_tasks(plain, variables, cells, drawn)])])
        fitted = {
            one.conditional.variable: one.conditional
            for one in reports
            if isinstance(one, Fitted) and one.conditional
        }
        conditionals = tuple(fitted.get(one.variable, one) for one in plain.conditionals)
        law = replace(plain, conditionals=conditionals)
        certifying = []
    parts = [one.bits for one in reports if isinstance(one, Certified) and one.bits]
    law = with_usual_bits(law, drawn)
    if any(part.status is not Status.OK for part in parts):
        return TableEnding(_upper_bounds(standing), law, ("certificate",))
    return TableEnding({variable: bits for part in parts for variable, bits in part.bits.items()}, law)


def end_in_haste(standing: TableStanding, problem: TableProblem) -> TableEnding:
    """The description's own lines predict."""
    found, law = list[Bits](), plain_law(standing.chain, problem.variables)
    within(
        CERTIFYING_SECONDS, lambda: found.append(joint_bits(standing.history[-1].joint, problem.variables))
    )
    if found and found[0].status is Status.OK:
        return TableEnding(found[0].bits, law, ("summary",))
    return TableEnding(_upper_bounds(standing), law, ("certificate", "summary"))


def _upper_bounds(standing: TableStanding) -> dict[int, Fraction]:
    """From floats. The first line that reads a class pays for it."""
    joint, found = standing.history[-1].joint, standing.chain.found
    bits = {one.line.variable: Fraction(one.data_bits) for one in found}
    first = next(filter(joint.reads_class, joint.chain), joint.chain[0])
    bits[first.variable] += Fraction(standing.chain.data_bits) - sum(bits.values())
    return bits
