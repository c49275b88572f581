"""Runs a program's instructions once: its arithmetic, and the checks and ranges of its laws."""

import math
from typing import Any

import numpy as np

from shortlaw.machine.fast import balls
from shortlaw.machine.fast.balls import ROUNDING, Ball, outer
from shortlaw.machine.fast.covers import cover
from shortlaw.machine.fast.declared import RISING, check_rules
from shortlaw.machine.fast.extremes import loosen
from shortlaw.machine.fast.family_masses import MOST_ERROR, prepare_family, range_state
from shortlaw.machine.fast.jit import borrowed, compiled, inlined, linked
from shortlaw.machine.fast.layout import (
    CLOSED,
    DOUBTFUL,
    ESTIMATE,
    FIRST_LAW,
    INVALID,
    LOWER,
    UNKNOWN,
    UPPER,
    VALID,
    Floats,
    Integers,
    Node,
    Nodes,
    Opcode,
    Records,
)
from shortlaw.machine.fast.measure import log_mass_between

_INF = math.inf
_ANY_END = (0.0, _INF)
"""An end of a range of which nothing is known. An infinite value would say that it is vast."""


@inlined
def has_range(errors: Floats) -> bool:
    """A negative error marks a range of constants."""
    found = False
    for place in range(len(errors)):
        found |= errors[place] < 0
    return found


@compiled
def longest_of(starts: Integers, shapes: Integers) -> int:
    """How many nodes these shapes need."""
    longest = 1
    for shape in shapes:
        longest = max(longest, starts[shape + 1] - starts[shape])
    return longest


@compiled
def prepare(nodes: Records, code: Records, values: Floats, errors: Floats, direction: float) -> int:
    """Fills `nodes` from the code and the values of its holes. Returns the state of the whole program."""
    nodes, code, values, errors = borrowed(nodes), borrowed(code), borrowed(values), borrowed(errors)
    is_clean = True
    for place in range(len(code)):
        is_clean &= step(nodes, nodes[place], code[place], values, errors, direction)
    # A fault in a `let` spoils the program even if the name is never used.
    return int(max(nodes[len(code) - 1].state, VALID if is_clean or direction == ESTIMATE else DOUBTFUL))


@inlined
def step(
    nodes: Records, node: Any, instruction: Any, values: Floats, errors: Floats, direction: float
) -> bool:
    """Runs one plain instruction, and says whether it is surely free of faults."""
    node.op, node.a, node.b, node.c = instruction.op, instruction.a, instruction.b, instruction.c
    node.work, node.is_range = 2, False
    if node.op == Opcode.HOLE:
        node.value, node.error, node.is_range = values[node.a], abs(errors[node.a]), errors[node.a] < 0
    elif node.op == Opcode.CONSTANT:
        node.value, node.error = instruction.value, instruction.error
    elif node.op < FIRST_LAW:
        node.value, node.error = _number(node, nodes[node.a], nodes[node.b])
        node.is_range = nodes[node.a].is_range or nodes[node.b].is_range
    else:
        if node.op >= Opcode.FAMILY and (
            nodes[node.a].is_range or nodes[node.b].is_range or nodes[node.c].is_range
        ):
            cover(nodes, node)
        elif node.op >= Opcode.FAMILY:
            prepare_family(nodes, node)
            if (
                (node.state == UNKNOWN or node.relative_error > MOST_ERROR)
                and node.state != INVALID
                and direction > 0
            ):
                loosen(nodes, node)
        else:
            _prepare_law(nodes, node, direction)
        if node.state == UNKNOWN:
            _set_range(node, _ANY_END, _ANY_END)
            node.atoms = True
    return bool(
        node.state == VALID if node.op >= FIRST_LAW else node.error < _INF and not math.isnan(node.value)
    )


@inlined
def _number(node: Any, x: Any, y: Any) -> Ball:
    if node.op == Opcode.COPY:
        return x.value, x.error
    if node.a == node.b and x.error < _INF and not math.isnan(x.value):
        # One name on both sides: balls would forget that the errors are the same.
        if node.op == Opcode.SUBTRACT:
            return 0.0, 0.0
        if (node.op == Opcode.DIVIDE or node.op == Opcode.MODULO) and abs(x.value) > x.error:
            return (1.0 if node.op == Opcode.DIVIDE else 0.0), 0.0
    return balls.apply(node.op, x.value, x.error, y.value, y.error)


