"""Source text to a well-typed term."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import inf
from typing import Any

from lark import Token, Tree

from shortlaw.language.inference import law_names
from shortlaw.language.labelling import UnknownLabel
from shortlaw.language.linear import FEWEST_TERMS, MOST_TERMS
from shortlaw.language.literals import decimal_parts
from shortlaw.language.names import OWN, LabelNames, column_read, writable
from shortlaw.language.primitives import (
    ANYTHING,
    BY,
    BY_LAW,
    CATEGORICAL,
    DEFINE,
    DIVIDE,
    EXACTLY,
    HOLE,
    IF,
    INFINITY,
    INPUT,
    ITERATE,
    LET,
    LINEAR,
    LITERAL,
    LOOPS,
    NEGATE,
    OTHERWISE,
    SOFTMAX,
    SOME,
    STATE,
    canonical,
    input_at,
    literal,
    lookup,
    loop_signs,
)
from shortlaw.language.resolver import BY_SPELLING, Names, Resolver
from shortlaw.language.slots import Type
from shortlaw.language.syntax import Syntax, is_fraction, read_syntax
from shortlaw.language.terms import Binding, Primitive, Term

_MULTIPLY = lookup("multiply")


def parse(
    text: str, holes: bool = False, inputs: Sequence[str] = (), labels: LabelNames | None = None
) -> Term:
    """The program that `text` spells, over inputs of these names. With `holes`, `?` may stand in it."""
    tree, names = read_syntax(text), list(writable(inputs))
    elaborator = Elaborator(text, law_names(tree, names), holes, names, labels=labels)
    return elaborator.expect(Type.LAW, tree, (), "a program")


def parse_open(text: str, inputs: Sequence[str] | None = None) -> tuple[Term, tuple[str, ...], LabelNames]:
    """The program, its inputs, and the labels that it names, which are numbered as they come.

    Without `inputs`, it reads its unknown names as inputs, in the order of their first use.
    """
    tree, names = read_syntax(text), list(writable(inputs or ()))
    elaborator = Elaborator(text, law_names(tree, names), inputs=names, is_open=inputs is None)
    term = elaborator.expect(Type.LAW, tree, (), "a program")
    return term, tuple(elaborator.inputs if inputs is None else inputs), elaborator.labelling.labels


@cache
def meaning(primitive: Primitive, symbols: int | None = None) -> Term:
    """What a derived law stands for, over `symbols` labels if any. Its last argument is innermost."""
    assert primitive.means is not None
    if primitive is ANYTHING and symbols:
        return parse(f"round(uniform(-1/2, {2 * symbols - 1}/2), 1)")
    names = tuple((argument.name, Binding(argument.slot.type)) for argument in reversed(primitive.arguments))
    return _with_infinities(
        Elaborator(primitive.means, set(), inputs=["inf"]).term(read_syntax(primitive.means), names)
    )


def _with_infinities(term: Term) -> Term:
    """A meaning's `inf` was read as its only input."""
    for spelled, value in ((input_at(0), inf), (NEGATE(input_at(0)), -inf)):
        if term == spelled:
            return Term(INFINITY, (), value)
    return term._replace(args=tuple(map(_with_infinities, term.args)))


