"""What scoring and searching return. All of it can be pickled."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from shortlaw.api.programs import Program
from shortlaw.data.observations import Observations
from shortlaw.machine.exact.run import Status


@dataclass(frozen=True, repr=False)
class Score:
    """How well one program explains the data."""

    program: Program
    data: Observations
    status: Status
    exact_data_bits: Fraction | None
    """Certified, then rounded to a multiple of 2^-20. None unless the status is `ok`."""
    reason: str = ""
    """Why the status is not `ok`."""
    posterior: float | None = None
    """In a search: 2^-score, normalised over the winner and the runners-up only."""

    @property
    def program_bits(self) -> int:
        return self.program.bits

    @property
    def data_bits(self) -> float | None:
        bits = self.exact_data_bits
        return None if bits is None else float(bits) if bits < 10**308 else math.inf

    @property
    def total_bits(self) -> int | None:
        return None if self.exact_data_bits is None else self.program_bits + math.ceil(self.exact_data_bits)

    @property
    def n(self) -> int:
        return self.data.n

    @property
    def dropped(self) -> int:
        return self.data.dropped

    @property
    def resolution(self) -> str | None:
        return self.data.resolution_text

    def to_json(self) -> dict[str, Any]:
        is_vast = self.data_bits == math.inf
        fields = {
            "program": str(self.program),
            "status": str(self.status),
            "program_bits": self.program_bits,
            "data_bits": round(self.exact_data_bits or 0) if is_vast else self.data_bits,
            "total_bits": self.total_bits,
            "n": self.n,
            "dropped": self.dropped,
            "moved": self.data.moved,
            "resolution": self.resolution,
            "column": self.data.column,
        }
        optional = {"reason": self.reason or None, "posterior": self.posterior}
        return fields | {name: value for name, value in optional.items() if value is not None}

    def __repr__(self) -> str:
        outcome = self.status if self.total_bits is None else f"{self.total_bits} bits in all"
        return f"<{type(self).__name__} {self.program}: {outcome}>"


class Searched(NamedTuple):
    complete_bits: int
    """Every program up to this length was run or ruled out."""
    programs: int
    """How many distinct programs the dovetailer scored or ruled out."""
    unresolved: int
    proved: bool
    """Whether no program of any length can beat the winner."""
    stopped: str
    effort: float
    """Searching with this effort repeats the result."""


class Step(NamedTuple):
    """A program on the way to the winner. Its data bits come from floats, and are not certified."""

    program: Program
    data_bits: float
    effort: float | None = None

    @property
    def total_bits(self) -> int:
        return self.program.bits + math.ceil(self.data_bits)

    def to_json(self) -> dict[str, Any]:
        fields = {
            "program": str(self.program),
            "program_bits": self.program.bits,
            "data_bits": self.data_bits,
        }
        return (
            fields
            | {"total_bits": self.total_bits}
            | ({} if self.effort is None else {"effort": self.effort})
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class Result(Score):
    """The winner of a search, with what it beat and what was searched."""

    runners_up: tuple[Score, ...]
    history: tuple[Step, ...]
    """Each new leader, with the effort so far."""
    records: tuple[Step, ...]
    """Shortest first: each program that spends fewer bits on the data than every shorter one found."""
    searched: Searched
    penalty: Fraction

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "labels": self.data.labels and list(self.data.labels),
            "penalty": float(self.penalty),
            "runners_up": [score.to_json() for score in self.runners_up],
            "history": [step.to_json() for step in self.history],
            "records": [step.to_json() for step in self.records],
            "searched": self.searched._asdict(),
        }
