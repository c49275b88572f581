"""Coordinates in which each parameter ranges over the whole line."""

import math

import numpy as np

from shortlaw.fit import kernels
from shortlaw.fit.models import Kind, Parameter
from shortlaw.machine.fast.layout import Floats

PRIOR_PRECISION = 0.3
"""Along an axis, for a parameter that the data hardly constrains: an sd of about two large steps."""


class Axes:
    """A step of 1 is a large one, except for a coefficient, whose size only the data can judge."""

    def __init__(self, found: list[Parameter]) -> None:
        rows = []
        for p in found:
            floor = p.argument.low if p.argument.low > -math.inf else 0.0
            sign = math.copysign(1, p.value - floor)
            rows.append((p.unit, p.argument.high == 1, floor, sign, p.kind is not Kind.COEFFICIENT))
        self.records = np.array(rows, kernels.AXIS)

    def point(self, values: Floats) -> Floats:
        unit, is_share, floor, sign = (self.records[name] for name in ("unit", "is_share", "floor", "sign"))
        logs = np.log((values - floor) * sign) - np.log1p(-values * is_share)
        return np.asarray(np.where(unit > 0, values / unit, logs))

    def values(self, point: Floats) -> Floats:
        unit, is_share, floor, sign = (self.records[name] for name in ("unit", "is_share", "floor", "sign"))
        sizes = np.exp(point)
        bounded = floor + np.where(is_share, (1 - floor) / (1 + 1 / sizes), sign * sizes)
        return np.asarray(np.where(unit > 0, point * unit, bounded))

    def nudged(self, values: Floats, places: list[int], step: Floats | float) -> Floats:
        return kernels.moved(
            self.records, np.array(places, np.int64), values, step + np.zeros(len(places)), 1.0
        )

    def slopes(self, values: Floats) -> Floats:
        """How fast each value moves along its axis."""
        unit, is_share, floor = (self.records[name] for name in ("unit", "is_share", "floor"))
        return np.where(unit > 0, unit, (values - floor) * (1 - values * is_share) / (1 - floor * is_share))

    def sizes(self, values: Floats) -> Floats:
        """A large step along each axis. A coefficient's is its own size."""
        return np.where(self.records["prior"] > 0, 1.0, np.abs(values) + 1e-100)

    def covariance(self, information: Floats, free: list[int]) -> Floats | None:
        """In which even a parameter that the data hardly constrains stays within a few large steps."""
        curvature = information + np.diag(PRIOR_PRECISION * self.records["prior"][free] + 1e-200)
        if not np.isfinite(curvature).all():
            return None
        scales = np.outer(*[np.sqrt(np.diag(curvature))] * 2)
        return np.asarray(np.linalg.inv(curvature / scales + 1e-12 * np.eye(len(free))) / scales, float)