@compiled
def _state(number: Any, low: float, high: float, low_allowed: bool, whole: bool) -> int:
    return range_state(number.value, number.error, low, high, low_allowed, whole)


@compiled
def _finite_state(number: Any) -> int:
    return _state(number, -_INF, _INF, True, False)


@compiled
def _end_state(number: Any) -> int:
    """Only the open end of a `clip` is infinite with no error."""
    return VALID if math.isinf(number.value) and number.error == 0 else _finite_state(number)


@compiled
def _nonzero_state(number: Any, takes_range: bool) -> int:
    state = range_state(abs(number.value), number.error, 0.0, _INF, False, False)
    is_vague = number.error > 1e-3 * abs(number.value) and not (takes_range and number.is_range)
    return UNKNOWN if state == VALID and is_vague else state


@inlined
def _set_range(node: Any, low: Ball, high: Ball) -> None:
    node.low, node.low_error = low
    node.high, node.high_error = high


@linked
def _prepare_law(nodes: Nodes, node: Node, direction: float) -> None:
    if node.op == Opcode.EXACTLY:
        atom = nodes[node.a]
        node.state, node.atoms = _finite_state(atom), True
        _set_range(node, (atom.value, atom.error), (atom.value, atom.error))
        if math.isinf(atom.value):  # An overflow still tells which way the atom lies.
            node.state = DOUBTFUL
            _set_range(node, _ANY_END, _ANY_END)
    elif node.op == Opcode.CATEGORICAL:
        node.state, node.atoms = _prepare_weights(nodes, node, node.a, node.b), True
        _set_range(node, (0.0, 0.0), (node.b - 1.0, 0.0))
    elif node.op == Opcode.MIX:
        _prepare_mix(nodes, node)
    else:
        inner = nodes[node.a]
        node.state, node.atoms = inner.state, inner.atoms
        _set_range(node, (inner.low, inner.low_error), (inner.high, inner.high_error))
        if inner.state != INVALID:
            # An unknown law stays known in part: under `exp`, it still has no mass below 0.
            node.state = max(min(inner.state, DOUBTFUL), _prepare_wrapper(nodes, node, direction))


@compiled
def _logs(x: float, error: float) -> tuple[float, float, float]:
    """The log of a weight: its lower bound, its estimate and its upper bound."""
    middle = math.log(max(x, 0.0))
    if error == 0:
        return middle, middle, middle
    return math.log(max(x - error, 0.0)), middle, math.log(x + error)


@compiled
def _prepare_weights(nodes: Records, node: Any, first: int, count: int) -> int:
    state, total, error = VALID, 0.0, 0.0
    for place in range(first, first + count):
        state = max(state, _state(nodes[place], 0.0, _INF, True, False))
        total, error = total + nodes[place].value, error + nodes[place].error
    error += count * ROUNDING * total
    node.least, node.log_constant, node.most = _logs(total, error)
    return INVALID if state == VALID and total == 0 else state


@compiled
def _prepare_mix(nodes: Records, node: Any) -> None:
    first, second, weight = nodes[node.a], nodes[node.b], nodes[node.c]
    p, error = weight.value, weight.error
    node.state = _state(weight, 0.0, 1.0, True, False)
    if node.state == UNKNOWN and error < 1e-3:
        node.state = DOUBTFUL
    node.least, node.log_constant, node.most = _logs(p, error)
    node.p, node.q, node.r = _logs(1 - p, error)
    if error == 0 and (p == 0 or p == 1):
        first = second = first if p == 1 else second
    for side, may_be_skipped in ((first.state, not p > error), (second.state, not 1 - p > error)):
        is_invalid = side == INVALID and (error == 0 or not may_be_skipped)
        node.state = max(node.state, INVALID if is_invalid else min(side, DOUBTFUL))
    node.atoms = first.atoms or second.atoms
    low = outer((first.low, first.low_error), (second.low, second.low_error), -1.0)
    _set_range(node, low, outer((first.high, first.high_error), (second.high, second.high_error), 1.0))
    if error > 0 and not error < p < 1 - error:
        node.low_error = node.high_error = _INF


