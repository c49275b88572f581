"""`Law` against SciPy, mpmath, derivations and the exact machine."""

import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import known_families
import shortlaw
from law_files import FOLDER
from random_laws import RandomLaws
from shortlaw import InputError, Law, Program, ProgramError
from shortlaw.machine.exact import run

pytestmark = pytest.mark.filterwarnings("error")

inf, nan = math.inf, math.nan
LEVELS = np.array([1e-9, 0.001, 0.13, 0.41, 0.77, 0.999])

CONTINUOUS = {
    **{known.member: known.twin for known in known_families.CONTINUOUS},
    "gamma(1/2, 3)": stats.gamma(0.5, scale=3),
    "beta(2, 1/2)": stats.beta(2, 0.5),
    "exp(normal(1, 1/2))": stats.lognorm(0.5, scale=math.e),
    "1 / gamma(6, 1)": stats.invgamma(6),
    "sqrt(exponential(2))": stats.rayleigh(),
    "log(gamma(3, 1))": stats.loggamma(3),
    "-gumbel(0, 1)": stats.gumbel_l(),
    "10 ^ uniform(0, 2)": stats.loguniform(1, 100),
    "truncate(normal(0, 1), -1, 2)": stats.truncnorm(-1, 2),
    "largest(3, uniform(0, 1))": stats.beta(3, 1),
    "smallest(4, exponential(1))": stats.expon(scale=0.25),
    "(1 - cos(uniform(0, pi))) / 2": stats.beta(0.5, 0.5),
    "tilt(uniform(0, 3), 1, 4, 2)": stats.rv_histogram(([1, 4, 2], [0, 1, 2, 3]))(),
    "abs(uniform(-7, -6)) % 2": stats.uniform(),
}
DISCRETE = {
    **{known.member: known.twin for known in known_families.DISCRETE},
    "round(uniform(-1/2, 11/2), 1)": stats.randint(0, 6),
    "round(exponential(2) - 1/2, 1)": stats.planck(0.5),
    "smallest(2, geometric(1/2))": stats.geom(0.75, loc=-1),
    "20 - binomial(20, 0.3)": stats.binom(20, 0.7),
    "let f(k) = mix(1/3, exactly(k), f(k + 1)) in f(1)": stats.geom(1 / 3),
    "let f(n, A) = if n == 0 then A else f(n - 1, mix(1/2, A, 1 + A)) in f(30, exactly(0))": stats.binom(
        30, 0.5
    ),
}


def agree(law, other, names, x):
    for name in names.split():
        assert_allclose(getattr(law, name)(x), getattr(other, name)(x), rtol=1e-9, atol=1e-14, err_msg=name)


@pytest.mark.parametrize("source", CONTINUOUS)
def test_densities_match_scipy(source):
    law, other = Law(source), CONTINUOUS[source]
    x = other.ppf(LEVELS[1:])
    agree(law, other, "pdf logpdf cdf logcdf sf logsf", x)
    agree(law, other, "ppf isf", LEVELS[1:])
    assert_allclose(law.support(), other.support())
    assert_allclose(law.stats("mvsk"), other.stats("mvsk"), rtol=1e-9, atol=1e-11)
    assert not law.pmf(x).any()


@pytest.mark.parametrize("source", DISCRETE)
def test_masses_match_scipy(source):
    law, other = Law(source), DISCRETE[source]
    x = np.arange(-2, 14, 0.5)
    agree(law, other, "pmf", x)
    agree(law, other, "cdf sf", np.floor(x))
    assert_array_equal(law.cdf(x), law.cdf(np.floor(x)))
    assert_array_equal(law.ppf(LEVELS), other.ppf(LEVELS))
    assert law.support() == other.support()
    assert_allclose(law.stats("mvsk"), other.stats("mvsk"), rtol=1e-9, atol=1e-11)
    assert_allclose(law.expect(lambda k: k * k), other.moment(2), rtol=1e-10)
    assert not law.pdf(x).any()


@pytest.mark.parametrize(
    "name", ["pdf", "logpdf", "pmf", "logpmf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"]
)
def test_shapes_and_nan(name):
    method = getattr(Law("mix(1/3, poisson(2), normal(0, 1))"), name)
    assert isinstance(method(0.5), float)
    assert method([]).shape == (0,)
    assert_array_equal(np.isnan(method([[0.5, nan, 1]])), [[False, True, False]])


