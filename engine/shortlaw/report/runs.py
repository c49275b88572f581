"""A run file as plain text for a terminal."""

from collections.abc import Iterable

from shortlaw.api.results import Step
from shortlaw.api.runs import Run
from shortlaw.api.wording import WIDTH, paragraph, searched_text, table
from shortlaw.data.messages import listed, quoted


def run_text(run: Run) -> str:
    leader, data, result = run.ranked[0], run.data, run.result or {}
    bits = f"{leader.program.bits:,} for the program + {leader.data_bits:,.2f} for the data"
    efforts = [[f"{step.effort:g}", *row] for step, row in zip(run.history, _rows(run.history), strict=True)]
    about = f"Data: {data['n']:,} observations" + (f" of {quoted(data['column'])}" if data["column"] else "")
    about += f", given {listed(data['inputs'])}" if data["inputs"] else ""
    options = {name: value for name, value in run.options.items() if value not in (None, False, [])}
    notes = [
        *(f"{view.capitalize()}: {result[view]}" for view in ("fitted", "predictive") if view in result),
        f"{about}, with fingerprint {data['fingerprint'][:12]}.",
        f"Options: {', '.join(f'{name} {value}' for name, value in options.items())}.",
        searched_text(run.searched),
    ]
    if run.earlier:
        notes.append("It went on from the best programs of a run by another version of shortlaw.")
    return "\n\n".join(
        [
            f"{paragraph(str(leader.program), '    ')}\n{leader.total_bits:,} bits = {bits}",
            table(["total", "program", "data", "law"], _rows(run.ranked)),
            table(["effort", "total", "program", "data", "each new leader"], efforts),
            "\n".join(paragraph(_printable(note), "  ") for note in notes),
        ]
    )


def _rows(steps: Iterable[Step]) -> list[list[str]]:
    def cut(text: str) -> str:
        return text if len(text) <= WIDTH - 40 else text[: WIDTH - 43] + "..."

    return [
        [f"{s.total_bits:,}", f"{s.program.bits:,}", f"{s.data_bits:,.2f}", cut(str(s.program))]
        for s in steps
    ]


def _printable(text: str) -> str:
    """The file may come from anywhere, and must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
