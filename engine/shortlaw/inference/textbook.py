"""A fitted law as a textbook would write it: by its usual name, with named arguments and tidy formulas."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from shortlaw.fit.hosts import BERNOULLI, EXP_OF_NUMBER, LOG, SIGMOID
from shortlaw.fit.models import ADD, EXP, MULTIPLY, inlined, lone_argument, rewritten, value_of, with_arg
from shortlaw.fit.sums import total
from shortlaw.language.families import Family
from shortlaw.language.literals import decimal_parts
from shortlaw.language.names import OWN, LabelNames, writable, written, written_label
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.primitives import (
    CATEGORICAL,
    DIVIDE,
    EXACTLY,
    LITERAL,
    MIX,
    NEGATE,
    SHIFT,
    SOFTMAX,
    STRETCH,
    SUBTRACT,
    literal,
)
from shortlaw.language.printer import compared, source_within
from shortlaw.language.ratios import tidied
from shortlaw.language.slots import REAL, Type
from shortlaw.language.terms import Role, Term

_FEWEST_DIGITS = 3
"""Significant ones, for a constant that tidying works out. It gets more if the program's own have more."""
_LOG_LAWS = {
    "normal": ("lognormal", "meanlog", "sdlog"),
    "logistic": ("loglogistic", "log median", "scale"),
    "student": ("log-t", "df", "log median", "scale"),
}

Piece = str | Term
"""Words and signs as they are shown, or a Number."""


class Reading(NamedTuple):
    pieces: tuple[Piece, ...]
    inputs: tuple[str, ...]
    labels: LabelNames

    def __str__(self) -> str:
        texts = (
            one if isinstance(one, str) else source_within(one, REAL, (), self.inputs, self.labels)
            for one in self.pieces
        )
        return "".join(texts)


def reading(program: Term, column: str | None, inputs: Sequence[str], labels: LabelNames) -> Reading:
    names, subject = writable(inputs), written(writable([column or "y"])[0])
    if has_loop(program) or any(term.primitive.spelling == "define" for term in program.walk()):
        return Reading((subject, " ~ ", program), names, labels)
    law, writer = inlined(program), _Writer(program, names, labels)
    if law.primitive is EXACTLY:
        return Reading((subject, " = ", *writer.value(law.args[0])), names, labels)
    if (chance := _chance_of_second(law)) and (varies(law) or OWN in labels):
        return Reading((f"P({subject} = {writer.label(1)}) = ", writer.number(chance)), names, labels)
    return Reading((subject, " ~ ", *writer.law(law)), names, labels)


def _chance_of_second(law: Term) -> Term | None:
    if law.primitive is BERNOULLI:
        return law.args[0]
    if law.primitive not in (SOFTMAX, CATEGORICAL) or len(law.args) != 2:
        return None
    if law.primitive is SOFTMAX:
        return SIGMOID(SUBTRACT(*law.args[::-1]))
    if any(arg.primitive is EXP_OF_NUMBER for arg in law.args):
        return SIGMOID(SUBTRACT(*(_log(arg) for arg in law.args[::-1])))
    return DIVIDE(law.args[1], ADD(*law.args))


def _log(term: Term) -> Term:
    return term.args[0] if term.primitive is EXP_OF_NUMBER else LOG(term)


def _absorbed(law: Term) -> Term:
    """With a shift or a factor taken into the law's own location and scale."""
    if law.primitive.name == "shift_down":
        law = SHIFT(NEGATE(law.args[1]), law.args[0])
    if law.primitive not in (SHIFT, STRETCH):
        return law
    number, inner = law.args[0], _absorbed(law.args[1])
    location, scale = (lone_argument(inner, role) for role in (Role.LOCATION, Role.SCALE))
    if law.primitive is SHIFT and location is not None:
        return with_arg(inner, location, ADD(inner.args[location], number))
    if (
        law.primitive is STRETCH
        and inner.primitive is EXP
        and (moved := _absorbed(SHIFT(_log(number), inner.args[0]))).primitive is not SHIFT
    ):
        return EXP(moved)
    if law.primitive is STRETCH and scale is not None and location is None:
        return with_arg(inner, scale, MULTIPLY(inner.args[scale], number))
    return law.primitive(number, inner)


