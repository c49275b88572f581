"""Encloses the score of a bare `some(normal)` or `some(exponential)` on the fast machine.

Each row's predictive law is a fixed family whose arguments follow from running sums. So those become inputs.
"""

import math
from dataclasses import replace

import numpy as np

from shortlaw.data.rows import Places, Rows
from shortlaw.language.primitives import ANYTHING, SOME, input_at, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.balls import ROUNDING
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.row_arrays import RowArrays

_MOST_ROWS = 2_000_000
"""Counts are spread out to a row for each observation, and each row's sums are Python integers."""
_PLAIN_SIZES = 1e-100, 1e100
"""With the resolution and the values between these, no argument overflows or underflows."""
_STEPS_A_ROW = 40
"""The work that is counted for those sums."""
_X, _Y, _Z = map(input_at, range(3))
_LAWS = {
    SOME["normal"]: lookup("student")(_X, _Y, _Z),
    SOME["exponential"]: lookup("shift_down")(lookup("pareto")(_X, _Y), _Y),
}


def enclose_conjugate(program: Term, row_arrays: RowArrays) -> tuple[float, float, int] | None:
    """Bounds on the data bits, and the work done. None where this path does not apply."""
    data, is_normal = row_arrays.data, program.primitive is SOME["normal"]
    if program.primitive not in _LAWS or data.censored or not 2 < data.n <= _MOST_ROWS:
        return None
    largest = max(-data.cells[0], data.cells[-1], 1)
    if not _PLAIN_SIZES[0] < data.resolution < _PLAIN_SIZES[1] / min(largest, 10**300) or largest > 1e50:
        return None
    if data.cells[0] < 0 and not is_normal:
        return None
    repeats = row_arrays.rows.repeats
    order = np.repeat(np.arange(len(row_arrays)), 1 if repeats is None else repeats)
    places, unready = row_arrays.rows.places[order], 2 if is_normal else 1
    arguments = np.zeros((data.n, 3))
    cells = np.array(data.cells, object)[places]
    arguments[unready:] = (_normal if is_normal else _exponential)(cells, float(data.resolution))
    errors = 8 * ROUNDING * np.abs(arguments) * [0, 1, 1]
    records = row_arrays.records[order]
    spread = replace(row_arrays, rows=Rows(places), records=records, inputs=arguments, input_errors=errors)

    def enclosed(law: Term, chosen: Places) -> tuple[float, float, int]:
        return spread.enclose_rows(law, chosen, np.ones(len(chosen), np.int64), _STEPS_A_ROW * len(chosen))

    first = enclosed(ANYTHING(), np.arange(unready))
    rest = enclosed(_LAWS[program.primitive], np.arange(unready, data.n))
    return (first[0] + rest[0], first[1] + rest[1], first[2] + rest[2]) if rest[0] < math.inf else None


def _normal(cells: Places, width: float) -> Floats:
    """The sums are exact integers, so that nothing cancels."""
    n = np.arange(2, len(cells)).astype(object)
    total, squares = np.cumsum(cells)[1:-1], np.cumsum(cells * cells)[1:-1]
    variance = (12 * (n * squares - total * total) + n) * (n + 1) / (12 * n * n * (n - 1))
    return np.column_stack([n - 1, total / n * width, np.sqrt(variance.astype(float)) * width]).astype(float)


def _exponential(cells: Places, width: float) -> Floats:
    quarters = np.cumsum(np.maximum(4 * cells, 1))[:-1].astype(float)
    return np.column_stack([np.arange(1, len(cells)), quarters * (width / 4), 0 * quarters])
