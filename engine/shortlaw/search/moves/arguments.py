"""The real arguments of a model's laws, each of which a formula may fill."""

import math
from collections.abc import Callable
from contextlib import suppress

from shortlaw.fit.least_squares.regression import Unsupported
from shortlaw.fit.lifting import with_scale
from shortlaw.fit.models import (
    MULTIPLY,
    POWER,
    Kind,
    Start,
    coefficient,
    has_atoms,
    hole,
    is_relative,
    lone_argument,
    parts,
    rewritten,
    shifted,
    stretched,
    substitute,
    with_arg,
)
from shortlaw.language.families import Family
from shortlaw.language.needs import varies
from shortlaw.language.ops import Map
from shortlaw.language.primitives import CATEGORICAL, HOLE, MIX, NEGATE, SHIFT, SOFTMAX, STRETCH
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.search.moves.formulas.forms import (
    ONE,
    Call,
    Free,
    Product,
    Sum,
    call,
    constant,
    freed,
    scaled,
    tidy,
    times,
    value,
    variables,
)
from shortlaw.search.moves.formulas.spelling import form_of, spelled
from shortlaw.search.moves.formulas.targets import Design

_LOCATED = Role.LOCATION, Role.SCALE


def real_arguments(layer: Term) -> list[tuple[Term, int]]:
    """Each is a law and a place in it. Those of a layer's own layers are left to them."""
    if layer.primitive is not MIX and layer not in parts(layer):
        return []
    laws = [layer] if layer.primitive is MIX else layer.walk()
    return [
        (law, place)
        for law in laws
        if isinstance(law.primitive, Family | Map) or law.primitive in (MIX, CATEGORICAL, SOFTMAX)
        for place, (arg, argument) in enumerate(
            zip(law.args, law.primitive.arguments_for(len(law.args)), strict=True)
        )
        if arg.type is Type.NUMBER
        and not argument.whole
        and (varies(arg) or (arg.primitive is HOLE and arg.value.kind not in (Kind.WHOLE, Kind.PINNED)))
    ]


def formula_at(law: Term, place: int, design: Design) -> Sum:
    """A shift or a stretch gets back the constant that `with_formula` leaves to the law inside."""
    form = form_of(law.args[place], design)
    if law.primitive is SHIFT and _moved(law.args[1], 0.0):
        return tidy(form + constant(Free(0.0)))
    if law.primitive is STRETCH and _scaled(law.args[1], 1.0):
        return tidy(times(form, weight=Free(1.0)))
    return form


def _moved(law: Term, offset: float) -> Term | None:
    return None if any(map(is_relative, law.walk())) else shifted(law, offset)


def _scaled(law: Term, factor: float) -> Term | None:
    can_stretch = 0 < factor < math.inf and not varies(law) and not has_atoms(law)
    return stretched(law, factor) if can_stretch else None


def with_formula(law: Term, place: int, form: Sum, design: Design) -> Term:
    if law.primitive is SHIFT:
        rest, level = without_level(form)
        if inner := _moved(law.args[1], level):
            return SHIFT(spelled(rest, design), inner) if rest else inner
    if law.primitive is STRETCH:
        rest, factor = without_factor(form)
        if inner := _scaled(law.args[1], factor):
            return STRETCH(spelled(rest, design), inner) if rest != ONE else inner
    if variables(form):
        return with_scale(with_arg(law, place, spelled(form, design)))
    argument, level = law.primitive.arguments_for(len(law.args))[place], float(design.values(form)[0])
    unit = 2 * design.rows.sample.half_spread * (argument.role is Role.LOCATION)
    return with_arg(law, place, hole(argument, Start(level, unit=unit)))


def without_level(form: Sum) -> tuple[Sum, float]:
    """A bracket that hides a level is opened."""
    if len(form) == 1 and len(form[0].factors) == 1 and form[0].factors[0].power == 1:
        inner = form[0].factors[0].base
        if isinstance(inner, Call) and not inner.function and not all(one.factors for one in inner.inner):
            form = freed(scaled(inner.inner, value(form[0].weight)))
    level = sum(value(one.weight) for one in form if not one.factors)
    return tuple(one for one in form if one.factors), level


