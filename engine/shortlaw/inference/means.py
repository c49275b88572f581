"""The means of many laws of one shape at once, where a closed form gives them."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from shortlaw.fit.models import as_mixture
from shortlaw.language.primitives import CATEGORICAL, HOLE, MIX, SOFTMAX
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats


class NoClosedForm(Exception):
    """The mean must be integrated."""


def _above(index: Floats, least: float, mean: Floats, otherwise: float = math.inf) -> Floats:
    return np.where(index > least, mean, otherwise)


def _weibull(shape: Floats, scale: Floats) -> Floats:
    return np.asarray(scale * np.exp(np.vectorize(math.lgamma)(1 + 1 / np.fmax(shape, 1e-300))))


_FROM_ARGUMENTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("normal", "laplace", "logistic", "exponential", "poisson", "bernoulli"), lambda first, *_: first
    ),
    **dict.fromkeys(("gamma", "binomial"), np.multiply),
    "uniform": lambda low, high: (low + high) / 2,
    "beta": lambda a, b: a / (a + b),
    "student": lambda df, loc, _: _above(df, 1, loc, math.nan),
    "cauchy": lambda loc, _: loc * math.nan,
    "gumbel": lambda loc, scale: loc + np.euler_gamma * scale,
    "weibull": _weibull,
    "pareto": lambda shape, least: _above(shape, 1, shape * least / (shape - 1)),
    "geometric": lambda p: (1 - p) / p,
    "negbinomial": lambda r, p: r * (1 - p) / p,
    "betabinomial": lambda n, a, b: n * a / (a + b),
    "anything": lambda: math.nan,
    "exactly": np.positive,
    "mirror": np.negative,
    "shift": np.add,
    "stretch": np.multiply,
}
"""An argument that is a law comes as its mean."""


def skeleton(term: Term, numbers: list[Term]) -> Term:
    """With a hole for each Number, which goes into the list."""
    if term.type is Type.NUMBER:
        numbers.append(term)
        return HOLE()
    term = as_mixture(term)
    return term._replace(args=tuple(skeleton(arg, numbers) for arg in term.args))


def means(shape: Term, columns: Iterator[Floats]) -> Floats:
    """Each Number of the shape is a hole, and `columns` gives their values from left to right."""
    primitive, name = shape.primitive, shape.primitive.name
    if name == "exp_of" and shape.args[0].primitive.name == "normal":
        return np.asarray(np.exp(next(columns) + next(columns) ** 2 / 2))
    if name not in _FROM_ARGUMENTS and primitive not in (CATEGORICAL, SOFTMAX, MIX):
        raise NoClosedForm
    args = [next(columns) if arg.type is Type.NUMBER else means(arg, columns) for arg in shape.args]
    if primitive in (CATEGORICAL, SOFTMAX):
        weights = np.array(args) if primitive is CATEGORICAL else np.exp(args - np.max(args, axis=0))
        return np.asarray(np.tensordot(np.arange(len(args)), weights, 1) / weights.sum(axis=0))
    if primitive is MIX:  # A side of weight 0 need not be valid.
        p, first, second = args
        return np.asarray(np.where(p > 0, p * first, 0) + np.where(p < 1, (1 - p) * second, 0))
    return np.asarray(_FROM_ARGUMENTS[name](*args))
