"""The compiled inner loops of a fit: a flat mixture's likelihood, and damped Newton steps on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.machine.fast.algebra import dot, substitute_back
from shortlaw.machine.fast.jit import allocating, compiled, kernel
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Records

Mixture = tuple[Records, Integers, Integers, Floats, Floats, float]
"""code, starts, roles, cells, counts, miss.

Component p runs code[starts[p]:starts[p + 1]], whose holes are numbered as the parameters. roles[p, k] says
what parameter k is to it. cells[p] holds the low ends, the high ends, and a term to add to each log mass. An
observation that gets no mass costs `miss` nats.
"""
UNUSED, ARGUMENT, WEIGHT, OTHER_WEIGHT = range(4)

AXIS = np.dtype([(name, "f8") for name in ("unit", "is_share", "floor", "sign")], align=True)
"""Along its axis a parameter ranges over the whole line, and 1 is a large step."""

_DIFFERENCE, _LONGEST_STEP = 1e-7, 2.0
_LEAST_SHARE = 1e-12
"""Where a component has less of a cell than this, its slopes there are not worth finding."""


@compiled
def _moved(axis: Any, value: float, step: float) -> float:
    if axis.unit > 0:
        return float(value + step * axis.unit)
    if axis.is_share:
        return 1 / (1 + (1 - value) / value * math.exp(-step))
    return float(axis.floor + (value - axis.floor) * math.exp(step))


@allocating
def _run(mixture: Mixture, path: int, values: Floats, masses: Floats, first: int, end: int) -> int:
    """Fills in one component's masses, from cell `first` up to `end`."""
    code, starts, _, cells, _, _ = mixture
    row = values.reshape(1, len(values))
    found, work = log_masses(
        code[starts[path] : starts[path + 1]],
        row,
        np.zeros(row.shape),
        cells[path, 0][first:end],
        cells[path, 1][first:end],
        math.inf,
        ESTIMATE,
    )
    for i in range(first, end):
        masses[i] = found[0, i - first] + cells[path, 2, i]
    return work + end - first


@allocating
def _refresh(mixture: Mixture, values: Floats, before: Floats, masses: Floats) -> int:
    """Runs again the components whose arguments differ from before. NaN differs from everything."""
    roles, work = mixture[2], 0
    for path in range(len(roles)):
        is_stale = math.isnan(masses[path, 0])
        for k in range(len(values)):
            is_stale |= roles[path, k] == ARGUMENT and values[k] != before[k]
        if is_stale:
            work += _run(mixture, path, values, masses[path], 0, masses.shape[1])
    return work + masses.size


@compiled
def _nats(mixture: Mixture, values: Floats, masses: Floats, shares: Floats) -> float:
    """Also fills in the chance that each cell's observations came from each component."""
    _, _, roles, _, counts, miss = mixture
    for path in range(len(roles)):
        weight = 0.0
        for k in range(len(values)):
            if roles[path, k] >= WEIGHT:
                weight += math.log(values[k]) if roles[path, k] == WEIGHT else math.log1p(-values[k])
        for i in range(len(counts)):
            shares[path, i] = masses[path, i] + weight
    nats = 0.0
    for i in range(len(counts)):
        top, total = -1e300, 0.0
        for path in range(len(roles)):
            top = max(top, shares[path, i])
        for path in range(len(roles)):
            gap = shares[path, i] - top
            shares[path, i] = 1.0 if gap == 0 else 0.0 if gap < -40 else math.exp(gap)
            total += shares[path, i]
        nats += counts[i] * (miss if total == 0 else -top if total == 1 else -top - math.log(total))
        for path in range(len(roles) if total > 0 else 0):
            shares[path, i] /= total
    return math.inf if math.isnan(nats) else nats


@allocating
def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    flat_source, flat_target = source.ravel(), target.ravel()
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]


@kernel
def evaluate(mixture: Mixture, rows: Floats, held: Floats, masses: Floats) -> tuple[Floats, Floats, int]:
    """The nats for each row of values, the last row's shares, and the work.

    `masses` are those of the components at the values `held`. Both are brought up to the last row.
    """
    nats, shares, work = np.empty(len(rows)), np.empty(masses.shape), 0
    for row in range(len(rows)):
        work += _refresh(mixture, rows[row], held, masses)
        _copy(rows[row], held)
        nats[row] = _nats(mixture, held, masses, shares)
    return nats, shares, work


