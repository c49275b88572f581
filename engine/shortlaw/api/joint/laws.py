"""The predictive law of a table, at rows as users hold them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shortlaw.api.checks import whole_from
from shortlaw.api.joint.frames import Filled
from shortlaw.data.calendars import as_dates
from shortlaw.data.columns import RawColumn
from shortlaw.data.fields import Field
from shortlaw.data.messages import listed, quoted
from shortlaw.data.new_rows import NewColumn, named_places
from shortlaw.data.tables import Cells, Texts, open_table, typed_texts, written
from shortlaw.errors import DataError
from shortlaw.inference.joint import answers
from shortlaw.inference.joint.conditionals import JointLaw
from shortlaw.machine.fast.layout import Floats

_BLOCK = 1 << 16
"""So many rows are drawn at a time, so that memory stays flat."""


class RowBits(NamedTuple):
    """For each row."""

    bits: Floats
    """-log2 of the chance of its cells and its gaps. NaN where it has a problem."""
    odd: list[str | None]
    """The column whose cell is odd, given all the others."""
    odd_bits: Floats
    """What the likeliest value in that cell would save."""
    problems: list[str | None]

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"bits": None, "odd": odd, "odd_bits": None, "problem": problem}
            if problem
            else {"bits": bits, "odd": odd, "odd_bits": saved if odd else None}
            for bits, odd, saved, problem in zip(
                self.bits.tolist(), self.odd, self.odd_bits.tolist(), self.problems, strict=True
            )
        ]


class _NewRows:
    """Read as the columns of a law were."""

    def __init__(self, law: JointLaw, rows: Any, how: dict[str, Any], reads_all: bool) -> None:
        self._law = law
        names, layout = [field.name for field in law.fields], law.layout
        self.source = source = open_table(rows, [] if reads_all else names, **how)
        self.places = named_places(source, names)
        found = [place for place in self.places if place is not None]
        lacking = [name for name, place in zip(names, self.places, strict=True) if place is None]
        if lacking and not (reads_all and found):
            raise DataError(f"The rows lack {listed(lacking)}. Their columns are {listed(source.names)}.")
        self.raws = source.columns(range(len(source.names)) if reads_all else found)
        if not (size := len(self.raws[found[0]].codes)):
            raise DataError("The table has no rows.")
        self.cells = np.full((layout.hidden + 1, size), math.nan)
        self.cells[layout.hidden] = math.nan if law.classes > 1 else 0.0
        self.strangers: list[dict[int, str]] = [{} for _ in names]
        for column, (field, place) in enumerate(zip(law.fields, self.places, strict=True)):
            if place is not None:
                self.cells[column], self.strangers[column] = _cells(field, self.raws[place])
                self.cells[layout.gap(column)] = np.isnan(self.cells[column])
                self.cells[layout.gap(column), list(self.strangers[column])] = 0

    def strange_bits(self) -> Floats:
        """By row. Labels that were not seen share the mass of one row. A word among numbers gives NaN."""
        fields, kept = self._law.fields, 1 / (self._law.n + 2)
        labelled = sum(field.labels is not None for field in fields)
        bits = np.full(self.cells.shape[1], -math.log2(1 - kept * bool(labelled)))
        for field, strangers in zip(fields, self.strangers, strict=True):
            bits[list(strangers)] += math.log2(labelled / kept) if field.labels else math.nan
        return bits


def _cells(field: Field, raw: RawColumn) -> tuple[Floats, dict[int, str]]:
    """NaN for a gap, and for what is no value of the field. Also the texts of the latter, by row."""
    if field.unit and not raw.blanks.all():
        if (dates := as_dates(raw)) is None:
            raise DataError(f"The column {quoted(field.name)} must hold dates.")
        cells = [
            math.nan if moment is None else field.cell_of_moment(moment) for moment in dates.moments or ()
        ]
        return np.array(cells, float)[raw.codes], {}
    column = NewColumn.of(raw, field.labels)
    return column.cells(field.resolution).clip(-1e300, 1e300), column.strange_rows()


def _columns(fields: Sequence[Field], cells: Floats) -> list[Cells]:
    found = []
    for field, own in zip(fields, cells, strict=True):
        distinct, codes = np.unique(own, return_inverse=True)
        found.append(
            Cells.of(field, [int(x) if math.isfinite(x) else None for x in distinct.tolist()], codes)
        )
    return found


def column_values(column: Cells) -> list[Any]:
    """With None in the gaps."""
    return list(map([*column.field.values(column.cells), None].__getitem__, column.places.tolist()))


class Predictor:
    """What a result and a saved run both do. `rows` is a frame, a dict of columns or the path of a file."""

    law: JointLaw

    def predict(self, rows: Any, **file_options: Any) -> RowBits:
        """The bits of each row, and its odd cell if it has one. The law sums over what a gap may hold."""
        law, new = self.law, _NewRows(self.law, rows, file_options, reads_all=False)
        bits, columns, savings = answers.oddities(law, new.cells)
        bits += (strange := new.strange_bits())
        problems: list[str | None] = [None] * len(bits)
        for column, (field, strangers) in enumerate(zip(law.fields, new.strangers, strict=True)):
            for row, text in strangers.items():
                columns[row], savings[row] = column, strange[row]
                if not field.labels:
                    problems[row] = f"{quoted(field.name)} must be a finite number, but is {quoted(text)}."
        odd = [law.fields[column].name if column >= 0 else None for column in columns.tolist()]
        return RowBits(bits, odd, savings, problems)

    def log_densities(self, rows: Any, **file_options: Any) -> Floats:
        """The natural log of each row's chance, over the widths of its cells that hold decimals."""
        law, new = self.law, _NewRows(self.law, rows, file_options, reads_all=False)
        widths = np.log([min(float(field.resolution), 1.0) for field in law.fields])
        volumes = widths @ ~np.isnan(new.cells[: len(widths)])
        return np.asarray(answers.log_masses(law, new.cells) - new.strange_bits() * math.log(2) - volumes)

    def filled(self, rows: Any, **file_options: Any) -> Filled:
        """As `fill`, in the form that the command writes."""
        law, new = self.law, _NewRows(self.law, rows, file_options, reads_all=True)
        cells, values = answers.filled(law, new.cells), {}
        texts = {place: Texts(raw.name or "", typed_texts(raw), raw.codes) for place, raw in new.raws.items()}
        for column, place in enumerate(new.places):
            if place is not None and len(gaps := np.flatnonzero(new.cells[law.layout.gap(column)] == 1)):
                (own,), old = _columns([law.fields[column]], cells[[column]][:, gaps]), texts[place]
                codes = old.codes.astype(np.int64)
                codes[gaps] = len(old.items) + own.places
                texts[place] = replace(old, items=[*old.items, *written(own).items], codes=codes)
                values[place] = dict(zip(gaps.tolist(), column_values(own), strict=True))
        has_header = any(raw.name for raw in new.raws.values())
        return Filled(list(texts.values()), values, has_header)

    def fill(self, rows: Any, **file_options: Any) -> Any:
        """The rows with each gap filled from all the other cells of its row.

        A frame of pandas or polars, a NumPy array and a dict each give their own kind. A file gives a dict
        of the cells' texts.
        """
        return self.filled(rows, **file_options).like(rows)

    def sampled(self, size: int, seed: Any = None) -> list[Cells]:
        """As `sample`, in cells."""
        rng, size = np.random.default_rng(seed), whole_from(0, "size", size)
        blocks = (answers.sampled(self.law, min(_BLOCK, size - done), rng) for done in range(0, size, _BLOCK))
        return _columns(self.law.fields, np.hstack([np.zeros((len(self.law.fields), 0)), *blocks]))

    def sample(self, size: int, seed: Any = None) -> dict[str, list[Any]]:
        """A synthetic table, by column. It has gaps, as None, where the law expects them."""
        return {one.field.name: column_values(one) for one in self.sampled(size, seed)}
