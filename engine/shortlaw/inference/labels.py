"""Names for the constants of a program, by what each does."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import isqrt

from shortlaw.fit.missing import unguarded
from shortlaw.fit.models import ADD, MULTIPLY, Parameter, with_literals
from shortlaw.language.names import OWN, LabelNames, column_read, writable, written_label
from shortlaw.language.needs import input_count, varies
from shortlaw.language.primitives import BY, CATEGORICAL, HIDDEN, HOLE, IF, LEVEL, NEGATE, SOFTMAX, SUBTRACT
from shortlaw.language.printer import compared, source
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term

_LONGEST_TEXT = 40
"""In characters, of a formula within a name."""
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
    model: Term, numbers: dict[Parameter, Fraction], names: Sequence[str], labels: LabelNames
) -> dict[Parameter, str]:
    rough = {parameter: Fraction(f"{float(number):.3g}") for parameter, number in numbers.items()}
    found = _Namer(rough, writable(names, input_count(model)), labels).names(model, "", is_outermost=False)
    return dict(reversed(list(found)))  # The first use names a parameter.


class _Namer:
    def __init__(self, numbers: dict[Parameter, Fraction], inputs: Sequence[str], labels: LabelNames) -> None:
        self.numbers, self.inputs, self.labels = numbers, inputs, labels

    def text(self, part: Term) -> str:
        shown = source(with_literals(unguarded(part), self.numbers), self.inputs, self.labels)
        return shown if len(shown) <= _LONGEST_TEXT else shown[: _LONGEST_TEXT - 3] + "..."

    def label(self, column: int | None, number: int) -> str:
        own = () if column is None else self.labels.get(column, ())
        return written_label(own[number]) if number < len(own) else str(number)

    def names(self, term: Term, where: str, is_outermost: bool) -> Iterator[tuple[Parameter, str]]:
        """From the part of the formula that each acts on, and the tests and labels above it.

        `is_outermost` says that only sums and links lie between the term and its law.
        """
        primitive, args = term.primitive, term.args
        is_outermost = term.type is Type.LAW or (
            is_outermost and primitive.name in ("add", "subtract", "exp", "sigmoid")
        )
        for place, arg in enumerate(args):
            side, is_taken = where, primitive in (SUBTRACT, NEGATE) and place == len(args) - 1
            if primitive.spelling in IF and place > 1:
                left, right = compared(
                    with_literals(unguarded(term), self.numbers), (), self.inputs, self.labels
                )
                side += f" {'if' if place == 2 else 'unless'} {left} {primitive.spelling} {right}"
            elif primitive in (SOFTMAX, CATEGORICAL) and (OWN in self.labels or varies(arg)):
                side += f" for {self.label(OWN, place)}"
            if arg.primitive is HOLE:
                is_level = is_outermost and primitive in (ADD, SUBTRACT) and not is_taken
                yield arg.value, ("intercept" if is_level else self.role(term, place)) + side
            elif is_taken and arg.primitive is MULTIPLY and arg.args[0].primitive is HOLE:
                rest = self.text(arg.args[1])
                rest = f"({rest})" if arg.args[1].primitive in (ADD, SUBTRACT) else rest
                yield arg.args[0].value, f"factor of -{rest}{side}"
                yield from self.names(arg.args[1], side, False)
            else:
                yield from self.names(arg, side, is_outermost and not is_taken)

    def role(self, term: Term, place: int) -> str:
        spelling = term.primitive.spelling
        if term.primitive is BY:
            index = term.args[0]
            return f"value where {self.text(index)} is {self.label(column_read(index), place - 1)}"
        if spelling in IF:
            return "threshold" if spelling == "<" and place < 2 else "value"
        if term.primitive in (SOFTMAX, CATEGORICAL) and OWN in self.labels:
            return "score" if term.primitive is SOFTMAX else "weight"
        if (term.type is Type.LAW and spelling[0].isalpha()) or term.primitive is LEVEL:
            return f"{spelling} {argument_name(term, place)}"
        if term.type is Type.LAW:
            return _ROLES_IN_A_MAP.get(spelling, ("shift", "shift"))[place]
        if spelling in _ROLES_IN_A_FORMULA and len(term.args) == 2:
            return f"{_ROLES_IN_A_FORMULA[spelling][place]} {self.text(term.args[1 - place])}"
        return "value"
