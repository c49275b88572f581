"""Theorem 4.1 for laws of 30 to 61 bits, which have two constants or more and lie beyond the dovetailer."""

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
    "gamma(sqrt(7), log(10))": ("gamma(?, ?)", 0.2),
    "mix(1/3, poisson(e), poisson(12))": ("mix(?, poisson(?), poisson(?))", 1),
    "mix(1/4, exactly(0), negbinomial(7/2, 1/e))": ("mix(?, exactly(0), negbinomial(?, ?))", 1),
    "mix(0.3, normal(2, 1), gamma(12, sqrt(2)))": ("mix(?, normal(?, ?), gamma(?, ?))", 0.5),
    "mix(1/5, poisson(pi), mix(1/3, poisson(14), binomial(40, 0.7)))": (
        "mix(?, poisson(?), mix(?, poisson(?), binomial(?, ?)))",
        1,
    ),
}
"""Each with its family, and its resolution."""
QUICK = {"powers": (3, 7), "runs": 1}


def search(rng, law, n, effort):
    family, resolution = LAWS[law]
    data = sample(cell_masses(law, resolution), n, rng, resolution)
    unaided, truth = shortlaw.discover(data, effort=effort, workers=1), shortlaw.score(law, data)
    aided = shortlaw.discover(data, tries=[family, unaided.program], effort=0, workers=1)
    for name, result in (("unaided", unaided), ("aided", aided)):
        # Another spelling of the true law counts: it spends the same certified bits on the data.
        is_exact = result.exact_data_bits == truth.exact_data_bits
        gap = result.program_bits + result.data_bits - truth.program_bits - truth.data_bits
        yield {"search": name, "winner": str(result.program)[:80], "exact": int(is_exact), "gap": gap}


def measure(laws=LAWS, powers=(3, 5, 7, 9), runs=3, effort=0.1):
    return trials(search, runs, law=laws, n=[10**power for power in powers], effort=[effort])


def draw(rows):
    note = f"{len(distinct(rows, 'run'))} runs a point. Bands are 80% intervals."
    page, panels = figure("Longer laws are revealed too, from more data", 2, note=note)
    titles = {"aided": "The true family is tried too", "unaided": f"Unaided, at effort {rows[0]['effort']:g}"}
    for axes, (name, title) in zip(panels, titles.items(), strict=True):
        for law in distinct(rows, "law"):
            label = f"{law}, {shortlaw.Program.of(law).bits} bits" if name == "aided" else None
            rate(axes, where(rows, law=law, search=name), "n", "exact", label)
        predict(axes, distinct(rows, "n"), 1, "Theorem 4.1: the limit" if name == "unaided" else None)
        finish(axes, title, N, "share of runs that find the true law", xscale="log")
    return page


if __name__ == "__main__":
    main()
