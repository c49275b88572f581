"""Decides which edit of which model to try next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from shortlaw.language.primitives import EXACTLY, MIX, ROUND, TILT
from shortlaw.language.terms import Term
from shortlaw.search.guided import edges, edits
from shortlaw.search.guided.fitted import Fitted, Key, key_of
from shortlaw.search.guided.jobs import SEEDS, GuidedTask, Job
from shortlaw.search.guided.models import (
    components,
    has_atoms,
    inner_law,
    layers,
    parts,
    rounded_law,
    substitute,
)
from shortlaw.search.guided.territories import Territory, joined

_MOST_PARAMETERS = 40
_MOST_MODELS, _MOST_DONORS, _MOST_GRAFTS = 60, 20, 3
_SIZE_DELAY, _PATCH_DELAY, _COST_DELAY = 0.4, 2.5, 0.7
_REPEAT_DELAY, _RENEWING_BITS = 6.0, 40.0
"""An edit falls back each time it is tried on the same territory: half as far, once so much is gained."""
_SAME, _ALIKE = 0.07, 0.28
"""Distances between territories."""
_FAR_BETTER = 12.0
"""A graft is tried again only on a model that has gained this many bits."""
_ON_LAYERS = (edits.swap, edits.swap_mapped, edits.swap_wrapped, edits.split, edits.wrap)
_GROWING = (edits.add, edits.split, edits.spike, edits.heap, edits.wrap, edges.jump, edges.cap)


class _Attempt(NamedTuple):
    """Where an edit was tried, in terms that compare across models."""

    territory: Territory
    total: float

    def delay_after(self, earlier: "_Attempt") -> float:
        likeness = min(max((_ALIKE - earlier.territory.distance(self.territory)) / (_ALIKE - _SAME), 0), 1)
        return likeness * _REPEAT_DELAY / (1 + (max(earlier.total - self.total, 0) / _RENEWING_BITS) ** 2)


@dataclass
class _Waiting:
    edit: edits.Edit
    place: int
    delay: float
    name: str
    """The same for jobs that would repeat each other on the same territory."""
    attempt: _Attempt
    counted: int = 0
    """How many of the earlier attempts of that name its delay allows for."""


def _plans(model: Term) -> Iterator[tuple[edits.Edit, int, float]]:
    """Each edit that applies, where, and how long it should wait."""
    found, blended = layers(model), components(model)
    rounded = [inner_law(layer) for layer in found if layer.primitive is ROUND]
    yield from ((edits.spike, 0, 0.0), (edges.cap, 0, 0.0), (edits.heap, 0, 0.0))
    yield from ((edges.jump, rank, 1.0 + 1.5 * rank) for rank in range(3))
    for layer in dict.fromkeys([*rounded[:1], model]):
        yield edits.add, found.index(layer), 1.0
    for layer in dict.fromkeys(parts(model) + blended):
        place, is_copy = found.index(layer), rounded_law(layer) in blended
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
        yield from ((edits.graft, 0, 0.0), (edits.prune, 0, 0.0))
    if model.primitive is MIX:
        yield edits.wrap, 0, 4.0


def _queue(fitted: Fitted) -> list[_Waiting]:
    if not 0 < fitted.key[1] <= _MOST_PARAMETERS:
        return []
    found, queue = layers(fitted.model), []
    is_tilted = fitted.is_patch and any(layer.primitive is TILT for layer in found)
    whole = joined([fitted.territories[found.index(one)] for one in components(fitted.model)])
    for edit, place, delay in _plans(fitted.model):
        if edit in _ON_LAYERS:
            name, territory = edit.__name__, fitted.territories[place]
        else:
            name, territory = f"{edit.__name__} {place} of {len(found)}", whole
        # A tilt can pass for any mixture, and what grows from there is a dead end.
        if not (is_tilted and edit in _GROWING):
            queue.append(_Waiting(edit, place, delay, name, _Attempt(territory, fitted.total)))
    return queue


def _burden(fitted: Fitted) -> float:
    """How long all of a model's jobs wait, for being slow or unlikely to lead anywhere."""
    return (
        _SIZE_DELAY * fitted.size + _PATCH_DELAY * fitted.is_patch + _COST_DELAY * math.log2(1 + fitted.cost)
    )


