"""Every constant that can fill a slot, by codeword length, as arrays.

Short constants are kept in tables, sorted by value, with each value once. Longer ones are too many to keep,
so they are numbered, and made on demand from the tables.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.coding.bits import BitReader, fixed_width
from shortlaw.fit.progressions import progressions
from shortlaw.language.codec import literal_forms, read
from shortlaw.language.ops import OPS, Op
from shortlaw.language.primitives import DIVIDE
from shortlaw.language.slots import OPERAND, Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast import balls
from shortlaw.machine.fast.balls import ROUNDING
from shortlaw.machine.fast.compiler import float_ball
from shortlaw.machine.fast.kernels import arithmetic
from shortlaw.machine.fast.layout import Floats, Integers, opcode_of

LONGEST_TABLE = 24
"""Equal values are merged up to this length. A test confirms each merge with 300-bit balls."""
_SAME_WITHIN = 3e-13
"""Plain constants that differ by a smaller share are equal."""
_PLAIN_SIZES = 1e-4, 1e4
"""Outside these, different constants may agree in all the digits of a float, as 1 and 1 + 1e-20 do."""
_POWERS_OF_TEN, _POWERS_OF_FIVE = (
    np.array([float_ball(Fraction(base) ** k)[0] for k in range(440)]) for base in (10, 5)
)
"""Each is correctly rounded, or infinite as the last ones are."""


class Constants(NamedTuple):
    values: Floats
    errors: Floats
    codes: Integers
    """Each codeword as a binary number."""
    plain: NDArray[np.bool_]
    """Whether every part is of moderate size. Only then do nearly equal floats mean equal numbers."""

    def take(self, places: NDArray[np.generic]) -> "Constants":
        return Constants(*(column[places] for column in self))  # type: ignore[arg-type,index]

    @staticmethod
    def joined(parts: list["Constants"]) -> "Constants":
        empty = Constants(np.zeros(0), np.zeros(0), np.zeros(0, np.int64), np.zeros(0, bool))
        return Constants(*map(np.concatenate, zip(empty, *parts, strict=True)))


@dataclass(frozen=True)
class Source:
    """Constants of one length, numbered from 0."""

    size: int
    take: Callable[[Integers], Constants]


def constant_term(slot: Slot, length: int, code: int) -> Term:
    return read(BitReader(fixed_width(code, length)), slot)


@cache
def sources(slot: Slot, length: int) -> tuple[Source, ...]:
    """Between them they hold every valid constant of this length that equals no shorter one."""
    if length > LONGEST_TABLE:
        return tuple(unmerged(slot, length))
    kept = table(slot, length)
    return (Source(len(kept.values), kept.take),) if len(kept.values) else ()


@cache
def table(slot: Slot, length: int) -> Constants:
    made = Constants.joined([source.take(np.arange(source.size)) for source in unmerged(slot, length)])
    with np.errstate(invalid="ignore"):
        is_outside = (made.values + made.errors < slot.low) | (made.values - made.errors > slot.high)
    made = made.take(~(is_outside | (np.isnan(made.values) & (made.errors == 0))))
    made = made.take(np.argsort(_snapped(made), kind="stable"))
    return made.take(~_repeats(made, _plain_values(slot, length - 1)))


@cache
def _plain_values(slot: Slot, longest: int) -> Floats:
    if longest < 1:
        return np.array([-np.inf, np.inf])
    newest = table(slot, longest)
    return np.sort(np.append(_plain_values(slot, longest - 1), _snapped(newest)[newest.plain]), kind="stable")


def _snapped(made: Constants) -> Floats:
    """The values, with 0 for those like sin(pi) that miss it by a rounding error."""
    return np.where(made.plain & (np.abs(made.values) <= made.errors), 0.0, made.values)


def _repeats(made: Constants, shorter: Floats) -> NDArray[np.bool_]:
    """Which of some sorted constants equal a shorter one, or one with a lower codeword."""
    places = np.flatnonzero(made.plain)
    values, repeats = _snapped(made)[places], np.zeros(len(made.values), bool)
    slack = _SAME_WITHIN * np.abs(values)
    is_old = shorter[np.searchsorted(shorter, values - slack)] <= values + slack
    starts_run = np.diff(values, prepend=-np.inf) > slack
    lowest = np.minimum.reduceat(made.codes[places], np.flatnonzero(starts_run))
    repeats[places] = is_old | (made.codes[places] != lowest[np.cumsum(starts_run) - 1])
    return repeats


def unmerged(slot: Slot, length: int) -> Iterator[Source]:
    """The literals, and each arithmetic primitive on operands from `sources`."""
    if literals := literal_source(slot, length):
        yield literals
    for primitive in OPS:
        head = slot.escape + primitive.codeword
        left, make = length - len(head), partial(_applied, primitive, int(head, 2))
        if left < 0:
            continue
        if not primitive.arguments:
            if left == 0:
                yield Source(1, partial(make, ()))
        elif len(primitive.arguments) == 1:
            yield from (Source(x.size, partial(make, ((x, left),))) for x in sources(OPERAND, left))
        else:
            for split in range(1, left):
                for x in sources(OPERAND, split):
                    for y in sources(OPERAND, left - split):
                        yield Source(x.size * y.size, partial(make, ((x, split), (y, left - split))))


def _applied(
    primitive: Op, head: int, operands: tuple[tuple[Source, int], ...], places: Integers
) -> Constants:
    codes, plain, zeros = np.full(len(places), head), np.ones(len(places), bool), np.zeros(len(places))
    taken = []
    for source, length in operands:
        places, place = np.divmod(places, source.size)
        operand = source.take(place)
        codes, plain = codes << length | operand.codes, plain & operand.plain
        taken.append((operand.values, operand.errors))
    x, y = [*taken, (zeros, zeros), (zeros, zeros)][:2]
    values, errors = arithmetic(opcode_of(primitive), *x, *y)
    if primitive is DIVIDE:
        is_reciprocal = (x[0] == 1) & (x[1] == 0)  # That has a primitive of its own.
        values[is_reciprocal], errors[is_reciprocal] = np.nan, 0.0
    for limit in filter(np.isfinite, primitive.limits):  # tanh(20) is not 1.
        plain &= ~(np.abs(values - limit) < _PLAIN_SIZES[0] * abs(limit))
    return Constants(values, errors, codes, plain & _is_plain(values, errors))


def _is_plain(values: Floats, errors: Floats) -> NDArray[np.bool_]:
    sizes = np.abs(values)
    is_moderate = (sizes >= _PLAIN_SIZES[0]) & (sizes <= _PLAIN_SIZES[1])
    is_zero = (sizes <= errors) & (errors < _SAME_WITHIN) & ((values == 0) | (errors > 1e-20))
    return np.asarray(is_zero | (is_moderate & (errors <= sizes * _SAME_WITHIN / 3)))


def literal_source(slot: Slot, length: int) -> Source | None:
    rows = progressions(literal_forms(slot), length)
    if not len(rows):
        return None
    sizes, codes, code_steps, firsts, steps, exponents, denominators = rows.T.copy()
    above, below = (np.clip(side * exponents, 0, len(_POWERS_OF_TEN) - 1) for side in (1, -1))
    ups, downs = _POWERS_OF_TEN[above], _POWERS_OF_TEN[below] * denominators
    odd_parts = _POWERS_OF_FIVE[below] * (denominators // (denominators & -denominators))
    starts = np.cumsum(sizes) - sizes

    def take(places: Integers) -> Constants:
        row = np.searchsorted(starts, places, side="right") - 1
        j = places - starts[row]
        with np.errstate(over="ignore", invalid="ignore"):
            tops = (firsts[row] + j * steps[row]) * ups[row]
            values = tops / downs[row]
            is_exact = (np.abs(tops) < 2.0**53) & (tops % odd_parts[row] == 0)
        errors = np.where(is_exact, 0.0, 2 * ROUNDING * np.abs(values) + balls.TINY)
        errors[np.isinf(downs[row])] = 1e-280
        return Constants(values, errors, codes[row] + j * code_steps[row], _is_plain(values, errors))

    return Source(int(sizes.sum()), take)
