"""The ways in which a Number can say an observation for certain."""

from typing import NamedTuple

from shortlaw.data.observations import Observations
from shortlaw.language.codec import encode, length
from shortlaw.language.ops import Op
from shortlaw.language.primitives import DIGIT, EXACTLY, canonical, literal, lookup
from shortlaw.language.slots import OPERAND
from shortlaw.language.terms import Term

NEAREST, FLOOR, REMAINDER = 1, 2, 4
"""Flags for: the Number lies in the cell; its floor is the value; its floor mod k is the value."""
LEAST_BITS = len(DIGIT.codeword)
"""What a program adds to the length of its Number as an operand. `exactly` adds as much as `digit`."""
_LARGEST_MODULUS = 256
"""Whole values from 0 that stay below it may be digits."""
_FLOOR, _MODULO = lookup("floor"), lookup("modulo")


class Readings(NamedTuple):
    flags: int
    modulus: int
    """The k of a remainder, or 0 where the values are no digits."""
    has_digit: bool
    """Whether `digit` takes that remainder."""

    @staticmethod
    def of(data: Observations) -> "Readings":
        if data.labels:
            return Readings(NEAREST | REMAINDER, len(data.labels), True)
        if data.resolution != 1:
            return Readings(NEAREST, 0, False)
        if data.cells[0] < 0 or data.cells[-1] >= _LARGEST_MODULUS:
            return Readings(NEAREST | FLOOR, 0, False)
        if data.cells[-1] < 2:
            return Readings(NEAREST | REMAINDER, 2, True)
        return Readings(NEAREST | FLOOR | REMAINDER, data.cells[-1] + 1, False)

    def digit(self, x: Term) -> Term:
        return DIGIT(x) if self.has_digit else EXACTLY(_MODULO(_FLOOR(x), literal(self.modulus)))

    def programs(self, x: Term, flags: int) -> list[Term]:
        """Those that may be right, given the readings that have held so far. The shortest come first."""
        found = []
        if flags & NEAREST:
            found.append(EXACTLY(x))
        if flags & FLOOR:
            found.append(EXACTLY(_FLOOR(x)))
        if flags & REMAINDER:
            found.append(self.digit(x))
            if not self.has_digit:
                found.append(EXACTLY(_MODULO(x, literal(self.modulus))))
        return sorted(found, key=length)


def applied(name: str, *operands: Term) -> Term:
    """An arithmetic primitive, spelled as the order of programs prefers."""
    op = lookup(name)
    if isinstance(op, Op) and op.is_symmetric:
        operands = tuple(sorted(operands, key=lambda operand: encode(operand, OPERAND)))
    return canonical(op(*operands))


def shortest(numbers: list[Term]) -> Term:
    return min(numbers, key=lambda number: length(number, OPERAND))
