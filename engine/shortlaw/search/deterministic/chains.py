"""The compiled loop that runs chains of arithmetic on a few rows, and leaves each at its first wrong value.

A chain starts from a table of Numbers. Each further link applies a primitive to the value so far. A binary
one takes its other operand from another table. So a chain stands for every choice from its tables.
"""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast import balls
from shortlaw.machine.fast.balls import NOT_A_NUMBER, UNJUDGED, Ball
from shortlaw.machine.fast.jit import compiled, kernel
from shortlaw.machine.fast.layout import Floats, Integers, Opcode, Records
from shortlaw.search.deterministic.readings import FLOOR, NEAREST, REMAINDER

LINK = np.dtype([(name, "i8") for name in ("op", "is_swapped", "offset", "size", "stride")], align=True)
"""Entry i has its ball for probe j at offset + i + j * stride. It is the left operand if swapped."""
PROBE = np.dtype([("row", "i8"), ("value", "f8"), ("low", "f8"), ("high", "f8")], align=True)
"""A row on which Numbers are tried: its observation, and edges that enclose its cell."""


@kernel
def run_chain(
    links: Records,
    start: int,
    stop: int,
    pool: Floats,
    probes: Records,
    history: Floats,
    flags: int,
    modulus: float,
    results: Floats,
) -> tuple[Integers, Integers, int]:
    """For the Numbers from start to stop: the readings that hold, on how many probes for sure; and the work.

    `pool` and `history` have a ball in each row. If `results` has room, it gets every ball instead.
    """
    held, evidence, work = np.full(stop - start, flags), np.zeros(stop - start, np.int64), 0
    places = np.zeros(len(links), np.int64)
    for i in range(stop - start):
        rest = start + i
        for link in range(len(links)):
            places[link] = links[link].offset + rest % links[link].size
            rest //= links[link].size
        for j in range(len(probes)):
            value, error = _ball(links, places, pool, j, probes[j].row, history)
            work += len(links)
            if results.size:
                results[j, i, 0], results[j, i, 1] = value, error
                continue
            held[i] &= _readings(value, error, probes[j], modulus)
            if not held[i]:
                break
            evidence[i] += _is_decided(value, error, probes[j], held[i])
    return held, evidence, work


@compiled
def _ball(links: Records, places: Integers, pool: Floats, probe: int, row: int, history: Floats) -> Ball:
    x, ex = 0.0, 0.0
    for i in range(len(links)):
        link = links[i]
        y, ey = pool[places[i] + probe * link.stride, 0], pool[places[i] + probe * link.stride, 1]
        if i == 0:
            x, ex = y, ey
        elif link.op == Opcode.PAST:
            x, ex = _past(x, ex, row, history)
        elif link.is_swapped:
            x, ex = balls.apply(link.op, y, ey, x, ex)
        else:
            x, ex = balls.apply(link.op, x, ex, y, ey)
    return x, ex


@compiled
def _past(lag: float, error: float, row: int, history: Floats) -> Ball:
    """A row that reads before the start says nothing against the program."""
    if math.isnan(lag):
        return lag, error
    if lag + error < 1 or abs(lag - np.rint(lag)) > error:
        return NOT_A_NUMBER
    if error != 0 or lag > row:
        return UNJUDGED
    return history[row - int(lag), 0], history[row - int(lag), 1]


@compiled
def _readings(value: float, error: float, probe: Any, modulus: float) -> int:
    """Those that this ball cannot rule out."""
    if math.isnan(value):
        return 0 if error == 0 else NEAREST | FLOOR | REMAINDER
    low, high = balls.end_of((value, error), -1.0), balls.end_of((value, error), 1.0)
    flags = NEAREST if low < probe.high and high >= probe.low else 0
    flags |= FLOOR if low < probe.high + 0.5 and high >= probe.low + 0.5 else 0
    if modulus:
        first, last = np.floor(low), np.floor(high)
        ahead = probe.value - first - modulus * np.floor((probe.value - first) / modulus)
        flags |= REMAINDER if not abs(value) + error < 2.0**52 or ahead <= last - first else 0
    return flags


@compiled
def _is_decided(value: float, error: float, probe: Any, flags: int) -> bool:
    """Whether the ball is so narrow that one of these readings surely holds."""
    if flags & NEAREST:
        return bool(value - error >= probe.low and value + error < probe.high)
    return bool(abs(value) < 2.0**52 and np.floor(value - error) == np.floor(value + error))
