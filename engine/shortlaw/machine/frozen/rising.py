"""A rising map on points (x, rest). Next to an end of its image, balls keep the digits that floats lose."""

import numpy as np
from flint import arb, ctx

from shortlaw.language.ops import FUNCTION_OF, Op, Rising
from shortlaw.machine.frozen.logs import Floats

_NEAR = 1e-7
"""Nearer to an end than this, floats have lost half their digits."""
_PRECISION = 1200
"""Enough for a distance from the end that is as small as any float."""


def forward(row: Rising, x: Floats, rest: Floats) -> tuple[Floats, Floats]:
    op, x = FUNCTION_OF[row], np.clip(x, *row.domain)
    return _applied(op, x, rest, _is_near_an_end(row, op.value(x)) & np.isfinite(x))


def inverse(row: Rising, x: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """A point at or past an end of the image goes to that end of the domain."""
    low, high = row.image_in_floats
    above_low, below_high = (x - low) + rest > 0, (high - x) - rest > 0
    is_inside = above_low & below_high
    value, error = _applied(row.inverse, x, rest, is_inside & _is_near_an_end(row, x) & (rest != 0))
    end = np.where(above_low, row.domain[1], np.where(below_high, row.domain[0], np.nan))
    return np.where(is_inside, value, end), np.where(is_inside, error, 0.0)


def _is_near_an_end(row: Rising, x: Floats) -> np.ndarray:
    low, high = row.image_in_floats
    return np.asarray(np.minimum(x - low, high - x) < _NEAR)


def _applied(op: Op, x: Floats, rest: Floats, needs_balls: np.ndarray) -> tuple[Floats, Floats]:
    x, rest = np.broadcast_arrays(x, rest)
    value = np.array(op.value(x))
    error = np.array(np.nan_to_num(rest * op.derivative(x)[0], posinf=0.0, neginf=0.0))
    with ctx.workprec(_PRECISION):
        for place in np.flatnonzero(needs_balls).tolist():
            if (ball := op.enclosure(arb(x.flat[place]) + rest.flat[place])).is_finite():
                value.flat[place], error.flat[place] = float(ball), float(ball - float(ball))
    return value, error
