"""The moves for symbols. A winner must cost no more than the program that made the data."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import shortlaw
from shortlaw.language.codec import encode
from shortlaw.language.needs import varies
from shortlaw.language.parser import parse
from shortlaw.language.slots import OPERAND
from shortlaw.machine.exact.run import score
from shortlaw.search.deterministic.expressions import Expressions, size_of, term_of
from shortlaw.search.deterministic.walk import Walk
from shortlaw.search.problem import Problem
from shortlaw.search.state import Round, State
from shortlaw.search.trees.likeliest import likeliest_contexts

SHORT_CUTS, TREES = ("solve", "look_up"), ("weigh_labels", "learn_families", "echo", "chains", "branch")


def tasks(moves, state):
    """The walk's, or those of these moves alone."""
    while moves is Walk and state.walk.share(state.frontier):
        yield state.walk.next_task()
    while moves is not Walk and (task := next(state.archive.select(state.problem), None)):
        if task.step.move in moves:
            yield task


def explore(moves, data, families=False, work=1.5e6, until=-math.inf):
    """The ranked entries once no task is left, the work is spent, or a score is reached."""
    state = State.start(Problem(data, families=families))
    for task in tasks(moves, state):
        state.rounds.append(Round([task], state.frontier))
        state.absorb([task.run(state.problem, state.frontier)])
        if state.work > work or state.frontier.leading_score <= until:
            break
    return state.frontier.ranked


def total(program, data):
    return len(encode(program)) + float(score(program, data).data_bits)


def assert_found(moves, data, source, families=False):
    goal = total(parse(source, inputs=[one.name for one in data.inputs]), data) + 1e-3
    assert total(explore(moves, data, families, until=goal)[0].program, data) <= goal


def letters(symbols):
    return shortlaw.observe("".join("0123456789abcdef"[symbol] for symbol in symbols), symbols=True)


def digits(constant, base, count=300, shift=0):
    with mpmath.workdps(count + shift + 100):
        return [int(constant() * mpmath.mpf(base) ** (t + shift)) % base for t in range(1, count + 1)]


def chain(seed, n, chances):
    """`chances` gives the law of the next symbol from the position and the symbols so far."""
    rng, symbols = np.random.default_rng(seed), [0] * 10
    for t, draw in enumerate(rng.random(n), 1):
        symbols.append(int(np.cumsum(chances(t, symbols))[:-1].searchsorted(draw)))
    return symbols[10:]


def coin(p):
    return [1 - p, p]


def recurrence(first, step, n):
    values = list(first)
    while len(values) < n:
        values.append(step(values))
    return values


def planted_tree(t, x):
    return coin(0.8 if x[-1] == 0 else 0.3 if x[-2] == 0 else 0.05 if x[-3] == 0 else 0.6)


