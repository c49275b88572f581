"""The rows of the data as a tree, split by what a program reads: its tests first, then its contexts."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.language.primitives import (
    AT,
    CTW,
    DIRICHLET,
    EXACTLY,
    IF,
    INPUT,
    KT,
    LITERAL,
    PAST,
    STATEFUL,
    TIME,
    literal,
)
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.fast.cells import nearest
from shortlaw.machine.fast.layout import Integers
from shortlaw.machine.grouping import readings, rows_of
from shortlaw.search.trees.likeliest import likeliest_contexts

_MOST_LEAVES = 28
"""Each is a line of the picture."""
_MOST_WAYS, _RANGES = 12, 6
"""A number with more values than the first is cut at its quantiles, into as many ranges as the second."""


class Condition(NamedTuple):
    """What the rows of a branch have in common."""

    text: str
    lag: int = 0
    """If they share one earlier symbol: how far back it is. `text` is then the symbol."""


@dataclass
class RowGroup:
    rows: Integers
    law: Term
    """The part of the program that these rows reach."""
    tests: tuple[Condition, ...] = ()
    used: frozenset[Term] = frozenset()
    children: list["RowGroup"] = field(default_factory=list)

    def leaves(self) -> list["RowGroup"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    @property
    def name(self) -> str:
        """Such as "t % 3 = 1, after 'AC'". The latest symbol comes last."""
        earlier, run = {test.lag: test.text for test in self.tests if test.lag}, list[str]()
        while len(run) + 1 in earlier:
            run.insert(0, earlier.pop(len(run) + 1))
        parts = [test.text for test in self.tests if not test.lag]
        parts += [f"past({lag}) = {symbol}" for lag, symbol in earlier.items()]
        if run:
            space = " " if any(len(symbol) > 1 for symbol in run) else ""
            parts.append(f"after {space.join(run)}")
        return ", ".join(parts) or "all rows"


class RowGrouper:
    def __init__(self, program: Term, data: Observations) -> None:
        self.program, self.data, self.rows = program, data, rows_of(data)
        self.names = [column.name for column in data.inputs]
        self.contexts = likeliest_contexts(program, data)

    def tree(self, rows: Integers) -> RowGroup:
        """Level by level, for as long as a picture has room for the leaves."""
        root = RowGroup(rows, self.program)
        waiting, leaves = deque([root]), 1
        while waiting:
            branch = waiting.popleft()
            children = self._split(branch)
            if leaves + len(children) - 1 <= _MOST_LEAVES:
                branch.children, leaves = children, leaves + max(len(children) - 1, 0)
                waiting += children
        return root

    def _split(self, branch: RowGroup) -> list[RowGroup]:
        rows, law = branch.rows, branch.law
        while law.primitive.spelling in IF:
            left, right, yes, no = law.args
            test = law.primitive(left, right, EXACTLY(literal(1)), EXACTLY(literal(0)))
            laws = RowLaws(test, self.data, in_floats=True)
            if rows[-1] >= laws.size:
                break
            holds = laws.between(rows, 0.5, 1.5) > 0.75  # The chance is 0 or 1 wherever the test can be read.
            if holds.all() or not holds.any():
                branch.law = law = yes if holds.all() else no
                continue
            read = set(readings(test))
            if len(read) == 1 and (ways := self._ways(branch, read.pop(), may_merge=False)):
                return ways
            signs = ("<", "≥") if law.primitive.spelling == "<" else ("=", "≠")
            texts = (f"{source(left, self.names)} {sign} {source(right, self.names)}" for sign in signs)
            return [
                RowGroup(own, side, (*branch.tests, Condition(text)), branch.used)
                for own, side, text in zip((rows[holds], rows[~holds]), (yes, no), texts, strict=True)
            ]
        for reading in self._readings(branch):
            if ways := self._ways(branch, reading, may_merge=True):
                return ways
        return []

    def _readings(self, branch: RowGroup) -> Iterator[Term]:
        yield from readings(branch.law)
        orders = [node.args[-1] for node in branch.law.walk() if node.primitive in (KT, CTW, DIRICHLET)]
        depth = max([0, *(int(order.value) for order in orders if order.primitive is LITERAL)])
        if self.contexts is not None:
            row, labels = branch.rows[0], self.data.cells
            before = [labels[place] for place in self.rows.places[max(row - depth, 0) : row]]
            depth = max(
                (len(one) for one in self.contexts if before[len(before) - len(one) :] == [*one]), default=0
            )
        yield from (PAST(literal(lag)) for lag in range(1, min(depth, len(self.rows.places)) + 1))

    def _ways(self, branch: RowGroup, reading: Term, may_merge: bool) -> list[RowGroup]:
        """A child for each value of the reading. If allowed, very many values go into a few groups."""
        if reading.primitive in STATEFUL:  # What it remembers shows in the rows just before.
            found = (self._ways(branch, PAST(literal(lag)), may_merge) for lag in (1, 2))
            return next(filter(None, found), [])
        rows, name, lag, texts = branch.rows, source(reading, self.names), 0, None
        if (
            reading in branch.used
            or reading.primitive is AT
            or (reading.primitive is PAST and reading.args[0].primitive is not LITERAL)
        ):
            return []
        if reading.primitive is PAST:
            lag, texts = int(reading.args[0].value), self.data.labels or ("0", "1")
            values = np.array(self.data.cells)[self.rows.places[self.rows.earlier(rows, lag).clip(0)]]
        elif reading.primitive is INPUT:
            given = self.data.inputs[reading.value].filled
            values, texts = np.array([*map(nearest, given.values)])[given.places[rows]], given.labels
        else:
            t = self.rows.positions(rows) + 1
            values = t if reading.primitive is TIME else t % nearest(reading.args[1].value)
        kinds, counts = np.unique(values, return_counts=True)
        if len(kinds) == 1 or (len(kinds) > _MOST_WAYS and not may_merge):
            return []
        if texts is None and len(kinds) > _MOST_WAYS:
            groups = np.searchsorted(np.quantile(values, np.linspace(0, 1, _RANGES + 1)[1:-1]), values)
            masks = [groups == group for group in np.unique(groups)]
            tests = [
                Condition(f"{name} from {values[own].min():g} to {values[own].max():g}") for own in masks
            ]
        else:
            kinds = np.sort(kinds[np.argsort(-counts, kind="stable")[: _MOST_LEAVES - 1]])
            words = [f"{kind:g}" if texts is None else texts[int(kind)] for kind in kinds]
            masks = [values == kind for kind in kinds] + [~np.isin(values, kinds)]
            tests = [Condition(word, lag) if lag else Condition(f"{name} = {word}") for word in words]
            tests.append(Condition(f"any other {name}"))
        return [
            RowGroup(rows[own], branch.law, (*branch.tests, test), branch.used | {reading})
            for own, test in zip(masks, tests, strict=True)
            if own.any()
        ]
