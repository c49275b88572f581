"""The default resolution, for numbers as they are typed and as programs print them."""

import numpy as np
import pytest
from numpy.typing import NDArray

from shortlaw.data.values import observe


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
