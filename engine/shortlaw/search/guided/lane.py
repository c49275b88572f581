"""Decides which edit of which model to try next."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shortlaw.language.primitives import EXACTLY, MIX, ROUND
from shortlaw.language.terms import Term
from shortlaw.search.guided import edits
from shortlaw.search.guided.jobs import SEEDS, Fitted, Job
from shortlaw.search.guided.models import components, inner_law, layers, parameters, parts
from shortlaw.search.structures import structure

_MOST_PARAMETERS = 40
_MOST_MODELS = 100
_REPEAT_DELAY = 0.7
"""How far an edit falls back each time it is tried on a model of the same size, for the sake of variety."""
_FAILURE_DELAY = 3.0
"""And each time it fails on a layer like this one."""


class _Waiting(NamedTuple):
    job: Job
    delay: float
    size: int
    likeness: tuple[object, ...]


def _plans(model: Term) -> Iterator[tuple[edits.Edit, int, float]]:
    """Each edit that applies, where, and how long it should wait."""
    found, blended = layers(model), components(model)
    rounded = [inner_law(layer) for layer in found if layer.primitive is ROUND]
    yield from ((edits.spike, 0, 0.0), (edits.heap, 0, 0.0))
    for layer in dict.fromkeys([*rounded[:1], model]):
        yield edits.add, found.index(layer), 1.0
    for layer in dict.fromkeys(parts(model) + blended):
        place, is_copy = found.index(layer), layer.primitive is ROUND and inner_law(layer) in blended
        if layer.primitive is not EXACTLY and not is_copy:
            yield from ((edits.split, place, 1.0), (edits.wrap, place, 3.0))
            if layer != model:
                yield from ((edits.swap, place, 0.5), (edits.swap_mapped, place, 2.0))
                yield edits.swap_wrapped, place, 2.0 if layer in blended else 4.0
    yield from ((edits.merge, rank, 1.5) for rank in range(len(blended) - 2))
    if model not in parts(model):
        yield from ((edits.prune, 0, 0.0), (edits.regroup, 0, 0.5))
    if model.primitive is MIX:
        yield edits.wrap, 0, 3.0


def _likeness(edit: edits.Edit, model: Term, place: int) -> tuple[object, ...]:
    """The same for an edit of nearly the same layer, whatever became of the rest of the model."""
    if edit is edits.merge:
        return edit, structure(model), place
    layer = layers(model)[place]
    values = [
        round(4 * (p.value / 2 ** round(math.log2(p.unit)) if p.unit else math.log(abs(p.value) + 1e-300)))
        for p in parameters(layer)
    ]
    return edit, structure(layer), *values


@dataclass
class Lane:
    fits: dict[tuple[str, int], Fitted] = field(default_factory=dict)
    """The best fit of each structure."""
    _seeds: list[Job] = field(default_factory=lambda: list(SEEDS))
    _waiting: list[_Waiting] = field(default_factory=list)
    _tried: Counter[tuple[object, ...]] = field(default_factory=Counter)
    _failed: Counter[tuple[object, ...]] = field(default_factory=Counter)

    @property
    def is_idle(self) -> bool:
        return not self._seeds and not self._waiting

    def next_jobs(self, count: int) -> list[Job]:
        jobs, self._seeds = self._seeds[:count], self._seeds[count:]
        least = min((fitted.total for fitted in self.fits.values()), default=0.0)

        def due(waiting: _Waiting) -> float:
            job, gap = waiting.job, waiting.job.parent_total - least
            repeats = _REPEAT_DELAY * self._tried[job.edit, waiting.size, job.place] * min(gap, 1)
            return (
                2 * math.log2(1 + gap / 2)
                + waiting.delay
                + repeats
                + _FAILURE_DELAY * self._failed[waiting.likeness]
            )

        self._waiting.sort(key=due)
        while self._waiting and len(jobs) < count:
            chosen = self._waiting.pop(
                min(range(min(len(self._waiting), 60)), key=lambda i: due(self._waiting[i]))
            )
            self._tried[chosen.job.edit, chosen.size, chosen.job.place] += 1
            jobs.append(chosen.job)
        return jobs

    def learn(self, job: Job, fits: list[Fitted]) -> None:
        if job.edit and job.model and all(fitted.total > job.parent_total - 0.5 for fitted in fits):
            self._failed[_likeness(job.edit, job.model, job.place)] += 1
        for fitted in fits:
            key, model = fitted.key, fitted.model
            old = self.fits.get(key)
            if old is not None and fitted.total > old.total - 0.1:
                continue
            self.fits[key] = fitted
            if old is not None:
                self._waiting = [waiting for waiting in self._waiting if waiting.job.model is not old.model]
            if 0 < key[1] <= _MOST_PARAMETERS:
                size = len(parts(model))
                self._waiting += [
                    _Waiting(
                        Job(edit, model, place, fitted.total), delay, size, _likeness(edit, model, place)
                    )
                    for edit, place, delay in _plans(model)
                ]
        if len(self.fits) > 1.5 * _MOST_MODELS:
            self.fits = dict(sorted(self.fits.items(), key=lambda item: item[1].total)[:_MOST_MODELS])
            kept = {id(fitted.model) for fitted in self.fits.values()}
            self._waiting = [waiting for waiting in self._waiting if id(waiting.job.model) in kept]
