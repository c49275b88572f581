from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlaw.data.decimals import decimal_text, parse_resolution
from shortlaw.errors import DataError


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(0), "0"),
        (Fraction(1200), "1200"),
        (Fraction(-1, 40), "-0.025"),
        (Fraction(1, 10**12), "0.000000000001"),
        (Fraction(2**54 + 3, 2), "9007199254740993.5"),
    ],
)
def test_decimal_text(value: Fraction, text: str) -> None:
    assert decimal_text(value) == text


@settings(derandomize=True, database=None)
@given(st.integers(), st.integers(0, 200), st.integers(0, 200))
def test_decimal_text_reads_back(numerator: int, twos: int, fives: int) -> None:
    value = Fraction(numerator, 2**twos * 5**fives)
    assert Fraction(decimal_text(value)) == value


def test_a_third_has_no_decimal_text() -> None:
    with pytest.raises(ValueError, match="no finite decimal"):
        decimal_text(Fraction(1, 3))


@pytest.mark.parametrize(
    "resolution", ["0.3", " 3e-1 ", ".30", 0.3, 0.1 + 0.2, np.float32(0.3), Decimal("0.3"), Fraction(3, 10)]
)
def test_a_resolution_is_exact(resolution: Any) -> None:
    assert parse_resolution(resolution) == Fraction(3, 10)


@pytest.mark.parametrize(
    "resolution",
    [0, -1, "", "fine", "1/3", "inf", float("nan"), Fraction(1, 3), True, "1e-999999999", "1" * 5000],
    ids=lambda value: str(value)[:12],
)
def test_a_resolution_must_be_a_positive_decimal(resolution: Any) -> None:
    with pytest.raises(DataError, match="resolution"):
        parse_resolution(resolution)
