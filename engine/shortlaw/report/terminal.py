"""Scores, programs and traces as plain text for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shortlaw.api.programs import Program
from shortlaw.api.scoring import Score, TraceRow
from shortlaw.api.wording import bits_text, data_text, paragraph, table
from shortlaw.data.observations import Observations

if TYPE_CHECKING:
    from shortlaw.store.header import Header
from shortlaw.data.messages import quoted


def score_text(score: Score) -> str:
    return "\n".join(
        paragraph(text, "    ") for text in (str(score.program), bits_text(score), data_text(score.data))
    )


def inspection_text(program: Program) -> str:
    rows = [[str(part.bits), part.codeword, "  " * part.depth + part.node] for part in program.parts]
    rows = [[bits, word if len(word) <= 40 else word[:37] + "...", node] for bits, word, node in rows]
    formula, inputs = program.formula, ", ".join(map(quoted, program.inputs))
    return "\n\n".join(
        [
            f"{paragraph(str(program), '    ')}\n{program.bits:,} bits: {program.codeword}"
            + (f"\nInputs, in this order: {inputs}" if inputs else ""),
            table(["bits", "codeword", "node"], rows),
            paragraph(formula, "    ") if formula else "No closed formula.",
        ]
    )


def encoding_text(header: "Header", message: bytes, size: int, data: Observations) -> str:
    program = Program(header.program, tuple(column.name for column in data.inputs))
    own = -(-program.bits // 8)
    rest = size - own - len(message)
    parts = f"{own:,} for the program + {len(message):,} for the data + {rest:,} of header and checks"
    return "\n".join(
        paragraph(text, "    ") for text in (str(program), f"{size:,} bytes = {parts}", data_text(data))
    )


def trace_text(rows: Iterable[TraceRow]) -> str:
    def bound(bits: float | None) -> str:
        return "inf" if bits is None else f"{bits:,.6f}" if bits < 1e15 else f"{bits:.6g}"

    lines = ([f"{row.steps:,}", bound(row.lower_bits), bound(row.upper_bits), row.status] for row in rows)
    return table(["steps", "data bits at least", "at most", "status"], lines)
