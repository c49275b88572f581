"""Shorter formulas: a constant fixed or tied, a part dropped, a common factor taken out."""

import math
from collections.abc import Iterator
from itertools import combinations

from shortlaw.search.moves.formulas.forms import (
    LARGEST_EXPONENT,
    Base,
    Call,
    Conditional,
    Constant,
    Factor,
    Free,
    Product,
    Sum,
    call,
    constant,
    of,
    scaled,
    sums,
    times,
    value,
    with_constants,
    with_factors,
    with_products,
)
from shortlaw.search.moves.formulas.targets import Candidate, Target

_SIMPLE_POWERS = 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 1 / 3, 2 / 3, 0.25, 0.75
"""A free power may be fixed at either of the two nearest, with its own sign."""
_WITHIN_ERRORS = 7.0
"""Further than this from its estimate, a constant loses more bits than fixing it can save."""
_MOST_ROUNDS, _LEAST_GAIN = 8, 0.05
"""A form is simplified by so many steps, while each saves so many bits."""
_HOPELESS_BITS = 10
"""The fit of a simpler form may end early if it stays this far behind."""
_CLOSE, ANY_POWER = 0.04, 0.26
"""Distances from a whole number or a half. Every power lies within the second."""


def simplified(start: Candidate, target: Target) -> list[Candidate]:
    """The path of best single steps, as long as they gain, and their rivals. The best comes first."""
    found, best = [start], start
    for _ in range(_MOST_ROUNDS):
        steps = target.fitted(_Pruner(best).forms(), best.total + _HOPELESS_BITS, most=3)
        found += steps
        if not steps or steps[0].total > best.total - _LEAST_GAIN:
            break
        best = steps[0]
    return sorted(found, key=lambda one: one.total)


def snapped(form: Sum, tolerance: float) -> Sum:
    """With every free power that lies this close to a whole number or a half fixed there."""

    def factor(old: Factor) -> Factor:
        base, power = old
        if isinstance(base, Call):
            base = Call(base.function, snapped(base.inner, tolerance))
        near = round(value(power) * 2) / 2 if abs(value(power)) < 6 else math.inf
        return Factor(base, near if abs(near - value(power)) < tolerance else power)

    return tuple(Product(weight, tuple(map(factor, factors))) for weight, factors in form)


class _Pruner:
    def __init__(self, candidate: Candidate) -> None:
        self.form = candidate.form
        # The same form with the errors in place of the values, so that both can be walked in step.
        self.errors = with_constants(self.form, iter(candidate.errors))

    def forms(self) -> Iterator[Sum]:
        yield from (
            new for tolerance in (_CLOSE, ANY_POWER) if (new := snapped(self.form, tolerance)) != self.form
        )
        for (part, rebuild), (errors, _) in zip(sums(self.form), sums(self.errors), strict=True):
            yield from map(rebuild, _regrouped(part, errors))
            for place, (product, error) in enumerate(zip(part, errors, strict=True)):
                yield from (
                    rebuild(with_products(part, place, new)) for new in _lighter(product, error, len(part))
                )
                for index in range(len(product.factors)):
                    for new in _plainer((product,), index, error.factors[index].power):
                        yield rebuild(with_products(part, place, new))


def _is_near(number: Constant, error: Constant, other: float) -> bool:
    return isinstance(number, Free) and not abs(number.value - other) > _WITHIN_ERRORS * value(error)


def _lighter(product: Product, error: Product, siblings: int) -> Iterator[Sum]:
    weight, factors = product
    if (siblings > 1 or not factors) and (_is_near(weight, error.weight, 0) or not isinstance(weight, Free)):
        yield ()
    sign = math.copysign(1, value(weight))
    if _is_near(weight, error.weight, sign):
        yield (Product(sign, factors),)
    lone = factors[0].base if len(factors) == 1 and factors[0].power == 1 else None
    if isinstance(lone, Conditional) and weight != 1:
        yield of(Conditional(lone.test, scaled(lone.yes, value(weight)), scaled(lone.no, value(weight))))


def _plainer(lone: Sum, index: int, error: Constant) -> Iterator[Sum]:
    """For one factor of a lone product."""
    weight, factors = lone[0]
    base, power = factors[index]
    free = (Product(Free(value(weight)), factors),)
    for near in sorted(_SIMPLE_POWERS, key=lambda size: abs(size - abs(value(power))))[:2]:
        if _is_near(power, error, near := math.copysign(near, value(power))):
            yield with_factors(lone, 0, index, Factor(base, near))
    if isinstance(base, Conditional):
        yield from (
            with_factors(lone, 0, index, Factor(Call("", side), power)) for side in (base.yes, base.no)
        )
    elif isinstance(base, Call) or not isinstance(power, Free):
        yield with_factors(free, 0, index)
    if not isinstance(base, Call):
        return
    if base.function in ("sin", "cos"):
        yield from (
            scaled(with_factors(lone, 0, index, Factor(new, power)), sign)
            for new, sign in _phases(base, power)
        )
    if base.function == "cos" and power == 1:
        for name, sign in (("cos", 1.0), ("sin", -1.0)):
            square = Factor(Call(name, scaled(base.inner, 0.5)), 2.0)
            twice = times(with_factors(lone, 0, index, square), weight=2 * sign)
            yield twice + scaled(with_factors(lone, 0, index), -sign)
    if base.function == "exp" and isinstance(weight, Free) and weight.value:
        inside = Call("exp", base.inner + constant(Free(math.log(abs(weight.value)))))
        yield with_factors((Product(math.copysign(1, weight.value), factors),), 0, index, Factor(inside))
    elif base.function == "exp" and not base.inner[0].factors:
        yield free
    if base.function == "log" and value(weight) < 0 and power == 1:
        yield scaled(with_factors(lone, 0, index, Factor(Call("log", call("", base.inner, -1.0)))), -1.0)
    if base.function == "log":
        yield from (
            with_factors(lone, 0, index, Factor(Call("log", new), power)) for new, _ in _rescaled(base.inner)
        )
    if not base.function and 0.01 < abs(value(power)) < 20:  # Other powers would make its weights extreme.
        yield from _rebracketed(lone, index, base)


