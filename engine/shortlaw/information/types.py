"""The method of types (Csiszár and Shields, chapter 2)."""

import math
from collections.abc import Sequence


def type_bits(counts: Sequence[int]) -> float:
    """n H(type): the fewest bits that any law of independent draws can spend on these counts (Lemma 2.3)."""
    n = sum(counts)
    # log1p keeps the digits of a count that is nearly all of n.
    return math.fsum(count * math.log1p((n - count) / count) for count in counts if count) / math.log(2)
