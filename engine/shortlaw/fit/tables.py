"""A weight for each cell. With many rows in few cells, or with labels, this can beat every family."""

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.fit.rewriting import with_factor
from shortlaw.fit.shorten import whole_option, whole_weights
from shortlaw.language.codec import length
from shortlaw.language.primitives import CATEGORICAL, SHIFT, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

_LONGEST = 2000
"""In cells. A table of labels has no limit."""
_ROWS_A_WEIGHT = 2
"""A table of numbers is tried only with so many observations for each of its cells."""
_FEW_ZEROS = 10
"""Fewer weights of 0 in front may be shorter than a shift."""


def counts_by_cell(data: Observations) -> Floats | None:
    """From the first occupied cell to the last. None where a table would be of no use."""
    size = data.cells[-1] - data.cells[0] + 1
    if data.censored or size < 2 or (not data.labels and size > min(_LONGEST, data.n // _ROWS_A_WEIGHT)):
        return None
    places = [cell - data.cells[0] for cell in data.cells]
    return np.bincount(places, np.array(data.counts, float)).astype(float)


def table_program(data: Observations, weights: list[int]) -> Term:
    """The weights are for the cells from the first occupied one on."""
    first, table = data.cells[0], CATEGORICAL(*map(literal, weights))
    if not first:
        return with_factor(data.resolution, table)
    ways = [] if data.labels else [SHIFT(literal(first), table)]
    if first > 0 and (first < _FEW_ZEROS or data.labels):
        ways.append(CATEGORICAL(*map(literal, [0] * first + weights)))
    return with_factor(data.resolution, min(ways, key=length))


def shortest_table(
    data: Observations, penalty: float, max_bits: int | None = None
) -> tuple[Term, float] | None:
    """A program and its data bits. Under a limit on length, the weights are as coarse as they must be."""
    counts, rated = counts_by_cell(data), []
    if counts is None:
        return None
    for weights in whole_weights(counts):
        values, repeats = np.unique(weights, return_counts=True)
        bits = sum(whole_option(int(value)).bits * int(n) for value, n in zip(values, repeats, strict=True))
        data_bits = float(-np.sum((counts * np.log2(np.array(weights) / sum(weights)))[counts > 0]))
        if max_bits is None or bits < max_bits:
            rated.append((penalty * bits + data_bits, data_bits, weights))
    for _, data_bits, weights in sorted(rated):
        program = table_program(data, weights)
        if max_bits is None or length(program) <= max_bits:
            return program, data_bits
    return None
