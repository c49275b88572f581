"""Observations that are only known to be at least their value."""

from collections.abc import Callable
from dataclasses import replace

from shortlaw.data.messages import Locate
from shortlaw.data.observations import Observations
from shortlaw.errors import DataError

_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
}


def parse_flag(text: str, locate: Locate) -> bool:
    flag = _FLAGS.get(text.strip().lower().replace(",", "."))
    if flag is None:
        raise DataError(
            f"{locate({text})}, but must say whether the value is censored: "
            "1 or true if it is, and 0 or false if it is not."
        )
    return flag


def with_censoring(observe: Callable[[int], Observations]) -> Observations:
    """`observe(k)` reads the data with each censored row counted k times.

    Both readings see the same distinct values, so they agree on the resolution and on every cell.
    """
    once, twice = observe(1), observe(2)
    if once.labels is not None:
        raise DataError("Labels have no order, so they cannot be censored.")
    censored = tuple(more - count for count, more in zip(once.counts, twice.counts, strict=True))
    return replace(once, censored=censored if any(censored) else None)
