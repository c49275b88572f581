"""Theorems 4.2, 4.3 and 4.5: a mixture wins for random parameters and loses to simple ones."""

import math
from functools import partial

import numpy as np
from scipy.special import softmax, xlogy

import shortlaw
from shortlaw import information
from shortlaw.experiments import N, band, coin, distinct, figure, finish, main, means, predict, trials, where

MIXTURE, NEAR = "kt(0)", 0.02
SIMPLE = {
    "coin": ([3 / 7, 4 / 7], "bernoulli(4/7)"),
    "die": ([0.1, 0.2, 0.3, 0.4], "categorical(1, 2, 3, 4)"),
}
PATTERNS = {"coin": "bernoulli(?)", "die": "categorical(?, ?, ?, ?)"}
MOST_DIE_POWER = 10
"""The search gives weights about five digits, which beyond 10^10 throws would flatter the mixture."""
QUICK = {"powers": (2, 6, 10, 14), "runs": 2}


def contest(source, chances, n, rng):
    """By how many bits the mixture of all coins, or of all four-sided dice, beats the best fixed law."""
    data = shortlaw.observe(list("abcd")[: len(chances)], counts=rng.multinomial(n, chances))
    fixed = shortlaw.discover(data, tries=PATTERNS[source], effort=0.002, workers=1)
    return {"fixed": str(fixed.program), "lead": fixed.total_bits - shortlaw.score(MIXTURE, data).total_bits}


def coin_prior(max_bits=18):
    """The chance of heads and the length of each short program `bernoulli(...)`."""
    for program in shortlaw.programs(max_bits):
        if str(program).startswith("bernoulli(") and shortlaw.score(program, [0, 1]).status == "ok":
            yield 2 ** -shortlaw.score(program, [1]).data_bits, program.bits


def bayes(prior, theta, n, rng):
    (chances, bits), heads = prior, int(rng.binomial(n, theta))
    laplace = n * information.entropy([heads, n - heads]) + math.log2(n * math.pi / 2) / 2
    posterior = softmax(xlogy(heads, chances) + xlogy(n - heads, 1 - chances) - bits * math.log(2))
    return {
        "laplace_error": abs(shortlaw.score(MIXTURE, coin(heads, n)).data_bits - laplace),
        "posterior": float(posterior[abs(chances - theta) < NEAR].sum()),
    }


def follow(rng, kind, source, powers, prior):
    simple = SIMPLE[source][0]
    chances = rng.dirichlet([4] * len(simple)) if kind == "random" else simple
    for n in (10**power for power in powers if source == "coin" or power <= MOST_DIE_POWER):
        yield {"panel": "contest", "n": n} | contest(source, chances, n, rng)
    for n in (10, 30, 100, 300, 1000, 3000, 10**4, 10**5) if source == "coin" else ():
        yield {"panel": "bayes", "n": n} | bayes(prior, chances[1], n, rng)


def measure(powers=range(2, 15), runs=8, sources=("coin", "die"), prior_bits=18):
    trial = partial(follow, powers=powers, prior=np.transpose(list(coin_prior(prior_bits))))
    return trials(trial, runs, kind=("random", "simple"), source=sources)


def draw(rows):
    page, (lead, error, mass) = figure("A family wins for random parameters, and loses to simple ones", 3)
    for kind in ("random", "simple"):
        for source in distinct(rows, "source"):
            own, (chances, program) = where(rows, panel="contest", kind=kind, source=source), SIMPLE[source]
            color = band(lead, own, "n", "lead", program if kind == "simple" else f"a random {source}")
            sizes, k = means(own, "n", "lead")[0], len(chances)
            # The mixture's expected redundancy, from Theorem 4.3.
            volume = (k / 2 * math.log(math.pi) - math.lgamma(k / 2)) / math.log(2)
            cost = (k - 1) / 2 * np.log2(sizes / (2 * math.pi * math.e)) + volume
            if kind == "simple":
                saved = shortlaw.Program.of(program).bits - shortlaw.Program.of(MIXTURE).bits
                predict(lead, sizes, saved - cost, None, color)
        own = where(rows, panel="bayes", kind=kind)
        name = "a random coin" if kind == "random" else SIMPLE["coin"][1]
        color = "C0" if kind == "random" else "C2"
        band(error, own, "n", "laplace_error", name, color)
        band(mass, own, "n", "posterior", name, color)
    predict(lead, [], [], "predicted, for simple ones")
    lead.axhline(0, color="black", linestyle=":", label="Theorem 4.2: random ends above")
    ylabel = f"bits by which {MIXTURE} beats the best fixed law"
    finish(lead, f"The mixture of all coins or dice, {MIXTURE}", N, ylabel, 2, xscale="log")
    sizes = means(own, "n", "posterior")[0]
    predict(error, sizes, math.log2(math.e) / 4 / sizes, "(log e) / 4n, from Stirling's series")
    finish(
        error, "Laplace's approximation to it (Theorem 4.3)", N, "error, in bits", xscale="log", yscale="log"
    )
    predict(mass, sizes, 1, "Theorem 4.5: the limit")
    ylabel = f"posterior mass within {NEAR} of the true chance"
    finish(mass, "Bayes, with the prior $2^{-bits}$ on short coins", N, ylabel, xscale="log")
    return page


if __name__ == "__main__":
    main()
