"""How far rounds can be shared out, from the CPU time of each task and of the work between rounds.

python scripts/scaling.py --effort 10
"""

import argparse
import heapq
import pickle
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import shortlaw
from shortlaw.runtime.loading import load_kernels
from shortlaw.runtime.serving import hold, serve
from shortlaw.runtime.workers import Workers
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, search
from shortlaw.store.checkpoints import Checkpoint

CORES = 4, 8, 64, 1000


@dataclass
class Timing:
    """Of one round."""

    is_early: bool
    """Whether it was handed out before the one before it had ended."""
    tasks: list[float] = field(default_factory=list)
    sent: int = 0
    received: int = 0
    serial: float = 0.0
    effort: float = 0.0


def seconds(rounds, cores):
    """Each task in turn goes to the core that is free first. The planner has a core of its own."""
    free, absorbed = [0.0] * cores, [0.0, 0.0]
    for one in rounds:
        planned, ended = absorbed[-1 - one.is_early], absorbed[-1]
        for task in one.tasks:
            end = max(free[0], planned) + task
            heapq.heapreplace(free, end)
            ended = max(ended, end)
        absorbed.append(ended + one.serial)
    return absorbed[-1]


class Stopwatch(Workers):
    """Runs every task here, as a worker would. Pickling on the planner's side counts as serial."""

    upcoming = ()

    def run(self, rounds, deadline):
        self.timing, self.upcoming, reports = Timing(rounds[0] in self.upcoming), rounds[1:], []
        for task in rounds[0].tasks:
            job, started = pickle.dumps((task, rounds[0].frontier)), time.process_time()
            answer = pickle.dumps(serve(self.token, job))
            self.timing.tasks.append(time.process_time() - started)
            self.timing.sent += len(job)
            self.timing.received += len(answer)
            reports.append(pickle.loads(answer))
        return reports


def measure(problem, effort, path):
    load_kernels(problem.data.has_context)
    executor, checkpoint, rounds = (
        Stopwatch(problem, 1),
        Checkpoint(path, problem, Budget(effort), resume=False, force=False),
        [],
    )
    hold(executor.token, executor.parcel)
    state, marks = checkpoint.start(), [time.process_time()]

    def on_round(standing):
        checkpoint.note(state)
        marks.append(time.process_time())
        timing = executor.timing
        timing.serial, timing.effort = marks[-1] - marks[-2] - sum(timing.tasks), standing.effort
        rounds.append(timing)

    search(state, checkpoint.budget, executor, on_round)
    return rounds, len(executor.parcel)


def row(name, rounds):
    tasks, alone = sum(len(one.tasks) for one in rounds), sum(sum(one.tasks) + one.serial for one in rounds)
    sent, received = (
        sum(getattr(one, way) for one in rounds) / len(rounds) / 1000 for way in ("sent", "received")
    )
    cells = [
        name,
        len(rounds),
        f"{tasks / len(rounds):.0f}",
        f"{sum(one.serial for one in rounds) / alone:.1%}",
    ]
    cells += [f"{sent:.0f} kB", f"{received:.0f} kB"]
    cells += [f"{alone / seconds(rounds, cores):.1f}" for cores in CORES]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--effort", type=float, default=10.0)
    effort = parser.parse_args().effort
    values = shortlaw.Program.of("mix(1/3, normal(2, 1), gamma(9, 1))").sample(1000, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        rounds, parcel = measure(Problem(shortlaw.observe(values, resolution=0.01)), effort, path)
        print(f"The data takes {parcel:,} bytes, and the run file {path.stat().st_size:,}.\n")
    heads = [
        "effort",
        "rounds",
        "tasks a round",
        "serial share",
        "sent a round",
        "received",
        *(f"{n:,} cores" for n in CORES),
    ]
    print(f"| {' | '.join(heads)} |\n" + "| --- " * len(heads) + "|")
    print(row("up to 1", [one for one in rounds if one.effort <= 1]))
    print(row(f"up to {effort:g}", rounds))
    print(row("the last ten rounds", rounds[-10:]))
    tasks = [task for one in rounds for task in one.tasks]
    print(f"\nA task takes {sum(tasks) / len(tasks):.2f} s on average, and {max(tasks):.2f} s at most.")
