"""Simple models for a weighted sample: each family, alone and under the usual maps, with rough arguments."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shortlaw.language.families import FAMILIES, Family
from shortlaw.language.primitives import CATEGORICAL, SHIFT, STRETCH, literal, lookup
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.heaps import Heap, on_lattice
from shortlaw.search.guided.models import EXP, Kind, Start, node

MOST_FITTED_WEIGHTS = 12
_MIRROR, _MIRROR_AT = lookup("mirror"), lookup("mirror_at")
_DISCRETE = [family for family in FAMILIES if family.discrete]
_CONTINUOUS = [family for family in FAMILIES if not family.discrete]


@dataclass(frozen=True)
class Sample:
    """Weighted cells, and the statistics from which a family guesses its arguments."""

    x: Floats
    lows: Floats
    highs: Floats
    weights: Floats

    def where(self, weights: Floats) -> "Sample":
        """With these weights. Cells that keep under a tenth of the best share of theirs are left out."""
        shares = weights / self.weights
        kept = shares >= 0.1 * shares.max()
        return Sample(self.x[kept], self.lows[kept], self.highs[kept], weights[kept])

    def moved(self, by: float, times: float = 1.0) -> "Sample":
        """As (x + by) times."""
        x, lows, highs = ((column + by) * times for column in (self.x, self.lows, self.highs))
        if times > 0:
            return Sample(x, lows, highs, self.weights)
        return Sample(x[::-1], highs[::-1], lows[::-1], self.weights[::-1])

    def logs(self) -> "Sample":
        return Sample(
            self._logs, np.log(np.maximum(self.lows, self.highs / 4)), np.log(self.highs), self.weights
        )

    def powers(self, exponent: float) -> "Sample":
        logs = self.logs().moved(0, exponent)
        return replace(logs, x=np.exp(logs.x), lows=np.exp(logs.lows), highs=np.exp(logs.highs))

    def average(self, values: Floats) -> float:
        return np.sum(values * self.weights) / np.sum(self.weights)

    def quantile(self, share: float) -> float:
        return float(self.x[min(np.searchsorted(self._shares, share), len(self.x) - 1)])

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(np.cumsum(self.weights) / np.sum(self.weights))

    @cached_property
    def _logs(self) -> Floats:
        return np.asarray(np.log(np.maximum(self.x, self.highs / 2)))

    @cached_property
    def mean(self) -> float:
        return self.average(self.x)

    @cached_property
    def sd(self) -> float:
        return np.sqrt(self.average((self.x - self.mean) ** 2 + (self.highs - self.lows) ** 2 / 100))

    @cached_property
    def log_mean(self) -> float:
        return self.average(self._logs)

    @cached_property
    def log_sd(self) -> float:
        return self.logs().sd

    @cached_property
    def median(self) -> float:
        return self.quantile(0.5)

    @cached_property
    def half_spread(self) -> float:
        spread = (self.quantile(0.75) - self.quantile(0.25)) / 2
        return spread or min(self.sd, float(np.min(self.highs - self.lows)))

    @property
    def dispersion(self) -> float:
        return self.sd**2 / self.mean

    @property
    def trials(self) -> float:
        return max(self.high, np.rint(self.mean / max(1 - self.dispersion, 0.1)))

    @property
    def high(self) -> float:
        return np.ceil(self.x[-1])

    @property
    def low_edge(self) -> float:
        return float(self.lows[0])

    @property
    def high_edge(self) -> float:
        return float(self.highs[-1])

    @property
    def inf(self) -> float:
        """All that a family's support asks of its namespace."""
        return math.inf


def guess(family: Family, sample: Sample) -> Term | None:
    """None if the family cannot reach all of the sample."""
    values = family.guess(sample)
    low, high = family.support(sample, *values)
    if not (np.isfinite(values).all() and low < sample.highs[0] and sample.lows[-1] < high):
        return None
    starts = []
    for argument, value in zip(family.arguments, values, strict=True):
        is_edge = argument.role in (Role.LOCATION, Role.SCALE) and value in (low, high)
        unit = 2 * sample.half_spread if argument.role is Role.LOCATION else 0.0
        starts.append(Start(float(value), Kind.EDGE if is_edge else Kind.SMOOTH, unit))
    return node(family, *starts)


def guesses(families: Iterable[Family | str], sample: Sample) -> Iterator[Term]:
    for family in families:
        row = lookup(family) if isinstance(family, str) else family
        if isinstance(row, Family) and (model := guess(row, sample)):
            yield model


def is_whole(sample: Sample) -> bool:
    """Whether the cells hold whole numbers, but for a few that another component may explain."""
    return bool(sample.average((np.ceil(sample.lows) < sample.highs).astype(float)) > 0.9)


