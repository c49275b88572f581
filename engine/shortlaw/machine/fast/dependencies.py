"""A digest of all that goes into a function's machine code.

numba checks only the function's own file for changes. Yet it compiles in the functions that this calls, and
freezes the values of the names that they read. So the digest follows every name to its value, whichever
files that came from.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


class Compilable:
    """A function, with its options for the compiler."""

    def __init__(self, function: Any, **options: Any) -> None:
        self.function, self.options = function, options

    def definition(self) -> Any:
        """All that its own machine code is made from."""
        return self.function, self.options

    def interface(self) -> Any:
        """All that its callers know of it, if they call it by address. Otherwise None."""


def dependencies(root: Compilable) -> tuple[str, list[Any]]:
    """The digest, and the functions that are called by address."""
    walk = _Walk()
    walk.visit(root.definition())
    files = (__file__, str(Path(__file__).with_name("jit.py")), root.function.__code__.co_filename)
    text = repr([*map(_file_digest, files), np.__version__, walk.parts])
    return hashlib.sha256(text.encode()).hexdigest()[:16], walk.links


def names_in(code: CodeType) -> Iterator[str]:
    """Of globals and of attributes."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


@cache
def _file_digest(path: str) -> str:
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:  # Without a source file, numba keeps nothing on disk.
        return ""


def _is_library(name: str | None) -> bool:
    return (name or "").partition(".")[0] in _LIBRARIES


class _Walk:
    def __init__(self) -> None:
        self.parts: list[Any] = []
        self.links: list[Any] = []
        self._seen: dict[Any, int] = {}

    def visit(self, value: Any) -> None:
        if isinstance(value, Compilable | FunctionType):
            if value in self._seen:
                self.parts.append(("again", self._seen[value]))
                return
            self._seen[value] = len(self._seen)
        if isinstance(value, tuple | list):
            self.parts.append((type(value).__name__, getattr(value, "_fields", len(value))))
            for item in value:
                self.visit(item)
        elif (contents := self._contents(value)) is not None:
            self.visit(contents)
        else:
            self.parts.append(_description(value))

    def _contents(self, value: Any) -> Any:
        """What a value is made of, or None if a description says it all."""
        if isinstance(value, Compilable):
            self.links += [value] * bool(value.interface())
            return value.interface() or value.definition()
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, CodeType):
            return value.co_code, value.co_argcount, value.co_names, value.co_consts
        if isinstance(value, FunctionType) and not _is_library(value.__module__):
            names = sorted(set(names_in(value.__code__)))
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            read = [_read(value.__globals__[name], names) for name in names if name in value.__globals__]
            return value.__code__, value.__defaults__, [_read(one, names) for one in closure], read
        if isinstance(value, EnumType):
            return [(name, member.value) for name, member in dict[str, Any](value.__members__).items()]
        return None if isinstance(value, ModuleType) else getattr(value, "__wrapped__", None)


def _read(value: Any, names: list[str], outer: tuple[Any, ...] = ()) -> Any:
    """Of a module, only the attributes that a function names."""
    if not isinstance(value, ModuleType) or _is_library(value.__name__) or value in outer:
        return value
    return {name: _read(vars(value)[name], names, (*outer, value)) for name in names if name in vars(value)}


def _description(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, ModuleType):
        return value.__name__
    if hasattr(value, "__qualname__") and not hasattr(value, "__origin__"):
        return getattr(value, "__module__", None), value.__qualname__, getattr(value, "_fields", None)
    return repr(value)
