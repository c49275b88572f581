"""Draws values from a program."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.terms import Term
from shortlaw.machine.sampling.sampler import Sampler
from shortlaw.machine.sampling.texts import texts

__all__ = ["draw", "lines"]

_CHUNK = 1 << 16


def draw(program: Term, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Independent draws, each as its nearest float. Raises ProgramError if the program cannot give them."""
    return Sampler(program, rng).draw(size, lambda batch, _: batch.floats())


def lines(program: Term, size: int, seed: int | None, resolution: Fraction | None) -> Iterator[str]:
    """Independent draws as text, with no line ends. With a resolution, each is the centre of its cell."""
    sampler = Sampler(program, np.random.default_rng(seed))
    for start in range(0, max(size, 1), _CHUNK):
        yield from sampler.draw(min(_CHUNK, size - start), lambda batch, maps: texts(batch, maps, resolution))
