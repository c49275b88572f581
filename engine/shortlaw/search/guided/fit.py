"""Maximum likelihood: damped Newton steps where it is smooth, and scans where it is not."""

import math
from collections.abc import Container

import numpy as np

from shortlaw.search.guided.likelihood import Likelihood, Optimum
from shortlaw.search.guided.models import Kind, Parameter

SLOPED = Kind.SMOOTH, Kind.WEIGHT, Kind.THRESHOLD
_SCAN = np.array([-1, -0.65, -0.35, -0.12, 0.12, 0.35, 0.65, 1])
_WHOLE_MOVES = 14


def fit(
    likelihood: Likelihood,
    best: Optimum,
    hopeless: float = math.inf,
    frozen: Container[Parameter] = (),
    whole_gain: float = 0.25,
) -> Optimum:
    """It gives up once the data bits are unlikely to get below `hopeless`.

    A whole number moves only for a gain of `whole_gain` bits.
    """

    def free(*kinds: Kind) -> list[int]:
        return [place for place in likelihood.places(*kinds) if likelihood.parameters[place] not in frozen]

    smooth, sloped, wholes = free(Kind.SMOOTH, Kind.WEIGHT), free(*SLOPED), free(Kind.WHOLE)
    scanned = free(Kind.EDGE, Kind.THRESHOLD)
    # Scans and whole steps have yet to show what they can gain.
    hope = likelihood.sketch.n * (0.1 if free(Kind.EDGE) else 0.03 if wholes or scanned else 0.0)
    for sweep in range(6):
        # A threshold that stands at its wall would stop every step, so the others go first.
        best = likelihood.climb(best.values, smooth, 40, hopeless + hope)
        if sloped != smooth:
            best = likelihood.climb(best.values, sloped, 30, hopeless + hope / 4)
        if not (scanned or wholes) or best.bits > hopeless + hope or likelihood.meter.is_spent:
            break
        before = best.bits
        for place in scanned:
            best = scan(likelihood, best, place, 0.6 / 2**sweep)
        for place in wholes if sweep < 2 else ():
            best = _step_whole(likelihood, best, place, smooth, whole_gain)
        if before - best.bits < 0.3:
            break
        hope = 3 * (before - best.bits)
    return best


def scan(likelihood: Likelihood, best: Optimum, place: int, radius: float, tolerance: float = 1.0) -> Optimum:
    """Tries points on both sides of one parameter, ever closer to the best."""
    unit, _, floor, _ = likelihood.axes.records[place].tolist()
    for _ in range(14):
        rows, value = np.repeat(best.values[None], len(_SCAN), axis=0), best.values[place]
        rows[:, place] = (
            value + radius * unit * _SCAN if unit else floor + (value - floor) * np.exp(radius * _SCAN)
        )
        bits = likelihood.bits(rows)
        pick = int(bits.argmin())
        change = float(bits[pick] - best.bits)
        if change < 0:
            best = Optimum(rows[pick], float(bits[pick]))
        if not abs(change) > tolerance:
            break
        radius *= 1.5 if change < 0 and abs(_SCAN[pick]) == 1 else 0.17
    return best


def moved(likelihood: Likelihood, start: Optimum, place: int, value: float, free: list[int]) -> Optimum:
    """The fit with one parameter held at a new value."""
    values = start.values.copy()
    values[place] = value
    return likelihood.climb(values, [other for other in free if other != place], 10, start.bits + 10)


def _step_whole(likelihood: Likelihood, best: Optimum, place: int, free: list[int], gain: float) -> Optimum:
    stride, misses = max(1.0, abs(best.values[place]) // 8), 0
    for _ in range(_WHOLE_MOVES):
        trial = moved(likelihood, best, place, best.values[place] + stride, free)
        if trial.bits < best.bits - gain:
            best, stride, misses = trial, 2 * stride, 0
        elif (misses and abs(stride) == 1) or likelihood.meter.is_spent:
            break
        else:
            misses += abs(stride) == 1
            stride = -math.copysign(math.ceil(abs(stride) / 2), stride)
    return best
