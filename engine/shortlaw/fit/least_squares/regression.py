"""A working response as the arrays of a regression, and Number terms as its instructions."""

import math
from fractions import Fraction

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.least_squares import passes
from shortlaw.fit.least_squares.losses import Goal
from shortlaw.fit.models import ADD, MULTIPLY, Parameter, parameters, value_of
from shortlaw.fit.responses import Response
from shortlaw.fit.rows import RowSample
from shortlaw.language.ops import Op
from shortlaw.language.primitives import HOLE, IF, literal, lookup
from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.fast.layout import opcode_of

_SIGNS = {"add": passes.ADD, "multiply": passes.MULTIPLY, "power": passes.POWER}
_VECTORISED = {"exp": passes.EXP, "log": passes.LOG, "sin": passes.SIN, "cos": passes.COS}


class Columns:
    """The values of the terms that formulas read, on some rows."""

    def __init__(self, rows: RowSample) -> None:
        self.rows, self.matrix, self._places = rows, np.zeros((8, len(rows.x))), dict[Term, int]()

    @staticmethod
    def of(rows: RowSample) -> "Columns":
        return rows.noted("columns", lambda: Columns(rows))

    def place(self, term: Term) -> int:
        if (place := self._places.get(term)) is None:
            place = self._places[term] = len(self._places)
            if place == len(self.matrix):
                self.matrix = np.vstack([self.matrix, self.matrix])
            self.matrix[place] = values_of(term, self.rows)
        return place


class Regression:
    """Its counts are those of the rows themselves, however many more they stand for."""

    def __init__(self, response: Response, rows: RowSample) -> None:
        self.response, self.rows, self.columns = response, rows, Columns.of(rows)
        self.y, self.counts = response.wanted, response.counts / rows.stands_for
        self.n, used = float(self.counts.sum()), self.counts > 0
        self.is_ratio = response.is_relative and bool((self.y * response.values > 0)[used].all())
        self.precisions = 1 / np.abs(self.y) if self.is_ratio else response.precisions
        if self.is_ratio:
            errors = np.log(self.y / response.values)
        else:
            errors = (self.y - response.values) * self.precisions
        errors = np.where(used, errors, 0.0)
        variance = float(np.sum(errors**2 * self.counts)) / self.n + 1e-300
        self.row_nats = response.nats - math.log(variance) / 2
        """What turns a row's share of the loss into about the nats that its law would spend."""
        self._least = math.exp(-2 * min(self.row_nats, 340))  # The cap keeps it from underflowing.

    @property
    def goal(self) -> Goal:
        return self.is_ratio, self._least, self.columns.matrix, self.y, self.precisions


class Instructions:
    def __init__(self) -> None:
        self.rows: list[tuple[int, float, int, int]] = []

    def _emit(self, op: int, a: float, b: int | None = None, c: int | None = None) -> int:
        self.rows.append((op, a, int(a) if b is None else b, int(a) if c is None else c))
        return len(self.rows) - 1

    def _call(self, function: Primitive, operand: int) -> int:
        """Any function without a vectorised loop runs as it does on the fast machine."""
        return self._emit(_VECTORISED.get(function.name, passes.FUNCTION + opcode_of(function)), operand)


class Unsupported(Exception):
    """The compiled loops have no instruction for this term."""


class TermInstructions(Instructions):
    def __init__(self, term: Term, columns: Columns) -> None:
        super().__init__()
        self._columns = columns
        self.holes: list[tuple[Parameter, int]] = []
        """With the place of each among the rows. A parameter that stands twice is fitted as two."""
        self._place(term, True)

    def _place(self, term: Term, is_linear: bool = False) -> int:
        primitive, args, name = term.primitive, term.args, term.primitive.name
        if primitive is HOLE:
            self.holes.append((term.value, len(self.rows)))
            return self._emit(passes.PARAMETER, term.value.value, is_linear, 0)
        if not parameters(term):
            if (number := value_of(term)) is not None:
                return self._emit(passes.CONSTANT, number, 0, 0)
            return self._emit(passes.VARIABLE, self._columns.place(term), 0, 0)
        if name in _SIGNS:
            # Of the factors of a product, only the first that holds a parameter counts as linear.
            is_first = [True, name == "add" or not parameters(args[0])]
            flags = (is_linear and name in ("add", "multiply") and own for own in is_first)
            return self._emit(_SIGNS[name], *map(self._place, args, flags))
        if primitive.spelling in IF:
            test = passes.LESS if primitive.spelling == "<" else passes.EQUAL
            holds = self._emit(test, *map(self._place, args[:2]))
            return self._emit(passes.SELECT, holds, *(self._place(arg, is_linear) for arg in args[2:]))
        minus, power = literal(-1), lookup("power")
        match name:
            case "subtract":
                return self._place(ADD(args[0], MULTIPLY(minus, args[1])), is_linear)
            case "divide":
                return self._place(MULTIPLY(args[0], power(args[1], minus)), is_linear)
            case "negate":
                return self._place(MULTIPLY(minus, args[0]), is_linear)
            case "reciprocal" | "sqrt":
                return self._place(power(args[0], minus if name == "reciprocal" else literal(Fraction(1, 2))))
        if isinstance(primitive, Op) and len(args) == 1:
            return self._call(primitive, self._place(args[0]))
        raise Unsupported
