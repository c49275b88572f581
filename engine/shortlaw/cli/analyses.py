"""The commands `table` and `compare`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import show


@options.with_groups
def table(
    file: Annotated[str, Argument(metavar="FILE", help="Raw rows or counts; - for standard input.")],
    reading: options.Reading,
    columns: Annotated[list[str] | None, Option(metavar="A,B,C", help="The variables. Default: all.")] = None,
    count: options.Count = None,
    raw: Annotated[
        bool, Option("--raw", help="Each row is one observation: no column holds counts.")
    ] = False,
    model: Annotated[
        str | None, Option(metavar='"A:B + B:C"', help="Fit this model. Default: search for the shortest.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Say which columns of categories are independent given which, by a log-linear model."""
    result = shortlaw.table(file, columns=columns, count=count, model=model, raw=raw, **asdict(reading))
    show(result, as_json)


@options.with_groups
def compare(
    first: options.Source,
    second: options.Source,
    data: options.Data,
    steps: options.Steps = None,
    as_json: options.Json = False,
) -> None:
    """Say by how many bits one program beats another, and whether that could be chance."""
    result = shortlaw.compare(first, second, data.read(), steps=options.step_budget(steps))
    show(result, as_json)
