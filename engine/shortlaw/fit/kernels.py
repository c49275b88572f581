"""The compiled parts of a fit: a flat mixture's likelihood, its scores, and a damped Newton step."""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast.algebra import dot, substitute_back
from shortlaw.machine.fast.jit import allocating, compiled, kernel
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Records

Mixture = tuple[Records, Integers, Integers, Floats, Floats, float]
"""code, starts, roles, cells, counts, miss.

Component p runs code[starts[p]:starts[p + 1]], whose holes are numbered as the slots: first the parameters,
then the formulas, which have a column of values each. roles[p, k] says what slot k is to it. cells[p] holds
the low ends, the high ends, and a term to add to each log mass. An observation that gets no mass costs `miss`
nats.
"""
UNUSED, ARGUMENT, WEIGHT, OTHER_WEIGHT = range(4)

AXIS = np.dtype([(name, "f8") for name in ("unit", "is_share", "floor", "sign", "prior")], align=True)
"""Along its axis a parameter ranges over the whole line. If `prior` is 1, then 1 is a large step."""

_LEAST_SHARE = 1e-12
"""Where a component has less of a cell than this, its slopes there are not worth finding."""


@compiled
def _moved(axis: Any, value: float, step: float) -> float:
    if axis.unit > 0:
        return float(value + step * axis.unit)
    if axis.is_share:
        return float(
            axis.floor + (1 - axis.floor) / (1 + (1 - value) / (value - axis.floor) * math.exp(-step))
        )
    return float(axis.floor + (value - axis.floor) * math.exp(step))


@kernel
def moved(axes: Records, free: Integers, values: Floats, step: Floats, stretch: float) -> Floats:
    result = values.copy()
    for j in range(len(free)):
        result[free[j]] = _moved(axes[free[j]], values[free[j]], stretch * step[j])
    return result


@allocating
def _run(
    mixture: Mixture,
    path: int,
    values: Floats,
    columns: Floats,
    rows: Integers,
    masses: Floats,
    direction: float,
) -> int:
    """Fills in one component's masses in these rows: NaN where one of its formulas is."""
    code, starts, roles, cells, _, _ = mixture
    first, formulas = len(values), 0
    for k in range(len(columns)):
        formulas += roles[path, first + k] == ARGUMENT
    varies = formulas > 0
    table, low, high = (
        np.zeros((len(rows) if varies else 1, roles.shape[1])),
        np.empty(len(rows)),
        np.empty(len(rows)),
    )
    for j in range(len(table)):
        for k in range(roles.shape[1]):
            if roles[path, k] == ARGUMENT:
                table[j, k] = values[k] if k < first else columns[k - first, rows[j]]
    for j in range(len(rows)):
        low[j], high[j] = cells[path, 0, rows[j]], cells[path, 1, rows[j]]
    own = code[starts[path] : starts[path + 1]]
    found, work = log_masses(own, table, np.zeros(table.shape), low, high, math.inf, direction, varies)
    for j in range(len(rows)):
        mass = (found[j, 0] if varies else found[0, j]) + cells[path, 2, rows[j]]
        for k in range(first, roles.shape[1] if varies else 0):
            mass += 0 * table[j, k]
        masses[rows[j]] = mass
    return work + len(rows)


@compiled
def _nats(mixture: Mixture, values: Floats, columns: Floats, masses: Floats, shares: Floats) -> float:
    """Also fills in the chance that each row came from each component."""
    _, _, roles, _, counts, miss = mixture
    for path in range(len(roles)):
        weight = 0.0
        for k in range(len(values)):
            if roles[path, k] >= WEIGHT:
                weight += math.log(values[k]) if roles[path, k] == WEIGHT else math.log1p(-values[k])
        for i in range(len(counts)):
            shares[path, i] = masses[path, i] + weight
        for k in range(len(columns)):
            role = roles[path, len(values) + k]
            for i in range(len(counts) if role >= WEIGHT else 0):
                share = columns[k, i] if role == WEIGHT else 1 - columns[k, i]
                # A branch of weight 0 is never run, so it need not be valid.
                is_skipped = share == 0 or shares[path, i] == -math.inf
                shares[path, i] = -math.inf if is_skipped else shares[path, i] + math.log(share)
    nats = 0.0
    for i in range(len(counts)):
        top, total = -1e300, 0.0
        for path in range(len(roles)):
            top = shares[path, i] if shares[path, i] > top else top
        for path in range(len(roles)):
            gap = shares[path, i] - top
            shares[path, i] = 1.0 if gap == 0 else 0.0 if gap < -40 else math.exp(gap)
            total += shares[path, i]
        if counts[i]:
            nats += counts[i] * (miss if total == 0 else -top if total == 1 else -top - math.log(total))
        for path in range(len(roles)):
            shares[path, i] = shares[path, i] / total if total > 0 else 0.0
    return math.inf if math.isnan(nats) else nats


