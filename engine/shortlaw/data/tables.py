"""A whole table: each column in cells, with its gaps; and the columns that are left out of a search."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any

import numpy as np

from shortlaw.data.calendars import as_dates
from shortlaw.data.cells import check_size, in_cells
from shortlaw.data.columns import Codes, Column, Marks, RawColumn, in_use
from shortlaw.data.decimals import Resolution, decimal_text, number_value, parse_resolution
from shortlaw.data.fields import Field, date_field
from shortlaw.data.limits import MAX_LABELS, MAX_TABLE_CELLS, MAX_TABLE_COLUMNS, MAX_TABLE_ROWS, SAMPLE_ROWS
from shortlaw.data.messages import listed, quoted
from shortlaw.data.names import find_column, split_names
from shortlaw.data.rows import Places
from shortlaw.data.sources import Source
from shortlaw.data.sources.files import open_file
from shortlaw.data.sources.frames import Frame, is_frame, named_inputs
from shortlaw.data.typed import (
    UNIQUE_SHARE,
    has_identifying_name,
    holds_labels,
    is_identifier,
    read_counts,
    typed,
)
from shortlaw.errors import DataError

_WORDS_OF_A_TEXT = 3
"""Names have fewer, on average."""
_FEWEST_NUMBERED = 5
"""Fewer rows may all differ, or count up, by chance."""


class LeftOut(StrEnum):
    IDENTIFIER = "naming the rows"
    TEXT = "free text"
    EMPTY = "empty"


@dataclass(frozen=True, eq=False)
class Cells:
    field: Field
    cells: tuple[int, ...]
    """The occupied ones, ascending."""
    places: Places
    """For each row, the place of its cell. For a gap, the place after the last."""

    @property
    def known(self) -> Marks:
        return self.places < len(self.cells)

    @staticmethod
    def of(field: Field, cells: Sequence[int | None], codes: Codes) -> "Cells":
        """From the cell of each item, or None for a gap."""
        cells, codes = in_use(cells, codes)
        ranks = {cell: rank for rank, cell in enumerate(sorted({c for c in cells if c is not None}))}
        places = np.array([len(ranks) if cell is None else ranks[cell] for cell in cells], np.int64)
        return Cells(field, tuple(ranks), places[codes])

    def with_labels(self, labels: tuple[str, ...]) -> "Cells":
        own, numbers = self.field.labels or (), {label: number for number, label in enumerate(labels)}
        if strays := [own[cell] for cell in self.cells if own[cell] not in numbers]:
            raise DataError(
                f"The column {quoted(self.field.name)} holds {quoted(strays[0])}, "
                f"but the program knows only {listed(labels)}."
            )
        cells = [*(numbers[own[cell]] for cell in self.cells), None]
        return Cells.of(replace(self.field, labels=labels, spellings=None), cells, self.places)


@dataclass(frozen=True, eq=False)
class Texts:
    """A column as it was typed."""

    name: str
    items: Sequence[str]
    codes: Codes
    left_out: LeftOut | None = None

    def __iter__(self) -> Iterator[str]:
        return map(self.items.__getitem__, self.codes.tolist())


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Cells, ...]
    """Those that a law explains."""
    texts: tuple[Texts, ...] = ()
    """Those and the ones that are left out, in the order of the file."""
    assumed: tuple[str, ...] = ()
    skipped: int = 0
    has_context = True
    """As for `Observations`: a column's law may differ from row to row."""

    @property
    def n(self) -> int:
        return len(self.columns[0].places)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(one.field.name for one in self.columns)

    def left_out(self, reason: LeftOut) -> list[str]:
        return [one.name or "the unnamed column" for one in self.texts if one.left_out is reason]

    def with_labels(self, labels: Mapping[int, tuple[str, ...]]) -> "Table":
        """By the place of the column."""
        changed = {k: own for k, own in labels.items() if self.columns[k].field.labels not in (None, own)}
        columns = (one.with_labels(changed[k]) if k in changed else one for k, one in enumerate(self.columns))
        return replace(self, columns=tuple(columns))


def open_table(values: Any, expected: Sequence[str] = (), **how: Any) -> Source:
    """From a path, the bytes of a file, a frame or an array of rows. `how` is as for `open_file`."""
    if isinstance(values, str | bytes | os.PathLike):
        return open_file(values, expected, **how)
    if not is_frame(values) and np.ndim(np.asarray(values, object)) != 2:
        raise DataError("A table is a frame, a dict of columns, an array of rows or the path of a file.")
    return Frame(
        values if is_frame(values) else dict(named_inputs(values)), how.get("decimal"), how.get("dates")
    )


