"""Maximum likelihood: damped Newton steps where it is smooth, and scans or a barrier where it is not."""

import math
from collections.abc import Container

import numpy as np

from shortlaw.fit import kernels
from shortlaw.fit.models import Kind, Parameter
from shortlaw.fit.objective import BITS_A_NAT, SLOPED, Objective, Optimum, Point
from shortlaw.machine.fast.layout import Floats, Integers

_SCAN = np.array([-1, -0.65, -0.35, -0.12, 0.12, 0.35, 0.65, 1])
"""The points of one scan, as shares of its radius. They are denser near the middle."""
_BARRIER_WEIGHTS = 1.0, 0.2, 0.04, 0.005
"""In turn. The last is used only where the fit cannot be given up."""
_LADDER = np.outer(2.0 ** np.arange(-7, 4), [-1, 1]).ravel()
"""Steps of every size and both signs, in units of a large one."""
_WHOLE_MOVES = 14
"""The most that one whole number makes in a sweep. Their strides double."""
_LONGEST_STEP = 2.0
"""Of a Newton step, along any axis but those of coefficients."""
_EDGE_HOPE, _OTHER_HOPE = 0.1, 0.03
"""In bits an observation: what scans of edges, or else other scans and whole steps, may yet gain."""
_SCAN_RADIUS = 0.6
"""In large steps, for the first sweep. Each later one halves it."""
_LEAST_SWEEP_GAIN = 0.3
"""In bits. The sweeps end once their scans and whole steps gain less."""
_STEPS_FORESEEN = 6
"""A climb is given up if so many more steps like the last would not be enough."""
_STEADY_GAIN = 1.6
"""A step is stretched if it gains so many times what was expected. A straight slope would give 2."""
_BARRIER_HOPE = 40
"""In bits for each unit of the barrier's weight: what lighter barriers may yet gain."""


def fit(
    objective: Objective,
    best: Optimum,
    hopeless: float = math.inf,
    frozen: Container[Parameter] = (),
    whole_gain: float = 0.25,
) -> Optimum:
    """It gives up once the data bits are unlikely to get below `hopeless`.

    A whole number moves only for a gain of `whole_gain` bits.
    """

    def free(*kinds: Kind) -> list[int]:
        return [place for place in objective.places(*kinds) if objective.parameters[place] not in frozen]

    smooth, sloped, wholes = free(Kind.SMOOTH, Kind.COEFFICIENT, Kind.WEIGHT), free(*SLOPED), free(Kind.WHOLE)
    scanned = free(Kind.EDGE, Kind.THRESHOLD)
    hope = 0.0
    if scanned or wholes:
        hope = objective.data.n * (_EDGE_HOPE if free(Kind.EDGE) else _OTHER_HOPE)
    if objective.has_moving_ends:
        best = along_ends(objective, best, smooth, hopeless + hope)
    elif Kind.COEFFICIENT in objective.kinds:
        # A new formula comes well fitted, and the spread around it does not. A rough fit of that will do.
        best = climb(objective, best.values, free(Kind.SMOOTH), 12, tolerance=0.05 * objective.data.n)
    for sweep in range(6):
        # A threshold that stands at its bound would stop every step, so the others go first.
        best = climb(objective, best.values, smooth, 40, hopeless + hope)
        if sloped != smooth:
            best = climb(objective, best.values, sloped, 30, hopeless + hope / 4)
        if not (scanned or wholes) or best.bits > hopeless + hope or objective.meter.is_spent:
            break
        before = best.bits
        for place in scanned:
            best = scan(objective, best, place, _SCAN_RADIUS / 2**sweep)
        if sweep < 2:
            for place in wholes:
                best = _step_whole(objective, best, place, smooth, whole_gain)
        if before - best.bits < _LEAST_SWEEP_GAIN:
            break
        hope = 3 * (before - best.bits)
    return best


def climb(
    objective: Objective,
    values: Floats,
    free: list[int],
    steps: int,
    hopeless: float = math.inf,
    tolerance: float = 0.02,
) -> Optimum:
    """Until a step gains less than the tolerance, or the bits are unlikely to get below `hopeless`."""
    best, places = objective.point(values), np.array(free, np.int64)
    if not (free and best.bits < math.inf):
        return Optimum(best.values, best.bits)
    # The coefficients of a formula may be all but collinear, and any damping would hide the way between them.
    damping = 1e-13 if Kind.COEFFICIENT in objective.kinds else 1e-6
    step = last_gradient = np.zeros(len(free))
    for count in range(steps):
        gradient, curvature = objective.derivatives(best, free)
        kernels.correct(curvature, step, last_gradient, gradient)
        before, last_gradient = best.bits, gradient
        best, step, expected, damping = _newton(
            objective, best, places, gradient, curvature, damping, tolerance
        )
        is_hopeless = count > 0 and best.bits - _STEPS_FORESEEN * max(before - best.bits, expected) > hopeless
        if before - best.bits < tolerance or is_hopeless or objective.meter.is_spent:
            break
    return Optimum(best.values, best.bits)


