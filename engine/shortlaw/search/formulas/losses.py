"""The losses under which formulas are fitted, each as a weighted sum of squares near the present fit."""

import math

from shortlaw.machine.fast.algebra import dot
from shortlaw.machine.fast.jit import compiled
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas.elementary import logs

SQUARES, RATIOS, STUDENT, POISSON, LOGIT, SCALE = range(6)
"""Losses. `aux` holds weights for SQUARES, trials for LOGIT, and for SCALE 0 where a row is censored."""

Goal = tuple[int, float, Floats, Floats, Floats, Floats]
"""The loss; its setting; the variables by row; and for each row y, `aux`, and a weight for linear steps.

The setting is the least variance, or for SCALE the power of y / f in the exponent.
"""
_DEGREES = 3.0


@compiled
def linearised(goal: Goal, roots: Floats, f: Floats, z: Floats, w: Floats) -> float:
    """The nats, up to a constant. Near f, moving it by d costs half the sum of (z - w d)^2 more or less.

    `roots` are those of the rows' counts. A row whose count is 0 may hold anything.
    """
    loss, setting, _, y, aux, _ = goal
    n, nats, variance = dot(roots, roots), 0.0, 1.0
    if loss == RATIOS:
        for i in range(len(f)):
            z[i], w[i] = y[i] / f[i], 1 / f[i]
        logs(z, z)
    elif loss <= STUDENT:
        for i in range(len(f)):
            z[i] = (y[i] - f[i]) * aux[i]
        for i in range(len(f)):
            w[i] = aux[i]
    else:
        for i in range(len(f)):
            cost, z[i], w[i] = _row_loss(loss, setting, y[i], aux[i], f[i])
            nats += roots[i] * roots[i] * cost if roots[i] else 0.0
    if loss == STUDENT:
        variance, nats = _student(roots, n, z, w, setting)
    _weigh(z, roots, 1.0)
    if loss < STUDENT:
        squares = dot(z, z)
        variance = max(squares / n, setting)
        nats = n / 2 * math.log(variance) if squares < math.inf else math.inf
    elif loss == POISSON and nats > n / 2:
        # Counts that are too spread out for a Poisson law pay for a dispersion.
        variance = 2 * nats / n
        nats = n / 2 * (math.log(variance) + 1)
    precision = 1 / math.sqrt(variance)
    _weigh(w, roots, precision)
    for i in range(len(f)):
        z[i] *= precision
    return nats if abs(nats) < math.inf else math.inf


@compiled
def _weigh(column: Floats, roots: Floats, factor: float) -> None:
    for i in range(len(column)):
        weighted = column[i] * roots[i] * factor
        column[i] = weighted if roots[i] else 0.0


@compiled
def _student(roots: Floats, n: float, z: Floats, w: Floats, least: float) -> tuple[float, float]:
    variance, nats = 0.0, 0.0
    for i in range(len(z)):
        variance += roots[i] ** 2 * math.log(z[i] * z[i] + least) if roots[i] else 0.0
    variance = 2 * math.exp(variance / n)
    for _ in range(4):
        total = 0.0
        for i in range(len(z)):
            total += roots[i] ** 2 * z[i] * z[i] / (_DEGREES + z[i] * z[i] / variance) if roots[i] else 0.0
        variance = max(total * (_DEGREES + 1) / n, least)
    for i in range(len(z)):
        size = 1 + z[i] * z[i] / variance / _DEGREES
        nats += roots[i] ** 2 * math.log(size) if roots[i] else 0.0
        w[i] = math.sqrt((1 + 1 / _DEGREES) / size)
        z[i] *= w[i]
    return variance, nats * (_DEGREES + 1) / 2 + n / 2 * math.log(variance)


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
