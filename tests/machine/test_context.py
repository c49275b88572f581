"""Programs that read the position, the past and inputs, and the learned families."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

import shortlaw
from random_terms import RandomTerms
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.language.needs import varies
from shortlaw.language.ops import OPS
from shortlaw.language.parser import parse
from shortlaw.language.primitives import CONTEXTUAL, IF, INPUT, LAWS, MIX, PAST, TIME, lookup
from shortlaw.language.printer import source
from shortlaw.machine.exact.run import Status, score
from shortlaw.search.problem import Problem

TESTS = [row for rows in IF.values() for row in rows.values()]


def bits(text, values, **options):
    return shortlaw.score(text, values, **options).data_bits


def cell_bits(law, values, width=1):
    values = np.asarray(values)
    return -np.log2(law.cdf(values + width / 2) - law.cdf(values - width / 2)).sum()


def coin_flips(symbols):
    """Over the alphabet 0 and 1, even if one of them does not occur."""
    cells, places, counts = np.unique(symbols, return_inverse=True, return_counts=True)
    cells, counts = tuple(cells.tolist()), tuple(counts.tolist())
    return Observations(cells, counts, labels=("0", "1"), ordered=True, rows=Rows(places))


def test_the_first_observations_fall_to_anything():
    y = np.array([3, 5, 4, 8, 6, 7])
    early = bits("anything", y[:2])
    later = cell_bits(stats.norm(1 + 0.5 * y[1:-1] - 0.25 * y[:-2] + np.arange(3, 7), 2), y[2:])
    text = "normal(1 + past(1) / 2 - past(2) / 4 + t, 2)"
    assert bits(text, y, ordered=True) == pytest.approx(early + later, abs=1e-5)


def test_only_a_branch_that_runs_reads_before_the_start():
    y = [2, 2, 2, 2]
    assert bits("if t < 3 then exactly(2) else exactly(past(2))", y, ordered=True) == 0
    assert bits("mix(1, exactly(2), exactly(past(9)))", y, ordered=True) == 0
    assert bits("mix(1/2, exactly(2), exactly(past(9)))", y, ordered=True) == bits("anything", y)


def test_inputs_are_read_by_name_and_labels_by_number():
    frame = {"y": [1, 4, 9, 2], "dose": [0.5, 2, 3, 1], "Body part": ["leg", "arm", "arm", "leg"]}
    expected = -stats.poisson.logpmf(frame["y"], [0.5, 4, 9, 1]).sum() / math.log(2)
    for name in ("`Body part`", "body_part"):
        text = f"poisson(if {name} == 0 then dose ^ 2 else Dose)"
        assert bits(text, frame, given=["dose", "Body part"]) == pytest.approx(expected, abs=1e-5)


def test_counts_and_censoring_go_with_their_rows():
    frame = {"y": [1, 4, 4], "x": [2, 3, 5], "n": [3, 1, 2], "alive": [0, 0, 1]}
    expected = (
        3 * cell_bits(stats.expon(scale=2), 1) + cell_bits(stats.expon(scale=3), 4) + 2 * 0.7 / math.log(2)
    )
    found = bits("exponential(x)", frame, given="x", count="n", censored="alive")
    assert found == pytest.approx(expected, abs=1e-5)


def test_digits_of_constants_cost_nothing():
    root = bin(math.isqrt(2 << 2000))[3:]
    assert len(root) == 1000 and bits("digit(sqrt(2) * 2^t)", root, symbols=True) == 0
    wrong = root[:-1] + str(1 - int(root[-1]))
    assert shortlaw.score("digit(sqrt(2) * 2^t)", wrong, symbols=True).status == "impossible"


@pytest.mark.parametrize("blend", ["{}", "mix(1/3, {0}, {0})"])
def test_learned_families_match_their_products_of_fractions(blend):
    """Blended with itself a family goes row by row, and alone by its closed form."""

    def mass(text, symbols):
        return 2 ** -bits(blend.format(text), symbols, symbols=True)

    assert mass("kt(0)", "0010") == pytest.approx(1 / 2 * 3 / 4 * 1 / 6 * 5 / 8)
    assert mass("dirichlet(1, 0)", "abca") == pytest.approx(1 / 3 * 1 / 4 * 1 / 5 * 2 / 6)
    assert mass("kt(1)", "00101") == pytest.approx(1 / 2 * 1 / 2 * 1 / 4 * 1 / 2 * 3 / 6)
    # The published value for 0110100 after 010, whose own three symbols cost a bit each.
    assert mass("ctw(3)", "0100110100") == pytest.approx(95 / 32768 / 8)


def test_each_occurrence_learns_from_the_rows_that_reach_it():
    symbols = "".join(np.random.default_rng(0).choice(list("01"), 200, p=[0.3, 0.7]))
    tree = "if past(1) == 0 then kt(0) else kt(0)"
    assert bits(tree, symbols, symbols=True) == bits("kt(1)", symbols, symbols=True)
    shared = bits("let A = kt(0) in if t % 2 == 0 then A else A", symbols, symbols=True)
    assert shared == bits("kt(0)", symbols, symbols=True)


def test_a_frequency_table_is_learned_from_at_once():
    expected = -(math.lgamma(3e8 + 0.5) + math.lgamma(7e8 + 0.5) - math.lgamma(1e9 + 1) - math.log(math.pi))
    assert bits("kt(0)", [0, 1], counts=[3 * 10**8, 7 * 10**8]) == pytest.approx(expected / math.log(2))


def test_conjugate_families_give_their_posterior_predictive_laws():
    y = [4, 7, 5]
    first, second = bits("anything", y[:1]), bits("anything", y[:2])
    counts = -np.log2(stats.nbinom.pmf([7, 5], [4.5, 11.5], [1 / 2, 2 / 3])).sum()
    assert bits("some(poisson)", y) == pytest.approx(first + counts, abs=1e-5)
    waits = cell_bits(stats.lomax([1, 2], scale=[4, 11]), [7, 5])
    assert bits("some(exponential)", y) == pytest.approx(first + waits, abs=1e-5)
    bell = cell_bits(stats.t(1, 5.5, math.sqrt((4.5 + 1 / 12) * 1.5)), 5)
    assert bits("some(normal)", y) == pytest.approx(second + bell, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    ["exactly(past(0))", "exactly(past(t - t))", "exactly(past(-1))", "exactly(past(1/2))", "1 - kt(0)"],
)
def test_ways_to_reach_the_present_are_invalid(text):
    assert shortlaw.score(text, "0110", symbols=True).status == "invalid"


@pytest.mark.parametrize("text", ["normal(t, 1)", "exactly(past(1))", "kt(1)", "ctw(2)"])
def test_order_must_be_declared(text):
    with pytest.raises(shortlaw.ProgramError, match="needs ordered data"):
        shortlaw.score(text, [0, 1])


def test_no_program_sees_the_observation_that_it_predicts():
    """One that did could give mass to both outcomes of a flip, so its sequences would add up to over 1."""
    simple = map(lookup, ("exactly", "bernoulli", "add", "subtract", "modulo", "reciprocal"))
    rows = [*simple, MIX, *TESTS, *[TIME, PAST] * 3, *(row for row in CONTEXTUAL if row is not INPUT)]
    written = [
        "exactly(past(t))",
        "exactly(past(1 + past(1)))",
        "mix(1/2, ctw(1), if past(1) == 1 then kt(t % 2) else exactly(past(2)))",
        "let f(k) = if k < t then mix(1/2, exactly(past(k)), f(k + 1)) else kt(0) in f(1)",
    ]
    programs = [*map(parse, written), *filter(varies, RandomTerms(3, rows, tame=True).programs(150, depth=3))]
    sequences, totals = [coin_flips(flips) for flips in product((0, 1), repeat=4)], []
    for program in programs:
        totals.append(sum(2 ** -score(program, data, 4096).upper_bits for data in sequences))
        assert totals[-1] < 1 + 1e-5, source(program)
    assert sum(total > 0.999 for total in totals) >= 15


def test_the_fast_machine_encloses_the_exact_score():
    rng = np.random.default_rng(1)
    inputs = {"a": rng.integers(1, 4, 12), "b": rng.uniform(0.5, 3, 12).round(1)}
    problems = [
        Problem(shortlaw.observe(rng.integers(0, 4, 12), ordered=True, given=inputs)),
        Problem(
            shortlaw.observe(
                rng.uniform(0, 3, 12).round(1), ordered=True, given=inputs, censored=[0, 0, 1] * 4
            )
        ),
    ]
    rows = [*OPS, *LAWS, *TESTS * 2, *[TIME, PAST, INPUT] * 6, lookup("digit")]
    narrow = 0
    for program in filter(varies, RandomTerms(5, rows, tame=True).programs(700, depth=3)):
        for problem in problems:
            verdict, (least, most, _) = score(program, problem.data, 1 << 14), problem.enclose(program)
            if verdict.status is Status.INVALID:
                assert most == math.inf, source(program)
            else:
                assert least <= verdict.upper_bits and most >= verdict.lower_bits, source(program)
                narrow += most - least < 1e-3
    assert narrow > 40


@pytest.mark.parametrize("text", ["kt(0)", "kt(3)", "dirichlet(2, 2)", "ctw(6)", "ctw(40)", "kt(500)"])
def test_both_machines_agree_on_families_over_symbols(text):
    data = shortlaw.observe(np.random.default_rng(2).choice(3, 300, p=[0.7, 0.2, 0.1]), symbols=True)
    least, most, _ = Problem(data).enclose(parse(text))
    assert least <= bits(text, data) <= most < least + 1e-4
    assert bits(f"mix(1/2, {text}, {text})", data) == pytest.approx(bits(text, data), abs=1e-5)


def test_an_endless_mixture_is_settled_in_every_row():
    y = np.array([0, 2, 3, 3, 7])
    text = "let f(k) = mix(1/2, exactly(k), f(k + 1)) in f(past(1))"
    assert bits(text, y, ordered=True) == pytest.approx(bits("anything", [0]) + (np.diff(y) + 1).sum())


def test_draws_follow_their_past():
    assert list(shortlaw.Program.of("digit(sqrt(2) * 2^t)").sample(8)) == [0, 1, 1, 0, 1, 0, 1, 0]
    chain = shortlaw.Program.of("bernoulli(if past(1) == 1 then 9/10 else 1/5)")
    y = shortlaw.Program.of(f"if t == 1 then exactly(0) else {chain}").sample(3000, seed=1)
    assert y[1:][y[:-1] == 1].mean() == pytest.approx(0.9, abs=0.03)
    assert y[1:][y[:-1] == 0].mean() == pytest.approx(0.2, abs=0.04)


def test_predictions_are_the_laws_of_unseen_rows():
    series = shortlaw.score("normal(past(1) / 2 + t, 2)", [1, 4, 6], ordered=True)
    assert str(series.predict().program) == "normal(7, 2)"
    assert series.predict(after=[10]).mean() == 10
    assert shortlaw.score("kt(1)", "abababb", symbols=True).predict().pmf("a") == pytest.approx(2.5 / 4)
    frame = {"y": [1, 2], "x": [3, 4], "kind": ["u", "v"]}
    curve = shortlaw.score("poisson(x ^ 2 + kind)", frame, given=["x", "kind"])
    assert curve.predict({"x": Fraction(1, 2), "kind": "v"}).mean() == 1.25
    assert [law.mean() for law in curve.predict({"x": [1, 2], "kind": "u"})] == [1, 4]
    assert [law.mean() for law in curve.predict([[1, "v"], [2, "u"]])] == [2, 4]
    with pytest.raises(shortlaw.InputError, match=r"depends on the input .kind."):
        curve.predict({"x": 1})
