"""Draws from a named family with its own sampler, wherever floats can be trusted to."""

import numpy as np

from shortlaw.language.families import Family
from shortlaw.language.terms import Argument, Role
from shortlaw.machine.exact.members import standard_member
from shortlaw.machine.exact.reals import LARGEST_WHOLE, Arithmetic, Number, as_float
from shortlaw.machine.sampling.batches import Draws

_LARGEST = 1e12
"""A member with an argument beyond this, or below its reciprocal, is drawn by inversion."""


def family_batch(
    family: Family, numbers: tuple[Number, ...], size: int, rng: np.random.Generator, arithmetic: Arithmetic
) -> Draws | None:
    """The standard member is drawn, then moved exactly. None if the other arguments are too extreme."""
    member, offset, scale = standard_member(family, numbers, arithmetic)
    standard = list(map(as_float, member))
    if not all(map(_is_moderate, family.arguments, standard)):
        return None
    try:
        x = np.asarray(family.draw(rng, size, *standard), dtype=float)
    except ValueError:  # NumPy refuses a law whose draws could overflow its integers.
        return None
    return None if family.discrete and x.max() >= LARGEST_WHOLE else Draws(x, offset, scale, family.discrete)


def _is_moderate(argument: Argument, x: float) -> bool:
    if argument.role is Role.SHAPE and not argument.whole:
        # Nearer its limit, a shape sends draws beyond the range of floats, or of integers for a power law.
        return argument.low + (1 / 2 if argument.low else 1 / 16) <= x <= _LARGEST
    return x == 0 or 1 / _LARGEST <= x <= _LARGEST
