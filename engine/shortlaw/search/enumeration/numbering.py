"""Lists whose items are made only when they are asked for, by their place."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple


class Numbering(NamedTuple):
    size: int
    at: Callable[[int], Any]
    """None where a place is empty."""

    @staticmethod
    def of(items: Sequence[Any]) -> "Numbering":
        return Numbering(len(items), items.__getitem__)

    @staticmethod
    def joined(parts: Iterable["Numbering"]) -> "Numbering":
        kept = [part for part in parts if part.size]
        starts = list(accumulate((part.size for part in kept), initial=0))

        def at(place: int) -> Any:
            owner = bisect_right(starts, place) - 1
            return kept[owner].at(place - starts[owner])

        return Numbering(starts[-1], at)

    def mapped(self, make: Callable[[Any], Any]) -> "Numbering":
        return Numbering(self.size, lambda place: None if (item := self.at(place)) is None else make(item))

    def before(self, tuples: "Numbering") -> "Numbering":
        """Each item, in front of each of those tuples."""

        def at(place: int) -> Any:
            first, rest = self.at(place // tuples.size), tuples.at(place % tuples.size)
            return None if first is None or rest is None else (first, *rest)

        return Numbering(self.size * tuples.size, at)
