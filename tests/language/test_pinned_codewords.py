"""Codewords are part of every stored result, so none may ever change."""

from pathlib import Path

from known_families import KNOWN
from shortlaw.language.codec import decode, encode
from shortlaw.language.parser import parse as parse_over
from shortlaw.language.primitives import PRIMITIVES

LINES = Path(__file__).with_name("pinned_codewords.tsv").read_text().splitlines()
PINNED = [*(line.split("\t") for line in LINES), *((known.codeword, known.member) for known in KNOWN)]


def parse(text):
    return parse_over(text, inputs=[f"x{place}" for place in range(1, 10)])


def test_pinned_programs_keep_their_codewords():
    for codeword, text in PINNED:
        assert (encode(parse(text)), decode(codeword)) == (codeword, parse(text))


def test_every_primitive_is_pinned():
    assert {term.primitive for _, text in PINNED for term in parse(text).walk()} >= set(PRIMITIVES)


def test_codewords_follow_the_manual():
    # normal; the real 0; the scale 1.
    assert encode(parse("normal(0, 1)")) == "000" + "110" + "1110"
    # exponential; a decimal; decade 1; first digit 4; one further digit; last digit 5.
    assert encode(parse("exponential(45)")) == "0100" + "0" + "01" + "100" + "10" + "00"
    # bernoulli; not a literal; the reciprocal; not a literal; e.
    assert encode(parse("bernoulli(1 / e)")) == "0110" + "10" + "000" + "1" + "0111"
    # normal; not a literal; an input; the third; the scale 1.
    assert encode(parse("normal(x3, 1)")) == "000" + "100" + "1010" + "110" + "1110"
