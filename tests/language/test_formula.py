import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from scipy import stats

from counted_work import at_most
from formula_reader import Reading
from known_families import KNOWN
from random_terms import RandomTerms
from shortlaw.data.observations import Observations
from shortlaw.language.families import FAMILIES, Family
from shortlaw.language.formula import formula, latex
from shortlaw.language.parser import parse
from shortlaw.language.primitives import LAWS, MIX, SOFTMAX, literal
from shortlaw.language.printer import source
from shortlaw.language.symbolic.laws import RULES
from shortlaw.machine.exact.run import Status, score

Curve = Callable[[Any], Any]

POINTS = (-7.3, -1.7, -0.4, 0.13, 0.6, 0.93, 1.4, 2.2, 3.7, 5.9, 11.3)
WHOLES = range(-9, 21)

BY_FAMILY = {
    **{known.member: known.twin for known in KNOWN},
    "zipf(2.5)": stats.zipf(2.5),
    "student(3, -1, 2)": stats.t(3, -1, 2),
    "pareto(2, 3/4)": stats.pareto(2, scale=0.75),
}
FAMILY = {row.name: row for row in FAMILIES}
NORMAL, POISSON = stats.norm(), stats.poisson(2)


def nothing(x: float) -> float:
    return 0


def assert_means(text: str, density: Curve = nothing, mass: Curve = nothing) -> None:
    reading = Reading(formula(parse(text)))
    assert [reading.density(x) for x in POINTS] == pytest.approx([density(x) for x in POINTS], abs=1e-12)
    assert [reading.mass(x) for x in WHOLES] == pytest.approx([mass(x) for x in WHOLES], abs=1e-12)


def test_every_law_has_a_rule() -> None:
    assert {
        row.name for row in LAWS if not (row.means or isinstance(row, Family) or row in (MIX, SOFTMAX))
    } == set(RULES)


@pytest.mark.parametrize(("text", "law"), BY_FAMILY.items(), ids=BY_FAMILY)
def test_a_family(text: str, law: Any) -> None:
    assert_means(text, getattr(law, "pdf", nothing), getattr(law, "pmf", nothing))


@pytest.mark.parametrize("text", [text for text in BY_FAMILY if FAMILY[text.partition("(")[0]].cdf])
def test_a_family_rounded_uses_its_distribution_function(text: str) -> None:
    law = BY_FAMILY[text]

    def cdf(x: float) -> float:
        # Between whole numbers, some of SciPy's discrete laws interpolate.
        return law.cdf(math.floor(x) if hasattr(law, "pmf") else x)

    assert_means(f"round({text}, 3)", mass=lambda x: (x % 3 == 0) * (cdf(x + 1.5) - cdf(x - 1.5)))


DENSITIES: dict[str, Curve] = {
    "3 - 2 * gumbel(0, 1)": stats.gumbel_l(3, 2).pdf,
    "exp(normal(1, 1/2))": stats.lognorm(0.5, scale=math.e).pdf,
    "log(gamma(3, 1))": stats.loggamma(3).pdf,
    "sqrt(exponential(2))": stats.rayleigh.pdf,
    "2 / gamma(3, 1)": stats.invgamma(3, scale=2).pdf,
    "1 / (-gamma(3, 1))": lambda x: stats.invgamma(3).pdf(-x),
    "(-exponential(1)) ^ 2": stats.weibull_min(0.5).pdf,
    "normal(0, 1) ^ 3": lambda x: NORMAL.pdf(np.cbrt(x)) / (3 * np.cbrt(x) ** 2),
    "10 ^ uniform(0, 1)": stats.loguniform(1, 10).pdf,
    "abs(-pareto(2, 1))": stats.pareto(2).pdf,
    "cos(uniform(0, pi))": stats.arcsine(-1, 2).pdf,
    "(beta(2, 3) + 4) % 2": stats.beta(2, 3).pdf,
    "truncate(normal(1, 2), 0, 5)": stats.truncnorm(-0.5, 2, 1, 2).pdf,
    "truncate(-exponential(1), -2, 9)": lambda x: stats.truncexpon(2).pdf(-x),
    "largest(3, uniform(0, 1))": stats.beta(3, 1).pdf,
    "smallest(4, normal(0, 1))": stats.powernorm(4).pdf,
    "tilt(uniform(0, 10), 1, 4, 2, 0, 1)": stats.rv_histogram(([1, 4, 2, 0, 1], range(0, 11, 2))).pdf,
    "tilt(normal(0, 3), 1, 3)": lambda x: stats.norm.pdf(x, 0, 3) * (0.5 if x < 0 else 1.5),
    "mix(0.37, uniform(0, 2), laplace(1, 1))": lambda x: 0.185 * (0 < x < 2) + 0.63 * stats.laplace.pdf(x, 1),
    "let f(A, c) = mix(1/2, c + A, A - c) in f(normal(0, 1), 2)": lambda x: np.mean(
        NORMAL.pdf([x - 2, x + 2])
    ),
    "if pi < 22/7 then normal(7 % 4, abs(-2)) else anything": stats.norm(3, 2).pdf,
    "mix(1, normal(0, 1), normal(0, -1))": NORMAL.pdf,
}

