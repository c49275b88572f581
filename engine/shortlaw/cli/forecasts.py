"""The command that forecasts."""

from dataclasses import replace
from typing import Annotated

from typer import Option

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import Pictures, print_json, show
from shortlaw.store.files import check_output, write_output


@options.with_groups
def forecast(
    data: options.Data,
    search: options.Search,
    pictures: Pictures,
    horizon: Annotated[
        int | None,
        Option(metavar="H", help="How many steps. Default: the last rows, if they hold only inputs."),
    ] = None,
    level: options.Level = 0.95,
    out: options.OptionalCsvOut = None,
    as_json: options.Json = False,
) -> None:
    """Search for a law of a series, and give medians and intervals for the coming steps."""
    from shortlaw.api.forecasts import checked
    from shortlaw.report.progress import live_progress

    inputs = [data.file, *(search.tries or ())]
    if out is not None:
        check_output(out, inputs)
    pictures.check([*inputs, out])
    observations = replace(data, ordered=True).read()
    steps = checked(observations, horizon, level)
    with live_progress(observations) as progress:
        result = shortlaw.discover(observations, progress=progress, **search.keywords())
    table = result.forecast(steps, level=level)
    if as_json:
        print_json(result.to_json() | table.to_json())
    elif out != "-":
        show(f"{result}\n\n{table}", as_json=False)
    if out is not None and not (as_json and out == "-"):
        write_output(out, [table.to_csv().encode("utf-8", "backslashreplace")], None, pictures.force)
    if pictures.plot is not None:
        table.plot(pictures.plot, force=pictures.force)
    if pictures.report is not None:
        shortlaw.write_report(result, pictures.report, force=pictures.force, forecast=table)
