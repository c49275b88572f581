"""The mass that a prepared program gives to an interval.

Rounding UPPER widens intervals by every rounding error, so the result is an upper bound, even for an atom on
an edge; rounding LOWER narrows them. Given a finite `width`, the result instead bounds the mass of any one
half-open stretch of that width inside the interval: a cap on all the cells of a bin at once.
"""

import math
from typing import Any

from shortlaw.machine.fast.balls import HUGE, ROUNDING, outwards
from shortlaw.machine.fast.declared import FIRST_FAMILY, IS_DISCRETE, check_rules
from shortlaw.machine.fast.family_masses import BASE_ERROR, log_family_mass
from shortlaw.machine.fast.jit import borrowed, compiled, inlined, linked
from shortlaw.machine.fast.layout import (
    CLOSED,
    HIGH_OPEN,
    INVALID,
    LOW_OPEN,
    OFF_WHOLES,
    UNKNOWN,
    Nodes,
    Opcode,
    Records,
)
from shortlaw.machine.fast.preimages import preimage, reaches_down, reaches_up, wholes
from shortlaw.machine.fast.special import log_rest, log_sum

_WEIGHT_ERROR = BASE_ERROR / 16
"""Covers the rounding in the log of a weight, and in adding it."""


@inlined
def log_mass(nodes: Records, place: int, low: float, high: float, width: float, direction: float) -> float:
    """For the interval [low, high)."""
    return log_mass_between(nodes, place, low, high, HIGH_OPEN, width, direction)


@inlined
def counts_only(node: Any) -> bool:
    return bool(
        IS_DISCRETE[node.op - FIRST_FAMILY] if node.op >= FIRST_FAMILY else node.op == Opcode.CATEGORICAL
    )


@inlined
def _is_whole(number: Any) -> bool:
    return bool(number.error == 0 and number.value % 1 == 0)


@linked
def log_mass_between(
    nodes: Nodes, place: int, low: float, high: float, ends: int, width: float, direction: float
) -> float:
    nodes = borrowed(nodes)
    while True:
        node = nodes[place]
        if not (low < high or (low == high and ends == CLOSED and abs(low) < math.inf)):
            return -math.inf
        if ends & OFF_WHOLES and node.op != Opcode.MIX:
            if counts_only(node) or (node.op == Opcode.EXACTLY and _is_whole(nodes[node.a])):
                return -math.inf
            ends -= OFF_WHOLES
        if node.state >= UNKNOWN:
            # Whatever its arguments are, a law of counts has no mass between whole numbers.
            first, last = wholes(low, high, ends, direction) if counts_only(node) else (0.0, 0.0)
            return 0.0 if direction > 0 and node.state != INVALID and first <= last else -math.inf
        if node.op >= Opcode.FAMILY:
            if node.atoms:
                low, high = wholes(low, high, ends, direction)
            return log_family_mass(node, low, high, width, direction)
        node.work += 1
        if node.op == Opcode.EXACTLY:
            atom = nodes[node.a]
            is_inside = reaches_down(low, ends, atom, direction) and reaches_up(high, ends, atom, direction)
            return 0.0 if is_inside else -math.inf
        if node.op == Opcode.CATEGORICAL:
            low, high = wholes(low, high, ends, direction)
            return _log_categorical(nodes, node, low, high, direction)
        if node.op == Opcode.SIN_OF or node.op == Opcode.MODULO_OF:
            return 0.0 if direction > 0 and not max(low, -high) > 1.001 * node.p else -math.inf
        if node.op == Opcode.MIX:
            first = log_mass_between(nodes, node.a, low, high, ends, width, direction)
            second = log_mass_between(nodes, node.b, low, high, ends, width, direction)
            first += _log_constant(node, direction)
            second += node.r if direction > 0 else node.p if direction < 0 else node.q
            return outwards(log_sum(first, second), _WEIGHT_ERROR, direction)
        if node.op == Opcode.TRUNCATE:
            bottom, top = nodes[node.b], nodes[node.c]
            if low < bottom.value - direction * bottom.error:
                low, ends = bottom.value - direction * bottom.error, ends & HIGH_OPEN
            if high > top.value + direction * top.error:
                high, ends = top.value + direction * top.error, ends & LOW_OPEN
            mass = log_mass_between(nodes, node.a, low, high, ends, width, direction)
            return _share(mass, node, _WEIGHT_ERROR, direction)
        if node.op == Opcode.LARGEST or node.op == Opcode.TILT:
            mass = log_mass_between(nodes, node.a, low, high, ends, math.inf, direction)
            if mass == -math.inf:
                return mass
            cap, edge = mass, CLOSED if ends & LOW_OPEN else HIGH_OPEN
            if width < 0.999 * (high - low):
                cap = log_mass_between(nodes, node.a, low, high, ends, width, direction)
            # The rise of F^k grows with what lies below, so that must be rounded the same way as the mass.
            below = log_mass_between(nodes, node.a, -math.inf, low, edge, math.inf, direction)
            if node.op == Opcode.LARGEST:
                return _log_largest(node.p, below, mass, cap, direction)
            other = (
                log_mass_between(nodes, node.a, -math.inf, low, edge, math.inf, -direction)
                if direction
                else below
            )
            return _log_tilted(nodes, node, math.exp(below), math.exp(other), mass, cap, direction)
        low, high, ends, width = preimage(nodes, node, (low, high, ends, width), direction)
        place = node.a


