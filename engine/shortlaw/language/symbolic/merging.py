"""Adds up the pieces of a law where they overlap."""

from dataclasses import replace
from functools import cmp_to_key
from typing import TypeVar

from sympy import Add

from shortlaw.language.symbolic.algebra import (
    ZERO,
    Expr,
    K,
    NoFormula,
    bounded,
    compare,
    is_infinite,
    settled,
)
from shortlaw.language.symbolic.pieces import (
    MOST_PIECES,
    Atom,
    Density,
    MassRun,
    Piece,
    Pieces,
    Running,
    mass,
    split,
)

_Spread = TypeVar("_Spread", Density, MassRun)
_ASCENDING = cmp_to_key(compare)


def merged(law: Pieces) -> Pieces:
    """The same law in ascending order.

    Atoms are distinct and lie inside no lattice. No two densities overlap, nor two lattices with the same
    positions.
    """
    densities = [piece for piece in law if isinstance(piece, Density)]
    masses = _aligned([_by_value(piece) for piece in law if not isinstance(piece, Density)])
    atoms: dict[Expr, Pieces] = {}
    lattices: dict[tuple[Expr, ...], list[MassRun]] = {}
    for piece in masses:
        if isinstance(piece, MassRun):
            lattices.setdefault((piece.position, piece.first, piece.last), []).append(piece)
        else:
            same = next((value for value in atoms if compare(value, piece.low) == 0), piece.low)
            atoms.setdefault(same, []).append(piece)
    pieces: Pieces = [Atom(value, total) for value, group in atoms.items() if (total := mass(group)) != 0]
    pieces += [*map(_sum, lattices.values()), *_merged_densities(densities)]
    return sorted(pieces, key=lambda piece: (_ASCENDING(piece.low), _ASCENDING(piece.high)))


def _by_value(piece: Atom | MassRun) -> Piece:
    """A run of whole numbers becomes its own index, so that all such runs have the same positions."""
    if isinstance(piece, MassRun) and (offset := piece.position - K).is_Integer and offset != 0:
        return piece.reindexed(1, offset)
    return piece


def _aligned(masses: Pieces) -> Pieces:
    """Cuts the lattices at each other's ends and at the atoms, which a cut can itself leave behind."""
    points, done = _ends(masses), set[Expr]()
    while points and any(isinstance(piece, MassRun) for piece in masses):
        if len(masses) > MOST_PIECES:
            raise NoFormula
        done.add(point := points.pop())
        masses = _without_overlap_at(masses, point)
        points = points or [
            end for end in _ends([a for a in masses if isinstance(a, Atom)]) if end not in done
        ]
    return masses


def _ends(law: Pieces) -> list[Expr]:
    ends = dict.fromkeys(end for piece in law for end in (piece.low, piece.high))
    return sorted(ends, key=_ASCENDING)


def _without_overlap_at(masses: Pieces, point: Expr) -> Pieces:
    """Cuts every lattice at the point, unless all the masses that reach it are lattices that end alike."""
    if is_infinite(point):
        return masses
    reaching = [piece for piece in masses if compare(piece.low, point) <= 0 <= compare(piece.high, point)]
    if all(isinstance(piece, MassRun) for piece in reaching) and any(
        all(getattr(piece, end) == point for piece in reaching) for end in ("low", "high")
    ):
        return masses
    below, rest = split(masses, point, tie_goes_left=False)
    there, above = split(rest, point, tie_goes_left=True)
    return below + there + above


def _merged_densities(densities: list[Density]) -> Pieces:
    rest: Pieces = [*densities]
    result: Pieces = []
    for point in _ends(rest)[1:]:
        left, rest = split(rest, point, tie_goes_left=True)
        if left:
            result.append(_sum([piece for piece in left if isinstance(piece, Density)]))
    return result


def _sum(group: list[_Spread]) -> Piece:
    """One piece for several that have the same range."""
    totals = [piece.running for piece in group if piece.running is not None]
    running = None
    if len(totals) == len(group):
        running = Running(*(settled(bounded(sum(column, ZERO))) for column in zip(*totals, strict=True)))
    formula = settled(bounded(Add(*(piece.formula for piece in group))))
    return replace(group[0], formula=formula, running=running)
