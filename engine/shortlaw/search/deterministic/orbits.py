"""Sequences that count the steps in which a map takes `t` to 1, as Collatz's does.

Such a term is a constant more than the term at the map's value, earlier or later. So the map is looked up
among the enumerated Numbers, for even and for odd positions apart.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from shortlaw.fit.work import Meter
from shortlaw.language.primitives import BY, NAME, TIME, literal, lookup
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.deterministic.bottom_up import WORK_A_VALUE, Numbers
from shortlaw.search.deterministic.spelling import INDEX, at_index, filled, plus, template

_MAPS, _TRIED = 4000, 3
"""So many of the shortest Numbers are tested as maps, and so many are kept for each parity."""
_FEWEST_CHECKS, _BITS_A_CHECK = 3, 4
"""A check is a position that the map takes to a known term. In ranking maps, each is worth so many bits."""
_WORK_A_PAIR = 500.0


def step_counts(terms: Floats, numbers: Numbers, meter: Meter) -> Iterator[Term]:
    """As a function that calls itself; and as a loop, which is shorter but starts anew for each count."""
    first = int(terms[0])
    for (even, even_gain), (odd, odd_gain) in product(*(_maps(terms, numbers, k, meter) for k in (2, 3))):
        meter.work += _WORK_A_PAIR
        step = even if even == odd else BY(TIME(), even, odd)
        if even_gain != odd_gain:
            body = BY(INDEX, plus(_call(even), even_gain), plus(_call(odd), odd_gain))
        elif even_gain:
            body = plus(_call(step), even_gain)
        else:
            continue
        yield filled(template("let f(n) = if n == 1 then x else y in f(t)"), literal(first), body)
        if even_gain == odd_gain == 1:
            loop = template("first(k > -1, iterate(n = t, j <= k, x) == 1)")
            yield plus(filled(loop, at_index(step, 1)), first)


def _call(number: Term) -> Term:
    return Term(NAME[Type.NUMBER], (at_index(number),), 1)


def _maps(terms: Floats, numbers: Numbers, start: int, meter: Meter) -> list[tuple[Term, int]]:
    """For every other position from `start`: each with what the term exceeds that at the map's value by."""
    t = np.arange(start, min(len(terms), numbers.values.shape[1]) + 1, 2)
    images = numbers.values[:_MAPS, t - 1]
    meter.work += 2 * WORK_A_VALUE * images.size
    places = np.flatnonzero(((images >= 1) & (images < np.inf) & (images != t)).all(axis=1))
    is_seen = (images := images[places]) <= len(terms)
    gains = terms[t - 1] - terms[np.where(is_seen, images, 1).astype(np.int64) - 1]
    least, checks = np.where(is_seen, gains, np.inf).min(axis=1), is_seen.sum(axis=1)
    holds = (checks >= _FEWEST_CHECKS) & (least >= 0) & ((gains == least[:, None]) | ~is_seen).all(axis=1)
    order = np.argsort((numbers.bits[places] - _BITS_A_CHECK * checks)[holds], kind="stable")[:_TRIED]
    found = [(numbers.term(int(places[k])), int(least[k])) for k in np.flatnonzero(holds)[order]]
    # The table holds only what is whole at all positions, but t / 2 will do at the even ones.
    return found + [(term.args[0], gain) for term, gain in found[:1] if term.primitive is lookup("floor")]
