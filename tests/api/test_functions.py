"""`tanh`, `atan`, `asin`, `min` and `max` through the public interface, against SciPy."""

import numpy as np
import pytest
from scipy import stats

import shortlaw
from both_machines import checked, observed
from shortlaw import Law, Program
from shortlaw.errors import ProgramError
from shortlaw.language.parser import parse
from shortlaw.machine.exact.run import Status

BELL = stats.norm(0.3, 0.8)
RISING = {
    "tanh(normal(0.3, 0.8))": (BELL, np.tanh, np.arctanh),
    "atan(normal(0.3, 0.8))": (BELL, np.arctan, np.tan),
    "asin(uniform(-1/2, 1))": (stats.uniform(-0.5, 1.5), np.arcsin, np.sin),
}
POINTS = np.array([-0.45, -0.1, 0.0, 0.2, 0.7, 0.93])


@pytest.mark.parametrize("text", RISING)
def test_a_rising_map(text):
    (inner, forward, inverse), law = RISING[text], Law(text)

    def cdf(x):
        return inner.cdf(inverse(x))

    assert law.cdf(POINTS) == pytest.approx(cdf(POINTS), 1e-12)
    assert law.cdf([-2, 2]).tolist() == [0, 1] and law.pdf([-2, 2]).tolist() == [0, 0]
    assert law.pdf(POINTS) == pytest.approx((cdf(POINTS + 1e-6) - cdf(POINTS - 1e-6)) / 2e-6, 1e-7)
    assert law.ppf([0, 0.3, 1]) == pytest.approx(forward(inner.ppf([0, 0.3, 1])), 1e-10)
    assert law.mean() == pytest.approx(inner.expect(forward), 1e-7)
    assert stats.kstest(law.rvs(2000, random_state=0), cdf).pvalue > 0.01
    verdict, least, most = checked(parse(text), observed(map(str, POINTS), "0.01"))
    bits = -np.log2(cdf(POINTS + 0.005) - cdf(POINTS - 0.005)).sum()
    assert [least, verdict.upper_bits, most] == pytest.approx([bits] * 3, abs=1e-4)


@pytest.mark.parametrize(("word", "function"), [("max", np.maximum), ("min", np.minimum)])
def test_a_bound_collects_the_tail_beyond_it(word, function):
    text, is_floor = f"{word}(normal(0.3, 0.8), 0)", word == "max"
    law, atom = Law(text), BELL.cdf(0) if is_floor else BELL.sf(0)
    assert parse(f"{word}(0, normal(0.3, 0.8))") == parse(text)
    assert law.pmf(0) == pytest.approx(atom) and law.support() == ((0, np.inf) if is_floor else (-np.inf, 0))
    assert law.mean() == pytest.approx(BELL.expect(lambda x: function(x, 0)), 1e-6)
    draws = law.rvs(4000, random_state=0)
    assert (draws == function(draws, 0)).all() and (draws == 0).mean() == pytest.approx(atom, abs=0.03)
    side = 1 if is_floor else -1
    verdict, least, most = checked(parse(text), observed([0, side]))
    cells = atom + abs(BELL.cdf(side / 2) - BELL.cdf(0)), abs(BELL.cdf(1.5 * side) - BELL.cdf(side / 2))
    assert [least, verdict.upper_bits, most] == pytest.approx([-np.log2(cells).sum()] * 3, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("1 / (1 - tanh(exponential(1)))", np.inf),  # It grows like exp(2 A).
        ("1 / (1 - tanh(exponential(1/8)))", (1 + 4 / 3) / 2),
        ("1 / (pi / 2 - atan(pareto(1/2, 1)))", np.inf),
        ("(pi / 2 - asin(uniform(0, 1))) ^ -2", np.inf),
        ("1 / tanh(uniform(0, 1))", np.inf),
    ],
)
def test_a_tail_passes_through_the_map(text, mean):
    assert Law(text).mean() == pytest.approx(mean, 1e-6)


def test_a_point_next_to_the_end_keeps_its_digits():
    assert Law("-log(1 - tanh(normal(30, 1)))").cdf(62 - np.log(2)) == pytest.approx(stats.norm.cdf(1))


def test_draws_keep_a_spread_that_floats_would_lose():
    draws = Law("1e30 * (atan(normal(1, 1e-30)) - pi / 4)").rvs(500, random_state=0)
    assert stats.kstest(draws, stats.norm(0, 1 / 2).cdf).pvalue > 0.01


@pytest.mark.parametrize("text", ["asin(normal(0, 1))", "asin(uniform(0, 1.01))", "exactly(asin(2))"])
def test_the_arcsine_has_a_domain(text):
    assert checked(parse(text), observed("0"))[0].status is Status.INVALID


@pytest.mark.parametrize(
    "text",
    [
        "log(exp(sin(uniform(1/2, 1))) - 1)",
        "log(tanh(sin(uniform(1/2, 1))))",
        "4 / pi * atan(poisson(1)) - 1/2",
        "floor(max(poisson(1) - 2, 0))",
    ],
)
def test_floats_call_no_valid_map_invalid(text):
    assert checked(parse(text), observed("0"))[0].status is Status.OK


@pytest.mark.parametrize("column", ["max", "Max", "min", "TANH"])
def test_a_column_or_a_name_may_be_called_like_a_function(column):
    word, values, x = column.lower(), [1.0, 2.5, 2.0], [1, 2, 3]
    plain = shortlaw.score("normal(x, 1)", values, given={"x": x})
    for text in (f"normal({word}, 1)", f"let asin = {word} in normal(asin, 1)"):
        assert shortlaw.score(text, values, given={column: x}).data_bits == plain.data_bits
    assert parse(f"let {word}(a) = a + 1 in exactly({word}(2))") == parse("let f(a) = a + 1 in exactly(f(2))")


@pytest.mark.parametrize(
    ("text", "formula", "words"),
    [
        ("tanh(uniform(0, 1))", "f(x) = 1/(1 - x^2) for 0 < x < tanh(1)", "the hyperbolic tangent of"),
        ("asin(uniform(0, 1))", "f(x) = cos(x) for 0 < x < pi/2", "the arcsine of"),
        ("max(uniform(-1, 1), 0)", "P(X = 0) = 1/2; f(x) = 1/2 for 0 < x < 1", "raised to 0 if below"),
        ("exactly(min(t, atan(1/2)))", "X ~ exactly(c = min(t, atan(1/2)))", "min(t, atan(1/2))"),
    ],
)
def test_formulas_and_words(text, formula, words):
    assert Program(parse(text)).formula == formula and words in Program(parse(text)).sentence


def test_a_bound_that_varies_is_sampled_encoded_and_decoded():
    text = "max(normal(5 * tanh(t / 40) - 2, 1), min(t / 100, 0.2))"
    draws = shortlaw.sample(text, 60, seed=0, resolution=0.01)
    assert min(float(x) - min(t / 100, 0.2) for t, x in enumerate(draws, 1)) == pytest.approx(0, abs=1e-12)
    data = shortlaw.observe(draws, ordered=True, resolution=0.01)
    assert shortlaw.decode(shortlaw.encode(data, text)).values == [float(x) for x in draws]


def test_two_laws_have_no_maximum():
    with pytest.raises(ProgramError, match=r"largest\(2, A\)"):
        parse("max(normal(0, 1), normal(0, 1))")
