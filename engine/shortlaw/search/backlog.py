"""The programs that wait for the exact machine."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FIRST_BUDGET_BITS = 9
"""A program gets 2 to this power of steps in its first phase, and twice as many in each later one."""

Limit = Callable[[int], float]
"""For each length of program, a number of data bits."""


class Pending(NamedTuple):
    phase: int
    codeword: str
    """It may spell a constant in a longer way than it must."""
    low: float
    """A lower bound on the data bits."""

    @staticmethod
    def of(codeword: str, low: float) -> "Pending":
        return Pending(len(codeword), codeword, low)

    @property
    def budget(self) -> int:
        return budget_of(self.phase, len(self.codeword))


def budget_of(phase: int, length: int) -> int:
    return 1 << (FIRST_BUDGET_BITS + phase - length)


@dataclass
class Backlog:
    """A long search leaves millions here, and every round copies them. So they are kept packed."""

    packed: dict[tuple[int, int], bytearray] = field(default_factory=dict)
    """By phase and length, each program's lower bound and codeword, in the order of arrival."""

    def __len__(self) -> int:
        return sum(len(self._records(key)) for key in self.packed)

    def __iter__(self) -> Iterator[Pending]:
        for key in sorted(self.packed):
            yield from _unpacked(self._records(key).copy(), *key)

    def add(self, programs: Iterable[Pending]) -> None:
        for phase, codeword, low in programs:
            record = struct.pack("<d", low) + int(codeword, 2).to_bytes(math.ceil(len(codeword) / 8))
            self.packed.setdefault((phase, len(codeword)), bytearray()).extend(record)

    def merge(self, other: "Backlog") -> None:
        for key, records in other.packed.items():
            self.packed.setdefault(key, bytearray()).extend(records)

    def count_within(self, limit: Limit) -> int:
        return sum(int(np.sum(self._records(key)["low"] <= limit(key[1]))) for key in self.packed)

    def drop_beyond(self, limit: Limit) -> int:
        """Returns how many went."""
        before = len(self)
        for key in list(self.packed):
            self._keep(key, self._records(key)["low"] <= limit(key[1]))
        return before - len(self)

    def take(self, most: int, limit: Limit, last_phase: float, most_steps: float) -> list[Pending]:
        """Removes those that are due first, among the ones within these bounds."""
        taken: list[Pending] = []
        for key in sorted(self.packed):
            if len(taken) < most and key[0] <= last_phase and budget_of(*key) <= most_steps:
                is_taken = self._records(key)["low"] <= limit(key[1])
                is_taken &= np.cumsum(is_taken) <= most - len(taken)
                taken += _unpacked(self._records(key)[is_taken], *key)
                self._keep(key, ~is_taken)
        return taken

    def _records(self, key: tuple[int, int]) -> NDArray[np.void]:
        return np.frombuffer(self.packed[key], [("low", "<f8"), ("codeword", f"V{math.ceil(key[1] / 8)}")])

    def _keep(self, key: tuple[int, int], is_kept: NDArray[np.bool_]) -> None:
        if not is_kept.any():
            del self.packed[key]
        elif not is_kept.all():
            self.packed[key] = bytearray(self._records(key)[is_kept].tobytes())


def _unpacked(records: NDArray[np.void], phase: int, length: int) -> Iterator[Pending]:
    return (Pending(phase, f"{int.from_bytes(code):0{length}b}", low) for low, code in records.tolist())
