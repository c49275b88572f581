"""Samples of any size, drawn as a count for each cell."""

import numpy as np

from shortlaw.api.programs import Law, ProgramLike
from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.machine.fast.layout import Floats


def cell_masses(program: ProgramLike, resolution: float = 1) -> tuple[Floats, Floats]:
    """The cells that hold all but a negligible share of a law, and the mass of each."""
    law = Law(program)
    first, last = round(law.ppf(1e-15) / resolution), round(law.isf(1e-15) / resolution)
    values = np.asarray(np.arange(first, last + 1) * resolution)
    return values, law.cell_probability(values, resolution)


def sample(
    cells: tuple[Floats, Floats], n: int, rng: np.random.Generator, resolution: float = 1
) -> Observations:
    """n draws from these cells. A billion of them cost no more than ten."""
    values, masses = cells
    return observe(values, counts=rng.multinomial(n, masses / masses.sum()), resolution=resolution)


def coin(heads: int, n: int) -> Observations:
    return observe([0, 1], counts=[n - heads, heads])
