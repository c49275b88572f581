"""The command that fills gaps, and how a table is written out."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import write_lines
from shortlaw.errors import InputError
from shortlaw.store.files import check_output

if TYPE_CHECKING:
    from shortlaw.data.tables import Texts


def write_table(
    columns: Sequence["Texts"], out: str, force: bool, verbatim: bool, has_header: bool = True
) -> None:
    from shortlaw.data.writing import columns_lines

    write_lines(columns_lines(columns, verbatim, out == "-" and sys.stdout.isatty(), has_header), out, force)


@options.with_groups
def fill(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table with gaps; - for standard input.")],
    reading: options.DatedReading,
    search: options.Work,
    columns: options.Columns = None,
    run: Annotated[
        str | None, typer.Option(metavar="RUN.json", help="Use the joint law in this run, and do not search.")
    ] = None,
    out: options.CsvOut = "-",
    force: options.Force = False,
    verbatim: options.Verbatim = False,
) -> None:
    """Fill each gap of a table from the other cells of its row."""
    from shortlaw.api.filling import law_to_fill
    from shortlaw.api.joint.laws import Predictor
    from shortlaw.api.joint.wording import table_text
    from shortlaw.api.wording import counted, paragraph
    from shortlaw.data.sources.files import read_bytes
    from shortlaw.data.tables import read_table
    from shortlaw.report.progress import live_progress

    check_output(out, [file, run])
    if run is not None and (columns or search != options.Work()):
        raise InputError("With --run there is no search, so leave out --columns and the search options.")
    content, how, notes = read_bytes(file), asdict(reading), []
    law: object
    if run is None:
        table = read_table(content, columns, **how)
        with live_progress(table) as progress:
            law = law_to_fill(table, progress=progress, **asdict(search))
        notes.append(table_text(table))
    elif not isinstance(law := shortlaw.Run.read(run), Predictor):
        raise InputError("This run explains one column. Gaps are filled by a run of `discover --all`.")
    found = law.filled(content, **how)
    write_table(found.texts, out, force, verbatim, found.has_header)
    cells, own = sum(map(len, found.values.values())), len(found.values)
    notes.append(f"Filled {counted(cells, 'gap')}" + f" in {counted(own, 'column')}" * bool(own) + ".")
    print("\n".join(paragraph(note, "  ") for note in notes), file=sys.stderr)
