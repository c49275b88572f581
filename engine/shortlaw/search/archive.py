"""The fits found so far, and the one rule that says which move to make on which of them next.

A step is due when its chance of a gain, for its work, is the highest. The chance has three factors: how often
its move has lately gained, how its fit ranks, and how often much the same step has been taken already. Each
is kept as a delay: a step whose delay is longer by 1 is half as promising.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from shortlaw.fit.models import components, layers
from shortlaw.fit.trials import WITHIN_BITS
from shortlaw.fit.views import FINE_ROWS
from shortlaw.language.needs import remembers
from shortlaw.language.terms import Term
from shortlaw.search.fits import LEAST_PROGRESS, Fit, Key
from shortlaw.search.moves.site import Step
from shortlaw.search.moves.table import MOVES, POLISH
from shortlaw.search.problem import Problem
from shortlaw.search.ranking import TIE_BITS, ranks
from shortlaw.search.responsibility import ALIKE, SAME, Responsibility, joined
from shortlaw.search.tasks import USUAL_WORK, Outcome, Task

_MOST_FITS = 120
"""Once it holds half as many again, the archive is cut back to these."""
_MOST_DONORS = 20
"""So many leading fits travel with a task whose move borrows."""
_MOST_PARAMETERS = 60
"""A model with more is polished, but not edited."""
_REPEAT_DELAY, _RENEWING_BITS = 4.0, 40.0
"""For each like step on the same observations: half as much, once so many bits have been gained since."""
_MOST_CREDIT = 200.0
"""The most bits that one step adds to its move's record."""
_MEMORY = 0.8
"""What is left of a move's record after each further step."""
_FOLLOWER_DELAY = 1.5
"""For a step on the data alone, with each doubling of the steps that its move has taken."""
_NO_FIT = _ALL_STEPS = -1
"""In the heap, in place of a fit's rank, or of a step's number."""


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
        """It starts from one imagined step with half a gain. Work counts only by its square root."""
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
        if (distance := earlier.responsibility.distance(self.responsibility)) >= ALIKE:
            return 0.0
        likeness = min((ALIKE - distance) / (ALIKE - SAME), 1)
        delay = likeness * _REPEAT_DELAY / (1 + (max(earlier.total - self.total, 0) / _RENEWING_BITS) ** 2)
        return round(delay * 1024) / 1024  # Such numbers add up exactly, in whatever order.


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
    is_idle: bool = False
    """Whether no step was left when last one was asked for, and nothing has come in since."""
    _taken: dict[Key, list[Step]] = field(default_factory=dict)
    _visits: dict[str, list[_Visit]] = field(default_factory=dict)
    _followed: dict[Step, bool] = field(default_factory=dict)

    @cached_property
    def _queues(self) -> dict[Key, list[_Waiting]]:
        """Made only once a fit comes near its turn, which most never do. They are never stored."""
        return {}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_queues"}

    @property
    def is_new(self) -> bool:
        return bool(self.opening) and not any(record.taken for record in self.records.values())

    def record(self, move: str) -> Record:
        return self.records.setdefault(move, Record())

    def select(self, problem: Problem) -> Iterator[Task]:
        """The tasks that are due, most urgent first. Each is taken off the lists as it is yielded."""
        ranked = self.ranked()
        leaders = {fit.key: fit.total for fit in ranked if fit.total < ranked[0].total + WITHIN_BITS}
        for delay, step, fit in self._due(problem, ranked):
            self.record(step.move).taken += 1
            donors = tuple(ranked[:_MOST_DONORS]) if MOVES[step.move].borrows else ()
            yield Task(step, fit, leaders, donors, delay)
        self.is_idle = True

    def _due(self, problem: Problem, ranked: list[Fit]) -> Iterator[tuple[float, Step, Fit | None]]:
        """A heap holds a bound on each delay. What comes to the top is worked out, and may go back."""
        while self.opening:
            yield 0.0, self.opening.pop(0), None
        moves = {name: self.record(name).delay for name in MOVES}
        found, later = ranks(ranked, _noise(problem)), list(self.later)
        quickest = min(moves.values())
        heap = [(rank.least_delay(quickest), place, _ALL_STEPS) for place, rank in enumerate(found)]
        heap += [(moves[step.move], _NO_FIT, number) for number, step in enumerate(later)]
        heapify(heap)

        def delay_of(place: int, number: int) -> float:
            if place == _NO_FIT:  # Nothing else slows a move that always has a next step.
                move = later[number].move
                return moves[move] + _FOLLOWER_DELAY * math.log2(2 + self.record(move).taken)
            waiting = self._queues[found[place].fit.key][number]
            return found[place].delay(waiting.step.move, moves) + self._repeats(waiting)

        while heap:
            bound, place, number = heappop(heap)
            if number == _ALL_STEPS:
                for number, waiting in self._untaken(found[place].fit, problem):
                    bound = found[place].delay(waiting.step.move, moves) + waiting.delay
                    heappush(heap, (bound, place, number))
            elif (delay := delay_of(place, number)) > bound:
                heappush(heap, (delay, place, number))
            elif place == _NO_FIT:
                self.later.remove(later[number])
                yield delay, later[number], None
            else:
                yield delay, self._take(found[place].fit, number), found[place].fit

    def _untaken(self, fit: Fit, problem: Problem) -> list[tuple[int, _Waiting]]:
        """Each with its number in the fit's queue."""
        if fit.key not in self._queues:
            self._queues[fit.key] = _queue(fit, problem)
        queue, taken = self._queues[fit.key], self._taken[fit.key]
        return [(number, waiting) for number, waiting in enumerate(queue) if waiting.step not in taken]

    def _take(self, fit: Fit, number: int) -> Step:
        waiting = self._queues[fit.key][number]
        self._taken[fit.key].append(waiting.step)
        if waiting.topic:
            self._visits.setdefault(waiting.topic, []).append(waiting.visit)
        return waiting.step

    def _repeats(self, waiting: _Waiting) -> float:
        visits = self._visits.get(waiting.topic, [])
        waiting.delay += sum(map(waiting.visit.delay_after, visits[waiting.counted :]))
        waiting.counted = len(visits)
        return waiting.delay

    def ranked(self) -> list[Fit]:
        return sorted(self.fits.values(), key=lambda fit: fit.total)

    def adopt(self, program: Term, total: float) -> None:
        """A leader from elsewhere gets its turn to be edited."""
        if all(total < fit.total - TIE_BITS for fit in self.fits.values()) and self.fits:
            self.follow(Step("adopt", 0, (program,)), is_urgent=True)

    def add(self, move: str, outcome: Outcome) -> None:
        saved = max((self._add(fit, move == POLISH) for fit in outcome.fits), default=0.0)
        gain = math.log2(1 + min(max(saved, outcome.saved), _MOST_CREDIT) / TIE_BITS)
        self.record(move).add(gain, outcome.work)
        for step, is_urgent in outcome.steps:
            self.follow(step, is_urgent)
        if len(self.fits) > 1.5 * _MOST_FITS:
            for rank in ranks(self.ranked(), 1)[_MOST_FITS:]:
                self._forget(rank.fit.key)

    def _forget(self, key: Key) -> None:
        for table in (self.fits, self._queues, self._taken):
            table.pop(key, None)

    def follow(self, step: Step, is_urgent: bool) -> None:
        if step not in self._followed:
            self._followed[step], self.is_idle = True, False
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
        if old is None or _improves_on(fit, old):
            self._taken[fit.key] = [Step(POLISH)] * is_polished
        elif not (is_polished and fit.data_bits == old.data_bits):
            return saved
        self._queues.pop(fit.key, None)
        self.fits[fit.key], self.is_idle = fit, False
        return saved


def _improves_on(fit: Fit, old: Fit) -> bool:
    return fit.total < old.total - LEAST_PROGRESS and fit.data_bits < old.data_bits - LEAST_PROGRESS


def _noise(problem: Problem) -> float:
    """On a sample of the rows, totals are uncertain in proportion to the rows that each stands for."""
    return max(len(problem.row_arrays) / FINE_ROWS, 1.0) if problem.data.has_context else 1.0


def _queue(fit: Fit, problem: Problem) -> list[_Waiting]:
    found, queue = layers(fit.model), [_Waiting(Step(POLISH), "", _Visit(fit.responsibilities[0], fit.total))]
    if fit.key[1] > _MOST_PARAMETERS:
        return queue
    whole = joined([fit.responsibilities[found.index(one)] for one in components(fit.model)])
    has_memory = remembers(fit.model)
    for name, move in MOVES.items():
        if (has_memory and not move.with_memory) or (problem.labels and not move.for_labels):
            continue
        for layer, arguments, topic in move.places(fit, problem):
            visit = _Visit(whole if layer is None else fit.responsibilities[layer], fit.total)
            queue.append(_Waiting(Step(name, layer or 0, arguments), f"{name} {topic}", visit))
    return queue
