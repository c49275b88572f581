"""The Numbers that are looked up for a sequence: arithmetic, loops over arithmetic, and reads of the past.

Their points are the positions from 1. Each level holds four times as many as the one before.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from shortlaw.language.primitives import TIME, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.search.deterministic.bottom_up import (
    ARITHMETIC,
    WORK_A_VALUE,
    Numbers,
    Operation,
    Table,
    added_bits,
    bounded,
    fingerprints,
    quotient,
)
from shortlaw.search.deterministic.spelling import INDEX, filled, template

POSITIONS, EARLY_POSITIONS = 33, 3
"""At the early ones a Number may be undefined, or wrong."""
_PLAIN, _BODIES, _READERS, _READING_BODIES = 5000, 1200, 4000, 150
"""How many of each the first level has."""
_CONSTANTS, _LOOP_CONSTANTS = (*range(13), 16), (0, 1, 2, 3, 10)
_PROBES = 48
"""The pairs of t and k on which bodies are told apart. Small t are drawn more often."""
_MOST_VALUES = 1 << 21
"""Of bodies, held at once."""
_Leaves = Callable[[Floats, Floats], dict[Term, Floats]]


def _first(holds: Floats, k: Floats) -> Floats:
    """Only an index up to `t` is seen."""
    return np.where(holds.any(axis=1), k[holds.argmax(axis=1)], np.nan)


def _tested(text: str, other: Callable[[Floats], Floats | int], after: int | None = None) -> Operation:
    def apply(x: Floats, k: Floats) -> Floats:
        holds = x == other(k)
        found = holds.sum(axis=1) if after is None else _first(holds & (k > after), k)
        return np.where(np.isnan(x[:, after or 0 :]).any(axis=1), np.nan, found)

    return Operation(text, apply)


_LOOPS = (
    Operation("sum(k <= t, x)", lambda x, k: x.sum(axis=1)),
    Operation("sum(k | t, x)", lambda x, k: x[:, len(k) % k == 0].sum(axis=1)),
    Operation("product(k <= t, x)", lambda x, k: x.prod(axis=1)),
    _tested("count(k <= t, x == 0)", lambda k: 0),
    _tested("count(k <= t, x == 1)", lambda k: 1),
    _tested("count(k <= t, x == k)", lambda k: k),
    _tested("count(k <= t, x == t)", len),
    _tested("first(k > 0, x == 0)", lambda k: 0, 0),
    _tested("first(k > 1, x == 0)", lambda k: 0, 1),
    _tested("first(k > 1, x == 1)", lambda k: 1, 1),
)
"""Each takes the values of the bodies, for k from 1 to t."""
_READING_LOOPS = (
    Operation("sum(k <= t - 1, x)", lambda x, k: x[:, :-1].sum(axis=1)),
    Operation("sum(k | t, otherwise(x, 0))", lambda x, k: np.nansum(x[:, len(k) % k == 0], axis=1)),
)


def _constants(values: Sequence[int], like: Floats) -> dict[Term, Floats]:
    return {literal(value): np.full(len(like), float(value)) for value in values}


def _loops(leaves: _Leaves, loops: Sequence[Operation], size: int, last: int) -> Iterator[Numbers]:
    """Bodies are merged on some pairs of t and k, and only those that are left run on all."""
    t, k = (np.asarray(one + 1, np.float64) for one in np.tril_indices(last))
    late = np.flatnonzero(t > EARLY_POSITIONS)
    weights = t[late] ** -2
    chosen = np.random.default_rng(0).choice(late, min(_PROBES, len(late)), False, weights / weights.sum())
    probes = leaves(t[chosen], k[chosen])
    bodies = Table(probes, ARITHMETIC, np.isfinite(sum(probes.values())), size, in_loop=True)
    results = [np.empty((bodies.count, last)) for _ in loops]
    for positions in np.array_split(np.arange(1, last + 1), min(1 + 2 * len(t) * size // _MOST_VALUES, last)):
        own = np.isin(t, positions)
        values = bodies.at(leaves(t[own], k[own]))
        for position in positions.tolist():
            start = int((t[own] < position).sum())
            span = slice(start, start + position)
            for place, loop in enumerate(loops):
                results[place][:, position - 1] = loop.apply(values[:, span], k[own][span])
    for loop in loops:
        values = results.pop(0)
        kept = np.flatnonzero(~np.isnan(values[:, EARLY_POSITIONS:]).any(axis=1))
        kept = kept[np.sort(np.unique(fingerprints(values)[kept], return_index=True)[1])]
        bits = bodies.bits[kept] + added_bits(loop.text, False, INDEX)
        work = bodies.work / len(loops) + WORK_A_VALUE / 6 * bodies.count * len(t)
        yield Numbers(bounded(values[kept]), bits, partial(_looped, loop.text, bodies, kept), work)


def _looped(text: str, bodies: Table, kept: Integers, place: int) -> Term:
    return filled(template(text), bodies.term(int(kept[place])))


def _body_leaves(t: Floats, k: Floats) -> dict[Term, Floats]:
    return {INDEX: k, TIME(): t, **_constants(_LOOP_CONSTANTS, t)}


@lru_cache(maxsize=2)
def functions(level: int) -> Numbers:
    """Those of `t` alone, which are the same for all data."""
    t = np.arange(1.0, POSITIONS + 1)
    plain = Table(
        {TIME(): t, **_constants(_CONSTANTS, t)}, ARITHMETIC, t > EARLY_POSITIONS, _PLAIN << 2 * level
    )
    return Numbers.distinct([plain.numbers, *_loops(_body_leaves, _LOOPS, _BODIES << 2 * level, POSITIONS)])


def readers(observed: Floats, level: int) -> Numbers:
    """Those that may read these first observations."""
    t, padded = np.arange(1.0, len(observed) + 1), np.append(np.nan, observed)

    def at(place: Floats, now: Floats = t) -> Floats:
        return padded[np.where((place >= 1) & (place < now), place, 0).astype(np.int64)]

    def at_or_0(place: Floats) -> Floats:
        return np.where((place < 1) | (place >= t), 0.0, at(place))

    def body_leaves(now: Floats, k: Floats) -> dict[Term, Floats]:
        reads = {"past(x)": at(now - k, now), "at(x)": at(k, now)}
        return {filled(template(text), INDEX): x for text, x in reads.items()} | {INDEX: k, TIME(): now}

    operations = (
        *ARITHMETIC,
        Operation("past(x)", lambda x: at(t - x)),
        Operation("at(x)", at),
        Operation("at(x / y)", lambda x, y: at(quotient(x, y))),
        Operation("otherwise(at(x / y), 0)", lambda x, y: at_or_0(quotient(x, y))),
    )
    leaves = {TIME(): t, **_constants(_CONSTANTS, t)}
    leaves |= {template(f"past({lag})"): at(t - lag) for lag in range(1, EARLY_POSITIONS + 1)}
    plain = Table(leaves, operations, t > EARLY_POSITIONS, _READERS << 2 * level)
    loops = _loops(body_leaves, _READING_LOOPS, _READING_BODIES << 2 * level, len(t))
    return Numbers.distinct([plain.numbers, *loops])
