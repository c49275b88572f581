"""Halving in floats for a program that only the exact machine can run: one that learns, or has a function.

The exact machine unfolds each row's law, and the fast machine then bounds its chances.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from flint import fmpq

from shortlaw.language.primitives import ANYTHING, HOLE, MIX
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.reals import Number, as_fraction, ball
from shortlaw.machine.fast.balls import HUGE, ROUNDING, TINY, Ball
from shortlaw.machine.fast.compiler import compile_term, float_ball
from shortlaw.machine.fast.layout import NODE, Integers, Opcode, Records
from shortlaw.store.chances import Chances
from shortlaw.store.float_halving import FloatHalving, is_quick
from shortlaw.store.halving import Halving
from shortlaw.store.header import Header

_MOST_PARTS = 64
"""Laws and numbers. A larger law is left to the exact machine."""


class _Unsuited(Exception):
    """The law is too large, has a branch that is not unfolded, or has an open end."""


class UnfoldedHalving(FloatHalving):
    def __init__(self, header: Header, offset: float, chances: Callable[[], Chances]) -> None:
        """`chances` unfolds the law of the row at hand."""
        super().__init__(header, ANYTHING(), (), offset, self._exact_halving)
        self._header, self._unfold = header, chances
        self.chances: Chances

    def _exact_halving(self) -> Halving:
        return Halving(self.chances, *self._header.cells, self._header.chance_bits, self._header.flatness)

    def _share(self, cell: int, point: float) -> tuple[int, int, int, int]:
        self.chances, numbers = self._unfold(), list[Ball]()
        try:
            code, holes = _compiled(_shape(self.chances.root, numbers, iter(range(_MOST_PARTS))))
        except _Unsuited:
            return 0, 0, 0, 0
        code = code.copy()
        code["value"][holes], code["error"][holes] = zip(*numbers, strict=True)
        self._fixed = (code, np.zeros(len(code), NODE), *self._fixed[2:])
        return super()._share(cell, point)


def _shape(part: Law | Branch, numbers: list[Ball], room: Iterator[int]) -> Term:
    """With a hole for each number, which is added to `numbers`."""
    if (law := unfolded(part)) is None:
        raise _Unsuited
    own, parts, args = iter(law.numbers), iter(law.parts), []
    for argument in law.primitive.arguments_for(len(law.numbers) + len(law.parts)):
        if next(room, None) is None:
            raise _Unsuited
        if law.primitive is MIX and len(law.parts) == 1:
            return _shape(law.parts[0], numbers, room)
        if argument.slot.type is Type.LAW:
            args.append(_shape(next(parts), numbers, room))
        else:
            numbers.append(_float_ball(next(own)))
            args.append(HOLE())
    return law.primitive(*args)


def _float_ball(number: Number | float) -> Ball:
    if isinstance(number, float):
        raise _Unsuited
    if isinstance(number, fmpq):
        return float_ball(as_fraction(number))
    value, radius = float(ball(number).mid()), float(ball(number).rad())
    if not abs(value) + radius < HUGE:
        return math.nan, math.inf
    return value, 2 * radius + ROUNDING * abs(value) + TINY


@lru_cache(maxsize=256)
def _compiled(shape: Term) -> tuple[Records, Integers]:
    """Its code with constants for holes, and their places from left to right."""
    code = compile_term(shape)
    if not is_quick(code):
        raise _Unsuited
    holes = np.flatnonzero(code["op"] == Opcode.HOLE)
    code["op"][holes] = Opcode.CONSTANT
    return code, holes
