"""Digests of data. They are part of both file formats, so what they cover may never change."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places

BLOCK_ROWS = 1 << 16
"""So many rows at a time become Python objects, which bounds their memory."""


def _line(item: object) -> bytes:
    return f"{item}\n".encode()


def _lines(items: Iterable[object], places: Places) -> Iterator[bytes]:
    """For each row, its item as a line of text."""
    lines = list(map("{}\n".format, items))
    for start in range(0, len(places), BLOCK_ROWS):
        yield "".join(map(lines.__getitem__, places[start : start + BLOCK_ROWS].tolist())).encode()


def _digest(pieces: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.digest()


def cells_digest(cells: Sequence[int], places: Places) -> bytes:
    return _digest(_lines(cells, places))


def inputs_digest(inputs: Sequence[Input]) -> bytes:
    """Column after column, each value as `3` or `-7/2`. A label is its number; a missing value, `None`."""
    return _digest(piece for column in inputs for piece in _lines((*column.values, None), column.places))


def fingerprint(data: Observations) -> str:
    """Of all that a search sees: not the columns' names, nor the order of rows that have no context."""
    labels = [label.encode("utf-8", "surrogatepass").hex() for label in data.labels or ()]
    lists = labels, data.cells, data.counts, data.censored or ()
    pieces = [
        _line(data.resolution),
        _line(int(data.ordered)),
        *(_line(",".join(map(str, one))) for one in lists),
    ]
    if data.has_context and (rows := data.rows):
        columns = rows.places, rows.repeats, rows.censored
        pieces += [_digest([] if one is None else [np.asarray(one, "<i8").tobytes()]) for one in columns]
        pieces.append(inputs_digest(rows.inputs))
        if rows.times is not None:
            pieces.append(np.asarray(rows.times, "<i8").tobytes())
    if data.periods:
        pieces.append(_line((data.periods, data.is_period_stated)))
    return _digest(pieces).hex()
