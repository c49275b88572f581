"""Looks a series up among enumerated Numbers, alone or as two of them that meet in the middle.

For each short Number y and each operation that can be undone, the series says what the other operand x must
be. One look-up of that stands for a trial of every x.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.primitives import FIRST, FIRST_LESS, IF, TIME, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.deterministic.bottom_up import (
    VAST,
    WORK_A_VALUE,
    Numbers,
    Operation,
    added_bits,
    by_chunks,
    fingerprints,
    quotient,
    whole,
)
from shortlaw.search.deterministic.loops import EARLY_POSITIONS, POSITIONS, functions, readers
from shortlaw.search.deterministic.orbits import step_counts
from shortlaw.search.deterministic.readings import applied
from shortlaw.search.deterministic.rules import Rules
from shortlaw.search.deterministic.series import Series, past
from shortlaw.search.deterministic.spelling import at_index, filled, plus, shifted, template, times

FEWEST_TERMS = EARLY_POSITIONS + 5
_SHORT_OPERANDS = 600
"""How many y the first level tries."""
_TRIED = 4
"""Of the matches in one look-up, so many of the shortest are spelled out."""
_LARGEST_MODULUS = 16
"""A series whose values span no more is also looked up as a remainder."""
_SHIFTS = (0, -1, 1)
"""A sequence may be counted from 1, from 0 or from 2."""
_WRONG_SHARE = 0.2
"""Of the values that a near match may miss."""
_FEWEST_MEMBERS = 4
"""Of a rising series, among the positions at which tests are known."""
_SIGNS = {"==": np.equal, ">": np.greater, "<": np.less}
_WORK_A_LOOK_UP, _WORK_A_TERM = 100.0, 150.0

_UNDOING = (
    Operation("x + y", np.subtract),
    Operation("x - y", np.add),
    Operation("y - x", lambda result, y: y - result),
    Operation("x * y", lambda result, y: whole(quotient(result, y))),
    Operation("x / y", lambda result, y: result * np.where(y == 0, np.nan, y)),
    Operation("y / x", lambda result, y: whole(quotient(y, result))),
)
"""Each gives x from the result and y. The first three also hold for remainders."""


def _shapes(values: Floats, modulus: int) -> tuple[Integers, Integers]:
    """The rows that are finite, and their fingerprints, which an added constant does not change."""

    def shapes(values: Floats) -> tuple[NDArray[np.bool_], Integers]:
        is_finite = np.abs(values).max(axis=1) < VAST
        steps = (values := values[is_finite])[:, 1:] - values[:, :1]
        return is_finite, fingerprints(_reduced(steps, modulus))

    is_finite, prints = by_chunks(shapes, values)
    return np.flatnonzero(is_finite), prints


def _reduced(values: Floats, modulus: int) -> Floats:
    return values - modulus * np.floor(values / modulus) if modulus else values


@lru_cache(maxsize=12)
def _index(numbers: Numbers, window: range, modulus: int) -> tuple[Integers, Integers]:
    """The fingerprints in order, and the shortest Number that has each."""
    rows, prints = _shapes(numbers.values[:, window.start : window.stop], modulus)
    prints, firsts = np.unique(prints, return_index=True)
    return prints, rows[firsts]


def _floats(series: Series, shift: int = 0) -> Floats:
    """At the positions of the enumerated Numbers. NaN where it has no value that floats can hold."""
    values = (series.values.get(position - shift, Fraction(VAST)) for position in range(1, POSITIONS + 1))
    return np.array([float(value) if abs(value) < VAST else math.nan for value in values])


class _Test(NamedTuple):
    sign: str
    left: Term
    right: Term


class Matcher:
    def __init__(self, rules: Rules, level: int) -> None:
        self.rules, self.meter, self.level = rules, rules.scorer.meter, level
        self.functions, self._indexed = functions(level), set[object]()
        self.meter.work += self.functions.work

    def run(self, series: Series) -> None:
        """Each stage is offered before the next, which it may make needless."""
        offer, observed = self.rules.offer, _floats(series)[: len(series.values)]
        for inner in (series, series.differences(), series.ratios()):
            for shift in _SHIFTS if inner.is_whole else ():
                offer(inner.wrap(shifted(number, shift)) for number in self._numbers(inner, shift))
        offer(self._members(series))
        terms = list(series.values.values())
        if not self.level and len(terms) >= FEWEST_TERMS and max(map(abs, terms)) < VAST:
            offer(step_counts(np.array(terms, float), self.functions, self.meter))
        for inner in series.summands():
            offer(map(inner.wrap, self._numbers(inner, 0)))
        if np.isfinite(observed[:FEWEST_TERMS]).all():
            own = readers(np.nan_to_num(observed, nan=math.inf), self.level)
            self.meter.work += own.work
            for pair in ((own, own), (self.functions, own)):
                offer(self._solved(observed, *pair, is_noisy=pair[0] is own))
            if (ratios := series.ratios()).is_whole:
                offer(map(ratios.wrap, self._met(_floats(ratios)[: len(observed)], own, own, 0)))

    def _numbers(self, series: Series, shift: int) -> Iterator[Term]:
        """In `t` alone."""
        target = _floats(series, shift)
        yield from self._solved(target, self.functions, self.functions, is_noisy=True)
        if len(values := np.unique(target[np.isfinite(target)])) == 2 and not shift:
            for yes, no in (values, values[::-1]):
                for sign, *sides in self._tests(np.where(np.isnan(target), np.nan, target == yes)):
                    yield IF[sign][Type.NUMBER](*sides, literal(int(yes)), literal(int(no)))

    def _solved(self, target: Floats, long: Numbers, short: Numbers, is_noisy: bool) -> Iterator[Term]:
        """The target may also be a multiple of what is found, plus a constant; or a remainder of it."""
        known = target[np.isfinite(target)].astype(np.int64)
        if len(known) < FEWEST_TERMS - 2:
            return
        low, size = int(known.min()), int(np.ptp(known)) + 1
        yield from self._met(target, long, short, 0)
        if (factor := int(np.gcd.reduce(known - low))) > 1:
            for number in self._met((target - low % factor) / factor, long, short, 0):
                yield plus(times(Fraction(factor), number), low % factor)
        if is_noisy:
            yield from self._nearly(target, long, 0)
        if labels := self.rules.problem.data.labels:
            low, size = (0, len(labels)) if low >= 0 and size <= len(labels) else (low, 0)
        if 1 < size <= _LARGEST_MODULUS:
            found = [*self._met(target - low, long, short, size), *self._nearly(target - low, long, size)]
            yield from (plus(applied("modulo", number, literal(size)), low) for number in found)

    def _met(self, target: Floats, long: Numbers, short: Numbers, modulus: int) -> Iterator[Term]:
        # One window serves every shift, so that its index is made once.
        rows = min(len(self.rules.costs) - 1, POSITIONS)
        stop = EARLY_POSITIONS + int(np.append(np.isfinite(target[EARLY_POSITIONS:rows]), False).argmin())
        if len(window := range(EARLY_POSITIONS, stop)) < FEWEST_TERMS - EARLY_POSITIONS - 1:
            return
        if (long, window, modulus) not in self._indexed:
            self._indexed.add((long, window, modulus))
            self.meter.work += WORK_A_VALUE * len(long.bits) * len(window)
        (prints, owners), found = _index(long, window, modulus), []
        seconds = short.values[: _SHORT_OPERANDS << 2 * self.level, window.start : window.stop]
        for operation in _UNDOING[: 3 if modulus else None]:
            needed = operation.apply(target[window], seconds)
            self.meter.work += _WORK_A_LOOK_UP + WORK_A_VALUE * needed.size
            ys, wanted = _shapes(needed, modulus)
            places = np.minimum(prints.searchsorted(wanted), len(prints) - 1)
            xs, ys = owners[places[prints[places] == wanted]], ys[prints[places] == wanted]
            constants = needed[ys, 0] - long.values[xs, window.start]
            constants = constants % modulus if modulus else constants
            # With a y of 0, a sum is x alone.
            is_alone = ~seconds[ys].any(axis=1) & (operation is _UNDOING[0])
            bits = long.bits[xs] + ~is_alone * (short.bits[ys] + added_bits(operation.text, False))
            bits += (constants != 0) * added_bits("x + 2", False)
            for k in np.argsort(bits, kind="stable")[:_TRIED].tolist():
                text = "x" if is_alone[k] else operation.text
                found.append((int(bits[k]), text, xs[k], ys[k], constants[k]))
        for bits_needed, text, x, y, constant in sorted(found)[:_TRIED]:
            if bits_needed < self.rules.bound:
                self.meter.work += _WORK_A_TERM
                yield filled(template(text), plus(long.term(x), int(constant)), short.term(y))

    def _nearly(self, target: Floats, numbers: Numbers, modulus: int) -> Iterator[Term]:
        """Those that are right but for a few values, after a constant that two neighbours agree on."""
        columns = np.flatnonzero(np.isfinite(target[: numbers.values.shape[1]]))

        def misses(values: Floats) -> tuple[Integers, Floats]:
            gaps = _reduced(target[columns] - values[:, columns], modulus)
            first, second, third = gaps[:, len(columns) // 3], gaps[:, 2 * len(columns) // 3], gaps[:, -1]
            constants = np.where(first == second, first, third)
            wrong = (gaps != constants[:, None]).sum(axis=1)
            return wrong + len(columns) * ~np.isfinite(constants), constants

        wrong, constants = by_chunks(misses, numbers.values[: numbers.bits.searchsorted(self.rules.bound)])
        self.meter.work += _WORK_A_LOOK_UP + WORK_A_VALUE / 2 * len(wrong) * len(columns)
        for place in self._best(wrong, numbers.bits, len(columns)):
            yield plus(numbers.term(place), int(constants[place]))

    def _best(self, wrong: Integers, bits: Integers, points: int) -> list[int]:
        """The shortest, where a wrong value counts as much as it would cost to set one row apart."""
        places = np.flatnonzero(wrong <= _WRONG_SHARE * points)
        scores = bits[places] + wrong[places] * added_bits("if t == 1 then 1 else x", False)
        self.meter.work += _WORK_A_TERM * min(len(places), _TRIED // 2)
        return list(places[np.argsort(scores, kind="stable")[: _TRIED // 2]].tolist())

    def _members(self, series: Series) -> Iterator[Term]:
        """For rising values: each is the first after the last that passes a test."""
        values = [int(value) for value in series.values.values()]
        members = [value for value in values if 0 < value <= POSITIONS]
        falls = sum(after <= before for before, after in pairwise(values))
        if len(members) >= _FEWEST_MEMBERS and falls <= _WRONG_SHARE * len(values):
            positions = np.arange(1, POSITIONS + 1)
            is_seen = (positions > values[0]) & (positions <= max(values))
            for sign, *sides in self._tests(np.where(is_seen, np.isin(positions, members), np.nan)):
                yield (FIRST if sign == "==" else FIRST_LESS)(past(1), *map(at_index, sides))

    def _tests(self, holds: Floats) -> Iterator[_Test]:
        """Those that hold where this is 1 and fail where it is 0. One side is a line in `t`."""
        columns, numbers = np.flatnonzero(np.isfinite(holds)), self.functions
        is_in: NDArray[np.bool_] = holds[columns] > 0
        if min(is_in.sum(), (~is_in).sum()) < 2:
            return

        def misses(slope: int, values: Floats) -> tuple[Integers, Floats]:
            """By Number and sign, with the constants."""
            rests = values[:, columns] - slope * (columns + 1.0)
            inside, outside = rests[:, is_in], rests[:, ~is_in]
            usual = np.where(inside[:, 0] == inside[:, 1], inside[:, 0], inside[:, -1])
            constants = np.column_stack([usual, outside.max(axis=1), outside.min(axis=1)])
            passes = (
                test(rests, own[:, None]) for test, own in zip(_SIGNS.values(), constants.T, strict=True)
            )
            wrong = np.column_stack([(one != is_in).sum(axis=1) for one in passes])
            return wrong + len(columns) * ~np.isfinite(constants), constants

        values, found = numbers.values[: numbers.bits.searchsorted(self.rules.bound)], []
        for slope in range(3):
            self.meter.work += _WORK_A_LOOK_UP + WORK_A_VALUE * len(values) * len(columns)
            by_sign = (one.T for one in by_chunks(partial(misses, slope), values))
            for sign, wrong, constants in zip(_SIGNS, *by_sign, strict=True):
                found += [
                    (wrong[place], sign, place, slope, int(constants[place]))
                    for place in self._best(wrong, numbers.bits, min(len(columns), 2 * int(is_in.sum())))
                ]
        fewest = min((wrong for wrong, *_ in found), default=0)
        for _, sign, place, slope, constant in (one for one in found if one[0] <= fewest + 1):
            line = plus(times(Fraction(slope), TIME()), constant) if slope else literal(constant)
            sides = (line, numbers.term(place)) if sign == ">" else (numbers.term(place), line)
            yield _Test(sign.replace(">", "<"), *sides)
