"""The fits found so far, and the one rule that says which move to make on which of them next.

A step is due when its chance of a gain, for its work, is the highest. The chance has three factors: how often
its move has lately gained, how its fit ranks, and how often much the same step has been taken already. Each
is kept as a delay: a step whose delay is longer by 1 is half as promising.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shortlaw.fit.models import components, layers
from shortlaw.fit.views import FINE_ROWS
from shortlaw.language.terms import Term
from shortlaw.search.fits import Fit, Key
from shortlaw.search.moves.site import Step
from shortlaw.search.moves.table import MOVES, POLISH
from shortlaw.search.problem import Problem
from shortlaw.search.responsibility import ALIKE, SAME, Responsibility, joined
from shortlaw.search.tasks import USUAL_WORK, Outcome, Task

_MOST_FITS, _MOST_DONORS, _MOST_PARAMETERS = 120, 20, 60
_TIE_BITS = 6.0
"""A fit that is this far ahead of another pushes it down by about one rank."""
_REPEAT_DELAY, _RENEWING_BITS = 4.0, 40.0
"""For each like step on the same observations: half as much, once so many bits have been gained since."""
_PATCH_DELAY, _MOST_CREDIT = 2.0, 200.0
_MEMORY = 0.8
"""What is left of a move's record after each further step."""


@dataclass
class Record:
    """What a move has lately done. A gain is the log of the bits saved, lest one early leap rule."""

    steps: float = 0.0
    gains: float = 0.0
    work: float = 0.0
    taken: int = 0
    """In all, with those whose reports are still to come."""

    @property
    def usual_work(self) -> float:
        return (self.work + USUAL_WORK) / (self.steps + 1)

    @property
    def delay(self) -> float:
        chance = (self.gains + 0.5) / (self.steps + 1)
        return math.log2(self.usual_work / USUAL_WORK) / 2 - math.log2(chance)

    def add(self, gain: float, work: float) -> None:
        self.steps, self.gains = _MEMORY * self.steps + 1, _MEMORY * self.gains + gain
        self.work = _MEMORY * self.work + work


class _Visit(NamedTuple):
    """Where a step works, in terms that compare across models."""

    responsibility: Responsibility
    total: float

    def delay_after(self, earlier: "_Visit") -> float:
        distance = earlier.responsibility.distance(self.responsibility)
        likeness = min(max((ALIKE - distance) / (ALIKE - SAME), 0), 1)
        return likeness * _REPEAT_DELAY / (1 + (max(earlier.total - self.total, 0) / _RENEWING_BITS) ** 2)


@dataclass
class _Waiting:
    step: Step
    topic: str
    visit: _Visit
    delay: float = 0.0
    counted: int = 0
    """How many of the visits on its topic the delay allows for."""


