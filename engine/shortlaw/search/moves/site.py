"""What a move is, and what it may know: a fitted model, one layer of it, and the data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.grids import RoundingGrid
from shortlaw.fit.models import layers, rounded_law, substitute
from shortlaw.fit.objective import BITS_A_NAT, Objective
from shortlaw.fit.samples import Sample
from shortlaw.fit.views import View
from shortlaw.fit.work import COUNTED_ROWS
from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer

_NEW_WEIGHTS = np.array([0.001, 0.004, 0.015, 0.05, 0.12, 0.25, 0.45, 0.7, 0.9, 0.99])
"""Those that are tried for a new component."""
LEAST_LOG_MASS = -1e4
"""It stands in where a model gives a cell no mass, so that ratios stay finite."""

Setting = bool | int | float | str | Term | tuple[Term, ...]
"""What a step may pass to its move. A run file keeps it."""


class Step(NamedTuple):
    move: str
    layer: int = 0
    """A place among the layers of the model."""
    arguments: tuple[Setting, ...] = ()


class Place(NamedTuple):
    layer: int | None = None
    """None for the model as a whole."""
    arguments: tuple[Setting, ...] = ()
    topic: str = ""
    """Steps of one move repeat each other if they have one topic, and explain the same observations."""


@dataclass(frozen=True)
class Move:
    propose: Callable[..., Iterable[Term] | None]
    """(site, *arguments): models to fit. Whole programs go straight to `site.scorer`."""
    places: Callable[[Fit, Problem], Iterable[Place]] = lambda fit, problem: ()
    """Where it applies to a fit. Without any, it works on the data alone."""
    is_local: bool = False
    """Whether it proposes so much that the rest of the model is held still until the best are known."""
    borrows: bool = False
    """Whether it reads the best fits of the archive, in `site.donors`."""
    leaps: bool = False
    """Whether a fit that is far behind may take the lead by this one move, as by one more factor."""
    for_labels: bool = False
    """Whether it can make a law over labels."""
    with_memory: bool = False
    """Whether it suits a model that remembers."""


class Site:
    """Without a fit, the model is `anything`."""

    def __init__(
        self,
        scorer: Scorer,
        view: View,
        fit: Fit | Term | None,
        layer: int = 0,
        donors: tuple[Fit, ...] = (),
        steps: list[tuple[Step, bool]] | None = None,
    ) -> None:
        self.scorer, self.problem, self.meter, self.view = scorer, scorer.problem, scorer.meter, view
        self.fit = fit if isinstance(fit, Fit) else None
        self.model = fit.model if isinstance(fit, Fit) else fit or ANYTHING()
        self.layers, self.data, self.sample = layers(self.model), view.data_for(self.model), view.sample
        self.layer, self.donors, self._steps = self.layers[layer], donors, [] if steps is None else steps

    def follow(self, move: str, *arguments: Setting, at_once: bool = False) -> None:
        """Asks for a later step on the data alone."""
        self._steps.append((Step(move, 0, arguments), at_once))

    def with_layer(self, laws: Iterable[Term]) -> Iterator[Term]:
        """The model, with each of these in place of the layer."""
        return (substitute(self.model, self.layer, law) for law in laws)

    @cached_property
    def objective(self) -> Objective:
        return Objective(self.model, self.data, self.meter)

    @cached_property
    def log_masses(self) -> Floats:
        return self.log_masses_of(self.model, self.data)

    def log_masses_of(self, law: Term, bins: BinnedData, rows: Floats | None = None) -> Floats:
        """With `rows`, for each row of values of a fixed law."""
        if varies(law):
            objective = Objective(law, bins, self.meter)
            return np.where(objective.counts > 0, objective.log_masses(objective.start), 0.0)
        low, high, extra = bins.cells
        masses = log_masses_of(law, rows, low, high, self.meter, bins.symbols) + extra
        return np.asarray(masses[0] if rows is None else masses)

    @cached_property
    def unused_grids(self) -> list[RoundingGrid]:
        bases = dict.fromkeys(filter(None, map(rounded_law, self.layers)))
        return [one for one in self.view.grids if all(one.rounded(base) not in self.layers for base in bases)]

    def shares_of(self, *layers: Term) -> Floats:
        """For each observation, the chance that it came from these layers."""
        return np.asarray(np.minimum(self._shares[self.objective.holds(*layers)].sum(axis=0) + 1e-300, 1))

    @cached_property
    def _shares(self) -> Floats:
        return self.objective.point(self.objective.start).shares

    def sample_of(self, *layers: Term) -> Sample:
        return self.data.sample_with(self.shares_of(*layers))

    def gains(self, log_masses: Floats) -> tuple[Floats, Floats]:
        """For each row, the bits that mixing it in would save, and the weight to give it."""
        ratios = np.exp(
            np.minimum(log_masses - np.maximum(self.log_masses, LEAST_LOG_MASS), 600)
        )  # No overflow.
        mixed = np.log1p(_NEW_WEIGHTS[:, None, None] * (ratios - 1))
        self.meter.work += 0.02 * mixed.size * min(COUNTED_ROWS / mixed.shape[-1], 1)
        gains = np.nan_to_num(np.einsum("wrc,c->wr", mixed, self.data.counts), nan=-np.inf) * BITS_A_NAT
        return gains.max(axis=0), _NEW_WEIGHTS[gains.argmax(axis=0)]
