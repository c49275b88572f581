"""The sum over all programs learns any true law P: its errors add up to at most L(P) ln 2.

The sum Q is at least 2^-L(P) P(x), and its predictions' divergences add up to the mean of ln P(x) / Q(x).
By Pinsker's inequality, their squared errors add up to at most half as much.
"""

import math

import numpy as np
from scipy.special import rel_entr

import shortlaw
from shortlaw.experiments import band, distinct, figure, finish, main, predict, trials, where

SOURCES = {
    "bernoulli(1/2)": lambda t, last: 1 / 2,
    "bernoulli(1 / t)": lambda t, last: 1 / t,
    "bernoulli(pi / 4)": lambda t, last: math.pi / 4,
    "digit(t / 2)": lambda t, last: t // 2 % 2,
    "bernoulli(cos(past(1)))": lambda t, last: 1 / 2 if last is None else math.cos(last),
}
"""Each with its chance of a 1."""
QUICK = {"n": 24, "runs": 1}


def follow(rng, source, n, options):
    symbols, chances = [], []
    for t in range(1, n + 1):
        chances.append(SOURCES[source](t, symbols[-1] if symbols else None))
        symbols.append(int(rng.random() < chances[-1]))
    text = "".join(map(str, symbols))
    zero, one, *starts = shortlaw.complexity(["0", "1", *(text[:t] for t in range(1, n))], **options)
    first = 1 / (1 + 2 ** (one.probability_bits - zero.probability_bits))
    p, q = np.array(chances), np.array([first, *(start.next["1"] for start in starts)])
    divergences, squares = np.cumsum(rel_entr(p, q) + rel_entr(1 - p, 1 - q)), np.cumsum((p - q) ** 2)
    for t in np.unique(np.geomspace(1, n, 24).round().astype(int)).tolist():
        yield {"t": t, "divergence": divergences[t - 1], "squares": squares[t - 1]}


def measure(sources=SOURCES, n=128, runs=4, max_bits=None):
    def sequence(rng, source):
        return follow(rng, source, n, {"max_bits": max_bits, "effort": 0})

    return trials(sequence, runs, source=sources)


def draw(rows):
    page, (divergence, squares) = figure(
        "The errors of the sum over programs add up to less than its bound", 2
    )
    for source in distinct(rows, "source"):
        own, bits = where(rows, source=source), shortlaw.Program.of(source).bits
        for axes, y, bound in (
            (divergence, "divergence", math.log(2)),
            (squares, "squares", math.log(2) / 2),
        ):
            color = band(axes, own, "t", y, f"{source}, {bits} bits")
            predict(axes, distinct(own, "t"), bits * bound, None, color)
    for axes, title, ylabel, bound in (
        (divergence, "Divergence from the true chances", "sum so far, in nats", "L(P) ln 2"),
        (squares, "Squared error of the chance of a 1", "sum so far", "L(P) ln 2 / 2"),
    ):
        predict(axes, [], [], f"the bound, {bound}")
        finish(axes, title, "symbols predicted", ylabel, 2, xscale="log", ylim=(0, None))
    return page


if __name__ == "__main__":
    main()
