"""Decides which formula to grow next, and which to turn into a program."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import ClassVar

from shortlaw.search.explorers import Expedition
from shortlaw.search.formulas.forms import shape, variables
from shortlaw.search.formulas.jobs import Finish, FormulaJob, FormulaReport, Grow, Seed, VaryNoise
from shortlaw.search.formulas.targets import FINE_ROWS, Candidate, levels_of, noises_for
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem

_MOST_KEPT, _BITS_A_SIZE = 300, 16
_FINISH_WITHIN, _FINISH_SHARE = 18.0, 0.45
_NOISE_DOUBT = 0.3
"""In bits a row."""
_FIRST_SHARE = 3.0
"""The seeds find most formulas, so they go ahead of the other lanes."""
_SETTLED_JOBS = 12
"""After so many jobs without a new best formula, the noise around it gets a closer look."""
_USUAL_WORK = 0.06e6
"""A job is booked at this until its report comes, so that one round holds jobs of several kinds."""
_SMALLEST_FLOAT, _LARGEST_FLOAT = 1e-100, 1e100


@dataclass
class _Pool:
    """The candidates of one level, by shape."""

    candidates: dict[str, Candidate] = field(default_factory=dict)
    grown: dict[str, float] = field(default_factory=dict)
    """The total at which each was grown. A much better fit of the same shape is grown again."""
    sizes: Counter[int] = field(default_factory=Counter)
    work: float = 0.0

    def add(self, candidate: Candidate) -> None:
        old = self.candidates.get(key := shape(candidate.form))
        if old is None or candidate.total < old.total - 0.1:
            self.candidates[key] = candidate
        if len(self.candidates) > 2 * _MOST_KEPT:
            places = self._places()
            self.candidates = {
                key: self.candidates[key] for key in sorted(places, key=places.__getitem__)[:_MOST_KEPT]
            }

    def ranked(self) -> list[tuple[str, Candidate]]:
        return sorted(self.candidates.items(), key=lambda item: item[1].total)

    def _places(self) -> dict[str, int]:
        """For each candidate, how many others are better and no larger."""
        places, seen = {}, Counter[int]()
        for key, candidate in self.ranked():
            size = int(candidate.bits // _BITS_A_SIZE)
            places[key] = sum(count for other, count in seen.items() if other <= size)
            seen[size] += 1
        return places

    def waiting(self) -> list[tuple[str, Candidate]]:
        return [(key, one) for key, one in self.ranked() if one.total < self.grown.get(key, math.inf) - 10]

    def take(self) -> Candidate:
        """A large formula that patches the data can hide a small one that is true, so sizes take turns."""
        waiting = self.waiting()
        key, chosen = waiting[0]
        if len(self.grown) % 4:
            places = self._places()
            key, chosen = min(
                waiting,
                key=lambda item: (
                    self.sizes[int(item[1].bits // _BITS_A_SIZE)]
                    + 1.5 * math.log2(1 + places[item[0]])
                    + item[1].bits / 30
                ),
            )
        self.grown[key] = chosen.total
        self.sizes[int(chosen.bits // _BITS_A_SIZE)] += 1
        return chosen


@dataclass
class FormulaLane:
    name: ClassVar[str] = FormulaJob.lane
    is_complete: ClassVar[bool] = False

    rows: int
    seeds: list[FormulaJob]
    pools: list[_Pool]
    finished: dict[str, float] = field(default_factory=dict)
    varied: list[str] = field(default_factory=list)
    finishing_work: float = 0.0
    best_total: float = math.inf
    quiet_jobs: int = 0

    @staticmethod
    def of(problem: Problem) -> "list[FormulaLane]":
        """None or one. Labels have no arithmetic, except that two of them can have odds."""
        data, cells = problem.data, problem.cells
        if (
            not data.has_context
            or len(data.labels or ()) > 2
            or len(data.cells) < 2
            or len(problem.sheet) < 3
        ):
            return []
        largest = max(-cells.low[0], cells.high[-1], abs(problem.sheet.arrays[1]).max(initial=0))
        if not (cells.width > _SMALLEST_FLOAT and largest < _LARGEST_FLOAT):
            return []
        levels, noises = range(len(levels_of(problem))), noises_for(problem)
        seeds: list[FormulaJob] = [Seed(0, noise, noise == noises[0]) for noise in noises]
        return [
            FormulaLane(
                min(data.n, FINE_ROWS),
                seeds + [Seed(level, noises[0], True) for level in levels[1:]],
                [_Pool() for _ in levels],
            )
        ]

    def share(self, frontier: Frontier) -> float:
        if self.seeds or (self.pools[0].candidates and not self.pools[0].grown):
            return _FIRST_SHARE
        return 1.0 if any(pool.waiting() for pool in self.pools) or self._unfinished() else 0.0

    def _unfinished(self) -> tuple[str, Candidate] | None:
        """The estimates for different noises compare less well, so the best under each gets a chance."""
        bests: dict[str, float] = {}
        for key, one in self.pools[-1].ranked():
            best = bests.setdefault(one.noise, one.total)
            reach = _FINISH_WITHIN + (_NOISE_DOUBT * self.rows if best == one.total else 0)
            is_new = one.total < self.finished.get(key, math.inf) - 3
            if one.total < min(bests.values()) + reach and is_new and variables(one.form):
                return key, one
        return None

    def next_job(self) -> Expedition:
        if self.seeds:
            return self.seeds.pop(0)
        last, growing = (
            len(self.pools) - 1,
            [level for level, pool in enumerate(self.pools) if pool.waiting()],
        )
        has_room = self.finishing_work < _FINISH_SHARE * sum(pool.work for pool in self.pools)
        ranked, unfinished = self.pools[last].ranked(), self._unfinished()
        # A runner-up must leave room for the next leader.
        is_leader = unfinished is not None and unfinished[0] == ranked[0][0]
        if (
            ranked
            and has_room
            and not is_leader
            and self.quiet_jobs >= _SETTLED_JOBS
            and ranked[0][0] not in self.varied
        ):
            self.varied.append(ranked[0][0])
            return VaryNoise(last, ranked[0][1])
        has_spare = 2 * self.finishing_work < _FINISH_SHARE * sum(pool.work for pool in self.pools)
        if unfinished and (not growing or (has_room if is_leader else has_spare)):
            self.finished[unfinished[0]] = unfinished[1].total
            self.finishing_work += _USUAL_WORK
            return Finish(last, unfinished[1])
        level = min(growing, key=lambda level: self.pools[level].work)
        self.pools[level].work += _USUAL_WORK
        return Grow(level, self.pools[level].take())

    def learn(self, job: Expedition, report: Report) -> None:
        assert isinstance(job, FormulaJob) and isinstance(report, FormulaReport)
        for level, candidate in report.candidates:
            self.pools[level].add(candidate)
        work = report.work - _USUAL_WORK * isinstance(job, Finish | Grow)
        if isinstance(job, Finish | VaryNoise):
            self.finishing_work += work
            self.finished |= {shape(one.form): one.total for _, one in report.candidates}
        else:
            self.pools[job.level].work += work
        best = min((one.total for one in self.pools[-1].candidates.values()), default=math.inf)
        self.quiet_jobs = 0 if best < self.best_total - 3 else self.quiet_jobs + 1
        self.best_total = min(best, self.best_total)
