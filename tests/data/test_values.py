import math
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.errors import DataError

BIG = 2**53 + 1


@pytest.mark.parametrize(
    "values",
    [
        [1, 0, 1],
        (1.0, -0.0, 1),
        iter([1, 0, 1]),
        [True, False, True],
        np.array([True, False, True]),
        np.array([[1], [0], [1]], dtype=np.uint8),
        np.array(["1", "0", "1"]),
        np.array([b"1", b"0", b"1"]),
        np.array([1, 0, 1], dtype=np.float16),
        [Fraction(1), Decimal(0), np.int64(1)],
        pd.Series([1, 0, 1], index=[7, 8, 9]),
        pd.Series([1, 0, 1], dtype="category"),
        pd.Index([1, 0, 1]),
    ],
)
def test_containers(values: Any) -> None:
    assert observe(values) == Observations((0, 1), (1, 2))


@pytest.mark.parametrize(
    "values",
    [
        [1.5, None, math.nan, 2.5],
        ["1.5", "", "NA", 2.5],
        [Fraction(3, 2), pd.NA, Decimal("nan"), Decimal("2.5")],
        np.ma.array([1.5, 7, np.inf, 2.5], mask=[False, True, True, False]),
        pd.Series([1.5, None, None, 2.5], dtype="Float32"),
        pd.Series(["1.5", None, None, "2.5"]),
    ],
)
def test_missing_values(values: Any) -> None:
    assert observe(values) == Observations((15, 25), (1, 1), Fraction(1, 10), dropped=2)


@pytest.mark.parametrize(
    "values",
    [
        [BIG, BIG + 1, None],
        [str(BIG), BIG + 1],
        np.array([BIG, BIG + 1]),
        np.ma.array([BIG, BIG + 1, 0], mask=[False, False, True]),
        pd.Series([BIG, BIG + 1, None], dtype="Int64"),
        range(BIG, BIG + 2),
    ],
)
def test_large_integers_stay_exact(values: Any) -> None:
    assert observe(values).cells == (BIG, BIG + 1)


def test_an_edge_belongs_to_the_cell_above() -> None:
    observations = observe([0.15, -0.15, 0.3, 0.7 / 2, 1.15 * 3], resolution=0.1)
    assert (observations.cells, observations.moved) == ((-1, 2, 3, 4, 35), 4)


@settings(derandomize=True, database=None)
@given(
    st.lists(st.fractions(-100, 100, max_denominator=40), min_size=1),
    st.sampled_from(["0.1", "0.25", "1", "30"]),
)
def test_cells_follow_the_definition(values: Any, resolution: Any) -> None:
    w = Fraction(resolution)
    observations = observe(values, resolution=resolution)
    expected = Counter(math.floor(v / w + Fraction(1, 2)) for v in values)
    assert list(zip(observations.cells, observations.counts, strict=True)) == sorted(expected.items())
    assert observations.moved == sum(v % w != 0 for v in values)


def test_endless_fractions_count_as_raw_floats() -> None:
    assert observe([Fraction(1, 3), Fraction(4, 3)]).cells == (333333333, 1333333333)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series])
def test_counts(kind: Callable[..., Any]) -> None:
    observations = observe(kind([2, 0.5, 1, 2, math.nan]), counts=kind([3e9, 0, 4, 1, 6]))
    assert observations == Observations((1, 2), (4, 3_000_000_001), dropped=6)


def test_labels_are_numbered_by_code_point() -> None:
    observations = observe(["b", "é", "Z", " b", None, "e\u0301", "None"])
    assert observations == Observations((0, 1, 2, 3), (1, 1, 2, 2), labels=("None", "Z", "b", "é"), dropped=1)
    assert observations.resolution_text is None


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["1st", "2nd", "3rd"], ["18-24", "25-34", "35-44"]])
def test_labels_that_look_like_something_else(labels: list[str]) -> None:
    assert observe(labels).labels == tuple(labels)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame])
def test_frames(frame: Callable[..., Any]) -> None:
    table = frame({"name": ["a", "b"], "Deaths": [0, 1], "years": [109, 65]})
    expected = Observations((0, 1), (109, 65), column="Deaths")
    assert observe(table, count="years") == observe(table, column="deaths", count="years") == expected
    with pytest.raises(DataError, match=r"column=.*'name', 'Deaths', 'years'"):
        observe(table)


def test_observations_pass_through() -> None:
    observations = observe([1, 2])
    assert observe(observations) is observations


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "no observations"),
        ([None, math.nan], {}, "every value is missing"),
        ([1, 2, "3O", 4], {}, "Row 3 holds '3O'"),
        ([1, "\x1b[2J"], {}, r"Row 2 holds '\\x1b\[2J'"),
        ([1.0, math.inf], {}, "Row 2 is infinite"),
        ([1, Decimal("-inf")], {}, "Row 2 is infinite"),
        ([Decimal("1e999999999")], {}, "out of range"),
        ([10**5000], {}, "out of range"),
        ([1j], {}, "complex"),
        ([[1, 2], [3, 4]], {}, "list"),
        (np.eye(2), {}, "shape"),
        (np.array([1, 2], dtype="timedelta64[M]"), {}, "no fixed length"),
        ("data.csv", {}, "not one str"),
        (7, {}, "not one int"),
        (["Red", "red", "blue"], {}, "'Red' and 'red'"),
        (["5 kg", "7.5kg", "8kg"], {}, "unit"),
        ([f"name{i}" for i in range(10_001)], {}, "10,000 different labels"),
        (["a", "b"], {"resolution": 0.1}, "no resolution"),
        ([1, 2], {"counts": [1]}, "2 values but 1 counts"),
        ([1, 2], {"counts": [1, -1]}, "Row 2 of the counts"),
        ([1, 2], {"counts": [1.5, 1]}, "whole number"),
        ([1, 2], {"counts": [0, 0]}, "no observations"),
        ([1, 2], {"counts": [10**18, 1]}, "limit"),
        ([1, 2], {"column": "x"}, "frame"),
        (Observations((1,), (1,)), {"resolution": 2}, "already in cells"),
    ],
)
def test_refusals(values: Any, options: dict[str, Any], message: str) -> None:
    with pytest.raises(DataError, match=message):
        observe(values, **options)


def test_heavy_packages_are_not_imported() -> None:
    script = (
        "import sys, shortlaw.data.files; from shortlaw.data.values import observe; observe([1.5, 'NA']);"
        "assert not {'pyarrow', 'pandas', 'chardet'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
