"""Says which cell an observation is in, by halving a range of cells again and again.

Each half takes a part of its range's share, by its chance. So the machine is asked only about ranges that
hold an observation, and only once for each, however many rows have this law.
"""

from dataclasses import dataclass

from shortlaw.coding.arithmetic import WHOLE, Decoder, Encoder
from shortlaw.coding.bits import CodeError
from shortlaw.store.chances import Chances

LEAST_SHARE = 1 << 80
"""A smaller share goes to the coder before it is split again."""
NARROWEST_FLAT = 16
"""In cells. A narrower range is always halved. This and `LEAST_SHARE` are part of the format."""


@dataclass(slots=True)
class _Range:
    """The cells from `low` up to `high`, and their share of the coder's interval."""

    low: int
    high: int
    start: int
    size: int
    halves: tuple["_Range", ...] | None = None
    """None until the range is opened, and empty if its share goes to the coder."""
    sequel: "_Range | None" = None
    """After that, the same cells with the whole interval, unless they are all equally likely."""


class Halving:
    def __init__(self, chances: Chances, low: int, high: int, bits: int, flatness: int) -> None:
        """Chances have `bits` binary places. A range is flat within 2^-flatness; if that is 0, never."""
        self.chances, self._bits, self._flatness = chances, bits, flatness
        self._top = _Range(low, high, 0, self._part(WHOLE, chances.of((low, high))))

    def _part(self, size: int, chance: int) -> int:
        """Each side gets something, and at least its due less one part in 2^(bits - 1)."""
        return size * (chance + 1) // ((1 << self._bits) + 2)

    def _open(self, node: _Range) -> None:
        low, high, start, size = node.low, node.high, node.start, node.size
        if high - low == 1:
            node.halves = ()
        elif size < LEAST_SHARE:
            node.halves, node.sequel = (), _Range(low, high, 0, WHOLE)
        else:
            middle = (low + high) // 2
            chance = self.chances.of_lower(low, middle, high)
            part = self._part(size, chance)
            halves = _Range(low, middle, start, part), _Range(middle, high, start + part, size - part)
            node.halves = () if self._is_flat(low, high, chance) else halves

    def _is_flat(self, low: int, high: int, chance: int) -> bool:
        """Whether the two halves, the first cell and the last all have nearly their even share."""
        one = 1 << self._bits
        slack = one >> self._flatness
        return (
            self._flatness > 0
            and high - low >= NARROWEST_FLAT
            and abs(4 * chance - 2 * one) <= slack
            and all(
                abs(self.chances.against_mean(cell, low, high) - one) <= slack for cell in (low, high - 1)
            )
        )

    def write(self, cell: int, encoder: Encoder) -> None:
        node = self._top
        while True:
            while halves := node.halves:
                node = halves[cell >= halves[1].low]
            if halves is None:
                self._open(node)
                continue
            encoder.put(node.start, node.size)
            if node.sequel is None:
                return encoder.put_bits(cell - node.low, (node.high - node.low - 1).bit_length())
            node = node.sequel

    def read(self, decoder: Decoder) -> int:
        """The walk of `write`, led by the point. They share no helper, which would cost a call a row."""
        node, point = self._top, decoder.peek()
        if point >= node.size:
            raise CodeError("an observation lies outside the range that the header gives")
        while True:
            while halves := node.halves:
                node = halves[point >= halves[1].start]
            if halves is None:
                self._open(node)
                continue
            decoder.take(node.start, node.size)
            if node.sequel is None:
                return node.low + decoder.take_bits((node.high - node.low - 1).bit_length())
            node, point = node.sequel, decoder.peek()
