"""The observations of an encoded file, row by row, to the coder's message and back."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from flint import ctx, fmpq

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


class _Rows:
    """Gives each row its law, and keeps those that later rows can use again."""

    def __init__(self, header: Header, inputs: Sequence[Input], gauge: Gauge) -> None:
        self._header, self._gauge, self._width = header, gauge, rational(header.resolution)
        symbols = len(header.labels) if header.labels else None
        self._context = Context(symbols, self._width, inputs, header.ordered)
        self._cells: list[int] = []
        self._values: dict[int, fmpq] = {}
        self._laws: dict[Hashable, Halving] = {}
        self._most_masses = _MOST_MASSES // (1 + (header.depth + gauge.precision) // 256)
        nodes = list(gauge.program.walk())
        self._repeats = (
            not gauge.learns and gauge.lag is not None and all(n.primitive is not TIME for n in nodes)
        )
        lags = {node.args[0].value for node in nodes if node.primitive is PAST and self._repeats}
        self._lags = sorted({int(lag) for lag in lags if lag >= 1})
        self._columns = [inputs[place].places for place in {n.value for n in nodes if n.primitive is INPUT}]
        self.count = 0

    def _likeness(self) -> Hashable:
        """All that the program can read at this row."""
        cells, row = self._cells, self.count
        return (
            *[cells[-lag] if lag <= row else None for lag in self._lags],
            *[column[row] for column in self._columns],
        )

    def law(self) -> Halving:
        gauge, header = self._gauge, self._header
        if gauge.masses > self._most_masses or (gauge.varies and gauge.unfolded > _MOST_UNFOLDED):
            self._laws, gauge.masses, gauge.unfolded = {}, 0, 0
        likeness = self._likeness() if self._repeats and gauge.varies else ()
        if (law := self._laws.get(likeness)) is None:
            law = Halving(Chances(gauge, self._context), *header.cells, gauge.bits, header.flatness)
            if self._repeats:
                self._laws[likeness] = law
        return law

    def observe(self, cell: int, law: Halving) -> None:
        self.count += 1
        if self._gauge.varies:
            if cell not in self._values:
                self._values[cell] = cell * self._width
            self._cells.append(cell)
            self._context.observe(self._values[cell], law.chances.reached)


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
    """A decoder does the same work under a looser limit, so what is written here can be read."""

    def write(rows: _Rows, gauge: Gauge) -> bytes:
        encoder = Encoder()
        gauge.progress = lambda: (rows.count, encoder.bits)
        for cell in cells():
            law = rows.law()
            law.write(cell, encoder)
            rows.observe(cell, law)
        return encoder.finish()

    return _passed(header, inputs, steps, write)


def cells_of(
    header: Header, inputs: Sequence[Input], message: bytes, steps: int
) -> tuple[list[int], "array[int]"]:
    """The distinct cells as they first come, and for each row the place of its cell among them."""

    def read(rows: _Rows, gauge: Gauge) -> tuple[list[int], "array[int]"]:
        decoder, places, seen = Decoder(message), array("q"), dict[int, int]()
        gauge.progress = lambda: (rows.count, 8 * len(message))
        for _ in range(header.n):
            law = rows.law()
            cell = law.read(decoder)
            rows.observe(cell, law)
            places.append(seen.setdefault(cell, len(seen)))
        return list(seen), places

    return _passed(header, inputs, steps, read)
