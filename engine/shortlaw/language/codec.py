"""The prefix-free code: a program to its codeword, and back. docs/code.md describes the layout."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from math import isqrt
from typing import NamedTuple

from shortlaw.coding.bits import BitReader, CodeError
from shortlaw.coding.integers import GAMMA, BucketCode, UniformCode
from shortlaw.errors import ProgramError
from shortlaw.language import linear
from shortlaw.language.literals import MAX_DIGITS, Choice, can_be_typed
from shortlaw.language.primitives import (
    DIVIDE,
    HIDDEN,
    HOLE,
    INPUT,
    LINEAR,
    LITERAL,
    LOOPS,
    NAME,
    NEGATE,
    PRIMITIVES,
    RECIPROCAL,
    STATE,
    SUBTRACT,
    canonical,
    input_at,
    is_all_nines,
    literal,
)
from shortlaw.language.scopes import children, mentions, names_bound, slot_for
from shortlaw.language.slots import ANY_SIZE, LAW, OPERAND, REAL, Slot, Type
from shortlaw.language.terms import MAX_DEPTH, Primitive, Scope, Term

# Where a name of the slot's type is in scope, a term starts with one of these flags.
CLOSED, NAMED, OPEN = "0", "10", "11"
REPEATS = BucketCode((("1110", 0), ("00", 0), ("01", 0), ("10", 1), ("110", 2)), "1111", 3)
"""How often a repeating argument is given, less one."""
INPUT_PLACES = BucketCode((("0", 0), ("10", 0), ("110", 0), ("1110", 2)), "1111", 3)
MAX_INPUTS = 1000
"""A program may read only the first so many."""
FURTHER_STATES = BucketCode((("0", 0), ("10", 0), ("110", 1)), "111", 2)
"""Of `hidden`, beyond two."""

_LEVELS_IN_A_LITERAL = 2
"""A literal may be coded as arithmetic, such as a negated fraction. Its term has no such levels."""
_BY_CODEWORD = {type_: {row.codeword: row for row in PRIMITIVES if row.result is type_} for type_ in Type}


class NodeCode(NamedTuple):
    """The bits that one node adds to a codeword."""

    term: Term
    depth: int
    bits: str


@cache
def literal_forms(slot: Slot) -> Choice:
    """A slot's own forms, and the one behind its escape."""
    return Choice({**slot.literals, slot.escape + LITERAL.codeword: ANY_SIZE})


@lru_cache(maxsize=4096)
def literal_bits(value: Fraction, slot: Slot) -> str:
    """The shortest, then the lowest, of the literal forms and the arithmetic that spells the same literal."""
    ways = [literal_forms(slot).write(value)]

    def by(primitive: Primitive, *operands: Fraction | int) -> str:
        return (
            slot.escape + primitive.codeword + "".join(literal_bits(Fraction(x), OPERAND) for x in operands)
        )

    if value < 0:
        ways.append(by(NEGATE, -value))
    if is_all_nines(value):
        ways.append(by(SUBTRACT, value + 1, 1) if value > 0 else by(SUBTRACT, 1, 1 - value))
    top, bottom = value.as_integer_ratio()
    if bottom > 1 and can_be_typed(Fraction(top)) and can_be_typed(Fraction(bottom)):
        ways.append(by(RECIPROCAL, bottom) if top == 1 else by(DIVIDE, top, bottom))
    return min(filter(None, ways), key=lambda bits: (len(bits), bits))


def names_of_type(scope: Scope, type_: Type) -> list[int]:
    return [index for index, binding in enumerate(scope) if binding.type is type_]


def header(primitive: Primitive, count: int, parameters: tuple[Type, ...]) -> str:
    """A primitive's codeword, with what the decoder must know before it reads `count` arguments."""
    if primitive is LINEAR:
        return primitive.codeword + linear.TERM_COUNTS.write(count - 1 - linear.FEWEST_TERMS)
    if primitive is HIDDEN:
        return primitive.codeword + FURTHER_STATES.write(isqrt(count) - 2)
    if primitive.repeats:
        return primitive.codeword + REPEATS.write(count - len(primitive.arguments))
    if primitive.spelling == "define":
        types = "".join("1" if type_ is Type.LAW else "0" for type_ in parameters)
        return primitive.codeword + GAMMA.write(len(parameters) - 1) + types
    return primitive.codeword


def parts(term: Term, slot: Slot = LAW, scope: Scope = (), depth: int = 0) -> Iterator[NodeCode]:
    """The codeword, cut at the nodes. A hole adds only the bits that any constant there would need."""
    flag, escape = "", slot.escape
    if names := names_of_type(scope, slot.type):
        if not mentions(term, range(len(scope))):
            flag, scope = CLOSED, ()
        else:
            flag, escape = NAMED if term.primitive.spelling == "name" else OPEN, ""
    if term.primitive is LITERAL:
        own = literal_bits(term.value, slot)
    elif term.primitive is HOLE:
        own = ""
    elif term.primitive is INPUT:
        own = escape + INPUT.codeword + INPUT_PLACES.write(term.value)
    elif flag == NAMED:
        own = UniformCode(len(names)).write(names.index(term.value))
    else:
        own = escape + header(term.primitive, len(term.args), term.value)
    if term.primitive is LINEAR:
        yield NodeCode(term, depth, flag + own + linear.write_factors(term.value))
        yield from parts(*next(children(term, scope)), depth + 1)
        yield from term_parts(term.args[1:], scope, depth + 1)
        return
    yield NodeCode(term, depth, flag + own)
    for child in children(term, scope):
        yield from parts(*child, depth + 1)


