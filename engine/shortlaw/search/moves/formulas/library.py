"""The small formulas that edits draw on, with their values on a design's rows.

Formulas without constants are enumerated completely by length, and those with equal values are merged.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np

from shortlaw.fit.least_squares.passes import PARAMETER
from shortlaw.language.codec import length
from shortlaw.language.primitives import literal
from shortlaw.language.slots import OPERAND
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.formulas.forms import (
    FUNCTIONS,
    ONE,
    Free,
    Sum,
    Variable,
    call,
    constant,
    monomial,
    of,
    scaled,
    shape,
    tidy,
    times,
)
from shortlaw.search.moves.formulas.instructions import BITS, variable_bits
from shortlaw.search.moves.formulas.targets import Design

_MOST_FORMULAS, _MOST_VALUES = 6000, 900_000
"""The enumeration ends before it would pass about so many formulas, or so many formulas times rows."""
_FEW_ROWS = 1000
"""On more rows, products of powers get fewer powers, and no curves."""
_SHORTEST = 4
"""The bits of the constants 1 and 2, from which the enumeration starts."""
_MOST_CURVED = 6
"""So many variables get curves of their own."""
MOST_PAIRED = 16
"""Of more inputs than this, products are not kept, but screened each time."""
_LONGEST_LAG = 60
"""Each lag up to this is a formula, if the series is three times as long."""
_FREE_BITS = 12
"""About what a fitted constant costs."""
_POWERS = 0, 1, 2, -1, -2, 0.5, 3, -0.5, -3, 4, 1.5, -4, 5, 6, -6
"""The commonest first. With more variables, fewer are used."""

_UNARY: dict[str, tuple[int, Callable[[Floats], Floats], Callable[[Sum], Sum]]] = {
    "reciprocal": (BITS["reciprocal"], np.reciprocal, lambda x: call("", x, -1.0)),
    "sqrt": (BITS["sqrt"], np.sqrt, lambda x: call("", x, 0.5)),
    "square": (BITS["power"] + length(literal(2), OPERAND), np.square, lambda x: call("", x, 2.0)),
    **{name: (BITS[name], op.value, partial(call, name)) for name, op in FUNCTIONS.items()},
}
_BINARY: dict[str, tuple[np.ufunc, Callable[[Sum, Sum], Sum]]] = {
    "multiply": (np.multiply, times),
    "divide": (np.divide, lambda x, y: times(x, call("", y, -1.0))),
    "add": (np.add, lambda x, y: x + y),
    "subtract": (np.subtract, lambda x, y: x + scaled(y, -1.0)),
}

_Recipe = tuple[str, int, int] | list[Sum]
"""An operation on earlier formulas, or a form itself."""


@dataclass(frozen=True)
class Library:
    """Shortest first."""

    values: Floats
    bits: Floats
    lags: Floats
    """How far back each reads."""
    places: list[int]
    recipes: list[_Recipe]
    plain: list[int]
    """The ranks of the products of powers, which may hold one function; those of least degree come first."""
    curves: list[list[int]]
    """For each shape that has constants inside it, the ranks of its starts."""
    work: float

    def form(self, rank: int) -> Sum:
        return tidy(self._made(self.places[rank]))

    def _made(self, place: int) -> Sum:
        recipe = self.recipes[place]
        if isinstance(recipe, list):
            return recipe[0]
        name, left, right = recipe
        if name in _UNARY:
            return _UNARY[name][2](self._made(left))
        return _BINARY[name][1](self._made(left), self._made(right))

    @staticmethod
    def of(design: Design) -> "Library":
        return design.rows.noted(f"library of {design.numeric}", lambda: _Builder(design).library())


class _Builder:
    def __init__(self, design: Design) -> None:
        self.design, self.room = design, min(_MOST_VALUES // design.size, _MOST_FORMULAS)
        self.values: list[Floats] = []
        self.bits: list[int] = []
        self.lags: list[int] = []
        self.recipes: list[_Recipe] = []
        self.by_length: dict[int, list[int]] = {}
        self.probe, self.seen = np.random.default_rng(0).uniform(0.5, 1.5, design.size), dict[str, int]()

    def library(self) -> Library:
        self._enumerate()
        enumerated = len(self.values)
        plain = [place for form, column in self._plain() for place in self._keep_plain(form, column)]
        if len(self.design.inputs) <= MOST_PAIRED:
            for pair in combinations(self.design.inputs, 2):
                self._keep_plain(*self._monomial(list(pair), (1, 1)))
        starts: dict[str, list[int]] = defaultdict(list)
        for form in map(tidy, self._others()):
            table = self.design.table(form)
            free = sum(row[0] == PARAMETER for row in table.rows)
            price = table.bits + _FREE_BITS * free
            kept = self._keep(self.design.values(form)[None], price, [[form]], [table.lag])
            starts[shape(form)] += kept * bool(free)
        values = np.array(self.values)
        places = [k for k in np.argsort(self.bits, kind="stable").tolist() if np.ptp(values[k]) > 0]
        bits, lags = (np.array(column, float)[places] for column in (self.bits, self.lags))
        work = 12 * enumerated + 110 * (len(values) - enumerated) + 0.03 * values.size
        ranks = {place: rank for rank, place in enumerate(places)}
        plain = list(dict.fromkeys(ranks[place] for place in plain if place in ranks))
        curves = [
            own for kept in starts.values() if (own := [ranks[place] for place in kept if place in ranks])
        ]
        return Library(values[places], bits, lags, places, self.recipes, plain, curves, work)

    def _keep_plain(self, form: Sum, column: Floats) -> list[int]:
        """Its place, whether it is new or not."""
        table = self.design.table(form := tidy(form))
        self._keep(column[None], table.bits, [[form]], [table.lag])
        place = self.seen.get(_fingerprint(float((column * self.probe).sum())))
        return [] if place is None else [place]

    def _keep(self, rows: Floats, bits: int, recipes: list[_Recipe], lags: list[int]) -> list[int]:
        """Those whose values are new and of moderate size."""
        sizes, first = np.abs(rows).max(axis=1), len(self.values)
        varies = np.ptp(rows, axis=1) > 1e-11 * sizes
        is_sound = (sizes < 1e100) & (sizes > 1e-100) & (varies | (bits <= _SHORTEST))
        prints = (rows * self.probe).sum(axis=1).tolist()
        for k in np.flatnonzero(is_sound).tolist():
            if (fingerprint := _fingerprint(prints[k])) not in self.seen:
                self.seen[fingerprint] = len(self.values)
                self.values.append(rows[k])
                self.bits.append(bits)
                self.recipes.append(recipes[k])
                self.lags.append(lags[k])
        return list(range(first, len(self.values)))

    def _enumerate(self) -> None:
        leaves = [(_SHORTEST, constant(x), np.full(len(self.probe), x), 0) for x in (1.0, 2.0)]
        for variable in self.design.numeric:
            lag = variable.number * (variable.kind == "past")
            leaves.append((variable_bits(variable), of(variable), self.design.column(variable), lag))
        for bits in range(_SHORTEST, 64):
            new = self.by_length.setdefault(bits, [])
            for _, form, column, lag in (leaf for leaf in leaves if leaf[0] == bits):
                new += self._keep(column[None], bits, [[form]], [lag])
            steps = list(self._steps(bits))
            if len(self.values) + sum(len(pairs) for _, pairs in steps) / 2 > self.room:
                steps = []
            for name, pairs in steps:
                left, right = (np.array([self.values[pair[side]] for pair in pairs]) for side in (0, 1))
                rows = _UNARY[name][1](left) if name in _UNARY else _BINARY[name][0](left, right)
                lags = [max(self.lags[x], self.lags[y]) for x, y in pairs]
                new += self._keep(rows, bits, [(name, x, y) for x, y in pairs], lags)
            if not steps and bits > max(leaf[0] for leaf in leaves) + 4:
                return

    def _steps(self, bits: int) -> Iterator[tuple[str, list[tuple[int, int]]]]:
        for name, (own, _, _) in _UNARY.items():
            if operands := self.by_length.get(bits - own):
                yield name, [(x, x) for x in operands]
        for name in _BINARY:
            for split in range(_SHORTEST, bits - BITS[name] - _SHORTEST + 1):
                pairs = product(self.by_length[split], self.by_length[bits - BITS[name] - split])
                if kept := [(x, y) for x, y in pairs if x <= y or name in ("divide", "subtract")]:
                    yield name, kept

    def _others(self) -> Iterator[Sum]:
        """Far lags; and curves with constants inside them, of a variable or of a product of powers."""
        design = self.design
        if design.problem.data.ordered:
            for lag in range(1, min(int(design.rows.chosen[-1]) // 3, _LONGEST_LAG) + 1):
                yield from (of(Variable("past", lag)), call("log", of(Variable("past", lag))))
        main = [one for one in self._strongest() if len(set(design.column(one).tolist())) > 2]
        for variable in main:
            yield from _curves(of(variable), design.column(variable), is_rich=True)
        if design.size <= _FEW_ROWS and not design.problem.data.ordered and len(main) <= 3:
            for powers in product((1, -1, 0, 2, -2), repeat=len(main)):
                sizes = [abs(power) for power in powers if power]
                if sizes[1:] and (max(sizes) == 1 or (sizes == [2, 2] and not sum(powers))):
                    yield from _curves(*self._monomial(main, powers), is_rich=False)

    def _monomial(self, bases: list[Variable], powers: tuple[float, ...]) -> tuple[Sum, Floats]:
        used = [(base, float(power)) for base, power in zip(bases, powers, strict=True) if power]
        factors = (self.design.column(base) ** power for base, power in used)
        return monomial(bases, powers), math.prod(factors, start=np.ones(len(self.probe)))

    def _plain(self) -> Iterator[tuple[Sum, Floats]]:
        main = self._strongest()[:4]
        counts = {1: len(_POWERS), 2: 9, 3: 6} if self.design.size <= _FEW_ROWS else {}
        choices = _POWERS[: counts.get(len(main), 4)]
        ranked = sorted(product(choices, repeat=len(main)), key=lambda powers: sum(map(_degree, powers)))
        monomials = [self._monomial(main, powers) for powers in ranked]
        yield from monomials[:40]
        calls = [
            (call(name, of(x)), _UNARY[name][1](self.design.column(x)))
            for x in main
            for name in ("log", "sin", "cos", "exp")
        ]
        yield from calls
        yield from monomials[40:]
        for powers, (form, column) in zip(ranked[1:], monomials[1 : 1 + len(monomials) // 2], strict=False):
            if set(powers) <= {0, 1} or len(main) == 1:
                yield from ((times(form, other), column * values) for other, values in calls)

    def _strongest(self) -> list[Variable]:
        """Among many inputs, those that go most closely with the output."""
        found = [one for one in self.design.numeric if one != Variable("past", 2)]
        links = {
            one: abs(np.nan_to_num(np.corrcoef(self.design.column(one), self.design.rows.x)[0, 1]))
            for one in found
        }
        return sorted(sorted(found, key=lambda one: -round(links[one], 9))[:_MOST_CURVED])


def _fingerprint(weighted_sum: float) -> str:
    return f"{weighted_sum:.10e}"


def _degree(power: float) -> float:
    """It orders powers by how plain they are. A sign counts for a little, and a fraction for more."""
    return abs(power) + 0.3 * (power < 0) + 1.2 * (power % 1 != 0)


def _curves(core: Sum, x: Floats, is_rich: bool) -> Iterator[Sum]:
    """Each kind of curve at a few starts, which suit the range of the values."""
    low, high = float(x.min()), float(x.max())
    span = high - low
    if not 1e-100 < span < 1e100:
        return

    def line(slope: float, origin: float) -> Sum:
        return times(core, weight=Free(slope)) + constant(Free(-slope * origin))

    for rate in (0.5, 1.5, 4, 10, 30):
        yield from (call("exp", times(core, weight=Free(side * rate / span))) for side in (1, -1))
    for gap, power in product((0.02, 0.15, 1), (-1.0, 0.5, -0.5)):
        yield call("", core + constant(Free(gap * span - low)), power)
        yield call("", scaled(core, -1.0) + constant(Free(gap * span + high)), power)
    for turns in range(1, 41 if is_rich else 9):
        yield from (call("sin", line(turns * 1.5 / span, low + shift * span / turns)) for shift in (0, 1))
    if not is_rich:
        return
    yield from (call("", core, Free(power)) for power in (-1.5, 0.3, 0.7, 1.5, 2.5, 4))
    for gap in (0.02, 0.15, 1):
        yield call("log", core + constant(Free(gap * span - low)))
        yield times(core, call("", core + constant(Free(gap * span)), -1.0))
        yield ONE + scaled(call("exp", times(core, weight=Free(-1 / (gap * span)))), -1.0)
    for middle in np.linspace(low, high, 9)[1:-1].tolist():
        distance = core + constant(Free(-middle))
        yield call("abs", distance)
        for sharpness in (5 / span, 18 / span):
            square = times(call("", distance, 2.0), weight=Free(sharpness**2))
            yield call("", ONE + call("exp", line(-sharpness, middle)), -1.0)
            yield from (call("exp", scaled(square, -1.0)), call("", ONE + square, -1.0))
