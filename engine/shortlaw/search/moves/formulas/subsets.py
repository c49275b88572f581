"""The best two or three terms of a linear model, among all such sets.

Forward selection misses terms that only work together, as those of v t - g t^2 / 2 do.
"""

import math

import numpy as np

from shortlaw.machine.fast.algebra import dot
from shortlaw.machine.fast.jit import kernel
from shortlaw.machine.fast.layout import Floats, Integers

_DISTINCT = 1e-10
"""A column adds nothing if the others leave less than this of its square."""


@kernel
def best_subsets(columns: Floats, y: Floats, prices: Floats, core: int, first_third: int) -> Integers:
    """The best pair; then good triples, each of two of the first `core` columns and one more.

    Columns and y have length 1. A set's score is the log of what it leaves of y, plus its prices. The
    columns from `first_third` on may only come third, and the last two triples have one, with a weight of
    either sign. Beside one of the first `core` of those, the second may be any. -1 stands for no column.
    """
    count, best = len(columns), np.full((5, 3), -1)
    cosines, links, least = np.zeros((count, count)), np.zeros(count), np.full(5, math.inf)
    simple_end = min(first_third + core, count)
    for k in range(count):
        links[k] = dot(columns[k], y)
        for i in range(first_third if first_third <= k < simple_end else min(core, k)):
            cosines[i, k] = dot(columns[i], columns[k])
    odds = np.exp(prices)
    for i in range(core):
        for j in range(i + 1, first_third):
            room = 1 - cosines[i, j] ** 2
            if not room > _DISTINCT:
                continue
            along = (links[j] - cosines[i, j] * links[i]) / room
            left = max(1 - links[i] ** 2 - along**2 * room, 1e-15)
            if left * odds[i] * odds[j] < least[0]:
                least[0], best[0, 0], best[0, 1] = left * odds[i] * odds[j], i, j
            for k in range(j + 1 if j < core else first_third, count if j < core else simple_end):
                shared = cosines[j, k] - cosines[i, j] * cosines[i, k]
                own = 1 - cosines[i, k] ** 2 - shared**2 / room
                link = links[k] - cosines[i, k] * links[i] - shared * along
                score = max(left - link**2 / own, 1e-15) * odds[i] * odds[j] * odds[k]
                slot = (3 if link > 0 else 4) if k >= first_third else 1 if score < least[1] else 2
                if score < least[slot] and own > _DISTINCT:
                    least[slot], best[slot, 0], best[slot, 1], best[slot, 2] = score, i, j, k
    return best


@kernel
def best_pair(columns: Floats, y: Floats) -> tuple[int, int]:
    """The two columns whose product has the largest dot product with y, of either sign."""
    first, second, most, weighted = 0, 0, 0.0, np.empty(len(y))
    for i in range(len(columns)):
        for row in range(len(y)):
            weighted[row] = columns[i, row] * y[row]
        for j in range(i):
            link = dot(weighted, columns[j]) ** 2
            if link > most:
                first, second, most = j, i, link
    return first, second
