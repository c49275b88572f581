"""Theorem 4.1 for laws of 25 to 60 bits, which have two constants or more and lie beyond the dovetailer."""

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

LAWS = {
    "weibull(3/2, sqrt(10))": 0.2,
    "gamma(sqrt(7), log(10))": 0.2,
    "mix(1/3, poisson(e), poisson(12))": 1,
    "mix(1/4, exactly(0), negbinomial(7/2, 1/e))": 1,
    "mix(0.3, normal(2, 1), gamma(12, sqrt(2)))": 0.2,
    "mix(1/5, poisson(pi), mix(1/3, poisson(14), binomial(40, 0.7)))": 1,
}
"""Each with its resolution."""
QUICK = {"powers": (3, 7), "runs": 1}


def search(rng, law, n, effort):
    data = sample(cell_masses(law, LAWS[law]), n, rng, LAWS[law])
    result, truth = shortlaw.discover(data, effort=effort, workers=1), shortlaw.score(law, data)
    # Another spelling of the true law counts: it spends the same certified bits on the data.
    is_exact = result.exact_data_bits == truth.exact_data_bits
    gap = result.program_bits + result.data_bits - truth.program_bits - truth.data_bits
    return {"winner": str(result.program), "exact": int(is_exact), "missed": int(gap > 0 and not is_exact)}


def measure(laws=LAWS, powers=(2, 3, 5, 7, 9), runs=4, effort=0.15):
    return trials(search, runs, law=laws, n=[10**power for power in powers], effort=[effort])


def draw(rows):
    runs, effort = len(distinct(rows, "run")), rows[0]["effort"]
    note = f"{runs} runs a point, each a search at effort {effort:g}. Bands are 80% intervals."
    page, (exact, missed) = figure("Longer laws are revealed too, from more data", 2, note=note)
    for law in distinct(rows, "law"):
        rate(exact, where(rows, law=law), "n", "exact", f"{law}, {shortlaw.Program.of(law).bits} bits")
    predict(exact, distinct(rows, "n"), 1, "Theorem 4.1: the limit")
    finish(exact, "The winner is the true law", N, "share of runs", xscale="log")
    rate(missed, rows, "n", "missed", "all the laws together")
    title = "The search failed: the true law is shorter than its winner"
    finish(missed, title, N, "share of runs", xscale="log", ylim=(-0.05, 1.05))
    return page


if __name__ == "__main__":
    main()
