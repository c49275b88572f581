"""A model's data bits as a function of its parameters."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shortlaw.language.primitives import HOLE, TILT
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, LOWER, Floats, Integers, Opcode, Records
from shortlaw.search.guided import ascent
from shortlaw.search.guided.models import Kind, Parameter, has_atoms, parameters, paths, rewritten
from shortlaw.search.guided.sketch import Sketch
from shortlaw.search.problem import WORK_A_CALL, WORK_A_KERNEL_STEP

BITS_A_NAT = 1 / math.log(2)
_BARE_HOLE = Term(HOLE)


@dataclass
class Meter:
    work: float = 0.0
    stop: float = math.inf
    """A fit ends, as it stands, once the work passes this."""

    @property
    def is_spent(self) -> bool:
        return self.work > self.stop

    def charge(self, steps: int) -> None:
        self.work += WORK_A_CALL / 2 + WORK_A_KERNEL_STEP * steps


class Optimum(NamedTuple):
    values: Floats
    bits: float


class Axes:
    """Coordinates in which each parameter ranges over the whole line, and 1 is a large step."""

    def __init__(self, found: list[Parameter]) -> None:
        rows = [
            (p.unit, p.argument.high == 1, max(p.argument.low, 0), math.copysign(1, p.value)) for p in found
        ]
        self.records = np.array(rows, ascent.AXIS)

    def point(self, values: Floats) -> Floats:
        unit, is_share, floor, sign = (self.records[name] for name in ("unit", "is_share", "floor", "sign"))
        logs = np.log((values - floor) * sign) - np.log1p(-values * is_share)
        return np.asarray(np.where(unit > 0, values / unit, logs))

    def values(self, point: Floats) -> Floats:
        unit, is_share, floor, sign = (self.records[name] for name in ("unit", "is_share", "floor", "sign"))
        sizes = np.exp(point)
        return np.where(unit > 0, point * unit, np.where(is_share, 1 / (1 + 1 / sizes), floor + sign * sizes))

    def nudged(self, values: Floats, places: list[int], step: Floats | float) -> Floats:
        point, moved = self.point(values), values.copy()
        point[places] += step
        moved[places] = self.values(point)[places]
        return moved

    def slopes(self, values: Floats) -> Floats:
        """How fast each value moves along its axis."""
        unit, is_share, floor = (self.records[name] for name in ("unit", "is_share", "floor"))
        return np.where(unit > 0, unit, (values - floor) * (1 - values * is_share))


class _Component(NamedTuple):
    code: Records
    holes: Integers
    """The places of the holes in the code."""
    parameters: list[Parameter]
    """The one in each hole."""
    has_atoms: bool


@lru_cache(maxsize=256)
def _component(law: Term, symbols: int | None) -> _Component:
    nodes = list(law.walk())
    found = [term.value for term in nodes if term.primitive is HOLE]
    code, holes = _code(rewritten(law, lambda term: _BARE_HOLE if term.primitive is HOLE else None), symbols)
    return _Component(code, holes, found, has_atoms(law))


@lru_cache(maxsize=4096)
def _code(shape: Term, symbols: int | None) -> tuple[Records, Integers]:
    code = compile_term(shape, symbols)
    return code, np.flatnonzero(code["op"] == Opcode.HOLE)


def log_masses_of(
    law: Term, rows: Floats | None, low: Floats, high: Floats, meter: Meter, symbols: int | None = None
) -> Floats:
    """For each row of values for the law's holes, or for its own values: the log mass of each interval."""
    component = _component(law, symbols)
    rows = np.array([[parameter.value for parameter in component.parameters]]) if rows is None else rows
    masses, steps = log_masses(component.code, rows, np.zeros(rows.shape), low, high, math.inf, ESTIMATE)
    meter.charge(steps + 2 * masses.size)
    return masses


