"""The default resolution, for numbers as they are typed and as programs print them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

import shortlaw
from shortlaw.data.values import observe

AWKWARD = Path(__file__).parents[1] / "awkward"


def draws(mean: float = 0.0, sd: float = 1.0, n: int = 500) -> NDArray[np.float64]:
    return np.random.default_rng(0).normal(mean, sd, n)


@pytest.mark.parametrize(
    ("typed", "resolution"),
    [
        ("3.6 3.333", "0.001"),
        ("780 800 960", "1"),
        ("38.0 -38.0", "0.1"),
        ("2.50 3", "0.01"),
        ("306.0 455.0 1010.0 210.0 883.0 1022.0", "1"),
        ("10.0 20.0 10.0 30.0 20.0 10.0", "1"),
        ("3.600000 1.800000 3.333000 2.283000 4.533000 2.883000", "0.001"),
        ("5.0 5.0 5.0 5.0 5.0 5.0", "0.1"),
        ("0 0", "1"),
        ("0.00 1 2", "0.01"),
        ("0.500000000001", "0.000000000001"),
        ("1.5e-9 2.25e-9", "0.00000000001"),
        ("0 3.6e12 1.85e12", "10000000000"),
        ("0.005 3.5 465 6654", "0.001"),
        ("0.5 1.5 2.5 12 15 25 33 47", "0.1"),
        ("0.123456 0.654321 -9999", "0.000001"),
        ("0.1 0.30000000000000004", "0.1"),
        ("1.23457 12.3457 0.123457 123.457", "0.001"),
        ("1700000000.123456 1800000000.654321", "0.000001"),
        ("1.000000000000000001 1.000000000000000002", "0.000000000000000001"),
        ("9007199254740992.0 9007199254740994.0", "1"),
    ],
)
def test_typed_numbers(typed: str, resolution: str) -> None:
    assert observe(typed.split()).resolution_text == resolution


@pytest.mark.parametrize("form", ["%r", "%.17g", "%.18e", "%.15g", "%.15f"])
def test_raw_floats_get_a_billionth_of_their_spread(form: str) -> None:
    values = [form % x for x in draws(sd=2).tolist()]  # they span about 14
    assert observe(values).resolution_text == "0.00000001"


@pytest.mark.parametrize(("form", "resolution"), [("%g", "0.0001"), ("%.4g", "0.01"), ("%.2e", "0.1")])
def test_significant_digits_stop_where_the_largest_value_does(form: str, resolution: str) -> None:
    values = [form % x for x in draws(sd=10)]  # the largest has two digits before the point
    assert observe(values).resolution_text == resolution


@pytest.mark.parametrize("form", ["%.17g", "%.18e"])
def test_short_decimals_printed_in_full(form: str) -> None:
    observations = observe([form % x for x in (0.0, 3.6, 3.333, 79.0)])
    assert (observations.cells, observations.moved) == ((0, 3333, 3600, 79000), 0)


@pytest.mark.parametrize("places", range(9))
def test_rounded_floats_keep_their_places(places: int) -> None:
    observations = observe(np.exp(draws(sd=2)).round(places))
    assert (observations.resolution * 10**places, observations.moved) == (1, 0)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("scale", [1e-12, 1e12, 1e30])
@pytest.mark.parametrize("places", [0, 3, None])
def test_a_change_of_unit_keeps_the_cells(places: int | None, scale: float, as_text: bool) -> None:
    values = draws(sd=20) if places is None else draws(sd=20).round(places)
    scaled = (values * scale).tolist()
    assert observe(list(map(repr, scaled)) if as_text else scaled).cells == observe(values).cells


def test_a_large_offset() -> None:
    assert observe(1e9 + draws().round(2)).resolution_text == "0.01"
    assert observe(1e9 + draws()).resolution_text == "0.000001"


def test_atoms_among_raw_floats() -> None:
    values = [f"{x:.17g}" for x in draws(1, 2).clip(0, 5)]
    observations = observe(values)
    assert observations.resolution_text == "0.00000001"
    assert (observations.cells[0], observations.counts[0]) == (0, values.count("0"))
    assert (observations.cells[-1], observations.counts[-1]) == (5 * 10**8, values.count("5"))


def test_differences_of_short_decimals() -> None:
    assert observe([1000.1 - 1000, 1000.3 - 1000, 1002.7 - 1000]).cells == (1, 3, 27)


def test_single_precision() -> None:
    assert observe(np.array([3.6, 3.333], dtype=np.float32)).cells == (3333, 3600)
    assert observe(draws(50, 3).astype(np.float32)).resolution_text == "0.00001"


def printed(form: str, values: NDArray[np.float64] | list[float]) -> list[str]:
    return [form % x for x in np.asarray(values, float).tolist()]


@pytest.mark.parametrize("form", ["%r", "%.6g", "%.3e", "%.2f"])
@pytest.mark.parametrize(
    "others",
    [[9.969209968386869e36], [1e12], [999999], [-9999], [1e-300], [9.97e36] * 900, [1e20, -1e20, 999999]],
)
def test_a_few_values_leave_the_resolution_of_the_rest(form: str, others: list[float]) -> None:
    values = draws(10, 2, 300)
    alone, beside = (observe(printed(form, one)) for one in (values, [*values, *others]))
    assert beside.resolution == alone.resolution
    assert set(alone.cells) < set(beside.cells)


def test_a_fill_value_in_single_precision_and_among_counts() -> None:
    assert observe(np.array([*draws(50, 3), 9.97e36], np.float32)).resolution_text == "0.00001"
    assert observe([0.0, 1.0] * 50 + [9.969209968386869e36]).cells[:2] == (0, 1)


def test_an_imputed_mean_among_typed_values() -> None:
    values = draws(10, 2).round(1)
    observations = observe([*values, values.mean() / 3 * 2.9])
    assert (observations.resolution_text, observations.moved) == ("0.1", 1)


@pytest.mark.parametrize("form", ["%r", "%.6g", "%.3e"])
@pytest.mark.parametrize(
    "values",
    [
        np.exp(np.linspace(0, 60, 80)),
        np.exp(np.linspace(0, -60, 12)),
        np.exp(draws(sd=8)),
        [*draws(10, 2, 3), 9.97e36],
        [*draws(10, 2), *draws(5e12, 1e12, 30)],
    ],
)
def test_small_values_keep_their_digits_beside_large_ones(form: str, values: list[float]) -> None:
    texts = printed(form, values)
    observations = observe(texts)
    assert (len(observations.cells), observations.moved) == (len(set(texts)), 0)


def test_the_law_beside_a_fill_value_is_found() -> None:
    data = shortlaw.read(AWKWARD / "fill-value.csv")
    values = np.loadtxt(AWKWARD / "fill-value.csv", skiprows=1)
    rest = values[values < 1e30]
    law = shortlaw.discover(data, effort=0.1, workers=1).fitted.law
    assert len(data.cells) == 301
    assert law.cdf(rest.mean() + rest.std() * np.array([-1, 0, 1])) == pytest.approx(
        [0.16, 0.5, 0.84], abs=0.02
    )


def test_a_curve_over_many_decades_is_no_count() -> None:
    data = shortlaw.read(AWKWARD / "wide-range.csv", column="y", given="x")
    assert data.moved == 0 and min(data.cells) > 0
    assert shortlaw.score("poisson(exp(x))", data).status == "impossible"


def test_a_number_format_is_not_taken_for_heaping() -> None:
    result = shortlaw.discover(printed("%.6g", np.exp(draws(sd=3))), effort=0.05, workers=1)
    assert str(result.program).startswith("exp(normal(")
