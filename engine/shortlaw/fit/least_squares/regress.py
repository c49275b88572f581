"""The kernels of the formula search: damped least squares, and what a further term would explain."""

import math

import numpy as np

from shortlaw.fit.least_squares.losses import Goal, linearised
from shortlaw.fit.least_squares.passes import PARAMETER, backward, forward
from shortlaw.machine.fast.algebra import dot, substitute_back
from shortlaw.machine.fast.jit import allocating, kernel
from shortlaw.machine.fast.layout import Floats, Integers

WORK_A_STEP = 0.0005
_MOST_STEPS = 30
_TOLERANCE = 0.03
"""In nats. A fit ends once a step gains no more."""
_STEPS_FORESEEN = 12
"""A fit is given up if so many more steps like the last would not be enough."""


@allocating
def _factored(slopes: Floats, places: Integers, damping: float) -> tuple[Floats, Floats]:
    """Cholesky's root of the normal equations, once each column is scaled to length 1; and those lengths."""
    root, lengths = np.zeros((len(places), len(places))), np.empty(len(places))
    for i in range(len(places)):
        lengths[i] = math.sqrt(dot(slopes[places[i]], slopes[places[i]])) + 1e-300
        for j in range(i):
            cosine = dot(slopes[places[i]], slopes[places[j]]) / lengths[i] / lengths[j]
            root[i, j] = (cosine - dot(root[i], root[j])) / root[j, j]
        root[i, i] = math.sqrt(max(1 - dot(root[i], root[i]), 0.0) + damping)
    return root, lengths


@allocating
def _step(code: Floats, slopes: Floats, places: Integers, z: Floats, damping: float) -> float:
    """Moves these parameters by damped least squares, and returns the nats that this should gain."""
    (root, lengths), step = _factored(slopes, places, damping), np.zeros(len(places))
    for i in range(len(places)):
        step[i] = (dot(slopes[places[i]], z) / lengths[i] - dot(root[i], step)) / root[i, i]
    expected = dot(step, step) / 2
    substitute_back(root, step)
    for i in range(len(places)):
        code[places[i], 1] += step[i] / lengths[i]
    return expected


@allocating
def _fit(
    code: Floats, goal: Goal, roots: Floats, hopeless: float, room: Floats, errors: Floats
) -> tuple[float, int]:
    """Step 0 solves for the linear constants, which also mends a start of the wrong sign or size."""
    is_ratio, _, columns, y, linear_weights = goal
    values, slopes, z, w = room[0], room[1], room[2, 0], room[2, 1]
    f, moves = values[len(code) - 1], np.zeros(len(code), np.int64)
    places = np.array([k for k in range(len(code)) if code[k, 0] == PARAMETER], np.int64)
    linear = np.array([k for k in places if code[k, 2]], np.int64)
    work, loss_work = forward(code, columns, values, moves, True), 8 if is_ratio else 4
    nats = linearised(goal, roots, f, z, w)
    gain, damping, kept = math.inf, 1e-9, np.empty(len(code))
    for count in range(0 if len(linear) else 1, _MOST_STEPS if len(places) else 0):
        if count == 0:
            for i in range(len(f)):
                w[i] = linear_weights[i] * roots[i]
            for i in range(len(f)):
                miss = w[i] * (y[i] - f[i])
                z[i] = miss if w[i] else 0.0
        elif nats == math.inf:
            break
        backward(code, values, slopes, moves, w)
        before, aim = nats, z.copy()
        for k in places:
            kept[k] = code[k, 1]
        for _ in range(7 if count else 1):
            expected = _step(code, slopes, places if count else linear, aim, damping if count else 1e-13)
            is_worth_trying = count == 0 or expected > _TOLERANCE / 3
            if is_worth_trying:
                work += 2 * forward(code, columns, values, moves, False) + loss_work + len(places) ** 2 // 4
                nats = min(linearised(goal, roots, f, z, w), before)
            if nats < before:
                break
            for k in places:
                code[k, 1] = kept[k]
            if not is_worth_trying:
                break
            damping = max(damping * 12, 1e-5) if count else damping
        if count == 0 and not nats < before:
            work += forward(code, columns, values, moves, False) + loss_work
            linearised(goal, roots, f, z, w)
        elif count:
            gain, damping = before - nats, max(damping / 20, 1e-14)
            if not gain > _TOLERANCE or (count > 2 and nats - _STEPS_FORESEEN * gain > hopeless):
                break
    if len(places) and nats < math.inf:
        if gain == math.inf:
            backward(code, values, slopes, moves, w)
        _standard_errors(slopes, places, errors)
    return nats, work * len(f)


