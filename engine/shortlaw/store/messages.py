"""The observations of an encoded file, row by row, to the coder's message and back."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence, Sequence
from functools import lru_cache
from itertools import repeat
from math import prod
from typing import Any, TypeVar, cast

import numpy as np
from flint import ctx, fmpq
from numpy.typing import NDArray

from shortlaw.coding.arithmetic import Decoder, Encoder
from shortlaw.data.rows import Input
from shortlaw.language.primitives import INPUT, PAST, TIME
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.machine.fast.jit import is_compiled, is_loaded
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.store.chances import Chances, Gauge, Imprecise, Tie, Unsettled
from shortlaw.store.float_halving import DEEPEST, FloatHalving, suits_floats
from shortlaw.store.halving import Halving
from shortlaw.store.header import Header
from shortlaw.store.unfolded_halving import UnfoldedHalving

T = TypeVar("T")
OnRows = Callable[[int, int], None] | None
"""Hears how many rows are done, and how many there are. The count starts again with each pass."""

_MOST_MASSES, _MOST_UNFOLDED = 400_000, 1_000_000
"""The laws that are kept are dropped once they hold so many masses, or took so many steps to unfold."""
_MOST_VALUES = 10_000
"""The exact values of so many cells are cached."""
_INTEGER_BITS = 62
"""Below this depth, the cells and their differences fit 64-bit integers."""
_ROWS_A_REPORT = 256
"""Between two calls of `on_rows`."""
_SHALLOWEST = 3
"""With fewer halvings, the exact machine spends next to nothing on masses."""
_A_LAW, _A_CELL = 300, 40
"""Rough costs in microseconds, as are the next: a new law and a new cell of it on the exact machine."""
_A_FLOAT_ROW, _AN_UNFOLDED_ROW = 10, 100
"""A row in floats, and one whose law the exact machine unfolds first."""
_LOADING, _COMPILING = 600_000, 3_000_000
"""Of the kernels. Compiling takes longer than this, but it is done once for all later work."""


class _Rows:
    """Gives each row its law, and keeps those that later rows can use again."""

    def __init__(self, header: Header, inputs: Sequence[Input], gauge: Gauge, on_rows: OnRows) -> None:
        self._header, self._gauge, self._width = header, gauge, rational(header.resolution)
        self._inputs, self._on_rows = inputs, on_rows
        self._context = Context(header.symbols, self._width, inputs, header.ordered, header.times)
        self._value = lru_cache(_MOST_VALUES)(lambda cell: cell * self._width)
        self._laws: dict[Hashable, Halving] = {}
        # Long cells and long balls take more memory, so fewer are kept.
        self._most_masses = _MOST_MASSES // (1 + (header.depth + gauge.precision) // 256)
        nodes = list(gauge.program.walk())
        self._repeats = (
            not gauge.learns and gauge.lag is not None and all(n.primitive is not TIME for n in nodes)
        )
        self._repeats &= not (header.gaps and gauge.lag)
        lags = {node.args[0].value for node in nodes if node.primitive is PAST and self._repeats}
        self._lags = sorted({int(lag) for lag in lags if 1 <= lag <= header.n})
        read = [inputs[place] for place in {n.value for n in nodes if n.primitive is INPUT}]
        self._columns, self._input_cases = [one.places for one in read], prod(len(one.values) for one in read)
        # Machine integers hold the cells of nearly all data, in a fifth of the memory.
        self.cells: MutableSequence[int] = array("q") if header.depth < _INTEGER_BITS else []

    def _likeness(self) -> Hashable:
        """All that the program can read at this row."""
        cells, row = self.cells, len(self.cells)
        return (
            *[cells[-lag] if lag <= row else None for lag in self._lags],
            *[column[row] for column in self._columns],
        )

    def _exact_cost(self) -> int:
        n, size = self._header.n, self._header.cells[1] - self._header.cells[0]
        laws = min(n, self._input_cases * size ** min(len(self._lags), 32)) if self._repeats else n
        return _A_LAW * laws + _A_CELL * min(n, laws * size)

    def gains_from_unfolding(self) -> bool:
        """This depends on the file alone, so that its decoder spends the same steps as its encoder."""
        header = self._header
        is_suited = self._gauge.varies and _SHALLOWEST <= header.depth <= DEEPEST
        saving = self._exact_cost() - _AN_UNFOLDED_ROW * header.n
        return is_suited and not runs_by_row(header.program) and saving > _COMPILING / 2

    def gains_from_floats(self) -> bool:
        """Either way gives the same bytes, so this may depend on what is compiled."""
        saving = self._exact_cost() - _A_FLOAT_ROW * self._header.n
        if saving > _COMPILING or is_loaded(log_masses):
            return saving > _LOADING / 20
        return saving > _LOADING and is_compiled(log_masses)

    def _exact_law(self) -> Halving:
        gauge, header = self._gauge, self._header
        if gauge.masses > self._most_masses or (gauge.varies and gauge.unfolded > _MOST_UNFOLDED):
            self._laws, gauge.masses, gauge.unfolded = {}, 0, 0
        likeness = self._likeness() if gauge.varies and self._repeats else ()
        if (law := self._laws.get(likeness)) is None:
            law = Halving(Chances(gauge, self._context), *header.cells, gauge.bits, header.flatness)
            if self._repeats:
                self._laws[likeness] = law
        return law

    def _exact_law_out_of_turn(self) -> Halving:
        self._context.recall(cast(list[fmpq], _History(self.cells, self._value)))
        self._context.row = len(self.cells)
        return self._exact_law()

    def laws(self, in_floats: bool) -> Iterator[Halving | FloatHalving]:
        """The law of each row. Before it asks for the next, the caller adds the row's cell to `cells`."""
        gauge, header, n, unfolded = self._gauge, self._header, self._header.n, None
        if in_floats:
            floats = FloatHalving(
                header, header.program, self._inputs, float(gauge.offset), self._exact_law_out_of_turn
            )
        elif self.gains_from_unfolding():
            unfolded = UnfoldedHalving(header, float(gauge.offset), lambda: Chances(gauge, self._context))
        for done in range(0, n, _ROWS_A_REPORT):
            if self._on_rows:
                self._on_rows(done, n)
            if in_floats:
                yield from repeat(floats, min(n - done, _ROWS_A_REPORT))
                continue
            for _ in range(min(n - done, _ROWS_A_REPORT)):
                yield (law := unfolded or self._exact_law())
                if gauge.varies:
                    self._context.observe(self._value(self.cells[-1]), law.chances.reached)
        if self._on_rows:
            self._on_rows(n, n)


