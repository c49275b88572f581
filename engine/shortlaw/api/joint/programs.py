"""A joint law as users hold it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from shortlaw.api.programs import source_text
from shortlaw.data.messages import joined
from shortlaw.data.tables import Table
from shortlaw.language import joint_text
from shortlaw.language.joint import Joint, Line, is_one_value
from shortlaw.language.joint_text import Columns, law_source
from shortlaw.language.names import written
from shortlaw.language.needs import varies
from shortlaw.language.printer import source

ORDER_NOTE = (
    "A link only says which column is described first. Another order could describe the same dependence, "
    "so it says nothing about what would follow from changing a column."
)


class ColumnLaw(NamedTuple):
    """One line of a joint law: for a column's values, or for its gaps."""

    name: str
    program: str
    parents: tuple[str, ...]
    """The columns whose values it reads."""
    reads_gaps: tuple[str, ...]
    """The columns of which it reads whether they are missing."""
    reads_class: bool
    is_exact: bool
    program_bits: int
    """With the naming of its parents."""
    missing: "ColumnLaw | None" = None
    """The line that says in which rows the column is missing."""

    def to_json(self) -> dict[str, Any]:
        lists = {"parents": list(self.parents), "reads_gaps": list(self.reads_gaps)}
        return self._asdict() | lists | {"missing": self.missing and self.missing.to_json()}


@dataclass(frozen=True, repr=False)
class JointProgram:
    """A chain of conditional laws, one line a column. `str` gives source text."""

    joint: Joint
    naming: Columns = field(compare=False)

    @staticmethod
    def naming_of(table: Table) -> Columns:
        return Columns(table.names, tuple(one.field.labels for one in table.columns))

    @staticmethod
    def of(program: Any) -> "JointProgram":
        """From source text, or from the path of a `.law` file."""
        if isinstance(program, JointProgram):
            return program
        return JointProgram(*joint_text.parse(source_text(program)))

    @staticmethod
    def text_of(program: Any) -> str:
        return str(program) if isinstance(program, JointProgram) else source_text(program)

    @staticmethod
    def with_table(program: Any, table: Table) -> tuple["JointProgram", Table]:
        """Over the table's columns; and the table with the program's labels, of which it may lack some."""
        naming = JointProgram.naming_of(table)
        if isinstance(program, JointProgram):
            own = dict(zip(*program.naming, strict=True))
            naming = naming._replace(
                labels=tuple(seen and (own.get(name) or seen) for name, seen in zip(*naming, strict=True))
            )
        found = JointProgram(*joint_text.parse(JointProgram.text_of(program), naming))
        return found, table.with_labels({k: own for k, own in enumerate(found.naming.labels) if own})

    @property
    def codeword(self) -> str:
        return self.joint.codeword

    @property
    def bits(self) -> int:
        return len(self.codeword)

    @property
    def classes(self) -> int:
        """How many hidden classes it blends, or 1."""
        return self.joint.class_count

    def _law(self, line: Line) -> ColumnLaw:
        layout, names = self.joint.layout, self.naming.names
        values = [one for one in line.parents if one < layout.width]
        gaps = [layout.column(one) for one in line.parents if layout.is_gap(one)]
        law = line.law.args[-1] if line.law.primitive.spelling == "==" and gaps else line.law
        return ColumnLaw(
            names[layout.column(line.variable)],
            law_source(line, layout, self.naming),
            tuple(names[one] for one in values),
            tuple(names[one] for one in gaps),
            self.joint.reads_class(line),
            varies(law) and is_one_value(law),
            len(self.joint.line_bits(line)),
        )

    @cached_property
    def columns(self) -> tuple[ColumnLaw, ...]:
        """In the order of the description."""
        layout, laws = self.joint.layout, {line.variable: self._law(line) for line in self.joint.chain}
        return tuple(
            law._replace(missing=laws.get(layout.gap(k))) for k, law in laws.items() if k < layout.width
        )

    @property
    def sentences(self) -> list[str]:
        """What depends on what."""

        def reads(law: ColumnLaw) -> str:
            gaps = [
                f"whether {written(name)} is missing" for name in law.reads_gaps if name not in law.parents
            ]
            return joined([*["the hidden class"] * law.reads_class, *map(written, law.parents), *gaps])

        said = [f"The rows fall into {self.classes} hidden classes."] * (self.classes > 1)
        subjects = [(written(law.name), law) for law in self.columns]
        subjects += [(f"Whether {name} is missing", law.missing) for name, law in subjects if law.missing]
        for subject, law in (one for one in subjects if reads(one[1])):
            said.append(f"{subject} {'follows exactly from' if law.is_exact else 'depends on'} {reads(law)}.")
        linked = {name for law in self.columns for name in law.parents}
        alone = [written(law.name) for law in self.columns if not reads(law) and law.name not in linked]
        if alone and len(self.columns) > 1:
            said.append(f"No link to the values of {joined(alone)} pays for its bits.")
        return said

    def to_json(self) -> dict[str, Any]:
        classes = self.joint.classes
        return {
            "program": str(self),
            "program_bits": self.bits,
            "codeword": self.codeword,
            "columns": [law.to_json() for law in self.columns],
            "classes": classes and {"count": self.classes, "program": source(classes)},
            "sentence": " ".join(self.sentences),
        }

    def __str__(self) -> str:
        return joint_text.source(self.joint, self.naming)

    def __repr__(self) -> str:
        return f"JointProgram.of({str(self)!r})"
