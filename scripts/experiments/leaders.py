"""One growing sample: simpler laws lead at first, and then the true law takes over for good."""

import math

import numpy as np

import shortlaw
from shortlaw.experiments import N, band, coin, column, distinct, figure, finish, main, predict, trials, where

LAW, CHANCE = "bernoulli(pi / 4)", math.pi / 4
QUICK = {"points": 19, "runs": 2}


def follow(rng, points):
    sizes = np.unique(np.geomspace(2, 1e9, points).round().astype(int))
    heads_so_far = rng.binomial(np.diff(sizes, prepend=0), CHANCE).cumsum()
    for n, heads in zip(sizes.tolist(), heads_so_far.tolist(), strict=True):
        data = coin(heads, n)
        result = shortlaw.discover(data, exhaustive=True, max_bits=22, workers=1)
        yield {
            "n": n,
            "leader": str(result.program),
            "proved": int(result.searched.proved),
            "redundancy": result.total_bits - shortlaw.score(LAW, data).data_bits,
        }


def measure(points=37, runs=6):
    return trials(follow, runs, points=[points])


def draw(rows):
    page, (left, right) = figure(f"Which program leads as flips of {LAW} come in", 2)
    first = where(rows, run=0)
    leaders, sizes = distinct(first, "leader"), column(first, "n")
    places = np.array([leaders.index(row["leader"]) for row in first])
    is_true = column(first, "leader") == LAW
    left.step(sizes, places, where="mid", color="0.75")
    left.plot(sizes[~is_true], places[~is_true], "o", color="C1", label="another law leads")
    left.plot(sizes[is_true], places[is_true], "o", color="C0", label="the true law leads")
    left.set_yticks(range(len(leaders)), [f"{one}, {shortlaw.Program.of(one).bits} bits" for one in leaders])
    finish(left, "One sequence of flips", N, "the leading program", xscale="log")

    band(right, rows, "n", "redundancy", "the leader")
    bits = shortlaw.Program.of(LAW).bits
    predict(right, sizes, bits + 0.5, f"Theorem 4.1: {bits} bits, and rounding")
    title = f"{len(distinct(rows, 'run'))} sequences: the cost stops growing"
    finish(right, title, N, "total bits beyond the true law's data bits", xscale="log")
    return page


if __name__ == "__main__":
    main()
