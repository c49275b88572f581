"""A joint law: a chain of conditional laws, one for each column of a table. docs/code.md gives its code."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from math import comb
from typing import NamedTuple

from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.integers import GAMMA, UniformCode
from shortlaw.data.limits import MAX_TABLE_COLUMNS
from shortlaw.errors import ProgramError
from shortlaw.language import codec
from shortlaw.language.needs import needs_order
from shortlaw.language.primitives import CATEGORICAL, ESCAPES, INPUT, LITERAL, MISSING, input_at
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term

CODEWORD = ESCAPES[Type.LAW] + "100"
MAX_CLASSES = 100
"""The values that the hidden class may have."""


def renumbered(term: Term, places: Mapping[int, int] | Sequence[int]) -> Term:
    """Each input is read from its new place."""
    if term.primitive is INPUT:
        return input_at(places[term.value])
    return term._replace(args=tuple(renumbered(arg, places) for arg in term.args)) if term.args else term


def inputs_read(term: Term) -> tuple[int, ...]:
    return tuple(sorted({node.value for node in term.walk() if node.primitive is INPUT}))


def is_one_value(law: Term) -> bool:
    """Whether it is written as a value. `bernoulli` of an input is the short way to repeat a 0 or 1."""
    is_copy = law.primitive.name == "bernoulli" and law.args[0].primitive is INPUT
    return is_copy or law.primitive.name in ("exactly", "digit")


class Line(NamedTuple):
    variable: int
    parents: tuple[int, ...]
    """Ascending. They are the law's inputs, so its length does not depend on the rest of the chain."""
    law: Term

    def over(self, parents: Sequence[int]) -> Term:
        """Its law, for inputs among which are its own."""
        return renumbered(self.law, [parents.index(parent) for parent in self.parents])


@dataclass(frozen=True)
class Layout:
    """Numbers the variables: each column's value; then whether it is missing; then the hidden class."""

    width: int
    gapped: tuple[int, ...] = ()
    """The columns that may be missing."""

    def gap(self, column: int) -> int:
        return self.width + column

    def column(self, variable: int) -> int:
        return variable % self.width

    def is_gap(self, variable: int) -> bool:
        return self.width <= variable < self.hidden

    @property
    def hidden(self) -> int:
        return 2 * self.width

    @cached_property
    def variables(self) -> tuple[int, ...]:
        """Those that the data shows."""
        return *range(self.width), *map(self.gap, self.gapped)

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return {variable: rank for rank, variable in enumerate(self.variables)}

    def before(self, variable: int) -> tuple[int, ...]:
        """What must come before it, whatever it reads: a value is drawn only where it is not missing."""
        has_gaps = variable < self.width and self.gap(variable) in self._ranks
        return (self.gap(variable),) if has_gaps else ()

    def line(self, variable: int, law: Term) -> Line:
        """From a law whose inputs are numbered as the variables are."""

        def with_gaps(term: Term) -> Term:
            is_test = term.primitive is MISSING and term.args[0].primitive is INPUT
            if is_test and (gap := self.before(term.args[0].value)):
                return input_at(*gap)
            return term._replace(args=tuple(map(with_gaps, term.args))) if term.args else term

        parents = inputs_read(law := with_gaps(law))
        return Line(variable, parents, renumbered(law, {own: place for place, own in enumerate(parents)}))

    def parent_bits(self, variable: int, parents: Iterable[int]) -> str:
        """How many it has, and which of all such sets they are. The hidden class has a bit of its own."""
        own = self._ranks[variable]
        ranks = [rank - (rank > own) for rank in (self._ranks[x] for x in parents if x != self.hidden)]
        number = sum(comb(rank, place + 1) for place, rank in enumerate(ranks))
        return GAMMA.write(len(ranks)) + UniformCode(comb(len(self._ranks) - 1, len(ranks))).write(number)

    def read_parents(self, variable: int, reader: BitReader) -> tuple[int, ...]:
        others = [other for other in self.variables if other != variable]
        if (count := GAMMA.read(reader)) > min(len(others), codec.MAX_INPUTS - 1):
            raise CodeError("a column has too many parents")
        number, found, rank = UniformCode(comb(len(others), count)).read(reader), [], len(others)
        for size in range(count, 0, -1):
            rank = next(lower for lower in range(rank - 1, -1, -1) if comb(lower, size) <= number)
            number -= comb(rank, size)
            found.append(others[rank])
        return tuple(reversed(found))


