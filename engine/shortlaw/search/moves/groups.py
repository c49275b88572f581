"""Moves that give each label of an input a law, a value or constants of its own."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from shortlaw.data.rows import Input
from shortlaw.fit.features import features
from shortlaw.fit.formulas import values_of
from shortlaw.fit.models import ADD, EXP, MULTIPLY, Kind, Start, coefficient, hole, node
from shortlaw.fit.rows import RowSample
from shortlaw.information.contexts import ranked
from shortlaw.language.codec import length
from shortlaw.language.primitives import BY, BY_LAW, DIGIT, EXACTLY, IF, input_at, literal, lookup
from shortlaw.language.slots import OPERAND, Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.moves.sequences import offer_leaf
from shortlaw.search.moves.site import Site
from shortlaw.search.problem import Problem
from shortlaw.search.trees.crosstabs import Axis, Crosstab, fits_in_a_table
from shortlaw.search.trees.leaves import Leaf, Leaves, cheapest
from shortlaw.search.trees.outcomes import Outcomes

_EQUAL = IF["=="][Type.LAW]
_MOST_VALUES = 64
"""An input with more is no axis of a crosstab."""
_MOSTLY_RIGHT = 0.9
"""A translation must give the value in more than this share of the rows."""
_MOST_GROUPS, _FEWEST_ROWS = 24, 4
"""For a regression in groups: the labels of its input, and the rows that they have on average."""
_MOST_SLOPES = 3
"""The further terms of such a regression."""
_ZERO = literal(0)
_CHOICE_BITS = length(BY(input_at(1), _ZERO), OPERAND)
_TERM_BITS = length(ADD(_ZERO, MULTIPLY(_ZERO, input_at(1))), OPERAND) - 2 * length(_ZERO, OPERAND)
_WORK_A_ROW, _WORK_A_STEP = 0.02, 200.0


def is_numbered(given: Input) -> bool:
    """Whether its values are 0, 1, 2, ..., as those of labels are."""
    return len(given.values) > 1 and given.values == tuple(range(len(given.values)))


def is_consecutive(given: Input) -> bool:
    """Whether `by` can tell its values apart, as with persons numbered from 1."""
    first = math.floor(given.values[0]) if len(given.values) > 1 else None
    return first is not None and given.values == tuple(range(first, first + len(given.values)))


def has_groups(problem: Problem) -> bool:
    return any(map(is_numbered, problem.data.inputs))


def cross(site: Site) -> None:
    """The best tree over the inputs that have few values. They are taken up one by one, while that pays."""
    sample, scorer, inputs = Outcomes.of(site.problem), site.scorer, site.problem.data.inputs
    axes = {
        place: Axis(one.filled.places, len(one.values), is_numbered(one))
        for place, one in enumerate(inputs)
        if 1 < len(one.values) <= _MOST_VALUES
    }

    def rated(places: list[int]) -> tuple[float, list[int], Crosstab]:
        own = [axes[place] for place in places]
        table = Crosstab(own, Axis(sample.outcomes, sample.size), sample.repeats, scorer.penalty)
        site.meter.work += table.work
        return table.bits, places, table

    best = rated(list(axes) if fits_in_a_table(list(axes.values()), sample.size) else [])
    while wider := [
        rated(places)
        for places in ([*best[1], place] for place in axes if place not in best[1])
        if fits_in_a_table([axes[place] for place in places], sample.size)
    ]:
        if (found := min(wider, key=lambda one: one[0]))[0] >= best[0]:
            break
        best = found
    leaves, (_, places, table) = Leaves(sample, scorer), best

    def split(axis: int, value: int | None, sides: list[Leaf]) -> Leaf:
        law = _chosen(places[axis], inputs[places[axis]], value, [side.law for side in sides])
        return leaves.leaf(law, sum(side.data_bits for side in sides))

    def leaf(counts: Floats) -> Leaf:
        return leaves.fixed(counts if counts.any() else np.eye(sample.size)[0] * 1e-9)

    offer_leaf(scorer, table.tree(leaf, split))


def _chosen(place: int, given: Input, value: int | None, laws: list[Term]) -> Term:
    """The shortest way to choose: by all the input's values, or between one of them and the rest."""
    read = input_at(place)
    if value is not None:
        return _EQUAL(read, literal(given.values[value]), *laws)
    usual = max(laws, key=lambda law: (laws.count(law), length(law)))
    others = [(own, law) for own, law in zip(given.values, laws, strict=True) if law != usual]
    ways = [reduce(lambda rest, one: _EQUAL(read, literal(one[0]), one[1], rest), reversed(others), usual)]
    if is_numbered(given):
        ways.append(BY_LAW(read, *laws))
        families = {EXACTLY if law.primitive is DIGIT else law.primitive for law in laws}
        if (family := families.pop()) in (EXACTLY, lookup("bernoulli")) and not families:
            ways.append(family(BY(read, *(law.args[0] for law in laws))))
    return min(ways, key=length)


