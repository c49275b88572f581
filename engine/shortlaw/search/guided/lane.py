"""Decides which edit of which model to try next."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from shortlaw.language.primitives import EXACTLY, MIX, ROUND, TILT
from shortlaw.language.terms import Term
from shortlaw.search.guided import edits
from shortlaw.search.guided.jobs import SEEDS, GuidedTask, Job
from shortlaw.search.guided.models import components, has_atoms, inner_law, layers, parameters, parts
from shortlaw.search.guided.pursuit import Fitted
from shortlaw.search.structures import structure

_MOST_PARAMETERS = 40
_MOST_MODELS = 60
_REPEAT_DELAY = 0.7
"""How far an edit falls back each time it is tried on a model of the same size, for the sake of variety."""
_SIZE_DELAY, _TILT_DELAY, _COST_DELAY = 0.4, 1.5, 0.7
_FAILURE_DELAY = 3.0
"""And each time it fails on a layer like this one."""


class _Waiting(NamedTuple):
    job: Job
    key: tuple[str, int]
    delay: float
    kind: str
    likeness: str


def _plans(model: Term) -> Iterator[tuple[edits.Edit, int, float]]:
    """Each edit that applies, where, and how long it should wait."""
    found, blended = layers(model), components(model)
    rounded = [inner_law(layer) for layer in found if layer.primitive is ROUND]
    yield from ((edits.spike, 0, 0.0), (edits.heap, 0, 0.0))
    for layer in dict.fromkeys([*rounded[:1], model]):
        yield edits.add, found.index(layer), 1.0
    for layer in dict.fromkeys(parts(model) + blended):
        place, is_copy = found.index(layer), layer.primitive is ROUND and inner_law(layer) in blended
        if is_copy:
            yield edits.swap_wrapped, place, 0.5
        elif layer.primitive is not EXACTLY:
            is_outer = layer in blended or any(layer in components(base) for base in rounded)
            if is_outer:
                yield from ((edits.split, place, 1.0), (edits.wrap, place, 3.0))
            if layer != model:
                yield from ((edits.swap, place, 0.5), (edits.swap_mapped, place, 2.0))
                yield from [(edits.swap_wrapped, place, 2.0 if layer in blended else 4.0)] * is_outer
    yield from ((edits.merge, rank, 1.5) for rank in range(len(blended) - 2))
    yield from [(edits.gather, 0, 0.0)] * (sum(map(has_atoms, blended)) > 1)
    if model not in parts(model):
        yield from ((edits.prune, 0, 0.0), (edits.regroup, 0, 2.0))
    if model.primitive is MIX:
        yield edits.wrap, 0, 4.0


def _likeness(edit: edits.Edit, model: Term, place: int) -> str:
    """The same for an edit of nearly the same layer, whatever became of the rest of the model."""
    if edit is edits.merge:
        return f"merge {structure(model)} {place}"
    layer = layers(model)[place]
    values = [
        round(4 * (p.value / 2 ** round(math.log2(p.unit)) if p.unit else math.log(abs(p.value) + 1e-300)))
        for p in parameters(layer)
    ]
    return f"{edit.__name__} {structure(layer)} {values}"


@dataclass
class Lane:
    fits: dict[tuple[str, int], Fitted] = field(default_factory=dict)
    """The best fit of each structure."""
    _seeds: list[GuidedTask] = field(default_factory=lambda: list(SEEDS))
    _waiting: list[_Waiting] = field(default_factory=list)
    _tried: Counter[str] = field(default_factory=Counter)
    _failed: Counter[str] = field(default_factory=Counter)

    @property
    def is_new(self) -> bool:
        return len(self._seeds) == len(SEEDS)

    @property
    def is_idle(self) -> bool:
        return not self._seeds and not self._waiting

    def next_jobs(self, count: int) -> list[GuidedTask]:
        jobs, self._seeds = self._seeds[:count], self._seeds[count:]
        while self._waiting and len(jobs) < count:
            # A large model that patches the data can lead for long, so odd turns ignore larger models.
            bests = self._bests()
            rivals = list(accumulate(bests, min)) if self._tried.total() % 2 else [min(bests)] * len(bests)
            chosen = min(self._waiting, key=partial(self._due, rivals))
            self._waiting = [waiting for waiting in self._waiting if waiting is not chosen]
            self._tried[chosen.kind] += 1
            parent = self.fits[chosen.key]
            jobs.append(replace(chosen.job, parent_total=parent.total, parent_luck=parent.luck))
        return jobs

    def _bests(self) -> list[float]:
        """By size, the least total."""
        bests = [math.inf] * (max(fitted.size for fitted in self.fits.values()) + 1)
        for fitted in self.fits.values():
            bests[fitted.size] = min(bests[fitted.size], fitted.total)
        return bests

    def _due(self, rivals: list[float], waiting: _Waiting) -> float:
        fitted = self.fits[waiting.key]
        gap = fitted.total - rivals[fitted.size]
        repeats = _REPEAT_DELAY * self._tried[waiting.kind] * min(gap, 1)
        failures = _FAILURE_DELAY * self._failed[waiting.likeness]
        behind = 2 * math.log2(1 + gap / 2) + 0.2 * math.log2(1 + fitted.total - rivals[-1])
        return behind + waiting.delay + repeats + failures

    def learn(self, job: GuidedTask, fits: list[Fitted]) -> None:
        is_exploring = isinstance(job, Job) and job.edit not in (edits.polish, edits.regroup)
        if (
            isinstance(job, Job)
            and is_exploring
            and all(fitted.total > job.parent_total - 0.5 for fitted in fits)
        ):
            self._failed[_likeness(job.edit, job.model, job.place)] += 1
        for fitted in fits:
            old = self.fits.get(fitted.key)
            if old is None or fitted.data_bits < old.data_bits - 0.5:
                self._waiting = [one for one in self._waiting if one.key != fitted.key]
                self.fits[fitted.key] = fitted
                self._queue(fitted, _plans(fitted.model) if 0 < fitted.key[1] <= _MOST_PARAMETERS else ())
            elif fitted.shortest is not None and fitted.shortest < (old.shortest or math.inf):
                # The same fit, now with its constants or with luckier ones. Its edits stand.
                self.fits[fitted.key] = replace(
                    old, total=fitted.total, luck=fitted.luck, shortest=fitted.shortest
                )
                continue
            else:
                continue
            if fitted.shortest is None and not (isinstance(job, Job) and job.edit is edits.polish):
                self._queue(fitted, [(edits.polish, 0, 2.0 - _SIZE_DELAY * fitted.size / 2)])
        if len(self.fits) > 1.5 * _MOST_MODELS:
            rivals = list(accumulate(self._bests(), min))
            ranked = sorted(self.fits.items(), key=lambda item: item[1].total - rivals[item[1].size])
            self.fits = dict(ranked[:_MOST_MODELS])
            self._waiting = [waiting for waiting in self._waiting if waiting.key in self.fits]

    def _queue(self, fitted: Fitted, plans: Iterable[tuple[edits.Edit, int, float]]) -> None:
        is_tilted = any(layer.primitive is TILT for layer in layers(fitted.model))
        for edit, place, delay in plans:
            # A tilt can pass for any mixture, and what grows from there is a dead end.
            if is_tilted and edit in (edits.add, edits.split, edits.spike, edits.heap, edits.wrap):
                continue
            delay += (
                _SIZE_DELAY * fitted.size + _TILT_DELAY * is_tilted + _COST_DELAY * math.log2(1 + fitted.cost)
            )
            kind, likeness = f"{edit.__name__} {fitted.size} {place}", _likeness(edit, fitted.model, place)
            self._waiting.append(_Waiting(Job(edit, fitted.model, place), fitted.key, delay, kind, likeness))
