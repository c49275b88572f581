"""A fitted model, and what its edits want to know about it."""

from functools import cached_property

import numpy as np

from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.heaps import Heap
from shortlaw.search.guided.likelihood import BITS_A_NAT, Likelihood, Meter, log_masses_of
from shortlaw.search.guided.models import (
    layers,
    parts,
    rounded_law,
)
from shortlaw.search.guided.samples import Sample
from shortlaw.search.guided.sketch import Sketch, View

_NEW_WEIGHTS = np.array([0.001, 0.004, 0.015, 0.05, 0.12, 0.25, 0.45, 0.7, 0.9, 0.99])


class Site:
    def __init__(self, model: Term, view: View, meter: Meter, grafts: tuple[Term, ...] = ()) -> None:
        self.model, self.view, self.meter, self.sketch = model, view, meter, view.rough
        self.layers, self.sample, self.grafts = layers(model), view.sample, grafts

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.model, self.sketch, self.meter)

    @cached_property
    def log_masses(self) -> Floats:
        return self.log_masses_of(self.model, self.sketch)

    def log_masses_of(self, law: Term, sketch: Sketch, rows: Floats | None = None) -> Floats:
        low, high, extra = sketch.cells
        masses = log_masses_of(law, rows, low, high, self.meter) + extra
        return np.asarray(masses[0] if rows is None else masses)

    @cached_property
    def unused_heaps(self) -> list[Heap]:
        bases = dict.fromkeys(filter(None, map(rounded_law, self.layers)))
        return [one for one in self.view.heaps if all(one.rounded(base) not in self.layers for base in bases)]

    @cached_property
    def _shares(self) -> Floats:
        return self.likelihood.shares(self.likelihood.start)

    def sample_of(self, *layers: Term) -> Sample:
        """The observations, each weighed by the chance that it came from these layers."""
        own = {part for layer in layers for part in parts(layer)}
        holds = [not own.isdisjoint(parts(law)) for law in self.likelihood.laws]
        shares = np.minimum(self._shares[holds].sum(axis=0) + 1e-300, 1)
        return self.sample.owned(shares)

    def gains(self, log_masses: Floats) -> tuple[Floats, Floats]:
        """For each row, the bits that mixing it in would save, and the weight to give it."""
        ratios = np.exp(np.minimum(log_masses - np.maximum(self.log_masses, -1e4), 600))
        mixed = np.log1p(_NEW_WEIGHTS[:, None, None] * (ratios - 1))
        self.meter.work += 0.02 * mixed.size
        gains = np.nan_to_num(np.einsum("wrc,c->wr", mixed, self.sketch.counts), nan=-np.inf) * BITS_A_NAT
        return gains.max(axis=0), _NEW_WEIGHTS[gains.argmax(axis=0)]
