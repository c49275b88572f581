"""Strictly monotone maps in a row, applied to exact numbers and to arrays of floats.

An array of points is a pair (x, rest) that stands for x + rest, so that a large offset costs no digits.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from flint import ctx, fmpq

from shortlaw.language.ops import FUNCTION_OF, Rising
from shortlaw.machine.exact.intervals import Interval, Intervals, domain_of
from shortlaw.machine.exact.reals import ONE, ZERO, Arithmetic, End, Number, as_float, ball
from shortlaw.machine.frozen import rising
from shortlaw.machine.frozen.decay import BOUNDED, Decay
from shortlaw.machine.frozen.logs import Floats

Points = tuple[Floats, Floats]


def split(x: End) -> tuple[float, float]:
    """The nearest float, and what it leaves over."""
    nearest = as_float(x)
    return nearest, 0.0 if isinstance(x, float) or math.isinf(nearest) else float(ball(x) - nearest)


def _sum(x: Floats | float, y: Floats) -> Points:
    """Knuth's sum without error."""
    total = x + y
    part = total - x
    return total, np.where(np.isfinite(total), (x - (total - part)) + (y - part), 0.0)


class Stage(NamedTuple):
    """`power` takes no negative number, `odd` keeps the sign, and `sin` takes the slope through 0."""

    kind: Literal["affine", "exp", "log", "power", "odd", "sin", "rising"]
    factor: Number = ONE
    """The scale or the exponent."""
    offset: Number = ZERO
    row: Rising | None = None
    """The map of a `rising` stage."""


class _Step(NamedTuple):
    """A stage in floats."""

    kind: str
    factor: float
    offset: float
    offset_rest: float
    row: Rising | None

    def forward(self, x: Floats, rest: Floats) -> Points:
        if self.row:
            return rising.forward(self.row, x, rest)
        match self.kind:
            case "affine":
                total, error = _sum(self.offset, self.factor * x)
                return _sum(total, error + self.offset_rest + self.factor * rest)
            case "exp":
                return _exp(x, rest)
            case "log":
                return _log(x, rest)
            case "sin":
                return np.sin(np.clip(x, -np.pi / 2, np.pi / 2)), np.zeros_like(x)
        return self._power(x, rest, self.factor)

    def inverse(self, x: Floats, rest: Floats) -> Points:
        if self.row:
            return rising.inverse(self.row, x, rest)
        match self.kind:
            case "affine":
                moved, error = _sum(-self.offset, x)
                moved, error = _sum(moved, error + rest - self.offset_rest)
                return moved / self.factor, error / self.factor
            case "exp":
                return _log(x, rest)
            case "log":
                return _exp(x, rest)
            case "sin":
                return np.arcsin(np.clip(x, -1, 1)), np.zeros_like(x)
        return self._power(x, rest, 1 / self.factor)

    def _power(self, x: Floats, rest: Floats, exponent: float) -> Points:
        size = (abs(x) if self.kind == "odd" else abs(np.maximum(x, 0.0))) ** exponent
        value = np.copysign(size, x) if self.kind == "odd" else size
        return value, np.nan_to_num(value * exponent * rest / x, posinf=0.0, neginf=0.0)

    def log_slope(self, before: Floats, after: Floats) -> Floats | float:
        if self.row:
            return np.asarray(np.log(FUNCTION_OF[self.row].derivative(before)[0]))
        match self.kind:
            case "affine":
                return math.log(abs(self.factor))
            case "exp":
                return before
            case "log":
                return -after
            case "sin":
                return np.log((1 - after) * (1 + after)) / 2
        return math.log(abs(self.factor)) + (1 - 1 / self.factor) * np.log(abs(after))


def _exp(x: Floats, rest: Floats) -> Points:
    value = np.exp(x)
    error = np.where(abs(x) < 0.5, np.expm1(x) - (value - 1), 0.0)
    return value, np.where(value < np.inf, error + value * rest, 0.0)


def _log(x: Floats, rest: Floats) -> Points:
    return _sum(np.log(np.maximum(x, 0.0)), np.where(x > 0, rest / x, 0.0))