@pytest.mark.parametrize(
    ("source", "symbols"),
    [
        ("digit(sqrt(2) * 2^t)", digits(lambda: mpmath.sqrt(2), 2, 1000)),
        ("digit(pi * 10^t)", digits(lambda: mpmath.pi, 10, 500)),
        ("digit(2^t / e)", digits(lambda: 1 / mpmath.e, 2)),
        ("digit((3/2)^t)", [3**t // 2**t % 2 for t in range(1, 301)]),
        ("digit(t * log(t))", [int(t * math.log(t)) % 3 for t in range(1, 301)]),
        ("digit(t^2 / 7)", [t * t // 7 % 4 for t in range(1, 301)]),
        ("digit(past(4) + past(7))", recurrence([1, 0, 0, 1, 1, 1, 0], lambda x: x[-4] ^ x[-7], 300)),
    ],
)
def test_the_walk_finds_certain_programs(source, symbols):
    assert_found(Walk, letters(symbols), source)


def test_the_walk_reads_inputs_and_rounded_values():
    x = np.random.default_rng(0).uniform(1, 9, 40).round(2)
    data = shortlaw.observe({"x": x, "y": (np.sqrt(x) / 3).round(4)}, column="y", given=["x"])
    assert_found(Walk, data, "exactly(sqrt(x) / 3)")


def test_the_walk_knows_the_real_length_of_each_number():
    numbers = Expressions(Problem(letters(digits(lambda: mpmath.pi, 10))))
    for length in range(1, 27):
        terms = [term_of(one, size_of(one) // 2) for one in numbers.chains(length)]
        assert all(varies(term) and len(encode(term, OPERAND)) <= length for term in terms)
        assert not terms or np.median([len(encode(term, OPERAND)) for term in terms]) == length


@pytest.mark.parametrize(
    ("source", "symbols"),
    [
        ("digit(pi * 10^(t - 1))", digits(lambda: mpmath.pi, 10, shift=-1)),
        ("digit(e * 10^(t + 250))", digits(lambda: mpmath.e, 10, shift=250)),
        ("digit((1 + sqrt(5)) / 2 * 10^t)", digits(lambda: mpmath.phi, 10)),
        ("digit(355/997 * 10^t)", [355 * 10**t // 997 % 10 for t in range(1, 301)]),
        (
            "digit(past(20) - past(31) + 1)",
            recurrence([t * t % 7 % 3 for t in range(31)], lambda x: (x[-20] - x[-31] + 1) % 3, 400),
        ),
    ],
)
def test_short_cuts_find_longer_ones(source, symbols):
    assert_found(SHORT_CUTS, letters(symbols), source)


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("exactly(floor(pi * 10^t) % 10)", digits(lambda: mpmath.pi, 10)),
        ("exactly(past(1) + past(2))", recurrence([1, 1], lambda x: x[-1] + x[-2], 120)),
        ("exactly((t + 900)^3 / 4)", [float(Fraction((t + 900) ** 3, 4)) for t in range(1, 40)]),
        ("exactly(7000 * 3^t - 5)", [7000 * 3**t - 5 for t in range(1, 60)]),
        (
            "exactly(16807 * past(1) % (2^31 - 1))",
            recurrence([42], lambda x: 16807 * x[-1] % (2**31 - 1), 60),
        ),
    ],
)
def test_short_cuts_find_exact_relations_among_numbers(source, values):
    assert_found(SHORT_CUTS, shortlaw.observe(values, ordered=True), source)


def test_no_certain_program_is_sought_where_equal_inputs_differ():
    data = shortlaw.observe({"x": [1, 1, 2], "y": [3, 4, 5]}, column="y", given=["x"])
    state = State.start(Problem(data))
    assert state.walk is None and not list(tasks(SHORT_CUTS, state))


@pytest.mark.parametrize(("size", "order"), [(2, 1), (2, 6), (4, 2)])
def test_the_order_of_a_chain_is_recovered(size, order):
    table = np.random.default_rng(order).dirichlet([0.5] * size, [size] * order)
    data = letters(chain(1, 4000, lambda t, x: table[tuple(x[-order:])]))
    goal = min(total(parse(f"{name}({order})"), data) for name in ("kt", "ctw")) + 1e-3
    winner = explore(TREES, data, families=True, until=goal)[0].program
    assert winner.args[-1].value == order
    assert total(winner, data) <= goal


def test_a_planted_tree_is_shown():
    result = shortlaw.discover(letters(chain(2, 4000, planted_tree)), effort=0.15, workers=1)
    assert str(result.program) == "ctw(3)"
    assert result.to_json()["contexts"] == [list(context) for context in ("0", "01", "011", "111")]
    assert "'0', '01', '011', '111'" in " ".join(str(result).split())
    assert any(str(rival.program).count("past(") == 3 for rival in result.runners_up)


def likeliest_by_recursion(symbols, size, depth, context=()):
    """The tree's prior times its KT chance, as an exact fraction; and its leaves that occur."""
    after = [
        symbols[t] for t in range(depth, len(symbols)) if tuple(symbols[t - len(context) : t]) == context
    ]
    own = math.prod(Fraction(2 * after[:i].count(x) + 1, 2 * i + size) for i, x in enumerate(after))
    leaf = Fraction(own), [context] * bool(after)
    if len(context) == depth:
        return leaf
    chances, leaves = zip(
        *(likeliest_by_recursion(symbols, size, depth, (x, *context)) for x in range(size)), strict=True
    )
    split = math.prod(chances), [one for part in leaves for one in part]
    chance, contexts = max(leaf, split, key=lambda tree: tree[0])
    return chance / 2, contexts


def test_the_likeliest_tree_is_the_smallest_with_the_highest_posterior():
    for seed in range(100):
        table = np.random.default_rng(seed).dirichlet([0.15] * 3, [3] * 3)
        symbols = [0, 1, 2, *chain(seed, 100, lambda t, x, table=table: table[tuple(x[-3:])])]
        depth = seed % 5
        found = likeliest_contexts(parse(f"ctw({depth})"), letters(symbols))
        assert found == likeliest_by_recursion(symbols, 3, depth)[1], seed


@pytest.mark.parametrize(
    ("source", "families", "chances"),
    [
        (
            "if past(1) == 0 then bernoulli(0.8) else if past(2) == 0 then bernoulli(0.3)"
            " else if past(3) == 0 then bernoulli(0.05) else bernoulli(0.6)",
            False,
            planted_tree,
        ),
        ("if past(9) == 1 then kt(0) else kt(0)", True, lambda t, x: coin(0.1 if x[-9] else 0.6)),
        ("if t < 700 then kt(1) else kt(1)", True, lambda t, x: coin(0.8 if x[-1] == (t < 700) else 0.2)),
        (
            "if t % 7 == 2 then bernoulli(0.9) else bernoulli(0.2)",
            False,
            lambda t, x: coin(0.9 if t % 7 == 2 else 0.2),
        ),
        (
            "if t < 900 then kt(0) else if t < 1000 then kt(0) else kt(0)",
            True,
            lambda t, x: coin(0.95 if 900 <= t < 1000 else 0.2),
        ),
        ("mix(0.7, exactly(past(1)), anything)", True, lambda t, x: 0.7 * np.eye(6)[x[-1]] + 0.05),
        (
            "mix(0.8, digit(past(3) + past(7)), anything)",
            True,
            lambda t, x: coin(0.9 if x[-3] != x[-7] else 0.1),
        ),
        ("mix(0.8, digit(t), anything)", False, lambda t, x: 0.8 * np.eye(5)[t % 5] + 0.04),
    ],
)
def test_trees_cost_no_more_than_the_planted_program(source, families, chances):
    assert_found(TREES, letters(chain(3, 2000, chances)), source, families)


def test_numeric_states_get_fixed_leaves():
    states = [5 + 5 * state for state in chain(4, 1000, lambda t, x: coin(0.9 if x[-1] else 0.25))]
    source = "if past(1) == 5 then 5 + 5 * bernoulli(1/4) else 5 + 5 * bernoulli(0.9)"
    assert_found(TREES, shortlaw.observe(states, ordered=True), source)


def test_labels_are_classified_by_inputs():
    rng = np.random.default_rng(5)
    u, v, kind = rng.normal(size=600).round(2), rng.normal(5, 2, 600).round(2), rng.choice(list("pqr"), 600)
    y = np.where((u < 0) == (v < 5), "a", np.where(kind == "q", "b", "c"))
    data = shortlaw.observe({"u": u, "v": v, "kind": kind, "y": y}, column="y", given=["u", "v", "kind"])
    rest = "(if kind == 1 then exactly(1) else exactly(2))"
    source = f"if u < 0 then (if v < 5 then exactly(0) else {rest}) else if v < 5 then {rest} else exactly(0)"
    assert_found(TREES, data, source)


def test_rows_count_as_often_as_they_occur():
    table = {"x": [0, 0, 1, 1], "y": list("abab"), "n": [9 * 10**6, 10**6, 2 * 10**6, 6 * 10**6]}
    data = shortlaw.observe(table, column="y", given=["x"], count="n")
    assert_found(TREES, data, "if x < 1 then bernoulli(0.1) else bernoulli(3/4)")


def test_learned_families_compete_on_long_independent_data():
    counts = np.random.default_rng(6).poisson(1234.5, 20_000)
    assert explore(TREES, shortlaw.observe(counts), families=True)[0].program == parse("some(poisson)")


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("0101", "bernoulli(1/2)"),
        ("aaaa", "exactly(0)"),
        ("".join(np.random.default_rng(7).choice(list("HT"), 1000)), "bernoulli(1/2)"),
    ],
    ids=["short", "one symbol", "fair coin"],
)
def test_plain_sequences_get_plain_answers(text, program):
    assert str(shortlaw.discover(text, symbols=True, effort=0.05, workers=1).program) == program
