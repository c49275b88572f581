"""The compiled entry points. Each takes a batch of programs as arrays."""

import math

import numpy as np

from shortlaw.machine.fast import balls
from shortlaw.machine.fast.cells import Binned
from shortlaw.machine.fast.family_masses import has_quick_cap, is_log_concave, log_cap
from shortlaw.machine.fast.jit import borrowed, inlined, kernel
from shortlaw.machine.fast.layout import (
    HIGH_OPEN,
    INVALID,
    MARGIN,
    NODE,
    OFF_WHOLES,
    UNKNOWN,
    UPPER,
    VALID,
    Floats,
    Integers,
    Opcode,
    Records,
)
from shortlaw.machine.fast.measure import counts_only, log_mass, log_mass_between
from shortlaw.machine.fast.prepare import has_range, longest_of, prepare
from shortlaw.machine.fast.special import LOG_TWO

_MOST_BINS = 1 << 13
"""With more, it is quicker to hand the survivors back, best first, so that the limit can tighten."""
_NEXT_GAIN = 0.3
"""About what a level of bins adds to a bound, as a share of what the level before it added."""
_SHRINK = 1 - 1e-12
"""Covers the rounding in a long sum."""


@kernel
def arithmetic(op: int, x: Floats, x_errors: Floats, y: Floats, y_errors: Floats) -> tuple[Floats, Floats]:
    """An arithmetic primitive on each x and its y."""
    values, errors = np.empty(len(x)), np.empty(len(x))
    for i in range(len(x)):
        values[i], errors[i] = balls.apply(op, x[i], x_errors[i], y[i], y_errors[i])
    return values, errors


@kernel
def log_masses(
    code: Records,
    values: Floats,
    errors: Floats,
    low: Floats,
    high: Floats,
    width: float,
    direction: float,
    is_paired: bool,
) -> tuple[Floats, int]:
    """For each row of values, the log of the mass of each interval [low, high); and the work done.

    If `is_paired`, each row has only the interval of its own number.
    """
    nodes, masses, work = np.zeros(len(code), NODE), np.empty((len(values), 1 if is_paired else len(low))), 0
    for row in range(len(values)):
        state = prepare(nodes, code, values[row], errors[row], direction)
        is_open = state == VALID or (direction > 0 and state != INVALID)
        for column in range(masses.shape[1]):
            i = row if is_paired else column
            masses[row, column] = (
                log_mass(nodes, len(code) - 1, low[i], high[i], width, direction) if is_open else -math.inf
            )
        work += _work(nodes, len(code))
    return masses, work


@kernel
def screen(
    code: Records,
    starts: Integers,
    shapes: Integers,
    values: Floats,
    errors: Floats,
    limits: Floats,
    binned: Binned,
) -> tuple[Floats, int]:
    """A lower bound on the data bits of each row's program, or NaN if it is invalid; and the work done.

    Row i is shape number shapes[i] with values[i] in its holes. Its bound is refined only while it stays
    within limits[i]. A negative error marks a range of constants. The bound then holds for all of them, and
    is -1 unless all are valid.
    """
    nodes, bounds = np.zeros(longest_of(starts, shapes), NODE), np.empty(len(shapes))
    return bounds, _screen(nodes, code, starts, shapes, values, errors, limits, binned, bounds)


@inlined
def _screen(
    nodes: Records,
    code: Records,
    starts: Integers,
    shapes: Integers,
    values: Floats,
    errors: Floats,
    limits: Floats,
    binned: Binned,
    bounds: Floats,
) -> int:
    nodes, code, values, errors = borrowed(nodes), borrowed(code), borrowed(values), borrowed(errors)
    bins, levels, width, floor_bits = borrowed(binned[0]), borrowed(binned[1]), binned[2], binned[3]
    n, work = 0.0, 0
    for i in range(levels[1]):
        n += 0.0 if bins[i].is_tail else bins[i].count
    for row in range(len(shapes)):
        program = code[starts[shapes[row]] : starts[shapes[row] + 1]]
        state, depth = prepare(nodes, program, values[row], errors[row], UPPER), len(levels) - 1
        is_range = has_range(errors[row])
        if state == INVALID or (is_range and state != VALID):
            bounds[row] = math.nan if state == INVALID else -1.0
        else:
            if is_range:
                depth = max(min(depth - 1, 4), 1)
            elif state != VALID:
                depth = min(depth, 3)  # Finer bins do not mend a stand-in.
            while depth > 1 and levels[depth] - levels[depth - 1] > _MOST_BINS:
                depth -= 1
            floor, limit = floor_bits * LOG_TWO, (limits[row] + 2 * MARGIN) * LOG_TWO / _SHRINK**2
            nats = _least_nats(nodes, len(program) - 1, bins, levels, depth, width, n, floor, limit, is_range)
            bounds[row] = max(nats / LOG_TWO * _SHRINK - MARGIN, 0.0)
        work += _work(nodes, len(program))
    return work


