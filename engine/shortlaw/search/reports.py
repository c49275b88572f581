"""What a task hands back."""

from dataclasses import dataclass, field

from shortlaw.fit.work import WORK_A_CALL
from shortlaw.search.backlog import Backlog
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import Problem

_WORK_OF_A_LABEL_CHECK = 5 * WORK_A_CALL


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    pending: Backlog = field(default_factory=Backlog)
    programs: int = 0
    """How many valid programs it scored or ruled out."""
    work: float = 0.0

    def admit(self, entry: Entry, frontier: Frontier, problem: Problem) -> None:
        """`frontier` is the task's own copy, whose bounds tighten as the task goes."""
        self.work += _WORK_OF_A_LABEL_CHECK * bool(problem.labels)
        if not problem.competes(entry.program):
            return
        news, work = frontier.admit(entry, problem)
        self.entries += news
        self.work += work
