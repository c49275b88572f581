"""Rules out whole boxes of programs at once. A box that survives is cut, until its programs stand alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shortlaw.fit.constants import Constants
from shortlaw.fit.work import WORK_A_CALL, WORK_A_KERNEL_STEP
from shortlaw.language.families import Family
from shortlaw.language.primitives import HOLE
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.enumeration.boxes import TIGHT, Flags, as_balls, sorted_out

_MOST_BOXES = 1 << 12
"""Screened at once. The limits may tighten before the next."""
_WORK_A_BOX = 0.05


class Shelf(NamedTuple):
    """Runs of constants, end to end. In each run the tight ones come first, ascending."""

    values: Floats
    errors: Floats
    codes: Integers
    tight_ends: Integers
    """For each constant, how many places further on the tight ones of its run end."""

    @staticmethod
    def of(constants: Constants) -> "Shelf":
        is_tight = (constants.errors <= TIGHT * np.abs(constants.values)) & (constants.errors < math.inf)
        order = np.argsort(np.where(is_tight, constants.values, math.inf))
        ends = np.count_nonzero(is_tight) - np.arange(len(order))
        return Shelf(constants.values[order], constants.errors[order], constants.codes[order], ends)

    @staticmethod
    def joined(parts: list["Shelf"]) -> "Shelf":
        empty = Shelf.of(Constants.joined([]))
        return Shelf._make(map(np.concatenate, zip(empty, *parts, strict=True)))


def rigid_holes(shape: Term) -> Iterator[bool]:
    """For each hole, whether a range in it leaves no bound but that of the support."""
    family = shape.primitive if isinstance(shape.primitive, Family) else None
    for place, arg in enumerate(shape.args):
        if arg.primitive is not HOLE:
            yield from rigid_holes(arg)
        elif family is None or family.arguments[place].role is Role.LOCATION:
            yield False
        else:
            yield family.widens[place : place + 1] not in ("+", "-")


@dataclass
class Sieve:
    """For shapes that have the same number of holes."""

    screen: Callable[[Integers, Floats, Floats, Floats], tuple[Floats, int]]
    """From shapes, their constants as balls, and limits: lower bounds, and the steps taken."""
    limits: Callable[[], Floats]
    """By shape. They may tighten as survivors are judged."""
    shelf: Shelf
    rigid: Flags
    """By shape and hole."""
    takes_ranges: bool
    programs: int = 0
    """How many were scored or ruled out, leaving out those that are surely invalid."""
    work: float = 0.0

    def survivors(self, boxes: Integers) -> Iterator[tuple[Integers, Integers, Floats]]:
        """Some at a time: their shapes, the places of their constants, and bounds on their data bits."""
        shelf, waiting = (self.shelf.values, self.shelf.errors, self.shelf.tight_ends), [boxes]
        while waiting:
            boxes = waiting.pop()
            if len(boxes) > _MOST_BOXES:
                waiting.append(boxes[_MOST_BOXES:])
                boxes = boxes[:_MOST_BOXES]
            chosen, values, errors = as_balls(boxes, shelf, self.takes_ranges)
            shapes, limits, bounds = boxes[chosen, 0], self.limits(), np.full(len(boxes), -1.0)
            bounds[chosen], steps = self.screen(shapes, values, errors, limits[shapes])
            alone, pieces, settled = sorted_out(boxes, bounds, limits, shelf, self.rigid)
            self.programs += settled
            self.work += WORK_A_CALL + _WORK_A_BOX * len(boxes) + WORK_A_KERNEL_STEP * steps
            # The best go first, so that the limits tighten for the rest.
            if len(rows := alone[np.argsort(bounds[alone], kind="stable")]):
                yield boxes[rows, 0], boxes[rows, 1::2], np.maximum(bounds[rows], 0.0)
            if len(pieces):
                waiting.append(pieces)
