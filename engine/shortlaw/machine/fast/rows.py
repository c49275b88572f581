"""The compiled loop that runs programs row by row, each row with its own past and inputs."""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast.family_masses import range_state
from shortlaw.machine.fast.jit import borrowed, compiled, inlined, kernel
from shortlaw.machine.fast.layout import (
    DOUBTFUL,
    ESTIMATE,
    FIRST_PLAIN,
    INVALID,
    NODE,
    UNKNOWN,
    UPPER,
    VALID,
    Floats,
    Integers,
    Opcode,
    Records,
)
from shortlaw.machine.fast.measure import log_mass
from shortlaw.machine.fast.prepare import has_range, longest_of, prepare, step

ROW = np.dtype(
    [(name, "f8") for name in ("value", "error", "low", "high", "edge_error", "is_tail", "time")], align=True
)
"""An observation: the middle of its cell as a ball, then the cell's edges and a bound on their error.

Its time is its position from 0, with the gaps counted.
"""

Arrays = tuple[Records, Floats, Floats, Records]
"""The rows; the inputs' values and their errors, by row and column; and the code of `anything`."""

EARLY = INVALID + 1
"""The state of a run that reads a missing input, a gap, or before the first observation."""
_MOST_REPEATED = 1 << 18
"""Of the instructions that loops run again in one row. Beyond this, floats do not judge it."""
_ROWS_TO_FORETELL = 16
"""After so many rows, their mean cost is taken to show whether a range will pass its limit."""


@kernel
def row_nats(
    code: Records,
    starts: Integers,
    shapes: Integers,
    values: Floats,
    errors: Floats,
    limits: Floats,
    arrays: Arrays,
    chosen: Integers,
    weights: Floats,
    direction: float,
    masses: Floats,
) -> tuple[Floats, int]:
    """Each program's nats on the chosen rows, or NaN if it is invalid; and the work done.

    Program i is shape number shapes[i] with values[i] in its holes. It is left once it passes limits[i].
    If `masses` has room, it gets the log mass of each chosen row under each program. A row of weight 0
    ends no run, even if the program is invalid there.
    """
    rows, last_resort = arrays[0], arrays[3]
    nodes, spare = np.zeros(longest_of(starts, shapes), NODE), np.zeros(len(last_resort), NODE)
    prepare(spare, last_resort, weights, weights, direction)
    nats, work = np.zeros(len(shapes)), 0
    for i in range(len(shapes)):
        program = code[starts[shapes[i]] : starts[shapes[i] + 1]]
        for j in range(len(chosen)):
            row = rows[chosen[j]]
            state = run_row(nodes, program, values[i], errors[i], arrays, chosen[j], direction)
            work += 2 * (len(program) + nodes[0].work) + 6
            if state in (VALID, EARLY) or (direction > 0 and state == DOUBTFUL):
                own, root = (spare, len(spare) - 1) if state == EARLY else (nodes, len(program) - 1)
                low, high = (
                    row.low - direction * row.edge_error,
                    math.inf if row.is_tail else row.high + direction * row.edge_error,
                )
                mass = log_mass(own, root, low, high, math.inf, direction)
            else:
                mass = math.nan if state == INVALID else 0.0 if direction > 0 else -math.inf
            nats[i] -= weights[j] * mass if weights[j] else 0.0
            if masses.size:
                masses[i, j] = mass
            if not (nats[i] <= limits[i] and (nats[i] < math.inf or masses.size)):
                break
    return nats, work


@kernel
def screen_rows(
    code: Records,
    starts: Integers,
    shapes: Integers,
    values: Floats,
    errors: Floats,
    limits: Floats,
    arrays: Arrays,
    weights: Floats,
    early: Floats,
) -> tuple[Floats, int]:
    """A lower bound on each program's nats in the first rows, as `kernels.screen` gives; and the work done.

    There is a weight for each of those rows, and early[j] is what `anything` spends before row j. The last
    row goes first, since programs that read `t` or look far back fail soonest there.
    """
    nodes, nats, work = np.zeros(longest_of(starts, shapes), NODE), np.zeros(len(shapes)), 0
    for i in range(len(shapes)):
        program = code[starts[shapes[i]] : starts[shapes[i] + 1]]
        nats[i], steps = _least_nats(nodes, program, values[i], errors[i], limits[i], arrays, weights, early)
        work += steps
    return nats, work


@inlined
def _least_nats(
    nodes: Records,
    code: Records,
    values: Floats,
    errors: Floats,
    limit: float,
    arrays: Arrays,
    weights: Floats,
    early: Floats,
) -> tuple[float, int]:
    nodes, code, values, errors = borrowed(nodes), borrowed(code), borrowed(values), borrowed(errors)
    arrays = borrowed(arrays[0]), borrowed(arrays[1]), borrowed(arrays[2]), borrowed(arrays[3])
    is_range, first, nats, work = has_range(errors), 0, 0.0, 0
    while first < len(code) - 1 and code[first].op >= FIRST_PLAIN:
        first += 1
    for j in range(len(weights) - 1, -1, -1):
        state, row = run_row(nodes, code, values, errors, arrays, j, UPPER), arrays[0][j]
        work += 2 * (len(code) + nodes[0].work) + 6
        if state == INVALID or (is_range and state != VALID and state != EARLY):
            return math.nan if state == INVALID else -1.0, work
        if state == EARLY:
            # A lag that is known before anything is read is the same in every row.
            if code[first].op == Opcode.PAST and nodes[code[first].a].value > row.time:
                return nats + early[j + 1], work
            nats += early[j + 1] - early[j]
        elif state != UNKNOWN:
            low, high = row.low - row.edge_error, math.inf if row.is_tail else row.high + row.edge_error
            nats -= weights[j] * log_mass(nodes, len(code) - 1, low, high, math.inf, UPPER)
            work += 8
        if not nats <= limit:
            break
        # A range that is unlikely to pass is better cut up.
        done = len(weights) - j
        if is_range and done >= _ROWS_TO_FORETELL and nats * len(weights) < limit * done:
            break
    return nats, work


