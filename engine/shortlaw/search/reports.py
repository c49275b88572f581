"""What a task hands back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from shortlaw.fit.work import WORK_A_CALL
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import Problem

FIRST_BUDGET_BITS = 9
_WORK_OF_A_LABEL_CHECK = 5 * WORK_A_CALL


class Pending(NamedTuple):
    """A program that waits for the exact machine. These sort in the order in which they are due."""

    phase: int
    codeword: str
    """It may spell a constant in a longer way than it must."""
    low: float
    """A lower bound on the data bits."""

    @staticmethod
    def of(codeword: str, low: float) -> "Pending":
        return Pending(len(codeword), codeword, low)

    @property
    def budget(self) -> int:
        return 1 << (FIRST_BUDGET_BITS + self.phase - len(self.codeword))


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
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
