"""Adds up data bits in balls, and says when the sum is certified."""

import math
from fractions import Fraction

from flint import arb

from shortlaw.machine.exact.measure import Mass

GRID = 1 << 20
"""Data bits are reported in multiples of 1 / GRID."""
LARGEST_BOUND = 1e300
"""In bits. Bounds are floats, so a lower one stops here, and an upper one beyond it is infinite."""
_CERTAIN_WITHIN = 2.0**-30
"""A score is certified once its bounds agree to so many bits."""


class Impossible(Exception):
    """An observation has no mass."""


class TooDear(Exception):
    """The whole pass would take more work than was allowed."""


class BitSum:
    """For one precision. Each `add` says whether it is worth going on to the other observations."""

    def __init__(self, limit: float, hurry: bool, allowance: float = math.inf) -> None:
        self.limit, self.allowance = limit, allowance
        self.hurry = hurry
        """Whether to leave the other cells once one shows that this budget cannot certify the score."""
        self.undecided = False
        """Whether more precision could help."""
        self.least, self.most, self._log_two = arb(0), arb(0), arb(2).log()

    def add(self, mass: Mass, count: int) -> bool:
        cheapest = -(mass.high if mass.high > 0 else mass.high.abs_upper()).log() / self._log_two
        if mass.is_final and mass.low > 0:
            dearest = cheapest
        else:
            dearest = -mass.low.log() / self._log_two if mass.low > 0 else arb.pos_inf()
        self.least, self.most = self.least + count * cheapest.max(arb(0)), self.most + count * dearest
        if mass.is_final:
            self.undecided |= self._is_too_wide()
        elif self.hurry and not (dearest - cheapest) * count < _CERTAIN_WITHIN:
            return False
        return not self.least > self.limit

    def add_nats(self, nats: arb) -> bool:
        self.least, self.most = self.least + nats / self._log_two, self.most + nats / self._log_two
        self.undecided |= self._is_too_wide()
        return not self.least > self.limit

    def _is_too_wide(self) -> bool:
        return not self.most.is_finite() or self.most.rad() > _CERTAIN_WITHIN / 4

    @property
    def lower_bits(self) -> float:
        return _on_grid(self.least.lower(), -1) if self.least.is_finite() else 0.0

    @property
    def upper_bits(self) -> float:
        return _on_grid(self.most.upper(), 1) if self.most.is_finite() else math.inf

    def certified(self) -> Fraction | None:
        least, most = self.least, self.most
        if not most.is_finite():
            return None
        if not most.upper() - least.lower() < _CERTAIN_WITHIN:
            self.undecided |= self._is_too_wide()
            return None
        middle = (most.mid() + least.mid()) * GRID / 2
        return Fraction(int((middle + 0.5).mid().floor().unique_fmpz() or 0), GRID)


def _on_grid(bits: arb, direction: int) -> float:
    """Rounds a bound outwards, so that it also holds for the rounded score."""
    if not abs(bits) < LARGEST_BOUND:
        return LARGEST_BOUND if direction < 0 else math.inf
    rounded = math.floor if direction < 0 else math.ceil
    return max(0.0, rounded(math.nextafter(float(bits), direction * math.inf) * GRID) / GRID)
