"""Checks on options, made before any long work starts."""

import math
from numbers import Real

from shortlaw.errors import InputError
from shortlaw.information.arguments import whole_from as whole_from


def positive(name: str, value: object, zero_allowed: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or not (value or zero_allowed):
        raise InputError(
            f"`{name}` must be a number {'from' if zero_allowed else 'above'} 0, but is {value!r}."
        )
    return float(value)
