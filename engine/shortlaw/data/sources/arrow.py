"""Arrow arrays, from Parquet or from Python. Their types and nulls are believed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.columns import RawColumn
from shortlaw.data.limits import check_bytes, check_rows
from shortlaw.data.messages import cut, printable, quoted
from shortlaw.data.names import NAMES_TIME
from shortlaw.data.sources import Hints, Source
from shortlaw.data.sources.items import Origin, UnknownType, of_array, of_categories, of_list, time_label
from shortlaw.errors import DataError

_PERIOD = "pandas.period"
_WEEKDAYS = ("THU", "FRI", "SAT", "SUN", "MON", "TUE", "WED")
"""From 1 January 1970 on."""
_OLD_UNITS = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""As pandas spelled them before version 2.2."""
_ROW_NUMBERS = "__index_level_"
"""How the names start under which pandas keeps its index."""
_MAY_BE_TIMES = "timestamp", "date", "string", "large_string", "extension<pandas.period"


class Parquet(Source):
    def __init__(self, data: bytes, hints: Hints) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with _reading():
            source = pa.BufferReader(data)
            file = pq.ParquetFile(source)
            self._fields = list(file.schema_arrow)
            names = [field.name for field in self._fields]
            # Each different text is then held once, however often it occurs.
            texts = [
                one.name for one in self._fields if "string" in str(one.type) and not one.type.num_fields
            ]
            self._file = pq.ParquetFile(source, metadata=file.metadata, read_dictionary=texts)
        check_rows(file.metadata.num_rows)
        super().__init__(names, hints, [k for k, name in enumerate(names) if name.startswith(_ROW_NUMBERS)])

    def is_numeric(self, place: int) -> bool:
        from pyarrow import types

        field = self._fields[place]
        kind = field.type.value_type if types.is_dictionary(field.type) else field.type
        tests = types.is_integer, types.is_floating, types.is_decimal, types.is_duration
        if place in self.row_numbers or not any(test(kind) for test in tests):
            return False
        with _reading():
            return not _period_frequency(field)

    def previews(self, but: int) -> Iterator[RawColumn]:
        for place, field in enumerate(self._fields):
            is_suited = not field.type.num_fields and str(field.type).startswith(_MAY_BE_TIMES)
            if place != but and (is_suited or (NAMES_TIME.match(field.name) and self.is_numeric(place))):
                yield self._column(place)

    def _columns(self, places: Sequence[int]) -> Iterable[RawColumn]:
        return map(self._column, places)

    def _column(self, place: int) -> RawColumn:
        name, metadata = self.names[place], self._file.metadata
        with _reading():
            leaves = [k for k, leaf in enumerate(self._file.schema) if leaf.path == name]
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            check_bytes(sum(group.column(k).total_uncompressed_size for group in groups for k in leaves))
            if any(self._file.schema.column(k).converted_type == "INTERVAL" for k in leaves):
                raise DataError(
                    f"The column {quoted(name)} holds SQL intervals. Save them as numbers of seconds."
                )
            columns = table_columns(self._file.read([name], use_threads=False))
            namesakes = [values for key, values in columns if key == name]
            return of_arrow(namesakes[self.names[:place].count(name)], Origin(name, f"column {quoted(name)}"))


@contextmanager
def _reading() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (DataError, MemoryError):
        raise
    except pa.ArrowNotImplementedError as error:
        raise _unsupported(error) from None
    except (pa.ArrowException, OSError, ValueError, LookupError):
        raise DataError("Cannot read the Parquet data: it is damaged, cut short or encrypted.") from None


def is_arrow(values: Any) -> bool:
    """pandas and polars can pass for Arrow too, but not with all their types."""
    kind = type(values)
    exports = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return exports and not (hasattr(kind, "iloc") or kind.__module__.startswith("polars"))


def table_columns(table: Any) -> list[tuple[str, Any]]:
    import pyarrow as pa

    table = pa.table(table)
    return [
        (field.name, _as_typed(one, field)) for field, one in zip(table.schema, table.columns, strict=True)
    ]


