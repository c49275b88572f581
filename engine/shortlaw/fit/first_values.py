"""For one node of a law: where its parameters start, and the samples on which its inner laws start."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np

from shortlaw.fit.components import log_masses_of
from shortlaw.fit.models import Kind, Start, has_atoms, inner_law, stretched
from shortlaw.fit.periods import periods_in
from shortlaw.fit.samples import Sample
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.families import Family
from shortlaw.language.needs import varies
from shortlaw.language.primitives import (
    CLIP,
    DIGIT,
    EXACTLY,
    FILTERS,
    GARCH,
    HIDDEN,
    HOLE,
    MIX,
    ROUND,
    SEASON,
    SOFTMAX,
    STRETCH,
    TRUNCATE,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term

FirstValue = Start | Term | None
"""None for a constant that must stay, and a term for one that is chosen and not fitted."""

INVERSE_MAPS: dict[str, Callable[[Sample, float], Sample]] = {
    "shift": lambda sample, c: sample.moved(-c),
    "shift_down": lambda sample, c: sample.moved(c),
    "mirror": lambda sample, _: sample.moved(0, -1),
    "mirror_at": lambda sample, c: sample.moved(-c, -1),
    "stretch": lambda sample, c: sample.moved(0, np.divide(1, c)),
    "shrink": lambda sample, c: sample.moved(0, c),
    "invert": lambda sample, c: sample.powers(-1).moved(0, c),
    "power_of": lambda sample, c: sample.powers(np.divide(1, c)),
    "power_by": lambda sample, c: sample.logs().moved(0, 1 / np.log(c)),
    "sqrt_of": lambda sample, _: sample.powers(2),
    "exp_of": lambda sample, _: sample.logs(),
    "log_of": lambda sample, _: sample.exponentials(),
}
"""For each map, what its inner law would have drawn."""
FACTOR_POWERS = {"stretch": 1, "shrink": -1, "invert": -1}
"""What the inner law would have drawn falls as this power of the map's constant."""
_LONGEST_LAG = 60
"""At which a hole in `past` may start. Each lag takes a pass over the rows."""
_MEDIAN_ROUNDS = 7
"""Each narrows the range of a log 32-fold, which takes it from 1,400 to under 1e-7."""


def first_values(
    term: Term, sample: Sample, view: View, rng: Random, frees_constants: bool
) -> tuple[list[FirstValue], list[Sample]]:
    """One for each Number of the node, and a sample for each Law. Many are drawn, so that starts differ."""
    primitive, pick = term.primitive, rng.choice
    if isinstance(primitive, Family):
        values = np.nan_to_num(np.array(primitive.guess(sample), float), nan=1.0, posinf=1.0, neginf=1.0)
        units = [_unit(sample) * (argument.role is Role.LOCATION) for argument in primitive.arguments]
        return [Start(value, unit=unit) for value, unit in zip(values.tolist(), units, strict=True)], []
    if primitive is MIX:
        # The first side takes the low values, the high ones, those in the middle, or all.
        shares = (np.cumsum(sample.weights) - sample.weights / 2) / sample.weights.sum()
        cut = pick([0.2, 0.35, 0.5, 0.65, 0.8])
        first = pick([shares < cut, shares > cut, abs(shares - 0.5) < cut / 2, shares >= 0])
        sides = [side if side.any() else ~side for side in (first, ~first)]
        return [Start(pick([0.5, cut]))], [sample.where(sample.weights * side) for side in sides]
    if primitive in (*FILTERS, GARCH, HIDDEN):
        return _with_memory(term, sample, view, rng)
    if primitive is EXACTLY or primitive is DIGIT:
        return [Start(sample.x[sample.weights.argmax()], Kind.PINNED, sample.width)], []
    if primitive is CLIP:
        return [Start(sample.x[end], Kind.PINNED, sample.width) for end in (0, -1)], [sample]
    if primitive is TRUNCATE:
        return [Start(end, Kind.EDGE, _unit(sample)) for end in (sample.low_edge, sample.high_edge)], [sample]
    if primitive is ROUND:
        return [pick(view.steps).term], [sample]
    if primitive is SOFTMAX:  # Only differences count, so the first score stays.
        zero = Start(0.0, unit=1.0)
        return [None if frees_constants else zero, *[zero] * (len(term.args) - 1)], []
    count = sum(arg.type is Type.NUMBER for arg in term.args)
    if primitive.name in INVERSE_MAPS and count:
        return [_of_map(term, sample, view, rng, frees_constants)], []
    return [Start(1.0 if primitive.repeats else 2.0)] * count, [sample]


