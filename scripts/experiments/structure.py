"""The Kolmogorov sufficient statistic: past the elbow, a bit of program no longer saves a bit of data."""

import numpy as np

import shortlaw
from shortlaw.experiments import band, column, distinct, figure, finish, main, predict, trials, where

LAW = "mix(1/3, normal(2, 1), normal(8, 2))"
QUICK = {"runs": 2, "effort": 0.15}


def records(rng, n, effort):
    data = shortlaw.observe(shortlaw.Program.of(LAW).sample(n, seed=rng), resolution=0.1)
    result, truth = shortlaw.discover(data, effort=effort, workers=1), shortlaw.score(LAW, data).data_bits
    for step in result.records:
        yield {
            "program": str(step.program),
            "program_bits": step.program.bits,
            "excess": step.data_bits - truth,
            "wins": int(step.program == result.program),
        }


def measure(runs=5, effort=0.4, n=2000):
    return trials(records, runs, n=[n], effort=[effort])


def draw(rows):
    title = f"What a longer program buys, on {rows[0]['n']:,.0f} draws of {LAW}"
    note = "Lines are medians over runs. Bands hold the middle 80% of the runs."
    page, (whole, elbow) = figure(title, 2, note=note)
    bits, curves = shortlaw.Program.of(LAW).bits, []
    lengths = np.arange(8, bits + 41)
    for run in distinct(rows, "run"):
        own = where(rows, run=run)
        for length in lengths:
            least = min(row["excess"] for row in own if row["program_bits"] <= length)
            curves.append({"bits": length, "data": least, "total": least + length})
    winners = where(rows, wins=1)
    for axes, y, added in ((whole, "data", 0), (elbow, "total", 1)):
        band(axes, curves, "bits", y, "the best program found within that length", centre=np.median)
        x = column(winners, "program_bits")
        axes.plot(x, column(winners, "excess") + added * x, "o", color="C1", label="each run's winner")
        axes.axvline(bits, color="black", linestyle=":", label=f"the true law's length, {bits} bits")
    predict(whole, lengths, 0, "the true law's data bits")
    whole.set_yscale("symlog", linthresh=10)
    xlabel = "bits allowed for the program"
    finish(whole, "Data bits stop falling at the elbow", xlabel, "data bits beyond the true law's")
    predict(elbow, lengths[lengths >= bits], lengths[lengths >= bits], "past the elbow: nothing left to save")
    ylabel = "bits allowed + excess data bits"
    finish(elbow, "So the total is least there", xlabel, ylabel, yscale="log")
    return page


if __name__ == "__main__":
    main()
