"""A form as a term of the language, in few bits. Each free constant is a hole that holds its value."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from shortlaw.language.primitives import DIVIDE, HOLE, IF, NEGATE, RECIPROCAL, SUBTRACT, literal, lookup
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.search.formulas.forms import Base, Call, Constant, Free, Product, Sum, Variable, scaled, value
from shortlaw.search.formulas.tables import fraction

ADD, MULTIPLY, POWER, SQRT = map(lookup, ("add", "multiply", "power", "sqrt"))


def number(constant: Constant) -> Term:
    return Term(HOLE, (), constant.value) if isinstance(constant, Free) else literal(fraction(constant))


def loose(start: float) -> Term:
    return number(Free(float(start)))


def spelled(form: Sum, with_bases: bool = False) -> Term:
    """`with_bases` writes exp(c x) as b ^ x."""
    return _Speller(with_bases).sum(form)


def _is_negative(form: Sum) -> bool:
    return all(value(product.weight) < 0 for product in form)


def _product(terms: Iterable[Term]) -> Term:
    return reduce(MULTIPLY, terms)


class _Speller:
    def __init__(self, with_bases: bool) -> None:
        self.with_bases = with_bases

    def sum(self, form: Sum) -> Term:
        """Negative products are subtracted, since a minus sign of their own is dear."""
        if len(form) < 2 and not (form and form[0].factors):
            return number(form[0].weight if form else 0.0)
        if _is_negative(form):
            return NEGATE(self.sum(scaled(form, -1.0)))
        first = next(place for place, product in enumerate(form) if not value(product.weight) < 0)
        total = self.product(form[first])
        for product in (*form[:first], *form[first + 1 :]):
            is_negative = value(product.weight) < 0
            total = (SUBTRACT if is_negative else ADD)(
                total, self.product(scaled((product,), -1.0)[0] if is_negative else product)
            )
        return total

    def product(self, product: Product) -> Term:
        """Factors that share a power share one power sign."""
        groups: dict[Constant, tuple[list[Term], list[Term]]] = defaultdict(lambda: ([], []))
        can_divide = product.weight != 1 or len(product.factors) > 1
        for base, power in product.factors:
            if isinstance(base, Call) and base.function == "exp" and can_divide and _is_negative(base.inner):
                base, power = Call("exp", scaled(base.inner, -1.0)), -value(power)
            size = Free(abs(power.value)) if isinstance(power, Free) else abs(power)
            groups[size][value(power) < 0].append(self.base(base))
        above, below = groups.pop(1.0, ([], []))
        for size, (tops, bottoms) in groups.items():
            inner = (
                DIVIDE(_product(tops), _product(bottoms)) if tops and bottoms else _product(tops or bottoms)
            )
            (above if tops else below).append(SQRT(inner) if size == 0.5 else POWER(inner, number(size)))
        top = _product(above) if above else None
        if product.weight != 1 or not product.factors:
            top = MULTIPLY(number(product.weight), top) if top else number(product.weight)
        if not below:
            assert top is not None
            return top
        return DIVIDE(top, _product(below)) if top else RECIPROCAL(_product(below))

    def base(self, base: Base) -> Term:
        if isinstance(base, Variable):
            return base.term
        if isinstance(base, Call):
            if base.function == "exp" and len(base.inner) == 1 and (power := self._power(base.inner[0])):
                return power
            return lookup(base.function)(self.sum(base.inner)) if base.function else self.sum(base.inner)
        variable, sign, threshold = base.test
        compared = loose(threshold) if sign == "<" else base.test.literal
        return IF[sign][Type.NUMBER](variable.term, compared, self.sum(base.yes), self.sum(base.no))

    def _power(self, exponent: Product) -> Term | None:
        """exp of this product, as a power."""
        weight, factors = exponent
        for place, (base, power) in enumerate(factors):
            if isinstance(base, Call) and base.function == "log" and power == 1:
                rest = Product(weight, (*factors[:place], *factors[place + 1 :]))
                return POWER(self.sum(base.inner), self.sum((rest,)))
        if self.with_bases and isinstance(weight, Free) and factors and 1e-3 < abs(weight.value) < 12:
            return POWER(loose(math.exp(weight.value)), self.product(Product(1.0, factors)))
        return None
