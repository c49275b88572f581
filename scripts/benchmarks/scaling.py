"""How far rounds can be shared out, from the CPU time of each task and of the work between rounds.

python scripts/benchmarks/scaling.py --effort 10 [--dask 3]
"""

import argparse
import heapq
import pickle
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import shortlaw
from shortlaw.runtime.loading import load_kernels
from shortlaw.runtime.serving import hold, rare_collections, serve
from shortlaw.runtime.workers import Workers
from shortlaw.search.enumeration import blocks, dovetail
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, search
from shortlaw.store.checkpoints import ColumnCheckpoint

CORES = 2, 4, 8, 64


class Cost(NamedTuple):
    """Of one task. A core must first build whatever it lacks."""

    seconds: float
    tables: float
    """The seconds that the tables of constants and of the grammar take to build, up to its length."""
    shapes: list[int]


class Building:
    """Times what the dovetailer builds only once in each process."""

    def __init__(self):
        self.seconds, self.counts, self.shapes = Counter(), Counter(), []
        blocks._fillings = cache(self.timed("tables", blocks._fillings.__wrapped__))
        blocks._sorted = cache(self.timed("tables", blocks._sorted.__wrapped__))
        blocks._Shapes.__init__ = self.timed("tables", blocks._Shapes.__init__)
        blocks._Shapes.__missing__ = self.timed("shapes", blocks._Shapes.__missing__)
        dovetail.blocks = self.noted

    def timed(self, name, build):
        def run(*arguments):
            started, made = time.process_time(), build(*arguments)
            self.seconds[name] += time.process_time() - started
            self.counts[name] += made is not None
            return made

        return run

    def noted(self, *arguments):
        for own, block in blocks.blocks(*arguments):
            self.shapes += map(id, block.shapes)
            yield own, block


@dataclass
class Timing:
    """Of one round."""

    ahead: int
    """How many rounds before it were still open when it was handed out."""
    tasks: list[Cost] = field(default_factory=list)
    sent: int = 0
    received: int = 0
    serial: float = 0.0
    whole: float = 0.0
    effort: float = 0.0


def seconds(rounds, cores, a_shape=None):
    """Each task in turn goes to the core that is free first. The planner has a core of its own.

    Without the seconds that a shape takes, nothing needs building.
    """
    free, absorbed = [(0.0, core, 0.0, set()) for core in range(cores)], [0.0]
    for one in rounds:
        planned, ended = absorbed[-1 - one.ahead] if one.ahead < len(absorbed) else 0.0, absorbed[-1]
        for task in one.tasks:
            start, core, tables, shapes = free[0]
            end, before = max(start, planned) + task.seconds, len(shapes)
            if a_shape is not None:
                shapes.update(task.shapes)
                end += max(task.tables - tables, 0) + a_shape * (len(shapes) - before)
            heapq.heapreplace(free, (end, core, max(tables, task.tables), shapes))
            ended = max(ended, end)
        absorbed.append(ended + one.serial)
    return absorbed[-1]


class Stopwatch(Workers):
    """Runs every task here, as a worker would. Pickling on the planner's side counts as serial."""

    def __init__(self, problem):
        super().__init__(problem, 1)
        self.ahead, self.building = {}, Building()

    def run(self, rounds, deadline):
        for place, one in enumerate(rounds):
            self.ahead.setdefault(one, place)
        self.timing, reports, building = Timing(self.ahead.pop(rounds[0])), [], self.building
        for task in rounds[0].tasks:
            job = pickle.dumps((task, rounds[0].frontier))
            building.shapes, started = [], time.process_time() - building.seconds.total()
            answer = pickle.dumps(serve(self.token, job))
            own = time.process_time() - building.seconds.total() - started
            self.timing.tasks.append(
                Cost(own, building.seconds["tables"] * bool(building.shapes), building.shapes)
            )
            self.timing.sent += len(job)
            self.timing.received += len(answer)
            reports.append(pickle.loads(answer))
        return reports


def measure(problem, effort, path):
    load_kernels(problem.data.has_context)
    executor, rounds = Stopwatch(problem), []
    checkpoint = ColumnCheckpoint(path, problem, Budget(effort), resume=False, force=False)
    hold(executor.token, executor.parcel)
    state, marks = checkpoint.start(), [(time.process_time(), 0.0)]

    def on_round(standing):
        checkpoint.note(state)
        marks.append((time.process_time(), executor.building.seconds.total()))
        timing = executor.timing
        timing.whole, building = (now - before for now, before in zip(marks[-1], marks[-2], strict=True))
        timing.serial = timing.whole - building - sum(task.seconds for task in timing.tasks)
        timing.effort = standing.effort
        rounds.append(timing)

    with rare_collections():
        search(state, checkpoint.budget, executor, on_round)
    building = executor.building
    return rounds, len(executor.parcel), building.seconds["shapes"] / building.counts["shapes"]


def row(effort, rounds, a_shape):
    rounds = [one for one in rounds if one.effort <= effort]
    alone = sum(one.whole for one in rounds)
    cells = [f"{effort:g}", len(rounds), f"{fmean(len(one.tasks) for one in rounds):.0f}"]
    cells += [f"{sum(one.serial for one in rounds) / alone:.1%}"]
    cells += [f"{fmean(one.sent + one.received for one in rounds) / 1000:.0f} kB"]
    cells += [f"{alone / seconds(rounds, cores, a_shape):.1f}" for cores in CORES]
    cells += [f"{seconds(rounds, 1) / seconds(rounds, 64):.1f}"]
    return f"| {' | '.join(map(str, cells))} |"


def on_dask(data, effort, workers):
    """The seconds of the search alone, on fresh processes of this machine."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        with cluster.get_client() as client:
            client.run(load_kernels, False)
        marks = []
        shortlaw.discover(
            data,
            effort=effort,
            cluster=cluster.scheduler_address,
            progress=lambda _: marks.append(time.perf_counter()),
        )
    return marks[-1] - marks[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--effort", type=float, default=10.0)
    parser.add_argument("--dask", type=float, metavar="E", help="check it at this effort")
    options = parser.parse_args()
    values = shortlaw.Program.of("mix(1/3, normal(2, 1), gamma(9, 1))").sample(1000, seed=1)
    data = shortlaw.observe(values, resolution=0.01)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        rounds, parcel, a_shape = measure(Problem(data), options.effort, path)
        print(f"The data takes {parcel:,} bytes, and the run file {path.stat().st_size:,}.\n")
    heads = ["effort", "rounds", "tasks a round", "serial share", "traffic a round"]
    heads += [*(f"{n:,} cores" for n in CORES), "64, but for the tables"]
    print(f"| {' | '.join(heads)} |\n" + "| --- " * len(heads) + "|")
    for effort in sorted({min(one, options.effort) for one in (1, 10, 30, options.effort)}):
        print(row(effort, rounds, a_shape))
    tasks = [task.seconds for one in rounds for task in one.tasks]
    print(f"\nA task takes {fmean(tasks):.2f} s on average, and {max(tasks):.2f} s at most.")
    tables = max(task.tables for one in rounds for task in one.tasks)
    print(f"Each core's tables take {tables:.1f} s, of {sum(one.whole for one in rounds):.0f} s.", flush=True)
    if options.dask:
        early = [one for one in rounds if one.effort <= options.dask]
        print(
            f"Effort {options.dask:g} takes {sum(one.whole for one in early):.1f} s alone. With two workers",
            f"the model gives {seconds(early, 2, a_shape):.1f} s;",
            f"Dask takes {on_dask(data, options.dask, 2):.1f} s.",
        )


if __name__ == "__main__":
    main()
