"""Theorem 3.1: no code beats the true law by c bits with a chance above 2^-c.

The truth is a fair coin, which spends n bits on any n flips. Every code here depends only on the number of
heads, so the chance is an exact sum. Simulated batches give the bands.
"""

import math
from functools import partial

import numpy as np
from scipy.stats import binom

import shortlaw
from shortlaw.experiments import coin, column, distinct, figure, finish, main, predict, runs_by, trials, where

BATCH = 100_000
QUICK = {"n": 40}


def margins(rng, n, batches):
    samples = [coin(heads, n) for heads in range(n + 1)]

    def shannon(program):
        return [math.ceil(shortlaw.score(program, data).data_bits) for data in samples]

    codes = {
        "the Shannon code of bernoulli(2/3)": shannon("bernoulli(2/3)"),
        "the Beta(1/2, 1/2) mixture": shannon("kt(0)"),
        "the shortest program found, and the data": [
            shortlaw.discover(data, exhaustive=True, max_bits=18, workers=1).total_bits for data in samples
        ],
    }
    chances = binom.pmf(range(n + 1), n, 0.5)
    simulated = rng.multinomial(BATCH, chances / chances.sum(), batches) / BATCH
    for code, lengths in codes.items():
        for c in range(21):
            wins = n - np.array(lengths) >= c
            for batch, shares in enumerate(simulated):
                exact, seen = float(chances[wins].sum()), float(shares[wins].sum())
                yield {"code": code, "c": c, "chance": exact, "batch": batch, "simulated": seen}


def measure(n=100, batches=20):
    return trials(partial(margins, batches=batches), n=[n])


def draw(rows):
    note = f"Lines are exact. Bands hold the middle 80% of simulated batches of {BATCH:,} samples."
    page, (axes,) = figure("A code can beat the true law only by luck", 1, note=note)
    for code in distinct(rows, "code"):
        exact = where(rows, code=code, batch=0)
        (line,) = axes.plot(column(exact, "c"), column(exact, "chance"), ".-", label=code)
        sizes, shares = runs_by(where(rows, code=code), "c", "simulated")
        low, high = np.quantile(shares, [0.1, 0.9], axis=1)
        axes.fill_between(sizes, low, high, low > 0, color=line.get_color(), alpha=0.3, linewidth=0)
    predict(axes, sizes, 2.0**-sizes, "Theorem 3.1: at most $2^{-c}$")
    title, ylabel = f"{rows[0]['n']:.0f} flips of a fair coin", "chance of beating the true law by c or more"
    finish(axes, title, "margin c, in bits", ylabel, yscale="log", xticks=range(0, 21, 2))
    return page


if __name__ == "__main__":
    main()