def translate(site: Site) -> None:
    """The one value that goes with each label of an input, always or nearly: a name for each code."""
    sample = Outcomes.of(site.problem)
    leaves, weights = Leaves(sample, site.scorer), site.problem.row_arrays.weights
    for place, given in enumerate(site.problem.data.inputs):
        if not is_consecutive(given):
            continue
        site.meter.work += _WORK_A_STEP + _WORK_A_ROW * len(weights)
        keys = given.filled.places * sample.size + sample.outcomes
        pairs, inverse, _ = ranked(keys, len(given.values) * sample.size)
        usual = np.zeros(len(given.values), np.int64)
        commonest_last = pairs[np.argsort(np.bincount(inverse, weights), kind="stable")]
        usual[commonest_last // sample.size] = commonest_last % sample.size
        guesses = usual[given.filled.places]
        if len(set(usual)) > 1 and weights @ (guesses == sample.outcomes) > _MOSTLY_RIGHT * weights.sum():
            read, values = input_at(place), tuple(sample.values[k] for k in usual.tolist())
            turn = -int(given.values[0]) % len(values)
            entries = map(literal, values[turn:] + values[:turn])
            atom = EXACTLY(read if values == given.values else BY(read, *entries))
            if values == given.values and len(values) == 2 and is_numbered(given):
                atom = lookup("bernoulli")(read)  # The shorter spelling.
            if found := leaves.echo(atom, guesses, sample.every, math.inf):
                offer_leaf(site.scorer, cheapest(found))


class _Lines(NamedTuple):
    """A straight model in each group."""

    bits: float
    place: int
    is_logged: bool
    slopes: list[tuple[Term, Floats]]
    """Each has one factor, or one for each group."""
    levels: Floats
    spreads: Floats


def regress_in_groups(site: Site) -> Iterator[Term]:
    """Normal laws whose level differs from label to label, as may their spread and their slopes."""
    rows, data = site.view.rows(), site.problem.data
    may_log = data.cells[0] > 0 and not site.view.origin
    found = [
        _lines(site, rows, place, is_logged)
        for place, given in enumerate(data.inputs)
        if is_numbered(given) and len(given.values) <= min(_MOST_GROUPS, data.n / _FEWEST_ROWS)
        for is_logged in ([False, True] if may_log else [False])
    ]
    for one in sorted(found, key=lambda one: one.bits)[:2]:

        def constant(values: Floats, place: int = one.place) -> Term:
            starts = (Start(value, Kind.COEFFICIENT, 1.0) for value in values.tolist())
            entries = [hole(BY.arguments[1], start) for start in starts]
            return BY(input_at(place), *entries) if entries[1:] else coefficient(values[0])

        mean = reduce(ADD, (MULTIPLY(constant(own), term) for term, own in one.slopes), constant(one.levels))
        law = node(lookup("normal"), mean, constant(one.spreads) if len(one.spreads) > 1 else one.spreads[0])
        yield site.view.on_grid(EXP(law) if one.is_logged else law)


def _lines(site: Site, rows: RowSample, place: int, is_logged: bool) -> _Lines:
    """By least squares. The term that goes best with what is left is added, while that pays."""
    groups, weights = rows.input(place).astype(np.int64), rows.counts
    size, y = len(site.problem.data.inputs[place].values), np.log(rows.x) if is_logged else rows.x
    members, sizes = np.eye(size)[groups], np.bincount(groups, weights, size).clip(1e-9)
    constant_bits = site.scorer.penalty * (4 + math.log2(1 + rows.n / size) / 2)
    by_bits = site.scorer.penalty * _CHOICE_BITS + size * constant_bits
    widths = rows.width / rows.x if is_logged else rows.width + 0 * y
    floor = float(np.average(widths**2, weights=weights)) / 12  # The variance of rounding.
    others = [(one.term, values_of(one.term, rows)) for one in features(rows) if one.place != place]
    chosen: list[tuple[Term, Floats]] = []
    best, price = None, by_bits + is_logged * float(weights @ y) / math.log(2)
    for _ in range(_MOST_SLOPES + 1):
        design, roots = np.hstack([members, *(columns for _, columns in chosen)]), np.sqrt(weights)
        scales = np.abs(design).max(axis=0).clip(1e-300)
        solution = np.linalg.lstsq(design / scales * roots[:, None], y * roots)[0] / scales
        site.meter.work += _WORK_A_STEP * (2 + len(others) / 4) + _WORK_A_ROW * design.size
        left = y - design @ solution
        squares = np.bincount(groups, weights * left**2, size)
        pooled = squares.sum() / sizes.sum() + floor
        ways = (np.array([pooled]), constant_bits), ((squares + pooled) / (sizes + 1) + floor, by_bits)
        bits, variances = min(
            ((float(np.sum(sizes * np.log2(own))) / 2 + extra + price, own) for own, extra in ways),
            key=lambda way: way[0],
        )
        if best and not bits < best.bits:
            break
        levels, *factors = np.split(solution, np.cumsum([size, *(own.shape[1] for _, own in chosen)])[:-1])
        slopes = [(term, own) for (term, _), own in zip(chosen, factors, strict=True)]
        best = _Lines(bits, place, is_logged, slopes, levels, np.sqrt(variances))
        if not others:
            break
        gains = [_gains(values, left, groups, weights, sizes, floor) for _, values in others]
        prices = site.scorer.penalty * _TERM_BITS + np.array([constant_bits, by_bits])
        pick, is_apart = divmod(int(np.argmax(gains - prices)), 2)
        term, values = others.pop(pick)
        chosen.append((term, values[:, None] * (members if is_apart else 1.0)))
        price += float(prices[is_apart])
    assert best is not None
    return best


def _gains(x: Floats, left: Floats, groups: Integers, weights: Floats, sizes: Floats, floor: float) -> Floats:
    """The bits that a term would save with one factor, and with one for each group."""
    x = x - (np.bincount(groups, weights * x, len(sizes)) / sizes)[groups]
    xx, xy, yy = (np.bincount(groups, weights * own, len(sizes)) for own in (x * x, x * left, left * left))
    explained = np.array([xy.sum() ** 2 / (xx.sum() + 1e-300), np.sum(xy**2 / (xx + 1e-300))])
    total = yy.sum() + floor * sizes.sum()
    return np.asarray(-sizes.sum() / 2 * np.log2(np.maximum(1 - explained / total, 1e-30)))
