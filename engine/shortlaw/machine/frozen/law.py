"""The questions that can be put to one program's law. Arrays have one dimension, and hold no NaN."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from shortlaw.errors import ProgramError
from shortlaw.language.terms import Term
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.exact.steps import Undecided
from shortlaw.machine.frozen.build import build
from shortlaw.machine.frozen.cells import cells_by_origin
from shortlaw.machine.frozen.chains import Stage
from shortlaw.machine.frozen.logs import Floats
from shortlaw.machine.frozen.moments import PRECISION, divergent, moved, raw_moments
from shortlaw.machine.frozen.nodes import Cut, Node
from shortlaw.machine.frozen.quadrature import OutOfRange, expectations
from shortlaw.machine.frozen.quantiles import quantiles
from shortlaw.machine.frozen.reweighted import Truncated
from shortlaw.machine.frozen.unfolding import settled

_LEAST_LOG_WEIGHT = -600.0
"""A user's function is not called at lighter points, where it might overflow to no purpose."""


@contextmanager
def _working(precision: int) -> Iterator[None]:
    """Infinities and 0 * inf are all dealt with where they arise, so NumPy need not warn of them."""
    try:
        with np.errstate(all="ignore"), ctx.workprec(precision):
            yield
    except OutOfRange:
        raise ProgramError("The answer depends on values that floats cannot hold or tell apart.") from None
    except Undecided:
        raise ProgramError("The answer depends on two numbers that cannot be told apart.") from None


class Frozen:
    def __init__(self, program: Term) -> None:
        with np.errstate(all="ignore"):
            self._law, self._node = settled(program, lambda law: (law, build(law)))
        self._precision = self._law.measure.meter.precision
        self._moments: dict[Node, list[arb]] = {}
        self._in_cells: tuple[Stage, Node] | None = None

    def log_density(self, x: Floats) -> Floats:
        with _working(self._precision):
            return np.where(np.isinf(x), -np.inf, self._node.density(Cut.at(x)))

    def log_atom(self, x: Floats) -> Floats:
        with _working(self._precision):
            return np.where(np.isinf(x), -np.inf, np.minimum(self._node.atom(x), 0.0))

    def log_tail(self, x: Floats, is_upper: bool) -> Floats:
        with _working(self._precision):
            tail = self._node.tails_after(x)[is_upper]
            return np.where(np.isinf(x), np.where((x > 0) == is_upper, -np.inf, 0.0), tail + 0.0)

    def quantile(self, q: Floats, from_above: bool) -> Floats:
        x, inside = np.full(len(q), np.nan), (q > 0) & (q < 1)
        with _working(self._precision):
            x[inside] = quantiles(self._node, q[inside], from_above)
        if not inside.all():
            x[q == 0], x[q == 1] = self.support[:: -1 if from_above else 1]
        return x

    def log_cell(self, values: NDArray[Any], resolution: Fraction) -> Floats:
        masses, is_finite = np.full(len(values), -np.inf), np.flatnonzero(abs(values) != math.inf)
        with _working(self._precision):
            for origin, places, cells in cells_by_origin(values[is_finite], resolution):
                stage = Stage("affine", rational(1 / resolution), rational(Fraction(-origin)))
                known = self._in_cells
                if known is None or known[0] != stage:
                    known = self._in_cells = stage, build(self._law, stage)
                edges = Cut.at(cells - 0.5, False), Cut.at(cells + 0.5, False)
                masses[is_finite[places]] = np.minimum(known[1].between(*edges), 0.0)
        return masses

    @cached_property
    def _shallow(self) -> Node | None:
        """An endless mixture, cut short. What differs between this and the deeper one is not settled."""
        law = self._law
        with _working(self._precision):
            return build(law, least_weight=max(law.missing * 2**16, 2.0**-100)) if law.missing else None

    @cached_property
    def support(self) -> tuple[float, float]:
        node, other = self._node, self._shallow or self._node
        return (
            node.low if node.low == other.low else -math.inf,
            node.high if node.high == other.high else math.inf,
        )

    def divergent(self, order: int) -> float | None:
        """inf, -inf or NaN if this moment does not exist."""
        with _working(self._precision):
            return divergent(self._node, order)

    def moment(self, order: int, central: bool = False, standardised: bool = False) -> float:
        """It must exist."""

        def of(node: Node) -> arb:
            if len(self._moments.get(node, ())) <= order:
                self._moments[node] = raw_moments(node, order)
            moments = self._moments[node][: order + 1]
            if central:
                noise = moments[1] ** 2 * arb(2) ** (64 - PRECISION)
                moments = moved(moments, -moments[1], arb(1))
                if not moments[2] > noise:  # A constant.
                    return arb.nan() if standardised else arb(0)
            return moments[order] / moments[2].sqrt() ** order if standardised else moments[order]

        return self._converged(of, PRECISION)

    def expect(
        self, function: Callable[[Floats], Floats], low: float, high: float, conditional: bool
    ) -> float:
        def integrand(x: Floats, _: Floats) -> tuple[Floats, Floats]:
            values = np.array([function(x) if len(x) else x, np.ones(len(x))])
            return np.log(abs(values)), np.sign(values)

        def of(node: Node) -> arb:
            kept = 0.0
            if low > -math.inf or high < math.inf:
                node = Truncated(node, (low, 0.0), (high, 0.0))
                kept = node.log_kept if low <= high else -math.inf
            if kept == -math.inf:
                return arb.nan() if conditional else arb(0)
            mean, total = expectations(node, integrand, _LEAST_LOG_WEIGHT)
            if not abs(total - 1) < 1e-6:
                raise OutOfRange
            return mean if conditional else mean * arb(kept).exp()

        return self._converged(of, self._precision)

    def _converged(self, of: Callable[[Node], arb], precision: int) -> float:
        shallow = self._shallow
        with _working(precision):
            value = of(self._node).mid()
            if shallow is not None and not value.is_nan():
                spread = quantiles(shallow, np.array([0.01, 0.99]))
                allowed = 1e-9 * abs(value) + 1e-20 * min(float(spread[1] - spread[0]), 1.0)
                if not abs(value - of(shallow).mid()) <= allowed:
                    raise ProgramError(
                        "This mean still moves as the endless mixture unfolds, so it may not exist."
                    )
            return float(value)
