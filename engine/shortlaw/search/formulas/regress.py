"""The compiled loops of the formula search: values and derivatives on all rows at once, and damped fits.

A formula is a table of instructions (op, a, b, c), operands first. Nothing here is exact: it only proposes.
"""

import math

import numpy as np

from shortlaw.machine.fast.jit import allocating, compiled, kernel
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.formulas.elementary import exps, logs, sines, summing

VARIABLE, CONSTANT, PARAMETER, ADD, MULTIPLY, POWER, EXP, LOG, SIN, COS, ABS, LESS, EQUAL, SELECT = range(14)
"""A constant's value is its a. So is a parameter's, whose b is 1 if the formula is linear in it."""

SQUARES, RATIOS, STUDENT, POISSON, LOGIT, SCALE = range(6)
"""Losses. `aux` holds weights for SQUARES, trials for LOGIT, and for SCALE 0 where a row is censored."""

Problem = tuple[int, float, Floats, Floats, Floats, Floats]
"""The loss; its setting; the variables by row; and for each row y, `aux`, and a weight for linear steps.

The setting is the least variance, or for SCALE the power of y / f in the exponent.
"""
DEGREES = 3.0
_MOST_STEPS, _TOLERANCE = 30, 0.03


@summing
def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@compiled
def _power(x: Floats, y: Floats, p: float, out: Floats) -> None:
    """x to the y. If y is a constant, p is its value."""
    if p == 2 or p == 3:
        for i in range(len(x)):
            out[i] = x[i] * x[i] * (x[i] if p == 3 else 1.0)
    elif p == -1 or p == -2:
        for i in range(len(x)):
            out[i] = 1 / (x[i] * (x[i] if p == -2 else 1.0))
    elif abs(p) == 0.5:
        for i in range(len(x)):
            out[i] = math.sqrt(x[i]) if p > 0 else 1 / math.sqrt(x[i])
    elif p == np.rint(p):
        for i in range(len(x)):
            out[i] = math.pow(x[i], p)
    else:
        logs(x, out)
        for i in range(len(x)):
            out[i] *= y[i]
        exps(out, out)


@compiled
def _forward(code: Floats, columns: Floats, values: Floats, moves: Integers, is_first: bool) -> int:
    """Runs the instructions that a parameter moves, or at first all. Returns the work for one row."""
    work = 0
    for k in range(len(code)):
        op, out = int(code[k, 0]), values[k]
        a, b, c = (0, 0, 0) if op < ADD else (int(code[k, 1]), int(code[k, 2]), int(code[k, 3]))
        if is_first:
            moves[k] = op == PARAMETER or (op >= ADD and (moves[a] or moves[b] or moves[c]))
        elif not moves[k]:
            continue
        x, y, work = values[a], values[b], work + (5 if POWER <= op <= COS else 1)
        if op == VARIABLE:
            x = columns[int(code[k, 1])]
            for i in range(len(out)):
                out[i] = x[i]
        elif op <= PARAMETER:
            for i in range(len(out)):
                out[i] = code[k, 1]
        elif op == ADD:
            for i in range(len(out)):
                out[i] = x[i] + y[i]
        elif op == MULTIPLY:
            for i in range(len(out)):
                out[i] = x[i] * y[i]
        elif op == POWER:
            _power(x, y, code[b, 1] if code[b, 0] == CONSTANT else math.nan, out)
        elif op == EXP:
            exps(x, out)
        elif op == LOG:
            logs(x, out)
        elif op <= COS:
            sines(x, 1.0 * (op == COS), out)
        else:
            for i in range(len(out)):
                holds = x[i] < y[i] if op == LESS else x[i] == y[i]
                out[i] = (
                    abs(x[i])
                    if op == ABS
                    else 1.0 * holds
                    if op != SELECT
                    else y[i]
                    if x[i]
                    else values[c, i]
                )
    return work


