"""The walk over the grammar, against the decoder and against itself."""

from collections import Counter
from itertools import product

import pytest

from prefix_codes import all_strings, clashes, kraft_sum
from shortlaw.errors import ProgramError
from shortlaw.language.codec import decode, encode
from shortlaw.language.needs import needs_context
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.search.enumeration import grammar
from shortlaw.search.enumeration.blocks import blocks
from shortlaw.search.problem import Vocabulary


def test_the_walk_finds_exactly_the_strings_that_decode():
    decodable = set()
    for bits in all_strings(15):
        try:
            decode(bits)
        except ProgramError:
            continue
        decodable.add(bits)
    walked = [encode(program) for length in range(16) for program in grammar.programs(length)]
    assert sorted(walked) == sorted(word for word in decodable if not needs_context(decode(word)))


def test_codewords_are_prefix_free_with_a_kraft_sum_of_at_most_one():
    codewords = [encode(program) for length in range(20) for program in grammar.programs(length)]
    assert len(set(codewords)) == len(codewords) > 10_000
    assert clashes(codewords) == []
    assert kraft_sum(codewords) <= 1


@pytest.mark.parametrize("length", [17, 21])
def test_programs_have_the_length_asked_for_and_round_trip(length):
    for program in list(grammar.programs(length))[::23]:
        assert len(encode(program)) == length
        assert decode(encode(program)) == parse(source(program)) == program


def test_an_unused_let_is_walked_only_if_it_looks_back():
    """It is the shortest way to leave an odd first value to `anything`, and the rest to any one law."""
    shapes = {shape for length in range(29) for shape in grammar.shapes(length, Vocabulary(ordered=True))}
    assert parse("let x = past(?) in poisson(?)", holes=True) in shapes
    assert parse("let x = t in poisson(?)", holes=True) not in shapes


@pytest.mark.parametrize("words", [Vocabulary(), Vocabulary(2, ordered=True, inputs=1, families=True)])
def test_the_numbered_shapes_are_those_that_are_walked(words):
    numbered = grammar.numbered_shapes(26, words)
    assert list(filter(None, map(numbered.at, range(numbered.size)))) == list(grammar.shapes(26, words))


@pytest.mark.parametrize("parts", [2, 64])
def test_each_shape_gets_each_filling_in_just_one_part(parts):
    def dealt(count):
        every = (block for part in range(count) for _, block in blocks(30, Vocabulary(), part, count))
        return Counter((shape.term, runs) for block in every for shape, runs in product(*block))

    assert dealt(parts) == (whole := dealt(1)) and set(whole.values()) == {1}
