"""A form as instructions for the compiled loops, and an estimate of the bits that it will take."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from shortlaw.fit.least_squares import passes
from shortlaw.fit.least_squares.regression import Instructions
from shortlaw.language.codec import length, own_length
from shortlaw.language.ops import OPS
from shortlaw.language.primitives import IF, literal, lookup
from shortlaw.language.slots import OPERAND, Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.formulas.forms import (
    Base,
    Call,
    Constant,
    Free,
    Product,
    Sum,
    Threshold,
    Variable,
    value,
)

BITS = {op.name: own_length(Term(op, (literal(1),) * len(op.arguments)), OPERAND) for op in OPS} | {"": 0}


_FACTOR, _LEVEL = 1, 2
"""The kinds of free constant that a form can do without."""


def fraction(fixed: float) -> Fraction:
    return Fraction(fixed).limit_denominator(1000)


@lru_cache(maxsize=4096)
def _literal_bits(number: float) -> int:
    return length(literal(fraction(number)), OPERAND)


@lru_cache(maxsize=4096)
def _test_bits(test: Threshold) -> int:
    own = own_length(IF[test.sign][Type.NUMBER](*[test.literal] * 4), OPERAND)
    return own + length(test.literal, OPERAND)


@lru_cache(maxsize=4096)
def variable_bits(variable: Variable) -> int:
    return length(variable.term, OPERAND)


_WHOLES = {number: _literal_bits(number) for number in (*range(1, 11), 12)}
_SHORT, _SHORT_BITS = np.array(
    [
        *_WHOLES.items(),
        # As a factor, these are divisors.
        *((1 / number, bits) for number, bits in _WHOLES.items()),
        *((np.pi / number, bits + 9) for number, bits in _WHOLES.items()),
        *((np.pi, 5), (np.e, 5), (2 * np.pi, 13), (2 * np.pi / 7, 20)),
    ]
).T
"""Constants that are far shorter than a decimal, and their bits."""
_MOST_BITS = 200.0
"""No constant is priced higher, even one whose error is not known."""


def constant_bits(values: Floats, errors: Floats, kinds: Floats) -> Floats:
    """For fitted constants: about what the shortest close one costs, with the data bits that it loses.

    A decimal pays for its decade and its digits. One that is z standard errors off loses 0.72 z^2 bits.
    """
    sizes = np.abs(values) + errors[:, 0] / 4
    decades = 1.5 * np.log2(1 + np.abs(np.log10(sizes) - 0.6))
    usual = 9.3 + decades + 1.25 * np.log2(np.maximum(sizes / errors[:, 0] / 8, 1))
    as_short = _SHORT_BITS + 0.72 * ((np.abs(values)[:, None] - _SHORT) / errors[:, :1]) ** 2 + 1
    # A constant that the others can stand in for may sit on a round value without having earned it.
    is_sure, is_spare = errors[:, 1] < 0.4 * sizes, ~(errors[:, 1] < 1e3 * sizes)
    bits = np.where(is_sure, np.fmin(usual, as_short.min(axis=1)), usual + 4 * is_spare)
    # A factor of 1 or a level of 0 would go, with its sign. That must still pay once it is done.
    gaps = (np.abs(values) - (kinds == _FACTOR)) / errors[:, 1]
    gone = 0.72 * gaps**2 + 1 - np.where(kinds == _FACTOR, BITS["multiply"], BITS["add"])
    bits = np.where((kinds > 0) & ~is_spare & (is_sure | (kinds == _LEVEL)), np.fmin(bits, gone + 4), bits)
    return np.asarray(np.where(bits < _MOST_BITS, bits, _MOST_BITS))


class FormulaTable(Instructions):
    """`bits` leaves out the free constants themselves."""

    def __init__(self, form: Sum, column_of: Callable[[Variable], int]) -> None:
        super().__init__()
        self.column_of, self.bits, self.lag = column_of, 0, 0
        self.places: list[list[range]] = []
        """For each sum, in the order of `forms.sums`: the rows of each product, then those of the whole."""
        self._sum(form, is_outermost=True)

    def _constant(self, number: Constant, is_linear: bool = False, kind: int = 0) -> int:
        if isinstance(number, Free):
            return self._emit(passes.PARAMETER, number.value, is_linear, kind)
        return self._emit(passes.CONSTANT, number, 0, 0)

    def _sum(self, form: Sum, is_outermost: bool = False) -> int:
        places: list[range] = []
        self.places.append(places)
        total = None
        for product in form or (Product(0.0),):
            places.append(range(len(self.rows), self._product(product, is_outermost, len(form) > 1) + 1))
            total = places[-1][-1] if total is None else self._emit(passes.ADD, total, places[-1][-1])
        negatives = sum(value(product.weight) < 0 for product in form)
        self.bits += (
            BITS["add"] * (len(places) - 1) + negatives + (BITS["negate"] - 1) * (0 < negatives == len(form))
        )
        assert total is not None
        places.append(range(places[0].start, total + 1))
        return total

    def _product(self, product: Product, is_linear: bool, has_others: bool) -> int:
        weight, factors = product
        has_weight = weight not in (1, -1) or not factors
        place = None
        if weight != 1 or not factors:
            place = self._constant(weight, is_linear, _FACTOR if factors else _LEVEL * has_others)
        self.bits += BITS["multiply"] * (len(factors) + has_weight - 1)
        self.bits += _literal_bits(abs(weight)) if has_weight and not isinstance(weight, Free) else 0
        sizes = set()
        for base, power in factors:
            own = self._base(base)
            if isinstance(base, Call) and base.function == "exp" and (has_weight or factors[1:]):
                # It is spelled as a divisor, with no minus sign.
                self.bits -= BITS["negate"] * all(value(inner.weight) < 0 for inner in base.inner)
            own = own if power == 1 else self._emit(passes.POWER, own, self._constant(power))
            place = own if place is None else self._emit(passes.MULTIPLY, place, own)
            if isinstance(power, Free):
                self.bits += BITS["power"]
            else:
                sizes.add(abs(power))
        for size in sizes - {1}:
            self.bits += BITS["sqrt"] if size == 0.5 else BITS["power"] + _literal_bits(size)
        self.bits += BITS["reciprocal"] * (not has_weight and all(value(power) < 0 for _, power in factors))
        assert place is not None
        return place

    def _base(self, base: Base) -> int:
        if isinstance(base, Variable):
            self.bits += variable_bits(base)
            self.lag = max(self.lag, base.number) if base.kind == "past" else self.lag
            return self._emit(passes.VARIABLE, self.column_of(base), 0, 0)
        if isinstance(base, Call):
            inner = self._sum(base.inner)
            self.bits += BITS[base.function]
            return self._call(lookup(base.function), inner) if base.function else inner
        variable, sign, threshold = base.test
        self.bits += _test_bits(base.test)
        compared = self._base(variable), self._constant(threshold)
        holds = self._emit(passes.LESS if sign == "<" else passes.EQUAL, *compared)
        return self._emit(passes.SELECT, holds, self._sum(base.yes), self._sum(base.no))
