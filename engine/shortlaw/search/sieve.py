"""Rules out whole boxes of programs at once: one shape, with a range of sorted constants in each hole.

A box that survives is cut smaller, until its programs stand alone.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.primitives import HOLE, MIX
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.balls import ROUNDING
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.constants import Constants
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP

_TIGHT = 1e-10
"""Only constants known to this share of their size can be part of a range."""
_PIECES, _SMALLEST_BOX, _MOST_BOXES = 4, 4, 1 << 14
_WORK_A_BOX, _WORK_A_PASS = 0.2, 6 * WORK_A_CALL


class Shelf(NamedTuple):
    """Runs of constants, end to end. In each run the tight ones come first, ascending."""

    values: Floats
    errors: Floats
    codes: Integers
    tight_ends: Integers
    """For each constant, how many places further on the tight ones of its run end."""

    @staticmethod
    def of(constants: Constants) -> "Shelf":
        is_tight = (constants.errors <= _TIGHT * np.abs(constants.values)) & (constants.errors < math.inf)
        order = np.argsort(np.where(is_tight, constants.values, math.inf))
        ends = np.count_nonzero(is_tight) - np.arange(len(order))
        return Shelf(constants.values[order], constants.errors[order], constants.codes[order], ends)

    @staticmethod
    def joined(parts: list["Shelf"]) -> "Shelf":
        empty = Shelf.of(Constants.joined([]))
        return Shelf._make(map(np.concatenate, zip(empty, *parts, strict=True)))


class Boxes(NamedTuple):
    shapes: Integers
    starts: Integers
    """By box and hole: the first constant's place on the shelf."""
    sizes: Integers

    def take(self, places: Integers | slice) -> "Boxes":
        return Boxes(self.shapes[places], self.starts[places], self.sizes[places])


def rigid_holes(shape: Term) -> Iterator[bool]:
    """For each hole, whether a range in it leaves no bound but that of the support."""
    primitive = shape.primitive
    widens = getattr(primitive, "widens", "").ljust(len(shape.args), "?")
    for argument, arg, side in zip(primitive.arguments_for(len(shape.args)), shape.args, widens, strict=True):
        if arg.primitive is HOLE:
            yield (
                side == "?"
                and argument.role is not Role.LOCATION
                and primitive is not MIX
                and not primitive.repeats
            )
        else:
            yield from rigid_holes(arg)


@dataclass
class Sieve:
    """For shapes that have the same number of holes."""

    screen: Callable[[Integers, Floats, Floats, Floats], tuple[Floats, int]]
    """From shapes, their constants as balls, and limits: lower bounds, and the steps taken."""
    limits: Callable[[], Floats]
    """By shape. They may tighten as survivors are judged."""
    shelf: Shelf
    rigid: NDArray[np.bool_] | None
    """By shape and hole. None if the screen takes no ranges at all."""
    programs: int = 0
    """How many were scored or ruled out, leaving out those that are surely invalid."""
    work: float = 0.0

    def survivors(self, boxes: Boxes) -> Iterator[tuple[int, Integers, float]]:
        """Each one's shape, the places of its constants, and a lower bound on its data bits."""
        waiting = [boxes]
        while waiting:
            boxes = waiting.pop()
            if len(boxes.shapes) > _MOST_BOXES:
                waiting.append(boxes.take(slice(_MOST_BOXES, None)))
                boxes = boxes.take(slice(_MOST_BOXES))
            counts, limits = boxes.sizes.prod(axis=1), self.limits()[boxes.shapes]
            bounds = self._bounds(boxes, counts, limits)
            is_open = (bounds <= limits) & (bounds < math.inf)
            self.programs += int(counts[~np.isnan(bounds) & ~(is_open & (counts > 1))].sum())
            alone = np.flatnonzero(is_open & (counts == 1))
            for box in alone[np.argsort(bounds[alone], kind="stable")].tolist():
                yield int(boxes.shapes[box]), boxes.starts[box], max(float(bounds[box]), 0.0)
            if (wide := np.flatnonzero(is_open & (counts > 1))).size:
                waiting.append(self._cut(boxes.take(wide), counts[wide], is_valid=bounds[wide] >= 0))

    def _bounds(self, boxes: Boxes, counts: Integers, limits: Floats) -> Floats:
        """-1 for a box that cannot be judged as a whole, or is not worth it."""
        shelf, bounds = self.shelf, np.full(len(counts), -1.0)
        is_loose = ((boxes.sizes > 1) & (shelf.tight_ends[boxes.starts] < boxes.sizes)).any(axis=1)
        chosen = np.flatnonzero(
            (counts == 1) | ((counts >= _SMALLEST_BOX) & ~is_loose & (self.rigid is not None))
        )
        shapes, starts, sizes = boxes.take(chosen)
        values, errors, is_range = shelf.values[starts], shelf.errors[starts], sizes > 1
        low, high = values[is_range], shelf.values[(starts + sizes - 1)[is_range]]
        low, high = low - 2 * _TIGHT * np.abs(low), high + 2 * _TIGHT * np.abs(high)
        # A negative error tells the fast machine that the ball is a range.
        values[is_range] = low / 2 + high / 2
        errors[is_range] = -(high / 2 - low / 2 + 4 * ROUNDING * np.maximum(-low, high))
        if len(chosen):
            bounds[chosen], steps = self.screen(shapes, values, errors, limits[chosen])
            self.work += WORK_A_KERNEL_STEP * steps
        self.work += _WORK_A_PASS + _WORK_A_BOX * len(counts)
        return bounds

    def _cut(self, boxes: Boxes, counts: Integers, is_valid: NDArray[np.bool_]) -> Boxes:
        """Along one hole: first to shed loose constants, then a rigid one, and otherwise the widest."""
        shapes, starts, sizes = boxes
        rows, tight = np.arange(len(shapes)), self.shelf.tight_ends[starts]
        is_loose, is_rigid = (sizes > 1) & (tight < sizes), sizes > 1
        if self.rigid is not None:
            is_rigid &= self.rigid[shapes] & is_valid[:, None]
        hole = (sizes + (is_rigid.astype(np.int64) << 40) + (is_loose.astype(np.int64) << 41)).argmax(axis=1)
        size, tight, is_loose = sizes[rows, hole], tight[rows, hole], is_loose[rows, hole]
        is_last = is_rigid[rows, hole] | is_loose | (counts <= _PIECES * _SMALLEST_BOX // 2)
        has_head = is_loose & (tight > 0)
        pieces = np.where(has_head, 2, np.where(is_last, size, np.minimum(size, _PIECES)))
        parents = np.repeat(rows, pieces)
        rank = np.arange(len(parents)) - (np.cumsum(pieces) - pieces)[parents]
        size, pieces, hole = size[parents], pieces[parents], hole[parents]
        first, last = (
            np.where(has_head[parents] & (k == 1), tight[parents], size * k // pieces)
            for k in (rank, rank + 1)
        )
        cut, rows = boxes.take(parents), np.arange(len(parents))
        cut.starts[rows, hole] += first
        cut.sizes[rows, hole] = last - first
        return cut
