"""Ruling out ranges of constants loses no program."""

import math
from itertools import product

import numpy as np
import pytest

import shortlaw
from shortlaw.language.families import FAMILIES
from shortlaw.language.parser import parse
from shortlaw.language.primitives import HOLE
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import LOWER, UPPER
from shortlaw.search.enumeration import sieve
from shortlaw.search.enumeration.boxes import as_balls
from shortlaw.search.enumeration.dovetail import Batch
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
