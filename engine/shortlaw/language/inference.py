"""Which names in a syntax tree stand for Laws. The rest are Numbers."""

from collections.abc import Container
from typing import Any

from lark import Token, Tree

from shortlaw.language.ops import MAPS
from shortlaw.language.primitives import DIGIT, FILTERS, GARCH, HIDDEN, LAWS, LEARNED, LOOPS, STATE
from shortlaw.language.syntax import Syntax

_ALWAYS_LAWS = {
    row.spelling: row for row in (*LAWS, DIGIT, *LEARNED, *FILTERS, GARCH, HIDDEN) if row not in MAPS
}
_LOOP_WORDS = {row.spelling for row in (*LOOPS, STATE)}

# A name in scope is the token that bound it, with the tokens of its parameters if it is a function.
_Names = dict[str, tuple[Token, list[Token]]]


def law_names(tree: Syntax, inputs: Container[str] = ()) -> set[int | None]:
    """Where, in the text, the names that stand for Laws are bound.

    A name is a Law if it is marked so, or a Law flows into it. Only a function that never reaches a value
    gives no such evidence; it is a Law if it is called where one is needed.
    """
    inference = _Inference(inputs)
    for needs_law in (None, True):
        known = -1
        while known != len(inference.laws):
            known = len(inference.laws)
            inference.is_law(tree, {}, needs_law)
    return inference.laws


class _Inference:
    def __init__(self, inputs: Container[str]) -> None:
        self.inputs = inputs
        self.laws: set[int | None] = set()
        self.marked: set[int | None] = set()

    def note(self, name: Token, is_law: bool | None) -> bool:
        if is_law and name.start_pos not in self.marked:
            self.laws.add(name.start_pos)
        return name.start_pos in self.laws

    def mark(self, name: Token, type_: Token | None) -> None:
        if type_ is not None:
            self.note(name, type_ == "Law")
            self.marked.add(name.start_pos)

    def is_law(self, tree: Syntax, names: _Names, needed: bool | None) -> bool:
        """`needed` says whether a Law must stand here. It is None on the pass that ignores such needs."""
        while tree.data == "group":
            tree = tree.children[0]
        parts: list[Any] = tree.children
        free = None if needed is None else False
        if tree.data == "branch":
            for compared in (parts[0], parts[2]):
                self.is_law(compared, names, free)
            return self.is_law(parts[3], names, needed) | self.is_law(parts[4], names, needed)
        if tree.data == "among":
            return self.is_law(parts[-2], names, needed) | self.is_law(parts[-1], names, needed)
        if tree.data in ("indicator", "test", "start"):
            for part in parts:
                if isinstance(part, Tree):
                    self.is_law(part, names, free)
            return False
        if tree.data == "let":
            self.note(parts[0], self.is_law(parts[1], names, free))
            return self.is_law(parts[2], {**names, parts[0]: (parts[0], [])}, needed)
        if tree.data == "define":
            return self._define(parts, names, needed)
        operands = [part for part in parts if isinstance(part, Tree)]
        word = parts[0] if tree.data in ("name", "call") else ""
        if word in names:
            binder, parameters = names[word]
            for parameter, operand in zip(parameters, operands, strict=False):
                self.note(parameter, self.is_law(operand, names, free))
            return self.note(binder, bool(parameters) and needed)
        if word == "some" and operands:
            return True
        if word in _LOOP_WORDS:  # What it binds is a Number, and may hide a Law.
            bound: list[Any] = [one.children[0] for one in operands[:2] if one.data in ("test", "start")]
            tokens: list[Any] = [
                one if isinstance(one, Token) else one.children[0] for one in bound if _is_name(one)
            ]
            names = names | {token: (token, []) for token in tokens}
        if word in _ALWAYS_LAWS and (tree.data == "call" or word not in self.inputs):
            for argument, operand in zip(
                _ALWAYS_LAWS[word].arguments_for(len(operands)), operands, strict=False
            ):
                self.is_law(operand, names, None if needed is None else argument.slot.name == "law")
            return True
        found = False
        for operand in operands:
            found |= self.is_law(operand, names, free)
        return found

    def _define(self, parts: list[Any], names: _Names, needed: bool | None) -> bool:
        name, parameter_list, result, body, rest = parts
        self.mark(name, result)
        for parameter in parameter_list.children:
            self.mark(*parameter.children)
        parameters = [parameter.children[0] for parameter in parameter_list.children]
        outer = {**names, name: (name, parameters)}
        inner = {**outer, **{parameter: (parameter, []) for parameter in parameters}}
        self.note(name, self.is_law(body, inner, None if needed is None else name.start_pos in self.laws))
        return self.is_law(rest, outer, needed)


def _is_name(part: Any) -> bool:
    return isinstance(part, Token) or part.data == "name"