@dataclass(frozen=True)
class Chain:
    """The first stage is applied first."""

    arithmetic: Arithmetic = field(compare=False)
    stages: tuple[Stage, ...] = ()

    def after(self, *stages: Stage) -> "Chain":
        """These stages, and then this chain. Neighbours are merged where that is exact."""
        chain, arithmetic = self.stages, self.arithmetic
        for stage in reversed(stages):
            if chain and stage.kind == chain[0].kind == "affine":
                outer, chain = chain[0], chain[1:]
                offset = arithmetic.add(outer.offset, arithmetic.multiply(outer.factor, stage.offset))
                stage = Stage("affine", arithmetic.multiply(outer.factor, stage.factor), offset)
            if chain and stage.kind == "exp" and chain[0].kind == "log":
                chain = chain[1:]
            elif chain and stage.kind == "power" and chain[0].kind == "log":
                chain = replace(self, stages=chain[1:]).after(chain[0], Stage("affine", stage.factor)).stages
            elif stage != Stage("affine"):
                chain = (stage, *chain)
        return replace(self, stages=chain)

    @property
    def _spans(self) -> Intervals:
        return Intervals(self.arithmetic)

    @cached_property
    def _steps(self) -> list[_Step]:
        with ctx.workprec(self.arithmetic.meter.precision):
            return [
                _Step(kind, as_float(factor), *split(offset), row)
                for kind, factor, offset, row in self.stages
            ]

    @property
    def fits_floats(self) -> bool:
        return all(1e-308 < abs(step.factor) < math.inf > abs(step.offset) for step in self._steps)

    @cached_property
    def direction(self) -> int:
        return math.prod(self.arithmetic.compare(stage.factor, ZERO) for stage in self.stages)

    @property
    def affine(self) -> Stage | None:
        """The whole chain as one affine stage, if it is one."""
        first, *others = self.stages or (Stage("affine"),)
        return first if first.kind == "affine" and not others else None

    def forward(self, z: Floats) -> Points:
        points = z, np.zeros_like(z)
        for step in self._steps:
            points = step.forward(*points)
        return points

    def inverse(self, x: Floats, rest: Floats) -> Floats:
        for step in reversed(self._steps):
            x, rest = step.inverse(x, rest)
        return x

    def inverse_with_slope(self, x: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """Also the log of the size of the chain's slope there."""
        slope, (x, rest) = np.zeros_like(x), _sum(x, rest)
        for step in reversed(self._steps):
            before, rest = step.inverse(x, rest)
            x, slope = before, slope + step.log_slope(before, x)
        return x, slope

    def exact(self, x: End) -> End:
        """A value outside a stage's domain, which only `truncate` or `clip` can hide, goes to infinity."""
        direction, compare = self.direction, self.arithmetic.compare
        for stage in self.stages:
            if stage.kind in ("log", "power") and compare(x, ZERO) < 0:
                return -math.inf * direction
            if stage.row and not self._spans.holds(domain_of(stage.row), x):
                return math.inf * direction * compare(x, domain_of(stage.row).low)
            if stage.kind == "sin":
                quarter = self.arithmetic.times_pi(1, 2)
                if compare(x, quarter) > 0 or compare(x, self.arithmetic.negate(quarter)) < 0:
                    return math.inf * direction * compare(x, ZERO)
            x, direction = self._apply(stage, x), direction * compare(stage.factor, ZERO)
        return x

    def _apply(self, stage: Stage, x: End) -> End:
        arithmetic, (kind, factor, offset, row) = self.arithmetic, stage
        if row:
            return self._spans.rising(row, Interval(x, x)).low
        sign = arithmetic.compare(factor, ZERO)
        if isinstance(x, float):
            return ZERO if (kind == "exp" and x < 0) or (kind == "power" and sign < 0) else x * sign
        match kind:
            case "affine":
                return arithmetic.add(offset, arithmetic.multiply(factor, x))
            case "exp":
                return arithmetic.exp(x)
            case "log":
                return -math.inf if x == ZERO else arithmetic.log(x)
            case "sin":
                return arithmetic.sin(x)
        if x == ZERO:
            return ZERO if sign > 0 else math.inf
        size = arithmetic.power(arithmetic.abs(x), factor)
        return arithmetic.multiply(fmpq(arithmetic.compare(x, ZERO)), size)

    def decay(self, side: int, source: Callable[[End, int], Decay]) -> Decay:
        """The tail at infinity on one side. `source` gives the decay towards a point, moving up or down."""
        with ctx.workprec(self.arithmetic.meter.precision):
            return self._decay(len(self.stages), side * math.inf, side, source)

    def _decay(self, count: int, point: End, heading: int, source: Callable[[End, int], Decay]) -> Decay:
        """Follows the point back through the first `count` stages, and the decay there forwards again."""
        if not count:
            return source(point, heading)
        stage, step, compare = self.stages[count - 1], self._steps[count - 1], self.arithmetic.compare
        if stage.kind in ("exp", "power") and compare(point, ZERO) < (heading > 0):
            return BOUNDED
        if stage.kind == "sin" and (
            compare(point, ONE) > -(heading < 0) or compare(point, -ONE) < (heading > 0)
        ):
            return BOUNDED
        if stage.row:
            return self._rising_decay(stage.row, count, point, heading, source)
        before = self._undo(stage, point)
        decay = self._decay(count - 1, before, heading if step.factor > 0 else -heading, source)
        is_extreme = isinstance(point, float) or point == ZERO
        if stage.kind == "affine" and isinstance(point, float):
            return decay.scaled(abs(step.factor)).shifted(heading * step.offset)
        if stage.kind == "exp" and is_extreme:
            return decay.logged(-1)
        if stage.kind == "log" and isinstance(point, float):
            return decay.logged(1)
        if stage.kind in ("power", "odd") and is_extreme:
            return decay.raised(abs(step.factor))
        if stage.kind == "sin" and point in (ONE, -ONE):
            return decay.raised(2.0).scaled(2.0)
        slope = step.log_slope(np.array(as_float(before)), np.array(as_float(point)))
        return decay.scaled(float(np.exp(-slope)))

    def _rising_decay(
        self, row: Rising, count: int, point: End, heading: int, source: Callable[[End, int], Decay]
    ) -> Decay:
        image, compare = self._spans.image(row), self.arithmetic.compare
        if compare(point, image.high) > -(heading < 0) or compare(point, image.low) < (heading > 0):
            return BOUNDED
        if point in image[:2]:
            decay: Decay = row.decay(self._decay(count - 1, domain_of(row)[heading > 0], heading, source))
            return decay
        assert not isinstance(point, float)
        before = self.arithmetic.apply(row.inverse, point)
        slope = FUNCTION_OF[row].derivative(np.float64(as_float(before)))[0]
        return self._decay(count - 1, before, heading, source).scaled(float(1 / slope))

    def _undo(self, stage: Stage, x: End) -> End:
        arithmetic, (kind, factor, offset, _) = self.arithmetic, stage
        if kind == "sin":
            assert not isinstance(x, float)
            return arithmetic.arcsine(x)
        if kind in ("exp", "log"):
            return self._apply(Stage("log" if kind == "exp" else "exp"), x)
        moved = x if isinstance(x, float) else arithmetic.subtract(x, offset)
        return self._apply(Stage(kind, arithmetic.reciprocal(factor)), moved)
