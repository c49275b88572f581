"""A joint law, its table and its search, in words."""

from shortlaw.api.findings import Searched
from shortlaw.api.joint.programs import ORDER_NOTE, JointProgram
from shortlaw.api.wording import counted, paragraph, skipped_text, stop_text, table
from shortlaw.data.messages import listed, printable, quoted
from shortlaw.data.tables import LeftOut, Table

_MOST_ROWS = 6
"""Of the terminal, for one line of a law. Hundreds of labels would push all else out of sight."""


def program_text(program: JointProgram) -> str:
    found = []
    for line in str(program).splitlines():
        rows = paragraph(line, "    ").splitlines()
        if (hidden := len(rows) - _MOST_ROWS) > 1:
            rows[_MOST_ROWS // 2 : -_MOST_ROWS // 2] = [
                f"    ... {hidden:,} more lines, which --json gives ..."
            ]
        found += rows
    return "\n".join(found)


def links_text(program: JointProgram) -> str:
    has_links = any(law.parents for law in program.columns)
    return "\n".join(paragraph(one, "  ") for one in [*program.sentences, *[ORDER_NOTE] * has_links])


def table_text(data: Table) -> str:
    gaps = sum(int((~one.known).sum()) for one in data.columns)
    text = f"Data: {counted(data.n, 'row')} of {counted(len(data.columns), 'column')}"
    text += f", with {counted(gaps, 'gap')}" * bool(gaps) + skipped_text(data.skipped) + "."
    dates = (
        f"{quoted(one.field.name)} is in {one.field.unit} since 1970."
        for one in data.columns
        if one.field.unit
    )
    left_out = (f"Left out as {why}: {listed(names)}." for why in LeftOut if (names := data.left_out(why)))
    return " ".join([text, *dates, *left_out, *data.assumed])


def searched_text(searched: Searched) -> str:
    searches = f"{searched.programs:,} search{'' if searched.programs == 1 else 'es'} for one line"
    text = f"Searched: {searched.covers}, by {searches}."
    return f"{text} Not proved: another law may do better. {stop_text(searched)}"


def inspection_text(program: JointProgram) -> str:
    laws = (one for law in program.columns for one in ((law.missing, "missing({})"), (law, "{}")))
    rows = [[f"{law.program_bits:,}", form.format(printable(law.name))] for law, form in laws if law]
    rows.append(
        [f"{len(program.joint.frame_bits()):,}", "the number of columns, their gaps and their classes"]
    )
    parts = (
        program_text(program),
        links_text(program),
        f"{program.bits:,} bits:\n{table(['bits', 'line'], rows)}",
    )
    return "\n\n".join(filter(None, parts))
