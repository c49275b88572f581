"""How fast chances of error fall, in the limit and at a given n (Csiszár and Shields, chapter 2)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.indexes import check_indexes
from shortlaw.information.arguments import Floats, alike, between, distribution, finite, whole_from
from shortlaw.information.measures import divergence
from shortlaw.information.projections import i_projection
from shortlaw.information.types import all_types, type_class_bits


def _tail(p: ArrayLike, values: ArrayLike, threshold: float) -> tuple[Floats, Floats]:
    """The law on its support, and by how much each value there passes the threshold."""
    law, scores = distribution("p", p, 1), finite("values", values)
    alike(p=law, values=scores)
    check_indexes({"`p`": p, "`values`": values})
    return law[law > 0], scores[law > 0] - between(-math.inf, math.inf, "threshold", threshold)


def sanov_exponent(p: ArrayLike, values: ArrayLike, threshold: float) -> float:
    """The least D(Q || P) among the Q under which `values` has at least this mean (Example 2.1).

    By Theorem 2.1, n draws from P have such a mean with a chance near 2^(-n exponent).
    """
    law, excess = _tail(p, values, threshold)
    if excess.max() < 0:
        return math.inf
    return 0.0 if law @ excess >= 0 else max(i_projection(law, excess, 0.0).bits, 0.0)


def sanov_bits(p: ArrayLike, values: ArrayLike, threshold: float, n: int) -> float:
    """-log2 of that chance itself, summed over the types as in the proof of Theorem 2.1."""
    law, excess = _tail(p, values, threshold)
    types = all_types(whole_from(1, "n", n), len(law))
    # A mean that equals the threshold counts, though floats may put it just below.
    inside = types[types @ excess >= -1e-12 * (types @ np.abs(excess))]
    return _bits_of_sum(type_class_bits(inside, law))


def stein_exponent(null: ArrayLike, alternative: ArrayLike) -> float:
    """D(null || alternative): the best exponent of the type 2 error, at any level (Theorems 2.2 and 2.3)."""
    return divergence(null, alternative)


def stein_bits(null: ArrayLike, alternative: ArrayLike, n: int, level: float = 0.05) -> float:
    """-log2 of the least type 2 error that a test of n draws has at this level: Theorem 2.2 before the limit.

    The test is Neyman and Pearson's, randomised on one type so that its type 1 error is exactly `level`.
    """
    first, second = distribution("null", null, 1), distribution("alternative", alternative, 1)
    alike(null=first, alternative=second)
    check_indexes({"`null`": null, "`alternative`": alternative})
    level, types = between(0, 1, "level", level), all_types(whole_from(1, "n", n), len(first))
    types = types[~types[:, first == 0].any(axis=1)]
    null_bits, other_bits = type_class_bits(types, first), type_class_bits(types, second)
    order = np.argsort(other_bits - null_bits)
    chances = np.exp2(-null_bits[order])
    # Reject the types that favour the alternative most, until the level is spent.
    spent = np.cumsum(chances)
    edge = min(int(np.searchsorted(spent, level, side="right")), len(spent) - 1)
    accepted = other_bits[order][edge:]
    accepted[0] -= math.log2((spent[edge] - level) / chances[edge])
    return _bits_of_sum(accepted)


def _bits_of_sum(bits: Floats) -> float:
    return max(0.0, -float(np.logaddexp2.reduce(-bits)))
