"""Draws values from a program."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.rows import Input
from shortlaw.errors import ProgramError
from shortlaw.language.needs import input_count, needs_context
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.sampling.sampler import Sampler
from shortlaw.machine.sampling.sequences import sequence
from shortlaw.machine.sampling.texts import texts

__all__ = ["draw", "lines"]

_CHUNK = 1 << 16
"""So many values are drawn at a time. What a seed gives depends on it."""


def draw(program: Term, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Independent draws, each as its nearest float. Raises ProgramError if the program cannot give them."""
    return Sampler(program, rng).draw(size, lambda batch, _: batch.floats())


def lines(
    program: Term,
    size: int,
    seed: int | np.random.Generator | None,
    resolution: Fraction | None,
    symbols: int | None = None,
    inputs: Sequence[Input] = (),
    start: Sequence[Fraction] = (),
    only_symbols: bool = False,
) -> Iterator[str]:
    """Draws as text, with no line ends. With a resolution, each is the centre of its cell.

    `symbols` is the size of the alphabet, and `start` holds values that take the place of the first draws.
    With `only_symbols` and an alphabet, each law is made a law over it.
    """
    if input_count(program) > len(inputs):
        raise ProgramError("The program reads inputs. Give their values, one row for each draw.")
    if needs_context(program) or symbols or start:
        context = Context(symbols, rational(resolution or Fraction(0)), inputs)
        yield from sequence(
            program, context, size, np.random.default_rng(seed), resolution, start, only_symbols
        )
        return
    sampler = Sampler(program, np.random.default_rng(seed))
    for done in range(0, max(size, 1), _CHUNK):
        yield from sampler.draw(min(_CHUNK, size - done), lambda batch, maps: texts(batch, maps, resolution))
