"""Both machines against textbook formulas."""

from fractions import Fraction

import mpmath as mp
import pytest

from both_machines import checked, observed
from known_families import CONTINUOUS, DISCRETE, KNOWN, normal_tail
from shortlaw.data.observations import Observations
from shortlaw.language.families import FAMILIES
from shortlaw.language.parser import parse
from shortlaw.machine.exact.bit_sum import GRID
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status, score

# P(X > x), and values in the bulk and far out.
TAILS = {
    **{known.probed: (known.chance, known.values) for known in CONTINUOUS},
    "exp(normal(0, 1))": (lambda x: normal_tail(mp.log(x)), "0.1 1 1e6"),
    "log(exponential(1))": (lambda x: mp.exp(-mp.exp(x)), "-300 0 9"),
    "1 / exponential(1)": (lambda x: -mp.expm1(-1 / x), "0.1 1 1e6"),
    "normal(0, 1) ^ 3": (lambda x: normal_tail(mp.sign(x) * mp.cbrt(abs(x))), "-8000 0 1e6"),
    "truncate(normal(0, 1), 50, 60)": (lambda x: normal_tail(max(x, 50)) / normal_tail(50), "50 50.1 55"),
    "largest(5, normal(0, 1))": (lambda x: -mp.expm1(5 * mp.log1p(-normal_tail(x))), "-12 1 300"),
    "smallest(5, normal(0, 1))": (lambda x: normal_tail(x) ** 5, "-30 -1 300"),
    "tilt(normal(0, 1), 3, 1)": (lambda x: max(normal_tail(x) / 2, 1.5 * normal_tail(x) - 0.5), "-30 1 300"),
}
# P(X = k).
MASSES = {known.probed: (known.chance, known.values) for known in DISCRETE}


def bits_of(data, mass_between):
    with mp.workdps(300):
        half = mp.mpf(data.resolution.numerator) / data.resolution.denominator / 2
        cells = (mass_between((2 * cell - 1) * half, (2 * cell + 1) * half) for cell in data.cells)
        return float(-sum(count * mp.log(mass, 2) for count, mass in zip(data.counts, cells, strict=True)))


def tail_bits(text, data):
    tail, values = TAILS[text]
    start = 0 if values.startswith("0 ") else -mp.inf
    return bits_of(data, lambda low, high: tail(max(low, start)) - tail(high))


def assert_scores(text, data, expected, slack=None):
    """`slack` is how wide the fast enclosure may be, in bits and as a share of the score."""
    verdict, least, most = checked(parse(text), data, DEFAULT_STEPS)
    assert verdict.status is Status.OK
    assert float(verdict.data_bits) == pytest.approx(expected, abs=1 / GRID, rel=1e-15)
    assert slack is None or most - least < slack * (1 + expected)


@pytest.mark.parametrize(
    ("text", "values", "resolution", "bits"),
    [
        ("bernoulli(1/e)", "0 1 1 0 0", "1", 4.870575),
        ("poisson(3/5)", "0 1 4 30", "1", 141.550294),
        ("normal(0, 1)", "0.1 -1.3 2.0", "0.1", 18.053088),
        ("normal(0, 1)", "38.0 -38.0", "0.1", 2090.983665),
        ("normal(0, 1)", "0.500000000001", "1e-12", 41.369222),
        ("exponential(1/log(2))", "0.0 0.7 12.5", "0.1", 25.776434),
        ("gamma(10000, 1/100)", "99.5 100.0 90.0", "0.1", 91.229179),
        ("student(3, 0, 1)", "0.0 -2.5 1000.0", "0.1", 54.239926),
        ("exp(normal(1, 1/2))", "0.5 2.7 40.0", "0.1", 45.775991),
        ("mix(3/8, normal(54, 6), normal(80, 6))", "43 67 96", "1", 24.745416),
        ("clip(normal(1, 2), 0, 5)", "0 2 5", "1", 8.476320),
        ("round(normal(70, 10), 5)", "65 70 100", "1", 13.559145),
    ],
)
def test_scores_computed_elsewhere(text, values, resolution, bits):
    assert_scores(text, observed(values, resolution), bits, 1e-3)


def test_a_fair_coin_costs_exactly_one_bit_a_flip():
    assert score(parse("bernoulli(1/2)"), Observations((0, 1), (63, 37))).data_bits == 100


def test_every_family_has_a_reference():
    named = [(parse(known.member).primitive, parse(known.probed).primitive) for known in KNOWN]
    assert set(named) == {(family, family) for family in FAMILIES}, "Add it to tests/known_families.py"


def test_a_family_has_a_distribution_function_or_few_enough_values_to_add_up():
    for known in KNOWN:
        assert parse(known.member).primitive.cdf or (known in DISCRETE and known.twin.support()[1] < mp.inf)


@pytest.mark.parametrize("text", TAILS)
@pytest.mark.parametrize(("resolution", "slack"), [("0.1", 1e-4), ("1e-5", 1e-3), ("1e-30", None)])
def test_bulk_far_tails_and_narrow_cells(text, resolution, slack):
    for value in TAILS[text][1].split():
        data = observed(value, resolution)
        assert_scores(text, data, tail_bits(text, data), slack)


