"""What a search of a whole table is asked."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from shortlaw.data.tables import Cells, Table
from shortlaw.language.joint import Layout, Line
from shortlaw.machine.joint.variables import Variables
from shortlaw.search.joint.screening import Screener


@dataclass(frozen=True)
class TableProblem:
    data: Table
    penalty: Fraction = Fraction(1)
    tries: tuple[Line, ...] = ()
    """The user's own candidates, which may have holes."""
    only: tuple[int, ...] | None = None
    """The variables to describe, if not all."""
    classes: Cells | None = None
    """A guess at each row's hidden class. Any line may read it."""
    notes: dict[str, Any] = field(default_factory=dict, compare=False)
    """What the search works out from the data once in each process."""

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.data, {2 * len(self.data.columns): self.classes} if self.classes else None)

    @property
    def layout(self) -> Layout:
        return self.variables.layout

    @property
    def described(self) -> tuple[int, ...]:
        return self.only or self.layout.variables

    @property
    def given(self) -> tuple[int, ...]:
        """What comes before every line."""
        return (self.layout.hidden,) * bool(self.classes)

    @cached_property
    def screener(self) -> Screener:
        return Screener(self.variables, (*self.described, *self.given), float(self.penalty))
