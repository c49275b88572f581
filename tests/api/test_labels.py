"""A result for labels or symbols is a law over them, whichever view is asked."""

import csv
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import shortlaw
from shortlaw.language.needs import varies

AWKWARD = Path(__file__).parents[1] / "awkward"


def columns(name):
    with open(AWKWARD / name) as file:
        return list(zip(*list(csv.reader(file))[1:], strict=True))


def random_labels(seed):
    """Labels alone, beside an input, or as a sequence; and inputs within and beyond those seen."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(list("abcdefg"))[: rng.integers(2, 6)]
    x, n = rng.uniform(0, 10, 80).round(1), len(names)
    if seed % 3 == 0:
        return shortlaw.observe(rng.choice(names, 80, p=rng.dirichlet([0.7] * n))), [None]
    if seed % 3 == 1:
        values = names[np.clip((x + rng.normal(0, 1.5, 80)) * n // 10, 0, n - 1).astype(int)]
        return shortlaw.observe(values, given={"x": x}), [0.3, 5, 14, 60]
    return shortlaw.observe("".join(names[np.cumsum(rng.random(80) < 0.3) % n]), symbols=True), [None]


def assert_is_over(law, labels):
    assert law.labels == labels
    assert law.pmf(list(labels)).sum() == pytest.approx(1, abs=1e-9)
    assert set(law.rvs(60, random_state=0)) <= set(range(len(labels)))


@pytest.mark.parametrize("seed", range(9))
def test_every_law_of_a_result_sums_to_one_over_the_labels_and_draws_only_them(seed, tmp_path):
    data, points = random_labels(seed)
    tries = ["normal(?, ?)", "poisson(1)"]
    result = shortlaw.discover(data, effort=0.05, workers=1, tries=tries, out=tmp_path / "run.json")
    steps = *result.runners_up, *result.history, *result.records, result.baseline, result.tried[1].score
    programs = [result.program, result.fitted, result.predictive, result.tried[0].fitted]
    programs += [step.program for step in (*steps, *shortlaw.Run.read(tmp_path / "run.json").ranked)]
    for program in filter(None, dict.fromkeys(programs)):
        for point in points:
            assert_is_over(result.predict(point, program=program), data.labels)
        if not varies(program.term):
            assert_is_over(program.law, data.labels)
            assert_is_over(shortlaw.Law(program), data.labels)
        if not data.inputs:
            assert set(program.sample(30, seed=0)) <= set(range(len(data.labels)))
        inputs = {"x": points * 8} if data.inputs else None
        assert set(shortlaw.sample(program, 30, seed=0, given=inputs)) <= set(data.labels)
    if not data.inputs:
        assert_is_over(result.law, data.labels)
        assert set(result.simulate(30, seed=0)) <= set(data.labels)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(
        ["normal({}, 2)", "poisson(1 + {})", "cauchy({}, 1/3)", "exactly(2 * {} + 1)", "beta(1 + {}, 4)"]
    ),
    st.sampled_from(["past(1)", "past(3)", "t / 7", "1/2"]),
    st.sampled_from(
        ["{}", "mix(1/3, anything, {})", "mix(1/2, kt(1), {})", "if t % 2 < 1 then digit(t) else {}"]
    ),
    st.text("abcde", min_size=1, max_size=12),
)
def test_any_program_on_symbols_predicts_and_draws_only_them(family, argument, frame, symbols):
    scored = shortlaw.score(frame.format(family.format(argument)), symbols, symbols=True)
    labels = scored.data.labels
    assert_is_over(scored.predict(), labels)
    assert set(scored.simulate(12, seed=0)) <= set(labels)
    assert set(shortlaw.sample(scored.program, 12, seed=0)) <= set(labels)
    assert set(scored.program.sample(12, seed=0)) <= set(range(len(labels)))


def test_a_simulated_symbol_has_the_share_of_its_cell():
    drawn = "c" + "".join(shortlaw.score("normal(past(1), 1)", "abcabc", symbols=True).simulate(4000, seed=0))
    after_a = [second for first, second in pairwise(drawn) if first == "a"]
    cells = np.diff(stats.norm.cdf([-0.5, 0.5, 1.5, 2.5]))
    assert [after_a.count(one) / len(after_a) for one in "abc"] == pytest.approx(
        cells / cells.sum(), abs=0.04
    )


def test_a_test_set_that_lacks_a_label_keeps_the_numbers_of_the_rest():
    program = shortlaw.score("categorical(1, 1, 6)", list("abc")).program
    assert shortlaw.score(program, list("bcc")).data_bits == pytest.approx(3 + 2 * np.log2(8 / 6), abs=1e-5)
    assert list(shortlaw.trace(program, ["b"]))[-1].upper_bits == pytest.approx(3, abs=1e-5)
    with pytest.raises(shortlaw.DataError, match="holds 'd', but the program knows only"):
        shortlaw.score(program, list("abd"))


def test_so_it_does_for_the_labels_of_an_input():
    inputs = {"id": list("pqrs"), "group": list("abcc")}
    program = shortlaw.score("exactly(10 * group)", [0, 10, 20, 20], given=inputs).program
    test = {"group": list("cb"), "id": list("tu")}
    assert shortlaw.score(program, [20, 10], given=test).data_bits == 0
    assert shortlaw.sample(program, given=test) == ["20", "10"]
    with pytest.raises(shortlaw.DataError, match="The input 'group' holds 'd'"):
        shortlaw.score(program, [20, 10], given=test | {"group": list("cd")})


def test_a_label_is_no_estimate():
    pattern = "mix(?, exactly(?), anything)"
    (tried,) = shortlaw.discover(list("bbbbbbac" * 9), tries=pattern, effort=0, workers=1).tried
    # b has the chance p + (1 - p) / 3, which is 3/4.
    assert [one.value for one in tried.parameters] == pytest.approx([5 / 8], rel=1e-4)


def test_a_label_has_the_share_of_its_cell():
    cells = np.diff(stats.norm(0.3, 1).cdf([-0.5, 0.5, 1.5, 2.5]))
    law = shortlaw.Law("normal(0.3, 1)", labels=("a", "b", "c"))
    assert law.pmf(["a", "b", "c"]) == pytest.approx(cells / cells.sum())
    assert shortlaw.Law("exactly(7)", labels=("a", "b")).pmf("a") == pytest.approx(1 / 2)


@pytest.mark.parametrize("names", [("fail", "pass"), ("retake", "done"), (0, 1)])
def test_the_names_of_two_labels_do_not_change_the_kind_of_answer(names):
    hours, results = columns("pass-fail.csv")
    values = [names[result == "pass"] for result in results]
    result = shortlaw.discover(values, given={"hours": hours}, effort=0.15, workers=1)
    assert str(result.program).startswith(("bernoulli", "categorical", "softmax"))
    short, long, very_long = (law.pmf(list(names)) for law in result.predict([1, 7.5, 30]))
    assert [short.sum(), long.sum(), very_long.sum()] == pytest.approx([1, 1, 1])
    assert short[1] < 0.2 and 0.8 < long[1] <= very_long[1]


@pytest.mark.parametrize("names", [("0", "1"), ("well", "ill")])
def test_a_threshold_does_not_wrap_round(names):
    doses, sick = columns("threshold.csv")
    result = shortlaw.discover([names[int(k)] for k in sick], given={"dose": doses}, effort=0.2, workers=1)
    ill = names[1] if result.data.labels else 1
    assert all(law.pmf(ill) > 0.9 for law in result.predict([9, 12, 17, 25, 100]))
    assert all(law.pmf(ill) < 0.1 for law in result.predict([0.01, 2]))


def test_a_cycle_that_the_data_shows_is_still_found():
    numbers = np.random.default_rng(0).integers(0, 500, 60)
    values = np.array(["even", "odd"])[numbers % 2]
    result = shortlaw.discover(values, given={"n": numbers}, effort=0.1, workers=1)
    assert str(result.program) == "digit(n)"


def test_a_candidate_that_is_no_law_over_the_labels_is_scored_but_cannot_win():
    hours, results = columns("pass-fail.csv")
    result = shortlaw.discover(results, given={"hours": hours}, tries="beta(hours, 4)", effort=0, workers=1)
    assert result.tried[0].score.total_bits < result.total_bits and not result.tried[0].competed
    assert "cannot win" in str(result)
