"""Maximum likelihood: damped Newton steps where it is smooth, and scans where it is not."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.likelihood import BITS_A_NAT, Likelihood
from shortlaw.search.guided.models import Kind
from shortlaw.search.problem import WORK_A_CALL

SLOPED = Kind.SMOOTH, Kind.WEIGHT, Kind.THRESHOLD
_CLOSE_ENOUGH = 0.02
"""In bits."""
_LONGEST_STEP = 2.0
_SCAN = np.array([-1, -0.75, -0.5, -0.3, -0.12, 0.12, 0.3, 0.5, 0.75, 1])
_WHOLE_MOVES = 14


@dataclass(frozen=True)
class Optimum:
    values: Floats
    bits: float


def fit(likelihood: Likelihood, hopeless: float = math.inf, steps: int = 40) -> Optimum:
    """From the model's own values. It gives up once the data bits are unlikely to get below `hopeless`."""
    start = likelihood.axes.start
    best = Optimum(start, likelihood.bits_at(start))
    if best.bits == math.inf:
        return best
    sloped, scanned = likelihood.places(*SLOPED), likelihood.places(Kind.EDGE, Kind.THRESHOLD)
    wholes = likelihood.places(Kind.WHOLE)
    # Scans and whole steps have yet to show what they can gain.
    hope = likelihood.sketch.n * (0.03 if likelihood.places(Kind.EDGE) else 0.004 if wholes else 0.0)
    best = climb(likelihood, best, sloped, steps, hopeless + hope)
    for sweep in range(6):
        if not (scanned or wholes) or best.bits > hopeless + hope or likelihood.meter.is_spent:
            break
        before = best.bits
        for place in scanned:
            best = scan(likelihood, best, place, 0.6 / 2**sweep)
        for place in wholes if sweep < 2 else ():
            best = _step_whole(likelihood, best, place, sloped)
        if before - best.bits < 0.3:
            break
        hope = 3 * (before - best.bits)
        best = climb(
            likelihood, best, likelihood.places(Kind.SMOOTH, Kind.WEIGHT), steps // 3, hopeless + hope
        )
    return best


def information(likelihood: Likelihood, values: Floats, free: list[int]) -> tuple[Floats, Floats]:
    """The gradient of the log-likelihood, and the sum of the scores' outer products, along the axes."""
    scores = likelihood.scores(values, free)
    weighted = scores * likelihood.sketch.counts
    return weighted.sum(axis=1), np.einsum("ik,jk->ij", weighted, scores)


def climb(
    likelihood: Likelihood, best: Optimum, free: list[int], steps: int, hopeless: float = math.inf
) -> Optimum:
    """The outer products stand in for the Hessian. The last step corrects them along its own direction."""
    damping, last = 1e-6, None
    for count in range(steps if free and best.bits < math.inf else 0):
        gradient, curvature = information(likelihood, best.values, free)
        if not np.isfinite(curvature).all():
            break
        if last is not None:
            curvature = _corrected(curvature, last[0], last[1] - gradient)
        likelihood.meter.work += 2 * WORK_A_CALL
        for _ in range(6):
            step = np.linalg.solve(curvature + np.diag(damping * np.diag(curvature) + 1e-3), gradient)
            expected = float(np.sum(step * gradient)) / 2 * BITS_A_NAT
            if expected < _CLOSE_ENOUGH / 4:
                return best
            step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
            trial, step = _advance(likelihood, best, free, step, gradient)
            if trial.bits < best.bits:
                break
            damping = max(damping * 12, 0.03)
        else:
            return best
        gain, best, last, damping = best.bits - trial.bits, trial, (step, gradient), damping / 8
        is_hopeless = count and best.bits - 6 * max(gain, expected) > hopeless
        if gain < _CLOSE_ENOUGH or is_hopeless or likelihood.meter.is_spent:
            break
    return best


def _corrected(curvature: Floats, step: Floats, change: Floats) -> Floats:
    """The update of Broyden, Fletcher, Goldfarb and Shanno, damped so that the result stays positive."""
    image = np.einsum("ij,j->i", curvature, step)
    assumed, seen = np.sum(image * step), np.sum(change * step)
    if not assumed > 0:
        return curvature
    if seen < 0.1 * assumed:
        blend = 0.9 * assumed / (assumed - seen)
        change, seen = blend * change + (1 - blend) * image, 0.1 * assumed
    return np.asarray(curvature + np.outer(change, change) / seen - np.outer(image, image) / assumed)


def _advance(
    likelihood: Likelihood, start: Optimum, free: list[int], step: Floats, gradient: Floats
) -> tuple[Optimum, Floats]:
    """Takes the step, and longer ones while the gain keeps up with the slope."""
    origin, best, taken = likelihood.axes.point(start.values), start, step
    for _ in range(5):
        point, values = origin.copy(), start.values.copy()
        point[free] += step
        values[free] = likelihood.axes.values(point)[free]
        trial = Optimum(values, likelihood.bits_at(values))
        if not trial.bits < best.bits:
            break
        best, taken = trial, step
        is_straight = start.bits - trial.bits > 0.8 * np.sum(step * gradient) * BITS_A_NAT
        if not is_straight or np.abs(step).max() > _LONGEST_STEP:
            break
        step = 3 * step
    return best, taken


def scan(likelihood: Likelihood, best: Optimum, place: int, radius: float) -> Optimum:
    """Tries points on both sides of one parameter, ever closer to the best."""
    for _ in range(14):
        points = np.tile(likelihood.axes.point(best.values), (len(_SCAN), 1))
        points[:, place] += radius * _SCAN
        rows = np.tile(best.values, (len(_SCAN), 1))
        rows[:, place] = likelihood.axes.values(points)[:, place]
        bits = likelihood.bits(rows)
        pick, change = int(np.argmin(bits)), float(bits.min() - best.bits)
        if change < 0:
            best = Optimum(rows[pick], float(bits[pick]))
        if abs(change) < 0.5:
            break
        radius *= 1.0 if change < 0 and abs(_SCAN[pick]) == 1 else 0.15
    return best


def moved(likelihood: Likelihood, start: Optimum, place: int, value: float, free: list[int]) -> Optimum:
    """The fit with one parameter held at a new value."""
    values = start.values.copy()
    values[place] = value
    trial = replace(start, values=values, bits=likelihood.bits_at(values))
    return climb(likelihood, trial, [other for other in free if other != place], 6, start.bits + 10)


def _step_whole(likelihood: Likelihood, best: Optimum, place: int, free: list[int]) -> Optimum:
    stride, misses = max(1.0, np.floor(abs(best.values[place]) / 8)), 0
    for _ in range(_WHOLE_MOVES):
        trial = moved(likelihood, best, place, best.values[place] + stride, free)
        if trial.bits < best.bits - 0.25:
            best, stride, misses = trial, 2 * stride, 0
        elif (misses and abs(stride) == 1) or likelihood.meter.is_spent:
            break
        else:
            misses += abs(stride) == 1
            stride = -np.sign(stride) * np.ceil(abs(stride) / 2)
    return best
