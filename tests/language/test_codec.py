from random import Random

import pytest

from prefix_codes import all_strings, clashes, kraft_sum
from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.errors import ProgramError
from shortlaw.language.codec import REPEATS, decode, encode, length, literal_forms, parts, read
from shortlaw.language.needs import input_count
from shortlaw.language.parser import parse
from shortlaw.language.primitives import ESCAPES, EXACTLY, LITERAL, PRIMITIVES, literal, lookup
from shortlaw.language.printer import source
from shortlaw.language.slots import COUNT, NUMBER_SLOTS, Slot, Type
from shortlaw.language.terms import MAX_DEPTH


@pytest.mark.parametrize("type_", Type)
def test_the_table_with_its_reserved_codewords_is_prefix_free(type_: Type) -> None:
    rows = [row.codeword for row in (*PRIMITIVES, LITERAL) if row.result is type_]
    later = [row.removeprefix(ESCAPES[type_]) for row in rows if row.startswith(ESCAPES[type_])]
    assert clashes(later) == [] and kraft_sum(later) < 1  # There is always room for one more.
    codewords = [*(row for row in rows if not row.startswith(ESCAPES[type_])), ESCAPES[type_]]
    assert clashes(codewords) == []
    assert kraft_sum(codewords) <= 1


@pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)
def test_a_slot_tells_its_literals_from_its_primitives(slot: Slot) -> None:
    assert clashes([*slot.literals, slot.escape]) == []
    assert clashes(literal_forms(slot).forms) == []


def test_argument_counts_are_prefix_free() -> None:
    assert clashes([REPEATS.write(count) for count in range(300)]) == []


def test_all_short_bit_strings_decode_to_distinct_programs_or_to_none() -> None:
    programs = {}
    for bits in all_strings(15):
        try:
            programs[bits] = decode(bits)
        except ProgramError:
            continue
    assert len(set(programs.values())) == len(programs) > 200
    assert clashes(programs) == []
    assert kraft_sum(programs) <= 1
    for program in list(programs.values())[::5]:
        assert parse(source(program), inputs=[""] * input_count(program)) == program


def test_random_bits_give_a_program_or_a_clean_refusal() -> None:
    rng, programs = Random(1), []
    for _ in range(600):
        reader = BitReader(format(rng.getrandbits(400), "0400b"))
        try:
            program = read(reader)
        except CodeError:
            continue
        programs.append(program)
        assert (
            decode(encode(program)) == parse(source(program), inputs=[""] * input_count(program)) == program
        )
    assert len(programs) > 200


def test_a_codeword_cannot_be_cut_or_extended() -> None:
    codeword = encode(parse("let f(k) = mix(0.37, exactly(-k), f(k + 22/7)) in f(1e9)"))
    for wrong in [*(codeword[:end] for end in range(len(codeword))), codeword + "0", codeword + "1"]:
        with pytest.raises(ProgramError, match="not a codeword"):
            decode(wrong)


def test_only_zeros_and_ones_are_bits() -> None:
    codeword = encode(parse("normal(123456.789, 1)"))
    for place in range(len(codeword)):
        with pytest.raises(ProgramError, match="only 0 and 1"):
            decode(codeword[:place] + "2" + codeword[place + 1 :])


def test_the_parts_are_the_nodes_in_order() -> None:
    program = parse("mix(1/3, normal(54, 6), exp(cauchy(0, pi)))")
    assert [part.term for part in parts(program)] == list(program.walk())
    assert [part.depth for part in parts(program)] == [0, 1, 1, 2, 2, 1, 2, 3, 3]
    assert sum(len(part.bits) for part in parts(program)) == length(program)


def test_sharing_a_long_part_is_cheaper_than_repeating_it() -> None:
    part = "gamma(12.34, 56.78)"
    shared, repeated = f"let A = {part} in mix(1/2, A, -A)", f"mix(1/2, {part}, -{part})"
    assert length(parse(shared)) < length(parse(repeated))


def test_a_codeword_nested_too_deep_is_refused() -> None:
    codeword = lookup("exp_of").codeword * 200_000 + encode(parse("anything"))
    with pytest.raises(ProgramError, match=f"more than {MAX_DEPTH} deep"):
        decode(codeword)


def test_a_literal_that_source_text_cannot_spell_is_refused() -> None:
    vast = literal(3**5000)
    assert literal_forms(COUNT).write(vast.value) is not None
    with pytest.raises(ProgramError, match="digits"):
        decode(encode(lookup("largest")(vast, EXACTLY(literal(0)))))