@compiled
def _log_constant(node: Any, direction: float) -> float:
    return float(node.most if direction > 0 else node.least if direction < 0 else node.log_constant)


@compiled
def _share(mass: float, node: Any, relative_error: float, direction: float) -> float:
    """A mass over the node's total, which must be rounded the other way."""
    return (
        mass
        if mass == -math.inf
        else outwards(mass - _log_constant(node, -direction), relative_error, direction)
    )


@compiled
def _weight(number: Any, direction: float) -> float:
    return float(max(number.value + direction * number.error, 0.0))


@compiled
def _log_categorical(nodes: Records, node: Any, first: float, last: float, direction: float) -> float:
    total = 0.0
    for index in range(int(min(max(first, 0.0), node.b)), int(max(min(last, node.b - 1), -1.0)) + 1):
        total += _weight(nodes[node.a + index], direction)
    return _share(math.log(total), node, BASE_ERROR, direction)


@compiled
def _log_largest(draws: float, below: float, mass: float, cap: float, direction: float) -> float:
    """log(F(high)^k - F(low)^k), or the cap times the steepest slope of F^k."""
    top = min(log_sum(below, mass), 0.0)
    if cap < mass or mass - top < -40 - math.log(draws):
        rise = math.log(draws) + (draws - 1) * top + min(cap, mass)
    else:
        rise = draws * top + log_rest(draws * log_rest(min(mass - top, 0.0)))
    return outwards(max(rise, -HUGE) if direction > 0 else rise, BASE_ERROR + 4 * ROUNDING * draws, direction)


@compiled
def _log_tilted(
    nodes: Records, node: Any, below: float, other: float, mass: float, cap: float, direction: float
) -> float:
    """The mass times the mean weight of the slices that it covers, or the cap times their largest weight.

    What lies below the interval is a probability between `below` and `other`.
    """
    slices = node.c
    start = below * slices
    end = start + math.exp(mass) * slices
    # An end this close to the edge of a slice may really lie across it.
    uncertainty = slices * (abs(below - other) + abs(direction) * BASE_ERROR)
    first, last = min(int(max(start - uncertainty, 0.0)), slices - 1), min(int(end + uncertainty), slices - 1)
    heaviest, lightest, covered = 0.0, math.inf, 0.0
    for index in range(first, last + 1):
        weight = _weight(nodes[node.b + index], direction)
        heaviest, lightest = max(heaviest, weight), min(lightest, weight)
        top = end if index == last else min(end, index + 1.0)
        covered += weight * max(top - max(start, index), 0.0)
    if cap < mass or not end - start > 1e-13 * slices or first == last:
        mean = lightest if direction < 0 else heaviest
    else:
        mean = min(
            max((covered + direction * 2 * uncertainty * heaviest) / (end - start), lightest), heaviest
        )
    return _share(min(cap, mass) + math.log(mean * slices), node, BASE_ERROR, direction)


check_rules(log_mass_between, preimage, last="CLIP")
