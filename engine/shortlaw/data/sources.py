"""The bytes and the text of a file or of standard input."""

import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import IO

from shortlaw.data.limits import MAX_BYTES
from shortlaw.data.messages import quoted
from shortlaw.errors import DataError

WESTERN = "cp1252"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WESTERN)
_OTHER_PAGES = ("cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "cp932", "cp949", "mac-roman")
"""A table has too few words to tell these apart for certain, so none is read unasked."""
_CLEAR_LEAD = 2
"""How many times chardet's confidence in another page must be that in the Western one. Found by trial."""
_BLOCK = 1 << 22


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


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"The data is over {MAX_BYTES / 1e9:g} GB, which is the limit. Keep fewer columns or rows."
        )


def decoded(data: bytes, encoding: str | None) -> tuple[str, bool]:
    """The text, and whether it was only guessed to be in the Western code page."""
    import chardet

    found = encoding
    if encoding is None:
        options = {"max_bytes": len(data) + 1, "include_encodings": _ENCODINGS, "compat_names": False}
        found = chardet.detect(data, **options)["encoding"]  # type: ignore[arg-type]
    try:
        # chardet takes a short text with a few control characters for binary.
        return data.decode(found or "utf-8").removeprefix("\ufeff"), encoding is None and found == WESTERN
    except (LookupError, ValueError):
        if encoding is not None:
            raise DataError(f"Cannot read the data in the encoding {quoted(encoding)}.") from None
        raise DataError(
            "Cannot read the data as text, gzip, xlsx or Parquet. "
            "Save it as a CSV file in UTF-8, or name its encoding with --encoding."
        ) from None


def check_western(labels: Sequence[str]) -> None:
    """Refuse labels that make clearly better words in another code page."""
    import chardet

    words, pages = " ".join(labels).encode(WESTERN, "ignore"), (WESTERN, *_OTHER_PAGES)
    guesses = chardet.detect_all(words, ignore_threshold=True, include_encodings=pages, compat_names=False)
    western = sum(guess["confidence"] for guess in guesses if guess["encoding"] == WESTERN)
    page = guesses[0]["encoding"]
    if page is None or guesses[0]["confidence"] <= _CLEAR_LEAD * western:
        return
    for label in labels:
        if (other := label.encode(WESTERN, "ignore").decode(page, "replace")) != label:
            raise DataError(
                f"The file is not in UTF-8, and a label reads {quoted(label)} in {WESTERN} but "
                f"{quoted(other)} in {page}. Name its encoding, as in --encoding {page}."
            )


def _blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    size = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        check_bytes(size)
        yield block
