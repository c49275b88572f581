"""A fixed law, with the words that depend on the alphabet spelled out."""

from shortlaw.language.parser import meaning
from shortlaw.language.primitives import ANYTHING, DIGIT, digit_meaning
from shortlaw.language.terms import Term


def over_labels(term: Term, count: int) -> Term:
    """`count` is 0 for numbers, which count as the two symbols 0 and 1."""
    if term.primitive is ANYTHING and count:
        return meaning(ANYTHING, count)
    if term.primitive is DIGIT:
        return digit_meaning(term, count or 2)
    return term._replace(args=tuple(over_labels(arg, count) for arg in term.args))
