"""Two programs on one data set."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from shortlaw.api.programs import ProgramLike
from shortlaw.api.scores import Score, bits_text
from shortlaw.api.scoring import score
from shortlaw.api.wording import data_text, paragraph
from shortlaw.data.values import observe
from shortlaw.information.hypotheses import error_bound
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status

_MOST_BITS = 1000
"""Evidence is cut here for a bound, which so stays above 0 in a float."""
_TELLING = 0.05
"""The verdict rules a law out if its bound is below this, the usual level of a test."""


@dataclass(frozen=True, repr=False)
class Comparison:
    """Which program is shorter with the data, and whether the data rules out the other as the true law.

    The bounds are from Barron's Theorem 3.1. Where neither program wins, they and the evidence are None.
    """

    first: Score
    second: Score

    @property
    def difference_bits(self) -> float | None:
        """The second total less the first. Infinite if one program is impossible; None if it is unknown."""
        if self.first.total_bits is not None and self.second.total_bits is not None:
            return self.second.total_bits - self.first.total_bits
        if {self.first.status, self.second.status} != {Status.OK, Status.IMPOSSIBLE}:
            return None
        return math.inf if self.first.status is Status.OK else -math.inf

    @property
    def winner(self) -> Score | None:
        if not self.difference_bits:
            return None
        return self.first if self.difference_bits > 0 else self.second

    @property
    def loser(self) -> Score | None:
        return self.winner and (self.second if self.winner is self.first else self.first)

    @property
    def evidence_bits(self) -> float | None:
        """The loser's data bits less the winner's total. A true law owes nothing for its own program."""
        if self.winner is None or self.loser is None:
            return None
        if self.loser.exact_data_bits is None:
            return math.inf
        saved = self.loser.exact_data_bits - (self.winner.total_bits or 0)
        return float(min(max(saved, Fraction(-1e308)), Fraction(1e308)))

    @property
    def error_bound(self) -> float | None:
        """If the loser were true, the most that the chance could be of any program beating it by so much.

        It holds however the winner was found, even by a search on this data.
        """
        return self._bound(0)

    @property
    def error_bound_if_fixed(self) -> float | None:
        """The same for a winner that was fixed before the data was seen, and so need not be described."""
        return self._bound(self.winner.program_bits if self.winner else 0)

    def _bound(self, unpaid: int) -> float | None:
        if (bits := self.evidence_bits) is None:
            return None
        return error_bound(bits if bits == math.inf else min(bits + unpaid, _MOST_BITS))

    def to_json(self) -> dict[str, Any]:
        def finite(bits: float | None) -> float | None:
            return None if bits in (math.inf, -math.inf) else bits

        return {
            "first": self.first.to_json(),
            "second": self.second.to_json(),
            "winner": self.winner and ("first" if self.winner is self.first else "second"),
            "difference_bits": finite(self.difference_bits),
            "evidence_bits": finite(self.evidence_bits),
            "error_bound": self.error_bound,
            "error_bound_if_fixed": self.error_bound_if_fixed,
        }

    def __repr__(self) -> str:
        return f"<Comparison of {self.first.program} with {self.second.program}: {self.difference_bits} bits>"

    def __str__(self) -> str:
        scores = [
            f"{paragraph(str(one.program), '    ')}\n{paragraph('  ' + bits_text(one), '    ')}"
            for one in (self.first, self.second)
        ]
        return "\n".join(
            [*scores, "", paragraph(self._verdict(), "  "), paragraph(data_text(self.first.data), "  ")]
        )

    def _verdict(self) -> str:
        if self.difference_bits is None:
            return "There is no verdict without a score."
        if self.error_bound is None or self.error_bound_if_fixed is None:
            return "The totals are equal."
        winner, loser = ("first", "second") if self.winner is self.first else ("second", "first")
        if self.evidence_bits == math.inf:
            return f"The {winner} wins: the {loser} could not have made this data."
        gap = abs(self.difference_bits)
        text = f"The {winner} is shorter by {gap:,} bit{'s' * (gap != 1)}."
        if self.error_bound_if_fixed > _TELLING:
            return f"{text} That does not rule out the {loser} as the true law."
        fixed = f"at most {self.error_bound_if_fixed:.2g}"
        if self.error_bound > _TELLING:
            return (
                f"{text} If the {winner} was fixed before the data was seen, a true {loser} would lose so "
                f"badly with a chance of {fixed}. If not, the {loser} is not ruled out."
            )
        return (
            f"{text} If the {loser} were the true law, the chance of so bad a loss would be at most "
            f"{self.error_bound:.2g}, or {fixed} if the {winner} was fixed before the data was seen."
        )


def compare(
    first: ProgramLike, second: ProgramLike, values: Any, *, steps: int = DEFAULT_STEPS, **data_options: Any
) -> Comparison:
    """Score two programs on the same data. The arguments are as for `score`."""
    data = observe(values, **data_options)
    return Comparison(score(first, data, steps=steps), score(second, data, steps=steps))
