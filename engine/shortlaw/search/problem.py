"""What a search is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.fit.lifting import into_frame
from shortlaw.fit.memory import enclose_remembering
from shortlaw.fit.views import View
from shortlaw.fit.work import WORK_A_CALL, WORK_AN_EXACT_STEP
from shortlaw.language.needs import learns, remembers, varies
from shortlaw.language.terms import Term
from shortlaw.machine.conjugates import enclose_conjugate
from shortlaw.machine.exact.run import Verdict
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.machine.fast.run import enclose
from shortlaw.search.nominal import is_over_labels

T = TypeVar("T")

SCREENED_ROWS = 2048
"""The dovetailer runs a program that varies on at most so many rows. If it survives those, it must wait."""
_PROBE_GAPS = 15
"""One fewer than the most `probe_cells`."""


class Vocabulary(NamedTuple):
    """Which words a program may use."""

    symbols: int | None = None
    ordered: bool = False
    inputs: int = 0
    families: bool = False
    is_nominal: bool = False
    """Whether only laws over labels compete."""
    has_missing_inputs: bool = False
    keeps_all: bool = False
    """Whether the shapes that only repeat shorter ones are wanted too."""

    def __str__(self) -> str:
        """The programs that a search with these words covers, and a proof with it."""
        limits = ["take the rows as independent"] * (not self.ordered)
        limits += ["use no learned family"] * (not self.families)
        kind = "laws over the labels" if self.is_nominal else "programs"
        return f"{kind} that {' and '.join(limits)}" if limits else f"all {kind}"


@dataclass(frozen=True)
class Problem:
    data: Observations
    penalty: Fraction = Fraction(1)
    max_bits: int | None = None
    exhaustive: bool = False
    tries: tuple[Term, ...] = ()
    """The user's own candidates, which may have holes."""
    families: bool = False
    """Whether learned families compete."""
    notes: dict[str, Any] = field(default_factory=dict, compare=False)
    """What the search works out from the data once in each process."""

    def noted(self, key: str, make: Callable[[], T]) -> T:
        if key not in self.notes:
            self.notes[key] = make()
        return cast(T, self.notes[key])

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.data)

    @cached_property
    def row_arrays(self) -> RowArrays:
        return RowArrays.of(self.data, self.cells)

    @cached_property
    def view(self) -> View:
        return self._view(is_framed=True)

    def _view(self, is_framed: bool) -> View:
        with np.errstate(all="ignore"):
            return View.of(self.data, self.row_arrays if self.data.has_context else None, is_framed)

    def framed(self, term: Term) -> tuple[Term, View]:
        """The term as it reads in a view of the data, and that view."""
        local = into_frame(term, self.view)
        return (local, self.view) if local else (term, self.noted("plain view", lambda: self._view(False)))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        data = self.data
        return Vocabulary(
            self.cells.symbols,
            data.ordered,
            len(data.inputs),
            self.families,
            bool(self.labels),
            data.has_missing_inputs,
        )

    @cached_property
    def labels(self) -> int:
        """How many labels a program must be a law over, or 0 if any law may compete.

        An exhaustive search takes all laws.
        """
        if self.exhaustive:
            return 0
        data = self.data
        return len(data.labels) if data.labels else 2 * is_yes_or_no(data)

    def competes(self, program: Term) -> bool:
        """Whether the program is in the class that is searched, whatever its length."""
        return not self.labels or is_over_labels(program, self.row_arrays, self.labels)

    @cached_property
    def floor_bits(self) -> float:
        """No program spends less on the data. One that sees earlier observations may spend nothing."""
        if self.data.ordered or self.families or any(map(learns, self.tries)):
            return 0.0
        return self.row_arrays.floor_bits() if self.data.inputs else self.cells.floor_bits

    def enclose(self, program: Term, is_hasty: bool = False) -> tuple[float, float, int]:
        """Bounds on the data bits from the fast machine, and its steps."""
        if not varies(program):
            return enclose(program, self.cells, is_hasty)
        if remembers(program):
            return enclose_remembering(program, self.row_arrays)
        return enclose_conjugate(program, self.row_arrays) or self.row_arrays.enclose(program)

    @cached_property
    def probe_cells(self) -> Observations:
        """A few cells from end to end. No fixed law spends less on all the data than on these."""
        last = len(self.data.cells) - 1
        places = sorted({last * step // _PROBE_GAPS for step in range(_PROBE_GAPS + 1)})
        rows = self.data.cells, self.data.counts, self.data.censored or [0] * (last + 1)
        cells, counts, censored = (tuple(row[place] for place in places) for row in rows)
        return replace(self.data, cells=cells, counts=counts, censored=censored if any(censored) else None)

    @cached_property
    def _slack_bits(self) -> float:
        """On very fine cells, rounding their edges alone leaves this much in doubt.

        It is capped at a tiny share of the floor, so that no loose bound passes for a narrow one.
        """
        cells, is_seen = self.cells, self.cells.counts > 0
        errors = float((cells.counts[is_seen] * cells.edge_error[is_seen]).sum())
        return min(errors / cells.width * 256, 1e-4 * cells.floor_bits)

    def is_narrow(self, low: float, high: float) -> bool:
        """Whether floats can rank this score. If not, the exact machine must."""
        return high - low < 2.0**-10 + 1e-9 * low + self._slack_bits

    def allows(self, length: int) -> bool:
        return self.max_bits is None or length <= self.max_bits


def is_yes_or_no(data: Observations) -> bool:
    """With context, a column of 0 and 1 stands for no and yes."""
    return data.cells == (0, 1) and data.resolution == 1 and data.has_context and not data.censored


def is_counts(data: Observations) -> bool:
    return data.resolution == 1 and data.cells[0] >= 0


def exact_work(verdict: Verdict) -> float:
    return WORK_A_CALL + WORK_AN_EXACT_STEP * verdict.steps
