"""Whoever runs a round's tasks."""

import math
import pickle
import time
import uuid
from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.state import Round, Runnable


class OutOfTime(Exception):
    """The deadline came before the round was whole."""


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise OutOfTime


@dataclass(eq=False)
class Order:
    """A task in an executor's hands."""

    task: Runnable
    frontier: Frontier
    report: Report | None = None
    is_wanted: bool = True

    def pickled(self) -> bytes:
        return pickle.dumps((self.task, self.frontier))


class Executor(AbstractContextManager["Executor"]):
    """Its work is over when the `with` block ends."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.token = problem, uuid.uuid4().hex
        self._orders: dict[Round, list[Order]] = {}

    @cached_property
    def parcel(self) -> bytes:
        """The problem as a worker gets it, without what each process can work out for itself."""
        return pickle.dumps(replace(self.problem, notes={}))

    def run(self, rounds: list[Round], deadline: float = math.inf) -> list[Report]:
        """The first round's reports, in the order of its tasks, and the same whoever runs them.

        Workers that would be idle start on the later rounds, which the next call is expected to ask for.
        """
        for stale in self._orders.keys() - set(rounds):
            for order in self._orders.pop(stale):
                order.is_wanted = False
        for round_ in rounds:
            if round_ not in self._orders:
                self._orders[round_] = [Order(task, round_.frontier) for task in round_.tasks]
                self._place(self._orders[round_])
        orders = self._orders.pop(rounds[0])
        self._finish(orders, deadline)
        return [order.report for order in orders if order.report is not None]

    @abstractmethod
    def prepare(self, is_long: bool) -> None:
        """Gets ready, before the clock starts. `is_long` says that the search will not be over at once."""

    @abstractmethod
    def start(self) -> None:
        """Says that the search has turned out long."""

    @abstractmethod
    def _place(self, orders: list[Order]) -> None:
        """Queues them behind those placed before."""

    @abstractmethod
    def _finish(self, orders: list[Order], deadline: float) -> None:
        """Returns once each has its report."""
