"""Tails of the gamma and beta laws at large shapes, where a series would need sqrt(shape) terms."""

from collections.abc import Sequence
from functools import cache

from flint import arb, arb_poly

from shortlaw.machine.exact.steps import StepCounter


def concave_tail(factors: Sequence[tuple[arb, arb]], rate: arb, meter: StepCounter) -> arb | None:
    """The integral from u = 0 of exp(rate u) times each (1 + r u)^w, where factors holds the pairs (w, r).

    Every w must be positive, and the integrand must not rise by much. None if it falls too slowly for its
    log to be near a polynomial.
    """
    slope = rate + sum((w * r for w, r in factors), arb(0))
    bend = sum((w * r * r for w, r in factors), arb(0))
    length = (1 / (abs(slope) / meter.precision).max((bend / (2 * meter.precision)).sqrt())).mid()
    if not all(abs(r) * length < 0.125 for _, r in factors):
        return None
    meter.spend(16 * meter.special_cost)
    # The log's Taylor series, in units of the length. Its own terms would cancel, and balls would swell.
    series, powers = [arb(0), slope * length], [w * r * length for w, r in factors]
    negligible = arb(2) ** -meter.precision
    while not (cut := sum(map(abs, powers), arb(0))) < negligible:
        meter.spend(2 * meter.ball_cost)
        powers = [-power * r * length for power, (_, r) in zip(powers, factors, strict=True)]
        series.append(sum(powers, arb(0)) / len(series))
    error, end = cut.union(-cut), sum(series, arb(0))
    if not (end + error < -1 and end.rad() < 1e-6):
        return arb.nan()  # The arguments are too wide, and more precision will cure that.
    # A concave log lies below its chord from there on.
    beyond = ((end + error).exp() / -(end + error)).union(0)
    tail: arb = length * (_integral_of_exp(series, meter.precision) * error.exp() + beyond)
    return tail


def _integral_of_exp(series: list[arb], precision: int) -> arb:
    """From 0 to 1, by Gauss's rule. Arb's own integrator swallows a Ctrl-C in its callback."""
    rule, logarithm = _gauss_rule(precision), arb_poly(series)
    total = sum((weight * logarithm(node).exp() for node, weight in rule), arb(0))
    # The Bernstein ellipse of parameter 4 about [0, 1] lies within 25/16 of 0. The error of n nodes is below
    # the integrand's largest size there, over 16^(n - 1).
    largest = arb_poly([abs(term) for term in series])(arb(25) / 16).exp()
    error = largest / arb(16) ** (len(rule) - 1)
    integral: arb = total + error.union(-error)
    return integral


@cache
def _gauss_rule(precision: int) -> list[tuple[arb, arb]]:
    roots = (arb.legendre_p_root(2 * precision, k, weight=True) for k in range(precision))
    return [((1 + side * root) / 2, weight / 2) for root, weight in roots for side in (1, -1)]
