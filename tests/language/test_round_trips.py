"""Parsing undoes printing, and decoding undoes encoding."""

import pickle

import pytest

from prefix_codes import clashes
from random_terms import RandomTerms
from shortlaw.language.codec import decode, encode
from shortlaw.language.parser import parse
from shortlaw.language.primitives import LITERAL, NAME, PRIMITIVES
from shortlaw.language.printer import source
from shortlaw.language.slots import NUMBER_SLOTS
from shortlaw.language.terms import MAX_DEPTH, Term

# Names that hide built-in ones, that bound names would take, and that are no words.
INPUTS = ["t", "x", "gamma", "e", "if", "Körper maß (g)", *(f"`{k}\n" for k in range(25))]


@pytest.fixture(scope="module")
def programs() -> list[Term]:
    return RandomTerms(1, PRIMITIVES).programs(500)


def test_the_random_programs_use_the_whole_language(programs: list[Term]) -> None:
    nodes = [node for program in programs for node in program.walk()]
    assert {node.primitive for node in nodes} == {*PRIMITIVES, LITERAL, *NAME.values()}
    uses = {(node.type, bool(node.args)) for node in nodes if node.primitive in NAME.values()}
    assert len(uses) == 4, "variables and calls of both types"


def test_source_text_round_trips(programs: list[Term]) -> None:
    for program in programs:
        assert parse(source(program, INPUTS), inputs=INPUTS) == program


def test_codewords_round_trip_and_none_starts_another(programs: list[Term]) -> None:
    codewords = {encode(program): program for program in programs}
    assert len(codewords) == len(set(programs))
    assert clashes(codewords) == []
    for codeword, program in codewords.items():
        assert decode(codeword) == program


def test_a_worker_receives_the_same_program(programs: list[Term]) -> None:
    assert pickle.loads(pickle.dumps((programs, NUMBER_SLOTS))) == (programs, NUMBER_SLOTS)


EXTREMES = {
    "largest": "exactly(9.5e2000)",
    "smallest": "exactly(-1e-2000)",
    "longest": f"exactly({'7' * 2001})",
    "too long as a decimal": f"exactly({'9' * 2001}/1024)",
    "too small as a decimal": f"exactly(1/{2**6000})",
    "deepest fraction": "exp(" * (MAX_DEPTH - 1) + "poisson(-1/3)" + ")" * (MAX_DEPTH - 1),
    "deepest branch": "if 1 < 2 then anything else " * MAX_DEPTH + "anything",
    "deepest definition": "let f(x) = " * (MAX_DEPTH - 1) + "exactly(x)" + " in f(1)" * (MAX_DEPTH - 1),
    "most names": "let x = 1 in " * (MAX_DEPTH - 1) + "exactly(x)",
}


@pytest.mark.parametrize("text", EXTREMES.values(), ids=EXTREMES)
def test_programs_at_the_limits_round_trip(text: str) -> None:
    program = parse(text)
    assert parse(source(program)) == program
    assert decode(encode(program)) == program


@pytest.mark.parametrize(
    "text",
    [
        "mix(1/3, normal(54, 6), normal(80, 6))",
        "exponential(1 / log(2))",
        "normal(-2.5e-9, 1e9)",
        "poisson(27/7)",
        "normal(12000, 0.037)",
        "3 + 2 * student(4, 0, 1)",
        "exactly((1 + 2) * 3 - (4 - 5) ^ -2)",
        "let f(x) = mix(1/2, exactly(x), f(x + 1)) in f(0)",
        "let A = normal(0, 1) in mix(1/3, round(A, 5), A)",
        "let f(x: Number): Law = f(x) in 1 + f(0)",
    ],
)
def test_programs_print_as_people_write_them(text: str) -> None:
    assert source(parse(text)) == text
