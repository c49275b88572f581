"""What a program needs to know beyond its own text."""

from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.language.primitives import (
    AT,
    CONTEXTUAL,
    CONTROL,
    CTW,
    DIGIT,
    DIRICHLET,
    EXACTLY,
    GUARDS,
    INPUT,
    KT,
    LEARNED,
    LITERAL,
    LOOPS,
    NAME,
    PAST,
    READERS,
    RECALLED,
    STATEFUL,
    TIME,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term

_REMEMBERING = frozenset((*STATEFUL, RECALLED))
_VARYING = frozenset((*READERS, *LEARNED, *_REMEMBERING))


def varies(term: Term) -> bool:
    """Whether it may differ from one observation to the next."""
    return any(node.primitive in _VARYING for node in term.walk())


def needs_context(term: Term) -> bool:
    return any(node.primitive in CONTEXTUAL for node in term.walk())


def is_certain(program: Term) -> bool:
    """Whether all its laws are atoms."""
    laws = (node.primitive for node in program.walk() if node.type is Type.LAW)
    return all(law in (EXACTLY, DIGIT, NAME[Type.LAW], *CONTROL) for law in laws)


def learns(term: Term) -> bool:
    return any(node.primitive in LEARNED for node in term.walk())


def remembers(term: Term) -> bool:
    """Whether it carries a state from row to row."""
    return any(node.primitive in _REMEMBERING for node in term.walk())


def has_loop(term: Term) -> bool:
    return any(node.primitive in LOOPS for node in term.walk())


def unguarded_inputs(term: Term) -> set[int]:
    """Those that it reads outside the first argument of `otherwise` and `missing`."""
    if term.primitive is INPUT:
        return {term.value}
    return set().union(*map(unguarded_inputs, term.args[term.primitive in GUARDS :]))


def input_count(term: Term) -> int:
    """How many input columns there must be."""
    return max((node.value + 1 for node in term.walk() if node.primitive is INPUT), default=0)


def longest_lag(term: Term) -> int | None:
    """How many earlier observations decide its law; None if no such number is written in it."""
    return None if remembers(term) else longest_read(term)


def longest_read(term: Term) -> int | None:
    """How far back `past` reads; None if the lag is worked out and not written as a number."""
    lags = [
        node if node.primitive is AT else node.args[0] for node in term.walk() if node.primitive in (PAST, AT)
    ]
    if any(lag.primitive is not LITERAL for lag in lags):
        return None
    return int(max([0, *(lag.value for lag in lags)]))


def needs_order(term: Term) -> bool:
    """Whether it reads more than the inputs of its own row."""
    return any(node.primitive in _VARYING and node.primitive is not INPUT for node in term.walk())


def check_needs(program: Term, data: Observations) -> None:
    for node in program.walk():
        looks_back = node.primitive in (KT, CTW, DIRICHLET) and bool(node.args[-1].value)
        if not data.ordered and (looks_back or node.primitive in (TIME, PAST, AT, *STATEFUL)):
            raise ProgramError(
                f"`{node.primitive.spelling}` needs ordered data, and these observations are independent. "
                "If their order matters, say so with --ordered, --time or --symbols."
            )
    if (needed := input_count(program)) > len(data.inputs):
        raise ProgramError(
            f"The program reads input {needed}, but {len(data.inputs)} are given with --given."
        )
