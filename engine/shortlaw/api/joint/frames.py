"""Puts the values for gaps into a copy of the user's own rows."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from shortlaw.data.sources.frames import frame_columns, is_frame
from shortlaw.data.tables import Texts


class Filled(NamedTuple):
    texts: list[Texts]
    """Every column of the rows, as typed but for its gaps."""
    values: dict[int, dict[int, Any]]
    """By the places of the column and the row, what was put in."""
    has_header: bool

    def like(self, rows: Any) -> Any:
        """As `Predictor.fill` returns them."""
        is_pandas, is_polars = hasattr(rows, "iloc"), hasattr(rows, "get_columns")
        is_array = isinstance(rows, np.ndarray) and not is_frame(rows)
        if not (is_pandas or is_polars or is_array or isinstance(rows, dict)):
            return {one.name or str(place + 1): list(one) for place, one in enumerate(self.texts)}
        columns: Sequence[Any] = list(rows.T) if is_array else [column for _, column in frame_columns(rows)]
        new = {place: self._items(place, columns[place]) for place in self.values}
        if is_polars:
            return rows.with_columns(_scattered(columns[place], items) for place, items in new.items())
        if isinstance(rows, dict):
            return {
                name: [new.get(place, {}).get(row, item) for row, item in enumerate(columns[place])]
                for place, name in enumerate(rows)
            }
        copy = rows.copy()
        for place, items in new.items():
            (copy.iloc if is_pandas else copy)[list(items), place] = list(items.values())
        return copy

    def _items(self, place: int, column: Iterable[Any]) -> dict[int, Any]:
        """By row, each of the type that the column's other items have."""
        values, texts = self.values[place], self.texts[place]
        example = next((item for row, item in enumerate(column) if row not in values), None)
        return {row: _like(example, value, texts.items[texts.codes[row]]) for row, value in values.items()}


def _like(example: Any, value: Any, text: str) -> Any:
    if isinstance(example, str):
        return text
    if isinstance(example, Decimal):
        return Decimal(text)
    if isinstance(example, timedelta | np.timedelta64):
        return timedelta(seconds=value)
    if isinstance(example, datetime):  # Times with a zone were read in UTC.
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=UTC).astimezone(example.tzinfo) if example.tzinfo else moment
    if isinstance(example, date | time):
        return type(example).fromisoformat(text)
    return value


def _scattered(series: Any, items: dict[int, Any]) -> Any:
    """For polars, which is not imported since it may not be installed."""
    return series.clone().scatter(list(items), type(series)(list(items.values())).cast(series.dtype))
