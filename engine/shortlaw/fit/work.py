"""Work is counted, never timed, so that results repeat. One unit is about a microsecond on one core."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

WORK_AN_EFFORT = 9e6
"""What an effort of 1 allows a search."""
WORK_A_KERNEL_STEP = 0.03
WORK_AN_EXACT_STEP = 1.0
WORK_A_CALL = 60.0
"""For the Python around one call of a kernel."""
WORK_A_NODE = 20.0
"""For a pass in Python over one node of a term."""
COUNTED_ROWS = 1000
"""Work on further rows is not counted, so that larger data gets as deep a search, and takes longer."""


@dataclass
class Meter:
    work: float = 0.0
    stop: float = math.inf
    """A fit ends, as it stands, once the work passes this."""

    @property
    def is_spent(self) -> bool:
        return self.work > self.stop

    @contextmanager
    def limited(self, work: float, rows: int = 1) -> Iterator[None]:
        """Within it, fits end after so much more work, as it would be if all of so many rows were counted."""
        before, self.stop = self.stop, self.work + work * _counted_share(rows)
        try:
            yield
        finally:
            self.stop = before

    def charge(self, steps: float, rows: int = 1) -> None:
        """For one call of a kernel, which took these steps on so many rows."""
        self.work += WORK_A_CALL / 2 + WORK_A_KERNEL_STEP * steps * _counted_share(rows)


def _counted_share(rows: int) -> float:
    return min(COUNTED_ROWS / rows, 1)
