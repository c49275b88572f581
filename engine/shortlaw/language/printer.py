"""A term to source text that parses back to the same term."""

from collections.abc import Sequence
from fractions import Fraction

from shortlaw.errors import ProgramError
from shortlaw.language.literals import Decimal, Form, decimal_parts
from shortlaw.language.names import OWN, LabelNames, column_read, writable, written, written_label
from shortlaw.language.needs import input_count
from shortlaw.language.parser import parse
from shortlaw.language.primitives import (
    BY,
    CATEGORICAL,
    DIVIDE,
    EXACTLY,
    INPUT,
    ITERATE,
    LINEAR,
    LITERAL,
    LOOPS,
    MISSING,
    OTHERWISE,
    RECIPROCAL,
    SOFTMAX,
    STATE,
    literal,
    loop_signs,
)
from shortlaw.language.scopes import children
from shortlaw.language.slots import LAW, Slot, Type
from shortlaw.language.terms import Binding, Scope, Term

_CONTROL, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(6)
_INFIX = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "%": _PRODUCT, "^": _POWER}
_LETTERS = {Type.NUMBER: "xyzabcdmnpqrsuvw", Type.LAW: "ABCDEFGH", "function": "fgh", "index": "kji"}
_INDICATORS: dict[tuple[object, ...], str] = {
    ("<", 1, 0): "<",
    ("<", 0, 1): ">=",
    ("==", 1, 0): "==",
    ("==", 0, 1): "!=",
}

_MOST_LISTED = 8
"""A test of size on a label is written as a list of those that pass, unless they are more."""

_Child = tuple[Term, Slot, Scope]


def source(term: Term, inputs: Sequence[str] = (), labels: LabelNames | None = None) -> str:
    """`inputs` are the names of the input columns."""
    inputs, labels = writable(inputs, input_count(term)), dict(labels or {})
    if not any(
        node.primitive in (CATEGORICAL, SOFTMAX) and len(node.args) == len(labels.get(OWN, ()))
        for node in term.walk()
    ):
        labels.pop(OWN, None)  # Without a list of them all, the text could not be read apart from its data.
    return source_with_labels(term, inputs, labels)


def source_with_labels(term: Term, inputs: Sequence[str], labels: LabelNames) -> str:
    """It names every label that it can. The inputs' names must be writable."""
    if term.type is Type.LAW and any(node.primitive.spelling == "define" for node in term.walk()):
        # A function that is never called, or never returns, may need its types spelled out.
        try:
            plain = _Printer(inputs, marks=False, labels=labels).text(term, LAW, (), _CONTROL)
            if parse(plain, holes=True, inputs=inputs, labels=labels) == term:
                return plain
        except ProgramError:
            pass
    return _Printer(inputs, marks=True, labels=labels).text(term, LAW, (), _CONTROL)


def source_within(
    term: Term, slot: Slot, scope: Scope, inputs: Sequence[str], labels: LabelNames | None = None
) -> str:
    """A part of a program, as it reads where it stands. The inputs' names must be writable."""
    return _Printer(inputs, marks=False, labels=labels).text(term, slot, scope, _SUM)


def compared(test: Term, scope: Scope, inputs: Sequence[str], labels: LabelNames) -> tuple[str, str]:
    """The two sides of a test."""
    return _Printer(inputs, marks=False, labels=labels).sides(*list(children(test, scope))[:2])


def heading(term: Term, scope: Scope, inputs: Sequence[str]) -> str:
    """What a `let` defines, as in `x` or `f(x, A)`."""
    (_, _, inner), (_, _, outer) = children(term, scope)
    if term.primitive.spelling == "define":
        return _name(outer, inputs) + _Printer(inputs, marks=False).signature(term, inner)
    return _name(outer, inputs)


def node_label(term: Term, slot: Slot, scope: Scope, inputs: Sequence[str]) -> str:
    """How one node reads without its arguments. The inputs' names must be writable."""
    spelling = term.primitive.spelling
    if term.primitive is LITERAL:
        return number_text(term.value, slot)
    if term.primitive is INPUT:
        return written(inputs[term.value])
    if spelling == "name":
        return _name(scope[term.value :], inputs)
    if spelling in ("let", "define"):
        return "let " + _name(list(children(term, scope))[1][2], inputs)
    if term.primitive is LINEAR:
        return f"linear with {', '.join(as_decimal(factor) or '' for factor in term.value)}"
    if spelling in inputs and not term.args:
        return spelling + "()"
    return "if " + spelling if spelling in ("<", "==") else spelling