@dataclass
class Archive:
    opening: list[Step]
    """Steps on the data alone, which come before all others."""
    later: list[Step] = field(default_factory=list)
    """Steps on the data alone, which wait for their turn."""
    fits: dict[Key, Fit] = field(default_factory=dict)
    """The best of each structure."""
    records: dict[str, Record] = field(default_factory=dict)
    _queues: dict[Key, list[_Waiting]] = field(default_factory=dict)
    """Made only once a fit comes near its turn, which most never do."""
    _unpolished: dict[Key, bool] = field(default_factory=dict)
    """The fits that wait for a longer search for their constants."""
    _visits: dict[str, list[_Visit]] = field(default_factory=dict)
    _followed: dict[Step, bool] = field(default_factory=dict)

    @property
    def is_new(self) -> bool:
        return bool(self.opening) and not any(record.taken for record in self.records.values())

    @property
    def is_idle(self) -> bool:
        waits = self.opening or self.later or self._unpolished
        return not (waits or any(self._queues.get(key, True) for key in self.fits))

    def record(self, move: str) -> Record:
        return self.records.setdefault(move, Record())

    def select(self, problem: Problem) -> Iterator[Task]:
        """The tasks that are due, most urgent first. Each is taken off the lists as it is yielded."""
        ranked = self.ranked()
        known, ranks = {fit.key: fit.total for fit in ranked}, _ranks(ranked, _noise(problem))
        while taken := (self.opening.pop(0), None, 0.0) if self.opening else self._take(problem, ranks):
            step, fit, delay = taken
            self.record(step.move).taken += 1
            yield Task(step, fit, known, tuple(ranked[: _MOST_DONORS * MOVES[step.move].borrows]), delay)

    def _take(self, problem: Problem, ranks: list["_Rank"]) -> tuple[Step, Fit | None, float] | None:
        moves = {name: self.record(name).delay for name in MOVES}
        least, quickest, chosen = math.inf, min(moves.values()), list[Step | Fit | tuple[Fit, _Waiting]]()
        for step in self.later:
            # Nothing else slows a move that always has a next step.
            if (due := moves[step.move] + 1.5 * math.log2(2 + self.record(step.move).taken)) < least:
                least, chosen = due, [step]
        for rank in ranks:
            if rank.polish < least and rank.fit.key in self._unpolished:
                least, chosen = rank.polish, [rank.fit]
        for to_leap, to_edit, _, fit in ranks:
            if to_leap + quickest >= least:
                break
            if fit.key not in self._queues:
                self._queues[fit.key] = _queue(fit, problem)
            for waiting in self._queues[fit.key]:
                name = waiting.step.move
                due = moves[name] + (to_leap if MOVES[name].leaps else to_edit)
                if due + waiting.delay < least and due + self._repeats(waiting) < least:
                    least, chosen = due + waiting.delay, [(fit, waiting)]
        match chosen:
            case [Step() as step]:
                self.later.remove(step)
                return step, None, least
            case [(Fit() as fit, _Waiting() as waiting)]:
                self._queues[fit.key] = [other for other in self._queues[fit.key] if other is not waiting]
                self._visits.setdefault(waiting.topic, []).append(waiting.visit)
                return waiting.step, fit, least
            case [Fit() as fit]:
                del self._unpolished[fit.key]
                return Step(POLISH), fit, least
        return None

    def _repeats(self, waiting: _Waiting) -> float:
        visits = self._visits.get(waiting.topic, [])
        waiting.delay += sum(map(waiting.visit.delay_after, visits[waiting.counted :]))
        waiting.counted = len(visits)
        return waiting.delay

    def ranked(self) -> list[Fit]:
        return sorted(self.fits.values(), key=lambda fit: fit.total)

    def adopt(self, program: Term, total: float) -> None:
        """A leader from elsewhere gets its turn to be edited."""
        if all(total < fit.total - _TIE_BITS for fit in self.fits.values()) and self.fits:
            self.follow(Step("adopt", 0, (program,)), is_urgent=True)

    def add(self, move: str, outcome: Outcome) -> None:
        saved = max((self._add(fit, move == POLISH) for fit in outcome.fits), default=0.0)
        gain = math.log2(1 + min(max(saved, outcome.saved), _MOST_CREDIT) / _TIE_BITS)
        self.record(move).add(gain, outcome.work)
        for step, is_urgent in outcome.steps:
            self.follow(step, is_urgent)
        if len(self.fits) > 1.5 * _MOST_FITS:
            for rank in _ranks(self.ranked(), 1)[_MOST_FITS:]:
                self._forget(rank.fit.key)

    def _forget(self, key: Key) -> None:
        for table in (self.fits, self._queues, self._unpolished):
            table.pop(key, None)

    def follow(self, step: Step, is_urgent: bool) -> None:
        if step not in self._followed:
            self._followed[step] = True
            (self.opening if is_urgent else self.later).append(step)

    def _add(self, fit: Fit, is_polished: bool) -> float:
        """Returns the bits by which it beats every fit that is no larger."""
        old = self.fits.get(fit.key)
        if fit.total == math.inf:
            if old and old.data_bits == fit.data_bits:
                self._forget(fit.key)
            return 0.0
        rivals = (one.total for one in self.fits.values() if one.size <= fit.size)
        saved = min(rivals, default=math.inf) - fit.total
        if old is None or (fit.total < old.total - 0.5 and fit.data_bits < old.data_bits - 0.5):
            self._queues.pop(fit.key, None)
            self.fits[fit.key] = fit
            if not is_polished:
                self._unpolished[fit.key] = True
        elif is_polished and fit.data_bits == old.data_bits:
            self.fits[fit.key] = fit
        return saved


