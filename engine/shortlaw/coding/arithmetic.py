"""An arithmetic coder in whole numbers. Each symbol is given as its share of 0 to 2^128."""

from shortlaw.coding.bits import CodeError

SHARE_BITS = 128
WHOLE = 1 << SHARE_BITS

_WORD_BITS, _WINDOW_BITS = 64, 256
"""The interval is held in a window, which moves on a word at a time. Every size is part of the format."""
_WORD_BYTES = _WORD_BITS // 8
_FULL, _LEAST = 1 << _WINDOW_BITS, 1 << (_WINDOW_BITS - _WORD_BITS)
"""The interval is never narrower than `_LEAST`, so rounding loses at most 2^-64 of it at a symbol."""


class Encoder:
    """The message is a binary fraction in [low, low + width), after the bytes that have left the window."""

    def __init__(self) -> None:
        self._bytes, self._low, self._width = bytearray(), 0, _FULL

    def put(self, start: int, size: int) -> None:
        unit = self._width >> SHARE_BITS
        self._low += unit * start
        self._width = unit * size
        while self._width < _LEAST:
            self._emit(_WORD_BYTES)

    def put_bits(self, value: int, count: int) -> None:
        """The last `count` bits of a number, all values equally likely."""
        while count:
            taken = min(count, SHARE_BITS)
            count -= taken
            size = WHOLE >> taken
            self.put((value >> count) % (1 << taken) * size, size)

    def _emit(self, count: int) -> None:
        if self._low >= _FULL:
            # The interval stays inside [0, 1), so the carry always finds a byte that can take it.
            self._low -= _FULL
            place = len(self._bytes) - 1
            while self._bytes[place] == 255:
                self._bytes[place] = 0
                place -= 1
            self._bytes[place] += 1
        word, self._low = divmod(self._low << 8 * count, _FULL)
        self._bytes += word.to_bytes(count)
        self._width <<= 8 * count

    @property
    def bits(self) -> int:
        """The length of the message so far: -log2 of its interval, rounded up."""
        return 8 * len(self._bytes) + _WINDOW_BITS + 1 - self._width.bit_length()

    def finish(self) -> bytes:
        """Those bits, in whole bytes. With zeros after them, they make a fraction inside the interval."""
        count = -(-self.bits // 8) - len(self._bytes)
        self._low += -self._low % (_FULL >> 8 * count)
        self._emit(count)
        return bytes(self._bytes)


class Decoder:
    """It keeps the message less the interval's lower end, so it never sees a carry."""

    def __init__(self, message: bytes) -> None:
        self._message = message + bytes(_WINDOW_BITS // 8)
        self._position = _WINDOW_BITS // 8
        self._offset, self._width = int.from_bytes(self._message[: self._position]), _FULL

    @property
    def bits(self) -> int:
        """What the encoder's `bits` was at this point."""
        return 8 * self._position + 1 - self._width.bit_length()

    def peek(self) -> int:
        """A point in the share of the next symbol."""
        point = self._offset // (self._width >> SHARE_BITS)
        if point >= WHOLE:
            raise CodeError("the message lies outside every share")
        return point

    def take(self, start: int, size: int) -> None:
        """Moves past the symbol whose share holds that point."""
        unit = self._width >> SHARE_BITS
        self._offset -= unit * start
        self._width = unit * size
        while self._width < _LEAST:
            word = self._message[self._position : self._position + _WORD_BYTES]
            if len(word) < _WORD_BYTES:
                raise CodeError("the message ends too early")
            self._position += _WORD_BYTES
            self._offset = self._offset << _WORD_BITS | int.from_bytes(word)
            self._width <<= _WORD_BITS

    def take_bits(self, count: int) -> int:
        value = 0
        while count:
            taken = min(count, SHARE_BITS)
            count -= taken
            size = WHOLE >> taken
            part = self.peek() // size
            self.take(part * size, size)
            value = value << taken | part
        return value
