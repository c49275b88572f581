"""A table with its gaps filled."""

import os
from typing import Any

from shortlaw.api.discovery import discover
from shortlaw.data.sources.files import read_bytes

_FILE_OPTIONS = "header", "decimal", "encoding", "sheet", "dates"


def fill(rows: Any, **options: Any) -> Any:
    """Searches for the joint law of the rows, and fills each gap from all the other cells of its row.

    The options are those of `discover` and `read`. It returns what `JointResult.fill` does.
    """
    rows = read_bytes(rows) if isinstance(rows, str | os.PathLike) else rows
    result = discover(rows, all_columns=options.get("columns") is None, **options)
    return result.fill(rows, **{name: options[name] for name in _FILE_OPTIONS if name in options})
