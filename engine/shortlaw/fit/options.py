"""The constants worth considering near a number: on each side, those that are nearer than any shorter one."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from shortlaw.fit.constants import constant_term, table
from shortlaw.fit.models import MULTIPLY
from shortlaw.language.codec import literal_bits
from shortlaw.language.linear import factor_bits
from shortlaw.language.primitives import literal
from shortlaw.language.slots import OPERAND, Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers, Records

_LONGEST_EXPRESSIONS = 16, 22
"""The long tables take time to build, and are needed only where the short ones do not come close enough."""
_MOST_DIGITS = 16
"""Of a decimal. The float that it is meant to match has no more."""
WORK_A_LOOKUP = 30.0
"""On average, since most are remembered."""


class Option(NamedTuple):
    bits: int
    value: float
    spelling: int | Fraction
    """A codeword, or a literal's value."""
    is_complement: bool = False
    """Whether the constant says 1 - value for a weight, whose sides then swap; or 1 / value for a factor."""

    def term(self, slot: Slot) -> Term:
        if isinstance(self.spelling, Fraction):
            return literal(self.spelling)
        return constant_term(slot, self.bits, self.spelling)


class _Index(NamedTuple):
    ascending: Floats
    keys: Integers
    """Length, then rank by value, as one ascending number."""
    offsets: Integers
    """The least key of each length."""
    rows: Records
    """Length, value and codeword."""


@cache
def _index(slot: Slot, longest: int) -> _Index:
    every = np.arange(longest + 1)
    tables = [table(slot, int(bits)) for bits in every]
    tables = [rows.take(rows.errors <= 1e-13 * np.abs(rows.values)) for rows in tables]
    tables = [rows.take(np.isfinite(rows.values)) for rows in tables]
    values = np.concatenate([rows.values for rows in tables])
    ascending = np.sort(values)
    lengths = np.repeat(every, [len(rows.values) for rows in tables])
    keys = lengths * len(values) + np.searchsorted(ascending, values)
    rows = np.rec.fromarrays([lengths, values, np.concatenate([rows.codes for rows in tables])])
    return _Index(ascending, keys, every * len(values), np.asarray(rows))


def coarsened(target: float, fine: float) -> tuple[float, float]:
    """Nearly the same question, in round numbers, so that its answer can serve again."""
    if not 0 < fine < math.inf or not abs(target) < 1e14 * fine:
        return target, fine
    step = 2.0 ** (math.frexp(fine)[1] - 1)
    return (math.floor(target / step) + 0.5) * step, step


@lru_cache(maxsize=1 << 13)
def options(slot: Slot, target: float, fine: float, whole: bool = False) -> Sequence[Option]:
    """Shortest first. It is no use to come closer than `fine`."""
    if not abs(target) < 1e300:
        return []
    if whole:
        return undominated(_decimals(slot, target, 1.0, math.inf, whole), target, fine)
    for longest in _LONGEST_EXPRESSIONS:
        found, coarse = _nearest(_index(slot, longest), target, fine)
        if coarse <= fine:
            break
    # The tables hold the short literals, so only decimals with more digits can add anything.
    return undominated(found + _decimals(slot, target, fine, coarse, whole), target, fine)


def _nearest(index: _Index, target: float, fine: float) -> tuple[list[Option], float]:
    """On each side, the constants nearer than any shorter one; and the larger of the two gaps left."""
    after = index.keys.searchsorted(index.offsets + index.ascending.searchsorted(target))
    found, coarse = [], 0.0
    for side, places in ((-1, after - 1), (1, after)):
        nearest = math.inf
        for bits, value, code in index.rows.take(places, mode="clip").tolist():
            if 0 <= (value - target) * side < nearest and nearest > fine:
                nearest = (value - target) * side
                found.append(Option(bits, value, code))
        coarse = max(coarse, nearest)
    return found, coarse


@lru_cache(maxsize=1 << 12)
def weight_options(slot: Slot, target: float, fine: float) -> Sequence[Option]:
    """For the weight of a mixture, which may be given for either side."""
    others = [
        Option(bits, 1 - value, spelling, True)
        for bits, value, spelling, _ in options(slot, 1 - target, fine)
    ]
    return undominated([*options(slot, target, fine), *others], target, fine)


@lru_cache(maxsize=1 << 12)
def factor_options(target: float, fine: float) -> Sequence[Option]:
    """For a factor, which may be written as a divisor, as in x / 480. If it is 1, even its sign is saved."""
    found = [
        Option(-len(OPERAND.escape + MULTIPLY.codeword), 1.0, Fraction(1)),
        *options(OPERAND, target, fine),
    ]
    if abs(target) > 1e-150:
        divisors = options(OPERAND, 1 / target, fine / target / target)
        found += [
            Option(bits, 1 / divisor, spelling, True) for bits, divisor, spelling, _ in divisors if divisor
        ]
    return undominated(found, target, fine)


@lru_cache(maxsize=1 << 12)
def shared_options(target: float, fine: float) -> Sequence[Option]:
    """For a factor in a `linear` sum, which is a decimal."""
    decimals = _decimals(OPERAND, target, fine, math.inf, False) if abs(target) < 1e300 else []
    found = [one._replace(bits=factor_bits(Fraction(one.spelling))) for one in decimals if one.value]
    return undominated(found, target, fine)


def undominated(found: list[Option], target: float, fine: float) -> list[Option]:
    nearest, kept = {False: math.inf, True: math.inf}, []
    for option in sorted(found, key=lambda option: (option.bits, abs(option.value - target))):
        gap, is_above = abs(option.value - target), option.value > target
        if gap < nearest[is_above] and nearest[is_above] > fine:
            nearest[is_above] = gap
            kept.append(option)
    return kept


def _decimals(slot: Slot, target: float, fine: float, coarse: float, whole: bool) -> list[Option]:
    """Those on each side of the target, in steps from a little over `coarse` down to `fine`."""
    if not coarse > fine:
        return []
    top = math.floor(math.log10(abs(target))) if abs(target) > 1e-290 else 0
    bottom = max(math.floor(math.log10(max(fine, 1e-300))), top - _MOST_DIGITS + 1)
    if coarse < abs(target) / 1e3:
        top = math.floor(math.log10(coarse)) + 2
    found = []
    for exponent in range(max(top, 0) if whole else top, min(bottom, top) - 1, -1):
        if whole and exponent < 0:
            break
        for stride in (5, 2, 1):
            below = math.floor(target / 10.0**exponent / stride) * stride
            found += [_decimal(slot, below, exponent), _decimal(slot, below + stride, exponent)]
    return found


@lru_cache(maxsize=1 << 15)
def _decimal(slot: Slot, digits: int, exponent: int) -> Option:
    value = digits * Fraction(10) ** exponent
    return Option(len(literal_bits(value, slot)), float(value), value)
