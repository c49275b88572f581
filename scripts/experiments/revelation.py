"""Barron's Theorem 4.1: from some n on, the shortest program is exactly the law that made the data."""

import shortlaw
from shortlaw.experiments import (
    N,
    cell_masses,
    distinct,
    figure,
    finish,
    main,
    predict,
    rate,
    sample,
    trials,
    where,
)

COINS = ("bernoulli(1/2)", "bernoulli(4/7)", "bernoulli(1/e)", "bernoulli(pi/4)")
WAITS = ("exponential(3)", "exponential(2/7)", "exponential(1/log(2))")
QUICK = {"powers": (1, 3, 5, 7, 9), "runs": 3}


def search(rng, law, n):
    resolution = 1 if law in COINS else 0.2
    data = sample(cell_masses(law, resolution), n, rng, resolution)
    result = shortlaw.discover(data, exhaustive=True, max_bits=20, workers=1)
    # Another spelling of the true law counts: it spends the same certified bits on the data.
    is_exact = result.exact_data_bits == shortlaw.score(law, data).exact_data_bits
    return {"winner": str(result.program), "exact": int(is_exact)}


def measure(laws=COINS + WAITS, powers=range(1, 10), runs=16):
    return trials(search, runs, law=laws, n=[10**power for power in powers])


def draw(rows):
    runs = len(distinct(rows, "run"))
    note = f"{runs} runs a point, each a search of every program up to 20 bits. Bands are 80% intervals."
    page, panels = figure("With enough data, the shortest program is exactly the true law", 2, note=note)
    for axes, title, laws in zip(panels, ("Coin flips", "Waiting times"), (COINS, WAITS), strict=True):
        for law in (law for law in laws if where(rows, law=law)):
            rate(axes, where(rows, law=law), "n", "exact", f"{law}, {shortlaw.Program.of(law).bits} bits")
        predict(axes, distinct(rows, "n"), 1, "Theorem 4.1: the limit")
        finish(axes, title, N, "share of runs that find the true law", 2, xscale="log")
    return page


if __name__ == "__main__":
    main()
