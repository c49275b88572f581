"""Whole-valued Numbers by length, each made from shorter ones. Those that agree on some points count as one.

Values are floats, and so exact. One that outgrows them is infinite, and one that is undefined is NaN.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.codec import parts
from shortlaw.language.primitives import INPUT, TIME
from shortlaw.language.slots import OPERAND, Type
from shortlaw.language.terms import Binding, Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.deterministic.spelling import INDEX, filled, template

VAST = 2.0**51
"""A value of this size counts as infinite. Below it, a sum of two is still exact in floats."""
_CHUNK = 1 << 13
"""Numbers that are worked on at once, so that scratch arrays stay small."""
_MOST_POINTS = 128
"""A fingerprint has a random weight for each."""
_WEIGHTS = np.random.default_rng(0).integers(1 << 63, size=_MOST_POINTS) | 1
WORK_A_VALUE, _WORK_A_BATCH = 0.02, 120.0


class Operation(NamedTuple):
    text: str
    """A template in x, or in x and y."""
    apply: Callable[..., Floats]
    is_symmetric: bool = False

    @property
    def arity(self) -> int:
        return len({node.value for node in template(self.text).walk() if node.primitive is INPUT})


def bits_of(number: Term, in_loop: bool) -> int:
    scope = (Binding(Type.NUMBER, is_index=True),) * in_loop
    return sum(len(part.bits) for part in parts(number, OPERAND, scope))


@cache
def added_bits(text: str, in_loop: bool, operand: Term | None = None) -> int:
    """What a template adds to its operands."""
    operand = operand or (INDEX if in_loop else TIME())
    uses = sum(node.primitive is INPUT for node in template(text).walk())
    whole = bits_of(filled(template(text), operand, operand), in_loop)
    return whole - uses * bits_of(operand, in_loop or operand == INDEX)


def whole(x: Floats) -> Floats:
    return np.where(x == np.floor(x), x, np.nan)


def _remainder(x: Floats, y: Floats) -> Floats:
    return np.asarray(x - y * np.floor(x / y))


def _power(x: Floats, y: Floats) -> Floats:
    return np.where((y >= 0) & (x == x), x**y, np.nan)


def _gcd(x: Floats, y: Floats) -> Floats:
    is_known = np.isfinite(x + y)
    left, right = (np.where(is_known, one, 0).astype(np.int64) for one in (x, y))
    return np.where(is_known, np.gcd(left, right), np.nan)


def quotient(x: Floats, y: Floats) -> Floats:
    return np.asarray(x / np.where(y == 0, np.nan, y))


ARITHMETIC = (
    Operation("x + y", np.add, True),
    Operation("x - y", np.subtract),
    Operation("x * y", np.multiply, True),
    Operation("x / y", lambda x, y: whole(quotient(x, y))),
    Operation("x ^ y", _power),
    Operation("x % y", _remainder),
    Operation("floor(x / y)", lambda x, y: np.floor(quotient(x, y))),
    Operation("gcd(x, y)", _gcd, True),
    Operation("max(x, y)", np.maximum, True),
    Operation("min(x, y)", np.minimum, True),
    Operation("-x", np.negative),
    Operation("abs(x)", np.abs),
    Operation("floor(sqrt(x))", lambda x: np.floor(np.sqrt(x))),
    Operation("floor(log(x) / log(2))", lambda x: np.floor(np.log2(np.where(x > 0, x, np.nan)))),
)


def bounded(values: Floats) -> Floats:
    return np.where(np.abs(values) >= VAST, values * np.inf, values)


def by_chunks(function: Callable[[Floats], tuple[NDArray[Any], ...]], values: Floats) -> list[NDArray[Any]]:
    """What a function says of each row. Its scratch arrays stay small."""
    found = (function(values[first : first + _CHUNK]) for first in range(0, max(len(values), 1), _CHUNK))
    return list(map(np.concatenate, zip(*found, strict=True)))


def fingerprints(values: Floats) -> Integers:
    """One for each row. All that is not finite counts alike."""
    weights = _WEIGHTS[: values.shape[-1]]
    return by_chunks(lambda x: (np.fmax(np.fmin(x, VAST), -VAST).astype(np.int64) @ weights,), values)[0]


@dataclass(frozen=True, eq=False)
class Numbers:
    """The shortest come first."""

    values: Floats
    """By Number and point."""
    bits: Integers
    term: Callable[[int], Term]
    work: float = 0.0
    """What it took to make them."""

    @staticmethod
    def distinct(sets: Sequence["Numbers"]) -> "Numbers":
        """The shortest of each kind. The sets need not be in order."""
        bits = np.concatenate([one.bits for one in sets])
        prints = np.concatenate([fingerprints(one.values) for one in sets])
        starts, order = np.cumsum([0, *(len(one.bits) for one in sets)]), np.argsort(bits, kind="stable")
        kept = order[np.sort(np.unique(prints[order], return_index=True)[1])]
        makers, values = [one.term for one in sets], np.empty((len(kept), sets[0].values.shape[1]))
        for one, start in zip(sets, starts, strict=False):
            own = np.flatnonzero((kept >= start) & (kept < start + len(one.bits)))
            for places in np.array_split(own, 1 + len(own) // _CHUNK):
                values[places] = one.values[kept[places] - start]

        def term(place: int) -> Term:
            owner = int(starts.searchsorted(kept[place], side="right")) - 1
            return makers[owner](int(kept[place] - starts[owner]))

        work = sum(one.work + 2 * WORK_A_VALUE * one.values.size for one in sets)
        return Numbers(values, bits[kept], term, work)


class _Batch(NamedTuple):
    """Numbers that stand side by side, and that one operation made from these earlier ones."""

    start: int
    operation: Operation
    operands: tuple[Integers, ...]


class Table:
    """It grows to the length at which it has `size` Numbers. All must be defined at the `strict` points."""

    def __init__(
        self,
        leaves: dict[Term, Floats],
        operations: Sequence[Operation],
        strict: NDArray[np.bool_],
        size: int,
        in_loop: bool = False,
    ) -> None:
        self.strict, self.work, self.leaves = strict, 0.0, dict[int, Term]()
        self.batches, self._seen = list[_Batch](), set[int]()
        self.values = np.empty((size + len(leaves), len(strict)))
        self.bits = np.empty(size + len(leaves), np.int64)
        self._varies, self.count = np.zeros(len(self.bits), bool), 0
        lengths = {leaf: bits_of(leaf, in_loop) for leaf in leaves}
        for length in range(1, 4 * max(lengths.values()) + 64):
            for leaf in (leaf for leaf in leaves if lengths[leaf] == length and self.count < size):
                if len(self._add(leaves[leaf][None], length, is_leaf=True)):
                    self.leaves[self.count - 1] = leaf
            for operation in operations:
                operands = self._operands(operation, length - added_bits(operation.text, in_loop))
                for first in range(0, len(operands[0]), _CHUNK):
                    if self.count < size:
                        self._apply(operation, tuple(one[first : first + _CHUNK] for one in operands), length)
            if self.count >= size:
                break
        self.values, self.bits = self.values[: self.count], self.bits[: self.count]
        self._starts = np.array([batch.start for batch in self.batches])
        self._seen.clear()

    def _operands(self, operation: Operation, length: int) -> tuple[Integers, ...]:
        """Those whose lengths add up to this. One at least varies."""
        bits, varies = self.bits[: self.count], self._varies
        if operation.arity == 1:
            places = np.arange(*bits.searchsorted([length, length + 1]))
            return (places[varies[places]],)
        wanted = length - bits[: bits.searchsorted(length)]
        starts, stops = bits.searchsorted(wanted), bits.searchsorted(wanted + 1)
        left = np.repeat(np.arange(len(wanted)), stops - starts)
        right = np.arange(len(left)) + np.repeat(stops - (stops - starts).cumsum(), stops - starts)
        is_kept = (varies[left] | varies[right]) & ((left <= right) | (not operation.is_symmetric))
        return left[is_kept], right[is_kept]

    def _apply(self, operation: Operation, operands: tuple[Integers, ...], length: int) -> None:
        start, made = self.count, bounded(operation.apply(*(self.values[one] for one in operands)))
        self.work += _WORK_A_BATCH + WORK_A_VALUE * made.size
        if len(kept := self._add(made, length)):
            self.batches.append(_Batch(start, operation, tuple(one[kept] for one in operands)))

    def _add(self, made: Floats, length: int, is_leaf: bool = False) -> Integers:
        """Returns which were new. Any but a leaf must vary, and be finite at over a third of the points."""
        strict = made[:, self.strict]
        low, high = strict.min(axis=1), strict.max(axis=1)
        places = np.flatnonzero(((low < high) & (np.isfinite(strict).mean(axis=1) > 1 / 3)) | is_leaf)
        kept, room = [], len(self.bits) - self.count
        for place, fingerprint in zip(places.tolist(), fingerprints(made[places]).tolist(), strict=True):
            if fingerprint not in self._seen:
                self._seen.add(fingerprint)
                kept.append(place)
        new = np.array(kept[:room], np.int64)
        span = slice(self.count, self.count + len(new))
        self.values[span], self.bits[span], self._varies[span] = made[new], length, low[new] != high[new]
        self.count += len(new)
        return new

    def term(self, place: int) -> Term:
        if place in self.leaves:
            return self.leaves[place]
        start, operation, operands = self.batches[int(self._starts.searchsorted(place, side="right")) - 1]
        return filled(template(operation.text), *(self.term(int(one[place - start])) for one in operands))

    def at(self, leaves: dict[Term, Any]) -> Floats:
        """The values at other points, from those of the leaves."""
        values = np.empty((self.count, max(map(np.size, leaves.values()))))
        for place, leaf in self.leaves.items():
            values[place] = leaves[leaf]
        for start, operation, operands in self.batches:
            made = operation.apply(*(values[one] for one in operands))
            values[start : start + len(made)] = bounded(made)
        self.work += _WORK_A_BATCH / 4 * len(self.batches) + WORK_A_VALUE * values.size
        return values

    @property
    def numbers(self) -> Numbers:
        return Numbers(self.values, self.bits, self.term, self.work)
