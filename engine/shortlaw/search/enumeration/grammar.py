"""Walks the grammar by codeword length: every program, or every shape that the dovetailer must fill.

A shape is a program with a hole for each constant, that is, each largest part made of literals and arithmetic
alone. Here a hole has the length of the shortest constant in its slot. Below, `words` is the vocabulary of
the shapes being made, or None for whole programs.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import count, product
from math import isqrt
from typing import NamedTuple, TypeVar

from shortlaw.coding.bits import BitReader, CodeError, fixed_width
from shortlaw.coding.integers import UniformCode
from shortlaw.fit.progressions import literals
from shortlaw.language import linear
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
    read_terms,
    term_parts,
)
from shortlaw.language.ops import Op
from shortlaw.language.primitives import (
    AT,
    CONTEXT_FREE,
    CTW,
    DIGIT,
    DIRICHLET,
    FIRST,
    FIRSTS,
    GUARDS,
    HIDDEN,
    HOLE,
    INPUT,
    KT,
    LEARNED,
    LINEAR,
    LITERAL,
    MIX,
    NAME,
    PAST,
    STATEFUL,
    TIME,
    canonical,
    input_at,
    literal,
)
from shortlaw.language.scopes import mentions, names_bound, slot_for
from shortlaw.language.slots import LAW, REAL, Slot, Type
from shortlaw.language.terms import Primitive, Scope, Term
from shortlaw.search.enumeration.numbering import Numbering
from shortlaw.search.nominal import NOMINAL_LAWS
from shortlaw.search.problem import Vocabulary

_Places = tuple[tuple[Slot, Scope], ...]
_Args = tuple[Term, ...]

T = TypeVar("T")
_SHORTEST_TERM, _SHORTEST_FACTOR = len(NAMED), 4
_LONGEST_KEPT = {False: 18, True: 22}
"""Longer terms, and longer shapes, are made afresh each time, so that memory stays flat."""


class _Production(NamedTuple):
    """One way to make terms: from all the arguments that fill these places, and have this length in all."""

    make: Callable[[_Args], Term | None]
    """None if such a term is left out."""
    places: _Places = ()
    length: int = 0


def programs(length: int) -> Iterable[Term]:
    """Every well-typed program that needs no context, and whose codeword has exactly this length."""
    return _terms(LAW, (), length, None)


def numbers(slot: Slot, length: int) -> Iterable[Term]:
    """Likewise, every Number in a slot."""
    return _terms(slot, (), length, None)


def shapes(length: int, words: Vocabulary) -> Iterable[Term]:
    """The shapes whose shortest programs have this length, less some that only repeat shorter ones."""
    return _terms(LAW, (), length, words)


def numbered_shapes(length: int, words: Vocabulary) -> Numbering:
    """The same, for a task that needs only a few of them."""
    return _numbered(LAW, (), length, words)


@cache
def least_length(slot: Slot) -> int:
    """The length of the shortest constant in a slot."""
    return next(length for length in count(1) if any(_terms(slot, (), length, None)))


def _terms(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> Iterable[Term]:
    make = _kept if length <= _LONGEST_KEPT[words is not None] else _walk
    return make(slot, scope, length, words)


@cache
def _kept(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> tuple[Term, ...]:
    return tuple(_walk(slot, scope, length, words))


def _walk(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> Iterator[Term]:
    for make, places, left in _productions(slot, scope, length, words):
        yield from filter(None, map(make, _arguments(places, left, words)))


@cache
def _numbered(slot: Slot, scope: Scope, length: int, words: Vocabulary) -> Numbering:
    if length <= _LONGEST_KEPT[True]:
        return Numbering.of(_kept(slot, scope, length, words))
    return Numbering.joined(
        _numbered_arguments(places, left, words).mapped(make)
        for make, places, left in _productions(slot, scope, length, words)
    )


def _productions(slot: Slot, scope: Scope, length: int, words: Vocabulary | None) -> Iterator[_Production]:
    """The inverse of `codec.parts`."""
    if length < _SHORTEST_TERM:
        return
    if names := names_of_type(scope, slot.type):
        yield _Production(lambda args: args[0], ((slot, ()),), length - len(CLOSED))
        for rank, index in enumerate(names):
            left = length - len(NAMED + UniformCode(len(names)).write(rank))
            places = tuple((slot_for(type_), scope) for type_ in scope[index].parameters)
            yield _Production(partial(Term, NAME[slot.type], value=index), places, left)
        for make, places, left in _compounds(slot.type, scope, length - len(OPEN), words):
            yield _Production(partial(_if_open, make, scope), places, left)
        return
    if slot.type is Type.NUMBER and words is None:
        yield from map(_leaf, _literals(slot, length))
    elif slot.type is Type.NUMBER and length == least_length(slot):
        yield _leaf(Term(HOLE))
    for make, places, left in _compounds(slot.type, scope, length - len(slot.escape), words):
        yield _Production(partial(_if_usual, make, slot), places, left)


def _leaf(term: Term) -> _Production:
    return _Production(lambda _: term)


def _if_open(make: Callable[[_Args], Term | None], scope: Scope, args: _Args) -> Term | None:
    term = make(args)
    return term if term and mentions(term, range(len(scope))) and canonical(term) == term else None


def _if_usual(make: Callable[[_Args], Term | None], slot: Slot, args: _Args) -> Term | None:
    if (term := make(args)) is None:
        return None
    return usual if (usual := canonical(term)) is term or encode(usual, slot) == encode(term, slot) else None


def _literals(slot: Slot, length: int) -> Iterator[Term]:
    for value, code in literals(literal_forms(slot), length):
        if literal_bits(value, slot) == fixed_width(code, length):
            yield literal(value)


def _compounds(type_: Type, scope: Scope, length: int, words: Vocabulary | None) -> Iterator[_Production]:
    for place in range(words.inputs if words and type_ is Type.NUMBER else 0):
        if len(INPUT.codeword + INPUT_PLACES.write(place)) == length:
            yield _leaf(input_at(place))
    can_vary = any(name.parameters or name.is_index for name in scope) or (
        words is not None and (words.ordered or words.inputs)
    )
    for primitive in _primitives(words):
        if primitive.result is not type_ or len(primitive.codeword) > length:
            continue
        if words is not None and primitive.spelling in ("<", "==", "by") and not can_vary:
            continue  # With no function or loop around it and nothing to read, a choice always goes one way.
        if primitive is LINEAR:
            yield from _linear_sums(scope, length, words)
            continue
        for places, parameters, bits in _headers(primitive, scope, length):
            yield _Production(
                partial(_if_needed, primitive, parameters or None, words), places, length - bits
            )


def _if_needed(primitive: Primitive, value: object, words: Vocabulary | None, args: _Args) -> Term | None:
    term = Term(primitive, args, value)
    return term if words is None or not _is_needless(term, words) else None


@cache
def _primitives(words: Vocabulary | None) -> tuple[Primitive, ...]:
    if words is None:
        return CONTEXT_FREE
    found = *CONTEXT_FREE, DIGIT, *(TIME, PAST, AT, *STATEFUL) * words.ordered, *LEARNED * words.families
    found += GUARDS * (words.ordered or words.has_missing_inputs)
    return tuple(
        one for one in found if not words.is_nominal or one.result is Type.NUMBER or one in NOMINAL_LAWS
    )


def _linear_sums(scope: Scope, length: int, words: Vocabulary | None) -> Iterator[_Production]:
    """Only the first argument is a hole. The rest is so short, at any length in reach, that it is decoded."""
    for size in range(linear.FEWEST_TERMS, length // (_SHORTEST_FACTOR + _SHORTEST_TERM) + 1):
        left = length - len(header(LINEAR, size + 1, ()))
        for factor_bits in range(_SHORTEST_FACTOR * size, left - _SHORTEST_TERM * (size + 1) + 1):
            for term_bits in range(_SHORTEST_TERM * size, left - factor_bits - _SHORTEST_TERM + 1):
                lists = [one for one in _term_lists(size, scope, term_bits) if _has_only(words, one)]
                for terms, factors in product(lists, _factor_lists(size, factor_bits) if lists else ()):
                    make = partial(_linear_sum, terms, factors)
                    yield _Production(make, ((REAL, scope),), left - factor_bits - term_bits)


def _linear_sum(terms: _Args, factors: tuple[Fraction, ...], start: _Args) -> Term:
    return Term(LINEAR, start + terms, factors)


@cache
def _factor_lists(size: int, length: int) -> list[tuple[Fraction, ...]]:
    return _decoded(length, lambda reader: linear.read_factors(reader, size), linear.write_factors)


@cache
def _term_lists(size: int, scope: Scope, length: int) -> list[tuple[Term, ...]]:
    def write(terms: tuple[Term, ...]) -> str:
        return "".join(part.bits for part in term_parts(terms, scope))

    return _decoded(length, lambda reader: read_terms(reader, size, scope), write)


def _decoded(length: int, read: Callable[[BitReader], T], write: Callable[[T], str]) -> list[T]:
    found = []
    for bits in (fixed_width(number, length) for number in range(1 << length)):
        with suppress(CodeError):
            if write(value := read(BitReader(bits))) == bits:
                found.append(value)
    return found


def _has_only(words: Vocabulary | None, terms: tuple[Term, ...]) -> bool:
    known, inputs = (*_primitives(words), LITERAL, *NAME.values()), words.inputs if words else 0
    nodes = (node for term in terms for node in term.walk())
    return all(node.value < inputs if node.primitive is INPUT else node.primitive in known for node in nodes)


def _headers(
    primitive: Primitive, scope: Scope, most: int
) -> Iterator[tuple[_Places, tuple[Type, ...], int]]:
    """Each way to start the primitive: its arguments' places, a function's parameters, and the bits used."""
    fewest = len(primitive.arguments)
    options: Iterable[tuple[int, tuple[Type, ...]]] = [(fewest, ())]
    if primitive.repeats:
        options = [(size, ()) for size in range(fewest, most // _SHORTEST_TERM + 1)]
    elif primitive is HIDDEN:
        options = [(states**2, ()) for states in range(2, isqrt(most // _SHORTEST_TERM) + 1)]
    elif primitive.spelling == "define":
        sizes = range(1, (most - len(primitive.codeword)) // (1 + _SHORTEST_TERM) + 2)
        options = [(fewest, types) for size in sizes for types in product(Type, repeat=size)]
    for size, parameters in options:
        places, bits = _header(primitive, scope, size, parameters)
        if bits + size * _SHORTEST_TERM <= most:
            yield places, parameters, bits


@cache
def _header(
    primitive: Primitive, scope: Scope, size: int, parameters: tuple[Type, ...]
) -> tuple[_Places, int]:
    places = tuple(
        (argument.slot, names_bound(primitive, parameters, position) + scope)
        for position, argument in enumerate(primitive.arguments_for(size))
    )
    return places, len(header(primitive, size, parameters))


def _arguments(places: _Places, length: int, words: Vocabulary | None) -> Iterable[tuple[Term, ...]]:
    make = _kept_arguments if length <= _LONGEST_KEPT[words is not None] else _walk_arguments
    return make(places, length, words)


@cache
def _kept_arguments(places: _Places, length: int, words: Vocabulary | None) -> tuple[tuple[Term, ...], ...]:
    return tuple(_walk_arguments(places, length, words))


def _walk_arguments(places: _Places, length: int, words: Vocabulary | None) -> Iterator[tuple[Term, ...]]:
    if not places:
        yield from [()] * (length == 0)
        return
    for first_length in _first_lengths(places, length):
        for first in _terms(*places[0], first_length, words):
            for rest in _arguments(places[1:], length - first_length, words):
                yield first, *rest


@cache
def _numbered_arguments(places: _Places, length: int, words: Vocabulary) -> Numbering:
    if not places:
        return Numbering.of([()] * (length == 0))
    return Numbering.joined(
        first.before(_numbered_arguments(places[1:], length - own, words))
        for own in _first_lengths(places, length)
        if (first := _numbered(*places[0], own, words)).size
    )


def _first_lengths(places: _Places, length: int) -> range:
    return range(_SHORTEST_TERM if places[1:] else length, length - _SHORTEST_TERM * (len(places) - 1) + 1)


def _may_be_unknown(term: Term, words: Vocabulary) -> bool:
    readers = (PAST, AT, KT, CTW, DIRICHLET, *STATEFUL) * words.ordered + (INPUT,) * words.has_missing_inputs
    return any(node.primitive in readers for node in term.walk())


def _is_plain_search(first: Term) -> bool:
    """Whether it never ends, or else gives a side of its test or the next number. Those are shorter."""
    _, left, right = first.args
    is_index = [side.primitive.spelling == "name" and not side.value for side in (left, right)]
    if mentions(left, range(1)) + mentions(right, range(1)) > sum(is_index):
        return False
    return first.primitive is FIRST or is_index != [False, True]


def _is_needless(term: Term, words: Vocabulary) -> bool:
    """Whether a hole stands for the term already, a shorter shape says all that it can, or it is invalid."""
    primitive = term.primitive
    if isinstance(primitive, Op) or words.keeps_all:
        return isinstance(primitive, Op) and all(arg.primitive is HOLE for arg in term.args)
    if primitive.spelling in ("<", "=="):
        return all(arg.primitive is HOLE for arg in term.args[:2])
    if primitive.spelling == "by":
        is_lone = len(term.args) == 2 and term.type is Type.LAW and term.args[0].primitive is INPUT
        return term.args[0].primitive is HOLE or (is_lone and not words.has_missing_inputs)
    if primitive in GUARDS:
        return term.args[0].primitive in (HOLE, TIME)
    if primitive in FIRSTS:
        return _is_plain_search(term) and not _may_be_unknown(term, words)
    if primitive is DIGIT:
        return words.symbols is None and term.args[0].primitive is HOLE
    is_wrapper = primitive is not MIX and primitive.spelling not in ("let", "define")
    if is_wrapper and any(arg.primitive in LEARNED for arg in term.args):
        return True
    if primitive.spelling == "let" and _may_be_unknown(term.args[0], words):
        return False  # Used or not, its value hands some rows to `anything`.
    if primitive.spelling in ("let", "define"):
        is_law = primitive.spelling == "let" and term.args[0].type is Type.LAW
        return mentions(term.args[1], range(1)) < (2 if is_law else 1)
    return False
