"""Which observations each layer of a model explains. Edits of layers that explain the same ones end alike."""

import math
from typing import NamedTuple

import numpy as np

from shortlaw.language.primitives import MIX
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.likelihood import Likelihood
from shortlaw.search.guided.models import is_wrapper, layers, parts

_BINS = 32
_WORK_A_LAYER = 40.0


class Territory(NamedTuple):
    context: str
    """The wrappers around the layer."""
    profile: tuple[float, ...]
    """For each equally full bin of the data, the root of the layer's share. Roots make thin tails count."""

    def distance(self, other: "Territory") -> float:
        """From 0 for the same observations to 1 and more for wholly different ones."""
        if self.context != other.context or len(self.profile) != len(other.profile):
            return math.inf
        size = max(math.hypot(*self.profile), math.hypot(*other.profile), 1e-9)
        return math.dist(self.profile, other.profile) / size


def territories(likelihood: Likelihood, values: Floats) -> tuple[Territory, ...]:
    """One for each of the model's layers."""
    counts, found = likelihood.sketch.counts / likelihood.sketch.n, layers(likelihood.model)
    bins = np.minimum((np.cumsum(counts) - counts / 2) * _BINS, _BINS - 1).astype(int)
    shares = np.array([np.bincount(bins, row * counts, _BINS) for row in likelihood.shares(values)])
    held, contexts = [set(parts(law)) for law in likelihood.laws], _contexts(likelihood.model, "")
    likelihood.meter.work += _WORK_A_LAYER * len(found)

    def profile(layer: Term) -> tuple[float, ...]:
        own = parts(layer)
        return tuple(np.sqrt(shares[[not one.isdisjoint(own) for one in held]].sum(axis=0)).tolist())

    return tuple(Territory(contexts[layer], profile(layer)) for layer in found)


def _contexts(layer: Term, context: str) -> dict[Term, str]:
    found = {layer: context}
    if layer.primitive is MIX or is_wrapper(layer):
        inner = context if layer.primitive is MIX else f"{context} {layer.primitive.name}"
        for arg in layer.args:
            found |= _contexts(arg, inner) if arg.type is Type.LAW else {}
    return found


def joined(found: list[Territory]) -> Territory:
    """For a model as a whole, from its components: how it divides the data among them."""
    by_place = sorted(found, key=lambda one: one.profile.index(max(one.profile)))
    return Territory("", tuple(share for one in by_place for share in one.profile))
