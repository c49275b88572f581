"""What the next round holds. Nothing here depends on workers, on a budget or on a clock."""

import math
from collections import defaultdict

from shortlaw.search.backlog import Limit
from shortlaw.search.enumeration.dovetail import Batch, longest_unsplit
from shortlaw.search.enumeration.levin import EXHAUSTIVE_STEPS, ExactBatch
from shortlaw.search.state import EXACT, SWEEP, Round, Runnable, State, account_of
from shortlaw.search.tasks import USUAL_WORK, Task, Try

_SMALLEST_ROUND, _USUAL_ROUND, _ROUND_GROWTH = 0.15e6, 0.25e6, 0.05
"""Rounds double until they reach the usual size. Later each is this share of the work so far."""
_OVERLAPS_FROM = 0.5e6, 30e6, 60e6
"""From each, one more round is open. An early one changes too much to plan the next without it."""
_SWEEP_SHARE, _EXHAUSTIVE_SHARE = 0.12, 0.86
"""The dovetailer's share of all the work: as a rule, and in an exhaustive search."""
_PROVING_SHARE, _PROVABLE_BITS = 0.7, 30
"""Its share once a proof needs no more than this length."""
_EXACT_SHARE = 0.04
"""That of the programs that wait for the exact machine."""
_LEAST_MOVES_SHARE = 0.1
"""Of a round. The moves keep it however long ago they settled."""
_MOVES_SHARE = 2.0
"""Beside the walk's full share of 1."""
_USUAL_STRETCH = 0.06e6
"""The work of one task of the walk."""
_GROWTH_A_BIT = 1.6
"""The factor by which the work of a length is expected to grow, until lengths are split into batches."""
_FIRST_BITS = 15
"""The dovetailer may cover this length before the first move."""
PROVABLE_CELLS = 16
"""Data with more occupied cells than this is hardly ever proved at once."""
_MANY_CELLS, _QUICK_ON_MANY_CELLS = 20_000, 11
"""With more cells, each survivor is so dear that beyond this length a round takes one at a time."""
_EXACT_BATCH, _LEAST_EXACT_WORK = 0.1e6, 200.0
"""The work of one task of the exact machine, and the least that is set aside for a program in it."""


def plan(state: State) -> None:
    """Opens the next round, and once the search is under way those after it, so that no worker waits.

    None is left open when nothing could change the winner.
    """
    most = 1 if state.is_covered else 1 + sum(state.work >= work for work in _OVERLAPS_FROM)
    while len(state.rounds) < most and (tasks := _Planner(state).tasks()):
        state.rounds.append(Round(tasks, state.frontier.copy()))


def expected_work(task: Runnable, state: State) -> float:
    if isinstance(task, Batch):
        return state.batch_work * min(_GROWTH_A_BIT ** (task.length - longest_unsplit(state.problem)), 1.0)
    if isinstance(task, Task):
        return state.archive.record(task.step.move).usual_work
    return task.allowance if isinstance(task, ExactBatch) else _USUAL_STRETCH


