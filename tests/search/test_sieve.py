"""Ruling out ranges of constants loses no program."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import shortlaw
from shortlaw.coding.bits import BitReader
from shortlaw.language.codec import read
from shortlaw.language.families import FAMILIES
from shortlaw.language.parser import parse
from shortlaw.language.primitives import HOLE
from shortlaw.machine.exact.run import score
from shortlaw.machine.fast.compiler import compile_term, compile_terms
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import LOWER, UPPER
from shortlaw.machine.frozen import arrays
from shortlaw.search.enumeration import blocks, sieve
from shortlaw.search.enumeration.boxes import as_balls
from shortlaw.search.enumeration.dovetail import Batch
from shortlaw.search.enumeration.learned import chain_bounds
from shortlaw.search.enumeration.stock import Stock
from shortlaw.search.problem import Problem
from shortlaw.search.state import State

RNG = np.random.default_rng(0)
SAMPLES = {
    "skewed": shortlaw.observe(RNG.gamma(2.3, 1.7, 300), resolution="0.01"),
    "signed": shortlaw.observe(RNG.standard_t(3, 15) - 2, resolution="0.1"),
    "shares": shortlaw.observe(RNG.beta(2, 3, 40), resolution="0.001"),
    "counts": shortlaw.observe(RNG.poisson(3.4, 60)),
    "censored": shortlaw.observe(RNG.exponential(9, 80), resolution=1, censored=RNG.random(80) < 0.3),
}
IN_CONTEXT = {
    "symbols": shortlaw.observe(np.cumsum(RNG.random(60) < 0.3) % 2, symbols=True),
    "series": shortlaw.observe(RNG.normal(size=40).cumsum(), resolution="0.1", ordered=True),
    "line": shortlaw.observe(RNG.poisson(np.arange(1, 31)), given={"x": np.arange(1, 31)}),
}


def bounds_its_members(shape, middles, radii):
    """Asserts that the range has at least the mass of each member, and says whether the bound is of use."""
    code, low, is_useful = compile_term(shape), np.r_[-9.0, np.arange(-1, 12, 0.37), 60], False
    sides = product((-1, -0.9, 0.3, 1), repeat=len(radii))
    members = np.array([middles + radii * np.array(side) for side in sides])
    for width in (0.01, 1.0):
        (most,), _ = log_masses(code, middles[None], -radii[None], low, low + width, math.inf, UPPER, False)
        least, _ = log_masses(code, members, 0 * members, low, low + width, math.inf, LOWER, False)
        assert (least <= most).all()
        is_useful |= bool(radii.any() and ((most < 0) & (most > -math.inf)).any())
    return is_useful


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_range_has_at_least_the_mass_of_each_member(family):
    shape, rng, useful = family(*[HOLE()] * len(family.arguments)), np.random.default_rng(1), 0
    for _ in range(200):
        sizes = [
            rng.uniform(0.02, 0.98) if a.high == 1 else math.exp(rng.uniform(-3, 4)) for a in family.arguments
        ]
        middles = np.array([3.0 if a.whole else x for a, x in zip(family.arguments, sizes, strict=True)])
        middles += [8 * (a.name == "hi") for a in family.arguments]
        shares = rng.choice([0, 0.01, 0.2, 0.9], len(middles)) * [not a.whole for a in family.arguments]
        useful += bounds_its_members(shape, middles, middles * shares)
    assert useful or not family.widens


@pytest.mark.parametrize("inner", ["normal(1, ?)", "poisson(?)", "exp(exponential(?))"])
@pytest.mark.parametrize("outer", ["? * {}", "{} / ?", "? - {}", "round({}, ?)", "largest(2, -? * {})"])
def test_so_has_a_range_in_a_map(outer, inner):
    shape, rng = parse(outer.format(inner), holes=True), np.random.default_rng(2)
    cases = [(np.exp(rng.uniform(-2, 2, 2)), rng.choice([0, 0.01, 0.3, 0.95], 2)) for _ in range(60)]
    assert sum(bounds_its_members(shape, middles, middles * shares) for middles, shares in cases)


@pytest.mark.parametrize("data", SAMPLES.values(), ids=SAMPLES)
def test_ranges_change_neither_the_finds_nor_the_count(data, monkeypatch):
    def swept():
        problem = Problem(data)
        frontier, programs = State.start(problem).frontier, 0
        for length in range(8, 24):
            report = Batch(length, 0).run(problem, frontier)
            frontier.add(report.entries, problem)
            programs += report.programs + len(report.pending)
        return [(entry.structure, entry.length, round(entry.high, 4)) for entry in frontier.ranked], programs

    with_ranges = swept()
    monkeypatch.setattr(sieve, "as_balls", lambda boxes, shelf, _: as_balls(boxes, shelf, False))
    assert swept() == with_ranges


def every_program(length, problem, part=0, parts=1):
    """One by one, with the codeword that the dovetailer would put off."""
    for _, block in blocks.blocks(length, problem.vocabulary, part, parts):
        stock = Stock([block])
        for shape, *spans in stock.boxes.tolist():
            for places in product(*(range(a, a + n) for a, n in zip(spans[::2], spans[1::2], strict=True))):
                chosen = np.array([places], np.int64)
                yield stock.program(shape, chosen[0]), stock.codewords(np.array([shape]), chosen)[0]


@pytest.mark.parametrize("data", IN_CONTEXT.values(), ids=IN_CONTEXT)
def test_in_context_the_winner_is_that_of_scoring_each_program(data):
    problem, scores = Problem(data, exhaustive=True, families=True), []
    for program, codeword in (one for length in range(17) for one in every_program(length, problem)):
        assert read(BitReader(codeword)) == program
        scores.append((len(codeword), score(program, data, 4096).data_bits))
    for penalty in (0, 1):
        least = min(penalty * length + bits for length, bits in scores if bits is not None)
        found = shortlaw.discover(
            data, exhaustive=True, families=True, max_bits=16, penalty=penalty, workers=1
        )
        assert penalty * found.program_bits + found.exact_data_bits == least


@pytest.mark.parametrize(
    "source",
    [
        "normal(past(1) + ?, ?)",
        "normal(? * t, ?)",
        "student(?, past(7), ?)",
        "mix(1/2, laplace(past(2), ?), cauchy(past(9), ?))",
        "if t < 5 then normal(past(50), 1) else ? * logistic(past(1), ?)",
        "normal(past(100) + ?, ?)",
    ],
)
def test_a_range_in_a_law_that_varies_costs_at_most_each_member(source):
    data, shape, rng = IN_CONTEXT["series"], parse(source, holes=True), np.random.default_rng(3)
    rows, code, useful = Problem(data).row_arrays, compile_terms([shape]), 0
    for share in (0, 0, 1e-3, 0.05, 0.5):
        middles = np.exp(rng.uniform(-1, 1, (1, 2)))
        members = middles * (1 + share * np.array([*product((-1, 0.3, 1), repeat=2)]))
        least = -rows.log_masses(code[0], members, np.arange(data.n), LOWER)[0].sum(axis=1).max() / math.log(
            2
        )
        for limit in (least / 2, least - 1, math.inf):
            balls = middles, -share * middles
            (bound,), _ = rows.bound_bits(code, np.zeros(1, np.int64), balls, np.array([limit]), 2048)
            assert bound <= least
            assert share or bound > min(limit, least - 0.01)
            useful += bool(share and bound > limit)
    assert useful


@pytest.mark.parametrize("family", ["kt({1})", "ctw({1})", "dirichlet({0}, {1})"])
def test_bounds_on_a_bare_chain_are_below_its_scores(family):
    data = shortlaw.observe(([0] * 30 + [1, 2]) * 3, symbols=True)
    shape, problem = parse(family.format("?", "?"), holes=True), Problem(data, families=True)
    for prior, order in product((0, 2.0**-40, 2.0**-10, 3, 2.0**30), (0, 1, 2.5, 7, 24, 25, 40, 900)):
        values = np.array([[prior, order][-len(shape.args) :]], float)
        (bound,) = chain_bounds(shape, values, 0 * values, problem)
        scored = shortlaw.score(family.format(Fraction(prior), order), data)
        if order == 2.5 or (prior == 0 and "dirichlet" in family):
            assert math.isnan(bound) and scored.status == "invalid"
        else:
            is_tight = order <= 24 and "ctw" not in family and prior != 2.0**-40
            assert (scored.data_bits - 0.01 if is_tight else 0) <= bound <= scored.data_bits


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.unimodal or f.log_concave], ids=lambda f: f.name)
def test_a_density_with_one_peak_has_it_at_the_mode(family):
    for arguments in ((1.0, 2.5, 3.0), (4.0, 9.0, 0.5)):
        arguments = [np.float64(x) for x in arguments[: len(family.arguments)]]
        low, high = np.clip(family.support(arrays, *arguments), -30, 30)
        x, mode = np.linspace(low, high, 200)[1:-1], family.mode(arrays, *arguments)
        rises = np.diff(family.log_kernel(arrays, x, *arguments))
        assert (rises[x[1:] <= mode] >= 0).all() and (rises[x[:-1] >= mode] <= 0).all()
