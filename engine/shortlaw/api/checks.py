"""Checks on options, made before any long work starts."""

import math
from numbers import Integral, Real

from shortlaw.errors import InputError


def whole_from(least: int, name: str, value: object) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number, at least {least}, but is {value!r}.")
    return int(value)


def positive(name: str, value: object, zero_allowed: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or not (value or zero_allowed):
        raise InputError(
            f"`{name}` must be a number {'from' if zero_allowed else 'above'} 0, but is {value!r}."
        )
    return float(value)
