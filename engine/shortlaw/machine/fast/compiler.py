"""A term to the fast machine's instructions."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce

import numpy as np

from shortlaw.language.families import FAMILIES
from shortlaw.language.ops import OPS
from shortlaw.language.parser import meaning
from shortlaw.language.primitives import (
    AT,
    BY,
    BY_LAW,
    CATEGORICAL,
    CONTROL,
    COUNT_OF,
    DIGIT,
    DIVISOR_SUM,
    FIRST_LESS,
    FIRSTS,
    GUARDS,
    HOLE,
    INFINITY,
    ITERATE,
    LAWS,
    LEARNED,
    LINEAR,
    LITERAL,
    LOOPS,
    MISSING,
    PRODUCT,
    READERS,
    RECALLED,
    SOFTMAX,
    STATEFUL,
    digit_meaning,
    linear_meaning,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.balls import HUGE, ROUNDING, TINY, Ball
from shortlaw.machine.fast.layout import INSTRUCTION, Integers, Opcode, Records, opcode_of

_Row = tuple[int, int, int, int, float, float]

_OPS = {
    row: opcode_of(row) for row in (*OPS, *LAWS, *READERS) if not (row.means or row in (*FAMILIES, SOFTMAX))
}
_OPS.update({family: Opcode.FAMILY + index for index, family in enumerate(FAMILIES)})
_CONSTANT, _HOLE, _COPY = int(Opcode.CONSTANT), int(Opcode.HOLE), int(Opcode.COPY)
_BERNOULLI, _SIGMOID = lookup("bernoulli"), lookup("sigmoid")
_EXACT_ONLY = frozenset(
    (*LEARNED, *STATEFUL, RECALLED, *(row for row in CONTROL if row.spelling == "define"))
)
_NOT_STRAIGHT = _EXACT_ONLY | {
    *READERS,
    *GUARDS,
    BY,
    BY_LAW,
    *LOOPS,
    *(row for row in CONTROL if row.spelling in ("<", "==")),
}


def is_straight_line(term: Term) -> bool:
    """Whether one run serves all rows: it has no test, loop or function, and reads nothing."""
    return not any(node.primitive in _NOT_STRAIGHT for node in term.walk())


def runs_by_row(term: Term) -> bool:
    """Whether the fast machine can run it row by row: it has no function, learned family or state."""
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
        self.after_try = 0

    def program(self, term: Term) -> list[_Row]:
        """The program's result is its last instruction. Holes are numbered from left to right."""
        result = self.place(term, ())
        if result != len(self.rows) - 1:
            self.rows.append(self.rows[result])
        return self.rows

    def emit(self, op: int, a: int = 0, b: int = 0, c: int = 0) -> int:
        self.rows.append((op, a, b, c, 0.0, 0.0))
        return len(self.rows) - 1

    def constant(self, value: float, error: float = 0.0) -> int:
        self.rows.append((_CONSTANT, 0, 0, 0, value, error))
        return len(self.rows) - 1

    def apply(self, op: int, x: int, y: int | None = None) -> int:
        return self.emit(op, x, x if y is None else y, x)

    def place(self, term: Term, names: tuple[int, ...]) -> int:
        primitive, args, value = term
        if primitive is HOLE:
            self.holes += 1
            return self.emit(_HOLE, self.holes - 1)
        if primitive is LITERAL:
            return self.constant(*float_ball(value))
        if primitive is INFINITY:
            return self.constant(value)
        if primitive.spelling == "name":
            return int(names[value])
        if primitive.spelling == "let":
            return self.place(args[1], (self.place(args[0], names), *names))
        if primitive in _NOT_STRAIGHT:
            return self.by_row(term, names)
        if primitive is DIGIT:
            return self.place(digit_meaning(term, self.symbols or 2), names)
        if primitive is LINEAR:
            return self.place(linear_meaning(term), names)
        if primitive is _BERNOULLI and args[0].primitive is _SIGMOID:
            # A chance that is all but 1 would leave no digits for the other outcome.
            return self.softmax([self.constant(0.0), self.place(args[0].args[0], names)])
        places = [self.place(arg, names) for arg in args]
        if primitive.means is not None:
            return self.place(meaning(primitive, self.symbols), tuple(reversed(places)))
        if primitive is SOFTMAX:
            return self.softmax(places)
        if primitive.repeats:
            laws = len(primitive.arguments) - 1
            places = [*places[:laws], *self.weights(places[laws:])]
        elif not args:
            places = [self.constant(0.0)]
        elif args[0].primitive.result is Type.NUMBER and args[-1].primitive.result is Type.LAW:
            places = [*places[1:], places[0]]
        return self.emit(_OPS[primitive], *(*places, places[0], places[0])[:3])

    def weights(self, places: list[int]) -> tuple[int, int]:
        return min([self.apply(_COPY, place) for place in places]), len(places)

    def softmax(self, scores: list[int]) -> int:
        """Less the highest score, no power overflows."""
        top = reduce(partial(self.apply, Opcode.MAX), scores)
        powers = [self.apply(Opcode.EXP, self.apply(Opcode.SUBTRACT, score, top)) for score in scores]
        return self.apply(_OPS[CATEGORICAL], *self.weights(powers))

    def by_row(self, term: Term, names: tuple[int, ...]) -> int:
        primitive, args = term.primitive, term.args
        parts = [partial(self.place, arg, names) for arg in args]
        if primitive is AT:
            return self.emit(_OPS[AT], self.apply(Opcode.FLOOR, parts[0]()), 0, self.after_try)
        if primitive in READERS:
            return self.emit(_OPS[primitive], parts[0]() if args else term.value or 0, 0, self.after_try)
        if primitive in LOOPS:
            return self.loop(term, names)
        if primitive.spelling == "by":
            index = self.apply(Opcode.FLOOR, parts[0]())
            return self.among(self.apply(Opcode.MODULO, index, self.constant(len(args) - 1.0)), 0, parts[1:])
        if primitive not in GUARDS:
            op = Opcode.IF_LESS if primitive.spelling == "<" else Opcode.IF_EQUAL
            return self.branches(op, parts[0](), parts[1](), *parts[2:])

        def attempt() -> int:
            outer, self.after_try = self.after_try, len(self.rows)
            result, self.after_try = parts[0](), outer
            return self.constant(0.0) if primitive is MISSING else result

        return self.branches(Opcode.TRY, 0, 0, attempt, parts[1] if args[1:] else partial(self.constant, 1.0))

    def branches(self, op: int, left: int, right: int, yes: Callable[[], int], no: Callable[[], int]) -> int:
        test, first = self.emit(op), yes()
        jump, second = self.emit(Opcode.JUMP), no()
        self.rows[test] = (op, left, right, jump + 1, 0.0, 0.0)
        self.rows[jump] = (Opcode.JUMP, len(self.rows), 0, 0, 0.0, 0.0)
        return self.emit(Opcode.JOIN, test, first, second)

    def among(self, index: int, first: int, values: Sequence[Callable[[], int]]) -> int:
        """By halving, so that a row runs few tests."""
        if not (half := len(values) // 2):
            return values[0]()
        low = partial(self.among, index, first, values[:half])
        high = partial(self.among, index, first + half, values[half:])
        return self.branches(Opcode.IF_LESS, index, self.constant(float(first + half)), low, high)

    def trials(self, whole: int) -> int:
        """How many lead to all the divisors: one for each k up to the root, and one for each below it."""
        squares = (self.apply(Opcode.SUBTRACT, whole, self.constant(less)) for less in (0.0, 1.0))
        roots = (self.apply(Opcode.SQRT, self.apply(Opcode.MAX, x, self.constant(0.0))) for x in squares)
        return self.apply(Opcode.ADD, *[self.apply(Opcode.FLOOR, root) for root in roots])

    def if_divisor(self, whole: int, trials: int, index: int, body: Callable[[int], int]) -> int:
        """The trial divisor climbs to the root. On its way down again, it stands for its partner."""
        zero, end = self.constant(0.0), self.apply(Opcode.ADD, trials, self.constant(1.0))
        trial = self.apply(Opcode.MIN, index, self.apply(Opcode.SUBTRACT, end, index))

        def term() -> int:
            partner = partial(self.apply, Opcode.DIVIDE, whole, trial)
            return body(self.branches(Opcode.IF_EQUAL, trial, index, lambda: trial, partner))

        return self.branches(
            Opcode.IF_EQUAL, self.apply(Opcode.MODULO, whole, trial), zero, term, lambda: zero
        )

    def loop(self, term: Term, names: tuple[int, ...]) -> int:
        primitive, args = term.primitive, term.args[term.primitive is ITERATE :]
        if primitive is ITERATE:
            start = self.place(term.args[0], names)
        else:
            start = self.constant(float(primitive is PRODUCT))
        whole, one = self.apply(Opcode.FLOOR, self.place(args[0], names)), self.constant(1.0)
        bound = self.trials(whole) if primitive is DIVISOR_SUM else whole
        total = self.apply(_COPY, start)
        index = self.apply(_COPY, bound) if primitive in FIRSTS else self.constant(0.0)
        top = self.emit(Opcode.IF_LESS)
        self.emit(Opcode.ASSIGN, index, self.apply(Opcode.ADD, index, one))
        inner = (index, total, *names) if primitive is ITERATE else (index, *names)
        body = partial(self.place, args[1], inner)
        if primitive is DIVISOR_SUM:
            value = self.if_divisor(whole, bound, index, lambda k: self.place(args[1], (k, *names)))
        elif primitive in (COUNT_OF, *FIRSTS):
            test = Opcode.IF_LESS if primitive is FIRST_LESS else Opcode.IF_EQUAL
            value = self.branches(test, body(), self.place(args[2], inner), lambda: one, lambda: start)
        else:
            value = body()
        if primitive is not ITERATE:
            value = self.apply(Opcode.MULTIPLY if primitive is PRODUCT else Opcode.ADD, total, value)
        self.emit(Opcode.ASSIGN, total, value)
        self.emit(Opcode.JUMP, top)
        # `first` goes on while its total is 0.
        left, right = (total, one) if primitive in FIRSTS else (index, bound)
        self.rows[top] = (Opcode.IF_LESS, left, right, len(self.rows), 0.0, 0.0)
        return self.apply(_COPY, index if primitive in FIRSTS else total)
