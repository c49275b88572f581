"""What a search is asked, and the units in which its work is counted."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from shortlaw.data.observations import Observations
from shortlaw.language.needs import learns, varies
from shortlaw.language.terms import Term
from shortlaw.machine.conjugates import enclose_conjugate
from shortlaw.machine.exact.run import Verdict
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.machine.fast.run import enclose

T = TypeVar("T")

# Work is counted, never timed, so that results repeat. One unit is about a microsecond on one core.
WORK_AN_EFFORT = 9e6
WORK_A_KERNEL_STEP = 0.03
WORK_AN_EXACT_STEP = 1.0
WORK_A_CALL = 60.0
"""For the Python around one call of a kernel."""
SCREENED_ROWS = 2048
"""The dovetailer runs a program that varies on at most so many rows. If it survives those, it must wait."""
_GLIMPSE_GAPS = 15


class Vocabulary(NamedTuple):
    """Which words beyond the context-free ones a program may use."""

    symbols: int | None = None
    ordered: bool = False
    inputs: int = 0
    families: bool = False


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
    """What a lane works out from the data once in each process."""

    def noted(self, key: str, make: Callable[[], T]) -> T:
        if key not in self.notes:
            self.notes[key] = make()
        return cast(T, self.notes[key])

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.data)

    @cached_property
    def sheet(self) -> RowArrays:
        return RowArrays.of(self.data, self.cells)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.cells.symbols, self.data.ordered, len(self.data.inputs), self.families)

    @cached_property
    def floor_bits(self) -> float:
        """No program spends less on the data. One that sees earlier observations may spend nothing."""
        if self.data.ordered or self.families or any(map(learns, self.tries)):
            return 0.0
        return self.sheet.floor_bits() if self.data.inputs else self.cells.floor_bits

    def enclose(self, program: Term, is_hasty: bool = False) -> tuple[float, float, int]:
        """Bounds on the data bits from the fast machine, and its steps."""
        if not varies(program):
            return enclose(program, self.cells, is_hasty)
        return enclose_conjugate(program, self.sheet) or self.sheet.enclose(program)

    @cached_property
    def glimpse(self) -> Observations:
        """A few cells from end to end. No fixed law spends less on all the data than on these."""
        last = len(self.data.cells) - 1
        places = sorted({last * step // _GLIMPSE_GAPS for step in range(_GLIMPSE_GAPS + 1)})
        rows = self.data.cells, self.data.counts, self.data.censored or [0] * (last + 1)
        cells, counts, censored = (tuple(row[place] for place in places) for row in rows)
        return replace(self.data, cells=cells, counts=counts, censored=censored if any(censored) else None)

    @cached_property
    def _slack_bits(self) -> float:
        """On very fine cells, rounding their edges alone leaves this much in doubt."""
        cells = self.cells
        return min(
            float((cells.counts * cells.edge_error).sum()) / cells.width * 256, 1e-4 * cells.floor_bits
        )

    def is_narrow(self, low: float, high: float) -> bool:
        """Whether floats can rank this score. If not, the exact machine must."""
        return high - low < 2.0**-10 + 1e-9 * low + self._slack_bits

    def allows(self, length: int) -> bool:
        return self.max_bits is None or length <= self.max_bits


def exact_work(verdict: Verdict) -> float:
    return WORK_A_CALL + WORK_AN_EXACT_STEP * verdict.steps
