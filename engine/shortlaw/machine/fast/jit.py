"""How this package asks numba to compile, and to remember what it compiled."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, codegen, compiler
from numba.extending import intrinsic

from shortlaw.language.terms import Role
from shortlaw.machine.fast.layout import Opcode

F = TypeVar("F", bound=Callable[..., Any])

_numba: Any = numba
_cgutils: Any = cgutils
_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _Fragment(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    numba would optimise and assemble it, and again inside each of its callers, all the way up. Doing that
    once, in the kernel, halves the time of the first run. Were numba to rename these hooks, only that
    saving would be lost.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        # Nothing was assembled, so there is no address at which to store the function's environment.
        self._codegen: Any = copy.copy(self._codegen)
        self._codegen.set_env = lambda name, environment: None


class _FragmentCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = cast(Any, _Fragment)(self.state.targetctx.codegen(), function.__qualname__)
        return cast(Any, super()).compile_extra(function)


def compiled(function: F, inline: bool = False, allocates: bool = False) -> F:
    """For a function that only compiled code calls. Unless it allocates, it counts no references."""
    dispatcher = _numba.njit(
        function, _nrt=allocates, pipeline_class=_FragmentCompiler, forceinline=inline, **_INNER
    )
    # Left alone, numba compiles a function anew for each constant that it is passed.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: template(tuple(map(_plain, args)), keywords)
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """Like `compiled`, for a function on the hottest path, where the call would cost as much as the work."""
    return compiled(function, inline=True)


def _plain(type_: Any) -> Any:
    return _numba.int64 if isinstance(type_, _numba.types.IntEnumMember) else _numba.types.unliteral(type_)


def allocating(function: F) -> F:
    """Like `compiled`, for a function that makes arrays."""
    return compiled(function, allocates=True)


def vectorised(function: F, *flags: str) -> F:
    """For a loop of plain arithmetic over arrays, whose products and sums the compiler may fuse."""
    return cast(F, _numba.njit(function, fastmath={"contract", *flags}, **_INNER))


def summing(function: F) -> F:
    """Like `vectorised`, but the compiler may also add in any order, and so several terms at once."""
    return vectorised(function, "reassoc")


def kernel(function: F) -> F:
    """For a function that Python calls. Its machine code is kept on disk."""
    # numba checks only the function's own file for changes, so the cache's name must cover the others.
    function.__qualname__ += f"_{_digest_of_sources(Path(function.__code__.co_filename).parent)}"
    dispatcher = _numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, nogil=True)
    with suppress(RuntimeError):  # No folder is writable.
        dispatcher.enable_caching()
    return cast(F, dispatcher)


@cache
def _digest_of_sources(folder: Path) -> str:
    """Of this package, the families, the compiled code beside the kernel, and the numbers of the ops."""
    here = Path(__file__).parent
    beside = [path for path in sorted(folder.glob("*.py")) if b"fast.jit import" in path.read_bytes()]
    sources = [*sorted(here.glob("*.py")), *sorted(here.parents[1].glob("language/[fo]*/*.py")), *beside]
    numbering = repr([*Opcode, *Role]).encode()
    return hashlib.sha256(numbering + b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def switch(name: str, formulas: Sequence[Any], namespace: ModuleType, pair: bool = False) -> Any:
    """A compiled function (index, *floats) that calls formulas[index](namespace, *the floats that it takes).

    It returns a float, or a pair of them. An index whose formula is None must not be used.
    """
    float64, module = _numba.float64, _numba.types.Module(namespace)
    returns = _numba.types.UniTuple(float64, 2) if pair else float64
    cases: dict[int, tuple[Any, Any]] = {}
    for index, formula in enumerate(formulas):
        if formula is not None:
            named = FunctionType(formula.__code__, formula.__globals__, f"{name}_{index}")
            named.__qualname__ = named.__name__  # Symbols that share a name can be confused once cached.
            cases[index] = (
                compiled(named, inline=not pair),
                returns(module, *[float64] * (formula.__code__.co_argcount - 1)),
            )

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        floats = _cgutils.unpack_tuple(builder, args[1])
        result = _cgutils.alloca_once(builder, context.get_value_type(returns), zfill=True)
        done = builder.append_basic_block()
        branch = builder.switch(args[0], done)
        for index, (function, signature) in cases.items():
            block = builder.append_basic_block()
            branch.add_case(index, block)
            builder.position_at_end(block)
            function.compile(signature)
            call = context.get_function(_numba.typeof(function), signature)
            builder.store(call(builder, [context.get_dummy_value(), *floats][: len(signature.args)]), result)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.load(result)

    def choose(_: Any, index: Any, floats: Any) -> Any:
        return returns(_numba.int64, floats), generate

    return cast(Any, intrinsic)(choose)
