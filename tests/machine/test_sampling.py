"""Draws agree with the formulas, which are written apart from the samplers."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from both_machines import masses
from random_laws import RandomLaws
from shortlaw.errors import ProgramError
from shortlaw.language.families import FAMILIES
from shortlaw.language.parser import parse
from shortlaw.machine.exact.steps import Invalid
from shortlaw.machine.sampling import draw, lines

NUDGE = 1 + Fraction(1, 10**7)
"""Moves a cut off the draw that it came from, which may be an atom rounded to a float."""


def p_value(text, size=4000, seed=0):
    """A chi-squared test on bins that are cut from other draws."""
    program, rng = parse(text), np.random.default_rng(seed)
    draws = draw(program, size + 200, rng)
    marks = np.quantile(draws[:200].clip(-1e300, 1e300), np.linspace(0.02, 0.98, 9), method="nearest")
    cuts = sorted({Fraction(mark) * NUDGE + (NUDGE - 1) ** 3 for mark in marks.tolist()})
    expected = size * np.array([float(mass) for mass in masses(program, cuts)])
    counts = np.bincount(
        np.searchsorted(list(map(float, cuts)), draws[200:], "right"), minlength=len(expected)
    )
    is_large = expected >= 5
    rare = stats.poisson.sf(counts[~is_large].sum() - 1, expected[~is_large].sum().clip(0))
    statistic = ((counts - expected)[is_large] ** 2 / expected[is_large]).sum()
    return min(stats.chi2.sf(statistic, max(is_large.sum() - 1, 1)), rare)


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.name != "uniform"], ids=lambda f: f.name)
def test_each_family(family):
    for seed in range(3):
        text = f"{family.name}({', '.join(map(RandomLaws(seed).argument, family.arguments))})"
        assert p_value(text, 50_000, seed) > 1e-5, text


@pytest.mark.parametrize(
    "text",
    [
        "uniform(-1, pi)",
        "categorical(1, 0, 5/2)",
        "anything",
        "truncate(normal(0, 1), 40, 41)",
        "truncate(poisson(1), 30, 40)",
        "largest(1e9, normal(0, 1))",
        "tilt(poisson(3), 1, 0, 4)",
        "tilt(uniform(2, 7/2), 2, 4, 2)",
        "smallest(3, mix(1/2, exactly(1), exponential(2)))",
        "sin(uniform(2, 4))",
        "uniform(5, 6) % 4",
        "floor(poisson(2))",
        "log(gamma(1/50, 1))",
        "(poisson(1e18) - 1e18) / 1e9",
        "let f(k) = mix(1/3, exactly(k), f(k + 1)) in f(0)",
        "let f(k) = mix(1/2, uniform(0, 1), 1 + f(k)) in largest(2, f(0))",
    ],
)
def test_hard_laws(text):
    assert p_value(text) > 1e-4


def check_random_laws(seeds):
    tested = 0
    for seed in seeds:
        # An exponential of `anything` has draws whose very exponents are beyond floats.
        text = RandomLaws(seed).source(1 + seed % 2).replace("anything", "cauchy(0, 1)")
        try:
            masses(parse(text), [])
        except Invalid:
            with pytest.raises(ProgramError, match="invalid"):
                draw(parse(text), 1, np.random.default_rng(seed))
        else:
            assert p_value(text, 1000, seed) > 1e-6, text
            tested += 1
    return tested


def test_random_laws():
    assert check_random_laws(range(120)) > 80


def test_draws_come_in_random_order():
    draws = draw(parse("mix(1/2, exactly(0), exactly(1))"), 4000, np.random.default_rng(0))
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.06


def test_a_seed_fixes_the_lines():
    first, again, other = (list(lines(parse("normal(0, 1)"), 20, seed, None)) for seed in (1, 1, 2))
    assert first == again != other and len(first) == 20
    assert list(lines(parse("normal(0, 1)"), 0, 1, None)) == []


def test_lines_keep_the_spread_at_a_large_offset():
    offsets = [float(Fraction(line) - 10**18) for line in lines(parse("normal(1e18, 1)"), 500, 0, None)]
    assert stats.kstest(offsets, "norm").pvalue > 1e-3


def test_atoms_are_exact():
    assert set(lines(parse("0.1 * binomial(3, 1/2)"), 200, 0, None)) == {"0", "0.1", "0.2", "0.3"}
    assert set(lines(parse("2^64 + bernoulli(1/2)"), 50, 0, None)) == {str(2**64), str(2**64 + 1)}


def test_a_resolution_gives_the_centres_of_cells():
    assert set(lines(parse("mix(1/2, exactly(0.15), -exactly(0.15))"), 50, 0, Fraction("0.1"))) == {
        "0.2",
        "-0.1",
    }
    cells = [Fraction(line) * 4 for line in lines(parse("uniform(0, 1)"), 4000, 0, Fraction(1, 4))]
    counts = [cells.count(cell) for cell in range(5)]
    assert stats.chisquare(counts, [500, 1000, 1000, 1000, 500]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mix(1e-9, normal(0, -1), exactly(0))", "invalid"),
        ("exp(exp(normal(1e5, 1)))", "out of steps"),
        ("exactly(9^9^9^9)", "out of steps"),
        ("let f(k) = f(k * k) in exactly(f(2))", "out of steps"),
    ],
)
def test_a_program_that_gives_no_draws_is_an_error(text, message):
    with pytest.raises(ProgramError, match=message):
        draw(parse(text), 3, np.random.default_rng(0))
