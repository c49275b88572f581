"""Moments about 0, as long numbers, so that central moments survive any offset."""

import math
from contextlib import suppress

import numpy as np
from flint import arb, fmpz

from shortlaw.machine.exact.reals import Number, ball
from shortlaw.machine.frozen.chains import Stage
from shortlaw.machine.frozen.logs import Floats
from shortlaw.machine.frozen.mapped import Continuous, Lattice
from shortlaw.machine.frozen.nodes import Atoms, Mixture, Node
from shortlaw.machine.frozen.quadrature import OutOfRange, expectations
from shortlaw.machine.frozen.quantiles import quantiles
from shortlaw.machine.frozen.standard import Standard

PRECISION = 2048
"""In bits. A central moment is a difference of raw ones, in which the offset's digits cancel."""


class _NoClosedForm(Exception):
    """The family's moments must be integrated."""


def divergent(node: Node, order: int) -> float | None:
    """inf, -inf or NaN if the tails are too heavy for this moment, and otherwise None."""
    parts = [side**order * math.inf for side in (-1, 1) if not node.decay(side).has_moment(order)]
    return sum(parts) if parts and order else None


def raw_moments(node: Node, order: int) -> list[arb]:
    """Those of orders 0 to `order`, which must exist."""
    if isinstance(node, Mixture):
        return _average([(weight, raw_moments(part, order)) for weight, part in node.parts])
    if isinstance(node, Atoms):
        values = [(weight, _value(x)) for weight, x in node.atoms]
        return _average([(weight, [x**n for n in range(order + 1)]) for weight, x in values])
    if isinstance(node, Continuous | Lattice) and isinstance(base := node.base, Standard):
        stages = list(node.chain.stages)
        inner, outer = (
            stages.pop(end) if stages and stages[end].kind == "affine" else Stage("affine") for end in (0, -1)
        )
        offset, scale = _value(inner.offset), _value(inner.factor)
        if not stages:
            with suppress(_NoClosedForm):
                return moved([_of_standard(base, n) for n in range(order + 1)], offset, scale)
        if stages == [Stage("exp")] and base.family.name in ("normal", "exponential", "gamma"):
            moments = [(n * offset).exp() * _generating(base, n * scale) for n in range(order + 1)]
            return moved(moments, _value(outer.offset), _value(outer.factor))
    return _integrated(node, order)


def moved(moments: list[arb], offset: arb, scale: arb) -> list[arb]:
    """The moments of offset + scale * X."""
    return [
        sum((math.comb(n, k) * offset ** (n - k) * scale**k * moments[k] for k in range(n + 1)), arb(0)).mid()
        for n in range(len(moments))
    ]


def _value(x: Number | float) -> arb:
    if isinstance(x, float):
        raise OutOfRange
    return ball(x).mid()


def _average(rows: list[tuple[arb, list[arb]]]) -> list[arb]:
    sums = [sum((weight.mid() * row[n] for weight, row in rows), arb(0)) for n in range(len(rows[0][1]))]
    return [(total / sums[0]).mid() for total in sums]


def _integrated(node: Node, order: int) -> list[arb]:
    """About the median, where little cancels."""
    centre, orders = float(quantiles(node, np.array([0.5]))[0]), np.arange(order + 1)[:, None]

    def powers(x: Floats, rest: Floats) -> tuple[Floats, Floats]:
        distance = (x - centre) + rest
        logs = np.where(orders > 0, orders * np.log(abs(distance)), 0.0)
        return logs, np.where(distance < 0, -1.0, 1.0) ** orders

    if math.isinf(centre):
        raise OutOfRange
    sums = expectations(node, powers)
    if not (sums and all(total.is_finite() for total in sums) and abs(sums[0] - 1) < 1e-6):
        raise OutOfRange
    return moved([total / sums[0] for total in sums], arb(centre), arb(1))


def _generating(base: Standard, t: arb) -> arb:
    """The mean of exp(t Z)."""
    return (t * t / 2).exp() if base.family.name == "normal" else (1 - t) ** -_value(base.numbers[0])


def _of_standard(base: Standard, n: int) -> arb:
    name, (first, *others) = base.family.name, map(_value, base.numbers)
    if n == 0 or (n % 2 and name in ("normal", "student", "laplace", "logistic")):
        return arb(int(n == 0))
    match name:
        case "normal":
            return arb(math.prod(range(1, n, 2)))
        case "exponential" | "laplace":
            return arb(math.factorial(n))
        case "uniform":
            return 1 / arb(n + 1)
        case "gamma":
            return first.rising(n)
        case "beta":
            return first.rising(n) / (first + others[0]).rising(n)
        case "student":
            return math.prod((first * (k - 1) / (first - k) for k in range(2, n + 1, 2)), start=arb(1))
        case "logistic":
            return (arb(2) ** n - 2) * arb.pi() ** n * abs(arb.bernoulli(n))
        case "gumbel":
            cumulants = [arb.const_euler(), *(math.factorial(k) * arb(k + 1).zeta() for k in range(1, n))]
            moments = [arb(1)]
            for m in range(n):
                moments.append(
                    sum((math.comb(m, k) * cumulants[k] * moments[m - k] for k in range(m + 1)), arb(0))
                )
            return moments[n]
        case "weibull":
            return (1 + n / first).gamma()
        case "pareto":
            return first / (first - n)
        case "zipf":
            return (first - n).zeta() / first.zeta()
    return sum((fmpz.stirling_s2(n, k) * _falling(name, k, first, *others) for k in range(1, n + 1)), arb(0))


def _falling(name: str, k: int, first: arb, *others: arb) -> arb:
    """The mean of X (X - 1) ... (X - k + 1)."""
    match name:
        case "poisson":
            return first**k
        case "geometric":
            return math.factorial(k) * (1 / first - 1) ** k
        case "negbinomial":
            return first.rising(k) * (1 / others[0] - 1) ** k
        case "binomial":
            return (first - k + 1).rising(k) * others[0] ** k
        case "betabinomial":
            return (first - k + 1).rising(k) * others[0].rising(k) / (others[0] + others[1]).rising(k)
    raise _NoClosedForm
