"""A joint law as source text, one line a column; and back."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple

from shortlaw.data.limits import MAX_TABLE_COLUMNS
from shortlaw.data.messages import joined, listed, quoted
from shortlaw.errors import ProgramError
from shortlaw.language.inference import law_names
from shortlaw.language.joint import MAX_CLASSES, Circular, Joint, Layout, Line, is_law_of_classes, renumbered
from shortlaw.language.names import OWN, nearly, writable, written, written_label
from shortlaw.language.needs import needs_order
from shortlaw.language.parser import Elaborator
from shortlaw.language.primitives import (
    BY,
    BY_LAW,
    CATEGORICAL,
    EXACTLY,
    INPUT,
    LITERAL,
    MISSING,
    SOFTMAX,
    input_at,
    literal,
)
from shortlaw.language.printer import source_with_labels
from shortlaw.language.slots import Type
from shortlaw.language.syntax import Syntax, error_at, read_syntax
from shortlaw.language.terms import Term

Labels = tuple[str, ...]
_CLASS = "class"


class Columns(NamedTuple):
    """What the text calls the columns and their labels. None of it costs bits."""

    names: tuple[str, ...]
    labels: tuple[Labels | None, ...]

    @property
    def writable(self) -> tuple[str, ...]:
        """With a name for the hidden class after them."""
        return writable([*self.names, _CLASS])


def source(joint: Joint, columns: Columns) -> str:
    lines = [
        f"{head_source(line, joint.layout, columns)} ~ {law_source(line, joint.layout, columns)}"
        for line in joint.chain
    ]
    if joint.classes:
        lines.insert(
            0, f"hidden {written(columns.writable[-1])} ~ {source_with_labels(joint.classes, (), {})}"
        )
    return "\n".join(lines)


def head_source(line: Line, layout: Layout, columns: Columns) -> str:
    """The labels are listed here, unless the law does that."""
    name = written(columns.writable[layout.column(line.variable)])
    if layout.is_gap(line.variable):
        return f"missing({name})"
    labels = columns.labels[line.variable]
    if not labels or _lists_labels(line.law, labels):
        return name
    return f"{name} in {{{', '.join(map(written_label, labels))}}}"


def _lists_labels(law: Term, labels: Labels) -> bool:
    """Whether its text names them all. Labels that are just 0, 1, ... are written as numbers."""
    numbers = range(len(labels))
    if labels == tuple(map(str, numbers)):
        return False
    if any(node.primitive in (CATEGORICAL, SOFTMAX) and len(node.args) == len(labels) for node in law.walk()):
        return True
    is_mapped = law.primitive is EXACTLY and law.args[0].primitive is BY
    return is_mapped and {*law.args[0].args[1:]} == {*map(literal, numbers)}


def law_source(line: Line, layout: Layout, columns: Columns) -> str:
    def named(term: Term) -> Term:
        if term.primitive is not INPUT:
            return term._replace(args=tuple(map(named, term.args)))
        read = input_at(layout.width if term.value == layout.hidden else layout.column(term.value))
        return MISSING(read) if layout.is_gap(term.value) else read

    labels = {k: own for k in line.parents if k < layout.width and (own := columns.labels[k])}
    if line.variable < layout.width and (own := columns.labels[line.variable]):
        labels[OWN] = own
    return source_with_labels(named(renumbered(line.law, line.parents)), columns.writable, labels)


def parse(text: str, columns: Columns | None = None) -> tuple[Joint, Columns]:
    """Over these columns, or else over those that it names. It may bring labels that they lack."""
    reader = _Reader(text, columns)
    lines, classes = reader.lines(holes=False)
    layout, names = reader.layout, reader.columns.names
    if lacking := [names[k] for k in range(layout.width) if k not in lines]:
        raise ProgramError(f"The program has no line for {listed(lacking)}. Add one, or say --columns.")
    joint = Joint(layout, tuple(lines[variable] for variable in layout.variables), classes)
    try:
        assert joint.chain
    except Circular as error:
        circle = list(dict.fromkeys(quoted(names[layout.column(one)]) for one in error.variables))
        told = f"{joined(circle)} depend on each other" if circle[1:] else f"{circle[0]} depends on itself"
        raise ProgramError(f"No order of the lines will do, since {told}.") from None
    return joint, reader.columns


def parse_patterns(text: str, columns: Columns, layout: Layout) -> list[Line]:
    """Lines for some of these columns, which may have holes."""
    reader = _Reader(text, columns)
    reader.layout = layout
    lines, classes = reader.lines(holes=True)
    if classes or reader.columns != columns or not set(lines) <= set(layout.variables):
        raise ProgramError("A candidate may hold no hidden class, and no label or gap that the table lacks.")
    if any(line.variable in line.parents for line in lines.values()):
        raise ProgramError("A column cannot depend on itself.")
    return list(lines.values())


def _name(token: Any) -> str:
    return str(token[1:-1] if token.type == "QUOTED" else token)


class _Reader:
    def __init__(self, text: str, columns: Columns | None) -> None:
        self.text = text
        self.parts = self._parts(read_syntax(text, is_joint=True).children[0], Fraction(1))
        lines = [line for _, part in self.parts for line in part]
        named = dict.fromkeys(
            _name(line.children[0].children[0]) for line in lines if line.children[0].data == "value"
        )
        if len(named) > MAX_TABLE_COLUMNS or not (named or columns):
            raise ProgramError(f"A joint law has a line for each of 1 to {MAX_TABLE_COLUMNS:,} columns.")
        self.columns = columns or Columns(tuple(named), (None,) * len(named))
        hidden = [_name(line.children[0].children[1]) for line in lines if line.children[0].data == "hidden"]
        self.inputs = list(writable([*self.columns.names, *hidden[:1]]))
        self.layout = Layout(len(self.columns.names))
        gaps = {self._variable(line) for line in lines if line.children[0].data == "gap"}
        self.layout = Layout(self.layout.width, tuple(sorted(map(self.layout.column, gaps))))
        labels = list(self.columns.labels)
        for line in (line for line in lines if line.children[0].data == "value"):
            variable = self._variable(line)
            if columns is None or labels[variable]:
                labels[variable] = self._labels(line, labels[variable] or ())
        self.columns = self.columns._replace(labels=tuple(labels))

    def error(self, tree: Syntax, message: str) -> ProgramError:
        return error_at(self.text, tree.meta.start_pos, message)

    def _parts(self, tree: Any, share: Fraction) -> list[tuple[Fraction, list[Any]]]:
        """The chains that `mix` blends, each with its weight."""
        if tree.data == "chain":
            return [(share, tree.children)]
        word, weight, first, second = tree.children
        p = Elaborator(self.text, set()).term(weight, ())
        if word != "mix" or p.primitive is not LITERAL or not 0 < p.value < 1:
            raise self.error(
                tree, "joint laws are blended by mix(p, {...}, {...}), with a number p in (0, 1)."
            )
        return [*self._parts(first, share * p.value), *self._parts(second, share * (1 - p.value))]

    def _variable(self, line: Any) -> int:
        head = line.children[0]
        word, *rest = head.children
        if head.data == "hidden" and word == "hidden":
            return self.layout.hidden
        is_gap = head.data == "gap" and word == "missing" and rest[0].data in ("name", "column")
        if head.data != "value" and not is_gap:
            raise self.error(
                head, "a line starts with a column's name, with missing(name), or with `hidden`."
            )
        name, names = _name(rest[0].children[0] if is_gap else word), self.inputs[: self.layout.width]
        if (place := names.index(name) if name in names else nearly(name, names)) is None:
            raise self.error(head, f"there is no column {quoted(name)}. They are {listed(names)}.")
        return self.layout.gap(place) if is_gap else place

    def _law(self, line: Any, holes: bool, labels: Mapping[int, Labels] | None) -> tuple[Term, Elaborator]:
        tree = line.children[1]
        elaborator = Elaborator(self.text, law_names(tree, self.inputs), holes, self.inputs, labels=labels)
        elaborator.most_inputs = len(self.inputs)
        law = elaborator.expect(Type.LAW, tree, (), "what follows `~`")
        if needs_order(law):
            raise self.error(
                tree, "the rows are independent, so a line may read only the columns of its own."
            )
        return law, elaborator

    def _labels(self, line: Any, seen: Labels) -> Labels | None:
        """Those that its head lists; or else those that were seen, and those that its law names."""
        if declared := [token for token in line.children[0].children[1:] if token is not None]:
            return tuple(sorted(set(map(Elaborator(self.text, set()).label, declared))))
        if not any(token.type == "LABEL" for token in line.scan_values(lambda value: value is not None)):
            return seen or None
        named = self._law(line, True, None)[1].labelling.labels.get(OWN, ())
        return tuple(sorted({*seen, *(label for label in named if nearly(label, seen) is None)})) or None

    def lines(self, holes: bool) -> tuple[dict[int, Line], Term | None]:
        layout, chains = self.layout, [self._laws(part, holes) for _, part in self.parts]
        classes = chains[0].pop(layout.hidden, None)
        if len(chains) > 1:
            if classes or any(chain.keys() != chains[0].keys() for chain in chains):
                raise ProgramError(
                    "The parts of a `mix` must have lines for the same columns, and for no class."
                )
            shares = [share * lcm(*(one.denominator for one, _ in self.parts)) for share, _ in self.parts]
            classes = CATEGORICAL(*(literal(share / gcd(*map(int, shares))) for share in shares))
        if classes and not is_law_of_classes(classes):
            raise ProgramError(
                f"The law of a hidden class is `categorical`, with 2 to {MAX_CLASSES} positive numbers."
            )
        lines = {}
        for variable in chains[0]:
            laws = [chain[variable] for chain in chains]
            law = BY_LAW(input_at(layout.hidden), *laws) if len(set(laws)) > 1 else laws[0]
            lines[variable] = layout.line(variable, law)
        return lines, classes

    def _laws(self, lines: Sequence[Any], holes: bool) -> dict[int, Term]:
        """Their inputs are numbered as the variables are."""
        known, laws = {k: own for k, own in enumerate(self.columns.labels) if own}, dict[int, Term]()
        for line in lines:
            if (variable := self._variable(line)) in laws:
                raise self.error(line, "this has had a line already.")
            law, _ = self._law(line, holes, known | ({OWN: known[variable]} if variable in known else {}))
            laws[variable] = renumbered(law, [*range(self.layout.width), self.layout.hidden])
        return laws