class _Writer:
    def __init__(self, program: Term, inputs: Sequence[str], labels: LabelNames) -> None:
        self.inputs, self.labels = inputs, labels
        decimals = (decimal_parts(term.value) for term in program.walk() if term.primitive is LITERAL)
        self.digits = max([_FEWEST_DIGITS, *(len(str(abs(parts[0]))) for parts in decimals if parts)])

    def rounded(self, value: Fraction) -> Fraction:
        """To no more digits than the fit gave. A simple fraction stays."""
        if value.denominator < 10 or not 1e-300 < abs(value) < 1e300 or self.digits > 15:
            return value
        return Fraction(f"{float(value):.{self.digits}g}")

    def number(self, term: Term) -> Term:
        def folded(part: Term) -> Term | None:
            if part.primitive is not LOG or part.args[0].primitive is not LITERAL:
                return None
            value = value_of(part) or 0.0
            return literal(Fraction(value)) if math.isfinite(value) else None

        return tidied(rewritten(term, folded), self.rounded)

    def label(self, number: int) -> str:
        own = self.labels.get(OWN, ())
        return written_label(own[number]) if number < len(own) else str(number)

    def value(self, term: Term) -> list[Piece]:
        is_label = (
            OWN in self.labels and term.primitive is LITERAL and term.value in range(len(self.labels[OWN]))
        )
        return [self.label(int(term.value)) if is_label else self.number(term)]

    def law(self, term: Term) -> list[Piece]:
        term = _absorbed(term)
        primitive, args = term.primitive, term.args
        if primitive.spelling in ("<", "=="):
            left, right = compared(term, (), self.inputs, self.labels)
            return [*self.law(args[2]), f" if {left} {primitive.spelling} {right}, else ", *self.law(args[3])]
        if primitive is EXACTLY:
            return ["exactly ", *self.value(args[0])]
        if primitive is MIX:
            return self.call(
                "mixture", [[self.number(weight), " of ", *self.operand(law)] for weight, law in _parts(term)]
            )
        if primitive in (CATEGORICAL, SOFTMAX):
            shares = [
                DIVIDE(arg, total(args)) if primitive is CATEGORICAL and not varies(term) else arg
                for arg in args
            ]
            return self.call(
                primitive.spelling, [[f"{self.label(k)}: ", self.number(one)] for k, one in enumerate(shares)]
            )
        if primitive is BERNOULLI and OWN in self.labels:
            return [f"{self.label(1)} with chance ", self.number(args[0])]
        if primitive is EXP and (names := _LOG_LAWS.get((inner := _absorbed(args[0])).primitive.name)):
            return self.named(names[0], names[1:], inner.args)
        if primitive.name == "negbinomial":
            return self.named("negbinomial", ("mean", "size"), (_mean_failures(*args), args[0]))
        if isinstance(primitive, Family):
            return self.named(primitive.name, [argument.name for argument in primitive.arguments], args)
        if primitive.spelling[0].isalpha():
            inside = list(map(self.part, args))
            return self.call(primitive.spelling, inside) if args else [primitive.spelling]
        sides = [self.operand(arg, primitive is SHIFT) for arg in args]
        return (
            [*sides[0], f" {primitive.spelling} ", *sides[1]] if args[1:] else [primitive.spelling, *sides[0]]
        )

    def part(self, term: Term) -> list[Piece]:
        return self.law(term) if term.type is Type.LAW else [self.number(term)]

    def operand(self, term: Term, is_added: bool = False) -> list[Piece]:
        inner = _absorbed(term) if term.type is Type.LAW else self.number(term)
        pieces = self.part(term)
        is_plain = (
            inner.primitive.spelling[:1].isalpha()
            or inner.primitive is LITERAL
            or (is_added and term.type is Type.NUMBER)
        )
        return pieces if is_plain else ["(", *pieces, ")"]

    def named(self, name: str, keys: Sequence[str], args: Sequence[Term]) -> list[Piece]:
        return self.call(name, [[f"{key} = ", self.number(arg)] for key, arg in zip(keys, args, strict=True)])

    def call(self, name: str, arguments: list[list[Piece]]) -> list[Piece]:
        return [name + "(", *[piece for one in arguments for piece in (", ", *one)][1:], ")"]


def _parts(law: Term) -> Iterator[tuple[Term, Term]]:
    """Of a mixture, each with its whole weight."""
    for weight, side in zip((law.args[0], SUBTRACT(literal(1), law.args[0])), law.args[1:], strict=True):
        inner = _parts(side) if side.primitive is MIX else [(literal(1), side)]
        yield from ((MULTIPLY(weight, own), part) for own, part in inner)


def _mean_failures(r: Term, p: Term) -> Term:
    if p.primitive is SIGMOID:
        return EXP_OF_NUMBER(SUBTRACT(_log(r), p.args[0]))
    return DIVIDE(MULTIPLY(r, SUBTRACT(literal(1), p)), p)
