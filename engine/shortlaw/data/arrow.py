"""Arrow arrays, from Parquet or from Python. Their types and nulls are believed."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.coded import Indexed, Plain
from shortlaw.data.messages import cut, printable
from shortlaw.data.times import period_label, time_label
from shortlaw.errors import DataError

_PERIOD = "pandas.period"


def is_arrow(values: Any) -> bool:
    """pandas and polars can pass for Arrow too, but not with all their types."""
    kind = type(values)
    exports = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return exports and not (hasattr(kind, "iloc") or kind.__module__.startswith("polars"))


def is_numeric(field: Any) -> bool:
    from pyarrow import types

    kind = field.type.value_type if types.is_dictionary(field.type) else field.type
    tests = types.is_integer, types.is_floating, types.is_decimal, types.is_duration
    return any(test(kind) for test in tests) and _period_frequency(field) is None


def table_columns(table: Any) -> list[tuple[str, Any]]:
    import pyarrow as pa

    table = pa.table(table)
    return [
        (field.name, _as_typed(one, field)) for field, one in zip(table.schema, table.columns, strict=True)
    ]


def plain_array(values: Any) -> Plain:
    import pyarrow as pa

    try:
        return _plain_array(values)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise unsupported(error) from None


def unsupported(error: Exception) -> DataError:
    return DataError(f"Cannot read a column: {printable(cut(str(error), 200))}. Cast it to a plainer type.")


def _plain_array(values: Any) -> Plain:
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
    if (
        types.is_floating(kind)
        or types.is_duration(kind)
        or (types.is_integer(kind) and not array.null_count)
    ):
        return np.asarray(array.to_numpy())
    if types.is_nested(kind) or types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return list(array.to_pylist())
    if types.is_decimal(kind) and kind.bit_width < 128:
        array = array.cast(pa.decimal128(kind.precision, kind.scale))
    items, codes = _distinct(array)
    if types.is_timestamp(kind) or types.is_date(kind):
        is_utc = types.is_timestamp(kind) and kind.tz is not None
        times = (items.cast(pa.date32()) if types.is_date(kind) else items).to_numpy(zero_copy_only=False)
        return Indexed([time_label(time, is_utc) for time in times], codes, are_labels=True)
    if types.is_time(kind):
        days = pc.binary_join_element_wise("1970-01-01", items.cast(pa.string()), "T").to_pylist()
        return Indexed([time_label(np.datetime64(day)).split()[1] for day in days], codes, are_labels=True)
    if types.is_boolean(kind):
        return Indexed(items.cast(pa.string()).to_pylist(), codes, are_labels=True)
    return Indexed(items.to_pylist(), codes, are_labels=_is_text(items.type))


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
    labels = pa.array([period_label(ordinal, frequency) for ordinal in ordinals.to_pylist()], pa.string())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, labels, mask=codes < 0)])


def _period_frequency(field: Any) -> str | None:
    """pyarrow knows the type only once pandas has registered it."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(json.loads(field.type.__arrow_ext_serialize__())["freq"])
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None
