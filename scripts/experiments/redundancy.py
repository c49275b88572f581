"""Theorems 3.2, 3.3 and 4.4: simple parameters cost O(1) bits, and k random ones (k/2) log n."""

from functools import partial

import numpy as np

import shortlaw
from shortlaw.experiments import (
    N,
    band,
    cell_masses,
    column,
    figure,
    finish,
    main,
    means,
    predict,
    sample,
    trials,
    where,
)

# By the number of random parameters: a pattern with holes, and the range from which each is drawn.
FAMILIES = {
    1: ("bernoulli(?)", [(0.2, 0.8)]),
    2: ("negbinomial(?, ?)", [(3, 6), (0.4, 0.7)]),
    3: ("mix(?, poisson(?), poisson(?))", [(0.3, 0.7), (1, 3), (8, 12)]),
}
SIMPLE, MIXTURE = "bernoulli(4/7)", "kt(0)"
QUICK = {"powers": (4, 7, 10), "runs": 3}


def follow(rng, k, powers):
    pattern, ranges = FAMILIES[max(k, 1)]
    law = pattern.replace("?", "{:.15f}").format(*(rng.uniform(*ends) for ends in ranges)) if k else SIMPLE
    cells = cell_masses(law, 1)
    for n in (10**power for power in powers):
        data = sample(cells, n, rng)
        # The family is offered as a candidate, so that a small effort is enough.
        result = shortlaw.discover(data, tries=pattern, effort=0.004, workers=1)
        codes = {"search": result} | ({"mixture": shortlaw.score(MIXTURE, data)} if k == 1 else {})
        truth = shortlaw.score(law, data).exact_data_bits
        for code, scored in codes.items():
            redundancy = float(scored.total_bits - truth)
            yield {"code": code, "n": n, "program": str(scored.program), "redundancy": redundancy}


def measure(powers=range(4, 14), runs=10, parameters=range(4)):
    return trials(partial(follow, powers=powers), runs, k=parameters)


def slope(rows):
    """Bits for each doubling of n, by least squares."""
    return np.polyfit(np.log2(column(rows, "n")), column(rows, "redundancy"), 1)[0]


def predicted_growth(n, k, code):
    """Theorem 4.4 gives a two-stage code one log log n term, whatever k is. A simple law has neither term."""
    return k / 2 * np.log2(n) + 2 * np.log2(np.log2(n)) * (code == "search" and k > 0)


def draw(rows):
    page, (total, each) = figure(
        "Simple parameters cost a fixed number of bits, and random ones grow with log n",
        2,
        note="Lines are means over runs. Bands hold the middle 80% of the runs. Each c fits the first n.",
    )
    for code, k in dict.fromkeys((row["code"], int(row["k"])) for row in rows):
        own = where(rows, code=code, k=k)
        name = f"the mixture {MIXTURE}" if code == "mixture" else FAMILIES[k][0] if k else SIMPLE
        color = band(total, own, "n", "redundancy", f"k = {k}, {name}: slope {round(slope(own), 2) + 0:.2f}")
        sizes, bits = means(own, "n", "redundancy")
        growth = predicted_growth(sizes, k, code)
        predict(total, sizes, growth + bits[0] - growth[0], None, color)
        rates = [row | {"rate": row["redundancy"] / row["n"]} for row in own]
        band(each, rates, "n", "rate", f"k = {k}, {name}")
    predict(total, [], [], "(k/2) log n + 2 log log n + c; for the mixture (k/2) log n + c")
    finish(total, "In all (Theorem 4.4)", N, "bits beyond the true law's", xscale="log")
    predict(each, sizes, np.log2(sizes) / sizes / 2, "(log n) / 2n, which tends to 0")
    finish(
        each,
        "For each observation (Theorems 3.2, 3.3)",
        N,
        "redundancy / n, in bits",
        xscale="log",
        yscale="log",
    )
    return page


if __name__ == "__main__":
    main()
