"""A model's data bits as a function of its parameters, with their derivatives."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from shortlaw.language.primitives import HOLE, TILT
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Records
from shortlaw.search.guided.models import Kind, parameters, paths, rewritten
from shortlaw.search.guided.sketch import Sketch
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP

BITS_A_NAT = 1 / math.log(2)
_DIFFERENCE = 1e-7
_BARE_HOLE = Term(HOLE)


@dataclass
class Meter:
    work: float = 0.0
    stop: float = math.inf
    """A fit ends, as it stands, once the work passes this."""

    @property
    def is_spent(self) -> bool:
        return self.work > self.stop


class Axes:
    """Coordinates in which each parameter ranges over the whole line, and 1 is a large step."""

    def __init__(self, model: Term) -> None:
        found = parameters(model)
        self.start = np.array([parameter.value for parameter in found])
        self.units = np.array([parameter.unit or 1.0 for parameter in found])
        self.is_linear = np.array([parameter.unit > 0 for parameter in found], bool)
        self.is_share = np.array([parameter.argument.high == 1 for parameter in found], bool)
        self.floors = np.array([0.0 if p.argument.whole else max(p.argument.low, 0.0) for p in found])
        self.signs = np.where(self.start < 0, -1.0, 1.0)

    def point(self, values: Floats) -> Floats:
        logs = np.log((values - self.floors) * self.signs) - np.log1p(-values * self.is_share)
        return np.where(self.is_linear, values / self.units, logs)

    def values(self, point: Floats) -> Floats:
        sizes = np.exp(point)
        sizes = np.where(self.is_share, 1 / (1 + 1 / sizes), self.floors + self.signs * sizes)
        return np.where(self.is_linear, point * self.units, sizes)

    def slopes(self, values: Floats) -> Floats:
        """How fast each value moves along its axis."""
        sizes = (values - self.floors) * np.where(self.is_share, 1 - values, 1.0)
        return np.where(self.is_linear, self.units, sizes)


@dataclass
class _Path:
    law: Term
    code: Records
    holes: Integers
    """The parameter in each hole of the code."""
    firsts: list[int]
    seconds: list[int]
    known: dict[bytes, Floats] = field(default_factory=dict)


@lru_cache(maxsize=4096)
def _code(shape: Term, symbols: int | None) -> Records:
    return compile_term(shape, symbols)


class Likelihood:
    """Each component is run alone, and again only when its own parameters change."""

    def __init__(self, model: Term, sketch: Sketch, meter: Meter) -> None:
        self.model, self.sketch, self.meter = model, sketch, meter
        self.parameters, self.axes = parameters(model), Axes(model)
        place = {parameter: index for index, parameter in enumerate(self.parameters)}
        self.paths = [
            _Path(
                law,
                _code(rewritten(law, lambda t: _BARE_HOLE if t.primitive is HOLE else None), sketch.symbols),
                np.array([place[term.value] for term in law.walk() if term.primitive is HOLE], np.int64),
                [place[weight] for weight, is_first in turns if is_first],
                [place[weight] for weight, is_first in turns if not is_first],
            )
            for turns, law in paths(model)
        ]
        # The slices of a tilted law move with its parameters, across the observations.
        tilted = {p for term in model.walk() if term.primitive is TILT for p in parameters(term.args[0])}
        self.kinds = [
            Kind.EDGE if p in tilted and p.kind in (Kind.SMOOTH, Kind.THRESHOLD) else p.kind
            for p in self.parameters
        ]
        meter.work += WORK_A_CALL * (2 + 2 * len(self.paths)) + 10 * len(self.parameters)

    def places(self, *kinds: Kind) -> list[int]:
        return [place for place, kind in enumerate(self.kinds) if kind in kinds]

    def _run(self, path: _Path, rows: Floats) -> Floats:
        masses, steps = log_masses(
            path.code, rows, np.zeros(rows.shape), *self.sketch.edges, math.inf, ESTIMATE
        )
        self.meter.work += WORK_A_CALL / 4 + WORK_A_KERNEL_STEP * (steps + 2 * masses.size)
        return masses

    def _masses(self, path: _Path, rows: Floats) -> Floats:
        rows = np.ascontiguousarray(rows[:, path.holes])
        if len(rows) > 1 and (rows != rows[0]).any():
            return self._run(path, rows)
        key = rows[0].tobytes()
        if key not in path.known:
            path.known[key] = self._run(path, rows[:1])
        return path.known[key]

    def terms(self, rows: Floats) -> Floats:
        """By component, row of values and cell: the log of the component's weight times its mass."""
        terms = np.empty((len(self.paths), len(rows), len(self.sketch.x)))
        for index, path in enumerate(self.paths):
            terms[index] = self._masses(path, rows)
            for place in path.firsts:
                terms[index] += np.log(rows[:, place, None])
            for place in path.seconds:
                terms[index] += np.log1p(-rows[:, place, None])
        self.meter.work += WORK_A_CALL / 2 * (1 + len(self.paths)) + 0.012 * terms.size
        return terms

    def bits(self, rows: Floats) -> Floats:
        """For each row of values; infinite where the law is invalid or misses a cell."""
        nats = -np.einsum("ij,j->i", log_total(self.terms(rows)), self.sketch.counts)
        return np.where(np.isnan(nats), np.inf, nats * BITS_A_NAT + self.sketch.widening_bits)

    def bits_at(self, values: Floats) -> float:
        return float(self.bits(values[None])[0])

    def shares(self, values: Floats) -> Floats:
        """By component and cell: the chance that an observation there came from that component."""
        terms = self.terms(values[None])[:, 0]
        return np.asarray(np.exp(terms - log_total(terms)))

    def scores(self, values: Floats, free: list[int]) -> Floats:
        """By free parameter and cell: the derivative of the log mass along the parameter's axis."""
        shares, scores = self.shares(values), np.zeros((len(values), len(self.sketch.x)))
        slopes = self.axes.slopes(values)
        moved = values + slopes * np.maximum(_DIFFERENCE, 1e-12 * np.abs(values / slopes))
        steps = (moved - values) / slopes
        for share, path in zip(shares, self.paths, strict=True):
            for place in path.firsts:
                scores[place] += share * (1 - values[place])
            for place in path.seconds:
                scores[place] -= share * values[place]
            own = np.array([place for place in free if place in path.holes], np.int64)
            if len(own):
                rows = np.where(path.holes == own[:, None], moved[path.holes], values[path.holes])
                changes = (self._run(path, rows) - self._masses(path, values[None])) / steps[own, None]
                scores[own] += np.where(np.isfinite(changes), changes, 0.0) * share
        self.meter.work += WORK_A_CALL * (1 + len(self.paths))
        return scores[free]


def log_total(terms: Floats) -> Floats:
    """The log of the sum of the exponentials, along the first axis."""
    if len(terms) == 1:
        return np.asarray(terms[0])
    top = np.maximum(terms.max(axis=0), -1e300)
    return np.asarray(top + np.log(np.exp(terms - top).sum(axis=0)))
