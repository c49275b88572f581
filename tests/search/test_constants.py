"""The tables of constants, against ball arithmetic at 300 bits."""

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from shortlaw.language.codec import length as length_of
from shortlaw.language.primitives import LITERAL
from shortlaw.language.slots import NUMBER_SLOTS, OPERAND, SCALE
from shortlaw.search import constants, grammar

RULES = {
    "pi": lambda: arb.pi(),
    "e": lambda: arb(1).exp(),
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "divide": lambda x, y: x / y,
    "reciprocal": lambda x: 1 / x,
    "negate": lambda x: -x,
    "power": lambda x, y: snapped(x) ** snapped(y),
    "modulo": lambda x, y: x - y * snapped(x / y).floor(),
    "floor": lambda x: snapped(x).floor(),
    "abs": abs,
    "sqrt": lambda x: snapped(x).sqrt(),
    **{name: getattr(arb, name) for name in ("log", "exp", "sin", "cos")},
}


def snapped(x):
    whole = x.unique_fmpz() if x.rad() < 1e-60 else None
    return x if whole is None else arb(whole)


def ball(term):
    if term.primitive is LITERAL:
        return arb(fmpq(*term.value.as_integer_ratio()))
    return RULES[term.primitive.name](*map(ball, term.args))


def term_at(slot, length, rows, place):
    return constants.constant_term(slot, length, int(rows.codes[place]))


def wrong_merges(slot, longest, stride=1):
    """Constants that a table left out as repeats, though no kept one has their value."""
    kept, wrong = [], []
    for length in range(longest + 1):
        rows = constants.table(slot, length)
        kept += [
            (value, length, code)
            for value, code in zip(rows.values[rows.plain], rows.codes[rows.plain], strict=True)
        ]
        kept.sort()
        values = np.array([value for value, _, _ in kept])
        for source in constants.unmerged(slot, length):
            made = source.take(np.arange(source.size))
            in_range = (made.values >= slot.low) & (made.values <= slot.high)
            for place in np.flatnonzero(made.plain & in_range & ~np.isin(made.codes, rows.codes))[::stride]:
                after = int(np.searchsorted(values, made.values[place]))
                dropped = term_at(slot, length, made, place)
                twins = [
                    constants.constant_term(slot, bits, int(code))
                    for _, bits, code in kept[max(after - 1, 0) : after + 1]
                ]
                with ctx.workprec(300):
                    if not any(abs(ball(dropped) - ball(twin)) < 1e-70 for twin in twins):
                        wrong.append(dropped)
    return wrong


@pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)
def test_only_equal_constants_are_merged(slot):
    assert wrong_merges(slot, constants.LONGEST_TABLE) == []


@pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)
def test_every_short_constant_in_range_is_there_or_has_a_twin_no_longer(slot):
    values = np.zeros(0)
    for length in range(16):
        values = np.append(values, constants.table(slot, length).values)
        for term in grammar._terms(slot, (), length, False):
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
