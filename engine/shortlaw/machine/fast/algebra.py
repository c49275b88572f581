"""Small pieces of linear algebra for compiled code. They call no BLAS, whose threads could change digits."""

from shortlaw.machine.fast.jit import compiled, summing
from shortlaw.machine.fast.layout import Floats


@summing
def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@compiled
def substitute_back(root: Floats, step: Floats) -> None:
    """Multiplies `step` by the inverse of the transpose of a lower triangular root."""
    for i in range(len(step) - 1, -1, -1):
        for j in range(i + 1, len(step)):
            step[i] -= root[j, i] * step[j]
        step[i] /= root[i, i]
