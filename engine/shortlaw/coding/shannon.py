"""The Shannon code of Barron, section 3.3: list the messages by length, and sum 2^-length as you go."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from shortlaw.coding.bits import BitReader, CodeError, fixed_width
from shortlaw.information.types import type_class_size

Kind = TypeVar("Kind", bound=Hashable)


class ShannonCode(Generic[Kind]):
    """Messages come in kinds, all of one length within a kind, and so need not be listed one by one."""

    def __init__(self, kinds: Iterable[tuple[Kind, int, int]]) -> None:
        """Each kind with the length and the number of its messages. Kinds of one length keep their order."""
        self._runs: dict[Kind, tuple[int, int, int]] = {}
        total = places = 0
        for kind, length, size in sorted(kinds, key=lambda row: row[1]):
            total, places = total << length - places, length
            self._runs[kind] = total, length, size
            total += size
        if total > 1 << places:
            raise CodeError("these lengths break Kraft's inequality")

    def __contains__(self, kind: Kind) -> bool:
        return kind in self._runs

    def write(self, kind: Kind, rank: int = 0) -> str:
        first, length, _ = self._runs[kind]
        return fixed_width(first + rank, length)

    def read(self, reader: BitReader) -> tuple[Kind, int]:
        value = places = 0
        for kind, (first, length, size) in self._runs.items():
            value, places = value << length - places | reader.take(length - places), length
            if value < first + size:
                return kind, value - first
        raise CodeError("no message has this codeword")


def rank_in_type(sequence: Sequence[int], counts: Sequence[int]) -> int:
    """How many sequences with the same counts come before it in dictionary order."""
    left, size, rank = list(counts), type_class_size(counts), 0
    for length, symbol in zip(range(len(sequence), 0, -1), sequence, strict=True):
        rank += size * sum(left[:symbol]) // length
        size = size * left[symbol] // length
        left[symbol] -= 1
    return rank


def sequence_in_type(rank: int, counts: Sequence[int]) -> list[int]:
    left, size, sequence = list(counts), type_class_size(counts), []
    for length in range(sum(counts), 0, -1):
        symbol = 0
        while rank >= (starting := size * left[symbol] // length):
            rank, symbol = rank - starting, symbol + 1
        size = starting
        left[symbol] -= 1
        sequence.append(symbol)
    return sequence
