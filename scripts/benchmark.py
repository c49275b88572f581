"""Speed and memory, each beside a baseline from the same run.

python scripts/benchmark.py
"""

import resource
import subprocess
import sys
import time

import numpy as np
from scipy import stats

import shortlaw

WIDTH = 0.001


def scipy_programs_a_second(values, seconds=3.0):
    """The plain way: for each law, the mass of each distinct cell from its distribution function."""
    cells, counts = np.unique(values, return_counts=True)
    rng, scored, started = np.random.default_rng(0), 0, time.process_time()
    while time.process_time() - started < seconds:
        a, b = rng.uniform(0.5, 5, 2)
        for family, arguments in ((stats.norm, (a, b)), (stats.expon, (0, a)), (stats.gamma, (a, 0, b))):
            masses = family.cdf(cells + WIDTH / 2, *arguments) - family.cdf(cells - WIDTH / 2, *arguments)
            np.sum(counts * np.log2(masses + 1e-300))
            scored += 1
    return scored / (time.process_time() - started)


def dovetailer_speed():
    values = np.round(np.random.default_rng(0).gamma(2.3, 1.7, 2000), 3)
    data = shortlaw.observe(values, resolution=WIDTH)
    shortlaw.discover([1, 2, 3], max_bits=10, workers=1)  # Loads the compiled kernels.
    started = time.process_time()
    searched = shortlaw.discover(data, exhaustive=True, workers=1).searched
    ours, theirs = searched.programs / (time.process_time() - started), scipy_programs_a_second(values)
    print("2,000 gamma draws at resolution 0.001, on one core")
    print(f"  dovetailer   {ours:12,.0f} programs a second, complete to {searched.complete_bits} bits")
    print(f"  scipy.stats  {theirs:12,.0f} programs a second")
    print(f"  ratio        {ours / theirs:12,.0f}")


def default_run():
    values = np.round(np.random.default_rng(1).lognormal(1, 0.5, 1000), 3)
    text = "\n".join(map(str, values))
    print("The whole command at default effort, on 1,000 rows")
    for workers in (1, 2):
        started = time.perf_counter()
        command = [sys.executable, "-m", "shortlaw", "discover", "-", "--workers", str(workers)]
        subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.DEVNULL)
        print(f"  {workers} worker(s)  {time.perf_counter() - started:12.1f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(f"  the largest process took {peak:.0f} MB, so both take at most {2 * peak:.0f} MB")


if __name__ == "__main__":
    dovetailer_speed()
    default_run()