def _rebracketed(lone: Sum, index: int, base: Call) -> Iterator[Sum]:
    """For a factor that is a bracket: with a weight or a factor moved across it, or multiplied out."""
    weight, factors = lone[0]
    power = factors[index].power
    for new, size in _rescaled(base.inner):
        is_real = size > 0 or value(power) % 1 == 0
        if is_real and abs(math.log(abs(size)) * value(power)) < LARGEST_EXPONENT:
            yield scaled(with_factors(lone, 0, index, Factor(Call("", new), power)), size ** value(power))
    exponent = math.log(abs(value(weight)) + 1e-300) / value(power)
    if isinstance(weight, Free) and 0 < abs(exponent) < LARGEST_EXPONENT:
        inside = Call("", scaled(base.inner, abs(weight.value) ** (1 / value(power))))
        bare = (Product(math.copysign(1, weight.value), factors),)
        yield with_factors(bare, 0, index, Factor(inside, power))
    if power == 1 and len(base.inner) <= 3:
        yield tuple(with_factors(lone, 0, index, Factor(Call("", (inner,))))[0] for inner in base.inner)
    elif not isinstance(power, Free) and len(base.inner) == 2:
        # A factor may cross the bracket: x / (1 + c x) is 1 / (1 / x + c).
        fixed = [one for inner in base.inner for one in inner.factors if not isinstance(one.power, Free)]
        for other, own in fixed:
            crossing, moved = Factor(other, value(own) * power), _divided(base, other, value(own))
            yield with_factors(lone, 0, index, Factor(moved, power), crossing)
            # It may cancel in a second bracket, as in (a + b / x) / (1 + c / x).
            for place, (second, own_power) in enumerate(factors):
                if isinstance(second, Call) and not second.function and own_power == -power:
                    divided = Factor(_divided(second, other, value(own)), own_power)
                    both = with_factors(lone, 0, place, divided)
                    yield with_factors(both, 0, index, Factor(moved, power))


def _divided(bracket: Call, base: Base, power: float) -> Call:
    return Call("", tuple(times((inner,), of(base, -power))[0] for inner in bracket.inner))


def _rescaled(part: Sum) -> Iterator[tuple[Sum, float]]:
    """The sum divided by each of its free weights in turn, and that weight."""
    for place, (weight, factors) in enumerate(part):
        if isinstance(weight, Free) and 1e-100 < abs(weight.value) < 1e100:
            for size in dict.fromkeys((abs(weight.value), weight.value)):
                sign = (Product(weight.value / size, factors),)
                yield with_products(scaled(part, 1 / size), place, sign), size


def _phases(wave: Call, power: Constant) -> Iterator[tuple[Call, float]]:
    """The wave with a phase that is small, or none; and the sign that it then needs."""
    if not wave.inner or wave.inner[0].factors or value(power) % 1:
        return
    phase = value(wave.inner[0].weight) + (math.pi / 2 if wave.function == "cos" else 0.0)
    rest = wave.inner[1:]
    quarters = round(phase / (math.pi / 2))
    function, sign = ("sin", "cos")[quarters % 2], (-1.0 if quarters % 4 > 1 else 1.0) ** value(power)
    yield Call(function, rest), sign
    for turn in (quarters - 1, quarters, quarters + 1):
        left = constant(Free(phase - turn * math.pi / 2))
        yield Call(("sin", "cos")[turn % 2], left + rest), (-1.0 if turn % 4 > 1 else 1.0) ** value(power)


def _regrouped(part: Sum, errors: Sum) -> Iterator[Sum]:
    """Two products with one weight, or with their common factors outside a bracket."""
    if len(part) > 6:  # It has too many pairs.
        return
    for first, second in combinations(range(len(part)), 2):
        x, y = part[first], part[second]
        others = tuple(product for place, product in enumerate(part) if place not in (first, second))
        shared = [factor for factor in x.factors if any(factor.base == base for base, _ in y.factors)]
        common = (Product(1.0, tuple(factor for factor in shared if not isinstance(factor.power, Free))),)
        apart = [times((Product(1.0, one.factors),), call("", common, -1.0))[0] for one in (x, y)]
        sizes = value(x.weight), value(y.weight)
        error = sum(value(errors[k].weight) for k in (first, second) if isinstance(part[k].weight, Free))
        if _is_near(x.weight, error, math.copysign(sizes[1], sizes[0])) and isinstance(y.weight, Free):
            inside = tuple(
                one._replace(weight=math.copysign(1, size)) for one, size in zip(apart, sizes, strict=True)
            )
            yield others + times(common, inside, weight=Free(abs(sizes[0])))
        if common[0].factors:
            yield others + times(
                common, (apart[0]._replace(weight=x.weight), apart[1]._replace(weight=y.weight))
            )
