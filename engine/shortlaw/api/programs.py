"""A program as users hold it, and its law. Each gives the other."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.api.checks import whole_from
from shortlaw.api.distribution import Distribution
from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import Labels, relabelled
from shortlaw.data.rows import Input
from shortlaw.errors import ProgramError
from shortlaw.language import codec
from shortlaw.language.names import OWN, LabelNames, nearly, writable
from shortlaw.language.needs import check_needs, input_count, needs_context, varies
from shortlaw.language.parser import parse, parse_open
from shortlaw.language.primitives import ANYTHING, INPUT
from shortlaw.language.printer import node_label, source
from shortlaw.language.scopes import children
from shortlaw.language.sentences import sentence
from shortlaw.language.slots import LAW, Slot
from shortlaw.language.syntax import MAX_JOINT_CHARACTERS
from shortlaw.language.terms import Scope, Term


class Part(NamedTuple):
    """One node of a program, and the bits that it adds to the codeword."""

    node: str
    depth: int
    bits: int
    codeword: str


@dataclass(frozen=True, repr=False)
class Program:
    """Two programs are equal exactly when their codewords are. `str` gives source text."""

    term: Term
    inputs: tuple[str, ...] = field(default=(), compare=False)
    """The names of the input columns, in their order. They cost no bits."""
    labels: Labels | None = field(default=None, compare=False)
    """If it explains labels: what its values 0, 1, ... stand for."""
    input_labels: tuple[Labels | None, ...] = field(default=(), compare=False)
    """The same for each input, where that is known."""
    unnumbered: str | None = field(default=None, compare=False)
    """Its source, if that names labels of inputs. Only data can number those, so the term is provisional."""

    @staticmethod
    def named(term: Term, data: Observations) -> "Program":
        """With the names and the labels of this data."""
        names, labels = tuple(one.name for one in data.inputs), tuple(one.labels for one in data.inputs)
        return Program(term, names, data.labels, labels)

    @staticmethod
    def of(program: "ProgramLike", given: Sequence[str] = ()) -> "Program":
        """From source text, or from the path of a `.law` file. `given` names the inputs that it may read."""
        if isinstance(program, Program):
            return program
        return Program._read(source_text(program), (given,) if isinstance(given, str) else tuple(given))

    @staticmethod
    def with_any_inputs(program: str | os.PathLike[str]) -> "Program":
        """Each unknown name is taken for an input, in the order of first use."""
        return Program._read(source_text(program), None)

    @staticmethod
    def _read(text: str, given: Sequence[str] | None) -> "Program":
        term, names, labels = parse_open(text, given)
        of_inputs = tuple(tuple(labels.get(place, ())) or None for place in range(len(names)))
        own = tuple(labels.get(OWN, ())) or None
        return Program(term, names, own, of_inputs, text.strip() if any(of_inputs) else None)

    def numbered(self, labels: Labels | None, inputs: Sequence[Input]) -> "Program":
        """With these numbers for the labels that it names."""
        named = replace(
            self, labels=labels, input_labels=tuple(one.labels for one in inputs), unnumbered=None
        )
        return replace(named, term=parse(str(self), inputs=self.inputs, labels=named.label_names))

    @property
    def label_names(self) -> LabelNames:
        return {place: own for place, own in [(OWN, self.labels), *enumerate(self.input_labels)] if own}

    @staticmethod
    def over(program: "ProgramLike", data: Observations) -> "Program":
        """With the data's inputs. Raises ProgramError if the program needs context that the data lacks."""
        like = Program.named(ANYTHING(), data)
        if isinstance(program, Program) and program.inputs in ((), like.inputs) and not program.unnumbered:
            term = program.term
        else:  # Its inputs and labels are found again by name.
            text = str(program) if isinstance(program, Program) else source_text(program)
            term = parse(text, inputs=like.inputs, labels=like.label_names)
        check_needs(term, data)
        return replace(like, term=term)

    @staticmethod
    def with_data(program: "ProgramLike", data: Observations) -> tuple["Program", Observations]:
        """As `over`, and the data with the program's own numbers for its labels: a test set may lack some."""
        own = Program.of(program, [column.name for column in data.inputs])
        labels = own.labels if isinstance(program, Program) else _with_named(data.labels, own.labels)
        data = relabelled(data, labels, own.labels_read(data.inputs))
        return Program.over(program, data), data

    def labels_read(self, columns: Sequence[Input]) -> dict[int, Labels]:
        """The labels of the inputs that it reads, by their place among these columns."""
        names, found = [column.name for column in columns], {}
        read = {node.value for node in self.term.walk() if node.primitive is INPUT}
        for number, (name, labels) in enumerate(zip(self.inputs, self.input_labels, strict=False)):
            place = names.index(name) if name in names else nearly(name, names)
            if labels and number in read and place is not None:
                found[place] = _with_named(columns[place].labels, labels) or () if self.unnumbered else labels
        return found

    @staticmethod
    def from_codeword(codeword: str) -> "Program":
        return Program(codec.decode(codeword))

    @cached_property
    def codeword(self) -> str:
        return codec.encode(self.term)

    @property
    def bits(self) -> int:
        return len(self.codeword)

    @property
    def parts(self) -> list[Part]:
        """The codeword, cut at the nodes: parents first, left to right."""
        names = writable(self.inputs, input_count(self.term))
        labelled = zip(_labels(self.term, LAW, (), names), codec.parts(self.term), strict=True)
        return [Part(label, part.depth, len(part.bits), part.bits) for label, part in labelled]

    @property
    def sentence(self) -> str:
        """What the program says, in plain words."""
        return sentence(self.term, self.inputs, {} if self.unnumbered else self.label_names)

    @property
    def formula(self) -> str | None:
        """The density or the masses, where they have a closed form."""
        from shortlaw.language.formula import formula

        return formula(self.term, self.inputs)

    @property
    def latex(self) -> str | None:
        from shortlaw.language.formula import latex

        return latex(self.term, self.inputs)

    @property
    def law(self) -> "Law":
        """The program as a frozen distribution. Raises ProgramError if it is invalid."""
        return Law(self)

    def sample(self, size: int, seed: int | np.random.Generator | None = None) -> NDArray[np.float64]:
        """Independent draws, or one sequence if the program reads its past."""
        from shortlaw.machine.sampling import draw, lines

        size = whole_from(0, "size", size)
        if self.labels and not varies(self.term):
            return np.asarray(self.law.rvs(size, seed))
        if needs_context(self.term):
            symbols = len(self.labels or ()) or None
            return np.array(list(lines(self.term, size, seed, None, symbols, only_symbols=True)), float)
        return draw(self.term, size, np.random.default_rng(seed))

    def to_json(self) -> dict[str, Any]:
        return {
            "program": str(self),
            "program_bits": self.bits,
            "codeword": self.codeword,
            "inputs": list(self.inputs),
            "parts": [part._asdict() for part in self.parts],
            "formula": self.formula,
            "sentence": self.sentence,
        }

    def __str__(self) -> str:
        return self.unnumbered or source(self.term, self.inputs, self.label_names)

    def __repr__(self) -> str:
        given = f", given={list(self.inputs)!r}" if input_count(self.term) and self.inputs else ""
        return f"Program.of({str(self)!r}{given})"