class Elaborator(Resolver):
    """Turns a syntax tree into a term."""

    def expect(self, type_: Type, tree: Syntax, names: Names, what: str) -> Term:
        return self.checked(type_, self.term(tree, names), tree, what)

    def term(self, tree: Syntax, names: Names) -> Term:
        while tree.data == "group":
            tree = tree.children[0]
        parts: list[Any] = tree.children
        match tree.data:
            case "number":
                return self.number(parts[0])
            case "hole" if self.holes:
                return Term(HOLE)
            case "hole":
                raise self.error(tree, "put a number in place of `?`.")
            case "branch":
                yes = self.term(parts[3], names)
                no = self.expect(yes.type, parts[4], names, "like the `then` branch, the `else` branch")
                return self.branch(parts, names, yes, no)
            case "among":
                yes = self.term(parts[-2], names)
                no = self.expect(yes.type, parts[-1], names, "like the `then` branch, the `else` branch")
                return self.among(parts[0], parts[1:-2], names, yes, no)
            case "test" if parts[1] == "|":
                raise self.error(parts[1], "`|` stands only in sum(k | n, x).")
            case "indicator" | "test":
                return self.indicator(parts, names)
            case "label":
                raise self.error(tree, "a label may be compared with a column, or stand in `exactly`.")
            case "keyed" | "start":
                raise self.error(tree, f"{parts[0]} cannot be given a value here.")
            case "let":
                value = self.term(parts[1], names)
                body = self.term(parts[2], ((parts[0], Binding(value.type)), *names))
                return LET[value.type][body.type](value, body)
            case "define":
                return self.define(parts, names)
            case "column":
                return self.column(parts[0], parts[0][1:-1], names)
            case "name" if parts[0] not in dict(names) and not self.is_built_in(parts[0]):
                return self.column(parts[0], parts[0], names)
            case "call" if parts[0] == "some" and "some" not in dict(names):
                return self.some(parts)
            case "call" if parts[0] not in dict(names) and (special := self.special(parts, names)):
                return special
        word = next(part for part in parts if isinstance(part, Token))
        operands = [part for part in parts if isinstance(part, Tree)]
        if tree.data != "operation" and word not in BY_SPELLING and word not in dict(names):
            raise self.unknown(word, names)
        args = [self.term(operand, names) for operand in operands]
        for index, (name, binding) in enumerate(names):
            if name == word:
                return self.use(word, index, binding, args, operands)
        if word == "/" and is_fraction(*operands):
            return literal(args[0].value / args[1].value)
        return canonical(self.apply(word, args, operands))

    def some(self, parts: list[Any]) -> Term:
        family = parts[1].children[0] if len(parts) == 2 and parts[1] and parts[1].data == "name" else ""
        if family not in SOME:
            raise self.error(parts[0], f"write one of {', '.join(row.spelling for row in SOME.values())}.")
        return SOME[family]()

    def labelled(self, tree: Syntax, column: int | None, names: Names, what: str) -> Term:
        """A Number, which may be written as a label of this column."""
        if tree.data == "call" and tree.children[0] == "by" and "by" not in dict(names):
            return self.checked(Type.NUMBER, self.by(tree.children, names, column), tree, what)
        if tree.data != "label" or column is None:
            return self.expect(Type.NUMBER, tree, names, what)
        try:
            return literal(self.labelling.number(column, self.label(tree.children[0])))
        except UnknownLabel as fault:
            raise self.error(tree, str(fault)) from None

    def sides(self, test: list[Any], names: Names) -> tuple[Term, Term]:
        is_turned = test[0].data == "label"
        read, other = (test[2], test[0]) if is_turned else (test[0], test[2])
        first = self.expect(Type.NUMBER, read, names, "each side of a test")
        second = self.labelled(other, column_read(first), names, "each side of a test")
        return (second, first) if is_turned else (first, second)

    def indicator(self, test: list[Any], names: Names) -> Term:
        term = self.branch(test, names, literal(1), literal(0))
        read, level = term.args[:2]
        is_named = test[1] == "==" and test[2].data == "label" and read.primitive is INPUT
        return read if is_named and self.labelling.is_second_of_two(read.value, level.value) else term

    def special(self, parts: list[Any], names: Names) -> Term | None:
        """A call whose arguments are more than expressions. None for any other."""
        word, trees = parts[0], [part for part in parts if isinstance(part, Tree)]
        row, kinds = next(iter(BY_SPELLING.get(word, ())), None), [tree.data for tree in trees]
        if row in LOOPS:
            return self.loop(word, trees, names)
        if row is STATE:
            return self.state(word, trees, names)
        if row is LINEAR:
            return self.linear(word, trees, names)
        if row is EXACTLY and len(trees) == 1:
            return EXACTLY(self.labelled(trees[0], OWN, names, "`c` in exactly(c)"))
        if row is OTHERWISE and kinds[1:] == ["label"]:
            read = self.expect(Type.NUMBER, trees[0], names, "`x` in otherwise(x, c)")
            return OTHERWISE(read, self.labelled(trees[1], column_read(read), names, ""))
        if row is BY:
            return self.by(parts, names)
        if row in (CATEGORICAL, SOFTMAX) and "keyed" in kinds:
            entries = self.keyed(word, OWN, trees)
            return row(*(self.expect(Type.NUMBER, entry, names, "each entry") for entry in entries))
        return None

    def by(self, parts: list[Any], names: Names, column: int | None = None) -> Term:
        """Its entries are all Laws or all Numbers. Those may be written as labels of this column."""
        word, trees = parts[0], [part for part in parts if isinstance(part, Tree)]
        if len(trees) < 2:
            raise self.error(
                word, f"`by` is written {BY.signature()}, but has {len(trees)} argument(s) here."
            )
        read, entries = self.expect(Type.NUMBER, trees[0], names, "`x` in by(x, v, ...)"), trees[1:]
        if any(entry.data == "keyed" for entry in entries):
            entries = self.keyed(word, column_read(read), entries)
        if column is not None:
            return BY(read, *(self.labelled(entry, column, names, "each entry") for entry in entries))
        first = self.term(entries[0], names)
        others = (
            self.expect(first.type, entry, names, "like the first, each entry") for entry in entries[1:]
        )
        return (BY_LAW if first.type is Type.LAW else BY)(read, first, *others)

    def keyed(self, word: Token, column: int | None, trees: list[Any]) -> list[Any]:
        """The entries without their keys, in the order of the column's labels."""
        if column is None or any(tree.data != "keyed" for tree in trees):
            raise self.error(word, "name all the entries or none, and only by the labels of a column.")
        try:
            order = self.labelling.order(column, [self.label(tree.children[0]) for tree in trees])
        except UnknownLabel as fault:
            raise self.error(word, str(fault)) from None
        return [trees[place].children[1] for place in order]

    def loop(self, word: Token, trees: list[Any], names: Names) -> Term:
        rows = BY_SPELLING[word]
        starts = trees[:1] if ITERATE in rows else []
        bound, body, *extra = *trees[len(starts) :], None, None
        is_tested = bool(loop_signs(rows[0])[1])
        signs = _sign_of(bound), _sign_of(body).replace(">", "<") if is_tested else ""
        row = next((row for row in rows if loop_signs(row) == signs), None)
        if (
            row is None
            or any(extra)
            or body is None
            or any(start.data != "start" for start in starts)
            or bound.children[0].data != "name"
        ):
            raise self.error(word, f"`{word}` is written {' or '.join(row.signature() for row in rows)}.")
        outer = [*(start.children[1] for start in starts), bound.children[2]]
        args = [self.expect(Type.NUMBER, tree, names, f"each part of `{word}`") for tree in outer]
        inner = names
        for name in (*(start.children[0] for start in starts), bound.children[0].children[0]):
            inner = ((name, Binding(Type.NUMBER)), *inner)
        if is_tested:
            left, right = self.sides(body.children, inner)
            return row(*args, right, left) if _sign_of(body) == ">" else row(*args, left, right)
        return row(*args, self.expect(Type.NUMBER, body, inner, f"each part of `{word}`"))

    def state(self, word: Token, trees: list[Any], names: Names) -> Term:
        if len(trees) != 2 or trees[0].data != "start":
            raise self.error(word, f"`state` is written {STATE.signature()}.")
        (name, start), what = trees[0].children, "each part of `state`"
        inner = ((name, Binding(Type.NUMBER)), *names)
        return STATE(
            self.expect(Type.NUMBER, start, names, what), self.expect(Type.NUMBER, trees[1], inner, what)
        )

    def linear(self, word: Token, trees: list[Any], names: Names) -> Term:
        if len(trees) != 1:
            raise self.error(word, f"`linear` is written {LINEAR.signature()}.")
        whole, rest = self.expect(Type.NUMBER, trees[0], names, "a linear sum"), trees[0]
        if Term(HOLE) in whole.walk():
            return whole  # A fit makes it a linear sum again, where that is shorter.
        pairs: list[tuple[Fraction, Term]] = []
        while rest.data == "operation" and len(rest.children) == 3 and rest.children[1] in ("+", "-"):
            factor, term = _factored(whole.args[1]) if whole.args else (Fraction(0), whole)
            pairs.insert(0, (-factor if rest.children[1] == "-" else factor, term))
            whole = whole.args[0] if whole.args else whole
            rest = rest.children[0]
        if rest.data != "group" and (first := _factored(whole))[1] is not whole:
            whole, pairs = literal(0), [first, *pairs]
        if not FEWEST_TERMS <= len(pairs) <= MOST_TERMS or not all(decimal_parts(c) for c, _ in pairs):
            limits = f"{FEWEST_TERMS} to {MOST_TERMS} terms, each with a decimal factor other than 0"
            raise self.error(word, f"a linear sum has {limits}. Any other sum needs no `linear`.")
        return Term(LINEAR, (whole, *(term for _, term in pairs)), tuple(factor for factor, _ in pairs))

    def branch(self, parts: list[Any], names: Names, yes: Term, no: Term) -> Term:
        left, right = self.sides(parts, names)
        test = parts[1]
        if test in (">", "<="):
            left, right = right, left
        if test in (">=", "<=", "!="):
            yes, no = no, yes
        return IF["==" if test in ("==", "!=") else "<"][yes.type](left, right, yes, no)

    def among(self, tree: Syntax, tokens: list[Token], names: Names, yes: Term, no: Term) -> Term:
        """The first so many labels take one test of size. Any others take a table."""
        read = self.expect(Type.NUMBER, tree, names, "what comes before `in`")
        if (column := column_read(read)) is None:
            raise self.error(tree, "only a column can be tested for labels.")
        try:
            numbers = {self.labelling.number(column, self.label(token)) for token in tokens}
        except UnknownLabel as fault:
            raise self.error(tree, str(fault)) from None
        if numbers == set(range(len(numbers))):
            return IF["<"][yes.type](read, literal(len(numbers)), yes, no)
        marks = [literal(number in numbers) for number in range(len(self.labelling.labels[column]))]
        return IF["=="][yes.type](BY(read, *marks), literal(1), yes, no)

    def define(self, parts: list[Any], names: Names) -> Term:
        name, parameter_list, mark, body_tree, rest_tree = parts
        parameters = [(node.children[0], self.type_of(*node.children)) for node in parameter_list.children]
        if len(dict(parameters)) < len(parameters):
            raise self.error(parameter_list, "two parameters have the same name.")
        types, result = tuple(type_ for _, type_ in parameters), self.type_of(name, mark)
        outer = ((name, Binding(result, types)), *names)
        inner = (*((parameter, Binding(type_)) for parameter, type_ in reversed(parameters)), *outer)
        body = self.expect(result, body_tree, inner, f"the result of `{name}`")
        rest = self.term(rest_tree, outer)
        return Term(DEFINE[result][rest.type], (body, rest), types)


def _sign_of(tree: Any) -> str:
    """Of a test. Nothing else has one."""
    return str(tree.children[1]) if tree is not None and tree.data == "test" else ""


def _factored(term: Term) -> tuple[Fraction, Term]:
    """The literal that a product starts with, or else 1; and the rest."""
    if term.primitive is _MULTIPLY and term.args[0].primitive is LITERAL:
        return term.args[0].value, term.args[1]
    if term.primitive in (_MULTIPLY, DIVIDE):
        factor, rest = _factored(term.args[0])
        if rest is not term.args[0]:
            return factor, canonical(term.primitive(rest, term.args[1]))
    return Fraction(1), term
