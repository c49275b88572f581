"""The formula lane's tasks."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from shortlaw.language.needs import varies
from shortlaw.search.explorers import Expedition
from shortlaw.search.formulas.finishing import Finisher
from shortlaw.search.formulas.forms import ONE, shape, variables
from shortlaw.search.formulas.growth import grown
from shortlaw.search.formulas.library import Library
from shortlaw.search.formulas.noise import vary_shape, vary_spread
from shortlaw.search.formulas.pruning import simplified
from shortlaw.search.formulas.regress import explained
from shortlaw.search.formulas.seeds import seeds
from shortlaw.search.formulas.subsets import best_subsets
from shortlaw.search.formulas.targets import Candidate, Frame, Target, levels_of, noises_for
from shortlaw.search.frontier import Frontier
from shortlaw.search.guided.jobs import view_of
from shortlaw.search.guided.likelihood import Meter
from shortlaw.search.guided.pursuit import GuidedReport, Pursuit
from shortlaw.search.problem import Problem

_MOST_GROWN, _MOST_SIMPLIFIED, _MOST_PROMOTED = 44, 5, 2
_RIVAL_BITS = 10.0
_MOST_SPARE, _CLEAR_GAIN = 8, 5.0
"""So many more are kept as they are, if they save these bits on the data."""


@dataclass
class FormulaReport(GuidedReport):
    candidates: list[tuple[int, Candidate]] = field(default_factory=list)
    """Each with the level of the rows on which it was fitted."""


@dataclass(frozen=True)
class FormulaJob(Expedition):
    lane = "formulas"
    level: int

    def run(self, problem: Problem, frontier: Frontier) -> FormulaReport:
        report = FormulaReport()
        pursuit = Pursuit(problem, view_of(problem), frontier.copy(), report=report)
        # Proposals may stray anywhere. Whatever is not finite is dropped.
        with np.errstate(all="ignore"):
            found = self.work(Frame.of(problem, levels_of(problem)[self.level]), pursuit)
            report.candidates = [(self.level, one) for one in found]
            if found and self.level + 1 < len(levels_of(problem)):
                frame = Frame.of(problem, levels_of(problem)[-1])
                for one in found[:_MOST_PROMOTED]:
                    refits = frame.target(one.noise).fitted([one.form], pursuit.meter)
                    report.candidates += [(self.level + 1, refit) for refit in refits]
        report.work += pursuit.meter.work
        return report

    @abstractmethod
    def work(self, frame: Frame, pursuit: Pursuit) -> list[Candidate]:
        """New candidates, best first."""


def _under_other_noises(candidate: Candidate, frame: Frame, meter: Meter) -> list[Candidate]:
    others = [noise for noise in noises_for(frame.problem) if noise != candidate.noise]
    # Odds are on another scale.
    others = [noise for noise in others if "odds" not in noise + candidate.noise]
    return [refit for noise in others for refit in frame.target(noise).fitted([candidate.form], meter)]


def _settled(found: list[Candidate], target: Target, pursuit: Pursuit) -> list[Candidate]:
    """The best few and the best short ones, each simplified; and the very best under the other noises too."""
    meter, frame = pursuit.meter, target.frame
    shorter = [
        one for place, one in enumerate(found) if all(one.bits < better.bits - 6 for better in found[:place])
    ]
    chosen = list(dict.fromkeys(found[: _MOST_SIMPLIFIED - 2] + shorter))[
        : _MOST_SIMPLIFIED - (len(frame.y) > 500)
    ]
    settled = [one for start in chosen for one in simplified(start, target, meter)[:2]] + shorter
    settled.sort(key=lambda one: one.total)
    settled += _under_other_noises(settled[0], frame, meter) if settled else []
    return sorted(settled, key=lambda one: one.total)


@dataclass(frozen=True)
class Seed(FormulaJob):
    noise: str
    builds_library: bool

    def work(self, frame: Frame, pursuit: Pursuit) -> list[Candidate]:
        target = frame.target(self.noise)
        pursuit.meter.work += Library.of(frame).work * self.builds_library
        forms = list(seeds(target, pursuit.meter, not self.level and self.noise != "robust"))
        found = target.fitted(forms, pursuit.meter, most=30)
        return (
            _settled(found, target, pursuit) + found[:_MOST_SPARE] + target.fitted(forms[:1], pursuit.meter)
        )


@dataclass(frozen=True)
class Grow(FormulaJob):
    parent: Candidate

    def __str__(self) -> str:
        return f"growing {shape(self.parent.form)}, {self.parent.noise}, level {self.level}"

    def work(self, frame: Frame, pursuit: Pursuit) -> list[Candidate]:
        target, parent = frame.target(self.parent.noise), self.parent
        forms = grown(
            parent.form, target, pursuit.meter, _MOST_GROWN if len(frame.y) <= 500 else _MOST_GROWN // 3
        )
        found = target.fitted(forms, pursuit.meter, parent.total + 30, most=20)
        found = [one for one in found if shape(one.form) != shape(parent.form)]
        closer = [one for one in found if one.total - one.bits < parent.total - parent.bits - _CLEAR_GAIN]
        return _settled(closer or found[:1], target, pursuit) + closer[:_MOST_SPARE] + found[:2]


@dataclass(frozen=True)
class Finish(FormulaJob):
    candidate: Candidate

    def __str__(self) -> str:
        return f"finishing {shape(self.candidate.form)}, {self.candidate.noise}"

    def work(self, frame: Frame, pursuit: Pursuit) -> list[Candidate]:
        target = frame.target(self.candidate.noise)
        best = simplified(self.candidate, target, pursuit.meter)[0]
        if variables(best.form):
            others = _under_other_noises(best, frame, pursuit.meter)
            Finisher(pursuit).finish(
                [best, *(one for one in others if one.total < best.total + _RIVAL_BITS)], frame
            )
        return [best]


@dataclass(frozen=True)
class VaryNoise(FormulaJob):
    candidate: Candidate

    def __str__(self) -> str:
        return f"varying the noise of {shape(self.candidate.form)}"

    def work(self, frame: Frame, pursuit: Pursuit) -> list[Candidate]:
        if "odds" not in self.candidate.noise:
            vary_spread(self.candidate, frame, pursuit)
            if varies(leader := pursuit.frontier.ranked[0].program):
                vary_shape(leader, frame, pursuit)
        return []


def load_formulas(problem: Problem) -> None:
    """Compiles this lane's kernels, or reads them from the disk, by calling each once."""
    target, rows = Frame.of(problem, 2).target("additive"), np.eye(2)
    with np.errstate(all="ignore"):
        target.fitted([ONE], Meter())
        target.values(ONE)
    explained(rows, rows[0], rows[0], rows)
    best_subsets(rows, rows[0], rows[0], 2, 2)
