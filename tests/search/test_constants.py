"""The tables of constants, against ball arithmetic at 300 bits."""

from functools import cache

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from shortlaw.fit import constants
from shortlaw.language.codec import length as length_of
from shortlaw.language.primitives import LITERAL
from shortlaw.language.slots import NUMBER_SLOTS, OPERAND, SCALE
from shortlaw.search.enumeration import grammar


def snapped(x):
    whole = x.unique_fmpz() if x.rad() < 1e-60 else None
    return x if whole is None else arb(whole)


@cache
def operand_ball(term, precision):
    """The same operands come again and again, in every slot."""
    return snapped(ball(term))


def ball(term):
    if term.primitive is LITERAL:
        return arb(fmpq(*term.value.as_integer_ratio()))
    operands = [operand_ball(arg, ctx.prec) for arg in term.args]
    if term.primitive.name == "modulo":
        return operands[0] - operands[1] * snapped(operands[0] / operands[1]).floor()
    return term.primitive.enclosure(*operands)


def term_at(slot, length, rows, place):
    return constants.constant_term(slot, length, int(rows.codes[place]))


@cache
def ball_of(slot, length, code):
    return ball(constants.constant_term(slot, length, int(code)))


def wrong_merges(slot):
    """Constants that a table left out as repeats, though no kept one has their value."""
    kept, wrong = np.zeros((0, 3)), []
    for length in range(constants.LONGEST_TABLE + 1):
        rows = constants.table(slot, length)
        kept = np.vstack(
            [kept, np.column_stack([rows.values, np.full(len(rows.codes), length), rows.codes])[rows.plain]]
        )
        kept = kept[np.argsort(kept[:, 0])]
        made = constants.Constants.joined(
            [one.take(np.arange(one.size)) for one in constants.unmerged(slot, length)]
        )
        made = made.take(
            made.plain
            & (made.values >= slot.low)
            & (made.values <= slot.high)
            & ~np.isin(made.codes, rows.codes)
        )
        for code, after in zip(made.codes, np.searchsorted(kept[:, 0], made.values), strict=True):
            with ctx.workprec(300):
                dropped = ball_of(slot, length, code)
                twins = (
                    ball_of(slot, int(bits), twin) for _, bits, twin in kept[max(after - 1, 0) : after + 1]
                )
                if not any(abs(dropped - twin) < 1e-70 for twin in twins):
                    wrong.append((length, code))
    ball_of.cache_clear()
    return wrong


@pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)
def test_only_equal_constants_are_merged(slot):
    assert wrong_merges(slot) == []


@pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)
def test_every_short_constant_in_range_is_there_or_has_a_twin_no_longer(slot):
    values = np.zeros(0)
    for length in range(16):
        values = np.append(values, constants.table(slot, length).values)
        for term in grammar._terms(slot, (), length, None):
            true = ball(term)
            if true.is_finite() and 1e-300 < abs(true) < 1e300 and slot.low <= true <= slot.high:
                assert np.isclose(values, float(true), rtol=1e-12, atol=0).any(), term


@pytest.mark.parametrize(("slot", "length"), [(SCALE, 20), (OPERAND, 27), (SCALE, 31)])
def test_each_value_lies_within_its_error_of_what_its_codeword_says(slot, length):
    rng, checked = np.random.default_rng(0), 0
    for source in constants.sources(slot, length):
        made = source.take(
            rng.integers(source.size, size=max(5, 300 // len(constants.sources(slot, length))))
        )
        for place in np.flatnonzero(np.isfinite(made.values + made.errors)):
            term = term_at(slot, length, made, place)
            assert length_of(term, slot) <= length
            with ctx.workprec(2000):
                assert not abs(ball(term) - made.values[place]) > made.errors[place], term
            checked += 1
    assert checked > 200
