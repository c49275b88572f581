"""Runs the experiments of docs/experiments.md. Each writes a picture, and the table behind it.

python scripts/reproduce.py --quick --out figures
python scripts/reproduce.py revelation redundancy --out figures
"""

import argparse
import csv
import hashlib
import io
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

from shortlaw.errors import StoreError
from shortlaw.store.files import check_output, check_replaceable, write_output
from shortlaw.store.seals import is_sealed, sealed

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


def digest(table):
    return hashlib.sha256(table.read_bytes()).hexdigest()


def is_own_table(table):
    """CSV has no room for a checksum, so the picture holds that of its table."""
    picture = table.with_suffix(".png")
    return picture.is_file() and digest(table).encode() in picture.read_bytes()


def table_text(rows):
    text, columns = io.StringIO(), list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def run(name, out, quick, redraw, force):
    experiment, table, start = import_module(f"experiments.{name}"), out / f"{name}.csv", time.process_time()
    if not redraw:
        rows = list(experiment.measure(**experiment.QUICK) if quick else experiment.measure())
        write_output(table, [table_text(rows).encode()], is_own_table, force)
    # The picture is drawn from the file, so it can show nothing that the table lacks.
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    picture, about = io.BytesIO(), {} if redraw and not is_own_table(table) else {"Source": digest(table)}
    experiment.draw(rows).savefig(picture, format="png", dpi=100, metadata=about)
    write_output(table.with_suffix(".png"), [sealed(picture.getvalue())], is_sealed, force)
    return f"{table.with_suffix('.png')}  ({time.process_time() - start:.0f} s of CPU time)"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(NAMES)}")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="made if it is missing")
    parser.add_argument("--quick", action="store_true", help="fewer runs and sample sizes")
    parser.add_argument("--redraw", action="store_true", help="draw from the tables in DIR, and run nothing")
    parser.add_argument("--force", action="store_true", help="replace files that this script did not write")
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
    outputs = {"png": is_sealed} | ({} if options.redraw else {"csv": is_own_table})
    try:
        for name, ending in product(names, outputs):
            check_output(path := options.out / f"{name}.{ending}")
            check_replaceable(path, outputs[ending], options.force)
    except StoreError as error:
        parser.error(str(error))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    job, workers = (
        partial(run, out=options.out, quick=options.quick, redraw=options.redraw, force=options.force),
        options.workers,
    )
    with ProcessPoolExecutor(min(workers, len(names))) as pool:
        for line in (map if min(workers, len(names)) == 1 else pool.map)(job, names):
            print(line, flush=True)


if __name__ == "__main__":
    main()