def of_arrow(values: Any, origin: Origin) -> RawColumn:
    import pyarrow as pa

    try:
        return _of_arrow(values, origin)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise _unsupported(error) from None


def _unsupported(error: Exception) -> UnknownType:
    return UnknownType(f"Cannot read a column: {printable(cut(str(error), 200))}. Cast it to a plainer type.")


def _of_arrow(values: Any, origin: Origin) -> RawColumn:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import types

    array = pa.chunked_array(values if hasattr(values, "__arrow_c_stream__") else [pa.array(values)])
    array = _as_typed(array, pa.field("", array.type))
    if types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    if types.is_dictionary(array.type) and not _is_text(array.type.value_type):
        array = pa.chunked_array([chunk.dictionary_decode() for chunk in array.chunks], array.type.value_type)
    kind = array.type
    # With nulls, integers would turn into floats.
    stays_whole = types.is_integer(kind) and not array.null_count
    if stays_whole or types.is_floating(kind) or types.is_duration(kind):
        return of_array(np.asarray(array.to_numpy()), origin)
    if types.is_null(kind):
        return of_categories([], np.full(len(array), -1), origin)
    if types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return of_list(array.to_pylist(), origin)
    if types.is_decimal(kind) and kind.bit_width < 128:
        array = array.cast(pa.decimal128(kind.precision, kind.scale))
    items, codes = _distinct(array)
    if types.is_timestamp(kind) or types.is_date(kind):
        is_utc = types.is_timestamp(kind) and kind.tz is not None
        times = (items.cast(pa.date32()) if types.is_date(kind) else items).to_numpy(zero_copy_only=False)
        return of_categories([time_label(time, is_utc) for time in times], codes, origin)
    if types.is_time(kind):
        days = pc.binary_join_element_wise("1970-01-01", items.cast(pa.string()), "T").to_pylist()
        return of_categories([time_label(np.datetime64(day)).split()[1] for day in days], codes, origin)
    if types.is_boolean(kind):
        return of_categories(items.cast(pa.string()).to_pylist(), codes, origin)
    return of_categories(items.to_pylist(), codes, origin, are_labels=_is_text(items.type))


def _is_text(kind: Any) -> bool:
    return "string" in str(kind) or "binary" in str(kind)


def _distinct(array: Any) -> tuple[Any, NDArray[np.int32]]:
    """The different values, and the place of each row among them; -1 for a null."""
    import pyarrow as pa
    import pyarrow.compute as pc

    encoded = pc.dictionary_encode(array)
    wide = pa.dictionary(pa.int32(), encoded.type.value_type)
    whole = encoded.cast(wide).unify_dictionaries().combine_chunks()
    return whole.dictionary, whole.indices.fill_null(-1).to_numpy()


def _as_typed(array: Any, field: Any) -> Any:
    """Periods are stored as integers, and only their field says what they are."""
    import pyarrow as pa

    if (frequency := _period_frequency(field)) is None:
        return array
    ordinals, codes = _distinct(
        pa.chunked_array([getattr(c, "storage", c) for c in array.chunks], pa.int64())
    )
    labels = pa.array([_period_label(ordinal, frequency) for ordinal in ordinals.to_pylist()], pa.string())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, mask=codes < 0)])


def _period_frequency(field: Any) -> str | None:
    """pyarrow knows the type only once pandas has registered it."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(json.loads(field.type.__arrow_ext_serialize__())["freq"])
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def _period_label(ordinal: int, frequency: str) -> str:
    """A period of pandas, which stores how many it lies after 1970, as pandas prints it."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    unit = _OLD_UNITS.get(unit, unit)
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        last = 7 * (ordinal - 1) + (_WEEKDAYS.index(anchor or "SUN") + 4) % 7 + 3
        return f"{np.datetime64(last - 6, 'D')}/{np.datetime64(last, 'D')}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), ordinal))
    numpy_unit: Any = unit.replace("min", "m")
    return str(np.datetime64(ordinal, numpy_unit)).replace("T", " ") + ":00" * (unit == "h")
