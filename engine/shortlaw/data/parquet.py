"""The columns of a Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager

from shortlaw.data import arrow
from shortlaw.data.calendars import NAMES_TIME
from shortlaw.data.cells import check_rows
from shortlaw.data.coded import Coded
from shortlaw.data.messages import quoted
from shortlaw.data.sequences import coded
from shortlaw.data.sources import check_bytes
from shortlaw.errors import DataError

ROW_NUMBERS = "__index_level_"
"""How the names start under which pandas keeps its index."""
_MAY_BE_TIMES = "timestamp", "date", "string", "large_string", "extension<pandas.period"


@contextmanager
def _reading() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (DataError, MemoryError):
        raise
    except pa.ArrowNotImplementedError as error:
        raise arrow.unsupported(error) from None
    except (pa.ArrowException, OSError, ValueError, LookupError):
        raise DataError("Cannot read the Parquet data: it is damaged, cut short or encrypted.") from None


class Parquet:
    """A Parquet table, whose columns are read when they are asked for."""

    def __init__(self, data: bytes) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with _reading():
            source = pa.BufferReader(data)
            file = pq.ParquetFile(source)
            self._fields = list(file.schema_arrow)
            self.names: list[str] = [field.name for field in self._fields]
            # Each different text is then held once, however often it occurs.
            texts = [
                field.name
                for field in self._fields
                if "string" in str(field.type) and not field.type.num_fields
            ]
            self._file = pq.ParquetFile(source, metadata=file.metadata, read_dictionary=texts)
        check_rows(file.metadata.num_rows)

    def is_numeric(self, c: int) -> bool:
        with _reading():
            return arrow.is_numeric(self._fields[c]) and not self.names[c].startswith(ROW_NUMBERS)

    def may_hold_times(self, c: int) -> bool:
        kind = str(self._fields[c].type)
        is_suited = not self._fields[c].type.num_fields and kind.startswith(_MAY_BE_TIMES)
        return is_suited or bool(self.is_numeric(c) and NAMES_TIME.match(self.names[c]))

    def column(self, c: int) -> Coded:
        name, metadata = self.names[c], self._file.metadata
        with _reading():
            leaves = [k for k, leaf in enumerate(self._file.schema) if leaf.path == name]
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            check_bytes(sum(group.column(k).total_uncompressed_size for group in groups for k in leaves))
            if any(self._file.schema.column(k).converted_type == "INTERVAL" for k in leaves):
                raise DataError(
                    f"The column {quoted(name)} holds SQL intervals. Save them as numbers of seconds."
                )
            columns = arrow.table_columns(self._file.read([name], use_threads=False))
            namesakes = [values for key, values in columns if key == name]
            return coded(namesakes[self.names[:c].count(name)], name, f" of column {quoted(name)}")
