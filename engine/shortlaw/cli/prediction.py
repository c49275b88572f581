"""The command that predicts from a run file."""

from dataclasses import asdict
from typing import Annotated

import typer

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import print_json
from shortlaw.store.files import check_output, write_output


@options.with_groups
def predict(
    run: Annotated[str, typer.Argument(metavar="RUN.json", help="A run that `discover --out` saved.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A table with the inputs; - for standard input.")],
    reading: options.DatedReading,
    level: Annotated[float, typer.Option(metavar="P", help="The share that each interval covers.")] = 0.95,
    out: Annotated[
        str | None, typer.Option("-o", "--out", metavar="OUT.csv", help="Write the rows here.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Predict each row of a table, with an interval or a chance for each label."""
    from shortlaw.api.flat_tables import flat_table
    from shortlaw.api.prediction_table import predicted_rows
    from shortlaw.api.wording import table
    from shortlaw.data.messages import printable
    from shortlaw.data.writing import table_lines

    if out is not None:
        check_output(out, [run, new])
    rows = predicted_rows(shortlaw.Run.read(run), new, level, **asdict(reading))
    if out is not None:
        lines = (f"{line}\n".encode("utf-8", "backslashreplace") for line in table_lines(flat_table(rows)))
        write_output(out, lines, None, force)
    if as_json:
        print_json({"level": level, "rows": rows})
    elif out is None:
        header, *body = ([*map(printable, line), ""] for line in flat_table(rows))
        print(table(header, body))
