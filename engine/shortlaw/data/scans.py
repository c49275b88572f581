"""The columns of a table in text, from its first row of data to its last."""

import csv
import io
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from operator import itemgetter

import numpy as np

from shortlaw.data.coded import Codes
from shortlaw.data.layout import TextTable
from shortlaw.data.quotes import ParsedRow, check_joined_rows, parsed_rows, split_lines
from shortlaw.data.spellings import mostly_numbers
from shortlaw.errors import DataError

_BLOCK = 1 << 20
_FIELDS_AT_ONCE = 1500
"""So few that a batch is gone before the garbage collector looks at it twice."""


def scan_text(table: TextTable, columns: Sequence[int]) -> list[tuple[list[str], Codes]]:
    """The distinct texts of each of these columns, and the code of each row."""
    found = [(defaultdict[str, int](count().__next__), array("i")) for _ in columns]
    for rows in _batches(table):
        for c, (places, codes) in zip(columns, found, strict=True):
            codes.extend(map(places.__getitem__, map(itemgetter(c), rows)))
    return [(list(map(str.strip, places)), np.frombuffer(codes, np.intc)) for places, codes in found]


def _blocks(table: TextTable) -> Iterator[str]:
    start = table.start
    while start < table.end:
        end = table.text.find("\n", start + _BLOCK, table.end) + 1 or table.end
        yield table.text[start:end]
        start = end


def _batches(table: TextTable) -> Iterator[list[list[str]]]:
    """Rows of the table's width. Only a batch with some odd line is gone through row by row."""
    lines, line = chain.from_iterable(map(io.StringIO, _blocks(table))), table.first_line
    numeric = [c for c in range(table.width) if mostly_numbers([row[c] for row in table.sample[:50]])]
    while batch := list(islice(lines, _FIELDS_AT_ONCE // table.width + 1)):
        end = line + len(batch)
        try:
            rows = split_lines(batch, table.separator, strict=True)
        except csv.Error:
            rows = []
        if len(rows) < len(batch) or set(map(len, rows)) != {table.width}:
            rows = []
            for row in parsed_rows(chain(batch, lines), table.separator, line):
                if '"' in row.lines[0]:
                    check_joined_rows(row, table.separator, table.width, numeric)
                if table.is_row(row.fields):
                    rows.append(_filled_out(row, table.width))
                if row.line + len(row.lines) >= end:
                    end = row.line + len(row.lines)
                    break
        line = end
        yield rows


def _filled_out(row: ParsedRow, width: int) -> list[str]:
    # Some programs end every row with a separator.
    if len(row.fields) > width + 1 or "".join(row.fields[width:]).strip():
        raise DataError(
            f"Row {row.line} has {len(row.fields)} fields, but the table has {width}. "
            "Name every column, and quote a field that holds the separator or a decimal comma."
        )
    return row.fields + [""] * (width - len(row.fields))