@compiled
def _prepare_wrapper(nodes: Records, node: Any, direction: float) -> int:
    """For a law made from one other. It starts with that law's range."""
    number, op = nodes[node.b], node.op
    if op == Opcode.TRUNCATE or op == Opcode.CLIP:
        return _prepare_limits(nodes, node, direction)
    if op == Opcode.TILT:
        return _prepare_weights(nodes, node, node.b, node.c)
    if op == Opcode.LARGEST:
        node.p = np.rint(number.value)
        return _state(number, 1.0, _INF, True, True)
    if RISING[op].exists:
        return _prepare_rising(node, RISING[op])
    if op == Opcode.EXP_OF:
        _carry(node, Opcode.EXP, 0.0, 0.0, True, 0.0, _INF)
        return VALID
    if op == Opcode.SHIFT:
        _carry(node, Opcode.ADD, number.value, number.error, True, -_INF, _INF)
        return _finite_state(number)
    if op == Opcode.STRETCH:
        _stretch(node, number.value, number.error)
        return _nonzero_state(number, True)
    if op == Opcode.ROUND:
        _carry(node, Opcode.DIVIDE, number.value, number.error, True, -_INF, _INF)
        _carry(node, Opcode.ADD, 0.5, 0.0, True, -_INF, _INF)
        _carry(node, Opcode.FLOOR, 0.0, 0.0, True, -_INF, _INF)
        _stretch(node, number.value, number.error)
        node.atoms = True
        return max(_state(number, 0.0, _INF, False, False), _nonzero_state(number, True))
    if op == Opcode.FLOOR_OF:
        node.sign = 1.0  # Where it is valid, it changes nothing.
        return DOUBTFUL if node.atoms else INVALID
    if op == Opcode.SIN_OF or op == Opcode.MODULO_OF:
        # These are left to the exact machine, unless they clearly fail or miss the data: no size passes p.
        period = math.pi if op == Opcode.SIN_OF else abs(number.value) + number.error
        span = node.high - node.low - node.high_error - node.low_error
        _set_range(node, _ANY_END, _ANY_END)
        node.p = 1.0 if op == Opcode.SIN_OF else period
        return INVALID if span > 1.001 * period else DOUBTFUL
    return _prepare_one_sided(nodes, node, number)


@compiled
def _end(op: int, end: Ball, c: float, error: float, limits: tuple[float, float]) -> Ball:
    if math.isinf(end[0]) and end[1] == 0:
        return limits[1] if end[0] > 0 else limits[0], 0.0
    moved = balls.apply(op, end[0], end[1], c, error)
    return _ANY_END if math.isnan(moved[0]) else moved


@compiled
def _carry(node: Any, op: int, c: float, error: float, rising: bool, at_minus: float, at_plus: float) -> None:
    """Moves the range by a monotone operation that has these limits at -inf and inf."""
    low = _end(op, (node.low, node.low_error), c, error, (at_minus, at_plus))
    high = _end(op, (node.high, node.high_error), c, error, (at_minus, at_plus))
    _set_range(node, low if rising else high, high if rising else low)


@compiled
def _prepare_rising(node: Any, rule: Any) -> int:
    if node.low + node.low_error < rule.low or node.high - node.high_error > rule.high:
        return INVALID
    is_inside = (rule.low == -_INF or node.low - rule.low >= node.low_error) and (
        rule.high == _INF or rule.high - node.high >= node.high_error
    )
    _carry(node, rule.function, 0.0, 0.0, True, rule.image_low, rule.image_high)
    node.low_error += rule.image_error if node.low == rule.image_low else 0.0
    node.high_error += rule.image_error if node.high == rule.image_high else 0.0
    return VALID if is_inside else DOUBTFUL


