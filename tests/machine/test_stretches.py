"""Many narrow cells at once cost what they cost one by one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import shortlaw
from known_families import CONTINUOUS
from shortlaw.language.parser import parse
from shortlaw.language.primitives import literal, lookup
from shortlaw.machine.exact import sweep
from shortlaw.machine.exact.run import score
from shortlaw.machine.exact.stretches import Stretches

DATA = shortlaw.observe([*np.random.default_rng(0).beta(2, 3, 900).round(6), *[0.5] * 7])


def crowded(law):
    return shortlaw.observe(law.ppf(np.random.default_rng(0).uniform(0.4, 0.6, 500)), resolution="1e-7")


def assert_same_bits(program, data, monkeypatch):
    added, add = [], Stretches._add

    def noted(*given):
        added.append(add(*given))
        return added[-1]

    monkeypatch.setattr(Stretches, "_add", noted)
    together = score(program, data)
    monkeypatch.setattr(sweep, "has_stretches", lambda data: False)
    apart = score(program, data)
    assert together.data_bits == apart.data_bits is not None
    assert any(added)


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
    assert_same_bits(parse(text), DATA, monkeypatch)


@pytest.mark.parametrize("known", CONTINUOUS, ids=lambda known: known.member)
def test_each_family(known, monkeypatch):
    assert_same_bits(parse(known.member), crowded(known.twin), monkeypatch)


@pytest.mark.parametrize(
    "log_kernel",
    [
        lambda m, x, shape, scale: -(shape + 1) * m.log(x) - scale / x,
        lambda m, x, shape, scale: (
            m.xlogy(shape + 1, x / (x * x)) - m.exp(m.log(scale)) * 2 ** (-m.log(x) / m.log(2))
        ),
    ],
)
def test_a_kernel_may_use_any_operator_on_x_and_any_function_on_its_arguments(log_kernel, monkeypatch):
    inverse_gamma = replace(
        lookup("gamma"),
        log_kernel=log_kernel,
        log_constant=lambda m, shape, scale: m.lgamma(shape) - shape * m.log(scale),
        cdf=lambda m, x, shape, scale: m.swapped_cdf(m.gamma_cdf(shape, scale / x)),
    )
    assert_same_bits(inverse_gamma(literal(3), literal(2)), crowded(stats.invgamma(3, scale=2)), monkeypatch)


@pytest.mark.parametrize("text", ["uniform(0, 0.7)", "round(normal(0, 1), 0.01)"])
def test_a_stretch_hides_no_impossible_cell(text):
    assert score(parse(text), DATA).status == "impossible"
