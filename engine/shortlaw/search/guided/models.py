"""Models: terms whose holes hold parameters. A part that stands in two places shares its parameters."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction

from shortlaw.language.primitives import (
    CATEGORICAL,
    CLIP,
    EXACTLY,
    HOLE,
    LITERAL,
    MIX,
    ROUND,
    SHIFT,
    STRETCH,
    SUBTRACT,
    TILT,
    TRUNCATE,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Primitive, Role, Term

LARGEST, SMALLEST, EXP, MULTIPLY = map(lookup, ("largest", "smallest", "exp_of", "multiply"))
WRAPPERS = (ROUND, CLIP, TRUNCATE, TILT, LARGEST, SMALLEST)
"""They reshape a law, and leave it about where it was."""
PER_PART = (ROUND, CLIP, SHIFT, STRETCH, EXP, lookup("mirror"), lookup("mirror_at"))
"""Applied to a mixture, these give the mixture of what they give for its parts."""


class Kind(Enum):
    """How the likelihood depends on a parameter, and so how it is fitted."""

    SMOOTH = auto()
    WEIGHT = auto()
    """Smooth, and only its ratio to the other weights of its node counts."""
    EDGE = auto()
    """The likelihood jumps whenever it passes an observation."""
    THRESHOLD = auto()
    """Smooth, up to a wall where the law would lose an observation."""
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
    luck: float = 0.0
    """How much less than usual its constant cost, when last one was chosen."""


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
    kind = Kind.WHOLE if argument.whole else Kind.WEIGHT if argument in CATEGORICAL.arguments else start.kind
    return Term(HOLE, (), Parameter(_inside(start.value, argument), argument, kind, start.unit))


def _inside(value: float, argument: Argument) -> float:
    if argument.whole:
        return max(float(round(value)), argument.low) if math.isfinite(value) else math.nan
    if argument.high < math.inf:
        return min(max(value, 1e-300), 1 - 1e-15) if 0 < value < 1 else min(max(value, 1e-3), 1 - 1e-3)
    return float(value) if value > argument.low or math.isnan(value) else argument.low + 1e-3


def is_relative(term: Term) -> bool:
    """In a model, edge - base stands for one constant. The edge can then stay put while the base moves."""
    is_difference = term.primitive is SUBTRACT and all(arg.primitive is HOLE for arg in term.args)
    return is_difference and term.args[0].value.kind is Kind.EDGE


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


def with_terms(model: Term, terms: Mapping[Parameter, Term]) -> Term:
    return rewritten(model, lambda term: terms.get(term.value) if term.primitive is HOLE else None)


def with_values(model: Term, values: Iterable[float]) -> Term:
    pairs = zip(parameters(model), values, strict=True)
    return with_terms(model, {old: Term(HOLE, (), replace(old, value=float(new))) for old, new in pairs})


def stretched(model: Term, factor: Fraction) -> Term | None:
    """The model of factor X, by changing only its lengths. None if it has a part that this cannot move."""
    lengths: dict[Parameter, Term] = {}

    def scaled(number: Term) -> Term:
        if number.primitive is LITERAL:
            return literal(number.value * factor)
        if number.primitive is not HOLE:
            return (
                SUBTRACT(*map(scaled, number.args))
                if is_relative(number)
                else MULTIPLY(literal(factor), number)
            )
        old = number.value
        return lengths.setdefault(
            old, Term(HOLE, (), replace(old, value=old.value * factor, unit=old.unit * factor))
        )

    def law(term: Term) -> Term | None:
        primitive, arguments = term.primitive, term.primitive.arguments_for(len(term.args))
        if primitive is STRETCH:
            return STRETCH(scaled(term.args[0]), term.args[1])
        has_length = [argument.role in (Role.LOCATION, Role.SCALE) for argument in arguments]
        if not any(has_length) and primitive not in (MIX, *WRAPPERS, lookup("mirror")):
            return None
        pairs = zip(term.args, has_length, strict=True)
        args = [
            scaled(arg) if is_length else law(arg) if arg.type is Type.LAW else arg
            for arg, is_length in pairs
        ]
        return None if None in args else primitive(*filter(None, args))

    return law(model)


def has_atoms(law: Term) -> bool:
    rows = {term.primitive for term in law.walk()}
    return any(row in (EXACTLY, CATEGORICAL, ROUND, CLIP) or getattr(row, "discrete", False) for row in rows)


def inner_law(term: Term) -> Term:
    return next(arg for arg in term.args if arg.type is Type.LAW)


def around(wrapper: Term, law: Term) -> Term:
    """The wrapper, with another law inside it."""
    return wrapper._replace(args=tuple(law if arg.type is Type.LAW else arg for arg in wrapper.args))


def paths(model: Term) -> Iterator[tuple[tuple[tuple[Parameter, bool], ...], Term]]:
    """The model as a flat mixture. A component's weight is a product of weights p, or of 1 - p if False."""
    if model.primitive is MIX and model.args[0].primitive is HOLE:
        for is_first, side in ((True, model.args[1]), (False, model.args[2])):
            for turns, component in paths(side):
                yield ((model.args[0].value, is_first), *turns), component
    elif model.primitive in PER_PART:
        for turns, component in paths(inner_law(model)):
            yield turns, around(model, component)
    else:
        yield (), model


def rounded_law(term: Term) -> Term | None:
    """The law that this one rounds, to a lattice that may be moved."""
    inner = term.args[1] if term.primitive is SHIFT else term
    return inner.args[0] if inner.primitive is ROUND else None


def is_wrapper(term: Term) -> bool:
    return term.primitive in WRAPPERS or rounded_law(term) is not None


def layers(model: Term) -> list[Term]:
    """The distinct mixtures, wrappers and parts of a model, outermost first."""
    found = [model]
    if model.primitive is MIX or is_wrapper(model):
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
    return [layer for layer in layers(model) if layer.primitive is not MIX and not is_wrapper(layer)]
