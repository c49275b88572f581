"""Speed and memory, each beside a baseline from the same run. Some parts need the extra `bench`.

python scripts/benchmarks/speed.py [PART ...] [--release FOLDER]

FOLDER is a checkout of another version, whose dependencies are installed too. It is measured beside this one.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import numpy as np

import shortlaw

WIDTH = 0.001
EXAMPLES = Path(__file__).parents[2] / "examples"
RNG = np.random.default_rng(0)
GAMMA_DRAWS = np.round(RNG.gamma(2.3, 1.7, 2000), 3)


def timed(*arguments, text=None, environment=None):
    """The seconds that a whole command takes, and what it prints on both streams."""
    started, command = time.perf_counter(), [sys.executable, "-m", "shortlaw", *map(str, arguments)]
    done = subprocess.run(command, input=text, text=True, check=True, capture_output=True, env=environment)
    return time.perf_counter() - started, done.stdout + done.stderr


def lines(values):
    return "\n".join(map(str, values.tolist()))


def searching(data, **options):
    """Each round's seconds since the start, with what had been searched by then. Loading is left out."""
    shortlaw.discover(data, **options | {"effort": 0, "seconds": None})
    started, rounds = time.perf_counter(), []
    shortlaw.discover(
        data, progress=lambda now: rounds.append((time.perf_counter() - started, now.searched)), **options
    )
    return rounds


def scipy_programs_a_second(values, families, seconds=3.0):
    """The plain way: for each law, the mass of each distinct cell from its distribution function."""
    from scipy import stats

    cells, counts = np.unique(values, return_counts=True)
    rng, scored, started = np.random.default_rng(0), 0, time.perf_counter()
    while time.perf_counter() - started < seconds:
        a, b = rng.uniform(0.5, 5, 2)
        laws = (stats.norm, (a, b)), (stats.expon, (0, a)), (stats.gamma, (a, 0, b))
        for family, arguments in laws[:families]:
            masses = family.cdf(cells + WIDTH / 2, *arguments) - family.cdf(cells - WIDTH / 2, *arguments)
            np.sum(counts * np.log2(masses + 1e-300))
            scored += 1
    return scored / (time.perf_counter() - started)


def dovetailer(options):
    print("The dovetailer alone, on one core")
    samples = {
        "2,000 measurements": shortlaw.observe(GAMMA_DRAWS, resolution=WIDTH),
        "a coin, 10^15 flips": shortlaw.observe([0, 1], counts=[628_374_651_902_417, 371_625_348_097_583]),
        "2,000 counts": shortlaw.observe(RNG.negative_binomial(3.3, 0.29, 2000)),
        "1,000 symbols": shortlaw.observe(np.cumsum(RNG.random(1000) < 0.3) % 2, symbols=True),
    }
    for place, (name, data) in enumerate(samples.items()):
        rounds = searching(data, exhaustive=True, seconds=max(options.seconds), workers=1)
        loops = {} if place else {"normal laws": 1, "normal, exponential and gamma laws": 3}
        baselines = {laws: scipy_programs_a_second(GAMMA_DRAWS, count) for laws, count in loops.items()}
        for limit in options.seconds:
            seconds, searched = [one for one in rounds if one[0] <= limit][-1]
            rate = searched.programs / seconds
            print(
                f"  {name}, {limit:g} s: complete to {searched.complete_bits} bits,",
                f"{rate:,.0f} programs a second",
            )
            for laws, baseline in baselines.items():
                print(f"    {rate / baseline:,.0f} times a scipy.stats loop of {laws}, at {baseline:,.0f}")


def workers(options):
    """Two searches side by side show what this machine's second core is worth."""
    text = lines(np.round(RNG.lognormal(1, 0.5, 1000), 3))
    print("One worker against two, as whole commands on 1,000 rows")
    for search in (
        ["--effort", 1],
        ["--effort", options.effort],
        ["--effort", options.effort, "--exhaustive"],
    ):

        def seconds(count, search=search):
            return timed("discover", "-", *search, "--workers", count, text=text)[0]

        with ThreadPoolExecutor(2) as pair:
            runs = [(seconds(1), seconds(2), max(pair.map(seconds, (1, 1)))) for _ in range(options.repeats)]
        one, two, both = map(median, zip(*runs, strict=True))
        print(
            f"  {' '.join(map(str, search))}: {one:.1f} s and {two:.1f} s, {one / two:.2f} times;",
            f"two searches side by side do {2 * one / both:.2f} times the work of one",
            flush=True,
        )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
    print(f"  at most {peak / 2**20:.0f} MB a process")


