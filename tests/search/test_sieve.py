"""Ruling out ranges of constants loses no program."""

import math
from itertools import product

import numpy as np
import pytest

import shortlaw
from shortlaw.language.families import FAMILIES
from shortlaw.language.primitives import HOLE
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import LOWER, UPPER
from shortlaw.search import sieve
from shortlaw.search.dovetail import Batch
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


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_range_has_at_least_the_mass_of_each_member(family):
    code, rng = compile_term(family(*[HOLE()] * len(family.arguments))), np.random.default_rng(1)
    low, bounded = np.r_[-9.0, np.arange(-1, 12, 0.37), 60], 0
    for _ in range(60):
        middles = np.array(
            [3.0 if a.whole else rng.uniform(0.2, min(a.high - 0.2, 4)) for a in family.arguments]
        )
        middles += [8 * (a.name == "hi") for a in family.arguments]
        radii = middles * rng.choice([0, 0.01, 0.2], len(middles)) * [not a.whole for a in family.arguments]
        members = np.array(
            [middles + radii * np.array(sides) for sides in product((-1, 0.3, 1), repeat=len(radii))]
        )
        for width in (0.01, 1.0):
            (most,), _ = log_masses(code, middles[None], -radii[None], low, low + width, math.inf, UPPER)
            least, _ = log_masses(code, members, 0 * members, low, low + width, math.inf, LOWER)
            assert (least <= most).all()
            bounded += bool(radii.any() and ((most < 0) & (most > -math.inf)).any())
    assert bounded or not family.widens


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
    monkeypatch.setattr(sieve, "_SMALLEST_BOX", 1 << 40)
    assert swept() == with_ranges