def _unit(sample: Sample) -> float:
    """A map that cannot be undone on every value, as a power on negative ones, leaves no spread."""
    return 2 * sample.half_spread if math.isfinite(sample.half_spread) else 1.0


def _of_map(term: Term, sample: Sample, view: View, rng: Random, frees_constants: bool) -> FirstValue:
    primitive, pick, unit = term.primitive, rng.choice, _unit(sample)
    # Moving or stretching atoms a little would take them off the observations.
    is_discrete = has_atoms(inner_law(term))
    # These put the 0 of the inner law just outside the data.
    offsets = {
        "shift": sample.low_edge - unit / 20,
        "shift_down": unit / 20 - sample.low_edge,
        "mirror_at": sample.high_edge + unit / 20,
    }
    if (offset := offsets.get(primitive.name)) is not None:
        if is_discrete:
            return None if frees_constants else Start(np.rint(offset) - pick([0, 1]), Kind.WHOLE, 1.0)
        return Start(pick([offset, offset, sample.median]), Kind.THRESHOLD, unit)
    # A factor that the inner law could take into its own lengths is left as it is.
    is_factor = frees_constants and primitive is STRETCH and not varies(term.args[0])
    if is_discrete or (is_factor and stretched(inner_law(term), Fraction(2))):
        return pick(view.steps).term
    factors = [sample.high_edge + unit / 10, sample.sd] if primitive is STRETCH else [2.0, 0.5]
    return Start(pick([1.0, *factors]), Kind.THRESHOLD)


def _with_memory(
    term: Term, sample: Sample, view: View, rng: Random
) -> tuple[list[FirstValue], list[Sample]]:
    primitive, pick = term.primitive, rng.choice
    if primitive is HIDDEN:
        # Each state takes the values around a quantile of its own.
        count, shares = math.isqrt(len(term.args)), np.cumsum(sample.weights) / sample.weights.sum()
        peaks = rng.sample([(state + 0.5) / count for state in range(count)], count)
        samples = [replace(sample, weights=sample.weights * 0.02 ** abs(shares - peak)) for peak in peaks]
        return [Start(pick([0.03, 0.1, 0.3, 0.8]) / count) for _ in range(count * (count - 1))], samples
    if primitive is GARCH:
        a, b = pick([(0.1, 0.8), (0.05, 0.93), (0.3, 0.4)])
        return [Start((1 - a - b) * sample.sd**2), Start(a), Start(b)], [sample.moved(0, 1 / sample.sd)]
    choices = {"a": [0.1, 0.4, 0.8], "s": [1.0, 4.0], "r": [-0.5, 0.4, 0.9], "q": [-0.6, 0.4]}
    if primitive is SEASON and term.args[0].primitive is HOLE:
        whole = view.rows(math.inf)
        periods = whole.arrays.data.periods or periods_in(whole.x, whole.positions) or [2]
        choices["m"] = [max(period, 2) for period in periods]
    starts = (Start(pick(choices.get(argument.name, [2.0]))) for argument in primitive.arguments[:-1])
    return list(starts), [sample.moved(-sample.mean)]


def strongest_lags(view: View) -> Iterator[int]:
    """No slope leads to a lag, so those that go most closely with the observations come first."""
    rows = view.rows()
    mean, lags = rows.x.mean(), range(1, min(len(rows.arrays) // 3, _LONGEST_LAG) + 1)
    links = {lag: np.sum(((rows.x - mean) * (rows.past(lag) - mean))[rows.chosen >= lag]) for lag in lags}
    yield from sorted(lags, key=lambda lag: -abs(links[lag]))


def matched_factor(law: Term, factor: Term, drawn: Sample) -> Term:
    """A map's factor, moved so that the inner law's median is that of what it would have drawn.

    An inner law that has no length to fit may otherwise start many decades off.
    """
    if factor.primitive is not HOLE or not drawn.median > 0:
        return factor
    low, high = -700.0, 700.0
    for _ in range(_MEDIAN_ROUNDS):
        logs = np.linspace(low, high, 33)
        below = log_masses_of(inner_law(law), None, np.full(len(logs), -np.inf), np.exp(logs), Meter())[0]
        place = int(np.argmax(below > -np.log(2)))
        if not place:
            return factor
        low, high = logs[place - 1 : place + 1]
    ratio = float(drawn.median / np.exp(low))
    is_near = 1 / 2 < ratio < 2 and abs(ratio - 1) * drawn.median < 2 * drawn.half_spread
    if is_near:
        return factor
    value = factor.value.value * ratio ** FACTOR_POWERS[law.primitive.name]
    return Term(HOLE, (), replace(factor.value, value=value))
