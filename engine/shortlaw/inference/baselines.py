"""What the winner is measured against: a plain law, and the learned families if they did not compete."""

from dataclasses import replace

import numpy as np

from shortlaw.data.rows import Rows
from shortlaw.fit.hosts import FAIR_COIN
from shortlaw.language.needs import learns
from shortlaw.language.primitives import SOME
from shortlaw.search.entries import Entry
from shortlaw.search.frontier import Frontier
from shortlaw.search.moves.seeds import guesses
from shortlaw.search.moves.sequences import chains, learn_families
from shortlaw.search.moves.site import Site
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer
from shortlaw.search.state import State
from shortlaw.search.structures import structure
from shortlaw.search.tasks import best_of
from shortlaw.search.trees.outcomes import has_few_values

_ORDER_SENSITIVE = "normal", "exponential"
"""These families learn from the middles of the cells, and so gain from a file that is merely sorted."""
_MOST_SHUFFLED = 2_000_000
"""In rows. On more, a family that may gain from their order is not reported."""


@np.errstate(all="ignore")
def baseline(problem: Problem, frontier: Frontier) -> tuple[Entry, str]:
    """The best normal law, at the same price for its bits; or, for labels, all equally likely."""
    empty, view = State.start(problem).frontier, problem.view
    scorer = Scorer(problem, empty)
    if problem.data.labels:
        return empty.ranked[0], "equally likely labels"
    if problem.labels and (coin := scorer.scored(FAIR_COIN, empty.ceiling)):
        return coin, "a fair coin"
    for model in guesses(["normal"], view.sample):
        if entry := best_of([model], scorer, view)[1]:
            rivals = [one for one in frontier.ranked if structure(one.program) == structure(model)]
            return min([entry, *rivals], key=empty.order), "a normal law"
    return empty.ranked[0], "the last resort"


@np.errstate(all="ignore")
def shorter_learner(problem: Problem, frontier: Frontier) -> Entry | None:
    """The best bare learned family, if those did not compete and it beats the winner."""
    if problem.families:
        return None
    wider = replace(problem, families=True, notes={})
    alone = replace(frontier, ceiling=frontier.leading_score, ranked=frontier.ranked[:1])
    site = Site(Scorer(wider, alone.copy()), problem.view, None)
    is_too_long = not problem.data.ordered and problem.data.n > _MOST_SHUFFLED
    learn_families(site, _ORDER_SENSITIVE if is_too_long else ())
    if problem.data.has_context and has_few_values(problem):
        chains(site)
    found = [entry for entry in site.scorer.report.entries if learns(entry.program)]
    found = [entry for entry in found if _shuffled_score(wider, entry) < alone.ceiling]
    best = min(found, key=frontier.order, default=None)
    return best if best and frontier.score(best) < alone.ceiling else None


def _shuffled_score(problem: Problem, entry: Entry) -> float:
    """A lower bound, with independent rows in random order."""
    data = problem.data
    if data.ordered or entry.program.primitive not in map(SOME.get, _ORDER_SENSITIVE):
        return 0.0
    places, counts, flags = map(np.array, zip(*data.events(), strict=True))
    order = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    rows = Rows(places[order], censored=flags[order] if data.censored else None)
    data_bits = Problem(replace(data, rows=rows), families=True).enclose(entry.program)[0]
    return float(problem.penalty) * entry.length + data_bits
