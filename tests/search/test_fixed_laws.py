"""The parts of a fit, the moves on fixed laws, and what they find."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from scipy import stats

import shortlaw
from searches import assert_found
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.lifting import Lifter
from shortlaw.fit.models import coefficient, components, parameters, stretched
from shortlaw.fit.nesting import nestings
from shortlaw.fit.objective import Objective
from shortlaw.fit.options import options, weight_options
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.fit.samples import Sample
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.codec import length
from shortlaw.language.parser import parse
from shortlaw.language.primitives import lookup
from shortlaw.language.printer import source
from shortlaw.language.slots import PROBABILITY, REAL, SCALE
from shortlaw.search.moves.site import Step
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer
from shortlaw.search.state import State
from shortlaw.search.structures import structure
from shortlaw.search.tasks import Task, best_of, estimated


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


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("student(3, 12, 3)", stats.t(3, 12, 3)),
        ("gamma(10, 1.3)", stats.gamma(10, scale=1.3)),
        ("gamma(3e7, 1)", stats.gamma(3e7)),
        ("beta(1/2, 3)", stats.beta(0.5, 3)),
        ("laplace(2, 3)", stats.laplace(2, 3)),
        ("gumbel(2, 3)", stats.gumbel_r(2, 3)),
    ],
)
@pytest.mark.parametrize("cells", [7, 60, 900])
def test_estimated_masses_are_close_to_those_of_scipy(text, law, cells):
    ends = np.linspace(*law.ppf([1e-3, 1 - 1e-3]), cells + 1)
    masses = log_masses_of(parse(text), None, ends[:-1].copy(), ends[1:].copy(), Meter())[0]
    assert masses == pytest.approx(np.log(np.diff(law.cdf(ends))), abs=1e-4)


def test_a_fixed_law_may_keep_coefficients_of_a_formula_that_was_pruned():
    law = lookup("exponential")(lookup("add")(coefficient(1.0), coefficient(2.0)))
    mass = log_masses_of(law, None, np.array([3.0]), np.array([np.inf]), Meter())
    assert mass[0, 0] == pytest.approx(-1)


def test_a_weight_near_one_is_given_for_the_other_side():
    nearest = min(weight_options(PROBABILITY, 0.997, 1e-4), key=lambda option: abs(option.value - 0.997))
    assert (nearest.is_complement, source(nearest.term(PROBABILITY))) == (True, "0.003")


def test_heaping_is_told_from_smooth_measurements():
    heaped = drawn("let A = normal(4, 1) in mix(1/2, A, round(A, 1/60))", resolution="0.001")
    with np.errstate(all="ignore"):
        assert source(View.of(heaped).grids[0].term) == "1/60"
        assert View.of(drawn("normal(4, 1)", resolution="0.001")).grids == []


@pytest.mark.parametrize(
    ("text", "lattices"),
    [
        ("2.5 + round(gamma(4, 9), 5)", [(5, 2.5)]),
        (
            "let A = normal(67, 4) in mix(0.8, round(A, 1/2), mix(0.8, 0.2 + round(A, 1/2), A))",
            [(0.5, 0), (0.5, 0.2)],
        ),
        ("let A = normal(200, 40) in mix(1/2, round(A, 5), round(A, 10))", [(5, 0), (10, 0)]),
    ],
)
def test_heaps_are_the_lattices_that_were_planted(text, lattices):
    with np.errstate(all="ignore"):
        assert sorted((heap.step, float(heap.offset)) for heap in View.of(drawn(text)).grids) == lattices


def test_strays_are_trimmed_only_where_another_law_can_take_them():
    x = np.r_[-30.0, np.arange(20.0), 50.0]
    sample = Sample(x, x - 0.5, x + 0.5, np.r_[1, np.full(20, 30.0), 1])
    with np.errstate(all="ignore"):
        assert sample.owned(np.r_[0.5, np.ones(21)]).x.tolist() == x[1:].tolist()


def lifted(text, view):
    return Lifter(view, frees_constants=True, rng=Random(0)).model(parse(text))


def test_a_mixture_is_nested_so_that_its_weights_are_short():
    # The shares are 1/6, 1/3 and 1/2, which 1/2 and then 1/3 say more briefly than 1/6 and then 2/5.
    text = "mix(1/6, normal(0, 1), mix(2/5, normal(10, 1), normal(20, 1)))"
    with np.errstate(all="ignore"):
        view = View.of(drawn(text, 5000))
        (best,) = nestings(Objective(lifted(text, view), view.rough, Meter()), 1.0, 0.0)
    assert sorted(
        min(p.value, 1 - p.value) for p in parameters(best) if p.argument.high == 1
    ) == pytest.approx([1 / 3, 1 / 2])
    means = [[round(one.args[0].value.value) for one in components(side)] for side in best.args[1:]]
    assert [20] in means


@pytest.mark.parametrize(
    ("step", "truth", "start"),
    [
        (
            Step("cap"),
            "mix(0.4, clip(normal(12, 1/2), 11, 13), logistic(5, 2))",
            "mix(0.4, normal(12, 1/2), logistic(5, 2))",
        ),
        (
            Step("jump", 0, (0,)),
            "mix(1/2, 10 + exponential(2), normal(8, 5))",
            "mix(1/2, normal(11, 1), normal(8, 5))",
        ),
        (Step("swap", 1), "mix(1/2, uniform(10, 15), cauchy(0, 3))", "mix(1/2, normal(12, 2), cauchy(0, 3))"),
    ],
)
def test_one_edit_finds_a_sharp_end(step, truth, start):
    problem = Problem(drawn(truth, 4000))
    frontier = State.start(problem).frontier
    with np.errstate(all="ignore"):
        scorer = Scorer(problem, frontier.copy())
        parent = estimated(best_of([lifted(start, problem.view)], scorer, problem.view)[0], scorer)
    fits = Task(step, parent).run(problem, frontier).fits
    assert fits[0].key[0] == structure(parse(truth))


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
    assert_found(text, drawn(text), 0.35)
