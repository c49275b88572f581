"""All the programs of one length, as blocks: some shapes, with a run of constants for each hole."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import accumulate, count, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.constants import LONGEST_TABLE, Constants, sources, table
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.slots import Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_terms, is_straight_line, runs_by_row
from shortlaw.machine.fast.layout import Integers, Records
from shortlaw.search.enumeration import grammar
from shortlaw.search.enumeration.sieve import Shelf, rigid_holes
from shortlaw.search.problem import Vocabulary
from shortlaw.search.structures import hole_slots, structure

_LONGEST_RUN = 1 << 14


class Machine(Enum):
    """What can bound a shape's score. A loop is left to the exact machine, whose budget starts small."""

    CELLS = auto()
    ROWS = auto()
    NEITHER = auto()


_LARGEST_BLOCKS = {Machine.CELLS: 1 << 16, Machine.ROWS: 1 << 11, Machine.NEITHER: 1 << 11}


@dataclass(frozen=True, eq=False)
class Group:
    """Shapes that have the same length and the same slots, so that the same constants fill them."""

    slots: tuple[Slot, ...]
    shapes: list[Term]
    machine: Machine
    code: tuple[Records, Integers]
    rigid: NDArray[np.bool_]
    structures: list[str]


class Catalogue:
    """The shapes of groups that have the same machine and the same number of holes, end to end."""

    def __init__(self, groups: list[Group]) -> None:
        self.machine = groups[0].machine
        self.firsts = dict(
            zip(groups, accumulate((len(one.shapes) for one in groups), initial=0), strict=False)
        )
        self.shapes = [shape for group in groups for shape in group.shapes]
        self.structures = [name for group in groups for name in group.structures]
        self.rigid = np.concatenate([group.rigid for group in groups])
        ends = np.concatenate([np.diff(group.code[1]) for group in groups]).cumsum()
        self.code = np.concatenate([group.code[0] for group in groups]), np.append(0, ends)
        self._having: dict[str, Integers] = {}

    def having(self, structure: str) -> Integers:
        """The shapes of this structure."""
        if structure not in self._having:
            self._having[structure] = np.flatnonzero(np.array(self.structures, object) == structure)
        return self._having[structure]


class Run(NamedTuple):
    """Constants of one length: a part of a sorted table, or of all the longer ones in their numbering."""

    slot: Slot
    length: int
    start: int
    size: int

    def shelf(self) -> Shelf:
        if self.length <= LONGEST_TABLE:
            return Shelf._make(column[self.start : self.start + self.size] for column in _sorted(*self[:2]))
        parts, skipped = [], 0
        for source in sources(self.slot, self.length):
            first, last = max(self.start - skipped, 0), min(self.start + self.size - skipped, source.size)
            parts += [source.take(np.arange(first, last))] if first < last else []
            skipped += source.size
        return Shelf.of(Constants.joined(parts))


class Block(NamedTuple):
    group: Group
    shapes: range
    runs: tuple[Run, ...]


@cache
def _sorted(slot: Slot, length: int) -> Shelf:
    return Shelf.of(table(slot, length))


@cache
def _runs(slot: Slot, length: int, most: int) -> tuple[Run, ...]:
    size = sum(source.size for source in sources(slot, length))
    most = most if length <= LONGEST_TABLE else min(most, _LONGEST_RUN)
    return tuple(Run(slot, length, start, min(most, size - start)) for start in range(0, size, most))


@lru_cache(maxsize=64)
def groups(length: int, words: Vocabulary) -> list[Group]:
    by_kind: dict[tuple[tuple[Slot, ...], Machine], list[Term]] = defaultdict(list)
    for shape in grammar.shapes(length, words):
        machine = Machine.CELLS if is_straight_line(shape) else Machine.NEITHER
        if machine is Machine.NEITHER and varies(shape) and runs_by_row(shape) and not has_loop(shape):
            machine = Machine.ROWS
        by_kind[tuple(hole_slots(shape)), machine].append(shape)
    return [
        Group(
            slots,
            shapes,
            machine,
            compile_terms(shapes * (machine is not Machine.NEITHER), words.symbols),
            np.array([list(rigid_holes(shape)) for shape in shapes], bool),
            [sys.intern(structure(shape)) for shape in shapes],
        )
        for (slots, machine), shapes in by_kind.items()
    ]


@lru_cache(maxsize=32)
def catalogue(length: int, words: Vocabulary, machine: Machine, holes: int) -> Catalogue:
    """Of the shapes up to this length."""
    every = (group for own in range(length + 1) for group in groups(own, words))
    return Catalogue([group for group in every if (group.machine, len(group.slots)) == (machine, holes)])


@lru_cache(maxsize=1 << 14)
def _hole_lengths(slots: tuple[Slot, ...], spare: int) -> list[tuple[int, ...]]:
    """Each way to share spare bits among the holes."""
    if not slots:
        return [()] * (spare == 0)
    extras = range(0 if slots[1:] else spare, spare + 1)
    least = grammar.least_length(slots[0])
    return [
        (least + extra, *rest)
        for extra in extras
        if sources(slots[0], least + extra)
        for rest in _hole_lengths(slots[1:], spare - extra)
    ]


def _blocks(group: Group, spare: int) -> Iterator[Block]:
    most, total = _LARGEST_BLOCKS[group.machine], len(group.shapes)
    for lengths in _hole_lengths(group.slots, spare):
        for runs in product(*(_runs(*hole, most) for hole in zip(group.slots, lengths, strict=True))):
            step = max(most // math.prod(run.size for run in runs), 1)
            yield from (Block(group, range(k, min(k + step, total)), runs) for k in range(0, total, step))


@lru_cache(maxsize=2)
def parts(length: int, words: Vocabulary, count_of_parts: int) -> list[list[Block]]:
    """Blocks are dealt out in turn. Those that share long constants stay together, so these are made once."""
    dealt: list[list[Block]] = [[] for _ in range(count_of_parts)]
    turns, owners = count(), dict[Run, int]()
    for own in range(length + 1):
        for block in (block for group in groups(own, words) for block in _blocks(group, length - own)):
            long = next((run for run in block.runs if run.length > LONGEST_TABLE), None)
            turn = next(turns) if long is None else owners.setdefault(long, len(owners))
            dealt[turn % count_of_parts].append(block)
    return dealt
