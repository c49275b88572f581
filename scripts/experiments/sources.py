"""Theorem 4.1 for Markov and hidden Markov sources, where a learned family competes with the true law."""

import math
from functools import partial

import numpy as np

import shortlaw
from shortlaw.experiments import N, band, distinct, figure, finish, main, predict, trials, where

CHAINS = {
    "bernoulli(1 / (2 + past(1)))": (1 / 2, 1 / 3),
    "if past(1) == 0 then bernoulli(0.1) else bernoulli(3/4)": (0.1, 3 / 4),
}
"""Each with the chance of a 1 after a 0, and after a 1."""
HIDDEN = {
    "hidden(bernoulli(0.1), 0.05, bernoulli(0.8), 0.05)": (0.05, (0.1, 0.8)),
    "hidden(poisson(1), 0.1, poisson(6), 0.1)": (0.1, (1, 6)),
}
"""Each with the chance that its state changes, and the mean in each state."""
FAMILIES = ("kt(0)", "kt(1)", "kt(2)", "ctw(3)", "ctw(5)", "ctw(7)")
QUICK = {"searched": (1000,), "scored": (100, 10_000), "runs": 1}


def observed(rng, source, n):
    if source in CHAINS:
        chances, values = CHAINS[source], [int(rng.integers(2))]
        for draw in rng.random(n - 1).tolist():
            values.append(int(draw < chances[values[-1]]))
        return shortlaw.observe(values, symbols=True)
    change, means = HIDDEN[source]
    means = np.take(means, (rng.integers(2) + np.cumsum(rng.random(n) < change)) % 2)
    if "poisson" in source:
        return shortlaw.observe(rng.poisson(means), ordered=True)
    return shortlaw.observe(1 * (rng.random(n) < means), symbols=True)


def search(rng, source, n, effort):
    data = observed(rng, source, n)
    result, truth = shortlaw.discover(data, effort=effort, workers=1), shortlaw.score(source, data)
    is_exact = result.exact_data_bits == truth.exact_data_bits
    gap = result.total_bits - truth.total_bits
    return {"panel": "search", "winner": str(result.program), "exact": int(is_exact), "gap": gap}


def contest(rng, source, n):
    """By how many bits the best family beats the true law."""
    data = observed(rng, source, n)
    best = min(
        (shortlaw.score(family, data) for family in FAMILIES[: 2 if source in CHAINS else None]),
        key=lambda one: one.total_bits,
    )
    lead = shortlaw.score(source, data).total_bits - best.total_bits
    return {"panel": "contest", "winner": str(best.program), "lead": lead}


def measure(
    sources=(*CHAINS, *HIDDEN),
    searched=(500, 5000),
    scored=(100, 1000, 10**4, 10**5, 10**6),
    runs=2,
    effort=0.25,
):
    yield from trials(partial(search, effort=effort), runs, source=sources, n=searched)
    for source in (source for source in sources if "poisson" not in source):
        # A hidden state is certified row by row.
        yield from trials(
            contest, runs, source=[source], n=[n for n in scored if source in CHAINS or n <= 10**4]
        )


def expected_lead(source, sizes):
    """kt(1) pays (1/2) log(pi m / 2e) in each context, for the m symbols that follow it (Theorem 4.3)."""
    rise, stay = CHAINS[source]
    ones = rise / (1 + rise - stay)
    cost = sum(np.log2(share * sizes * math.pi / 2 / math.e) / 2 for share in (ones, 1 - ones))
    return shortlaw.Program.of(source).bits - shortlaw.Program.of("kt(1)").bits - cost


def draw(rows):
    note = f"{len(distinct(rows, 'run'))} runs a point. Lines are means."
    page, (exact, lead) = figure(
        "A learned family beats the true law until the data is long enough", 2, note=note
    )
    for place, source in enumerate(distinct(rows, "source")):
        label = f"{source}, {shortlaw.Program.of(source).bits} bits"
        band(exact, where(rows, panel="search", source=source), "n", "gap", label)
        if own := where(rows, panel="contest", source=source):
            band(lead, own, "n", "lead", None, f"C{place}")
            if source in CHAINS:
                sizes = np.array(distinct(own, "n"))
                predict(lead, sizes, expected_lead(source, sizes), None, f"C{place}")
    predict(exact, distinct(where(rows, panel="search"), "n"), 0, "the true law")
    finish(exact, "The winner of a short search", N, "its total bits beyond the true law's", yscale="symlog")
    predict(lead, [], [], "predicted, for kt(1)")
    lead.axhline(0, color="black", linestyle=":", label="above this line the family wins")
    ylabel = "bits by which the best family wins"
    finish(lead, "The true law against kt and ctw", N, ylabel, xscale="log")
    return page


if __name__ == "__main__":
    main()
