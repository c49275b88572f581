"""A law as one line: a statement for each piece, with the values for which it holds."""

from itertools import combinations

from shortlaw.language.symbolic.algebra import ZERO, K, compare, is_infinite
from shortlaw.language.symbolic.merging import merged
from shortlaw.language.symbolic.notation import Plain
from shortlaw.language.symbolic.pieces import Atom, Density, MassRun, Pieces


def statements(law: Pieces, notation: type[Plain]) -> str:
    pieces, write = merged(law), notation()
    lattices = [piece for piece in pieces if isinstance(piece, MassRun)]
    # Lattices with different positions can share points, so neither gives the whole mass of its own.
    entangled = any(compare(left.high, right.low) > 0 for left, right in combinations(lattices, 2))
    lines = []
    for piece in pieces:
        if isinstance(piece, Atom):
            lines.append(f"P(X = {write.text(piece.value)}) = {write.text(piece.mass)}")
        elif isinstance(piece, Density):
            lines.append(f"f(x) = {write.text(piece.formula)}{_interval(piece, write)}")
        elif not entangled:
            lines.append(_masses(piece, notation))
    if entangled:
        terms = " + ".join(write.brackets(_term(lattice, write)) for lattice in lattices)
        lines.append(f"P(X = x) = {terms}{write.word(' at other x') if len(pieces) > len(lattices) else ''}")
    return write.word("; ").join(lines)


def _interval(density: Density, write: Plain) -> str:
    low, high = (None if is_infinite(end) else write.text(end) for end in (density.low, density.high))
    if not low and not high:
        return write.word(" for all ") + "x"
    if low and high:
        return write.word(" for ") + f"{low} < x < {high}"
    return write.word(" for ") + (f"x > {low}" if low else f"x < {high}")


def _masses(lattice: MassRun, notation: type[Plain]) -> str:
    lattice, write = _upright(lattice), notation("x" if lattice.position == K else "k")
    return f"P(X = {write.text(lattice.position)}) = {write.text(lattice.formula)}{_indices(lattice, write)}"


def _term(lattice: MassRun, write: Plain) -> str:
    lattice = _upright(lattice)
    condition = f"x = {write.text(lattice.position)}{_indices(lattice, write)}"
    return write.text(lattice.formula) + write.word(" if ") + condition


def _upright(lattice: MassRun) -> MassRun:
    """A falling map leaves a negative index, which reads better turned back."""
    return lattice.reindexed(-1, ZERO) if lattice.position != K and lattice.last <= 0 else lattice


def _indices(lattice: MassRun, write: Plain) -> str:
    first, last = lattice.first, lattice.last
    if is_infinite(first) and is_infinite(last):
        return write.word(" for all whole ") + write.index
    if is_infinite(first):
        shown = [None, last - 1, last]
    elif is_infinite(last):
        shown = [first, first + 1, None]
    else:
        shown = [first, first + 1, None, last] if last - first > 2 else [first, first + 1, last]
    listed = ", ".join(write.word("...") if k is None else write.text(k) for k in shown)
    return f"{write.word(' for ')}{write.index} = {listed}"
