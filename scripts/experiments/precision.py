"""Theorem 4.4 with a shared precision: k parameters pay one log log n between them, and not k.

There are k coins, each flipped n times. Inputs x1 to xk say which coin a flip is of, and the law is
`bernoulli` of a sum with a factor for each. That is a `linear` sum, or else each factor is a literal.
"""

import math

import numpy as np

import shortlaw
from shortlaw.experiments import band, distinct, figure, finish, main, means, predict, trials, where

QUICK = {"powers": (4, 8, 12), "runs": 2}


def program_bits(factors, is_shared):
    names = [f"x{place}" for place in range(1, len(factors) + 1)]
    terms = " + ".join(f"{factor!r} * {name}" for factor, name in zip(factors, names, strict=True))
    return shortlaw.Program.of(f"bernoulli({'linear' * is_shared}({terms}))", given=names).bits


def codes(rng, k, n):
    chances = rng.uniform(0.2, 0.8, k)
    shares = rng.binomial(n, chances) / n

    def excess(guesses, shares=shares):
        """The data bits beyond those of the best coins in hindsight, to second order."""
        return n * (guesses - shares) ** 2 / (2 * shares * (1 - shares) * math.log(2))

    middle = round(math.log10(n) / 2)
    rounded = [shares.round(digits) for digits in range(max(middle - 1, 1), middle + 2)]
    shared = min(program_bits(one.tolist(), True) + excess(one).sum() for one in rounded)
    each = [
        min(
            (float(one[coin]) for one in rounded),
            key=lambda x, own=own: program_bits([x], False) + excess(x, own),
        )
        for coin, own in enumerate(shares)
    ]
    for code, bits in (("shared", shared), ("own", program_bits(each, False) + excess(np.array(each)).sum())):
        yield {"code": code, "beyond": bits - excess(chances).sum() - k / 2 * math.log2(n)}


def measure(powers=range(4, 17, 2), runs=30, parameters=(2, 4, 8)):
    return trials(codes, runs, k=parameters, n=[10**power for power in powers])


def draw(rows):
    note = "Lines are means over runs, each moved to start at 0. Bands hold the middle 80% of the runs."
    page, panels = figure("What k parameters cost beyond (k/2) log n", 2, note=note)
    panels[1].sharey(panels[0])
    for axes, code, title in zip(
        panels, ("shared", "own"), ("One precision: a linear sum", "A literal for each"), strict=True
    ):
        for k in distinct(rows, "k"):
            sizes, bits = means(own := where(rows, code=code, k=k), "n", "beyond")
            band(
                axes,
                [row | {"growth": row["beyond"] - bits[0]} for row in own],
                "n",
                "growth",
                f"k = {k:.0f}",
            )
        logs = 2 * np.log2(np.log2(sizes.astype(float)))
        predict(axes, sizes, logs - logs[0], "Theorem 4.4: 2 log log n, for any k")
        finish(
            axes,
            title,
            "flips of each coin, n",
            "growth of redundancy - (k/2) log n, in bits",
            2,
            xscale="log",
        )
    return page


if __name__ == "__main__":
    main()
