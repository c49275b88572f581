"""The rows of an experiment: each is a dict of numbers and words."""

import csv
import io
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Row = dict[str, Any]
Rows = Sequence[Row]


def where(rows: Rows, **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row.get(name) == value for name, value in wanted.items())]


def distinct(rows: Rows, name: str) -> list[Any]:
    return list(dict.fromkeys(row[name] for row in rows))


def column(rows: Rows, name: str) -> NDArray[Any]:
    return np.array([row[name] for row in rows])


def runs_by(rows: Rows, x: str, y: str) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """The values of column x, ascending, and for each the values of column y in all the runs."""
    xs, ys = column(rows, x), column(rows, y)
    return np.unique(xs), [ys[xs == value] for value in np.unique(xs)]


def means(rows: Rows, x: str, y: str) -> tuple[NDArray[Any], NDArray[Any]]:
    xs, groups = runs_by(rows, x, y)
    return xs, np.array([group.mean() for group in groups])


def table_text(rows: Rows) -> str:
    """Words are quoted and numbers are not, so each reads back as what it was. Floats keep 9 digits."""

    def cell(value: Any) -> int | float | str:
        if isinstance(value, Integral | np.bool_):
            return int(value)
        return float(f"{float(value):.9g}") if isinstance(value, Real) else str(value)

    text, columns = io.StringIO(), list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def read_table(path: Path) -> Iterable[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        yield from csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC)
