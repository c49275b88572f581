"""The five codes for coin flips of Barron's chapter 2, and the search beside them.

Each is measured by its bits beyond n h(heads / n), which is what the best coin in hindsight would spend.
"""

import math
from functools import partial

import numpy as np
from scipy.special import betaln

import shortlaw
from shortlaw import information
from shortlaw.experiments import N, band, coin, column, figure, finish, main, predict, trials, where

THETA, SIZE = 0.3187654, 10_000
QUICK = {"runs": 20, "searches": 1, "thetas": 9}


def log_star(x):
    """The bits to name a whole number near x."""
    return np.ceil(np.log2(x) + 2 * np.log2(np.log2(x)))


def lengths(heads, n):
    counts, best = [heads, n - heads], heads / n
    index_bits = -betaln(heads + 1, n - heads + 1) / math.log(2) - math.log2(n + 1)  # log C(n, heads)

    def data_bits(theta):
        return math.ceil(
            n * (information.entropy(counts) + information.divergence(counts, [theta, 1 - theta]))
        )

    # Both two-stage codes round towards 1/2, so that no outcome gets the chance 0.
    towards_half = math.ceil if best <= 0.5 else math.floor
    grid = 2 ** math.ceil(math.log2(n / math.sqrt(max(heads * (1 - best), 1))))
    dyadic = min(max(towards_half(best * grid), 1), grid - 1) / grid
    slices = max(round(math.sqrt(n)), 2)
    place = min(max(towards_half(slices * math.asin(math.sqrt(best)) * 2 / math.pi), 1), slices - 1)
    return {
        "counting": math.ceil(math.log2(n + 1)) + math.ceil(index_bits),
        "uniform mixture": math.ceil(math.log2(n + 1) + index_bits),
        "Beta(1/2, 1/2) mixture": math.ceil((math.log(math.pi) - betaln(*np.add(counts, 0.5))) / math.log(2)),
        "dyadic fraction": float(log_star(grid)) + data_bits(dyadic),
        "Beta quantile": float(log_star(slices)) + data_bits(math.sin(place / slices * math.pi / 2) ** 2),
    }


def regrets(rng, against, n, theta, runs, searches):
    for run, heads in enumerate(rng.binomial(n, theta, runs).tolist()):
        bits = lengths(heads, n)
        if run < searches:
            result = shortlaw.discover(coin(heads, n), exhaustive=True, max_bits=22, workers=1)
            bits["shortlaw's search"] = result.total_bits
        floor = n * information.entropy([heads, n - heads])
        for code, length in bits.items():
            yield {"run": run, "code": code, "regret": round(length - floor, 3)}


def measure(runs=40, searches=3, thetas=21, powers=range(2, 7)):
    trial = partial(regrets, runs=runs, searches=searches)
    yield from trials(trial, against=["n"], n=[10**power for power in powers], theta=[THETA])
    chances = (np.sin(np.linspace(0.1, 1.47, thetas)) ** 2).round(4).tolist()
    yield from trials(trial, against=["theta"], n=[SIZE], theta=chances)


def draw(rows):
    page, panels = figure(
        "Five codes for coin flips: each pays about (1/2) log n bits for not knowing θ", 2, 2
    )
    for side, against in enumerate(("n", "theta")):
        own, mixtures, stages = where(rows, against=against), panels[side], panels[2 + side]
        x = np.unique(column(own, against))
        n, theta = (x, THETA) if against == "n" else (SIZE, x)
        fisher = 1 / (theta * (1 - theta))
        for code in ("counting", "uniform mixture", "Beta(1/2, 1/2) mixture"):
            band(mixtures, where(own, code=code), against, "regret", code)
        predict(mixtures, x, np.log2(n * fisher / (2 * math.pi)) / 2 + 0.5, "equation 2.2, rounded up", "C1")
        predict(mixtures, x, np.log2(n * math.pi / 2) / 2 + 0.5, "equation 2.6, rounded up", "C2")
        for code in ("dyadic fraction", "Beta quantile", "shortlaw's search"):
            band(stages, where(own, code=code), against, "regret", code)
        predict(stages, x, log_star(np.sqrt(n * fisher)), "equation 2.7, up to a constant", "C0")
        predict(stages, x, log_star(np.sqrt(n)), "equation 2.8, up to a constant", "C1")
        if against == "theta":
            mixtures.axvline(0.114, color="0.4", linestyle=":", label="crossings: 0.114, 0.886")
            mixtures.axvline(0.886, color="0.4", linestyle=":")
        for axes, kind in ((mixtures, "Counting and mixtures"), (stages, "Two-stage codes")):
            ylabel = "bits beyond the best coin in hindsight"
            if against == "n":
                finish(axes, f"{kind}, at θ = {THETA:.2f}", N, ylabel, 2, xscale="log")
            else:
                finish(axes, f"{kind}, at n = {SIZE:,}", "chance of heads θ", ylabel, 2)
    return page


if __name__ == "__main__":
    main()
