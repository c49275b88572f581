"""A form as a term of the language, in few bits; and a term as a form. A free constant is a coefficient."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from shortlaw.fit.least_squares.regression import Unsupported
from shortlaw.fit.missing import is_filled_input
from shortlaw.fit.models import ADD, MULTIPLY, POWER, coefficient, parameters, threshold, value_of
from shortlaw.language.primitives import (
    DIVIDE,
    IF,
    INPUT,
    NEGATE,
    PAST,
    RECIPROCAL,
    SUBTRACT,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.formulas.forms import (
    FUNCTIONS,
    ONE,
    TIME,
    Base,
    Call,
    Conditional,
    Constant,
    Free,
    Product,
    Sum,
    Threshold,
    Variable,
    call,
    constant,
    of,
    scaled,
    tidy,
    times,
    value,
    variables,
)
from shortlaw.search.moves.formulas.instructions import fraction
from shortlaw.search.moves.formulas.residuals import between
from shortlaw.search.moves.formulas.targets import Design

_SQRT = lookup("sqrt")


def number(constant: Constant) -> Term:
    return coefficient(constant.value) if isinstance(constant, Free) else literal(fraction(constant))


def spelled(form: Sum, design: Design) -> Term:
    return _Speller(design).sum(form)


def form_of(term: Term, design: Design) -> Sum:
    """Raises `Unsupported` if it has a part that forms lack."""
    return tidy(_form(term, design))


def _form(term: Term, design: Design) -> Sum:
    if (known := value_of(term)) is not None:
        return constant(Free(known) if parameters(term) else known)
    if variable := _variable(term):
        return of(variable)
    name, sign = term.primitive.name, term.primitive.spelling
    if sign in IF:
        variable, level = _variable(term.args[0]), value_of(term.args[1])
        if variable is None or level is None:
            raise Unsupported
        test = Threshold(variable, sign, _rounded(level, design.column(variable)) if sign == "<" else level)
        return of(Conditional(test, _form(term.args[2], design), _form(term.args[3], design)))
    x, y, *_ = (*(_form(arg, design) for arg in term.args), ONE, ONE)
    if name in FUNCTIONS:
        return call(name, x)
    if name == "power":
        return call("exp", times(call("log", x), y)) if variables(y) else call("", x, y[0].weight)
    forms = {
        "add": x + y,
        "subtract": x + scaled(y, -1.0),
        "negate": scaled(x, -1.0),
        "multiply": times(x, y),
        "divide": times(x, call("", y, -1.0)),
        "reciprocal": call("", x, -1.0),
        "sqrt": call("", x, 0.5),
    }
    if name not in forms:
        raise Unsupported
    return forms[name]


def _variable(term: Term) -> Variable | None:
    term = term.args[0] if is_filled_input(term) else term
    if term.primitive.name in ("input", "time"):
        return Variable("input", term.value) if term.primitive is INPUT else TIME
    count = value_of(term.args[-1]) if term.args else None
    if count is None or count % 1 or not 1 <= count < 1e9:
        return None
    if term.primitive is PAST:
        return Variable("past", int(count))
    inner = _variable(term.args[0]) if term.primitive.name == "modulo" else None
    return inner._replace(period=int(count)) if inner and not inner.period else None


def _rounded(level: float, compared: Floats) -> float:
    """A round threshold that divides these values in the same way."""
    below, above = compared[compared < level], compared[compared >= level]
    return between(below.max(), above.min()) if len(below) and len(above) else level


def _is_negative(form: Sum) -> bool:
    return all(value(product.weight) < 0 for product in form)


def _product(terms: Iterable[Term]) -> Term:
    return reduce(MULTIPLY, terms)


class _Speller:
    def __init__(self, design: Design) -> None:
        self.design = design

    def sum(self, form: Sum) -> Term:
        """Negative products are subtracted, since a minus sign of their own is dear."""
        if len(form) < 2 and not (form and form[0].factors):
            return number(form[0].weight if form else 0.0)
        if _is_negative(form):
            return NEGATE(self.sum(scaled(form, -1.0)))
        first = next(place for place, product in enumerate(form) if not value(product.weight) < 0)
        total = self.product(form[first])
        for product in (*form[:first], *form[first + 1 :]):
            if value(product.weight) < 0:
                total = SUBTRACT(total, self.product(scaled((product,), -1.0)[0]))
            else:
                total = ADD(total, self.product(product))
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
            (above if tops else below).append(_SQRT(inner) if size == 0.5 else POWER(inner, number(size)))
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
        variable, sign, level = base.test
        compared = threshold(level, self.design.column(variable)) if sign == "<" else base.test.literal
        return IF[sign][Type.NUMBER](variable.term, compared, self.sum(base.yes), self.sum(base.no))

    def _power(self, exponent: Product) -> Term | None:
        """exp of this product, as a power."""
        weight, factors = exponent
        for place, (base, power) in enumerate(factors):
            if isinstance(base, Call) and base.function == "log" and power == 1:
                rest = Product(weight, (*factors[:place], *factors[place + 1 :]))
                return POWER(self.sum(base.inner), self.sum((rest,)))
        return None
