"""From a fitted model to the constants that make program bits plus data bits least."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.models import MULTIPLY, Kind, Parameter, is_coefficient, is_relative, rewritten
from shortlaw.fit.objective import BITS_A_NAT, SLOPED, Objective, Optimum
from shortlaw.fit.optimiser import climb, held_at, scan
from shortlaw.fit.options import (
    WORK_A_LOOKUP,
    Option,
    coarsened,
    factor_options,
    options,
    shared_options,
    weight_options,
)
from shortlaw.fit.sums import Sum, as_sum, sums
from shortlaw.fit.work import WORK_A_CALL
from shortlaw.language.codec import length
from shortlaw.language.primitives import DIVIDE, HOLE, MIX, WEIGHTED, literal
from shortlaw.language.slots import COUNT, OPERAND, REAL, Slot
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

_BRANCHES, _MOST_BRANCHES = 2, 10
"""So many outcomes are followed to the end: as a rule, and in a thorough search."""
_BEAM = 16
"""So many partial choices of the smooth constants are kept."""
_CLOSE_BITS = 3.0
"""An outcome within so many bits of the best is followed too."""
_WIDE_WORK = 0.3e6
"""After this much, no further branch is followed."""
_SIDES = -2.0, -1.0, 1.0, 2.0
"""In standard errors."""
_REACH = 20
"""In precisions. Each trial of a coefficient runs all rows, and one further off has no chance."""
_SCAN_RADIUS = 0.05
"""In large steps, for a last scan of the edges on the finer data."""
_MOST_EXTRA_BITS = 4
"""A constant that is chosen again may grow by so many bits."""
_BASE_SIDES = 0, -0.15, 0.15, -0.4, 0.4
"""In large steps, from the fitted base of an edge."""
_WHOLE_FACTORS = 0.4, 0.7, 1.3, 1.7, 2.4
"""A thorough search also tries a whole argument at these multiples of its fitted value."""
_LEAST_PENALTY = 1 / 64
"""Without some price on length, there would be no reason to stop adding digits."""


def rising_penalties(penalty: float) -> Iterator[float]:
    """While a program comes out longer than is allowed, its bits are made dearer."""
    for _ in range(4):
        yield penalty
        penalty = max(4 * penalty, 0.25)


def whole_weights(weights: Floats) -> list[list[int]]:
    """Whole numbers in about these ratios, from the coarsest up to a least weight of 10,000."""
    finest = min(1e4 * weights.max() / weights[weights > 0].min(), 1e12)
    tops = np.unique(np.rint(np.geomspace(1, finest, 60)))
    return [
        np.maximum(np.rint(weights / weights.max() * top), weights > 0).astype(int).tolist() for top in tops
    ]


def whole_option(value: int) -> Option:
    return Option(length(literal(value), COUNT), float(value), Fraction(value))


def _is_product(term: Term) -> bool:
    """Of a coefficient and the rest."""
    return term.primitive is MULTIPLY and is_coefficient(term.args[0])


class _Outcome(NamedTuple):
    total: float
    best: Optimum
    chosen: dict[int, Option]


@dataclass
class Shortener:
    objective: Objective
    fine: Objective
    """The same model on more cells."""
    penalty: float
    best: Optimum
    chosen: dict[int, Option] = field(default_factory=dict)
    is_thorough: bool = False
    """Whether to follow up more whole numbers and thresholds, for the luck that they may bring the rest."""
    is_linear: bool = False
    """Whether the sums that can be `linear` will be."""

    def __post_init__(self) -> None:
        self.penalty = max(self.penalty, _LEAST_PENALTY)
        nodes = list(self.objective.model.walk())
        self._weights = {term.args[0].value for term in nodes if term.primitive is MIX}
        uses = Counter(
            arg.value for term in dict.fromkeys(nodes) for arg in term.args if arg.primitive is HOLE
        )
        self._factors = {
            term.args[0].value for term in nodes if _is_product(term) and uses[term.args[0].value] == 1
        }
        found = list(sums(self.objective.model)) if self.is_linear else []
        self._shared = {factor.value for one in found for _, factor, _ in one.terms}
        self._starts = {one.start.value for one in found if one.start.primitive is HOLE}
        self._bases = {self._place(x.args[0]): self._place(x.args[1]) for x in nodes if is_relative(x)}
        self._information = self.objective.information(self.best.values, self._free())
        self._fines = self._precisions()

    def estimate(self) -> float:
        """What the constants should cost, with the data bits that they lose, by a greedy choice of each."""
        objective, values = self.objective, self.best.values
        cost, n = 0.0, objective.data.n
        for place in objective.places(Kind.PINNED, Kind.EDGE, Kind.WHOLE):
            # Each gap between observations that an edge gives away loses about a bit.
            # The others lose next to nothing within their `gap`, which for an atom is half a cell.
            gap = float(self._fines[place]) * (2 if objective.kinds[place] is Kind.PINNED else 20)
            power = 1 if objective.kinds[place] is Kind.EDGE else 8
            near = self._options(place, values[place])
            cost += min(
                (self.penalty * x.bits + min(abs(x.value - values[place]) / gap, 1e9) ** power for x in near),
                default=math.inf,
            )
        weights = objective.places(Kind.WEIGHT)
        cost += self.penalty * len(weights) * whole_option(round(math.sqrt(n) / 4) + 1).bits
        return cost + min(self._beam(self._information, 1, weights)[0], default=math.inf)

    def run(self) -> tuple[Term, float] | None:
        """The program and its data bits. Jagged parameters go first, and the smooth ones adapt to them."""
        for place in self.objective.places(Kind.EDGE, Kind.THRESHOLD):
            self.best = scan(self.fine, self.fine.at(self.best.values), place, _SCAN_RADIUS)
        for place in self.objective.places(Kind.PINNED, Kind.EDGE):
            if place not in self._bases:
                self._choose(self.fine, place)
        outcomes, stop = [_Outcome(0.0, self.best, self.chosen)], self.objective.meter.work + _WIDE_WORK
        for place in [*self.objective.places(Kind.WHOLE, Kind.THRESHOLD), *self._bases.values()]:
            _, self.best, self.chosen = outcomes[0]
            self.is_thorough &= self.objective.meter.work < stop
            outcomes = self._refits(place)
        # A close second may leave luckier values for the rest.
        close = [one for one in outcomes if one.total <= outcomes[0].total + self._close_bits]
        close = close[: _MOST_BRANCHES if self._is_wide else _BRANCHES]
        finished: list[tuple[tuple[Term, float], Optimum, dict[int, Option]]] = []
        for outcome in close:
            if not (finished and self.objective.meter.work > stop) and (found := self._finish(outcome)):
                finished.append((found, self.best, self.chosen))
        if not finished:
            return None
        found, self.best, self.chosen = min(
            finished, key=lambda pair: self.penalty * length(pair[0][0]) + pair[0][1]
        )
        return found

    @property
    def _close_bits(self) -> float:
        return _CLOSE_BITS * (1 + self._is_wide)

    @property
    def _is_wide(self) -> bool:
        """A thorough search is too slow where every parameter of a tilted law is a threshold."""
        return self.is_thorough and len(self.objective.places(Kind.THRESHOLD)) < 2

    def _finish(self, outcome: _Outcome) -> tuple[Term, float] | None:
        self.best, self.chosen = outcome.best, dict(outcome.chosen)
        for term in dict.fromkeys(self.objective.model.walk()):
            if term.primitive in WEIGHTED:
                self._choose_weights(term)
        if self.chosen:
            self.best = climb(self.objective, self.best.values, self._free(), 6)
        if self.best.bits == math.inf or not self._choose_smooth():
            return None
        for _ in range(2):
            if not sum(self._improve(place) for place in range(len(self.best.values))):
                break
        if len(self.chosen) < len(self.best.values):
            return None
        return rewritten(self.objective.model, self._spelled), self.fine.at(self.best.values).bits

    def _place(self, hole: Term) -> int:
        return self.objective.parameters.index(hole.value)

    def _spelled(self, term: Term) -> Term | None:
        if self.is_linear and (found := as_sum(term)):
            terms = [(sign, factor, rewritten(rest, self._spelled)) for sign, factor, rest in found.terms]
            factors = [Fraction(self.chosen[self._place(factor)].spelling) for _, factor, _ in terms]
            return Sum(terms, rewritten(found.start, self._spelled)).linear(factors)
        if _is_product(term) and (option := self.chosen[self._place(term.args[0])]).is_complement:
            return DIVIDE(rewritten(term.args[1], self._spelled), option.term(OPERAND))
        hole = term.args[0] if term.primitive is MIX or is_relative(term) else term
        if hole.primitive is not HOLE:
            return None
        option = self.chosen[self._place(hole)]
        constant = option.term(self._slot(hole.value))
        sides = [rewritten(side, self._spelled) for side in term.args[1:] if term.primitive is MIX]
        return MIX(constant, *(sides[::-1] if option.is_complement else sides)) if sides else constant

    def _slot(self, parameter: Parameter) -> Slot:
        return REAL if parameter in self._starts else parameter.argument.slot

    def _free(self) -> list[int]:
        return [place for place in self.objective.places(*SLOPED) if place not in self.chosen]

    def _precisions(self) -> Floats:
        """For each parameter, a distance so small that it costs next to nothing.

        That is a third of a standard error, or a tenth of this for a threshold. For an edge it is a twentieth
        of the gap between observations, and for an atom a quarter of its cell.
        """
        objective, sloped = self.objective, self._free()
        slopes = np.abs(objective.axes.slopes(self.best.values))
        fines = slopes * 0.05 / objective.data.n
        priors = objective.axes.records["prior"][sloped] + 1e-200
        fines[sloped] = slopes[sloped] / np.sqrt(np.diag(self._information) + priors) / 3
        fines[objective.places(Kind.THRESHOLD)] /= 10
        fines[objective.places(Kind.PINNED)] = slopes[objective.places(Kind.PINNED)] / 4
        fines[objective.places(Kind.WHOLE)] = 0.5
        return np.asarray(fines)

    def _options(self, place: int, target: float) -> Sequence[Option]:
        parameter = self.objective.parameters[place]
        slot, fine = self._slot(parameter), float(self._fines[place])
        is_smooth = self.objective.kinds[place] in (Kind.SMOOTH, Kind.COEFFICIENT)
        self.objective.meter.work += WORK_A_LOOKUP * (1 if is_smooth else 4)
        if is_smooth:
            target, fine = coarsened(float(target), fine)
        if parameter in self._shared:
            return shared_options(target, fine)
        if parameter in self._weights:
            return weight_options(slot, target, fine)
        if parameter in self._factors:
            return factor_options(target, fine)
        if parameter.kind is Kind.WEIGHT:
            return [whole_option(value) for value in range(max(round(target) - 1, 0), round(target) + 2)]
        if place in self._bases:
            base = float(self.best.values[self._bases[place]])
            return [one._replace(value=one.value + base) for one in options(slot, target - base, fine)]
        return options(slot, target, fine, parameter.kind is Kind.WHOLE)

    def _take(self, objective: Objective, choices: list[dict[int, Option]]) -> None:
        """Adopts the best of some ways to set some parameters, by the true likelihood."""
        rows, lengths = np.tile(self.best.values, (len(choices), 1)), np.zeros(len(choices))
        for row, choice in enumerate(choices):
            rows[row, list(choice)] = [option.value for option in choice.values()]
            lengths[row] = sum(option.bits for option in choice.values())
        if choices:
            bits = objective.bits(rows)
            pick = int(np.argmin(self.penalty * lengths + bits))
            self.best = Optimum(rows[pick], float(bits[pick]))
            self.chosen.update(choices[pick])

    def _choose(self, objective: Objective, place: int) -> None:
        current = [self.chosen[place]] if place in self.chosen else []
        longest = current[0].bits + _MOST_EXTRA_BITS if current else math.inf
        near = list(self._options(place, self.best.values[place]))
        if current:
            # The options around a chosen constant stop at that constant, so look a little to each side.
            for side in (-4, 4):
                near += self._options(place, self.best.values[place] + side * self._fines[place])
        near = list(dict.fromkeys(current + [option for option in near if option.bits <= longest]))
        if current and objective.kinds[place] is Kind.COEFFICIENT and not objective.has_moving_ends:
            near = [one for one in near if abs(one.value - current[0].value) < _REACH * self._fines[place]]
        self._take(objective, [{place: option} for option in near])

    def _improve(self, place: int) -> bool:
        before, kind = self.chosen.get(place), self.objective.kinds[place]
        if kind not in (Kind.PINNED, Kind.EDGE, Kind.THRESHOLD) and place not in self._bases.values():
            self._choose(self.objective, place)
        return self.chosen.get(place) != before

    def _refits(self, place: int) -> list[_Outcome]:
        """For each constant that this parameter might take, the fit of the rest. The best come first."""
        start, before = self.objective.at(self.best.values), self.chosen
        floor, outcomes = self.fine.at(start.values).bits, [_Outcome(math.inf, self.best, before)]
        # What a base is worth depends on the constant that it leaves for its edge, so more bases are tried.
        sides = _BASE_SIDES if place in self._bases.values() else (0,)
        unit = self.objective.parameters[place].unit
        targets = [start.values[place] + side * unit for side in sides]
        if self.is_thorough and self.objective.parameters[place].argument.whole:
            targets += [max(start.values[place] * factor, 1.5) for factor in _WHOLE_FACTORS]
        near = (one for target in targets for one in self._options(place, target))
        for option in sorted(set(near), key=lambda one: one[:2]):
            if self.penalty * option.bits + floor < min(one.total for one in outcomes) + self._close_bits:
                self.chosen = {**before, place: option}
                self.best = held_at(self.objective, start, place, option.value, self._free())
                for edge in (edge for edge, base in self._bases.items() if base == place):
                    self._choose(self.fine, edge)
                bits = sum(one.bits for other, one in self.chosen.items() if other not in before)
                total = self.penalty * bits + self.fine.at(self.best.values).bits
                outcomes.append(_Outcome(total, self.best, self.chosen))
        return sorted(outcomes, key=lambda outcome: outcome.total)

    def _choose_weights(self, term: Term) -> None:
        holes = (arg for arg in term.args if arg.primitive is HOLE)
        places = [self._place(hole) for hole in holes if hole.value.kind is Kind.WEIGHT]
        ladder = whole_weights(self.best.values[places]) if places else []
        # n observations fix a share to about 1 / sqrt(n), so far finer weights cannot pay.
        ladder = [row for row in ladder if max(row) <= 30 * math.sqrt(self.objective.data.n)]
        self._take(self.objective, [dict(zip(places, map(whole_option, row), strict=True)) for row in ladder])

    def _choose_smooth(self) -> bool:
        """Where the parabola misleads, as in a curved valley, the constants are fixed one by one."""
        while free := self._free():
            start, before = self.best, dict(self.chosen)
            costs, choices = self._beam(self.objective.information(start.values, free), _BEAM)
            if not choices:
                return False
            self._take(self.objective, choices)
            bits = sum(self.chosen[place].bits for place in free)
            if self.best.bits + self.penalty * bits < start.bits + costs[0] + _CLOSE_BITS or len(free) == 1:
                break
            place = next(iter(choices[0]))
            near = self._options(place, start.values[place])
            tries = sorted({choices[0][place], *near[-3:]}, key=lambda one: one[:2])
            refits = {one: held_at(self.objective, start, place, one.value, free) for one in tries}
            option = min(refits, key=lambda one: self.penalty * one.bits + refits[one].bits)
            self.best, self.chosen = refits[option], before | {place: option}
        return True

    def _beam(
        self, information: Floats, width: int, skipped: Container[int] = ()
    ) -> tuple[list[float], list[dict[int, Option]]]:
        """A search on the quadratic approximation. Each choice moves the best values of the rest."""
        free, objective, axes = self._free(), self.objective, self.objective.axes
        covariance = axes.covariance(information, free)
        if covariance is None:
            return [], []
        costs, points = np.zeros(1), axes.point(self.best.values)[None]
        choices: list[dict[int, Option]] = [{}]
        # The loosest parameter goes first: it has the cheapest constants to choose from.
        looseness = np.diag(covariance) / axes.sizes(self.best.values)[free] ** 2
        for index in np.argsort(-looseness, kind="stable"):
            place, variance = free[index], max(covariance[index, index], 1e-300)
            if place in skipped:
                continue
            self.objective.meter.work += WORK_A_CALL
            targets = enumerate(axes.values(points)[:, place].tolist())
            pairs = [(row, option) for row, target in targets for option in self._options(place, target)]
            if width > 1 and objective.kinds[place] is Kind.COEFFICIENT:
                # One that is as short but further off may bring another parameter onto a short constant.
                sides = (points[0, place] + side * math.sqrt(variance) for side in _SIDES)
                further = [(0, one) for x in sides for one in self._options(place, x)]
                pairs = list(dict.fromkeys(pairs + further))
            rows, values = [row for row, _ in pairs], np.tile(self.best.values, (len(pairs), 1))
            values[:, place] = [option.value for _, option in pairs]
            gaps = axes.point(values)[:, place] - points[rows, place]
            lengths = np.array([option.bits for _, option in pairs])
            costs = costs[rows] + self.penalty * lengths + gaps * gaps / variance / 2 * BITS_A_NAT
            kept = [pick for pick in np.argsort(costs, kind="stable")[:width] if math.isfinite(costs[pick])]
            if not kept:
                return [], []
            choices = [{**choices[rows[pick]], place: pairs[pick][1]} for pick in kept]
            costs, points, pull = costs[kept], points[rows][kept], covariance[index] / variance
            points[:, free] += np.outer(gaps[kept], pull)
            covariance = covariance - np.outer(pull, covariance[index])
        return costs.tolist(), choices
