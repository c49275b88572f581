"""Plain arithmetic on many rows at once, in exact integers and balls. It is some 50 times as quick as a run
for each row, but knows no identities. So it may leave rows open, and never finds fault with a program.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places, Rows
from shortlaw.language.needs import varies
from shortlaw.language.ops import OPS, Op
from shortlaw.language.primitives import INPUT, LITERAL, PAST, TIME
from shortlaw.language.terms import Term
from shortlaw.machine.exact.expansions import expansion
from shortlaw.machine.exact.reals import Number, ball
from shortlaw.machine.exact.steps import Invalid, OutOfSteps, StepCounter, Undecided

Objects = NDArray[np.object_]
Flags = NDArray[np.bool_]

_TRIAL, _CHUNK = 16, 1 << 14
"""The rows of the first batch, and of each later one. It stops at a batch that leaves over half open."""
_HIGHEST_POWER, _MOST_BITS = 8, 256
"""Beyond these, a power of exact ratios would grow too long."""
_INTEGERS_A_STEP = 16
"""An operation on so many rows is counted as one step."""
_SUBTRACT, _MULTIPLY, _DIVIDE = (
    op for name in ("subtract", "multiply", "divide") for op in OPS if op.name == name
)


class _Ratios(NamedTuple):
    """Integers over one positive denominator. A constant has a single one, which stands for every row."""

    tops: Objects
    bottom: int = 1


_Column = _Ratios | Objects
"""If not rationals, then balls."""


def is_plain(term: Term) -> bool:
    """Whether it is only arithmetic on literals, `t`, inputs, and `past` with a literal lag."""
    if term.primitive is PAST:
        lag = term.args[0]
        return bool(lag.primitive is LITERAL and lag.value.denominator == 1 and lag.value >= 1)
    return term.primitive in (*OPS, LITERAL, TIME, INPUT) and all(map(is_plain, term.args))


class ColumnArithmetic:
    def __init__(
        self, data: Observations, rows: Rows, meter: StepCounter, constant: Callable[[Term], Number]
    ) -> None:
        self.data, self.rows, self.meter, self.constant = data, rows, meter, constant
        self.cells = np.array(data.cells, object)
        self._expansions: dict[Term, Places | None] = {}
        self._chosen: Places = np.zeros(0, np.int64)
        self._is_known: Flags = np.zeros(0, bool)

    def floors(self, term: Term, chosen: Places) -> tuple[Objects, Flags]:
        """For a plain term, the floor of its value in each row, and whether that is known."""
        floors, is_known = np.zeros(len(chosen), object), np.zeros(len(chosen), bool)
        # The last rows are often the hardest, so too low a precision shows at once.
        for stop, start in pairwise([len(chosen), *range(len(chosen) - _TRIAL, 0, -_CHUNK), 0]):
            part = slice(start, stop)
            self._chosen, self._is_known = chosen[part], is_known[part]
            self._is_known[:] = True
            try:
                floors[part] = self._floor(self._column(term)).tops
            except (Invalid, OutOfSteps, Undecided):
                self._is_known[:] = False
            if self._is_known.mean() < 0.5:
                break
        return floors, is_known

    def _column(self, term: Term) -> _Column:
        primitive, chosen = term.primitive, self._chosen
        if not varies(term):
            value = self.constant(term)
            if isinstance(value, fmpq):
                return _Ratios(np.array([int(value.p)], object), int(value.q))
            return np.array([ball(value)], object)
        self.meter.spent += len(chosen) // _INTEGERS_A_STEP
        if primitive is TIME:
            return _Ratios((self.rows.positions(chosen) + 1).astype(object))
        if primitive is PAST:
            earlier = self.rows.earlier(chosen, int(term.args[0].value))
            self._is_known &= earlier >= 0
            top, bottom = self.data.resolution.as_integer_ratio()
            return _Ratios(self.cells[self.rows.places[earlier]] * top, bottom)
        if primitive is INPUT:
            given = self.rows.inputs[term.value]
            distinct, places = np.unique(given.places[chosen], return_inverse=True)
            self._is_known &= given.places[chosen] < len(given.values)
            values = [given.values[k] if k < len(given.values) else Fraction(0) for k in distinct.tolist()]
            bottom = math.lcm(*{value.denominator for value in values})
            return _Ratios(np.array([int(value * bottom) for value in values], object)[places], bottom)
        if term not in self._expansions:
            self._expansions[term] = expansion(term, self.rows.span, self.meter)
        if (digits := self._expansions[term]) is not None:
            return _Ratios(digits[self.rows.positions(chosen)].astype(object))
        assert isinstance(primitive, Op)
        return self._applied(primitive, *map(self._column, term.args))

    def _applied(self, op: Op, *operands: _Column) -> _Column:
        if op.name == "floor":
            return self._floor(*operands)
        if op.name == "modulo":
            x, y = operands
            return self._applied(_SUBTRACT, x, self._applied(_MULTIPLY, self._quotient(x, y), y))
        ratios = [operand for operand in operands if isinstance(operand, _Ratios)]
        if len(ratios) == len(operands) and (exact := _rational(op, *ratios)):
            return exact
        balls = np.frompyfunc(op.enclosure, len(operands), 1)(*map(_balls, operands))
        self.meter.spent += len(balls) * self.meter.ball_cost // 2
        # Checked at every node, since a later operation can hide a fault.
        self._is_known &= np.frompyfunc(arb.is_finite, 1, 1)(balls).astype(bool)
        return np.asarray(balls)

    def _quotient(self, x: _Column, y: _Column) -> _Ratios:
        if isinstance(x, _Ratios) and isinstance(y, _Ratios) and (y.tops != 0).all():
            return _Ratios(x.tops * y.bottom // (y.tops * x.bottom))
        return self._floor(self._applied(_DIVIDE, x, y))

    def _floor(self, x: _Column) -> _Ratios:
        if isinstance(x, _Ratios):
            return _Ratios(x.tops // x.bottom)
        vast = arb(2) ** self.meter.precision
        wholes = [one.floor().unique_fmpz() if abs(one) < vast else None for one in x]
        self.meter.spent += len(wholes) * self.meter.ball_cost // 2
        self._is_known &= np.array([whole is not None for whole in wholes])
        return _Ratios(np.array([int(whole or 0) for whole in wholes], object))


def _balls(x: _Column) -> Objects:
    if not isinstance(x, _Ratios):
        return x
    balls = np.frompyfunc(arb, 1, 1)(x.tops)
    return np.asarray(balls if x.bottom == 1 else balls / x.bottom)


def _rational(op: Op, x: _Ratios, y: _Ratios | None = None) -> _Ratios | None:
    """None unless the results are rationals of moderate size, with one denominator."""
    name = op.name
    # These commute with a positive factor, and NumPy applies them to Python's integers exactly.
    if y is None:
        return _Ratios(op.value(x.tops), x.bottom) if name in ("negate", "abs") else None
    if name in ("add", "subtract", "max", "min"):
        return _Ratios(op.value(x.tops * y.bottom, y.tops * x.bottom), x.bottom * y.bottom)
    if name == "multiply":
        return _Ratios(x.tops * y.tops, x.bottom * y.bottom)
    if len(y.tops) > 1 or not (value := Fraction(y.tops[0], y.bottom)):
        return None
    if name == "divide":
        return _Ratios(x.tops * (1 / value).numerator, x.bottom * (1 / value).denominator)
    is_small = max(int(np.abs(x.tops).max()), x.bottom).bit_length() <= _MOST_BITS
    if name == "power" and is_small and value.denominator == 1 and 0 < value <= _HIGHEST_POWER:
        return _Ratios(x.tops ** int(value), x.bottom ** int(value))
    return None
