"""The arithmetic coder, and the fields of a header."""

import math
from fractions import Fraction
from itertools import accumulate
from random import Random

import pytest

from shortlaw.coding import fields
from shortlaw.coding.arithmetic import WHOLE, Decoder, Encoder
from shortlaw.coding.bits import CodeError


def test_fair_bits_come_out_as_they_went_in():
    encoder = Encoder()
    encoder.put_bits(int.from_bytes(b"any message longer than the window"), 8 * 34)
    assert encoder.finish() == b"any message longer than the window"


def test_a_message_worked_by_hand():
    # [1/4, 1), then its middle half [7/16, 13/16): 1.4 bits, so one byte, and 7/16 is 0x70.
    encoder = Encoder()
    encoder.put(WHOLE // 4, 3 * WHOLE // 4)
    encoder.put(WHOLE // 4, WHOLE // 2)
    assert (encoder.bits, encoder.finish()) == (2, b"\x70")


@pytest.mark.parametrize("seed", range(30))
def test_any_shares_come_back_within_a_byte_of_their_information(seed):
    random, encoder, sent, width = Random(seed), Encoder(), [], Fraction(1)
    for _ in range(random.randrange(120)):
        # Shares about the middle and at the very top are what make carries run far.
        size = max(random.randrange(WHOLE) >> random.choice([0, 3, 60, 127]), 1)
        start = random.choice([0, WHOLE - size, (WHOLE - size) // 2, random.randrange(WHOLE - size + 1)])
        encoder.put(start, size)
        sent.append((start, size))
        width *= Fraction(size, WHOLE)
    message = encoder.finish()
    assert 0 <= 8 * len(message) - (math.log2(width.denominator) - math.log2(width.numerator)) < 8.001
    decoder = Decoder(message)
    for start, size in sent:
        assert start <= decoder.peek() < start + size
        decoder.take(start, size)


def test_a_decoder_cannot_read_on_for_ever():
    with pytest.raises(CodeError, match="ends too early"):
        Decoder(b"short").take_bits(1000)


def test_fields_have_their_documented_bytes():
    parts = [fields.natural(624485), fields.integer(-3), fields.text("é"), fields.bit_string("0000000011")]
    assert [part.hex() for part in parts] == ["e58e26", "05", "02c3a9", "0a00c0"]
    reader = fields.FieldReader(b"".join(parts))
    assert (reader.natural(), reader.integer(), reader.text(), reader.bit_string()) == (
        624485,
        -3,
        "é",
        "0000000011",
    )
    for end in accumulate(map(len, parts)):
        reader = fields.FieldReader(b"".join(parts)[: end - 1])
        with pytest.raises(CodeError):
            reader.natural(), reader.integer(), reader.text(), reader.bit_string()
