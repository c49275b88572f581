"""A model at maximum likelihood, and what the search asks about it."""

from dataclasses import dataclass
from functools import cached_property

from shortlaw.fit.models import LARGEST, SMALLEST, Kind, Parameter, layers, parameters, value_of
from shortlaw.fit.trials import shape_length
from shortlaw.language.needs import varies
from shortlaw.language.primitives import MIX, TILT
from shortlaw.language.terms import Role, Term
from shortlaw.search.pickling import PickledOnce
from shortlaw.search.responsibility import Responsibility
from shortlaw.search.structures import structure

LEAST_PROGRESS = 0.5
"""In bits. A fit that gains less on an earlier one of its structure is the same fit again."""
_USUAL_SHAPES = 0.05, 1e4
"""A shape beyond these is at its limit."""
_MOST_PLAIN_SLICES = 4
"""A tilt with more can pass for a mixture."""
_EMPTY_SLICE, _FLAT_TILT = 0.02, 0.99
"""Ratios of a tilt's least weight to its greatest."""
_BITS_A_CONSTANT, _BITS_A_SIZE = 10, 20
"""A rough price, and the width of a class of lengths. Fits in one class count as equally large."""

Key = tuple[str, int]


def key_of(model: Term) -> Key:
    """Its structure, and how many parameters it has."""
    return structure(model), len(parameters(model))


@dataclass(frozen=True)
class Fit(PickledOnce):
    model: Term
    data_bits: float
    total: float
    """The penalised score of its shortest program: an estimate, until that is known."""
    responsibilities: tuple[Responsibility, ...]
    """One for each layer."""
    is_shortened: bool = False

    @cached_property
    def size(self) -> int:
        """It grows by about one with each term of a formula, and by two with each component."""
        return (shape_length(self.model) + _BITS_A_CONSTANT * len(self.parameters)) // _BITS_A_SIZE

    @cached_property
    def varies(self) -> bool:
        return varies(self.model)

    @cached_property
    def is_dead_end(self) -> bool:
        """Whether a wrapper does nothing, or a tilt has an empty slice and so is a mixture in disguise."""
        tilts = (term.args[1:] for term in self.model.walk() if term.primitive is TILT)
        tables = ([value_of(arg) or 0.0 for arg in weights] for weights in tilts)
        draws = (term.args[0] for term in self.model.walk() if term.primitive in (LARGEST, SMALLEST))
        is_flat_or_holed = (not _EMPTY_SLICE * max(one) < min(one) < _FLAT_TILT * max(one) for one in tables)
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
    def length_uncertainty(self) -> float:
        """By how many bits a longer search for its constants may well undercut the total.

        A whole number leaves some doubt for good. Each other constant does so until the fit is shortened.
        """
        wholes = 4.0 * any(parameter.kind is Kind.WHOLE for parameter in self.parameters)
        return wholes + (0.0 if self.is_shortened else min(2.0 + 1.5 * len(self.parameters), 12.0))

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters(self.model)

    @cached_property
    def key(self) -> Key:
        return key_of(self.model)