def _newton(
    objective: Objective,
    start: Point,
    free: Integers,
    gradient: Floats,
    curvature: Floats,
    damping: float,
    tolerance: float,
) -> tuple[Point, Floats, float, float]:
    """The new point, the step to it, the bits that it was expected to gain, and the damping for the next.

    Until a step gains, it is cut short and damped in turn. Then it is stretched while the gain keeps up.
    """
    axes, best, taken, stretch = objective.axes.records, start, 0.0, 0.0
    has_coefficients = Kind.COEFFICIENT in objective.kinds
    for attempt in range(10):
        if not stretch:
            step, nats, longest = kernels.newton_step(axes, free, curvature, gradient, damping)
            expected, stretch = nats * BITS_A_NAT, _LONGEST_STEP / max(longest, _LONGEST_STEP)
            if not expected > tolerance / 4:
                break
        trial = objective.point(kernels.moved(axes, free, start.values, step, stretch))
        misses_a_row = objective.has_moving_ends and trial.bits == math.inf
        if trial.bits < best.bits:
            best, taken = trial, stretch
            is_levelling_off = start.bits - best.bits < _STEADY_GAIN * stretch * expected
            if is_levelling_off or stretch * longest > _LONGEST_STEP or (attempt and stretch < 1):
                break
            stretch *= 3
        elif taken:
            break
        elif (has_coefficients and attempt % 3 < 2) or misses_a_row:
            stretch /= 4
        else:
            damping, stretch = max(damping * 12, 0.03), 0.0
    return best, taken * step, expected, damping / (100 if has_coefficients else 8)


def along_ends(objective: Objective, best: Optimum, free: list[int], hopeless: float = math.inf) -> Optimum:
    """An interior-point method, for formulas that move an end of a law."""
    barrier = objective.with_barrier()
    if barrier.at(best.values).bits == math.inf:
        best = _reach_all(objective, best, free)
    values = best.values
    for weight in _BARRIER_WEIGHTS[: 3 if hopeless < math.inf else None]:
        barrier.weigh_barrier(weight)
        values = climb(barrier, values, free, 25, tolerance=weight / 5).values
        best = min(best, objective.at(values), key=lambda one: one.bits)
        if best.bits - _BARRIER_HOPE * weight > hopeless or objective.meter.is_spent:
            break
    return best


def _reach_all(objective: Objective, best: Optimum, free: list[int]) -> Optimum:
    """No slope leads to an observation that the law misses, so each parameter tries steps of every size."""
    for place in free * 2:
        size = float(objective.axes.sizes(best.values)[place])
        rows = np.array([objective.axes.nudged(best.values, [place], size * step) for step in _LADDER])
        bits = objective.bits(rows)
        best = min(best, Optimum(rows[bits.argmin()], float(bits.min())), key=lambda one: one.bits)
        if np.isfinite(objective.log_masses(best.values)[objective.counts > 0]).all():
            break
    return best


def scan(objective: Objective, best: Optimum, place: int, radius: float, tolerance: float = 1.0) -> Optimum:
    """Tries points on both sides of one parameter, ever closer to the best."""
    unit, _, floor, *_ = objective.axes.records[place].tolist()
    for _ in range(14):
        rows, value = np.repeat(best.values[None], len(_SCAN), axis=0), best.values[place]
        rows[:, place] = (
            value + radius * unit * _SCAN if unit else floor + (value - floor) * np.exp(radius * _SCAN)
        )
        bits = objective.bits(rows)
        pick = int(bits.argmin())
        change = float(bits[pick] - best.bits)
        if change < 0:
            best = Optimum(rows[pick], float(bits[pick]))
        if not abs(change) > tolerance:
            break
        # It widens if an outermost point won, and otherwise narrows to about the gap between two points.
        radius *= 1.5 if change < 0 and abs(_SCAN[pick]) == 1 else 0.17
    return best


def held_at(objective: Objective, start: Optimum, place: int, value: float, free: list[int]) -> Optimum:
    """The fit with one parameter held at a new value. It is given up if it would lose 10 bits."""
    values = start.values.copy()
    values[place] = value
    return climb(objective, values, [other for other in free if other != place], 10, start.bits + 10)


def _step_whole(objective: Objective, best: Optimum, place: int, free: list[int], gain: float) -> Optimum:
    stride, misses = max(1.0, abs(best.values[place]) // 8), 0
    for _ in range(_WHOLE_MOVES):
        trial = held_at(objective, best, place, best.values[place] + stride, free)
        if trial.bits < best.bits - gain:
            best, stride, misses = trial, 2 * stride, 0
        elif (misses and abs(stride) == 1) or objective.meter.is_spent:
            break
        else:
            misses += abs(stride) == 1
            stride = -math.copysign(math.ceil(abs(stride) / 2), stride)
    return best
