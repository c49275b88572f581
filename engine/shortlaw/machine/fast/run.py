"""Encloses the score of one program with the fast machine."""

import math

import numpy as np

from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.compiler import compile_term, is_straight_line
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import LOWER, MARGIN, UPPER, Floats, Records

__all__ = ["MARGIN", "NO_HOLES", "SUM_ERROR", "directed_bits", "enclose"]

NO_HOLES = np.zeros((1, 0))
SUM_ERROR = 1e-14
"""Covers the rounding in a sum of log masses, as a share of that sum."""


def directed_bits(
    code: Records, values: Floats, errors: Floats, cells: Cells, direction: float
) -> tuple[float, int]:
    """The least data bits that one program can cost, rounding UPPER, or the most; and the work done."""
    low, high = cells.edges(direction)
    bits, work = 0.0, 0
    for counts, top, width in (
        (cells.counts, high, cells.width),
        (cells.tail_counts, np.full(len(low), math.inf), math.inf),
    ):
        if (kept := counts > 0).any():
            masses, steps = log_masses(
                code,
                values,
                errors,
                low[kept],
                top[kept],
                width if direction > 0 else math.inf,
                direction,
                False,
            )
            with np.errstate(over="ignore"):
                bits, work = bits - float(np.sum(masses[0] * counts[kept])) / math.log(2), work + steps
    return bits * (1 - direction * SUM_ERROR) - direction * MARGIN, work


def _is_judgeable(code: Records, cells: Cells) -> bool:
    """Whether floats pin down the mass of the first cell, or above it if that is censored."""

    def log_mass(direction: float) -> float:
        low, high = (edges[:1] for edges in cells.edges(direction))
        high = high if cells.counts[0] else np.full(1, math.inf)
        return float(log_masses(code, NO_HOLES, NO_HOLES, low, high, math.inf, direction, False)[0][0, 0])

    least = log_mass(LOWER)
    return least > -math.inf and log_mass(UPPER) - least < 1


def enclose(program: Term, cells: Cells, is_hasty: bool = False) -> tuple[float, float, int]:
    """Bounds on the data bits, and the work done. They are far apart where floats cannot judge.

    In haste, neither is worked out once it is clear that they would be far apart.
    """
    floor = cells.floor_bits * (1 - SUM_ERROR) - MARGIN
    if not is_straight_line(program):
        return floor, math.inf, 0
    code = compile_term(program, cells.symbols)
    if is_hasty and not _is_judgeable(code, cells):
        return floor, math.inf, 20
    least, work = directed_bits(code, NO_HOLES, NO_HOLES, cells, UPPER)
    most, more_work = directed_bits(code, NO_HOLES, NO_HOLES, cells, LOWER)
    return max(least, floor), most, work + more_work
