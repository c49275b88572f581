"""The bell at the heart of a model for a series, and the errors that it must explain, in their order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shortlaw.fit.memory import Memory
from shortlaw.fit.models import (
    Start,
    hole,
    layers,
    lone_argument,
    parameters,
    parts,
    substitute,
)
from shortlaw.fit.rows import RowSample
from shortlaw.language.memory import Variance
from shortlaw.language.primitives import GARCH, HIDDEN, HOLE, SHIFT, SUBTRACT, literal
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit
from shortlaw.search.moves.seeds import normal_at
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem

_NEARLY_ALL = 0.8
"""A part must explain more than this share of a series for its errors to count as the series' own."""


def is_bell(law: Term) -> bool:
    """Whether it is a family whose last two arguments are its location and its scale."""
    last = len(law.args) - 1
    return lone_argument(law, Role.LOCATION) == last - 1 and lone_argument(law, Role.SCALE) == last


def _bell_in(part: Term) -> Term | None:
    """The one bell, if its scale is one constant."""
    bells = [law for law in part.walk() if is_bell(law)]
    if len(bells) != 1 or any(law.primitive in (GARCH, HIDDEN) for law in part.walk()):
        return None
    return bells[0] if bells[0].args[-1].primitive is HOLE else None


def noise_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """The part that explains nearly all of a series."""
    if not (problem.data.ordered and fit.varies):
        return
    found = layers(fit.model)
    for part in parts(fit.model):
        if _bell_in(part) and fit.responsibilities[found.index(part)].share > _NEARLY_ALL:
            yield Place(found.index(part))


@dataclass(frozen=True)
class Noise:
    model: Term
    law: Term
    rows: RowSample
    errors: Floats
    """In every row: what the bell drew, less its location. NaN where that is not known."""
    widths: Floats
    """Of the cells, in the errors' units. They are rough."""

    @staticmethod
    def of(site: Site) -> "Noise | None":
        """Without a fit, it is that of a normal law."""
        rows, sample = site.view.rows(math.inf), site.sample
        model = site.model if site.fit else normal_at(sample.mean, sample.sd)
        if (law := _bell_in(site.layer if site.fit else model)) is None:
            return None
        # A variance that never changes sees just what the bell does.
        probe = GARCH(literal(1), literal(0), literal(0), law)
        known = parameters(model)
        memory = Memory(substitute(model, law, probe), rows, {p: k for k, p in enumerate(known)}, site.meter)
        memory.update(np.array([parameter.value for parameter in known]))
        variances = (one for one in memory.plan.registers if isinstance(one, Variance))
        seen = (one.seen for one in variances if one.numbers == probe.args[:3])
        if (drawn := next(seen, None)) is None:
            return None
        errors = memory.seen(SUBTRACT(drawn, law.args[-2]))
        if np.isfinite(errors).sum() < 5 or not np.nanstd(errors) > 0:
            return None
        ratio = min(float(np.nanstd(errors)) / sample.sd, 1.0) if site.fit else 1.0
        return Noise(model, law, rows, errors, np.full(len(errors), rows.width * ratio))

    @property
    def location(self) -> Term:
        return self.law.args[-2]

    @property
    def scale(self) -> float:
        return float(self.law.args[-1].value.value)

    def bell(self, location: Term, widening: float | None) -> Term:
        """Of the same family, with a scale so many times its own; or with the scale 1."""
        argument = self.law.primitive.arguments[-1]
        scale = literal(1) if widening is None else hole(argument, Start(self.scale * widening))
        return self.law._replace(args=(*self.law.args[:-2], location, scale))

    def model_with(self, law: Term, keeps_location: bool = True) -> Term:
        """With this law for the errors."""
        is_bare = self.location == literal(0) or not keeps_location
        return substitute(self.model, self.law, law if is_bare else SHIFT(self.location, law))
