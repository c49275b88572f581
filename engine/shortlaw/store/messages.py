"""The observations of an encoded file, row by row, to the coder's message and back."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from flint import ctx
from numpy.typing import NDArray

from shortlaw.coding.arithmetic import Decoder, Encoder
from shortlaw.data.rows import Input
from shortlaw.language.primitives import INPUT, PAST, TIME
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.reals import rational
from shortlaw.store.chances import Blurred, Chances, Gauge
from shortlaw.store.halving import Halving
from shortlaw.store.header import Header

T = TypeVar("T")

_MOST_MASSES, _MOST_UNFOLDED = 400_000, 1_000_000
"""The laws that are kept are dropped once they hold so many masses, or took so many steps to unfold."""
_MOST_VALUES, _INTEGER_BITS = 10_000, 62


class _Rows:
    """Gives each row its law, and keeps those that later rows can use again."""

    def __init__(self, header: Header, inputs: Sequence[Input], gauge: Gauge) -> None:
        self._header, self._gauge, self._width = header, gauge, rational(header.resolution)
        symbols = len(header.labels) if header.labels else None
        self._context = Context(symbols, self._width, inputs, header.ordered)
        self._value = lru_cache(_MOST_VALUES)(lambda cell: cell * self._width)
        self._laws: dict[Hashable, Halving] = {}
        self._most_masses = _MOST_MASSES // (1 + (header.depth + gauge.precision) // 256)
        nodes = list(gauge.program.walk())
        self._repeats = (
            not gauge.learns and gauge.lag is not None and all(n.primitive is not TIME for n in nodes)
        )
        lags = {node.args[0].value for node in nodes if node.primitive is PAST and self._repeats}
        self._lags = sorted({int(lag) for lag in lags if 1 <= lag <= header.n})
        self._columns = [inputs[place].places for place in {n.value for n in nodes if n.primitive is INPUT}]
        # Machine integers hold the cells of nearly all data, in a fifth of the memory.
        self.cells: MutableSequence[int] = array("q") if header.depth < _INTEGER_BITS else []

    def _likeness(self) -> Hashable:
        """All that the program can read at this row."""
        cells, row = self.cells, len(self.cells)
        return (
            *[cells[-lag] if lag <= row else None for lag in self._lags],
            *[column[row] for column in self._columns],
        )

    def laws(self) -> Iterator[Halving]:
        """The law of each row. Before it asks for the next, the caller adds the row's cell to `cells`."""
        gauge, header = self._gauge, self._header
        for _ in range(header.n):
            if gauge.masses > self._most_masses or (gauge.varies and gauge.unfolded > _MOST_UNFOLDED):
                self._laws, gauge.masses, gauge.unfolded = {}, 0, 0
            likeness = self._likeness() if gauge.varies and self._repeats else ()
            if (law := self._laws.get(likeness)) is None:
                law = Halving(Chances(gauge, self._context), *header.cells, gauge.bits, header.flatness)
                if self._repeats:
                    self._laws[likeness] = law
            yield law
            if gauge.varies:
                self._context.observe(self._value(self.cells[-1]), law.chances.reached)


def _passed(header: Header, inputs: Sequence[Input], steps: int, one_pass: Callable[[_Rows, Gauge], T]) -> T:
    gauge = Gauge(header.program, header.chance_bits, header.offset_number, steps)
    with ctx.workprec(gauge.precision):
        while True:
            try:
                return one_pass(_Rows(header, inputs, gauge), gauge)
            except Blurred:
                gauge.spent = 0


def message_of(
    header: Header, inputs: Sequence[Input], cells: Callable[[], Iterable[int]], steps: int
) -> bytes:
    """A decoder does the same work under the same limit, so what is written here can be read."""

    def write(rows: _Rows, gauge: Gauge) -> bytes:
        encoder = Encoder()
        gauge.progress = lambda: (len(rows.cells), encoder.bits)
        for law, cell in zip(rows.laws(), cells(), strict=True):
            law.write(cell, encoder)
            rows.cells.append(cell)
        return encoder.finish()

    return _passed(header, inputs, steps, write)


def cells_of(header: Header, inputs: Sequence[Input], message: bytes, steps: int) -> NDArray[Any]:
    """The cell of each row."""

    def read(rows: _Rows, gauge: Gauge) -> NDArray[Any]:
        decoder = Decoder(message)
        gauge.progress = lambda: (len(rows.cells), decoder.bits)
        for law in rows.laws():
            rows.cells.append(law.read(decoder))
        return np.asarray(rows.cells, np.int64 if header.depth < _INTEGER_BITS else object)

    return _passed(header, inputs, steps, read)
