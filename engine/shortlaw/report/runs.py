"""A search as tables and notes, and a run file as plain text for a terminal."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from shortlaw.api.findings import Step
from shortlaw.api.results import Result
from shortlaw.api.runs import Run
from shortlaw.api.scores import sum_text
from shortlaw.api.wording import WIDTH, paragraph, searched_text, table
from shortlaw.data.messages import cut, listed, printable, quoted
from shortlaw.report.terminal import anatomy_text

_VIEWS = {"Reads as": "reads_as", "Fitted": "fitted", "Predictive": "predictive"}
_BITS = ["total", "program", "data"]


class CaptionedRows(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def run_text(run: Run) -> str:
    def shown(caption: str, header: list[str], rows: list[list[str]]) -> str:
        room = max(WIDTH - table(header, rows).index(header[-1]), 20)
        lines = ([*row[:-1], cut(printable(row[-1]), room)] for row in rows)
        return f"{paragraph(cut(printable(caption), 3 * WIDTH), '    ')}:\n{table(header, lines)}"

    ranking, *others = step_tables(run)
    return "\n\n".join(
        [
            f"{paragraph(str(run.program), '    ')}\n{sum_text(run.ranked[0])}",
            anatomy_text(run.program),
            *(shown(*one) for one in (ranking, evidence_table(run), *others) if one),
            "\n".join(paragraph(cut(printable(note), 12 * WIDTH), "  ") for note in run_notes(run)),
        ]
    )


def run_notes(run: Run) -> list[str]:
    data, result = run.data, run.result or {}
    about = f"Data: {data['n']:,} observations" + (f" of {quoted(data['column'])}" if data["column"] else "")
    about += f", given {listed(data['inputs'])}" if data["inputs"] else ""
    options = {name: value for name, value in run.options.items() if value not in (None, False, [])}
    return [
        *(f"{name}: {result[view]}" for name, view in _VIEWS.items() if view in result),
        f"{about}, with fingerprint {data['fingerprint'][:12]}.",
        f"Options: {', '.join(f'{name} {value}' for name, value in options.items())}.",
        searched_text(run.searched, Fraction(run.options["penalty"])),
        *["It went on from the best programs of a run by another version of shortlaw."] * bool(run.earlier),
    ]


def step_tables(search: Result | Run) -> list[CaptionedRows]:
    leaders = [
        [f"{step.effort:g}", *row] for step, row in zip(search.history, _rows(search.history), strict=True)
    ]
    frontier = "The frontier: each spends fewer bits on the data than all shorter programs found"
    return [
        CaptionedRows("The winner, and the best of other structures", [*_BITS, "law"], _rows(search.ranked)),
        CaptionedRows(frontier, [*_BITS, "law"], _rows(search.records)),
        CaptionedRows("The history", ["effort", *_BITS, "each new leader"], leaders),
    ]


def evidence_table(search: Result | Run) -> CaptionedRows | None:
    if not search.evidence:
        return None
    winner, rival = search.ranked[:2]
    own = rival.program.bits - winner.program.bits
    rows = [[f"{one.bits:+,.2f}", f"{one.observations:,}", one.where] for one in search.evidence]
    rows.append([f"{own:+,.2f}", "", "the program's own length"])
    rows.append([f"{own + rival.data_bits - winner.data_bits:+,.2f}", "", "in all"])
    return CaptionedRows(f"Why it beats {rival.program}", ["bits saved", "observations", "where"], rows)


def _rows(steps: Iterable[Step]) -> list[list[str]]:
    return [
        [f"{s.total_bits:,}", f"{s.program.bits:,}", f"{s.data_bits:,.2f}", str(s.program)] for s in steps
    ]
