"""A certain rule that lost to a noisy law, and yet foretold the last terms of a short sequence.

On few terms, an exact rule may be longer than a formula with a little noise. So the last terms are left
out, and rules are sought without them. The best one starts at even odds with the winner, and they decide.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.values import observe
from shortlaw.inference.predictive import Member, PredictiveLaw
from shortlaw.language.primitives import ANYTHING, EXACTLY
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.exact.run import score
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.deterministic.rules import Reader, Rules
from shortlaw.search.deterministic.series import FIRST_ROWS, Series
from shortlaw.search.deterministic.walk import is_rule
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.moves.deterministic import look_for_loops, loop_steps, solve_for_rules
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer

_TELLING_BITS, _FEWEST_LEFT_OUT, _MOST_LEFT_OUT = 8.0, 2, 1 / 4
"""Terms are left out until they hold so many bits, within this number and this share."""
_LONGER_BY = {False: 100.0, True: 500.0}
"""A rule may take so many bits more than `anything`, by whether the terms that are left out hold enough."""
_SECOND_PENALTY = Fraction(1, 4)
"""The shortest rule may leave most terms to `anything`. In a second try, length counts for less."""
_ROUNDING_BITS = 1.0
"""A winner that hits the terms only once it is rounded counts as spending this on the last."""


def with_confirmed_rule(law: PredictiveLaw, winner: Term, problem: Problem) -> PredictiveLaw:
    data = problem.data
    is_sequence = loop_steps(problem, 0) and not (data.labels or data.inputs) and data.n <= FIRST_ROWS
    if not is_sequence or len(terms := list(Series.of(data).values.values())) < data.n:
        return law
    if is_rule(winner) and not _is_rounded(winner, data):
        return law
    spent = RowLaws(winner, data).bits()[::-1].cumsum() + _ROUNDING_BITS * is_rule(winner)
    # A formula that was fitted to the last terms spends little on them. A rule must still hit each step.
    steps = np.cumsum([math.log2(1 + int(abs(after - before))) for after, before in pairwise(terms[::-1])])
    most = max(_enough(spent), _FEWEST_LEFT_OUT)
    for count, is_first in ((most, True), (min(_enough(steps), most), False)):
        is_telling = max(spent[count - 1], steps[count - 1]) >= _TELLING_BITS
        early = observe(terms[:-count], ordered=True, resolution=1)
        penalty = Fraction(1) if is_first else _SECOND_PENALTY
        rule = _best_rule(Problem(early, penalty, problem.max_bits), _LONGER_BY[is_telling], is_first)
        if rule and score(rule, data, only=np.arange(data.n - count, data.n)).data_bits == 0:
            weight = 1 / (1 + 2.0 ** -float(spent[count - 1]))
            others = (replace(one, weight=one.weight * (1 - weight)) for one in law.members)
            return replace(law, members=(Member.certain(weight, rule), *others))
    return law


def _enough(bits: Floats) -> int:
    """How many terms to leave out, from the running total of their bits."""
    return min(int(bits.searchsorted(_TELLING_BITS)) + 1, int(_MOST_LEFT_OUT * len(bits)))


def _is_rounded(rule: Term, data: Observations) -> bool:
    reader, rows = Reader(data, data.n), range(data.n - int(_MOST_LEFT_OUT * data.n), data.n)
    numbers = (node.args[0] for node in rule.walk() if node.primitive is EXACTLY)
    values = (reader.number(number, row) for number in numbers for row in rows)
    return any(isinstance(value, Fraction) and value.denominator > 1 for value in values)


def _best_rule(problem: Problem, longer_by: float, with_loops: bool) -> Term | None:
    bits = problem.enclose(ANYTHING())[1] + float(problem.penalty) * longer_by
    scorer = Scorer(problem, Frontier(problem.penalty, bits, [Entry.of(ANYTHING(), bits, bits)]))
    rules = Rules(scorer, allows_misses=False)
    solve_for_rules(rules)
    if with_loops:
        look_for_loops(rules, 0)
    return best if is_rule(best := scorer.frontier.ranked[0].program) else None
