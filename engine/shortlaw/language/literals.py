"""The forms in which a rational constant can be written as bits. docs/code.md gives the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, log, log10
from typing import Protocol

from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.integers import BucketCode, UniformCode

MAX_DIGITS = 2000
"""The most digits after a literal's first, and the largest exponent of ten."""
_TOO_LONG: int = 10 ** (MAX_DIGITS + 1)


class Form(Protocol):
    def write(self, value: Fraction) -> str | None:
        """The bits for `value`, or None where this form cannot say it."""

    def read(self, reader: BitReader) -> Fraction: ...


def decimal_parts(value: Fraction) -> tuple[int, int] | None:
    """(m, k) with value = m 10^k and no zero at the end of m; None for 0, and past `MAX_DIGITS`."""
    twos = (value.denominator & -value.denominator).bit_length() - 1
    fives = round(log(value.denominator >> twos, 5))
    if not value or value.denominator != 5**fives << twos:
        return None
    places = max(twos, fives)
    mantissa = value.numerator * 10**places // value.denominator
    while mantissa % 10 == 0:
        mantissa, places = mantissa // 10, places - 1
    further = _digits_after_first(abs(mantissa))
    return (mantissa, -places) if max(further, abs(further - places)) <= MAX_DIGITS else None


def digits_of(value: Fraction) -> tuple[int, int, int]:
    """Of a positive decimal: its digits as a whole number, how many follow the first, and its decade."""
    parts = decimal_parts(value)
    assert parts is not None
    further = _digits_after_first(parts[0])
    return parts[0], further, parts[1] + further


def can_be_typed(value: Fraction) -> bool:
    """Whether source text can spell the value, as a decimal or as a fraction."""
    return max(abs(value.numerator), value.denominator) < _TOO_LONG or decimal_parts(value) is not None


def _digits_after_first(mantissa: int) -> int:
    guess = int(log10(mantissa))
    return guess - int(10**guess > mantissa) + int(10 ** (guess + 1) <= mantissa)


def _keyed_by_bits(digits: Mapping[int, str]) -> dict[str, int]:
    return {bits: digit for digit, bits in digits.items()}


@dataclass(frozen=True)
class Favourite:
    """One value, which needs no bits beyond the choice of this form."""

    value: Fraction

    def write(self, value: Fraction) -> str | None:
        return "" if value == self.value else None

    def read(self, reader: BitReader) -> Fraction:
        return self.value


@dataclass(frozen=True)
class Natural:
    code: BucketCode

    def write(self, value: Fraction) -> str | None:
        return self.code.write(value.numerator) if value.denominator == 1 and value >= 0 else None

    def read(self, reader: BitReader) -> Fraction:
        return Fraction(self.code.read(reader))


@dataclass(frozen=True)
class Decimal:
    """A positive decimal: its decade, first digit, number of further digits, middle digits and last digit."""

    decades: BucketCode
    first_digits: Mapping[int, str]
    further_digits: BucketCode
    last_digits: Mapping[int, str]
    below_one: bool = False

    def decade(self, rank: int) -> int:
        """Decades are ranked 0, 1, -1, 2, -2, ...; below one they are ranked -1, -2, -3, ..."""
        if self.below_one:
            return -rank - 1
        return (rank + 1) // 2 if rank % 2 else -rank // 2

    def _rank(self, decade: int) -> int:
        if self.below_one:
            return -decade - 1
        return 2 * decade - 1 if decade > 0 else -2 * decade

    def write(self, value: Fraction) -> str | None:
        if value <= 0 or (self.below_one and value >= 1) or decimal_parts(value) is None:
            return None
        mantissa, further, decade = digits_of(value)
        bits = self.decades.write(self._rank(decade)) + self.write_first(mantissa, further)
        return bits + self.further_digits.write(further) + self.write_rest(mantissa, further)

    def write_first(self, mantissa: int, further: int) -> str:
        return self.first_digits[mantissa // 10**further]

    def write_rest(self, mantissa: int, further: int) -> str:
        if not further:
            return ""
        middle, last = divmod(mantissa % 10**further, 10)
        return UniformCode(10 ** (further - 1)).write(middle) + self.last_digits[last]

    def read(self, reader: BitReader) -> Fraction:
        decade, first = self.decade(self.decades.read(reader)), self.read_first(reader)
        further = self.further_digits.read(reader)
        if max(abs(decade), further) > MAX_DIGITS:
            raise CodeError(f"a literal has more than {MAX_DIGITS} digits")
        return self.read_rest(reader, first, further) * Fraction(10) ** (decade - further)

    def read_first(self, reader: BitReader) -> int:
        return reader.choose(_keyed_by_bits(self.first_digits))

    def read_rest(self, reader: BitReader, first: int, further: int) -> int:
        """All the digits, as a whole number."""
        if not further:
            return first
        middles: int = 10 ** (further - 1)
        mantissa = first * middles + UniformCode(middles).read(reader)
        return mantissa * 10 + reader.choose(_keyed_by_bits(self.last_digits))


@lru_cache(maxsize=512)
def numerators(denominator: int) -> tuple[Sequence[int], int]:
    """The numerators that a proper fraction may have, and how many there are.

    Small denominators waste no codeword on fractions that cancel. For large ones the list would be too long.
    """
    if denominator > 256:
        return range(1, denominator), denominator - 1
    coprime = [numerator for numerator in range(1, denominator) if gcd(numerator, denominator) == 1]
    return coprime, len(coprime)


@dataclass(frozen=True)
class Ratio:
    """A positive fraction: its denominator, the numerator of its proper part, and its whole part."""

    denominators: BucketCode
    wholes: BucketCode | None
    """None where the fraction is known to be below one."""

    def write(self, value: Fraction) -> str | None:
        whole, numerator = divmod(value.numerator, value.denominator)
        if not numerator or whole < 0 or (whole and self.wholes is None):
            return None
        choices, size = numerators(value.denominator)
        bits = self.denominators.write(value.denominator - 2)
        bits += UniformCode(size).write(choices.index(numerator))
        return bits + (self.wholes.write(whole) if self.wholes else "")

    def read(self, reader: BitReader) -> Fraction:
        denominator = self.denominators.read(reader) + 2
        choices, size = numerators(denominator)
        proper = Fraction(choices[UniformCode(size).read(reader)], denominator)
        return proper + (self.wholes.read(reader) if self.wholes else 0)


@dataclass(frozen=True)
class Choice:
    """Several forms behind prefix-free keys. A value takes its shortest encoding, then its lowest."""

    forms: Mapping[str, Form]

    def write(self, value: Fraction) -> str | None:
        written = ((key, form.write(value)) for key, form in self.forms.items())
        encodings = [key + bits for key, bits in written if bits is not None]
        return min(encodings, key=lambda bits: (len(bits), bits), default=None)

    def read(self, reader: BitReader) -> Fraction:
        return reader.choose(self.forms).read(reader)


@dataclass(frozen=True)
class Negative:
    size: Form

    def write(self, value: Fraction) -> str | None:
        return self.size.write(-value) if value < 0 else None

    def read(self, reader: BitReader) -> Fraction:
        return -self.size.read(reader)
