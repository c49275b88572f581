"""Moves towards programs that give each value for certain, and are too long for the walk."""

from shortlaw.fit.models import MULTIPLY, POWER
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import fit
from shortlaw.fit.rewriting import shortest_spelling
from shortlaw.fit.shorten import Shortener
from shortlaw.fit.trials import shape_length
from shortlaw.language.primitives import DIGIT, EXACTLY, HOLE, TIME, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.search.deterministic.cases import by_cases
from shortlaw.search.deterministic.closed_forms import closed_forms, decimal_fractions
from shortlaw.search.deterministic.digits import Digits
from shortlaw.search.deterministic.recurrences import recurrences
from shortlaw.search.deterministic.relations import Relations
from shortlaw.search.deterministic.rules import Rules
from shortlaw.search.deterministic.series import Series
from shortlaw.search.deterministic.walk import is_rule, may_be_certain
from shortlaw.search.moves.site import Site, Step
from shortlaw.search.problem import Problem

_WORK_OF_RELATIONS, _WORK_OF_CLOSED_FORMS = 5e3, 2e3
_LEVELS_DUE = (0.0, 3e6, 12e6, 48e6)
"""The work of the search at which each level of loops is looked up."""
_FEWEST_EQUATIONS, _FEWEST_TERMS = 3, 8
"""A series needs so many values to be solved for a rule, and so many to be looked up among loops."""
_SHORTEST_LOOP, _BITS_A_LEVEL = 28, 8
"""A level of loops is skipped unless a program of the first length, and so much more a level, could win."""
_SHORTEST_BY_CASES = 60
"""In bits. The same for a rule by cases."""
SHORT_CONSTANTS = 24
"""In bits. Constants up to this length are looked up in one step."""
_KEEN_CONSTANTS, _LONGEST_CONSTANT = 28, 36
"""Up to the first length they come before other steps, and from it on each length is cut into parts."""


def solve(site: Site) -> None:
    site.meter.work += _WORK_OF_RELATIONS
    for program in Relations(site.problem).programs():
        site.scorer.offer(program)
    if site.problem.data.ordered:
        solve_for_rules(Rules(site.scorer))


def solve_for_rules(rules: Rules) -> None:
    if len((series := Series.of(rules.problem.data)).values) < _FEWEST_EQUATIONS:
        return
    rules.offer(recurrences(series, rules))
    if series.is_whole:
        for inner in (series, *series.summands()):
            rules.scorer.meter.work += _WORK_OF_CLOSED_FORMS
            rules.offer(map(inner.wrap, closed_forms(inner)))
        rules.offer(decimal_fractions(series))
        if rules.bound >= _SHORTEST_BY_CASES:
            rules.offer(by_cases(series, rules.scorer.meter))


def loop(site: Site, level: int) -> None:
    look_for_loops(Rules(site.scorer), level)


def look_for_loops(rules: Rules, level: int) -> None:
    """Looks the sequence up among the Numbers of this level."""
    from shortlaw.search.deterministic.matching import Matcher

    series = Series.of(rules.problem.data)
    if len(series.values) >= _FEWEST_TERMS and rules.bound >= _SHORTEST_LOOP + _BITS_A_LEVEL * level:
        Matcher(rules, level).run(series)


def loop_steps(problem: Problem, work: float) -> list[Step]:
    """On Levin's schedule: a level is due once the search has done a few times the work that it takes."""
    data = problem.data
    if problem.exhaustive or not data.ordered or data.resolution != 1 or data.n < _FEWEST_TERMS:
        return []
    levels = [level for level, due in enumerate(_LEVELS_DUE) if work >= due]
    return [Step("loop", 0, (level,)) for level in levels] if may_be_certain(problem) else []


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
        is_keen = bits <= _KEEN_CONSTANTS and not is_rule(site.scorer.frontier.ranked[0].program)
        site.follow("look_up", bits, part, at_once=is_keen)


def drop_noise(site: Site, formula: Term) -> None:
    """For a formula that hits every cell. Its constants are chosen as if the noise were rounding alone."""
    rows = site.view.rows()
    model = lookup("normal")(formula, literal(site.view.resolution / 3))
    objective = Objective(model, rows, site.meter)
    best = fit(objective, objective.at(objective.start))
    if found := Shortener(objective, objective, site.scorer.penalty, best).run():
        site.scorer.offer(shortest_spelling(EXACTLY(found[0].args[0]), site.view.origin, site.view.unit))