MASSES: dict[str, Curve] = {
    "categorical(1, 2, 0, 5)": lambda x: {0: 1 / 8, 1: 1 / 4, 3: 5 / 8}.get(x, 0),
    "mix(1/4, exactly(3), poisson(2))": lambda x: (x == 3) / 4 + 3 / 4 * POISSON.pmf(x),
    "mix(1/3, poisson(2), 5 - poisson(2))": lambda x: POISSON.pmf(x) / 3 + 2 / 3 * POISSON.pmf(5 - x),
    "mix(1/2, poisson(2), 3 * poisson(2))": lambda x: (POISSON.pmf(x) + POISSON.pmf(x / 3)) / 2,
    "mix(1/2, 4 * binomial(3, 1/2), 2 + poisson(2))": (
        lambda x: (stats.binom.pmf(x / 4, 3, 0.5) + POISSON.pmf(x - 2)) / 2
    ),
    "12 / truncate(poisson(2), 1, 4)": lambda x: (x >= 3) * POISSON.pmf(12 / (x or 1)) / (6 / math.e**2),
    "clip(poisson(2), 1, 6)": lambda x: {1: POISSON.cdf(1), 6: POISSON.sf(5)}.get(
        x, (1 < x < 6) * POISSON.pmf(x)
    ),
    "floor(-poisson(2))": lambda x: POISSON.pmf(-x),
    "round(-poisson(2), 2)": lambda x: (x % 2 == 0) * (POISSON.pmf(-x) + POISSON.pmf(1 - x)),
    "round(10 ^ uniform(0, 1) - 1/2, 1)": lambda x: math.log10(1 + 1 / x) if 1 <= x <= 9 else 0,
    "largest(2, binomial(5, 1/3))": lambda x: np.diff(stats.binom.cdf([x - 1, x], 5, 1 / 3) ** 2)[0],
    "smallest(2, geometric(1/3))": stats.geom(5 / 9, loc=-1).pmf,
    "tilt(bernoulli(1/3), 1, 2)": stats.bernoulli(4 / 9).pmf,
    "geometric(1)": lambda x: int(x == 0),
}

BOTH: dict[str, tuple[Curve, Curve]] = {
    "clip(normal(0, 1), 0, 2)": (
        lambda x: (0 < x < 2) * NORMAL.pdf(x),
        lambda x: {0: 0.5, 2: NORMAL.sf(2)}.get(x, 0),
    ),
    "anything": (lambda x: 3 / 8 * stats.cauchy.pdf(math.log(abs(x))) / abs(x), lambda x: (x == 0) / 4),
    "let A = normal(0, 1) in mix(1/3, round(A, 2), A)": (
        lambda x: 2 / 3 * NORMAL.pdf(x),
        lambda x: (x % 2 == 0) * (NORMAL.cdf(x + 1) - NORMAL.cdf(x - 1)) / 3,
    ),
    "largest(2, mix(1/2, exactly(0), normal(0, 1)))": (
        lambda x: NORMAL.pdf(x) * (NORMAL.cdf(x) + (x > 0)) / 2,
        lambda x: (x == 0) * (9 / 16 - 1 / 16),
    ),
}


@pytest.mark.parametrize("text", DENSITIES)
def test_a_density_built_from_others(text: str) -> None:
    assert_means(text, density=DENSITIES[text])


@pytest.mark.parametrize("text", MASSES)
def test_masses_built_from_others(text: str) -> None:
    assert_means(text, mass=MASSES[text])


@pytest.mark.parametrize("text", BOTH)
def test_a_density_with_masses(text: str) -> None:
    assert_means(text, *BOTH[text])


