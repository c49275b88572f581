"""Time and memory of the whole command, from one million rows to ten.

python scripts/benchmarks/large_files.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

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
    command = [
        sys.executable,
        "-m",
        "shortlaw",
        "discover",
        path,
        "--column",
        "x",
        "--workers",
        "1",
        "--json",
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    size = path.stat().st_size / 1e6
    print(
        f"{result['n']:>10,} rows {size:4.0f} MB: {seconds:5.1f} s, {cpu:5.1f} s of CPU, {peak:5.0f} MB",
        end="",
    )
    print(f"  {result['program']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for millions in (1, 10):
            write_table(Path(folder, "table.csv"), millions)
            measure(Path(folder, "table.csv"))
