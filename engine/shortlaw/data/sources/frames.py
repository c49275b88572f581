"""Frames and series as a source: those of pandas, polars, Arrow and NumPy, and plain dicts and lists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import length_hint
from typing import Any

import numpy as np

from shortlaw.data.columns import RawColumn, distinct
from shortlaw.data.dates import parse_order
from shortlaw.data.limits import SAMPLE_ROWS, check_rows
from shortlaw.data.messages import quoted
from shortlaw.data.names import explains_itself, folded
from shortlaw.data.sources import Hints, Source
from shortlaw.data.sources.arrow import is_arrow, of_arrow, table_columns
from shortlaw.data.sources.items import Origin, UnknownType, of_array, of_categories, of_list
from shortlaw.data.spellings import mostly_numbers, parse_mark
from shortlaw.errors import DataError
from shortlaw.indexes import check_indexes

Named = list[tuple[str, Any]]


class Frame(Source):
    """The columns of `values` if that is a frame, and those that are added."""

    column_option = "column="

    def __init__(self, values: Any, decimal: str | None = None, dates: str | None = None) -> None:
        super().__init__([], Hints(decimal=parse_mark(decimal), dates=parse_order(dates)))
        self._items, self._origins, self._read = list[Any](), list[Origin](), dict[int, RawColumn]()
        has_index = hasattr(type(values), "iloc") and values.index.nlevels == 1
        self._index = [(name_of(values.index) or "index", values.index)] if has_index else []
        if is_frame(values):
            for name, items in frame_columns(values):
                self.add(items, name, f"column {quoted(name)}")

    def add(self, items: Any, name: str | None, title: str | None = None) -> int:
        """Returns its place. `title` is what messages call it."""
        self.names.append(name or "")
        self._items.append(items)
        self._origins.append(Origin(name, title))
        return len(self.names) - 1

    def items(self, place: int) -> Any:
        return self._items[place]

    def index_called(self, name: str, otherwise: Any = None) -> Any:
        """The index of pandas goes by its own name, and by "index"."""
        return next((index for own, index in self._index if name in (own, "index")), otherwise)

    def column(self, place: int) -> RawColumn:
        if place not in self._read:  # An iterator can be read only once.
            self._read[place] = raw_column(self._items[place], *self._origins[place])
        return self._read[place]

    def is_numeric(self, place: int) -> bool:
        """Values that have a type show it in their first rows. Strings are judged together."""
        raw = _first_rows(self._items[place], None)
        try:
            raw = self.column(place) if raw is None or raw.is_text or raw.blanks.all() else raw
        except DataError as error:
            return not isinstance(error, UnknownType)
        return mostly_numbers(raw.items) if raw.is_text else not (raw.are_labels or raw.are_truths)

    def previews(self, but: int) -> Iterator[RawColumn]:
        others = [(name, self._items[place]) for place, name in enumerate(self.names) if place != but]
        return filter(None, (_first_rows(items, name) for name, items in [*self._index, *others]))

    def _columns(self, places: Sequence[int]) -> list[RawColumn]:
        titles = [self._origins[place].title or "the values" for place in places]
        check_indexes({title: self._items[place] for title, place in zip(titles, places, strict=True)})
        columns = list(map(self.column, places))
        for title, column in zip(titles, columns, strict=True):
            if (size := len(column.codes)) != len(columns[0].codes):
                what = title.removeprefix("the ") if title.startswith("the ") else f"rows of {title}"
                raise DataError(
                    f"There are {len(columns[0].codes)} values but {size} {what}. Give one for each."
                )
        return columns


def _first_rows(items: Any, name: str | None) -> RawColumn | None:
    """None if they cannot be read. A column that was not asked for may hold anything."""
    try:
        return raw_column(getattr(items, "iloc", items)[:SAMPLE_ROWS], name)
    except (DataError, TypeError, LookupError):
        return None


def is_frame(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.names is not None
    is_stream_of_rows = is_arrow(values) and hasattr(type(values), "schema")
    return isinstance(values, Mapping) or hasattr(type(values), "columns") or is_stream_of_rows


def frame_columns(frame: Any) -> Named:
    frame = frame.collect() if type(frame).__name__ == "LazyFrame" else frame
    if is_arrow(frame):
        columns = table_columns(frame)
    else:
        keys: Any = frame.dtype.names if isinstance(frame, np.ndarray) else getattr(frame, "columns", frame)
        columns = [(str(key), frame[key]) for key in keys]
    if not columns:
        raise DataError("The data has no observations: the frame has no columns.")
    return columns


def name_of(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def named_inputs(given: Any, explained: str = "") -> Named:
    """From a frame, a series, or an array with a row for each value of the column `explained`."""
    if is_frame(given):
        inputs = frame_columns(given)
    else:
        is_rows = isinstance(given, list | tuple) and isinstance(given[0], list | tuple | np.ndarray)
        given = np.array(given, dtype=object) if is_rows else given
        if getattr(given, "ndim", 1) == 2 and given.shape[1] != 1:
            inputs = [(f"x{c + 1}", given[:, c]) for c in range(given.shape[1])]
        else:
            inputs = [(name_of(given) or "x", given)]
    names = [name for name, _ in inputs]
    for place, name in enumerate(names):
        if name in names[:place]:
            raise DataError(f"The input {quoted(name)} is given twice.")
        if explained and folded(name) == folded(explained) and (is_frame(given) or name_of(given)):
            raise explains_itself(name)
    return inputs


def raw_column(values: Any, name: str | None = None, title: str | None = None) -> RawColumn:
    is_column = isinstance(values, Iterable) or is_arrow(values)
    if isinstance(values, str | bytes) or not is_column or getattr(values, "ndim", 1) == 0:
        raise DataError(
            f"Expected a column of values, such as a list or an array, not one {type(values).__name__}."
        )
    check_rows(length_hint(values))
    origin = Origin(name, title)
    dtype: Any = getattr(values, "dtype", None)
    if type(dtype).__module__.startswith("polars"):
        return _of_polars(values, origin)
    if is_frame(values) and not isinstance(values, Mapping | np.ndarray):
        raise DataError(f"Expected one column of values, not a whole {type(values).__name__}.")
    if is_arrow(values) and dtype is None:
        return of_arrow(values, origin)
    if getattr(dtype, "tz", None) is not None:
        return of_array(values.to_numpy(f"M8[{dtype.unit}]"), origin, is_utc=True)
    if getattr(dtype, "name", None) == "category" and dtype.categories.inferred_type == "string":
        return of_categories(
            list(dtype.categories), np.asarray(getattr(values, "array", values).codes), origin
        )
    # The nullable integers of pandas would turn into floats, so they go by way of a list.
    if isinstance(dtype, np.dtype) or getattr(dtype, "kind", None) == "f":
        return of_array(np.asanyarray(values), origin)
    return of_list(list(values), origin, is_series=hasattr(values, "dtype"))


def _of_polars(series: Any, origin: Origin) -> RawColumn:
    dtype, kind = series.dtype, type(series.dtype).__name__
    if kind in ("Categorical", "Enum"):
        return of_categories(*distinct(series.to_list()), origin)
    # As an array, a column of integers with gaps would turn into floats.
    fits = dtype.is_integer() and not series.has_nulls() and not kind.endswith("128")
    if fits or dtype.is_float() or kind in ("Date", "Datetime", "Duration"):
        return of_array(series.to_numpy(), origin, is_utc=getattr(dtype, "time_zone", None) is not None)
    return of_list(series.to_list(), origin, is_series=True)
