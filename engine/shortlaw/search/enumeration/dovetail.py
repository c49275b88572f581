"""Every program, by length. Shapes and constants reach the fast machine as arrays."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from shortlaw.fit.work import WORK_A_KERNEL_STEP
from shortlaw.language.codec import encode
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.entries import Entry
from shortlaw.search.enumeration import blocks
from shortlaw.search.enumeration.blocks import Block, Machine
from shortlaw.search.enumeration.sieve import Sieve
from shortlaw.search.enumeration.stock import Stock
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import SCREENED_ROWS, Problem
from shortlaw.search.reports import Pending, Report
from shortlaw.search.trees.floors import high_order_floor

_LONGEST_UNSPLIT = 25
_WORK_A_SHAPE, _WORK_A_SURVIVOR = 70.0, 200.0


def parts_of(length: int, problem: Problem) -> int:
    """Each length is cut into batches of about equal work."""
    return 1 << max(length - longest_unsplit(problem), 0)


def longest_unsplit(problem: Problem) -> int:
    """Context brings more shapes, and a program that varies takes time for each row."""
    if not problem.data.has_context:
        return _LONGEST_UNSPLIT - (len(problem.data.cells) <= 2)
    return _LONGEST_UNSPLIT - 2 - min(len(problem.row_arrays), SCREENED_ROWS).bit_length() // 3


@dataclass(frozen=True)
class Batch:
    """One part of all the programs of one length."""

    length: int
    part: int

    def __str__(self) -> str:
        return f"programs of {self.length} bits, part {self.part + 1}"

    def following(self, problem: Problem) -> "Batch":
        is_last = self.part + 1 == parts_of(self.length, problem)
        return Batch(self.length + 1, 0) if is_last else Batch(self.length, self.part + 1)

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        report, frontier, count = Report(), frontier.copy(), parts_of(self.length, problem)
        alike: dict[tuple[Machine, int], list[Block]] = defaultdict(list)
        for block in blocks.parts(self.length, problem.vocabulary, count)[self.part]:
            alike[block.group.machine, len(block.runs)].append(block)
        for own in alike.values():
            _Sweep(Stock(own), self.length, problem, frontier, report).run()
        new_shapes = sum(len(group.shapes) for group in blocks.groups(self.length, problem.vocabulary))
        report.work += _WORK_A_SHAPE * new_shapes / count
        return report


class _Sweep:
    """Scores blocks that have the same machine and the same number of holes."""

    def __init__(
        self, stock: Stock, length: int, problem: Problem, frontier: Frontier, report: Report
    ) -> None:
        """`frontier` is a private copy, which tightens the bound as the batch goes."""
        self.stock, self.length = stock, length
        self.problem, self.frontier, self.report = problem, frontier, report

    def run(self) -> None:
        stock = self.stock
        sieve = Sieve(self._bounds, self._limits, stock.shelf, stock.rigid, stock.machine is Machine.CELLS)
        for shape, places, bound in sieve.survivors(stock.boxes):
            if bound <= (limit := self.frontier.limit(self.length, stock.structures[shape])):
                self._judge(stock.program(shape, places), bound, limit)
        self.report.work += sieve.work + stock.work
        self.report.programs += sieve.programs

    def _limits(self) -> Floats:
        """A structure that already ranks has a tighter one."""
        limits = np.full(len(self.stock.shapes), self.frontier.limit(self.length))
        for entry in self.frontier.ranked:
            limits[self.stock.having(entry.structure)] = self.frontier.limit(self.length, entry.structure)
        return limits

    def _bounds(self, shapes: Integers, values: Floats, errors: Floats, limits: Floats) -> tuple[Floats, int]:
        problem, cells, stock = self.problem, self.problem.cells, self.stock
        if stock.machine is Machine.CELLS:
            return screen(*stock.code, shapes, values, errors, limits, cells.binned)
        if stock.machine is Machine.ROWS:
            return problem.row_arrays.bound_bits(stock.code, shapes, (values, errors), limits, SCREENED_ROWS)
        floors = [(problem if varies(stock.shapes[shape]) else cells).floor_bits for shape in shapes]
        return np.array(floors) * (1 - 1e-15), 100 * len(shapes)

    def _judge(self, program: Term, bound: float, limit: float) -> None:
        must_wait = varies(program) and len(self.problem.row_arrays) > SCREENED_ROWS
        if (floor := high_order_floor(program, self.problem)) is not None:
            bound, must_wait = max(bound, floor), True  # It would take time for each symbol of its contexts.
        low, high, steps = (bound, math.inf, 0) if must_wait else self.problem.enclose(program, is_hasty=True)
        self.report.work += _WORK_A_SURVIVOR + WORK_A_KERNEL_STEP * steps
        if low > limit or low == math.inf:
            return
        if self.problem.is_narrow(low, high):
            self.report.admit(Entry.of(program, low, high), self.frontier, self.problem)
        else:
            self.report.programs -= 1
            self.report.pending.append(Pending.of(encode(program), max(low, bound)))
