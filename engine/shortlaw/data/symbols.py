"""Ordered sequences of symbols."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from shortlaw.data.cells import check_size
from shortlaw.data.columns import RawColumn, totals
from shortlaw.data.decimals import decimal_text, number_value
from shortlaw.data.limits import MAX_LABELS, check_rows
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places, Rows
from shortlaw.data.sources.delimited import plain_line_ends
from shortlaw.errors import DataError

_FASTA = re.compile(r"\s*+(?:;.*+\s*+)*+>(?:.*[^\W_]|\s*+[A-Za-z])")
"""A header has a name, or letters below it. Other text may well start with ">"."""
_FASTA_REMARK = re.compile(r"^[ \t]*+([>;]).*", re.MULTILINE)


def check_no_options(**options: object) -> None:
    if used := [name for name, value in options.items() if value is not None]:
        raise DataError(f"Symbols are one plain sequence, so they take no {' and no '.join(used)} option.")


def observe_characters(text: str) -> Observations:
    """Each character is a symbol, but for white space and, in FASTA, the header and the comments."""
    text = plain_line_ends(text)
    if _FASTA.match(text):
        if (records := _FASTA_REMARK.findall(text).count(">")) > 1:
            raise DataError(
                f"The FASTA data has {records:,} records. Keep one, since each is its own sequence."
            )
        text = _FASTA_REMARK.sub("", text).upper()
    text = unicodedata.normalize("NFC", "".join(text.split()))
    check_rows(len(text))
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    used = np.bincount(points) > 0
    return _sequence([chr(point) for point in np.flatnonzero(used)], (np.cumsum(used) - 1)[points], None)


def observe_items(column: RawColumn) -> Observations:
    """Each item is a symbol. Texts are taken as they stand, and numbers are labelled in numeric order."""
    missing = column.rows_with(item is None or (item == "" and column.is_text) for item in column.items)
    if missing.any():
        raise DataError(f"{column.where(int(missing.argmax()))} is missing, and a sequence can have no gaps.")
    keys = [number_value(item) if isinstance(item, tuple) else item for item in column.items]
    rank = {key: place for place, key in enumerate(sorted(set(keys)))}
    names = {
        rank[key]: decimal_text(key) if isinstance(item, tuple) else str(item)
        for key, item in zip(keys, column.items, strict=True)
    }
    places = np.array([rank[key] for key in keys], np.int64)[column.codes]
    return _sequence([names[place] for place in range(len(rank))], places, column.name)


def _sequence(labels: Sequence[str], places: Places, name: str | None) -> Observations:
    check_size(len(places), 0)
    if len(labels) > MAX_LABELS:
        raise DataError(
            f"The sequence has {len(labels):,} different symbols, and the limit is {MAX_LABELS:,}."
        )
    cells, counts = tuple(range(len(labels))), tuple(totals(places, len(labels)))
    return Observations(cells, counts, labels=tuple(labels), column=name, ordered=True, rows=Rows(places))
