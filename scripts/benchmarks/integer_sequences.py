"""Integer sequences: from 25 terms, whether `forecast` gives the next 10 exactly.

python scripts/benchmarks/integer_sequences.py oeis.csv --held-out --keep results.jsonl
python scripts/benchmarks/integer_sequences.py oeis.csv --keep results.jsonl --effort 10 --sample 5
python scripts/benchmarks/integer_sequences.py

Each file has the columns `id` and `terms`. The moves were developed on every third row of oeis.csv, from the
first. Without a file, it searches 100 terms of some well-known sequences.
"""

import argparse
import csv
import json
import random
import statistics
import time
from pathlib import Path

import sympy

import shortlaw

GIVEN, AHEAD = 25, 10


def forecast(terms, given, effort):
    start = time.process_time()
    result = shortlaw.discover(terms[:given], ordered=True, effort=effort, workers=1)
    rows = result.forecast(AHEAD).rows
    return {
        "solved": [row.value for row in rows] == list(map(str, terms[given : given + AHEAD])),
        "looks_certain": all(row.lower is not None and row.lower == row.upper for row in rows),
        "program": str(result.program),
        "bits": result.total_bits,
        "found_at": result.history[-1].effort,
        "seconds": round(time.process_time() - start, 1),
    }


def summary(name, found):
    certain, seconds = [one for one in found if one["looks_certain"]], [one["seconds"] for one in found]
    solved, wrong = sum(one["solved"] for one in found), sum(not one["solved"] for one in certain)
    print(
        f"| {name} | {len(found)} | {solved} ({solved / len(found):.1%}) | {wrong} of {len(certain)} |"
        f" {statistics.median(seconds):.1f} | {statistics.mean(seconds):.1f} |"
    )


def benchmark(path, options, kept):
    def result(row, effort):
        if (key := (row["id"], effort)) not in kept:
            terms = list(map(int, row["terms"].split()))
            kept[key] = {"id": row["id"], "effort": effort} | forecast(terms, GIVEN, effort)
            if options.keep:
                with options.keep.open("a") as file:
                    print(json.dumps(kept[key]), file=file)
        return kept[key]

    with path.open(newline="") as file:
        rows = [row for place, row in enumerate(csv.DictReader(file)) if place % 3 or not options.held_out]
    if options.sample:
        unsolved = [row for row in rows if not result(row, None)["solved"]]
        chosen = random.Random(0).sample(unsolved, len(unsolved))[: options.sample]
        summary(f"{path.name}, unsolved by default", [result(row, options.effort) for row in chosen])
        return
    summary(path.name, [result(row, options.effort) for row in rows])


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


def well_known(effort):
    for name, term, first in (
        ("The primes", sympy.prime, 1),
        ("Thue-Morse", lambda n: n.bit_count() % 2, 0),
        ("The number of divisors", sympy.divisor_count, 1),
        ("Binary digit sums", int.bit_count, 0),
        ("Euler's totient", sympy.totient, 1),
        ("Partition numbers", sympy.partition, 0),
        ("Collatz step counts", collatz_steps, 1),
    ):
        one = forecast([int(term(n)) for n in range(first, first + 100 + AHEAD)], 100, effort)
        cells = name, f"`{one['program']}`".replace("|", "\\|"), one["bits"], one["solved"], one["found_at"]
        print("|", " | ".join(map(str, cells)), "|", one["seconds"], "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--held-out", action="store_true", help="leave out every third row, from the first")
    parser.add_argument("--effort", type=float)
    parser.add_argument("--sample", type=int, metavar="N", help="so many of those that the default misses")
    parser.add_argument("--keep", type=Path, metavar="F", help="add each result here, and reuse those there")
    options = parser.parse_args()
    lines = options.keep.read_text().splitlines() if options.keep and options.keep.exists() else []
    kept = {(one["id"], one["effort"]): one for one in map(json.loads, lines)}
    for path in options.files:
        benchmark(path, options, kept)
    if not options.files:
        well_known(options.effort)
