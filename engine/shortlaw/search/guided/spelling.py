"""Shorter ways to write the same law: a common map outside a mixture, and a repeated part named once."""

from collections import Counter
from fractions import Fraction

from shortlaw.language.codec import length
from shortlaw.language.families import Family
from shortlaw.language.primitives import (
    CLIP,
    EXACTLY,
    HOLE,
    LET,
    LITERAL,
    MIX,
    NAME,
    NEGATE,
    SHIFT,
    STRETCH,
    TRUNCATE,
    canonical,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.search.guided.models import PER_PART, around, inner_law, rewritten, stretched

_MOST_NAMES_TRIED = 8
_MIRROR, _MIRROR_AT, _SHIFT_DOWN = map(lookup, ("mirror", "mirror_at", "shift_down"))


def shortest_spelling(program: Term, origin: Fraction = Fraction(0), unit: Fraction = Fraction(1)) -> Term:
    """For the law of origin + unit X, where X follows the program."""
    program = _tidied(program)
    program = in_units(unit, program)
    ways = [program]
    if origin:
        ways = [_tidied(SHIFT(literal(origin), program)), *filter(None, [moved_by(program, origin)])]
    return min(map(with_names, ways), key=length)


def times(factor: Fraction, law: Term) -> Term:
    """With one factor in front, at most."""
    if factor != 1 and law.primitive is STRETCH and law.args[0].primitive is LITERAL:
        factor, law = factor * law.args[0].value, law.args[1]
    return law if factor == 1 else STRETCH(literal(factor), law)


def in_units(unit: Fraction, law: Term) -> Term:
    """The law of unit X, with the factor in front or inside its lengths, whichever is shorter."""
    law = times(unit, law)
    if unit == 1 or law.primitive is not STRETCH:
        return law
    return min(filter(None, [law, stretched(law.args[1], law.args[0].value)]), key=length)


def _tidied(term: Term) -> Term:
    if term.type is Type.NUMBER:
        return term
    term = term._replace(args=tuple(map(_tidied, term.args)))
    if term.primitive is SHIFT and term.args[0].primitive is LITERAL and term.args[0].value <= 0:
        down = _SHIFT_DOWN(term.args[1], literal(-term.args[0].value))
        return min(term, down, key=length) if term.args[0].value else term.args[1]
    if term.primitive is _MIRROR_AT and term.args[0] == literal(0):
        return _MIRROR(term.args[1])
    if term.primitive is _MIRROR and (inner := term.args[0]).primitive in (SHIFT, _SHIFT_DOWN):
        offset = inner.args[1] if inner.primitive is _SHIFT_DOWN else canonical(NEGATE(inner.args[0]))
        return min(term, _MIRROR_AT(offset, inner_law(inner)), key=length)
    if term.primitive is MIX and term.args[1].primitive in PER_PART:
        weight, first, second = term.args
        if second.primitive is first.primitive and around(first, inner_law(second)) == second:
            return around(first, _tidied(MIX(weight, inner_law(first), inner_law(second))))
    return term


def moved_by(term: Term, by: Fraction) -> Term | None:
    """The law moved by changing its locations, if it has them and they are literals or empty holes."""
    primitive, arguments = term.primitive, term.primitive.arguments_for(len(term.args))
    is_located = isinstance(primitive, Family) and any(a.role is Role.LOCATION for a in arguments)
    if not is_located and primitive not in (MIX, CLIP, TRUNCATE, EXACTLY, SHIFT, _MIRROR_AT):
        return None
    args: list[Term | None] = list(term.args)
    for place, (argument, arg) in enumerate(zip(arguments, term.args, strict=True)):
        if argument.role is Role.LOCATION:
            args[place] = (
                literal(arg.value + by) if arg.primitive is LITERAL else arg if arg == Term(HOLE) else None
            )
        elif arg.type is Type.LAW and primitive not in (SHIFT, _MIRROR_AT):
            args[place] = moved_by(arg, by)
    return None if None in args else primitive(*filter(None, args))


def with_names(program: Term, numbers_too: bool = True) -> Term:
    """Tries the repeated parts from the largest down, and names each one that saves bits."""
    repeated = [term for term, times in Counter(program.walk()).items() if times > 1]
    repeated = [term for term in repeated if numbers_too or term.type is Type.LAW]
    if not repeated or any(term.primitive.spelling == "name" for term in program.walk()):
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
