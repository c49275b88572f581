"""The fit check for data with context.

Under the true law, each observation's rank within its own law is uniform, and independent of all that the
program could have read (Rosenblatt's transform). Several tests look for a departure, and Bonferroni's bound
joins them. Fitting pulls each statistic down, so the check errs on the side of silence.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.memory import written_out
from shortlaw.fit.missing import reads_unknown
from shortlaw.fit.rows import RowSample
from shortlaw.inference.goodness import BAD_FIT, BEYOND_FLOATS, Goodness, Misfit, exemption
from shortlaw.information.hypotheses import ChiSquared, chi_squared_test
from shortlaw.language.needs import longest_read, remembers
from shortlaw.language.primitives import INPUT, PAST, TIME, input_at, literal
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.machine.fast.compiler import compile_term
from shortlaw.machine.fast.layout import ESTIMATE, Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.machine.fast.run import NO_HOLES
from shortlaw.search.problem import Problem

_FEWEST_ROWS, _MOST_ROWS = 20, 100_000
"""With fewer there is no check, and with more it takes a sample."""
_STRETCH = 1000
"""A longer series is checked in runs of so many rows."""
_SEED = 0x5B07_1A3F_92C4
"""Not a small number, whose stream may be the very one that made simulated data."""
_MOST_GROUPS = 8
"""Into which a variable with many values is cut. Labels stay apart while they average five rows."""
_LONGEST_LAG = 24
"""Of the correlations that are tested. None is beyond a fifth of the rows."""


class _Test(NamedTuple):
    result: ChiSquared
    remark: str
    """What a large statistic would mean."""
    misfits: tuple[Misfit, ...] = ()


def check_varying(program: Term, problem: Problem, shape: Goodness | None = None) -> Goodness:
    """`shape` is the check of a fixed law on the values. It stands in for that of the ranks' shape."""
    from scipy.special import ndtri

    lag = longest_read(program)
    if exempt := exemption(program):
        return exempt
    if lag is None:
        return Goodness(unchecked="the check needs each lag of `past` to be written as a number")
    program, arrays = written_out(program, problem.row_arrays)
    rows = _checked_rows(problem, lag)
    if len(rows := rows[~reads_unknown(program, RowSample.at(arrays, rows))]) < _FEWEST_ROWS:
        return Goodness(unchecked=f"the check needs {_FEWEST_ROWS} rows that the law can predict")
    if (
        _is_too_far_out(problem)
        or remembers(program)
        or not np.isfinite(ranks := _ranks(program, arrays, rows)).all()
    ):
        return BEYOND_FLOATS
    z = ndtri(ranks.clip(1e-6, 1 - 1e-6))
    z = (z - z.mean()) / z.std()
    tests = [*_drift_tests(z, problem, rows), *([_correlation_test(z)] if problem.data.ordered else [])]
    tests = [test for test in tests if math.isfinite(test.result.statistic)]  # The ranks may be all alike.
    if shape is None or shape.statistic is None:
        tests.append(_shape_test(ranks))
    else:
        tests.append(_Test(ChiSquared(shape.statistic, shape.df), "", shape.misfits))
    # On many rows several p-values underflow to 0, and then the statistics tell which is least.
    worst, remark, misfits = min(
        tests, key=lambda test: (test.result.p_value, test.result.df - test.result.statistic)
    )
    goodness = Goodness(min(worst.p_value * len(tests), 1.0), worst.statistic, worst.df)
    is_bad = worst.p_value * len(tests) < BAD_FIT
    return replace(goodness, remark=remark, misfits=misfits) if is_bad else goodness


def _is_too_far_out(problem: Problem) -> bool:
    """Whether floats misplace the observations by a part of their spread that the ranks would show."""
    view, errors = problem.view, problem.row_arrays.records["edge_error"]
    return not np.median(errors) < 1e-3 * max(view.sample.half_spread, view.sample.width) * float(view.unit)


def _checked_rows(problem: Problem, lag: int) -> Integers:
    """A row that occurs many times is drawn as often. Past a limit, they are taken evenly from all the data.

    Those of a series come in stretches, which keep their correlation.
    """
    ends = np.cumsum(problem.row_arrays.weights)
    size, stretch = ends[-1] - lag, _STRETCH if problem.data.ordered else 1
    places = np.arange(min(max(size, 0), _MOST_ROWS))
    if size > _MOST_ROWS:
        places = places // stretch * stretch * (size / _MOST_ROWS) // 1 + places % stretch
    return np.asarray(ends.searchsorted(lag + places, side="right"))


def _ranks(program: Term, row_arrays: RowArrays, rows: Integers) -> Floats:
    """Within its cell, an observation takes a place at random."""
    code = compile_term(program, row_arrays.symbols)
    below = row_arrays.records.copy()
    below["high"], below["low"], below["is_tail"] = below["low"], -math.inf, False
    both = replace(row_arrays, records=below), row_arrays
    shares = [np.exp(own.log_masses(code, NO_HOLES, rows, ESTIMATE)[0][0]) for own in both]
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


def _drift_tests(z: Floats, problem: Problem, rows: Integers) -> Iterator[_Test]:
    """Whether the standardised errors, or their sizes, differ by groups of a variable, or by its ranks."""
    data, shares = problem.data, np.linspace(0, 1, min(_bins(len(z)), _MOST_GROUPS) + 1)[1:-1]
    names, sizes = [column.name for column in data.inputs], (np.abs(z) - np.abs(z).mean()) / np.abs(z).std()
    sample = RowSample.at(problem.row_arrays, rows)
    for term in [*map(input_at, range(len(names))), *[TIME(), PAST(literal(1))] * data.ordered]:
        name, is_label = source(term, names), term.primitive is INPUT and data.inputs[term.value].labels
        _, groups, counts = np.unique(values_of(term, sample), return_inverse=True, return_counts=True)
        ranks = ((np.cumsum(counts) - counts / 2) / len(z))[groups]
        if len(counts) > _MOST_GROUPS and not (is_label and 5 * len(counts) <= len(z)):
            groups = np.unique(shares.searchsorted(ranks), return_inverse=True)[1]
        if not groups.any():
            continue
        for values, what in ((z, "centre"), (sizes, "spread")):
            statistic = float(np.sum(np.bincount(groups, values) ** 2 / np.bincount(groups)))
            yield _Test(
                ChiSquared(statistic, int(groups.max())), f"the {what} of the errors changes with {name}"
            )
        # A steady drift shows far sooner in one degree of freedom than in many.
        if groups.max() > 1 and not is_label:
            trend = float(np.sum(z * ranks) ** 2 / (len(z) * ranks.var()))
            yield _Test(ChiSquared(trend, 1), f"the centre of the errors changes with {name}")


def _correlation_test(z: Floats) -> _Test:
    n = len(z)
    links = [np.sum(z[k:] * z[:-k]) ** 2 / (n - k) for k in range(1, min(n // 5, _LONGEST_LAG) + 1)]
    remark = f"the errors are correlated, most of all at lag {np.argmax(links) + 1}"
    return _Test(ChiSquared(float(np.sum(links)), len(links)), remark)
