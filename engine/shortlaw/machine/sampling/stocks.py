"""Single draws for the rows of a sequence, whose laws often recur."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from shortlaw.errors import ProgramError
from shortlaw.language.primitives import CATEGORICAL, EXACTLY
from shortlaw.language.terms import Term
from shortlaw.machine.sampling.sampler import Sampler
from shortlaw.machine.sampling.texts import texts

_MOST_STOCKS, _LARGEST_STOCK = 4096, 4096
"""They bound the memory: the laws that are kept, and the draws that are made ahead for one."""
_LONGEST_EXPONENT = 4
"""In digits. A draw becomes the past as an exact fraction, which a longer exponent would make vast."""


class DrawStock:
    """Draws from one law, made in ever larger batches since that law may come up again."""

    def __init__(self, law: Term, rng: np.random.Generator, resolution: Fraction | None) -> None:
        self.law, self.rng, self.resolution = law, rng, resolution
        self.sampler = Sampler(law, rng)
        self.size = 1
        self.left: list[str] = []

    def take(self) -> str:
        if not self.left:
            self.left, self.size = self._drawn(), min(2 * self.size, _LARGEST_STOCK)
        text = self.left.pop()
        if len(text.partition("e")[2].lstrip("+-")) > _LONGEST_EXPONENT:
            raise ProgramError(f"The program drew {text}, which is too extreme to go on from.")
        return text

    def _drawn(self) -> list[str]:
        values = [arg.value for arg in self.law.args]
        if self.resolution in (None, 1) and self.law.primitive is CATEGORICAL:
            total = sum(values)
            edges = np.cumsum([float(value / total) for value in values[:-1]])
            return list(map(str, edges.searchsorted(self.rng.random(self.size), side="right").tolist()))
        is_whole = self.law.primitive is EXACTLY and values[0].denominator == 1
        if self.resolution in (None, 1) and is_whole and 0 <= values[0] < 10**6:
            return [str(values[0])] * self.size
        return list(self.sampler.draw(self.size, lambda batch, maps: texts(batch, maps, self.resolution)))


class Stocks:
    """Given a number of labels, they hold draws of those alone, as whole numbers."""

    def __init__(self, rng: np.random.Generator, resolution: Fraction | None, labels: int | None) -> None:
        self.rng, self.resolution, self.labels = rng, Fraction(1) if labels else resolution, labels
        self._stocks: dict[Hashable, DrawStock] = {}
        self._labelled = lru_cache(_MOST_STOCKS)(self._over_labels)  # Many keys may give one law.

    def of(self, law: Term) -> DrawStock:
        return self.under(law, lambda: law)

    def under(self, key: Hashable, law: Callable[[], Term]) -> DrawStock:
        """The key decides the law, which is worked out only if the key is new."""
        if key not in self._stocks:
            if len(self._stocks) >= _MOST_STOCKS:
                self._stocks.clear()
            self._stocks[key] = DrawStock(self._labelled(law()), self.rng, self.resolution)
        return self._stocks[key]

    def _over_labels(self, law: Term) -> Term:
        if not self.labels or (law.primitive is CATEGORICAL and len(law.args) <= self.labels):
            return law
        from shortlaw.machine.frozen.labels import given_a_label

        return given_a_label(law, self.labels)
