"""Ways to nest the same mixture. Each has other weights, and some of those have shorter constants."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from shortlaw.fit.models import PER_PART, around, inner_law, layers, node
from shortlaw.fit.objective import BITS_A_NAT, SLOPED, Objective
from shortlaw.fit.options import WORK_A_LOOKUP, coarsened, weight_options
from shortlaw.language.primitives import MIX
from shortlaw.language.slots import PROBABILITY, Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

Tree = int | tuple["Tree", "Tree"]
"""A component's number, or the two sides of a mixture."""

_MOST_WAYS = 3
"""So many nestings at most go on to have their constants chosen."""
_LEAST_GAIN = 0.01
"""In bits, of a rotation."""
_BITS_A_SHARED_ARGUMENT = 5
"""About what is saved, for each of its arguments, by a map that two sides share."""


def nestings(objective: Objective, penalty: float, slack: float) -> list[Term]:
    """For a model at its optimum: the nesting that promises most, and those within `slack` bits of it."""
    model = objective.model
    if sum(layer.primitive is MIX for layer in layers(model)) < 2:
        return [model]
    free = objective.places(*SLOPED)
    covariance = objective.axes.covariance(objective.information(objective.start, free), free)
    if covariance is None:
        return [model]
    directions = {
        objective.parameters[place]: row for place, row in zip(free, np.eye(len(free)), strict=True)
    }
    uses = Counter(model.walk())

    @cache
    def ways(term: Term) -> list[Term]:
        if term.primitive is not MIX or term.args[0].value not in directions:
            return [
                term._replace(args=tuple(ways(arg)[0] if arg.type is Type.LAW else arg for arg in term.args))
            ]
        mixture = _Mixture(objective, covariance, penalty)

        def flattened(part: Term, weight: float, slope: Floats) -> Tree:
            # A mixture that stands elsewhere too must stay in one piece.
            if part.primitive is not MIX or part.args[0].value not in directions or uses[part] > uses[term]:
                return mixture.add(ways(part)[0], weight, slope)
            share, direction = part.args[0].value.value, directions[part.args[0].value]
            return (
                flattened(part.args[1], weight * share, slope + (1 - share) * direction),
                flattened(part.args[2], weight * (1 - share), slope - share * direction),
            )

        return list(map(mixture.law, mixture.best_trees(flattened(term, 1.0, np.zeros(len(free))), slack)))

    return ways(model)


class _Mixture:
    """Flat, with what is known of its weights. It prices each weight by the quadratic approximation."""

    def __init__(self, objective: Objective, covariance: Floats, penalty: float) -> None:
        self.meter, self.covariance, self.penalty = objective.meter, covariance, penalty
        self.laws: list[Term] = []
        self.weights: list[float] = []
        self.slopes: list[Floats] = []
        """Of each weight, along the fit's axes."""
        self.prices: dict[frozenset[frozenset[int]], float] = {}

    def add(self, law: Term, weight: float, log_slope: Floats) -> int:
        self.laws.append(law)
        self.weights.append(max(weight, 1e-300))
        self.slopes.append(weight * log_slope)
        return len(self.laws) - 1

    def best_trees(self, tree: Tree, slack: float) -> list[Tree]:
        """Rotates while that gains."""
        while True:
            near = sorted([tree, *_rotations(tree)], key=self._price)
            least = self._price(near[0])
            if not least < self._price(tree) - _LEAST_GAIN:
                return [near[0], *(one for one in near[1:_MOST_WAYS] if self._price(one) < least + slack)]
            tree = near[0]

    def law(self, tree: Tree) -> Term:
        if isinstance(tree, int):
            return self.laws[tree]
        first, second = (sum(self.weights[leaf] for leaf in sorted(_leaves(side))) for side in tree)
        return node(MIX, first / (first + second), *map(self.law, tree))

    def _price(self, tree: Tree) -> float:
        if isinstance(tree, int):
            return 0.0
        sides = frozenset(map(_leaves, tree))
        if sides not in self.prices:
            self.prices[sides] = self._joint_price(*sorted(map(sorted, sides)))
        self.meter.work += 1.0
        return self.prices[sides] + self._price(tree[0]) + self._price(tree[1])

    def _joint_price(self, one: list[int], other: list[int]) -> float:
        first, second = (sum(self.weights[leaf] for leaf in side) for side in (one, other))
        rise = sum(self.slopes[leaf] / first for leaf in one)
        slope = rise - sum(self.slopes[leaf] / second for leaf in other)
        variance = max(float(np.einsum("i,ij,j", slope, self.covariance, slope)), 1e-300)
        share = first / (first + second)
        self.meter.work += 4 * WORK_A_LOOKUP
        # It is no use to come closer than a third of a standard error. That is capped, in log odds.
        fine = share * (1 - share) * min(math.sqrt(variance) / 3, 0.3)
        prices = [
            self.penalty * bits
            + (math.log(value / (1 - value)) - math.log(first / second)) ** 2 / variance / 2 * BITS_A_NAT
            for bits, value, *_ in weight_options(PROBABILITY, *coarsened(share, fine))
            if 0 < value < 1
        ]
        # A map that both sides have is written once.
        law, partner = self.laws[one[0]], self.laws[other[0]]
        is_pair = len(one + other) == 2 and law.primitive in PER_PART and partner.primitive is law.primitive
        shares_map = is_pair and around(law, inner_law(partner)) == partner
        saving = _BITS_A_SHARED_ARGUMENT * len(law.args) if shares_map else 0
        return min(prices, default=1e6) - self.penalty * saving


@lru_cache(maxsize=4096)
def _leaves(tree: Tree) -> frozenset[int]:
    return frozenset([tree]) if isinstance(tree, int) else _leaves(tree[0]) | _leaves(tree[1])


def _rotations(tree: Tree) -> Iterator[Tree]:
    if isinstance(tree, int):
        return
    for inner, lone in (tree, tree[::-1]):
        if not isinstance(inner, int):
            yield from ((out, (lone, stays)) for out, stays in (inner, inner[::-1]))
        yield from ((other, lone) for other in _rotations(inner))
