"""The fast machine's bounds, against the exact machine."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from both_machines import checked, masses, observed, screened
from random_laws import RandomLaws
from random_terms import RandomTerms
from shortlaw.language.families import FAMILIES
from shortlaw.language.parser import parse
from shortlaw.language.primitives import HOLE, literal, lookup
from shortlaw.language.printer import source
from shortlaw.language.terms import Role, Term
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.cells import Cells, centres
from shortlaw.machine.fast.compiler import compile_term, compile_terms, float_ball, is_straight_line
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.layout import ESTIMATE
from shortlaw.machine.fast.run import MARGIN, directed_bits, enclose

MEASUREMENTS = observed(np.random.default_rng(0).normal(3, 1, 400).tolist(), "0.01")
EXTREMES = (
    *("exp(1000)", "-exp(1000)", "exp(exp(1000))", "exp(-1000)", "1e200", "1e-200", "3e17", "1e-13"),
    *("sin(pi)", "log(e)", "1 + 1e-17", "1 - 1e-17", "pi - pi + 1e-20", "sin(1e20)"),
)


def test_ordinary_programs_are_enclosed_narrowly():
    widths = []
    for seed in range(500):
        text, program, data = RandomLaws(seed).case(size=150 if seed % 25 == 0 else 5)
        verdict, least, most = checked(program, data, label=text)
        if verdict.status is Status.OK:
            widths.append((most - least) / (1 + least))
    # The rest have an atom on an edge that floats cannot place, or draws beyond 1e12 cells.
    assert len(widths) > 380 and np.mean(np.array(widths) < 1e-4) > 0.96


def test_wild_programs_are_enclosed():
    statuses = set()
    for seed in range(2000, 2400):
        text, program, data = RandomLaws(seed, wild=True).case(size=3)
        statuses.add(checked(program, data, label=text)[0].status)
    assert statuses == set(Status)


@pytest.mark.parametrize("tame", [True, False])
def test_random_terms_are_enclosed(tame):
    for program in filter(is_straight_line, RandomTerms(2, tame=tame).programs(500, depth=3)):
        for data in (observed("0 1 1"), observed("2.5", "0.1")):
            checked(program, data, 1 << 12, source(program))


def with_arguments(family, place, text):
    usual = {Role.PROBABILITY: "1/3", Role.LOCATION: "1"}
    arguments = ["4" if a.name == "hi" else usual.get(a.role, "3") for a in family.arguments]
    arguments[place] = text
    return f"{family.name}({', '.join(arguments)})"


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_extreme_arguments_are_enclosed(family):
    for place, extreme, value in product(range(len(family.arguments)), EXTREMES, ("0", "1", "3")):
        text = with_arguments(family, place, extreme)
        checked(parse(text), observed(value), 1 << 12, text)
        checked(parse(f"truncate({text}, 0, 2)"), observed(value), 1 << 12, text)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_arguments_move_the_draws_as_declared(family):
    has_location = any(argument.role is Role.LOCATION for argument in family.arguments)
    for place, (argument, drift) in enumerate(zip(family.arguments, family.drifts, strict=True)):
        values = ("1/5", "4/5") if argument.role is Role.PROBABILITY else ("2", "5")
        for cut in ("-3", "0.3", "0.9", "1.5", "2.5", "7") if drift != "?" else ():
            before, after = (masses(parse(with_arguments(family, place, x)), [cut])[1] for x in values)
            is_mirrored = has_location and argument.role is not Role.LOCATION and float(cut) < 1
            assert not (after - before) * (1 if (drift == "+") != is_mirrored else -1) < -1e-30


@pytest.mark.parametrize(
    "text",
    [
        "normal(0, exp(1000))",
        "normal(1, sin(pi))",
        "normal(1e250, 2)",
        "exponential(1e-270)",
        "poisson(exp(exp(1000)))",
        "exactly(-exp(exp(1000)))",
        "binomial(exp(1000), 1/2)",
        "geometric(log(e))",
        "-zipf(exp(exp(400)))",
        "gamma(1e-20, 3)",
        "weibull(1e-20, 3)",
        "sqrt(exactly(0))",
        "floor(poisson(2))",
        "student(1e-20, 3, 1)",
        "poisson(log(exp(1000)))",
        "sin(bernoulli(1/3))",
        "bernoulli(1/3) % 2",
    ],
)
def test_hopeless_extremes_do_not_wait_for_the_exact_machine(text):
    cells = Cells.of(MEASUREMENTS)
    assert screened([parse(text)], cells, cells.floor_bits + 1000)[0] > cells.floor_bits + 1000


@pytest.mark.parametrize(
    "text", ["normal(0, -1)", "1 / normal(0, 1)", "bernoulli(exp(exp(1000)))", "zipf(1)"]
)
def test_screen_settles_clear_faults(text):
    assert math.isnan(screened([parse(text)], Cells.of(MEASUREMENTS))[0])


def test_screen_fills_holes_and_stops_early():
    normal, cells = lookup("normal"), Cells.of(MEASUREMENTS)
    rows = [(Fraction(3), Fraction(11, 10)), (Fraction(1, 3), Fraction(1))]
    exact = [float(score(normal(*map(literal, row)), MEASUREMENTS).data_bits) for row in rows]
    values, errors = np.array([list(map(float_ball, row)) for row in rows]).transpose(2, 0, 1).copy()
    code, starts = compile_terms([parse("poisson(1)"), normal(Term(HOLE), Term(HOLE))])

    def run(limit):
        return screen(code, starts, np.ones(2, np.int64), values, errors, np.full(2, limit), cells.binned)

    (full, all_work), (early, work) = run(math.inf), run(exact[0] + 1)
    assert np.all((full < exact) & (full > np.array(exact) - 3 * MARGIN))
    assert early[0] == full[0] and exact[0] + 1 < early[1] < exact[1] and work < 0.7 * all_work

    estimate, _ = directed_bits(compile_term(normal(Term(HOLE), Term(HOLE))), values, errors, cells, ESTIMATE)
    assert estimate == pytest.approx(exact[0], abs=1e-6)


def test_a_program_with_a_function_is_left_open():
    cells = Cells.of(observed("0 1"))
    least, most, _ = enclose(parse("let f(k) = bernoulli(k) in f(1/2)"), cells)
    assert least <= 2 and most == math.inf


def test_centres_keep_their_digits_at_an_offset():
    data = observed([10**18 + Fraction(k, 10) for k in (0, 1, 7)], "0.1")
    assert centres(data, data.cells[0]).tolist() == [0, 0.1, 0.7]
