"""The commands `table` and `compare`."""

import json
from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

import shortlaw
from shortlaw.cli import options


def _show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_json(), indent=2, allow_nan=False) if as_json else result)


@options.with_groups
def table(
    file: Annotated[str, Argument(metavar="FILE", help="Raw rows or counts; - for standard input.")],
    reading: options.Reading,
    columns: Annotated[str | None, Option(metavar="A,B,C", help="The variables. Default: all.")] = None,
    count: Annotated[
        str | None, Option(metavar="C", help="A column that says how often each row occurs.")
    ] = None,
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
    _show(result, as_json)


@options.with_groups
def compare(
    first: options.Source,
    second: options.Source,
    data: options.Data,
    steps: options.Steps = None,
    as_json: options.Json = False,
) -> None:
    """Say by how many bits one program beats another, and whether that could be chance."""
    from shortlaw.machine.exact.run import DEFAULT_STEPS

    result = shortlaw.compare(first, second, data.read(), steps=steps or DEFAULT_STEPS)
    _show(result, as_json)