def test_the_ends_of_the_line_and_of_the_levels():
    law = Law("mix(1/2, poisson(2), gamma(2, 1))")
    assert_array_equal(law.cdf([-inf, inf]), [0, 1])
    assert_array_equal(law.sf([-inf, inf]), [1, 0])
    assert_array_equal(law.pdf([-inf, inf]) + law.pmf([-inf, inf]) + law.cell_probability([-inf, inf], 1), 0)
    assert_array_equal(law.ppf([-0.1, 0, 1, 1.1]), [nan, 0, inf, nan])
    assert Law("uniform(0.1, 0.3)").pdf([0.1, 0.3]) == pytest.approx(5)
    assert Law("sqrt(gamma(1/2, 2))").pdf(0) == pytest.approx(stats.halfnorm.pdf(0))
    assert Law("sqrt(exponential(2))").pdf(0) == Law("exp(normal(0, 1))").pdf(0) == 0
    assert Law("normal(0, 1)").median() == 0


def test_a_law_with_atoms_and_a_density():
    law, normal = Law("clip(normal(0, 1), -1, 2)"), stats.norm()
    assert_allclose(law.pmf([-1, 0, 2]), [normal.cdf(-1), 0, normal.sf(2)])
    assert_allclose(law.pdf([-2, 0.5]), [0, normal.pdf(0.5)])
    assert_allclose(law.cdf([-1.001, -1, 1, 2]), [0, normal.cdf(-1), normal.cdf(1), 1])
    assert_array_equal(law.ppf([0.01, normal.cdf(-1), 0.99]), [-1, -1, 2])
    assert law.mean() == pytest.approx(
        2 * normal.sf(2) - normal.cdf(-1) + normal.pdf(1) - normal.pdf(2), 1e-12
    )


@pytest.mark.parametrize(
    ("source", "atom"),
    [
        ("0.1 * poisson(9)", lambda k: Fraction(k, 10)),
        ("1e9 + poisson(9) / 60", lambda k: 10**9 + Fraction(k, 60)),
        ("1e-12 * poisson(9)", lambda k: Fraction(k, 10**12)),
        ("0.7 - 0.1 * poisson(9)", lambda k: Fraction(7 - k, 10)),
        ("1 / (1 + poisson(9))", lambda k: Fraction(1, 1 + k)),
        ("pi * poisson(9)", lambda k: mpmath.pi * k),
        ("exp(poisson(9) / 3)", lambda k: mpmath.exp(mpmath.mpf(k) / 3)),
        ("sqrt(poisson(9))", mpmath.sqrt),
    ],
)
def test_the_nearest_float_hits_an_atom(source, atom):
    law = Law(source)
    with mpmath.workdps(40):
        x = np.array([float(atom(k)) for k in range(30)])
    assert_allclose(law.pmf(x), stats.poisson.pmf(range(30), 9), rtol=1e-12)
    assert_allclose(law.cdf(x) - law.cdf(np.nextafter(x, -inf)), law.pmf(x), atol=1e-14)
    assert not law.pmf(np.nextafter(x, inf)).any()
    assert_array_equal(law.ppf(law.cdf(x)), x)
    assert_array_equal(law.isf(law.sf(x)), x)


def test_atoms_on_edges():
    assert_allclose(Law("round(0.05 * categorical(1, 2, 3, 4), 0.1)").pmf([0, 0.1, 0.2]), [0.1, 0.5, 0.4])
    assert_allclose(Law("round(-binomial(2, 1/2), 2)").pmf([-2, 0]), [0.25, 0.75])
    assert_allclose(Law("truncate(0.1 * geometric(1/2), 0.3, 0.4)").pmf([0.3, 0.4]), [2 / 3, 1 / 3])
    assert_allclose(Law("tilt(categorical(1, 1, 1), 1, 0, 3)").pmf([0, 1, 2]), [0.25, 0, 0.75])
    assert_allclose(Law("log(clip(poisson(1) - 1, 1, 2))").pmf(0), stats.poisson.cdf(2, 1))


def test_quantiles_stop_at_the_start_of_a_flat_stretch():
    assert Law("mix(1/2, uniform(-2, -1), uniform(1, 2))").median() == -1
    assert_array_equal(Law("categorical(1, 1, 0, 1, 1)").ppf([0.25, 0.5, 0.51, 0.75]), [0, 1, 3, 3])


@pytest.mark.parametrize(
    ("source", "ends"),
    [
        ("truncate(poisson(3), 1/2, 7/2)", (1, 3)),
        ("categorical(0, 1, 1, 0)", (1, 2)),
        ("tilt(uniform(0, 4), 0, 1, 1, 0)", (1, 3)),
        ("binomial(5, 1)", (5, 5)),
        ("1 / truncate(normal(0, 1), 0, 2)", (0.5, inf)),
    ],
)
def test_support(source, ends):
    assert Law(source).support() == pytest.approx(ends, rel=1e-14)


