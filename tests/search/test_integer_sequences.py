"""Loops and recurrences. A rule that is found from some terms must give the next ten."""

import math
from fractions import Fraction
from itertools import count, islice

import numpy as np
import pytest
import sympy

import shortlaw
from shortlaw.inference.confirmation import with_confirmed_rule
from shortlaw.inference.forecasts import outlooks
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.search.backlog import Pending
from shortlaw.search.enumeration.grammar import shapes
from shortlaw.search.enumeration.levin import ExactBatch
from shortlaw.search.moves.deterministic import loop_steps
from shortlaw.search.moves.site import Step
from shortlaw.search.problem import Problem, Vocabulary
from shortlaw.search.state import Round, State
from shortlaw.search.tasks import Task

SOLVE, LOOP = Step("solve"), Step("loop", 0, (0,))


def proposed(terms, *steps):
    """The leader after these steps alone."""
    state = State.start(Problem(shortlaw.observe(terms, ordered=True)))
    for task in map(Task, steps):
        state.rounds.append(Round([task], state.frontier))
        state.absorb([task.run(state.problem, state.frontier)])
    return source(state.frontier.ranked[0].program)


def assert_continued(terms, step):
    terms = list(map(int, terms))
    program = proposed(terms[:-10], step)
    known, all_of_them = (shortlaw.score(program, some, ordered=True) for some in (terms[:-10], terms))
    assert all_of_them.status == "ok" and all_of_them.data_bits == known.data_bits, program


def recurrence(first, step, n=35):
    values = list(first)
    while len(values) < n:
        values.append(step(values))
    return values


def partitions_into(parts, n=35):
    ways = [1] + [0] * (n - 1)
    for part in parts:
        for total in range(part, n):
            ways[total] += ways[total - part]
    return ways


def steps_to_1(n, step, counts=lambda n: 1):
    return 0 if n == 1 else counts(n) + steps_to_1(step(n), step, counts)


def collatz(n):
    return 3 * n + 1 if n % 2 else n // 2


