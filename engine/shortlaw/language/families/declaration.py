"""What a named distribution declares.

A formula's `m` is a namespace of maths functions (see `Formula`). Those whose names end in `_cdf` return
both tails of a law, each to full relative accuracy, in whatever form suits the caller:

    normal_cdf(z), student_cdf(df, z), gamma_cdf(shape, x), beta_cdf(a, b, x, 1 - x)
    odds_cdf(log R)         the lower tail is R times the upper
    hazard_cdf(log H)       the upper tail is exp(-H)
    upper_cdf(log S)        the upper tail is S
    share_cdf(a, b)         the tails are in the ratio a to b
    swapped_cdf(tails)      the two tails change places
    symmetric_cdf(z, tails) the law of Z, from the tails of |Z| at |z|
"""

from dataclasses import dataclass
from typing import Any

from shortlaw.language.slots import COUNT, PROBABILITY, REAL, SCALE, SHAPE, Type
from shortlaw.language.terms import Argument, Formula, Primitive, Role


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Family(Primitive):
    """It has at most three arguments."""

    phrase: str
    """The law in plain words. The numbers in braces stand for its arguments."""
    discrete: bool
    """Whether all mass lies on the integers."""
    drifts: str
    """For each argument, whether the draws move up (+) or down (-) as it grows, or neither (?).

    In a family with a location, the other arguments move them away from it (+) or towards it (-) instead.
    """
    widens: str = ""
    """For each argument, whether the law spreads as it grows (+) or falls (-), or neither (?). Optional.

    It lets the dovetailer rule out a range of constants at once. As the argument moves that way, the log
    density must nowhere fall faster than the log constant moves, and all such arguments must move it the
    same way. A continuous family with a shape has more room: twice as fast if it has a location too, and
    otherwise as many times as fast as a shape above 1.
    """
    log_concave: bool = False
    """Whether it has a density whose log is concave, once every shape is at least 1."""
    unimodal: bool = False
    """Whether it has a density that rises up to `mode` and then falls. Optional, as is `log_concave`."""
    support: Formula
    """(m, *arguments): the ends of the range."""
    decays: Formula
    """(m, *arguments): how the mass thins out towards each end, at location 0 and scale 1.

    This `m` is `machine.frozen.decay`. The answer decides which moments exist.
    """
    log_kernel: Formula
    """(m, x, *arguments): the log of the density or mass at x, up to the constant."""
    log_constant: Formula
    """(m, *arguments): the log of the kernel's integral or sum."""
    cdf: Formula | None
    """(m, x, *arguments): the mass up to and including x. None where only a sum of the masses gives it."""
    mode: Formula
    """(m, *arguments): over any interval, the kernel is largest at this point or at an end."""
    draw: Formula
    """(rng, size, *arguments): written apart from the formulas, so that each checks the other."""
    guess: Formula
    """(summary): rough arguments for a sample, from which a fit starts."""


def location(name: str) -> Argument:
    return Argument(name, REAL, Role.LOCATION)


def scale(name: str) -> Argument:
    return Argument(name, SCALE, Role.SCALE, low=0, low_allowed=False)


def shape(name: str, above: float = 0) -> Argument:
    return Argument(name, SHAPE, Role.SHAPE, low=above, low_allowed=False)


def probability(name: str, zero_allowed: bool = True) -> Argument:
    return Argument(name, PROBABILITY, Role.PROBABILITY, low=0, high=1, low_allowed=zero_allowed)


def count(name: str, least: int = 0) -> Argument:
    return Argument(name, COUNT, Role.SHAPE, low=least, whole=True)


def declare(name: str, codeword: str, summary: str, *arguments: Argument, **fields: Any) -> Family:
    fields = {"discrete": False, "cdf": None, **fields}
    return Family(name, name, Type.LAW, codeword, arguments, summary, **fields)
