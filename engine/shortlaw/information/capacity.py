"""Channel capacity, which is the minimax redundancy (Csiszár and Shields, chapter 7)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.information.arguments import Floats, between, distribution, whole_from
from shortlaw.information.iteration import Iteration, Steps, iterate
from shortlaw.information.measures import divergence_terms
from shortlaw.information.types import MAX_LISTED_COUNTS, all_types, type_class_bits

_TINY = 1e-300
"""It stands for the chance of an output that no input gives, whose log must be finite."""
_NEGLIGIBLE = 1e-100
"""Products of chances above this stay out of the subnormal numbers, which are slow."""


@dataclass(frozen=True, eq=False)
class Capacity(Iteration):
    """`solution` is the law of the input. The bounds hold whether or not it converged (Theorem 7.1)."""

    centroid: Floats
    """The law of the output. It tends to the I-centroid, the code with the least worst redundancy."""
    upper: float
    """The worst redundancy of `centroid`: the largest D(row || centroid)."""

    @property
    def lower(self) -> float:
        """The mutual information at `solution`, which is the history."""
        return self.bits


def channel_capacity(channel: ArrayLike, *, tolerance: float = 1e-9, max_steps: int = 100_000) -> Capacity:
    """The capacity of a channel with one law a row, and so the I-radius of those laws (Theorem 7.2).

    It runs Blahut and Arimoto's iteration until the bounds are within `tolerance`.
    """
    rows = distribution("channel", channel, 2, axis=1)
    entropies = -divergence_terms(rows, 1.0).sum(axis=1)

    def distances(inputs: Floats) -> Floats:
        return np.asarray(np.maximum(-entropies - rows @ np.log2(np.maximum(inputs @ rows, _TINY)), 0.0))

    def steps(inputs: Floats) -> Steps:
        while True:
            gaps = distances(inputs)
            yield inputs, float(inputs @ gaps), float(gaps.max() - inputs @ gaps)
            inputs = np.maximum(inputs * np.exp2(gaps - gaps.max()), _NEGLIGIBLE)
            inputs /= inputs.sum()

    run = iterate(steps(np.full(len(rows), 1 / len(rows))), tolerance, max_steps)
    upper = max(float(distances(run.solution).max()), run.bits)
    return Capacity(run.solution, run.converged, run.history, run.solution @ rows, upper)


def minimax_redundancy(
    laws: ArrayLike, n: int, *, tolerance: float = 1e-3, max_steps: int = 100_000
) -> Capacity:
    """The least worst expected redundancy (7.1) on n independent draws from one of these laws, one a row.

    The type is sufficient, so this is the capacity of the channel from law to type, and `centroid` is a law
    on `all_types`. For a grid of laws, `lower` also bounds the whole family that the grid is taken from.
    """
    rows = distribution("laws", laws, 2, axis=1)
    types = all_types(n, rows.shape[1])
    if len(rows) * len(types) > MAX_LISTED_COUNTS:
        raise InputError(f"{len(rows):,} laws and {len(types):,} types make too large a channel.")
    channel = np.exp2([-type_class_bits(types, law) for law in rows])
    return channel_capacity(
        np.where(channel > _NEGLIGIBLE, channel, 0.0), tolerance=tolerance, max_steps=max_steps
    )


def capacity_from_estimator(dimension: int, volume: float, squared_error: float) -> float:
    """Theorem 7.3: a lower bound on the capacity, if a parameter in a set of this volume can be estimated
    with at most this mean squared error. An error of c / n gives the (k / 2) log n of Theorem 7.4."""
    k, error = whole_from(1, "dimension", dimension), between(0, math.inf, "squared_error", squared_error)
    volume = between(0, math.inf, "volume", volume)
    return k / 2 * math.log2(k / (2 * math.pi * math.e * error)) + math.log2(volume)
