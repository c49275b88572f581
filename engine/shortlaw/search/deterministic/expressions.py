"""Every Number that reads `t`, `past` or an input, by its length as an operand.

As with constants, the short ones are kept in tables with each value once, and longer ones are numbered and
made on demand. Here a value is a Number's balls on a few rows, the probes.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shortlaw.fit import constants
from shortlaw.language.codec import encode
from shortlaw.language.ops import OPS, Op
from shortlaw.language.primitives import PAST, TIME, input_at
from shortlaw.language.slots import COUNT, OPERAND, Slot
from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.fast.layout import Floats, Integers, Records, opcode_of
from shortlaw.search.deterministic.chains import LINK, PROBE, run_chain
from shortlaw.search.deterministic.readings import Readings, applied
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import telling_rows

LONGEST_TABLE = 21
"""In bits. Numbers up to this length are kept, with their balls on every probe."""
LONGEST = 2 * LONGEST_TABLE + 5
"""Up to this length, one operand of each binary primitive is in a table."""
_FIRST_ROWS = (4, 2, 7, 3, 5, 1, 6, 0)
"""Few Numbers overflow there, or read before the start. At t = 1 too many are alike."""
_LATE_ROWS = 12
"""Probes beyond the telling rows, at geometric steps to the last."""
_LONGEST_LAG = 10
"""In bits, for a constant lag."""
_SAME_BITS = 34
"""Values that agree in so many leading bits count as equal."""
_FEWEST_JUDGED = 4
"""A table keeps a Number only if floats know it that well on so many probes."""
_NO_RESULTS = np.zeros((0, 0, 2))


class NumberTable(NamedTuple):
    slot: Slot
    length: int
    codes: Integers
    offset: int
    """Of its balls in the pool."""
    varies: bool


_NO_OPERAND = NumberTable(OPERAND, 0, np.zeros(1, np.int64), 0, False)


class Link(NamedTuple):
    primitive: Primitive | None
    table: NumberTable = _NO_OPERAND
    is_swapped: bool = False


Chain = tuple[Link, ...]


def size_of(chain: Chain) -> int:
    return math.prod(len(link.table.codes) for link in chain)


def term_of(chain: Chain, number: int) -> Term:
    operands: list[Term] = []
    for primitive, table, is_swapped in chain:
        number, place = divmod(number, len(table.codes))
        if table is not _NO_OPERAND:
            other = constants.constant_term(table.slot, table.length, int(table.codes[place]))
            operands.insert(0 if is_swapped else 1, other)
        if primitive:
            operands = [applied(primitive.name, *operands)]
    return operands[0]


def _probe_rows(problem: Problem) -> list[int]:
    """The rows that tell most, and some ever further on, to the last."""
    count, telling = len(problem.row_arrays), telling_rows(problem).tolist()
    late = np.geomspace(len(telling), count, _LATE_ROWS).round().astype(np.int64) - 1
    return [row for row in dict.fromkeys([*_FIRST_ROWS, *telling, *late.tolist()]) if row < count]


class Expressions:
    def __init__(self, problem: Problem) -> None:
        records, values, errors, _ = problem.row_arrays.arrays
        rows = _probe_rows(problem)
        seen = records[rows]
        self.readings, self.is_ordered = Readings.of(problem.data), problem.data.ordered
        self.probes = np.zeros(len(rows), PROBE)
        self.probes["row"], self.probes["value"] = rows, seen["value"]
        self.probes["low"] = seen["low"] - seen["edge_error"]
        self.probes["high"] = seen["high"] + seen["edge_error"]
        self.history = np.column_stack([records["value"], records["error"]])
        self.readers = {
            encode(input_at(place), OPERAND): np.column_stack([values[rows, place], errors[rows, place]])
            for place in range(values.shape[1])
        }
        if self.is_ordered:
            self.readers[encode(TIME(), OPERAND)] = np.column_stack([np.add(rows, 1.0), np.zeros(len(rows))])
        self.pool = np.zeros((1, 2))
        self.table_work: dict[int, int] = {}
        """For each length, the kernel steps that its table took."""
        self._prints = np.zeros(0, np.uint64)
        self._tables: dict[tuple[Slot, int, bool], NumberTable] = {}
        self._chains: dict[tuple[int, bool], list[Chain]] = {}

    def run(
        self, chain: Chain, start: int, stop: int, results: Floats = _NO_RESULTS
    ) -> tuple[Integers, Integers, int]:
        links: Records = np.array([_record(link) for link in chain], LINK)
        flags, modulus, _ = self.readings
        return run_chain(
            links, start, stop, self.pool, self.probes, self.history, flags, float(modulus), results
        )

    def chains(self, length: int, varies: bool = True) -> list[Chain]:
        """Between them they hold each Number of this length that is unlike all shorter ones."""
        if (length, varies) not in self._chains:
            table = self._table(OPERAND, length, varies)
            longer = self._compounds(length, varies) if length > LONGEST_TABLE else ()
            listed: list[Chain] = [(Link(None, table),)] if len(table.codes) else []
            self._chains[length, varies] = [*listed, *longer]
        return self._chains[length, varies]

    def _compounds(self, length: int, varies: bool) -> Iterator[Chain]:
        if varies and self.is_ordered:
            left = length - len(OPERAND.escape + PAST.codeword)
            if 0 < left <= _LONGEST_LAG and len((lags := self._table(COUNT, left, False)).codes):
                yield Link(None, lags), Link(PAST)
            # A count's escape is longer than an operand's.
            yield from ((*x, Link(PAST)) for x in self.chains(left - len(COUNT.escape) + len(OPERAND.escape)))
        for primitive in OPS:
            left = length - len(OPERAND.escape + primitive.codeword)
            if len(primitive.arguments) == 1:
                yield from ((*x, Link(primitive)) for x in self.chains(left, varies))
            elif primitive.arguments:
                yield from self._binary(primitive, left, varies)

    def _binary(self, primitive: Op, left: int, varies: bool) -> Iterator[Chain]:
        """The shorter operand comes from a table. A symmetric function needs only one order."""
        kinds = [(True, True), (True, False), (False, True)] if varies else [(False, False)]
        for shorter in range(1, left // 2 + 1):
            is_symmetric = primitive.is_symmetric or 2 * shorter == left
            for first, second in kinds:
                if len((table := self._table(OPERAND, shorter, second)).codes):
                    for is_swapped in (False,) if is_symmetric else (False, True):
                        link = Link(primitive, table, is_swapped)
                        yield from ((*x, link) for x in self.chains(left - shorter, first))

    def _table(self, slot: Slot, length: int, varies: bool) -> NumberTable:
        """Past the longest table, it holds only literals, or only inputs."""
        if (slot, length, varies) not in self._tables:
            codes, balls = self._varying(length) if varies else _constant(slot, length)
            self._tables[slot, length, varies] = NumberTable(slot, length, codes, len(self.pool), varies)
            self.pool = np.concatenate([self.pool, balls.reshape(-1, 2)]) if len(codes) else self.pool
        return self._tables[slot, length, varies]

    def _varying(self, length: int) -> tuple[Integers, Floats]:
        """Codes, and balls by probe and entry."""
        words = [word for word in self.readers if len(word) == length]
        codes = [np.array([int(word, 2) for word in words], np.int64)]
        balls = [
            np.array([self.readers[word] for word in words]).reshape(-1, len(self.probes), 2).swapaxes(0, 1)
        ]
        if not 0 < length <= LONGEST_TABLE:
            return codes[0], balls[0]
        self._table(OPERAND, length - 1, True)  # Whichever is asked for first, the shorter ones come first.
        self.table_work[length] = 0
        for chain in self._compounds(length, True):
            codes.append(_codes(chain))
            balls.append(np.empty((len(self.probes), size_of(chain), 2)))
            self.table_work[length] += self.run(chain, 0, size_of(chain), balls[-1])[2]
        every = np.concatenate(balls, axis=1)
        kept = self._novel(every[..., 0], every[..., 1])
        return np.concatenate(codes)[kept], every[:, kept]

    def _novel(self, values: Floats, errors: Floats) -> Integers:
        """The entries that are valid, do vary, and differ on some probe from every earlier one."""
        is_zero = (np.abs(values) <= errors) & (errors < 2.0**-_SAME_BITS)
        is_judged = is_zero | (errors < np.abs(values) * 2.0**-_SAME_BITS)
        fractions, exponents = np.frexp(np.where(is_judged & ~is_zero, values, 0.0))
        rounded = np.where(
            is_judged, np.ldexp(np.rint(fractions * 2.0**_SAME_BITS), exponents - _SAME_BITS), np.inf
        )
        prints = np.zeros(values.shape[1], np.uint64)
        for row in np.ascontiguousarray(rounded).view(np.uint64):
            prints = ((prints ^ row ^ (row >> 32)) * 0x9E3779B97F4A7C15) ^ (prints >> 29)
        is_useful = (
            ~(np.isnan(values) & (errors == 0)).any(axis=0)
            & (rounded != rounded[0]).any(axis=0)
            & (is_judged.sum(axis=0) >= min(_FEWEST_JUDGED, len(values) // 2))
        )
        places = np.flatnonzero(is_useful & ~np.isin(prints, self._prints))
        fresh, firsts = np.unique(prints[places], return_index=True)
        self._prints = np.concatenate([self._prints, fresh])
        return places[np.sort(firsts)]


def _record(link: Link) -> tuple[int, ...]:
    size = len(link.table.codes)
    op = opcode_of(link.primitive) if link.primitive else 0
    return op, link.is_swapped, link.table.offset, size, size * link.table.varies


def _constant(slot: Slot, length: int) -> tuple[Integers, Floats]:
    made = constants.Constants.joined([])
    if length > LONGEST_TABLE:
        source = constants.literal_source(slot, length)
        made = source.take(np.arange(source.size)) if source else made
    elif length > 0:
        made = constants.table(slot, length)
    return made.codes, np.column_stack([made.values, made.errors])


def _codes(chain: Chain) -> Integers:
    """For a primitive on operands from tables."""
    (_, x, _), (primitive, y, is_swapped) = chain
    assert primitive is not None
    head = OPERAND.escape + primitive.codeword
    if primitive is PAST and x.slot is OPERAND:
        head += COUNT.escape.removesuffix(OPERAND.escape)
    first, second = x.codes[None, :], y.codes[:, None]
    operands = second << x.length | first if is_swapped else first << y.length | second
    return np.ravel(int(head, 2) << (x.length + y.length) | operands)


def load_chains(problem: Problem) -> None:
    """Compiles the kernel, or reads it from the disk."""
    Expressions(problem).run((Link(None),), 0, 1)
