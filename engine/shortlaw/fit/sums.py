"""Sums of terms with fitted factors. A model adds them plainly, and its program may make them `linear`."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from shortlaw.fit.models import ADD, MULTIPLY, is_coefficient, rewritten
from shortlaw.language.codec import header, term_parts
from shortlaw.language.linear import FEWEST_TERMS, MOST_TERMS, short_form_order
from shortlaw.language.needs import varies
from shortlaw.language.primitives import LINEAR, LITERAL, NEGATE, SUBTRACT, literal
from shortlaw.language.slots import Slot
from shortlaw.language.terms import Term


class Sum(NamedTuple):
    terms: list[tuple[int, Term, Term]]
    """The sign, the factor and the rest of each product, in the order that is shortest."""
    start: Term
    """All else that is added."""

    def frame_bits(self, slot: Slot) -> int:
        """Without its start and its factors."""
        parts = term_parts([term for _, _, term in self.terms], ())
        head = slot.escape + header(LINEAR, len(self.terms) + 1, ())
        return len(head) + sum(len(one.bits) for one in parts)

    def linear(self, factors: Sequence[Fraction]) -> Term:
        """A term whose factor is 0 is left out. What is then too short for `linear` is added plainly."""
        kept = [(sign * c, term) for (sign, _, term), c in zip(self.terms, factors, strict=True) if c]
        if len(kept) < FEWEST_TERMS:
            return reduce(ADD, (MULTIPLY(literal(factor), term) for factor, term in kept), self.start)
        return Term(LINEAR, (self.start, *(term for _, term in kept)), tuple(factor for factor, _ in kept))


def as_sum(term: Term) -> Sum | None:
    """None unless `linear` could say it."""
    if term.primitive not in (ADD, SUBTRACT, NEGATE):
        return None
    terms, rest = [], []
    for sign, part in _summands(term, 1):
        factor, other = part.args if part.primitive is MULTIPLY else (part, part)
        if other is not part and is_coefficient(factor) and varies(other):
            terms.append((sign, factor, other))
        else:
            rest.append((sign, part))
    if not FEWEST_TERMS <= len(terms) <= MOST_TERMS:
        return None
    return Sum(sorted(terms, key=lambda one: short_form_order(one[2])), _added(rest))


def sums(model: Term) -> Iterator[Sum]:
    found = as_sum(model)
    if found:
        yield found
    parts = (found.start, *(term for _, _, term in found.terms)) if found else model.args
    for part in parts:
        yield from sums(part)


def total(terms: Sequence[Term]) -> Term:
    """Added in pairs, so that it is shallow."""
    half = len(terms) // 2
    return ADD(total(terms[:half]), total(terms[half:])) if half else terms[0]


def plus(start: Term, formula: Term) -> Term:
    if formula.primitive is LINEAR and formula.args[0] == literal(0):
        return formula._replace(args=(start, *formula.args[1:]))
    if start.primitive is LITERAL and start.value < 0:
        return SUBTRACT(formula, literal(-start.value))
    return formula if start == literal(0) else ADD(start, formula)


def with_plain_sums(program: Term) -> Term:
    """Each factor keeps its sign."""

    def change(term: Term) -> Term | None:
        if term.primitive is not LINEAR:
            return None
        start, *terms = map(with_plain_sums, term.args)
        products = [MULTIPLY(literal(factor), arg) for factor, arg in zip(term.value, terms, strict=True)]
        return reduce(ADD, products if start == literal(0) else [start, *products])

    return rewritten(program, change)


def _summands(term: Term, sign: int) -> Iterator[tuple[int, Term]]:
    if term.primitive not in (ADD, SUBTRACT, NEGATE):
        yield sign, term
        return
    for place, arg in enumerate(term.args):
        is_taken = term.primitive is not ADD and place == len(term.args) - 1
        yield from _summands(arg, -sign if is_taken else sign)


def _added(parts: list[tuple[int, Term]]) -> Term:
    if not parts:
        return literal(0)
    (sign, found), *rest = sorted(parts, key=lambda pair: -pair[0])
    found = found if sign > 0 else NEGATE(found)
    for sign, part in rest:
        found = (ADD if sign > 0 else SUBTRACT)(found, part)
    return found
