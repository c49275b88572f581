"""The code of a `linear` sum: factors that share one precision, and short forms for its usual terms."""

from collections.abc import Sequence
from fractions import Fraction

from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.integers import BucketCode
from shortlaw.data.limits import MAX_LABELS
from shortlaw.language.literals import MAX_DIGITS, digits_of
from shortlaw.language.primitives import INPUT, LITERAL, PAST, indicated, indicator, input_at, literal
from shortlaw.language.slots import DECIMAL
from shortlaw.language.terms import Term

FEWEST_TERMS, MOST_TERMS = 2, 150
"""One term gains nothing from sharing. Source text nests a sum one level deeper with each term."""
TERM_COUNTS = BucketCode((("0", 0), ("10", 1), ("110", 2)), "111", 3)
OTHER_TERM = "11"
"""It announces a term that has no short form."""

_INPUT, _LEVEL, _LAG = "0", "100", "101"
_GAPS = BucketCode((("0", 0), ("10", 0), ("110", 1)), "111", 2)
_DECADE_STEPS = BucketCode((("0", 0), ("10", 1), ("110", 1)), "111", 2)
_FIRST_DECADE = -1
"""The first factor's decade is coded as a step from this one, which holds 0.1 to 1."""


def write_factors(factors: Sequence[Fraction]) -> str:
    """The most digits that any has; then each one's sign, step in decade, lack of digits, and digits."""
    numbers = [digits_of(abs(factor)) for factor in factors]
    most = max(further for _, further, _ in numbers)
    bits, last = DECIMAL.further_digits.write(most), _FIRST_DECADE
    for factor, (mantissa, further, decade) in zip(factors, numbers, strict=True):
        step, last = decade - last, decade
        bits += str(int(factor < 0)) + _DECADE_STEPS.write(2 * step - 1 if step > 0 else -2 * step)
        bits += "1" * (most - further) + "0" * (further > 0)
        bits += DECIMAL.write_first(mantissa, further) + DECIMAL.write_rest(mantissa, further)
    return bits


def read_factors(reader: BitReader, count: int) -> tuple[Fraction, ...]:
    most, decade, factors = DECIMAL.further_digits.read(reader), _FIRST_DECADE, []
    for _ in range(count):
        sign, rank, further = 1 - 2 * reader.take(1), _DECADE_STEPS.read(reader), most
        decade += (rank + 1) // 2 if rank % 2 else -rank // 2
        if max(abs(decade), most) > MAX_DIGITS:
            raise CodeError(f"a factor has more than {MAX_DIGITS} digits")
        while further and reader.take(1):
            further -= 1
        mantissa = DECIMAL.read_rest(reader, DECIMAL.read_first(reader), further)
        factors.append(sign * mantissa * Fraction(10) ** (decade - further))
    return tuple(factors)


class TermCode:
    """An input, a test for one of its labels, or a lag is coded by how far it lies past the one before."""

    def __init__(self) -> None:
        self._place, self._level, self._lag = 0, 1, 1
        """The first of each that may come next. Label 0 is the usual reference, and is passed over."""

    def write(self, term: Term) -> str | None:
        """None if the term has no short form here."""
        if term.primitive is INPUT and (gap := term.value - self._place) >= 0:
            self._input(gap)
            return _INPUT + _GAPS.write(gap)
        if term.primitive is PAST and (gap := _natural(term.args[0]) - self._lag) >= 0:
            self._past(gap)
            return _LAG + _GAPS.write(gap)
        read, level = indicated(term) or (term, term)
        if read is not term and read.primitive is INPUT and (gap := read.value - self._place) >= 0:
            skipped = _natural(level) - (1 if gap else self._level)
            if skipped >= 0:
                self._test(gap, skipped)
                return _LEVEL + _GAPS.write(gap) + _GAPS.write(skipped)
        return None

    def read(self, reader: BitReader) -> Term | None:
        """None if a term in the usual code follows."""
        kind = reader.choose({kind: kind for kind in (_INPUT, _LEVEL, _LAG, OTHER_TERM)})
        if kind == OTHER_TERM:
            return None
        gap = _GAPS.read(reader)
        if kind == _LEVEL:
            return self._test(gap, _GAPS.read(reader))
        return self._input(gap) if kind == _INPUT else self._past(gap)

    def _input(self, gap: int) -> Term:
        self._place, self._level = self._place + gap + 1, 1
        return input_at(self._place - 1)

    def _past(self, gap: int) -> Term:
        self._lag += gap + 1
        return PAST(literal(self._lag - 1))

    def _test(self, gap: int, skipped: int) -> Term:
        self._place, self._level = self._place + gap, (1 if gap else self._level) + skipped + 1
        return indicator("==", input_at(self._place), literal(self._level - 1))


def short_form_order(term: Term) -> tuple[int, int, int]:
    """Terms that are sorted by this get their short forms."""
    read, level = indicated(term) or (term, literal(0))
    if read.primitive is INPUT:
        return 0, read.value, MAX_LABELS if read is term else _natural(level)
    return (1, _natural(term.args[0]), 0) if term.primitive is PAST else (2, 0, 0)


def factor_bits(factor: Fraction) -> int:
    """About what one factor takes, among others of one or two digits and of like size."""
    mantissa, further, _ = digits_of(abs(factor))
    digits = DECIMAL.write_first(mantissa, further) + DECIMAL.write_rest(mantissa, further)
    return 1 + len(_DECADE_STEPS.write(1)) + len(digits) + (further > 0)


def _natural(term: Term) -> int:
    """-1 for anything else."""
    return int(term.value) if term.primitive is LITERAL and term.value.denominator == 1 else -1
