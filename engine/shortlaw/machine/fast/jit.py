"""How this package asks numba to compile, through its public interface alone.

numba is imported when the first kernel is called, so a command that calls none does not wait for it.
"""

import builtins
import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, wraps
from importlib import import_module
from math import nan
from types import ModuleType, NoneType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

from shortlaw.machine.fast.dependencies import Compilable, dependencies, names_in
from shortlaw.machine.fast.kernel_cache import CacheEntry

F = TypeVar("F", bound=Callable[..., Any])

_BLAS = "scipy.linalg.cython_blas"


def compiled(function: F) -> F:
    """For a function that only compiled code calls."""
    return cast(F, _Function(function, forceinline=False))


allocating = compiled
"""Marks a function that makes arrays, which a hot loop should not call."""


def inlined(function: F) -> F:
    """Like `compiled`, for a function on the hottest path, where the call would cost as much as the work."""
    return cast(F, _Function(function, forceinline=True))


def vectorised(function: F, *flags: str) -> F:
    """For a loop of plain arithmetic over arrays, whose products and sums the compiler may fuse."""
    return cast(F, _Function(function, fastmath={"contract", *flags}))


def summing(function: F) -> F:
    """Like `vectorised`, but the compiler may also add in any order, and so several terms at once."""
    return vectorised(function, "reassoc")


def linked(function: F) -> F:
    """Like `compiled`, for a large function. It is compiled once, kept on disk, and called by its address.

    Any other function is optimised again inside each of its callers, all the way up. The annotations give
    the types: float, int, bool, None, a tuple of those, or a record or an array as `layout` annotates them.
    """
    return cast(F, _Linked(function, forceinline=False))


def kernel(function: F) -> F:
    """For a function that Python calls. Its machine code is kept on disk."""
    return cast(F, _Kernel(function, nogil=True, forceinline=False))


def is_loaded(function: Any) -> bool:
    """Whether a kernel has been called in this process."""
    return bool(function.is_loaded)


def is_compiled(function: Any) -> bool:
    """Whether all the code that a kernel runs is loaded, or on the disk."""
    return all(one.is_loaded or one.entry.is_sound() for one in (function, *function.links))


def switch(name: str, formulas: Sequence[Any], namespace: ModuleType, pair: bool = False) -> Any:
    """A compiled function (index, floats) that calls formulas[index](namespace, *the floats that it takes).

    It returns a float, or a pair of them. An index whose formula is None gives NaN.
    """
    return _Switch(name, formulas, namespace, pair)


@cache
def _numba() -> Any:
    numba, extending = import_module("numba"), import_module("numba.extending")
    extending.typeof_impl.register(_Function, lambda one, _: one.callee and numba.typeof(one.callee))
    return numba


@contextmanager
def _in_haste() -> Iterator[None]:
    """For loading or compiling, which makes millions of objects that mostly stay alive.

    numba also imports scipy's linear algebra, just to see if it is there. No kernel calls that, so the
    command line hides it meanwhile, and never looks for garbage among those objects. Another program's
    process is left alone.
    """
    was_enabled = gc.isenabled()
    is_command = os.environ.get("SHORTLAW_COMMAND") == "1"
    hides = is_command and "scipy.linalg" not in sys.modules
    gc.disable()
    if hides:
        sys.modules[_BLAS] = cast(Any, None)
    try:
        yield
    finally:
        if hides:
            sys.modules.pop(_BLAS, None)
        if is_command:
            gc.freeze()
        if was_enabled:
            gc.enable()


class _Function(Compilable):
    def jit(self, **more: Any) -> Any:
        return _numba().njit(
            self.function, error_model="numpy", **self.options, no_cfunc_wrapper=True, **more
        )

    @cached_property
    def callee(self) -> Any:
        """What compiled code calls in its place."""
        return self.jit(no_cpython_wrapper=True)


class _Borrowed(_Function):
    @cached_property
    def callee(self) -> Any:
        numba = _numba()

        def to_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        intrinsic, carray = import_module("numba.extending").intrinsic, numba.carray
        pointer = intrinsic(lambda _, address: (numba.types.voidptr(address), to_pointer))

        def view(array: Any) -> Any:
            is_plain = array.flags.c_contiguous
            return carray(pointer(array.ctypes.data), array.shape, array.dtype) if is_plain else array

        return _Function(view, forceinline=True).callee


borrowed: Any = _Borrowed(None)
"""A view of an array, whose references are not counted. Counting can double the time of a loop.

It is only for a function's own arguments, which its caller keeps alive.
"""


