"""How well one program explains one column, by the exact machine."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Protocol

from shortlaw.api.checks import whole_from
from shortlaw.api.programs import Law, Program, ProgramLike
from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.machine.exact import run
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status

if TYPE_CHECKING:
    from shortlaw.api.forecasts import Forecast
    from shortlaw.api.prediction import Predictions
    from shortlaw.inference.predictive import PredictiveLaw
    from shortlaw.plots.canvas import Picture
    from shortlaw.store.files import PathLike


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

    @property
    def _predictor(self) -> Program:
        return self.program

    @property
    def _predictive_law(self) -> "PredictiveLaw | None":
        return None

    def predict(
        self, inputs: Any = None, *, after: Iterable[Any] = (), program: ProgramLike | None = None
    ) -> "Law | Predictions":
        """The law of the next observation, or of the output at new inputs. Many rows give `Predictions`.

        `after` holds observations that came since the data ended. A search predicts with its predictive law,
        unless `program` names another, such as `result.fitted`.
        """
        from shortlaw.api.prediction import predict
        from shortlaw.inference.predictive import PredictiveLaw

        chosen, data = Program.with_data(program or self.program, self.data)
        law = None if program else self._predictive_law
        law = law or PredictiveLaw.of_programs([(1.0, chosen.term)], data, is_widened=False)
        return predict(law, chosen.term, data, inputs, after)

    def forecast(
        self,
        horizon: int | None = None,
        *,
        level: float = 0.95,
        seed: int = 0,
        program: ProgramLike | None = None,
    ) -> "Forecast":
        """The times, medians and intervals of so many steps after the last observation.

        Inputs for those steps come from the rows that end the data and have no value. `program` is as for
        `predict`.
        """
        from shortlaw.api.forecasts import forecast
        from shortlaw.inference.predictive import Member

        chosen, data = Program.with_data(program or self.program, self.data)
        law = None if program else self._predictive_law
        members = law.members if law else [Member.certain(1.0, chosen.term)]
        return forecast(members, chosen.term, str(chosen), data, horizon, level, seed)

    def simulate(self, size: int, seed: Any = None) -> Any:
        """One way in which the data might go on: an array of values, or a list of labels."""
        from shortlaw.api.prediction import simulate

        return simulate(self._predictor, self.data, whole_from(0, "size", size), seed)

    def plot(
        self, path: "PathLike | None" = None, *, program: ProgramLike | None = None, force: bool = False
    ) -> "Picture":
        """The data beside the law, with residuals, as a matplotlib figure. `path` saves it too.

        `program` draws another law, such as `result.fitted`. `force` replaces any file.
        """
        from shortlaw.plots.canvas import Heading
        from shortlaw.plots.fits import fit_picture

        shown = self if program is None else score_column(program, self.data)
        if shown.status is Status.INVALID:
            raise ProgramError(f"There is no law to plot. The program is invalid: {shown.reason}.")
        heading = Heading(str(shown.program), f"{shown.n:,} observations. {bits_text(shown)}")
        return fit_picture(shown.program.term, shown.data, heading).saved(path, force)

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
            "skipped": self.data.skipped,
            "moved": self.data.moved,
            "censored": sum(self.data.censored or ()),
            "resolution": self.resolution,
            "column": self.data.column,
            "ordered": self.data.ordered,
            "time": (line := self.data.timeline)
            and {"column": line.name, "first": line.label(0), "step": line.step_text},
            "gaps": self.data.gaps,
            "assumed": list(self.data.assumed),
            "inputs": [
                {"name": one.name, "labels": one.labels and list(one.labels)} for one in self.data.inputs
            ],
        }
        optional = {"reason": self.reason or None, "posterior": self.posterior}
        return fields | {name: value for name, value in optional.items() if value is not None}

    def __repr__(self) -> str:
        outcome = self.status if self.total_bits is None else f"{self.total_bits} bits in all"
        return f"<{type(self).__name__} {self.program}: {outcome}>"


def bits_text(score: Score) -> str:
    if score.data_bits is None:
        return f"{score.status}: {score.reason}"
    if score.data_bits > 1e15:
        return f"{score.data_bits:.6g} bits in all, of which {score.program_bits} for the program"
    return f"{sum_text(score)} ({score.data_bits / score.n:,.3f} an observation)"


class Total(Protocol):
    """A score, or a step of a search."""

    @property
    def program(self) -> Any: ...
    @property
    def data_bits(self) -> float | None: ...
    @property
    def total_bits(self) -> int | None: ...


def sum_text(one: Total) -> str:
    parts = f"{one.program.bits:,} for the program + {one.data_bits:,.2f} for the data"
    return f"{one.total_bits:,} bits = {parts}"


def score_column(program: ProgramLike, data: Observations, steps: int = DEFAULT_STEPS) -> Score:
    parsed, data = Program.with_data(program, data)
    verdict = run.score(parsed.term, data, steps)
    reason = verdict.reason
    if verdict.status is Status.OUT_OF_STEPS:
        reason = reason or f"its score was not settled within {steps:,} steps"
    return Score(parsed, data, verdict.status, verdict.data_bits, reason)