@kernel
def evaluate(
    mixture: Mixture, rows: Floats, columns: Floats, held: Floats, masses: Floats, direction: float
) -> tuple[Floats, Floats, int]:
    """The nats for each row of values, the last row's shares, and the work.

    `masses` are those of the components at the values `held`, and are brought up to the last row. A component
    runs again only if its own parameters differ, or its first mass is NaN.
    """
    roles, every = mixture[2], np.arange(masses.shape[1])
    nats, shares, work = np.empty(len(rows)), np.empty(masses.shape), 0
    for row in range(len(rows)):
        for path in range(len(roles)):
            is_stale = math.isnan(masses[path, 0])
            for k in range(len(held)):
                is_stale |= roles[path, k] == ARGUMENT and rows[row, k] != (
                    rows[row - 1, k] if row else held[k]
                )
            if is_stale:
                work += _run(mixture, path, rows[row], columns, every, masses[path], direction)
        nats[row] = _nats(mixture, rows[row], columns, masses, shares)
    return nats, shares, work + len(rows) * masses.size


@kernel
def slot_scores(
    mixture: Mixture,
    axes: Records,
    slots: Integers,
    values: Floats,
    columns: Floats,
    nudged_columns: Floats,
    masses: Floats,
    shares: Floats,
    size: float,
) -> tuple[Floats, int]:
    """By slot and row, the slope of the log mass: along a parameter's axis, or in a formula's value.

    An argument's comes from a difference: of about `size`, or to the nudged column.
    """
    _, _, roles, _, counts, _ = mixture
    scores, nudged, work = np.zeros((len(slots), len(counts))), np.empty(len(counts)), 0
    rows, changed_values, changed = np.empty(len(counts), np.int64), values.copy(), columns.copy()
    for path in range(len(roles)):
        count = 0
        for i in range(len(counts)):
            if shares[path, i] > _LEAST_SHARE and counts[i]:
                rows[count], count = i, count + 1
        for j in range(len(slots) if count else 0):
            k, role, step = slots[j], roles[path, slots[j]], size
            formula = k - len(values)
            if role == ARGUMENT:
                if formula < 0:
                    step *= max(1.0, 1e-4 * abs(values[k]) / axes[k].unit) if axes[k].unit > 0 else 1.0
                    changed_values[k] = _moved(axes[k], values[k], step)
                for i in range(len(counts) if formula >= 0 else 0):
                    changed[formula, i] = nudged_columns[formula, i]
                work += _run(mixture, path, changed_values, changed, rows[:count], nudged, ESTIMATE)
                if formula < 0:
                    changed_values[k] = values[k]
                for i in range(len(counts) if formula >= 0 else 0):
                    changed[formula, i] = columns[formula, i]
            for i in rows[: count if role != UNUSED else 0]:
                if role == ARGUMENT:
                    step = step if formula < 0 else nudged_columns[formula, i] - columns[formula, i]
                    slope = (nudged[i] - masses[path, i]) / step
                elif formula < 0:
                    slope = 1 - values[k] if role == WEIGHT else -values[k]
                else:
                    slope = 1 / (columns[formula, i] - (role == OTHER_WEIGHT))
                if abs(slope) < 1e100:
                    scores[j, i] += shares[path, i] * slope
    return scores, work


@kernel
def information(scores: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The gradient of the log-likelihood, and the sum of the scores' outer products."""
    gradient, curvature = np.zeros(len(scores)), np.zeros((len(scores), len(scores)))
    weighted = np.empty(len(counts))
    for j in range(len(scores)):
        for i in range(len(counts)):
            weighted[i] = counts[i] * scores[j, i]
        gradient[j] = dot(counts, scores[j])
        for other in range(j + 1):
            curvature[j, other] = curvature[other, j] = dot(weighted, scores[other])
    return gradient, curvature


@kernel
def newton_step(
    axes: Records, free: Integers, curvature: Floats, gradient: Floats, damping: float
) -> tuple[Floats, float, float]:
    """By Cholesky's method, after the diagonal is raised. Also the nats that it should gain, and its size."""
    size, longest = len(gradient), 0.0
    root, step = np.zeros((size, size)), np.zeros(size)
    for i in range(size):
        for j in range(i):
            root[i, j] = (curvature[i, j] - dot(root[i], root[j])) / root[j, j]
        # The second term keeps the step finite along an axis that the data does not constrain.
        floor = damping * abs(curvature[i, i]) + 1e-3 * axes[free[i]].prior + 1e-200
        root[i, i] = math.sqrt(max(curvature[i, i] - dot(root[i], root[i]), 0.0) + floor)
        step[i] = (gradient[i] - dot(root[i], step)) / root[i, i]
    substitute_back(root, step)
    for i in range(size):
        longest = max(longest, abs(step[i]) * axes[free[i]].prior)
    return step, dot(step, gradient) / 2, longest


@kernel
def correct(curvature: Floats, step: Floats, before: Floats, after: Floats) -> None:
    """The update of Broyden, Fletcher, Goldfarb and Shanno, damped so that the result stays positive.

    Along the step, at least a tenth of the curvature is kept.
    """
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