ProgramLike = Program | str | os.PathLike[str]


class Law(Distribution):
    """The law of a program, given as a `Program`, as source text or as the path of a `.law` file.

    It may have a density, atoms, or both. `labels` are what the values 0, 1, ... stand for, and then it has
    all its mass on those. A program from a result brings its own.
    Raises ProgramError if the program is invalid, or its law cannot be settled.
    """

    def __init__(self, program: ProgramLike, labels: Iterable[str] | None = None) -> None:
        self.program = Program.of(program)
        super().__init__(self.program.term, self.program.labels if labels is None else tuple(labels))

    @cached_property
    def formula(self) -> str | None:
        """The density or the masses, where they have a closed form."""
        return Program(self._term).formula

    @cached_property
    def latex(self) -> str | None:
        return Program(self._term).latex

    def _repr_latex_(self) -> str | None:
        return self.latex and f"$\\displaystyle {self.latex}$"

    def __repr__(self) -> str:
        labels = "" if self.labels is None else f", labels={self.labels!r}"
        return f"Law({str(self.program)!r}{labels})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Law) and (self.program, self.labels) == (other.program, other.labels)

    def __hash__(self) -> int:
        return hash((self.program, self.labels))

    def __reduce__(self) -> tuple[type["Law"], tuple[Program, tuple[str, ...] | None]]:
        return Law, (self.program, self.labels)


def _with_named(seen: Labels | None, named: Labels | None) -> Labels | None:
    """Source text may name labels that the data lacks, but not so as to hide a slip in the letter case."""
    absent = [label for label in named or () if nearly(label, seen or ()) is None]
    return tuple(sorted({*seen, *absent})) if seen and absent else seen


def source_text(program: str | os.PathLike[str]) -> str:
    if isinstance(program, str) and not (program.lower().endswith(".law") and "#" not in program):
        return program
    try:
        with Path(program).open(encoding="utf-8-sig") as file:
            return file.read(MAX_JOINT_CHARACTERS + 1)
    except OSError as error:
        raise ProgramError(f"Cannot read {os.fspath(program)!r}: {error.strerror}.") from None
    except UnicodeError:
        raise ProgramError(f"{os.fspath(program)!r} is not UTF-8 text. Save it in that encoding.") from None


def _labels(term: Term, slot: Slot, scope: Scope, inputs: Sequence[str]) -> Iterator[str]:
    yield node_label(term, slot, scope, inputs)
    for child in children(term, scope):
        yield from _labels(*child, inputs)


def programs(max_bits: int) -> Iterator[Program]:
    """Every well-typed program that needs no context, of at most this length, shortest first."""
    from shortlaw.search.enumeration import grammar

    for length in range(max_bits + 1):
        yield from map(Program, grammar.programs(length))
