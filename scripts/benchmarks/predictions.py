"""The predictive law on tables, at default effort. It needs pandas.

python scripts/benchmarks/predictions.py PART ... --data FOLDER

FOLDER holds `tables/` and `uci/`. docs/benchmarks.md names that data.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pandas as pd

import shortlaw

NGBOOST = {"concrete": 3.04, "energy": 0.60, "kin8nm": -0.49}
"""The published mean test log-loss, in nats (Duan and others, 2020)."""


def searched(train, options, **how):
    started = time.perf_counter()
    return shortlaw.discover(
        train, effort=options.effort, workers=options.workers, **how
    ), time.perf_counter() - started


def tables(options):
    print("Held-out bits a row, over three folds")
    gaps = []
    for name, task in json.loads((options.data / "tables" / "peers.json").read_text()).items():
        if options.only and name not in options.only:
            continue
        table, flags = (
            pd.read_csv(options.data / "tables" / f"{name}.csv"),
            "censored" if task["censored"] else None,
        )
        bits, times, how = [], [], {key: task[key] for key in ("column", "given", "resolution")}
        for fold in range(3):
            result, seconds = searched(table[table.fold != fold], options, censored=flags, **how)
            test = table[table.fold == fold]
            bits += result.predict(test).bits(test[task["column"]], test[flags] if flags else False).tolist()
            times.append(seconds)
        gaps.append(fmean(bits) - min(task["glm"], task.get("boosting", math.inf)))
        peers = ", ".join(f"{peer} {task[peer]:.3f}" for peer in ("glm", "boosting") if peer in task)
        print(
            f"  {name}: {fmean(bits):.3f} ({gaps[-1]:+.3f}); {peers};",
            f"{median(times):.1f} s; {result.program}",
            flush=True,
        )
    print(
        f"  within 0.02 on {sum(gap <= 0.02 for gap in gaps)} of {len(gaps)};",
        f"median {median(gaps):+.3f}, mean {fmean(gaps):+.3f}",
    )


def uci(options):
    print(f"Test log-loss in nats, over the first {options.splits} of the 20 standard splits")
    for name in (name for name in NGBOOST if not options.only or name in options.only):
        table, figures = pd.read_csv(options.data / "uci" / f"{name}.csv"), []
        splits = (options.data / "uci" / f"{name}.test_rows.txt").read_text().splitlines()
        for rows in (list(map(int, line.replace(",", " ").split())) for line in splits[: options.splits]):
            test, column = table.iloc[rows], table.columns[-1]
            result, seconds = searched(table.drop(test.index), options, column=column, all_columns=True)
            laws = [result.predict(test, program=program) for program in (None, result.program)]
            losses = [
                fmean(one.bits(test[column])) * math.log(2) + math.log(result.data.resolution) for one in laws
            ]
            figures.append((*losses, result.program_bits, seconds))
        ours, winner, bits, seconds = zip(*figures, strict=True)
        print(
            f"  {name}: mean {fmean(ours):.3f}, median {median(ours):.3f}, NGBoost {NGBOOST[name]:.2f};",
            f"the winner {median(winner):.3f} with {median(bits):.0f} bits (medians);",
            f"{median(seconds):.0f} s",
            flush=True,
        )


TRUTHS = {
    "line": lambda x, rng: rng.normal(2 + 0.8 * x[0], 1),
    "weak effects": lambda x, rng: rng.normal(1 + 0.15 * x[0] - 0.1 * x[1] + 0.05 * x[2], 1),
    "no effect": lambda x, rng: rng.normal(5 + 0 * x[0], 2),
    "lognormal": lambda x, rng: rng.lognormal(1 + 0.2 * x[0] - 0.1 * x[1], 0.4),
    "counts": lambda x, rng: rng.poisson(np.exp(3 + 0.1 * x[0] + 0.05 * x[2])),
}


def coverage(options):
    print("Coverage of 95% intervals: inside the inputs' range, and up to a third beyond it in all of them")
    rng = np.random.default_rng(options.seed)
    for size, repeats in ((10, 4), (30, 3), (100, 1), (1000, 1)):
        shares = []
        for truth in list(TRUTHS.values()) * repeats * options.repeats:
            x = rng.uniform(0, 10, (3, size)).round(2)
            result, _ = searched(truth(x, rng).round(2), options, given=dict(zip("abc", x, strict=True)))
            for new in (
                rng.uniform(x.min(axis=1), x.max(axis=1), (1000, 3)).T,
                rng.uniform(10, 40 / 3, (3, 1000)),
            ):
                lower, upper = result.predict(dict(zip("abc", new.round(2), strict=True))).interval()
                y = truth(new.round(2), rng).round(2)
                shares.append(np.mean((lower <= y) & (y <= upper)))
        said = (f"{fmean(own):.1%} (median {median(own):.1%})" for own in (shares[::2], shares[1::2]))
        print(f"  {size} rows, {len(shares) // 2} data sets: {' and '.join(said)}", flush=True)


def large(options):
    def command(*arguments):
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "shortlaw", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
        )
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
        return f"{time.perf_counter() - started:.1f} s, at most {peak:.0f} MB"

    rng = np.random.default_rng(options.seed)
    table = pd.DataFrame(rng.normal(size=(100_000, 50)).round(3)).add_prefix("x")
    table["y"] = (
        table.iloc[:, :10] @ np.geomspace(2, 0.02, 10) + table.x1 * table.x2 + rng.normal(size=len(table))
    ).round(2)
    with tempfile.TemporaryDirectory() as name:
        small, new, whole, run, out = (
            Path(name) / file for file in ("s.csv", "n.csv", "w.csv", "r.json", "o.csv")
        )
        table.iloc[:300, [*range(8), -1]].to_csv(small, index=False)
        table.iloc[:, :8].to_csv(new, index=False)
        table.to_csv(whole, index=False)
        command("discover", small, "--column", "y", "--all", "--out", run)
        print(
            "Intervals for 100,000 rows, from 300 rows of 8 inputs:", command("predict", run, new, "-o", out)
        )
        print(
            "A search on 100,000 rows of 50 inputs:",
            command("discover", whole, "--column", "y", "--all", "--out", run, "--force"),
        )
        print("Intervals for those rows:", command("predict", run, whole, "-o", out, "--force"))


def estimators(options):
    from sklearn.model_selection import cross_val_score
    from sklearn.utils.estimator_checks import check_estimator

    from shortlaw.sklearn import LawClassifier, LawDensity, LawRegressor

    x = np.random.default_rng(options.seed).normal(size=(100, 2))
    for kind, y in ((LawRegressor, x @ [2, 1]), (LawClassifier, x @ [2, 1] > 0), (LawDensity, None)):
        results = check_estimator(kind(effort=options.effort), on_fail=None)
        failed = [
            f"{one['check_name']}: {one['exception']!r}" for one in results if one["status"] == "failed"
        ]
        scores = cross_val_score(kind(effort=options.effort), x, y, cv=2, n_jobs=2).round(3)
        print(
            f"{kind.__name__}: {len(failed)} of {len(results)} checks fail; in parallel, {scores}",
            *failed,
            sep="\n  ",
        )


def main():
    parts = {part.__name__: part for part in (tables, uci, coverage, large, estimators)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="of the tables")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=1, help="of the simulations")
    parser.add_argument("--seed", type=int, default=20)
    parser.add_argument("--effort", type=float)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
