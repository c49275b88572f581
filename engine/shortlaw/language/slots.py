"""Slots: the places where a term can stand. A Number's code depends on its slot, since its range does."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction
from math import inf

from shortlaw.coding.integers import BucketCode
from shortlaw.language.literals import Choice, Decimal, Favourite, Form, Natural, Negative, Ratio


class Type(Enum):
    NUMBER = "Number"
    LAW = "Law"


@dataclass(frozen=True, eq=False)
class Slot:
    name: str
    type: Type = Type.NUMBER
    escape: str = ""
    """The bits that announce a primitive, where a literal could stand instead."""
    literals: Mapping[str, Form] = field(default_factory=dict)
    low: float = -inf
    high: float = inf
    """Outside [low, high] no argument in this slot is valid."""

    def __reduce__(self) -> str:
        return self.name.upper()


def _favourites(values: Mapping[str, int | Fraction]) -> dict[str, Form]:
    return {bits: Favourite(Fraction(value)) for bits, value in values.items()}


def _singles(*codewords: str) -> tuple[tuple[str, int], ...]:
    return tuple((bits, 0) for bits in codewords)


# Benford's law, as nearly as whole bits allow.
_FIRST_DIGITS = {1: "00", 2: "010", 3: "011", 4: "100", 5: "101", 6: "1100", 7: "1101", 8: "1110", 9: "1111"}
_EVEN_FIRST_DIGITS = {
    1: "000",
    2: "001",
    3: "010",
    4: "011",
    5: "1110",
    6: "100",
    7: "101",
    8: "110",
    9: "1111",
}
# Halves come before fifths and fifths before tenths, so precision is sold by the bit and not by the digit.
_LAST_DIGITS = {5: "00", 2: "010", 4: "011", 6: "100", 8: "101", 1: "1100", 3: "1101", 7: "1110", 9: "1111"}
_FURTHER_DIGITS = BucketCode(_singles("0", "10", "110"), tail="111")
# The long tail prefix keeps literals beyond the range of floats out of the shortest programs.
_FAR_DECADES = (("11110", 3), ("111110", 4), ("1111110", 5), ("11111110", 9))
_DECADES = BucketCode(
    (*_singles("00", "01", "100", "101", "1100", "1101"), ("1110", 2), *_FAR_DECADES), "1" * 16, 9
)
_DECADES_NEAR_ONE = BucketCode((*_singles("0", "110", "10"), ("1110", 1), *_FAR_DECADES), "1" * 16, 9)
_DECADES_BELOW_ONE = BucketCode((*_singles("0", "10", "110"), ("1110", 1), *_FAR_DECADES[:3]), "1" * 12, 8)
_DENOMINATORS = BucketCode((*_singles("00", "01"), ("10", 1), ("110", 2), ("1110", 3)), "1111", 4)

DECIMAL = Decimal(_DECADES, _FIRST_DIGITS, _FURTHER_DIGITS, _LAST_DIGITS)
RATIO = Ratio(_DENOMINATORS, BucketCode((*_singles("0", "10"), ("110", 1)), "111", 2))
ANY_SIZE = Choice({"0": DECIMAL, "10": RATIO, **_favourites({"11": 0})})
"""Says every rational from 0 up, for a value that its slot did not expect."""

_DECIMAL_NEAR_ONE = replace(DECIMAL, decades=_DECADES_NEAR_ONE)
_DECIMAL_BELOW_ONE = replace(
    DECIMAL, decades=_DECADES_BELOW_ONE, first_digits=_EVEN_FIRST_DIGITS, below_one=True
)
_NATURAL = Natural(BucketCode((("0", 2), ("10", 3), ("110", 4)), "111", 5))
_ONE_AND_TWO = _favourites({"1110": 1, "1111": 2})
_NEGATIVE = Negative(Choice({"0": DECIMAL, "10": RATIO, **_favourites({"11": 1})}))
_SMALL_OPERANDS: dict[str, int | Fraction] = {
    "0100": 1,
    "0101": 2,
    "01100": 3,
    "01101": 4,
    "011100": 0,
    "011101": 5,
    "011110": 6,
    "011111": 10,
    "0011100": 7,
    "0011101": 8,
    "0011110": 9,
    "0011111": 12,
    "00110": Fraction(1, 2),
}

LAW = Slot("law", Type.LAW)
REAL = Slot(
    "real",
    escape="100",
    literals={"0": DECIMAL, "101": _NEGATIVE, "1110": RATIO, **_favourites({"110": 0, "1111": 1})},
)
SCALE = Slot("scale", escape="10", literals={"0": DECIMAL, "110": RATIO, **_ONE_AND_TWO}, low=0)
SHAPE = Slot("shape", escape="10", literals={"0": _DECIMAL_NEAR_ONE, "110": RATIO, **_ONE_AND_TWO}, low=0)
PROBABILITY = Slot(
    "probability",
    escape="10",
    literals={"0": _DECIMAL_BELOW_ONE, "11": replace(RATIO, wholes=None)},
    low=0,
    high=1,
)
COUNT = Slot("count", escape="11", literals={"0": _NATURAL, "10": DECIMAL}, low=0)
OPERAND = Slot(
    "operand", escape="1", literals={"000": DECIMAL, "0010": RATIO, **_favourites(_SMALL_OPERANDS)}
)

NUMBER_SLOTS = (OPERAND, REAL, SCALE, SHAPE, PROBABILITY, COUNT)
