"""Many ways in which a series might go on under one model, drawn together in floats."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from shortlaw.fit.filters import Filtered
from shortlaw.fit.memory import Chances, Memory, floats_follow
from shortlaw.fit.models import LARGEST, SMALLEST, applied, inlined, parameters
from shortlaw.fit.rows import RowSample
from shortlaw.fit.work import Meter
from shortlaw.language import recursions
from shortlaw.language.families import Family
from shortlaw.language.labels import over_labels
from shortlaw.language.memory import OBSERVED, Cascade, Chain
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.ops import FUNCTION_OF, Map
from shortlaw.language.parser import meaning
from shortlaw.language.primitives import (
    ANYTHING,
    AT,
    CATEGORICAL,
    CLIP,
    DIGIT,
    EXACTLY,
    GUARDS,
    HOLE,
    IF,
    INPUT,
    LITERAL,
    MISSING,
    MIX,
    PAST,
    RECALLED,
    ROUND,
    SOFTMAX,
    TILT,
    TIME,
    TRUNCATE,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.machine.fast.layout import Floats, Integers

_MOST_REJECTIONS = 30
"""A draw that still lies outside a truncation after so many tries is moved to its end."""
_LARGEST_COUNT = 1e15
"""Beyond it, floats soon skip whole numbers."""
_MOST_COMPARED = 1000
"""`largest` and `smallest` draw each of their values."""
_EXTREMES = {LARGEST: np.maximum, SMALLEST: np.minimum}


def _is_few(count: Term) -> bool:
    return count.primitive is LITERAL and count.value <= _MOST_COMPARED


def has_float_paths(model: Term) -> bool:
    """Not where a formula gives an atom: its every digit counts."""
    for term in model.walk():
        is_ranked = term.primitive is TILT or (term.primitive in _EXTREMES and not _is_few(term.args[0]))
        if term.primitive is AT or is_ranked or (term.primitive in (EXACTLY, DIGIT) and varies(term)):
            return False
    return not has_loop(model) and (runs_by_row(model) or floats_follow(model))


class _Slots(dict[int, Floats]):
    """By slot, a number for each path. A long season has many slots that a forecast never reaches."""

    def __init__(self, tables: Sequence[Floats], owners: Integers) -> None:
        self._table, self._owners = np.array(tables), owners

    def __missing__(self, slot: int) -> Floats:
        return np.asarray(self._table[self._owners, slot])


class Paths:
    """Each row of `draws` holds values for the parameters, and gets an equal share of the paths."""

    def __init__(
        self, model: Term, draws: Floats, rows: RowSample, size: int, horizon: int, rng: np.random.Generator
    ) -> None:
        self._rows, self._rng, self._size = rows.whole, rng, size
        self._places = {parameter: place for place, parameter in enumerate(parameters(model))}
        memory = Memory(over_labels(inlined(model), rows.symbols or 0), rows, self._places, Meter())
        memory.reach, states = horizon, {}
        for place, values in enumerate(draws):
            memory.update(values)
            if None not in memory.outcomes:
                states[place] = [outcome.state for outcome in memory.outcomes if outcome]
        self._law, self._owners = memory.law, np.arange(size) % max(len(states), 1)
        self._values = (
            draws[list(states)][self._owners] if states else np.full((size, draws.shape[1]), math.nan)
        )
        self._recalled = [np.full(size, math.nan)] * memory.plan.size
        self._position, self._inputs = int(self._rows.positions[-1]), np.zeros(0)
        self._drawn: dict[int, Floats] = {}
        self._registers = [
            self._register(register)(register, own)
            for register, *own in zip(memory.plan.registers if states else (), *states.values(), strict=True)
        ]

    def _register(self, register: object) -> Callable[[Any, Any], Iterator[None]]:
        """Each sets its numbers for a row, waits for the draw, learns from it, and waits again."""
        if isinstance(register, Cascade):
            return self._cascade
        return self._chain if isinstance(register, Chain) else self._variance

    def step(self, inputs: Floats) -> Floats:
        """The next value of each path, at the centre of its cell. One that has gone out of range is NaN."""
        self._position, self._inputs, width = self._position + 1, inputs, self._rows.width
        for register in self._registers:
            next(register)
        self._recalled[OBSERVED] = drawn = np.floor(self._draw(self._law) / width + 0.5) * width
        self._drawn[self._position] = drawn + (self._rows.arrays.records["value"][0] - self._rows.x[0])
        for register in self._registers:
            next(register)
        return drawn

    def _cascade(self, register: Cascade, states: list[Filtered]) -> Iterator[None]:
        factors = np.array([one.factors for one in states])[self._owners].transpose(1, 2, 0)
        periods = states[0].periods
        levels, variances = (
            _Slots([getattr(one, name) for one in states], self._owners) for name in ("levels", "variances")
        )
        status = states[0].status.copy()
        while True:
            slots = (periods.cumsum() - periods + self._position % periods).tolist()
            level = sum(levels[slot] for slot in slots)
            scale = np.sqrt(math.prod(1 + variances[slot] for slot in slots))
            self._recalled[register.first : register.first + 2] = level + 0 * scale, scale
            yield
            seen = self._number(register.seen)
            recursions.advance(
                factors, slots, levels, variances, status, np.where(np.isfinite(seen), seen, level), True
            )
            yield

    def _variance(self, register: Any, states: list[tuple[float, ...]]) -> Iterator[None]:
        w, a, b, variance = np.array(states)[self._owners].T
        while True:
            self._recalled[register.first] = np.sqrt(variance)
            yield
            variance = recursions.next_variance(
                w, a, b, variance, np.nan_to_num(self._number(register.seen)), True
            )
            yield

    def _chain(self, register: Chain, states: list[Chances]) -> Iterator[None]:
        """Each path has a state of its own."""
        moves = np.array([one.moves for one in states])
        state = self._chosen(np.array([one.next for one in states])[self._owners].T)
        while True:
            for own in range(len(register.laws) - 1):
                self._recalled[register.first + own] = (state == own).astype(float)
            yield
            state = self._chosen(moves[self._owners, state].T)
            yield

    def _chosen(self, weights: Floats) -> Integers:
        edges = np.cumsum(weights, axis=0)
        return np.asarray((edges[:-1] <= self._rng.random(self._size) * edges[-1]).sum(axis=0))

    def _number(self, term: Term, is_guarded: bool = False) -> Any:
        primitive = term.primitive
        if primitive is HOLE:
            return self._values[:, self._places[term.value]]
        if primitive is RECALLED:
            return self._recalled[term.value.number]
        if primitive in (TIME, INPUT):
            return self._position + 1.0 if primitive is TIME else self._inputs[term.value]
        args = [
            self._number(arg, is_guarded or (primitive in GUARDS and not k))
            for k, arg in enumerate(term.args)
        ]
        if primitive in GUARDS:
            return np.where(np.isnan(args[0]), *((1.0, 0.0) if primitive is MISSING else args[::-1]))
        if primitive is PAST:
            lags = args[0] + np.zeros(self._size)
            found = [
                np.where(lags == lag, self._past(lag, is_guarded), 0.0)
                for lag in np.unique(lags[lags >= 1]).tolist()
            ]
            return np.where(lags >= 1, sum(found), math.nan)
        return applied(term, args) + (0 * args[0] + 0 * args[1] if primitive.spelling in IF else 0)

    def _past(self, lag: float, is_guarded: bool) -> Any:
        """Where no guard stands in for a gap, the observation before it does."""
        if (wanted := self._position - lag) in self._drawn:
            return self._drawn[int(wanted)]
        row = max(int(self._rows.positions.searchsorted(wanted, "right")) - 1, 0)
        is_unknown = is_guarded and self._rows.positions[row] != wanted
        return math.nan if is_unknown else self._rows.arrays.records["value"][row]

    def _draw(self, law: Term) -> Floats:
        primitive, size = law.primitive, self._size
        if primitive is ANYTHING:
            return self._draw(meaning(ANYTHING))
        if primitive in _EXTREMES:
            return reduce(
                _EXTREMES[primitive], (self._draw(law.args[1]) for _ in range(int(law.args[0].value)))
            )
        args = [self._draw(x) if x.type is Type.LAW else self._number(x) + np.zeros(size) for x in law.args]
        if isinstance(primitive, Family):
            return self._family_draws(primitive, args)
        if isinstance(primitive, Map):
            return np.asarray(FUNCTION_OF[primitive].value(*args))
        if primitive is MIX:
            return np.where(
                abs(args[0] - 0.5) <= 0.5, np.where(self._rng.random(size) < args[0], *args[1:]), math.nan
            )
        if primitive.spelling in IF:
            return np.asarray(applied(law, args) + 0 * args[0] + 0 * args[1])
        if primitive in (CATEGORICAL, SOFTMAX):
            weights = np.array(args) if primitive is CATEGORICAL else np.exp(args - np.max(args, axis=0))
            return np.where(weights.min(axis=0) >= 0, self._chosen(weights), math.nan)
        if primitive is ROUND:
            return np.asarray(np.floor(args[0] / args[1] + 0.5) * args[1])
        for _ in range(_MOST_REJECTIONS if primitive is TRUNCATE else 0):
            if not (is_outside := (args[0] < args[1]) | (args[0] > args[2])).any():
                break
            args[0] = np.where(is_outside, self._draw(law.args[0]), args[0])
        return np.clip(*args) if primitive in (TRUNCATE, CLIP) else args[0]

    def _family_draws(self, family: Family, args: list[Floats]) -> Floats:
        is_valid = np.ones(self._size, bool)
        for own, x in zip(family.arguments, args, strict=True):
            is_valid &= (x >= own.low if own.low_allowed else x > own.low) & (x <= own.high) & np.isfinite(x)
            is_valid &= np.abs(x) < _LARGEST_COUNT if family.discrete else True
        if [own.name for own in family.arguments] == ["lo", "hi"]:
            is_valid &= args[0] < args[1]
        drawn = np.full(self._size, math.nan)
        with suppress(ValueError):  # The arguments are beyond NumPy's range.
            drawn[is_valid] = family.draw(self._rng, int(is_valid.sum()), *(x[is_valid] for x in args))
        return drawn
