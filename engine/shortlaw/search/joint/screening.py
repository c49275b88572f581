"""Cheap estimates of what some parents would save a variable: by a tree over bins, or by a linear model.

They only choose which lines are searched for. Every score comes from a program.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np

from shortlaw.data.tables import Cells
from shortlaw.fit.trials import LEAST_PRICE
from shortlaw.information.contexts import ranked
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.grouping import one_of_each
from shortlaw.machine.joint.variables import Variables
from shortlaw.search.joint.summaries import logistic_gain, summary
from shortlaw.search.trees.crosstabs import Axis, Crosstab, fits_in_a_table

Parents = tuple[int, ...]

_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 2000
"""The screen sees a sample of larger tables."""
_TERM_BITS, _FRAME_BITS = 11.0, 12.0
"""About what a term adds to a `linear` sum, and what the sum and its link take."""
_SHORTLIST = 3
"""The parents that each of the two models proposes to add."""
_MOST_TREE_PARENTS, _MOST_PARENTS = 5, 24
"""For which a tree is rated; and to which a climb goes."""
_MOST_FITTED = 120
"""The terms of a logistic fit."""
_MOST_FITTED_ROWS = 20_000
"""On more, a logistic fit takes a sample."""
_RIDGE = 1e-11
"""For each row. It keeps the equations solvable where features are collinear."""
_TRANSLATED_SHARE = 0.9
"""A translation is rated only if more than this share of the rows follow it."""
_WORK_A_CALL, _WORK_A_ROW = 120.0, 0.008


class Screener:
    def __init__(self, variables: Variables, chosen: Sequence[int], penalty: float) -> None:
        self.variables, size = variables, max(_MOST_CELLS // len(chosen), _FEWEST_ROWS)
        self.rows = np.sort(np.random.default_rng(0).permutation(variables.n)[:size])
        self.scale = variables.n / len(self.rows)
        self.price = penalty * max(1 / self.scale, LEAST_PRICE)
        """Of a bit of program, in bits of the sample."""
        self.summaries = {variable: summary(variables[variable], self.rows) for variable in chosen}
        self.features = np.vstack([one.features for one in self.summaries.values()])
        self.owners = np.repeat(chosen, [len(one.features) for one in self.summaries.values()])
        self.gram = self.features @ self.features.T


class Screen:
    """For one variable. It counts its work."""

    def __init__(self, screener: Screener, variable: int) -> None:
        self._screener, self.variable, self._own = screener, variable, screener.summaries[variable]
        layout = screener.variables.layout
        same = {layout.column(variable), layout.gap(layout.column(variable))}
        self.others = [other for other in screener.summaries if other not in same]
        self._rows, self._targets = self._own.known, np.flatnonzero(screener.owners == variable)
        self.estimates: dict[Parents, float] = {(): 0.0}
        """The bits of the best line with these parents, less those of the best with none."""
        self.work = _WORK_A_CALL

    @cached_property
    def _gram(self) -> Floats:
        """Over the rows that have the variable."""
        screener = self._screener
        if not (lacking := np.delete(screener.features, self._rows, axis=1)).size:
            return screener.gram
        sums = lacking.sum(axis=1)
        return np.asarray(
            screener.gram - lacking @ lacking.T - np.outer(sums, sums) / max(len(self._rows), 1)
        )

    def _axis(self, variable: int) -> Axis:
        axis = self._screener.summaries[variable].axis
        if len(self._rows) == len(axis.places):
            return axis
        distinct, places, _ = ranked(axis.places[self._rows], axis.size)
        return axis._replace(places=places, size=len(distinct))

    @cached_property
    def _outcome(self) -> Axis:
        return self._axis(self.variable)

    @cached_property
    def _alone(self) -> float:
        return Crosstab([], self._outcome, None, self._screener.price).bits

    @cached_property
    def _entropy(self) -> float:
        shares = np.bincount(self._outcome.places) / len(self._rows)
        return float(-shares @ np.log2(shares))

    def estimate(self, parents: Iterable[int]) -> float:
        if (parents := tuple(sorted(parents))) not in self.estimates:
            screener, found = self._screener, 0.0
            if len(self._targets) and len(self._rows) > 1:
                found = min(self._by_tree(parents), self._by_translation(parents))
                found = min(found, self._by_sum(parents, found))
            naming = len(screener.variables.layout.parent_bits(self.variable, parents))
            self.estimates[parents] = (found + screener.price * naming) * screener.scale
        return self.estimates[parents]

    def _by_tree(self, parents: Parents) -> float:
        if len(parents) > _MOST_TREE_PARENTS:
            return math.inf
        if not fits_in_a_table(axes := list(map(self._axis, parents)), self._outcome.size):
            return math.inf
        table = Crosstab(axes, self._outcome, None, self._screener.price)
        self.work += table.work
        if table.is_certain:  # A formula is likely to say it in fewer bits than the tree.
            return table.bits / 2 - self._alone
        return table.bits - self._alone

    def _by_translation(self, parents: Parents) -> float:
        """Where each label of one parent goes with one value, which may be its own number."""
        variables, rows = self._screener.variables, self._screener.rows[self._rows]
        given, own = variables[parents[0]], variables[self.variable]
        if parents[1:] or not is_consecutive(given):
            return math.inf
        self.work += _WORK_A_CALL + 4 * _WORK_A_ROW * len(rows)
        rows, size = rows[given.known[rows]], len(own.cells)
        pairs, _, counts = ranked(given.places[rows] * size + own.places[rows], len(given.cells) * size)
        hits = np.zeros(len(given.cells))
        np.maximum.at(hits, pairs // size, counts)
        if hits.sum() <= _TRANSLATED_SHARE * len(rows):
            return math.inf
        shares = np.bincount(own.places[rows]) / len(rows)
        each = float(-shares @ np.log2(shares.clip(1e-300)))
        misses = (len(rows) - hits.sum()) * (each + math.log2(len(rows)))
        is_copy = given.cells == own.cells and counts[pairs // size == pairs % size].sum() == hits.sum()
        price = 0.0 if is_copy else _FRAME_BITS + _TERM_BITS * len(hits)
        return float(self._screener.price * price + misses - each * len(rows))

    def _left(self, parents: Parents, among: Integers) -> tuple[Floats, Floats]:
        """Less the parents' part: the sums of these features' squares, and of products with its own."""
        gram, used = self._gram, np.flatnonzero(np.isin(self._screener.owners, parents))
        self.work += _WORK_A_CALL + len(used) ** 2 * len(among) / 1000
        across = gram[np.ix_(used, among)]
        ridge = _RIDGE * len(self._rows) * np.eye(len(used))
        solved = np.linalg.solve(gram[np.ix_(used, used)] + ridge, across)
        squares = np.diag(gram)[among] - np.einsum("uf,uf->f", across, solved)
        products = gram[np.ix_(among, self._targets)] - solved.T @ gram[np.ix_(used, self._targets)]
        return squares.clip(0), products

    def _linear_bits(self, parents: Parents) -> float:
        """What a normal law spends a row on the variable's features, less a constant."""
        own, (squares, products) = self._own, self._left(parents, self._targets)
        if own.numbers is not None:
            return float(np.min(np.log2(squares / len(self._rows) + own.floors) / 2 + own.offsets))
        return float(np.log2(np.linalg.eigvalsh(products / len(self._rows)).clip(1e-9)).sum() / 2)

    @cached_property
    def _linear_alone(self) -> float:
        return self._linear_bits(())

    def _terms(self, parent: int) -> int:
        one = self._screener.summaries[parent]
        return len(one.features) if one.numbers is None else 1

    def _by_sum(self, parents: Parents, rival: float) -> float:
        terms = sum(map(self._terms, parents)) * self._terms(self.variable)
        price, size = self._screener.price * (_FRAME_BITS + _TERM_BITS * terms), len(self._rows)
        gain = max(self._linear_alone - self._linear_bits(parents), 0.0)
        if self._own.numbers is not None:
            return price - gain * size
        # Least squares overrates what it saves of labels, so it only says whether a fit may be worth while.
        if price - min(gain, self._entropy) * size >= min(rival, 0.0) or terms > _MOST_FITTED:
            return math.inf
        return price - self._logistic_gain(parents)

    def _logistic_gain(self, parents: Parents) -> float:
        screener, stride = self._screener, 1
        if all(screener.summaries[parent].numbers is None for parent in parents):
            groups, size = self._cells((self.variable, *parents))
            rows, weights = one_of_each(groups, size, self._rows), np.bincount(groups).astype(float)
        else:
            stride = math.ceil(len(self._rows) / _MOST_FITTED_ROWS)
            rows = self._rows[::stride]
            weights = np.full(len(rows), len(self._rows) / len(rows))
        features = screener.features[np.ix_(np.isin(screener.owners, parents), rows)]
        marks = screener.features[np.ix_(self._targets, rows)] > 0
        gain, steps = logistic_gain(features, marks, weights)
        passes = 8 + len(features) ** 2 * len(marks) / 30
        self.work += steps * (_WORK_A_CALL + _WORK_A_ROW * marks.size * passes)
        # Chance gives each factor half a nat on a sample, and the weights multiply that.
        return gain - (stride - 1) * len(features) * len(marks) / math.log(4)

    def _cells(self, variables: Parents) -> tuple[Integers, int]:
        """For each row, the number of its combination of their bins; and how many there are."""
        cells, size = np.zeros(len(self._rows), np.int64), 1
        for axis in map(self._axis, variables):
            distinct, cells, _ = ranked(cells * axis.size + axis.places, size * axis.size)
            size = len(distinct)
            self.work += 2 * _WORK_A_ROW * len(cells)
        return cells, size

    def linear_gains(self, parents: Parents, among: Sequence[int]) -> Floats:
        """For each, about the bits a term that it would add to a linear model on the parents."""
        owners = self._screener.owners
        chosen = np.flatnonzero(np.isin(owners, among))
        (squares, products), own = self._left(parents, chosen), self._left(parents, self._targets)[0]
        floor = 1e3 * _RIDGE * len(self._rows)
        shares = products**2 / np.outer(squares + floor, own + floor)
        shares = shares.sum(axis=1) if self._own.numbers is None else shares.max(axis=1)
        gains = np.zeros(len(among))
        for place, other in enumerate(among):
            gains[place] = shares[owners[chosen] == other].max(initial=0.0) / self._terms(self.variable)
        self.work += 5 * len(among)
        return np.asarray(gains * len(self._rows) / math.log(4))

    def _table_gains(self, parents: Parents, among: Sequence[int]) -> Floats:
        """For each, the bits that it would save within the cells of the parents, less those of chance."""
        (cells, size), outcome = self._cells(parents), self._outcome
        pairs, gains = cells * outcome.size + outcome.places, np.zeros(len(among))
        for place, axis in enumerate(map(self._axis, among)):
            if (entries := size * outcome.size * axis.size) <= 2 * len(pairs):
                counts = np.bincount(pairs * axis.size + axis.places, minlength=entries)
                counts = counts.reshape(size, outcome.size, axis.size)
                gains[place] = _table_bits(counts.sum(axis=2, keepdims=True)) - _table_bits(counts)
                self.work += _WORK_A_CALL / 2 + _WORK_A_ROW * (len(pairs) + 4 * counts.size)
        return gains

    def shortlist(self, parents: Parents, allowed: Collection[int], size: int = _SHORTLIST) -> list[int]:
        """Those that look best to add, by either model."""
        among = [other for other in self.others if other in allowed and other not in parents]
        if len(among) <= size or not len(self._targets) or len(self._rows) < 2:
            return among[:size]
        gains = [self.linear_gains(parents, among)]
        gains += [self._table_gains(parents, among)] if len(parents) < _MOST_TREE_PARENTS else []
        return list(dict.fromkeys(among[k] for own in gains for k in np.argsort(-own, kind="stable")[:size]))

    def climb(self, parents: Parents, allowed: Collection[int]) -> Parents:
        """Adds or drops one parent at a time, while the estimate falls."""
        while True:
            near = [tuple(one for one in parents if one != dropped) for dropped in parents]
            if len(parents) < _MOST_PARENTS:
                near += [tuple(sorted((*parents, added))) for added in self.shortlist(parents, allowed)]
            if (best := min([parents, *near], key=self.estimate)) == parents:
                return parents
            parents = best


def is_consecutive(column: Cells) -> bool:
    """Whether the values that occur are whole numbers in a row, so that `by` can tell them apart."""
    return column.field.resolution == 1 and column.cells[-1] - column.cells[0] < len(column.cells)


def _table_bits(counts: Integers) -> float:
    """Of the outcomes along the second axis, with two bits for each free count."""
    totals, logs = counts.sum(axis=1), np.log2(np.maximum(counts, 1))
    free = np.count_nonzero(counts) - np.count_nonzero(totals)
    return float(np.sum(totals * np.log2(np.maximum(totals, 1))) - np.sum(counts * logs) + 2 * free)
