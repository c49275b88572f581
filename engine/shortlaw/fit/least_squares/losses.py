"""The loss under which formulas are fitted: squares of the errors, or of the logs of the ratios."""

import math

from shortlaw.fit.least_squares.elementary import logs
from shortlaw.machine.fast.algebra import dot
from shortlaw.machine.fast.jit import compiled
from shortlaw.machine.fast.layout import Floats

Goal = tuple[bool, float, Floats, Floats, Floats]
"""Whether errors are ratios; the least variance; the variables by row; and each row's y and precision."""


@compiled
def linearised(goal: Goal, roots: Floats, f: Floats, z: Floats, w: Floats) -> float:
    """The nats, up to a constant. Near f, moving it by d costs half the sum of (z - w d)^2 more or less.

    `roots` are those of the rows' counts. A row whose count is 0 may hold anything.
    """
    is_ratio, least, _, y, precisions = goal
    if is_ratio:
        for i in range(len(f)):
            z[i], w[i] = y[i] / f[i], 1 / f[i]
        logs(z, z)
    else:
        for i in range(len(f)):
            z[i] = (y[i] - f[i]) * precisions[i]
        for i in range(len(f)):
            w[i] = precisions[i]
    _weigh(z, roots, 1.0)
    n, squares = dot(roots, roots), dot(z, z)
    variance = max(squares / n, least)
    precision = 1 / math.sqrt(variance)
    _weigh(w, roots, precision)
    for i in range(len(f)):
        z[i] *= precision
    return n / 2 * math.log(variance) if squares < math.inf else math.inf


@compiled
def _weigh(column: Floats, roots: Floats, factor: float) -> None:
    for i in range(len(column)):
        weighted = column[i] * roots[i] * factor
        column[i] = weighted if roots[i] else 0.0
