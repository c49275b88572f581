"""Total bits against effort, beside those of the true program. It uses only the public interface.

python scripts/benchmarks/search_quality.py planted mixed --seeds 20 31 --save new.jsonl
python scripts/benchmarks/search_quality.py --show new.jsonl --beside old.jsonl

`columns` needs the extra `bench`. `feynman` needs --data, a folder that holds feynman.csv.
"""

import argparse
import csv
import json
import time
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import planted
import planted_mixed
import planted_series
import sequences
import textbook_formulas

import shortlaw

EFFORTS = 0.1, 0.3, "default"


def columns(seed, folder):
    from real_columns import FURTHER, STANDARD

    for name, column in (STANDARD | FURTHER).items():
        yield name, lambda column=column: (None, column.observe(column.halves()[0]))


def planted_laws(seed, folder):
    def drawn(source, resolution, number):
        draws = shortlaw.Program.of(source).sample(planted.ROWS, seed=1000 * seed + number)
        return source, shortlaw.observe(draws, resolution=resolution)

    planter = planted.Planter(seed)
    for number in range(30):
        yield str(number), partial(drawn, *planter.program(number), number)


def series(seed, folder):
    for name in planted_series.SERIES | planted_series.REGRESSIONS:
        yield name, partial(planted_series.planted, name, seed)


def mixed(seed, folder):
    planter = planted_mixed.MixedPlanter(seed)
    for number in range(30):
        yield str(number), partial(tuple, planter.planted(number))


def _noisy(formula, rows, spread, rng):
    inputs, exact = formula.draw(rows, rng)
    sd = 0.01 * spread(exact)
    values = [f"{value:.6g}" for value in exact + sd * rng.normal(size=rows)]
    return f"normal({formula.text}, {sd:.2g})", shortlaw.observe(values, given=inputs)


def formulas(seed, folder):
    for number, (name, formula) in enumerate(
        (textbook_formulas.STANDARD | textbook_formulas.FURTHER).items()
    ):
        yield name, partial(_noisy, formula, 200, np.std, np.random.default_rng([seed, number]))


def feynman(seed, folder):
    with open(folder / "feynman.csv") as file:
        for number, row in enumerate(csv.DictReader(file)):
            ranges = {name: (float(low), float(high)) for name, low, high in _ranges(row["ranges"])}
            formula = textbook_formulas.Formula(row["formula"].replace("arcsin", "asin"), ranges)
            rng = np.random.default_rng([seed, number])
            yield row["name"], partial(_noisy, formula, 300, lambda y: np.sqrt(np.mean(y**2)), rng)


def _ranges(text):
    return (part.split(":") for part in text.split())


def chains(seed, folder):
    def drawn(size, order):
        symbols = sequences.markov(np.random.default_rng([seed, size, order]), 3000, size, order)
        return f"kt({order})", shortlaw.observe(sequences.text(symbols), symbols=True)

    for size, order in ((2, 1), (2, 4), (2, 7), (3, 3), (4, 2), (27, 1)):
        yield f"{size} symbols, order {order}", partial(drawn, size, order)


def hard(seed, folder):
    """Each needs two abilities at once, or the same ability on far more rows or inputs."""

    def regression(source, rows=600, inputs="x", low=0.0, high=1.0):
        rng = np.random.default_rng(seed)
        given = {name: rng.uniform(low + 0.001, high, rows).round(3) for name in inputs}
        values = shortlaw.sample(source, seed=seed, resolution="0.001", given=given)
        return source, shortlaw.observe(values, resolution="0.001", given=given)

    def seasonal(rows):
        source = "normal(6 + 0.7 * past(1) + 2 * sin(pi / 12 * t), 1)"
        values = shortlaw.sample(source, rows, seed=seed, resolution="0.01", start=[20])
        return source, shortlaw.observe(values, resolution="0.01", ordered=True)

    def ring():
        rng = np.random.default_rng(seed)
        points = np.exp(2j * np.pi * rng.random(600)) * rng.normal(5, 0.2, 600)
        source = "let r = sqrt(abs(25 - x ^ 2)) in mix(1/2, normal(r, 1/2), normal(-r, 1/2))"
        return source, shortlaw.observe(points.imag.round(2), given={"x": points.real.round(2)})

    def weekends():
        rng = np.random.default_rng(seed)
        days = np.sort(rng.choice(200, 150, replace=False))
        source = "normal(day / 2 + (if day % 7 < 5 then 50 else 70), 2)"
        values = shortlaw.sample(source, seed=seed, resolution="0.1", given={"day": days})
        return source, shortlaw.observe(values, resolution="0.1", given={"day": days})

    names = [f"x{number}" for number in range(200)]
    yield "weight", partial(regression, "mix(x, normal(0, 1), normal(8, 1))")
    yield "shape", partial(regression, "beta(20 * x, 2)")
    yield "two lines", partial(regression, "mix(1/2, normal(10 * x, 1/2), normal(5 - 10 * x, 1/2))")
    yield "ring", ring
    yield "200 inputs", partial(regression, "normal(3 * x7 - 2 * x50 + x120 * x181, 1/2)", 500, names, -2, 2)
    yield "weekends", weekends
    yield "skewed line", partial(regression, "10 * x + exponential(1)")
    yield from ((f"{rows:,} steps", partial(seasonal, rows)) for rows in (1000, 10_000, 100_000))


