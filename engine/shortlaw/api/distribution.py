"""A term as a frozen distribution, with the methods of `scipy.stats`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shortlaw.api.checks import whole_from
from shortlaw.data.decimals import Resolution, parse_resolution
from shortlaw.errors import InputError, ProgramError
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.frozen.logs import Floats

Values = Any
"""A float for a scalar, and otherwise an array of the same shape."""
Seed = int | np.random.Generator | np.random.RandomState | None

_INVERTED = frozenset({"largest", "smallest", "tilt", "truncate"})
"""The sampler may draw these by inverting in balls, which is far slower than in floats."""


class Distribution:
    """All of `Law` that needs only a term. Raises ProgramError if that is invalid, or cannot be settled."""

    def __init__(self, term: Term, labels: tuple[str, ...] | None) -> None:
        from shortlaw.machine.frozen.labels import given_a_label
        from shortlaw.machine.frozen.law import Frozen

        self._term, self.labels = term, labels
        if varies(self._term):
            raise ProgramError(
                "This program's law changes from row to row. Use predict() on a result or a score."
            )
        if self.labels is not None:
            if not 0 < len(self.labels) == len(set(self.labels)):
                raise InputError("labels must hold at least one label, and none twice.")
            self._term = given_a_label(self._term, len(self.labels))
        self._frozen = Frozen(self._term)

    def pdf(self, x: ArrayLike) -> Values:
        """The density of the continuous part. It integrates to the mass that is not in atoms."""
        return _exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Values:
        return _each(self._frozen.log_density, self._numbers(x))

    def pmf(self, x: ArrayLike) -> Values:
        """The mass of the atom at x. An atom stands at the float nearest to it."""
        return _exp(self.logpmf(x))

    def logpmf(self, x: ArrayLike) -> Values:
        return _each(self._frozen.log_atom, self._numbers(x))

    def cdf(self, x: ArrayLike) -> Values:
        """P(X <= x)."""
        return _exp(self.logcdf(x))

    def logcdf(self, x: ArrayLike) -> Values:
        return _each(partial(self._frozen.log_tail, is_upper=False), self._numbers(x))

    def sf(self, x: ArrayLike) -> Values:
        """P(X > x)."""
        return _exp(self.logsf(x))

    def logsf(self, x: ArrayLike) -> Values:
        return _each(partial(self._frozen.log_tail, is_upper=True), self._numbers(x))

    def ppf(self, q: ArrayLike) -> Values:
        """The least x with cdf(x) >= q. At 0 and 1 it gives the ends of the support."""
        return _each(partial(self._frozen.quantile, from_above=False), _floats(q))

    def isf(self, q: ArrayLike) -> Values:
        """The least x with sf(x) <= q."""
        return _each(partial(self._frozen.quantile, from_above=True), _floats(q))

    def cell_probability(self, x: ArrayLike, resolution: Resolution) -> Values:
        """The mass of the cell that holds x: what a score charges for that observation."""
        return _exp(self.log_cell_probability(x, resolution))

    def log_cell_probability(self, x: ArrayLike, resolution: Resolution) -> Values:
        values = np.asarray(x)
        # Integers above 2^53 keep their own cells.
        is_exact = values.dtype.kind in "iu" or (
            values.dtype == object and all(type(v) is int for v in values.flat)
        )
        masses = partial(self._frozen.log_cell, resolution=parse_resolution(resolution))
        return _each(masses, values if is_exact else self._numbers(values))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Values:
        """Independent draws, as floats."""
        from shortlaw.machine.sampling import draw

        sizes = () if size is None else size if isinstance(size, tuple | list) else (size,)
        shape = tuple(whole_from(0, "size", length) for length in sizes)
        rng, count = np.random.default_rng(random_state), math.prod(shape)
        if not any(node.primitive.name in _INVERTED for node in self._term.walk()):
            try:
                return draw(self._term, count, rng).reshape(shape)[()]
            except ProgramError:  # The law is valid, so a draw was too vast to write out exactly.
                pass
        return self.ppf((rng.integers(1 << 52, size=shape) + 0.5) / (1 << 52))

    def support(self) -> tuple[float, float]:
        """The least and the greatest value, which may be infinite."""
        return self._frozen.support

    def median(self) -> float:
        return float(self.ppf(0.5))

    def interval(self, confidence: ArrayLike) -> tuple[Values, Values]:
        """The quantiles that leave out equal tails."""
        share = _floats(confidence)
        if ((share < 0) | (share > 1)).any():
            raise InputError("confidence must be from 0 to 1.")
        return self.ppf((1 - share) / 2), self.isf((1 - share) / 2)

    def moment(self, order: int) -> float:
        """The mean of X ^ order: infinite if one tail makes it so, and NaN if two pull opposite ways."""
        order = whole_from(0, "order", int(order) if isinstance(order, float) and order % 1 == 0 else order)
        divergent = self._frozen.divergent(order)
        return self._frozen.moment(order) if divergent is None else divergent

    def mean(self) -> float:
        return self.moment(1)

    def var(self) -> float:
        if self._frozen.divergent(2) is None:
            return self._frozen.moment(2, central=True)
        return abs(self._frozen.divergent(1) or math.inf)

    def std(self) -> float:
        return math.sqrt(self.var())

    def stats(self, moments: str = "mv") -> float | tuple[float, ...]:
        """Any of the mean (m), variance (v), skewness (s) and excess kurtosis (k), in that order."""
        methods = {"m": self.mean, "v": self.var, "s": self._skewness, "k": self._kurtosis}
        if not set(moments) <= set(methods):
            raise InputError(f"moments must be letters from 'mvsk', not {moments!r}.")
        values = tuple(method() for letter, method in methods.items() if letter in moments)
        return values[0] if len(values) == 1 else values

    def _skewness(self) -> float:
        exists = self._frozen.divergent(3) is None
        return self._frozen.moment(3, central=True, standardised=True) if exists else math.nan

    def _kurtosis(self) -> float:
        if self._frozen.divergent(4) is None:
            return self._frozen.moment(4, central=True, standardised=True) - 3
        return math.inf if self._frozen.divergent(2) is None else math.nan

    def expect(
        self,
        func: Callable[[Any], Any] | None = None,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
    ) -> float:
        """The mean of func(X) over lb <= X <= ub; if `conditional`, given that X lies there."""
        low, high = -math.inf if lb is None else float(lb), math.inf if ub is None else float(ub)
        if math.isnan(low) or math.isnan(high):
            return math.nan
        if func is None and (low, high) == (-math.inf, math.inf):
            return self.mean()
        return self._frozen.expect(partial(_applied, func or np.asarray), low, high, conditional)

    def _numbers(self, x: ArrayLike) -> Floats:
        """A label stands for its number."""
        values = np.asarray(x)
        if self.labels is None or values.dtype.kind not in "UOT":
            return _floats(values)
        numbers, items = {label: k for k, label in enumerate(self.labels)}, values.ravel().tolist()
        if unknown := [item for item in items if isinstance(item, str) and item not in numbers]:
            raise InputError(f"{unknown[0]!r} is not one of this law's labels.")
        return _floats([numbers.get(item, item) for item in items]).reshape(values.shape)


def _floats(x: ArrayLike) -> Floats:
    try:
        return np.asarray(x, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Expected a number or an array of numbers: {error}.") from None


def _each(function: Callable[[NDArray[Any]], Floats], x: NDArray[Any]) -> Values:
    flat = x.ravel()
    results, known = np.full(len(flat), np.nan), flat == flat
    if known.any():
        results[known] = function(flat[known])
    return results.reshape(x.shape)[()]


def _exp(logs: Values) -> Values:
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(logs)


def _applied(function: Callable[[Any], Any], x: Floats) -> Floats:
    """On the whole array if the function can take one, and otherwise point by point."""
    try:
        values = np.asarray(function(x.copy()), dtype=float)
        if values.shape == x.shape:
            return values
    except (TypeError, ValueError, AttributeError):
        pass
    return np.array([function(point) for point in x.tolist()], dtype=float)
