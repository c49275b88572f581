"""How far rounds can be shared out, from the CPU time of each task and of the work between rounds.

python scripts/scaling.py --effort 10 [--dask 3]
"""

import argparse
import heapq
import pickle
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import shortlaw
from shortlaw.runtime.loading import load_kernels
from shortlaw.runtime.serving import hold, rare_collections, serve
from shortlaw.runtime.workers import Workers
from shortlaw.search.enumeration import blocks
from shortlaw.search.enumeration.dovetail import Batch, parts_of
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, search
from shortlaw.store.checkpoints import Checkpoint

CORES = 2, 4, 8, 64


@dataclass
class Timing:
    """Of one round."""

    ahead: int
    """How many rounds before it were still open when it was handed out."""
    tasks: list[tuple[float, float]] = field(default_factory=list)
    """Each one's own seconds, and those that the tables of shapes that it reads take to build."""
    sent: int = 0
    received: int = 0
    serial: float = 0.0
    whole: float = 0.0
    effort: float = 0.0


def seconds(rounds, cores, builds_tables=True):
    """Each task in turn goes to the core that is free first. The planner has a core of its own."""
    free, absorbed = [(0.0, 0.0)] * cores, [0.0]
    for one in rounds:
        planned, ended = absorbed[-1 - one.ahead] if one.ahead < len(absorbed) else 0.0, absorbed[-1]
        for own, tables in one.tasks:
            start, built = free[0]
            end = max(start, planned) + own + max(tables - built, 0) * builds_tables
            heapq.heapreplace(free, (end, max(built, tables)))
            ended = max(ended, end)
        absorbed.append(ended + one.serial)
    return absorbed[-1]


class Stopwatch(Workers):
    """Runs every task here, as a worker would. Pickling on the planner's side counts as serial."""

    def __init__(self, problem):
        super().__init__(problem, 1)
        self.ahead, self.building, self.tables = {}, 0.0, {}

    def run(self, rounds, deadline):
        for place, one in enumerate(rounds):
            self.ahead.setdefault(one, place)
        self.timing, reports = Timing(self.ahead.pop(rounds[0])), []
        for task in rounds[0].tasks:
            job = pickle.dumps((task, rounds[0].frontier))
            tables, started = self.tables_of(task), time.process_time()
            answer = pickle.dumps(serve(self.token, job))
            self.timing.tasks.append((time.process_time() - started, tables))
            self.timing.sent += len(job)
            self.timing.received += len(answer)
            reports.append(pickle.loads(answer))
        return reports

    def tables_of(self, task):
        """Every worker builds these for itself, up to the length of its batch."""
        if not isinstance(task, Batch):
            return 0.0
        if task.length not in self.tables:
            started = time.process_time()
            blocks.parts(task.length, self.problem.vocabulary, parts_of(task.length, self.problem))
            self.tables[task.length] = self.building = self.building + time.process_time() - started
        return self.tables[task.length]


def measure(problem, effort, path):
    load_kernels(problem.data.has_context)
    executor, rounds = Stopwatch(problem), []
    checkpoint = Checkpoint(path, problem, Budget(effort), resume=False, force=False)
    hold(executor.token, executor.parcel)
    state, marks = checkpoint.start(), [(time.process_time(), 0.0)]

    def on_round(standing):
        checkpoint.note(state)
        marks.append((time.process_time(), executor.building))
        timing = executor.timing
        timing.whole, building = (now - before for now, before in zip(marks[-1], marks[-2], strict=True))
        timing.serial = timing.whole - building - sum(own for own, _ in timing.tasks)
        timing.effort = standing.effort
        rounds.append(timing)

    with rare_collections():
        search(state, checkpoint.budget, executor, on_round)
    return rounds, len(executor.parcel)


def row(effort, rounds):
    rounds = [one for one in rounds if one.effort <= effort]
    alone = sum(one.whole for one in rounds)
    cells = [f"{effort:g}", len(rounds), f"{fmean(len(one.tasks) for one in rounds):.0f}"]
    cells += [f"{sum(one.serial for one in rounds) / alone:.1%}"]
    cells += [f"{fmean(one.sent + one.received for one in rounds) / 1000:.0f} kB"]
    cells += [f"{alone / seconds(rounds, cores):.1f}" for cores in CORES]
    cells += [f"{seconds(rounds, 1, False) / seconds(rounds, 64, False):.1f}"]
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
        rounds, parcel = measure(Problem(data), options.effort, path)
        print(f"The data takes {parcel:,} bytes, and the run file {path.stat().st_size:,}.\n")
    heads = ["effort", "rounds", "tasks a round", "serial share", "traffic a round"]
    heads += [*(f"{n:,} cores" for n in CORES), "64, but for the tables"]
    print(f"| {' | '.join(heads)} |\n" + "| --- " * len(heads) + "|")
    for effort in sorted({1, min(5, options.effort), options.effort}):
        print(row(effort, rounds))
    tasks = [own for one in rounds for own, _ in one.tasks]
    print(f"\nA task takes {fmean(tasks):.2f} s on average, and {max(tasks):.2f} s at most.", flush=True)
    if options.dask:
        early = [one for one in rounds if one.effort <= options.dask]
        print(
            f"Effort {options.dask:g} takes {sum(one.whole for one in early):.1f} s alone. With two workers",
            f"the model gives {seconds(early, 2):.1f} s; Dask takes {on_dask(data, options.dask, 2):.1f} s.",
        )


if __name__ == "__main__":
    main()
