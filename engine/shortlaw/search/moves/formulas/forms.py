"""Formulas in a normal form: sums of products of powers. Most ways to write one formula meet in one form."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from shortlaw.language.ops import OPS
from shortlaw.language.primitives import PAST, input_at, literal, lookup
from shortlaw.language.terms import Term


class Free(NamedTuple):
    """A constant that is fitted. A bare float in its place is fixed."""

    value: float


Constant = float | Free


class Variable(NamedTuple):
    kind: str
    """`input`, `past` or `t`."""
    number: int = 0
    period: int = 0
    """If not 0, it stands for its remainder."""
    minus: int = -1
    """The place of an input that is taken from it, if any."""

    @property
    def term(self) -> Term:
        term = PAST(literal(self.number)) if self.kind == "past" else lookup("time")()
        term = input_at(self.number) if self.kind == "input" else term
        term = term if self.minus < 0 else lookup("subtract")(term, input_at(self.minus))
        return lookup("modulo")(term, literal(self.period)) if self.period else term


class Threshold(NamedTuple):
    variable: Variable
    sign: str
    threshold: float
    """It stands for its shortest decimal form. A Fraction would be far slower to hash."""

    @property
    def literal(self) -> Term:
        return literal(Fraction(repr(self.threshold)))


class Call(NamedTuple):
    function: str
    """Empty for plain brackets."""
    inner: "Sum"


class Conditional(NamedTuple):
    test: Threshold
    yes: "Sum"
    no: "Sum"


Base = Variable | Call | Conditional


class Factor(NamedTuple):
    base: Base
    power: Constant = 1.0


class Product(NamedTuple):
    weight: Constant
    factors: tuple[Factor, ...] = ()


Sum = tuple[Product, ...]

FUNCTIONS = {
    op.name: op
    for op in OPS
    if len(op.arguments) == 1 and op.name not in ("negate", "reciprocal", "sqrt", "floor")
}
"""Those that a form calls by name. The rest are weights and powers, or have no slope."""
ONE: Sum = (Product(1.0),)
TIME = Variable("t")
LARGEST_EXPONENT = 600
"""`exp` of anything smaller is well within the range of floats."""
_REMEMBERED = 1 << 14
"""The edits of one formula share most of their parts."""


def value(constant: Constant) -> float:
    return constant.value if isinstance(constant, Free) else constant


def _times(x: Constant, y: Constant) -> Constant:
    return Free(value(x) * value(y)) if isinstance(x, Free) or isinstance(y, Free) else x * y


def _plus(x: Constant, y: Constant) -> Constant:
    return Free(value(x) + value(y)) if isinstance(x, Free) or isinstance(y, Free) else x + y


def of(base: Base, power: Constant = 1.0, weight: Constant = 1.0) -> Sum:
    return (Product(weight, (Factor(base, power),)),)


def constant(weight: Constant) -> Sum:
    return (Product(weight),)


def call(function: str, inner: Sum, power: Constant = 1.0) -> Sum:
    return of(Call(function, inner), power)


def logistic(form: Sum) -> Sum:
    return call("sigmoid", form)


def freed(form: Sum) -> Sum:
    return tuple(Product(Free(value(weight)), factors) for weight, factors in form)


def wave(x: Sum, frequency: float, phase: float) -> Sum:
    return call("sin", times(x, weight=Free(frequency)) + constant(Free(phase)))


def times(*parts: Sum, weight: Constant = 1.0) -> Sum:
    return (Product(weight, tuple(Factor(Call("", part)) for part in parts)),)


def monomial(bases: Iterable[Variable], powers: Iterable[float]) -> Sum:
    return times(*(of(base, float(power)) for base, power in zip(bases, powers, strict=True) if power))


def scaled(form: Sum, factor: float) -> Sum:
    """Every weight takes the factor. Unless that only turns a sign, a fixed weight becomes free."""
    by = factor if abs(factor) == 1 else Free(factor)
    return tuple(Product(_times(weight, by), factors) for weight, factors in form)


def tidy(form: Sum) -> Sum:
    """Opens needless brackets, gathers equal bases and equal products, and sorts."""
    gathered: dict[tuple[Factor, ...], Constant] = {}
    for product in form:
        for weight, factors in _tidy_product(product):
            gathered[factors] = _plus(gathered[factors], weight) if factors in gathered else weight
    kept = [Product(weight, factors) for factors, weight in gathered.items() if weight != 0]
    return tuple(sorted(kept, key=lambda product: _factors_key(product.factors)) if kept[1:] else kept)


@lru_cache(maxsize=_REMEMBERED)
def _tidy_product(product: Product) -> Sum:
    weight, waiting = product.weight, [Factor(_tidy_base(base), power) for base, power in product.factors]
    powers: dict[Base, Constant] = {}
    exponent: list[Product] = []
    while waiting:
        base, power = waiting.pop()
        if isinstance(base, Call) and base.function == "exp":
            for own, factors in base.inner:
                inner = factors[0].base if len(factors) == 1 and factors[0].power == 1 else None
                if isinstance(inner, Call) and inner.function == "log":
                    waiting.append(Factor(Call("", inner.inner), _times(own, power)))
                else:
                    exponent.append(Product(_times(own, power), factors))
        elif isinstance(base, Call) and (opened := _opened(base, power)) is not None:
            weight = _times(weight, opened.weight)
            waiting += opened.factors
        else:
            powers[base] = _plus(powers[base], power) if base in powers else power
    if exponent := list(tidy(tuple(exponent))):
        level, others = exponent[0]
        if isinstance(weight, Free) and not others and abs(value(level)) < LARGEST_EXPONENT:
            weight = Free(weight.value * math.exp(value(exponent.pop(0).weight)))
        powers |= {Call("exp", tuple(exponent)): 1.0} if exponent else {}
    factors = tuple(sorted((Factor(*pair) for pair in powers.items() if pair[1] != 0), key=_factor_key))
    lone = factors[0].base if len(factors) == 1 and factors[0].power == 1 else None
    # A free weight before fixed ones says that they are tied, and so that bracket stays.
    is_bracket = isinstance(lone, Call) and not lone.function
    if is_bracket and (weight in (1, -1) or all(isinstance(one.weight, Free) for one in inner_sums(lone)[0])):
        return tuple(Product(_times(weight, own), inner) for own, inner in inner_sums(lone)[0])
    return (Product(weight, factors),)


def _opened(base: Call, power: Constant) -> Product | None:
    """The power of a bracket that holds one product, or of a function of a constant, as a product."""
    if len(base.inner) > 1 or (base.function and base.inner and base.inner[0].factors):
        return None
    weight, factors = base.inner[0] if base.inner else Product(0.0)
    try:
        inner = float(FUNCTIONS[base.function].value(value(weight))) if base.function else value(weight)
        number = math.pow(inner, value(power))
    except (ValueError, OverflowError):
        return None
    is_fixed = not isinstance(weight, Free) and (abs(inner) == 1 or (power == 1 and not base.function))
    return Product(
        number if is_fixed else Free(number), tuple(Factor(x, _times(p, power)) for x, p in factors)
    )


@lru_cache(maxsize=_REMEMBERED)
def _tidy_base(base: Base) -> Base:
    if isinstance(base, Call):
        return Call(base.function, tidy(base.inner))
    return Conditional(base.test, tidy(base.yes), tidy(base.no)) if isinstance(base, Conditional) else base


def inner_sums(base: Base | None) -> tuple[Sum, ...]:
    if isinstance(base, Call):
        return (base.inner,)
    return (base.yes, base.no) if isinstance(base, Conditional) else ()


def shape(form: Sum) -> str:
    """The same for forms that differ only in their free constants."""
    return "+".join([_constant_key(weight) + _factors_key(factors) for weight, factors in form])


def _constant_key(number: Constant) -> str:
    return "?" if isinstance(number, Free) else str(number)


def _factors_key(factors: tuple[Factor, ...]) -> str:
    return "".join(map(_factor_key, factors))


@lru_cache(maxsize=_REMEMBERED)
def _factor_key(factor: Factor) -> str:
    base, power = factor
    if isinstance(base, Variable):
        return f"*{base.kind}{base.number:03}%{base.period}-{base.minus}^{_constant_key(power)}"
    if isinstance(base, Call):
        head = base.function
    else:
        head = f"if{base.test.variable}{base.test.sign}{base.test.threshold}"
    return f"*~{head}({','.join(map(shape, inner_sums(base)))})^{_constant_key(power)}"


def with_constants(form: Sum, values: Iterator[float]) -> Sum:
    """The free constants take the values in turn: a product's weight, then each factor's base and power."""

    def number(old: Constant) -> Constant:
        return Free(next(values)) if isinstance(old, Free) else old

    def filled(base: Base) -> Base:
        if isinstance(base, Call):
            return Call(base.function, with_constants(base.inner, values))
        if isinstance(base, Conditional):
            return Conditional(base.test, with_constants(base.yes, values), with_constants(base.no, values))
        return base

    return tuple(
        Product(number(weight), tuple([Factor(filled(base), number(power)) for base, power in factors]))
        for weight, factors in form
    )


Rebuild = Callable[[Sum], Sum]


def sums(form: Sum) -> Iterator[tuple[Sum, Rebuild]]:
    """The form and each sum inside it, parents first, with a way to put another sum in its place."""
    yield form, lambda new: new
    for place, product in enumerate(form):
        for index, (base, _) in enumerate(product.factors):
            for side, part in enumerate(inner_sums(base)):
                for inner, rebuild in sums(part):
                    yield inner, _through(form, place, index, side, rebuild)


def _through(form: Sum, place: int, index: int, side: int, rebuild: Rebuild) -> Rebuild:
    def outer(new: Sum) -> Sum:
        base, power = form[place].factors[index]
        assert not isinstance(base, Variable)
        if isinstance(base, Call):
            base = Call(base.function, rebuild(new))
        else:
            base = base._replace(no=rebuild(new)) if side else base._replace(yes=rebuild(new))
        return with_factors(form, place, index, Factor(base, power))

    return outer


def with_products(form: Sum, place: int, new: Sum) -> Sum:
    return (*form[:place], *new, *form[place + 1 :])


def with_factors(form: Sum, place: int, index: int, *new: Factor) -> Sum:
    weight, factors = form[place]
    return with_products(form, place, (Product(weight, (*factors[:index], *new, *factors[index + 1 :])),))


def variables(form: Sum) -> list[Variable]:
    bases = [base for part, _ in sums(form) for product in part for base, _ in product.factors]
    found = (base.test.variable if isinstance(base, Conditional) else base for base in bases)
    return list(dict.fromkeys(one for one in found if isinstance(one, Variable)))