def _known(old: Fitted, new: Fitted) -> float:
    """The score that a new fit must beat. An old estimate counts only against a worse fit."""
    if old.shortest is not None:
        return old.shortest
    return old.total if new.data_bits > old.data_bits + 2 else math.inf


def _is_like(model: Term, other: Term) -> bool:
    return [layer.primitive for layer in layers(model)] == [layer.primitive for layer in layers(other)]


@dataclass
class Lane:
    fits: dict[Key, Fitted] = field(default_factory=dict)
    """The best fit of each structure."""
    _seeds: list[GuidedTask] = field(default_factory=lambda: list(SEEDS))
    _queues: dict[Key, list[_Waiting]] = field(default_factory=dict)
    """Made only once a fit comes near its turn, which most never do."""
    _polishes: dict[Key, float] = field(default_factory=dict)
    """The fits that wait for a longer search for their constants, and their delays."""
    _turn: int = 0
    _attempts: dict[str, list[_Attempt]] = field(default_factory=dict)
    """By name, those made so far."""
    _grafted: dict[Key, float] = field(default_factory=dict)
    """The structures that grafts have proposed, and the total of the model that each came from."""

    @property
    def is_new(self) -> bool:
        return len(self._seeds) == len(SEEDS)

    @property
    def is_idle(self) -> bool:
        return not (self._seeds or self._polishes or any(self._queues.get(key, True) for key in self.fits))

    def next_jobs(self, count: int) -> list[GuidedTask]:
        jobs, self._seeds = self._seeds[:count], self._seeds[count:]
        while len(jobs) < count and self.fits and (taken := self._take()):
            parent, edit, place = taken
            grafts = tuple(self._grafts(parent)) if edit is edits.graft else ()
            if grafts or edit is not edits.graft:
                settled = {key: one.data_bits for key, one in self.fits.items() if one.shortest is not None}
                jobs.append(Job(edit, parent.model, place, parent.total, parent.bias, grafts, settled))
        return jobs

    def _take(self) -> tuple[Fitted, edits.Edit, int] | None:
        """The job that is due first."""
        overall, self._turn = self._gaps(is_by_size=False), self._turn + 1
        least, chosen, polished = math.inf, None, None
        for key, delay in self._polishes.items():
            # Lucky constants may close a gap that an estimate leaves.
            due = 3.5 * math.log2(1 + max(overall[key] - self.fits[key].doubt, 0) / 2) + delay
            least, polished = (due, key) if due < least else (least, polished)
        for floor, key in self._floors(overall):
            if floor >= least:
                break
            if key not in self._queues:
                self._queues[key] = _queue(self.fits[key])
            for waiting in self._queues[key]:
                if floor + waiting.delay < least and floor + self._delay(waiting) < least:
                    least, chosen = floor + waiting.delay, (key, waiting)
        if chosen:
            key, waiting = chosen
            self._queues[key] = [other for other in self._queues[key] if other is not waiting]
            if waiting.edit is not edits.graft:
                self._attempts.setdefault(waiting.name, []).append(waiting.attempt)
            return self.fits[key], waiting.edit, waiting.place
        if polished:
            del self._polishes[polished]
            return self.fits[polished], edits.polish, 0
        return None

    def _floors(self, overall: dict[Key, float]) -> list[tuple[float, Key]]:
        """For each fit, how long even its most urgent edit must wait. The least come first."""
        # A large model that patches the data can lead for long, so every other turn ignores larger models.
        gaps = overall if self._turn % 2 else self._gaps(is_by_size=True)
        # While every model fits badly, a few bits between them mean little.
        scale = 4 + min(fitted.misfit for fitted in self.fits.values()) / 25
        return sorted(
            (2 * math.log2(1 + gaps[key] / scale) + 0.2 * math.log2(1 + overall[key]) + _burden(fitted), key)
            for key, fitted in self.fits.items()
            if self._queues.get(key, True)
        )

    def _delay(self, waiting: _Waiting) -> float:
        """Brings it up to date."""
        made = self._attempts.get(waiting.name, [])
        waiting.delay += sum(map(waiting.attempt.delay_after, made[waiting.counted :]))
        waiting.counted = len(made)
        return waiting.delay

    def _gaps(self, is_by_size: bool) -> dict[Key, float]:
        """How far each fit is behind the best, or the best that is no larger. A patch sets no standard."""
        bests, patch = [math.inf] * (max(fitted.size for fitted in self.fits.values()) + 1), math.inf
        for fitted in self.fits.values():
            if fitted.is_patch:
                patch = min(patch, fitted.total)
            else:
                bests[fitted.size] = min(bests[fitted.size], fitted.total)
        rivals = list(accumulate(bests, min)) if is_by_size else [min(bests)] * len(bests)
        return {
            key: fitted.total - (min(rivals[fitted.size], patch) if fitted.is_patch else rivals[fitted.size])
            for key, fitted in self.fits.items()
        }

    def _grafts(self, host: Fitted) -> Iterator[Term]:
        """The model with one layer taken from another good model, where it explains the same observations."""
        donors = sorted(self.fits.values(), key=lambda fitted: fitted.total)[:_MOST_DONORS]
        offers = [holding for donor in donors for holding in donor.holdings]
        for own in host.holdings:
            alike: dict[Key, Term] = {}
            for offer in offers:
                is_new = len(alike) < _MOST_GRAFTS and offer.key != own.key and offer.key not in alike
                if is_new and offer.territory.distance(own.territory) < _ALIKE:
                    alike[offer.key] = offer.layer
            for layer in alike.values():
                model = substitute(host.model, own.layer, layer)
                key = key_of(model)
                if key not in self.fits and host.total < self._grafted.get(key, math.inf) - _FAR_BETTER:
                    self._grafted[key] = host.total
                    yield model

    def learn(self, job: GuidedTask, fits: list[Fitted]) -> None:
        is_polished = isinstance(job, Job) and job.edit is edits.polish
        for fitted in fits:
            old = self.fits.get(fitted.key)
            if old is None or fitted.data_bits < old.data_bits - 0.5:
                self._forget(fitted.key)
                self.fits[fitted.key] = fitted
                has_choices = fitted.doubt or len(components(fitted.model)) > 2
                if has_choices and not is_polished:
                    delay = 2.0 if fitted.shortest is None else 3.5
                    self._polishes[fitted.key] = _burden(fitted) + delay - _SIZE_DELAY * fitted.size / 2
            elif fitted.shortest is not None and fitted.shortest < _known(old, fitted):
                # The same fit, now with its constants or with luckier ones.
                if not _is_like(old.model, fitted.model):
                    self._queues.pop(fitted.key, None)
                self.fits[fitted.key] = fitted
        self._spread_luck([fitted.key for fitted in fits])
        if len(self.fits) > 1.5 * _MOST_MODELS:
            gaps = self._gaps(is_by_size=True)
            for key in sorted(gaps, key=gaps.__getitem__)[_MOST_MODELS:]:
                self._forget(key)

    def _spread_luck(self, news: list[Key]) -> None:
        """Or a leader with lucky constants would keep its relatives from ever being shortened."""
        shortened = [fitted for fitted in self.fits.values() if fitted.shortest is not None]
        if news and shortened:
            leader = min(shortened, key=lambda fitted: fitted.total)
            for key in list(self.fits) if leader.key in news else news:
                self.fits[key] = self.fits[key].with_luck_of(leader)

    def _forget(self, key: Key) -> None:
        for table in (self.fits, self._queues, self._polishes):
            table.pop(key, None)
