"""Results as plain text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from shortlaw.api.programs import Program
from shortlaw.api.results import Result, Score, Searched
from shortlaw.api.scoring import TraceRow
from shortlaw.data.messages import quoted
from shortlaw.data.observations import Observations

WIDTH = 100
_FEW_ROWS = 30
_LABELS_SHOWN = 8
_STOPS = {
    "effort": "The effort ran out; a larger --effort searches further.",
    "seconds": "The time ran out; --effort {effort:g} repeats this result.",
    "interrupted": "Interrupted; --effort {effort:g} repeats this result.",
    "exhausted": "Nothing within the limit is left to try.",
}


def _paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Every column but the last is set to the right."""
    lines = [header, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header) - 1)]
    return "\n".join("  " + "  ".join([*map(str.rjust, line, widths), line[-1]]).rstrip() for line in lines)


def data_text(data: Observations) -> str:
    text = _counted(data.n, "observation") + (f" of {quoted(data.column)}" if data.column else "")
    if data.labels is None:
        text += f", at resolution {data.resolution_text}"
    else:
        named = [f"{number} = {quoted(label)}" for number, label in enumerate(data.labels[:_LABELS_SHOWN])]
        more = len(data.labels) - _LABELS_SHOWN
        text += f", with labels {', '.join(named)}" + (f" and {more:,} more" if more > 0 else "")
    if data.dropped:
        text += f"; {data.dropped:,} missing and dropped"
    if data.moved:
        text += f"; {data.moved:,} rounded to that resolution"
    return _paragraph(f"Data: {text}.", "  ")


def _bits_text(score: Score) -> str:
    if score.data_bits is None:
        return _paragraph(f"{score.status}: {score.reason}")
    if score.data_bits > 1e15:
        return f"{score.data_bits:.6g} bits in all, of which {score.program_bits} for the program"
    parts = f"{score.program_bits:,} for the program + {score.data_bits:,.2f} for the data"
    return f"{score.total_bits:,} bits = {parts} ({score.data_bits / score.n:,.3f} an observation)"


def score_text(score: Score) -> str:
    return "\n".join([_paragraph(str(score.program), "    "), _bits_text(score), data_text(score.data)])


def result_text(result: Result) -> str:
    notes = [data_text(result.data), _searched_text(result.searched)]
    if result.penalty != 1:
        notes.append(f"Each bit of a program counted {float(result.penalty):g} times.")
    if result.n < _FEW_ROWS:
        notes.append("So little data decides little: other laws may explain it nearly as well.")
    head = _paragraph(str(result.program), "    ") + "\n" + _bits_text(result)
    return "\n\n".join(filter(None, [head, _ranking(result), "\n".join(notes)]))


def _ranking(result: Result) -> str:
    if not result.runners_up:
        return ""
    header = ["total", "program", "data", "posterior*", "law"]
    rows = [
        [
            f"{s.total_bits:,}",
            f"{s.program_bits:,}",
            f"{s.data_bits:,.2f}",
            f"{s.posterior:.3f}",
            str(s.program),
        ]
        for s in (result, *result.runners_up)
    ]
    room = max(WIDTH - table(header, rows).index("law"), 20)
    rows = [[*row[:-1], row[-1] if len(row[-1]) <= room else row[-1][: room - 3] + "..."] for row in rows]
    return table(header, rows) + "\n  * among these programs only"


def _searched_text(searched: Searched) -> str:
    programs = _counted(searched.programs, "program")
    text = f"Searched: every program up to {searched.complete_bits} bits ({programs}"
    text += f", {searched.unresolved:,} still unresolved)." if searched.unresolved else ")."
    if searched.proved:
        return _paragraph(f"{text} Proved: no program of any length gives a shorter description.", "  ")
    stop = _STOPS[searched.stopped].format(effort=searched.effort)
    return _paragraph(f"{text} Not proved: a longer program may do better. {stop}", "  ")


def inspection_text(program: Program) -> str:
    rows = [[str(part.bits), part.codeword, "  " * part.depth + part.node] for part in program.parts]
    rows = [[bits, word if len(word) <= 40 else word[:37] + "...", node] for bits, word, node in rows]
    formula = program.formula
    return "\n\n".join(
        [
            f"{_paragraph(str(program), '    ')}\n{program.bits:,} bits: {program.codeword}",
            table(["bits", "codeword", "node"], rows),
            _paragraph(formula, "    ") if formula else "No closed formula.",
        ]
    )


def trace_text(rows: Iterable[TraceRow]) -> str:
    def bound(bits: float | None) -> str:
        return "inf" if bits is None else f"{bits:,.6f}" if bits < 1e15 else f"{bits:.6g}"

    lines = ([f"{row.steps:,}", bound(row.lower_bits), bound(row.upper_bits), row.status] for row in rows)
    return table(["steps", "data bits at least", "at most", "status"], lines)