def read_table(
    values: Any,
    columns: str | Sequence[str] | None = None,
    *,
    count: str | None = None,
    resolution: Resolution | None = None,
    **how: Any,
) -> Table:
    """The named `columns`, or all. `resolution` rounds those that hold numbers other than whole ones."""
    named = [columns] if isinstance(columns, str) else list(map(str, () if columns is None else columns))
    source = open_table(values, [*named, *filter(None, [count])], **how)
    counted = [find_column(source.names, count)] if count else []
    places = [find_column(source.names, name) for text in named for name in split_names(text, source.names)]
    places = places or [place for place in range(len(source.names)) if place not in counted]
    names = [source.input_name(place) for place in places]
    _check_names([*names, *(source.input_name(place) for place in counted)])
    raws = source.read([*places, *counted])
    _check_cells(size := len(raws[places[0]].codes), len(places))
    if counted:
        repeats = read_counts(raws[counted[0]], raws[places[0]])
        _check_cells(size := int(repeats.sum()), len(places))
        raws = {
            place: raw.in_rows(np.repeat(np.arange(len(repeats)), repeats)) for place, raw in raws.items()
        }
    check_size(size, 0)
    may_count = not named and len(places) > 2
    width = None if resolution is None else parse_resolution(resolution)
    kept, found, texts = [], [], []
    for place, name in zip(places, names, strict=True):
        raw = raws[place]
        is_index = place in source.row_numbers and not named
        column = LeftOut.IDENTIFIER if is_index else _typed(raw, may_count, is_named=bool(named))
        if isinstance(column, LeftOut):
            texts.append(Texts("" if is_index else name, typed_texts(raw), raw.codes, column))
        else:
            kept.append((place, column))
            cells, own = _in_cells(column, name, width)
            found.append(cells)
            texts.append(own)
    table = Table(tuple(found), tuple(texts))
    if not found:
        reasons = (f"{listed(lost)} as {why}" for why in LeftOut if (lost := table.left_out(why)))
        raise DataError(f"No column is left to explain. Left out: {'; '.join(reasons)}.")
    remarks = source.remarks([place for place, _ in kept], [column for _, column in kept])
    assumed = (*(sentence for _, column in kept for sentence in column.assumed), *remarks.assumed)
    return replace(table, assumed=tuple(dict.fromkeys(assumed)), skipped=remarks.skipped)


def _check_names(names: Sequence[str]) -> None:
    if len(names) > MAX_TABLE_COLUMNS:
        raise DataError(
            f"The table has {len(names):,} columns, and one law can cover {MAX_TABLE_COLUMNS:,}. "
            "Choose some with --columns."
        )
    name, times = Counter(names).most_common(1)[0] if names else ("", 0)
    if times != 1:
        raise DataError(f"The column {quoted(name)} comes {times} times." if times else "No column is left.")


def _check_cells(rows: int, columns: int) -> None:
    if rows > MAX_TABLE_ROWS or rows * columns > MAX_TABLE_CELLS:
        raise DataError(
            f"The table has {rows:,} rows of {columns:,} columns. One law can cover {MAX_TABLE_ROWS:,} "
            f"rows and {MAX_TABLE_CELLS:,} cells. Keep fewer rows, or choose some columns with --columns."
        )


def _typed(raw: RawColumn, may_count: bool, is_named: bool) -> Column | LeftOut:
    """A column that the user named stays, unless it is text that never repeats."""
    if (blanks := raw.blanks).all():
        return LeftOut.EMPTY
    if dates := as_dates(raw):
        return dates
    if holds_labels(raw):
        items, rows = in_use(raw.items, raw.codes[~blanks])[0], int((~blanks).sum())
        words = np.mean([len(text.split()) for text in items[:SAMPLE_ROWS]])
        if words >= _WORDS_OF_A_TEXT and len(items) > max(rows / 2, 2):
            return LeftOut.TEXT
        is_unique = len(items) > UNIQUE_SHARE * rows and rows >= _FEWEST_NUMBERED
        if is_unique or (len(items) > MAX_LABELS and has_identifying_name(raw)):
            return LeftOut.IDENTIFIER
        return typed(raw)
    column = typed(raw, are_levels=raw.are_truths)
    is_counter = may_count and _counts_rows(column)
    return LeftOut.IDENTIFIER if is_counter or (not is_named and is_identifier(raw)) else column


def _counts_rows(column: Column) -> bool:
    """Whether it is 0, 1, 2, ... or 1, 2, 3, ..."""
    values, codes = column.values, column.raw.codes
    if not _FEWEST_NUMBERED <= len(codes) <= len(values) or not isinstance(first := values[codes[0]], tuple):
        return False
    start, own = number_value(first), map(values.__getitem__, codes.tolist())
    return start in (0, 1) and all(
        isinstance(x, tuple) and number_value(x) == start + k for k, x in enumerate(own)
    )


def typed_texts(raw: RawColumn) -> list[str]:
    """For each item. A value that was not typed is written in full."""

    def text(item: Any) -> str:
        if isinstance(item, tuple):
            return str(bool(item[0])) if raw.are_truths else decimal_text(number_value(item))
        return "" if item is None else str(item)

    return list(map(text, raw.items))


def _in_cells(column: Column, name: str, resolution: Fraction | None) -> tuple[Cells, Texts]:
    raw, known, items = column.raw, column.known, typed_texts(column.raw)
    is_rounded = False
    if column.moments is not None:
        field = date_field(name, [moment for moment in column.moments if moment is not None])
        cells = Cells.of(
            field, [x if x is None else field.cell_of_moment(x) for x in column.moments], raw.codes
        )
    else:
        data = in_cells(column, known)
        if is_rounded := resolution is not None and data.resolution < 1:
            data = in_cells(column, known, resolution)
        assert data.rows is not None
        places = np.full(len(known), len(data.cells))
        places[known] = data.rows.places
        cells = Cells(Field(name, data.resolution, data.labels), data.cells, places)
    # The commonest text of a cell comes last, and so stands for it.
    codes, firsts, counts = np.unique(raw.codes, return_index=True, return_counts=True)
    order = np.argsort(counts, kind="stable")
    usual = dict(zip(cells.places[firsts[order]].tolist(), map(items.__getitem__, codes[order]), strict=True))
    field = replace(cells.field, gap=usual.pop(len(cells.cells), ""))
    cells = replace(
        cells, field=field.written_as([cells.cells[place] for place in usual], list(usual.values()))
    )
    return cells, written(cells) if is_rounded else Texts(name, items, raw.codes)


def written(column: Cells) -> Texts:
    """As its field writes it."""
    return Texts(column.field.name, [*column.field.texts(column.cells), column.field.gap], column.places)
