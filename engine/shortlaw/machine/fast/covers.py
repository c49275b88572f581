"""Upper bounds for a family whose arguments are whole ranges of constants.

The member that spreads furthest, times a factor, has more density everywhere than any other in the ranges.
Where the family declares no such member, only its support is used.
"""

import math
from typing import Any

from shortlaw.machine.fast.declared import (
    ARITY,
    FIRST_FAMILY,
    HAS_LOCATION,
    IS_DISCRETE,
    LOCATION,
    RULES,
    SHAPE,
)
from shortlaw.machine.fast.family_masses import prepare_family, range_state
from shortlaw.machine.fast.jit import compiled, linked
from shortlaw.machine.fast.layout import INVALID, UNKNOWN, VALID, Node, Nodes, Records


@linked
def cover(nodes: Nodes, node: Node) -> None:
    """Prepares a family, some of whose arguments are ranges. It is valid only if every member is."""
    family, places = node.op - FIRST_FAMILY, (node.a, node.b, node.c)
    state, power, reach = VALID, 1.0, 0.0
    for place in range(ARITY[family]):
        argument, rule = nodes[places[place]], RULES[family, place]
        own = range_state(argument.value, argument.error, rule.low, rule.high, rule.low_allowed, rule.whole)
        state = max(state, own, UNKNOWN if place and places[place] == places[place - 1] else VALID)
        if argument.is_range and rule.widens:
            reach = max(reach, 2 * argument.error)
        if argument.is_range and not rule.widens and rule.role != LOCATION:
            power = math.inf
        elif rule.role == SHAPE and HAS_LOCATION[family]:
            power = max(power, 1.0 + argument.is_range)
        elif rule.role == SHAPE and not IS_DISCRETE[family]:
            power = max(power, argument.value + argument.error)
    if state != VALID or (ARITY[family] > 2 and node.a == node.c):
        node.state = INVALID if state == INVALID else UNKNOWN
        return
    _prepare_member(nodes, node, -1.0)
    state, narrowest, relative_error, ends = (
        node.state,
        node.log_constant,
        node.relative_error,
        (node.low, node.high),
    )
    _prepare_member(nodes, node, 1.0)
    if node.state != INVALID and (state != VALID or node.state != VALID):
        node.state = UNKNOWN
    node.cover = power * (
        abs(node.log_constant - narrowest) * (1 + 1e-9) + 1e-9 + relative_error + node.relative_error
    )
    node.low_error += reach if node.low != ends[0] else 0.0
    node.high_error += reach if node.high != ends[1] else 0.0


@compiled
def _prepare_member(nodes: Records, node: Any, side: float) -> None:
    """The widest for side 1, and the narrowest for -1. The range of a centre stays a ball."""
    family, places = node.op - FIRST_FAMILY, (node.a, node.b, node.c)
    for place in range(ARITY[family]):
        argument, rule = nodes[places[place]], RULES[family, place]
        # A Number does not use these two fields, so they hold its ball meanwhile.
        argument.p, argument.q = argument.value, argument.error
        if argument.is_range and (rule.widens or rule.role != LOCATION):
            argument.value, argument.error = argument.value + side * rule.widens * argument.error, 0.0
    prepare_family(nodes, node)
    for place in range(ARITY[family]):
        argument = nodes[places[place]]
        argument.value, argument.error = argument.p, argument.q
