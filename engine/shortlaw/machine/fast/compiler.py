"""A term to the fast machine's instructions."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from shortlaw.language.families import FAMILIES
from shortlaw.language.ops import OPS
from shortlaw.language.parser import meaning
from shortlaw.language.primitives import (
    CONTROL,
    DIGIT,
    HOLE,
    INFINITY,
    INPUT,
    LAWS,
    LEARNED,
    LITERAL,
    READERS,
    digit_meaning,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.balls import HUGE, ROUNDING, TINY, Ball
from shortlaw.machine.fast.layout import INSTRUCTION, Integers, Opcode, Records, opcode_of

_Row = tuple[int, int, int, int, float, float]

_OPS = {row: opcode_of(row) for row in (*OPS, *LAWS, *READERS) if not (row.means or row in FAMILIES)}
_OPS.update({family: Opcode.FAMILY + index for index, family in enumerate(FAMILIES)})
_CONSTANT, _HOLE, _COPY = int(Opcode.CONSTANT), int(Opcode.HOLE), int(Opcode.COPY)
_UNSET = (0, 0, 0, 0, 0.0, 0.0)
_EXACT_ONLY = frozenset((*LEARNED, *(row for row in CONTROL if row.spelling == "define")))
_NOT_STRAIGHT = _EXACT_ONLY | {*READERS, *(row for row in CONTROL if row.spelling in ("<", "=="))}


def is_straight_line(term: Term) -> bool:
    """Whether one run of the fast machine serves all rows: it has no test or function, and reads nothing."""
    return not any(node.primitive in _NOT_STRAIGHT for node in term.walk())


def runs_by_row(term: Term) -> bool:
    """Whether the fast machine can run it row by row: it has no function and no learned family."""
    return not any(node.primitive in _EXACT_ONLY for node in term.walk())


def float_ball(value: Fraction) -> Ball:
    if abs(value) >= HUGE:
        return math.inf if value > 0 else -math.inf, math.inf
    nearest = float(value)
    return nearest, 0.0 if nearest == value else ROUNDING * abs(nearest) + TINY


def compile_term(term: Term, symbols: int | None = None) -> Records:
    return np.array(_Compiler(symbols).program(term), dtype=INSTRUCTION)


def compile_terms(terms: Iterable[Term], symbols: int | None = None) -> tuple[Records, Integers]:
    """All their code end to end, and where each one starts and the last one stops."""
    rows: list[_Row] = []
    starts = [0]
    for term in terms:
        rows += _Compiler(symbols).program(term)
        starts.append(len(rows))
    return np.array(rows, dtype=INSTRUCTION), np.array(starts)


class _Compiler:
    def __init__(self, symbols: int | None) -> None:
        self.symbols = symbols
        self.rows: list[_Row] = []
        self.holes = 0

    def program(self, term: Term) -> list[_Row]:
        """The program's result is its last instruction. Holes are numbered from left to right."""
        result = self.place(term, ())
        if result != len(self.rows) - 1:
            self.rows.append(self.rows[result])
        return self.rows

    def emit(self, row: _Row) -> int:
        self.rows.append(row)
        return len(self.rows) - 1

    def place(self, term: Term, names: tuple[int, ...]) -> int:
        primitive, args, value = term
        if primitive is HOLE:
            self.holes += 1
            return self.emit((_HOLE, self.holes - 1, 0, 0, 0.0, 0.0))
        if primitive is LITERAL:
            return self.emit((_CONSTANT, 0, 0, 0, *float_ball(value)))
        if primitive is INFINITY:
            return self.emit((_CONSTANT, 0, 0, 0, value, 0.0))
        if primitive.spelling == "name":
            return int(names[value])
        if primitive.spelling == "let":
            return self.place(args[1], (self.place(args[0], names), *names))
        if primitive.spelling in ("<", "=="):
            return self.branches(term, names)
        if primitive is INPUT:
            return self.emit((_OPS[INPUT], value, 0, 0, 0.0, 0.0))
        if primitive is DIGIT:
            return self.place(digit_meaning(term, self.symbols or 2), names)
        places = [self.place(arg, names) for arg in args]
        if primitive.means is not None:
            return self.place(meaning(primitive, self.symbols), tuple(reversed(places)))
        if primitive.repeats:
            laws = len(primitive.arguments) - 1
            copies = [self.emit((_COPY, place, place, 0, 0.0, 0.0)) for place in places[laws:]]
            places = [*places[:laws], copies[0], len(copies)]
        elif not args:
            places = [self.emit((_CONSTANT, 0, 0, 0, 0.0, 0.0))]
        elif args[0].primitive.result is Type.NUMBER and args[-1].primitive.result is Type.LAW:
            places = [*places[1:], places[0]]
        a, b, c = (*places, places[0], places[0])[:3]
        return self.emit((_OPS[primitive], a, b, c, 0.0, 0.0))

    def branches(self, term: Term, names: tuple[int, ...]) -> int:
        left, right = (self.place(arg, names) for arg in term.args[:2])
        test, yes = self.emit(_UNSET), self.place(term.args[2], names)
        jump, no = self.emit(_UNSET), self.place(term.args[3], names)
        op = Opcode.IF_LESS if term.primitive.spelling == "<" else Opcode.IF_EQUAL
        self.rows[test] = (int(op), left, right, jump + 1, 0.0, 0.0)
        self.rows[jump] = (int(Opcode.JUMP), len(self.rows), 0, 0, 0.0, 0.0)
        return self.emit((int(Opcode.JOIN), test, yes, no, 0.0, 0.0))
