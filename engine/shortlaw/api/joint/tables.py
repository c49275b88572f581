"""Whether the options ask for a whole table, and that table."""

from collections.abc import Mapping
from typing import Any

from shortlaw.data.tables import Table, read_table
from shortlaw.errors import DataError, InputError

FILE_OPTIONS = "header", "decimal", "encoding", "sheet", "dates"
_OPTIONS = "columns", "count", "resolution", *FILE_OPTIONS


def wants_table(values: Any, options: Mapping[str, Any]) -> bool:
    has_no_column = (
        options.get("all_columns") and options.get("column") is None and not options.get("symbols")
    )
    return isinstance(values, Table) or options.get("columns") is not None or bool(has_no_column)


def check_not_given(**options: Any) -> None:
    for name, value in options.items():
        if value is not None and value is not False and not (isinstance(value, list | tuple) and not value):
            raise InputError(
                f"--{name.replace('_', '-')} is for one column, and not for a whole table. "
                "Leave it out, or choose a column with --column."
            )


def observe_table(values: Any, all_columns: bool = False, **options: Any) -> Table:
    own = {name: value for name in _OPTIONS if (value := options.pop(name, None)) is not None}
    if "columns" in own and (all_columns or options.get("column") is not None):
        raise DataError("--columns names all the columns of a joint law, so leave out --all and --column.")
    check_not_given(**options)
    if not isinstance(values, Table):
        return read_table(values, **own)
    if own:
        raise DataError("This table is already in cells. Apply the options to the original values.")
    return values
