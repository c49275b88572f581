"""The predictive law of a table: for each variable a blend of programs, run on many rows at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from shortlaw.data.fields import Field
from shortlaw.fit.bins import UPPER_EDGE
from shortlaw.fit.models import applied, inlined
from shortlaw.inference.means import skeleton
from shortlaw.language.joint import Layout
from shortlaw.language.primitives import BY, IF, INPUT, MISSING, OTHERWISE, literal
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers, Records

_LEAST_LOG = -1e4
"""No cell gets a lower log mass, so that the weights of draws stay finite."""
_MOST_WIDENINGS, _MOST_HALVINGS = 30, 130
"""In the search for a quantile. Each widening makes the bracket four times as long."""


class _Number(NamedTuple):
    """With its constant parts worked out. Every input is known."""

    term: Term
    args: tuple["_Number", ...] = ()
    constant: Any = None
    """Its value; or for `by`, all its entries."""

    @staticmethod
    def of(term: Term) -> "_Number":
        if term.primitive in (OTHERWISE, MISSING):
            return _Number.of(term.args[0] if term.primitive is OTHERWISE else literal(0))
        number = _Number(term, args := tuple(map(_Number.of, term.args)))
        if term.primitive is not INPUT and not any(arg.varies for arg in args):
            return _Number(term, (), number.at(np.zeros(0)))
        if term.primitive is BY and not any(arg.varies for arg in args[1:]):
            return _Number(term, args[:1], np.array([arg.constant for arg in args[1:]], float))
        return number

    @property
    def varies(self) -> bool:
        return bool(self.args) or self.constant is None

    def at(self, inputs: Floats) -> Any:
        """`inputs` are by place and row."""
        if self.term.primitive is INPUT:
            return inputs[self.term.value]
        args = [arg.at(inputs) for arg in self.args]
        if self.constant is None:
            return applied(self.term, args)
        if not args:
            return self.constant
        return self.constant[np.nan_to_num(args[0] % len(self.constant)).astype(np.int64)]


class _Family(NamedTuple):
    """Laws of one shape, with a row of arguments for each row; or with one for all."""

    code: Records
    table: Floats

    def between(self, low: Floats, high: Floats, rows: Integers | slice = slice(None)) -> Floats:
        """Log masses. Where the upper ends are equal, so are the lower."""
        if is_paired := len(self.table) > 1:
            table, places = self.table[rows], np.arange(len(high))
        else:
            table, (_, firsts, places) = self.table, np.unique(high, return_index=True, return_inverse=True)
            low, high = low[firsts], high[firsts]
        masses = log_masses(
            self.code, table, np.zeros(table.shape), low, high, math.inf, ESTIMATE, is_paired
        )[0]
        return np.asarray(np.fmax(masses.ravel()[places], -math.inf))


class _Tree(NamedTuple):
    """A law's outermost tests share out the rows, so that each runs one leaf."""

    numbers: tuple[_Number, ...]
    code: Records | None = None
    sides: tuple["_Tree", ...] = ()

    @staticmethod
    def of(law: Term, symbols: int | None) -> "_Tree":
        if law.primitive.spelling in IF:
            test = IF[law.primitive.spelling][Type.NUMBER](*law.args[:2], literal(0), literal(1))
            return _Tree((_Number.of(test),), None, tuple(_Tree.of(side, symbols) for side in law.args[2:]))
        numbers: list[Term] = []
        shape = skeleton(law, numbers)
        return _Tree(tuple(map(_Number.of, numbers)), compile_term(shape, symbols))

    def leaves(self, inputs: Floats, rows: Integers) -> Iterator[tuple[Integers, _Family]]:
        """`inputs` are those of these rows."""
        values = [number.at(inputs) for number in self.numbers]
        if self.code is not None:
            table = np.empty((len(rows) if any(number.varies for number in self.numbers) else 1, len(values)))
            for place, own in enumerate(values):
                table[:, place] = own
            yield rows, _Family(self.code, table)
        for number, side in enumerate(self.sides):
            if len(own := np.flatnonzero(np.broadcast_to(values[0], len(rows)) == number)):
                yield from side.leaves(inputs[:, own], rows[own])


@dataclass(frozen=True)
class Conditional:
    variable: int
    parents: tuple[int, ...]
    members: tuple[tuple[float, Term], ...]
    """With their weights. They read the parents as inputs."""
    spares: tuple[tuple[float, Term], ...]
    """For what the members rule out. The last gives every cell some mass. A synthetic table uses none."""
    links: tuple[int, ...] = ()
    """The parents in the shortest description."""
    is_exact: bool = False
    usual_bits: float = 0.0
    """The median over the rows that it was fitted to."""


class Scale(NamedTuple):
    """Of a variable."""

    width: float
    symbols: int | None
    low: float
    high: float
    """Its least and its greatest cell in the data."""
    is_nominal: bool


