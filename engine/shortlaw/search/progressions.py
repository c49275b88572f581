"""All the literals whose codewords have one length, as a few arithmetic progressions."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import gcd
from typing import NamedTuple

from shortlaw.coding.integers import BucketCode, Run, UniformCode
from shortlaw.language.literals import Choice, Decimal, Favourite, Form, Natural, Negative, Ratio, numerators


class Progression(NamedTuple):
    """Literal j, for j below `size`, is (first + j step) up / down. Its bits are code + j code_step."""

    size: int
    code: int
    code_step: int
    first: int
    step: int
    up: int = 1
    down: int = 1

    def value(self, j: int) -> Fraction:
        return Fraction((self.first + j * self.step) * self.up, self.down)


@cache
def _runs(code: BucketCode, length: int) -> tuple[Run, ...]:
    return tuple(code.runs_within(length))


def progressions(form: Form, length: int, prefix: int = 0) -> Iterator[Progression]:
    """What a form can say in exactly `length` bits, after the bits of `prefix`. Some has a shorter way."""
    match form:
        case _ if length < 0:
            return
        case Choice(forms):
            for key, inner in forms.items():
                yield from progressions(inner, length - len(key), _then(prefix, key))
        case Negative(size):
            for row in progressions(size, length, prefix):
                yield row._replace(first=-row.first, step=-row.step)
        case Favourite(value) if length == 0:
            yield Progression(1, prefix, 0, value.numerator, 0, 1, value.denominator)
        case Natural(code):
            for run in _runs(code, length):
                if run.length == length:
                    yield Progression(run.size, prefix << length | run.first_code, 1, run.first, 1)
        case Decimal():
            yield from _decimals(form, length, prefix)
        case Ratio():
            yield from _ratios(form, length, prefix)


def _then(prefix: int, bits: str) -> int:
    return prefix << len(bits) | int(bits or "0", 2)


@cache
def _mantissas(
    firsts: tuple[tuple[int, str], ...], counts: BucketCode, lasts: tuple[tuple[int, str], ...], length: int
) -> tuple[tuple[int, Progression], ...]:
    """The digits of a decimal that take `length` bits, each with how many of them follow the first."""
    rows = []
    for further in range(length // 3 + 1):
        for first, first_bits in firsts:
            head = first_bits + counts.write(further)
            if not further:
                rows += [(0, Progression(1, int(head, 2), 0, first, 0))] * (len(head) == length)
                continue
            for middle in UniformCode(10 ** (further - 1)).runs():
                for last, last_bits in lasts:
                    if middle.size and len(head) + middle.length + len(last_bits) == length:
                        code = _then(int(head, 2) << middle.length | middle.first_code, last_bits)
                        start = first * 10**further + 10 * middle.first + last
                        rows.append((further, Progression(middle.size, code, 1 << len(last_bits), start, 10)))
    return tuple(rows)


def _decimals(form: Decimal, length: int, prefix: int) -> Iterator[Progression]:
    firsts, lasts = tuple(form.first_digits.items()), tuple(form.last_digits.items())
    for run in _runs(form.decades, length):
        left = length - run.length
        for further, (size, code, code_step, first, step, _, _) in _mantissas(
            firsts, form.further_digits, lasts, left
        ):
            for offset in range(run.size):
                head = (prefix << run.length | run.first_code + offset) << left
                exponent = form.decade(run.first + offset) - further
                up, down = 10 ** max(exponent, 0), 10 ** max(-exponent, 0)
                yield Progression(size, head | code, code_step, first, step, up, down)


def _ratios(form: Ratio, length: int, prefix: int) -> Iterator[Progression]:
    wholes = _runs(form.wholes, length) if form.wholes else (Run(0, 1, 0, 0),)
    for run in _runs(form.denominators, length):
        # Well over an eighth of the numerators are kept, which bounds the bits that one takes.
        for offset in range(run.size if run.length + run.first.bit_length() - 4 <= length else 0):
            down, head = run.first + offset + 2, prefix << run.length | run.first_code + offset
            choices, size = numerators(down)
            for picks in UniformCode(size).runs():
                for whole in wholes:
                    if run.length + picks.length + whole.length != length:
                        continue
                    for pick in range(picks.size):
                        top = choices[picks.first + pick]
                        code = (head << picks.length | picks.first_code + pick) << whole.length
                        if gcd(top, down) == 1:
                            first = top + whole.first * down
                            yield Progression(whole.size, code | whole.first_code, 1, first, down, 1, down)
