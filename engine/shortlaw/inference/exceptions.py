"""The observations that break the rule of a program which is certain of all the others."""

from fractions import Fraction

from shortlaw.data.observations import Observations
from shortlaw.language.needs import learns, varies
from shortlaw.language.primitives import ANYTHING, DIGIT, EXACTLY, LITERAL, MIX, TIME, digit_meaning
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction
from shortlaw.search.deterministic.rules import Gap, Reader

_MOST_ROWS, _MOST_EXCEPTIONS = 20_000, 100
"""Any more are noise, and none is listed."""


def exceptions(program: Term, data: Observations) -> list[tuple[int, Fraction, Fraction]]:
    """The position, the value and the expected value of each, as far as the first rows go.

    A rule that reads a wrong value goes wrong in turn. So a row counts only if it breaks the rule both after
    the values as they are, and after those that the rule expected.
    """
    atom, is_strict = _without_allowances(program)
    if atom.primitive not in (EXACTLY, DIGIT) or not (data.ordered and varies(atom)) or learns(atom):
        return []
    reader, found = Reader(data, _MOST_ROWS), list[tuple[int, Fraction, Fraction]]()
    number = (digit_meaning(atom, reader.context.alphabet) if atom.primitive is DIGIT else atom).args[0]
    (number, is_bare), mended = _without_allowances(number), list(reader.observed)
    for row, observed in enumerate(() if is_strict and is_bare else reader.observed):
        if (plain := reader.value(number, row)) == observed or isinstance(plain, Gap):
            continue
        if (expected := reader.value(number, row, mended) if found else plain) != observed:
            mended[row] = plain if isinstance(expected, Gap) else expected
            found.append((reader.context.position(row) + 1, as_fraction(observed), as_fraction(mended[row])))
        if len(found) > _MOST_EXCEPTIONS:
            return []
    return found


def _without_allowances(term: Term) -> tuple[Term, bool]:
    """Less any blend with `anything`, and any test that sets rows apart; and whether it had none."""
    args = term.args
    if term.primitive is MIX and ANYTHING() in args:
        return _without_allowances(args[2] if args[1] == ANYTHING() else args[1])[0], False
    if term.primitive.spelling in ("<", "==") and args[0] == TIME() and args[1].primitive is LITERAL:
        is_one_row = term.primitive.spelling == "==" or args[1].value == 2
        if args[2] == ANYTHING() or (is_one_row and args[2].primitive is LITERAL):
            return _without_allowances(args[3])[0], False
    return term, True
