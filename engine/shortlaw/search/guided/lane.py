"""Decides which edit of which model to try next."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shortlaw.language.primitives import EXACTLY, MIX, ROUND
from shortlaw.language.terms import Term
from shortlaw.search.guided import edits
from shortlaw.search.guided.jobs import Fitted, Job
from shortlaw.search.guided.models import WRAPPERS, inner_law, layers, parameters, parts

_MOST_PARAMETERS = 40
_MOST_MODELS = 400
_REPEAT_DELAY = 0.7
"""How far an edit falls back each time it is tried on a model of the same size, for the sake of variety."""


class _Waiting(NamedTuple):
    fitted: Fitted
    edit: edits.Edit
    layer: int
    delay: float
    size: int


def _plans(model: Term) -> Iterator[tuple[edits.Edit, Term, float]]:
    """Each edit that applies, its layer, and how long it should wait."""
    yield edits.spike, model, 0.0
    yield edits.heap, model, 0.0
    rounded = [inner_law(layer) for layer in layers(model) if layer.primitive is ROUND]
    for layer in dict.fromkeys([*rounded[:1], model]):
        yield edits.add, layer, 0.5
    wrapped = [inner_law(layer) for layer in layers(model) if layer.primitive in WRAPPERS]
    for part in parts(model):
        if part.primitive is not EXACTLY:
            yield edits.split, part, 1.0
            if part != model:
                yield edits.swap, part, 1.0
                yield edits.swap_mapped, part, 3.0
            yield edits.wrap, part, 2.5 + 2 * (part in wrapped)
    if model not in parts(model):
        yield edits.prune, model, 1.0
        yield edits.regroup, model, 2.0
    if model.primitive is MIX:
        yield edits.wrap, model, 3.0


@dataclass
class Lane:
    fits: dict[tuple[str, int], Fitted] = field(default_factory=dict)
    """The best fit of each structure."""
    _seeds: list[Job] = field(default_factory=lambda: [Job(), Job(mapped=True)])
    _waiting: list[_Waiting] = field(default_factory=list)
    _tried: Counter[tuple[edits.Edit, int, int]] = field(default_factory=Counter)

    @property
    def is_idle(self) -> bool:
        return not self._seeds and not self._waiting

    def next_jobs(self, count: int) -> list[Job]:
        jobs, self._seeds = self._seeds[:count], self._seeds[count:]
        least = min((fitted.total for fitted in self.fits.values()), default=0.0)

        def due(waiting: _Waiting) -> float:
            repeats = self._tried[waiting.edit, waiting.size, waiting.layer]
            gap = waiting.fitted.total - least
            return 2 * math.log2(1 + gap / 2) + waiting.delay + _REPEAT_DELAY * repeats * min(gap, 1)

        while self._waiting and len(jobs) < count:
            chosen = self._waiting.pop(min(range(len(self._waiting)), key=lambda i: due(self._waiting[i])))
            self._tried[chosen.edit, chosen.size, chosen.layer] += 1
            jobs.append(Job(chosen.edit, chosen.fitted.model, chosen.layer, parent_total=chosen.fitted.total))
        return jobs

    def learn(self, fits: list[Fitted]) -> None:
        for fitted in fits:
            key = fitted.key
            old = self.fits.get(key)
            if old is not None and fitted.total > old.total - 0.1:
                continue
            self.fits[key] = fitted
            self._waiting = [waiting for waiting in self._waiting if waiting.fitted is not old]
            if key[1] <= _MOST_PARAMETERS and parameters(fitted.model):
                found, size = layers(fitted.model), len(parts(fitted.model))
                self._waiting += [
                    _Waiting(fitted, edit, found.index(layer), delay, size)
                    for edit, layer, delay in _plans(fitted.model)
                ]
        if len(self.fits) > 2 * _MOST_MODELS:
            self.fits = dict(sorted(self.fits.items(), key=lambda item: item[1].total)[:_MOST_MODELS])
            kept = set(map(id, self.fits.values()))
            self._waiting = [waiting for waiting in self._waiting if id(waiting.fitted) in kept]
