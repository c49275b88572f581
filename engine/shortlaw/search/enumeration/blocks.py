"""One part of the programs of one length, as blocks: some shapes, with a run of constants for each hole.

A part is made without the others, so that each worker builds only the shapes that it runs.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from shortlaw.fit.constants import LONGEST_TABLE, Constants, sources, table
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.slots import Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term, is_straight_line, runs_by_row
from shortlaw.machine.fast.layout import INSTRUCTION
from shortlaw.search.enumeration import grammar
from shortlaw.search.enumeration.sieve import Shelf, rigid_holes
from shortlaw.search.problem import Vocabulary
from shortlaw.search.structures import hole_slots, structure

_LONGEST_RUN = 1 << 14
"""Of constants that are in no table, and so are made for each run."""
_UNSHARED_BITS = 6
"""With no more to spare for constants, a shape goes to one part. Each further bit doubles its parts."""


class Machine(Enum):
    """What can bound a shape's score. A loop is left to the exact machine, whose budget starts small."""

    CELLS = auto()
    ROWS = auto()
    NEITHER = auto()


_LONGEST_RUNS = {Machine.CELLS: 1 << 16, Machine.ROWS: 1 << 11, Machine.NEITHER: 1 << 11}
"""Of constants. Runs are what is dealt out to the parts, so they are shorter where a program takes longer."""


@dataclass(frozen=True, eq=False)
class Kind:
    """The same constants fill the shapes of one kind and one length."""

    slots: tuple[Slot, ...]
    machine: Machine


class Shape(NamedTuple):
    term: Term
    kind: Kind
    code: bytes
    rigid: tuple[bool, ...]
    structure: str


class Catalogue:
    """Shapes that have the same machine and the same number of holes, end to end."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.shapes, kinds, codes, rigid, self.structures = zip(*shapes, strict=True)
        self.machine: Machine = kinds[0].machine
        self.rigid = np.array(rigid, bool)
        starts = np.array([0, *accumulate(map(len, codes))]) // INSTRUCTION.itemsize
        self.code = np.frombuffer(b"".join(codes), INSTRUCTION).copy(), starts

    def having(self, structure: str) -> list[int]:
        """The shapes of this structure."""
        return [place for place, own in enumerate(self.structures) if own == structure]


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


Filling = tuple[Run, ...]
"""A run for each hole."""


class Block(NamedTuple):
    """Each of these shapes, which are of one kind, with each of these fillings."""

    shapes: list[Shape]
    fillings: list[Filling]


@cache
def _sorted(slot: Slot, length: int) -> Shelf:
    return Shelf.of(table(slot, length))


@cache
def _runs(slot: Slot, length: int, most: int) -> tuple[Run, ...]:
    size = sum(source.size for source in sources(slot, length))
    most = most if length <= LONGEST_TABLE else min(most, _LONGEST_RUN)
    return tuple(Run(slot, length, start, min(most, size - start)) for start in range(0, size, most))


_kind = cache(Kind)


def built(term: Term, symbols: int | None) -> Shape:
    machine = Machine.CELLS if is_straight_line(term) else Machine.NEITHER
    if machine is Machine.NEITHER and varies(term) and runs_by_row(term) and not has_loop(term):
        machine = Machine.ROWS
    code = b"" if machine is Machine.NEITHER else compile_term(term, symbols).tobytes()
    kind = _kind(tuple(hole_slots(term)), machine)
    return Shape(term, kind, code, tuple(rigid_holes(term)), sys.intern(structure(term)))


class _Shapes(dict[int, Shape | None]):
    """Those of one length, by their number. Each is built when it is first asked for."""

    def __init__(self, length: int, words: Vocabulary) -> None:
        self.terms, self.symbols = grammar.numbered_shapes(length, words), words.symbols

    def __missing__(self, place: int) -> Shape | None:
        self[place] = (term := self.terms.at(place)) and built(term, self.symbols)
        return self[place]


_shapes = lru_cache(maxsize=64)(_Shapes)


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


@lru_cache(maxsize=1 << 12)
def _fillings(kind: Kind, spare: int, hands: int) -> tuple[list[Filling], dict[int, list[Filling]]]:
    """Those of tables alone; and by hand the others, so that a run of long constants is made in only one."""
    plain, by_hand, most = list[Filling](), defaultdict(list), _LONGEST_RUNS[kind.machine]
    for lengths in _hole_lengths(kind.slots, spare):
        fillings = product(*(_runs(*hole, most) for hole in zip(kind.slots, lengths, strict=True)))
        if (longest := max(lengths, default=0)) <= LONGEST_TABLE:
            plain += fillings
            continue
        hole, step = lengths.index(longest), min(most, _LONGEST_RUN)
        for filling in fillings:
            by_hand[(filling[hole].start // step + longest * step // 3) % hands].append(filling)
    return plain, dict(by_hand)


def blocks(length: int, words: Vocabulary, part: int, parts: int) -> Iterator[tuple[int, Block]]:
    """Each with the length of its shapes. Those are dealt out in turn, and so are a shared one's fillings."""
    for own in range(length + 1):
        every, by_kind = _shapes(own, words), defaultdict(list)
        stride = max(parts >> max(length - own - _UNSHARED_BITS, 0), 1)
        for shape in filter(None, map(every.__getitem__, range(part % stride, every.terms.size, stride))):
            by_kind[shape.kind].append(shape)
        hand, hands, turn = part // stride, len(range(part % stride, parts, stride)), own
        for kind, shapes in by_kind.items():
            plain, by_hand = _fillings(kind, length - own, hands)
            if fillings := plain[(hand - turn) % hands :: hands] + by_hand.get(hand, []):
                yield own, Block(shapes, fillings)
            turn += len(plain)
