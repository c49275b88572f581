"""The lanes that look for programs whose law changes from row to row."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem


class Expedition(ABC):
    """A task of one of these lanes."""

    lane: ClassVar[str]

    @abstractmethod
    def run(self, problem: Problem, frontier: Frontier) -> Report: ...


class Explorer(Protocol):
    name: ClassVar[str]
    is_complete: ClassVar[bool]
    """Whether it walks programs by length and uses no heuristic, so that an exhaustive search runs it too."""

    def share(self, frontier: Frontier) -> float:
        """Its claim on the work, where 1 is a full share. It is 0 when there is nothing to do just now."""

    def next_job(self) -> Expedition:
        """Called only while the share is positive. A job should take about a tenth of a second."""

    def learn(self, job: Expedition, report: Report) -> None: ...
