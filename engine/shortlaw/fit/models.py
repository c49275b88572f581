"""Models: terms whose holes hold parameters. A part that stands in two places shares its parameters."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction
from typing import Any

import numpy as np

from shortlaw.language.families import Family
from shortlaw.language.ops import Map, Op
from shortlaw.language.primitives import (
    BY,
    BY_LAW,
    CATEGORICAL,
    CLIP,
    EXACTLY,
    GUARDS,
    HOLE,
    IF,
    LEVEL,
    LINEAR,
    LITERAL,
    MIX,
    PAST,
    READERS,
    RECALLED,
    ROUND,
    SHIFT,
    SOFTMAX,
    STRETCH,
    SUBTRACT,
    TILT,
    TRUNCATE,
    by_meaning,
    canonical,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Primitive, Role, Term
from shortlaw.machine.fast.compiler import float_ball
from shortlaw.machine.fast.layout import Floats

LARGEST, SMALLEST, EXP = map(lookup, ("largest", "smallest", "exp_of"))
ADD, MULTIPLY, POWER = map(lookup, ("add", "multiply", "power"))
BRANCHES = (MIX, *(rows[Type.LAW] for rows in IF.values()))
"""Their last two arguments are laws that share out the observations."""
WRAPPERS = (ROUND, CLIP, TRUNCATE, TILT, LARGEST, SMALLEST)
"""They reshape a law, and leave it about where it was."""
PER_PART = (ROUND, CLIP, SHIFT, STRETCH, EXP, lookup("mirror"), lookup("mirror_at"))
"""Applied to a mixture, these give the mixture of what they give for its parts."""
_MARKS = 2.0, 3.0, 5.0
"""They stand for a family's arguments, to show which of those are ends of its range."""


class Kind(Enum):
    """How the likelihood depends on a parameter, and so how it is fitted."""

    SMOOTH = auto()
    COEFFICIENT = auto()
    """Smooth, inside a formula, and of any size or sign."""
    WEIGHT = auto()
    """Smooth, and only its ratio to the other weights of its node counts."""
    EDGE = auto()
    """The likelihood jumps whenever it passes an observation."""
    THRESHOLD = auto()
    """Smooth, up to a bound where the law would lose an observation."""
    WHOLE = auto()
    PINNED = auto()
    """It must stay in its cell."""


@dataclass(frozen=True, eq=False)
class Parameter:
    value: float
    argument: Argument
    kind: Kind = Kind.SMOOTH
    unit: float = 0.0
    """A large change in a location. It is 0 for a parameter that changes by factors."""


@dataclass(frozen=True)
class Start:
    """A parameter that has yet to be given its argument."""

    value: float
    kind: Kind = Kind.SMOOTH
    unit: float = 0.0


def node(primitive: Primitive, *args: Term | Start | float) -> Term:
    """A node in which each plain number becomes a parameter, moved inside its range if need be."""
    terms = []
    for argument, arg in zip(primitive.arguments_for(len(args)), args, strict=True):
        start = arg if isinstance(arg, Start | Term) else Start(arg)
        terms.append(start if isinstance(start, Term) else hole(argument, start))
    return primitive(*terms)


def hole(argument: Argument, start: Start) -> Term:
    kind = start.kind
    if argument.whole:
        kind = Kind.WHOLE
    elif argument in CATEGORICAL.arguments:
        kind = Kind.WEIGHT
    return Term(HOLE, (), Parameter(_inside(start.value, argument), argument, kind, start.unit))


def coefficient(value: float) -> Term:
    return hole(ADD.arguments[0], Start(value, Kind.COEFFICIENT, 1.0))


def is_coefficient(term: Term) -> bool:
    return term.primitive is HOLE and term.value is not None and term.value.kind is Kind.COEFFICIENT


def atom(value: float, width: float) -> Term:
    """It stays in the cell of this value."""
    return node(EXACTLY, Start(value, Kind.PINNED, width))


