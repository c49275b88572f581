"""What a function of numbers declares. A meaning that is left out is a TypeError at import."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import isfunction
from math import inf, nan
from typing import Any

from shortlaw.language.slots import LAW, OPERAND, Type
from shortlaw.language.terms import Argument, Formula, Primitive

X, Y, C = (Argument(name, OPERAND) for name in "xyc")
A = Argument("A", LAW)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Map(Primitive):
    """A function of a law's draws. Unless it has `means` or is `Rising`, each machine has a rule for it."""

    phrase: str
    """In plain words. The numbers in braces stand for its arguments."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Op(Primitive):
    """It has at most two arguments."""

    value: Callable[..., Any]
    """(*arrays): in NumPy. Where the function is undefined, the result is not finite."""
    derivative: Callable[..., tuple[Any, ...]]
    """(*arrays): the partial derivative in each argument. Each broadcasts against the arrays."""
    exact: Formula
    """(m, *numbers): on exact numbers. `m` is `machine.exact.reals.Arithmetic`."""
    enclosure: Callable[..., Any]
    """(*balls): on plain Arb balls. Where the function may be undefined, the result is not finite."""
    ball: Formula
    """(m, x, ex, y, ey): a float and a bound on its error, from finite ones. `m` is `machine.fast.balls`."""
    symbolic: Formula
    """(m, *expressions): for formulas. `m` is `language.symbolic.operations.Operations`."""
    limits: tuple[float, float] = (nan, nan)
    """For one argument: the values, to a float's precision, where it overflows to -inf and inf. Optional."""
    largest: float = inf
    """For one argument: a bound on the size of every value. Optional."""
    is_symmetric: bool = False
    """Whether its two arguments may change places."""
    latex: str = ""
    """With %s for its arguments. Without it, a word is set as an operator name."""
    maps: tuple[Map, ...] = ()

    def __post_init__(self) -> None:
        count = len(self.arguments)
        wanted = {"exact": 1 + count, "symbolic": 1 + count, "ball": 1 + 2 * count}
        for name, size in (wanted | dict.fromkeys(("value", "derivative", "enclosure"), count)).items():
            meaning = getattr(self, name)
            if not (meaning.__code__.co_argcount == size if isfunction(meaning) else callable(meaning)):
                raise TypeError(f"`{name}` of {self.name} must be a function of {size} argument(s)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rising(Map):
    """The map of a strictly rising, bounded function of one argument. One rule serves them all."""

    inverse: Op
    domain: tuple[float, float] = (-inf, inf)
    """A finite end belongs to it."""
    image: tuple[float, float]
    """The values at those ends, exactly, as multiples of `unit`."""
    unit: Op | None = None
    """A constant, or None for 1."""
    inverse_slope: Formula
    """(m, x): the derivative of the inverse, for formulas. `m` is as for `Op.symbolic`."""
    decay: Callable[[Any], Any]
    """From a law's `machine.frozen.decay.Decay` towards an end of the domain, to that at the end's image."""

    @property
    def image_in_floats(self) -> tuple[float, float]:
        unit = 1.0 if self.unit is None else self.unit.value()
        return self.image[0] * unit, self.image[1] * unit


def declare(name: str, spelling: str, codeword: str, summary: str, *arguments: Argument, **fields: Any) -> Op:
    return Op(name, spelling, Type.NUMBER, codeword, arguments, summary, **fields)


def law_map(
    name: str, spelling: str, codeword: str, summary: str, *arguments: Argument, **fields: Any
) -> Map:
    kind = Rising if "inverse" in fields else Map
    return kind(name, spelling, Type.LAW, codeword, arguments, summary, **fields)
