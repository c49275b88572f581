"""The formula of a law that reads its position, its past or its inputs.

Whatever varies is a function of the observation X here, so that the algebra takes none of it for a constant.
"""

import re
from collections.abc import Sequence
from typing import Any

from sympy import Function, Rational, Symbol

from shortlaw.language.families import FAMILIES
from shortlaw.language.names import written
from shortlaw.language.ops import FUNCTION_OF, Map, Op
from shortlaw.language.primitives import (
    AT,
    GUARDS,
    HIDDEN,
    HOLE,
    IF,
    INPUT,
    LEVEL,
    LINEAR,
    LITERAL,
    LOOPS,
    PAST,
    STATE,
    TIME,
    linear_meaning,
)
from shortlaw.language.slots import Type
from shortlaw.language.symbolic import laws
from shortlaw.language.symbolic.algebra import Expr, NoFormula, X, bounded, name_of
from shortlaw.language.symbolic.notation import Plain
from shortlaw.language.symbolic.operations import calculate
from shortlaw.language.symbolic.statements import statements
from shortlaw.language.terms import Term

_MOST_NODES = 400
"""Of the program. A larger one is not even tried."""
_FAMILIES = {family.name: family for family in FAMILIES}


def varying_statement(program: Term, inputs: Sequence[str], notation: type[Plain]) -> str:
    """One family is written as its density or masses. Any other law is written as `X ~ law`."""
    if sum(1 for _ in program.walk()) > _MOST_NODES:
        raise NoFormula
    law, write = _value(program, (), inputs), notation()
    if name_of(law) == "reading" and (family := _FAMILIES.get(law.args[0].name)):
        names = [argument.name for argument in family.arguments]
        try:
            if not {*names} & {*inputs}:
                letter = next(letter for letter in ("x", "y", "z", "x_0") if letter not in inputs)
                general = statements(laws.family(family, *map(_variable, names)), notation)
                values = write.word(", ").join(map(write.text, law.args[1:-1]))
                return re.sub(r"\bx\b", letter, general) + write.word(", where ") + values
        except (NoFormula, StopIteration):
            pass  # The ends of its range vary.
    return "X" + write.word(" ~ ") + write.text(law)


def _variable(name: str) -> Expr:
    return Function("variable")(Symbol(name), X)


def _value(term: Term, names: tuple[Any, ...], inputs: Sequence[str]) -> Expr:
    primitive, spelling = term.primitive, term.primitive.spelling
    if primitive in (HOLE, STATE, *LOOPS) or spelling == "define":
        raise NoFormula
    if primitive is LINEAR:
        return _value(linear_meaning(term), names, inputs)
    if primitive is LITERAL:
        return bounded(Rational(term.value.numerator, term.value.denominator))
    if primitive in (TIME, INPUT):
        return _variable(written(inputs[term.value]) if primitive is INPUT else "t" + "()" * ("t" in inputs))
    if spelling == "name":
        return names[term.value]
    if spelling == "let":
        return _value(term.args[1], (_value(term.args[0], names, inputs), *names), inputs)
    values = [_value(arg, names, inputs) for arg in term.args]
    if spelling in IF:
        return bounded(Function("if_less" if spelling == "<" else "if_equal")(*values, X))
    if primitive in (PAST, AT, LEVEL, *GUARDS):
        return bounded(Function("reading")(Symbol(spelling), *values, X))
    if isinstance(primitive, Op | Map):
        return calculate(FUNCTION_OF[primitive] if isinstance(primitive, Map) else primitive, *values)
    arguments = zip(primitive.arguments_for(len(values)), values, strict=True)
    named = [
        value
        if primitive.repeats or primitive is HIDDEN or one.slot.type is Type.LAW
        else Function("named")(Symbol(one.name), value)
        for one, value in arguments
    ]
    return bounded(Function("reading")(Symbol(spelling), *named, X))
