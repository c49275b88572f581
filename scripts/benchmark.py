"""Speed and memory, each beside a baseline from the same run. `peers` and `formulas` need the extra `bench`.

python scripts/benchmark.py [PART ...]
"""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np

import shortlaw

WIDTH = 0.001
EXAMPLES = Path(__file__).parents[1] / "examples"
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


def scipy_programs_a_second(values, seconds=3.0):
    """The plain way: for each law, the mass of each distinct cell from its distribution function."""
    from scipy import stats

    cells, counts = np.unique(values, return_counts=True)
    rng, scored, started = np.random.default_rng(0), 0, time.perf_counter()
    while time.perf_counter() - started < seconds:
        a, b = rng.uniform(0.5, 5, 2)
        for family, arguments in ((stats.norm, (a, b)), (stats.expon, (0, a)), (stats.gamma, (a, 0, b))):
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
        baseline = None if place else scipy_programs_a_second(GAMMA_DRAWS)
        for limit in options.seconds:
            seconds, searched = [one for one in rounds if one[0] <= limit][-1]
            rate = searched.programs / seconds
            ratio = f", {rate / baseline:,.0f} times scipy.stats at {baseline:,.0f}" if baseline else ""
            print(
                f"  {name}, {limit:g} s: complete to {searched.complete_bits} bits,",
                f"{rate:,.0f} programs a second{ratio}",
            )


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
    """Our rates are those of the two scoring steps that grow formulas, with the building of the library."""
    from pyoperon.sklearn import SymbolicRegressor

    from shortlaw.fit.responses import Response
    from shortlaw.fit.work import Meter
    from shortlaw.runtime.serving import rare_collections
    from shortlaw.search.moves.formulas import growth, library, linear, residuals, targets
    from shortlaw.search.problem import Problem

    x = RNG.uniform(1, 5, (1000, 3)).round(3)
    y = (x[:, 0] * x[:, 1] / np.sqrt(1 + x[:, 2] ** 2) + np.sin(x[:, 0]) + RNG.normal(0, 0.02, 1000)).round(4)
    data, theirs = shortlaw.observe(y, given=x), []
    for iterations in (0, 5):
        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos",
            optimizer_iterations=iterations,
            max_length=25,
            max_evaluations=10**9,
            max_time=5,
            random_state=0,
        )
        started = time.perf_counter()
        generations = model.fit(x, y).stats_["generations"]
        theirs.append((generations + 1) * model.population_size / (time.perf_counter() - started))
    shortlaw.discover(data, effort=0, workers=1)
    with np.errstate(all="ignore"), rare_collections():
        problem, ones = Problem(data), np.ones(len(y))
        design = targets.Design.of(problem, problem.view.rows())
        wanted = Response(y.mean() * ones, design.rows.x, ones, ones, 10.0, False)
        target = targets.Target(wanted, design, Meter())
        started = time.perf_counter()
        size, rated = len(library.Library.of(design).bits), 0
        building = time.perf_counter() - started
        parents = target.fitted([*linear.linear_seeds(target, True), *linear.transformed_seeds(target, True)])
        started = time.perf_counter()
        for parent in parents:
            examination = residuals.Examination(parent.form, target)
            for site in (site for own in examination.sites for site in own):
                examination.residuals.best_terms(site.slopes, 2)
                rated += size
        ours = [rated / (building + time.perf_counter() - started)]
        broods = [(parent, growth.grown(parent.form, target, 40)) for parent in parents]
        started = time.perf_counter()
        for parent, children in broods:
            target.fitted(children, parent.total + 30, most=20)
        ours.append(sum(len(children) for _, children in broods) / (time.perf_counter() - started))
    print("Formulas a second, on 1,000 rows and one core")
    for name, own, other in zip(("one linear constant", "all constants fitted"), ours, theirs, strict=True):
        print(f"  {name}: {own:,.0f}, against {other:,.0f} for pyoperon")


def rows(options):
    print("The whole command at default effort")
    for size, places in ((10**5, 2), (10**6, 2), (10**6, 8)):
        values = np.round(RNG.gamma(2.3, 1.7, size), places)
        seconds, _ = timed("discover", "-", text=lines(values))
        print(f"  {size:,} rows with {len(np.unique(values)):,} distinct values: {seconds:.1f} s")


def start(options):
    arguments = "discover", EXAMPLES / "horse-kicks.csv", "--count", "corps_years"
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        (first, said), *later = (timed(*arguments, environment=environment) for _ in range(4))
    print("The horse kicks, as a whole command")
    print(f"  the first run: {first:.1f} s; says that it compiles: {'Compiling' in said}")
    print(f"  later runs: {median(run[0] for run in later):.2f} s; proved: {'Proved' in later[0][1]}")


def main():
    parts = {part.__name__: part for part in (dovetailer, workers, peers, formulas, rows, start)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts) + " (all)")
    parser.add_argument("--seconds", nargs="+", type=float, default=[10, 100], help="for the dovetailer")
    parser.add_argument("--effort", type=float, default=5, help="for the workers' longer searches")
    parser.add_argument("--repeats", type=int, default=3, help="of each of the workers' timings")
    parser.add_argument("--peers", nargs="+", choices=["fitter", "phitter"], default=["fitter", "phitter"])
    parser.add_argument(
        "--columns", nargs="+", help="for the peers: names from real_columns.py (the standard 16)"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
