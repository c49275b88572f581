import math
from fractions import Fraction
from random import Random
from statistics import mean

import pytest

from prefix_codes import clashes, kraft_sum, readings
from random_terms import random_value
from shortlaw.coding.bits import BitReader
from shortlaw.language.codec import length, literal_bits, literal_forms, read
from shortlaw.language.literals import decimal_parts
from shortlaw.language.primitives import literal
from shortlaw.language.slots import NUMBER_SLOTS, PROBABILITY, REAL, SCALE, SHAPE, Slot

every_slot = pytest.mark.parametrize("slot", NUMBER_SLOTS, ids=lambda slot: slot.name)


def test_decimal_parts() -> None:
    values = ["1200", "0.0625", "-3.5", "1/3", "1/15", "0", "1e-2000", "1e-2001"]
    expected = [(12, 2), (625, -4), (-35, -1), None, None, None, (1, -2000), None]
    assert [decimal_parts(Fraction(value)) for value in values] == expected


@every_slot
def test_a_literal_takes_the_shortest_of_the_strings_that_mean_it(slot: Slot) -> None:
    forms = literal_forms(slot)
    values = readings(forms.read, 13)
    assert clashes(values) == []
    assert kraft_sum(values) <= 1
    shortest: dict[Fraction, str] = {}
    for bits, value in values.items():
        shortest.setdefault(value, bits)
    assert len(shortest) > 30
    assert {value: forms.write(value) for value in shortest} == shortest


@every_slot
def test_every_slot_can_say_every_rational(slot: Slot) -> None:
    rng = Random(1)
    values = {random_value(rng) for _ in range(400)}
    codewords = {literal_bits(value, slot): value for value in values}
    assert len(codewords) == len(values)
    assert clashes(codewords) == []
    for bits, value in codewords.items():
        reader = BitReader(bits + "1")
        assert (read(reader, slot), reader.position) == (literal(value), len(bits))


def cheapest_bits(value: Fraction, tolerance: Fraction, slot: Slot) -> int:
    """The cost of the cheapest decimal within `tolerance` of `value`."""
    step = Fraction(10) ** math.floor(math.log10(tolerance))
    near = range(math.ceil((value - tolerance) / step), math.floor((value + tolerance) / step) + 1)
    return min(length(literal(multiple * step), slot) for multiple in near)


@pytest.mark.parametrize("slot", [REAL, SCALE, SHAPE, PROBABILITY], ids=lambda slot: slot.name)
@pytest.mark.parametrize("n", [10**4, 10**6, 10**9, 10**18, 10**40, 10**100], ids=lambda n: f"{n:.0e}")
def test_a_parameter_known_to_one_over_root_n_costs_half_log_n(slot: Slot, n: int) -> None:
    """Barron's Theorem 4.4 allows 2 log log n on top. No code can average much below (1/2) log n."""
    rng, tolerance = Random(1), Fraction(1, math.isqrt(n))
    values = [Fraction(rng.randrange(10**59, 9 * 10**59), 10**60) for _ in range(12)]
    excess = [cheapest_bits(value, tolerance, slot) - math.log2(n) / 2 for value in values]
    assert max(excess) <= 2 * math.log2(math.log2(n)) + 4
    assert mean(excess) >= -2


@pytest.mark.parametrize("slot", [REAL, SCALE], ids=lambda slot: slot.name)
@pytest.mark.parametrize("exponent", [9, -12])
def test_large_and_small_scales_stay_cheap(slot: Slot, exponent: int) -> None:
    extra = length(literal(Fraction(f"2.5e{exponent}")), slot) - length(literal(Fraction("2.7")), slot)
    assert extra <= 2 * math.log2(abs(exponent)) + 4


def test_a_known_range_shortens_a_literal() -> None:
    hundredths = [literal(Fraction(n, 100)) for n in range(1, 100)]
    assert sum(length(p, PROBABILITY) for p in hundredths) < sum(length(p, REAL) for p in hundredths)
