"""The parts of the guided lane, and what it finds."""

from fractions import Fraction

import numpy as np
import pytest

import shortlaw
from shortlaw.language.codec import length
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.language.slots import PROBABILITY, REAL, SCALE
from shortlaw.search.guided.models import stretched
from shortlaw.search.guided.options import options, weight_options
from shortlaw.search.guided.sketch import View
from shortlaw.search.guided.spelling import shortest_spelling


def drawn(text, rows=1500, resolution="0.1"):
    return shortlaw.observe(shortlaw.Program.of(text).sample(rows, seed=0), resolution=resolution)


def data_bits(term, data):
    return shortlaw.score(shortlaw.Program(term), data).data_bits


@pytest.mark.parametrize(
    "text",
    [
        "mix(1/3, exp(normal(1, 1/2)), exp(normal(3, 0.1)))",
        "mix(1/3, round(gamma(7.3, 2.6), 5), gamma(7.3, 2.6))",
        "mix(1/2, normal(0, 1.234567), normal(9, 1.234567))",
        "-(-45 + pareto(2, 2))",
    ],
)
def test_a_shorter_spelling_is_the_same_law(text):
    program, data = parse(text), drawn(text, 50)
    shorter = shortest_spelling(program)
    assert length(shorter) < length(program)
    assert data_bits(shorter, data) == data_bits(program, data)


def test_an_origin_goes_inside_or_in_front_whichever_is_shorter():
    assert source(shortest_spelling(parse("normal(0, 1)"), Fraction(10**9))) == "normal(1e9, 1)"
    assert source(shortest_spelling(parse("normal(0.3, 1)"), Fraction(10**9))) == "1e9 + normal(0.3, 1)"


def test_stretching_changes_only_the_lengths():
    text = "mix(1/4, round(3 + gamma(2, 5), 2), truncate(student(3, 1, 2), 0, 7))"
    data = drawn(f"1000 * {text}", 50, "100")
    assert data_bits(stretched(parse(text), Fraction(1000)), data) == data_bits(parse(f"1000 * {text}"), data)
    assert stretched(parse("poisson(3)"), Fraction(1000)) is None


@pytest.mark.parametrize(("slot", "target"), [(REAL, -54.61485), (SCALE, 3.14159e-12), (PROBABILITY, 0.9973)])
def test_options_have_their_true_lengths_and_come_as_close_as_asked(slot, target):
    fine = abs(target) * 1e-6
    found = options(slot, target, fine)
    assert all(length(option.term(slot), slot) == option.bits for option in found)
    assert min(abs(option.value - target) for option in found) <= fine


def test_a_weight_near_one_is_given_for_the_other_side():
    nearest = min(weight_options(PROBABILITY, 0.997, 1e-4), key=lambda option: abs(option.value - 0.997))
    assert (nearest.is_complement, source(nearest.term(PROBABILITY))) == (True, "0.003")


def test_heaping_is_told_from_smooth_measurements():
    heaped = drawn("let A = normal(4, 1) in mix(1/2, A, round(A, 1/60))", resolution="0.001")
    with np.errstate(all="ignore"):
        assert source(View.of(heaped).heaps[0].term) == "1/60"
        assert View.of(drawn("normal(4, 1)", resolution="0.001")).heaps == []


@pytest.mark.parametrize(
    "text",
    [
        "30 + pareto(2, 3)",
        "tilt(uniform(8, 17), 1, 3)",
        "smallest(10, cauchy(45, 1))",
        "mix(0.3, 45 + exponential(6), uniform(11, 13))",
        "mix(0.2, exactly(0), clip(normal(20, 3), 19, 22))",
    ],
)
def test_the_winner_costs_no_more_than_a_planted_program(text):
    data = drawn(text)
    assert shortlaw.discover(data, effort=0.35, workers=1).total_bits <= shortlaw.score(text, data).total_bits
