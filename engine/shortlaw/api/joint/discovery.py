"""From a table and options to its result."""

import logging
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from shortlaw.api.findings import Progress, Searched, Step
from shortlaw.api.joint.programs import JointProgram
from shortlaw.api.joint.results import COVERS, JointResult
from shortlaw.data.tables import Table
from shortlaw.language.joint_text import parse_patterns
from shortlaw.machine.exact.run import Status
from shortlaw.machine.joint.variables import Variables
from shortlaw.runtime.table_ending import end_in_full, end_in_haste
from shortlaw.search.executor import Executor
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.rounds import TABLE_RULES, Leader, TableStanding, TableState
from shortlaw.search.rounds import Budget, Rules, Stop
from shortlaw.store.joint_runs import joint_standing_json
from shortlaw.store.runs import Json

_log = logging.getLogger(__name__)


def table_problem(table: Table, penalty: Fraction, candidates: Iterable[Any]) -> TableProblem:
    naming, layout = JointProgram.naming_of(table), Variables(table).layout
    texts = map(JointProgram.text_of, candidates)
    return TableProblem(
        table, penalty, tuple(line for text in texts for line in parse_patterns(text, naming, layout))
    )


class TableCourse(NamedTuple):
    problem: TableProblem
    progress: Callable[[Progress], None] | None
    rules: Rules[TableState] = TABLE_RULES

    def looks_long(self, budget: Budget) -> bool:
        return budget.effort > 0

    def start(self) -> TableState:
        return TableState.start(self.problem)

    def tell(self, standing: TableStanding) -> None:
        _log.info("effort %g: %d searches for a line", standing.effort, standing.searches)
        if self.progress:
            self.progress(Progress(self._step(standing.history[-1]), _searched(standing, "")))

    def _step(self, leader: Leader) -> Step:
        program = JointProgram(leader.joint, JointProgram.naming_of(self.problem.data))
        return Step(program, round(leader.data_bits, 5), leader.effort)

    def end(
        self, standing: TableStanding, stop: Stop, executor: Executor | None
    ) -> tuple[JointResult, Callable[[], Json]]:
        problem, history = self.problem, tuple(map(self._step, standing.history))
        bits, law, omitted = (
            end_in_full(standing, problem, executor) if executor else end_in_haste(standing, problem)
        )
        alone = dict.fromkeys(problem.data.names, 0.0)
        for variable, own in standing.alone.items():
            alone[problem.data.names[problem.layout.column(variable)]] += own
        searched = _searched(standing, str(stop))
        result = JointResult(
            history[-1].program, problem.data, Status.OK, bits, "", law, searched, history, alone, omitted
        )
        certified = None if "certificate" in omitted else result.data_bits
        return (
            result,
            lambda: joint_standing_json(standing, law, str(stop), certified) | {"result": result.to_json()},
        )


def _searched(standing: TableStanding, stopped: str) -> Searched:
    return Searched(0, standing.searches, 0, False, stopped, standing.effort, COVERS)