TRIANGLE = [(n, k) for n in range(1, 11) for k in range(1, n + 1)]
FROM_0, FROM_1 = range(35), range(1, 36)
SOLVED = {
    "catalan": map(sympy.catalan, FROM_0),
    "derangements": map(sympy.subfactorial, FROM_0),
    "apery": (sum((math.comb(n, k) * math.comb(n + k, k)) ** 2 for k in range(n + 1)) for n in FROM_0),
    "interleaved": (math.factorial(n // 2) if n % 2 else 3**n + n for n in FROM_0),
    "ratios": (math.prod(map(sympy.fibonacci, range(1, n + 1))) for n in FROM_1),
    "somos": recurrence([1] * 5, lambda a: (a[-1] * a[-4] + a[-2] * a[-3]) // a[-5]),
    "far lags": recurrence([5, 1, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3], lambda a: a[-4] + 2 * a[-13]),
    "a start apart": [70, -3, 11, *(n**3 for n in range(32))],
    "floor": (n * (n + 2) * (n - 4) // 31 for n in FROM_0),
    "beatty": (math.isqrt(3 * n * n) for n in range(1, 71)),
    "partitions": map(sympy.partition, FROM_0),
    "odd parts of two kinds": partitions_into([*range(1, 35, 2)] * 2),
    "quasi-polynomial": (n**4 // 7 + n * (n % 3) + (n % 2) * n * n for n in range(45)),
    "stirling's triangle": (sympy.functions.combinatorial.numbers.stirling(*one) for one in TRIANGLE),
    "narayana's triangle": (math.comb(n, k) * math.comb(n, k - 1) // n for n, k in TRIANGLE),
    "powers of a binomial": (math.comb(n - 1, k - 1) * 3 ** (n - k) * 7**k for n, k in TRIANGLE),
    "binary read as base 7": (int(f"{n:b}", 7) for n in FROM_0),
    "stern": recurrence([1, 1], lambda a: a[len(a) // 2] + (len(a) % 2 == 0) * a[len(a) // 2 - 1], 70),
    "sums of prime factors": (sum(sympy.factorint(n, multiple=True)) for n in range(1, 71)),
    "jordan's totient": (
        n * n * math.prod(1 - Fraction(1, p * p) for p in sympy.primefactors(n)) for n in FROM_1
    ),
    "an orbit": recurrence([27], lambda a: collatz(a[-1])),
    "cubes of divisors": (sympy.divisor_sigma(n, 3) for n in FROM_1),
}
LOOKED_UP = {
    "primes": map(sympy.prime, FROM_1),
    "composites": map(sympy.composite, FROM_1),
    "totient": map(sympy.totient, FROM_1),
    "aliquot sums": (sympy.divisor_sigma(n) - n for n in FROM_1),
    "prime factors": map(sympy.primenu, range(1, 71)),
    "binary digit sums": (n.bit_count() for n in range(1, 71)),
    "thue-morse": (n.bit_count() % 2 for n in range(110)),
    "hofstadter": recurrence([1, 1], lambda a: a[-a[-1]] + a[-a[-2]]),
    "collatz": (steps_to_1(n, collatz) for n in FROM_1),
    "its halvings": (steps_to_1(n, collatz, lambda n: 1 - n % 2) for n in range(1, 151)),
    "squarefree": islice((n for n in count(1) if sympy.mobius(n)), 70),
}


@pytest.mark.parametrize("name", SOLVED)
def test_a_relation_is_solved_for(name):
    assert_continued(SOLVED[name], SOLVE)


@pytest.mark.parametrize("name", LOOKED_UP)
def test_a_loop_is_looked_up(name):
    assert_continued(LOOKED_UP[name], LOOP)


@pytest.mark.parametrize("size", [8, 25])
def test_noise_gets_no_rule(size):
    noise = np.random.default_rng(size).integers(10**6, size=size).tolist()
    assert proposed(noise, SOLVE, LOOP) == "anything"


def test_the_default_search_ends_soon_after_a_certain_rule():
    result = shortlaw.discover([int(sympy.divisor_count(n)) for n in range(1, 101)], ordered=True, workers=1)
    assert (str(result.program), result.data_bits) == ("exactly(sum(k | t, 1))", 0)
    assert result.searched.stopped == "settled" and result.searched.effort < 0.3 and not result.exceptions
    assert result.simulate(2).tolist() == [2, 8]


@pytest.mark.parametrize(
    ("terms", "wrong"),
    [
        (map(sympy.fibonacci, range(1, 41)), {9: 43, 30: 832_400}),
        (map(sympy.prime, range(1, 61)), {7: 15, 41: 197}),
    ],
)
def test_wrong_terms_are_pointed_out(terms, wrong):
    right = dict(enumerate(map(int, terms), 1))
    result = shortlaw.discover(list((right | wrong).values()), ordered=True, effort=0.15, workers=1)
    expected = [{"position": t, "observed": str(x), "expected": str(right[t])} for t, x in wrong.items()]
    assert result.to_json()["exceptions"] == expected
    assert all(f"{x} for {right[t]} at t = {t}" in " ".join(str(result).split()) for t, x in wrong.items())


def test_a_loop_that_is_too_slow_to_certify_is_not_offered():
    assert "count" not in proposed([int(x) for x in sympy.sieve.totientrange(1, 20_000)], LOOP)


def test_later_levels_wait_for_their_share_of_the_work():
    problem = Problem(shortlaw.observe(range(20), ordered=True))
    assert [len(loop_steps(problem, work)) for work in (0, 5e6, 1e9)] == [1, 2, 4]
    assert not loop_steps(Problem(shortlaw.observe(np.arange(20) / 8, ordered=True)), 1e9)


def tried(pattern, values, **options):
    return shortlaw.discover(values, tries=pattern, effort=0, workers=1, **options).tried[0].score


@pytest.mark.parametrize(
    "pattern",
    [
        "poisson({} * sum(k | t, 1))",
        "let f(n) = if n < 2 then 1 else n + f(floor(n / 2)) in round(normal({} * f(t), {}), 1)",
        "let f(n) = {} * n in poisson(f(t))",
    ],
)
def test_holes_are_fitted_beside_and_within_loops_and_functions(pattern):
    truth = pattern.format(7, 3)
    values = list(shortlaw.sample(truth, 60, seed=1))
    found = tried(pattern.format("?", "?"), values, ordered=True)
    assert found.total_bits <= shortlaw.score(truth, values, ordered=True).total_bits


def test_a_hole_within_a_certain_loop_is_found():
    found = tried(
        "exactly(iterate(x = 1, k <= t, ? * x + k))",
        recurrence([8], lambda a: 7 * a[-1] + len(a) + 1, 9),
        ordered=True,
    )
    assert str(found.program) == "exactly(iterate(x = 1, k <= t, 7 * x + k))"


@pytest.mark.parametrize("endless", ["first(k > t, k * k < 0)", "iterate(x = 2, k <= 9 + t, x ^ x)"])
def test_an_endless_loop_or_a_tower_only_waits_for_a_larger_budget(endless):
    state = State.start(Problem(shortlaw.observe(range(2000), ordered=True)))
    waiting = Pending.of(shortlaw.Program.of(f"exactly({endless})").codeword, 0.0)
    report = ExactBatch((waiting,), 1.0).run(state.problem, state.frontier)
    assert [one.budget for one in report.pending] == [
        2 * waiting.budget
    ] and report.work < 20 * waiting.budget


def test_the_dovetailer_skips_searches_that_plainly_never_end():
    found = {source(shape) for length in range(31) for shape in shapes(length, Vocabulary())}
    assert [text for text in found if text.startswith("bernoulli(first(")] == [
        "bernoulli(first(k > ?, ? < k))"
    ]


def test_a_rule_that_loses_but_foretells_the_last_terms_leads_the_prediction():
    terms = [int(sympy.mobius(n)) for n in FROM_1]
    result = shortlaw.discover(terms[:25], ordered=True, effort=0.02, workers=1)
    assert result.data_bits > 25 and "gave them exactly" in " ".join(str(result).split())
    assert result.predict(program=result.predictive).pmf(terms[25]) > 0.99


def forecast_after(winner, terms):
    """By a predictive law that is the winner alone, unless some rule is confirmed."""
    problem, term = Problem(shortlaw.observe(terms, ordered=True)), parse(winner)
    with np.errstate(all="ignore"):
        law = with_confirmed_rule(PredictiveLaw.of_programs([(1, term)], problem.data), term, problem)
    return [int(one.quantile(0.5)) for one in outlooks(law.members, problem.data, 10, 0)], len(law.members)


@pytest.mark.parametrize(
    ("winner", "terms"),
    [
        ("normal(past(1), 1)", partitions_into(range(2, 35, 5))),
        ("geometric(0.01)", [math.comb(n - 1, k - 1) * 2**k for n, k in TRIANGLE[:35]]),
        ("exactly((t - 2) / 2.7)", [3 * n // 8 for n in FROM_0]),
    ],
)
def test_a_long_rule_is_confirmed_and_so_is_one_that_needs_no_rounding(winner, terms):
    assert forecast_after(winner, terms[:25])[0] == terms[25:]


def test_no_rule_is_confirmed_on_noise():
    for terms in np.random.default_rng(0).poisson(3, (3, 25)).tolist():
        assert forecast_after("poisson(3)", terms)[1] == 1
