"""Walks the grammar by codeword length: every program, or every shape that the dovetailer must fill.

A shape is a program with a hole for each constant, that is, each largest part made of literals and arithmetic
alone. Here a hole has the length of the shortest constant in its slot.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, product

from shortlaw.coding.bits import fixed_width
from shortlaw.coding.integers import UniformCode
from shortlaw.language.codec import (
    CLOSED,
    NAMED,
    OPEN,
    encode,
    header,
    literal_bits,
    literal_forms,
    names_of_type,
)
from shortlaw.language.primitives import (
    ARITHMETIC,
    HOLE,
    NAME,
    PRIMITIVES,
    canonical,
    literal,
    mentions,
    names_bound,
    slot_for,
)
from shortlaw.language.slots import LAW, Slot, Type
from shortlaw.language.terms import Primitive, Scope, Term
from shortlaw.search.progressions import progressions

_Places = tuple[tuple[Slot, Scope], ...]

_SHORTEST_TERM = len(NAMED)
_LONGEST_KEPT = {False: 18, True: 26}
"""Longer terms, and longer shapes, are made afresh each time, so that memory stays flat."""


def programs(length: int) -> Iterable[Term]:
    """Every well-typed program whose codeword has exactly this length."""
    return _terms(LAW, (), length, False)


def shapes(length: int) -> Iterable[Term]:
    """The shapes whose shortest programs have this length, less some that only repeat shorter ones."""
    return _terms(LAW, (), length, True)


@cache
def least_length(slot: Slot) -> int:
    """The length of the shortest constant in a slot."""
    return next(length for length in count(1) if any(_terms(slot, (), length, False)))


def _terms(slot: Slot, scope: Scope, length: int, holes: bool) -> Iterable[Term]:
    return (_kept if length <= _LONGEST_KEPT[holes] else _walk)(slot, scope, length, holes)


@cache
def _kept(slot: Slot, scope: Scope, length: int, holes: bool) -> tuple[Term, ...]:
    return tuple(_walk(slot, scope, length, holes))


def _walk(slot: Slot, scope: Scope, length: int, holes: bool) -> Iterator[Term]:
    """The inverse of `codec.parts`."""
    if length < _SHORTEST_TERM:
        return
    if names := names_of_type(scope, slot.type):
        yield from _terms(slot, (), length - len(CLOSED), holes)
        for rank, index in enumerate(names):
            left = length - len(NAMED + UniformCode(len(names)).write(rank))
            places = tuple((slot_for(type_), scope) for type_ in scope[index].parameters)
            yield from (Term(NAME[slot.type], args, index) for args in _arguments(places, left, holes))
        for term in _compounds(slot.type, scope, length - len(OPEN), holes):
            if mentions(term, range(len(scope))) and canonical(term) == term:
                yield term
        return
    if slot.type is Type.NUMBER and not holes:
        yield from _literals(slot, length)
    elif slot.type is Type.NUMBER and length == least_length(slot):
        yield Term(HOLE)
    for term in _compounds(slot.type, scope, length - len(slot.escape), holes):
        usual = canonical(term)
        if usual is term or encode(usual, slot) == encode(term, slot):
            yield usual


def _literals(slot: Slot, length: int) -> Iterator[Term]:
    for row in progressions(literal_forms(slot), length):
        for j in range(row.size):
            if literal_bits(row.value(j), slot) == fixed_width(row.code + j * row.code_step, length):
                yield literal(row.value(j))


def _compounds(type_: Type, scope: Scope, length: int, holes: bool) -> Iterator[Term]:
    for primitive in PRIMITIVES:
        if primitive.result is not type_:
            continue
        if holes and primitive.spelling in ("<", "==") and not any(name.parameters for name in scope):
            continue  # With no function in scope, a test always goes one way.
        for places, parameters, bits in _headers(primitive, scope, length):
            for args in _arguments(places, length - bits, holes):
                term = Term(primitive, args, parameters or None)
                if not (holes and _is_needless(term)):
                    yield term


def _headers(
    primitive: Primitive, scope: Scope, most: int
) -> Iterator[tuple[_Places, tuple[Type, ...], int]]:
    """Each way to start the primitive: its arguments' places, a function's parameters, and the bits used."""
    fewest = len(primitive.arguments)
    options: Iterable[tuple[int, tuple[Type, ...]]] = [(fewest, ())]
    if primitive.repeats:
        options = [(size, ()) for size in range(fewest, most // _SHORTEST_TERM + 1)]
    elif primitive.spelling == "define":
        sizes = range(1, (most - len(primitive.codeword)) // (1 + _SHORTEST_TERM) + 2)
        options = [(fewest, types) for size in sizes for types in product(Type, repeat=size)]
    for size, parameters in options:
        bits = len(header(primitive, size, parameters))
        if bits + size * _SHORTEST_TERM <= most:
            places = tuple(
                (argument.slot, names_bound(primitive, parameters, position) + scope)
                for position, argument in enumerate(primitive.arguments_for(size))
            )
            yield places, parameters, bits


def _arguments(places: _Places, length: int, holes: bool) -> Iterable[tuple[Term, ...]]:
    return (_kept_arguments if length <= _LONGEST_KEPT[holes] else _walk_arguments)(places, length, holes)


@cache
def _kept_arguments(places: _Places, length: int, holes: bool) -> tuple[tuple[Term, ...], ...]:
    return tuple(_walk_arguments(places, length, holes))


def _walk_arguments(places: _Places, length: int, holes: bool) -> Iterator[tuple[Term, ...]]:
    if not places:
        yield from [()] * (length == 0)
        return
    longest = length - _SHORTEST_TERM * (len(places) - 1)
    for first_length in range(_SHORTEST_TERM if places[1:] else length, longest + 1):
        for first in _terms(*places[0], first_length, holes):
            for rest in _arguments(places[1:], length - first_length, holes):
                yield first, *rest


def _is_needless(term: Term) -> bool:
    """Whether a hole stands for the term already, or a shorter shape for all that it can say."""
    primitive = term.primitive
    if primitive.spelling in ("let", "define"):
        is_law = primitive.spelling == "let" and term.args[0].type is Type.LAW
        return mentions(term.args[1], range(1)) < (2 if is_law else 1)
    return primitive in ARITHMETIC and all(arg.primitive is HOLE for arg in term.args)
