"""Whoever runs a round's tasks."""

import math
import pickle
import time
import uuid
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast

from shortlaw.search.reports import Report

if TYPE_CHECKING:
    from shortlaw.data.observations import Observations
    from shortlaw.data.tables import Table


class Posed(Protocol):
    """What a search is asked, of one column or of a table. It is a dataclass."""

    @property
    def data(self) -> "Observations | Table": ...
    @property
    def notes(self) -> dict[str, Any]: ...


class Runnable(Protocol):
    def run(self, problem: Any, frontier: Any, /) -> Report: ...


class Round(Protocol):
    """Tasks whose reports are merged together. Each gets the frontier, if the search has one."""

    @property
    def tasks(self) -> Sequence[Runnable]: ...
    @property
    def frontier(self) -> object: ...


class OutOfTime(Exception):
    """The deadline came before the round was whole."""


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise OutOfTime


@dataclass(eq=False)
class Order:
    """A task in an executor's hands."""

    task: Runnable
    frontier: object
    report: Report | None = None
    is_wanted: bool = True

    def pickled(self) -> bytes:
        return pickle.dumps((self.task, self.frontier))


class Executor(AbstractContextManager["Executor"]):
    """Its work is over when the `with` block ends."""

    def __init__(self, problem: Posed) -> None:
        self.problem, self.token = problem, uuid.uuid4().hex
        self._orders: dict[Round, list[Order]] = {}

    @cached_property
    def parcel(self) -> bytes:
        """The problem as a worker gets it, without what each process can work out for itself."""
        return pickle.dumps(replace(cast(Any, self.problem), notes={}))

    def run(self, rounds: Sequence[Round], deadline: float = math.inf) -> list[Report]:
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


class InProcess(Executor):
    """For a search that is itself one task of another."""

    def prepare(self, is_long: bool) -> None:
        """The outer search has loaded the kernels."""

    def start(self) -> None:
        """There are no other workers."""

    def _place(self, orders: list[Order]) -> None:
        """They run when they are asked for."""

    def _finish(self, orders: list[Order], deadline: float) -> None:
        for order in orders:
            order.report = order.task.run(self.problem, order.frontier)

    def __exit__(self, *_: object) -> None:
        """It holds nothing."""
