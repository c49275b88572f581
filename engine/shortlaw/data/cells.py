"""From a typed column to cells, or to an input."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from typing import Any

import numpy as np

from shortlaw.data.columns import Column, Marks, in_use, totals
from shortlaw.data.decimals import Number, Precision, Value, float_number, number_value, without_float_noise
from shortlaw.data.observations import Observations
from shortlaw.data.resolution import default_resolution
from shortlaw.data.rows import Input, Places, Rows
from shortlaw.data.spellings import TRUTHS
from shortlaw.errors import DataError

_TOO_MANY_FOR_CHANCE = 6
"""So many measured values all end in 0 once in a million times."""


def in_cells(
    column: Column,
    kept: Marks,
    resolution: Fraction | None = None,
    repeats: Places | None = None,
    are_levels: bool = False,
) -> Observations:
    """The observations in some rows, at least one, that are no gaps. `repeats` counts each of those."""
    values, codes = in_use(column.values, column.raw.codes[kept])
    labels, moved = None, 0
    if isinstance(values[0], str):
        if resolution not in (None, 1):
            start = column.raw.locate({column.raw.items[column.raw.codes[kept.argmax()]]})
            raise DataError(f"{start}: the column holds labels, and labels have no resolution.")
        names, places = _ranked(values)
        # True is 1 even where no row is false.
        labels, first = (TRUTHS, 1) if names == ["true"] and not are_levels else (tuple(names), 0)
        cells, resolution = list(range(first, len(labels))), Fraction(1)
    else:
        each = totals(codes, len(values), repeats)
        resolution, cell_of, off_centre = _placed(values, each, resolution, column.raw.precision)
        cells, places = _ranked(cell_of)
        moved = sum(compress(each, off_centre))
    rows = Rows(places[codes], repeats)
    counts = tuple(totals(rows.places, len(cells), repeats))
    return Observations(tuple(cells), counts, resolution, labels, column.name, moved=moved, rows=rows)


def as_input(column: Column, kept: Marks | None = None, are_levels: bool = False) -> Input:
    """In all rows, or in those that are kept. It has only the values of those rows."""
    # Noise is judged on the whole column, as it is when `decode` reads the inputs alone.
    codes = column.raw.codes if kept is None else column.raw.codes[kept]
    items, codes = in_use(without_float_noise(column.values), codes)
    known, labels = [item for item in items if item is not None], None
    if not are_levels and all(item in TRUTHS for item in known):
        known = [(TRUTHS.index(item), 0) for item in known]
    if known and isinstance(known[0], str):
        names, ranks = _ranked(known)
        labels, values = tuple(names), tuple(map(Fraction, range(len(names))))
    else:
        values, ranks = _ranked_numbers(known)
    places = np.full(len(items), len(values))
    places[np.array([item is not None for item in items], bool)] = ranks
    return Input(column.name or "", values, places[codes], labels, column.moments is not None)


def check_size(n: int, dropped: int) -> None:
    if n == 0:
        cause = (
            f"every value is missing ({dropped} in all)" if dropped else "it is empty, or every count is 0"
        )
        raise DataError(f"The data has no observations: {cause}.")


def _placed(
    values: Sequence[Value], counts: Sequence[int], resolution: Fraction | None, precision: Precision
) -> tuple[Fraction, list[int], list[bool]]:
    """The resolution, the cell of each value, and whether the value is off that cell's centre.

    `counts` says how many observations have each value.
    """
    values = without_float_noise(values)
    if resolution is not None:
        return resolution, *_cells(values, resolution)
    resolution = default_resolution(
        [v if isinstance(v, tuple) else _nearest_float(v) for v in values], counts, precision
    )
    cells, off_centre = _cells(values, resolution)
    if sum(counts) >= _TOO_MANY_FOR_CHANCE and not any(off_centre) and min(cells) < max(cells):
        # Zeros that end every value come from its format: pandas writes 306.0 in a column that has a gap.
        while resolution < 1 and not any(cell % 10 for cell in cells):
            resolution, cells = 10 * resolution, [cell // 10 for cell in cells]
    return resolution, cells, off_centre


def _cells(values: Sequence[Value], resolution: Fraction) -> tuple[list[int], list[bool]]:
    ratios: dict[int, tuple[int, int]] = {}
    cells, off_centre = [], []
    for value in values:
        if isinstance(value, tuple):
            m, e = value
            if e not in ratios:
                ratios[e] = (Fraction(10) ** e / resolution).as_integer_ratio()
            above, below = ratios[e]
            above *= m
        else:
            above, below = (value / resolution).as_integer_ratio()
        cell, rest = (above, 1) if below == 1 else divmod(2 * above + below, 2 * below)
        cells.append(cell)
        off_centre.append(rest != below)
    return cells, off_centre


def _nearest_float(value: Fraction) -> Number:
    try:
        return float_number(repr(float(value)))
    except OverflowError:
        return round(value), 0


def _ranked_numbers(values: Sequence[Value]) -> tuple[tuple[Fraction, ...], Places]:
    # In units of the finest place the values are whole, and whole numbers sort far faster than fractions.
    finest = min((value[1] for value in values if isinstance(value, tuple)), default=0)
    unit = number_value((1, finest))
    ascending, ranks = _ranked(
        [v[0] * 10 ** (v[1] - finest) if isinstance(v, tuple) else v / unit for v in values]
    )
    above, below = unit.as_integer_ratio()
    return tuple(Fraction(value * above, below) for value in ascending), ranks


def _ranked(keys: Sequence[Any]) -> tuple[list[Any], Places]:
    """The different keys, ascending, and each key's place among them."""
    if set(map(type, keys)) == {int} and max(keys) < 2**63 > -min(keys):
        ascending, places = np.unique(np.array(keys, np.int64), return_inverse=True)
        return ascending.tolist(), places.astype(np.int64, copy=False)
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return list(ranks), np.fromiter(map(ranks.__getitem__, keys), np.int64, len(keys))
