"""The complete lane: every program, by length. Shapes and constants reach the fast machine as arrays."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from shortlaw.language.codec import encode
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search import blocks
from shortlaw.search.blocks import Block, Machine
from shortlaw.search.constants import LONGEST_TABLE, constant_term
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Pending, Report
from shortlaw.search.problem import SCREENED_ROWS, WORK_A_KERNEL_STEP, Problem
from shortlaw.search.sieve import Boxes, Shelf, Sieve
from shortlaw.search.structures import fill, hole_slots, structure
from shortlaw.search.trees.floors import high_order_floor

_LONGEST_UNSPLIT = 25
_WORK_A_SHAPE, _WORK_A_BLOCK, _WORK_A_LONG_CONSTANT, _WORK_A_SURVIVOR = 70.0, 8.0, 0.17, 400.0


def parts_of(length: int, problem: Problem) -> int:
    """Each length is cut into batches of about equal work."""
    return 1 << max(length - longest_unsplit(problem), 0)


def longest_unsplit(problem: Problem) -> int:
    """Context brings more shapes, and a program that varies takes time for each row."""
    if not problem.data.has_context:
        return _LONGEST_UNSPLIT - (len(problem.data.cells) <= 2)
    return _LONGEST_UNSPLIT - 2 - min(len(problem.sheet), SCREENED_ROWS).bit_length() // 3


@dataclass(frozen=True)
class Batch:
    """One part of all the programs of one length."""

    length: int
    part: int

    def __str__(self) -> str:
        return f"programs of {self.length} bits, part {self.part + 1}"

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        report, frontier, count = Report(), frontier.copy(), parts_of(self.length, problem)
        alike: dict[tuple[Machine, int], list[Block]] = defaultdict(list)
        for block in blocks.parts(self.length, problem.vocabulary, count)[self.part]:
            alike[block.group.machine, len(block.runs)].append(block)
        for (machine, _), own in alike.items():
            _Sweep(problem, frontier, self.length, machine, report).score(own)
        new_shapes = sum(len(group.shapes) for group in blocks.groups(self.length, problem.vocabulary))
        report.work += _WORK_A_SHAPE * new_shapes / count
        return report


@dataclass
class _Sweep:
    """Scores blocks that have the same machine and the same number of holes."""

    problem: Problem
    frontier: Frontier
    """A private copy, which tightens the bound as the batch goes."""
    length: int
    machine: Machine
    report: Report
    shapes: list[Term] = field(default_factory=list)
    structures: dict[int, str] = field(default_factory=dict)
    """Of the shapes that have had a survivor. A structure that already ranks has a tighter limit."""

    def score(self, own: list[Block]) -> None:
        groups = list(dict.fromkeys(block.group for block in own))
        runs = list(dict.fromkeys(run for block in own for run in block.runs))
        firsts = dict(
            zip(groups, accumulate((len(group.shapes) for group in groups), initial=0), strict=False)
        )
        places = dict(zip(runs, accumulate((run.size for run in runs), initial=0), strict=False))
        self.shapes = [shape for group in groups for shape in group.shapes]
        ends = np.concatenate([np.diff(group.code[1]) for group in groups]).cumsum()
        self.code = np.concatenate([group.code[0] for group in groups]), np.append(0, ends)
        repeats = [len(block.shapes) for block in own]
        boxes = Boxes(
            np.array([firsts[block.group] + shape for block in own for shape in block.shapes]),
            np.array([[places[run] for run in block.runs] for block in own], np.int64).repeat(
                repeats, axis=0
            ),
            np.array([[run.size for run in block.runs] for block in own], np.int64).repeat(repeats, axis=0),
        )
        shelf, lengths = Shelf.joined([run.shelf() for run in runs]), [run.length for run in runs]
        rigid = np.concatenate([group.rigid for group in groups]) if self.machine is Machine.CELLS else None
        sieve, starts = Sieve(self._bounds, self._limits, shelf, rigid), np.array(list(places.values()))
        for shape, chosen, bound in sieve.survivors(boxes):
            if shape not in self.structures:
                self.structures[shape] = structure(self.shapes[shape])
            if bound <= (limit := self.frontier.limit(self.length, self.structures[shape])):
                bits = [lengths[run] for run in starts.searchsorted(chosen, side="right") - 1]
                constants = map(
                    constant_term, hole_slots(self.shapes[shape]), bits, shelf.codes[chosen].tolist()
                )
                self._judge(fill(self.shapes[shape], constants), bound, limit)
        made = sum(run.size for run in runs if run.length > LONGEST_TABLE)
        self.report.work += sieve.work + _WORK_A_BLOCK * len(own) + _WORK_A_LONG_CONSTANT * made
        self.report.programs += sieve.programs

    def _limits(self) -> Floats:
        limits = np.full(len(self.shapes), self.frontier.limit(self.length))
        for shape, name in self.structures.items():
            limits[shape] = self.frontier.limit(self.length, name)
        return limits

    def _bounds(self, shapes: Integers, values: Floats, errors: Floats, limits: Floats) -> tuple[Floats, int]:
        problem, cells = self.problem, self.problem.cells
        if self.machine is Machine.CELLS:
            return screen(
                *self.code,
                shapes,
                values,
                errors,
                limits,
                cells.bins,
                cells.levels,
                cells.width,
                cells.floor_bits,
            )
        if self.machine is Machine.ROWS:
            return problem.sheet.bound_bits(self.code, shapes, (values, errors), limits, SCREENED_ROWS)
        floors = [(problem if varies(self.shapes[shape]) else cells).floor_bits for shape in shapes]
        return np.array(floors) * (1 - 1e-15), 100 * len(shapes)

    def _judge(self, program: Term, bound: float, limit: float) -> None:
        must_wait = varies(program) and len(self.problem.sheet) > SCREENED_ROWS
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
