"""Runs the experiments of docs/experiments.md. Each writes a picture, and the table behind it.

python scripts/reproduce.py --quick --out figures
python scripts/reproduce.py revelation redundancy --out figures
"""

import argparse
import csv
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

NAMES = (
    "revelation",
    "leaders",
    "coin_codes",
    "redundancy",
    "luck",
    "dovetailer",
    "families",
    "densities",
    "structure",
    "tutorial",
)


def run(name, out, quick, redraw):
    experiment, table, start = import_module(f"experiments.{name}"), out / f"{name}.csv", time.process_time()
    if not redraw:
        rows = list(experiment.measure(**experiment.QUICK) if quick else experiment.measure())
        with table.open("w", newline="", encoding="utf-8") as file:
            columns = list(dict.fromkeys(column for row in rows for column in row))
            writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
            writer.writeheader()
            writer.writerows(rows)
    # The picture is drawn from the file, so it can show nothing that the table lacks.
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    experiment.draw(rows).savefig(table.with_suffix(".png"), dpi=100)
    return f"{table.with_suffix('.png')}  ({time.process_time() - start:.0f} s of CPU time)"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(NAMES)}")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="made if it is missing")
    parser.add_argument("--quick", action="store_true", help="fewer runs and sample sizes")
    parser.add_argument("--redraw", action="store_true", help="draw from the tables in DIR, and run nothing")
    parser.add_argument(
        "--workers", type=int, default=os.cpu_count(), metavar="N", help="experiments at once"
    )
    options = parser.parse_args(arguments)
    names = list(dict.fromkeys(options.names or NAMES))
    for name in names:
        if name not in NAMES:
            parser.error(f"there is no experiment {name!r}. Choose from {', '.join(NAMES)}.")
        if options.redraw and not (options.out / f"{name}.csv").is_file():
            parser.error(f"{options.out} holds no {name}.csv to draw from.")
    if options.workers < 1:
        parser.error("--workers must be at least 1.")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {options.out}: {error.strerror}.")
    if not os.access(options.out, os.W_OK):
        parser.error(f"cannot write to {options.out}.")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    job, workers = partial(run, out=options.out, quick=options.quick, redraw=options.redraw), options.workers
    with ProcessPoolExecutor(min(workers, len(names))) as pool:
        for line in (map if min(workers, len(names)) == 1 else pool.map)(job, names):
            print(line, flush=True)


if __name__ == "__main__":
    main()