class _Planner:
    def __init__(self, state: State) -> None:
        self.state, self.problem = state, state.problem
        self.size = max(min(state.work, _USUAL_ROUND), _ROUND_GROWTH * state.work, _SMALLEST_ROUND)
        self.booked: dict[str, float] = defaultdict(float)
        """By account, the work that the open round is expected to take."""
        for task in state.open_tasks():
            self.booked[account_of(task)] += expected_work(task, state)

    def tasks(self) -> list[Runnable]:
        """The longest come first."""
        state, problem = self.state, self.problem
        if state.has_untried:
            return list(map(Try, problem.tries))
        if state.is_covered:
            return self._exact_batches(state.winning_limit, self.size, math.inf)
        if len(problem.data.cells) <= PROVABLE_CELLS and state.covered_bits < _FIRST_BITS:
            return self._sweeps(self.size)  # A proof may come before any fit is needed.
        if state.archive.is_new:
            return self._moves(0.0, 1)
        return self._shared_round()

    def _shared_round(self) -> list[Runnable]:
        """Each part of the complete search catches up with its share. The moves get the rest."""
        state, size, has_moves = self.state, self.size, not self.state.archive.is_idle
        exact_work = min(self._arrears(EXACT, _EXACT_SHARE), size / 4)
        tasks = self._exact_batches(state.frontier.limit, exact_work, state.covered_bits)
        walk_share = state.walk.share(state.frontier) if state.walk else 0.0
        sweep_work = self._sweep_work(walk_share) if has_moves or walk_share else size
        if (rest := size - max(sweep_work, 0)) > 0:
            walks = self._walks(rest, walk_share / _MOVES_SHARE if has_moves else math.inf)
            fewest_tasks = 2 if size >= _USUAL_ROUND else 1
            moves = self._moves(rest - _USUAL_STRETCH * len(walks), fewest_tasks - len(walks))
            tasks = [*moves, *walks, *tasks]
        return tasks + self._sweeps(sweep_work) or self._sweeps(size)

    def _sweep_work(self, walk_share: float) -> float:
        """The dovetailer's part of a round that others want too."""
        share = _PROVING_SHARE if self.state.needed_bits <= _PROVABLE_BITS else _SWEEP_SHARE
        if self.problem.exhaustive:
            share = max(share, min(1 - walk_share / 2, _EXHAUSTIVE_SHARE))
        least = 0.0 if walk_share else self.size * (1 - self._most_moves_share())
        return min(max(self._arrears(SWEEP, share), least), self.size)

    def _most_moves_share(self) -> float:
        """Long after the moves have settled, more work is best spent on being complete.

        From a surplus delay of 3 on, their share halves with each further 2.
        """
        halvings = max(self.state.surplus_delay / 2 - 1.5, 0)
        return max(0.5**halvings, _LEAST_MOVES_SHARE)

    def _arrears(self, account: str, share: float) -> float:
        """The work that an account needs in this round, to have had its share by the end."""
        total = self.state.work + sum(self.booked.values()) + self.size
        return share * total - self.state.accounts[account] - self.booked[account]

    def _moves(self, work: float, fewest: int) -> list[Runnable]:
        tasks, due = list[Runnable](), self.state.archive.select(self.problem)
        while (work > USUAL_WORK / 2 or len(tasks) < fewest) and (task := next(due, None)):
            tasks.append(task)
            work -= expected_work(task, self.state)
        return tasks

    def _walks(self, work: float, ratio: float) -> list[Runnable]:
        """The walk's work keeps this ratio to that of the moves, as it goes."""
        state, tasks = self.state, list[Runnable]()
        state.walk_credit += work * (ratio / (1 + ratio) if ratio < math.inf else 1.0)
        while state.walk and state.walk_credit > 0 and state.walk.share(state.frontier):
            tasks.append(state.walk.next_task())
            state.walk_credit -= _USUAL_STRETCH
        return tasks

    def _sweeps(self, work: float) -> list[Runnable]:
        state, longest, batches = self.state, self._longest_sweep(), list[Runnable]()
        while work > 0 and state.next_batch.length <= longest:
            batches.append(state.next_batch)
            work -= expected_work(state.next_batch, state)
            state.next_batch = state.next_batch.following(self.problem)
        return batches

    def _longest_sweep(self) -> float:
        """The bound is frozen within a round, and a loose one makes the longer lengths slow."""
        state = self.state
        longest = min(state.needed_bits, max(state.covered_bits + 3, self._quick_bits()))
        if len(self.problem.data.cells) > _MANY_CELLS:
            return min(longest, max(state.covered_bits + 1, _QUICK_ON_MANY_CELLS))
        return longest

    def _quick_bits(self) -> int:
        """One round may take all lengths up to this. Beyond, it takes only the next few."""
        if self.problem.exhaustive:  # No move tightens the bound.
            return longest_unsplit(self.problem) - 13
        return _FIRST_BITS if self.state.archive.is_new else longest_unsplit(self.problem) - 6

    def _exact_batches(self, limit: Limit, work: float, phase: float) -> list[Runnable]:
        if work <= 0:
            return []
        is_capped = self.problem.exhaustive and self.problem.max_bits is not None
        most = int(work / _LEAST_EXACT_WORK) + 1
        due = self.state.pending.take(most, limit, phase, EXHAUSTIVE_STEPS if is_capped else math.inf)
        count = min(math.ceil(work / _EXACT_BATCH), len(due))
        return [ExactBatch(tuple(due[first::count]), work / count) for first in range(count)]
