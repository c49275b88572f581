"""The command that predicts from a run file."""

from dataclasses import asdict
from typing import Annotated

import typer

import shortlaw
from shortlaw.cli import options
from shortlaw.cli.outputs import print_json, write_lines
from shortlaw.store.files import check_output


@options.with_groups
def predict(
    run: Annotated[str, typer.Argument(metavar="RUN.json", help="A run that `discover --out` saved.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A table with the inputs; - for standard input.")],
    reading: options.DatedReading,
    level: options.Level = 0.95,
    out: options.OptionalCsvOut = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Predict each row of a table, with an interval or a chance for each label; or give its bits."""
    from shortlaw.api.flat_tables import flat_table
    from shortlaw.api.prediction_table import predicted_rows
    from shortlaw.api.wording import table
    from shortlaw.data.messages import printable
    from shortlaw.data.writing import table_lines

    if out is not None:
        check_output(out, [run, new])
    if isinstance(saved := shortlaw.Run.read(run), shortlaw.Run):
        rows = predicted_rows(saved, new, level, **asdict(reading))
    else:
        rows = saved.predict(new, **asdict(reading)).to_json()
    if out is not None:
        write_lines(table_lines(flat_table(rows)), out, force)
    if as_json:
        print_json({"level": level, "rows": rows})
    elif out is None:
        header, *body = ([*map(printable, line), ""] for line in flat_table(rows))
        print(table(header, body))
