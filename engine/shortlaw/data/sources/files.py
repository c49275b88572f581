"""A file or standard input as a source. The content decides the format."""

import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import IO

from shortlaw.data.dates import parse_order
from shortlaw.data.limits import check_bytes
from shortlaw.data.messages import quoted
from shortlaw.data.names import without_calendar
from shortlaw.data.sources import Hints, Source
from shortlaw.data.sources.arrow import Parquet
from shortlaw.data.sources.delimited import allow_long_fields
from shortlaw.data.sources.text import text_source
from shortlaw.data.sources.workbooks import is_workbook, read_sheet
from shortlaw.data.spellings import parse_mark
from shortlaw.errors import DataError

_PARQUET = b"PAR1\x15"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"
_WINDOWS = (*(f"cp{page}" for page in range(1250, 1258)), "cp874", "cp932", "cp949", "gb18030", "big5hkscs")
_WESTERN_PRIOR = 0.007
"""Added to chardet's confidence, lest £5 read as Ł5. scripts/tools/code_pages.py measures other values."""
_BLOCK = 1 << 22
"""So many bytes are read between two checks of the size."""


def open_file(
    path: str | os.PathLike[str] | bytes,
    expected: Sequence[str] = (),
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Source:
    """The names that are `expected` help to find the sheet and the header."""
    hints = Hints(without_calendar(expected), header, parse_mark(decimal), parse_order(dates))
    data = read_bytes(path)
    allow_long_fields()
    if is_workbook(data):
        text, uncalculated = read_sheet(data, sheet, hints.names)
        return text_source(text, hints._replace(separator="\t"), uncalculated)
    check_no_sheet(sheet)
    if data.startswith(_PARQUET):
        return Parquet(data, hints)
    text, code_page = decoded(data, encoding)
    del data
    return text_source(text, hints, {}, code_page)


def check_no_sheet(sheet: str | None) -> None:
    if sheet is not None:
        raise DataError("Only a workbook has sheets.")


def read_bytes(source: str | os.PathLike[str] | bytes) -> bytes:
    """The content, unpacked if it is gzip. "-" is standard input, and bytes are content already read."""
    if isinstance(source, bytes):
        return source
    name = "standard input" if source == "-" else quoted(os.fspath(source), 200)
    try:
        with contextlib.ExitStack() as stack:
            stream = sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb"))
            check_bytes(0 if source == "-" else os.fstat(stream.fileno()).st_size)
            data = b"".join(_blocks(stream))
        if not data.startswith(b"\x1f\x8b"):
            return data
        # A small file may unpack to a vast one, so it is measured before it is kept.
        for _ in _blocks(gzip.GzipFile(fileobj=io.BytesIO(data))):
            pass
        return gzip.decompress(data)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise DataError(f"Cannot read {name}: the gzip data is damaged or cut short.") from None
    except OSError as error:
        raise DataError(f"Cannot read {name}: {(error.strerror or 'it did not open').lower()}.") from None


def decoded(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and its code page if that was only guessed."""
    found = _likeliest_encoding(data) if encoding is None else encoding
    try:
        return data.decode(found).removeprefix("\ufeff"), None if encoding or found in _UNICODE else found
    except (LookupError, ValueError):
        if encoding is not None:
            raise DataError(f"Cannot read the data in the encoding {quoted(encoding)}.") from None
        raise DataError(
            "Cannot read the data as text, gzip, xlsx, xls or Parquet. "
            "Save it as a CSV file in UTF-8, or name its encoding with --encoding."
        ) from None


def _likeliest_encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # With zeros it may be UTF-16.
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, *_WINDOWS, "mac-roman"),
        compat_names=False,
    )
    best = max(guesses, key=lambda one: one["confidence"] + _WESTERN_PRIOR * (one["encoding"] == _WESTERN))
    # chardet takes a short text with a few control characters for binary.
    return best["encoding"] or "utf-8"


def _blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    size = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        check_bytes(size)
        yield block
