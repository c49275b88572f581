"""The fit check for a law that changes from row to row.

Under the true law, each observation's rank within its own law is uniform, and independent of all that the
program could have read (Rosenblatt's transform). Several tests look for a departure, and Bonferroni's bound
joins them. Fitting pulls each statistic down, so the check errs on the side of silence.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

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
_MOST_INPUTS, _LONGEST_LAG = 10, 24

_Test = tuple[float, int, str]
"""A chi-squared statistic, its degrees of freedom, and what a large value would mean."""


def check_varying(program: Term, problem: Problem) -> Goodness:
    from scipy.special import chdtrc, ndtri

    lag, sheet = longest_lag(program), problem.sheet
    if exempt := exemption(program):
        return exempt
    if lag is None:
        return Goodness(unchecked="the check needs each lag of `past` to be written as a number")
    # A row that occurs many times is drawn as often, up to a limit.
    repeats = sheet.weights[lag:] * (
        1.0 if sheet.rows.repeats is None else min(_MOST_ROWS / problem.data.n, 1.0)
    )
    rows = lag + np.repeat(np.arange(len(repeats)), repeats.astype(np.int64))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return Goodness(unchecked=f"the check needs {_FEWEST_ROWS} rows that the law can predict")
    if not np.isfinite(ranks := _ranks(program, problem, rows)).all():
        return BEYOND_FLOATS
    tests = list(_tests(ranks, ndtri(ranks.clip(1e-6, 1 - 1e-6)), Frame(problem, rows)))
    chance, statistic, df, remark = min((float(chdtrc(df, x)), x, df, words) for x, df, words in tests)
    p_value = min(chance * len(tests), 1.0)
    return Goodness(p_value, statistic, df, remark=remark if p_value < BAD_FIT else "")


def _ranks(program: Term, problem: Problem, rows: Integers) -> Floats:
    """Within its cell, an observation takes a place at random."""
    sheet, code = problem.sheet, compile_term(program, problem.sheet.symbols)
    below = sheet.arrays[0].copy()
    below["high"], below["low"], below["is_tail"] = below["low"], -math.inf, False
    sheets = replace(sheet, arrays=(below, *sheet.arrays[1:])), sheet
    shares = [np.exp(own.log_masses(code, NO_HOLES, rows, ESTIMATE)[0][0]) for own in sheets]
    return np.asarray(shares[0] + np.random.default_rng(_SEED).random(len(rows)) * shares[1])


def _tests(ranks: Floats, z: Floats, frame: Frame) -> Iterator[_Test]:
    n, data = len(ranks), frame.problem.data
    bins = int(min(max(n ** (2 / 5), 4), 20))
    # The outermost bins are the smallest, since tails are where laws fail.
    tail = min(max(6 / n, 0.2 / bins), 1 / bins)
    edges = np.unique(np.r_[np.linspace(0, 1, bins + 1), tail, 1 - tail].round(9))
    edges = edges if np.diff(edges).min() * n >= 4 else np.linspace(0, 1, bins + 1)
    seen, expected = np.histogram(ranks.clip(0, 1), edges)[0], n * np.diff(edges)
    yield float(np.sum((seen - expected) ** 2 / expected)), len(seen) - 1, "the noise has another shape"

    names, z = [column.name for column in data.inputs], (z - z.mean()) / z.std()
    sizes = (np.abs(z) - np.abs(z).mean()) / np.abs(z).std()
    inputs = [Variable("input", place) for place in range(min(len(names), _MOST_INPUTS))]
    for variable in inputs + [Variable("t"), Variable("past", 1)] * data.ordered:
        column = frame.column(variable)
        groups = np.unique(
            np.quantile(column, np.linspace(0, 1, min(bins, 8) + 1)[:-1], method="higher").searchsorted(
                column, side="left"
            ),
            return_inverse=True,
        )[1]
        for values, what in ((z, "centre"), (sizes, "spread")) if groups.any() else ():
            statistic = float(np.sum(np.bincount(groups, values) ** 2 / np.bincount(groups)))
            yield (
                statistic,
                int(groups.max()),
                f"the {what} of the errors changes with {source(variable.term, names)}",
            )
    if data.ordered:
        links = np.array(
            [np.sum(z[k:] * z[:-k]) ** 2 / (n - k) for k in range(1, min(n // 5, _LONGEST_LAG) + 1)]
        )
        yield (
            float(links.sum()),
            len(links),
            f"the errors are correlated, most of all at lag {links.argmax() + 1}",
        )
