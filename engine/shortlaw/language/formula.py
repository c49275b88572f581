"""A program's density and masses in closed form, on one line. Importing this module imports sympy."""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

from sympy import Rational, S

from shortlaw.language.families import Family
from shortlaw.language.names import writable
from shortlaw.language.needs import input_count, needs_context
from shortlaw.language.ops import Op
from shortlaw.language.parser import meaning
from shortlaw.language.primitives import (
    BY,
    BY_LAW,
    HOLE,
    INFINITY,
    LINEAR,
    LITERAL,
    LOOPS,
    MIX,
    SOFTMAX,
    linear_meaning,
    softmax_meaning,
)
from shortlaw.language.scopes import mentions
from shortlaw.language.slots import Type
from shortlaw.language.symbolic import laws
from shortlaw.language.symbolic.algebra import Expr, NoFormula, bounded, compare, size
from shortlaw.language.symbolic.notation import Latex, Plain
from shortlaw.language.symbolic.operations import calculate
from shortlaw.language.symbolic.pieces import MOST_PIECES, Atom, Pieces
from shortlaw.language.symbolic.statements import statements
from shortlaw.language.symbolic.varying import varying_statement
from shortlaw.language.terms import Argument, Primitive, Term

_MOST_STEPS = 5000
"""A node of the program costs a step, and so does each node of the formulas that it yields."""
_MOST_LEVELS = 60
"""Of nested evaluation, calls and meanings included. It keeps the evaluator within Python's stack."""
_MOST_CHARACTERS = 2000
"""Of the plain text. A longer formula is withheld, as too long to read."""


def formula(program: Term, inputs: Sequence[str] = ()) -> str | None:
    """Such as `f(x) = exp(-x/3)/3 for x > 0`. docs/language.md explains the notation.

    None if the law has no closed form, if that would be too long to read, or if it is plainly invalid.
    """
    return _written(program, inputs, Plain)


def latex(program: Term, inputs: Sequence[str] = ()) -> str | None:
    """The same formula, for LaTeX's maths mode. It is None exactly when `formula` is."""
    return _written(program, inputs, Latex)


def _written(program: Term, inputs: Sequence[str], notation: type[Plain]) -> str | None:
    try:
        if needs_context(program):
            write = partial(varying_statement, program, writable(inputs, input_count(program)))
        else:
            write = partial(statements, _Evaluator().value(program, (), 0))
        plain = write(Plain)
        if not 0 < len(plain) <= _MOST_CHARACTERS:
            return None
        return plain if notation is Plain else write(notation)
    except NoFormula:
        return None


class _Function(NamedTuple):
    body: Term
    names: tuple[Any, ...]
    is_recursive: bool


class _Evaluator:
    """A Number becomes an expression, and a Law a list of pieces."""

    def __init__(self) -> None:
        self.steps = 0

    def value(self, term: Term, names: tuple[Any, ...], level: int) -> Any:
        self.steps += 1
        primitive, args, level = term.primitive, term.args, level + 1
        if self.steps > _MOST_STEPS or level > _MOST_LEVELS or primitive in (HOLE, BY, BY_LAW, *LOOPS):
            raise NoFormula
        if primitive is LINEAR:
            return self.value(linear_meaning(term), names, level)
        if primitive is SOFTMAX:
            return self.value(softmax_meaning(term), names, level)
        if primitive is LITERAL:
            return bounded(Rational(term.value.numerator, term.value.denominator))
        if primitive is INFINITY:
            return S(term.value)
        match primitive.spelling:
            case "let":
                return self.value(args[1], (self.value(args[0], names, level), *names), level)
            case "define":
                itself = range(len(term.value), len(term.value) + 1)
                function = _Function(args[0], names, mentions(args[0], itself) > 0)
                return self.value(args[1], (function, *names), level)
            case "<" | "==":
                order = compare(*(self.value(arg, names, level) for arg in args[:2]))
                holds = order == (-1 if primitive.spelling == "<" else 0)
                return self.value(args[2] if holds else args[3], names, level)
        if primitive is MIX:
            return self._counted(self._mix(args, names, level))
        values = [self.value(arg, names, level) for arg in args]
        if primitive.spelling == "name":
            return self._call(names[term.value], values, level) if args else names[term.value]
        if primitive.means is not None:
            return self.value(meaning(primitive), tuple(reversed(values)), level)
        if isinstance(primitive, Op):
            self.steps += sum(map(size, values))
            return calculate(primitive, *values)
        return self._counted(_law(primitive, values))

    def _call(self, function: _Function, values: list[Any], level: int) -> Any:
        if function.is_recursive:
            raise NoFormula
        return self.value(function.body, (*reversed(values), function, *function.names), level)

    def _mix(self, args: tuple[Term, ...], names: tuple[Any, ...], level: int) -> Pieces:
        weight = self.value(args[0], names, level)
        _check(MIX.arguments[0], weight)
        law: Pieces = []
        for share, side in zip((weight, 1 - weight), args[1:], strict=True):
            if share != 0:
                law += laws.scaled(share, self.value(side, names, level))
        return law

    def _counted(self, law: Pieces) -> Pieces:
        for piece in law:
            self.steps += size(piece.mass if isinstance(piece, Atom) else piece.formula)
            self.steps += size(piece.low) + size(piece.high)
        if not 0 < len(law) <= MOST_PIECES:
            raise NoFormula
        return law


def _law(primitive: Primitive, values: list[Any]) -> Pieces:
    for argument, value in zip(primitive.arguments_for(len(values)), values, strict=True):
        if argument.slot.type is Type.NUMBER:
            _check(argument, value)
    if isinstance(primitive, Family):
        return laws.family(primitive, *values)
    if primitive.name not in laws.RULES:
        raise NoFormula
    return laws.RULES[primitive.name](*values)


def _check(argument: Argument, value: Expr) -> None:
    too_low = argument.low > -inf and compare(value, Rational(argument.low)) < (not argument.low_allowed)
    too_high = argument.high < inf and compare(value, Rational(argument.high)) > 0
    if too_low or too_high or (argument.whole and not value.is_Integer):
        raise NoFormula
