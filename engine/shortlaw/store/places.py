"""The place of a search, as JSON and back, whatever it keeps.

A place is a list of nodes, each after its parts, so that what was shared stays shared. A node is its kind and
its parts. A part is a plain JSON value, or the number of an earlier node in a list of its own.

Reading runs no constructor of this package. Beyond plain containers and numbers, it can name only the classes
and functions of the language and of those modules of the search that do nothing but compute.
"""

import dataclasses
import math
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from enum import Enum
from fractions import Fraction
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np

from shortlaw.language import slots
from shortlaw.language.primitives import lookup
from shortlaw.language.terms import Primitive
from shortlaw.search.problem import Problem
from shortlaw.search.state import State

_PACKAGES = ("shortlaw.search.", "shortlaw.fit.", "shortlaw.language.")
_PLUMBING = ("shortlaw.search.executor",)
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter)}
_LARGEST_TREE = 10**8
"""Nodes that share their parts can stand for a vast tree, which hashing or comparing would walk."""


def flattened(state: State) -> list[list[Any]]:
    """Without the problem, which holds the data."""
    nodes: list[list[Any]] = [["problem"]]
    # The objects are kept too, so that no other can take the identity of one.
    numbers: dict[int, tuple[int, object]] = {id(state.problem): (0, state.problem)}
    stack: list[tuple[object, tuple[str, Sequence[Any]] | None]] = [(state, None)]
    while stack:
        value, split = stack.pop()
        if id(value) in numbers:
            continue
        if split is None:
            split = _split(value)
            stack += [(value, split), *((part, None) for part in split[1] if not _is_plain(part))]
        else:
            numbers[id(value)] = len(nodes), value
            nodes.append([split[0], *(p if _is_plain(p) else [numbers[id(p)][0]] for p in split[1])])
    return nodes


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))


def _split(value: Any) -> tuple[str, Sequence[Any]]:
    """The kind and the parts of a value. `_joined` undoes it."""
    kind = type(value)
    if kind in _SEQUENCES.values():
        return kind.__name__, list(value)
    if kind in _MAPPINGS.values():
        return kind.__name__, [part for pair in value.items() for part in pair]
    if kind is Fraction:
        return "fraction", [hex(value.numerator), hex(value.denominator)]
    if kind is float:
        return "float", [repr(value)]
    if isinstance(value, np.ndarray | np.generic):
        return "numpy", [
            value.dtype.name,
            isinstance(value, np.ndarray) and value.shape,
            value.ravel().tolist(),
        ]
    if isinstance(value, Primitive | slots.Slot):
        return "primitive" if isinstance(value, Primitive) else "slot", [value.name]
    if isinstance(value, type | FunctionType):
        if _named(value.__module__, value.__qualname__) is value:
            return "name", [value.__module__, value.__qualname__]
    elif isinstance(value, Enum):
        return "member", [kind, value.name]
    elif isinstance(value, tuple):
        return "row", [kind, *value]
    elif isinstance(value, float):
        return "number", [kind, float(value), getattr(value, "__dict__", {})]
    elif dataclasses.is_dataclass(value):
        return "record", [kind, *(getattr(value, field.name) for field in dataclasses.fields(value))]
    raise TypeError(f"a search's state cannot hold {value!r}")


def _named(module: str, name: str) -> Any:
    if not module.startswith(_PACKAGES) or module in _PLUMBING:
        raise ValueError(f"{module} is no part of a search's state")
    found = vars(sys.modules.get(module) or import_module(module))[name]
    if not isinstance(found, type | FunctionType) or found.__module__ != module:
        raise ValueError(f"{name} is no class or function of {module}")
    return found


def _record(kind: type, *values: Any) -> object:
    record: object = object.__new__(kind)
    for field, value in zip(dataclasses.fields(kind), values, strict=True):
        object.__setattr__(record, field.name, value)
    return record


def _number(kind: type[float], value: float, attributes: dict[str, Any]) -> float:
    number = float.__new__(kind, value)
    for name, attribute in attributes.items():
        vars(number)[name] = attribute
    return number


def _numpy(name: str, shape: tuple[int, ...] | bool, items: list[Any]) -> Any:
    kind = {"bool": np.bool_, "int64": np.int64, "int32": np.int32, "uint8": np.uint8, "float64": np.float64}[
        name
    ]
    array: Any = np.array(items, kind)
    return array[0] if isinstance(shape, bool) else array.reshape(shape)


_MAKERS: dict[str, Callable[..., Any]] = {
    "fraction": lambda top, bottom: Fraction(int(top, 16), int(bottom, 16)),
    "float": float,
    "numpy": _numpy,
    "primitive": lookup,
    "slot": lambda name: {slot.name: slot for slot in vars(slots).values() if type(slot) is slots.Slot}[name],
    "name": _named,
    "member": lambda kind, name: kind.__members__[name],
    "row": lambda kind, *values: tuple.__new__(kind, values),
    "number": _number,
    "record": _record,
}


def _joined(kind: str, parts: list[Any]) -> Any:
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](parts)
    if kind in _MAPPINGS:
        return _MAPPINGS[kind](dict(zip(parts[::2], parts[1::2], strict=True)))
    return _MAKERS[kind](*parts)


def restored(nodes: list[list[Any]], problem: Problem) -> State:
    """Raises ValueError if the nodes are no state."""
    values: list[Any] = [problem]
    sizes = [1]
    try:
        for kind, *parts in nodes[1:]:
            sizes.append(1 + sum(sizes[part[0]] for part in parts if type(part) is list))
            if sizes[-1] > _LARGEST_TREE:
                raise ValueError("it is far too large")
            values.append(_joined(kind, [values[part[0]] if type(part) is list else part for part in parts]))
        state = values[-1]
        if type(state) is not State or state.problem is not problem:
            raise ValueError("it is not the state of a search")
        state.standing()
    except (ArithmeticError, AttributeError, ImportError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"it is not the state of a search ({type(error).__name__})") from None
    return state