class Likelihood:
    """Each component of the flat mixture is run alone, and again only when its own parameters change."""

    def __init__(self, model: Term, sketch: Sketch, meter: Meter) -> None:
        self.model, self.sketch, self.meter = model, sketch, meter
        self.parameters = parameters(model)
        self.start, self.axes = np.array([p.value for p in self.parameters], float), Axes(self.parameters)
        # The slices of a tilted law move with its parameters, across the observations.
        tilted = {p for term in model.walk() if term.primitive is TILT for p in parameters(term.args[0])}
        jagged = Kind.THRESHOLD if sketch.spans else Kind.EDGE
        self.kinds = [jagged if p in tilted and p.kind is Kind.SMOOTH else p.kind for p in self.parameters]
        self.cost = 0
        """The steps of the first evaluation, in which every component runs."""
        self.laws, self._mixture = self._flattened()
        self._held, self._masses = self.start.copy(), np.full((len(self.laws), len(sketch.x)), np.nan)
        meter.work += WORK_A_CALL * (1 + len(self.laws)) + 10 * len(self.parameters)

    def _flattened(self) -> tuple[list[Term], ascent.Mixture]:
        place, found = (
            {parameter: index for index, parameter in enumerate(self.parameters)},
            list(paths(self.model)),
        )
        roles, codes, cells, starts = np.zeros((len(found), len(place)), np.int64), [], [], [0]
        for index, (turns, law) in enumerate(found):
            component = _component(law, self.sketch.symbols)
            code, own = component.code.copy(), np.array([place[p] for p in component.parameters], np.int64)
            code["a"][component.holes] = own[code["a"][component.holes]]
            roles[index, own] = ascent.ARGUMENT
            for weight, is_first in turns:
                roles[index, place[weight]] = ascent.WEIGHT if is_first else ascent.OTHER_WEIGHT
            codes.append(code.tobytes())
            starts.append(starts[-1] + len(code))
            cells.append(self.sketch.cells if component.has_atoms else self.sketch.stretches)
        # While an edge is free to move, missing an observation is only very dear, so that a scan can recover.
        miss = max(1e3, self.sketch.n) if self.places(Kind.EDGE, Kind.THRESHOLD) else math.inf
        code = np.frombuffer(bytearray(b"".join(codes)), component.code.dtype)
        return [law for _, law in found], (
            code,
            np.array(starts),
            roles,
            np.array(cells),
            self.sketch.counts,
            miss,
        )

    def places(self, *kinds: Kind) -> list[int]:
        return [place for place, kind in enumerate(self.kinds) if kind in kinds]

    def _evaluate(self, rows: Floats) -> tuple[Floats, Floats]:
        nats, shares, steps = ascent.evaluate(self._mixture, rows, self._held, self._masses)
        self.meter.charge(steps)
        self.cost = self.cost or steps
        return nats, shares

    def bits(self, rows: Floats) -> Floats:
        """For each row of values."""
        return self._evaluate(rows)[0] * BITS_A_NAT

    def at(self, values: Floats) -> Optimum:
        return Optimum(values, float(self.bits(values[None])[0]))

    def is_trusted(self, best: Optimum) -> bool:
        """Whether rounding errors cannot have made this fit. An optimiser is quick to find where they do."""
        code, starts, _, cells, _, _ = self._mixture
        row, masses = best.values[None], np.empty(self._masses.shape)
        for path, (low, high, extra) in enumerate(cells):
            own = code[starts[path] : starts[path + 1]]
            found, steps = log_masses(own, row, np.zeros(row.shape), low, high, math.inf, LOWER)
            masses[path] = found[0] + extra
            self.meter.charge(steps)
        nats = ascent.evaluate(self._mixture, row, best.values.copy(), masses)[0][0]
        return bool(nats * BITS_A_NAT < best.bits + 2 + 1e-4 * self.sketch.n)

    def shares(self, values: Floats) -> Floats:
        """By component and cell: the chance that an observation there came from that component."""
        return self._evaluate(values[None])[1]

    def climb(
        self, values: Floats, free: list[int], steps: int, hopeless: float = math.inf, tolerance: float = 0.02
    ) -> Optimum:
        """Until a step gains less than the tolerance, or the bits are unlikely to get below `hopeless`."""
        return self._ascend(values, free, steps, hopeless, tolerance)[0] if free else self.at(values)

    def gradient(self, values: Floats, free: list[int]) -> Floats:
        """Of the log-likelihood, along the axes."""
        return self._ascend(values, free, 0, math.inf, 0.0)[1]

    def information(self, values: Floats, free: list[int]) -> Floats:
        """The sum of the scores' outer products, along the axes."""
        return self._ascend(values, free, 0, math.inf, 0.0)[2]

    def covariance(self, values: Floats, free: list[int]) -> Floats | None:
        """Along the axes, where even a parameter that the data hardly constrains stays within a few steps."""
        curvature = self.information(values, free) + 0.3 * np.eye(len(free))
        if not np.isfinite(curvature).all():
            return None
        return np.asarray(np.linalg.inv(curvature + 1e-12 * np.diag(np.diag(curvature))), float)

    def _ascend(
        self, values: Floats, free: list[int], steps: int, hopeless: float, tolerance: float
    ) -> tuple[Optimum, Floats, Floats]:
        values, allowance = values.copy(), (self.meter.stop - self.meter.work) / WORK_A_KERNEL_STEP
        state = self.axes.records, np.array(free, np.int64), values, self._held, self._masses
        limits = steps, hopeless / BITS_A_NAT, tolerance / BITS_A_NAT, allowance
        nats, gradient, curvature, work = ascent.ascend(self._mixture, *state, *limits)
        self.meter.charge(work)
        return Optimum(values, nats * BITS_A_NAT), gradient, curvature

    def log_masses(self, values: Floats) -> Floats:
        """Of each cell."""
        self._evaluate(values[None])
        roles, logs = self._mixture[2], np.log(np.array([values, 1 - values]))
        weights = np.where(
            roles == ascent.WEIGHT, logs[0], np.where(roles == ascent.OTHER_WEIGHT, logs[1], 0.0)
        )
        return np.asarray(np.logaddexp.reduce(self._masses + weights.sum(axis=1)[:, None], axis=0))
