"""A regression on fewer variables: some inputs act only as powers, and some pairs only by their difference.

A quadratic in the inputs is fitted to the log of the response. It need not fit well to show either.
"""

from itertools import combinations

import numpy as np

from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.formulas.forms import Sum, Variable, of, times
from shortlaw.search.moves.formulas.targets import MOST_FACTORS, Design, Target

_MOST_CURVATURE, _POWER_SLACK = 4.0, 0.15
"""An F statistic; and a distance from a whole number or a half."""
_MOST_IMBALANCE = 0.1
"""Two slopes are opposite if the squares of their sum are a smaller share of those of their difference."""


def reduced(target: Target) -> tuple[Sum, Target] | None:
    """A product of powers, and the regression for what it multiplies. None if nothing is gained."""
    design, aim, inputs = target.design, target.response, target.design.inputs
    if not 2 <= len(inputs) <= MOST_FACTORS or 4 * len(inputs) ** 2 > 2 * target.n:
        return None
    powers = _powers(target, [one for one in inputs if one in design.positive], inputs)
    factor = times(*(of(one, power) for one, power in powers.items() if power))
    sizes = design.values(factor)
    aim = aim._replace(
        values=aim.values / sizes, wanted=aim.wanted / sizes, precisions=aim.precisions * sizes
    )
    others = [one for one in design.numeric if one not in powers]
    rest = _differenced(Target(aim, design, target.meter), others)
    if not 0 < len(rest) < len(design.numeric):
        return None
    return factor, Target(aim, Design(design.problem, design.rows, rest), target.meter)


def _inverse(squares: Floats, ridge: float) -> Floats:
    """The ridge grows with the entries, or many rows would round it away."""
    return np.asarray(np.linalg.inv(squares + np.diag(ridge + 1e-12 * np.abs(np.diag(squares)))), float)


def _quadratic(target: Target, columns: Floats) -> tuple[Floats, Floats]:
    """The factors of the columns and then of their products; and the covariance of those."""
    sizes = np.abs(target.y) + 1e-300
    # Small values have the noisiest logs. But the largest must not be all that counts.
    ratios = sizes * target.precisions
    weights = np.sqrt(target.counts) * np.minimum(ratios / np.median(ratios), 1)
    first, second = np.triu_indices(len(columns))
    terms = np.vstack([columns, columns[first] * columns[second], np.ones(len(sizes))]) * weights
    inverse = _inverse(np.einsum("ar,br->ab", terms, terms), 1e-9)
    factors = np.einsum("ab,b->a", inverse, np.einsum("ar,r->a", terms, weights * np.log(sizes)))
    errors = weights * np.log(sizes) - np.einsum("a,ar->r", factors, terms)
    target.meter.work += 300 + 0.001 * len(terms) * terms.size
    return factors[:-1], inverse[:-1, :-1] * np.sum(errors**2) / (target.n - len(terms))


def _standardised(values: list[Floats]) -> tuple[Floats, Floats]:
    """And the spread of each."""
    columns = np.array(values)
    spreads = columns.std(axis=1) + 1e-300
    return (columns - columns.mean(axis=1, keepdims=True)) / spreads[:, None], spreads


def _powers(target: Target, positive: list[Variable], inputs: list[Variable]) -> dict[Variable, float]:
    """The inputs in whose logs nothing bends, each with its power."""
    column = target.design.column
    columns, spreads = _standardised([np.log(column(x)) if x in positive else column(x) for x in inputs])
    factors, covariance = _quadratic(target, columns)
    first, second = np.triu_indices(len(inputs))
    found: dict[Variable, float] = {}
    for place, one in enumerate(inputs):
        own = len(inputs) + np.flatnonzero((first == place) | (second == place))
        bending = factors[own] @ _inverse(covariance[np.ix_(own, own)], 1e-14) @ factors[own]
        power = float(np.nan_to_num(factors[place] / spreads[place]))
        is_straight = one in positive and bending < _MOST_CURVATURE * len(own)
        if is_straight and abs(power - round(2 * power) / 2) < _POWER_SLACK:
            found[one] = round(2 * power) / 2
    return found


def _differenced(target: Target, found: list[Variable]) -> list[Variable]:
    """With one difference for each pair of inputs in which the slopes are everywhere opposite."""
    inputs = [one for one in found if one.kind == "input"]
    if len(inputs) < 2:
        return found
    columns, spreads = _standardised([target.design.column(one) for one in inputs])
    factors, bends = _quadratic(target, columns)[0], np.zeros((len(inputs),) * 2)
    bends[np.triu_indices(len(inputs))] = factors[len(inputs) :]
    slopes = factors[: len(inputs), None] + np.einsum("ab,br->ar", bends + bends.T, columns)
    slopes /= spreads[:, None]
    pairs = combinations(range(len(inputs)), 2)
    imbalances = {
        (a, b): np.sum((slopes[a] + slopes[b]) ** 2) / np.sum((slopes[a] - slopes[b]) ** 2) for a, b in pairs
    }
    opposite = [pair for pair in imbalances if imbalances[pair] < _MOST_IMBALANCE]
    for a, b in sorted(opposite, key=imbalances.__getitem__):
        if inputs[a] in found and inputs[b] in found:
            high, low = sorted((inputs[a], inputs[b]), key=lambda one: -target.design.column(one).mean())
            found = [high._replace(minus=low.number) if one == high else one for one in found if one != low]
    return found