def term_parts(terms: Sequence[Term], scope: Scope, depth: int = 0) -> Iterator[NodeCode]:
    """For the terms of a `linear` sum. A short form stands for all the nodes of its term."""
    code = linear.TermCode()
    for term in terms:
        (first, *rest), short = parts(term, OPERAND, scope, depth), code.write(term)
        yield first._replace(bits=short or linear.OTHER_TERM + first.bits)
        yield from (part._replace(bits="") if short else part for part in rest)


def encode(term: Term, slot: Slot = LAW) -> str:
    return "".join(part.bits for part in parts(term, slot))


def length(term: Term, slot: Slot = LAW) -> int:
    """By addition. Only where a name is in scope do a node's bits depend on what lies around it."""
    primitive, args, value = term
    if primitive is LITERAL:
        return len(literal_bits(value, slot))
    if primitive.spelling in ("let", "define") or primitive in (LINEAR, STATE, *LOOPS):
        return len(encode(term, slot))
    slots = primitive.arguments_for(len(args))
    return own_length(term, slot) + sum([length(arg, own.slot) for arg, own in zip(args, slots, strict=True)])


@lru_cache(maxsize=4096)
def _own_length(node: Term, count: int, slot: Slot) -> int:
    return len(next(parts(node._replace(args=(node,) * count), slot)).bits)


def own_length(term: Term, slot: Slot) -> int:
    """The bits that the outermost node adds, where no name is in scope."""
    if term.primitive is HOLE:
        return 0
    return _own_length(Term(term.primitive, (), term.value), len(term.args), slot)


def decode(codeword: str) -> Term:
    """The program that has exactly this codeword."""
    if codeword.strip("01"):
        raise ProgramError("not a codeword: it may hold only 0 and 1")
    try:
        program = read(BitReader(codeword))
    except CodeError as error:
        raise ProgramError(f"not a codeword: {error}") from error
    if max(part.depth for part in parts(program)) > MAX_DEPTH:
        raise ProgramError(f"not a codeword: it is nested more than {MAX_DEPTH} deep")
    if encode(program) != codeword:
        raise ProgramError(
            "not a codeword: it has bits to spare, or says something in a longer way than it must"
        )
    return program


def read(reader: BitReader, slot: Slot = LAW, scope: Scope = (), depth: int = 0) -> Term:
    """The next term. It may have been written in a longer way than `encode` would choose."""
    if depth > MAX_DEPTH + _LEVELS_IN_A_LITERAL:
        raise CodeError(f"it is nested more than {MAX_DEPTH} deep")
    flag = ""
    if names := names_of_type(scope, slot.type):
        flag = reader.choose({flag: flag for flag in (CLOSED, NAMED, OPEN)})
    if flag == NAMED:
        index = names[UniformCode(len(names)).read(reader)]
        args = [read(reader, slot_for(type_), scope, depth + 1) for type_ in scope[index].parameters]
        return Term(NAME[slot.type], tuple(args), index)
    if flag == CLOSED:
        scope = ()
    if flag != OPEN and slot.type is Type.NUMBER:
        if reader.bits.startswith(tuple(literal_forms(slot).forms), reader.position):
            value = literal_forms(slot).read(reader)
            if not can_be_typed(value):
                raise CodeError(f"a literal has more than {MAX_DIGITS} digits")
            return literal(value)
        reader.choose({slot.escape: None})
    return _read_primitive(reader, slot.type, scope, depth)


def _read_primitive(reader: BitReader, type_: Type, scope: Scope, depth: int) -> Term:
    primitive = reader.choose(_BY_CODEWORD[type_])
    if primitive is INPUT:
        return _within_inputs(input_at(INPUT_PLACES.read(reader)))
    if primitive is LINEAR:
        if (count := linear.TERM_COUNTS.read(reader) + linear.FEWEST_TERMS) > linear.MOST_TERMS:
            raise CodeError(f"a linear sum has more than {linear.MOST_TERMS} terms")
        factors, start = linear.read_factors(reader, count), read(reader, REAL, scope, depth + 1)
        return Term(LINEAR, (start, *read_terms(reader, count, scope, depth + 1)), factors)
    count, parameters = len(primitive.arguments), []
    if primitive.repeats:
        count += REPEATS.read(reader)
    elif primitive is HIDDEN:
        count = (FURTHER_STATES.read(reader) + 2) ** 2
    elif primitive.spelling == "define":
        parameters = [Type.LAW if reader.take(1) else Type.NUMBER for _ in range(GAMMA.read(reader) + 1)]
    if count > len(reader.bits):
        raise CodeError("the codeword ends too early")
    args = []
    for position, argument in enumerate(primitive.arguments_for(count)):
        bound = names_bound(primitive, tuple(parameters), position)
        args.append(read(reader, argument.slot, bound + scope, depth + 1))
    term = canonical(Term(primitive, tuple(args), tuple(parameters) or None))
    if term.primitive is LITERAL and not can_be_typed(term.value):
        raise CodeError(f"a literal has more than {MAX_DIGITS} digits")
    return term


def read_terms(reader: BitReader, count: int, scope: Scope, depth: int = 0) -> tuple[Term, ...]:
    """The inverse of `term_parts`."""
    code = linear.TermCode()
    return tuple(
        _within_inputs(code.read(reader) or read(reader, OPERAND, scope, depth)) for _ in range(count)
    )


def _within_inputs(term: Term) -> Term:
    if any(node.primitive is INPUT and node.value >= MAX_INPUTS for node in (term, *term.args)):
        raise CodeError(f"it reads an input beyond the first {MAX_INPUTS:,}")
    return term
