"""Draws from a program whose law changes from row to row. Each draw becomes the past of the next."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from shortlaw.data.decimals import decimal_text
from shortlaw.errors import ProgramError
from shortlaw.language.needs import input_count, learns, longest_lag
from shortlaw.language.primitives import CATEGORICAL, EXACTLY, TIME
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.freezing import Freezer
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.sampling.sampler import Sampler
from shortlaw.machine.sampling.texts import texts

_MOST_STOCKS, _LARGEST_STOCK = 4096, 4096
_LONGEST_EXPONENT = 4


class _Stock:
    """Draws from one law, made in ever larger batches since that law may come up again."""

    def __init__(self, law: Term, rng: np.random.Generator, resolution: Fraction | None) -> None:
        self.law, self.rng, self.resolution = law, rng, resolution
        self.sampler = Sampler(law, rng)
        self.size = 1
        self.left: list[str] = []

    def take(self) -> str:
        if not self.left:
            self.left, self.size = self._drawn(), min(2 * self.size, _LARGEST_STOCK)
        return self.left.pop()

    def _drawn(self) -> list[str]:
        values = [arg.value for arg in self.law.args]
        if self.resolution in (None, 1) and self.law.primitive is CATEGORICAL:
            total = sum(values)
            edges = np.cumsum([float(value / total) for value in values[:-1]])
            return list(map(str, edges.searchsorted(self.rng.random(self.size), side="right").tolist()))
        if self.resolution in (None, 1) and self.law.primitive is EXACTLY and values[0] in range(10**6):
            return [str(values[0])] * self.size
        return list(self.sampler.draw(self.size, lambda batch, maps: texts(batch, maps, self.resolution)))


def sequence(
    program: Term,
    context: Context,
    size: int,
    rng: np.random.Generator,
    resolution: Fraction | None,
    start: Sequence[Fraction] = (),
) -> Iterator[str]:
    """The next values as text. The first ones are those of `start`, in place of draws."""
    freezer, lag = Freezer(numbered(program), context), longest_lag(program)
    is_markov = lag is not None and not (learns(program) or input_count(program) or TIME() in program.walk())
    stocks: dict[object, _Stock] = {}
    recent: tuple[str, ...] = ()
    for row in range(size):
        key = recent if is_markov else freezer.law()
        if key not in stocks:
            if len(stocks) >= _MOST_STOCKS:
                stocks.clear()
            stocks[key] = _Stock(key if isinstance(key, Term) else freezer.law(), rng, resolution)
        text = decimal_text(start[row]) if row < len(start) else stocks[key].take()
        if len(text.partition("e")[2].lstrip("+-")) > _LONGEST_EXPONENT:
            raise ProgramError(f"Row {row + 1} is {text}, which is too extreme to go on from.")
        context.observe(rational(Fraction(text)), freezer.reached)
        recent = (*recent, text)[-lag:] if is_markov and lag else ()
        yield text
