"""From Csiszár and Shields: two error exponents, the redundancy of three codes, and the order of a chain."""

import math
from functools import partial

import numpy as np

from shortlaw import information
from shortlaw.experiments import (
    N,
    band,
    column,
    distinct,
    figure,
    finish,
    main,
    means,
    predict,
    rate,
    trials,
    where,
)

THREE, MEAN = [0.5, 0.3, 0.2], 1.2
NULL, ALTERNATIVE = [0.5, 0.5], [0.7, 0.3]
COIN = 0.3
AFTER = {(0, 0): 0.3, (1, 0): 0.5, (0, 1): 0.6, (1, 1): 0.75}
"""A chain of order 2: the chance of a 1 after each pair of symbols."""
QUICK = {"runs": 10, "longest": 4096}


def exponents():
    for n in (5, 10, 20, 50, 100, 200, 500):
        yield {"panel": "sanov", "n": n, "rate": information.sanov_bits(THREE, range(3), MEAN, n) / n}
    for n in (10, 30, 100, 300, 1000, 3000, 10_000, 30_000):
        yield {"panel": "stein", "n": n, "rate": information.stein_bits(NULL, ALTERNATIVE, n) / n}


def codes(flips):
    true_bits = -np.log2(np.where(flips, COIN, 1 - COIN)).sum()
    for code, bits in (
        ("KT", information.kt_bits(flips, alphabet=2)),
        ("NML", information.nml_bits(flips, alphabet=2)),
        ("all Markov orders", information.all_orders_bits(flips, alphabet=2)),
        # Without a past, this sequence takes three zeros as its first context.
        ("CTW of depth 3", information.ctw_bits(np.r_[0, 0, 0, flips], 3, alphabet=2)),
    ):
        yield {"panel": "codes", "n": len(flips), "code": code, "redundancy": float(bits - true_bits)}


def chain(n, rng):
    symbols = [0, 0]
    for draw in rng.random(n):
        symbols.append(int(draw < AFTER[symbols[-2], symbols[-1]]))
    return np.array(symbols[2:])


def follow(rng, longest):
    flips, symbols = (rng.random(longest) < COIN).astype(int), chain(longest, rng)
    for n in (2**power for power in range(4, longest.bit_length())):
        yield from codes(flips[:n])
        for method in ("mixture", "nml", "bic"):
            order = information.markov_order(symbols[:n], method, max_order=4, alphabet=2).order
            yield {"panel": "order", "n": n, "method": method, "right": int(order == 2)}


def measure(runs=50, longest=16_384):
    yield from exponents()
    yield from trials(partial(follow, longest=longest), runs)


def draw(rows):
    note = "The top row is exact. Below, bands hold the middle 80% of runs (left), and 80% intervals (right)."
    page, (sanov, stein, cost, order) = figure(
        "Limits from information theory, and how soon they hold", 2, 2, note
    )
    for axes, panel, limit, theorem in (
        (sanov, "sanov", information.sanov_exponent(THREE, range(3), MEAN), "Theorem 2.1"),
        (stein, "stein", information.stein_exponent(NULL, ALTERNATIVE), "Theorem 2.2"),
    ):
        sizes, rates = means(where(rows, panel=panel), "n", "rate")
        axes.plot(sizes, rates, ".-", label="summed over all types")
        predict(axes, sizes, limit, f"{theorem}: the divergence, {limit:.3f}")
        axes.set(xscale="log", ylim=(0, None))
    finish(sanov, f"Sanov: draws with mean 0.7 average {MEAN} or more", N, "-log2(its chance) / n")
    finish(stein, "Stein: telling a fair coin from 0.3, at level 5%", N, "-log2(type 2 error) / n")

    own = where(rows, panel="codes")
    for code in distinct(own, "code"):
        band(cost, where(own, code=code), "n", "redundancy", code)
    sizes = np.unique(column(own, "n"))
    predict(cost, sizes, np.log2(sizes * math.pi / 2 / math.e) / 2, "KT and NML: (1/2) log(πn / 2e)")
    finish(cost, f"Universal codes on a coin of {COIN}", N, "bits beyond the true law's", xscale="log")

    for method, label in (("mixture", "mixture code"), ("nml", "NML code"), ("bic", "BIC")):
        rate(order, where(rows, method=method), "n", "right", label)
    predict(order, sizes, 1, "Theorem 8.4: the limit")
    finish(
        order, "Choosing the order of a chain", N, "share of runs that choose the true order, 2", xscale="log"
    )
    return page


if __name__ == "__main__":
    main()
