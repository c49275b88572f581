"""The task that looks for the best order of the variables, given what each would cost with some parents.

In a fixed order each variable takes its cheapest set among those before it. So the search moves one variable
at a time to its best place, and now and then out of it.
"""

from dataclasses import dataclass
from itertools import accumulate
from random import Random

from shortlaw.search.joint.screening import Parents
from shortlaw.search.reports import Report

Choices = dict[int, list[tuple[float, Parents]]]
"""For each variable, cheapest first: a cost, and the variables that must come before it for that."""

_NO_CHOICE = 1e12
"""The bits of a variable that an order leaves no set of parents. Unlike infinity, it can be subtracted."""
_KICKS = 3
"""The most links that one attempt turns round."""
_SLACK_BITS, _LEAST_GAIN = 4.0, 0.5
"""An order that is worse by the slack is still walked on from. One must gain so many bits to be the best."""
_WORK_A_READER, _WORK_A_PLACE = 4.0, 0.15


@dataclass
class Arranged(Report):
    order: Parents = ()
    bits: float = 0.0


@dataclass(frozen=True)
class Arrange:
    choices: Choices
    order: Parents
    attempts: int
    seed: int

    def __str__(self) -> str:
        return f"ordering {len(self.order)} variables"

    def run(self, *_: object) -> Arranged:
        rng, orders = Random(self.seed), _Orders(self.choices, self.order)
        best = bits, _ = orders.bits(), self.order
        orders.settle(list(self.order))
        present = bits, tuple(orders.order)
        for attempt in range(self.attempts + 1):
            if attempt:
                orders.settle(orders.kick(rng))
            if (bits := orders.bits()) < best[0] - _LEAST_GAIN:
                best = bits, tuple(orders.order)
            if bits <= max(best[0] + _SLACK_BITS, present[0]):
                present = bits, tuple(orders.order)
            else:
                orders.take(present[1])
        return Arranged(work=orders.work, order=best[1], bits=best[0])


class _Orders:
    def __init__(self, choices: Choices, order: Parents) -> None:
        self._choices, self.work = choices, 0.0
        self._masks = {
            v: [(bits, sum(1 << p for p in own)) for bits, own in ways] for v, ways in choices.items()
        }
        self._read = {v: sorted({p for _, own in ways for p in own}) for v, ways in choices.items()}
        self._readers: dict[int, list[int]] = {variable: [] for variable in choices}
        for variable, parents in self._read.items():
            for parent in parents:
                self._readers[parent].append(variable)
        self.take(order)

    def take(self, order: Parents | list[int]) -> None:
        self.order, self._places = list(order), {variable: place for place, variable in enumerate(order)}
        self._before = dict(zip(order, accumulate((1 << one for one in order), initial=0), strict=False))
        self.work += 2 * _WORK_A_PLACE * len(order)

    def _cheapest(self, variable: int, allowed: int) -> tuple[float, int]:
        for way in self._masks[variable]:
            if way[1] & allowed == way[1]:
                return way
        return _NO_CHOICE, 0

    def bits(self) -> float:
        self.work += _WORK_A_READER * len(self.order) / 2
        return sum(self._cheapest(variable, self._before[variable])[0] for variable in self.order)

    def _move(self, variable: int, place: int) -> list[int]:
        """To just before what is now at this place. Returns those whose best place may have changed."""
        old, order = self._places[variable], self.order.copy()
        passed = set(order[min(old, place) : max(old, place)])
        order.insert(place, variable)
        del order[old + (place <= old)]
        self.take(order)
        touched = [one for one in (*self._readers[variable], *self._read[variable]) if one in passed]
        return [variable, *touched]

    def _best_place(self, variable: int) -> int | None:
        """None if it has none better than its own. Others lose nothing if it comes as early as it can."""
        bit, places, gains = 1 << variable, self._places, []
        for reader in self._readers[variable]:
            with_it, mask = self._cheapest(reader, self._before[reader] | bit)
            if mask & bit:
                without_it = self._cheapest(reader, self._before[reader] & ~bit)[0]
                gains.append((places[reader], without_it - with_it))
        self.work += _WORK_A_READER * (len(self._readers[variable]) + len(self._choices[variable]) / 2)

        def cost(bits: float, place: int) -> float:
            return bits + sum(gain for own, gain in gains if own < place)

        best, least = None, cost(self._cheapest(variable, self._before[variable])[0], places[variable]) - 1e-3
        for bits, parents in self._choices[variable]:
            if bits >= least:
                break
            if (own := cost(bits, place := max((places[one] + 1 for one in parents), default=0))) < least:
                best, least = place, own
        return best

    def settle(self, waiting: list[int]) -> None:
        queue = dict.fromkeys(reversed(waiting))
        while queue:
            variable, _ = queue.popitem()
            if (place := self._best_place(variable)) is not None:
                queue |= dict.fromkeys(self._move(variable, place)[1:])

    def kick(self, rng: Random) -> list[int]:
        """Turns round a few links that meet. Those that were moved are looked at last."""
        variable, moved, touched = rng.choice(self.order), [], []
        for _ in range(rng.randint(1, _KICKS)):
            mask = self._cheapest(variable, self._before[variable])[1]
            parents = [one for one in self._read[variable] if mask >> one & 1] or self._read[variable]
            if not parents:
                break
            other = rng.choice(parents)
            place = self._places[other]
            touched += self._move(variable, place + (place > self._places[variable]))
            moved.append(variable)
            variable = other
        return [*(one for one in touched if one not in moved), *moved]
