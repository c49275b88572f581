"""Time and memory of the whole command, from one million rows to ten.

python scripts/benchmarks/large_files.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from commands import measured

MILLION = 10**6


def write_table(path, millions):
    """A row number, a label, and normal values with a few thousand distinct ones."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("id,site,x\n")
        for start in range(0, millions * MILLION, MILLION):
            values = enumerate(rng.normal(50, 5, MILLION).tolist(), start)
            file.writelines(f"{row},{'abc'[row % 3]},{value:.2f}\n" for row, value in values)


def measure(path):
    run = measured("discover", path, "--column", "x", "--workers", 1, "--json")
    result, size = json.loads(run.output), path.stat().st_size / 1e6
    print(
        f"{result['n']:,} rows, {size:.0f} MB: {run.cpu_seconds:.0f} s of CPU, {run.megabytes} MB;",
        result["program"],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for millions in (1, 10):
            write_table(Path(folder, "table.csv"), millions)
            measure(Path(folder, "table.csv"))
