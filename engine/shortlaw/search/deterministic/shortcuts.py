"""Guesses at certain programs that are too long for the walk."""

from dataclasses import dataclass
from typing import ClassVar

from shortlaw.search.deterministic.digits import Digits
from shortlaw.search.deterministic.readings import Readings
from shortlaw.search.deterministic.relations import Relations
from shortlaw.search.explorers import Expedition
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.scouts import Errand, Scout, longest_winner

_LANE = "short cuts"
_WORK_OF_RELATIONS = 3e4
_SHORT_CONSTANTS, _KEEN_CONSTANTS, _LONGEST_CONSTANT = 24, 28, 36
_SHORTEST_FRAME = 27
"""The bits of `digit(? * 2 ^ t)` without its constant."""
_LATE_SHARE = 0.04


@dataclass(frozen=True)
class Solve(Errand):
    lane: ClassVar[str] = _LANE

    def work(self, scout: Scout) -> None:
        scout.report.work += _WORK_OF_RELATIONS
        for program in Relations(scout.problem).programs():
            scout.offer(program)


@dataclass(frozen=True)
class LookUp(Errand):
    """Among one part of the constants of one length. The first job takes in all the short ones."""

    lane: ClassVar[str] = _LANE
    length: int
    part: int

    def work(self, scout: Scout) -> None:
        digits = Digits(scout)
        if self.length > _SHORT_CONSTANTS:
            digits.among_constants(self.length, self.part, _parts_of(self.length))
            return
        for length in range(1, self.length + 1):
            digits.among_constants(length, 0, 1)
        digits.as_fraction()
        digits.far_along()


def _parts_of(length: int) -> int:
    return 1 << max(length - _KEEN_CONSTANTS + 1, 0)


@dataclass
class ShortCuts:
    name: ClassVar[str] = _LANE
    is_complete: ClassVar[bool] = False
    has_digits: bool
    is_solved: bool = False
    length: int = _SHORT_CONSTANTS
    part: int = 0

    @staticmethod
    def of(problem: Problem) -> "ShortCuts":
        return ShortCuts(problem.data.ordered and Readings.of(problem.data).modulus > 1)

    def share(self, frontier: Frontier) -> float:
        if not self.is_solved:
            return 1.0
        room = longest_winner(frontier) - _SHORTEST_FRAME
        shortest = 1 if self.length == _SHORT_CONSTANTS else self.length
        if not self.has_digits or shortest > min(room, _LONGEST_CONSTANT):
            return 0.0
        return 1.0 if self.length <= _KEEN_CONSTANTS else _LATE_SHARE

    def next_job(self) -> Expedition:
        if not self.is_solved:
            self.is_solved = True
            return Solve()
        job = LookUp(self.length, self.part)
        self.part = (self.part + 1) % _parts_of(self.length)
        self.length += not self.part
        return job

    def learn(self, job: Expedition, report: Report) -> None:
        """The frontier holds all that matters."""
