"""Theorems 4.6 to 4.8: three estimators still converge when no short program is true.

Barron leaves open whether the histogram with the shortest description has the width that converges fastest.
"""

import numpy as np

import shortlaw
from shortlaw.experiments import (
    N,
    band,
    distinct,
    figure,
    finish,
    main,
    means,
    predict,
    sample,
    trials,
    where,
)

FINE, CELLS = 5040, 40
"""The density is constant on each of FINE cells of [0, 1]. The search sees CELLS of them."""
QUICK = {"powers": (2, 4, 6), "runs": 1, "effort": 0.06, "histograms": 2}


def true_masses():
    """A smooth density: the exponential of a few waves with random heights."""
    x, heights = (np.arange(FINE) + 0.5) / FINE, np.random.default_rng(8).normal(0, 0.45, (2, 3))
    angles = np.pi * np.outer([1, 2, 4], x)
    masses = np.exp(heights[0] @ np.cos(angles) + heights[1] @ np.sin(angles))
    return masses / masses.sum()


def estimates(rng, n, effort):
    values, masses = np.arange(CELLS) / CELLS, true_masses().reshape(CELLS, -1).sum(axis=1)
    data = sample((values, masses), n, rng, 1 / CELLS)
    # Cover's limit on length must grow without bound, but more slowly than n.
    options = {
        "two-stage (Theorem 4.6)": {},
        "Cover's (Theorem 4.7)": {"penalty": 0, "max_bits": round(8 * n ** (1 / 3))},
        "program bits doubled (Theorem 4.8)": {"penalty": 2},
    }
    for estimator, own in options.items():
        result = shortlaw.discover(data, effort=effort, workers=1, **own)
        fitted = result.law.cell_probability(values, 1 / CELLS)
        error = float(abs(fitted - masses).sum() + 1 - fitted.sum())
        yield {"panel": "estimator", "estimator": estimator, "bits": result.program_bits, "error": error}


def histogram(counts, bins):
    """The total bits of a histogram as a program, with the best coarseness of its weights."""
    heights, totals = counts.reshape(bins, -1).sum(axis=1), []
    for coarseness in (1, 2, 4, 8):
        weights = np.maximum(np.round(heights / np.sqrt(heights.mean()) / coarseness), 1).astype(int)
        program = shortlaw.Program.of(f"tilt(uniform(0, 1), {', '.join(map(str, weights))})")
        totals.append(program.bits - heights @ np.log2(weights / weights.sum() * bins / FINE))
    return min(totals)


def widths(rng, n):
    masses = true_masses()
    counts = rng.multinomial(n, masses)
    choices = [k for k in range(2, FINE) if FINE % k == 0 and 0.4 < k / n ** (1 / 3) < 5]

    def error(bins):
        return float(abs(counts.reshape(bins, -1).mean(axis=1)[:, None] / n - masses.reshape(bins, -1)).sum())

    shortest = min(choices, key=lambda bins: histogram(counts, bins))
    for rule, bins in (
        ("the shortest description", shortest),
        ("the least L1 error", min(choices, key=error)),
    ):
        yield {"panel": "histogram", "rule": rule, "bins": bins, "error": error(bins)}


def measure(powers=range(2, 7), runs=4, effort=0.1, histograms=5):
    sizes = [10**power for power in powers]
    yield from trials(estimates, runs, n=sizes, effort=[effort])
    yield from trials(widths, histograms, n=sizes)


def draw(rows):
    page, (truth, errors, bins, cost) = figure("When no short program is true, the error still falls", 2, 2)
    truth.plot(np.linspace(0, 1, FINE), true_masses() * FINE, color="black", label="made from random waves")
    finish(truth, "The true density", "x", "density", ylim=(0, None))
    own, logs = where(rows, panel="estimator"), {"xscale": "log", "yscale": "log"}
    for estimator in distinct(own, "estimator"):
        band(errors, where(own, estimator=estimator), "n", "error", estimator)
    sizes, _ = means(own, "n", "error")
    masses = true_masses().reshape(CELLS, -1).sum(axis=1)
    counted = np.sqrt(2 / np.pi / sizes) * np.sqrt(masses * (1 - masses)).sum()
    predict(errors, sizes, counted, f"expected of the plain shares of {CELLS} cells")
    finish(errors, "Three estimators, each predicted to tend to 0", N, f"L1 error over {CELLS} cells", **logs)
    for rule, rate, name in (
        ("the shortest description", sizes / np.log(sizes), "(n / \\log n)"),
        ("the least L1 error", sizes, "n"),
    ):
        for axes, y, power, verb in ((bins, "bins", 1 / 3, "grows as"), (cost, "error", -1 / 3, "falls as")):
            color = band(axes, where(rows, rule=rule), "n", y, rule)
            last = means(where(rows, rule=rule), "n", y)[1][-1]
            if axes is bins or rate is sizes:
                label = f"{verb} ${name}^{{{3 * power:.0f}/3}}$"
                predict(axes, sizes, last * (rate / rate[-1]) ** power, label, color)
    finish(bins, "Histograms: the width that each rule chooses", N, "number of bins, 1 / width", **logs)
    finish(cost, "Histograms: the error at that width", N, "L1 error of the density", **logs)
    return page


if __name__ == "__main__":
    main()
