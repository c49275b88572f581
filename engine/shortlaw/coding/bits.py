"""Reading a string of 0 and 1 from left to right."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class CodeError(ValueError):
    """The bits are not a codeword."""


def fixed_width(value: int, width: int) -> str:
    return format(value, f"0{width}b") if width else ""


class BitReader:
    def __init__(self, bits: str) -> None:
        self.bits = bits
        self.position = 0

    def take(self, width: int) -> int:
        """The next `width` bits, as a binary number."""
        start, self.position = self.position, self.position + width
        if self.position > len(self.bits):
            raise CodeError("the codeword ends too early")
        return int(self.bits[start : self.position] or "0", 2)

    def choose(self, options: Mapping[str, T]) -> T:
        """The option whose key comes next. The keys must be prefix-free."""
        for key, option in options.items():
            if self.bits.startswith(key, self.position):
                self.position += len(key)
                return option
        raise CodeError(f"no codeword starts at bit {self.position}")
