"""Short ways to write exact sums and polynomials, and to read a Number in `t` at another index."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial, reduce

from flint import fmpq_poly

from shortlaw.language.linear import FEWEST_TERMS, MOST_TERMS
from shortlaw.language.literals import decimal_parts
from shortlaw.language.parser import parse
from shortlaw.language.primitives import INPUT, LET, LINEAR, NAME, PAST, TIME, canonical, literal
from shortlaw.language.scopes import children
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import as_fraction, rational
from shortlaw.search.deterministic.readings import applied, shortest

Parts = Sequence[tuple[Fraction, Term]]
"""A sum: each term with its coefficient."""

ONE = literal(1)
INDEX = Term(NAME[Type.NUMBER], (), 0)
"""The name that was bound last, such as the index of the innermost loop."""


def total(parts: Parts) -> Term:
    """The shortest of the plain sum, the sum with its common factor taken out, and a `linear` sum."""
    parts = [part for part in parts if part[0]]
    if not parts:
        return literal(0)
    factor = Fraction(
        math.gcd(*(c.numerator for c, _ in parts)), math.lcm(*(c.denominator for c, _ in parts))
    )
    scaled = [(c / factor, term) for c, term in parts]
    ways = [_sum(parts), times(factor, _sum(scaled)), *_linear(parts)]
    return shortest([*ways, *(times(factor, way) for way in _linear(scaled))])


def _sum(parts: Parts) -> Term:
    first, *rest = sorted(parts, key=lambda part: part[0] < 0)
    result = times(*first)
    for coefficient, term in rest:
        result = applied("add" if coefficient > 0 else "subtract", result, times(abs(coefficient), term))
    return result


def _linear(parts: Parts) -> list[Term]:
    """Only lags and inputs have short forms there."""
    listed = [(c, term) for c, term in parts if term.primitive in (PAST, INPUT)]
    if not FEWEST_TERMS <= len(listed) <= MOST_TERMS or not all(decimal_parts(c) for c, _ in listed):
        return []
    factors, terms = zip(*listed, strict=True)
    return [Term(LINEAR, (total([part for part in parts if part not in listed]), *terms), factors)]


def times(factor: Fraction, term: Term) -> Term:
    if term == ONE:
        return literal(factor)
    if abs(factor) == 1:
        return term if factor > 0 else applied("negate", term)
    return shortest(
        [applied("multiply", literal(factor), term), applied("divide", term, literal(1 / factor))]
    )


def product(*factors: Term) -> Term:
    return reduce(partial(applied, "multiply"), [one for one in factors if one != ONE] or [ONE])


def plus(term: Term, constant: Fraction | int) -> Term:
    return applied("add" if constant > 0 else "subtract", term, literal(abs(constant))) if constant else term


def _power(term: Term, degree: int) -> Term:
    return (ONE, term)[degree] if degree < 2 else applied("power", term, literal(degree))


@lru_cache(maxsize=1024)
def polynomial(coefficients: tuple[Fraction, ...]) -> Term:
    """In t: multiplied out, in factors, or by Horner's rule. The constant comes first."""
    ways = [total([(c, _power(TIME(), degree)) for degree, c in enumerate(coefficients)])]
    if any(coefficients[2:]):
        ways.append(total([factored((Fraction(0), *coefficients[1:])), (coefficients[0], ONE)]))
        ways.append(times(*factored(coefficients)))
    return shortest(ways)


def factored(coefficients: Sequence[Fraction]) -> tuple[Fraction, Term]:
    """A polynomial in t as a constant, and a product of powers of polynomials that have no factors."""
    scale, factors = fmpq_poly(list(map(rational, coefficients))).factor()
    powers = []
    for factor, degree in factors:
        own = tuple(map(as_fraction, factor.coeffs()))
        is_whole = degree == len(factors) == 1 and len(own) > 2
        horner = total([factored((Fraction(0), *own[1:])), (own[0], ONE)]) if is_whole else polynomial(own)
        powers.append(_power(horner, degree))
    return as_fraction(scale), product(*powers)


@cache
def template(text: str) -> Term:
    """A Number whose operands are written x and y."""
    return parse(f"exactly({text})", inputs=["x", "y"]).args[0]


def filled(pattern: Term, *operands: Term) -> Term:
    """A template with its operands. Within a loop of the template, they may use its index."""
    if pattern.primitive is INPUT:
        return operands[int(pattern.value)]
    return canonical(pattern._replace(args=tuple(filled(arg, *operands) for arg in pattern.args)))


def at_index(number: Term, depth: int = 0) -> Term:
    """With the name that was bound last in place of `t`."""
    if number.primitive is TIME:
        return INDEX._replace(value=depth)
    return number._replace(
        args=tuple(at_index(arg, depth + len(names)) for arg, _, names in children(number))
    )


def shifted(number: Term, shift: int) -> Term:
    """With t + shift in place of `t`, written out each time or named once."""
    index = plus(TIME(), shift)

    def replaced(term: Term) -> Term:
        for constant in (-1, 1):
            if term in (plus(TIME(), constant), plus(TIME(), constant)._replace(args=(TIME(), ONE))):
                return plus(TIME(), shift + constant)
        return index if term.primitive is TIME else term._replace(args=tuple(map(replaced, term.args)))

    return shortest([replaced(number), LET[Type.NUMBER][Type.NUMBER](index, at_index(number))])
