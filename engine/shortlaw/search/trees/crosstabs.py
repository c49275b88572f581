"""The best tree over a few inputs of few values, by dynamic programming on their table of counts.

Along each input, a node holds one value, all values, or all but one. Lengths are estimated here. Whoever
spells a tree asks the codec.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from shortlaw.language.codec import length, own_length
from shortlaw.language.primitives import ANYTHING, BY_LAW, CATEGORICAL, EXACTLY, IF, input_at, literal
from shortlaw.language.slots import COUNT, LAW, OPERAND, Type
from shortlaw.machine.fast.layout import Floats, Integers

T = TypeVar("T")
_MOST_ENTRIES = 60_000
"""Nodes times outcomes. A sweep visits them all."""
_MOST_SINGLED_OUT = 8
"""With more values, a test for just one of them is left to the greedy trees."""
_READ = length(input_at(1), OPERAND)
_TEST = len(IF["=="][Type.LAW].codeword) + _READ + length(literal(0), OPERAND)
_CHOICE = own_length(BY_LAW(input_at(0), *[ANYTHING()] * 3), LAW) + _READ
_ATOM, _EVEN, _WEIGHT = length(EXACTLY(literal(1))), length(ANYTHING()), length(literal(1), COUNT)
_TABLE = own_length(CATEGORICAL(*[literal(1)] * 3), LAW)
_WORK_A_SWEEP, _WORK_AN_ENTRY = 25.0, 0.03


class Axis(NamedTuple):
    places: Integers
    """For each row, the number of its value."""
    size: int
    is_numbered: bool = True
    """Whether the values are 0, 1, 2, ..., so that one `by` tells them all apart."""

    @property
    def nodes(self) -> int:
        return self.size + 1 + self.size * (2 < self.size <= _MOST_SINGLED_OUT)

    @property
    def split_bits(self) -> float:
        return min(_CHOICE if self.is_numbered else math.inf, _TEST * (self.size - 1))


def fits_in_a_table(axes: Sequence[Axis], outcomes: int) -> bool:
    return math.prod(axis.nodes for axis in axes) * outcomes <= _MOST_ENTRIES


class Crosstab:
    def __init__(self, axes: Sequence[Axis], outcome: Axis, weights: Integers | None, penalty: float) -> None:
        self._axes, self._penalty, shape = axes, penalty, [*(axis.size for axis in axes), outcome.size]
        keys = np.ravel_multi_index([*(axis.places for axis in axes), outcome.places], shape)
        counts = np.bincount(keys, weights, math.prod(shape)).reshape(shape).astype(float)
        for number, axis in enumerate(axes):
            whole = counts.sum(axis=number, keepdims=True)
            has_rests = axis.nodes > axis.size + 1
            counts = np.concatenate([counts, whole, whole - counts] if has_rests else [counts, whole], number)
        self._counts: Floats = counts
        self._root = tuple(axis.size for axis in axes)
        self.work = _WORK_A_SWEEP * (6 + len(axes) ** 2) + _WORK_AN_ENTRY * (counts.size + len(keys) / 4)

    @property
    def bits(self) -> float:
        """Of the best tree and of the data under it."""
        return float(self._costs[self._root])

    @property
    def is_certain(self) -> bool:
        """Whether each combination of values goes with one outcome, although most occur many times."""
        counts = self._counts[tuple(slice(axis.size) for axis in self._axes)]
        seen = np.count_nonzero(counts)
        return bool(seen == np.count_nonzero(counts.sum(axis=-1)) and 4 * seen < counts.sum())

    @cached_property
    def _leaf_costs(self) -> Floats:
        counts, size = self._counts, self._counts.shape[-1]
        rows, logs = counts.sum(axis=-1), np.log2(np.maximum(counts, 1))
        entropy = rows * np.log2(np.maximum(rows, 1)) - (counts * logs).sum(axis=-1)
        # Each weight needs the precision that its count has. The two of a coin are one constant.
        table = _TABLE + _WEIGHT * size + logs.sum(axis=-1) / 2 if size > 2 else _EVEN + logs.min(axis=-1) / 2
        price = np.where(counts.max(axis=-1) == rows, _ATOM, table)
        return np.asarray(
            np.minimum(entropy + self._penalty * price, rows * math.log2(size) + self._penalty * _EVEN)
        )

    @cached_property
    def _costs(self) -> Floats:
        costs = self._leaf_costs.copy()
        for _ in self._axes:  # Each sweep allows one more level.
            for number, axis in enumerate(self._axes):
                along = np.moveaxis(costs, number, 0)
                along[axis.size] = np.minimum(along[axis.size], self._splits(axis, along).min(axis=0))
        return costs

    def _splits(self, axis: Axis, along: Floats) -> Floats:
        """The cost of telling all values apart; then, if that differs, of singling out each."""
        each, others = along[: axis.size], along[axis.size + 1 :]
        apart = each.sum(axis=0, keepdims=True) + self._penalty * axis.split_bits
        return np.concatenate([apart, each + others + self._penalty * _TEST]) if len(others) else apart

    def tree(self, leaf: Callable[[Floats], T], split: Callable[[int, int | None, list[T]], T]) -> T:
        """`split` gets an axis and a tree for each value; or one value, with its tree and the rest's."""

        def at(node: tuple[int, ...]) -> T:
            best, choice = self._leaf_costs[node], None
            for number, axis in enumerate(self._axes):
                if node[number] == axis.size:
                    along = np.moveaxis(self._costs, number, -1)[(*node[:number], *node[number + 1 :])]
                    costs = self._splits(axis, along)
                    if costs.min() < best:
                        best, choice = costs.min(), (number, axis.size, int(costs.argmin()) - 1)
            if choice is None:
                return leaf(self._counts[node])
            number, size, value = choice
            sides = range(size) if value < 0 else (value, size + 1 + value)
            trees = [at((*node[:number], side, *node[number + 1 :])) for side in sides]
            return split(number, None if value < 0 else value, trees)

        return at(self._root)
