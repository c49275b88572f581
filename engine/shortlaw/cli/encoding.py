"""The commands for encoded files."""

import csv
import sys
from dataclasses import asdict
from itertools import islice
from typing import Annotated, Any

import typer

import shortlaw
from shortlaw.cli import options
from shortlaw.errors import InputError, StoreError
from shortlaw.store.files import check_output, holds_something, named, read_bytes, write_whole

_LINES_A_WRITE = 1 << 14


@options.with_groups
def encode(
    data: options.Data,
    search: options.Search,
    out: Annotated[
        str, typer.Option("-o", "--out", metavar="OUT", help="The file to write; - for standard output.")
    ],
    program: Annotated[
        str | None, typer.Option("--program", metavar="PROGRAM", help="Use this program, and do not search.")
    ] = None,
    steps: options.Steps = None,
) -> None:
    """Write a column as its shortest program and the bits of the data under it."""
    from shortlaw.report.progress import live_progress
    from shortlaw.report.terminal import encoding_text
    from shortlaw.store.header import MAGIC, unpacked

    check_output(out, [data.file, program, *(search.tries or ())])
    if holds_something(out) and read_bytes(out, len(MAGIC)) != MAGIC:
        raise StoreError(f"{named(out)} exists, and is no encoded file. Remove it, or choose another name.")
    if out == "-" and sys.stdout.isatty():
        raise InputError("An encoded file is not text. Give -o the name of a file.")
    if program is not None and search != options.Search():
        raise InputError("With --program there is no search, so leave out the search options.")
    observations = data.read()
    how: dict[str, Any] = {"steps": options.step_budget(steps), "may_round": data.resolution is not None}
    if program is None:
        with live_progress(observations) as progress:
            content = shortlaw.encode(observations, progress=progress, **how, **search.keywords())
    else:
        content = shortlaw.encode(observations, program, **how)
    write_whole(out, [content])
    print(encoding_text(*unpacked(content), len(content), observations), file=sys.stderr)


@options.with_groups
def decode(
    file: Annotated[str, typer.Argument(metavar="ENCODED", help="An encoded file; - for standard input.")],
    reading: options.Reading,
    inputs: Annotated[
        str | None, typer.Option(metavar="FILE", help="The input columns, if it was encoded with --given.")
    ] = None,
    out: Annotated[str, typer.Option("-o", "--out", metavar="OUT", help="The CSV file to write.")] = "-",
    steps: options.Steps = None,
) -> None:
    """Write the column that an encoded file holds, as CSV."""
    from shortlaw.data.writing import csv_lines

    check_output(out, [file, inputs])
    if holds_something(out) and not _is_one_column(read_bytes(out, 4096)):
        raise StoreError(
            f"{named(out)} exists, and holds more than a column. Remove it, or choose another name."
        )
    data = shortlaw.decode(read_bytes(file), inputs, steps=options.step_budget(steps), **asdict(reading)).data
    lines = csv_lines(data, terminal=out == "-" and sys.stdout.isatty())
    blocks = iter(lambda: "".join(line + "\n" for line in islice(lines, _LINES_A_WRITE)), "")
    write_whole(out, (block.encode("utf-8", "backslashreplace") for block in blocks))
    if data.dropped:
        print(f"Left out when it was encoded, for a missing value: {data.dropped:,} more.", file=sys.stderr)


def _is_one_column(start: bytes) -> bool:
    """As what `decode` writes is. Anything else may be the table that the column came from, or a run."""
    head = start.decode("utf-8", "replace").splitlines()[:2]
    is_text = not any("\ufffd" in line[:-1] or "\0" in line for line in head)
    return is_text and all(len(row) < 2 for mark in ",;\t" for row in csv.reader(head, delimiter=mark))
