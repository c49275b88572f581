"""The same work gives the same answer."""

import logging
import pickle
import subprocess
import sys

import numpy as np
import pytest

import shortlaw
from shortlaw.api.conduct import Interrupted
from shortlaw.runtime import workers

RNG = np.random.default_rng(0)
VALUES = np.round(np.r_[RNG.normal(0, 1, 120), RNG.normal(6, 2, 80)], 1)


def test_one_worker_and_two_give_identical_results(caplog):
    def run(count):
        caplog.clear()
        result = shortlaw.discover(VALUES, effort=0.25, workers=count)
        return result, sum("units of work" in message for message in caplog.messages)

    caplog.set_level(logging.DEBUG, logger="shortlaw")
    one, all_tasks = run(1)
    # This process works alone until the other has started, so the first runs may share nothing.
    two = next(result for result, own_tasks in map(run, [2] * 20) if own_tasks < 0.8 * all_tasks)
    assert one.to_json() == two.to_json()
    assert pickle.loads(pickle.dumps(two)).to_json() == one.to_json()


KINDS = {
    "measurements": (VALUES, {}),
    "counts": (RNG.negative_binomial(3, 0.3, 300) * (RNG.random(300) < 0.8), {}),
    "series": (np.round(np.cumsum(RNG.normal(0, 1, 120)), 1), {"ordered": True}),
    "symbols": (np.cumsum(RNG.random(400) < 0.3) % 3, {"symbols": True}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_depends_on_the_identity_of_what_workers_copy(kind, monkeypatch):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    def as_a_worker_would(task, problem, frontier):
        task, frontier = copied((task, frontier))
        return copied(task.run(problem, frontier))

    values, options = KINDS[kind]
    shared = shortlaw.discover(values, effort=0.12, workers=1, **options).to_json()
    monkeypatch.setattr(workers, "run_logged", as_a_worker_would)
    assert shortlaw.discover(values, effort=0.12, workers=1, **options).to_json() == shared


def test_a_timed_search_reports_the_effort_that_repeats_it():
    timed = shortlaw.discover(VALUES, seconds=1, workers=1).to_json()
    repeated = shortlaw.discover(VALUES, effort=timed["searched"]["effort"], workers=1).to_json()
    assert (timed["searched"].pop("stopped"), repeated["searched"].pop("stopped")) == ("seconds", "effort")
    assert timed == repeated


def test_an_interruption_carries_the_best_so_far():
    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        shortlaw.discover(VALUES, progress=interrupt, workers=1)
    result = caught.value.result
    assert result.searched.stopped == "interrupted"
    assert result.program == shortlaw.discover(VALUES, effort=result.searched.effort, workers=1).program


NESTED = """
import multiprocessing, concurrent.futures, loky, shortlaw

def job(workers):
    values = range(0, 900, 7)
    program = shortlaw.discover(values, effort=0.02, workers=workers).program
    content = shortlaw.encode(values, effort=0, workers=workers)
    table = shortlaw.table({"a": [*"xxyy"] * 9, "b": [*"uvuv"] * 9})
    return str(program), content, table.total_bits, len(multiprocessing.active_children())

if __name__ == "__main__":
    alone, forks = job(1), multiprocessing.get_context("fork")
    with forks.Pool(1) as pool:
        print(pool.map(job, [None, 2]) == [alone, alone])
    with concurrent.futures.ProcessPoolExecutor(1, forks) as pool:
        print(pool.submit(job, None).result() == alone)
    with loky.ProcessPoolExecutor(1) as pool:
        print(pool.submit(job, None).result() == alone)
"""


def test_a_worker_of_another_pool_searches_alone(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(NESTED)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * 3, done.stderr


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import shortlaw\nprint(shortlaw.discover(range(0, 900, 7), effort=0.04, workers=2).n)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("129\n", "")
