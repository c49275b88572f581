"""Every meaning of every function agrees with mpmath, and so does every map of a law."""

import math
from dataclasses import fields, replace
from fractions import Fraction
from itertools import product

import mpmath as mp
import numpy as np
import pytest
import sympy
from flint import arb, ctx

from known_functions import TRUE, true_value
from shortlaw.language.codec import decode, encode
from shortlaw.language.ops import INVERSES, OPS, Op
from shortlaw.language.parser import parse
from shortlaw.language.primitives import EXACTLY, canonical, input_at
from shortlaw.language.printer import source
from shortlaw.language.symbolic.algebra import NoFormula
from shortlaw.language.symbolic.operations import calculate
from shortlaw.machine.exact.reals import Arithmetic, ball, rational
from shortlaw.machine.exact.steps import Invalid, StepCounter
from shortlaw.machine.fast.compiler import float_ball
from shortlaw.machine.fast.kernels import arithmetic
from shortlaw.machine.fast.layout import opcode_of

each_op = pytest.mark.parametrize("op", [*OPS, *INVERSES], ids=lambda op: op.name)

KINKS = [Fraction(x) for x in ("-3", "-1", "0", "1/2", "1", "2")]
SMOOTH = [Fraction(x) for x in ("-2.37", "-0.61", "0.0013", "0.83", "7.29")]


@pytest.fixture(autouse=True)
def precision():
    with mp.workprec(200), ctx.workprec(128):
        yield


def precise(operands):
    return [mp.mpf(x.numerator) / x.denominator for x in operands]


def cases(op):
    """Rational operands, each with the true value or None."""
    for operands in product(KINKS + SMOOTH, repeat=len(op.arguments)):
        yield operands, true_value(op.name, precise(operands))


def is_close(enclosure, true):
    return abs(enclosure - arb(mp.nstr(true, 55))) < 1e-30 * (1 + abs(float(true)))


def test_each_function_has_one_entry():
    assert set(TRUE) == {op.name for op in (*OPS, *INVERSES)}


@pytest.mark.parametrize("name", ["value", "derivative", "exact", "enclosure", "ball", "symbolic"])
def test_a_missing_or_misfit_meaning_is_refused(name):
    declared = {field.name: getattr(OPS[-1], field.name) for field in fields(Op)}
    with pytest.raises(TypeError, match=name):
        Op(**{key: value for key, value in declared.items() if key != name})
    for wrong in (None, lambda a, b, c, d, e, f: 0):
        with pytest.raises(TypeError, match=name):
            replace(OPS[-1], **{name: wrong})


@each_op
def test_value(op):
    operands, trues = zip(*cases(op), strict=True)
    with np.errstate(all="ignore"):
        values = np.broadcast_to(op.value(*np.array(operands, float).T), len(trues))
    assert np.isfinite(values).tolist() == [true is not None for true in trues]
    assert values[np.isfinite(values)] == pytest.approx(
        [float(x) for x in trues if x is not None], 1e-12, 1e-14
    )


@pytest.mark.parametrize("op", [op for op in (*OPS, *INVERSES) if op.name != "gcd"], ids=lambda op: op.name)
def test_derivative(op):
    """A function of whole numbers has none."""
    operands = [x for x, true in cases(op) if true is not None and len({*x} & {*SMOOTH}) == len(x)]
    slopes = op.derivative(*np.array(operands, float).T)
    assert len(slopes) == len(op.arguments)
    for slope, orders in zip(slopes, np.eye(len(slopes), dtype=int).tolist(), strict=True):
        trues = [float(mp.diff(TRUE[op.name], precise(x), orders)) for x in operands]
        assert np.broadcast_to(slope, len(trues)) == pytest.approx(trues, 1e-11, 1e-20)


@each_op
def test_exact(op):
    for operands, true in cases(op):
        arguments = Arithmetic(StepCounter(1 << 20)), *map(rational, operands)
        if true is None:
            with pytest.raises(Invalid):
                op.exact(*arguments)
        else:
            assert is_close(ball(op.exact(*arguments)), true), operands


@each_op
def test_enclosure(op):
    for operands, true in cases(op):
        result = op.enclosure(*(arb(rational(x)) for x in operands))
        if true is None:
            assert not result.is_finite(), operands
        elif len({*operands} & {*SMOOTH}) == len(operands):
            assert is_close(result, true), operands
        else:
            assert not result.is_finite() or result.overlaps(arb(mp.nstr(true, 55), 1e-40)), operands


@each_op
def test_ball(op):
    for operands, true in cases(op):
        parts = [part for x in (*operands, Fraction(0), Fraction(0))[:2] for part in float_ball(x)]
        (value,), (error,) = arithmetic(opcode_of(op), *(np.array([part]) for part in parts))
        if true is None:
            assert math.isnan(value), operands
        else:
            assert abs(true - value) <= error + 1e-50, operands
            assert error < 1e-10 * (1 + abs(value)) or op.name == "modulo", operands


@each_op
def test_symbolic(op):
    names = {"held": lambda x: x, "pi": +mp.pi, **{name: f for name, f in TRUE.items() if name != "pi"}}

    def read(expr):
        if expr.is_Rational:
            return mp.mpf(expr.p) / expr.q
        if expr.is_Symbol:
            return names[expr.name]
        parts = [read(arg) for arg in expr.args]
        if expr.is_Function:
            return names[expr.func.__name__](*parts)
        return mp.fsum(parts) if expr.is_Add else mp.fprod(parts) if expr.is_Mul else mp.power(*parts)

    for operands, true in cases(op):
        numbers = map(sympy.Rational, operands)
        if true is not None:
            assert abs(read(calculate(op, *numbers)) - true) < 1e-40 * (1 + abs(true)), operands
        else:
            with pytest.raises(NoFormula):
                calculate(op, *numbers)


@each_op
def test_what_it_says_of_itself(op):
    for far, limit in zip((-(mp.mpf(10) ** 299), mp.mpf(10) ** 299), op.limits, strict=True):
        if not math.isnan(limit):
            true = true_value(op.name, [far])
            assert (
                true * math.copysign(1, limit) >= abs(far) if math.isinf(limit) else abs(true - limit) < 1e-15
            )
    trues = dict(cases(op))
    assert all(abs(true) <= op.largest for true in trues.values() if true is not None)
    if len(op.arguments) == 2:
        assert op.is_symmetric == all(true == trues[x[::-1]] for x, true in trues.items())


@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_it_is_printed_and_encoded_beside_a_column_of_its_own_name(op):
    program, inputs = EXACTLY(canonical(op(*map(input_at, range(len(op.arguments)))))), [op.spelling, "y"]
    assert parse(source(program, inputs), inputs=inputs) == decode(encode(program)) == program
