"""The law for new data: a sum over structures, each with a normal law over its constants."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.fit.hosts import FAIR_COIN
from shortlaw.fit.models import all_canonical, coefficient, rewritten, value_of
from shortlaw.fit.rewriting import with_names
from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING, HOLE, MIX, literal, lookup
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import nearest
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.problem import is_yes_or_no

PAIRS = 16
"""Of draws, shared among the members by weight."""
_WIDE_ROWS, _WIDE_ROWS_IF_VARYING = 0.1, 0.001
"""The wide law weighs so many rows. It ignores the inputs, so more would bias a precise formula."""
_TYPICAL = (np.arange(7) + 0.5) / 7
"""The quantiles of an input that stand in for it where it is unknown."""
_DIGITS, _FORMULA_DIGITS = 6, 12
"""The constants of a formula may all but cancel."""


@dataclass(frozen=True, eq=False)
class Member:
    weight: float
    shape: Term
    """A program with holes. Any value will do, since a scale is `exp(?)` and a chance `sigmoid(?)`."""
    centre: Floats
    """For the holes, from left to right."""
    root: Floats
    """The constants are the centre plus each of these rows times a standard normal draw."""

    @staticmethod
    def certain(weight: float, program: Term) -> "Member":
        return Member(weight, program, np.zeros(0), np.zeros((0, 0)))

    @property
    def pairs(self) -> int:
        """Light members stand at their centres, and their differences stand for their uncertainty."""
        return int(PAIRS * self.weight) if self.root.any() else 0

    def draws(self, pairs: int | None = None) -> Floats:
        """By draw and hole. They are equally likely, and the same each time."""
        return np.asarray(
            self.centre + normal_points(self.pairs if pairs is None else pairs, len(self.root)) @ self.root
        )

    def model(self, values: Floats | None = None) -> Term:
        """With a coefficient in each hole."""
        left = iter((self.centre if values is None else values).tolist())
        return rewritten(self.shape, lambda term: coefficient(next(left)) if term.primitive is HOLE else None)

    def program(self, values: Floats | None = None) -> Term:
        digits = _FORMULA_DIGITS if varies(self.shape) else _DIGITS
        sizes = np.linalg.norm(self.root, axis=0)
        errors = np.abs((self.centre if values is None else values)[sizes > 0]) / sizes[sizes > 0]
        digits = min(max(digits, math.ceil(math.log10(errors.max(initial=1))) + 3), 17)

        def constant(term: Term) -> Term | None:
            has_hole = term.type is Type.NUMBER and any(part.primitive is HOLE for part in term.walk())
            value = value_of(term) if has_hole else None
            if value is None:
                return None
            # A chance that is all but 1 needs its digits after the nines.
            is_near_one = term.primitive.name == "sigmoid" and value > 0.5
            near = Fraction(f"{min(1 - value if is_near_one else value, 1e300):.{digits}g}")
            return literal(1 - near if is_near_one else near)

        return all_canonical(rewritten(self.model(values), constant))

    def programs(self, pairs: int | None = None) -> list[Term]:
        return list(map(self.program, self.draws(pairs)))


class InputSummary(NamedTuple):
    name: str
    labels: tuple[str, ...] | None
    typical: tuple[float, ...]
    """Equally likely values, which take the place of one that is unknown."""
    is_time: bool = False


@dataclass(frozen=True, eq=False)
class PredictiveLaw:
    members: tuple[Member, ...]
    """Their weights add up to 1. Where some are not defined the others share it, even those of weight 0."""
    wide: Term
    """A fixed law that gives every cell some mass."""
    wide_share: float
    resolution: Fraction
    labels: tuple[str, ...] | None
    inputs: tuple[InputSummary, ...]

    @staticmethod
    def of_programs(
        programs: Sequence[tuple[float, Term]], data: Observations, is_widened: bool = True
    ) -> "PredictiveLaw":
        return PredictiveLaw.of([Member.certain(*pair) for pair in programs], data, is_widened)

    @staticmethod
    def of(members: Sequence[Member], data: Observations, is_widened: bool = True) -> "PredictiveLaw":
        is_formula = not (data.labels or is_yes_or_no(data)) and any(varies(one.shape) for one in members)
        share = (_WIDE_ROWS_IF_VARYING if is_formula else _WIDE_ROWS) / (data.n + 1) * is_widened
        inputs = tuple(map(_summary, data.inputs))
        return PredictiveLaw(tuple(members), _wide(data), share, data.resolution, data.labels, inputs)

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The labels; or 0 and 1, where those stand for no and yes."""
        return self.labels or (("0", "1") if self.wide == FAIR_COIN else None)

    def programs(self, with_draws: bool = True) -> list[tuple[float, Term]]:
        """With their weights, the wide law last. Without draws, a member that varies stands at its centre."""
        return [*self._member_programs(with_draws), *[(self.wide_share, self.wide)] * (self.wide_share > 0)]

    def _member_programs(self, with_draws: bool) -> Iterator[tuple[float, Term]]:
        for member in (one for one in self.members if one.weight > 0):
            own = member.programs() if with_draws or not varies(member.shape) else [member.program()]
            yield from ((member.weight * (1 - self.wide_share) / len(own), program) for program in own)

    def program(self) -> Term:
        pairs = self.programs(with_draws=False)
        return mixture([(weight, with_names(one, numbers_too=False)) for weight, one in pairs])


def _wide(data: Observations) -> Term:
    """Its tails fall as a power, but it has a mean and a variance."""
    if data.labels or is_yes_or_no(data):
        return ANYTHING() if data.labels else FAIR_COIN
    shares = np.cumsum(np.array(data.counts, float)) / data.n
    low, middle, high = (data.cells[place] for place in np.searchsorted(shares, [0.02, 0.5, 0.98]).tolist())
    # With no spread to go by, a new value may differ by as much as the old ones are large.
    spread = max((high - low) // 3 if high > low else max(data.cells[-1] - data.cells[0], abs(middle)), 1)
    step = 10 ** max(len(str(spread)) - 2, 0)
    return lookup("student")(
        literal(4), *(literal(one // step * step * data.resolution) for one in (middle, spread))
    )


def _summary(given: Input) -> InputSummary:
    known = np.sort(given.places[given.places < len(given.values)])
    places = known[(_TYPICAL * len(known)).astype(np.int64)].tolist() if len(known) else []
    typical = tuple(float(np.nan_to_num(nearest(given.values[k]))) for k in places)
    return InputSummary(given.name, given.labels, typical, given.is_time)


def mixture(programs: Sequence[tuple[float, Term]]) -> Term:
    """Halved again and again, so that it is shallow."""
    if not (half := len(programs) // 2):
        return programs[0][1]
    sides = sorted((programs[:half], programs[half:]), key=lambda side: sum(weight for weight, _ in side))
    light, heavy = (sum(weight for weight, _ in side) for side in sides)
    return MIX(literal(Fraction(f"{light / (light + heavy):.{_DIGITS}g}")), *map(mixture, sides))


@cache
def normal_points(pairs: int, size: int) -> Floats:
    """Opposite pairs with the variances of a standard normal law; its covariances too, if enough."""
    if not (pairs and size):
        return np.zeros((1, size))
    rng = np.random.default_rng(0)
    sizes = [NormalDist().inv_cdf(0.5 + (k + 0.5) / pairs / 2) for k in range(pairs)]
    points = np.array([rng.permutation(sizes) * rng.choice([-1, 1], pairs) for _ in range(size)]).T
    if pairs >= size:
        points = np.linalg.qr(points)[0]
    points /= np.sqrt(np.mean(points**2, axis=0))
    return np.vstack([points, -points])
