"""The variables of a table, as the observations and inputs that the law of one column is run on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shortlaw.data.columns import Marks
from shortlaw.data.fields import Field
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places, Rows
from shortlaw.data.tables import Cells, Table
from shortlaw.information.contexts import ranked
from shortlaw.language.joint import Layout
from shortlaw.machine.grouping import one_of_each


def class_column(classes: Places, count: int) -> Cells:
    return Cells(Field("class", labels=tuple(map(str, range(count)))), tuple(range(count)), classes)


class Variables:
    def __init__(self, table: Table, replaced: dict[int, Cells] | None = None) -> None:
        """`replaced` holds the hidden class, or columns whose gaps are filled in."""
        self.table, self.n = table, table.n
        self._columns, self._inputs = dict(enumerate(table.columns)) | (replaced or {}), dict[int, Input]()

    @cached_property
    def layout(self) -> Layout:
        columns = self.table.columns
        return Layout(len(columns), tuple(k for k, one in enumerate(columns) if not one.known.all()))

    def __getitem__(self, variable: int) -> Cells:
        if variable not in self._columns:
            column = self.table.columns[self.layout.column(variable)]
            field = Field(f"missing({column.field.name})")
            self._columns[variable] = Cells.of(field, [0, 1], 1 - column.known)
        return self._columns[variable]

    def put(self, variable: int, column: Cells) -> None:
        """A decoder learns them one by one."""
        self._columns[variable] = column

    def known(self, *variables: int) -> Marks:
        """The rows that have all of them."""
        return np.asarray(np.all([self[one].known for one in variables], axis=0))

    def input(self, variable: int) -> Input:
        """A program reads the middle of a cell, which is all that a decoder knows."""
        if variable not in self._inputs:
            column, field = self[variable], self[variable].field
            cells, places = column.cells, column.places
            if field.labels:  # Each label has its number, whether or not it occurs.
                cells, places = tuple(range(len(field.labels))), np.array([*cells, len(field.labels)])[places]
            values = tuple(cell * field.resolution for cell in cells)
            self._inputs[variable] = Input(field.name, values, places, field.labels)
        return self._inputs[variable]

    def inputs(self, parents: Sequence[int], rows: Places) -> tuple[Input, ...]:
        return tuple(
            Input(one.name, one.values, one.places[rows], one.labels) for one in map(self.input, parents)
        )

    def observations(
        self, variable: int, parents: Sequence[int], chosen: Marks | None = None, merges: bool = True
    ) -> Observations:
        """In the chosen rows, or in all that have it. Equal rows may be merged into one, with a count."""
        column = self[variable]
        rows = np.flatnonzero(column.known if chosen is None else chosen)
        counts, repeats = np.bincount(column.places[rows], minlength=len(column.cells)), None
        if merges:
            rows, repeats = self._merged([variable, *parents], rows)
        used = np.flatnonzero(counts)
        places = (np.cumsum(counts > 0) - 1)[column.places[rows]]
        return Observations(
            tuple(column.cells[place] for place in used.tolist()),
            tuple(counts[used].tolist()),
            column.field.resolution,
            column.field.labels,
            column.field.name,
            rows=Rows(places, repeats, None, self.inputs(parents, rows)),
        )

    def _merged(self, variables: Sequence[int], rows: Places) -> tuple[Places, Places | None]:
        """Unless that saves little, since the fitter is quicker on rows that all count alike."""
        groups, sizes = np.zeros(len(rows), np.int64), np.ones(1, np.int64)
        for column in map(self.__getitem__, variables):
            size = len(column.cells) + 1
            _, groups, sizes = ranked(groups * size + column.places[rows], len(sizes) * size)
            if 2 * len(sizes) > len(rows):
                return rows, None
        return one_of_each(groups, len(sizes), rows), sizes
