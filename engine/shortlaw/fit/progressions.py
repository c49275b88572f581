"""All the literals whose codewords have one length, as a few arithmetic progressions."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import numpy as np

from shortlaw.coding.integers import BucketCode, CodeRange, UniformCode
from shortlaw.language.literals import Choice, Decimal, Favourite, Form, Natural, Negative, Ratio, numerators
from shortlaw.machine.fast.layout import Integers

SIZE, CODE, CODE_STEP, FIRST, STEP, EXPONENT, DENOMINATOR = range(7)
"""The columns of a progression. For j below `size`, literal j is (first + j step) 10^exponent / denominator,
and its bits are code + j code_step."""

_Row = tuple[int, int, int, int, int, int, int]
_KNOWN: dict[tuple[int, int], Integers] = {}
"""Slots share their forms, which hold dicts and so are known by identity. They are never freed."""


def literals(form: Form, length: int) -> Iterator[tuple[Fraction, int]]:
    """The value and the bits of each."""
    for size, code, code_step, first, step, exponent, denominator in progressions(form, length).tolist():
        unit = Fraction(10) ** exponent / denominator
        yield from (((first + j * step) * unit, code + j * code_step) for j in range(size))


def progressions(form: Form, length: int) -> Integers:
    """A row for each. They hold all that a form can say in exactly `length` bits. Some have shorter ways."""
    if (id(form), length) not in _KNOWN:
        _KNOWN[id(form), length] = np.concatenate([_table([]), *_tables(form, length)])
    return _KNOWN[id(form), length]


def _tables(form: Form, length: int) -> Iterator[Integers]:
    match form:
        case Choice(forms):
            for key, inner in forms.items():
                if (left := length - len(key)) >= 0:
                    table = progressions(inner, left).copy()
                    table[:, CODE] += int(key, 2) << left
                    yield table
        case Negative(size):
            table = progressions(size, length).copy()
            table[:, [FIRST, STEP]] *= -1
            yield table
        case Favourite(value) if length == 0:
            yield _table([(1, 0, 0, value.numerator, 0, 0, value.denominator)])
        case Natural(code):
            runs = (run for run in _runs(code, length) if run.length == length)
            yield _table([(run.size, run.first_code, 1, run.first, 1, 0, 1) for run in runs])
        case Decimal():
            yield from _decimals(form, length)
        case Ratio():
            yield from _ratios(form, length)


def _table(rows: list[_Row]) -> Integers:
    return np.array(rows, np.int64).reshape(-1, 7)


@cache
def _runs(code: BucketCode, length: int) -> tuple[CodeRange, ...]:
    return tuple(code.runs_within(length))


def _then(prefix: int, bits: str) -> int:
    return prefix << len(bits) | int(bits or "0", 2)


@cache
def _mantissas(
    firsts: tuple[tuple[int, str], ...], counts: BucketCode, lasts: tuple[tuple[int, str], ...], length: int
) -> Integers:
    """The digits of a decimal that take `length` bits, as numbers from 1 to 10."""
    rows: list[_Row] = []
    for further in range(length // 3 + 1):
        for first, first_bits in firsts:
            head = first_bits + counts.write(further)
            if not further:
                if len(head) == length:
                    rows.append((1, int(head, 2), 0, first, 0, 0, 1))
                continue
            for middle in UniformCode(10 ** (further - 1)).runs():
                for last, last_bits in lasts:
                    if middle.size and len(head) + middle.length + len(last_bits) == length:
                        code = _then(int(head, 2) << middle.length | middle.first_code, last_bits)
                        start = first * 10**further + 10 * middle.first + last
                        rows.append((middle.size, code, 1 << len(last_bits), start, 10, -further, 1))
    return _table(rows)


def _decimals(form: Decimal, length: int) -> Iterator[Integers]:
    firsts, lasts = tuple(form.first_digits.items()), tuple(form.last_digits.items())
    for run in _runs(form.decades, length):
        left = length - run.length
        if len(mantissas := _mantissas(firsts, form.further_digits, lasts, left)):
            table = np.repeat(mantissas[:, None], run.size, axis=1)
            table[:, :, CODE] += (run.first_code + np.arange(run.size)) << left
            table[:, :, EXPONENT] += [form.decade(run.first + offset) for offset in range(run.size)]
            yield table.reshape(-1, 7)


def _ratios(form: Ratio, length: int) -> Iterator[Integers]:
    wholes = _runs(form.wholes, length) if form.wholes else (CodeRange(0, 1, 0, 0),)
    for run in _runs(form.denominators, length):
        # Well over an eighth of the numerators are kept, which bounds the bits that one takes.
        if run.length + run.first.bit_length() - 4 > length:
            continue
        for offset in range(run.size):
            down, head = run.first + offset + 2, run.first_code + offset
            choices, size = numerators(down)
            for picks in UniformCode(size).runs():
                for whole in wholes:
                    if run.length + picks.length + whole.length != length:
                        continue
                    tops = np.array(choices[picks.first : picks.first + picks.size], np.int64)
                    kept = np.flatnonzero(np.gcd(tops, down) == 1)
                    code = (head << picks.length | picks.first_code) << whole.length | whole.first_code
                    row = whole.size, code, 1, whole.first * down, down, 0, down
                    table = _table([row]).repeat(len(kept), 0)
                    table[:, CODE] += kept << whole.length
                    table[:, FIRST] += tops[kept]
                    yield table