@dataclass(frozen=True)
class JointLaw:
    """Rows are held by variable, as floats that count cells. NaN is unknown."""

    fields: tuple[Field, ...]
    ranges: tuple[tuple[float, float], ...]
    conditionals: tuple[Conditional, ...]
    """In their order. Every column has one for its gaps too."""
    classes: int
    n: int

    @property
    def layout(self) -> Layout:
        return Layout(len(self.fields))

    @cached_property
    def scales(self) -> list[Scale]:
        values = []
        for one, ends in zip(self.fields, self.ranges, strict=True):
            is_nominal = bool(one.labels) or (ends == (0, 1) and one.resolution == 1)
            values.append(Scale(float(one.resolution), len(one.labels or ()) or None, *ends, is_nominal))
        gaps = [Scale(1.0, None, 0, 1, True)] * len(self.fields)
        return [*values, *gaps, Scale(1.0, None, 0, self.classes - 1, True)]

    @cached_property
    def _trees(self) -> dict[int, list[tuple[float, _Tree]]]:
        return {}

    def _blend(self, one: Conditional) -> list[tuple[float, _Tree]]:
        if one.variable not in self._trees:
            symbols, parts = self.scales[one.variable].symbols, (*one.members, *one.spares)
            self._trees[one.variable] = [(weight, _Tree.of(inlined(law), symbols)) for weight, law in parts]
        return self._trees[one.variable]

    def _inputs(self, one: Conditional, parents: Sequence[Floats] | Floats, size: int) -> Floats:
        """A quotient gives the nearest float, as a test for equality needs."""
        inputs = np.empty((len(one.parents), size))
        for own, cells, parent in zip(inputs, parents, one.parents, strict=True):
            width = self.scales[parent].width
            own[:] = cells / round(1 / width) if width < 1 and (1 / width) % 1 < 1e-6 else cells * width
        return inputs

    @np.errstate(all="ignore")
    def log_masses(self, one: Conditional, parents: Floats, cells: Floats) -> Floats:
        """Of each row's cell, given its parents'. Where a member is no law, the others share its weight."""
        inputs, width = self._inputs(one, parents, len(cells)), self.scales[one.variable].width
        low, high = (cells - 1 + UPPER_EDGE) * width, (cells + UPPER_EDGE) * width
        found, valid = np.full(len(cells), _LEAST_LOG), np.zeros(len(cells))
        for weight, tree in self._blend(one):
            for rows, family in tree.leaves(inputs, np.arange(len(cells))):
                masses = family.between(low[rows], high[rows])
                found[rows] = np.logaddexp(found[rows], masses + math.log(weight))
                if len(none := np.flatnonzero(masses == -math.inf)):
                    far = np.full(len(none), math.inf)
                    masses[none] = family.between(-far, far, none)
                valid[rows] += weight * (masses > -math.inf)
        return np.asarray(found - np.log(valid))

    def draws(self, one: Conditional, parents: Floats, shares: Floats, with_spares: bool = True) -> Floats:
        """Each row has two shares: one picks a member, and the other is the rank of the draw under it."""
        inputs, blend = self._inputs(one, parents, shares.shape[1]), self._blend(one)
        ends = np.cumsum([weight for weight, _ in blend[: None if with_spares else len(one.members)]])
        picks, found = ends.searchsorted(shares[0] * ends[-1]), np.full(shares.shape[1], math.nan)
        for number, (_, tree) in enumerate(blend):
            chosen = np.flatnonzero(picks == number if number < len(blend) - 1 else np.isnan(found))
            if len(chosen):
                for rows, family in tree.leaves(inputs[:, chosen], chosen):
                    found[rows] = _quantiles(family, shares[1, rows], self.scales[one.variable])
        return found


def _quantiles(family: _Family, shares: Floats, scale: Scale) -> Floats:
    """By halving. NaN where the law is not valid."""

    def below(cells: Floats, rows: Integers) -> Floats:
        return family.between(np.full(len(rows), -math.inf), (cells + UPPER_EDGE) * scale.width, rows)

    every = np.arange(len(shares))
    low, high = np.full(len(shares), scale.low - 1.0), np.full(len(shares), float(scale.high))
    whole = below(high if scale.is_nominal else high + math.inf, every)
    goals, valid = whole + np.log(shares), every[whole > -math.inf]
    for side, ends in ((-1, low), (1, high)) if not scale.is_nominal else ():
        rows = valid
        for _ in range(_MOST_WIDENINGS):
            if not len(rows := rows[(below(ends[rows], rows) < goals[rows]) == (side > 0)]):
                break
            ends[rows] += side * 3 * (high[rows] - low[rows])
    rows = valid
    for _ in range(_MOST_HALVINGS):
        middle = np.floor((low[rows] + high[rows]) / 2)
        is_open = (low[rows] < middle) & (middle < high[rows])
        if not len(rows := rows[is_open]):
            break
        is_short = below(middle := middle[is_open], rows) < goals[rows]
        low[rows[is_short]], high[rows[~is_short]] = middle[is_short], middle[~is_short]
    return np.where(whole > -math.inf, high, math.nan)
