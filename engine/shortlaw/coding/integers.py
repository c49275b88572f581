"""Prefix-free codes for the naturals 0, 1, 2, ..."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from shortlaw.coding.bits import BitReader, CodeError, fixed_width


class CodeRange(NamedTuple):
    """Consecutive naturals whose codewords are consecutive binary numbers of one length."""

    first: int
    size: int
    first_code: int
    length: int


@dataclass(frozen=True)
class BucketCode:
    """A prefix names a bucket of 2^width naturals, and `width` more bits pick one of them.

    After the listed buckets, `tail` starts an endless row of buckets, each twice the size of the one before
    and one prefix bit longer. That is Elias's gamma code, so a large n costs 2 log n + O(1) bits.
    """

    buckets: tuple[tuple[str, int], ...]
    tail: str | None = None
    tail_width: int = 0

    def runs(self) -> Iterator[CodeRange]:
        first = 0
        for prefix, width in self._all_buckets():
            yield CodeRange(first, 1 << width, int(prefix, 2) << width, len(prefix) + width)
            first += 1 << width

    def _all_buckets(self) -> Iterator[tuple[str, int]]:
        yield from self.buckets
        if self.tail is not None:
            for extra in count():
                yield self.tail + "1" * extra + "0", self.tail_width + extra

    def runs_within(self, length: int) -> Iterator[CodeRange]:
        """The runs whose codewords take at most `length` bits."""
        for index, run in enumerate(self.runs()):
            if run.length <= length:
                yield run
            elif index >= len(self.buckets):
                return

    def write(self, value: int) -> str:
        for prefix, width in self.buckets:
            if value < 1 << width:
                return prefix + fixed_width(value, width)
            value -= 1 << width
        assert self.tail is not None
        width = (value + (1 << self.tail_width)).bit_length() - 1
        prefix = self.tail + "1" * (width - self.tail_width) + "0"
        return prefix + fixed_width(value + (1 << self.tail_width) - (1 << width), width)

    def read(self, reader: BitReader) -> int:
        first = 0
        for index, (prefix, width) in enumerate(self._all_buckets()):
            if reader.bits.startswith(prefix, reader.position):
                reader.position += len(prefix)
                return first + reader.take(width)
            if index >= len(self.buckets) and not reader.bits.startswith(prefix[:-1], reader.position):
                break
            first += 1 << width
        raise CodeError(f"no number starts at bit {reader.position}")


@dataclass(frozen=True)
class UniformCode:
    """Truncated binary: `size` nearly equally likely naturals, the lower ones one bit shorter."""

    size: int

    def runs(self) -> tuple[CodeRange, CodeRange]:
        width = self.size.bit_length() - 1
        short = (2 << width) - self.size
        return CodeRange(0, short, 0, width), CodeRange(short, self.size - short, 2 * short, width + 1)

    def write(self, value: int) -> str:
        short, long = self.runs()
        run = short if value < short.size else long
        return fixed_width(run.first_code + value - run.first, run.length)

    def read(self, reader: BitReader) -> int:
        short = self.runs()[0]
        value = reader.take(short.length)
        return value if value < short.size else 2 * value + reader.take(1) - short.size


GAMMA = BucketCode((), tail="")