def threshold(value: float, compared: Floats) -> Term:
    """For a test against something that takes these values. An eighth of their range is a large step."""
    return hole(ADD.arguments[0], Start(value, Kind.EDGE, float(np.ptp(compared)) / 8 or 1.0))


def _inside(value: float, argument: Argument) -> float:
    """An axis never reaches the ends of a range, so a start must lie clear of them."""
    if argument.whole:
        return max(float(round(value)), argument.low) if math.isfinite(value) else math.nan
    if argument.low == -argument.high > -math.inf:
        return min(max(value, -1 + 1e-9), 1 - 1e-9)
    if argument.high < math.inf:
        return min(max(value, 1e-300), 1 - 1e-15) if 0 < value < 1 else min(max(value, 1e-3), 1 - 1e-3)
    return float(value) if value > argument.low or math.isnan(value) else argument.low + 1e-3


def is_relative(term: Term) -> bool:
    """In a model, edge - base stands for one constant. The edge can then stay put while the base moves."""
    is_difference = term.primitive is SUBTRACT and all(arg.primitive is HOLE for arg in term.args)
    return is_difference and term.args[0].value.kind is Kind.EDGE


def is_formula(number: Term) -> bool:
    """Whether a fit works it out for each row, and hands the law a column."""
    return any(
        term.primitive in (*READERS, *GUARDS, BY, LEVEL, RECALLED)
        or term.primitive.spelling in IF
        or is_coefficient(term)
        for term in number.walk()
    )


def applied(term: Term, args: Sequence[Any]) -> Any:
    """The value of a Number that reads no context, from those of its arguments: floats or arrays."""
    primitive = term.primitive
    if isinstance(primitive, Op):
        return primitive.value(*args)
    if primitive is HOLE or primitive is LITERAL:
        return np.float64(term.value.value if primitive is HOLE else float_ball(term.value)[0])
    if primitive is LINEAR:
        return args[0] + sum(float(factor) * arg for factor, arg in zip(term.value, args[1:], strict=True))
    if primitive is BY:
        index, *values = np.broadcast_arrays(np.floor(args[0]) % (len(args) - 1), *args[1:])
        picked = np.take_along_axis(np.array(values, float), np.nan_to_num(index).astype(np.int64)[None], 0)
        return picked[0] + 0 * index
    return np.where(args[0] < args[1] if primitive.spelling == "<" else args[0] == args[1], *args[2:])


def value_of(term: Term) -> float | None:
    """Of a constant, or of a parameter. None for anything else."""
    if not (isinstance(term.primitive, Op) or (term.primitive in (HOLE, LITERAL) and term.value is not None)):
        return None
    operands = [value_of(arg) for arg in term.args]
    return None if None in operands else float(applied(term, np.array(operands, float).tolist()))


def lag_of(model: Term) -> float:
    """How far back it reads with no guard. A lag that is itself a formula counts as 1."""
    own = (value_of(model.args[0]) or 1) if model.primitive is PAST else 0
    return max([own, *map(lag_of, model.args[model.primitive in GUARDS :])])


def moves_an_end(model: Term, part: Term | None = None) -> bool:
    """Whether a formula, or one that holds this part, carries an end of a density across the observations."""
    for law in (term for term in model.walk() if term.type is Type.LAW):
        for place, (arg, argument) in enumerate(zip(law.args, law.primitive.arguments, strict=False)):
            if arg.type is Type.LAW or not (part in arg.walk() if part else is_formula(arg)):
                continue
            if isinstance(law.primitive, Map):
                ends = {end for inner in inner_law(law).walk() for end in ends_of(inner.primitive)}
                is_end = bool(ends if argument.role is Role.LOCATION else ends - {0.0})
            else:
                is_end = law.primitive is TRUNCATE or _MARKS[place] in ends_of(law.primitive)
            if is_end and not has_atoms(law):
                return True
    return False


