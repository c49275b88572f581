"""A model at maximum likelihood, and what the lane asks about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from shortlaw.language.primitives import HOLE, MIX, TILT, TRUNCATE
from shortlaw.language.terms import Role, Term
from shortlaw.search.guided.lifting import value_of
from shortlaw.search.guided.models import LARGEST, SMALLEST, Kind, Parameter, layers, parameters, with_terms
from shortlaw.search.guided.territories import Territory
from shortlaw.search.structures import structure

_USUAL_SHAPES = 0.05, 1e4
_MOST_PLAIN_SLICES = 4
_NEARLY = 0.04

Key = tuple[str, int]


def key_of(model: Term) -> Key:
    """Its structure, and how many parameters it has."""
    return structure(model), len(parameters(model))


class Holding(NamedTuple):
    layer: Term
    key: Key
    territory: Territory


@dataclass(frozen=True)
class Fitted:
    model: Term
    data_bits: float
    total: float
    """The penalised score of its shortest program: an estimate, until that is known."""
    cost: int
    """The steps that one evaluation takes."""
    misfit: float
    """Roughly, the data bits that a better law could still save."""
    territories: tuple[Territory, ...]
    """One for each layer."""
    bias: float
    """What the total allows for the errors that estimates share, such as the sketch's own."""
    shortest: float | None = None
    """The score itself, if the constants have been shortened."""

    @cached_property
    def size(self) -> int:
        """Its components, where a cut, an extreme, and every two weights of a table count as another."""
        weights = sum(parameter.kind is Kind.WEIGHT for parameter in self.parameters)
        joints = sum(term.primitive in (MIX, TRUNCATE, LARGEST, SMALLEST) for term in layers(self.model))
        return 1 + joints + (weights + 1) // 2

    @cached_property
    def is_dead_end(self) -> bool:
        """Whether a wrapper does nothing, or a tilt has an empty slice and so is a mixture in disguise."""
        tilts = (term.args[1:] for term in self.model.walk() if term.primitive is TILT)
        tables = ([value_of(arg) or 0.0 for arg in weights] for weights in tilts)
        draws = (term.args[0] for term in self.model.walk() if term.primitive in (LARGEST, SMALLEST))
        is_flat_or_holed = (not 0.02 * max(one) < min(one) < 0.99 * max(one) for one in tables)
        return any(is_flat_or_holed) or 1 in map(value_of, draws)

    @cached_property
    def is_patch(self) -> bool:
        """Whether it bends one law to look like several: by many slices, or by a shape at its limit."""
        low, high = _USUAL_SHAPES
        shapes = (p for p in self.parameters if p.argument.role is Role.SHAPE and p.kind is Kind.SMOOTH)
        tilts = [layer for layer in layers(self.model) if layer.primitive is TILT]
        return any(not low < shape.value < high for shape in shapes) or any(
            len(tilt.args) - 1 > _MOST_PLAIN_SLICES or tilt.args[0].primitive is MIX for tilt in tilts
        )

    @cached_property
    def doubt(self) -> float:
        """By how many bits lucky constants may well undercut the total."""
        wholes = 4.0 * any(parameter.kind is Kind.WHOLE for parameter in self.parameters)
        fresh = sum(not p.luck and p.kind is not Kind.WEIGHT for p in self.parameters)
        return wholes + (min(1 + 2.5 * fresh, 11.0) if self.shortest is None else 0.0)

    @cached_property
    def holdings(self) -> list[Holding]:
        """The layers that another model might take over."""
        return [
            Holding(layer, key_of(layer), territory)
            for layer, territory in zip(layers(self.model), self.territories, strict=True)
            if all(term.primitive is not MIX for term in layer.walk())
        ]

    def with_luck_of(self, other: "Fitted") -> "Fitted":
        """A better estimate: a parameter that is nearly one of the other's may well get the same constant."""
        if self.shortest is not None:
            return self
        lucky = {
            own: replace(own, luck=theirs.luck)
            for own in self.parameters
            for theirs in other.parameters
            if not own.luck
            and own.argument == theirs.argument
            and abs(own.value - theirs.value) < _NEARLY * (own.unit or abs(own.value))
        }
        luck = sum(one.luck for one in lucky.values()) + other.bias - self.bias
        if not luck:
            return self
        model = with_terms(self.model, {old: Term(HOLE, (), new) for old, new in lucky.items()})
        return replace(self, model=model, total=self.total - luck, bias=other.bias)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters(self.model)

    @cached_property
    def key(self) -> Key:
        return key_of(self.model)
