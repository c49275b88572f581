"""Moves towards programs that give each value for certain, and are too long for the walk."""

from shortlaw.fit.models import MULTIPLY, POWER
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import fit
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.fit.shorten import Shortener
from shortlaw.fit.trials import shape_length
from shortlaw.language.primitives import DIGIT, EXACTLY, HOLE, TIME, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.search.deterministic.digits import Digits
from shortlaw.search.deterministic.relations import Relations
from shortlaw.search.moves.site import Site

_WORK_OF_RELATIONS = 3e4
SHORT_CONSTANTS = 24
_KEEN_CONSTANTS, _LONGEST_CONSTANT = 28, 36


def solve(site: Site) -> None:
    site.meter.work += _WORK_OF_RELATIONS
    for program in Relations(site.problem).programs():
        site.scorer.offer(program)


def look_up(site: Site, bits: int, part: int) -> None:
    """The digits of a constant, among one part of those of one length. The short ones go together."""
    digits, parts = Digits(site.scorer), 1 << max(bits - _KEEN_CONSTANTS + 1, 0)
    if bits > SHORT_CONSTANTS:
        digits.among_constants(bits, part, parts)
    else:
        for shorter in range(1, bits + 1):
            digits.among_constants(shorter, 0, 1)
        digits.as_fraction()
        digits.far_along()
    bits, part = (bits + 1, 0) if part + 1 == parts else (bits, part + 1)
    frame = shape_length(DIGIT(MULTIPLY(HOLE(), POWER(literal(2), TIME()))))
    if bits <= _LONGEST_CONSTANT and site.scorer.could_win(frame + bits):
        site.follow("look_up", bits, part, at_once=bits <= _KEEN_CONSTANTS)


def drop_noise(site: Site, formula: Term) -> None:
    """For a formula that hits every cell. Its constants are chosen as if the noise were rounding alone."""
    rows = site.view.rows()
    model = lookup("normal")(formula, literal(site.view.resolution / 3))
    objective = Objective(model, rows, site.meter)
    best = fit(objective, objective.at(objective.start))
    if found := Shortener(objective, objective, site.scorer.penalty, best).run():
        site.scorer.offer(shortest_spelling(EXACTLY(found[0].args[0]), site.view.origin, site.view.unit))
