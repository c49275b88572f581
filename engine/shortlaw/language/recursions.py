"""How the filters and `garch` move from row to row. Balls, compiled floats and arrays all run this code.

Each filter is the exact predictor of an ARMA(1, 1) series. It keeps a level, which it predicts, and the
variance of its error in that level, as a multiple of the noise's own. A season keeps a pair for each phase.
No update counts an old number twice, so the radius of a ball grows at most in proportion to the rows.
"""

from typing import Any

WALK, SMOOTH, SEASON, AR, MA, ARMA = range(6)
"""In the order of `primitives.FILTERS`."""
UNSET, STALE, FRESH = range(3)
"""A level is stale before its first observation and after a gap. A walk has none until then."""


def coefficients(kind: int, first: Any, second: Any) -> tuple[Any, Any, Any]:
    """From a filter's real arguments: its factors of the last value and error, and its first variance."""
    zero = 0 * first
    if kind <= SEASON:
        return zero + 1, zero if kind == WALK else first - 1, second * second
    carried, echoed = zero if kind == MA else first, first if kind == MA else second
    return carried, echoed, (carried + echoed) * (carried + echoed) / (1 - carried * carried)


def advance(
    factors: Any, slots: Any, levels: Any, variances: Any, status: Any, value: Any, is_seen: bool
) -> None:
    """For filters that are nested directly, outermost first. Each has two factors, and a slot for this row.

    Each hands its error inwards, if its level was fresh. One that gets nothing moves as it expected to.
    """
    for stage in range(len(slots)):
        slot, carried, echoed = slots[stage], factors[stage][0], factors[stage][1]
        level, was = levels[slot], status[slot]
        if is_seen:
            gain = 0 * echoed if was == UNSET else echoed / (1 + variances[slot])
            levels[slot], value = (carried + gain) * value - gain * level, value - level
            variances[slot], status[slot] = echoed * (echoed - gain), FRESH
            is_seen = was == FRESH
        elif was != UNSET:
            expected = carried * level
            for inner in range(stage + 1, len(slots)):
                expected = expected + (carried + echoed) * levels[slots[inner]]
            levels[slot], status[slot] = expected, STALE
            variances[slot] = carried * carried * variances[slot] + (carried + echoed) * (carried + echoed)


def next_variance(w: Any, a: Any, b: Any, variance: Any, value: Any, is_seen: bool) -> Any:
    return w + a * value * value + b * variance if is_seen else w + (a + b) * variance