SUITES = {
    "columns": columns,
    "planted": planted_laws,
    "series": series,
    "formulas": formulas,
    "chains": chains,
    "hard": hard,
    "mixed": mixed,
    "feynman": feynman,
}


def true_bits(source, data):
    try:
        return source and shortlaw.score(source, data).total_bits
    except ValueError:  # An older version may lack one of its functions.
        return None


def measure(source, data):
    """One search gives every effort, since less effort repeats the start of it. It may settle sooner."""
    started = time.process_time()
    result = shortlaw.discover(data, workers=1)
    earlier = [[step for step in result.history if step.effort <= effort][-1] for effort in EFFORTS[:-1]]
    return {
        "truth": source,
        "true_bits": true_bits(source, data),
        "winner": str(result.program),
        "bits": [*(step.total_bits for step in earlier), result.total_bits],
        "effort": result.searched.effort,
        "seconds": round(time.process_time() - started, 1),
    }


def run(options):
    shortlaw.discover([1, 2, 4, 8], given=[1, 2, 3, 4], effort=0.1, workers=1)  # Loads the kernels.
    for suite in options.suites:
        for seed in options.seeds[: 1 if suite == "columns" else None]:
            for name, make in SUITES[suite](seed, options.data):
                if not options.only or name in options.only:
                    row = {"suite": suite, "seed": seed, "name": name} | measure(*make())
                    extra = row["bits"][-1] - (row["true_bits"] or 0)
                    print(f"{suite} {seed} {name}: {extra:+} bits, {row['seconds']} s", row["truth"] or "")
                    print(f"    {row['winner'][:200]}", flush=True)
                    if options.save:
                        with options.save.open("a") as file:
                            print(json.dumps(row), file=file)
                    yield row


def load(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def report(rows, others):
    """Extra bits are over the true program, or where there is none over the other file's last winner."""
    rivals = {(row["suite"], row["seed"], row["name"]): row for row in others}
    print("| suite | cases | effort | no longer | median extra bits | mean | better | worse | seconds |")
    print("| --- " * 9 + "|")
    for suite in dict.fromkeys(row["suite"] for row in rows):
        own = {(suite, row["seed"], row["name"]): row for row in rows if row["suite"] == suite}
        pairs = [(row, rivals.get(key, row)) for key, row in own.items()]
        for place, effort in enumerate(EFFORTS):
            extras = [row["bits"][place] - (row["true_bits"] or other["bits"][-1]) for row, other in pairs]
            gaps = [row["bits"][place] - other["bits"][place] for row, other in pairs]
            cells = suite, len(own), effort, sum(extra <= 0 for extra in extras)
            cells += f"{median(extras):+g}", f"{fmean(extras):+.1f}"
            cells += sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)
            cells += (median(row["seconds"] for row, _ in pairs) if effort == "default" else "",)
            print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--save", type=Path, metavar="FILE", help="adds a line of JSON for each case")
    parser.add_argument("--show", type=Path, metavar="FILE", help="reports on saved cases too")
    parser.add_argument("--beside", type=Path, metavar="FILE", help="the saved cases of another version")
    options = parser.parse_args()
    rows = [*(load(options.show) if options.show else ()), *run(options)]
    report(rows, load(options.beside) if options.beside else [])