def ends_of(law: Primitive) -> set[float]:
    """The finite ends of its own range, with a mark in place of each argument."""
    if isinstance(law, Family):
        return set(filter(math.isfinite, law.support(math, *_MARKS[: len(law.arguments)])))
    return {TRUNCATE: {1.0}, EXP: {0.0}}.get(law, set())


def parameters(model: Term) -> list[Parameter]:
    """Each once, from left to right."""
    return list(dict.fromkeys(term.value for term in model.walk() if term.primitive is HOLE))


def rewritten(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """The term with each outermost part for which `change` has an answer replaced by that answer."""
    changed = change(term)
    if changed is not None or not term.args:
        return changed or term
    return Term(term.primitive, tuple([rewritten(arg, change) for arg in term.args]), term.value)


def substitute(model: Term, old: Term, new: Term) -> Term:
    return rewritten(model, lambda term: new if term == old else None)


def with_arg(term: Term, place: int, new: Term) -> Term:
    return term._replace(args=(*term.args[:place], new, *term.args[place + 1 :]))


def inlined(term: Term, names: tuple[Term, ...] = ()) -> Term:
    """Without `let`, and with tests in place of `by` over laws."""
    if term.primitive is BY_LAW:
        return inlined(by_meaning(term), names)
    if term.primitive.spelling == "let":
        return inlined(term.args[1], (inlined(term.args[0], names), *names))
    if term.primitive.spelling == "name":
        return names[int(term.value)]
    return term._replace(args=tuple(inlined(arg, names) for arg in term.args))


def all_canonical(term: Term) -> Term:
    return canonical(term._replace(args=tuple(map(all_canonical, term.args))))


def with_literals(model: Term, values: Mapping[Parameter, Fraction]) -> Term:
    """The program in which each parameter has this value."""

    def spelled(term: Term) -> Term | None:
        if is_relative(term):
            return literal(values[term.args[0].value] - values[term.args[1].value])
        return literal(values[term.value]) if term.primitive is HOLE else None

    return rewritten(model, spelled)


def with_terms(model: Term, terms: Mapping[Parameter, Term]) -> Term:
    return rewritten(model, lambda term: terms.get(term.value) if term.primitive is HOLE else None)


def with_values(model: Term, values: Iterable[float]) -> Term:
    pairs = zip(parameters(model), values, strict=True)
    return with_terms(model, {old: Term(HOLE, (), replace(old, value=float(new))) for old, new in pairs})


def stretched(model: Term, factor: Fraction | float) -> Term | None:
    """The model of factor X, by changing only its lengths. None if it has a part that this cannot move."""
    lengths: dict[Parameter, Term] = {}

    def scaled(number: Term) -> Term:
        if number.primitive is LITERAL:
            return literal(number.value * Fraction(factor))
        if is_relative(number):
            return SUBTRACT(*map(scaled, number.args))
        if number.primitive is not HOLE:
            return MULTIPLY(literal(Fraction(factor)), number)
        old = number.value
        return lengths.setdefault(
            old, Term(HOLE, (), replace(old, value=old.value * factor, unit=old.unit * factor))
        )

    def law(term: Term) -> Term | None:
        primitive, arguments = term.primitive, term.primitive.arguments_for(len(term.args))
        if primitive is STRETCH:
            return STRETCH(scaled(term.args[0]), term.args[1])
        if primitive is EXP and isinstance(factor, float):
            return (inner := shifted(term.args[0], math.log(factor))) and EXP(inner)
        has_length = [argument.role in (Role.LOCATION, Role.SCALE) for argument in arguments]
        if not any(has_length) and primitive not in (MIX, *WRAPPERS, lookup("mirror")):
            return None
        args: list[Term | None] = list(term.args)
        for place, arg in enumerate(term.args):
            if has_length[place]:
                args[place] = scaled(arg)
            elif arg.type is Type.LAW:
                args[place] = law(arg)
        return None if None in args else primitive(*filter(None, args))

    return law(model)


def shifted(model: Term, offset: float) -> Term | None:
    """The model of offset + X, by changing only its locations. None unless they are all parameters."""
    primitive, args = model.primitive, list(model.args)
    if primitive is MIX:
        first, second = (shifted(side, offset) for side in args[1:])
        return first and second and MIX(args[0], first, second)
    is_located = [argument.role is Role.LOCATION for argument in primitive.arguments_for(len(args))]
    if not any(is_located) or primitive.name == "shift_down" or not isinstance(primitive, Family | Map):
        return None
    for place in np.flatnonzero(is_located).tolist():
        if args[place].primitive is not HOLE:
            return None
        args[place] = Term(HOLE, (), replace(args[place].value, value=args[place].value.value + offset))
    return primitive(*args)


def lone_argument(law: Term, role: Role) -> int | None:
    """The place of a family's argument of this role, if it has just one."""
    places = [place for place, argument in enumerate(law.primitive.arguments) if argument.role is role]
    return places[0] if isinstance(law.primitive, Family) and len(places) == 1 else None


def has_atoms(law: Term) -> bool:
    rows = {term.primitive for term in law.walk()}
    return any(
        row in (EXACTLY, CATEGORICAL, SOFTMAX, ROUND, CLIP) or getattr(row, "discrete", False) for row in rows
    )


def inner_law(term: Term) -> Term:
    return next(arg for arg in term.args if arg.type is Type.LAW)


def around(wrapper: Term, law: Term) -> Term:
    """The wrapper, with another law inside it."""
    return wrapper._replace(args=tuple(law if arg.type is Type.LAW else arg for arg in wrapper.args))


def as_mixture(law: Term) -> Term:
    """A test between two laws is a mixture whose weight is 1 or 0. Any other law stays as it is."""
    if law.primitive not in BRANCHES[1:]:
        return law
    return MIX(IF[law.primitive.spelling][Type.NUMBER](*law.args[:2], literal(1), literal(0)), *law.args[2:])


def paths(model: Term) -> Iterator[tuple[tuple[tuple[Term, bool], ...], Term]]:
    """The model as a flat mixture. A component's weight is a product of weights p, or of 1 - p if False."""
    model = as_mixture(model)
    primitive, weight = model.primitive, model.args[0] if model.args else model
    if primitive is MIX and (weight.primitive is HOLE or is_formula(weight)):
        for is_first, side in zip((True, False), model.args[-2:], strict=True):
            for turns, component in paths(side):
                yield ((weight, is_first), *turns), component
    elif primitive in PER_PART:
        for turns, component in paths(inner_law(model)):
            yield turns, around(model, component)
    else:
        yield (), model


def rounded_law(term: Term) -> Term | None:
    """The law that this one rounds, to a lattice that may be moved."""
    inner = term.args[1] if term.primitive is SHIFT and not is_formula(term.args[0]) else term
    return inner.args[0] if inner.primitive is ROUND else None


def is_wrapper(term: Term) -> bool:
    return term.primitive in WRAPPERS or rounded_law(term) is not None


def layers(model: Term) -> list[Term]:
    """The distinct mixtures, wrappers and parts of a model, outermost first."""
    found = [model]
    if model.primitive in BRANCHES or is_wrapper(model):
        found += [layer for arg in model.args if arg.type is Type.LAW for layer in layers(arg)]
    return list(dict.fromkeys(found))


def components(model: Term) -> list[Term]:
    """What the outermost mixtures blend."""
    if model.primitive is not MIX:
        return [model]
    return list(dict.fromkeys(components(model.args[1]) + components(model.args[2])))


def without(model: Term, component: Term) -> Term:
    if model.primitive is not MIX:
        return model
    weight, first, second = model.args
    if component in (first, second):
        return second if first == component else first
    return MIX(weight, without(first, component), without(second, component))


def parts(model: Term) -> list[Term]:
    """The families and atoms, each with its maps."""
    return [layer for layer in layers(model) if layer.primitive not in BRANCHES and not is_wrapper(layer)]