@pytest.mark.parametrize("text", MASSES)
@pytest.mark.parametrize("resolution", ["1e-3", "1", "25"])
def test_discrete_families(text, resolution):
    mass, values = MASSES[text]
    last = int(values.split()[-1]) if "e" not in values else mp.inf

    def between(low, high):
        return sum(mass(k) for k in range(max(int(mp.ceil(low)), 0), int(min(mp.ceil(high), last + 1))))

    for value in values.split():
        data = observed(value, resolution)
        assert_scores(text, data, bits_of(data, between), 1e-3)


@pytest.mark.parametrize("text", [*TAILS, *MASSES])
@pytest.mark.parametrize("offset", ["1e9", "-1e18", "1e400"])
def test_an_offset_changes_no_score(text, offset):
    values = [Fraction(value) for value in {**TAILS, **MASSES}[text][1].split()[:2]]
    width = "0.1" if text in TAILS else "1"
    expected = float(score(parse(text), observed(values, width)).data_bits)
    moved = observed([value + Fraction(offset) for value in values], width)
    assert_scores(f"{offset} + {text}", moved, expected, 1e-3 if offset == "1e9" else None)


@pytest.mark.parametrize("name", ["normal", "cauchy", "laplace", "logistic", "gumbel"])
@pytest.mark.parametrize(
    ("centre", "unit"), [("1e9", "1"), ("1e18", "1"), ("0", "1e-400"), ("3e400", "1e400")]
)
def test_location_and_scale_at_any_size(name, centre, unit):
    expected = tail_bits(f"{name}(1, 2)", observed("-2 1 5"))
    data = observed([Fraction(centre) + k * Fraction(unit) for k in (-3, 0, 4)], unit)
    assert_scores(f"{name}({centre}, 2 * {unit})", data, expected)


@pytest.mark.parametrize(("text", "value"), [("exponential(3)", "1e15"), ("log(exponential(1))", "-500")])
def test_tails_where_floats_bound_only_one_side(text, value):
    data = observed(value, "0.1")
    assert_scores(text, data, tail_bits(text, data))


@pytest.mark.parametrize("text", ["student(5/2, 1, 2)", "pareto(3/2, 2)", "exp(normal(0, 1))"])
def test_a_cell_beyond_the_range_of_floats(text):
    data = observed("1e350", "1e340")
    assert_scores(text, data, tail_bits(text, data))


def test_the_fast_machine_rejects_a_light_tail_on_such_a_cell():
    _, least, _ = checked(parse("normal(0, 1)"), observed("0 -1e350"))
    assert least > 1e100


@pytest.mark.parametrize("size", [10**5, 10**9, 10**18])
@pytest.mark.parametrize("deviations", [-20, 0, 1])
def test_large_shapes(size, deviations):
    step = int(size**0.5) // 10

    def integrated(log_density):
        def between(low, high):
            with mp.workdps(50):
                top = log_density(low)
                return mp.exp(top) * mp.quad(lambda x: mp.exp(log_density(x) - top), [low, high])

        return between

    data = observed([size + 10 * step * deviations], step)
    gamma = integrated(lambda x: (size - 1) * mp.log(x) - x - mp.loggamma(size))
    assert_scores(f"gamma({size}, 1)", data, bits_of(data, gamma))

    data = Observations(data.cells, data.counts, Fraction(step, 4 * size))
    beta = integrated(
        lambda x: (size - 1) * mp.log(x) + (3 * size - 1) * mp.log1p(-x) - mp.log(mp.beta(size, 3 * size))
    )
    assert_scores(f"beta({size}, {3 * size})", data, bits_of(data, beta))


def test_wide_cells_of_a_large_count():
    data = observed("1e9", 101)
    expected = bits_of(
        data,
        lambda low, high: sum(
            mp.exp(k * mp.log(10**9) - 10**9 - mp.loggamma(k + 1)) for k in range(int(low) + 1, int(high) + 1)
        ),
    )
    assert_scores("poisson(1e9)", data, expected)
    assert checked(parse("poisson(1e9)"), data)[1] > expected - 0.01


@pytest.mark.parametrize(("value", "weight"), [(0, 1), (1, 2), (2, 4), (3, 8), (4, 16)])
def test_a_cell_that_is_exactly_one_slice_of_a_tilt(value, weight):
    assert_scores(
        "tilt(uniform(-1/2, 9/2), 1, 2, 4, 8, 16)", observed([value]), float(mp.log(31 / weight, 2)), 1e-5
    )


def test_many_cells_of_a_dear_law_fit_in_the_default_budget():
    data = Observations(tuple(range(49_500, 50_500, 2)), (1,) * 500, Fraction(1, 100_000))
    assert checked(parse("beta(9000, 9000)"), data, DEFAULT_STEPS)[0].status is Status.OK


def test_anything_is_uniform_over_labels():
    data = Observations((0, 1, 2, 3), (5, 1, 1, 2), labels=tuple("abcd"))
    assert_scores("anything", data, 18, 1e-5)
