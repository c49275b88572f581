"""Shorter ways to write the same law, once its constants are known."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from shortlaw.fit.models import (
    ADD,
    EXP,
    MULTIPLY,
    PER_PART,
    POWER,
    all_canonical,
    around,
    inner_law,
    lone_argument,
    rewritten,
    stretched,
    substitute,
    with_arg,
)
from shortlaw.fit.sums import plus
from shortlaw.language.codec import length
from shortlaw.language.families import Family
from shortlaw.language.needs import has_loop, remembers, varies
from shortlaw.language.primitives import (
    CLIP,
    DIVIDE,
    EXACTLY,
    HOLE,
    LET,
    LINEAR,
    LITERAL,
    MIX,
    NAME,
    NEGATE,
    RECIPROCAL,
    SHIFT,
    STRETCH,
    SUBTRACT,
    TRUNCATE,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Primitive, Role, Term

_MOST_NAMES_TRIED = 8
"""Only so many of the largest repeated parts are tried, since each trial measures the whole program."""
_MIRROR, _MIRROR_AT, _SHIFT_DOWN, _SQRT = map(lookup, ("mirror", "mirror_at", "shift_down", "sqrt"))
_INVERT = lookup("invert")
_ZERO, _ONE = literal(0), literal(1)


def shortest_spelling(program: Term, origin: Fraction = Fraction(0), unit: Fraction = Fraction(1)) -> Term:
    """For the law of origin + unit X, where X follows the program."""
    program = in_units(unit, _simplified(program))
    ways = [program]
    if origin:
        ways = [_simplified(SHIFT(literal(origin), program)), *filter(None, [moved_by(program, origin)])]
    return min(map(with_names, ways), key=length)


def with_factor(factor: Fraction, law: Term) -> Term:
    """With one factor in front, at most."""
    if factor != 1 and law.primitive is STRETCH and law.args[0].primitive is LITERAL:
        factor, law = factor * law.args[0].value, law.args[1]
    return law if factor == 1 else STRETCH(literal(factor), law)


def in_units(unit: Fraction, law: Term) -> Term:
    """The law of unit X, with the factor in front or inside its lengths, whichever is shorter."""
    law = with_factor(unit, law)
    if unit == 1 or law.primitive is not STRETCH:
        return law
    return min(filter(None, [law, stretched(law.args[1], law.args[0].value)]), key=length)


def _simplified(program: Term) -> Term:
    """Makes the change that saves most, while one saves. Copies of a part change alike."""
    program = all_canonical(program)
    while True:
        parts = dict.fromkeys(program.walk())
        changed = [all_canonical(substitute(program, part, new)) for part in parts for new in _equals(part)]
        if not changed or length(shortest := min(changed, key=length)) >= length(program):
            return program
        program = shortest


def _equals(term: Term) -> Iterator[Term]:
    return _equal_numbers(term) if term.type is Type.NUMBER else _equal_laws(term)


def _equal_numbers(term: Term) -> Iterator[Term]:
    primitive, (x, y, *_) = term.primitive, (*term.args, term, term)
    if primitive is MULTIPLY and x.primitive is LITERAL:
        if x == _ZERO:
            yield x
        else:
            yield y if x == _ONE else DIVIDE(y, literal(1 / x.value))
    elif primitive is DIVIDE and y.primitive is LITERAL and y.value:
        yield x if y == _ONE else MULTIPLY(literal(1 / y.value), x)
    elif primitive is POWER and y.primitive is LITERAL:
        yield from {1: [x], -1: [RECIPROCAL(x)], Fraction(1, 2): [_SQRT(x)]}.get(y.value, [])
    elif primitive.name == "exp" and x.primitive is LINEAR and (start := x.args[0]).primitive is ADD:
        for own, other in (start.args, start.args[::-1]):
            if own.primitive.name == "log":
                yield MULTIPLY(own.args[0], primitive(with_arg(x, 0, other)))
    elif primitive is POWER and x.primitive.name == "e":
        yield lookup("exp")(y)
    elif primitive in (ADD, SUBTRACT) and y == _ZERO:
        yield x
    elif primitive in (ADD, SUBTRACT) and x == _ZERO:
        yield y if primitive is ADD else NEGATE(y)
    elif primitive in (ADD, SUBTRACT) and y.primitive is LITERAL:
        yield (SUBTRACT if primitive is ADD else ADD)(x, literal(-y.value))


def _equal_laws(term: Term) -> Iterator[Term]:
    primitive, (first, law, *_) = term.primitive, (*term.args, term, term)
    if primitive in (SHIFT, STRETCH):
        if first == (_ZERO if primitive is SHIFT else _ONE):
            yield law
        yield from _absorbed(primitive, first, law)
    if primitive is SHIFT and first.primitive in (LITERAL, NEGATE):
        yield _SHIFT_DOWN(law, first.args[0] if first.args else literal(-first.value))
    elif primitive is STRETCH and law.primitive is _INVERT and law.args[0].primitive is LITERAL:
        yield _INVERT(_product(law.args[0], first), law.args[1])
    elif primitive is MIX and first.primitive is SUBTRACT and first.args[0] == _ONE:
        yield MIX(first.args[1], term.args[2], law)
    elif primitive is _MIRROR_AT and first == _ZERO:
        yield _MIRROR(law)
    elif primitive is _MIRROR and first.primitive in (SHIFT, _SHIFT_DOWN):
        offset = first.args[1] if first.primitive is _SHIFT_DOWN else NEGATE(first.args[0])
        yield _MIRROR_AT(offset, inner_law(first))
    elif primitive is MIX and law.primitive in PER_PART:
        other = term.args[2]
        if other.primitive is law.primitive and around(law, inner_law(other)) == other:
            yield around(law, MIX(first, inner_law(law), inner_law(other)))
    elif (place := lone_argument(term, Role.LOCATION)) is not None and term.args[place].primitive is ADD:
        own, rest = term.args[place].args
        yield SHIFT(rest, with_arg(term, place, own))


def _absorbed(primitive: Primitive, formula: Term, law: Term) -> Iterator[Term]:
    """With a formula that moves or stretches the law taken into one of its own arguments."""
    if not varies(formula):
        return
    location, scale = (lone_argument(law, role) for role in (Role.LOCATION, Role.SCALE))
    if primitive is SHIFT and location is not None:
        yield with_arg(law, location, plus(law.args[location], formula))
    elif primitive is STRETCH and scale is not None and (location is None or law.args[location] == _ZERO):
        yield with_arg(law, scale, _product(law.args[scale], formula))
    elif primitive is SHIFT and law.primitive.name == "log_of":
        yield from map(law.primitive, _absorbed(STRETCH, lookup("exp")(formula), law.args[0]))
    elif primitive is STRETCH and law.primitive is EXP and formula.primitive.name == "exp":
        yield from map(EXP, _absorbed(SHIFT, formula.args[0], law.args[0]))


def _product(factor: Term, formula: Term) -> Term:
    if formula.primitive is RECIPROCAL:
        return DIVIDE(factor, formula.args[0])
    return formula if factor == _ONE else MULTIPLY(factor, formula)


def moved_by(term: Term, by: Fraction) -> Term | None:
    """The law moved by changing its locations, if it has them and they are literals or empty holes."""
    primitive, arguments = term.primitive, term.primitive.arguments_for(len(term.args))
    is_located = isinstance(primitive, Family) and any(a.role is Role.LOCATION for a in arguments)
    if not is_located and primitive not in (MIX, CLIP, TRUNCATE, EXACTLY, SHIFT, _MIRROR_AT):
        return None
    args: list[Term | None] = list(term.args)
    for place, (argument, arg) in enumerate(zip(arguments, term.args, strict=True)):
        if argument.role is Role.LOCATION:
            if arg.primitive is LITERAL:
                args[place] = literal(arg.value + by)
            elif arg != Term(HOLE):
                return None
        elif arg.type is Type.LAW and primitive not in (SHIFT, _MIRROR_AT):
            args[place] = moved_by(arg, by)
    return None if None in args else primitive(*filter(None, args))


def with_names(program: Term, numbers_too: bool = True) -> Term:
    """Tries the repeated parts from the largest down, and names each one that saves bits."""
    repeated = [term for term, times in Counter(program.walk()).items() if times > 1]
    repeated = [term for term in repeated if numbers_too or term.type is Type.LAW]
    repeated = [term for term in repeated if term.type is Type.NUMBER or not remembers(term)]
    if not repeated or any(term.primitive.spelling == "name" for term in program.walk()) or has_loop(program):
        return program
    named: list[Term] = []
    best, least = program, length(program)
    for term in sorted(repeated, key=lambda term: -sum(1 for _ in term.walk()))[:_MOST_NAMES_TRIED]:
        trial = _bound([term, *named], program)
        if (bits := length(trial)) < least:
            best, least, named = trial, bits, [term, *named]
    return best


def _bound(values: list[Term], body: Term) -> Term:
    """`let` for each value in turn. A later value may use an earlier one."""

    def using(count: int, term: Term) -> Term:
        names = {
            value: Term(NAME[value.type], (), count - 1 - place) for place, value in enumerate(values[:count])
        }
        return rewritten(term, names.get)

    program = using(len(values), body)
    for place in reversed(range(len(values))):
        program = LET[values[place].type][Type.LAW](using(place, values[place]), program)
    return program
