"""Hierarchical models as sets of terms, and the independence that they imply (Csiszár and Shields, 4)."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from shortlaw.information.scaling import Axes

Model = tuple[Axes, ...]
"""The generators: the terms that lie in no other, each with ascending axes, in lexical order."""


class Independence(NamedTuple):
    """The groups of variables are mutually independent, given the others named."""

    groups: tuple[Axes, ...]
    given: Axes


def generators(terms: Iterable[Iterable[int]]) -> Model:
    kept: list[set[int]] = []
    for term in sorted(map(set, terms), key=len, reverse=True):
        if term and not any(term <= larger for larger in kept):
            kept.append(term)
    return tuple(sorted(tuple(sorted(term)) for term in kept))


def axes_of(model: Model) -> Axes:
    return tuple(sorted({axis for term in model for axis in term}))


def all_terms(model: Iterable[Axes]) -> set[Axes]:
    """Every non-empty part of a generator (Remark 4.3)."""
    return {part for term in model for size in range(len(term)) for part in combinations(term, size + 1)}


def peeled(model: Model) -> tuple[list[tuple[Axes, Axes]], Model]:
    """Generators that meet all the others inside one of them, each with that overlap, and the core left.

    Given its overlap, such a generator is independent of the rest. A decomposable model leaves no core.
    """
    ears, core = [], list(model)
    while True:
        for term in core:
            others = [other for other in core if other != term]
            overlap = tuple(axis for axis in term if any(axis in other for other in others))
            if not overlap or any(set(overlap) <= set(other) for other in others):
                ears.append((term, overlap))
                core = others
                break
        else:
            return ears, tuple(core)


def independences(model: Iterable[Iterable[int]], variables: int) -> list[Independence]:
    """What the product form (4.4) implies. Every two variables that share no term are parted in one of these.

    Join the variables that share a term. Then a set that cuts the graph makes its pieces independent.
    """
    terms = generators(model)
    near = [{axis}.union(*(term for term in terms if axis in term)) for axis in range(variables)]

    def pieces(axes: set[int]) -> tuple[Axes, ...]:
        found, left = [], set(axes)
        while left:
            piece, edge = set[int](), {min(left)}
            while edge:
                piece |= edge
                edge = set().union(*(near[axis] for axis in edge)) & left - piece
            found.append(tuple(sorted(piece)))
            left -= piece
        return tuple(sorted(found, key=len))

    wholes = pieces(set(range(variables)))
    statements = [Independence(wholes, ())] if len(wholes) > 1 else []
    for whole in map(set, wholes):
        # The neighbours of a variable that border on one far piece are a least cut between the two.
        cuts = {
            tuple(sorted(other for other in near[axis] if near[other] & set(far)))
            for axis in whole
            for far in pieces(whole - near[axis])
        }
        for cut in sorted(cuts, key=lambda cut: (len(cut), cut)):
            statements.append(Independence(pieces(whole - set(cut)), cut))
    return statements