def number_text(value: Fraction, slot: Slot) -> str:
    """A literal as people write it: as a fraction where that is how its slot codes it best."""
    if value.denominator in (2, 4, 8, 16, 32) and _is_coded_as_fraction(abs(value), slot):
        return str(value)
    return as_decimal(value) or str(value)


def as_decimal(value: Fraction) -> str | None:
    """The value in decimal digits, with an exponent if it is far from 1; None where `decimal_parts` is."""
    parts = decimal_parts(abs(value))
    if parts is None:
        return None
    digits, exponent = str(parts[0]), parts[1]
    sign, point = "-" * (value < 0), len(digits) + exponent
    if exponent > 4 or point < -3:
        return f"{sign}{digits[0]}.{digits[1:]}".removesuffix(".") + f"e{point - 1}"
    if exponent >= 0:
        return sign + digits + "0" * exponent
    return f"{sign}{digits[:point]}.{digits[point:]}" if point > 0 else f"{sign}0.{'0' * -point}{digits}"


def _is_coded_as_fraction(value: Fraction, slot: Slot) -> bool:
    def cost(key: str, form: Form) -> float:
        bits = form.write(value)
        return float("inf") if bits is None else len(key + bits)

    costs = [(cost(key, form), isinstance(form, Decimal)) for key, form in slot.literals.items()]
    return value < 2 and not min(costs, default=(0, False))[1]


def _name(scope: Scope, inputs: Sequence[str]) -> str:
    """The name of the innermost binding, which differs from every name outside it and from the inputs."""

    def kind(binding: Binding) -> Type | str:
        if binding.parameters:
            return "function"
        return "index" if binding.is_index else binding.type

    letters = _LETTERS[kind(scope[0])]
    lap, place = divmod(sum(kind(binding) == kind(scope[0]) for binding in scope[1:]), len(letters))
    name = letters[place] + (str(lap + 1) if lap else "")
    while name in inputs:
        name += "_"
    return name


