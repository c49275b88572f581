"""From a file or a frame to a contingency table, and between a model and its text."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shortlaw.data.columns import find_column, folded, split_names
from shortlaw.data.decimals import decimal_text
from shortlaw.data.files import column_names, read_observations
from shortlaw.data.messages import listed, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places
from shortlaw.data.sources import read_bytes
from shortlaw.data.values import observe
from shortlaw.errors import DataError, InputError
from shortlaw.information.arguments import Floats
from shortlaw.information.hierarchies import Model, generators

MAX_VARIABLES = 16
MAX_CELLS = 1_000_000
MAX_TOTAL = 10**12
"""Beyond this, floats would lose the last bit of a length."""

_COUNT_NAMES = ("count", "counts", "freq", "frequency", "n")
_MOST_NUMBERS = 30
_MODEL_NAME = re.compile(r"\s*+(?:`((?:[^`]|``)++)`\s*+|([^`+:*]++))([+:*]|\Z)")


@dataclass(frozen=True, eq=False)
class Tabulated:
    variables: dict[str, tuple[str, ...]]
    """For each axis, its name and the levels that occur."""
    counts: Floats
    count_column: str | None
    dropped: int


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
    names, read = _open(data, [*asked, *([] if count is None else [count])], file_options)
    chosen = [names[find_column(names, name)] for text in asked for name in split_names(text, names)]
    if count is not None:
        count = names[find_column(names, str(count))]
        return _cross(read, chosen or [name for name in names if name != count], count)[0]

    variables = set(map(folded, [*chosen, *in_model]))
    suspects = [name for name in names if folded(name) in _COUNT_NAMES and folded(name) not in variables]
    if raw or not suspects or len(names) == 1:
        table, places = _cross(read, chosen or names, None)
        if not (raw or chosen):
            _check_categories(table, places)
        return table
    try:
        table, places = _cross(read, chosen or [name for name in names if name != suspects[0]], suspects[0])
    except DataError as error:
        hint = f"The column {quoted(suspects[0])} was taken for the counts; --raw stops that."
        raise DataError(f"{error} {hint}") from None
    if len(suspects) > 1 or np.count_nonzero(table.counts) < len(places[0]):
        raise _may_be_counts(suspects[0])
    return table


def _open(
    data: Any, expected: list[str], file_options: dict[str, Any]
) -> tuple[list[str], Callable[..., Observations]]:
    if isinstance(data, str | os.PathLike):
        # Standard input can be read only once.
        content = read_bytes(data)
        return column_names(content, expected, **file_options), partial(
            read_observations, content, **file_options
        )
    if not (isinstance(data, Mapping) or hasattr(type(data), "columns")):
        raise DataError(
            "Give a file, a frame or a dict of columns. For an array of counts, use "
            "information.fit_loglinear."
        )
    return [str(name) for name in getattr(data, "columns", data)], partial(observe, data, **file_options)


def _cross(
    read: Callable[..., Observations], names: list[str], count: str | None
) -> tuple[Tabulated, list[Places]]:
    """The table, and for each variable the level of each row."""
    if not 0 < len(names) <= MAX_VARIABLES:
        raise DataError(
            f"A table needs from 1 to {MAX_VARIABLES} variables, and this has {len(names):,}. "
            "Choose them with --columns."
        )
    if twice := [name for place, name in enumerate(names) if name in (*names[:place], count)]:
        raise DataError(f"The column {quoted(twice[0])} is there twice. Each may be used once.")
    data = read(column=names[0], given=names[1:], count=count)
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
    return Tabulated(variables, counts.reshape(shape).astype(np.float64), count, data.dropped), places


def _check_categories(table: Tabulated, places: list[Places]) -> None:
    """Where every column was taken unasked, refuse one that looks like counts, names or measurements."""
    rows, variables = len(places[0]), list(table.variables.items())
    for axis, (name, levels) in enumerate(variables):
        others = table.counts.sum(axis=axis)
        # Rows drawn at random would by now have met in some cell of the other variables.
        is_crowded = 2 * rows >= others.size or rows**2 > 10 * others.size
        is_whole = len(levels) > 2 and all(map(str.isdigit, levels))
        if is_whole and is_crowded and others.max() == 1 and rows not in others.shape:
            raise _may_be_counts(name)
    for name, levels in variables:
        is_measured = len(levels) > _MOST_NUMBERS and all(re.fullmatch(r"-?[\d.]+", text) for text in levels)
        if is_measured or len(levels) == rows > 1:
            names = listed(list(table.variables))
            raise DataError(
                f"The column {quoted(name)} has {len(levels):,} different values in {rows:,} rows, so it may "
                f"not hold categories. Choose the variables with --columns, from {names}. "
                "A table of counts needs a row for each cell, and --count."
            )


def _may_be_counts(name: str) -> DataError:
    return DataError(
        f"The column {quoted(name)} may hold counts. If it does, name it with --count. "
        "If each row is one observation, say --raw."
    )
