"""A certain rule that lost to a noisy law, and yet foretold the last terms of a short sequence.

On few terms, an exact rule may be longer than a formula with a little noise. So the last terms are left
out, and rules are sought without them. The best one starts at even odds with the winner, and they decide.
"""

from dataclasses import replace

import numpy as np

from shortlaw.data.values import observe
from shortlaw.inference.predictive import Member, PredictiveLaw
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.exact.run import score
from shortlaw.search.deterministic.rules import Rules
from shortlaw.search.deterministic.series import FIRST_ROWS, Series
from shortlaw.search.deterministic.walk import is_rule
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.moves.deterministic import look_for_loops, loop_steps, solve_for_rules
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer

_TELLING_BITS, _FEWEST_LEFT_OUT, _MOST_LEFT_OUT = 8.0, 2, 1 / 4
"""Terms are left out until the winner spends so much on them, within this number and this share."""
_LONGER_BY = 100.0
"""A rule may take so many bits more than `anything`."""


def with_confirmed_rule(law: PredictiveLaw, winner: Term, problem: Problem) -> PredictiveLaw:
    data = problem.data
    is_sequence = loop_steps(problem, 0) and not (data.labels or data.inputs) and data.n <= FIRST_ROWS
    if not is_sequence or is_rule(winner) or len(terms := list(Series.of(data).values.values())) < data.n:
        return law
    spent = RowLaws(winner, data).bits()[::-1].cumsum()
    count = max(
        min(int(spent.searchsorted(_TELLING_BITS)) + 1, int(_MOST_LEFT_OUT * data.n)), _FEWEST_LEFT_OUT
    )
    rule = _best_rule(Problem(observe(terms[:-count], ordered=True, resolution=1), max_bits=problem.max_bits))
    if rule is None or score(rule, data, only=np.arange(data.n - count, data.n)).data_bits != 0:
        return law
    weight = 1 / (1 + 2.0 ** -float(spent[count - 1]))
    others = (replace(one, weight=one.weight * (1 - weight)) for one in law.members)
    return replace(law, members=(Member.certain(weight, rule), *others))


def _best_rule(problem: Problem) -> Term | None:
    bits = problem.enclose(ANYTHING())[1] + _LONGER_BY
    scorer = Scorer(problem, Frontier(problem.penalty, bits, [Entry.of(ANYTHING(), bits, bits)]))
    rules = Rules(scorer, allows_misses=False)
    solve_for_rules(rules)
    look_for_loops(rules, 0)
    return best if is_rule(best := scorer.frontier.ranked[0].program) else None
