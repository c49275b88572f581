"""The commands for encoded files."""

import sys
from contextlib import ExitStack
from dataclasses import asdict
from typing import Annotated, Any

import typer

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import write_lines
from shortlaw.cli.tables import write_table
from shortlaw.errors import InputError
from shortlaw.store.files import check_output, check_replaceable, read_bytes, write_output


@options.with_groups
def encode(
    data: options.DataOrTable,
    search: options.Search,
    out: Annotated[
        str, typer.Option("-o", "--out", metavar="OUT", help="The file to write; - for standard output.")
    ],
    program: Annotated[
        str | None, typer.Option("--program", metavar="PROGRAM", help="Use this program, and do not search.")
    ] = None,
    steps: options.Steps = None,
    force: options.Force = False,
) -> None:
    """Write a column or a table as its shortest program and the bits of the data under it."""
    from shortlaw.report.progress import live_progress, row_progress
    from shortlaw.report.terminal import encoding_text, table_encoding_text
    from shortlaw.store.header import is_encoded_file, unpacked

    check_output(out, [data.file, program, *(search.tries or ())])
    check_replaceable(out, is_encoded_file, force)
    if out == "-" and sys.stdout.isatty():
        raise InputError("An encoded file is not text. Give -o the name of a file.")
    if program is not None and search != options.Search():
        raise InputError("With --program there is no search, so leave out the search options.")
    observations = data.read_any()
    how: dict[str, Any] = {"steps": options.step_budget(steps), "may_round": data.resolution is not None}
    with ExitStack() as searching, row_progress("Encoding", searching.close) as how["on_rows"]:
        if program is None:
            how |= search.keywords() | {"progress": searching.enter_context(live_progress(observations))}
        content = shortlaw.encode(observations, program, **how)
    write_output(out, [content], is_encoded_file, force)
    if isinstance(observations, shortlaw.Observations):
        print(encoding_text(*unpacked(content), len(content), observations), file=sys.stderr)
    else:
        print(table_encoding_text(content, observations), file=sys.stderr)


@options.with_groups
def decode(
    file: Annotated[str, typer.Argument(metavar="ENCODED", help="An encoded file; - for standard input.")],
    reading: options.DatedReading,
    inputs: Annotated[
        str | None, typer.Option(metavar="FILE", help="The input columns, if it was encoded with --given.")
    ] = None,
    out: options.CsvOut = "-",
    steps: options.Steps = None,
    force: options.Force = False,
    verbatim: options.Verbatim = False,
) -> None:
    """Write the column or the table that an encoded file holds, as CSV."""
    from shortlaw.data.writing import csv_lines
    from shortlaw.report.progress import row_progress

    check_output(out, [file, inputs])
    how: dict[str, Any] = asdict(reading) | {"steps": options.step_budget(steps)}
    with row_progress("Decoding") as how["on_rows"]:
        data = shortlaw.decode(read_bytes(file), inputs, **how).data
    if not isinstance(data, shortlaw.Observations):
        write_table(data.texts, out, force, verbatim)
        return
    write_lines(csv_lines(data, verbatim=verbatim, terminal=out == "-" and sys.stdout.isatty()), out, force)
    if data.dropped:
        print(f"Left out when it was encoded, for a missing value: {data.dropped:,} more.", file=sys.stderr)
