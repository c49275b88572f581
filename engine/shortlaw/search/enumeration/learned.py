"""Lower bounds for many constants at once in a bare `kt`, `ctw` or `dirichlet`."""

import math

import numpy as np

from shortlaw.information.contexts import Spectrum, lone_symbols
from shortlaw.information.universal import markov_levels
from shortlaw.language.primitives import CTW, DIRICHLET, HOLE, KT
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.problem import SCREENED_ROWS, Problem

HIGH_ORDER = 24
"""A higher one must wait for its turn, since it takes time for each symbol of its contexts."""
_PLAIN_PRIORS, _SLACK_BITS = (1e-9, 1e6), 2.0**-8
"""Within these, rounding moves the sums of log gammas by less than this."""


def is_bare_chain(shape: Term) -> bool:
    return shape.primitive in (KT, CTW, DIRICHLET) and all(arg.primitive is HOLE for arg in shape.args)


@np.errstate(all="ignore")
def chain_bounds(shape: Term, values: Floats, errors: Floats, problem: Problem) -> Floats:
    """On the data bits, for each row of constants. NaN where they are surely invalid."""
    orders, order_errors = values[:, -1], errors[:, -1]
    priors, prior_errors = np.full(len(orders), 0.5), np.zeros(len(orders))
    if shape.primitive is DIRICHLET:
        priors, prior_errors = values[:, 0], errors[:, 0]
    data, bounds = problem.data, np.zeros(len(orders))
    if data.labels and data.ordered:
        is_whole = (order_errors == 0) & (orders % 1 == 0) & (orders >= 0)
        # `anything` codes the first rows, and is uniform.
        bounds = np.where(is_whole, np.minimum(orders, data.n), 0.0) * math.log2(len(data.labels))
        is_plain = is_whole & (prior_errors <= 1e-12 * priors) & (priors > _PLAIN_PRIORS[0])
        capped = np.minimum(orders, HIGH_ORDER + 1)
        if shape.primitive is not CTW:
            for order in np.unique(capped[is_plain]).astype(int).tolist():
                own = is_plain & (capped == order)
                bounds[own] = np.maximum(bounds[own], _chain_bits(order, priors[own], problem))
    is_invalid = (np.abs(orders - np.rint(orders)) > order_errors) | (orders + order_errors < 0)
    is_invalid |= (priors + prior_errors <= 0) | (np.isnan(values) & (errors == 0)).any(axis=1)
    return np.where(is_invalid, math.nan, np.maximum(bounds * (1 - 1e-9) - _SLACK_BITS, 0.0))


def _chain_bits(order: int, priors: Floats, problem: Problem) -> Floats | float:
    """Those of the first rows. For any order above the high one, only a floor."""
    symbols, size = problem.row_arrays.rows.places[:SCREENED_ROWS], len(problem.data.labels or ())
    if len(symbols) <= order:
        return 0.0
    depth = min(order, HIGH_ORDER)
    tree = problem.noted(f"levels to {depth}", lambda: markov_levels(symbols, depth))
    if order > HIGH_ORDER:
        # The first symbol in a context costs as much as an early one, and more context makes no fewer.
        return (len(tree[-1].totals) + lone_symbols(tree)) * math.log2(size)
    plain = np.minimum(priors, _PLAIN_PRIORS[1])
    bits = Spectrum.of(tree[-1]).bits(plain, size) + lone_symbols(tree) * math.log2(size)
    # Under a vast prior no symbol gets much more than an even share.
    return np.where(priors == plain, bits, len(symbols) * np.log2(size / (1 + len(symbols) / priors)))
