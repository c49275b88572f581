"""Small changes to a finished program that keep its law, and may save bits once its constants are known."""

from collections.abc import Iterator

from shortlaw.language.codec import length
from shortlaw.language.families import Family
from shortlaw.language.primitives import DIVIDE, LITERAL, NEGATE, SHIFT, SUBTRACT, literal, lookup
from shortlaw.language.terms import Role, Term
from shortlaw.search.formulas.spelling import ADD, MULTIPLY, POWER
from shortlaw.search.guided.models import substitute
from shortlaw.search.guided.spelling import with_names
from shortlaw.search.structures import all_canonical

_ZERO, _ONE = literal(0), literal(1)


def respelled(program: Term) -> Term:
    program = all_canonical(program)
    while length(shorter := min(map(all_canonical, _changed(program)), key=length, default=program)) < length(
        program
    ):
        program = shorter
    return with_names(program)


def _changed(term: Term) -> Iterator[Term]:
    """With one change, made in every copy of the part, so that the copies can still share a name."""
    for part in dict.fromkeys(term.walk()):
        yield from (substitute(term, part, new) for new in _equals(part))


def _equals(term: Term) -> Iterator[Term]:
    primitive, args = term.primitive, term.args
    if primitive is MULTIPLY and args[0].primitive is LITERAL and args[0].value:
        yield args[1] if args[0] == _ONE else DIVIDE(args[1], literal(1 / args[0].value))
    elif (primitive in (DIVIDE, POWER) and args[1] == _ONE) or (
        primitive in (ADD, SUBTRACT) and args[1] == _ZERO
    ):
        yield args[0]
    elif primitive is ADD and args[0] == _ZERO:
        yield args[1]
    elif primitive is SHIFT:
        if args[0].primitive is NEGATE:
            yield lookup("shift_down")(args[1], args[0].args[0])
        if (place := _location(args[1])) is not None:
            own = args[1].args[place]
            is_negative = own.primitive is LITERAL and own.value <= 0
            total = SUBTRACT(args[0], literal(-own.value)) if is_negative else ADD(own, args[0])
            yield args[1].primitive(
                *args[1].args[:place], args[0] if own == _ZERO else total, *args[1].args[place + 1 :]
            )
    elif (place := _location(term)) is not None and args[place].primitive is ADD:
        own, rest = args[place].args
        yield SHIFT(rest, primitive(*args[:place], own, *args[place + 1 :]))


def _location(law: Term) -> int | None:
    places = [
        place for place, argument in enumerate(law.primitive.arguments) if argument.role is Role.LOCATION
    ]
    return places[0] if isinstance(law.primitive, Family) and len(places) == 1 else None
