"""Exact decimal numbers, to and from text."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeVar

from shortlaw.data.limits import MAX_DIGITS, MAX_EXPONENT
from shortlaw.data.messages import quoted
from shortlaw.errors import DataError

Number = tuple[int, int]
"""(m, e) stands for m * 10^e, written down to the place 10^e. So 2.50 is (250, -2)."""
Value = Number | Fraction
"""A Fraction stands for a value whose decimal form never ends."""
Resolution = str | float | Fraction | Decimal | int
PLAIN = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
RANGE = f"at most {MAX_DIGITS} digits, and an exponent from -{MAX_EXPONENT} to {MAX_EXPONENT}"
_PADDING = "000000"
"""A float that ends in this many zeros was scaled up; it was not measured to the unit."""
_TOO_BIG = 10**MAX_DIGITS
_NOISY = 10**15
"""Rounding errors show from the sixteenth digit on."""
Item = TypeVar("Item")


class Precision(NamedTuple):
    """What a binary float format looks like in significant decimal digits."""

    raw: int
    """With this many, a value was computed and not typed."""
    even: int
    """With more than this many, the shortest forms favour some cells over their neighbours."""


DOUBLE = Precision(raw=15, even=16)
SINGLE = Precision(raw=8, even=7)
HALF = Precision(raw=4, even=3)


def parse_number(text: str) -> Number:
    """The number in a text that matches PLAIN. Raises OverflowError past the limits."""
    if text.endswith(_PADDING + ".0") and text.strip("+-0."):
        return _unpadded(parse_number(text[:-2])[0])
    body, _, power = text.lower().partition("e")
    whole, _, part = body.partition(".")
    if not power and len(body) <= MAX_DIGITS:
        return int(whole + part), -len(part)
    digits = (whole + part).lstrip("+-")
    if len(digits) > MAX_DIGITS or len(power) > 9:
        raise OverflowError
    exponent = int(power or 0) - len(part)
    if abs(exponent + max(len(digits.lstrip("0")) - 1, 0)) > MAX_EXPONENT:
        raise OverflowError
    return int(whole + part), exponent


def float_number(shortest: str) -> Number:
    """The number in the shortest form of a float, where a final ".0" is no decimal place."""
    if shortest.endswith(".0") and not shortest.endswith(_PADDING + ".0"):
        return int(shortest[:-2]), 0
    return parse_number(shortest)


def fraction_number(value: Fraction | int) -> Number | None:
    """The value as a decimal, or None if that never ends. Raises OverflowError past the limits."""
    if max(abs(value.numerator), value.denominator) >= _TOO_BIG:
        raise OverflowError
    places = _places(value.denominator)
    return None if places is None else (value.numerator * 10**places // value.denominator, -places)


def without_noise(number: Number) -> Number | None:
    """The short decimal that a long float stands for: 0.3 for 0.30000000000000004. None if there is none."""
    if not is_float(number):
        return None
    x = float(f"{number[0]}e{number[1]}")
    if not (x.is_integer() and abs(x) < 1e16):
        # A few roundings may have moved it off a decimal of up to 14 digits.
        short = float(f"{x:.14g}")
        if abs(short - x) > 4 * math.ulp(x):
            return None
        x = short
    return float_number(repr(x))


def without_float_noise(values: Sequence[Item]) -> Sequence[Item | Number]:
    """Shorten all the long floats or none: among raw floats, one near a short decimal is there by chance."""
    short: dict[object, Number] = {}
    for value in values:
        if isinstance(value, tuple) and value[1] and abs(value[0]) >= _NOISY:
            if (number := without_noise(value)) is None:
                return values
            short[value] = number
    if not short:
        return values
    # The zeros were padded by the same format.
    return [(0, 0) if isinstance(v, tuple) and not v[0] else short.get(v, v) for v in values]


def is_float(number: Number) -> bool:
    """Whether some float prints as these very digits."""
    text = f"{number[0]}e{number[1]}"
    x, digits = float(text), len(str(abs(number[0])))
    return Decimal(text) in (Decimal(repr(x)), Decimal(f"{x:.{digits - 1}e}"))


def number_value(number: Number) -> Fraction:
    return number[0] * Fraction(10) ** number[1]


def exact_value(value: Value | None) -> Fraction | None:
    return number_value(value) if isinstance(value, tuple) else value


def decimal_text(value: Fraction) -> str:
    """The plain decimal form of a fraction, such as "-0.025". Raises ValueError if it never ends."""
    places = _places(value.denominator)
    if places is None:
        raise ValueError(f"{value} has no finite decimal form")
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    sign = "-" if value < 0 else ""
    return sign + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)


def parse_resolution(resolution: Resolution) -> Fraction:
    """The exact width of a cell, which must be a positive decimal."""
    try:
        if isinstance(resolution, Fraction | int) and not isinstance(resolution, bool):
            number = fraction_number(resolution)
        else:
            text = str(resolution).strip()
            number = parse_number(text) if PLAIN.fullmatch(text) else None
    except OverflowError:
        raise DataError(f"The resolution is out of range: a number may have {RANGE}.") from None
    if number is None or number[0] <= 0:
        raise DataError(
            f"The resolution must be a positive decimal, such as 0.1 or 5, not {quoted(str(resolution))}."
        )
    if isinstance(resolution, float):
        number = without_noise(number) or number
    return number_value(number)


def _places(denominator: int) -> int | None:
    """The least k for which the denominator divides 10^k."""
    twos = (denominator & -denominator).bit_length() - 1
    rest = denominator >> twos
    fives = round(math.log(rest, 5))
    return max(twos, fives) if 5**fives == rest else None


def _unpadded(whole: int) -> Number:
    digits = str(whole)
    kept = digits.rstrip("0")
    return int(kept), len(digits) - len(kept)
