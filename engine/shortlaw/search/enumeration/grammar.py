"""Walks the grammar by codeword length: every program, or every shape that the dovetailer must fill.

A shape is a program with a hole for each constant, that is, each largest part made of literals and arithmetic
alone. Here a hole has the length of the shortest constant in its slot. Below, `words` is the vocabulary of
the shapes being made, or None for whole programs.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, product

from shortlaw.coding.bits import fixed_width
from shortlaw.coding.integers import UniformCode
from shortlaw.fit.progressions import literals
from shortlaw.language.codec import (
    CLOSED,
    INPUT_PLACES,
    NAMED,
    OPEN,
    encode,
    header,
    literal_bits,
    literal_forms,
    names_of_type,
)
from shortlaw.language.ops import Op
from shortlaw.language.primitives import (
    CONTEXT_FREE,
    CTW,
    DIGIT,
    DIRICHLET,
    HOLE,
    INPUT,
    KT,
    LEARNED,
    MIX,
    NAME,
    PAST,
    TIME,
    canonical,
    input_at,
    literal,
    mentions,
    names_bound,
    slot_for,
)
from shortlaw.language.slots import LAW, Slot, Type
from shortlaw.language.terms import Primitive, Scope, Term
from shortlaw.search.nominal import NOMINAL_LAWS
from shortlaw.search.problem import Vocabulary

_Places = tuple[tuple[Slot, Scope], ...]

_SHORTEST_TERM = len(NAMED)
_LONGEST_KEPT = {False: 18, True: 26}
"""Longer terms, and longer shapes, are made afresh each time, so that memory stays flat."""


def programs(length: int) -> Iterable[Term]:
    """Every well-typed program that needs no context, and whose codeword has exactly this length."""
    return _terms(LAW, (), length, None)


def shapes(length: int, words: Vocabulary) -> Iterable[Term]:
    """The shapes whose shortest programs have this length, less some that only repeat shorter ones."""
    return _terms(LAW, (), length, words)


@cache
def least_length(slot: Slot) -> int:
    """The length of the shortest constant in a slot."""
    return next(length for length in count(1) if any(_terms(slot, (), length, None)))


def _terms(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> Iterable[Term]:
    return (_kept if length <= _LONGEST_KEPT[words is not None] else _walk)(slot, scope, length, words)


@cache
def _kept(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> tuple[Term, ...]:
    return tuple(_walk(slot, scope, length, words))


def _walk(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> Iterator[Term]:
    """The inverse of `codec.parts`."""
    if length < _SHORTEST_TERM:
        return
    if names := names_of_type(scope, slot.type):
        yield from _terms(slot, (), length - len(CLOSED), words)
        for rank, index in enumerate(names):
            left = length - len(NAMED + UniformCode(len(names)).write(rank))
            places = tuple((slot_for(type_), scope) for type_ in scope[index].parameters)
            yield from (Term(NAME[slot.type], args, index) for args in _arguments(places, left, words))
        for term in _compounds(slot.type, scope, length - len(OPEN), words):
            if mentions(term, range(len(scope))) and canonical(term) == term:
                yield term
        return
    if slot.type is Type.NUMBER and words is None:
        yield from _literals(slot, length)
    elif slot.type is Type.NUMBER and length == least_length(slot):
        yield Term(HOLE)
    for term in _compounds(slot.type, scope, length - len(slot.escape), words):
        usual = canonical(term)
        if usual is term or encode(usual, slot) == encode(term, slot):
            yield usual


def _literals(slot: Slot, length: int) -> Iterator[Term]:
    for value, code in literals(literal_forms(slot), length):
        if literal_bits(value, slot) == fixed_width(code, length):
            yield literal(value)


def _compounds(type_: Type, scope: Scope, length: int, words: Vocabulary | None) -> Iterator[Term]:
    for place in range(words.inputs if words and type_ is Type.NUMBER else 0):
        if len(INPUT.codeword + INPUT_PLACES.write(place)) == length:
            yield input_at(place)
    can_vary = any(name.parameters for name in scope) or (
        words is not None and (words.ordered or words.inputs)
    )
    for primitive in _primitives(words):
        if primitive.result is not type_:
            continue
        if words is not None and primitive.spelling in ("<", "==") and not can_vary:
            continue  # With no function in scope and nothing to read, a test always goes one way.
        for places, parameters, bits in _headers(primitive, scope, length):
            for args in _arguments(places, length - bits, words):
                term = Term(primitive, args, parameters or None)
                if words is None or not _is_needless(term, words):
                    yield term


@cache
def _primitives(words: Vocabulary | None) -> tuple[Primitive, ...]:
    if words is None:
        return CONTEXT_FREE
    found = *CONTEXT_FREE, DIGIT, *(TIME, PAST) * words.ordered, *LEARNED * words.families
    return tuple(
        one for one in found if not words.is_nominal or one.result is Type.NUMBER or one in NOMINAL_LAWS
    )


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


def _arguments(places: _Places, length: int, words: Vocabulary | None) -> Iterable[tuple[Term, ...]]:
    return (_kept_arguments if length <= _LONGEST_KEPT[words is not None] else _walk_arguments)(
        places, length, words
    )


@cache
def _kept_arguments(places: _Places, length: int, words: Vocabulary | None) -> tuple[tuple[Term, ...], ...]:
    return tuple(_walk_arguments(places, length, words))


def _walk_arguments(places: _Places, length: int, words: Vocabulary | None) -> Iterator[tuple[Term, ...]]:
    if not places:
        yield from [()] * (length == 0)
        return
    longest = length - _SHORTEST_TERM * (len(places) - 1)
    for first_length in range(_SHORTEST_TERM if places[1:] else length, longest + 1):
        for first in _terms(*places[0], first_length, words):
            for rest in _arguments(places[1:], length - first_length, words):
                yield first, *rest


def _looks_back(term: Term) -> bool:
    return any(node.primitive in (PAST, KT, CTW, DIRICHLET) for node in term.walk())


def _is_needless(term: Term, words: Vocabulary) -> bool:
    """Whether a hole stands for the term already, a shorter shape says all that it can, or it is invalid."""
    primitive = term.primitive
    if primitive.spelling in ("<", "=="):
        return all(arg.primitive is HOLE for arg in term.args[:2])
    if primitive is DIGIT:
        return words.symbols is None and term.args[0].primitive is HOLE
    is_wrapper = primitive is not MIX and primitive.spelling not in ("let", "define")
    if is_wrapper and any(arg.primitive in LEARNED for arg in term.args):
        return True
    if primitive.spelling == "let" and words.ordered and _looks_back(term.args[0]):
        return False  # Used or not, its value hands the first rows to `anything`.
    if primitive.spelling in ("let", "define"):
        is_law = primitive.spelling == "let" and term.args[0].type is Type.LAW
        return mentions(term.args[1], range(1)) < (2 if is_law else 1)
    return isinstance(primitive, Op) and all(arg.primitive is HOLE for arg in term.args)
