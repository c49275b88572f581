"""What one word, sign, number or label of source text stands for."""

import json
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any

from lark import Token, Tree

from shortlaw.errors import ProgramError
from shortlaw.language.codec import MAX_INPUTS
from shortlaw.language.labelling import Labelling
from shortlaw.language.literals import MAX_DIGITS
from shortlaw.language.names import LabelNames, nearly, writable, written
from shortlaw.language.ops import OPS, Op
from shortlaw.language.primitives import (
    AT,
    BY,
    BY_LAW,
    CTW,
    DIGIT,
    DIRICHLET,
    GUARDS,
    HIDDEN,
    KT,
    LAWS,
    LINEAR,
    LOOPS,
    NAME,
    PAST,
    STATEFUL,
    TIME,
    input_at,
    literal,
)
from shortlaw.language.slots import Type
from shortlaw.language.syntax import Syntax, error_at, suggestion
from shortlaw.language.terms import Binding, Primitive, Term

Names = tuple[tuple[str, Binding], ...]
"""A scope, with the word for each of its names."""

BY_SPELLING: dict[str, list[Primitive]] = defaultdict(list)
for _row in (
    *(*OPS, *LAWS, TIME, PAST, AT, *GUARDS, LINEAR, BY, BY_LAW, *LOOPS),
    *(DIGIT, KT, CTW, DIRICHLET, *STATEFUL),
):
    BY_SPELLING[_row.spelling].append(_row)
_OTHER_NAMES = {
    "gaussian": "normal(mean, sd)",
    "lognormal": "exp(normal(mean, sd))",
    "ln": "log",
    "mixture": "mix",
    "arcsin": "asin",
    "arctan": "atan",
    "expit": "sigmoid",
}
_FOR_TWO_LAWS = {
    "max": "For the larger of two draws from A, write largest(2, A).",
    "min": "For the smaller of two draws from A, write smallest(2, A).",
}


class Resolver:
    """It looks words up, checks types and places errors. `laws` is what `law_names` found."""

    most_inputs = MAX_INPUTS

    def __init__(
        self,
        text: str,
        laws: set[int | None],
        holes: bool = False,
        inputs: Sequence[str] = (),
        is_open: bool = False,
        labels: LabelNames | None = None,
    ) -> None:
        self.text, self.laws, self.holes = text, laws, holes
        self.inputs, self.is_open = list(inputs), is_open
        self.labelling = Labelling(labels)

    def error(self, place: Syntax | Token, message: str) -> ProgramError:
        offset = place.meta.start_pos if isinstance(place, Tree) else place.start_pos
        return error_at(self.text, offset or 0, message)

    def type_of(self, name: Token, mark: Token | None = None) -> Type:
        if mark is not None and mark not in ("Law", "Number"):
            raise self.error(mark, "the two types are `Number` and `Law`.")
        return Type.LAW if name.start_pos in self.laws else Type.NUMBER

    def checked(self, type_: Type, term: Term, tree: Syntax, what: str) -> Term:
        if term.type is not type_:
            hint = " For a value that is certain, write exactly(...)." if type_ is Type.LAW else ""
            raise self.error(tree, f"{what} must be a {type_.value}, but this is a {term.type.value}.{hint}")
        return term

    def is_built_in(self, word: str) -> bool:
        """A column hides a built-in name. `t()`, `pi()` and `max(x, y)` still reach those."""
        rows = BY_SPELLING.get(word, [])
        may_be_column = self.is_open or nearly(word, self.inputs) is not None
        return bool(rows) and word not in self.inputs and not (may_be_column and rows[0].arguments)

    def column(self, token: Token, name: str, names: Names) -> Term:
        place = self.inputs.index(name) if name in self.inputs else nearly(name, self.inputs)
        if self.is_open and name not in self.inputs:
            place = len(self.inputs)
            self.inputs.append(str(name))
        if place is None:
            raise self.unknown(token, names)
        if place >= self.most_inputs:
            raise self.error(token, f"a program may read only the first {MAX_INPUTS:,} inputs.")
        return input_at(place)

    def number(self, token: Token) -> Term:
        digits, _, exponent = token.lower().partition("e")
        # `Decimal` itself refuses a vast exponent, so the text is measured first.
        if len(digits) + len(exponent) > 2 * MAX_DIGITS or len(exponent.lstrip("+-0")) > 6:
            raise self.too_long(token)
        value = Decimal(token)
        if max(len(value.as_tuple().digits) - 1, abs(value.adjusted())) > MAX_DIGITS:
            raise self.too_long(token)
        return literal(Fraction(value))

    def too_long(self, token: Token) -> ProgramError:
        return self.error(token, f"a number may have at most {MAX_DIGITS:,} digits, or that exponent.")

    def label(self, token: Any) -> str:
        try:
            return str(json.loads(token, strict=False))
        except ValueError:
            raise self.error(token, "a backslash in a label must be doubled.") from None

    def use(self, word: Token, index: int, binding: Binding, args: list[Term], trees: list[Syntax]) -> Term:
        if len(args) != len(binding.parameters):
            raise self.error(word, f"`{word}` takes {len(binding.parameters)} argument(s), not {len(args)}.")
        for type_, arg, tree in zip(binding.parameters, args, trees, strict=True):
            self.checked(type_, arg, tree, f"this argument of `{word}`")
        return Term(NAME[binding.type], tuple(args), index)

    def apply(self, word: Token, args: list[Term], trees: list[Syntax]) -> Term:
        spelled = BY_SPELLING["^" if word == "**" else word]
        rows = [row for row in spelled if row.takes(len(args))]
        if not rows:
            usage = spelled[0].signature()
            if spelled[0] is HIDDEN:
                usage += ", or with k - 1 probabilities after each of k laws"
            raise self.error(word, f"`{word}` is written {usage}, but has {len(args)} argument(s) here.")
        is_symmetric = isinstance(rows[0], Op) and rows[0].is_symmetric
        for row, ordered in product(rows, [args, args[::-1]] if is_symmetric else [args]):
            if [a.slot.type for a in row.arguments_for(len(args))] == [arg.type for arg in ordered]:
                return Term(row, tuple(ordered))
        if word.type == "NAME" and not is_symmetric:
            for argument, arg, tree in zip(rows[0].arguments_for(len(args)), args, trees, strict=True):
                self.checked(argument.slot.type, arg, tree, f"`{argument.name}` in {rows[0].signature()}")
        if args[0].type is args[1].type:
            hint = _FOR_TWO_LAWS.get(word, "To blend them, write mix(p, A, B).")
            raise self.error(word, f"`{word}` cannot join two Laws. {hint}")
        raise self.error(word, f"`{word}` cannot have a Law on its right.")

    def unknown(self, word: Token, names: Names) -> ProgramError:
        known = [*filter(str.isidentifier, BY_SPELLING), *dict(names), *self.inputs, "let", "if", "some"]
        other = _OTHER_NAMES.get(word.lower())
        hint = f" Did you mean `{other}`?" if other else suggestion(word, known)
        if self.inputs:
            hint += f" The inputs are {', '.join(map(written, self.inputs[:20]))}."
        elif not other and not self.text[word.end_pos or 0 :].lstrip().startswith("("):
            hint += " To read a column, name it in --given."
        return self.error(word, f"there is no `{writable([word.strip('`')])[0][:30]}`.{hint}")
