"""The task that screens sets of parents for one variable."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from shortlaw.search.joint.problem import TableProblem
from shortlaw.search.joint.screening import Parents, Screen, is_consecutive
from shortlaw.search.reports import Report

_SINGLES, _PAIRED = 10, 6
"""At first each model shortlists so many lone parents, and so many of the best are also rated in pairs."""
_FEW_CODES = 12
"""A numbered column with more values is rated even if no shortlist has it."""


@dataclass
class Screened(Report):
    estimates: dict[Parents, float] = field(default_factory=dict)
    """Only of the sets that beat their subsets."""


@dataclass(frozen=True)
class ScreenParents:
    variable: int
    parents: Parents = ()
    """Those that it has now."""
    allowed: Parents | None = None
    """What comes before it now. None at first, when there is no order."""
    rivals: tuple[Parents, ...] = ()
    """Sets that it would need if the order changed."""

    def __str__(self) -> str:
        return f"screening parents for variable {self.variable}"

    @np.errstate(all="ignore")
    def run(self, problem: TableProblem, _: None) -> Screened:
        screen = Screen(problem.screener, self.variable)
        if self.allowed is None:
            singles = sorted(
                screen.shortlist((), screen.others, _SINGLES), key=lambda one: screen.estimate([one])
            )
            for other in screen.others:  # Bins hide what follows from a code with many values.
                column = problem.variables[other]
                if len(column.cells) > _FEW_CODES and is_consecutive(column):
                    screen.estimate([other])
            for pair in combinations(singles[:_PAIRED], 2):
                screen.estimate(pair)
            screen.climb((), screen.others)
        else:
            best = screen.climb(self.parents, {*self.allowed})
            for added in screen.shortlist(best, screen.others):
                for dropped in (None, *best):
                    screen.estimate({*best, added} - {dropped})
            for rival in self.rivals:
                screen.estimate(set(rival) & set(screen.others))
        found = screen.estimates
        kept = {
            parents: bits
            for parents, bits in found.items()
            if not any(other <= bits and set(subset) < set(parents) for subset, other in found.items())
        }
        return Screened(work=screen.work, estimates=kept)
