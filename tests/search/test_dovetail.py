"""The pruned search against brute force, and its claims about what it covered."""

import math
from fractions import Fraction

import numpy as np
import pytest

import shortlaw
from shortlaw.language.codec import encode
from shortlaw.language.parser import parse
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.run import enclose
from shortlaw.runtime.workers import Workers
from shortlaw.search.backlog import Pending
from shortlaw.search.entries import least_bits
from shortlaw.search.enumeration.levin import EXHAUSTIVE_STEPS, ExactBatch
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, Stop, search
from shortlaw.search.state import State

RNG = np.random.default_rng(0)
SAMPLES = {
    "coin": shortlaw.observe(RNG.random(300) < 0.37),
    "counts": shortlaw.observe(RNG.poisson(2.4, 80)),
    "signed": shortlaw.observe(RNG.normal(-1, 2, 12), resolution="0.1"),
    "skewed": shortlaw.observe(RNG.exponential(0.7, 60), resolution="0.01"),
    "constant": shortlaw.observe([3.1] * 5),
    "labels": shortlaw.observe(list("aababcbbaabaacab")),
}


@pytest.mark.parametrize("data", SAMPLES.values(), ids=SAMPLES)
def test_the_pruned_search_finds_the_winner_of_brute_force(data):
    scores = [shortlaw.score(program, data, steps=4096) for program in shortlaw.programs(15)]
    assert not [score for score in scores if score.status == "out_of_steps"]
    for penalty in (1, Fraction(1, 4), 0, 3):
        best = min(
            (penalty * s.program_bits + s.exact_data_bits, s.program_bits, s.program.codeword)
            for s in scores
            if s.status == "ok"
        )
        result = shortlaw.discover(data, exhaustive=True, max_bits=15, penalty=penalty, workers=1)
        assert result.program.codeword == best[2]
        assert result.searched.complete_bits == 15
        assert result.searched.stopped in ("proved", "exhausted")


def test_a_proof_reaches_the_length_that_the_entropy_floor_asks_for():
    counts = [109, 65, 22, 3, 1]
    result = shortlaw.discover(range(5), counts=counts, workers=1)
    floor = sum(count * math.log2(200 / count) for count in counts)
    assert result.searched.proved
    assert result.searched.complete_bits >= math.floor(result.program_bits + result.data_bits - floor)


def test_a_length_limit_alone_proves_nothing():
    searched = shortlaw.discover(SAMPLES["skewed"], exhaustive=True, max_bits=12, workers=1).searched
    assert (searched.proved, searched.stopped, searched.unresolved) == (False, "exhausted", 0)
    assert 0 < searched.programs <= sum(1 for _ in shortlaw.programs(12))


def test_records_trade_program_bits_for_data_bits():
    records = shortlaw.discover(SAMPLES["skewed"], exhaustive=True, max_bits=18, workers=1).records
    lengths, costs = [record.program.bits for record in records], [record.data_bits for record in records]
    assert len(records) > 2
    assert lengths == sorted(set(lengths))
    assert costs == sorted(set(costs), reverse=True)


def test_loops_are_queued_again_with_twice_the_budget_and_hold_nothing_up():
    problem = Problem(SAMPLES["coin"])
    texts = ["let f(x) = f(x) in f(0)", "bernoulli(1 / 9^9^9^9)", "let f(x) = bernoulli(x) in f(3/8)"]
    queue = tuple(Pending.of(encode(parse(text)), 0.0) for text in texts)
    report = ExactBatch(queue, math.inf).run(problem, State.start(problem).frontier)
    assert sorted((one.codeword, one.budget) for one in report.pending) == sorted(
        (one.codeword, 2 * one.budget) for one in queue[:2]
    )
    assert [entry.codeword for entry in report.entries] == [queue[2].codeword]


def test_an_unresolved_program_blocks_the_proof_but_not_the_end_of_a_bounded_search():
    problem = Problem(SAMPLES["coin"], max_bits=60, exhaustive=True)
    state = State.start(problem)
    loop = encode(parse("let f(x) = f(x) in f(0)"))
    state.pending.add([Pending(len(loop) + 8, loop, 0.0)])
    assert search(state, Budget(), Workers(problem, 1), lambda _: None) is Stop.EXHAUSTED
    standing = state.standing()
    assert (standing.proved, standing.unresolved) == (False, 1)
    assert [one.budget for one in state.pending if one.codeword == loop] == [2 * EXHAUSTIVE_STEPS]


@pytest.mark.parametrize("shape", [0.6, 1, 3])
def test_bounds_from_bins_never_pass_the_score(shape):
    values = np.random.default_rng(1).gamma(shape, 1, 600)
    values[:60], values[60:90] = np.ceil(values[:60]), np.floor(values[60:90]) + 0.5
    cells = Cells.of(shortlaw.observe(values, resolution="0.001"))
    wrappers = [
        "{}",
        "-1 + {}",
        "2 * {}",
        "largest(3, {})",
        "truncate({}, -1, 20)",
        "mix(1/2, {}, normal(9, 1))",
        "mix(1/2, poisson(2), {})",
        "mix(1/2, exactly(1), mix(1/2, 0.5 + geometric(1/2), {}))",
    ]
    laws = [
        f"{name}({a}, 1.5)"
        for name in ("gamma", "weibull", "normal", "laplace", "cauchy")
        for a in (0.5, 1, 3)
    ]
    for text in (wrapper.format(law) for wrapper in wrappers for law in laws):
        low, high, _ = enclose(parse(text), cells)
        for limit in (0, low - 300, low - 10, low - 0.1):
            assert least_bits([parse(text)], limit, cells)[0][0] <= high, text
