"""Columns that only name their rows. They say nothing about a new row, but may follow the order of a file."""

import re

import numpy as np

from shortlaw.data.coded import Coded
from shortlaw.data.limits import MAX_LABELS
from shortlaw.data.spellings import is_missing, mostly_numbers

_NAME = re.compile(
    r"(?i:^(unnamed\W*\d*|_*index(_level_0__)?|row\W?(names?|id)?|key|no\.?)$|(^|[\W_])id($|[\W_]))|[a-z]I[dD]$"
)
_SAMPLE = 200


def is_identifier(column: Coded) -> bool:
    """Labels that nearly all differ; or numbers that all do, under a name such as `id`."""
    is_known = np.array(
        [not is_missing(item) if column.is_text else item is not None for item in column.items]
    )
    counts = np.bincount(column.codes, minlength=len(is_known))[is_known]
    kinds, rows = np.count_nonzero(counts), counts.sum()
    if column.are_labels or (column.is_text and not mostly_numbers(list(column.items[:_SAMPLE]))):
        return bool(kinds > MAX_LABELS or (rows > 2 and kinds > 0.9 * rows))
    return bool(kinds == rows > 2) and bool(_NAME.search(column.name or ""))
