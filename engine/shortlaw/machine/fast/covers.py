"""Upper bounds for a family whose arguments are whole ranges of constants.

The member that spreads furthest, times a factor, has more density everywhere than any other in the ranges.
Where the family declares no such member, only its support is used.
"""

import math
from typing import Any

import numpy as np

from shortlaw.language.families import FAMILIES
from shortlaw.language.terms import Role
from shortlaw.machine.fast.jit import compiled
from shortlaw.machine.fast.layout import INVALID, UNKNOWN, VALID, Op, Records
from shortlaw.machine.fast.leaves import prepare_family, range_state

_FIRST = int(Op.FAMILY)
_LOCATION, _SHAPE = Role.LOCATION.value, Role.SHAPE.value
_ARITY = np.array([len(family.arguments) for family in FAMILIES])
_HAS_LOCATION = np.array([any(a.role is Role.LOCATION for a in family.arguments) for family in FAMILIES])
_ARGUMENTS = np.array(
    [
        [
            (a.low, a.high, a.low_allowed, a.whole, a.role.value, "-?+".index(side) - 1)
            for a, side in zip(family.arguments_for(3), family.widens.ljust(3, "?"), strict=True)
        ]
        for family in FAMILIES
    ],
    dtype=float,
)


@compiled
def cover(nodes: Records, node: Any) -> None:
    """Prepares a family, some of whose arguments are ranges. It is valid only if every member is."""
    family, places = node.op - _FIRST, (node.a, node.b, node.c)
    state, power, reach = VALID, 1.0, 0.0
    for place in range(_ARITY[family]):
        argument, rule = nodes[places[place]], _ARGUMENTS[family, place]
        own = range_state(argument.value, argument.error, rule[0], rule[1], rule[2] > 0, rule[3] > 0)
        state = max(state, own, UNKNOWN if place and places[place] == places[place - 1] else VALID)
        if argument.is_range and rule[5]:
            reach = max(reach, 2 * argument.error)
        if argument.is_range and not rule[5] and rule[4] != _LOCATION:
            power = math.inf
        elif rule[4] == _SHAPE and not _HAS_LOCATION[family]:
            power = max(power, argument.value + argument.error)
    if state != VALID or (_ARITY[family] > 2 and node.a == node.c):
        node.state = INVALID if state == INVALID else UNKNOWN
        return
    _prepare_member(nodes, node, -1.0)
    state, narrowest, ends = node.state, node.log_constant, (node.low, node.high)
    _prepare_member(nodes, node, 1.0)
    if node.state != INVALID and (state != VALID or node.state != VALID):
        node.state = UNKNOWN
    node.cover = power * (abs(node.log_constant - narrowest) * (1 + 1e-9) + 1e-9)
    node.low_error += reach if node.low != ends[0] else 0.0
    node.high_error += reach if node.high != ends[1] else 0.0


@compiled
def _prepare_member(nodes: Records, node: Any, side: float) -> None:
    """The widest for side 1, and the narrowest for -1. The range of a centre stays a ball."""
    family, places = node.op - _FIRST, (node.a, node.b, node.c)
    for place in range(_ARITY[family]):
        argument, rule = nodes[places[place]], _ARGUMENTS[family, place]
        # A Number does not use these two fields, so they hold its ball meanwhile.
        argument.p, argument.q = argument.value, argument.error
        if argument.is_range and (rule[5] or rule[4] != _LOCATION):
            argument.value, argument.error = argument.value + side * rule[5] * argument.error, 0.0
    prepare_family(nodes, node)
    for place in range(_ARITY[family]):
        argument = nodes[places[place]]
        argument.value, argument.error = argument.p, argument.q
