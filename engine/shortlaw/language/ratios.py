"""A formula tidied as people would write it: constants gathered, and no fraction inside a fraction."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce

from shortlaw.language.primitives import (
    DIVIDE,
    LINEAR,
    LITERAL,
    NEGATE,
    RECIPROCAL,
    SUBTRACT,
    linear_meaning,
    literal,
    lookup,
)
from shortlaw.language.terms import Term

ADD, MULTIPLY, POWER = map(lookup, ("add", "multiply", "power"))
_MOST_PRODUCTS = 40
"""Two sums are not multiplied out if that would give more terms."""
_HIGHEST_POWER = 6
"""A whole power up to this counts as repeated factors, which may cancel."""
_UNNESTING_NODES = 4
"""A formula may grow by so many nodes, if it had a fraction inside a fraction."""

_Product = frozenset[tuple[Term, int]]
_Polynomial = dict[_Product, Fraction]
_ONE: _Product = frozenset()
Rounding = Callable[[Fraction], Fraction]


class _TooLong(Exception):
    """Multiplying out would not make it plainer."""


def tidied(term: Term, rounded: Rounding) -> Term:
    parts, level = list[tuple[Fraction, Term]](), Fraction(0)
    for sign, summand in _summands(term, 1):
        for factor, rest in _plainest(summand, rounded):
            if rest is None:
                level += sign * factor
            else:
                parts.append((sign * factor, rest))
    return _added([(level, None), *parts], rounded)


def _summands(term: Term, sign: int) -> Iterator[tuple[int, Term]]:
    if term.primitive is LINEAR:
        yield from _summands(linear_meaning(term), sign)
    elif term.primitive in (ADD, SUBTRACT, NEGATE):
        for place, arg in enumerate(term.args):
            is_subtracted = term.primitive is not ADD and place == len(term.args) - 1
            yield from _summands(arg, -sign if is_subtracted else sign)
    else:
        yield sign, term


def _plainest(term: Term, rounded: Rounding) -> list[tuple[Fraction, Term | None]]:
    """As terms of a sum, each with its factor apart."""
    inner = term._replace(args=tuple(tidied(arg, rounded) for arg in term.args))
    order = {part: place for place, part in reversed(list(enumerate(inner.walk())))}
    try:
        top, bottom = _ratio(inner)
    except (_TooLong, ZeroDivisionError):
        return [(Fraction(1), inner)]
    common = reduce(Counter.__and__, (Counter(dict(product)) for product in (*top, *bottom)))
    unit = bottom[max(filter(bottom.get, bottom), key=_degree)]  # The highest terms may have cancelled.

    def terms(polynomial: _Polynomial) -> list[tuple[Fraction, Term | None]]:
        ranked = sorted(polynomial, key=_degree, reverse=True)
        return [(polynomial[one] / unit, _multiplied(Counter(dict(one)) - common, order)) for one in ranked]

    found, below = terms(top), _added(terms(bottom), rounded)
    if below != literal(1):
        factor, above = found[0] if len(found) == 1 else (Fraction(1), _added(found, rounded))
        found = [(factor, DIVIDE(above or literal(1), below))]
    is_nested = any(
        _is_quotient(part) for one in inner.walk() if _is_quotient(one) for part in one.args[-1].walk()
    )
    is_plainer = _size(_added(found, rounded)) <= _size(inner) + _UNNESTING_NODES * is_nested
    return found if is_plainer else [(Fraction(1), inner)]


def _ratio(term: Term) -> tuple[_Polynomial, _Polynomial]:
    primitive, one = term.primitive, {_ONE: Fraction(1)}
    if primitive is LITERAL:
        return {_ONE: term.value}, one
    if (
        primitive is POWER
        and term.args[1].value in range(2, _HIGHEST_POWER + 1)
        and term.args[1].primitive is LITERAL
    ):
        top, bottom = _ratio(term.args[0])
        if len(top) == len(bottom) == 1:
            power = int(term.args[1].value)
            return reduce(_times, [top] * power), reduce(_times, [bottom] * power)
    if primitive not in (ADD, SUBTRACT, NEGATE, MULTIPLY, DIVIDE, RECIPROCAL):
        return {frozenset([(term, 1)]): Fraction(1)}, one
    c, d = _ratio(term.args[-1])
    a, b = _ratio(term.args[0]) if term.args[1:] else (one if primitive is RECIPROCAL else {}, one)
    if primitive is MULTIPLY:
        return _times(a, c), _times(b, d)
    if primitive in (DIVIDE, RECIPROCAL):
        if not any(c.values()):
            raise ZeroDivisionError
        return _times(a, d), _times(b, c)
    total = _times(a, d)
    for product, factor in _times(c, b).items():
        total[product] = total.get(product, 0) + (factor if primitive is ADD else -factor)
    return total, _times(b, d)


def _times(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise _TooLong
    found: _Polynomial = {}
    for first, a in left.items():
        for second, b in right.items():
            product = frozenset((Counter(dict(first)) + Counter(dict(second))).items())
            found[product] = found.get(product, 0) + a * b
    return found


def _degree(product: _Product) -> int:
    return sum(power for _, power in product)


def _multiplied(powers: Counter[Term], order: dict[Term, int]) -> Term | None:
    factors = [
        base if powers[base] == 1 else POWER(base, literal(powers[base]))
        for base in sorted(powers, key=order.__getitem__)
    ]
    return reduce(MULTIPLY, factors) if factors else None


def _added(parts: list[tuple[Fraction, Term | None]], rounded: Rounding) -> Term:
    total = None
    for factor, rest in (part for part in parts if part[0]):
        size = rounded(abs(factor) if total else factor)
        if rest is None:
            term = literal(size)
        elif abs(size) == 1:
            term = rest if size == 1 else NEGATE(rest)
        else:
            term = _scaled(size, rest)
        total = (ADD if factor > 0 else SUBTRACT)(total, term) if total else term
    return total or literal(0)


def _scaled(factor: Fraction, term: Term) -> Term:
    """With the factor first, and no brackets for it."""
    if term.primitive in (MULTIPLY, DIVIDE):
        return term.primitive(_scaled(factor, term.args[0]), term.args[1])
    return literal(factor * term.value) if term.primitive is LITERAL else MULTIPLY(literal(factor), term)


def _is_quotient(term: Term) -> bool:
    return term.primitive in (DIVIDE, RECIPROCAL)


def _size(term: Term) -> int:
    return sum(1 for _ in term.walk())
