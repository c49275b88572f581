"""The place of a search as a typed record, and back.

The record's type follows from the annotations of `State`, so a new field needs no code here if it is made of
numbers, text, terms, containers and dataclasses. msgspec checks every value against that type.
"""

import base64
import dataclasses
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from shortlaw.fit.models import Kind, Parameter
from shortlaw.language.primitives import HOLE, INPUT, LINEAR, LITERAL, PRIMITIVES, lookup
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.rounds import TableState
from shortlaw.search.moves.site import Step
from shortlaw.search.moves.table import MOVES
from shortlaw.search.problem import Problem
from shortlaw.search.state import State

S = TypeVar("S", State, TableState)
_ARGUMENTS = list(dict.fromkeys(argument for row in PRIMITIVES for argument in row.arguments))


class _Fraction(msgspec.Struct, frozen=True, tag=True):
    """In hexadecimal, which has no limit on its length."""

    top: str
    bottom: str


class _Term(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    primitive: str
    args: tuple["_Term", ...] = ()
    value: _Fraction | int | tuple[Type | _Fraction, ...] | None = None
    """A hole has the number of its parameter, so that the holes that shared one still do."""


_Parameter = tuple[float, int, Kind, float]
_CLASSES: dict[type, type] = {}
"""By the type of a record, the class that it stands for."""


def _is_class(kind: Any) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def _record_type(kind: Any) -> Any:
    """The data has no record, since the run file only names it."""
    if kind in (special := {Term: _Term, Fraction: _Fraction, Problem: None, TableProblem: None}):
        return special[kind]
    if origin := get_origin(kind):
        parts = tuple(map(_record_type, get_args(kind)))
        return reduce(operator.or_, parts) if origin in (Union, UnionType) else origin[parts]
    if not _is_class(kind):
        return kind
    fields = [(name, _record_type(own)) for name, own in get_type_hints(kind).items()]
    record = msgspec.defstruct(kind.__name__, fields, tag=True, array_like=True, frozen=True)
    _CLASSES[record] = kind
    return record


def _within(value: Any, change: Callable[[Any], Any]) -> Any:
    """A container with each item changed, or any other value as it is."""
    if type(value) is dict:
        return {change(key): change(item) for key, item in value.items()}
    return type(value)(map(change, value)) if type(value) in (list, tuple, set, frozenset) else value


def flattened(state: object) -> list[str]:
    """As MessagePack, which keeps infinities and keys of any type, and that as text."""
    numbers: dict[Parameter, int] = {}

    def record(value: Any) -> Any:
        if isinstance(value, Term):
            return _Term(value.primitive.name, record(value.args), record(value.value))
        if isinstance(value, Parameter):
            return numbers.setdefault(value, len(numbers))
        if isinstance(value, Fraction):
            return _Fraction(hex(value.numerator), hex(value.denominator))
        if _is_class(value.__class__):
            kind = _record_type(value.__class__)
            names = kind.__struct_fields__
            return kind(*(None if name == "problem" else record(getattr(value, name)) for name in names))
        return value.item() if isinstance(value, np.generic) else _within(value, record)

    whole = record(state)
    parameters = record([(one.value, _ARGUMENTS.index(one.argument), one.kind, one.unit) for one in numbers])
    return [base64.b64encode(msgspec.msgpack.encode(part)).decode() for part in (parameters, whole)]


def restored(nodes: list[Any], kind: type[S], problem: Problem | TableProblem) -> S:
    """Raises ValueError if the nodes are no state of this kind."""
    inputs = len(problem.data.inputs) if isinstance(problem, Problem) else len(problem.layout.variables)

    parameters: list[Parameter]

    def value(record: Any) -> Any:
        if isinstance(record, _Term):
            primitive, own = lookup(record.primitive), value(record.value)
            own = parameters[own] if primitive is HOLE and own is not None else own
            return _checked(Term(primitive, value(record.args), own), inputs)
        if isinstance(record, _Fraction):
            return Fraction(int(record.top, 16), int(record.bottom, 16))
        if type(record) not in _CLASSES:
            return _within(record, value)
        fields = zip(record.__struct_fields__, msgspec.structs.astuple(record), strict=True)
        made = _CLASSES[type(record)](*(problem if name == "problem" else value(own) for name, own in fields))
        if isinstance(made, Step) and made.move not in MOVES:
            raise ValueError("it names an unknown move")
        return made

    try:
        first, second = (base64.b64decode(text, validate=True) for text in nodes)
        rows = msgspec.msgpack.decode(first, type=list[_Parameter])
        parameters = [Parameter(number, _ARGUMENTS[place], kind, unit) for number, place, kind, unit in rows]
        state: S = value(msgspec.msgpack.decode(second, type=_record_type(cast(Any, kind))))
        state.standing()
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"it is not the state of a search ({str(error)[:200]})") from None
    return state


def _checked(term: Term, inputs: int) -> Term:
    """The kernels take a term's shape on trust."""
    primitive = term.primitive
    arguments = (
        primitive.arguments_for(len(term.args)) if primitive.takes(len(term.args)) else primitive.arguments
    )
    types = [argument.slot.type for argument in arguments]
    if (
        (primitive.spelling != "name" and types != [arg.type for arg in term.args])
        or (primitive is LITERAL) != isinstance(term.value, Fraction)
        or (primitive is LINEAR and [*map(type, term.value)] != [Fraction] * (len(term.args) - 1))
        or (primitive is INPUT and term.value not in range(inputs))
    ):
        raise ValueError(f"it has a malformed `{primitive.name}`")
    return term
