"""Many narrow cells at once cost what they cost one by one."""

import numpy as np
import pytest

import shortlaw
from shortlaw.language.parser import parse
from shortlaw.machine.exact import sweep
from shortlaw.machine.exact.run import score

DATA = shortlaw.observe([*np.random.default_rng(0).beta(2, 3, 900).round(6), *[0.5] * 7])


@pytest.mark.parametrize(
    "text",
    [
        "normal(0.4, 0.2)",
        "gamma(3.3, 0.12)",
        "beta(2, 3)",
        "student(3, 0.4, 0.2)",
        "laplace(0.38, 0.17)",
        "logistic(0.4, 0.1)",
        "gumbel(0.3, 0.2)",
        "weibull(2.2, 0.45)",
        "-1 + pareto(3, 1)",
        "exp(cauchy(-1, 0.3))",
        "1 - exponential(0.6)",
        "truncate(normal(0, 1), -1/2, 1)",
        "mix(0.01, exactly(1/2), mix(0.3, uniform(0.2, 0.7), clip(normal(0.4, 0.3), 0, 1)))",
    ],
)
def test_stretches_give_the_same_certified_bits(text, monkeypatch):
    together = score(parse(text), DATA)
    monkeypatch.setattr(sweep, "has_stretches", lambda data: False)
    apart = score(parse(text), DATA)
    assert together.data_bits == apart.data_bits is not None
    assert together.steps != apart.steps


@pytest.mark.parametrize("text", ["uniform(0, 0.7)", "round(normal(0, 1), 0.01)"])
def test_a_stretch_hides_no_impossible_cell(text):
    assert score(parse(text), DATA).status == "impossible"
