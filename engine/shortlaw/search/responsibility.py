"""Which observations each layer of a model explains. Edits of layers that explain the same ones end alike."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlaw.fit.models import BRANCHES, is_wrapper, layers
from shortlaw.fit.objective import Objective
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

SAME, ALIKE = 0.07, 0.28
"""Distances. Within the first, a step repeats another in full; beyond the second, not at all."""
_BINS = 32
"""Of a profile. More would tell closer layers apart, and slow each comparison."""
_WORK_A_LAYER = 40.0


class Responsibility(NamedTuple):
    context: str
    """The wrappers around the layer."""
    profile: tuple[float, ...]
    """For each equally full bin of the data, the root of the layer's share. Roots make thin tails count."""
    norm: float
    """Of the profile. It is kept, since the planner compares each waiting step with all earlier ones."""

    @staticmethod
    def of(context: str, profile: Sequence[float]) -> "Responsibility":
        return Responsibility(context, tuple(profile), math.hypot(*profile))

    @property
    def share(self) -> float:
        return self.norm**2

    def distance(self, other: "Responsibility") -> float:
        """From 0 for the same observations to 1 and more for wholly different ones."""
        if self.context != other.context or len(self.profile) != len(other.profile):
            return math.inf
        return math.dist(self.profile, other.profile) / max(self.norm, other.norm, 1e-9)


def responsibilities(objective: Objective, values: Floats) -> tuple[Responsibility, ...]:
    """One for each of the model's layers."""
    counts, found = objective.data.counts / objective.data.n, layers(objective.model)
    bins = np.minimum(objective.data.ranks * _BINS, _BINS - 1).astype(int)
    shares = np.array([np.bincount(bins, row * counts, _BINS) for row in objective.point(values).shares])
    contexts = _contexts(objective.model, "")
    objective.meter.work += _WORK_A_LAYER * len(found)

    def profile(layer: Term) -> tuple[float, ...]:
        return tuple(np.sqrt(shares[objective.holds(layer)].sum(axis=0)).tolist())

    return tuple(Responsibility.of(contexts[layer], profile(layer)) for layer in found)


def _contexts(layer: Term, context: str) -> dict[Term, str]:
    found = {layer: context}
    if layer.primitive in BRANCHES or is_wrapper(layer):
        inner = context if layer.primitive in BRANCHES else f"{context} {layer.primitive.name}"
        for arg in layer.args:
            found |= _contexts(arg, inner) if arg.type is Type.LAW else {}
    return found


def joined(found: list[Responsibility]) -> Responsibility:
    """For a model as a whole, from its components: how it divides the data among them."""
    by_place = sorted(found, key=lambda one: one.profile.index(max(one.profile)))
    return Responsibility.of("", [share for one in by_place for share in one.profile])
