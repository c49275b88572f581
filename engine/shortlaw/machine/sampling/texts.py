"""Draws as text that the data readers take back."""

import math
from fractions import Fraction

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from shortlaw.data.decimals import decimal_text
from shortlaw.machine.exact.reals import Number, as_fraction, ball, rational
from shortlaw.machine.exact.steps import Undecided
from shortlaw.machine.sampling.batches import Draws
from shortlaw.machine.sampling.maps import Maps

_FLOAT_DIGITS = 17
"""Enough to tell any two floats apart."""
_DIGITS_OF_SPREAD = 6
"""A float will do as long as it shows this many digits of the draws' spread."""
_LONGEST_DECIMAL_BITS = 4000
"""A rational whose numerator or denominator is longer is rounded, and not written in full."""


def texts(batch: Draws, maps: Maps, resolution: Fraction | None) -> NDArray[np.object_]:
    parts = [batch] if resolution is None else maps.rounded(batch, rational(resolution))
    return np.concatenate([_atoms(part, maps) if part.discrete else _measurements(part) for part in parts])


def _atoms(batch: Draws, maps: Maps) -> NDArray[np.object_]:
    distinct, places = np.unique(batch.x, return_inverse=True)
    offset, scale, wholes = batch.offset, batch.scale, map(int, distinct.tolist())
    if isinstance(offset, fmpq) and isinstance(scale, fmpq):
        values: list[Number] = [offset + scale * x for x in wholes]
    else:
        maps.arithmetic.meter.left += maps.arithmetic.meter.special_cost * len(distinct)
        values = [batch.value(x, maps.arithmetic) for x in wholes]
    spacing = abs(ball(scale)) if len(distinct) > 1 else None
    return np.array([_atom_text(value, spacing) for value in values], dtype=object)[places]


def _atom_text(value: Number, spacing: arb | None) -> str:
    """A whole number or a decimal in full. Anything else as a float, or longer to tell it from the next."""
    if isinstance(value, fmpq) and value.height_bits() < _LONGEST_DECIMAL_BITS:
        try:
            return str(value) if value.q == 1 else decimal_text(as_fraction(value))
        except ValueError:
            pass
    return _ball_text(ball(value), _digits(ball(value), spacing) if spacing else _FLOAT_DIGITS)


def _measurements(batch: Draws) -> NDArray[np.object_]:
    digits = _digits(ball(batch.offset), abs(ball(batch.scale)))
    if digits == _FLOAT_DIGITS:
        floats = batch.floats()
        if ((np.abs(floats) > 1e-300) & (np.abs(floats) < 1e300)).all():
            return np.array(list(map(repr, floats.tolist())), dtype=object)
    return np.array([_ball_text(value, digits) for value in batch.balls()], dtype=object)


def _digits(offset: arb, spread: arb) -> int:
    ratio = (abs(offset) / spread).mid()
    if not ratio > 10 ** (_FLOAT_DIGITS - _DIGITS_OF_SPREAD):
        return _FLOAT_DIGITS
    return math.ceil(min(float(ratio.log() / math.log(10)), 1000)) + 2 * _DIGITS_OF_SPREAD


def _ball_text(value: arb, digits: int) -> str:
    if value.rel_accuracy_bits() < digits * math.log2(10):
        if not value.contains(0) or ctx.prec < 2048:
            raise Undecided
        return "0.0"  # It is smaller than any data can show.
    if digits == _FLOAT_DIGITS and 1e-300 < abs(float(value)) < 1e300:
        return repr(float(value))
    return str(value.mid().str(digits, radius=False))
