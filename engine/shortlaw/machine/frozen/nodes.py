"""What every part of a frozen law can do, and the two parts that need no formula: mixtures and atoms.

All maps are pushed down to the leaves, so every node sees the user's own floats. An atom stands at the float
nearest to it, and is never found by undoing a map and hoping for a whole number.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import arb

from shortlaw.machine.exact.reals import End
from shortlaw.machine.frozen.chains import split
from shortlaw.machine.frozen.decay import BOUNDED, Decay
from shortlaw.machine.frozen.logs import Floats, Mask, Tails, balanced, nothing


class Cut(NamedTuple):
    """Places that divide the line. Densities are cut at x + rest, and atoms just before or after x."""

    x: Floats
    rest: Floats
    after: Mask

    @staticmethod
    def at(x: Floats, after: bool = True) -> "Cut":
        return Cut(x, np.zeros_like(x), np.full(x.shape, after))

    def repeated(self, count: int) -> "Cut":
        return Cut(self.x.repeat(count), self.rest.repeat(count), self.after.repeat(count))

    def only(self, mask: Mask) -> "Cut":
        return Cut(self.x[mask], self.rest[mask], self.after[mask])


class Weighted(NamedTuple):
    """Points on their way from a leaf up to the root, with the logs of their weights."""

    at: Cut
    weights: Floats
    are_atoms: bool


class WeightedLeaf(NamedTuple):
    """A leaf, with what the nodes above it do to its mass."""

    leaf: "Node"
    log_weight: float = 0.0
    steps: tuple[Callable[[Weighted], Weighted], ...] = ()
    marks: tuple[Cut, ...] = ()
    """Where the steps change the weights abruptly, among the leaf's values."""
    returns: tuple[Callable[[Cut], Cut], ...] = ()
    """They take a mark back through the steps that move the points, in order."""

    def marked(self, marks: tuple[Cut, ...]) -> "WeightedLeaf":
        for back in self.returns:
            marks = tuple(map(back, marks))
        return self._replace(marks=self.marks + marks)


class Node(ABC):
    """A law. Every mass and density is a logarithm, and every array has one dimension."""

    low: float
    high: float
    has_atoms: bool
    cost: int = 1
    """About how many leaves one question reaches."""

    @abstractmethod
    def tails(self, cut: Cut) -> Tails: ...

    @abstractmethod
    def between(self, start: Cut, end: Cut) -> Floats: ...

    def density(self, at: Cut) -> Floats:
        return nothing(at.x)

    def atom(self, x: Floats) -> Floats:
        return self.between(Cut.at(x, False), Cut.at(x)) if self.has_atoms else nothing(x)

    def tails_after(self, x: Floats) -> Tails:
        return self.tails(Cut.at(x))

    @abstractmethod
    def decay(self, side: int) -> Decay:
        """The tail towards -inf or inf."""

    def sources(self) -> Iterator[WeightedLeaf]:
        yield WeightedLeaf(self)


class Mixture(Node):
    def __init__(self, parts: Sequence[tuple[arb, Node]]) -> None:
        total = sum((weight for weight, _ in parts), arb(0))
        self.parts = [(weight / total, node) for weight, node in parts]
        self._logs = [(float(weight.mid().log()), node) for weight, node in self.parts]
        nodes = [node for _, node in parts]
        self.low, self.high = min(node.low for node in nodes), max(node.high for node in nodes)
        self.has_atoms, self.cost = any(node.has_atoms for node in nodes), sum(node.cost for node in nodes)

    def _sum(self, ask: Callable[[Node], Floats]) -> Floats:
        return reduce(np.logaddexp, (weight + ask(node) for weight, node in self._logs))

    def tails(self, cut: Cut) -> Tails:
        return balanced(*self._sum(lambda node: np.array(node.tails(cut))))

    def between(self, start: Cut, end: Cut) -> Floats:
        return self._sum(lambda node: node.between(start, end))

    def density(self, at: Cut) -> Floats:
        return self._sum(lambda node: node.density(at))

    def atom(self, x: Floats) -> Floats:
        return self._sum(lambda node: node.atom(x))

    def decay(self, side: int) -> Decay:
        return min(node.decay(side) for _, node in self.parts)

    def sources(self) -> Iterator[WeightedLeaf]:
        for weight, node in self._logs:
            for source in node.sources():
                yield source._replace(log_weight=source.log_weight + weight)


class MassTable:
    """Masses in a row, with their sums from both ends."""

    def __init__(self, masses: Floats) -> None:
        self.masses = masses
        self._below, self._above = balanced(
            np.append(-np.inf, np.logaddexp.accumulate(masses)),
            np.append(np.logaddexp.accumulate(masses[::-1])[::-1], -np.inf),
        )

    def tails(self, count: Floats) -> Tails:
        """On either side of the first `count` masses."""
        places = count.astype(np.intp)
        return self._below[places], self._above[places]

    def between(self, start: Floats, stop: Floats) -> Floats:
        """Adds the masses one by one, since a light one between heavy ones would vanish in a difference."""
        total, some = nothing(start), start < stop
        if some.any():
            spans, places = np.unique(start[some] + 1j * stop[some], return_inverse=True)
            edges = np.column_stack([spans.real, spans.imag]).astype(np.intp).ravel()
            total[some] = np.logaddexp.reduceat(np.append(self.masses, -np.inf), edges)[::2][places]
        return total


class Atoms(Node):
    """Finitely many."""

    has_atoms = True

    def __init__(self, atoms: Sequence[tuple[arb, End]]) -> None:
        total = sum((weight for weight, _ in atoms), arb(0))
        self.atoms = [(weight / total, value) for weight, value in atoms]
        rows = sorted((*split(value), float(weight.mid().log())) for weight, value in self.atoms)
        self.x, self.rest, masses = np.array(rows).T
        self.table = MassTable(masses)
        self.low, self.high = rows[0][0], rows[-1][0]

    def _count(self, cut: Cut) -> Floats:
        before, after = np.searchsorted(self.x, cut.x), np.searchsorted(self.x, cut.x, "right")
        return np.where(cut.after, after, before).astype(float)

    def tails(self, cut: Cut) -> Tails:
        return self.table.tails(self._count(cut))

    def between(self, start: Cut, end: Cut) -> Floats:
        return self.table.between(self._count(start), self._count(end))

    def decay(self, side: int) -> Decay:
        return BOUNDED
