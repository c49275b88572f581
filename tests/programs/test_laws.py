import math
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from law_files import FOLDER, text_of, verdict_on
from shortlaw.language.codec import decode, encode
from shortlaw.language.parser import parse
from shortlaw.language.printer import source
from shortlaw.machine.exact.run import Status

NAMES = sorted(path.stem for path in FOLDER.glob("*.law"))
INTERPRETERS = {"turing-machine", "busy-beaver-2", "busy-beaver-3", "busy-beaver-4", "chaitin-machine"}


def heaped(k):
    cdf = stats.norm(70, 10).cdf
    return 2 / 3 * (cdf(k + 0.5) - cdf(k - 0.5)) + (k % 5 == 0) / 3 * (cdf(k + 2.5) - cdf(k - 2.5))


def tilted(x):
    return np.interp(stats.norm.cdf(x), [0, 0.25, 0.5, 0.75, 1], [0, 0.1, 0.3, 0.6, 1])


# A mass function, and values at which to try it.
MASSES = {
    "coin-fair": (stats.bernoulli(1 / 2).pmf, [0, 1]),
    "coin-four-sevenths": (stats.bernoulli(4 / 7).pmf, [0, 1]),
    "coin-one-over-e": (stats.bernoulli(1 / math.e).pmf, [0, 1]),
    "coin-quarter-pi": (stats.bernoulli(math.pi / 4).pmf, [0, 1]),
    "heads-uniform-mixture": (lambda k: 1 / 21, [0, 7, 20]),
    "heads-arcsine-mixture": (
        lambda k: math.comb(2 * k, k) * math.comb(40 - 2 * k, 20 - k) / 4**20,
        [0, 7, 19],
    ),
    "benford": (lambda d: math.log10(1 + 1 / d), range(1, 10)),
    "zero-inflated-poisson": (lambda k: (k == 0) / 4 + 3 / 4 * stats.poisson.pmf(k, 3), [0, 1, 12]),
    "heaped-normal": (heaped, [64, 65, 100]),
    "better-of-two-dice": (lambda k: (2 * k - 1) / 36, range(1, 7)),
    "geometric-by-recursion": (stats.geom(1 / 3, loc=-1).pmf, [0, 1, 30]),
    "lazy-mixture": (lambda k: (3 / 5, 2 / 5)[k], [0, 1]),
    "st-petersburg": (lambda prize: 1 / prize, [2, 4, 1024]),
}

# A distribution function, and cells of width 0.1 at which to try it.
DISTRIBUTIONS = {
    "exponential-three": (stats.expon(scale=3).cdf, [0, 7, 125]),
    "exponential-two-sevenths": (stats.expon(scale=2 / 7).cdf, [0, 7, 20]),
    "exponential-half-life": (lambda x: 1 - 2 ** -max(x, 0), [0, 7, 125]),
    "standard-normal": (stats.norm.cdf, [-13, 1, 20]),
    "cauchy": (stats.cauchy.cdf, [-500, 0, 13]),
    "uniform": (stats.uniform.cdf, [0, 3, 10]),
    "student": (stats.t(3).cdf, [-25, 0, 100]),
    "inverse-gamma": (stats.invgamma(3, scale=2).cdf, [2, 10, 90]),
    "tilted-normal": (tilted, [-20, -7, -3, 0, 7, 15]),
    "lognormal": (stats.lognorm(0.5, scale=math.e).cdf, [5, 27, 100]),
    "chi-squared": (stats.chi2(5).cdf, [0, 30, 200]),
    "rayleigh": (stats.rayleigh.cdf, [0, 10, 40]),
    "maxwell": (stats.maxwell.cdf, [0, 10, 40]),
    "two-normals": (
        lambda x: 3 / 8 * stats.norm.cdf(x, 54, 6) + 5 / 8 * stats.norm.cdf(x, 80, 6),
        [430, 670, 960],
    ),
    "clipped-normal": (lambda x: 0 if x < 0 else 1 if x > 5 else stats.norm.cdf(x, 1, 2), [0, 20, 50]),
    "histogram": (stats.rv_histogram(([1, 4, 2, 0, 1], range(0, 11, 2))).cdf, [0, 20, 31, 60, 95]),
}


def assert_costs(name, cell, resolution, probability):
    verdict = verdict_on(text_of(name), [cell], resolution)
    assert verdict.status is Status.OK
    assert float(verdict.data_bits) == pytest.approx(-math.log2(probability), abs=2**-20)


@pytest.mark.parametrize("name", MASSES)
def test_masses(name):
    mass, values = MASSES[name]
    for value in values:
        assert_costs(name, value, 1, mass(value))


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_cells(name):
    cdf, cells = DISTRIBUTIONS[name]
    for cell in cells:
        assert_costs(name, cell, Fraction(1, 10), cdf((cell + 0.5) / 10) - cdf((cell - 0.5) / 10))


@pytest.mark.parametrize(("name", "value"), [("benford", 0), ("benford", 10), ("histogram", 7)])
def test_values_without_mass(name, value):
    assert verdict_on(text_of(name), [value]).status is Status.IMPOSSIBLE


@pytest.mark.parametrize("name", NAMES)
def test_a_program_is_commented_and_round_trips(name):
    assert text_of(name).startswith("# ")
    program = parse(text_of(name))
    assert parse(source(program)) == decode(encode(program)) == program


def test_every_program_is_scored_and_listed():
    assert {*MASSES, *DISTRIBUTIONS, *INTERPRETERS} == set(NAMES)
    index = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"`([\w-]+)\.law`", index)) == NAMES
