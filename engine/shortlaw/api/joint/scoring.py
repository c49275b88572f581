"""One joint law on one table, by the exact machine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from shortlaw.api.joint.programs import JointProgram
from shortlaw.api.joint.wording import program_text, table_text
from shortlaw.api.scores import sum_text
from shortlaw.api.wording import paragraph, table
from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import printable
from shortlaw.data.tables import LeftOut, Table
from shortlaw.machine.exact.run import Status
from shortlaw.machine.joint.scoring import joint_bits
from shortlaw.machine.joint.variables import Variables

if TYPE_CHECKING:
    from shortlaw.plots.canvas import Picture
    from shortlaw.store.files import PathLike


@dataclass(frozen=True, repr=False)
class JointScore:
    """How well one joint law explains a table."""

    program: JointProgram
    data: Table
    status: Status
    line_bits: dict[int, Fraction]
    """By variable. Empty unless the status is `ok`."""
    reason: str

    @property
    def n(self) -> int:
        return self.data.n

    @property
    def program_bits(self) -> int:
        return self.program.bits

    @property
    def exact_data_bits(self) -> Fraction | None:
        return sum(self.line_bits.values(), Fraction(0)) if self.status is Status.OK else None

    @property
    def data_bits(self) -> float | None:
        return None if (bits := self.exact_data_bits) is None else float(min(bits, Fraction(10**308)))

    @property
    def total_bits(self) -> int | None:
        return None if (bits := self.exact_data_bits) is None else self.program_bits + math.ceil(bits)

    @property
    def column_bits(self) -> dict[str, float]:
        """By name, the data bits of each column with its gaps."""
        layout = self.program.joint.layout
        found = dict.fromkeys(self.data.names, 0.0) if self.line_bits else {}
        for variable, bits in self.line_bits.items():
            found[self.data.names[layout.column(variable)]] += float(min(bits, Fraction(10**300)))
        return found

    def plot(self, path: "PathLike | None" = None, *, force: bool = False) -> "Picture":
        """The graph of what depends on what, as a matplotlib figure. `path` saves it too."""
        return graph(self.program, path, force)

    def to_json(self) -> dict[str, Any]:
        fields, data = self.program.to_json(), self.data
        columns = dict(zip(data.names, data.columns, strict=True))
        for own in fields["columns"]:
            field = (column := columns[own["name"]]).field
            own |= {"data_bits": self.column_bits.get(field.name), "gaps": int((~column.known).sum())}
            own |= {"labels": field.labels and list(field.labels), "unit": field.unit}
            own |= {"resolution": None if field.labels else decimal_text(field.resolution)}
        left_out = [{"name": name, "reason": str(why)} for why in LeftOut for name in data.left_out(why)]
        fields |= {
            "status": str(self.status),
            "data_bits": self.data_bits,
            "total_bits": self.total_bits,
            "n": self.n,
            "left_out": left_out,
            "skipped": data.skipped,
            "assumed": list(data.assumed),
        }
        return fields | {"reason": self.reason} if self.reason else fields

    def __str__(self) -> str:
        head = f"{program_text(self.program)}\n{paragraph(bits_text(self), '    ')}"
        columns = [table(*columns_table(self))] * bool(self.line_bits)
        return "\n\n".join([head, *columns, paragraph(table_text(self.data), "  ")])

    def __repr__(self) -> str:
        outcome = self.status if self.total_bits is None else f"{self.total_bits} bits in all"
        return f"<{type(self).__name__} of {len(self.data.columns)} columns: {outcome}>"


def graph(program: JointProgram, path: "PathLike | None", force: bool) -> "Picture":
    from shortlaw.plots.graphs import graph_picture

    return graph_picture(program.joint, program.naming.names).saved(path, force)


def score_table(program: Any, data: Table, steps: int) -> JointScore:
    parsed, data = JointProgram.with_table(program, data)
    return JointScore(parsed, data, *joint_bits(parsed.joint, Variables(data), steps))


def bits_text(score: JointScore) -> str:
    if score.data_bits is None:
        return f"{score.status}: {score.reason}"
    return f"{sum_text(score)} ({score.data_bits / score.n:,.3f} a row)"


def columns_table(
    score: JointScore, alone: Mapping[str, float] | None = None
) -> tuple[list[str], list[list[str]]]:
    """With what each column saves against the best law for it alone, if that is known."""
    rows, bits = [], score.column_bits
    for law in score.program.columns if bits else ():
        own = law.program_bits + (law.missing.program_bits if law.missing else 0)
        saved = [f"{round(alone[law.name] - own - bits[law.name]):,}"] if alone else []
        rows.append([f"{own:,}", f"{bits[law.name]:,.1f}", *saved, printable(law.name)])
    return ["program", "data", *["saves"] * bool(alone), "column"], rows
