"""The search of a table, as the one loop of rounds sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from shortlaw.fit.work import WORK_AN_EFFORT
from shortlaw.language.joint import Joint
from shortlaw.search.joint.classes import Blended, CountClasses, Counted, SearchClasses
from shortlaw.search.joint.lines import DEEPEST_SETTLING, effort_at
from shortlaw.search.joint.planning import next_tasks
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents
from shortlaw.search.joint.state import Chain, LineSearch, LineTask, Stage
from shortlaw.search.reports import Report
from shortlaw.search.rounds import DEFAULT_BUDGET, Budget, Rules
from shortlaw.search.state import effort_between

_LARGEST_ROUND = 64
"""In tasks."""
_COUNTS_SEARCHED = 2
"""For each group of linked variables, so many of the best numbers of classes get a search."""
_DEEPEST = 20
"""No line is searched at this depth. By then its effort has doubled many times."""
_EFFORT_A_VARIABLE = 0.75
"""What each adds to the default effort."""
_SMALL_EFFORT = 0.75
"""A table that has taken less than this by the end of the first depth gets a second."""

TableTask = LineTask | CountClasses | SearchClasses


@dataclass(frozen=True, eq=False)
class TableRound:
    tasks: list[TableTask]
    frontier: None = None


class Leader(NamedTuple):
    joint: Joint
    data_bits: float
    effort: float


class TableStanding(NamedTuple):
    """What is known after a whole round."""

    chain: Chain
    history: tuple[Leader, ...]
    alone: dict[int, float]
    """By variable, the penalised bits of its best line that reads nothing."""
    searches: int
    effort: float


@dataclass
class TableState:
    problem: TableProblem
    lines: LineSearch
    history: list[Leader] = field(default_factory=list)
    queue: list[TableTask] = field(default_factory=list)
    """Planned, and in no round yet."""
    rounds: list[TableRound] = field(default_factory=list)
    blends: list[Chain] = field(default_factory=list)
    """For some linked variables each, with a hidden class."""
    has_counted_classes: bool = False
    is_settled: bool = False
    work: float = 0.0
    effort: float = 0.0
    has_untried = is_proved = False

    @staticmethod
    def start(problem: TableProblem) -> "TableState":
        state = TableState(problem, LineSearch.start(problem))
        state.note_leader()
        return state

    def best(self) -> Chain:
        """The lines of a blend read nothing outside it, so they can come first."""
        plain = self.lines.best

        def with_blend(blend: Chain) -> Chain:
            rest = Chain.of([one for one in plain.found if one.line.variable not in blend.order])
            totals = blend.data_bits + rest.data_bits, blend.total + rest.total
            return Chain(blend.found + rest.found, *totals, blend.classes)

        return min([plain, *map(with_blend, self.blends)], key=lambda chain: chain.total)

    def absorb(self, reports: list[Report]) -> None:
        tasks, before = self.rounds.pop(0).tasks, self.work
        self.work += sum(report.work for report in reports)
        self.effort = effort_between(before, self.work) if self.work > before else self.effort
        if isinstance(tasks[0], LineTask):
            self.lines.absorb(cast(list[LineTask], tasks), reports)
        for task, report in zip(tasks, reports, strict=True):
            if isinstance(task, CountClasses) and isinstance(report, Counted):
                counts = (count for _, count in report.estimates[:_COUNTS_SEARCHED])
                self.queue += [SearchClasses(task.variables, count, task.rival) for count in counts]
            elif isinstance(report, Blended) and report.chain:
                self.blends.append(report.chain)
        self.note_leader()

    def note_leader(self) -> None:
        best, layout = self.best(), self.problem.layout
        lines = {one.line.variable: one.line for one in best.found}
        joint = Joint(layout, tuple(map(lines.__getitem__, layout.variables)), best.classes)
        if not self.history or joint != self.history[-1].joint:
            self.history.append(Leader(joint, best.data_bits, self.effort))

    def standing(self) -> TableStanding:
        alone = {variable: lines[()].total for variable, lines in self.lines.lines.items()}
        searches = sum(map(len, self.lines.visits.values()))
        return TableStanding(self.best(), tuple(self.history), alone, searches, self.effort)


def _plan(state: TableState) -> None:
    lines = state.lines
    while not (state.rounds or state.queue) and lines.depth < _DEEPEST:
        state.queue += next_tasks(lines, Stage.DEEPENING)
        if not state.queue and not state.has_counted_classes:
            state.has_counted_classes = True
            state.queue += [CountClasses(*group) for group in _linked_groups(state)]
        if not state.queue:
            state.is_settled |= lines.depth > 1 or state.work > _SMALL_EFFORT * WORK_AN_EFFORT
            lines.stage, lines.passes = Stage.TURNING, 0
    if state.queue and not state.rounds:
        size = _LARGEST_ROUND
        # A run ends only between rounds, so none may dwarf the work so far.
        if lines.depth > DEEPEST_SETTLING:
            size = min(size, 1 + int(state.work / WORK_AN_EFFORT / effort_at(lines.depth) / 2))
        state.rounds.append(TableRound(state.queue[:size]))
        del state.queue[:size]


def _linked_groups(state: TableState) -> Iterator[tuple[Parents, float]]:
    """The variables of columns that are linked, with their bits. Classes show as links between values."""
    layout, found = state.problem.layout, state.lines.best.found
    groups = {column: {column} for column in range(layout.width)}
    for line in (one.core for one in found if one.line.variable < layout.width):
        joined = set[int]().union(*(groups[layout.column(one)] for one in (line.variable, *line.parents)))
        groups |= dict.fromkeys(joined, joined)
    for columns in dict.fromkeys(frozenset(group) for group in groups.values() if len(group) > 1):
        own = [one for one in found if layout.column(one.line.variable) in columns]
        yield tuple(sorted(one.line.variable for one in own)), sum(one.total for one in own)


def default_budget(problem: TableProblem) -> Budget:
    effort = DEFAULT_BUDGET.effort + _EFFORT_A_VARIABLE * len(problem.layout.variables)
    return Budget(effort, settles_from=0.0)


TABLE_RULES = Rules[TableState](
    _plan, lambda state: state.is_settled, lambda *_: True, lambda state, _: state.rounds
)
