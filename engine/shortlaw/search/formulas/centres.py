"""The formula at the centre of a law, and Number terms as instructions for the compiled loops."""

from fractions import Fraction

import numpy as np

from shortlaw.language.ops import FUNCTION_OF, Map
from shortlaw.language.primitives import HOLE, IF, INPUT, LITERAL, MIX, PAST, TIME, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas import passes, regress
from shortlaw.search.formulas.forms import Variable
from shortlaw.search.formulas.spelling import ADD, MULTIPLY, POWER
from shortlaw.search.formulas.tables import FUNCTIONS, Instructions
from shortlaw.search.formulas.targets import Frame
from shortlaw.search.guided.lifting import value_of

_OPS = FUNCTIONS | {"add": passes.ADD, "multiply": passes.MULTIPLY, "power": passes.POWER}


def centre(law: Term) -> Term | None:
    """A Number near the middle of the law's draws."""
    primitive, name = law.primitive, law.primitive.name
    if law.type is Type.NUMBER:
        return law
    if isinstance(primitive, Map) or primitive.spelling in IF:
        args = [centre(arg) for arg in law.args]
        outer = FUNCTION_OF[primitive] if isinstance(primitive, Map) else IF[primitive.spelling][Type.NUMBER]
        return None if None in args else outer(*filter(None, args))
    if name in ("gamma", "binomial"):
        return MULTIPLY(*law.args)
    if name in ("poisson", "exponential", "bernoulli", "weibull"):
        return law.args[-1]
    laws = [arg for arg in law.args if arg.type is Type.LAW]
    if laws and primitive.spelling not in ("let", "define"):
        return centre(max(laws, key=lambda one: sum(1 for _ in one.walk())) if primitive is MIX else laws[0])
    places = [place for place, argument in enumerate(primitive.arguments) if argument.role is Role.LOCATION]
    if len(places) == 2:
        return MULTIPLY(literal(Fraction(1, 2)), ADD(*(law.args[place] for place in places)))
    return law.args[places[0]] if len(places) == 1 else None


class Unsupported(Exception):
    """The compiled loops have no instruction for this term."""


class TermTable(Instructions):
    def __init__(self, term: Term, frame: Frame) -> None:
        super().__init__()
        self.frame = frame
        self.holes: dict[int, Term] = {}
        """By their place among the rows."""
        self._place(term)
        self.code = np.array(self.rows, float)

    def _place(self, term: Term) -> int:
        primitive, args, name = term.primitive, term.args, term.primitive.name
        if primitive is HOLE:
            self.holes[len(self.rows)] = term
            return self._emit(passes.PARAMETER, value_of(term) or 0.0, 0, 0)
        if HOLE not in (node.primitive for node in term.walk()) and (number := value_of(term)) is not None:
            return self._emit(passes.CONSTANT, number, 0, 0)
        if variable := _variable(term):
            self.lag = max(self.lag, variable.number * (primitive is PAST))
            return self._emit(passes.VARIABLE, self.frame.column_of(variable), 0, 0)
        if name in _OPS:
            return self._emit(_OPS[name], *map(self._place, args))
        if primitive.spelling in IF:
            holds = self._emit(
                passes.LESS if primitive.spelling == "<" else passes.EQUAL, *map(self._place, args[:2])
            )
            return self._emit(passes.SELECT, holds, *map(self._place, args[2:]))
        minus = literal(-1)
        match name:
            case "subtract":
                return self._place(ADD(args[0], MULTIPLY(minus, args[1])))
            case "divide":
                return self._place(MULTIPLY(args[0], POWER(args[1], minus)))
            case "negate":
                return self._place(MULTIPLY(minus, args[0]))
            case "reciprocal" | "sqrt":
                return self._place(
                    POWER(args[0], minus if name == "reciprocal" else literal(minus.value / -2))
                )
        raise Unsupported


def _variable(term: Term) -> Variable | None:
    if term.primitive in (INPUT, TIME):
        return Variable("input", term.value) if term.primitive is INPUT else Variable("t")
    is_cycle = term.primitive.name == "modulo" and term.args[0].primitive is TIME
    if (
        (is_cycle or term.primitive is PAST)
        and term.args[-1].primitive is LITERAL
        and term.args[-1].value >= 1
    ):
        return Variable("cycle" if is_cycle else "past", int(min(term.args[-1].value, 10**9)))
    return None


def term_values(term: Term, frame: Frame) -> Floats | None:
    try:
        code = TermTable(term, frame).code
    except Unsupported:
        return None
    return np.asarray(regress.examine(code, frame.target("additive").arrays, frame.counts, False)[0][-1])
