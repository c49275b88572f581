"""Moves for data with few values: learned families, Markov chains, echoes and trees of tests."""

import math
from collections.abc import Container, Iterator
from fractions import Fraction

import numpy as np

from shortlaw.fit.models import node
from shortlaw.language.primitives import CATEGORICAL, IF, KT, SOME, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.grouping import symbols_by_place
from shortlaw.search.moves.site import Site
from shortlaw.search.scoring import Scorer
from shortlaw.search.trees.echoes import echoes
from shortlaw.search.trees.growth import Grower, Style
from shortlaw.search.trees.leaves import Leaf, Leaves
from shortlaw.search.trees.orders import Orders
from shortlaw.search.trees.outcomes import LONGEST_LAG, Outcomes

_ALLOWANCE, _ALLOWANCE_A_ROW = 0.12e6, 1.2
"""The work of a first search for an order or a tree."""
_MORE = 4
"""A search that ran out is repeated with so many times as much."""
_MOST_WEIGHTS = 12
"""More labels than this get no `categorical` for formulas to move."""
_ECHOES_OFFERED = 4
_DEPTHS_OFFERED, _CLOSE_BITS = 4, 8.0
"""So many depths of `ctw` are scored, if their estimates are this close to the best."""
_LONG = 100_000
"""From so many rows on, only the best is."""
_ESTIMATE_ERROR, _RELATIVE_ERROR = 12.0, 1e-6
"""A leaf's data bits may be too high by so many, and by this share. It must not be dropped for that."""
_DEEPEST_LEAF = 64
"""The furthest that a tree is told to look back."""
_OTHER_ROOTS = 4
"""So many times a tree grows again without its first test."""
_OUTCLASSED_BITS = 200.0
"""A learned family is not scored if 95% of what its best member spends is this far behind the leader."""


def offer_leaf(scorer: Scorer, leaf: Leaf) -> None:
    scorer.offer(leaf.law, leaf.data_bits * (1 - _RELATIVE_ERROR) - _ESTIMATE_ERROR)


def _offer_best(scorer: Scorer, leaves: list[Leaf], most: int, within: float = math.inf) -> None:
    best = sorted(leaves, key=lambda leaf: leaf.total)[:most]
    for leaf in best:
        if leaf.total <= best[0].total + within:
            offer_leaf(scorer, leaf)


def learn_families(site: Site, left_out: Container[str] = ()) -> None:
    """The learned families that have no context. The dovetailer would be slow to run them on long data."""
    scorer, data, cells = site.scorer, site.problem.data, site.problem.cells
    if (symbols_by_place(data) >= 0).all():
        scorer.offer(KT(literal(0)))
    middles, weights = (cells.low + cells.high) / 2, np.array(data.counts, float)
    mean = float(np.average(middles, weights=weights))
    spread = math.hypot(*(middles - mean) * np.sqrt(weights / weights.sum()), cells.width / math.sqrt(12))
    is_whole = all((cell * data.resolution).denominator == 1 for cell in data.cells)
    fits = {"normal": (mean, spread), "poisson": (mean,), "exponential": (mean + cells.width / 12,)}
    for name, arguments in fits.items():
        is_possible = name == "normal" or (data.cells[0] >= 0 and (is_whole or name != "poisson"))
        if is_possible and name not in left_out and not data.labels and all(map(math.isfinite, arguments)):
            # A family that learns spends about as much as its best member, and no less.
            member = lookup(name)(*(literal(Fraction(value)) for value in arguments))
            low = 0.0 if data.censored else scorer.problem.enclose(member)[0]
            if 0.95 * low < scorer.frontier.leading_score + _OUTCLASSED_BITS:
                scorer.offer(SOME[name]())


def _allowance(site: Site, repeats: int) -> float:
    return float((_ALLOWANCE + _ALLOWANCE_A_ROW * len(site.problem.row_arrays)) * _MORE**repeats)


def chains(site: Site, repeats: int = 0) -> None:
    """Finds the best order, which also tells the trees how far back to look."""
    scorer, sample = site.scorer, Outcomes.of(site.problem)
    deepest = min(len(sample.every), LONGEST_LAG) * sample.data.ordered
    orders = Orders.of(Leaves(sample, scorer), sample.every, deepest, _allowance(site, repeats))
    if sample.can_learn:
        # The estimates for `ctw` may be in the wrong order, but scoring takes another pass for each.
        _offer_best(scorer, orders.weighted, _DEPTHS_OFFERED if len(sample.every) < _LONG else 1, _CLOSE_BITS)
        _offer_best(scorer, [*orders.markov, orders.tuned()], 1)
    if orders.is_cut_short:
        site.follow("chains", repeats + 1)
    order = max(orders.markov_order, orders.weighted_depth)
    styles = [Style.FREE]
    if order > 0:
        styles += [Style.SUFFIX, Style.CHAINS] if site.problem.families else [Style.SUFFIX]
    deepest = min(order + 1, _DEEPEST_LEAF) * sample.data.ordered
    for style in styles:
        site.follow("branch", style.name, deepest, 0, (), at_once=True)


def weigh_labels(site: Site) -> Iterator[Term]:
    """The best law over the labels that is the same in every row; and a model of it, for formulas to move."""
    sample = Outcomes.of(site.problem)
    offer_leaf(site.scorer, Leaves(sample, site.scorer).fixed(sample.counts(sample.every)))
    counts = np.bincount(np.rint(site.sample.x).astype(int), site.sample.weights, site.problem.labels)
    if len(counts) == 2 and sample.data.has_context:
        yield node(lookup("bernoulli"), counts[1] / counts.sum())
    elif len(counts) <= _MOST_WEIGHTS and sample.data.inputs:
        yield node(CATEGORICAL, *(counts / counts.max()).tolist())


def echo(site: Site) -> None:
    _offer_best(site.scorer, echoes(Leaves(Outcomes.of(site.problem), site.scorer)), _ECHOES_OFFERED)


def branch(site: Site, style: str, deepest: int, repeats: int, passed_over: tuple[Term, ...]) -> None:
    """A tree of tests. It grows again with more allowance if that ran out, or else from another root."""
    grower = Grower(Outcomes.of(site.problem), site.scorer, Style[style], deepest, passed_over)
    if is_cut_short := grower.grow(_allowance(site, repeats)):
        site.follow("branch", style, deepest, repeats + 1, passed_over)
    has_other_roots = (
        not is_cut_short and Style[style] is not Style.SUFFIX and len(passed_over) < _OTHER_ROOTS
    )
    for tree in dict.fromkeys(grower.pruned()):
        if all(entry.program != tree.law for entry in site.scorer.frontier.ranked):
            offer_leaf(site.scorer, tree)
        tests = sum(term.primitive.spelling in IF for term in tree.law.walk())
        if grower.root.split and tests > 1 and has_other_roots:
            site.follow("branch", style, deepest, repeats, (*passed_over, grower.root.split.feature.term))