def peers(options):
    """The time of the least effort on a ladder at which `predictive` matches the peer on held-out rows."""
    import peers as tools
    from real_columns import STANDARD

    shortlaw.discover(GAMMA_DRAWS, effort=0.2, workers=1)  # Imports are off each tool's clock.
    shares = {peer: [] for peer in options.peers}
    for name in options.columns or STANDARD:
        column = STANDARD[name]
        train, test = map(column.observe, column.halves())
        waiting = {peer: figure for peer in shares if (figure := tools.measure(peer, column, 240))["bits"]}
        for effort in (0.001, 0.01, 0.03, 0.1, 0.3, 1):
            started = time.perf_counter()
            predictive = shortlaw.discover(train, effort=effort, workers=1).predictive
            seconds, bits = time.perf_counter() - started, shortlaw.score(predictive, test).data_bits / test.n
            for peer in [peer for peer, figure in waiting.items() if bits <= figure["bits"] or effort == 1]:
                figure = waiting.pop(peer)
                shares[peer].append(seconds / figure["seconds"] if bits <= figure["bits"] else math.inf)
                print(
                    f"  {name}: {peer} {figure['bits']:.3f} bits in {figure['seconds']:.2f} s;",
                    f"we {bits:.3f} in {seconds:.2f} s",
                    flush=True,
                )
            if not waiting:
                break
    for peer, own in shares.items():
        print(f"  {peer}: we take {median(own):.3f} of its time, as the median of {len(own)} columns")


def formulas(options):
    """Whole searches. Ours counts each formula that it fits, by least squares or in a law."""
    from pyoperon.sklearn import SymbolicRegressor

    from shortlaw.fit import trials
    from shortlaw.fit.least_squares import regress

    x = RNG.uniform(1, 5, (1000, 3)).round(3)
    y = (x[:, 0] * x[:, 1] / np.sqrt(1 + x[:, 2] ** 2) + np.sin(x[:, 0]) + RNG.normal(0, 0.02, 1000)).round(4)
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos",
        optimizer_iterations=5,
        max_length=25,
        max_evaluations=10**9,
        max_time=5,
        random_state=0,
    )
    started = time.perf_counter()
    generations = model.fit(x, y).stats_["generations"]
    theirs = (generations + 1) * model.population_size / (time.perf_counter() - started)
    shortlaw.discover(y, given=x, effort=0.01, workers=1)
    with (
        patch.object(regress, "fit_all", wraps=regress.fit_all) as guesses,
        patch.object(trials, "fit", wraps=trials.fit) as fits,
        patch.object(regress, "explained", wraps=regress.explained) as screens,
    ):
        started = time.perf_counter()
        shortlaw.discover(y, given=x, effort=0.5, workers=1)
        seconds = time.perf_counter() - started
    ours = (sum(len(call.args[2]) for call in guesses.call_args_list) + fits.call_count) / seconds
    print(f"Formulas a second, on 1,000 rows and one core: {ours:,.0f}, against {theirs:,.0f} for pyoperon")
    screened = sum(len(call.args[0]) for call in screens.call_args_list) / seconds
    print(f"  and {screened:,.0f} more that add a term to a formula, and are fitted by one linear step")


def versions(options):
    """For each version to measure, its name and the environment in which it runs."""
    other = (
        [("the release", os.environ | {"PYTHONPATH": str(options.release / "engine")})]
        if options.release
        else []
    )
    return [("this version", dict(os.environ)), *other]


def commands(options, cases):
    """Each case has a name, a table as text, and arguments. Yields each version's seconds and result."""
    ratios = []
    for name, text, arguments in cases:
        runs = [
            timed("discover", "-", *arguments, "--json", text=text, environment=own)
            for _, own in versions(options)
        ]
        results = [json.JSONDecoder().raw_decode(said)[0] for _, said in runs]
        shown = (
            f"{seconds:.1f} s, {one['total_bits']} bits"
            for (seconds, _), one in zip(runs, results, strict=True)
        )
        print(f"  {name}: {'; '.join(shown)}", flush=True)
        ratios.append(runs[-1][0] / runs[0][0])
        yield name, results
    print(f"  we are {median(ratios):.2f} times as fast in the median, and {fmean(ratios):.2f} in the mean")


