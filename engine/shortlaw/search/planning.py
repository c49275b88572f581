"""What the next round holds. Nothing here depends on workers, on a budget or on a clock."""

import math
from collections import defaultdict

from shortlaw.language.needs import varies
from shortlaw.language.primitives import HOLE
from shortlaw.search.dovetail import Batch, longest_unsplit
from shortlaw.search.formulas.patterns import TryFormula
from shortlaw.search.guided.jobs import Try
from shortlaw.search.levin import EXHAUSTIVE_STEPS, ExactBatch, Pending
from shortlaw.search.state import EXACT, GUIDED, SWEEP, Round, State, Task, lane_of

_SMALLEST_ROUND, _USUAL_ROUND, _ROUND_GROWTH = 0.15e6, 0.25e6, 0.05
"""Rounds double until they reach the usual size. Later each is this share of the work so far."""
_OVERLAP_FROM = 0.5e6
"""Before this much work, each round changes too much for the next to be planned without it."""
_SWEEP_SHARE, _EXHAUSTIVE_SHARE, _PROVING_SHARE, _EXACT_SHARE = 0.22, 0.5, 0.7, 0.04
_PROVABLE_BITS, _FIRST_BITS = 30, 15
PROVABLE_CELLS = 16
"""Data with more occupied cells than this is hardly ever proved at once."""
_MANY_CELLS = 20_000
"""With more, each survivor is so dear that a round takes one length at a time."""
_EXACT_BATCH, _LEAST_EXACT_WORK = 0.1e6, 200.0


def plan(state: State) -> None:
    """Opens the next round, and once the search is under way the one after it, so that no worker waits.

    None is left open when nothing could change the winner.
    """
    most = 2 if state.work >= _OVERLAP_FROM and not state.is_covered else 1
    while len(state.rounds) < most and (tasks := _Planner(state).tasks()):
        state.rounds.append(Round(tasks, state.frontier.copy()))


def expected_work(task: Task, state: State) -> float:
    if isinstance(task, Batch):
        return state.batch_work * min(1.6 ** (task.length - longest_unsplit(state.problem)), 1.0)
    return task.allowance if isinstance(task, ExactBatch) else state.accounts[lane_of(task)].usual_work


class _Planner:
    def __init__(self, state: State) -> None:
        self.state, self.problem = state, state.problem
        self.size = max(min(state.work, _USUAL_ROUND), _ROUND_GROWTH * state.work, _SMALLEST_ROUND)
        self.booked: dict[str, float] = defaultdict(float)
        """By lane, the work that the open round is expected to take."""
        for task in state.open_tasks():
            self.booked[lane_of(task)] += expected_work(task, state)

    def tasks(self) -> list[Task]:
        """The longest come first."""
        state, problem = self.state, self.problem
        if state.has_untried:
            return [
                (TryFormula if varies(pattern) and HOLE() in pattern.walk() else Try)(pattern)
                for pattern in problem.tries
            ]
        if state.is_covered:
            return self._exact_batches(state.threats(), self.size, math.inf)
        if len(problem.data.cells) <= PROVABLE_CELLS and state.covered_bits < _FIRST_BITS:
            return self._sweeps(self.size)  # A proof may come before any fit is needed.
        if not problem.exhaustive and state.lane.is_new:
            return list(state.lane.next_jobs(1))
        return self._shared_round()

    def _shared_round(self) -> list[Task]:
        """The exact machine and the dovetailer catch up with their shares. The other lanes get the rest."""
        state, size = self.state, self.size
        exact_work = min(self._arrears(EXACT, _EXACT_SHARE), size / 4)
        tasks = self._exact_batches(state.pending, exact_work, state.covered_bits)
        share = _EXHAUSTIVE_SHARE if self.problem.exhaustive else _SWEEP_SHARE
        share = _PROVING_SHARE if state.needed_bits <= _PROVABLE_BITS else share
        sweep_work = min(self._arrears(SWEEP, share), size) if state.shares() else size
        if sweep_work < size:
            tasks = [*self._jobs(size - max(sweep_work, 0), 2 if size >= _USUAL_ROUND else 1), *tasks]
        return tasks + self._sweeps(sweep_work)

    def _arrears(self, lane: str, share: float) -> float:
        """The work that a lane needs in this round, to have had its share by the end."""
        total = self.state.work + sum(self.booked.values()) + self.size
        return share * total - self.state.accounts[lane].work - self.booked[lane]

    def _jobs(self, work: float, fewest: int) -> list[Task]:
        """Each job goes to the lane that is furthest behind its share."""
        state, jobs = self.state, list[Task]()
        turns = {name: one.turns + self.booked[name] / one.last_share for name, one in state.accounts.items()}
        while shares := state.shares():
            name = min(shares, key=turns.__getitem__)
            account = state.accounts[name]
            if work < account.usual_work / 2 and len(jobs) >= fewest:
                break
            jobs += state.lane.next_jobs(1) if name == GUIDED else [state.explorer(name).next_job()]
            account.last_share = shares[name]
            turns[name] += account.usual_work / shares[name]
            work -= account.usual_work
        return jobs

    def _sweeps(self, work: float) -> list[Task]:
        state, longest, batches = self.state, self._longest_sweep(), list[Task]()
        while work > 0 and state.next_batch.length <= longest:
            batches.append(state.next_batch)
            work -= expected_work(state.next_batch, state)
            state.next_batch = state.next_batch.following(self.problem)
        return batches

    def _longest_sweep(self) -> float:
        """The bound is frozen within a round, and a loose one makes the longer lengths slow."""
        state, unsplit = self.state, longest_unsplit(self.problem)
        at_first = (
            unsplit - 13 if self.problem.exhaustive else _FIRST_BITS if state.lane.is_new else unsplit - 6
        )
        longest = min(state.needed_bits, max(state.covered_bits + 3, at_first))
        if len(self.problem.data.cells) > _MANY_CELLS:
            return min(longest, max(state.covered_bits + 1, 11))
        return longest

    def _exact_batches(self, queue: list[Pending], work: float, phase: float) -> list[Task]:
        is_capped = self.problem.exhaustive and self.problem.max_bits is not None
        due = [
            one for one in queue if one.phase <= phase and not (is_capped and one.budget > EXHAUSTIVE_STEPS)
        ]
        if work <= 0 or not due:
            return []
        due = sorted(due)[: int(work / _LEAST_EXACT_WORK) + 1]
        taken = set(due)
        self.state.pending = [one for one in self.state.pending if one not in taken]
        count = min(math.ceil(work / _EXACT_BATCH), len(due))
        return [ExactBatch(tuple(due[first::count]), work / count) for first in range(count)]
