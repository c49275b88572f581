"""Observations, counted by cell."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import quoted
from shortlaw.data.rows import Input, Rows


@dataclass(frozen=True)
class Observations:
    """At resolution w, cell i is the interval [(i - 1/2) w, (i + 1/2) w)."""

    cells: tuple[int, ...]
    """The occupied cells, ascending. Python integers, so that no size loses a digit."""
    counts: tuple[int, ...]
    """How many observations fell in each cell; all positive."""
    resolution: Fraction = Fraction(1)
    labels: tuple[str, ...] | None = None
    """For a column of labels, the label that each of the cells 0, 1, ... stands for."""
    column: str | None = None
    dropped: int = 0
    """Observations left out because their value or an input was missing."""
    moved: int = 0
    """Observations that were not at the centre of their cell."""
    censored: tuple[int, ...] | None = None
    """Of each cell's count, how many mean only "in this cell or above". None if none do."""
    ordered: bool = False
    rows: Rows | None = field(default=None, compare=False, repr=False)
    """Always there for ordered data, for data with inputs, and for all that the readers return."""
    assumed: tuple[str, ...] = field(default=(), compare=False)
    """A sentence for each reading that the file left open, with the option that gives the other one."""
    skipped: int = field(default=0, compare=False)
    """Rows of the file that hold a value but were left out, such as a total. `assumed` names them."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.rows.inputs if self.rows else ()

    @property
    def has_context(self) -> bool:
        """Whether a program may give different laws to different rows."""
        return self.ordered or bool(self.inputs)

    @cached_property
    def n(self) -> int:
        return sum(self.counts)

    def events(self) -> Iterator[tuple[int, int, bool]]:
        """The place of an occupied cell, a positive count, and whether those observations are censored."""
        for place, count in enumerate(self.counts):
            censored = self.censored[place] if self.censored else 0
            yield from ((place, n, flag) for n, flag in ((count - censored, False), (censored, True)) if n)

    @property
    def resolution_text(self) -> str | None:
        """The resolution as a plain decimal, such as "0.001"; None for labels."""
        return None if self.labels is not None else decimal_text(self.resolution)

    def value_text(self, place: int) -> str:
        """The label or the value of the occupied cell at this place, safe to print."""
        if self.labels is not None:
            return quoted(self.labels[self.cells[place]])
        return decimal_text(self.cells[place] * self.resolution)