@compiled
def _backward(code: Floats, values: Floats, slopes: Floats, moves: Integers, weights: Floats) -> None:
    """How much the weighted result moves with each instruction's value. A formula is a tree."""
    for i in range(len(weights)):
        slopes[len(code) - 1, i] = weights[i]
    for k in range(len(code) - 1, -1, -1):
        op = int(code[k, 0])
        if op < ADD or not moves[k]:
            continue
        a, b, c = int(code[k, 1]), int(code[k, 2]), int(code[k, 3])
        own, x, y, left, right = slopes[k], values[a], values[b], slopes[a], slopes[b]
        if op == ADD:
            for i in range(len(own)):
                left[i] = right[i] = own[i]
        elif op == MULTIPLY:
            for i in range(len(own)):
                left[i], right[i] = own[i] * y[i], own[i] * x[i]
        elif op == POWER:
            for i in range(len(own)):
                left[i] = own[i] * y[i] * values[k, i] / x[i] if x[i] else 0.0
            if code[b, 0] != CONSTANT:
                logs(x, right)
                for i in range(len(own)):
                    right[i] = own[i] * values[k, i] * right[i] if x[i] > 0 else 0.0
        elif op == SELECT:
            for i in range(len(own)):
                left[i], right[i], slopes[c, i] = 0.0, own[i] * x[i], own[i] * (1 - x[i])
        elif op <= LOG:
            for i in range(len(own)):
                left[i] = own[i] and (own[i] * values[k, i] if op == EXP else own[i] / x[i])
        elif op <= COS:
            sines(x, 1.0 + (op == COS), left)
            for i in range(len(own)):
                left[i] *= own[i]
        else:
            for i in range(len(own)):
                right[i] = left[i] = own[i] * math.copysign(1.0, x[i]) if op == ABS else 0.0


@compiled
def _linearised(problem: Problem, counts: Floats, f: Floats, z: Floats, w: Floats) -> float:
    """The nats, up to a constant. Near f, moving it by d costs half the sum of (z - w d)^2 more or less."""
    loss, setting, _, y, aux, _ = problem
    n, nats, variance = 0.0, 0.0, 1.0
    for i in range(len(f)):
        n += counts[i]
        z[i], w[i] = (y[i] - f[i]) * aux[i], aux[i]
    if loss == RATIOS:
        for i in range(len(f)):
            z[i], w[i] = y[i] / f[i], 1 / f[i]
        logs(z, z)
    if loss <= STUDENT:
        for i in range(len(f)):
            nats += counts[i] * z[i] * z[i] if counts[i] else 0.0
        variance = max(nats / n, setting)
        nats = n / 2 * math.log(variance) if nats < math.inf else math.inf
        if loss == STUDENT:
            variance, nats = _student(counts, n, z, w, setting)
    else:
        for i in range(len(f)):
            cost, z[i], w[i] = _row_loss(loss, setting, y[i], aux[i], f[i])
            nats += counts[i] * cost if counts[i] else 0.0
        if loss == POISSON and nats > n / 2:
            # Counts that are too spread out for a Poisson law pay for a dispersion.
            variance = 2 * nats / n
            nats = n / 2 * (math.log(variance) + 1)
    precision = 1 / variance
    for i in range(len(f)):
        root = math.sqrt(counts[i] * precision)
        z[i], w[i] = (z[i] * root, w[i] * root) if root else (0.0, 0.0)
    return nats if abs(nats) < math.inf else math.inf


@compiled
def _student(counts: Floats, n: float, z: Floats, w: Floats, least: float) -> tuple[float, float]:
    variance, nats = 0.0, 0.0
    for i in range(len(z)):
        variance += counts[i] * math.log(z[i] * z[i] + least) if counts[i] else 0.0
    variance = 2 * math.exp(variance / n)
    for _ in range(4):
        total = 0.0
        for i in range(len(z)):
            total += counts[i] * z[i] * z[i] / (DEGREES + z[i] * z[i] / variance) if counts[i] else 0.0
        variance = max(total * (DEGREES + 1) / n, least)
    for i in range(len(z)):
        size = 1 + z[i] * z[i] / variance / DEGREES
        nats += counts[i] * math.log(size) if counts[i] else 0.0
        w[i] = math.sqrt((1 + 1 / DEGREES) / size)
        z[i] *= w[i]
    return variance, nats * (DEGREES + 1) / 2 + n / 2 * math.log(variance)


@compiled
def _row_loss(loss: int, power: float, y: float, aux: float, f: float) -> tuple[float, float, float]:
    if loss == POISSON:
        weight = 1 / math.sqrt(max(f, 1e-3)) if f >= 0 else math.nan
        return f - y + (y * math.log(y / f) if y else 0.0) + 0 * weight, (y - f) * weight, weight
    if loss == LOGIT:
        p = 1 / (1 + math.exp(-f))
        weight = math.sqrt(aux * p * (1 - p) + 1e-6)
        return aux * (max(f, 0.0) + math.log1p(math.exp(-abs(f)))) - y * f, (y - aux * p) / weight, weight
    ratio = y / f if power == 1 else (y / f) ** 2
    return aux * math.log(f) + ratio / power, (ratio - aux) / math.sqrt(power), math.sqrt(power) / f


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
    for i in range(len(places) - 1, -1, -1):
        for j in range(i + 1, len(places)):
            step[i] -= root[j, i] * step[j]
        step[i] /= root[i, i]
        code[places[i], 1] += step[i] / lengths[i]
    return expected


