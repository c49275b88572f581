"""Barron's two-stage description (3.16) as it stands in the text, for data small enough to list."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from shortlaw.api.checks import whole_from
from shortlaw.api.programs import Program, ProgramLike
from shortlaw.api.scores import Score
from shortlaw.api.scoring import score
from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.shannon import ShannonCode, rank_in_type, sequence_in_type
from shortlaw.data.decimals import Resolution
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.data.values import observe
from shortlaw.errors import DataError, InputError, ProgramError
from shortlaw.information.types import all_types, type_class_size
from shortlaw.language import codec
from shortlaw.language.needs import varies
from shortlaw.machine.exact.run import Status

_MOST_KINDS = 20_000
"""Each kind of sequence needs a run of the exact machine."""
_MOST_BITS = 100_000
"""Of one codeword. The code adds up integers of that length."""
Kind = tuple[int, ...]


class TwoStageCode:
    """A prefix-free code for the sequences of n values from an alphabet, which both sides know.

    A description is a program's codeword and then a Shannon codeword, and is exactly `total_bits` long.
    """

    def __init__(self, n: int, alphabet: Iterable[Any], resolution: Resolution | None = None) -> None:
        self.n, values = whole_from(1, "n", n), list(alphabet)
        self._cells = observe(values, resolution=resolution, ordered=True)
        if len(self._cells.cells) != len(values):
            raise DataError("Each value of the alphabet needs a cell of its own.")
        assert self._cells.rows is not None
        self.alphabet = [values[place] for place in np.argsort(self._cells.rows.places)]
        """Ascending, as the code orders it."""
        self._codes: dict[Program, ShannonCode[Kind]] = {}

    def encode(self, program: ProgramLike, values: Iterable[Any]) -> str:
        """The description, as a string of 0 and 1."""
        parsed, items = Program.of(program), list(values)
        if len(items) != self.n or not all(item in self.alphabet for item in items):
            raise DataError(f"This code is for sequences of {self.n} values from its alphabet.")
        symbols = tuple(map(self.alphabet.index, items))
        counts = tuple(map(symbols.count, range(len(self.alphabet))))
        kind, rank = (symbols, 0) if varies(parsed.term) else (counts, rank_in_type(symbols, counts))
        if kind not in self._code(parsed):
            raise ProgramError("The program gives these values no mass.")
        return parsed.codeword + self._code(parsed).write(kind, rank)

    def decode(self, bits: str) -> tuple[Program, list[Any]]:
        reader = BitReader(bits)
        try:
            if bits.strip("01"):
                raise CodeError("it may hold only 0 and 1")
            codec.read(reader)
            program = Program.from_codeword(bits[: reader.position])
            kind, rank = self._code(program).read(reader)
            if reader.position < len(bits):
                raise CodeError("it has bits to spare")
        except CodeError as error:
            raise InputError(f"This is no description: {error}.") from None
        symbols = kind if varies(program.term) else sequence_in_type(rank, kind)
        return program, [self.alphabet[symbol] for symbol in symbols]

    def _code(self, program: Program) -> ShannonCode[Kind]:
        if program not in self._codes:
            lengths = [(kind, _length(program, data), size) for kind, data, size in self._kinds(program)]
            try:
                self._codes[program] = ShannonCode((k, n, size) for k, n, size in lengths if n is not None)
            except CodeError:
                raise ProgramError(
                    "Its data bits lie too near whole numbers to be rounded up safely."
                ) from None
        return self._codes[program]

    def _kinds(self, program: Program) -> Iterable[tuple[Kind, Observations, int]]:
        """Under a fixed law, all sequences with the same counts are equally likely, and make one kind."""
        n, k = self.n, len(self.alphabet)
        if n > _MOST_BITS or (k**n if varies(program.term) else math.comb(n + k - 1, n)) > _MOST_KINDS:
            raise InputError(
                f"The code would have to score over {_MOST_KINDS:,} sequences. `encode` does not."
            )
        if not varies(program.term):
            types = map(tuple, all_types(n, k).tolist())
            return ((counts, self._data(counts, None), type_class_size(counts)) for counts in types)
        return ((symbols, self._sequence(symbols), 1) for symbols in product(range(k), repeat=n))

    def _sequence(self, symbols: Kind) -> Observations:
        counts = tuple(map(symbols.count, range(len(self.alphabet))))
        return self._data(counts, Rows(np.unique(symbols, return_inverse=True)[1]))

    def _data(self, counts: Kind, rows: Rows | None) -> Observations:
        cells = tuple(cell for cell, count in zip(self._cells.cells, counts, strict=True) if count)
        return replace(
            self._cells, cells=cells, counts=tuple(filter(None, counts)), rows=rows, ordered=bool(rows)
        )


def _length(program: Program, data: Observations) -> int | None:
    scored: Score = score(program, data)
    if scored.status is Status.IMPOSSIBLE:
        return None
    if scored.exact_data_bits is None or scored.exact_data_bits > _MOST_BITS:
        cause = scored.reason or f"a codeword would be over {_MOST_BITS:,} bits long"
        raise ProgramError(f"The program has no Shannon code here: {cause}.")
    return math.ceil(scored.exact_data_bits)