class Circular(ProgramError):
    """Some lines depend on each other."""

    def __init__(self, variables: Sequence[int]) -> None:
        super().__init__("its columns depend on each other in a circle")
        self.variables = variables


@dataclass(frozen=True)
class Joint:
    layout: Layout
    lines: tuple[Line, ...]
    """One for each of the layout's variables, in their order."""
    classes: Term | None = None
    """The law of the hidden class, if there is one. The joint law is then a mixture, with a part for each."""

    @property
    def class_count(self) -> int:
        return len(self.classes.args) if self.classes else 1

    @cached_property
    def chain(self) -> tuple[Line, ...]:
        """Each line after those that it needs, and otherwise as the columns stand. Raises Circular."""
        layout, lines = self.layout, {line.variable: line for line in self.lines}
        needs = {v: {*line.parents, *layout.before(v)} - {layout.hidden} for v, line in lines.items()}
        sorter, ready, chain = TopologicalSorter(needs), list[tuple[int, int]](), []
        try:
            sorter.prepare()
        except CycleError as error:
            raise Circular(error.args[1]) from None
        while sorter.is_active():
            for variable in sorter.get_ready():
                heappush(ready, (layout.column(variable), variable))
            chain.append(lines[heappop(ready)[1]])
            sorter.done(chain[-1].variable)
        return tuple(chain)

    def reads_class(self, line: Line) -> bool:
        return self.layout.hidden in line.parents

    def frame_bits(self) -> str:
        """The columns, those that may be missing, and the classes."""
        layout = self.layout
        gaps = "0"
        if layout.gapped:
            gaps = "1" + "".join(str(len(layout.before(column))) for column in range(layout.width))
        classes = "1" + codec.encode(self.classes) if self.classes else "0"
        return CODEWORD + GAMMA.write(layout.width - 1) + gaps + classes

    def line_bits(self, line: Line) -> str:
        flag = str(int(self.reads_class(line))) if self.classes else ""
        return flag + self.layout.parent_bits(line.variable, line.parents) + codec.encode(line.law)

    @cached_property
    def codeword(self) -> str:
        return self.frame_bits() + "".join(map(self.line_bits, self.lines))


def is_law_of_classes(law: Term) -> bool:
    is_table = law.primitive is CATEGORICAL and 2 <= len(law.args) <= MAX_CLASSES
    return is_table and all(arg.primitive is LITERAL and arg.value > 0 for arg in law.args)


def decode(codeword: str) -> Joint:
    """The joint law that has exactly this codeword."""
    try:
        if codeword.strip("01") or not codeword.startswith(CODEWORD):
            raise CodeError("it does not start as a joint law does")
        joint = _read(BitReader(codeword[len(CODEWORD) :]))
        if joint.chain and joint.codeword != codeword:
            raise CodeError("it has bits to spare, or says something in a longer way than it must")
    except (CodeError, Circular) as error:
        raise ProgramError(f"not a codeword: {error}") from error
    return joint


def _read(reader: BitReader) -> Joint:
    if (width := GAMMA.read(reader) + 1) > MAX_TABLE_COLUMNS:
        raise CodeError(f"it has more than {MAX_TABLE_COLUMNS:,} columns")
    layout = Layout(width, tuple(k for k in range(width) if reader.take(1)) if reader.take(1) else ())
    classes = codec.read(reader) if reader.take(1) else None
    if classes and not is_law_of_classes(classes):
        raise CodeError("its classes have no positive weights")
    lines = []
    for variable in layout.variables:
        hidden = (layout.hidden,) if classes and reader.take(1) else ()
        parents, law = layout.read_parents(variable, reader) + hidden, codec.read(reader)
        if inputs_read(law) != tuple(range(len(parents))) or needs_order(law):
            raise CodeError("a column's law does not read just its parents")
        lines.append(layout.line(variable, renumbered(law, parents)))
    return Joint(layout, tuple(lines), classes)
