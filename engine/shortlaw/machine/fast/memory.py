"""The compiled recursions of the registers. Each goes down all rows, and leaves its state in its arguments.

A value that is NaN is a gap.
"""

import math

import numpy as np

from shortlaw.language import recursions
from shortlaw.language.recursions import UNSET
from shortlaw.machine.fast.jit import borrowed, inlined, kernel
from shortlaw.machine.fast.layout import Floats, Integers

_advance, _next_variance = inlined(recursions.advance), inlined(recursions.next_variance)


@kernel
def run_filters(
    factors: Floats,
    periods: Integers,
    levels: Floats,
    variances: Floats,
    status: Integers,
    slots: Integers,
    values: Floats,
    times: Integers,
) -> Floats:
    """Each row's level, which is NaN while there is none, and its widening.

    Each filter has a slot for each phase, and `slots` holds its first.
    """
    factors, slots = borrowed(factors), borrowed(slots)
    levels, variances, status = borrowed(levels), borrowed(variances), borrowed(status)
    found, ends, position = np.empty((2, len(values))), np.empty(len(slots), np.int64), 0
    for stage in range(len(slots)):
        ends[stage] = slots[stage] + periods[stage]
    for row in range(len(values)):
        while position <= times[row]:
            value = values[row] if position == times[row] else math.nan
            level, variance = 0.0, 1.0
            for slot in slots:
                level += math.nan if status[slot] == UNSET else levels[slot]
                variance *= 1 + variances[slot]
            found[0, row], found[1, row] = level, 1.0 if math.isnan(level) else math.sqrt(variance)
            _advance(factors, slots, levels, variances, status, value, not math.isnan(value))
            for stage in range(len(slots)):
                slot = slots[stage]
                if variances[slot] < 1e-30:  # Or it would go on to numbers on which arithmetic is slow.
                    variances[slot] = 0.0
                slots[stage] = slot + 1 if slot + 1 < ends[stage] else ends[stage] - periods[stage]
            position += 1
    return found


@kernel
def run_variance(w: float, a: float, b: float, variance: Floats, values: Floats, times: Integers) -> Floats:
    """Each row's scale."""
    scales, now = np.empty(len(values)), variance[0]
    for row in range(len(values)):
        for _ in range(times[row] - times[row - 1] - 1 if row else 0):
            now = _next_variance(w, a, b, now, 0.0, False)
        scales[row] = math.sqrt(now)
        now = _next_variance(w, a, b, now, values[row], not math.isnan(values[row]))
    variance[0] = now
    return scales


@kernel
def run_chain(moves: Floats, chances: Floats, likelihoods: Floats, times: Integers) -> Floats:
    """By row and state, its chance given the earlier rows. A row that no state can explain is a gap."""
    count = len(chances)
    before, joint = np.empty((len(times), count)), np.empty(count)
    for row in range(len(times)):
        total = 0.0
        for state in range(count):
            before[row, state] = chances[state]
            total += chances[state] * likelihoods[row, state]
        for state in range(count if total > 0 else 0):
            chances[state] *= likelihoods[row, state] / total
        for _ in range(times[row + 1] - times[row] if row + 1 < len(times) else 1):
            for state in range(count):
                joint[state] = chances[state]
            for state in range(count):
                total = 0.0
                for source in range(count):
                    total += joint[source] * moves[source, state]
                chances[state] = total
    return before


@kernel
def look_back(
    moves: Floats, before: Floats, likelihoods: Floats, times: Integers
) -> tuple[Floats, Floats, float]:
    """After `run_chain`: the chances given all rows, the moves expected between neighbours, and the nats."""
    count = len(moves)
    after, counts, nats = np.empty(before.shape), np.zeros((count, count)), 0.0
    later, spare = np.ones(count), np.empty(count)
    for row in range(len(times) - 1, -1, -1):
        steps = times[row + 1] - times[row] if row + 1 < len(times) else 0
        total = 0.0
        for state in range(count):
            total += before[row, state] * likelihoods[row, state]
        for state in range(count):
            after[row, state] = before[row, state] * (likelihoods[row, state] / total if total > 0 else 1.0)
            later[state] = after[row + 1, state] / (before[row + 1, state] + 1e-300) if steps else 1.0
        nats -= math.log(total) if total > 0 else 0.0
        for _ in range(steps):
            for source in range(count):
                spare[source] = 0.0
                for state in range(count):
                    spare[source] += moves[source, state] * later[state]
                    if steps == 1:
                        counts[source, state] += after[row, source] * moves[source, state] * later[state]
            later, spare = spare, later
        for state in range(count):
            after[row, state] *= later[state]
    return after, counts, nats