def plain_seeds(sample: Sample) -> Iterator[Term]:
    yield from guesses(_CONTINUOUS, sample)
    if is_whole(sample):
        yield from _counts(sample)
    if sample.highs[0] > 0:
        yield from (EXP(law) for law in guesses(["normal", "logistic"], sample.logs()))


def _counts(sample: Sample) -> Iterator[Term]:
    yield from guesses(_DISCRETE, sample)
    if sample.highs[0] > 0 and 1 < sample.high < MOST_FITTED_WEIGHTS:
        weights = np.bincount(np.rint(np.maximum(sample.x, 0)).astype(int), sample.weights)
        yield node(CATEGORICAL, *(weight / weights.max() or literal(0) for weight in weights.tolist()))


def mapped_seeds(sample: Sample, heaps: list[Heap]) -> Iterator[Term]:
    """`heaps` are the steps that a law of counts might be stretched by."""
    yield from (_MIRROR(law) for law in guesses(["gumbel"], sample.moved(0, -1)))
    if sample.highs[0] > 0:
        yield from _positive(sample)
    elif sample.lows[-1] < 0:
        yield from (_MIRROR(law) for law in _skewed(sample.moved(0, -1)))
    yield from _from_thresholds(sample)
    if abs(sample.x).max() < 30:
        exponentials = Sample(np.exp(sample.x), np.exp(sample.lows), np.exp(sample.highs), sample.weights)
        yield from (lookup("log_of")(law) for law in guesses(["gamma", "uniform"], exponentials))
    if is_whole(sample):
        yield from _moved_counts(sample)
    for step, term in heaps:
        on_step = on_lattice(sample.x, float(np.min(sample.highs - sample.lows)), step)
        if step != 1 and sample.average(on_step.astype(float)) > 0.9:
            yield from (STRETCH(term, law) for law in _counts(sample.moved(0, 1 / step)))


def _skewed(sample: Sample) -> Iterator[Term]:
    yield from guesses(["exponential", "gamma", "weibull"], sample)
    yield from (EXP(law) for law in guesses(["normal"], sample.logs()))


def _positive(sample: Sample) -> Iterator[Term]:
    others = ["student", "laplace", "cauchy", "gumbel", "gamma", "weibull", "uniform"]
    yield from (EXP(law) for law in guesses(others, sample.logs()))
    yield from (lookup("invert")(literal(1), law) for law in guesses(["gamma", "weibull"], sample.powers(-1)))
    yield from (lookup("sqrt_of")(law) for law in guesses(["gamma"], sample.powers(2)))
    yield from (node(lookup("power_of"), law, 2.0) for law in guesses(["gamma"], sample.powers(0.5)))
    top = sample.high_edge + 0.2 * sample.half_spread
    for law in guesses(["beta"], sample.moved(0, 1 / top)):
        yield node(STRETCH, Start(top, Kind.THRESHOLD), law)


def _from_thresholds(sample: Sample) -> Iterator[Term]:
    """Laws that start, or end, just beyond the sample."""
    unit = 2 * sample.half_spread
    is_right_skewed = sample.mean > sample.median - 0.1 * unit
    is_left_skewed = sample.mean < sample.median + 0.1 * unit
    for sign, primitive in [(1, SHIFT)] * int(is_right_skewed) + [(-1, _MIRROR_AT)] * int(is_left_skewed):
        side = sample.moved(0, sign)
        start = side.low_edge - (side.quantile(0.05) - side.x[0]) / 3
        for law in _skewed(side.moved(-start)):
            yield node(primitive, Start(sign * start, Kind.THRESHOLD, unit), law)
        for law in guesses(["pareto"], side.moved(unit - side.low_edge)) if sign > 0 else ():
            yield node(primitive, Start(side.low_edge - unit, Kind.EDGE, unit), law)
    low, span = sample.low_edge - unit / 50, sample.high_edge - sample.low_edge + unit / 25
    for law in guesses(["beta"], sample.moved(-low, 1 / span)):
        yield node(SHIFT, Start(low, Kind.THRESHOLD, unit), node(STRETCH, Start(span, Kind.THRESHOLD), law))


def _moved_counts(sample: Sample) -> Iterator[Term]:
    first, last = float(np.ceil(sample.low_edge)), float(np.floor(sample.high_edge))
    for start, families in (
        (first, ["poisson", "geometric", "negbinomial", "binomial"]),
        (first - 1, ["zipf"]),
    ):
        for law in guesses(families, sample.moved(-start)) if start else ():
            yield node(SHIFT, Start(start, Kind.WHOLE, 1.0), law)
    if sample.mean < sample.median + 0.1 * sample.sd:
        for law in guesses(["poisson", "geometric", "negbinomial"], sample.moved(-last, -1)):
            yield node(_MIRROR_AT, Start(last, Kind.WHOLE, 1.0), law)
