"""A Number term on all rows at once, in floats: its values, and its slopes in its parameters."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.filters import filtered
from shortlaw.fit.missing import reads_unknown
from shortlaw.fit.models import Parameter, applied
from shortlaw.fit.rows import RowSample
from shortlaw.language.ops import Op
from shortlaw.language.primitives import (
    BY,
    GUARDS,
    HOLE,
    INPUT,
    LEVEL,
    MISSING,
    OTHERWISE,
    PAST,
    READERS,
    RECALLED,
    SMOOTH,
)
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

_READING = frozenset((*READERS, *GUARDS, LEVEL))


class Recollection(Protocol):
    """By number, a memory's column over all rows, and the parameters that move it."""

    columns: list[Floats]
    places: list[list[int]]


def _step(term: Term, args: Sequence[Any], rows: BinnedData) -> Any:
    if term.primitive not in _READING:
        return applied(term, args)
    assert isinstance(rows, RowSample)
    if term.primitive in GUARDS:
        is_unknown = reads_unknown(term.args[0], rows)
        if term.primitive is MISSING:
            return np.where(is_unknown, 1.0, 0.0)
        return np.where(is_unknown, args[1], args[0])
    if term.primitive is INPUT:
        return rows.input(term.value)
    if term.primitive is LEVEL:
        whole = rows.whole
        return np.nan_to_num(
            filtered([(SMOOTH, [float(args[0])])], whole.x, whole.positions).level[rows.chosen]
        )
    return rows.past(args[0]) if term.primitive is PAST else rows.positions + 1.0


def values_of(term: Term, rows: BinnedData) -> Floats:
    """With each parameter at its own value."""

    def value(part: Term) -> Any:
        return _step(part, [value(arg) for arg in part.args], rows)

    return np.asarray(value(term) + np.zeros(len(rows.x)))


class Formula:
    """Its nodes are numbered, operands first. Those that no parameter moves are worked out once."""

    def __init__(
        self,
        term: Term,
        rows: BinnedData,
        places: Mapping[Parameter, int],
        memory: Recollection | None = None,
    ) -> None:
        self._rows, self._fixed, self._memory = rows, list[Any](), memory
        self._recalled: list[tuple[int, int]] = []
        """The number of each node that is recalled, and that of its column."""
        self._steps: list[tuple[int, Term, list[int]]] = []
        self._holes: list[tuple[int, int]] = []
        """The number of each node that is a hole, and the place of its parameter."""
        self._add(term, places)
        moving = (place for _, column in self._recalled if memory for place in memory.places[column])
        self.places = sorted({*(place for _, place in self._holes), *moving})
        self.size = len(self._steps) + 1

    def _add(self, term: Term, places: Mapping[Parameter, int]) -> int:
        operands = [self._add(arg, places) for arg in term.args]
        number, args = len(self._fixed), [self._fixed[operand] for operand in operands]
        moves = any(arg is None for arg in args)
        if term.primitive is HOLE:
            self._holes.append((number, places[term.value]))
        elif term.primitive is RECALLED:
            moves = True
            self._recalled.append((number, term.value.number))
        elif moves:
            self._steps.append((number, term, operands))
        self._fixed.append(None if moves or term.primitive is HOLE else _step(term, args, self._rows))
        return number

    def run(self, values: Sequence[Any] | Floats) -> list[Any]:
        """The value of every node. The last is the formula's."""
        results = self._fixed.copy()
        for number, place in self._holes:
            results[number] = values[place]
        for number, column in self._recalled:
            assert self._memory and isinstance(self._rows, RowSample)
            results[number] = self._memory.columns[column][self._rows.chosen]
        for number, term, operands in self._steps:
            results[number] = _step(term, [results[operand] for operand in operands], self._rows)
        return results

    def pulled_back(self, results: list[Any], slopes: Floats) -> Iterator[tuple[int, Floats]]:
        """From the rows' slopes in the formula's value: each hole's place, and the slopes in it.

        What is recalled counts as fixed.
        """
        adjoints = {len(results) - 1: slopes}
        for number, term, operands in reversed(self._steps):
            own, args = adjoints.pop(number, None), [results[operand] for operand in operands]
            if own is None or term.primitive is PAST:
                continue
            if isinstance(term.primitive, Op):
                partials = zip(operands, term.primitive.derivative(*args), strict=True)
            else:  # It chooses among its last arguments, and those before them only say which.
                first = {BY: 1, OTHERWISE: 0, MISSING: 1}.get(term.primitive, 2)
                chosen = _step(term, [*args[:first], *range(len(args) - first)], self._rows)
                partials = zip(operands[first:], (chosen == k for k in range(len(args) - first)), strict=True)
            adjoints |= {one: own * partial for one, partial in partials if self._fixed[one] is None}
        for number, place in self._holes:
            if (own := adjoints.get(number)) is not None:
                # A branch that is not taken, or an overflow that the formula absorbs, has no slope.
                yield place, own if np.isfinite(own.sum()) else np.where(np.isfinite(own), own, 0.0)
