"""Every program of one length, none left out and none twice, as shapes with constants in their holes.

Constants of one length that are the same rational count as one, with the weight of them all.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from flint import ctx, fmpq

from shortlaw.language.needs import has_loop
from shortlaw.language.ops import Op
from shortlaw.language.primitives import DIVIDE, HOLE, LITERAL, RECIPROCAL, SOME, literal
from shortlaw.language.slots import OPERAND, Slot
from shortlaw.language.terms import Term
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.reals import as_fraction
from shortlaw.machine.exact.steps import BASE_PRECISION, Invalid, OutOfSteps, StepCounter, Undecided, finish
from shortlaw.machine.fast.balls import NOT_A_NUMBER, Ball
from shortlaw.machine.fast.compiler import float_ball, runs_by_row
from shortlaw.machine.fast.kernels import arithmetic
from shortlaw.machine.fast.layout import Floats, Integers, opcode_of
from shortlaw.search.enumeration import grammar
from shortlaw.search.enumeration.learned import is_bare_chain
from shortlaw.search.problem import Vocabulary
from shortlaw.search.structures import fill, hole_slots

_WORDS = Vocabulary(symbols=2, ordered=True, families=True, keeps_all=True)
_UNDEFINED = RECIPROCAL(literal(0))
_STEPS = 1 << 10
"""What the exact machine may spend on one constant. After that it stays a ball."""


class Kind(Enum):
    """How a shape is run."""

    ROWS = auto()
    """On the fast machine, once for each distinct row of all the texts."""
    CHAIN = auto()
    """From the counts by context."""
    SLOW = auto()
    """Text by text."""

    @staticmethod
    def of(shape: Term) -> "Kind":
        if shape.primitive in SOME.values() or (runs_by_row(shape) and not has_loop(shape)):
            return Kind.ROWS
        return Kind.CHAIN if is_bare_chain(shape) else Kind.SLOW


class _Constants(NamedTuple):
    terms: list[Term]
    balls: Floats
    counts: Integers


@cache
def _balls(slot: Slot, length: int) -> dict[Term, Ball]:
    """Of each codeword for a constant."""
    found, calls = dict[Term, Ball](), defaultdict[Op, list[Term]](list)
    operands = _operand_balls(length - 1)
    for term in grammar.numbers(slot, length):
        if term.primitive is LITERAL:
            found[term] = float_ball(term.value)
        elif isinstance(term.primitive, Op) and all(arg in operands for arg in term.args):
            calls[term.primitive].append(term)
    for op, terms in calls.items():
        columns = np.array(
            [[*(operands[arg] for arg in term.args), (0, 0), (0, 0)][:2] for term in terms], float
        )
        values, errors = arithmetic(opcode_of(op), *np.ascontiguousarray(columns.reshape(-1, 4).T))
        found.update(zip(terms, zip(values.tolist(), errors.tolist(), strict=True), strict=True))
    return found


@cache
def _operand_balls(longest: int) -> dict[Term, Ball]:
    """Those that fit behind the shortest codeword of a function."""
    length = longest - len(RECIPROCAL.codeword)
    return _operand_balls(longest - 1) | _balls(OPERAND, length) if length > 0 else {}


def _simplest(term: Term, value: float, error: float) -> tuple[Term, Ball]:
    """Floats cannot tell that log(e) is a whole number, or that sqrt(1/4) lies on the edge of a cell."""
    if value != value and not error:
        return _UNDEFINED, NOT_A_NUMBER
    if error and term.primitive is not LITERAL and not abs(2 * value - np.rint(2 * value)) > 4 * error:
        try:
            with ctx.workprec(BASE_PRECISION):
                exact = finish(Evaluator(StepCounter(_STEPS)).value(term, (), last=True))
        except Invalid:
            return _UNDEFINED, NOT_A_NUMBER
        except (OutOfSteps, Undecided):
            return term, (value, error)
        if isinstance(exact, fmpq) and exact.height_bits() < 53:
            return literal(as_fraction(exact)), float_ball(as_fraction(exact))
    return term if error else literal(Fraction(value)), (value, error)


@cache
def _constants(slot: Slot, length: int, is_dividend: bool) -> _Constants:
    """1 / x has a codeword of its own, so no dividend is written 1."""
    spelled = _balls(slot, length).items()
    counts = Counter(
        _simplest(term, *ball) for term, ball in spelled if not (is_dividend and term == literal(1))
    )
    balls = np.array([ball for _, ball in counts], float).reshape(-1, 2)
    return _Constants([term for term, _ in counts], balls, np.array(list(counts.values()), np.int64))


def _dividends(shape: Term) -> Iterator[bool]:
    """For each hole, whether it is one."""
    for place, arg in enumerate(shape.args):
        yield from [shape.primitive is DIVIDE and not place] if arg.primitive is HOLE else _dividends(arg)


_Holes = tuple[tuple[Slot, bool], ...]


@cache
def _shapes(length: int) -> dict[tuple[Kind, _Holes], list[Term]]:
    found = defaultdict(list)
    for shape in grammar.shapes(length, _WORDS):
        found[Kind.of(shape), tuple(zip(hole_slots(shape), _dividends(shape), strict=True))].append(shape)
    return found


def _fillings(holes: _Holes, spare: int) -> Iterator[tuple[_Constants, ...]]:
    """Each way to share spare bits among the holes."""
    if not holes:
        yield from [()] * (not spare)
        return
    (slot, is_dividend), rest = holes[0], holes[1:]
    for extra in range(0 if rest else spare, spare + 1):
        if (first := _constants(slot, grammar.least_length(slot) + extra, is_dividend)).terms:
            yield from ((first, *others) for others in _fillings(rest, spare - extra))


@dataclass(frozen=True, eq=False)
class Programs:
    """Those of one length and one kind."""

    length: int
    shapes: list[Term]
    constants: list[Term]
    balls: Floats
    """Of the constants. The last stands in the holes that a shape lacks."""
    table: Integers
    """For each program, its shape's place, how many codewords it stands for, and its constants' places."""

    @property
    def masses(self) -> Floats:
        return np.asarray(self.table[:, 1] * 2.0**-self.length)

    def holes(self, chosen: Integers) -> tuple[Floats, Floats]:
        """Their values and their errors."""
        return self.balls[:, 0][self.table[chosen, 2:]], self.balls[:, 1][self.table[chosen, 2:]]

    def term(self, place: int) -> Term:
        shape, _, *constants = self.table[place].tolist()
        return fill(self.shapes[shape], map(self.constants.__getitem__, constants))

    def term_among(self, chosen: Integers, place: int) -> Term:
        return self.term(chosen[place])


@lru_cache(maxsize=128)
def programs(length: int, kind: Kind) -> Programs:
    shapes, constants, balls, blocks = list[Term](), list[Term](), list[Floats](), list[Integers]()
    starts: dict[int, int] = {}
    groups = [
        (own, holes, found)
        for own in range(length + 1)
        for (one, holes), found in _shapes(own).items()
        if one is kind
    ]
    width = max([1, *(len(holes) for _, holes, _ in groups)])
    for own, holes, found in groups:
        for filling in _fillings(holes, length - own):
            sizes = [len(found), *(len(one.terms) for one in filling)]
            places = np.indices(sizes).reshape(len(sizes), -1)
            block = np.full((places.shape[1], 2 + width), -1)
            block[:, 0], block[:, 1] = len(shapes) + places[0], 1
            for hole, one in enumerate(filling):
                if id(one) not in starts:
                    starts[id(one)] = len(constants)
                    constants += one.terms
                    balls.append(one.balls)
                block[:, 1] *= one.counts[places[1 + hole]]
                block[:, 2 + hole] = starts[id(one)] + places[1 + hole]
            blocks.append(block)
        shapes += found
    table = np.concatenate([np.zeros((0, 2 + width), np.int64), *blocks])
    return Programs(length, shapes, constants, np.concatenate([*balls, np.zeros((1, 2))]), table)