def test_many_quantiles_at_once():
    q = np.random.default_rng(0).random(20_000)
    assert_allclose(Law("gamma(3, 2)").ppf(q), stats.gamma.ppf(q, 3, scale=2), rtol=1e-12)
    assert_array_equal(Law("poisson(40)").ppf(q), stats.poisson.ppf(q, 40))


@pytest.mark.parametrize(
    ("source", "x", "tail"),
    [
        ("normal(0, 1)", 1e3, lambda x: mpmath.ncdf(-x)),
        ("gamma(5/2, 1)", 5e3, lambda x: mpmath.gammainc(2.5, x, regularized=True)),
        ("poisson(3)", 900, lambda x: mpmath.gammainc(x + 1, 0, 3, regularized=True)),
        (
            "student(3, 0, 1)",
            1e200,
            lambda x: mpmath.betainc(1.5, 0.5, 0, 3 / (3 + x * x), regularized=True) / 2,
        ),
        ("binomial(5000, 1/2)", 4998, lambda x: 5001 / mpmath.mpf(2) ** 5000),
        ("zipf(3)", 1e200, lambda x: 1 / (2 * x * x * mpmath.zeta(3))),
        ("largest(5, normal(0, 1))", 50, lambda x: 5 * mpmath.ncdf(-x)),
        ("tilt(normal(0, 1), 3, 1)", 50, lambda x: mpmath.ncdf(-x) / 2),
        ("truncate(normal(0, 1), 100, 200)", 101, lambda x: mpmath.ncdf(-x) / mpmath.ncdf(-100)),
        ("log(pareto(2, 3))", 5000, lambda x: 9 * mpmath.exp(-2 * x)),
        ("-log(gamma(2, 1))", 5000, lambda x: mpmath.exp(-2 * x) / 2),
        ("log(uniform(0, 1))", -1e-30, lambda x: -x),
        ("anything", 1e300, lambda x: 3 * mpmath.acot(mpmath.log(x)) / (8 * mpmath.pi)),
    ],
)
def test_far_tails(source, x, tail):
    with mpmath.workdps(40):
        assert Law(source).logsf(x) == pytest.approx(float(mpmath.log(tail(mpmath.mpf(x)))), rel=1e-11)


def test_far_densities_and_quantiles():
    assert Law("log(gamma(2, 1))").logpdf(-5000) == pytest.approx(-10_000, 1e-14)
    assert Law("cauchy(0, 1)").logpdf(1e200) == pytest.approx(-math.log(math.pi) - 400 * math.log(10))
    assert Law("normal(0, 1)").logcdf(20) == pytest.approx(stats.norm.logcdf(20), rel=1e-12, abs=0)
    assert Law("normal(0, 1)").isf(1e-300) == pytest.approx(stats.norm.isf(1e-300), rel=1e-14)
    assert Law("poisson(1e12)").pmf(1e12) == pytest.approx((2e12 * math.pi) ** -0.5, rel=1e-12, abs=0)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (0, 1e12), (1e9, 1), (0, 1e-100)])
@pytest.mark.parametrize(
    "source", ["mix(1/3, laplace(0.1, 1), gamma(2, 1))", "clip(normal(0, 1), -0.3, 0.7)"]
)
def test_units_and_offsets(source, offset, scale):
    plain, moved = Law(source), Law(f"{offset} + {scale} * {source}")
    z = np.array([-0.25, 0.125, 0.5])
    assert_allclose(moved.pdf(offset + scale * z) * scale, plain.pdf(z), rtol=1e-12)
    assert_allclose(moved.cdf(offset + scale * z), plain.cdf(z), rtol=1e-12)
    assert_allclose(moved.ppf(LEVELS), offset + scale * plain.ppf(LEVELS), rtol=1e-11)
    assert_allclose(moved.std(), scale * plain.std(), rtol=1e-11)
    assert_allclose(moved.stats("sk"), plain.stats("sk"), rtol=1e-10)


@pytest.mark.parametrize(
    ("source", "values", "resolution"),
    [
        ("normal(1e9, 1)", [1e9 + 0.01, 1e9 - 2.37], "0.01"),
        ("normal(0, 1)", [0.3, -7.1, 40.0], "1e-20"),
        ("0.05 * poisson(3)", [0.05, 0.15, 0.25], "0.1"),
        ("9007199254740993 + binomial(3, 1/3)", [9007199254740993, 9007199254740994], "1"),
        ("let A = normal(70, 10) in mix(1/3, round(A, 5), A)", [65, 66.2], "0.1"),
        ("normal(-1, 7) ^ 7", [-23873, -10265], "1"),
        ("anything", [0, -3.5, 1e40], "0.1"),
        ("largest(3, clip(-poisson(2), -3, 1))", [-3, -1, 0], "2"),
    ],
)
def test_cells_cost_what_the_exact_machine_charges(source, values, resolution):
    bits = -Law(source).log_cell_probability(values, resolution).sum() / math.log(2)
    assert bits == pytest.approx(
        float(shortlaw.score(source, values, resolution=resolution).data_bits), abs=1e-6
    )


