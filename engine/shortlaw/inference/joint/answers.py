"""What a joint law says belongs in a gap, how odd it finds a row, and what rows it draws."""

import math
from typing import NamedTuple

import numpy as np

from shortlaw.inference.joint.conditionals import JointLaw
from shortlaw.inference.joint.particles import Particles, particles
from shortlaw.machine.fast.layout import Floats, Integers

_TRIMMED, _NEGLIGIBLE = 0.01, 0.05
"""The share cut from each end for a mean; and a weight, beside an even one, too small to use."""
_SUSPECT_BITS, _ODD_BITS = 5.0, 7.0
"""A line that costs so much more than usual is looked into. An odd cell costs so much more than it might."""
_SEARCHING_DRAWS = 32
"""The most particles a row, to find what an odd cell might have been."""
_IMPUTING_DRAWS = 48
"""The most particles a row, from which one is picked to fill its gaps."""
_MOST_REDRAWS = 8
"""A sampled number that is negative so many times, where the data never is, becomes 0."""


def filled(law: JointLaw, cells: Floats) -> Floats:
    found = cells.copy()
    rows = np.flatnonzero(np.isnan(cells[: len(law.fields)]).any(axis=0))
    for block in particles(law, cells[:, rows]):
        found[:, rows[block.rows]] = _central(law, block)
    return found


def _central(law: JointLaw, block: Particles) -> Floats:
    """The likeliest label, and the draw nearest the mean. Cells in an exact relation share one draw."""
    found, every = block.cells[:, :, 0].copy(), np.arange(len(block.rows))
    tied = {own for one in law.conditionals if one.is_exact for own in (one.variable, *one.parents)}
    weighty = block.weights * block.weights.shape[1] >= _NEGLIGIBLE
    # The shared draw is not among the least likely quarter, unless no other will do.
    shared = np.where(block.joint >= _weighted_quantile(block.joint, block.weights, 0.25)[:, None], 0.0, 1e6)
    for variable, (draws, scale) in enumerate(zip(block.cells, law.scales, strict=True)):
        if not (np.ptp(draws, axis=1) > 0).any():
            continue
        if scale.is_nominal:
            keys = every[:, None] * (int(scale.high) + 1) + draws.clip(0, scale.high).astype(np.int64)
            distances = -np.bincount(keys.ravel(), block.weights.ravel())[keys]
        else:
            ends = (
                _weighted_quantile(draws, block.weights, share)[:, None] for share in (_TRIMMED, 1 - _TRIMMED)
            )
            trimmed = draws.clip(*ends)
            gaps = np.abs(draws - np.sum(trimmed * block.weights, axis=1, keepdims=True))
            has_wrong_sign = (draws < 0) & (scale.low >= 0)
            distances = gaps / (np.ptp(trimmed, axis=1, keepdims=True) + 1) + 1e3 * has_wrong_sign
        distances = np.where(weighty, distances, math.inf)
        found[variable] = draws[every, distances.argmin(axis=1)]
        if variable in tied:
            shared = shared + distances
    found[list(tied)] = block.cells[list(tied)][:, every, shared.argmin(axis=1)]
    return found


def _weighted_quantile(values: Floats, weights: Floats, share: float) -> Floats:
    return np.asarray(np.quantile(values, share, axis=1, weights=weights, method="inverted_cdf"))


def imputed(law: JointLaw, cells: Floats, rng: np.random.Generator) -> Floats:
    """With one draw from the law of each row's unknown cells."""
    found, rows = cells.copy(), np.flatnonzero(np.isnan(cells).any(axis=0))
    for block in particles(law, cells[:, rows], _IMPUTING_DRAWS):
        picks = (block.weights.cumsum(axis=1)[:, :-1] < rng.random((len(block.rows), 1))).sum(axis=1)
        found[:, rows[block.rows]] = block.cells[:, np.arange(len(picks)), picks]
    return found


def log_masses(law: JointLaw, cells: Floats) -> Floats:
    """Of each row's known cells."""
    found = np.zeros(cells.shape[1])
    for block in particles(law, cells):
        found[block.rows] = block.evidence
    return found


class Oddities(NamedTuple):
    bits: Floats
    columns: Integers
    """By row, the column whose cell is odd; or -1."""
    savings: Floats
    """The bits that the likeliest value in that cell would save."""


def oddities(law: JointLaw, cells: Floats) -> Oddities:
    size, layout = cells.shape[1], law.layout
    logs, likeliest, tops = np.zeros(size), cells.copy(), np.zeros(size)
    for block in particles(law, cells):
        picks = np.arange(len(block.rows)), block.joint.argmax(axis=1)
        logs[block.rows], tops[block.rows] = block.evidence, block.joint[picks]
        likeliest[:, block.rows] = block.cells[:, *picks]
    is_suspect, columns, savings = np.zeros(cells.shape, bool), np.full(size, -1), np.zeros(size)
    with np.errstate(all="ignore"):
        for one in law.conditionals if size else ():
            bits = -law.log_masses(one, likeliest[list(one.parents)], likeliest[one.variable]) / math.log(2)
            is_suspect[[one.variable, *one.links]] |= bits > one.usual_bits + _SUSPECT_BITS
    variables, rows = np.nonzero(is_suspect & ~np.isnan(cells))
    blanked = likeliest[:, rows]
    blanked[variables, np.arange(len(rows))], blanked[layout.hidden] = math.nan, cells[layout.hidden, rows]
    gains = np.zeros(len(rows))
    for block in particles(law, blanked, _SEARCHING_DRAWS):
        gains[block.rows] = (block.joint.max(axis=1) - tops[rows[block.rows]]) / math.log(2)
    for place in np.argsort(gains, kind="stable")[np.sort(gains) >= _ODD_BITS].tolist():
        columns[rows[place]], savings[rows[place]] = layout.column(variables[place]), gains[place]
    return Oddities(-logs / math.log(2), columns, savings)


@np.errstate(all="ignore")
def sampled(law: JointLaw, size: int, rng: np.random.Generator) -> Floats:
    """By column. A number is drawn again if it is negative where the data never is. Gaps are made last."""
    cells, width = np.zeros((len(law.scales), size)), len(law.fields)
    for one in law.conditionals:
        rows, keeps_sign = np.arange(size), law.scales[one.variable].low >= 0 and not one.is_exact
        for _ in range(_MOST_REDRAWS):
            parents, shares = cells[list(one.parents)][:, rows], 1 - rng.random((2, len(rows)))
            cells[one.variable, rows] = law.draws(one, parents, shares * (1 - 1e-12), with_spares=False)
            if not len(rows := rows[(cells[one.variable, rows] < 0) & keeps_sign]):
                break
        cells[one.variable, rows] = 0.0
    return np.where(cells[width : 2 * width] > 0, math.nan, cells[:width])
