"""Finds the steps on whose multiples the observations gather, as they do when people round."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.constants import constant_term, table
from shortlaw.language.primitives import ROUND, SHIFT, literal
from shortlaw.language.slots import SCALE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers

_MOST_GRIDS = 6
"""Each may double the number of bins, since a bin holds only cells that lie on the same lattices."""
_MOST_CELLS = 1500
"""Every step is tested on every cell, so a sample of this size stands for more."""
_LONGEST_STEP = 15
"""In bits."""
_SHORTLIST = 60
"""So many steps go on from the first screen."""
_MOST_OFFSETS = 1001
"""A lattice may be moved only if its step has fewer cells."""
_OFFSET_BITS = 25
"""About what a shift and its constant add."""
_LEAST_MOVED_SHARE = 0.7
"""The share of the observations that a moved lattice must hold, to count on its own."""
_SHARES = np.array([0.005, 0.03, 0.1, 0.3, 0.6, 0.95])
"""The weights at which a rounded copy is tried."""
_REFITTED, _EM_STEPS = 6, 25
"""So many of the best offers get their weights by so many steps of EM."""
_FINEST_STEP = 1.4
"""In cells. Most cells hold a multiple of a finer step, so it shows little."""
_PRICE = 0.7
"""A step must save this share of its own bits to be worth a look."""
_MULTIPLES = [m * 10**k for k in range(13) for m in (2, 5, 10, 25)]


class RoundingGrid(NamedTuple):
    step: float
    term: Term
    offset: Fraction = Fraction(0)
    """The lattice may miss 0, as the middles of classes do."""

    def holds(self, x: Floats, width: float) -> NDArray[np.bool_]:
        return on_lattice(x - float(self.offset), width, self.step)

    def rounded(self, law: Term) -> Term:
        return SHIFT(literal(self.offset), ROUND(law, self.term)) if self.offset else ROUND(law, self.term)


def on_lattice(x: Floats, width: float, step: float | Floats) -> NDArray[np.bool_]:
    """Whether the cell around x holds a multiple of the step."""
    lowest = x - width * (0.5 + 2.0**-20)
    return np.asarray(np.ceil(lowest / step) * step < lowest + width)


def has_fixed_digits(cells: Sequence[int]) -> bool:
    """Whether the values stop after as many significant digits in three decades or more, as under %.6g.

    Their steps then come from the number format, and say nothing about the law.
    """
    texts = [str(abs(cell)) for cell in cells[:: 1 + len(cells) // _MOST_CELLS]]
    digits = max(len(text.rstrip("0")) for text in texts)
    return digits >= 3 and len({len(text) for text in texts if len(text.rstrip("0")) == digits}) >= 3


def find_grids(x: Floats, counts: Floats, resolution: Fraction, spread: float) -> list[RoundingGrid]:
    """Greedily: each step must add something to a mixture of the earlier ones."""
    width = float(resolution)
    if len(x) > _MOST_CELLS:
        # Drawn by count, so that crowded cells are not thinned out with the rest.
        marks = (np.arange(_MOST_CELLS) + 0.5) * counts.sum() / _MOST_CELLS
        places, hits = np.unique(np.searchsorted(np.cumsum(counts), marks), return_counts=True)
        x, counts = x[places], hits.astype(float)
    # A single spike lies on many lattices, and is evidence for none.
    counts = np.minimum(counts, np.sort(counts)[-min(3, len(counts))])
    steps, makers = _candidates(resolution, min(2 * spread or np.inf, (x[-1] - x[0]) / 2))
    places, offsets = _offsets(x, counts, steps, width)
    steps, makers = steps[places], [makers[place] for place in places]
    prices = _PRICE * (np.array([bits for bits, _ in makers]) + _OFFSET_BITS * (offsets > 0))
    moved = x - width * offsets[:, None]
    observed = on_lattice(moved, width, steps[:, None])
    share = np.einsum("ij,j->i", observed, counts) / counts.sum()
    # A lattice that happens to meet a peak is just as full one cell to either side.
    beside = (
        np.einsum("ij,j->i", on_lattice(moved + side, width, steps[:, None]), counts)
        for side in (-width, width)
    )
    rates = np.maximum(width / steps, sum(beside) / 2 / counts.sum())
    first_gain = counts.sum() * _excess(share, rates) - prices
    # Some offset always meets a peak. So one counts only if it holds most of the data, or beside a heap.
    first_gain[(offsets > 0) & (share < _LEAST_MOVED_SHARE)] = 0.0
    shortlist = [
        int(place) for place in np.argsort(-first_gain, kind="stable")[:_SHORTLIST] if first_gain[place] > 0
    ]
    # For the smooth law and each rounded copy so far: by what factor it raises each cell's mass.
    factors, weights = np.ones((1, len(x))), np.ones(1)
    grids: list[RoundingGrid] = []
    while shortlist and len(grids) < _MOST_GRIDS:
        offers = observed[shortlist] / rates[shortlist, None]
        pick, gain, weights = _best_addition(factors, weights, offers, counts, prices[shortlist])
        if not gain > 0:
            break
        best, factors = shortlist.pop(pick), np.vstack([factors, offers[pick]])
        shortlist += np.flatnonzero((places == places[best]) & (offsets > offsets[best])).tolist()
        bits, maker = makers[best]
        term = constant_term(SCALE, bits, maker) if isinstance(maker, int) else maker
        grids.append(RoundingGrid(steps[best], term, int(offsets[best]) * resolution))
    return grids


def _best_addition(
    factors: Floats, weights: Floats, offers: Floats, counts: Floats, prices: Floats
) -> tuple[int, float, Floats]:
    """Which offer saves most bits beyond its price, how many, and the mixture's weights with it."""
    before = np.einsum("k,kc->c", weights, factors)
    mixed = np.log2(1 + _SHARES[:, None, None] * (offers / before - 1))
    gains, found = np.einsum("soc,c->so", mixed, counts) - prices, []
    for pick in np.argsort(-gains.max(axis=0), kind="stable")[:_REFITTED].tolist():
        share, rows = _SHARES[gains[:, pick].argmax()], np.vstack([factors, offers[pick]])
        refitted = np.r_[(1 - share) * weights, share]
        for _ in range(_EM_STEPS):
            blend = np.einsum("k,kc->c", refitted, rows)
            refitted *= np.einsum("kc,c->k", rows, counts / blend) / counts.sum()
        gain = np.sum(counts * np.log2(np.einsum("k,kc->c", refitted, rows) / before)) - prices[pick]
        found.append((pick, float(gain), refitted))
    return max(found, key=lambda one: one[1])


