"""Rows of predictions or forecasts as a table of texts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_EXACT = "time", "median", "lower", "upper"


def flat_table(rows: Iterable[Mapping[str, Any]]) -> list[list[str]]:
    """The header, and each row's cells. Each label has a column for its chance, and problems come last."""
    flat = [dict(_cells(row)) for row in rows]
    names = dict.fromkeys(name for row in flat for name in row)
    header = sorted(names, key=lambda name: (name == "problem", name in ("bits", "odd", "odd_bits")))
    return [header, *([_text(row.get(name), name) for name in header] for row in flat)]


def _cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if name == "probabilities":
            yield from ((f"P({label})", chance) for label, chance in (value or {}).items())
        else:
            yield name, value


def _text(value: float | str | None, name: str) -> str:
    """A quantile is a cell's own value, and so is a time. The rest need fewer digits."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:.{15 if name in _EXACT or abs(value) > 1e4 else 6}g}"
