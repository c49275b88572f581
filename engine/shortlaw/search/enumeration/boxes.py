"""The sieve's compiled loops. A box is one shape, with a range of sorted constants in each hole.

It is stored as a row of integers: the shape, then for each hole the first constant's place and how many.
"""

import math

import numpy as np
from numpy.typing import NDArray

from shortlaw.machine.fast.balls import ROUNDING, TINY
from shortlaw.machine.fast.jit import compiled, kernel
from shortlaw.machine.fast.layout import Floats, Integers

Flags = NDArray[np.bool_]
Columns = tuple[Floats, Floats, Integers]
"""A shelf's values, errors and tight ends."""

TIGHT = 1e-10
"""Only constants known to this share of their size can be part of a range."""
_PIECES = 4
"""Into which a range that survives is cut."""


@compiled
def _programs_in(box: Integers) -> int:
    count = 1
    for column in range(2, len(box), 2):
        count *= box[column]
    return count


@compiled
def _loose_column(box: Integers, tight_ends: Integers) -> int:
    """Where a range runs on past the tight constants, or 0."""
    for column in range(1, len(box), 2):
        if box[column + 1] > max(tight_ends[box[column]], 1):
            return column
    return 0


@kernel
def as_balls(boxes: Integers, shelf: Columns, with_ranges: bool) -> tuple[Integers, Floats, Floats]:
    """Which boxes can be judged as a whole, and for those the value and the error in each hole."""
    numbers, doubts, tight_ends = shelf
    holes, chosen, found = boxes.shape[1] // 2, np.empty(len(boxes), np.int64), 0
    values, errors = np.empty((len(boxes), holes)), np.empty((len(boxes), holes))
    for row in range(len(boxes)):
        box = boxes[row]
        if _programs_in(box) > 1 and (not with_ranges or _loose_column(box, tight_ends)):
            continue
        for hole in range(holes):
            first, size = box[1 + 2 * hole], box[2 + 2 * hole]
            values[found, hole], errors[found, hole] = numbers[first], doubts[first]
            if size > 1:
                low, high = numbers[first], numbers[first + size - 1]
                low, high = low - 2 * TIGHT * abs(low), high + 2 * TIGHT * abs(high)
                # A negative error tells the fast machine that the ball is a range.
                values[found, hole] = low / 2 + high / 2
                errors[found, hole] = -(high / 2 - low / 2 + 4 * ROUNDING * max(-low, high))
        chosen[found] = row
        found += 1
    return chosen[:found], values[:found], errors[:found]


@compiled
def _cut(box: Integers, shelf: Columns, rigid: Flags, is_valid: bool) -> tuple[int, int, int]:
    """Along which column to cut, into how many pieces, and the first one's size if they are not equal.

    Loose constants are shed first. Then a rigid hole is cut into single constants, unless the box may hold
    invalid programs. Otherwise the range that is widest for its size is cut.
    """
    numbers, _, tight_ends = shelf
    column = _loose_column(box, tight_ends)
    if column:
        tight = max(tight_ends[box[column]], 0)
        return column, 2 if tight else box[column + 1], tight
    widest, pieces = -1.0, 0
    for hole in range(len(rigid)):
        first, size = box[1 + 2 * hole], box[2 + 2 * hole]
        low, high = numbers[first], numbers[first + size - 1]
        goes_first = rigid[hole] and is_valid
        width = (high - low) / (abs(high) + abs(low) + TINY) + 2 * goes_first
        if size > 1 and width > widest:
            column, widest, pieces = 1 + 2 * hole, width, size if goes_first else min(size, _PIECES)
    return column, pieces, 0


@kernel
def sorted_out(
    boxes: Integers, bounds: Floats, limits: Floats, shelf: Columns, rigid: Flags
) -> tuple[Integers, Integers, int]:
    """The rows of the lone programs that survive, the pieces of the boxes that do, and the programs settled.

    A bound is NaN for a box that is invalid, and negative for one that could not be judged as a whole.
    """
    alone, cuts = np.empty(len(boxes), np.int64), np.zeros((len(boxes), 3), np.int64)
    found, total, settled = 0, 0, 0
    for row in range(len(boxes)):
        box, bound = boxes[row], bounds[row]
        survives, count = bound <= limits[box[0]] and bound < math.inf, _programs_in(box)
        if survives and count > 1:
            cuts[row, 0], cuts[row, 1], cuts[row, 2] = _cut(box, shelf, rigid[box[0]], bound >= 0)
            total += cuts[row, 1]
        elif not math.isnan(bound):
            settled += count
            alone[found] = row
            found += survives
    pieces, made = np.empty((total, boxes.shape[1]), np.int64), 0
    for row in range(len(boxes)):
        column, count, head, start = cuts[row, 0], cuts[row, 1], cuts[row, 2], 0
        for rank in range(count):
            end = head if head and not rank else boxes[row, column + 1] * (rank + 1) // count
            for other in range(boxes.shape[1]):
                pieces[made, other] = boxes[row, other]
            pieces[made, column] += start
            pieces[made, column + 1] = end - start
            start, made = end, made + 1
    return alone[:found], pieces, settled
