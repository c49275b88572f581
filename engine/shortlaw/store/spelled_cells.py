"""The names, labels and spellings in the encoded file of a table, and the columns that no law explains.

A cell's text is stored only where it differs from what is expected: what its field writes, or in a column of
identifiers the one before with its number raised by one.
"""

import lzma
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from shortlaw.coding import fields
from shortlaw.coding.bits import CodeError
from shortlaw.coding.fields import FieldReader
from shortlaw.data.columns import distinct
from shortlaw.data.fields import MONTH, TIME_UNITS, Field
from shortlaw.data.limits import MAX_BYTES, MAX_LABELS, MAX_TABLE_COLUMNS
from shortlaw.data.tables import Cells, LeftOut, Table, Texts, written
from shortlaw.store.header import read_resolution, resolution_bytes, within

_LZMA = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 22, "lc": 2, "pb": 0}]
_NUMBERS, _LABELS, _DATES, _IDENTIFIERS, _EMPTY = range(5)
_KINDS = {LeftOut.IDENTIFIER: _IDENTIFIERS, LeftOut.EMPTY: _EMPTY}
_UNITS = MONTH, *TIME_UNITS
"""A file holds a unit's place here, so a new one must come last."""
MOST_DECIMALS = 1000
"""The places to which a stored column may pad its numbers. It bounds the text that one cell can ask for."""
_LAST_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,18}(?=[^0-9]*\Z)")

Edits = dict[int, tuple[int, str]]
"""By row: how many characters go from the end of the expected text, and what takes their place."""


class Spelled(NamedTuple):
    name: str
    field: Field | None
    left_out: LeftOut | None
    edits: Edits

    def texts(self, column: Cells | None, n: int) -> Texts:
        expected, texts, text = iter(written(column)) if column else None, [], ""
        for row in range(n):
            text = next(expected) if expected else _next(text)
            dropped, ending = self.edits.get(row, (0, ""))
            texts.append(text := text[: len(text) - dropped] + ending)
        return Texts(self.name, *distinct(texts), self.left_out)


def _next(text: str) -> str:
    return _LAST_NUMBER.sub(lambda match: str(int(match[0]) + 1).zfill(len(match[0])), text, 1)


def _edits(expected: Iterable[str], texts: Texts) -> Iterator[tuple[int, int, str]]:
    for row, (usual, text) in enumerate(zip(expected, texts, strict=False)):
        if text != usual:
            kept = sum(1 for _ in takewhile(bool, map(eq, usual, text)))
            yield row, len(usual) - kept, text[kept:]


def spellings_bytes(table: Table) -> bytes:
    parts, columns = [fields.natural(len(table.texts))], iter(table.columns)
    for texts in table.texts:
        parts.append(fields.text(texts.name))
        if texts.left_out:
            parts.append(fields.natural(_KINDS[texts.left_out]))
            edits = list(_edits(map(_next, ["", *texts]), texts))
        else:
            parts += _field_bytes((column := next(columns)).field)
            edits = list(_edits(written(column), texts))
        parts.append(fields.natural(len(edits)))
        parts += map(fields.natural, (np.diff([row for row, _, _ in edits], prepend=-1) - 1).tolist())
        parts += (fields.natural(dropped) for _, dropped, _ in edits)
        parts += (fields.text(ending) for *_, ending in edits)
    plain = b"".join(parts)
    packed = lzma.compress(plain, lzma.FORMAT_RAW, filters=_LZMA)
    is_packed = len(packed) < len(plain)
    return fields.natural(2 * len(own := packed if is_packed else plain) + is_packed) + own


def _field_bytes(field: Field) -> list[bytes]:
    if field.labels:
        texts = [*field.labels, *(field.spellings or ())]
        parts = [
            fields.natural(_LABELS),
            fields.natural(2 * len(field.labels) + bool(field.spellings)),
            *map(fields.text, texts),
        ]
    else:
        scale = fields.natural(_UNITS.index(field.unit)) if field.unit else resolution_bytes(field.resolution)
        parts = [fields.natural(_DATES if field.unit else _NUMBERS), scale]
        parts += [
            fields.text("" if field.form == Field.form else field.form),
            fields.natural(2 * field.decimals + (field.mark == ",")),
        ]
    return [*parts, fields.text(field.gap)]


def read_spellings(outer: FieldReader, n: int) -> list[Spelled]:
    size, is_packed = divmod(outer.natural(), 2)
    content = outer.take(size)
    if is_packed:
        try:
            content = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA).decompress(content, MAX_BYTES)
        except lzma.LZMAError:
            raise CodeError("its names cannot be unpacked") from None
    reader, found = FieldReader(content), []
    for _ in range(within(reader.natural(), 1, MAX_TABLE_COLUMNS, "number of columns")):
        name, kind = reader.text(), within(reader.natural(), 0, _EMPTY, "kind of column")
        left_out = next((reason for reason, own in _KINDS.items() if own == kind), None)
        field = None if left_out else _read_field(reader, name, kind)
        rows = [-1]
        for _ in range(within(reader.natural(), 0, n, "number of spellings")):
            rows.append(rows[-1] + 1 + reader.natural())
        dropped = [reader.natural() for _ in rows[1:]]
        edits = {row: (own, reader.text()) for row, own in zip(rows[1:], dropped, strict=True)}
        found.append(Spelled(name, field, left_out, edits))
    return found


def _read_field(reader: FieldReader, name: str, kind: int) -> Field:
    if kind == _LABELS:
        count, is_spelled = divmod(within(reader.natural(), 2, 2 * MAX_LABELS + 1, "alphabet"), 2)
        texts = tuple(reader.text() for _ in range(count * (1 + is_spelled)))
        return Field(name, labels=texts[:count], spellings=texts[count:] or None, gap=reader.text())
    unit = _UNITS[within(reader.natural(), 0, len(_UNITS) - 1, "unit of time")] if kind == _DATES else None
    resolution = Fraction(1) if unit else read_resolution(reader)
    form = reader.text() or Field.form
    decimals, has_comma = divmod(within(reader.natural(), 0, 2 * MOST_DECIMALS + 1, "number of decimals"), 2)
    return Field(name, resolution, None, unit, None, form, ".,"[has_comma], decimals, reader.text())