@inlined
def run_row(
    nodes: Records, code: Records, values: Floats, errors: Floats, arrays: Arrays, row: int, direction: float
) -> int:
    """Fills `nodes` for one row, and returns the program's state there.

    The first node's `work` then says how many instructions its loops ran again.
    """
    nodes, code, values, errors = borrowed(nodes), borrowed(code), borrowed(values), borrowed(errors)
    arrays = borrowed(arrays[0]), borrowed(arrays[1]), borrowed(arrays[2]), borrowed(arrays[3])
    is_clean, place, repeated, state = True, 0, 0, VALID
    while place < len(code) and state == VALID:
        node, instruction = nodes[place], code[place]
        place += 1
        if instruction.op >= FIRST_PLAIN:
            is_clean &= step(nodes, node, instruction, values, errors, direction)
        elif instruction.op == Opcode.JUMP:
            repeated, place = repeated + max(place - instruction.a, 0), instruction.a
            state = UNKNOWN if repeated > _MOST_REPEATED else VALID
        elif instruction.op == Opcode.ASSIGN:
            target, source = nodes[instruction.a], nodes[instruction.b]
            target.value, target.error, target.is_range = source.value, source.error, source.is_range
        elif instruction.op == Opcode.JOIN:
            nodes[place - 1] = nodes[instruction.b if nodes[instruction.a].value else instruction.c]
        else:
            state = _read(nodes, node, instruction, arrays, row, direction)
            if state == EARLY and instruction.c:
                nodes[instruction.c - 1].value, place, state = 0.0, code[instruction.c - 1].c, VALID
            elif state != VALID:
                is_sure = (is_clean or state != EARLY) and not _may_be_skipped(nodes, code, place)
                state = state if is_sure or direction == ESTIMATE else UNKNOWN
            elif instruction.op >= Opcode.IF_LESS and not node.value:
                place = instruction.c
    nodes[0].work = repeated
    if state != VALID:
        return state
    return int(max(nodes[len(code) - 1].state, VALID if is_clean or direction == ESTIMATE else DOUBTFUL))


@inlined
def _read(nodes: Records, node: Any, instruction: Any, arrays: Arrays, row: int, direction: float) -> int:
    """For a read or a test, whose value is 1 if it holds."""
    node.error, node.is_range = 0.0, False
    if instruction.op == Opcode.TIME:
        node.value = arrays[0][row].time + 1.0
    elif instruction.op == Opcode.TRY:
        node.value = 1.0
    elif instruction.op == Opcode.INPUT:
        node.value, node.error = arrays[1][row, instruction.a], arrays[2][row, instruction.a]
        if math.isnan(node.value):
            return EARLY
    elif instruction.op == Opcode.PAST or instruction.op == Opcode.AT:
        k, is_lag = nodes[instruction.a], instruction.op == Opcode.PAST
        state = range_state(k.value, k.error, 1.0 if is_lag else -math.inf, math.inf, True, True)
        if state != VALID:
            return max(state, UNKNOWN)
        now = arrays[0][row].time
        if not 1 <= k.value <= now:
            return EARLY
        wanted = now - k.value if is_lag else k.value - 1
        low, high = max(row - int(now - wanted), 0), min(int(wanted), row)
        while low < high:  # Without gaps, the two are equal.
            middle = (low + high) // 2
            low, high = (middle + 1, high) if arrays[0][middle].time < wanted else (low, middle)
        earlier = arrays[0][low]
        if earlier.time != wanted:
            return EARLY
        node.value, node.error = earlier.value, earlier.error
    else:
        x, y = nodes[instruction.a], nodes[instruction.b]
        gap, uncertainty = x.value - y.value, (x.error + y.error) * abs(direction) * 1.001
        if math.isnan(gap) or (uncertainty != 0 and not abs(gap) > uncertainty):
            return INVALID if math.isnan(gap) and x.error + y.error == 0 else UNKNOWN
        node.value = 1.0 if (gap < 0 if instruction.op == Opcode.IF_LESS else gap == 0) else 0.0
    return VALID


@compiled
def _may_be_skipped(nodes: Records, code: Records, place: int) -> bool:
    """Whether the code just before `place` may lie in a branch of weight 0, which is never run."""
    for later in range(place, len(code)):
        if code[later].op == Opcode.MIX and code[later].c < place - 1:
            weight = nodes[code[later].c]
            if not weight.error < weight.value < 1 - weight.error:
                return True
    return False
