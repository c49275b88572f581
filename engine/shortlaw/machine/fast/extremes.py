"""Upper bounds for a family with an argument that floats cannot take, such as `exp(1000)` or `sin(pi)`.

Short programs are full of these, and nearly all of them lose. A milder argument stands in. The real law has
its mass further along in a known direction, so an interval is charged for all that lies behind it.
"""

import math

from shortlaw.machine.fast.declared import (
    ARITY,
    FIRST_FAMILY,
    HAS_LOCATION,
    LOCATION,
    RULES,
    SCALE,
    SHAPE,
)
from shortlaw.machine.fast.family_masses import prepare_family
from shortlaw.machine.fast.jit import compiled, linked
from shortlaw.machine.fast.layout import DOUBTFUL, DOWNWARDS, INWARDS, OUTWARDS, UNKNOWN, UPWARDS, Node, Nodes


@linked
def loosen(nodes: Nodes, node: Node) -> None:
    """Prepares the family again with a stand-in for its first extreme argument, if it has one."""
    family = node.op - FIRST_FAMILY
    places = node.a, node.b, node.c
    for place in range(ARITY[family]):
        argument, rule = nodes[places[place]], RULES[family, place]
        value, error = argument.value, argument.error
        stand_in, side = _stand_in(value, error, rule.low, rule.high, rule.whole, rule.role)
        if HAS_LOCATION[family] and rule.role == SHAPE and side < 0:
            # Below this, the errors in two tails near 1/2 swamp the mass between them.
            stand_in = max(stand_in, 1e-6)
        uses = 0
        for other in range(ARITY[family]):
            uses += places[other] == places[place]
        if side * rule.drift == 0 or uses > 1:
            continue
        argument.value, argument.error = stand_in, 0.0
        prepare_family(nodes, node)
        argument.value, argument.error = value, error
        node.state = DOUBTFUL if node.state < UNKNOWN else UNKNOWN
        if HAS_LOCATION[family] and rule.role != LOCATION:
            node.loose = INWARDS if side * rule.drift > 0 else OUTWARDS
        else:
            node.loose = DOWNWARDS if side * rule.drift > 0 else UPWARDS
        # An end of the support that is the stand-in says nothing about the real one.
        if node.low == stand_in:
            node.low_error = math.inf
        if node.high == stand_in:
            node.high_error = math.inf
        return


@compiled
def _stand_in(x: float, error: float, low: float, high: float, whole: bool, role: int) -> tuple[float, float]:
    """A mild value, and on which side of it the real one surely lies: 1, -1, or 0 if it is not extreme."""
    least_size = abs(x) if math.isinf(x) else abs(x) - error
    if role == LOCATION:
        return math.copysign(1e100, x), math.copysign(1.0, x) if least_size > 1e101 else 0.0
    if least_size > (1e14 if role == SHAPE else 1e159):
        return 1e9 if role == SHAPE else 1e158, 1.0
    nearest, is_tiny = (1e-100, x < 1e-139) if role == SCALE else (1e-9, role == SHAPE and x - low < 1e-10)
    if not whole and x + error - low < 1e-3 and (is_tiny or x - low < 4000 * error):
        return low + max(2 * (x + error - low), nearest), -1.0
    if high - x + error < 1e-3 and high - x < 4000 * error:
        return high - max(2 * (high - x + error), nearest), 1.0
    return x, 0.0
