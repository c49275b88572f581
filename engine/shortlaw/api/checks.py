"""Checks on options and on single values, made before any long work starts."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from inspect import signature
from numbers import Real
from typing import Any

from shortlaw.data.decimals import PLAIN, RANGE, number_value, parse_number, without_float_noise
from shortlaw.data.messages import listed, quoted
from shortlaw.data.spellings import TRUTHS
from shortlaw.errors import InputError
from shortlaw.information.arguments import whole_from as whole_from

_RATIO = re.compile(r"[-+]?\d+/0*[1-9]\d*")


def pop_keywords(options: dict[str, Any], function: Callable[..., object]) -> dict[str, Any]:
    """Takes out the options that this function names."""
    return {name: options.pop(name) for name in options.keys() & signature(function).parameters.keys()}


def positive(name: str, value: object, zero_allowed: bool = False) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or not (value or zero_allowed):
        raise InputError(
            f"`{name}` must be a number {'from' if zero_allowed else 'above'} 0, but is {value!r}."
        )
    return float(value)


def exact_number(item: object, labels: tuple[str, ...] | None, what: str) -> Fraction:
    """The number that a value or a label would have had in the data."""
    text = str(item)
    if labels is not None:
        label = text.lower() if text not in labels and text.lower() in TRUTHS else text
        if label not in labels:
            raise InputError(f"{what} has no label {quoted(text)}. Its labels are {listed(labels)}.")
        return Fraction(labels.index(label))
    text = text.strip()
    if text.lower() in TRUTHS:
        return Fraction(TRUTHS.index(text.lower()))
    try:
        if PLAIN.fullmatch(text):
            return number_value(without_float_noise([parse_number(text)])[0])
        if _RATIO.fullmatch(text):
            above, below = (parse_number(whole)[0] for whole in text.split("/"))
            return Fraction(above, below)
    except OverflowError:
        raise InputError(f"{what} is out of range: a number may have {RANGE}.") from None
    raise InputError(f"{what} must be a finite number, but is {quoted(text)}.")
