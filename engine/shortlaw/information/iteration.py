"""What every iterative method returns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from shortlaw.information.arguments import Floats, between, whole_from

Steps = Iterator[tuple[Floats, float, float]]
"""From the start on: the solution so far, the objective, and the error that the tolerance bounds."""


@dataclass(frozen=True, eq=False)
class Iteration:
    solution: Floats
    converged: bool
    """Whether the tolerance was met. If not, `solution` is the last iterate."""
    history: Floats
    """The objective in bits, at the start and after each step. It moves one way only."""

    @property
    def bits(self) -> float:
        """The objective at the solution."""
        return float(self.history[-1])

    @property
    def steps(self) -> int:
        return len(self.history) - 1


def iterate(steps: Steps, tolerance: float, max_steps: int) -> Iteration:
    between(0, math.inf, "tolerance", tolerance, ends_allowed=True)
    history = []
    for solution, bits, error in islice(steps, whole_from(0, "max_steps", max_steps) + 1):
        history.append(bits)
        if error <= tolerance:
            return Iteration(solution, True, np.array(history))
    return Iteration(solution, False, np.array(history))
