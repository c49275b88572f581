"""Float balls hold the true value, and exact numbers decide simple identities."""

import math
from fractions import Fraction
from random import Random

import mpmath as mp
import numpy as np
import pytest

from both_machines import observed
from known_functions import true_value
from shortlaw.language.ops import INVERSES, OPS
from shortlaw.language.parser import parse
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.balls import HUGE
from shortlaw.machine.fast.compiler import float_ball
from shortlaw.machine.fast.kernels import arithmetic
from shortlaw.machine.fast.layout import Opcode, opcode_of

SEEDS = (
    "0 1 -1 2 3 -3 10 1/2 -1/2 1/3 1/10 7/5 700 -745 "
    "1e15 9007199254740993 1e-17 1e160 1e-160 1e-320 2e299 4e300"
)


def check_balls(seed, count):
    """Results go back into the pool, so that errors pile up. Each true value is the end of some ball."""
    rng, judged = Random(seed), 0
    pool = [(mp.mpf(x.numerator) / x.denominator, *float_ball(x)) for x in map(Fraction, SEEDS.split())]
    seeds = pool.copy()
    for _ in range(count):
        row = rng.choice((*OPS, *INVERSES))
        x, y = (rng.choice(rng.choice((seeds, pool))) for _ in range(2))
        y = y if len(row.arguments) == 2 else x
        x, y = (x, y) if row.arguments else (seeds[0], seeds[0])
        if row.name in ("exp", "power") and abs(y[0]) > 1e200:
            continue  # Too slow for mpmath.
        true = true_value(row.name, [x[0], y[0]][: len(row.arguments)])
        arrays = (np.array([part]) for part in (*x[1:], *y[1:]))
        (value,), (error,) = arithmetic(opcode_of(row), *arrays)
        label = row.name, x[1:], y[1:], value, error
        if math.isnan(value):
            assert error == math.inf or true is None, label
        elif true is None:
            assert error > 0, label
        elif math.isinf(value):
            assert true * math.copysign(1, value) >= HUGE / 4, label
        else:
            assert abs(true - value) <= error, label
            judged += error <= 1e-9 * abs(value)
        if true is not None and not math.isnan(value) and (true == 0 or 1e-200 < abs(true) < mp.mpf("1e400")):
            pool.append(
                (
                    true if math.isinf(value) else mp.mpf(value) + rng.choice((-1, 1)) * mp.mpf(error),
                    value,
                    error,
                )
            )
    return judged


def test_float_balls_hold_the_true_value():
    with mp.workprec(2500):
        assert check_balls(0, 14_000) > 7000


def test_an_error_that_underflows_is_not_lost():
    _, (error,) = arithmetic(int(Opcode.DIVIDE), *(np.array([x]) for x in (0.0, 1e-305, 1e299, 0.0)))
    assert error > 0


def test_arithmetic_takes_each_x_with_its_y():
    values, errors = arithmetic(
        int(Opcode.SUBTRACT), np.array([10.0, 20.0]), np.zeros(2), np.arange(2.0), np.zeros(2)
    )
    assert values.tolist() == [10, 19] and not errors.any()


def compared(test):
    return score(parse(f"if {test} then exactly(1) else exactly(0)"), observed("1"), 1 << 14).status


@pytest.mark.parametrize(
    "test",
    [
        "log(e) == 1",
        "sin(pi) == 0",
        "cos(pi / 3) == 1/2",
        "sqrt(2) ^ 2 == 2",
        "sqrt(8) == 2 * sqrt(2)",
        "exp(log(3)) == 3",
        "log(8) / log(2) == 3",
        "pi + e - pi == e",
        "2 ^ (1 / log(2)) == e",
        "0.1 + 0.2 == 0.3",
        "-7 % 3 == 2",
        "0 ^ 0 == 1",
        "(-2) ^ 3 == -8",
        "pi < pi + exp(-100)",
        "exp(pi * sqrt(163)) < 262537412640768744",
        "1 < exp(1e-100)",
        "atan(-1) == -pi / 4",
        "asin(1/2) == pi / 6",
        "sin(asin(-1/3)) == -1/3",
        "tanh(-2) == -tanh(2)",
        "tanh(50) < 1",
        "max(pi, 3) == pi",
        "min(sin(1) ^ 2 + cos(1) ^ 2, 1) < 2",
    ],
)
def test_true_comparisons_are_decided(test):
    assert compared(test) is Status.OK


def test_a_comparison_is_never_guessed():
    assert compared("sin(1) ^ 2 + cos(1) ^ 2 == 1") is Status.OUT_OF_STEPS
    assert compared("sin(1) ^ 2 + cos(1) ^ 2 + 1e-60 == 1") is Status.IMPOSSIBLE