class _History:
    """The values of the cells so far, each worked out only if it is read."""

    def __init__(self, cells: Sequence[int], value: Callable[[int], fmpq]) -> None:
        self._cells, self._value = cells, value

    def __getitem__(self, row: int) -> fmpq:
        return self._value(self._cells[row])


def _passed(
    header: Header,
    inputs: Sequence[Input],
    steps: int,
    on_rows: OnRows,
    one_pass: Callable[[_Rows, Gauge, bool], T],
) -> T:
    gauge = Gauge(header.program, header.chance_bits, header.offset_number, steps)
    may_use_floats = gauge.varies and suits_floats(header)
    in_floats = may_use_floats and _Rows(header, inputs, gauge, None).gains_from_floats()
    with ctx.workprec(gauge.precision):
        while True:
            try:
                return one_pass(_Rows(header, inputs, gauge, on_rows), gauge, in_floats)
            except Imprecise:
                gauge.spent = 0
            except Unsettled as fault:
                # Floats take no steps. So a file that was written with them may be read only with them.
                if in_floats or not may_use_floats or isinstance(fault, Tie):
                    raise
                gauge.spent, in_floats = 0, True


def message_of(
    header: Header, inputs: Sequence[Input], cells: Callable[[], Iterable[int]], steps: int, on_rows: OnRows
) -> bytes:
    """A decoder does the same work under the same limit, so what is written here can be read."""

    def write(rows: _Rows, gauge: Gauge, in_floats: bool) -> bytes:
        encoder = Encoder()
        gauge.progress = lambda: (len(rows.cells), encoder.bits)
        for law, cell in zip(rows.laws(in_floats), cells(), strict=True):
            law.write(cell, encoder)
            rows.cells.append(cell)
        return encoder.finish()

    return _passed(header, inputs, steps, on_rows, write)


def cells_of(
    header: Header, inputs: Sequence[Input], message: bytes, steps: int, on_rows: OnRows
) -> NDArray[Any]:
    """The cell of each row."""

    def read(rows: _Rows, gauge: Gauge, in_floats: bool) -> NDArray[Any]:
        decoder = Decoder(message)
        gauge.progress = lambda: (len(rows.cells), decoder.bits)
        for law in rows.laws(in_floats):
            rows.cells.append(law.read(decoder))
        return np.asarray(rows.cells, np.int64 if header.depth < _INTEGER_BITS else object)

    return _passed(header, inputs, steps, on_rows, read)
