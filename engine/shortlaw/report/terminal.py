"""Scores, programs and traces as plain text for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shortlaw.api.programs import Part, Program
from shortlaw.api.scores import Score, bits_text
from shortlaw.api.scoring import TraceRow
from shortlaw.api.wording import data_text, paragraph, table
from shortlaw.data.messages import cut, quoted
from shortlaw.data.observations import Observations

if TYPE_CHECKING:
    from shortlaw.data.tables import Table
    from shortlaw.store.header import Header


def score_text(score: Score) -> str:
    return "\n".join(
        paragraph(text, "    ") for text in (str(score.program), bits_text(score), data_text(score.data))
    )


def inspection_text(program: Program) -> str:
    return f"{paragraph(str(program), '    ')}\n\n{anatomy_text(program)}"


def anatomy_text(program: Program) -> str:
    """Its meaning in words, its codeword cut at the nodes, its tree and its formula."""
    parts, formula, inputs = program.parts, program.formula, ", ".join(map(quoted, program.inputs))
    words = [cut(part.codeword, 40) for part in parts]
    rows = zip((str(part.bits) for part in parts), words, _branches(parts), strict=True)
    codeword = paragraph(f"{program.bits:,} bits: {' '.join(part.codeword for part in parts)}", "    ")
    return "\n\n".join(
        [
            paragraph(program.sentence),
            codeword + (f"\nInputs, in this order: {inputs}" if inputs else ""),
            table(["bits", "codeword", "node"], rows),
            paragraph(formula, "    ") if formula else "No closed formula.",
        ]
    )


def _branches(parts: list[Part]) -> list[str]:
    """Each node behind the lines that join it to its parent."""
    lines, continuing = [], set[int]()
    for part in reversed(parts):
        stems = "".join("|  " if depth in continuing else "   " for depth in range(1, part.depth))
        fork = "" if not part.depth else "|- " if part.depth in continuing else "`- "
        lines.append(stems + fork + part.node)
        continuing = {depth for depth in continuing if depth < part.depth} | {part.depth}
    return lines[::-1]


def encoding_text(header: "Header", message: bytes, size: int, data: Observations) -> str:
    program = Program(header.program, tuple(column.name for column in data.inputs))
    own = -(-program.bits // 8)
    rest = size - own - len(message)
    parts = f"{own:,} for the program + {len(message):,} for the data + {rest:,} of header and checks"
    return "\n".join(
        paragraph(text, "    ") for text in (str(program), f"{size:,} bytes = {parts}", data_text(data))
    )


def table_encoding_text(content: bytes, data: "Table") -> str:
    from shortlaw.api.joint.programs import JointProgram
    from shortlaw.api.joint.wording import program_text, table_text
    from shortlaw.store.encoded_tables import front
    from shortlaw.store.header import body

    program = JointProgram(front(reader := body(content))[2], JointProgram.naming_of(data))
    own, rest = -(-program.bits // 8), len(reader.rest())
    parts = f"{own:,} for the program + {rest:,} for the data + {len(content) - own - rest:,} of header"
    return "\n".join(
        [program_text(program), f"{len(content):,} bytes = {parts}", paragraph(table_text(data), "    ")]
    )


def trace_text(rows: Iterable[TraceRow]) -> str:
    def bound(bits: float | None) -> str:
        return "inf" if bits is None else f"{bits:,.6f}" if bits < 1e15 else f"{bits:.6g}"

    lines = ([f"{row.steps:,}", bound(row.lower_bits), bound(row.upper_bits), row.status] for row in rows)
    return table(["steps", "data bits at least", "at most", "status"], lines)
