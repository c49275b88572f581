"""Reads the first symbols as the digits of a real number, and looks for a constant that has them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

import numpy as np

from shortlaw.fit.constants import constant_term, sources, table
from shortlaw.language.codec import length
from shortlaw.language.primitives import TIME, literal
from shortlaw.language.slots import OPERAND
from shortlaw.language.terms import Term
from shortlaw.machine.exact.expansions import LARGEST_BASE, last_digits
from shortlaw.search.deterministic.readings import LEAST_BITS, Readings, applied, shortest
from shortlaw.search.scoring import Scorer

_FLOAT_BITS, _FRACTION_BITS, _NEEDLE_BITS = 53, 256, 48
"""How much of the data is read to find a constant, a fraction, and a place far along a constant's digits."""
_SPARE_BITS = 24
"""The digits that were read must hold so many more than a fraction, unless they are all the data."""
_NEAR_SHIFTS = (0, -1, 1, 2)
"""The places by which the point of each constant is moved."""
_LARGEST_ERROR = 1e-10
"""A constant that floats know less well would match by chance."""
_CHUNK = 1 << 15
"""Constants that are made at once."""
_MOST_HITS = 8
"""Offered by one call. A short text matches a great many constants."""
_LONGEST_SHIFTED, _SHIFTED_BITS = 15, 8192
"""In bits: the longest constant whose digits are searched far along, and how far."""
_WHOLE_DIGITS = 12
"""That search starts so many places before the point."""
_SHORT_SHIFT = 3
"""Up to so many places, a shift is also spelled as a factor."""
_WORK_A_CONSTANT, _WORK_A_CHUNK, _WORK_AN_EXPANSION = 0.12, 250.0, 500.0


class Digits:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.readings = scorer, Readings.of(scorer.problem.data)
        self.base = self.readings.modulus

    def first(self, bits: int) -> list[int]:
        """As many as hold so many bits."""
        places = self.scorer.problem.row_arrays.rows.places[: math.ceil(bits / math.log2(self.base))]
        return [self.scorer.problem.data.cells[place] for place in places.tolist()]

    def _span(self, bits: int) -> tuple[Fraction, Fraction]:
        """The least number in [0, 1) that starts with those digits, and how far the others reach."""
        digits = self.first(bits)
        width = Fraction(1, self.base ** len(digits))
        return reduce(lambda whole, digit: whole * self.base + digit, digits, 0) * width, width

    def _offer(self, top: Term, bottom: Term, shift: int) -> None:
        """For the digits after the point of top / bottom * base ^ shift."""
        one, base = literal(1), literal(self.base)
        moved = applied("add" if shift > 0 else "subtract", TIME(), literal(abs(shift))) if shift else TIME()

        def scaled(power: Term) -> Term:
            power = power if top == one else applied("multiply", top, power)
            return power if bottom == one else applied("divide", power, bottom)

        ways = [scaled(applied("power", base, moved))]
        if abs(shift) <= _SHORT_SHIFT:
            unmoved, factor = scaled(applied("power", base, TIME())), literal(self.base ** abs(shift))
            ways.append(applied("multiply" if shift > 0 else "divide", unmoved, factor))
        self.scorer.offer(self.readings.digit(shortest(ways)))

    def among_constants(self, bits: int, part: int, parts: int) -> None:
        """Tries each constant of this length and its reciprocal, with the point moved a little."""
        scorer, (start, width) = self.scorer, map(float, self._span(_FLOAT_BITS))
        power = applied("multiply", literal(1), applied("power", literal(self.base), TIME()))
        around = LEAST_BITS + length(power, OPERAND) - length(literal(1), OPERAND)
        chunks = [(one, first) for one in sources(OPERAND, bits) for first in range(0, one.size, _CHUNK)]
        hits = 0
        for source, first in chunks[part::parts]:
            if not scorer.could_win(around + bits):
                return
            made = source.take(np.arange(first, min(first + _CHUNK, source.size)))
            scorer.meter.work += _WORK_A_CHUNK + _WORK_A_CONSTANT * len(made.values)
            relative_errors = made.errors / np.abs(made.values) + 2.0**-50
            for power_of_constant, values in ((1, made.values), (-1, 1 / made.values)):
                for shift in _NEAR_SHIFTS:
                    scaled = values * float(self.base) ** shift
                    errors = np.abs(scaled) * relative_errors + 2.0**-50
                    gaps = scaled - np.floor(scaled) - start
                    is_hit = (errors < _LARGEST_ERROR) & (gaps >= -errors) & (gaps <= width + errors)
                    for code in made.codes[is_hit][: _MOST_HITS - hits].tolist():
                        top, bottom = [constant_term(OPERAND, bits, code), literal(1)][::power_of_constant]
                        self._offer(top, bottom, shift)
                        hits += 1

    def as_fraction(self) -> None:
        """The simplest fraction that has them is a convergent of their continued fraction."""
        start, width = self._span(_FRACTION_BITS)
        is_all = len(self.first(_FRACTION_BITS)) == self.scorer.problem.data.n
        for fraction in convergents(start + width / 2):
            # Any digits have a fraction that is as long as they are.
            if fraction.denominator**2 * width > 2.0**-_SPARE_BITS and not is_all:
                return
            if start <= fraction < start + width:
                self._offer(literal(fraction), literal(1), 0)
                self._offer(literal(fraction.numerator), literal(fraction.denominator), 0)
                return

    def far_along(self) -> None:
        """Looks for them anywhere in the first digits of the shortest constants."""
        needle, scorer = self.first(_NEEDLE_BITS), self.scorer
        if self.base > LARGEST_BASE or len(needle) == scorer.problem.data.n:
            return
        places = int(_SHIFTED_BITS / math.log2(self.base))
        scale = applied("power", literal(self.base), literal(places))
        for bits in range(1, _LONGEST_SHIFTED + 1):
            made = table(OPERAND, bits)
            # Fractions have a search of their own. 7! is a multiple of every small denominator.
            is_round = np.abs(made.values * 5040 - np.rint(made.values * 5040)) < 1e-6
            for code in made.codes[made.plain & ~is_round & (made.values > 0)].tolist():
                constant = constant_term(OPERAND, bits, code)
                scaled = applied("multiply", constant, scale)
                digits = last_digits(scaled, self.base, places + _WHOLE_DIGITS, _SHIFTED_BITS + 128)
                scorer.meter.work += _WORK_AN_EXPANSION
                place = -1 if digits is None else digits.astype(np.uint8).tobytes().find(bytes(needle))
                if place >= 0:
                    self._offer(constant, literal(1), place - _WHOLE_DIGITS)


def convergents(value: Fraction) -> Iterator[Fraction]:
    (top, bottom), before, last = value.as_integer_ratio(), (0, 1), (1, 0)
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        before, last = last, (whole * last[0] + before[0], whole * last[1] + before[1])
        yield Fraction(*last)