@allocating
def _fit(
    code: Floats, problem: Problem, counts: Floats, hopeless: float, room: Floats, errors: Floats
) -> tuple[float, int]:
    values, slopes, z, w = room[0], room[1], room[2, 0], room[2, 1]
    columns, f, moves = problem[2], room[0, len(code) - 1], np.zeros(len(code), np.int64)
    places = np.array([k for k in range(len(code)) if code[k, 0] == PARAMETER], np.int64)
    linear = np.array([k for k in places if code[k, 2]], np.int64)
    work = _forward(code, columns, values, moves, True)
    nats, damping, each = (
        _linearised(problem, counts, f, z, w),
        1e-9,
        4 + (16 if problem[0] > RATIOS else 4 * problem[0]),
    )
    gain, kept = math.inf, np.empty(len(code))
    for count in range(0 if len(linear) and problem[5][0] else 1, _MOST_STEPS if len(places) else 0):
        if count == 0:
            # The closed form for the linear constants also mends a start of the wrong sign or size.
            for i in range(len(f)):
                w[i] = problem[5][i] * math.sqrt(counts[i])
                z[i] = w[i] and w[i] * (problem[3][i] - f[i])
        elif nats == math.inf:
            break
        _backward(code, values, slopes, moves, w)
        before, expected, aim = nats, 0.0, z.copy()
        for k in places:
            kept[k] = code[k, 1]
        for _ in range(7 if count else 1):
            expected = _step(code, slopes, places if count else linear, aim, damping if count else 1e-13)
            is_worth_trying = count == 0 or expected > _TOLERANCE / 3
            if is_worth_trying:
                work += 2 * _forward(code, columns, values, moves, False) + each + len(places) ** 2 // 4
                nats = min(_linearised(problem, counts, f, z, w), before)
            if nats < before:
                break
            for k in places:
                code[k, 1] = kept[k]
            if not is_worth_trying:
                break
            damping = max(damping * 12, 1e-5) if count else damping
        if count == 0 and not nats < before:
            work += _forward(code, columns, values, moves, False) + each
            _linearised(problem, counts, f, z, w)
        elif count:
            gain, damping = before - nats, max(damping / 20, 1e-14)
            if not gain > _TOLERANCE or (count > 2 and nats - 12 * gain > hopeless):
                break
    if len(places) and nats < math.inf:
        if gain == math.inf:
            _backward(code, values, slopes, moves, w)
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


@kernel
def fit_all(
    code: Floats,
    starts: Integers,
    firsts: Integers,
    prices: Floats,
    bar: float,
    problem: Problem,
    counts: Floats,
) -> tuple[Floats, Floats, int]:
    """Fits each formula in place, on the rows from its first on. Returns the nats, the errors and the work.

    A fit is given up once its nats plus its price are unlikely to get below `bar`.
    """
    room, own = np.zeros((3, max(np.diff(starts).max(), 2), len(counts))), counts.copy()
    nats, errors, work = np.empty(len(firsts)), np.zeros((len(code), 2)), 0
    for k in range(len(firsts)):
        for i in range(len(counts)):
            own[i] = counts[i] if i >= firsts[k] else 0.0
        start, end = starts[k], starts[k + 1]
        nats[k], steps = _fit(code[start:end], problem, own, bar - prices[k], room, errors[start:end])
        work += steps
    return nats, errors, work


@kernel
def examine(
    code: Floats, problem: Problem, counts: Floats, with_slopes: bool
) -> tuple[Floats, Floats, Floats]:
    """Each instruction's values, the weighted slope of the result in each, and the weighted residuals."""
    values, slopes = np.zeros((len(code), len(counts))), np.zeros((len(code), len(counts)))
    z, w, moves = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(code), np.int64)
    _forward(code, problem[2], values, moves, True)
    if with_slopes:
        _linearised(problem, counts, values[len(code) - 1], z, w)
        _backward(code, values, slopes, np.ones(len(code), np.int64), w)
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