@compiled
def _stretch(node: Any, c: float, error: float) -> None:
    _carry(node, Opcode.MULTIPLY, c, error, c > 0, -_INF * c, _INF * c)


@compiled
def _prepare_limits(nodes: Records, node: Any, direction: float) -> int:
    bottom, top = nodes[node.b], nodes[node.c]
    state = max(_end_state(bottom), _end_state(top))
    if state != VALID:
        return state
    if not top.value - bottom.value > top.error + bottom.error:
        return (
            INVALID if top.value + top.error <= bottom.value - bottom.error or node.b == node.c else UNKNOWN
        )
    ends = (bottom.value, bottom.error), (top.value, top.error)
    low = outer(outer((node.low, node.low_error), ends[0], 1.0), ends[1], -1.0)
    _set_range(node, low, outer(outer((node.high, node.high_error), ends[0], 1.0), ends[1], -1.0))
    if node.op == Opcode.CLIP:
        node.atoms = True
        return VALID
    node.least = _log_kept(nodes, node, LOWER)
    node.most = _log_kept(nodes, node, UPPER)
    node.log_constant = _log_kept(nodes, node, ESTIMATE) if direction == ESTIMATE else node.least
    return VALID if node.log_constant > -_INF else INVALID if node.most == -_INF else DOUBTFUL


@compiled
def _log_kept(nodes: Records, node: Any, direction: float) -> float:
    bottom, top = nodes[node.b], nodes[node.c]
    low, high = bottom.value - direction * bottom.error, top.value + direction * top.error
    return log_mass_between(nodes, node.a, low, high, CLOSED, _INF, direction)


@compiled
def _prepare_one_sided(nodes: Records, node: Any, number: Any) -> int:
    """For `log`, `abs` and powers, most of which need a law that keeps to one side of 0."""
    exponent, error = (number.value, number.error) if node.op == Opcode.POWER_OF else (1.0, 0.0)
    state = _nonzero_state(number, False) if node.op == Opcode.POWER_OF else VALID
    if state != VALID:
        return state
    node.p, node.q = balls.divide(1.0, 0.0, exponent, error)
    is_whole = error == 0 and exponent == np.floor(exponent)
    if node.op == Opcode.POWER_OF and is_whole and exponent > 0 and exponent % 2 == 1:
        node.sign = 0.0
        _carry(node, Opcode.POWER, exponent, 0.0, True, -_INF, _INF)
        return VALID
    has_negative, has_positive = node.low < -node.low_error, node.high > node.high_error
    may_be_whole = abs(exponent - np.rint(exponent)) <= error
    if has_negative and (node.op == Opcode.LOG_OF or not may_be_whole or (has_positive and is_whole)):
        return INVALID
    needs_gap = node.op == Opcode.LOG_OF or exponent < 0
    if needs_gap and node.atoms and log_mass_between(nodes, node.a, 0.0, 0.0, CLOSED, _INF, LOWER) > -_INF:
        return INVALID
    if not node.low >= node.low_error and (
        (may_be_whole and not is_whole) or not (has_negative or has_positive)
    ):
        return UNKNOWN
    node.sign = -1.0 if has_negative else 1.0
    _stretch(node, node.sign, 0.0)
    if not node.low >= node.low_error or (needs_gap and node.atoms and not node.low > node.low_error):
        state = DOUBTFUL
    starts_at_zero = node.low == 0 and node.low_error == 0
    if node.op == Opcode.LOG_OF:
        _carry(node, Opcode.LOG, 0.0, 0.0, True, -_INF, _INF)
        if starts_at_zero:
            node.low, node.low_error = -_INF, 0.0
    elif node.op == Opcode.POWER_OF:
        _carry(node, Opcode.POWER, exponent, error, exponent > 0, math.nan, _INF if exponent > 0 else 0.0)
        if starts_at_zero and exponent < 0:
            node.high, node.high_error = _INF, 0.0
        if node.sign < 0 and exponent % 2 == 1:
            _stretch(node, -1.0, 0.0)
    return state


check_rules(_prepare_law, _prepare_wrapper, _prepare_one_sided, last="ABS_OF")
