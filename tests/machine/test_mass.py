"""Every program is a law: its mass is at most 1."""

from fractions import Fraction

import pytest

from both_machines import checked, masses, observed
from random_laws import RandomLaws
from random_terms import RandomTerms
from shortlaw.errors import ProgramError
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.machine.exact.run import Status
from shortlaw.machine.exact.steps import Invalid, OutOfSteps

CUTS = [Fraction(k, 2) for k in (-9, -2, -1, 0, 1, 2, 3, 4, 6, 20)]
"""Whole numbers and halves, which is where atoms tend to lie."""


def test_a_valid_program_without_recursion_has_mass_one():
    whole = 0
    for seed in range(400):
        text = RandomLaws(seed).source(seed % 4)
        try:
            parts = masses(parse(text), CUTS)
        except Invalid:
            continue
        assert not any(part < 0 for part in parts) and abs(sum(parts) - 1) < 1e-14, text
        whole += 1
    assert whole > 300


@pytest.mark.parametrize("tame", [True, False])
def test_no_program_has_more(tame):
    valid = 0
    for program in RandomTerms(1, tame=tame).programs(500):
        try:
            total = sum(masses(program, CUTS))
        except (Invalid, OutOfSteps):
            continue
        assert not total > 1 + 1e-15, source(program)
        valid += total > 0.5
    assert valid > 50


@pytest.mark.parametrize(
    "text",
    [
        "1 / normal(0, 1)",
        "normal(0, 1) ^ 2",
        "abs(normal(0, 1))",
        "sqrt(normal(9, 1))",
        "log(uniform(-1e-30, 1))",
        "log(poisson(1))",
        "1 / bernoulli(1/2)",
        "sin(uniform(0, 2))",
        "cos(uniform(-1, 1))",
        "uniform(0, 3) % 2",
        "bernoulli(1/2) % 1",
        "floor(uniform(0, 2))",
        "0 * normal(0, 1)",
        "sin(pi) * normal(0, 1)",
        "exponential(1) ^ 0",
        "1 ^ normal(0, 1)",
        "mix(1/2, exactly(-1), exactly(1)) ^ 2",
        "mix(3/2, exactly(0), exactly(1))",
        "mix(-1e-400, exactly(1), exactly(0))",
        "bernoulli(1 + 1e-400)",
        "categorical(2, -1)",
        "categorical(0, 0)",
        "tilt(normal(0, 1), 2, -1)",
        "truncate(poisson(1), 1/4, 3/4)",
        "clip(normal(0, 1), 1, 0)",
        "uniform(pi, pi)",
        "normal(0, 0)",
        "largest(1/2, normal(0, 1))",
        "binomial(5/2, 1/2)",
        "zipf(1)",
        "round(normal(0, 1), -1)",
        "let x = 1/0 in bernoulli(1/2)",
    ],
)
def test_ways_to_cheat_are_invalid(text):
    verdict, _, _ = checked(parse(text), observed("0 1"))
    assert verdict.status is Status.INVALID and verdict.reason


def test_two_laws_cannot_be_added():
    with pytest.raises(ProgramError):
        parse("normal(0, 1) + normal(0, 1)")


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("exactly(1/2)", 1),
        ("-exactly(1/2)", 0),
        ("-exactly(-1/2)", 1),
        ("1 - exactly(1/2)", 1),
        ("1 / exactly(2)", 1),
        ("exactly(-2) ^ -1", 0),
        ("abs(exactly(-1/2))", 1),
        ("exp(-exactly(log(2)))", 1),
        ("exactly(e) ^ log(1/2)", 1),
        ("cos(exactly(pi / 3))", 1),
        ("smallest(3, exactly(1/2))", 1),
        ("-tilt(exactly(1/2), 1, 5)", 0),
        ("-clip(exactly(7), 0, 1/2)", 0),
        ("-truncate(exactly(1/2), 0, 1/2)", 0),
        ("-round(exactly(1/4), 1/2)", 0),
    ],
)
def test_an_atom_on_an_edge_counts_once(text, cell):
    for other in (-1, 0, 1, 2):
        verdict, _, _ = checked(parse(text), observed([other]))
        assert (verdict.status, verdict.data_bits) == (
            (Status.OK, 0) if other == cell else (Status.IMPOSSIBLE, None)
        )
