"""What a primitive declares, and the trees that are built from primitives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import Any, NamedTuple

from shortlaw.language.slots import Slot, Type

MAX_DEPTH = 200
"""The deepest nesting of a program. Every pass over a term may then use plain recursion."""

Formula = Callable[..., Any]
"""A function of a namespace `m` of maths functions and of numbers.

The exact machine passes balls, the fast machine compiles it for floats, and `symbolic` passes symbols.
"""


class Role(Enum):
    """How a law responds to an argument: it decides how errors spread, and how the argument is fitted."""

    LOCATION = auto()
    SCALE = auto()
    SHAPE = auto()
    PROBABILITY = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Argument:
    name: str
    slot: Slot
    role: Role = Role.OTHER
    low: float = -inf
    high: float = inf
    low_allowed: bool = True
    whole: bool = False

    def requirement(self) -> str:
        """The argument's range in words, or nothing if every number will do."""
        if self.high < inf:
            return f"in {'[' if self.low_allowed else '('}{self.low:g}, {self.high:g}]"
        if self.low == -inf:
            return "a whole number" * self.whole
        limit = f"at least {self.low:g}" if self.low_allowed else f"above {self.low:g}"
        return f"a whole number, {limit}" if self.whole else limit


@dataclass(frozen=True, eq=False, repr=False)
class Primitive:
    name: str
    """Unique among primitives."""
    spelling: str
    """The word or sign in source text. Primitives that share one differ in the types of their arguments."""
    result: Type
    codeword: str
    arguments: tuple[Argument, ...] = ()
    summary: str = ""
    repeats: bool = False
    """Whether the last argument may be given more than once."""
    means: str | None = None
    """For a derived law: source text, over the arguments' names, that the machines run in its place."""
    form: str = ""
    """How it is written, if that is not as a plain call."""

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __call__(self, *args: "Term") -> "Term":
        return Term(self, args)

    def signature(self) -> str:
        """How a primitive that is spelled as a word is called, as in `normal(mean, sd)`."""
        names = [argument.name for argument in self.arguments] + ["..."] * self.repeats
        return f"{self.spelling}({self.form or ', '.join(names)})" if names else self.spelling

    def takes(self, count: int) -> bool:
        return count == len(self.arguments) or (self.repeats and count > len(self.arguments))

    def arguments_for(self, count: int) -> tuple[Argument, ...]:
        return self.arguments + self.arguments[-1:] * (count - len(self.arguments))


class Term(NamedTuple):
    """A node and everything below it. A program is a closed term of type Law.

    `value` is a literal's Fraction, an input's place, the factors of a `linear` sum, the parameter types of a
    function being defined, or, for a variable or a call, how many names were bound after its own. Terms hold
    no names, so equal terms have equal codewords.
    """

    primitive: Primitive
    args: tuple["Term", ...] = ()
    value: Any = None

    @property
    def type(self) -> Type:
        return self.primitive.result

    def walk(self) -> Iterator["Term"]:
        """Every node, parents first, left to right."""
        stack = [self]
        while stack:
            term = stack.pop()
            yield term
            stack.extend(reversed(term.args))


class Binding(NamedTuple):
    """A name in scope: a variable, or a function if it has parameters."""

    type: Type
    parameters: tuple[Type, ...] = ()
    is_index: bool = False
    """Whether a loop counts with it. That only chooses its letter."""


Scope = tuple[Binding, ...]
"""The innermost name comes first."""
