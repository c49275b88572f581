"""Barron 3.3: no program needs to halt for the search to go on, and all that it knows improves with time."""

import math
import time
from collections import Counter

import numpy as np

import shortlaw
from shortlaw.experiments import band, column, distinct, figure, finish, main, predict, trials, where

ENDLESS = "let f(k) = mix(1/3, exactly(k % 2), f(k + 1)) in f(0)"
LAW = "gamma(5/2, 7)"
STEPS = 4096
QUICK = {"runs": 2, "max_bits": 22, "listed_bits": 14}


def enclosure():
    """The mass of the value 0 is 1/3 + (2/3)^2 / 3 + ... = 3/5, which no finite run reaches."""
    for row in shortlaw.trace(ENDLESS, [0]):
        low = 0.0 if row.upper_bits is None else 2**-row.upper_bits
        yield {"panel": "mass", "steps": row.steps, "low": low, "high": 2**-row.lower_bits}


def race(rng, max_bits):
    data = shortlaw.observe(shortlaw.Program.of(LAW).sample(2000, seed=rng), resolution=0.1)
    truth, rows, start = shortlaw.score(LAW, data).total_bits, [], time.process_time()

    def note(progress):
        times = {"effort": progress.searched.effort, "seconds": time.process_time() - start}
        rows.append({"panel": "race", **times, "excess": progress.leader.total_bits - truth})

    shortlaw.discover(data, exhaustive=True, max_bits=max_bits, workers=1, progress=note)
    return rows


def kraft(listed_bits):
    """On Levin's schedule, a program of l bits has had 2^(k - l) steps by phase k."""
    data, started, settled = shortlaw.observe([0, 1, 2]), Counter(), Counter()
    for program in shortlaw.programs(listed_bits):
        *_, last = shortlaw.trace(program, data, steps=STEPS)
        started[program.bits] += 2.0**-program.bits
        if last.status != "out_of_steps":
            settled[program.bits + int(math.log2(last.steps))] += 2.0**-program.bits
    for phase in range(6, listed_bits + int(math.log2(STEPS)) + 1):
        begun, done = (sum(mass for k, mass in one.items() if k <= phase) for one in (started, settled))
        yield {
            "panel": "kraft",
            "bits": listed_bits,
            "phase": phase,
            "settled": done,
            "running": begun - done,
        }


def measure(runs=4, max_bits=24, listed_bits=18):
    yield from enclosure()
    yield from kraft(listed_bits)
    yield from trials(race, runs, max_bits=[max_bits])


def draw(rows):
    page, (mass, best, tree) = figure("The dovetailer: what is known only improves with time", 3)
    own = where(rows, panel="mass")
    steps = column(own, "steps")
    mass.plot(steps, column(own, "low"), ".-", label="$P^t(0)$, the mass that is certain")
    mass.plot(steps, column(own, "high"), ".-", label="that, and all the branches still running")
    predict(mass, steps, 3 / 5, "the limit, 3/5")
    finish(mass, "A mixture that never ends", "steps t", "probability of the value 0", xscale="log")

    own = where(rows, panel="race")
    efforts = np.geomspace(max(column(own, "effort").min(), 1e-4), column(own, "effort").max(), 200)
    curves = []
    for run in distinct(own, "run"):
        spent, excess = (column(where(own, run=run), name) for name in ("effort", "excess"))
        latest = np.searchsorted(spent, efforts, side="right") - 1
        curves += [{"x": x, "y": excess[i]} for x, i in zip(efforts, latest, strict=True) if i >= 0]
    band(best, curves, "x", "y", "the best program so far")
    predict(best, efforts, 0, f"the true law, {shortlaw.Program.of(LAW).bits} bits long")
    best.set(xscale="log", yscale="symlog", ylim=(-1, None))
    finish(
        best,
        f"2,000 draws of {LAW}",
        "search time, as effort (1 is about 10 s)",
        "bits beyond the true law's total",
    )

    own = where(rows, panel="kraft")
    phases, masses = column(own, "phase"), [column(own, name) for name in ("settled", "running")]
    names = "settled", "still running", "not yet started, longer, or in need of context"
    tree.stackplot(phases, *masses, 1 - sum(masses), labels=names, colors=("C0", "C1", "0.93"))
    tree.locator_params("x", integer=True)
    predict(tree, phases, 1, "Kraft's inequality: at most 1")
    title = f"All programs up to {own[0]['bits']:.0f} bits"
    finish(tree, title, "phase k: a program of l bits has had $2^{k-l}$ steps", "sum of $2^{-l}$")
    return page


if __name__ == "__main__":
    main()
