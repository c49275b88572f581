"""The formula of each law that is not derived, from the formulas of its arguments."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from sympy import Dummy, Integer, Rational, S

from shortlaw.language.families import Family
from shortlaw.language.ops import MAPS, Rising
from shortlaw.language.symbolic import maps
from shortlaw.language.symbolic.algebra import (
    HALF,
    ONE,
    ZERO,
    Expr,
    K,
    NoFormula,
    X,
    bounded,
    call,
    compare,
    floor,
    is_infinite,
    over,
    power,
    settled,
    substituted,
    times,
)
from shortlaw.language.symbolic.merging import merged
from shortlaw.language.symbolic.numbers import Symbols
from shortlaw.language.symbolic.pieces import (
    MOST_PIECES,
    Atom,
    Density,
    MassRun,
    Pieces,
    Running,
    at,
    mass,
    split,
)


def family(row: Family, *numbers: Expr) -> Pieces:
    """The table's formulas are read over bare symbols first, so that sympy never meets the numbers raw."""
    m, symbols, variable = Symbols(), [Dummy() for _ in numbers], K if row.discrete else X

    def filled(formula: Expr) -> Expr:
        return settled(substituted(S(formula), dict(zip(symbols, numbers, strict=True))))

    low, high = map(filled, row.support(m, *symbols))
    if low.has(X) or high.has(X) or (not row.discrete and compare(low, high) >= 0):
        raise NoFormula
    formula = filled(m.exp(row.log_kernel(m, variable, *symbols) - row.log_constant(m, *symbols)))
    running = Running(filled(row.cdf(m, variable, *symbols)), ZERO, ONE) if row.cdf else None
    if row.discrete:
        return MassRun(formula, low, high, running, first=low, last=high).pieces()
    return [Density(formula, low, high, running)]


def scaled(share: Expr, law: Pieces) -> Pieces:
    return [piece.scaled(share) for piece in law] if share != 0 else []


def _shares(weights: tuple[Expr, ...]) -> list[Expr]:
    if len(weights) > MOST_PIECES or not any(compare(weight, ZERO) for weight in weights):
        raise NoFormula
    total = bounded(sum(weights))
    return [settled(over(weight, total)) for weight in weights]


def _exactly(value: Expr) -> Pieces:
    return [Atom(value, ONE)]


def _categorical(*weights: Expr) -> Pieces:
    return [Atom(Integer(value), share) for value, share in enumerate(_shares(weights)) if share != 0]


def _thirds(law: Pieces, low: Expr, high: Expr) -> tuple[Pieces, Pieces, Pieces]:
    """What lies below a closed interval, in it, and above it."""
    if compare(low, high) >= 0:
        raise NoFormula
    below, rest = split(law, low, tie_goes_left=False)
    return below, *split(rest, high, tie_goes_left=True)


def _truncate(law: Pieces, low: Expr, high: Expr) -> Pieces:
    below, inside, above = _thirds(law, low, high)
    return scaled(over(ONE, mass(inside)), inside) if below or above else inside


def _clip(law: Pieces, low: Expr, high: Expr) -> Pieces:
    below, inside, above = _thirds(law, low, high)
    return [*inside, *(Atom(end, mass(tail)) for end, tail in ((low, below), (high, above)) if tail)]


def _round(law: Pieces, step: Expr) -> Pieces:
    rounded: Pieces = []
    for piece in law:
        if isinstance(piece, Atom):
            rounded.append(Atom(settled(times(step, floor(over(piece.value, step) + HALF))), piece.mass))
        else:
            rounded += _rounded(piece, step)
    return rounded


def _rounded(piece: Density | MassRun, step: Expr) -> Pieces:
    first, last = (end if is_infinite(end) else over(end, step) + HALF for end in (piece.low, piece.high))
    has_mass_at_top = isinstance(piece, MassRun) and not is_infinite(piece.last)
    first, last = floor(first), floor(last) if has_mass_at_top else -floor(-last) - 1
    low, high = (k if is_infinite(k) else settled(times(step, k)) for k in (first, last))
    if first == last:
        return [Atom(low, piece.mass)]
    centre = times(step, K)
    running = piece.totals()._replace(formula=piece.below(centre + step / 2))
    formula = bounded(running.formula - piece.below(centre - step / 2))
    # The outermost cells are only partly covered.
    return _with_ends_as_atoms(MassRun(formula, low, high, running, first, last, centre, over(X, step)))