def without_factor(form: Sum) -> tuple[Sum, float]:
    """With one weight fixed at 1 or -1; and the size that it had."""
    form = tidy(freed(form)) if len(form) == 1 else form
    if not form or not all(isinstance(weight, Free) and weight.value for weight, _ in form):
        return form, 1.0
    weight, factors = form[-1]
    size = abs(value(weight))
    return tidy((*scaled(form[:-1], 1 / size), Product(value(weight) / size, factors))), size


def spellings(model: Term, design: Design, is_thorough: bool) -> list[Term]:
    """The same law with its formulas written in other ways, whose constants cost more or less."""
    plain = _with_odds(model, design)
    ways = [_with_constants_inside(plain, design)]
    ways += [rewritten(ways[0], _as_power), *[model] * is_thorough]
    return list(dict.fromkeys(ways))


def _each_formula(model: Term, change: Callable[[Term, int], Term | None]) -> Term:
    for law in dict.fromkeys(term for term in model.walk() if isinstance(term.primitive, Family)):
        places = [place for place, arg in enumerate(law.args) if varies(arg)]
        formulas = (arg for term in dict.fromkeys(model.walk()) for arg in term.args if varies(arg))
        if sum(formula in law.args for formula in formulas) > len(places):  # Another law shares a formula.
            continue
        with suppress(Unsupported):
            if new := next(filter(None, (change(law, place) for place in places)), None):
                model = substitute(model, law, new)
    return model


def _with_constants_inside(model: Term, design: Design) -> Term:
    """A constant is cheaper as a law's own location or scale, with the rest of the formula outside."""

    def change(law: Term, place: int) -> Term | None:
        location, scale = (lone_argument(law, role) for role in _LOCATED)
        if place != (scale if location is None else location):
            return None
        form = form_of(law.args[place], design)
        if not isinstance(form[0].weight, Free) or (len(form) > 1 if place == scale else form[0].factors):
            return None
        rest, size = without_level(form) if place == location else without_factor(form)
        start = Start(size, Kind.COEFFICIENT, 1.0) if place == location else Start(size)
        own = hole(law.primitive.arguments[place], start)
        return (SHIFT if place == location else STRETCH)(spelled(rest, design), with_arg(law, place, own))

    return _each_formula(model, change)


def _with_odds(model: Term, design: Design) -> Term:
    """A chance of 1 / (1 + a / b) is the table of weights a and b."""

    def change(law: Term, place: int) -> Term | None:
        odds = tidy(call("", form_of(law.args[place], design), -1.0) + scaled(ONE, -1.0))
        if law.primitive.name != "bernoulli" or len(odds) != 1 or value(odds[0].weight) < 0:
            return None
        rest, size = without_factor(odds)
        inverse = tidy(call("", rest, -1.0))
        is_first = design.table(rest).bits < design.table(inverse).bits
        weight = hole(CATEGORICAL.arguments[0], Start(1 / size if is_first else size))
        weights = spelled(rest if is_first else inverse, design), weight
        return with_scale(CATEGORICAL(*(weights if is_first else weights[::-1])))

    return _each_formula(model, change)


def _as_power(term: Term) -> Term | None:
    """exp(c x) as b ^ x, unless b would be vast, tiny or very near 1."""
    inner, sign = (term.args[0], 1) if term.primitive.name == "exp" else (term, 0)
    inner, sign = (inner.args[0], -sign) if inner.primitive is NEGATE else (inner, sign)
    if sign and inner.primitive is MULTIPLY and inner.args[0].primitive is HOLE:
        rate = sign * inner.args[0].value.value
        return POWER(coefficient(math.exp(rate)), inner.args[1]) if 1e-3 < abs(rate) < 12 else None
    return None
