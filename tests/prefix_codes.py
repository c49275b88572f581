"""What every prefix-free code must satisfy."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from shortlaw.coding.bits import BitReader, CodeError

T = TypeVar("T")


def clashes(codewords: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of which the first starts the second. In sorted order some such pair is adjacent."""
    return [(short, long) for short, long in pairwise(sorted(codewords)) if long.startswith(short)]


def kraft_sum(codewords: Iterable[str]) -> Fraction | int:
    return sum(Fraction(1, 2 ** len(codeword)) for codeword in codewords)


def all_strings(longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        yield from (format(number, f"0{length}b") for number in range(2**length))


def readings(read: Callable[[BitReader], T], longest: int) -> dict[str, T]:
    """What `read` makes of each bit string that it consumes exactly."""
    found = {}
    for bits in all_strings(longest):
        reader = BitReader(bits)
        try:
            value = read(reader)
        except CodeError:
            continue
        if reader.position == len(bits):
            found[bits] = value
    return found