def _ranked(law: Pieces) -> list[tuple[Expr, Atom | Density | MassRun]]:
    """The law in ascending pieces that do not overlap, each with the mass below it."""
    ordered: Pieces = []
    rest = merged(law)
    for atom in [piece for piece in rest if isinstance(piece, Atom)]:
        left, rest = split(rest, atom.value, tie_goes_left=True)
        ordered += sorted(left, key=lambda piece: isinstance(piece, Atom))
    ordered += rest
    if any(compare(piece.high, following.low) > 0 for piece, following in pairwise(ordered)):
        raise NoFormula
    before = accumulate((piece.mass for piece in ordered[:-1]), initial=ZERO)
    return [(settled(total), piece) for total, piece in zip(before, ordered, strict=True)]


def _ranks(before: Expr, piece: Density | MassRun) -> Running:
    """The whole law's distribution function across one piece."""
    return piece.totals().through(lambda total: total - piece.totals().start + before)


def _largest(draws: Expr, law: Pieces) -> Pieces:
    def curve(rank: Expr) -> Expr:
        return power(settled(rank), draws)

    def rise(before: Expr, atom: Atom) -> Atom:
        return Atom(atom.value, settled(curve(before + atom.mass) - curve(before)))

    result: Pieces = []
    for before, piece in _ranked(law):
        if isinstance(piece, Atom):
            result.append(rise(before, piece))
            continue
        ranks = _ranks(before, piece)
        if isinstance(piece, Density):
            formula = times(draws, power(ranks.formula, draws - 1), piece.formula)
            result.append(replace(piece, formula=formula, running=ranks.through(curve)))
            continue
        formula = bounded(curve(ranks.formula) - curve(at(ranks.formula, K - 1, K)))
        # A family's distribution function need not hold at its last value or below its first.
        result += _with_ends_as_atoms(replace(piece, formula=formula, running=ranks.through(curve)))
    return result


def _with_ends_as_atoms(lattice: MassRun) -> Pieces:
    """For a lattice whose formula holds only between its ends. Their masses come from its totals."""
    total, start, end = lattice.totals()
    first, last, low, high = lattice.first, lattice.last, lattice.low, lattice.high
    atoms: Pieces = []
    if not is_infinite(first):
        atoms.append(Atom(low, settled(at(total, first, K) - start)))
        start, first, low = at(total, first, K), first + 1, at(lattice.position, first + 1, K)
    if not is_infinite(last):
        atoms.append(Atom(high, settled(end - at(total, last - 1, K))))
        end, last, high = at(total, last - 1, K), last - 1, at(lattice.position, last - 1, K)
    inner = replace(lattice, first=first, last=last, low=low, high=high, running=Running(total, start, end))
    return atoms + inner.pieces()


def _tilt(law: Pieces, *weights: Expr) -> Pieces:
    shares, slices = _shares(weights), len(weights)
    heights = [settled(slices * share) for share in shares]

    def curve(rank: Expr) -> Expr:
        place = min(floor(slices * rank), slices - 1)
        return settled(sum(shares[:place]) + times(heights[place], rank - Rational(place, slices)))

    result: Pieces = []
    for before, piece in _ranked(law):
        if isinstance(piece, Atom):
            result.append(Atom(piece.value, settled(curve(before + piece.mass) - curve(before))))
        elif isinstance(piece, MassRun):
            raise NoFormula
        elif piece.formula.has(X):
            height = call(
                "pick", call("floor", times(Integer(slices), _ranks(before, piece).formula)), *heights
            )
            result.append(replace(piece, formula=times(height, piece.formula), running=None))
        else:
            rest: Pieces = [piece]
            for place, height in enumerate(heights, start=1):
                quantile = settled(piece.low + over(Rational(place, slices) - before, piece.formula))
                inside, rest = split(rest, quantile, tie_goes_left=True)
                result += scaled(height, inside)
    return result


RULES: dict[str, Callable[..., Pieces]] = {
    "exactly": _exactly,
    "categorical": _categorical,
    "truncate": _truncate,
    "clip": _clip,
    "round": _round,
    "largest": _largest,
    "tilt": _tilt,
    "shift": maps.shift,
    "stretch": maps.stretch,
    "exp_of": maps.exp_of,
    "log_of": maps.log_of,
    "power_of": maps.power_of,
    "abs_of": maps.abs_of,
    "sin_of": maps.sin_of,
    "floor_of": maps.floor_of,
    "modulo_of": maps.modulo_of,
    **{row.name: partial(maps.rising, row) for row in MAPS if isinstance(row, Rising)},
}
"""By the primitive's name. Each takes the primitive's arguments, in order."""
