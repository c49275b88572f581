"""The rows around a table that were not taken for data, although they hold a value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shortlaw.data.columns import Chosen
from shortlaw.data.headers import is_unit_or_rule
from shortlaw.data.layout import TextTable
from shortlaw.data.lines import Row
from shortlaw.data.messages import joined, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.spellings import is_missing, is_number

_MOST_NAMED = 5


def with_skipped(data: Observations, table: TextTable, chosen: Chosen) -> Observations:
    """The observations, with those rows counted and named."""
    found = {
        "as standing above the table": list(_with_values(table.above, chosen, data.labels or ())),
        "as units": [row for row in table.units if _has_word(row, chosen) and not _are_known_units(row)],
        "as a total or a note": [
            row for row in table.below if _has_number(row, chosen) or (data.labels and _has_word(row, chosen))
        ],
    }
    sentences = [f"{_named(rows)} skipped {why}." for why, rows in found.items() if rows]
    return replace(data, skipped=sum(map(len, found.values())), assumed=(*data.assumed, *sentences))


def _field(row: Row, c: int) -> str:
    return "".join(row[1][c : c + 1])


def _has_number(row: Row, chosen: Chosen) -> bool:
    return any(is_number(_field(row, c)) for c in chosen.all)


def _has_word(row: Row, chosen: Chosen) -> bool:
    return not is_missing(_field(row, chosen.values))


def _are_known_units(row: Row) -> bool:
    return any(map(is_unit_or_rule, row[1]))


def _with_values(rows: Sequence[Row], chosen: Chosen, labels: Sequence[str]) -> Iterator[Row]:
    """A title is no label."""
    return (row for row in rows if _has_number(row, chosen) or _field(row, chosen.values) in labels)


def _named(rows: Sequence[Row]) -> str:
    names = [f"{line} ({quoted(next(filter(None, fields)))})" for line, fields in rows[:_MOST_NAMED]]
    names += [f"{len(rows) - _MOST_NAMED} more"] * (len(rows) > _MOST_NAMED)
    return f"Row {names[0]} was" if len(rows) == 1 else f"Rows {joined(names)} were"
