"""How fast a tail thins out, in a form that maps can act on. It decides which moments exist."""

import math
from typing import NamedTuple

import numpy as np

_TIE = 1e-13
"""A power or a rate this close to the border of a moment counts as on it."""


class Decay(NamedTuple):
    """-log P(Y > y) grows like rate * g(y) ^ power, where g is exp applied `level` times.

    So level 0 holds the normal and the exponential, level -1 the lognormal and the power laws, and level -2
    the log-Cauchy. Y is the size of the value, or the reciprocal of its distance from a finite point.
    Of two decays, the smaller is the heavier tail.
    """

    level: float
    power: float
    rate: float

    def has_moment(self, order: int) -> bool:
        if self.level != -1:
            return self.level > -1
        return self.power > 1 if abs(self.power - 1) > _TIE else self.rate > order * (1 + _TIE)

    def scaled(self, factor: float) -> "Decay":
        """The decay of factor * Y."""
        if self.level == 0:
            return self._replace(rate=float(self.rate / np.float64(factor) ** self.power))
        return self._replace(power=self.power / factor) if self.level == 1 else self

    def shifted(self, by: float) -> "Decay":
        return self._replace(rate=float(self.rate * np.exp(-self.power * by))) if self.level == 1 else self

    def logged(self, times: int) -> "Decay":
        """The decay of log(Y), or of exp(Y) if `times` is -1."""
        return self._replace(level=self.level + times)

    def raised(self, exponent: float) -> "Decay":
        return self.logged(1).scaled(exponent).logged(-1)


BOUNDED = Decay(math.inf, 1.0, 1.0)
DOUBLE_EXPONENTIAL = Decay(1, 1.0, 1.0)


def power_law(index: float) -> Decay:
    return Decay(-1, 1.0, float(index))


def exponential(power: float = 1.0, rate: float = 1.0) -> Decay:
    return Decay(0, float(power), float(rate))
