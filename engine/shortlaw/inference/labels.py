"""Names for the constants of a program, by what each does."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import isqrt

from shortlaw.fit.models import Parameter, with_literals
from shortlaw.language.primitives import HIDDEN, HOLE, IF, LEVEL
from shortlaw.language.printer import source
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term

_LONGEST_TEXT = 30
# By operator: what its left operand does, and its right.
_ROLES_IN_A_MAP = {"*": ("factor", "factor"), "/": ("numerator", "divisor"), "^": ("power", "power")}
_ROLES_IN_A_FORMULA = {
    "+": ("constant beside", "constant beside"),
    "-": ("constant beside", "constant beside"),
    "*": ("factor of", "factor of"),
    "/": ("numerator over", "divisor of"),
    "^": ("base of", "exponent of"),
}


def argument_name(term: Term, place: int) -> str:
    """Those that repeat are numbered from 0."""
    if term.primitive is HIDDEN:
        state, other = divmod(place, isqrt(len(term.args)))
        return f"state {state + 1}" + f" to {other + (other > state)}" * (other > 0)
    own = term.primitive.arguments
    last = len(own) - 1
    return f"{own[last].name}{place - last}" if term.primitive.repeats and place >= last else own[place].name


def formula_labels(
    model: Term, numbers: dict[Parameter, Fraction], names: Sequence[str]
) -> dict[Parameter, str]:
    rough = {parameter: Fraction(f"{float(number):.3g}") for parameter, number in numbers.items()}

    def text(part: Term) -> str:
        shown = source(with_literals(part, rough), list(names))
        return shown if len(shown) <= _LONGEST_TEXT else shown[: _LONGEST_TEXT - 3] + "..."

    return dict(reversed(list(_labels(model, text))))  # The first use names a parameter.


def _labels(term: Term, text: Callable[[Term], str], where: str = "") -> Iterator[tuple[Parameter, str]]:
    """A name for each parameter, from the part of the formula that it acts on and the tests above it."""
    spelling, args = term.primitive.spelling, term.args
    for place, arg in enumerate(args):
        side = where
        if spelling in IF and place > 1:
            side += f" {'if' if place == 2 else 'unless'} {text(args[0])} {spelling} {text(args[1])}"
        if arg.primitive is HOLE:
            yield arg.value, _role(term, place, text) + side
        else:
            yield from _labels(arg, text, side)


def _role(term: Term, place: int, text: Callable[[Term], str]) -> str:
    spelling = term.primitive.spelling
    if spelling in IF:
        return "threshold" if spelling == "<" and place < 2 else "value"
    if (term.type is Type.LAW and spelling[0].isalpha()) or term.primitive is LEVEL:
        return f"{spelling} {argument_name(term, place)}"
    if term.type is Type.LAW:
        return _ROLES_IN_A_MAP.get(spelling, ("shift", "shift"))[place]
    if spelling in _ROLES_IN_A_FORMULA and len(term.args) == 2:
        return f"{_ROLES_IN_A_FORMULA[spelling][place]} {text(term.args[1 - place])}"
    return "value"
