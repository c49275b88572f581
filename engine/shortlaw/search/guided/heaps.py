"""Finds the steps on whose multiples the observations gather, as they do when people round."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.primitives import literal
from shortlaw.language.slots import SCALE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.constants import constant_term, table

_LONGEST_STEP, _MOST_HEAPS, _MOST_CELLS, _SHORTLIST = 15, 6, 1500, 60
_PRICE = 0.7
"""A step must save this share of its own bits to be worth a look."""
_MULTIPLES = [m * 10**k for k in range(13) for m in (2, 5, 10, 25)]


class Heap(NamedTuple):
    step: float
    term: Term


def on_lattice(x: Floats, width: float, step: float | Floats) -> NDArray[np.bool_]:
    """Whether the cell around x holds a multiple of the step."""
    lowest = x - width * (0.5 + 2.0**-20)
    return np.asarray(np.ceil(lowest / step) * step < lowest + width)


def find_heaps(x: Floats, counts: Floats, resolution: Fraction, spread: float) -> list[Heap]:
    """Greedily: each step must explain something within the classes that the earlier ones make."""
    width = float(resolution)
    if len(x) > _MOST_CELLS:
        # Drawn by count, so that crowded cells are not thinned out with the rest.
        marks = (np.arange(_MOST_CELLS) + 0.5) * counts.sum() / _MOST_CELLS
        places, hits = np.unique(np.searchsorted(np.cumsum(counts), marks), return_counts=True)
        x, counts = x[places], hits.astype(float)
    # A single spike lies on many lattices, and is evidence for none.
    counts = np.minimum(counts, np.sort(counts)[-min(3, len(counts))])
    steps, makers = _candidates(resolution, min(2 * spread or np.inf, (x[-1] - x[0]) / 2))
    observed = on_lattice(x, width, steps[:, None])
    share = np.einsum("ij,j->i", observed, counts) / counts.sum()
    # A lattice that happens to meet a peak is just as full one cell to either side.
    beside = (
        np.einsum("ij,j->i", on_lattice(x + side, width, steps[:, None]), counts) for side in (-width, width)
    )
    rates = np.maximum(width / steps, sum(beside) / 2 / counts.sum())
    first_gain = counts.sum() * _excess(share, rates) - _PRICE * np.array([bits for bits, _ in makers])
    shortlist = [
        place for place in np.argsort(-first_gain, kind="stable")[:_SHORTLIST] if first_gain[place] > 0
    ]
    # Cells with no regard to roundness, which show how the lattices overlap by chance.
    anywhere = x[len(x) // 2] + width * np.random.default_rng(0).integers(10**7, size=8192)
    lattices = {place: (observed[place], on_lattice(anywhere, width, steps[place])) for place in shortlist}
    classes = np.zeros(len(x), int), np.zeros(len(anywhere), int)
    heaps: list[Heap] = []
    while lattices and len(heaps) < _MOST_HEAPS:
        gains = {
            place: _gain(counts, classes, lattice, rates[place]) - _PRICE * makers[place][0]
            for place, lattice in lattices.items()
        }
        best = max(gains, key=gains.__getitem__)
        if gains[best] < 0:
            break
        seen, chance = lattices.pop(best)
        classes = 2 * classes[0] + seen, 2 * classes[1] + chance
        bits, maker = makers[best]
        heaps.append(
            Heap(steps[best], constant_term(SCALE, bits, maker) if isinstance(maker, int) else maker)
        )
    return heaps


def _candidates(resolution: Fraction, largest: float) -> tuple[Floats, list[tuple[int, int | Term]]]:
    """Short constants, and round multiples of the resolution: their values, and each one's bits and code."""
    found: dict[float, tuple[int, int | Term]] = {}
    for length in range(_LONGEST_STEP + 1):
        constants = table(SCALE, length)
        constants = constants.take(
            (constants.values > 1.4 * float(resolution)) & (constants.values <= largest)
        )
        for value, code in zip(constants.values.tolist(), constants.codes.tolist(), strict=True):
            found.setdefault(value, (length, code))
    for multiple in _MULTIPLES:
        if multiple * resolution <= largest:
            found.setdefault(float(multiple * resolution), (_LONGEST_STEP, literal(multiple * resolution)))
    return np.array(list(found)), list(found.values())


def _excess(share: Floats, chance: Floats) -> Floats:
    """In bits an observation."""
    rest = np.maximum(1 - share, 1e-300)
    return np.where(
        share > chance, share * np.log2(share / chance) + rest * np.log2(rest / (1 - chance)), 0.0
    )


def _gain(
    counts: Floats, classes: tuple[NDArray[np.int_], ...], lattice: tuple[NDArray[np.bool_], ...], rate: float
) -> float:
    size = 1 << _MOST_HEAPS
    total, on = np.bincount(classes[0], counts, size), np.bincount(classes[0], counts * lattice[0], size)
    chance = (np.bincount(classes[1], lattice[1], size) + rate) / (np.bincount(classes[1], None, size) + 1)
    return float(np.sum(total * _excess(on / np.maximum(total, 1), chance)))
