"""Draws from a named family with its own sampler, wherever floats can be trusted to."""

import numpy as np

from shortlaw.language.families import Family
from shortlaw.language.terms import Argument, Role
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, Number
from shortlaw.machine.sampling.batches import LARGEST_WHOLE, Batch, as_float

_LARGEST = 1e12


def family_batch(
    family: Family, numbers: tuple[Number, ...], size: int, rng: np.random.Generator, arithmetic: Arithmetic
) -> Batch | None:
    """The standard member is drawn, then moved exactly. None if the other arguments are too extreme."""
    offset: Number = ZERO
    scale: Number = ONE
    standard = []
    for place, (argument, number) in enumerate(zip(family.arguments, numbers, strict=True)):
        if argument.role is Role.SCALE:
            scale = number
            standard.append(1.0)
        elif argument.role is not Role.LOCATION:
            standard.append(as_float(number))
            if not _is_moderate(argument, standard[-1]):
                return None
        elif place and family.arguments[place - 1].role is Role.LOCATION:  # The far end of a range.
            scale = arithmetic.subtract(number, offset)
            standard.append(1.0)
        else:
            offset = number
            standard.append(0.0)
    try:
        x = np.asarray(family.draw(rng, size, *standard), dtype=float)
    except ValueError:  # NumPy refuses a law whose draws could overflow its integers.
        return None
    return None if family.discrete and x.max() >= LARGEST_WHOLE else Batch(x, offset, scale, family.discrete)


def _is_moderate(argument: Argument, x: float) -> bool:
    if argument.role is Role.SHAPE and not argument.whole:
        # Nearer its limit, a shape sends draws beyond the range of floats, or of integers for a power law.
        return argument.low + (1 / 2 if argument.low else 1 / 16) <= x <= _LARGEST
    return x == 0 or 1 / _LARGEST <= x <= _LARGEST
