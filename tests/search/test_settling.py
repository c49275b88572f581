"""With no budget given, the search ends once more work is unlikely to pay."""

import numpy as np
import pytest

import shortlaw

RNG = np.random.default_rng(0)
EASY = np.round(RNG.normal(10, 2, 200), 1)


@pytest.fixture(scope="module")
def settled():
    return shortlaw.discover(EASY, workers=1)


def test_easy_data_settles_early_on_its_law(settled):
    assert settled.searched.stopped == "settled" and settled.searched.effort < 0.3
    assert settled.total_bits <= shortlaw.score("normal(10, 2)", EASY).total_bits


def test_the_effort_that_it_gives_repeats_the_result(settled):
    again = shortlaw.discover(EASY, effort=settled.searched.effort, workers=1)
    assert again.searched.stopped == "effort"
    assert (again.searched.effort, again.searched.programs) == (
        settled.searched.effort,
        settled.searched.programs,
    )
    assert [str(one.program) for one in again.history] == [str(one.program) for one in settled.history]


def test_data_with_more_structure_gets_more_work(settled):
    source = "mix(1/3, normal(0, 1), mix(1/2, normal(10, 1), 20 + exponential(3)))"
    values = shortlaw.sample(source, 500, seed=0, resolution="0.1")
    result = shortlaw.discover(values, resolution="0.1", workers=1)
    assert result.searched.effort > settled.searched.effort
    assert result.total_bits <= shortlaw.score(source, shortlaw.observe(values, resolution="0.1")).total_bits


def test_a_proof_in_reach_is_waited_for():
    result = shortlaw.discover([0, 1], counts=[707_107, 292_893], workers=1)
    assert result.searched.stopped == "proved"


def test_a_settled_run_resumes_as_it_is_and_goes_on_with_more_effort(settled, tmp_path):
    path = tmp_path / "run.json"
    shortlaw.discover(EASY, out=path, workers=1)
    assert shortlaw.discover(EASY, out=path, resume=True, workers=1).searched == settled.searched
    longer = shortlaw.discover(EASY, out=path, resume=True, effort=2 * settled.searched.effort, workers=1)
    assert longer.searched.effort >= 2 * settled.searched.effort  # A given effort is spent in full.
    # Starting over must not lose the longer run.
    assert shortlaw.discover(EASY, out=path, workers=1).searched.effort >= longer.searched.effort
