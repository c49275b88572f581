"""Budgets, traces and lazy mixtures."""

import math
import tracemalloc
from fractions import Fraction
from itertools import pairwise

import pytest

from both_machines import observed
from shortlaw.language.parser import parse
from shortlaw.machine.exact.bit_sum import GRID
from shortlaw.machine.exact.run import Status, score, trace

PARITY = "let f(k) = mix(1/3, exactly(k % 2), f(k + 1)) in f(0)"
LOOP = "let loop(k) = loop(k + 1) in "


@pytest.mark.parametrize(
    "text",
    [
        "exactly(9^9^9^9)",
        "normal(0, 9^9^9^9)",
        "exactly(sin(exp(1e9)))",
        "let f(k) = f(k * k) in exactly(f(2))",
        "let f(k) = f(exp(k)) in exactly(f(2))",
    ],
)
def test_vast_numbers_end_at_the_default_budget(text):
    assert score(parse(text), observed("0")).status is Status.OUT_OF_STEPS


@pytest.mark.parametrize(
    "text",
    [
        LOOP + "exactly(loop(0))",
        "let f(k) = 1 + f(k) in exactly(f(0))",
        "let f(A) = f(1 + A) in f(normal(0, 1))",
        "let f(k) = mix(1/2, f(k), f(k + 1)) in f(0)",
        "let f(A, k) = if k < 1 then A else f(mix(1/2, A, 1 + A), k - 1) in f(normal(0, 1), 60)",
    ],
)
def test_steps_bound_work_and_memory(text):
    program, steps = parse(text), 1 << 15
    tracemalloc.start()
    verdict = score(program, observed("0"), steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict.status is Status.OUT_OF_STEPS and verdict.data_bits is None
    assert verdict.steps < 4 * steps and peak < 200 * steps


def test_deep_recursion_needs_no_python_stack():
    program = parse("let f(k) = if k < 1 then 0 else 1 + f(k - 1) in exactly(f(5000))")
    assert score(program, observed("5000")).data_bits == 0


def test_a_vast_ball_in_a_tilt_does_not_end_the_process():
    verdict = score(parse("tilt(beta(8e127, 1), 1, 2)"), observed("1 0.999", "1e-3"), 1 << 14)
    assert verdict.lower_bits > 1e100


@pytest.mark.parametrize(("text", "mass"), [(PARITY, 3 / 5), ("normal(0, 1)", math.erf(0.5 / math.sqrt(2)))])
def test_a_trace_narrows_at_doubling_budgets(text, mass):
    rows, bits = list(trace(parse(text), observed("0"))), -math.log2(mass)
    assert [steps for steps, _ in rows] == [2**k for k in range(len(rows))]
    verdicts = [verdict for _, verdict in rows]
    assert verdicts[0].upper_bits == math.inf
    assert all(verdict.lower_bits <= bits <= verdict.upper_bits for verdict in verdicts[:-1])
    assert all(a.lower_bits <= b.lower_bits and a.upper_bits >= b.upper_bits for a, b in pairwise(verdicts))
    assert verdicts[-1].data_bits == Fraction(round(bits * GRID), GRID)
    assert verdicts[-1] == score(parse(text), observed("0"))


def test_a_trace_stops_at_its_budget():
    rows = list(trace(parse(LOOP + "exactly(loop(0))"), observed("0"), 100))
    assert [steps for steps, _ in rows][-2:] == [64, 100] and rows[-1][1].status is Status.OUT_OF_STEPS


def test_the_certain_mass_climbs_through_the_partial_sums():
    bounds = (score(parse(PARITY), observed("0"), steps).upper_bits for steps in range(1, 300))
    climb = [2**-bits for bits in dict.fromkeys(bounds)]
    assert climb[:4] == pytest.approx([0, 1 / 3, 13 / 27, 133 / 243], abs=1e-6)


@pytest.mark.parametrize(
    "mixture", ["mix(1/4, exactly(0), exactly(loop(0)))", "mix(3/4, exactly(loop(0)), exactly(0))"]
)
def test_a_branch_that_never_halts_loses_only_its_own_mass(mixture):
    verdict = score(parse(LOOP + mixture), observed("0"), 1 << 12)
    assert verdict.status is Status.OUT_OF_STEPS and verdict.lower_bits == 0
    assert 2 <= verdict.upper_bits <= 2 + 1 / GRID


def test_a_branch_of_no_weight_is_not_run():
    assert score(parse("mix(1, exactly(0), normal(0, -1))"), observed("0")).data_bits == 0


def test_a_recursive_geometric_law_is_certified():
    program = parse("let f(k) = mix(1/2, exactly(k), f(k + 1)) in f(0)")
    assert score(program, observed("0 3 100")).data_bits == 1 + 4 + 101


def test_a_limit_ends_a_run_early():
    program, data = parse(LOOP + "mix(0.999, exactly(5), exactly(loop(0)))"), observed("0")
    verdict = score(program, data, limit=5)
    assert 5 < verdict.lower_bits <= math.log2(1000) and verdict.steps < 10_000
