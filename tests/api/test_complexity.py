"""The sum over programs, against one that decodes every bit string and scores it on the exact machine."""

import itertools
import math
from functools import cache

import mpmath
import numpy as np
import pytest

import shortlaw
from shortlaw import information
from shortlaw.language.needs import input_count


@cache
def every_program(longest):
    found = []
    for bits in (
        "".join(bits) for size in range(longest + 1) for bits in itertools.product("01", repeat=size)
    ):
        try:
            program = shortlaw.Program.from_codeword(bits)
        except shortlaw.ProgramError:
            continue
        found += [program] * (not input_count(program.term))
    return found


def brute_force(text, alphabet, longest):
    """The sum, and the bits of the shortest description."""
    data = shortlaw.observe(text, symbols=True, alphabet=alphabet)
    scores = [shortlaw.score(str(program), data, steps=1 << 14) for program in every_program(longest)]
    scores = [one for one in scores if one.status == "ok"]
    return math.fsum(2.0 ** -(one.program_bits + one.data_bits) for one in scores), min(
        one.total_bits for one in scores
    )


@pytest.mark.parametrize(("text", "alphabet"), [("01101", "01"), ("abb", "abc")])
def test_the_sum_is_that_of_brute_force(text, alphabet):
    found, (expected, shortest) = (
        shortlaw.complexity(text, alphabet=alphabet, max_bits=14),
        brute_force(text, alphabet, 14),
    )
    assert (2**-found.probability_bits, found.total_bits) == (pytest.approx(expected, rel=1e-5), shortest)
    assert found.unsearched_mass == 1 - sum(2.0**-program.bits for program in every_program(14))


def test_the_sums_are_a_measure_that_grows_with_the_length():
    texts = ["".join(bits) for size in (3, 4) for bits in itertools.product("01", repeat=size)]
    few, more = ({one.text: one for one in shortlaw.complexity(texts, max_bits=bits)} for bits in (11, 13))
    assert sum(2 ** -more[text].probability_bits for text in texts[8:]) < 1 - more["0000"].unsearched_mass
    for text in texts[:8]:
        own, longer = 2 ** -more[text].probability_bits, [2 ** -more[text + x].probability_bits for x in "01"]
        assert 2 ** -few[text].probability_bits < own and sum(longer) <= own
        assert more[text].next["1"] == pytest.approx(longer[1] / sum(longer), abs=1e-6)
    assert shortlaw.complexity("0110", max_bits=13).probability_bits == more["0110"].probability_bits


def test_a_long_text_gets_the_search_too():
    with mpmath.workdps(1020):
        digits = mpmath.nstr(mpmath.pi, 1010)[2:1003]
    found = shortlaw.complexity(digits[:-1], effort=0.08)
    assert (str(found.program), found.total_bits) == ("digit(pi * 10 ^ t)", 34)
    assert found.probability_bits == pytest.approx(34) and found.next[digits[-1]] == pytest.approx(1)


def test_the_command_takes_a_text_or_a_file(run):
    def fields(*arguments, **options):
        return run("complexity", *arguments, "--max-bits", "12", "--json", **options)

    assert fields("0000")["total_bits"] == 8 < fields("1111", "--alphabet", "01")["total_bits"]
    assert [one["text"] for one in fields("--file", "-", given="0 1\n\n110\n01\n")["texts"]] == [
        "01",
        "110",
        "01",
    ]
    assert "Next symbol: '0' 0." in run("complexity", "000", "--alphabet", "01", "--max-bits", "12")
    assert "not in the alphabet" in run("complexity", "012", "--alphabet", "01", code=2)
    assert "one text" in run("complexity", code=2) and "at most" in run(
        "complexity", "01", "--max-bits", "60", code=2
    )


@pytest.mark.parametrize("text", ["", "0", "0110100110010110", "01" * 60, "abcabbacab"])
def test_the_mixture_over_all_orders_is_the_sum_of_its_parts(text):
    size, n = len(set(text) | {"0", "1"} if text[:1] != "a" else set(text)), len(text)
    parts = [
        2 ** -information.markov_mixture_bits(text, m, alphabet=size) / (m + 1) / (m + 2) for m in range(n)
    ]
    expected = math.fsum(parts) + size**-n / (n + 1)
    assert information.all_orders_bits(text, alphabet=size) == pytest.approx(-np.log2(expected), abs=1e-9)