class _Printer:
    def __init__(self, inputs: Sequence[str], marks: bool, labels: LabelNames | None = None) -> None:
        self.inputs, self.marks = inputs, marks
        self.labels = {
            column: list(map(written_label, own))
            for column, own in (labels or {}).items()
            if list(own) != list(map(str, range(len(own))))
        }

    def text(self, term: Term, slot: Slot, scope: Scope, at_least: int) -> str:
        """The term, in brackets unless it binds `at_least` this tightly."""
        text, binds = self.bare(term, slot, scope)
        return text if binds >= at_least else f"({text})"

    def bare(self, term: Term, slot: Slot, scope: Scope) -> tuple[str, int]:
        spelling, args = term.primitive.spelling, list(children(term, scope))
        label = node_label(term, slot, scope, self.inputs)
        if term.primitive is LITERAL:
            if "/" in label:
                return label, _PRODUCT
            return label, _SIGNED if term.value < 0 else _ATOM
        if spelling in ("<", "=="):
            left, right = self.sides(*args[:2])
            values = (arg.value if arg.primitive is LITERAL else None for arg in term.args[2:])
            if sign := _INDICATORS.get((spelling, *values)):
                if sign == "==" and term.args[1] == literal(1) and self.has_two_labels(term.args[0]):
                    right = "1"  # By name, this is how the input itself is written.
                return f"({left} {sign} {right})", _ATOM
            yes, no = (self.text(*arg, _CONTROL) for arg in args[2:])
            labels = self.labels_of(column_read(term.args[0]))
            if spelling == "<" and right in labels[1 : _MOST_LISTED + 1]:
                spelling, right = "in", f"{{{', '.join(labels[: labels.index(right)])}}}"
            return f"if {left} {spelling} {right} then {yes} else {no}", _CONTROL
        if spelling in ("let", "define"):
            if spelling == "define":
                label += self.signature(term, args[0][2])
            return f"{label} = {self.text(*args[0], _CONTROL)} in {self.text(*args[1], _CONTROL)}", _CONTROL
        if term.primitive is RECIPROCAL:
            return _quotient("1", self.text(*args[0], _SIGNED)), _PRODUCT
        if spelling == "-" and len(args) == 1:
            return "-" + self.text(*args[0], _POWER), _SIGNED
        if spelling in _INFIX:
            binds = _INFIX[spelling]
            left = self.text(*args[0], _ATOM if binds == _POWER else binds)
            right = self.text(*args[1], _SIGNED if binds == _POWER else binds + 1)
            return _quotient(left, right) if term.primitive is DIVIDE else f"{left} {spelling} {right}", binds
        if self.has_two_labels(term):
            return f"({label} == {self.labels[term.value][1]})", _ATOM
        if term.primitive is LINEAR:
            return f"linear({self.linear(term, args)})", _ATOM
        return f"{label}({', '.join(self.arguments(term, args))})" if args else label, _ATOM

    def has_two_labels(self, term: Term) -> bool:
        return term.primitive is INPUT and len(self.labels.get(term.value, ())) == 2

    def labels_of(self, column: int | None) -> list[str]:
        return [] if column is None else self.labels.get(column, [])

    def as_label(self, child: _Child, column: int | None, at_least: int) -> str:
        """Where it is a label that counts, and not its number: a column, or one of this column's labels."""
        term, labels = child[0], self.labels_of(column)
        if term.primitive is LITERAL and term.value.denominator == 1 and 0 <= term.value < len(labels):
            return labels[int(term.value)]
        if term.primitive is BY and labels:
            return f"by({', '.join(self.entries(term, list(children(term, child[2])), column))})"
        if term.primitive is OTHERWISE and self.labels_of(own := column_read(term)):
            read, stand_in = (self.as_label(one, own, _CONTROL) for one in children(term, child[2]))
            return f"otherwise({read}, {stand_in})"
        return node_label(*child, self.inputs) if term.primitive is INPUT else self.text(*child, at_least)

    def sides(self, left: _Child, right: _Child) -> tuple[str, str]:
        first = self.as_label(left, column_read(right[0]), _SUM)
        return first, self.as_label(right, column_read(left[0]), _SUM)

    def arguments(self, term: Term, args: list[_Child]) -> list[str]:
        primitive = term.primitive
        if primitive in LOOPS:
            return self.loop(term, args)
        if primitive is STATE:
            start, update = (self.text(*arg, _CONTROL) for arg in args)
            return [f"{_name(args[1][2], self.inputs)} = {start}", update]
        if primitive is MISSING:  # No label matters to it.
            return [_Printer(self.inputs, self.marks).text(*args[0], _CONTROL)]
        if primitive is EXACTLY:
            return [self.as_label(args[0], OWN, _CONTROL)]
        return self.entries(term, args)

    def entries(self, term: Term, args: list[_Child], column: int | None = None) -> list[str]:
        """With a label before each, if they stand for those. They may be labels of this column themselves."""
        first, keys = [], self.labels_of(OWN if term.primitive in (CATEGORICAL, SOFTMAX) else None)
        if term.primitive.spelling == "by":
            first, keys = [self.as_label(args[0], None, _CONTROL)], self.labels_of(column_read(term.args[0]))
        texts = []
        for arg in args[len(first) :]:  # A comprehension would take a further frame for each level.
            texts.append(
                self.text(*arg, _CONTROL) if column is None else self.as_label(arg, column, _CONTROL)
            )
        return first + (list(map("{}: {}".format, keys, texts)) if len(keys) == len(texts) else texts)

    def loop(self, term: Term, args: list[_Child]) -> list[str]:
        starts, inner = args[: term.primitive is ITERATE], args[-1][2]
        (bound, *body), (sign, test) = args[len(starts) :], loop_signs(term.primitive)
        return [
            *(f"{_name(inner[1:], self.inputs)} = {self.text(*start, _CONTROL)}" for start in starts),
            f"{_name(inner, self.inputs)} {sign} {self.text(*bound, _SUM)}",
            f" {test} ".join(self.sides(*body)) if test else self.text(*body[0], _CONTROL),
        ]

    def linear(self, term: Term, args: list[_Child]) -> str:
        text = "".join(
            f" {'-' if factor < 0 else '+'} {as_decimal(abs(factor))} * {self.text(*arg, _POWER)}"
            for factor, arg in zip(term.value, args[1:], strict=True)
        )
        if term.args[0] == literal(0):
            return ("-" if term.value[0] < 0 else "") + text[len(" + ") :]
        return self.text(*args[0], _SIGNED) + text

    def signature(self, term: Term, inner: Scope) -> str:
        def mark(binding: Binding) -> str:
            return f": {binding.type.value}" if self.marks else ""

        count = len(term.value)
        parameters = [
            _name(inner[index:], self.inputs) + mark(inner[index]) for index in reversed(range(count))
        ]
        return f"({', '.join(parameters)}){mark(inner[count])}"


def _quotient(left: str, right: str) -> str:
    """Two bare integers around a stroke would be read as one literal."""
    if left.lstrip("-").isdigit() and right.lstrip("-").isdigit() and right != "0":
        right = f"({right})"
    return f"{left} / {right}"