@pytest.mark.parametrize("source", ["mix(1/3, normal(0, 1), gamma(3, 2))", "largest(3, cauchy(0, 1))"])
def test_draws_and_scipy_functions(source):
    law = Law(source)
    x = law.rvs(2000, random_state=1)
    assert stats.kstest(x, law.cdf).pvalue > 0.001
    assert_allclose(np.median(stats.probplot(x, dist=law)[0], axis=1), law.median(), rtol=0.1)
    assert_array_equal(x, law.rvs(2000, np.random.default_rng(1)))
    assert law.rvs((2, 3), np.random.RandomState(0)).shape == (2, 3)
    assert isinstance(law.rvs(), float)
    assert_allclose(law.cdf(law.interval(0.9)), [0.05, 0.95])


def test_draws_land_on_atoms():
    law = Law("round(normal(3, 1), 1/60)")
    assert law.pmf(law.rvs(500, 0)).all()


@pytest.mark.parametrize("seed", range(25))
def test_random_programs_against_the_exact_machine(seed):
    source, program, data = RandomLaws(seed).case(3)
    verdict = run.score(program, data)
    if verdict.status == "invalid":
        with pytest.raises(ProgramError, match="invalid"):
            Law(source)
        return
    law, x = Law(source), [float(cell * data.resolution) for cell in data.cells]
    bits = -law.log_cell_probability(x, data.resolution) @ data.counts / math.log(2)
    assert bits == pytest.approx(verdict.lower_bits, rel=1e-9, abs=2e-6)
    points = law.ppf(LEVELS)
    assert (law.cdf(points) >= LEVELS - 1e-11).all()
    assert (law.cdf(np.nextafter(points, -inf)) <= LEVELS + 1e-11).all()


def test_a_far_part_of_an_endless_mixture():
    law = Law("let f(k) = mix(1/2, exactly(k), f(k + 1)) in truncate(f(0), 500, 501)")
    assert law.support() == (500, 501)
    assert law.mean() == pytest.approx(500 + 1 / 3, 1e-14)


def test_labels():
    law = Law("mix(1/2, exactly(1), anything)", labels=("a", "b", "c", "d"))
    assert_allclose(law.pmf([0, 1, 4]), [1 / 8, 5 / 8, 0])
    assert_allclose(law.pmf(["a", "b"]), [1 / 8, 5 / 8])
    assert set(law.rvs(200, 0)) == {0, 1, 2, 3}
    assert pickle.loads(pickle.dumps(law)).pmf("b") == law.pmf(1)
    with pytest.raises(InputError, match="'z' is not one"):
        law.pmf("z")


def test_ways_to_make_and_show_one():
    law = Law(FOLDER / "standard-normal.law")
    assert law == Program.of("normal(0, 1)").law == pickle.loads(pickle.dumps(law))
    assert repr(law) == "Law('normal(0, 1)')"
    assert law.formula == law.program.formula
    assert law.latex in law._repr_latex_()


def test_an_endless_mixture_without_a_mean():
    law = Law(FOLDER / "st-petersburg.law")
    assert law.pmf(2.0**40) == pytest.approx(2.0**-40, abs=0)
    assert law.support() == (2, inf)
    assert law._repr_latex_() is None
    with pytest.raises(ProgramError, match="may not exist"):
        law.mean()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("normal(0, -1)", "invalid"),
        ("1 / normal(0, 1)", "invalid"),
        ("mix(1e-9, log(poisson(2)), normal(0, 1))", "invalid"),
        ("if sin(1) ^ 2 + cos(1) ^ 2 == 1 then exactly(0) else exactly(1)", "not settled"),
        ("normal(0, 1e400)", "range of floats"),
    ],
)
def test_programs_without_a_law(source, message):
    with pytest.raises(ProgramError, match=message):
        Law(source)


@pytest.mark.parametrize(
    "call",
    [
        lambda law: law.cdf("many"),
        lambda law: law.moment(-1),
        lambda law: law.stats("x"),
        lambda law: law.interval(2),
        lambda law: law.rvs(-1),
        lambda law: law.cell_probability(1, 0),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(InputError):
        call(Law("normal(0, 1)"))
