"""The compiled values and slopes, against NumPy and against differences."""

import numpy as np
import pytest

from shortlaw.fit.least_squares import passes, regress
from shortlaw.language.primitives import lookup
from shortlaw.machine.fast.layout import opcode_of

X = np.r_[np.random.default_rng(0).normal(0, 30, 200), 10.0 ** np.arange(-40, 6), 0, -800, 800]
ONES = np.ones(len(X))


def run(op, x, exponent=1.0):
    code = [
        (passes.VARIABLE, 0, 0, 0),
        (passes.PARAMETER, exponent, 0, 0),
        (op, 0, int(op == passes.POWER), 0),
    ]
    problem = False, 1.0, x[None].copy(), ONES, ONES
    return regress.examine(np.array(code, float), problem, ONES, False)[0][-1]


@pytest.mark.parametrize(
    ("op", "function"),
    [
        (passes.EXP, np.exp),
        (passes.LOG, np.log),
        (passes.SIN, np.sin),
        (passes.COS, np.cos),
        (passes.FUNCTION + opcode_of(lookup("tanh")), np.tanh),
        (passes.POWER, lambda x: x**1.7),
    ],
)
def test_values_are_those_of_numpy(op, function):
    with np.errstate(all="ignore"):
        expected = function(X)
    np.testing.assert_allclose(run(op, X, 1.7), expected, rtol=1e-13, atol=1e-15)


def test_a_fit_reaches_the_constants_that_made_the_data():
    x = np.linspace(0.5, 6, len(X))
    y = 3 * np.exp(np.sin(0.8 * x)) + np.log(x**1.3) * np.cos(x)
    v, p = passes.VARIABLE, passes.PARAMETER
    code = [(p, 1, 1, 0), (p, 0.7, 0, 0), (v, 0, 0, 0), (passes.MULTIPLY, 1, 2, 1), (passes.SIN, 3, 3, 3)]
    code += [(passes.EXP, 4, 4, 4), (passes.MULTIPLY, 0, 5, 0), (v, 0, 0, 0), (p, 1.1, 0, 0)]
    code += [(passes.POWER, 7, 8, 7), (passes.LOG, 9, 9, 9), (v, 0, 0, 0), (passes.COS, 11, 11, 11)]
    code = np.array([*code, (passes.MULTIPLY, 10, 12, 10), (passes.ADD, 6, 13, 6)], float)
    problem = False, 1e-20, x[None].copy(), y, ONES
    regress.fit_all(code, np.array([0, len(code)]), np.zeros(1, int), np.zeros(1), np.inf, problem, ONES)
    assert code[[0, 1, 8], 1] == pytest.approx([3, 0.8, 1.3], rel=1e-8)
