"""A table with its gaps filled."""

import os
from typing import Any

from shortlaw.api.checks import pop_keywords
from shortlaw.api.discovery import discover
from shortlaw.api.joint.results import JointResult
from shortlaw.api.joint.tables import FILE_OPTIONS, observe_table
from shortlaw.data.sources.files import read_bytes
from shortlaw.data.tables import Table


def fill(rows: Any, **options: Any) -> Any:
    """Searches for the joint law of the rows, and fills each gap from all the other cells of its row.

    The options are those of `discover` and `read`. It returns what `JointResult.fill` does.
    """
    rows = read_bytes(rows) if isinstance(rows, str | os.PathLike) else rows
    searching = pop_keywords(options, discover)
    law = law_to_fill(observe_table(rows, **options), **searching)
    return law.fill(rows, **{name: options[name] for name in FILE_OPTIONS if name in options})


def law_to_fill(table: Table, **searching: Any) -> JointResult:
    """A table without gaps needs no search."""
    if all(column.known.all() for column in table.columns):
        searching |= {"effort": 0, "seconds": None}
    result: JointResult = discover(table, **searching)
    return result