@allocating
def _information(
    mixture: Mixture, axes: Records, free: Integers, values: Floats, masses: Floats, shares: Floats
) -> tuple[Floats, Floats, int]:
    """The gradient of the log-likelihood along the free axes, and the sum of the scores' outer products."""
    _, _, roles, _, counts, _ = mixture
    scores, nudged, work = np.zeros((len(free), len(counts))), np.empty(len(counts)), 0
    for path in range(len(roles)):
        first, end = 0, len(counts)
        while first < end and not shares[path, first] > _LEAST_SHARE:
            first += 1
        while first < end and not shares[path, end - 1] > _LEAST_SHARE:
            end -= 1
        for j in range(len(free)):
            k, value = free[j], values[free[j]]
            step = max(_DIFFERENCE, 1e-11 * abs(value) / axes[k].unit) if axes[k].unit > 0 else _DIFFERENCE
            if roles[path, k] == ARGUMENT:
                values[k] = _moved(axes[k], value, step)
                work += _run(mixture, path, values, nudged, first, end)
                values[k] = value
            for i in range(first, end if roles[path, k] != UNUSED else first):
                slope = 1 - value if roles[path, k] == WEIGHT else -value
                if roles[path, k] == ARGUMENT:
                    slope = (nudged[i] - masses[path, i]) / step
                if shares[path, i] > 0 and abs(slope) < 1e100:
                    scores[j, i] += shares[path, i] * slope
    gradient, curvature, weighted = np.zeros(len(free)), np.zeros((len(free), len(free))), nudged
    for j in range(len(free)):
        for i in range(len(counts)):
            weighted[i] = counts[i] * scores[j, i]
        gradient[j] = dot(counts, scores[j])
        for other in range(j + 1):
            curvature[j, other] = curvature[other, j] = dot(weighted, scores[other])
    return gradient, curvature, work + scores.size * len(free) // 30


@allocating
def _solved(curvature: Floats, damping: float, gradient: Floats) -> Floats:
    """By Cholesky's method, after the diagonal is raised."""
    size = len(gradient)
    root, step = np.zeros((size, size)), np.zeros(size)
    for i in range(size):
        for j in range(i):
            root[i, j] = (curvature[i, j] - dot(root[i], root[j])) / root[j, j]
        floor = damping * abs(curvature[i, i]) + 1e-3
        root[i, i] = math.sqrt(max(curvature[i, i] - dot(root[i], root[i]), 0.0) + floor)
        step[i] = (gradient[i] - dot(root[i], step)) / root[i, i]
    substitute_back(root, step)
    return step


@allocating
def _correct(curvature: Floats, step: Floats, before: Floats, after: Floats) -> None:
    """The update of Broyden, Fletcher, Goldfarb and Shanno, damped so that the result stays positive."""
    image, change = np.empty(len(step)), np.empty(len(step))
    for i in range(len(step)):
        image[i] = dot(curvature[i], step)
    assumed, seen = dot(image, step), dot(before, step) - dot(after, step)
    blend = 0.9 * assumed / (assumed - seen) if seen < 0.1 * assumed else 1.0
    for i in range(len(step)):
        change[i] = blend * (before[i] - after[i]) + (1 - blend) * image[i]
    for i in range(len(step) if assumed > 0 else 0):
        for j in range(len(step)):
            curvature[i, j] += (
                change[i] * change[j] / max(seen, 0.1 * assumed) - image[i] * image[j] / assumed
            )


@kernel
def ascend(
    mixture: Mixture,
    axes: Records,
    free: Integers,
    values: Floats,
    held: Floats,
    masses: Floats,
    steps: int,
    hopeless: float,
    tolerance: float,
    allowance: float,
) -> tuple[float, Floats, Floats, int]:
    """Moves `values` uphill. Returns the nats there, the last gradient and curvature, and the work.

    It gives up once the nats are unlikely to get below `hopeless`. With 0 steps it only finds those two.
    """
    shares, trial, trial_masses = np.empty(masses.shape), values.copy(), masses.copy()
    work = _refresh(mixture, values, held, masses)
    _copy(values, held)
    nats, damping = _nats(mixture, values, masses, shares), 1e-6
    last_step, last_gradient = np.zeros(len(free)), np.zeros(len(free))
    trial_nats = nats
    for count in range(steps + 1):
        if trial_nats != nats:  # The shares are those of a step that was not taken.
            _nats(mixture, values, masses, shares)
        gradient, curvature, more = _information(mixture, axes, free, values, masses, shares)
        work += more
        if steps == 0 or nats == math.inf:
            break
        _correct(curvature, last_step, last_gradient, gradient)
        start, start_nats, stretch, expected = values.copy(), nats, 1.0, 0.0
        step, longest = last_step, 0.0
        # Until a step gains, each is damped more. After that it is stretched, while the gain keeps up.
        for _ in range(8):
            if nats == start_nats:
                step = _solved(curvature, damping, gradient)
                expected, longest = dot(step, gradient) / 2, 0.0
                if not expected > tolerance / 4:
                    break
                for j in range(len(free)):
                    longest = max(longest, abs(step[j]))
                stretch = min(1.0, _LONGEST_STEP / longest)
            for j in range(len(free)):
                trial[free[j]] = _moved(axes[free[j]], start[free[j]], stretch * step[j])
            _copy(masses, trial_masses)
            work += _refresh(mixture, trial, values, trial_masses)
            trial_nats = _nats(mixture, trial, trial_masses, shares)
            if trial_nats < nats:
                nats, last_step = trial_nats, np.empty(len(free))
                for j in range(len(free)):
                    last_step[j] = stretch * step[j]
                _copy(trial, values)
                _copy(trial_masses, masses)
                if start_nats - nats < 1.6 * stretch * expected or stretch * longest > _LONGEST_STEP:
                    break
                stretch *= 3
            elif nats < start_nats:
                break
            else:
                damping = max(damping * 12, 0.03)
        gain, damping, last_gradient = start_nats - nats, damping / 8, gradient
        is_hopeless = count > 0 and nats - 6 * max(gain, expected) > hopeless
        if gain < tolerance or is_hopeless or work > allowance or count + 1 == steps:
            break
    _copy(values, held)
    return nats, gradient, curvature, work
