"""Tries the stated limits under a cap on memory and on CPU time: at each, and just past it.

python scripts/benchmarks/limits.py [NAME ...] [--gigabytes 12] [--seconds 400]

At a limit the command must succeed, and past it refuse. Searches get the least effort. It needs openpyxl.
"""

import argparse
import gzip
import os
import random
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

from commands import measured

QUICK = "--effort", 0.001, "--workers", 1
FILE = "data"


def write(header, lines, rows, opener=open):
    """So many rows, by repeating the lines."""
    lines = list(lines)
    lines *= max(1, min(rows, 10**7 // len(lines[0])) // len(lines))
    block = "".join(f"{line}\n" for line in lines)
    with opener(FILE, "wt") as file:
        file.write(f"{header}\n")
        file.writelines(block for _ in range(rows // len(lines)))
        file.writelines(f"{line}\n" for line in lines[: rows % len(lines)])


def write_digits(columns, rows):
    lines = (",".join(random.choices("0123", k=columns)) for _ in range(min(rows, 1000)))
    write(",".join(f"c{k}" for k in range(columns)), lines, rows)


def file_bytes(size):
    """Packed, so that the refusal cannot come from the size on the disk."""
    lines = [f"{k},{'a' * 997}" for k in range(10)]
    write("x,note", lines, (size - 7 + 999 * (size % 2)) // 1000, partial(gzip.open, compresslevel=1))
    return "discover", FILE, "--column", "x", *QUICK


def columns(size):
    write_digits(size, 200)
    return "discover", FILE, "--column", "c7", *QUICK


def sheet_cells(size):
    from openpyxl import Workbook

    book = Workbook()
    for row, value in enumerate(["x", 3, 1, 4, 1, 5], 1):
        book.active.cell(row, 1, value)
    book.active.cell(1, 100, "note")
    book.active.cell(-(-size // 100), 100, "stray")
    book.save(FILE)
    return "discover", FILE, "--column", "x", *QUICK


def rows(size):
    """Lines are counted before the header is found, so 500 more are let through."""
    write_digits(1, size if size <= LIMITS[rows] else size + 500)
    return "discover", FILE, *QUICK


def symbols(size):
    Path(FILE).write_text(("".join(random.choices("ACGT", k=10**6)) * (1 + size // 10**6))[:size])
    return "score", "kt(2)", FILE, "--symbols"


def observations(size):
    write("x,n", [f"0,{size // 2}", f"1,{size - size // 2}"], 2)
    return "discover", FILE, "--count", "n", *QUICK


def series_steps(size):
    times = [1, 2, *range(50, size, 50), size]
    write("time,x", (f"{time},{random.randrange(10)}" for time in times), len(times))
    return "discover", FILE, "--time", "time", *QUICK


def labels(size):
    write("label", (f"k{k}" for k in range(size)), 3 * size)
    return "discover", FILE, "--header", *QUICK


def digits(size):
    write("x", (str(random.randrange(10 ** (size - 1), 10**size)) for _ in range(200)), 200)
    return "discover", FILE, *QUICK


def exponent(size):
    write("x", (f"{random.uniform(1, 9):.2f}e{size}" for _ in range(200)), 200)
    return "discover", FILE, *QUICK


def program_characters(size):
    Path("long.law").write_text(f"categorical({'1,' * ((size - 14) // 2)}1)".ljust(size))
    write_digits(1, 200)
    return "score", "long.law", FILE


def program_depth(size):
    return "inspect", "exactly(" + "sin(" * (size - 1) + "1" + ")" * size


def program_inputs(size):
    write_digits(size + 1, 200)
    return "score", f"normal(c{size}, 1)", FILE, "--column", "c0", "--all"


def literal_digits(size):
    write_digits(1, 200)
    return "score", f"poisson(1.{'3' * size})", FILE


def literal_exponent(size):
    write_digits(1, 200)
    return "score", f"normal(0, 1e{size})", FILE


def joint_columns(size):
    write_digits(size, 200)
    return "discover", FILE, "--all", *QUICK


def joint_rows(size):
    write_digits(2, size)
    return "discover", FILE, "--all", *QUICK


def joint_cells(size):
    write_digits(20, -(-size // 20))
    return "discover", FILE, "--all", *QUICK


def table_columns(size):
    lines = (",".join(random.choices("ab", k=size)) for _ in range(5000))
    write(",".join(f"c{k}" for k in range(size)), lines, 5000)
    return "table", FILE


def table_cells(size):
    sides = 100, 100, -(-size // 10_000)
    lines = (",".join(f"k{random.randrange(side)}" for side in sides) for _ in range(100_000))
    write("a,b,c", lines, 100_000)
    return "table", FILE


def table_observations(size):
    write("a,b,n", ["p,p,1", "p,q,1", "q,p,1", f"q,q,{size - 3}"], 4)
    return "table", FILE, "--count", "n"


def encoded_observations(size):
    write_digits(1, size)
    return "encode", FILE, "--program", "poisson(1)", "-o", "encoded"


def encoded_series(size):
    write_digits(1, size)
    return "encode", FILE, "--ordered", "--program", "poisson(1 + past(1))", "-o", "encoded"


def horizon(size):
    write("x", (f"{10 + t % 7 + random.gauss(0, 1):.1f}" for t in range(100)), 100)
    return "forecast", FILE, "--horizon", size, *QUICK


def complexity_symbols(size):
    Path(FILE).write_text("".join(random.choices("01", k=size)))
    return "complexity", "--file", FILE, "--effort", 0


LIMITS = {
    file_bytes: 2 * 10**9,
    columns: 20_000,
    sheet_cells: 10**8,
    rows: 10**8,
    symbols: 10**8,
    observations: 10**18,
    series_steps: 10**7,
    labels: 10_000,
    digits: 400,
    exponent: 400,
    program_characters: 100_000,
    program_depth: 200,
    program_inputs: 1000,
    literal_digits: 2000,
    literal_exponent: 2000,
    joint_columns: 1000,
    joint_rows: 10**7,
    joint_cells: 10**8,
    table_columns: 16,
    table_cells: 10**6,
    table_observations: 10**12,
    encoded_observations: 5 * 10**7,
    encoded_series: 10**7,
    horizon: 100_000,
    complexity_symbols: 4_000_000 // 3,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(case.__name__ for case in LIMITS))
    parser.add_argument("--gigabytes", type=int, default=12)
    parser.add_argument("--seconds", type=int, default=400)
    options, failures = parser.parse_args(), 0
    caps = (resource.RLIMIT_DATA, options.gigabytes << 30), (resource.RLIMIT_CPU, options.seconds)
    for case, limit in LIMITS.items():
        if options.names and case.__name__ not in options.names:
            continue
        for size, code in ((limit, 0), (limit + 1, 2)):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                random.seed(0)
                run = measured(*case(size), caps=caps)
            is_right = run.code == code and "not enough memory" not in run.errors
            failures += not is_right
            said = run.errors.strip().splitlines()[: bool(run.code)]
            outcome = "" if is_right else f"WRONG, with exit code {run.code}."
            figures = f"{run.cpu_seconds:.1f} s, {run.megabytes:,} MB."
            print(f"{case.__name__} {size:,}: {figures}", outcome, *(line[:200] for line in said), flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
