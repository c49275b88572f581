"""The fit check for a law that changes from row to row.

Under the true law, each observation's rank within its own law is uniform, and independent of all that the
program could have read (Rosenblatt's transform). Several tests look for a departure, and Bonferroni's bound
joins them. Fitting pulls each statistic down, so the check errs on the side of silence.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shortlaw.information.hypotheses import ChiSquared, chi_squared_test
from shortlaw.language.needs import longest_lag
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.formulas.forms import Variable
from shortlaw.search.formulas.targets import Frame
from shortlaw.search.problem import Problem
from shortlaw.search.summary.goodness import BAD_FIT, BEYOND_FLOATS, Goodness, exemption

_FEWEST_ROWS, _MOST_ROWS = 20, 100_000
_SEED = 0x5B07_1A3F_92C4
"""Not a small number, whose stream may be the very one that made simulated data."""
_MOST_INPUTS, _MOST_GROUPS, _LONGEST_LAG = 10, 8, 24


class _Test(NamedTuple):
    result: ChiSquared
    remark: str
    """What a large statistic would mean."""


def check_varying(program: Term, problem: Problem) -> Goodness:
    from scipy.special import ndtri

    lag, sheet = longest_lag(program), problem.sheet
    if exempt := exemption(program):
        return exempt
    if lag is None:
        return Goodness(unchecked="the check needs each lag of `past` to be written as a number")
    # A row that occurs many times is drawn as often, up to a limit.
    share = 1.0 if sheet.rows.repeats is None else min(_MOST_ROWS / problem.data.n, 1.0)
    repeats = sheet.weights[lag:] * share
    rows = lag + np.repeat(np.arange(len(repeats)), repeats.astype(np.int64))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return Goodness(unchecked=f"the check needs {_FEWEST_ROWS} rows that the law can predict")
    if not np.isfinite(ranks := _ranks(program, problem, rows)).all():
        return BEYOND_FLOATS
    z, frame = ndtri(ranks.clip(1e-6, 1 - 1e-6)), Frame(problem, rows)
    z = (z - z.mean()) / z.std()
    tests = [_shape_test(ranks), *_drift_tests(z, frame)]
    if problem.data.ordered:
        tests.append(_correlation_test(z))
    # On many rows several p-values underflow to 0, and then the statistics tell which is least.
    worst, remark = min(tests, key=lambda test: (test.result.p_value, test.result.df - test.result.statistic))
    p_value = min(worst.p_value * len(tests), 1.0)
    return Goodness(p_value, worst.statistic, worst.df, remark=remark if p_value < BAD_FIT else "")


def _ranks(program: Term, problem: Problem, rows: Integers) -> Floats:
    """Within its cell, an observation takes a place at random."""
    sheet, code = problem.sheet, compile_term(program, problem.sheet.symbols)
    below = sheet.arrays[0].copy()
    below["high"], below["low"], below["is_tail"] = below["low"], -math.inf, False
    sheets = replace(sheet, arrays=(below, *sheet.arrays[1:])), sheet
    shares = [np.exp(own.log_masses(code, NO_HOLES, rows, ESTIMATE)[0][0]) for own in sheets]
    return np.asarray(shares[0] + np.random.default_rng(_SEED).random(len(rows)) * shares[1])


def _bins(n: int) -> int:
    return int(min(max(n ** (2 / 5), 4), 20))


def _shape_test(ranks: Floats) -> _Test:
    n, bins = len(ranks), _bins(len(ranks))
    # The outermost bins are the smallest, since tails are where laws fail.
    tail, even = min(max(6 / n, 0.2 / bins), 1 / bins), np.linspace(0, 1, bins + 1)
    edges = np.unique(np.r_[even, tail, 1 - tail].round(9))
    edges = edges if np.diff(edges).min() * n >= 4 else even
    seen = np.histogram(ranks.clip(0, 1), edges)[0]
    return _Test(chi_squared_test(seen, n * np.diff(edges)), "the noise has another shape")


def _drift_tests(z: Floats, frame: Frame) -> Iterator[_Test]:
    """Whether the standardised errors, or their sizes, differ between the quantile groups of a variable."""
    data, shares = frame.problem.data, np.linspace(0, 1, min(_bins(len(z)), _MOST_GROUPS) + 1)[:-1]
    names, sizes = [column.name for column in data.inputs], (np.abs(z) - np.abs(z).mean()) / np.abs(z).std()
    inputs = [Variable("input", place) for place in range(min(len(names), _MOST_INPUTS))]
    for variable in inputs + [Variable("t"), Variable("past", 1)] * data.ordered:
        column, name = frame.column(variable), source(variable.term, names)
        places = np.quantile(column, shares, method="higher").searchsorted(column)
        groups = np.unique(places, return_inverse=True)[1]
        if not (df := int(groups.max())):
            continue
        for values, what in ((z, "centre"), (sizes, "spread")):
            statistic = float(np.sum(np.bincount(groups, values) ** 2 / np.bincount(groups)))
            yield _Test(ChiSquared(statistic, df), f"the {what} of the errors changes with {name}")


def _correlation_test(z: Floats) -> _Test:
    n = len(z)
    links = [np.sum(z[k:] * z[:-k]) ** 2 / (n - k) for k in range(1, min(n // 5, _LONGEST_LAG) + 1)]
    remark = f"the errors are correlated, most of all at lag {np.argmax(links) + 1}"
    return _Test(ChiSquared(float(np.sum(links)), len(links)), remark)