def _noise(problem: Problem) -> float:
    """On a sample of the rows, totals are uncertain in proportion to the rows that each stands for."""
    return max(len(problem.row_arrays) / FINE_ROWS, 1.0) if problem.data.has_context else 1.0


class _Rank(NamedTuple):
    """How long a fit's steps wait: the moves that may leap, the others, and the search for constants."""

    to_leap: float
    to_edit: float
    polish: float
    fit: Fit


def _ranks(ranked: list[Fit], noise: float) -> list[_Rank]:
    """The least delay comes first.

    A large model that patches the data can lead for long, so a fit ranks mainly among those that are no
    larger. A fixed law does so among fixed laws, whose parts a formula may yet move.
    """
    rows = [
        (x.total, x.data_bits, x.size, x.varies, x.is_patch, x.is_shortened, x.length_uncertainty)
        for x in ranked
    ]
    totals, data_bits, sizes, is_varying, is_patch, is_shortened, margins = (
        np.array(rows, float).reshape(-1, 7).T
    )
    gaps = np.maximum(totals[:, None] - totals, 0) / noise
    ahead = np.log2(1 + gaps / _TIE_BITS).clip(0, 2) * (is_patch <= is_patch[:, None])
    is_peer = (sizes <= sizes[:, None]) & (is_varying <= is_varying[:, None])
    # The same law in a longer form has little more to give.
    is_copy = ((gaps > 0) & (np.abs(data_bits - data_bits[:, None]) < 0.3)).any(axis=1)
    burdens = np.log2(1 + sizes / 2) + _PATCH_DELAY * (is_patch + is_copy)
    among_peers, overall = (np.log2(1 + one.sum(axis=1)) for one in (ahead * is_peer, ahead))
    behind_formula = np.log2(1 + (gaps * is_varying).max(axis=1, initial=0) / _TIE_BITS)
    to_edit = burdens + among_peers + 0.8 * overall + 0.7 * behind_formula
    to_leap = np.minimum(burdens + 1.4 * among_peers + 0.4 * overall, to_edit)
    behind = gaps.max(axis=1, initial=0)
    polishes = burdens + 2 + 2 * is_shortened + 2.5 * np.log2(1 + np.maximum(behind - margins, 0) / 2)
    polishes *= (behind > 0) | (is_shortened > 0)  # Until the leader has its constants, it is no answer.
    found = map(_Rank, to_leap.tolist(), to_edit.tolist(), polishes.tolist(), ranked)
    return sorted(found, key=lambda rank: rank.to_leap)


def _queue(fit: Fit, problem: Problem) -> list[_Waiting]:
    if len(fit.parameters) > _MOST_PARAMETERS:
        return []
    found, queue = layers(fit.model), []
    whole = joined([fit.responsibilities[found.index(one)] for one in components(fit.model)])
    for name, move in MOVES.items():
        for layer, arguments, topic in (
            move.places(fit, problem) if move.for_labels or not problem.labels else ()
        ):
            visit = _Visit(whole if layer is None else fit.responsibilities[layer], fit.total)
            queue.append(_Waiting(Step(name, layer or 0, arguments), f"{name} {topic}", visit))
    return queue
