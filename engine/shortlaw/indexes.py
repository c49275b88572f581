"""Refuses to pair pandas series whose rows stand for different things."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from shortlaw.errors import DataError


def check_indexes(columns: Mapping[str, object]) -> None:
    """Items are paired by position, so pandas series must agree on what each position stands for."""
    found: dict[str, Any] = {name: getattr(column, "index", None) for name, column in columns.items()}
    indexed = [(name, index) for name, index in found.items() if hasattr(index, "equals")]
    for (first, one), (second, other) in pairwise(indexed):
        if not one.equals(other):
            raise DataError(
                f"The pandas indexes of {first} and {second} differ. Align them, as by b.loc[a.index]; "
                "or, to pair them by position, reset both indexes."
            )
