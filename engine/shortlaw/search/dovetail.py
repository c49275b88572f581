"""The complete lane: every program, by length. Shapes and constants reach the fast machine as arrays."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from shortlaw.language.codec import encode
from shortlaw.language.needs import varies
from shortlaw.language.slots import Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_terms, is_straight_line, runs_by_row
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.layout import Floats, Integers, Records
from shortlaw.search import grammar
from shortlaw.search.constants import Source, constant_term, sources
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Pending, Report
from shortlaw.search.problem import SCREENED_ROWS, WORK_A_CALL, WORK_A_KERNEL_STEP, Problem, Vocabulary
from shortlaw.search.structures import fill, hole_slots, structure
from shortlaw.search.trees.floors import high_order_floor

_CHUNK, _VARYING_CHUNK = 4096, 128
_LONGEST_UNSPLIT = 23
_WORK_A_ROW, _WORK_A_SURVIVOR, _WORK_A_SHAPE = 0.15, 400.0, 90.0


def parts_of(length: int, problem: Problem) -> int:
    """Each length is cut into batches of about equal work."""
    return 1 << max(length - longest_unsplit(problem), 0)


def longest_unsplit(problem: Problem) -> int:
    """Context brings more shapes, and a program that varies takes time for each row."""
    if not problem.data.has_context:
        return _LONGEST_UNSPLIT
    return _LONGEST_UNSPLIT - 1 - min(len(problem.sheet), SCREENED_ROWS).bit_length() // 3


@dataclass(frozen=True)
class _Group:
    """Shapes that have the same length and the same slots, so that the same constants fill them."""

    slots: tuple[Slot, ...]
    shapes: list[Term]
    structures: list[str]
    code: tuple[Records, Integers] | None
    """None for shapes that only the exact machine runs."""
    varies: bool

    @property
    def chunk(self) -> int:
        return _VARYING_CHUNK if self.varies else _CHUNK


class _Block(NamedTuple):
    """Every shape of a group with every choice of constants from one source for each hole."""

    group: _Group
    lengths: tuple[int, ...]
    sources: tuple[Source, ...]

    @property
    def size(self) -> int:
        return len(self.group.shapes) * math.prod(source.size for source in self.sources)


@lru_cache(maxsize=64)
def _groups(length: int, words: Vocabulary) -> list[_Group]:
    by_kind: dict[tuple[tuple[Slot, ...], bool, bool], list[Term]] = defaultdict(list)
    for shape in grammar.shapes(length, words):
        is_fast = runs_by_row(shape) if varies(shape) else is_straight_line(shape)
        by_kind[tuple(hole_slots(shape)), is_fast, varies(shape)].append(shape)
    return [
        _Group(
            slots,
            shapes,
            list(map(structure, shapes)),
            compile_terms(shapes, words.symbols) if is_fast else None,
            is_varying,
        )
        for (slots, is_fast, is_varying), shapes in by_kind.items()
    ]


def _hole_lengths(slots: tuple[Slot, ...], spare: int) -> Iterator[tuple[int, ...]]:
    """Each way to share spare bits among the holes."""
    if not slots:
        yield from [()] * (spare == 0)
        return
    for extra in range(0 if slots[1:] else spare, spare + 1):
        length = grammar.least_length(slots[0]) + extra
        if sources(slots[0], length):
            yield from ((length, *rest) for rest in _hole_lengths(slots[1:], spare - extra))


@lru_cache(maxsize=2)
def _blocks(length: int, words: Vocabulary) -> tuple[list[_Block], Integers]:
    """The blocks, and the number of each one's first chunk, with the number of chunks last."""
    blocks = [
        _Block(group, lengths, chosen)
        for own in range(length + 1)
        for group in _groups(own, words)
        for lengths in _hole_lengths(group.slots, length - own)
        for chosen in product(*map(sources, group.slots, lengths))
    ]
    return blocks, np.cumsum([0, *(-(-block.size // block.group.chunk) for block in blocks)])


class _Rows(NamedTuple):
    """Programs of one block."""

    block: _Block
    shapes: Integers
    codes: Integers

    def program(self, row: int) -> Term:
        constants = map(constant_term, self.block.group.slots, self.block.lengths, self.codes[row].tolist())
        return fill(self.block.group.shapes[self.shapes[row]], constants)


@dataclass(frozen=True)
class Batch:
    """One part of all the programs of one length."""

    length: int
    part: int

    def __str__(self) -> str:
        return f"programs of {self.length} bits, part {self.part + 1}"

    def run(self, problem: Problem, frontier: Frontier) -> Report:
        sweep = _Sweep(problem, frontier.copy(), self.length)
        blocks, firsts = _blocks(self.length, problem.vocabulary)
        for chunk in range(self.part, firsts[-1], parts_of(self.length, problem)):
            place = int(np.searchsorted(firsts, chunk, side="right")) - 1
            block = blocks[place]
            start = int(chunk - firsts[place]) * block.group.chunk
            sweep.score(block, np.arange(start, min(start + block.group.chunk, block.size)))
        if not self.part:
            groups = _groups(self.length, problem.vocabulary)
            sweep.report.work += _WORK_A_SHAPE * sum(len(group.shapes) for group in groups if group.varies)
        return sweep.report


@dataclass
class _Sweep:
    problem: Problem
    frontier: Frontier
    """A private copy, which tightens the bound as the batch goes."""
    length: int
    report: Report = field(default_factory=Report)

    def score(self, block: _Block, places: Integers) -> None:
        values, errors = np.empty((2, len(places), len(block.sources)))
        codes = np.empty(values.shape, np.int64)
        for hole, source in reversed(list(enumerate(block.sources))):
            places, place = np.divmod(places, source.size)
            values[:, hole], errors[:, hole], codes[:, hole], _ = source.take(place)
        rows = _Rows(block, places, codes)
        limits = np.empty(len(block.group.shapes))
        for shape in range(places[0], places[-1] + 1):
            limits[shape] = self.frontier.limit(self.length, block.group.structures[shape])
        bounds = self._bounds(rows, values, errors, limits[places])
        self.report.programs += len(bounds)
        survivors = np.flatnonzero((bounds <= limits[places]) & (bounds < math.inf))
        for row in survivors[np.argsort(bounds[survivors], kind="stable")]:
            self._judge(rows, row, float(bounds[row]))

    def _bounds(self, rows: _Rows, values: Floats, errors: Floats, limits: Floats) -> Floats:
        problem, group = self.problem, rows.block.group
        cells = problem.cells
        if group.code is None:
            return np.full(len(limits), (problem if group.varies else cells).floor_bits * (1 - 1e-15))
        if group.varies:
            bounds, steps = problem.sheet.bound_bits(
                group.code, rows.shapes, (values, errors), limits, SCREENED_ROWS
            )
        else:
            bounds, steps = screen(
                *group.code,
                rows.shapes,
                values,
                errors,
                limits,
                cells.bins,
                cells.levels,
                cells.width,
                cells.floor_bits,
            )
        self.report.work += WORK_A_CALL + _WORK_A_ROW * len(bounds) + WORK_A_KERNEL_STEP * steps
        self.report.programs -= int(np.isnan(bounds).sum())
        return bounds

    def _judge(self, rows: _Rows, row: int, bound: float) -> None:
        limit = self.frontier.limit(self.length, rows.block.group.structures[rows.shapes[row]])
        if bound > limit:
            return
        program = rows.program(row)
        must_wait = rows.block.group.varies and len(self.problem.sheet) > SCREENED_ROWS
        if (floor := high_order_floor(program, self.problem)) is not None:
            bound, must_wait = max(bound, floor), True  # It would take time for each symbol of its contexts.
        low, high, steps = (bound, math.inf, 0) if must_wait else self.problem.enclose(program)
        self.report.work += _WORK_A_SURVIVOR + WORK_A_KERNEL_STEP * steps
        if low > limit or low == math.inf:
            return
        if self.problem.is_narrow(low, high):
            self.report.admit(Entry.of(program, low, high), self.frontier, self.problem)
        else:
            self.report.programs -= 1
            self.report.pending.append(Pending.of(encode(program), max(low, bound)))
