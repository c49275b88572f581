"""Every program, by length. Shapes and constants reach the fast machine as arrays."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from shortlaw.fit.work import WORK_A_KERNEL_STEP
from shortlaw.language.codec import encode
from shortlaw.language.needs import varies
from shortlaw.language.primitives import SOME
from shortlaw.language.terms import Term
from shortlaw.machine.fast.kernels import are_valid, screen
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.backlog import Pending
from shortlaw.search.entries import Entry
from shortlaw.search.enumeration.blocks import Block, Machine, blocks
from shortlaw.search.enumeration.boxes import Flags
from shortlaw.search.enumeration.learned import HIGH_ORDER, chain_bounds, is_bare_chain
from shortlaw.search.enumeration.sieve import Sieve
from shortlaw.search.enumeration.stock import Stock
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import SCREENED_ROWS, Problem
from shortlaw.search.reports import Report

_LONGEST_UNSPLIT = 25
"""In bits. Each further bit doubles the batches of a length."""
_WORK_A_SHAPE, _WORK_A_SURVIVOR, _WORK_A_PUT_OFF = 70.0, 200.0, 10.0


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
        for own, block in blocks(self.length, problem.vocabulary, self.part, count):
            kind = block.shapes[0].kind
            alike[kind.machine, len(kind.slots)].append(block)
            report.work += _WORK_A_SHAPE * len(block.shapes) * (own == self.length)
        for some in alike.values():
            _Sweep(Stock(some), self.length, problem, frontier, report).run()
        return report


class _Sweep:
    """Scores blocks that have the same machine and the same number of holes."""

    def __init__(
        self, stock: Stock, length: int, problem: Problem, frontier: Frontier, report: Report
    ) -> None:
        """`frontier` is a private copy, which tightens the bound as the batch goes."""
        self.stock, self.length = stock, length
        self.problem, self.frontier, self.report = problem, frontier, report
        self._limits_after, self._by_shape = -1, np.zeros(0)

    def run(self) -> None:
        stock, shapes = self.stock, self.stock.catalogue
        takes_ranges = shapes.machine is not Machine.NEITHER
        sieve = Sieve(self._bounds, self._limits, stock.shelf, shapes.rigid, takes_ranges)
        for found, places, bounds in sieve.survivors(stock.boxes):
            is_judged = self._can_judge(found, places)
            self._put_off(found[~is_judged], places[~is_judged], bounds[~is_judged])
            for shape, own, bound in zip(found[is_judged], places[is_judged], bounds[is_judged], strict=True):
                if bound <= (limit := self.frontier.limit(self.length, shapes.structures[shape])):
                    self._judge(stock.program(shape, own), float(bound), limit)
        self.report.work += sieve.work + stock.work
        self.report.programs += sieve.programs

    def _limits(self) -> Floats:
        """A structure that already ranks has a tighter one."""
        frontier, shapes = self.frontier, self.stock.catalogue
        if self._limits_after != len(self.report.entries):
            self._limits_after = len(self.report.entries)
            self._by_shape = np.full(len(shapes.shapes), frontier.limit(self.length))
            for entry in frontier.ranked:
                self._by_shape[shapes.having(entry.structure)] = frontier.limit(self.length, entry.structure)
        return self._by_shape

    def _bounds(self, shapes: Integers, values: Floats, errors: Floats, limits: Floats) -> tuple[Floats, int]:
        problem, cells, catalogue = self.problem, self.problem.cells, self.stock.catalogue
        if catalogue.machine is Machine.CELLS:
            return screen(*catalogue.code, shapes, values, errors, limits, cells.binned)
        if catalogue.machine is Machine.ROWS:
            return problem.row_arrays.bound_bits(
                catalogue.code, shapes, (values, errors), limits, SCREENED_ROWS
            )
        distinct, places = np.unique(shapes, return_inverse=True)
        terms = [catalogue.shapes[shape] for shape in distinct]
        floors = np.array([(problem if varies(term) else cells).floor_bits for term in terms])
        bounds = floors[places] * (1 - 1e-15)
        for place, term in enumerate(terms):
            if is_bare_chain(term):
                own = places == place
                bounds[own] = np.maximum(bounds[own], chain_bounds(term, values[own], errors[own], problem))
        return bounds, 100 * len(terms) + 20 * len(shapes)

    def _can_judge(self, shapes: Integers, places: Integers) -> Flags:
        """Whether floats may be able to score each program."""
        catalogue, shelf = self.stock.catalogue, self.stock.shelf
        if catalogue.machine is Machine.CELLS:
            balls = (np.ascontiguousarray(column[places]) for column in (shelf.values, shelf.errors))
            return are_valid(*catalogue.code, shapes, *balls) > 0
        if catalogue.machine is Machine.ROWS:
            return np.ones(len(shapes), bool)
        terms = map(catalogue.shapes.__getitem__, shapes.tolist())
        is_low = (shelf.values[places[:, -1:]] <= HIGH_ORDER).all(axis=1)
        return np.where(
            is_low, [is_bare_chain(one) or one.primitive in SOME.values() for one in terms], False
        )

    def _put_off(self, shapes: Integers, places: Integers, bounds: Floats) -> None:
        """Leaves programs to the exact machine."""
        self.report.pending.add(map(Pending.of, self.stock.codewords(shapes, places), bounds.tolist()))
        self.report.programs -= len(shapes)
        self.report.work += _WORK_A_PUT_OFF * len(shapes)

    def _judge(self, program: Term, bound: float, limit: float) -> None:
        must_wait = varies(program) and len(self.problem.row_arrays) > SCREENED_ROWS
        low, high, steps = (bound, math.inf, 0) if must_wait else self.problem.enclose(program, is_hasty=True)
        self.report.work += _WORK_A_SURVIVOR + WORK_A_KERNEL_STEP * steps
        if low > limit or low == math.inf:
            return
        if self.problem.is_narrow(low, high):
            self.report.admit(Entry.of(program, low, high), self.frontier, self.problem)
        else:
            self.report.programs -= 1
            self.report.pending.add([Pending.of(encode(program), max(low, bound))])
