"""Many texts end to end, and their rows grouped by what a program reads there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.layout import Integers
from shortlaw.machine.fast.row_arrays import RowArrays

SUMS = ("n", "total", "squares", "zeros")
"""The inputs of each row: how many symbols came before it, their sum, that of their squares, and the 0s."""


class Reads(NamedTuple):
    """All that the law of a row may depend on."""

    time: bool = False
    lags: tuple[int, ...] = ()
    sums: bool = False
    everything: bool = False


class Distinct(NamedTuple):
    rows: Integers
    """One of each kind, the earliest first. Its own symbol is part of a row's kind."""
    counts: Any
    """A sparse matrix of how often each kind of text has each kind of row."""
    kinds: Integers
    """For each text."""


def observed(symbols: Integers, labels: tuple[str, ...]) -> Observations:
    cells, places, counts = np.unique(symbols, return_inverse=True, return_counts=True)
    return Observations(
        tuple(cells.tolist()), tuple(counts.tolist()), labels=labels, ordered=True, rows=Rows(places)
    )


class Texts:
    def __init__(self, texts: Sequence[Integers], labels: tuple[str, ...]) -> None:
        self.texts, self.labels, self.symbols = texts, labels, np.concatenate(texts)
        self.sizes = np.array(list(map(len, texts)))
        self.starts = self.sizes.cumsum() - self.sizes
        self.owners = np.repeat(np.arange(len(texts)), self.sizes)
        self.times = np.arange(len(self.symbols)) - self.starts[self.owners]
        """From 0."""
        self._distinct: dict[Reads, Distinct] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def _before(self, values: Integers) -> Integers:
        """For each row, the sum over the earlier rows of its text."""
        totals = values.cumsum() - values
        return np.asarray(totals - totals[self.starts][self.owners])

    @cached_property
    def _sums(self) -> list[Integers]:
        return [self.times, *map(self._before, (self.symbols, self.symbols**2, 1 * (self.symbols == 0)))]

    @cached_property
    def arrays(self) -> RowArrays:
        """The time starts again with each text, so no row reads another text's."""
        data = observed(self.symbols, self.labels)
        arrays, inputs = RowArrays.of(data, Cells.of(data)), np.column_stack(self._sums).astype(float)
        arrays.records["time"] = self.times
        return replace(arrays, inputs=inputs, input_errors=np.zeros(inputs.shape))

    def distinct(self, reads: Reads) -> Distinct:
        """Rows and texts are told apart by 64-bit fingerprints."""
        if reads not in self._distinct:
            rng = np.random.default_rng(0)

            def noise(size: int) -> Integers:
                return rng.integers(1 << 63, size=size) | 1

            columns = [self.symbols, *[self.times] * reads.time, *(self._sums if reads.sums else ())]
            columns += [np.where(self.times < lag, -1, np.roll(self.symbols, lag)) for lag in reads.lags]
            if reads.everything:
                columns.append(self._before((self.symbols + 1) * noise(self.sizes.max())[self.times]))
            order = np.argsort(self.times, kind="stable")
            keys = np.column_stack(columns) @ noise(len(columns))
            rows = order[np.sort(np.unique(keys[order], return_index=True)[1])]
            by_key = np.argsort(keys[rows])
            places = by_key[keys[rows][by_key].searchsorted(keys)]
            counts = sparse.csr_array((np.ones(len(places)), (self.owners, places)), (len(self), len(rows)))
            prints = np.add.reduceat(noise(len(rows))[places], self.starts)
            _, firsts, kinds = np.unique(prints, return_index=True, return_inverse=True)
            self._distinct[reads] = Distinct(rows, counts[firsts], kinds)
        return self._distinct[reads]
