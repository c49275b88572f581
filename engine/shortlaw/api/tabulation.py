"""From a file or a frame to a contingency table, and between a model and its text."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlaw.data.assembly import Options, assemble
from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import listed, quoted
from shortlaw.data.names import Chosen, find_column, folded, split_names
from shortlaw.data.sources import Source
from shortlaw.data.sources.files import open_file
from shortlaw.data.sources.frames import Frame, is_frame
from shortlaw.errors import DataError, InputError
from shortlaw.information.arguments import Floats
from shortlaw.information.hierarchies import Model, generators

MAX_VARIABLES = 16
MAX_CELLS = 1_000_000
MAX_TOTAL = 10**12
"""Beyond this, floats would lose the last bit of a length."""

_COUNT_NAMES = ("count", "counts", "freq", "frequency", "n")
_MOST_NUMBERS = 30
"""A column with more different numbers is taken for measurements, unless it is named."""
_MODEL_NAME = re.compile(r"\s*+(?:`((?:[^`]|``)++)`\s*+|([^`+:*]++))([+:*]|\Z)")


@dataclass(frozen=True, eq=False)
class Tabulated:
    variables: dict[str, tuple[str, ...]]
    """For each axis, its name and the levels that occur."""
    counts: Floats
    count_column: str | None
    dropped: int
    skipped: int
    assumed: tuple[str, ...]


def named_terms(text: str) -> list[list[str]]:
    terms: list[list[str]] = [[]]
    position = 0
    while found := _MODEL_NAME.match(text, position):
        terms[-1].append(found[1].replace("``", "`") if found[1] else found[2].strip())
        if not found[3]:
            return terms
        terms += [[]] * (found[3] == "+")
        position = found.end()
    raise InputError(
        f"The model {quoted(text, 200)} needs the name of a column at character {position + 1}. "
        'Write it as in "A:B + B:C", and put a name that holds + : or * between backticks.'
    )


def model_of(terms: list[list[str]], names: Sequence[str]) -> Model:
    return generators([find_column(names, name) for name in term] for term in terms)


def model_text(model: Model, names: Sequence[str]) -> str:
    spelled = [f"`{name.replace('`', '``')}`" if re.search("[`+:*]", name) else name for name in names]
    ordered = sorted(model, key=lambda term: -len(term))
    return " + ".join(":".join(spelled[axis] for axis in term) for term in ordered)


def tabulate(
    data: Any,
    columns: str | Sequence[str] | None,
    count: str | None,
    raw: bool,
    in_model: Sequence[str],
    file_options: dict[str, Any],
) -> Tabulated:
    if raw and count is not None:
        raise InputError("Raw rows have no counts. Give --raw or --count, not both.")
    asked = [] if columns is None else [columns] if isinstance(columns, str) else list(map(str, columns))
    source = _open(data, [*asked, *([] if count is None else [count])], file_options)
    names = [name for place, name in enumerate(source.names) if place not in source.row_numbers]
    chosen = [names[find_column(names, name)] for text in asked for name in split_names(text, names)]
    count = None if count is None else names[find_column(names, str(count))]
    variables = set(map(folded, [*chosen, *in_model]))
    suspects = [name for name in names if folded(name) in _COUNT_NAMES and folded(name) not in variables]
    is_guess = count is None and not raw and bool(suspects) and len(names) > 1
    if is_guess and len(suspects) > 1:
        raise _may_be_counts(suspects[-1])
    count = suspects[0] if is_guess else count
    try:
        table, rows = _cross(source, chosen or [name for name in names if name != count], count)
    except DataError as error:
        if is_guess and quoted(suspects[0]) in str(error):
            raise DataError(f"{error} If that column holds no counts, say --raw.") from None
        raise
    # A table of counts lists each cell once, and a column of only 0 and 1 is more likely a variable.
    if is_guess and (np.count_nonzero(table.counts) < rows or table.counts.max() == 1):
        raise _may_be_counts(suspects[0])
    if not (raw or chosen):
        if count is None:
            _check_no_counts(table, rows)
        _check_categories(table, rows)
    return table


def _open(data: Any, expected: list[str], file_options: dict[str, Any]) -> Source:
    if isinstance(data, str | os.PathLike):
        source = open_file(data, expected, **file_options)
        named = [name for place, name in enumerate(source.names) if place not in source.row_numbers]
        if len(named) > 1 and all(map(str.isdigit, named)) and not expected and source.hints.header is None:
            raise DataError(
                "The first row may hold the names of the columns, or data. Say --header or --no-header."
            )
        return source
    if not is_frame(data):
        raise DataError(
            "Give a file, a frame or a dict of columns. For an array of counts, use "
            "information.fit_loglinear."
        )
    return Frame(data, **file_options)


def _cross(source: Source, names: list[str], count: str | None) -> tuple[Tabulated, int]:
    """The table, and how many rows of the data went into it."""
    if not 0 < len(names) <= MAX_VARIABLES:
        raise DataError(
            f"A table needs from 1 to {MAX_VARIABLES} variables, and this has {len(names):,}. "
            "Choose them with --columns."
        )
    if twice := [name for place, name in enumerate(names) if name in (*names[:place], count)]:
        raise DataError(f"The column {quoted(twice[0])} is there twice. Each may be used once.")
    first, *others = map(source.names.index, names)
    chosen = Chosen(first, None if count is None else source.names.index(count), inputs=others)
    data = assemble(source, chosen, Options(are_levels=True))
    assert data.rows is not None
    places = [data.rows.places, *(column.places for column in data.inputs)]
    shape = (len(data.cells), *(len(column.values) for column in data.inputs))
    if math.prod(shape) > MAX_CELLS:
        widest = shape.index(max(shape))
        raise DataError(
            f"The table would have {math.prod(shape):,} cells, and the limit is {MAX_CELLS:,}. The column "
            f"{quoted(names[widest])} has {shape[widest]:,} levels. Choose fewer variables with --columns, "
            "or name a column of counts with --count."
        )
    if data.n > MAX_TOTAL:
        raise DataError(f"The counts add up to more than {MAX_TOTAL:,}, which is the limit for a table.")
    levels = [data.labels or tuple(map(data.value_text, range(shape[0])))]
    levels += [column.labels or tuple(map(decimal_text, column.values)) for column in data.inputs]
    counts = np.bincount(np.ravel_multi_index(places, shape), data.rows.repeats, math.prod(shape))
    variables = dict(zip(names, levels, strict=True))
    table = counts.reshape(shape).astype(np.float64)
    return Tabulated(variables, table, count, data.dropped, data.skipped, data.assumed), len(places[0])


def _check_no_counts(table: Tabulated, rows: int) -> None:
    """Refuse a column of whole numbers beside which every row is a different cell."""
    for axis, (name, levels) in enumerate(table.variables.items()):
        others = table.counts.sum(axis=axis)
        # Rows drawn at random would by now have met in some cell of the other variables.
        is_crowded = 2 * rows >= others.size or rows**2 > 10 * others.size
        is_whole = len(levels) > 2 and all(map(str.isdigit, levels))
        if is_whole and is_crowded and others.max() == 1 and rows not in others.shape:
            raise _may_be_counts(name)


def _check_categories(table: Tabulated, rows: int) -> None:
    """Where every column was taken unasked, refuse one that looks like row names or measurements."""
    shape, is_raw = table.counts.shape, table.count_column is None
    # A small or diagonal table of counts may rightly give each row a level of its own.
    could_be_named = rows > 1 if is_raw else len(shape) > 2 and rows > max(3, min(shape))
    for name, levels in table.variables.items():
        is_measured = len(levels) > _MOST_NUMBERS and all(re.fullmatch(r"-?[\d.]+", text) for text in levels)
        if (is_raw and is_measured) or (could_be_named and len(levels) == rows):
            raise DataError(
                f"The column {quoted(name)} has {len(levels):,} different values in {rows:,} rows, so it may "
                f"not hold categories. Choose with --columns from {listed(list(table.variables))}."
                + (" A table of counts needs a row for each cell, and --count." if is_raw else "")
            )


def _may_be_counts(name: str) -> DataError:
    return DataError(
        f"The column {quoted(name)} may hold counts. If it does, name it with --count. "
        "If each row is one observation, say --raw."
    )