@allocating
def _standard_errors(slopes: Floats, places: Integers, errors: Floats) -> None:
    """For each parameter: with the later ones held still, and with all others free."""
    (root, lengths), column = _factored(slopes, places, 1e-14), np.empty(len(places))
    for j in range(len(places)):
        for i in range(len(places)):
            column[i] = 0.0
        for i in range(j, len(places)):
            column[i] = ((i == j) - dot(root[i], column)) / root[i, i]
        errors[places[j], 0] = 1 / root[j, j] / lengths[j]
        errors[places[j], 1] = math.sqrt(dot(column, column)) / lengths[j]


@allocating
def _roots(counts: Floats) -> Floats:
    roots = np.empty(len(counts))
    for i in range(len(counts)):
        roots[i] = math.sqrt(counts[i])
    return roots


@kernel
def fit_all(
    code: Floats,
    starts: Integers,
    firsts: Integers,
    prices: Floats,
    bar: float,
    goal: Goal,
    counts: Floats,
) -> tuple[Floats, Floats, int]:
    """Fits each formula in place, on the rows from its first on. Returns the nats, the errors and the work.

    A fit is given up once its nats plus its price are unlikely to get below `bar`.
    """
    longest = 2
    for k in range(len(firsts)):
        longest = max(longest, starts[k + 1] - starts[k])
    room, own = np.zeros((3, longest, len(counts))), np.empty(len(counts))
    roots = _roots(counts)
    nats, errors, work = np.empty(len(firsts)), np.zeros((len(code), 2)), 0
    for k in range(len(firsts)):
        for i in range(len(counts)):
            own[i] = roots[i] if i >= firsts[k] else 0.0
        start, end = starts[k], starts[k + 1]
        nats[k], steps = _fit(code[start:end], goal, own, bar - prices[k], room, errors[start:end])
        work += steps
    return nats, errors, work


@kernel
def examine(code: Floats, goal: Goal, counts: Floats, with_slopes: bool) -> tuple[Floats, Floats, Floats]:
    """Each instruction's values, the weighted slope of the result in each, and the weighted residuals."""
    values, slopes = np.zeros((len(code), len(counts))), np.zeros((len(code), len(counts)))
    z, w, moves = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(code), np.int64)
    forward(code, goal[2], values, moves, True)
    if with_slopes:
        linearised(goal, _roots(counts), values[len(code) - 1], z, w)
        backward(code, values, slopes, np.ones(len(code), np.int64), w)
    return values, slopes, z


@kernel
def explained(library: Floats, multiplier: Floats, z: Floats, basis: Floats) -> Floats:
    """For each g in the library: how much of z's squared length multiplier * g explains beyond the basis.

    The rows of the basis are orthonormal, and z is orthogonal to them.
    """
    shares, column = np.zeros(len(library)), np.empty(len(z))
    for g in range(len(library)):
        for i in range(len(z)):
            column[i] = multiplier[i] * library[g, i]
        whole = left = dot(column, column)
        for k in range(len(basis)):
            left -= dot(column, basis[k]) ** 2
        if left > 1e-13 * whole:
            shares[g] = dot(column, z) ** 2 / left
    return shares