def test_random_formulas_agree_with_the_exact_machine() -> None:
    width, compared = Fraction(1, 10**9), 0
    for program in RandomTerms(1, [*LAWS, *[MIX] * 4], tame=True).programs(150, depth=3):
        if (text := formula(program)) is None:
            continue
        reading = Reading(text)
        if reading.densities:
            # No short program has an atom, or an end of its range, at one of these.
            claims = [(x, reading.density(x) * width) for x in (k * math.pi / 7 for k in (-6, 1, 6))]
        else:
            claims = [(x, reading.mass(x)) for points in reading.statements[:3] for x, _ in points[:1]]
        for x, mass in claims:
            verdict = score(program, Observations((round(Fraction(x) / width),), (1,), width), steps=20_000)
            assert verdict.status in (Status.OK, Status.IMPOSSIBLE), source(program)
            assert mass == pytest.approx(2**-verdict.upper_bits, rel=1e-5, abs=1e-14), source(program)
        compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normal(0, 1)", "f(x) = exp(-x^2/2)/sqrt(2*pi) for all x"),
        ("exponential(3)", "f(x) = exp(-x/3)/3 for x > 0"),
        ("sqrt(exponential(2))", "f(x) = x*exp(-x^2/2) for x > 0"),
        ("poisson(2.37)", "P(X = x) = exp(-2.37)*2.37^x/x! for x = 0, 1, ..."),
        ("bernoulli(4/7)", "P(X = 0) = 3/7; P(X = 1) = 4/7"),
        (
            "mix(0.1, exactly(0), mix(1/3, exactly(-1), exponential(2/7)))",
            "P(X = -1) = 0.3; P(X = 0) = 0.1; f(x) = (3/5)*3.5*exp(-3.5*x) for x > 0",
        ),
        ("1 / zipf(2)", "P(X = 1/k) = 1/(zeta(2)*k^2) for k = 1, 2, ..."),
        ("exactly(9^9^9^9)", "P(X = 9^(9^387420489)) = 1"),
    ],
)
def test_formulas_read_as_in_a_textbook(text: str, expected: str) -> None:
    assert formula(parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "normal(0, 1)",
            r"f(x) = \frac{\exp\left(-\frac{x^{2}}{2}\right)}{\sqrt{2 \cdot \pi}} \text{ for all } x",
        ),
        ("2.5e-9 * bernoulli(1/3)", r"P(X = 0) = \frac{2}{3};\quad P(X = 2.5 \cdot 10^{-9}) = \frac{1}{3}"),
        (
            "geometric(1/2)",
            r"P(X = x) = \frac{\left(\frac{1}{2}\right)^{x}}{2} \text{ for } x = 0, 1, \ldots",
        ),
    ],
)
def test_latex(text: str, expected: str) -> None:
    assert latex(parse(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "let f(k) = mix(1/2, exactly(k), f(k + 1)) in f(0)",
        "truncate(betabinomial(20, 1, 2), 3, 9)",
        "normal(0, -1)",
        "normal(?, 1)",
        "uniform(2, 1)",
        "binomial(2.5, 1/2)",
        "mix(2, anything, anything)",
        "categorical(0, 0)",
        "exactly(1 / (pi - pi))",
        "exactly(log(-1))",
        "exactly(sqrt(1 - pi))",
        "0 * normal(0, 1)",
        "1 / normal(0, 1)",
        "normal(0, 1) ^ 2",
        "log(poisson(2))",
        "sin(uniform(0, 2))",
        "floor(uniform(0, 2))",
        "bernoulli(1/2) % 1",
        "truncate(poisson(2), 0.2, 0.8)",
    ],
)
def test_no_formula(text: str) -> None:
    program = parse(text, holes=True)
    assert (formula(program), latex(program)) == (None, None)


GREEDY = {
    "tower": "normal(9^9^9^9, pi^pi^pi^pi^pi^pi)",
    "exponentials": "exactly(floor(exp(exp(exp(exp(100))))))",
    "factorial": "binomial(1e2000, 1/3)",
    "zeta": "round(zipf(1e9), 5)",
    "shape": "weibull(1e9, 3) ^ 1e-9",
    "power in disguise": "exp(1e9 * log(3) * normal(1e9 * log(3), 1))",
    "squaring": "let x = 3 in " + "let x = x * x in " * 50 + "exactly(x)",
    "doubling constant": "let x = pi in " + "let x = sin(x) + cos(x) in " * 50 + "exactly(x)",
    "doubling law": "let A = normal(0, 1) in " + "let A = mix(1/3, A, 1 + A) in " * 50 + "A",
    "doubling calls": "let f(x) = x in "
    + "let g(x) = f(f(x)) in let f(x) = g(g(x)) in " * 15
    + "exactly(f(1))",
    "deep maps": "exp(" * 199 + "normal(0, 1)" + ")" * 199,
    "deep extremes": "largest(2, 1 - " * 25 + "normal(0, 1)" + ")" * 25,
    "deep roundings": "round(pi * " * 25 + "normal(0, 1)" + ", 1)" * 25,
    "many weights": "categorical(" + "1, " * 2000 + "1)",
    "many lattices": "".join(f"mix(1/2, {n} + {n} * poisson(2), " for n in range(1, 40))
    + "anything"
    + ")" * 39,
}


@pytest.mark.parametrize("text", GREEDY.values(), ids=GREEDY)
def test_a_greedy_program_gets_a_quick_short_answer(text: str) -> None:
    program = parse(text)
    with at_most(calls=2e6, megabytes=10):
        assert len(formula(program) or "") <= 2000


def test_a_new_family_needs_only_its_row() -> None:
    rayleigh = replace(
        FAMILY["exponential"],
        name="rayleigh",
        log_kernel=lambda m, x, scale: m.log(x) - (x / scale) ** 2 / 2,
        log_constant=lambda m, scale: 2 * m.log(scale),
    )
    assert Reading(formula(rayleigh(literal(3)))).density(2.5) == pytest.approx(
        stats.rayleigh.pdf(2.5, scale=3)
    )


def test_the_rest_of_the_language_does_not_import_sympy() -> None:
    check = "import sys, shortlaw.language.codec, shortlaw.language.printer; print('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "False\n"
