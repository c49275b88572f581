"""Numbers, texts and bit strings as the bytes of a header."""

from shortlaw.coding.bits import CodeError, fixed_width

_LONGEST_NUMBER = 400
"""In bytes. It keeps a damaged header from taking quadratic time."""


def natural(value: int) -> bytes:
    """LEB128: seven bits a byte, lowest first, with the top bit set on all bytes but the last."""
    groups = [value >> shift & 127 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([*(group | 128 for group in groups[:-1]), groups[-1]])


def integer(value: int) -> bytes:
    """0, -1, 1, -2, ... as the naturals 0, 1, 2, 3, ..."""
    return natural(2 * value if value >= 0 else -2 * value - 1)


def text(value: str) -> bytes:
    encoded = value.encode("utf-8", "surrogatepass")
    return natural(len(encoded)) + encoded


def bit_string(bits: str) -> bytes:
    size = -(-len(bits) // 8)
    return natural(len(bits)) + (int("0" + bits, 2) << 8 * size - len(bits)).to_bytes(size)


class FieldReader:
    """Has one method for each function above, which undoes it."""

    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def take(self, count: int) -> bytes:
        start, self._position = self._position, self._position + count
        if self._position > len(self._content):
            raise CodeError("its header ends too early")
        return self._content[start : self._position]

    def rest(self) -> bytes:
        return self.take(len(self._content) - self._position)

    def natural(self) -> int:
        value = 0
        for place in range(_LONGEST_NUMBER):
            (byte,) = self.take(1)
            value |= (byte & 127) << 7 * place
            if byte < 128:
                return value
        raise CodeError("a number in its header is too long")

    def integer(self) -> int:
        half, is_negative = divmod(self.natural(), 2)
        return -half - 1 if is_negative else half

    def text(self) -> str:
        try:
            return self.take(self.natural()).decode("utf-8", "surrogatepass")
        except UnicodeError:
            raise CodeError("a name in its header is not UTF-8") from None

    def bit_string(self) -> str:
        length = self.natural()
        content = self.take(-(-length // 8))
        return fixed_width(int.from_bytes(content), 8 * len(content))[:length]
