"""The moves that keep a formula, and change the law around it."""

import numpy as np

import shortlaw
from shortlaw.fit.models import node
from shortlaw.language.primitives import BY_LAW, input_at, lookup
from shortlaw.search.moves.noise import swap_noise
from shortlaw.search.moves.site import Site
from shortlaw.search.problem import Problem
from shortlaw.search.scoring import Scorer
from shortlaw.search.state import State


def test_a_choice_of_laws_that_vary_keeps_only_its_index_as_the_formula():
    rng = np.random.default_rng(0)
    group, x = np.arange(90) % 3, rng.uniform(0, 1, 90).round(2)
    values = (group + rng.normal(0, 0.1, 90)).round(2)
    problem = Problem(shortlaw.observe(values, given={"group": group, "x": x}))
    laws = (node(lookup("normal"), mean, 1.0) for mean in (0.0, 1.0, input_at(1)))
    site = Site(Scorer(problem, State.start(problem).frontier), problem.view, BY_LAW(input_at(0), *laws))
    with np.errstate(all="ignore"):
        models = list(swap_noise(site, is_factor=False))
    assert models
    assert all(input_at(0) in model.walk() and input_at(1) not in model.walk() for model in models)
