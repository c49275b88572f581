"""Rows that a term cannot tell apart. Both machines run it once for each such group."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Places, Rows
from shortlaw.information.contexts import Level, empty_context, levels, ranked
from shortlaw.language.primitives import INPUT, LITERAL, PAST, READERS, RECALLED, STATEFUL, TIME, lookup
from shortlaw.language.terms import Term

_MODULO = lookup("modulo")
_READING = frozenset((*READERS, *STATEFUL, RECALLED))


class Groups(NamedTuple):
    members: Places
    """One row of each group."""
    places: Places
    """For each row, the place of its group."""


def grouped(term: Term, rows: Rows, chosen: Places, by_outcome: bool = False) -> Groups:
    """The chosen rows, by all that the term can read, and if asked by the observation too."""
    if not len(chosen):
        return Groups(chosen, chosen)
    columns = [rows.places[chosen]] if by_outcome else []
    if by_outcome and rows.censored is not None:
        columns.append(rows.censored[chosen].astype(np.int64))
    for node in dict.fromkeys(readings(term)):
        if node.primitive is _MODULO:
            columns.append(rows.positions(chosen) % min(int(node.args[1].value), rows.span))
        elif node.primitive is INPUT:
            columns.append(rows.inputs[node.value].places[chosen])
        elif node.primitive is PAST and node.args[0].primitive is LITERAL:
            earlier = rows.earlier(chosen, max(int(node.args[0].value), 1))
            columns.append(np.where(earlier < 0, 0, rows.places[earlier] + 1))
        else:
            return Groups(chosen, np.arange(len(chosen)))
    places, count = np.zeros(len(chosen), np.int64), 1
    for column in columns:
        size = int(column.max()) + 1
        keys, places, _ = ranked(places * size + column, count * size)
        count = len(keys)
    return Groups(one_of_each(places, count, chosen), places)


def one_of_each(groups: Places, count: int, rows: Places) -> Places:
    """A row of each group. `groups` gives the group of each of these rows, and none is empty."""
    members = np.empty(count, np.int64)
    members[groups] = rows
    return members


def readings(term: Term) -> Iterator[Term]:
    """Each `t`, `past`, input and state. Of `t % 7` only the remainder is read."""
    period = term.args[1].value if term.primitive is _MODULO and term.args[1].primitive is LITERAL else 0
    if term.primitive in _READING or (period >= 1 and period % 1 == 0 and term.args[0].primitive is TIME):
        yield term
    else:
        for arg in term.args:
            yield from readings(arg)


def weights_of(groups: Groups, rows: Rows, chosen: Places) -> Places:
    """How many observations each group holds."""
    if rows.repeats is None:
        return np.bincount(groups.places)
    weights = np.zeros(len(groups.members), np.int64)
    np.add.at(weights, groups.places, rows.repeats[chosen])
    return weights


def rows_of(data: Observations) -> Rows:
    """The data's own rows, or else one for each occupied cell."""
    if data.rows is not None:
        return data.rows
    places, counts, flags = zip(*data.events(), strict=True)
    return Rows(np.array(places), np.array(counts), np.array(flags) if data.censored else None)


def symbols_by_place(data: Observations) -> Places:
    """The symbol that each occupied cell holds, or -1. Numbers count as the two symbols 0 and 1."""
    if data.labels:
        return np.array(data.cells)
    cells = [math.floor(symbol / data.resolution + Fraction(1, 2)) for symbol in (0, 1)]
    symbols = np.full(len(data.cells), -1)
    for symbol, cell in enumerate(cells):
        if cell * data.resolution == symbol and cell in data.cells:
            symbols[data.cells.index(cell)] = symbol
    return symbols


def context_levels(data: Observations, chosen: Places, order: int) -> Iterator[Level] | None:
    """The counts by context of the chosen rows, none of which is among the first `order`.

    None if a row is censored or holds no symbol, or if one cell holds both symbols.
    """
    rows, size = rows_of(data), len(data.labels) if data.labels else 2
    symbols = symbols_by_place(data)[rows.places]
    if (symbols[chosen] < 0).any() or data.censored or data.resolution > 1:
        return None
    if rows.repeats is None:
        return levels(symbols.clip(0), size, chosen, order)
    counts = np.zeros(size, np.int64)
    np.add.at(counts, symbols[chosen], rows.repeats[chosen])
    return iter([empty_context(counts)])