def _candidates(resolution: Fraction, largest: float) -> tuple[Floats, list[tuple[int, int | Term]]]:
    """Short constants, and round multiples of the resolution: their values, and each one's bits and code."""
    found: dict[float, tuple[int, int | Term]] = {}
    for length in range(_LONGEST_STEP + 1):
        constants = table(SCALE, length)
        is_in_range = (constants.values > _FINEST_STEP * float(resolution)) & (constants.values <= largest)
        constants = constants.take(is_in_range)
        for value, code in zip(constants.values.tolist(), constants.codes.tolist(), strict=True):
            found.setdefault(value, (length, code))
    for multiple in _MULTIPLES:
        if multiple * resolution <= largest:
            found.setdefault(float(multiple * resolution), (_LONGEST_STEP, literal(multiple * resolution)))
    return np.array(list(found)), list(found.values())


def _offsets(x: Floats, counts: Floats, steps: Floats, width: float) -> tuple[Integers, Integers]:
    """Places of steps, and offsets in cells: 0, and for a whole number of cells the fullest other one."""
    cells, sizes = np.rint(x / width), steps / width
    found = [(place, 0) for place in range(len(steps))]
    for place in np.flatnonzero((abs(sizes - np.rint(sizes)) < 1e-9) & (sizes < _MOST_OFFSETS)):
        totals = np.bincount((cells % np.rint(sizes[place])).astype(int), counts, 2)
        found.append((int(place), 1 + int(totals[1:].argmax())))
    places, offsets = np.array(found, np.int64).reshape(-1, 2).T
    return places, offsets


def _excess(share: Floats, chance: Floats) -> Floats:
    """In bits an observation."""
    rest = np.maximum(1 - share, 1e-300)
    return np.where(
        share > chance, share * np.log2(share / chance) + rest * np.log2(rest / (1 - chance)), 0.0
    )