def columns(options):
    from real_columns import STANDARD

    print("The default command on the training half of each standard column")
    cases = (
        (name, lines(one.halves()[0]), ["--resolution", one.resolution]) for name, one in STANDARD.items()
    )
    gaps, losses = [], []
    for name, results in commands(options, cases):
        test = STANDARD[name].observe(STANDARD[name].halves()[1])
        held_out = [shortlaw.score(one["predictive"], test).data_bits / test.n for one in results]
        gaps.append(results[0]["total_bits"] - results[-1]["total_bits"])
        losses.append(held_out[0] - held_out[-1])
    print(f"  our winner is at most 2 bits longer on {sum(gap <= 2 for gap in gaps)} of {len(gaps)}")
    print(f"  held-out bits a row, less the other's: median {median(losses):+.4f}, mean {fmean(losses):+.4f}")


def regressions(options):
    from planted_series import REGRESSIONS, table

    def case(name):
        y, given = table(name, seed=20)
        text = "\n".join(
            ",".join(map(str, row)) for row in [("y", *given), *zip(y, *given.values(), strict=True)]
        )
        return name, text, ["--column", "y", "--given", ",".join(given), "--resolution", REGRESSIONS[name][2]]

    print("The default command on planted regressions")
    gaps = [
        ours["total_bits"] - (ours, *other)[-1]["total_bits"]
        for _, (ours, *other) in commands(options, map(case, REGRESSIONS))
    ]
    print(f"  our winner is at most 2 bits longer on {sum(gap <= 2 for gap in gaps)} of {len(gaps)}")


def rows(options):
    print("The whole command at default effort")
    for size, places in ((10**5, 2), (10**6, 2), (10**6, 8)):
        values = np.round(RNG.gamma(2.3, 1.7, size), places)
        seconds, _ = timed("discover", "-", text=lines(values))
        print(f"  {size:,} rows with {len(np.unique(values)):,} distinct values: {seconds:.1f} s")


def start(options):
    arguments = "discover", EXAMPLES / "horse-kicks.csv", "--count", "corps_years"
    print("The horse kicks, as a whole command")
    for name, own in versions(options):
        with tempfile.TemporaryDirectory() as empty:
            environment = own | {"NUMBA_CACHE_DIR": empty}
            (first, _), *later = (timed(*arguments, environment=environment) for _ in range(8))
        print(
            f"  {name}: {first:.1f} s to compile and run; later",
            f"{median(run[0] for run in later):.2f} s; proved: {'Proved' in later[0][1]}",
        )


def again(options):
    samples = [np.round(RNG.gamma(shape, 1.7, 200), 2) for shape in (2.3, 1, 2, 3, 5, 9)]
    seconds = []
    for values in samples:
        started = time.perf_counter()
        shortlaw.discover(values)
        seconds.append(time.perf_counter() - started)
    print(f"From Python, a later search of 200 rows takes {median(seconds[1:]):.2f} s")
    for name, own in versions(options):
        whole, _ = timed("discover", "-", text=lines(samples[1]), environment=own)
        print(f"  the whole command of {name}: {whole:.1f} s")


def main():
    parts = {
        part.__name__: part
        for part in (columns, regressions, start, again, dovetailer, workers, peers, formulas, rows)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts) + " (all)")
    parser.add_argument("--seconds", nargs="+", type=float, default=[10, 100], help="for the dovetailer")
    parser.add_argument("--effort", type=float, default=5, help="for the workers' longer searches")
    parser.add_argument("--repeats", type=int, default=3, help="of each of the workers' timings")
    parser.add_argument("--peers", nargs="+", choices=["fitter", "phitter"], default=["fitter", "phitter"])
    parser.add_argument(
        "--columns", nargs="+", help="for the peers: names from real_columns.py (the standard 16)"
    )
    parser.add_argument("--release", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts or parts:
        parts[name](options)
        if options.release and name == "dovetailer":
            print("The release:", flush=True)
            command = [sys.executable, __file__, name, "--seconds", *map(str, options.seconds)]
            subprocess.run(command, env=versions(options)[1][1], check=True)


if __name__ == "__main__":
    main()
