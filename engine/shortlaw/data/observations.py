"""Observations, counted by cell."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from shortlaw.data.columns import totals
from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import quoted
from shortlaw.data.rows import Input, Places, Rows
from shortlaw.data.timelines import Timeline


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
    """Observations left out because their value was missing."""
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
    timeline: Timeline | None = field(default=None, compare=False)
    """The time of each position, if the data has a column of times."""
    periods: tuple[int, ...] = field(default=(), compare=False)
    """The lengths of seasons that the user stated, or else that the times suggest."""
    is_period_stated: bool = field(default=False, compare=False)

    @property
    def times(self) -> Places | None:
        """As in `Rows`."""
        return self.rows.times if self.rows else None

    @property
    def gaps(self) -> int:
        """How many positions between the first observation and the last have none."""
        return self.rows.span - len(self.rows.places) if self.rows else 0

    @property
    def has_unknowns(self) -> bool:
        """Whether a row far from the start may still read something unknown."""
        return self.times is not None or self.has_missing_inputs

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.rows.inputs if self.rows else ()

    @property
    def has_missing_inputs(self) -> bool:
        return any(one.has_missing for one in self.inputs)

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


def censored_counts(rows: Rows, size: int) -> tuple[int, ...] | None:
    """For each of so many occupied cells."""
    if (flags := rows.censored) is None:
        return None
    return tuple(totals(rows.places[flags], size, None if rows.repeats is None else rows.repeats[flags]))


def complete_rows(data: Observations) -> Observations:
    """Without the rows that lack an input."""
    if not (rows := data.rows) or not data.has_missing_inputs:
        return data
    kept = np.all([one.places < len(one.values) for one in rows.inputs], axis=0)
    used, places = np.unique(rows.places[kept], return_inverse=True)
    rows = Rows(
        places,
        None if rows.repeats is None else rows.repeats[kept],
        rows.censored[kept] if rows.censored is not None and rows.censored[kept].any() else None,
        tuple(one.in_rows(one.places[kept]) for one in rows.inputs),
    )
    labels = data.labels and tuple(data.labels[data.cells[place]] for place in used.tolist())
    counts = tuple(totals(places, len(used), rows.repeats))
    return replace(
        data,
        cells=tuple(range(len(used)) if labels else map(data.cells.__getitem__, used.tolist())),
        counts=counts,
        labels=labels,
        dropped=data.dropped + data.n - sum(counts),
        censored=censored_counts(rows, len(used)),
        rows=rows,
    )