class _Switch(_Function):
    def __init__(self, name: str, formulas: Sequence[Any], namespace: ModuleType, pair: bool) -> None:
        self.name, self.namespace, self.pair = name, namespace, pair
        self.cases = {index: formula for index, formula in enumerate(formulas) if formula is not None}
        for formula in self.cases.values():
            if lacking := [one for one in _attributes_read(formula) if not hasattr(namespace, one)]:
                raise TypeError(f"A `{name}` formula uses `{lacking[0]}`, which {namespace.__name__} lacks")

    def definition(self) -> Any:
        read = {name for formula in self.cases.values() for name in names_in(formula.__code__)}
        return self.pair, self.cases, {name: getattr(self.namespace, name, None) for name in sorted(read)}

    @cached_property
    def callee(self) -> Any:
        lines, scope = (
            [f"def {self.name}(index, floats):"],
            {"__name__": __name__, "m": self.namespace, "nan": nan},
        )
        alike: dict[Any, list[int]] = {}
        for index, formula in self.cases.items():
            code = formula.__code__
            key = code.co_code, repr(code.co_consts), code.co_names, code.co_argcount, id(formula.__globals__)
            alike.setdefault(index if formula.__closure__ else key, []).append(index)
        for index, *others in alike.values():
            formula, test = self.cases[index], " or ".join(f"index == {one}" for one in (index, *others))
            scope[f"case_{index}"] = _numba().njit(formula, inline="always")
            floats = "".join(f", floats[{k}]" for k in range(formula.__code__.co_argcount - 1))
            result = f"float(r{index}[0]), float(r{index}[1])" if self.pair else f"float(r{index})"
            lines.append(f"    if {test}: r{index} = case_{index}(m{floats}); return {result}")
        lines.append("    return nan, nan" if self.pair else "    return nan")
        exec("\n".join(lines), scope)
        return _Function(scope[self.name], forceinline=not self.pair).callee


def _attributes_read(formula: Any) -> set[str]:
    """The names that it can only mean as attributes of its namespace."""
    names = set(names_in(formula.__code__))
    known = [vars(builtins), formula.__globals__]
    modules = [value for name in names if isinstance(value := formula.__globals__.get(name), ModuleType)]
    return names.difference(*known, *map(vars, modules))


class _Stored(_Function):
    """A function whose machine code is kept on disk."""

    is_loaded = False

    @cached_property
    def _dependencies(self) -> tuple[str, list[Any]]:
        return dependencies(self)

    @cached_property
    def links(self) -> list["_Linked"]:
        """The linked functions that it can reach."""
        found: list[_Linked] = list(self._dependencies[1])
        for link in found:
            found += [one for one in link._dependencies[1] if one not in found]
        return found

    @cached_property
    def entry(self) -> CacheEntry:
        return CacheEntry(self.function, self._dependencies[0], lambda: self.jit(cache=True))


class _Kernel(_Stored):
    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, **options)
        self._dispatcher: Any = None
        self._signatures = 0

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not self.is_loaded:
            with _in_haste():
                self._load()
                return self(*arguments, **keywords)
        try:
            result = self._dispatcher(*arguments, **keywords)
        except OSError as error:
            self.entry.give_up(error)
            self._dispatcher = self.jit()
            return self._dispatcher(*arguments, **keywords)
        if len(self._dispatcher.overloads) != self._signatures:
            self._signatures = len(self._dispatcher.overloads)
            self.entry.seal()
        return result

    def _load(self) -> None:
        # All are declared before any is loaded, since they may call each other.
        for link in self.links:
            link.declare()
        for link in self.links:
            link.load()
        self._dispatcher = self.jit(cache=self.entry.prepare())
        self.is_loaded = True


class _Linked(_Stored):
    callee = None
    """numba then falls back on what `declare` tells it."""

    def __init__(self, function: Any, **options: Any) -> None:
        super().__init__(function, **options)
        self._symbol, self._address = f"{function.__module__}.{function.__name__}", ctypes.c_void_p()
        self._signature: Any = None
        self._loaded: list[Any] = []

    def __call__(self, *_: Any) -> Any:
        raise TypeError(f"Only compiled code can call {self._symbol}")

    def interface(self) -> Any:
        return self._symbol, self.function.__annotations__

    def declare(self) -> None:
        """Lets compiled code call it, even before it is compiled."""
        if self._signature is not None:
            return
        from llvmlite import binding

        extending = import_module("numba.extending")
        *arguments, result = map(_numba_type, self.function.__annotations__.values())
        binding.add_symbol(self._symbol, ctypes.addressof(self._address))
        extending.type_callable(self)(lambda _: wraps(self.function)(lambda *_, **__: result(*arguments)))
        extending.lower_builtin(self, *arguments)(self._emit_call)
        self._signature = result(*arguments)

    def _emit_call(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        from llvmlite import ir

        result, *types = map(context.get_value_type, (signature.return_type, *signature.args))
        address = builder.module.globals.get(self._symbol) or ir.GlobalVariable(
            builder.module, ir.FunctionType(result, types).as_pointer(), self._symbol
        )
        return builder.call(builder.load(address), arguments)

    def load(self) -> None:
        if self.is_loaded:
            return
        try:
            self._compile(self.entry.prepare())
            self.entry.seal()
        except OSError as error:
            self.entry.give_up(error)
            self._compile(False)
        self.is_loaded = True

    def _compile(self, is_cached: bool) -> None:
        compile_ = _numba().cfunc(self._signature, cache=is_cached, error_model="numpy", **self.options)
        self._loaded.append(compile_(self.function))  # Two threads may both get here, and run either copy.
        self._address.value = self._loaded[-1].address


def _numba_type(annotation: Any) -> Any:
    numba, parts = _numba(), get_args(annotation)
    if get_origin(annotation) is Annotated:
        item = numba.from_dtype(parts[1])
        return numba.types.Array(item, *parts[2:]) if parts[2:] else item
    if get_origin(annotation) is tuple:
        return numba.types.Tuple([_numba_type(part) for part in parts])
    return {float: numba.float64, int: numba.int64, bool: numba.boolean, NoneType: numba.void}[
        annotation or NoneType
    ]
