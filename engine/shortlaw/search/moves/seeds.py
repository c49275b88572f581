"""Simple models for a weighted sample: each family, alone, mapped or wrapped, with rough arguments."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from shortlaw.fit.components import log_masses_of
from shortlaw.fit.grids import RoundingGrid
from shortlaw.fit.models import EXP, LARGEST, SMALLEST, Kind, Start, atom, ends_of, node
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.samples import Sample
from shortlaw.fit.work import Meter
from shortlaw.language.families import FAMILIES, Family
from shortlaw.language.primitives import (
    CATEGORICAL,
    CLIP,
    HOLE,
    MIX,
    SHIFT,
    STRETCH,
    SUBTRACT,
    TILT,
    TRUNCATE,
    literal,
    lookup,
)
from shortlaw.language.terms import Role, Term

_MOST_FITTED_WEIGHTS = 12
"""Counts that reach this get no `categorical`, which has a parameter for each."""
_MANY_CELLS = 80
"""Over more plain cells, laws of counts are only slow stand-ins for continuous ones."""
MOSTLY, NEARLY_ALL = 0.7, 0.9
"""Shares of a sample on a lattice. Above the first it may be rounded; above the second it lives there."""
_BITS_A_SLICE = 4
"""About what one weight of a tilt costs."""
_MIRROR, _MIRROR_AT, _POWER, _INVERT = map(lookup, ("mirror", "mirror_at", "power_of", "invert"))
_USUAL_LOGS = "normal", "logistic"
_DISCRETE = [family.name for family in FAMILIES if family.discrete]
_CONTINUOUS = [family.name for family in FAMILIES if not family.discrete]


def _having(*roles: Role) -> list[str]:
    """The families with a density whose arguments have these roles, and perhaps shapes beside them."""
    return [
        family.name
        for family in FAMILIES
        if not family.discrete
        and tuple(a.role for a in family.arguments if a.role is not Role.SHAPE) == roles
    ]


def _counts_from(name: str, least: int) -> bool:
    ends = ends_of(lookup(name))
    return min(ends, default=None) == least and ends != {0, 1}


_BELLS = _having(Role.LOCATION, Role.SCALE)
_FROM_ZERO = [name for name in _having(Role.SCALE) if ends_of(lookup(name)) == {0.0}]
_COUNTS_FROM = {least: [name for name in _DISCRETE if _counts_from(name, least)] for least in (0, 1)}
"""By their least value. A coin is left out."""


def normal_at(mean: float, sd: float) -> Term:
    return node(lookup("normal"), Start(mean, unit=sd), sd)


def guesses(names: Iterable[str], sample: Sample) -> Iterator[Term]:
    """Each of these families that can reach all of the sample."""
    for family in map(lookup, names):
        if not isinstance(family, Family):
            continue
        values = family.guess(sample)
        low, high = family.support(sample, *values)
        if np.isfinite(values).all() and low < sample.highs[0] and sample.lows[-1] < high:
            starts = []
            for argument, value in zip(family.arguments, values, strict=True):
                is_edge = argument.role in (Role.LOCATION, Role.SCALE) and value in (low, high)
                unit = 2 * sample.half_spread if argument.role is Role.LOCATION else 0.0
                starts.append(Start(float(value), Kind.EDGE if is_edge else Kind.SMOOTH, unit))
            yield node(family, *starts)


def plain_seeds(sample: Sample) -> Iterator[Term]:
    if sample.weights.max() > 0.6 * sample.weights.sum():  # One cell holds most of it.
        yield atom(sample.x[sample.weights.argmax()], sample.width)
    yield from guesses(_CONTINUOUS, sample)
    if sample.is_whole:
        yield from _counts(sample)
    if sample.highs[0] > 0:
        yield from map(EXP, guesses(_USUAL_LOGS, sample.logs()))
    if sample.highs[0] < 0 or sample.mean > sample.median:
        start = Start(sample.low_edge, Kind.EDGE, 2 * sample.half_spread)
        yield from (node(SHIFT, start, law) for law in guesses(["exponential"], sample.moved(-start.value)))


def _counts(sample: Sample) -> Iterator[Term]:
    yield from guesses(_DISCRETE, sample)
    if sample.highs[0] > 0 and 1 < sample.high < _MOST_FITTED_WEIGHTS:
        weights = np.bincount(np.rint(np.maximum(sample.x, 0)).astype(int), sample.weights)
        yield node(CATEGORICAL, *(weight / weights.max() or literal(0) for weight in weights.tolist()))


def mapped_seeds(sample: Sample, steps: list[RoundingGrid]) -> Iterator[Term]:
    """`steps` are those that a law of counts might be stretched by."""
    yield from map(_MIRROR, guesses(["gumbel"], sample.moved(0, -1)))
    if sample.highs[0] > 0:
        yield from _positive(sample)
    elif sample.lows[-1] < 0:
        yield from map(_MIRROR, [*_skewed(sample.moved(0, -1)), *guesses(["pareto"], sample.moved(0, -1))])
    yield from _from_thresholds(sample)
    yield from (_POWER(law, literal(3)) for law in guesses(["normal"], sample.odd_roots(3)))
    if abs(sample.x).max() < 30:  # Its exponentials are of moderate size.
        yield from map(lookup("log_of"), guesses(["gamma", "uniform", "exponential"], sample.exponentials()))
    if sample.is_whole:
        yield from _moved_counts(sample)
    for grid in steps:
        if grid.step != 1 and not grid.offset and sample.share_in(grid) > NEARLY_ALL:
            counts = sample.moved(0, 1 / grid.step)
            is_dense = grid.step < 1.5 * sample.width and counts.high > _MANY_CELLS
            laws = guesses(["poisson", "geometric"], counts) if is_dense else _counts(counts)
            yield from (STRETCH(grid.term, law) for law in laws)


def _skewed(sample: Sample) -> Iterator[Term]:
    yield from guesses(_FROM_ZERO, sample)
    yield from map(EXP, guesses(["normal"], sample.logs()))


def _positive(sample: Sample) -> Iterator[Term]:
    others = [name for name in (*_BELLS, *_FROM_ZERO) if name not in (*_USUAL_LOGS, "exponential")]
    yield from map(EXP, guesses([*others, "uniform"], sample.logs()))
    for law in guesses(["gamma", "weibull"], sample.powers(-1)):
        # The scale may be cheaper inside or outside.
        yield _INVERT(literal(1), law)
        yield node(_INVERT, 1 / law.args[1].value.value, law._replace(args=(law.args[0], literal(1))))
    for law in guesses(["uniform"], sample.powers(-1).moved(0, sample.low_edge)):
        yield node(_INVERT, Start(sample.low_edge, Kind.EDGE), law._replace(args=(law.args[0], literal(1))))
    yield from map(lookup("sqrt_of"), guesses(["gamma", "uniform"], sample.powers(2)))
    yield from (node(_POWER, law, 2.0) for law in guesses(["gamma"], sample.powers(1 / 2)))
    for power in (2, 3):
        yield from (_POWER(law, literal(power)) for law in guesses(["uniform"], sample.powers(1 / power)))
    top = sample.high_edge + 0.2 * sample.half_spread
    for law in guesses(["beta"], sample.moved(0, 1 / top)):
        yield node(STRETCH, Start(top, Kind.THRESHOLD), law)


def _from_thresholds(sample: Sample) -> Iterator[Term]:
    """Laws that start, or end, just beyond the sample."""
    unit = 2 * sample.half_spread
    for sign, primitive in ((1, SHIFT), (-1, _MIRROR_AT)):
        side = sample.moved(0, sign)
        if side.mean < side.median - 0.1 * unit:  # Its long tail points the other way.
            continue
        start = side.low_edge - (side.quantile(0.05) - side.x[0]) / 3
        for law in _skewed(side.moved(-start)):
            kind = Kind.EDGE if law.primitive.name == "exponential" else Kind.THRESHOLD
            yield node(primitive, Start(sign * start, kind, unit), law)
    yield from _shifted_pareto(sample)
    if sample.mean < sample.median:
        yield from map(_MIRROR, _shifted_pareto(sample.moved(0, -1)))
    low, span = sample.low_edge - unit / 50, sample.high_edge - sample.low_edge + unit / 25
    for law in guesses(["beta"], sample.moved(-low, 1 / span)):
        yield node(SHIFT, Start(low, Kind.THRESHOLD, unit), node(STRETCH, Start(span, Kind.THRESHOLD), law))


def _shifted_pareto(sample: Sample) -> Iterator[Term]:
    unit = 2 * sample.half_spread
    for pareto in guesses(["pareto"], sample.moved(unit - sample.low_edge)):
        shift = node(SHIFT, Start(sample.low_edge - unit, Kind.SMOOTH, unit), pareto).args[0]
        edge = Term(HOLE, (), replace(pareto.args[1].value, value=sample.low_edge, unit=unit))
        yield SHIFT(shift, pareto._replace(args=(pareto.args[0], SUBTRACT(edge, shift))))


def _moved_counts(sample: Sample) -> Iterator[Term]:
    first, last = float(np.ceil(sample.low_edge)), float(np.floor(sample.high_edge))
    for least, names in _COUNTS_FROM.items():
        start = first - least
        for law in guesses(names, sample.moved(-start)) if start else ():
            yield node(SHIFT, Start(start, Kind.WHOLE, 1.0), law)
    if sample.mean < sample.median + 0.1 * sample.sd:  # It has no clear tail to the right.
        for law in guesses(["poisson", "geometric", "negbinomial"], sample.moved(-last, -1)):
            yield node(_MIRROR_AT, Start(last, Kind.WHOLE, 1.0), law)


def wrapped_seeds(sample: Sample, steps: list[RoundingGrid], meter: Meter) -> Iterator[Term]:
    """The commonest families, cut off, capped, rounded, reweighed, or as extremes of several draws."""
    counts = ["poisson", "negbinomial"] * sample.is_whole
    for law in guesses([*_BELLS, "exponential", "gamma", *counts], sample):
        yield truncated(law, sample)
        yield from clipped(law, sample)
        if law.primitive.name not in ("gumbel", "negbinomial"):
            is_largest = sample.mean > sample.median and law.primitive.name != "gamma"
            yield node(LARGEST if is_largest or law.primitive.name == "exponential" else SMALLEST, 3.0, law)
    for law in guesses(["uniform"], sample):
        yield from tilted(law, sample, meter)
    yield from _tilted_normals(sample, meter)
    for grid in steps:
        if sample.share_in(grid) > MOSTLY:
            wide = replace(sample, lows=sample.x - grid.step / 2, highs=sample.x + grid.step / 2)
            yield from map(grid.rounded, plain_seeds(wide.moved(-float(grid.offset))))


def _tilted_normals(sample: Sample, meter: Meter) -> list[Term]:
    """The slices must meet where the density jumps, and no slope leads there. So a grid is searched."""
    grids = np.meshgrid(np.linspace(-1, 1, 41), np.geomspace(0.6, 1.7, 25))
    shifts, scales = (grid.ravel() for grid in grids)
    total, found = sample.weights.sum(), []
    plain = -total * (np.log(scales) + (1 + shifts**2) / scales**2 / 2 - 0.5)
    ends = (sample.highs - sample.mean) / sample.sd
    for slices in range(2, 7):
        cuts = np.array([NormalDist().inv_cdf(share / slices) for share in range(1, slices)])
        below = np.interp(shifts[:, None] + scales[:, None] * cuts, ends, np.cumsum(sample.weights), left=0)
        counts = np.diff(below, prepend=0, append=total) + 0.5
        gains = (plain + np.sum(counts * np.log(counts * slices / (total + slices / 2)), axis=1)) * BITS_A_NAT
        has_no_empty_slice = counts.min(axis=1) > 0.05 * total / slices
        best = np.argmax(np.where(has_no_empty_slice, gains, -np.inf))
        mean = Start(sample.mean + shifts[best] * sample.sd, unit=2 * sample.half_spread)
        law = node(lookup("normal"), mean, scales[best] * sample.sd)
        weights = (counts[best] / counts[best].max()).tolist()
        found.append((gains[best] - _BITS_A_SLICE * slices, node(TILT, law, *weights)))
    meter.work += len(shifts)
    kept = [model for gain, model in sorted(found, key=lambda pair: -pair[0])[:3] if gain > 0]
    # Two slices are the cheapest to try, and need the tails that a sample may have lost to its neighbours.
    return list(dict.fromkeys([*kept, found[0][1]])) if kept else []


def inflated(sample: Sample) -> Iterator[Term]:
    """An atom on a crowded 0 beside a law of positive values.

    `spike` comes to the same, but takes up to three times the work, since a clipped law leads meanwhile.
    """
    is_zero = np.abs(sample.x) < sample.width / 2
    share = sample.average(is_zero.astype(float))
    if is_zero[0] and len(sample.x) > 2 and sample.weights[0] > 2 * sample.weights[1:].max():
        for law in _skewed(sample.where(sample.weights * ~is_zero)):
            yield node(MIX, share, atom(sample.x[0], sample.width), law)


def truncated(law: Term, sample: Sample) -> Term:
    edges = (Start(edge, Kind.EDGE, 2 * sample.half_spread) for edge in (sample.low_edge, sample.high_edge))
    return node(TRUNCATE, law, *edges)


def clipped(law: Term, sample: Sample) -> Iterator[Term]:
    """At the outermost crowded cells. An end that has none is put out of the way."""
    is_alone = sample.highs - sample.lows < 1.5 * sample.width
    shares, total = np.cumsum(sample.weights), sample.weights.sum()
    # A very full cell at one end must not hide a smaller pile at the other.
    least = max(2.5, min(sample.weights.max() / 8, total / 50))
    crowded = np.flatnonzero((sample.weights > least) & is_alone)
    if not len(crowded) or len(sample.x) < 3:
        return
    first, last = crowded[0], crowded[-1]
    # A cap has next to nothing beyond it, and is fuller than the cell within.
    weights, stray = sample.weights, 0.05 * total
    has_floor = shares[first] - weights[first] < stray and weights[first] > weights[first + 1 :][:1].sum()
    has_ceiling = total - shares[last] < stray and weights[last] > weights[:last][-1:].sum()
    low = sample.x[first] if has_floor else -np.inf
    high = sample.x[last] if has_ceiling else np.inf
    if (has_floor or has_ceiling) and low < high:
        yield clip(law, sample, low, high)


def clip(law: Term, sample: Sample, low: float, high: float) -> Term:
    """An end at infinity stands well clear of the sample.

    It is pinned there, or a scan would move its atom onto a cell that stands for many.
    """
    room = 6 * sample.half_spread
    ends = (
        low if low > -np.inf else sample.low_edge - room,
        high if high < np.inf else sample.high_edge + room,
    )
    return node(CLIP, law, *(Start(end, Kind.PINNED, sample.width) for end in ends))


def tilted(law: Term, sample: Sample, meter: Meter) -> list[Term]:
    """With the numbers of slices whose histograms save most."""
    lows, highs = np.full(len(sample.x), -np.inf), np.ascontiguousarray(sample.x)
    below = np.exp(log_masses_of(law, None, lows, highs, meter)[0])
    found = []
    for slices in (2, 3, 4, 5, 6, 8):
        places = np.minimum(np.nan_to_num(below) * slices, slices - 1).astype(int)
        counts = np.bincount(places, sample.weights, slices) + 0.5
        gain = np.sum(counts * np.log2(counts * slices / counts.sum())) - _BITS_A_SLICE * slices
        # A law with an empty slice is a mixture in disguise, and is better found as one.
        if counts.min() < 0.03 * counts.mean():
            break
        found.append((gain, node(TILT, law, *(counts / counts.max()).tolist())))
    best = [model for gain, model in sorted(found, key=lambda pair: -pair[0])[:2] if gain > -_BITS_A_SLICE]
    # Few slices may fit well only once the law itself has moved.
    return list(dict.fromkeys(best + [model for _, model in found[:3] if best]))
