"""A model whose main arguments are set by scores: Numbers of any size, to which terms can be added."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.models import (
    Kind,
    coefficient,
    lone_argument,
    moves_an_end,
    parts,
    rewritten,
    substitute,
    value_of,
    with_arg,
)
from shortlaw.fit.objective import Objective
from shortlaw.fit.rows import RowSample
from shortlaw.fit.work import Meter
from shortlaw.language.families import Family
from shortlaw.language.needs import remembers, varies
from shortlaw.language.primitives import (
    CATEGORICAL,
    DIVIDE,
    HOLE,
    INPUT,
    SHIFT,
    SOFTMAX,
    STRETCH,
    SUBTRACT,
    input_at,
    literal,
    lookup,
)
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats

EXP_OF_NUMBER, LOG, SIGMOID, BERNOULLI = map(lookup, ("exp", "log", "sigmoid", "bernoulli"))
FAIR_COIN = BERNOULLI(literal(Fraction(1, 2)))


class Host(NamedTuple):
    model: Term
    """It reads score k as the k-th input after those of the data."""
    scores: tuple[Term, ...]
    """With these, it is the model that it was made from."""
    first: int
    """How many inputs the data has."""

    @property
    def is_over_labels(self) -> bool:
        return self.model.primitive in (SOFTMAX, BERNOULLI)

    @property
    def is_exponential(self) -> bool:
        """Whether the observations may grow exponentially with the score."""
        return not self.is_over_labels and any(
            term.primitive.spelling in ("exp", "sigmoid") for term in self.model.walk()
        )

    def filled(self) -> Term:
        def change(term: Term) -> Term | None:
            is_score = term.primitive is INPUT and term.value >= self.first
            return self.scores[term.value - self.first] if is_score else None

        return rewritten(self.model, change)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredRows(RowSample):
    """Rows on which a host can run. Each counts for itself alone, however many more it stands for."""

    scores: Floats

    @staticmethod
    def of_sample(rows: RowSample, count: int) -> "ScoredRows":
        own = {field.name: getattr(rows, field.name) for field in fields(RowSample)}
        own["counts"] = rows.counts / rows.stands_for
        return ScoredRows(**own, scores=np.zeros((count, len(rows.x))))

    def input(self, place: int) -> Floats:
        first = self.arrays.inputs.shape[1]
        return super().input(place) if place < first else np.array(self.scores[place - first])


def host_of(model: Term, rows: RowSample, meter: Meter) -> Host | None:
    """The score moves the part that explains most observations. None if no smooth argument does."""
    if remembers(model):  # A score would move the later rows too.
        return None
    first = rows.arrays.inputs.shape[1]
    if model.primitive in (SOFTMAX, CATEGORICAL):
        scores = (
            model.args if model.primitive is SOFTMAX else [_score(arg, EXP_OF_NUMBER) for arg in model.args]
        )
        if not all(np.isfinite(values_of(score, rows)).all() for score in scores):
            return None
        starts = tuple(map(_start, scores))
        return Host(SOFTMAX(*map(input_at, range(first, first + len(starts)))), starts, first)
    objective = Objective(model, rows, meter)
    shares = objective.point(objective.start).shares @ objective.counts
    laws = sorted(parts(model), key=lambda part: -shares[objective.holds(part)].sum())
    for law, place in (found for part in laws for found in _movers(part, rows)):
        host = _with_score(Host(model, (), first), law, place)
        if not moves_an_end(host.model):
            return host
    return None


def with_spread(host: Host) -> Host | None:
    """With a second score, for the scale beside a location."""
    for law in (term for term in host.model.walk() if lone_argument(term, Role.LOCATION) is not None):
        place = lone_argument(law, Role.SCALE)
        if place is not None and _is_free(law.args[place]) and len(host.scores) == 1 and varies(host.model):
            return _with_score(host, law, place)
    return None


def _movers(part: Term, rows: RowSample) -> Iterator[tuple[Term, int]]:
    """The arguments that move a part's draws, outermost first."""
    for law in part.walk():
        if law.primitive in (SHIFT, STRETCH) and varies(law.args[0]):
            if law.primitive is SHIFT or (values_of(law.args[0], rows) > 0).all():
                yield law, 0
        elif isinstance(law.primitive, Family):
            roles = [argument.role for argument in law.primitive.arguments]
            preferred = Role.LOCATION, Role.SCALE, Role.PROBABILITY
            main = next((roles.index(role) for role in preferred if role in roles), 0)
            if _is_free(law.args[main]) and not law.primitive.arguments[main].whole:
                yield law, main


def _is_free(arg: Term) -> bool:
    return varies(arg) or (arg.primitive is HOLE and arg.value.kind in (Kind.SMOOTH, Kind.COEFFICIENT))


def _with_score(host: Host, law: Term, place: int) -> Host:
    arg, argument = law.args[place], law.primitive.arguments[place]
    is_positive = argument.low > -math.inf or law.primitive is STRETCH
    read, score = input_at(host.first + len(host.scores)), arg
    if argument.high == 1 or is_positive:
        link = SIGMOID if argument.high == 1 else EXP_OF_NUMBER
        read, score = link(read), _score(arg, link)
    # A parameter that stands in several laws moves in all. A bare input may stand for other things too.
    old, new = (arg, read) if arg.primitive is HOLE else (law, with_arg(law, place, read))
    return Host(substitute(host.model, old, new), (*host.scores, _start(score)), host.first)


def _start(score: Term) -> Term:
    return score if varies(score) else coefficient(value_of(score) or 0.0)


def _score(value: Term, link: object) -> Term:
    if value.primitive is link:
        return value.args[0]
    return LOG(DIVIDE(value, SUBTRACT(literal(1), value)) if link is SIGMOID else value)
