"""What a search found, as plain records. All of it can be pickled."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shortlaw.api.programs import Program
from shortlaw.api.scores import Score
from shortlaw.data.decimals import decimal_text
from shortlaw.inference.effects import Effect
from shortlaw.inference.estimates import Estimate, Interval
from shortlaw.inference.exceptions import exceptions
from shortlaw.inference.goodness import Goodness
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.inference.textbook import Reading, reading
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import nearest
from shortlaw.search.trees.likeliest import likeliest_contexts

if TYPE_CHECKING:
    from shortlaw.inference.evidence import Saving


class Searched(NamedTuple):
    complete_bits: int
    """Every program that the search covers, up to this length, was run or ruled out."""
    programs: int
    """How many distinct programs the dovetailer scored or ruled out."""
    unresolved: int
    proved: bool
    """Whether none that it covers, of any length, has a lower penalised score than the winner."""
    stopped: str
    effort: float
    """Searching with this effort repeats the result."""
    covers: str
    """Which programs competed, in words."""


class Step(NamedTuple):
    """A program on the way to the winner. Its data bits come from floats, and are not certified."""

    program: Any
    """A `Program`, or for a table a `JointProgram`."""
    data_bits: float
    effort: float | None = None

    @property
    def total_bits(self) -> int:
        return int(self.program.bits) + math.ceil(self.data_bits)

    def to_json(self) -> dict[str, Any]:
        fields = {
            "program": str(self.program),
            "program_bits": self.program.bits,
            "data_bits": self.data_bits,
            "total_bits": self.total_bits,
        }
        return fields if self.effort is None else fields | {"effort": self.effort}


class Progress(NamedTuple):
    """How a search stands after a round."""

    leader: Step
    searched: Searched


@dataclass(frozen=True)
class Tried:
    """What came of one of the user's own candidates."""

    pattern: str
    score: Score | None
    """With the shortest constants in its holes. None if the fit found none that explain the data."""
    fitted: Program | None = None
    parameters: tuple[Estimate, ...] = ()
    fit: Goodness = field(default_factory=Goodness)
    competed: bool = True
    """False if it is too long, or no law over the labels."""
    intervals: tuple[Interval, ...] = ()

    def to_json(self) -> dict[str, Any]:
        unfilled = dict.fromkeys(["program", "program_bits", "data_bits", "total_bits"])
        reason = {
            "status": "impossible",
            "reason": "the fit found no valid filling that explains every observation",
        }
        scored = self.score.to_json() if self.score else unfilled | reason
        return {"pattern": self.pattern, "competed": self.competed} | scored | _fit_json(self)


class Miss(NamedTuple):
    """An observation that breaks the winner's rule. Values are exact text."""

    position: int
    observed: str
    expected: str


class Baseline(NamedTuple):
    """A plain law to measure the winner against."""

    name: str
    program: Program
    total_bits: int
    bits_saved: int


def _fit_json(found: "Tried | Findings") -> dict[str, Any]:
    fitted, fit, pairs = found.fitted, found.fit, zip(found.parameters, found.intervals, strict=True)

    def text(end: Fraction | None) -> str | None:
        return None if end is None else decimal_text(end)

    misfits = [one._asdict() | {"low": text(one.low), "high": text(one.high)} for one in fit.misfits]
    return {
        "fitted": fitted and str(fitted),
        "parameters": [estimate._asdict() | {"interval": ends and list(ends)} for estimate, ends in pairs],
        "fit": {
            "p_value": fit.p_value,
            "statistic": fit.statistic,
            "df": fit.df,
            "misfits": misfits,
            "remark": fit.remark or None,
            "unchecked": fit.unchecked or None,
        },
    }


@dataclass(frozen=True, repr=False, kw_only=True)
class Findings(Score):
    """The winner of a search, with what it beat and what was searched."""

    fitted: Program
    """The winner's structure, with each real argument at maximum likelihood."""
    rough: Term
    """The same, with only the digits that the data can tell."""
    parameters: tuple[Estimate, ...]
    intervals: tuple[Interval, ...]
    """For each parameter that has an error, the ends of a 95% interval."""
    fit: Goodness
    """A check of `fitted` against the data."""
    predictive_law: PredictiveLaw
    """For new data: a sum over structures, and over the uncertainty of their constants."""
    effects: tuple[Effect, ...]
    """One for each input."""
    baseline: Baseline
    learned: Step | None
    """A learned family that did not compete, if it would have won."""
    tried: tuple[Tried, ...]
    runners_up: tuple[Score, ...]
    history: tuple[Step, ...]
    """Each new leader, with the effort so far."""
    records: tuple[Step, ...]
    """Shortest first: each program that spends fewer bits on the data than every shorter one found."""
    searched: Searched
    penalty: Fraction
    omitted: tuple[str, ...] = ()
    """What Ctrl-C left no time for: the "certificate" of the data bits, or the "summary" with the fit."""

    @cached_property
    def reading(self) -> Reading:
        return reading(self.rough, self.data.column, self.program.inputs, self.program.label_names)

    @property
    def reads_as(self) -> str:
        """The fitted law as a textbook would write it."""
        return str(self.reading)

    @cached_property
    def predictive(self) -> Program:
        """`predictive_law` as a program. A structure that varies has its likeliest constants there."""
        return Program.named(self.predictive_law.program(), self.data)

    @cached_property
    def contexts(self) -> tuple[tuple[str, ...], ...] | None:
        """For a winner `ctw(d)`: the leaves of its likeliest tree, each with its latest symbol last."""
        found, labels = likeliest_contexts(self.program.term, self.data), self.data.labels or "01"
        return None if found is None else tuple(tuple(labels[symbol] for symbol in one) for one in found)

    @cached_property
    def exceptions(self) -> tuple[Miss, ...]:
        """For a winner that is certain but for some observations: those, and what its rule expected."""
        labels = self.data.labels

        def text(value: Fraction) -> str:
            return labels[int(value)] if labels and value in range(len(labels)) else decimal_text(value)

        found = exceptions(self.program.term, self.data)
        return tuple(Miss(position, text(observed), text(expected)) for position, observed, expected in found)

    @property
    def ranked(self) -> tuple[Step, ...]:
        """The winner and the runners-up, as a `Run` has them."""
        return tuple(Step(one.program, one.data_bits or 0.0) for one in (self, *self.runners_up))

    @cached_property
    def evidence(self) -> "tuple[Saving, ...]":
        """The data bits that the winner saves on the runner-up, by the values or rows that they come from."""
        from shortlaw.inference.evidence import evidence

        if not self.runners_up or self.omitted:
            return ()
        rival = self.runners_up[0]
        saved = (rival.exact_data_bits or 0) - (self.exact_data_bits or 0)
        return evidence(self.program.term, rival.program.term, self.data, nearest(Fraction(saved)))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            **_fit_json(self),
            "predictive": str(self.predictive),
            "reads_as": self.reads_as,
            "effects": [one._asdict() for one in self.effects],
            "baseline": self.baseline._asdict() | {"program": str(self.baseline.program)},
            "learned": self.learned and self.learned.to_json(),
            "tried": [one.to_json() for one in self.tried],
            "labels": self.data.labels and list(self.data.labels),
            "contexts": self.contexts and list(map(list, self.contexts)),
            "exceptions": [one._asdict() for one in self.exceptions],
            "penalty": float(self.penalty),
            "runners_up": [score.to_json() for score in self.runners_up],
            "history": [step.to_json() for step in self.history],
            "records": [step.to_json() for step in self.records],
            "searched": self.searched._asdict(),
            "omitted": list(self.omitted),
        }
