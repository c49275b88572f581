"""Whoever runs a round's tasks."""

import math
import pickle
import time
import uuid
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property

from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.state import Task


class OutOfTime(Exception):
    """The deadline came before the round was whole."""


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise OutOfTime


class Crew(AbstractContextManager["Crew"]):
    """Its work is over when the `with` block ends."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.token = problem, uuid.uuid4().hex

    @cached_property
    def parcel(self) -> bytes:
        """The problem as a worker gets it, without what each process can work out for itself."""
        return pickle.dumps(replace(self.problem, notes={}))

    @abstractmethod
    def prepare(self, is_long: bool) -> None:
        """Gets ready, before the clock starts. `is_long` says that the search will not be over at once."""

    @abstractmethod
    def start(self) -> None:
        """Says that the search has turned out long."""

    @abstractmethod
    def run(self, tasks: Sequence[Task], frontier: Frontier, deadline: float = math.inf) -> list[Report]:
        """The reports, in the order of the tasks. They are the same whoever runs them, and however often."""