@kernel
def are_valid(code: Records, starts: Integers, shapes: Integers, values: Floats, errors: Floats) -> Integers:
    """For each row's program, as in `screen`: 1 if it is surely valid and floats can take it."""
    flags = np.empty(len(shapes), np.int64)
    nodes = np.zeros(longest_of(starts, shapes), NODE)
    for row in range(len(shapes)):
        program = code[starts[shapes[row]] : starts[shapes[row] + 1]]
        flags[row] = prepare(nodes, program, values[row], errors[row], UPPER) == VALID
    return flags


@inlined
def _work(nodes: Records, count: int) -> int:
    total = 0
    for place in range(count):
        total += nodes[place].work
    return total


@inlined
def _is_log_concave(nodes: Records, place: int) -> bool:
    """Moving, stretching, truncating and taking the largest of several all keep a density log-concave."""
    op = nodes[place].op
    while op == Opcode.SHIFT or op == Opcode.STRETCH or op == Opcode.TRUNCATE or op == Opcode.LARGEST:
        place = nodes[place].a
        op = nodes[place].op
    return bool(op >= Opcode.FAMILY and is_log_concave(nodes, nodes[place]))


@inlined
def _least_nats(
    nodes: Records,
    root: int,
    bins: Records,
    levels: Integers,
    depth: int,
    width: float,
    n: float,
    floor: float,
    limit: float,
    is_range: bool,
) -> float:
    """Two bounds race to pass the limit.

    No cell of a bin has more mass than the cap there, and the bins still to come cost at least their floor.
    Under a log-concave law, Jensen's inequality gives a far lower cap: the mass of a cell at the bin's mean.
    Atoms on the whole numbers raise only the caps of the cells that hold one.
    Also, the cost is the floor plus n D(type || law), to which each cell with too little mass adds a
    positive term, whatever the other cells hold (Csiszár and Shields, Lemma 4.1).
    """
    if nodes[root].state == UNKNOWN and not counts_only(nodes[root]):
        return floor
    spent, is_concave = 0.0, _is_log_concave(nodes, root)
    is_plain, log_width = has_quick_cap(nodes[root]), math.log(width)
    for level in range(depth):
        before, spent, divergence = spent, 0.0, 0.0
        for i in range(levels[level], levels[level + 1]):
            group = bins[i]
            low, high = (group.mean_low, group.mean_high) if is_concave else (group.low, group.high)
            off_wholes, cap = group.off_wholes if nodes[root].atoms else 0.0, 0.0
            if off_wholes:
                cap = log_mass_between(nodes, root, low, high, HIGH_OPEN | OFF_WHOLES, width, UPPER)
                spent -= off_wholes * cap
            if is_plain and not group.is_tail:
                cap = log_cap(nodes[root], low, high, width, log_width)
            if cap < 0 and not off_wholes:
                spent -= group.count * cap
            elif off_wholes < group.count:
                cap = log_mass(nodes, root, low, high, math.inf if group.is_tail else width, UPPER)
                spent -= (group.count - off_wholes) * cap
            if spent + group.floor_after > limit:
                return float(spent + group.floor_after)
            if level == len(levels) - 2 and not group.is_tail:
                shortfall = math.log(group.count / n) - cap
                if shortfall > 0:
                    divergence += group.count * (shortfall + math.expm1(-shortfall))
                    if floor + divergence > limit:
                        return float(floor + divergence)
        # A range that is unlikely to pass is better cut up.
        if is_range and level and spent + _NEXT_GAIN * (spent - before) < limit:
            break
    return max(spent, floor)
