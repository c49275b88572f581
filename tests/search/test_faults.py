"""A search that loses a worker, its own process or its cluster ends as if nothing had happened."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import psutil
import pytest

import shortlaw
from processes import has_ended, logged, started, wait_for
from shortlaw.api.conduct import Fault, Interrupted
from shortlaw.runtime import ending, workers
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.state import Round

FILE = Path(__file__).parents[2] / "examples/faithful.csv"
WAITS = shortlaw.read(FILE, column="waiting")
EFFORT = 0.12


@cache
def unbroken(effort=EFFORT):
    return shortlaw.discover(WAITS, effort=effort, workers=1).to_json()


class Fatal:
    """A task that kills any process but the one that made it, which waits for that to happen."""

    def __init__(self, number, trace):
        self.number, self.trace, self.home = number, trace, os.getpid()

    def __reduce__(self):
        # A worker cannot import this module, so it dies as it reads the task.
        return exec, (f"open({str(self.trace)!r}, 'w'); import os; os.kill(os.getpid(), 9)",)

    def run(self, problem, frontier):
        wait_for(self.trace.exists)
        return Report(programs=self.number)


def test_the_task_of_a_killed_worker_is_run_again(tmp_path, caplog):
    executor = workers.Workers(Problem(WAITS), 2)
    executor.start()
    wait_for(lambda: all(greeting.done() for greeting in executor._greetings))
    reports = executor.run([Round([Fatal(number, tmp_path / "killed") for number in range(4)], None)])
    assert [report.programs for report in reports] == [0, 1, 2, 3]
    assert "worker process was lost" in caplog.text


WRITING_EVERY_ROUND = """
from shortlaw.cli.main import main
from shortlaw.store import checkpoints

checkpoints._SHORTEST_WAIT = checkpoints._WAITING_SHARE = checkpoints._WAIT_A_WRITE = 0
main()
"""


def test_a_search_outlives_a_killed_worker_and_then_a_killed_parent(tmp_path):
    run, log = tmp_path / "run.json", tmp_path / "log"
    options = ["--column", "waiting", "--effort", "100", "--workers", "2", "--out", run, "--log", log]
    with started([sys.executable, "-c", WRITING_EVERY_ROUND, "discover", FILE, *options]) as parent:
        wait_for(lambda: logged(log, r"LokyProcess.* units of work"))
        *lines, _ = log.read_text().split("\n")
        assert {line.split()[2].split("-")[0] for line in lines} == {"MainProcess", "LokyProcess"}
        os.kill(int(logged(log, r"worker (\d+) starts")[0]), signal.SIGKILL)
        wait_for(lambda: logged(log, r"(?s)was lost.*complete through.*wrote \d+ bytes"))
        wait_for(lambda: logged(log, r"(?s)was lost.*worker \d+ starts"))
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        wait_for(lambda: all(map(has_ended, children)), seconds=60)
        assert children and "units of work" not in parent.stderr.read()
    stored = shortlaw.Run.read(run)
    assert stored.searched.stopped == "unfinished"
    effort = stored.searched.effort + 0.03
    resumed = shortlaw.discover(WAITS, effort=effort, workers=1, out=run, resume=True)
    assert resumed.to_json() == unbroken(effort)


def test_ctrl_c_does_not_wait_for_a_slow_certificate_or_summary(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    def endless(*_):
        wait_for(lambda: False)

    monkeypatch.setattr(ending, "certify", endless)
    monkeypatch.setattr(ending, "summarise", endless)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(Interrupted) as caught:
        shortlaw.discover(WAITS, workers=1, progress=interrupt)
    signal.signal(signal.SIGINT, before)
    result = caught.value.result
    assert result.omitted == ("certificate", "summary")
    assert 0 <= result.data_bits - shortlaw.score(result.program, WAITS).data_bits < 0.01
    assert "no time to certify" in str(result)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler on loopback: its process, its address, and a way to start workers."""
    folder = tmp_path_factory.mktemp("dask")
    dask, local = [sys.executable, "-m", "dask"], ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "address"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
    with ExitStack() as stack:
        scheduler = stack.enter_context(started([*dask, "scheduler", "--port", "0", *local], **quiet))
        address = wait_for(lambda: logged(folder / "address", r'"address": "(.*?)"'))[0]

        def worker(**options):
            command = [*dask, "worker", "--no-nanny", "--nthreads", "2", "--local-directory", folder, *local]
            return stack.enter_context(started(command, **quiet, **options))

        yield scheduler, address, worker


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, caplog):
    _, address, worker = cluster
    first, rounds = worker(), []

    def replace_worker(progress):
        rounds.append(progress)
        if len(rounds) == 2:
            # It stops at once, so the next round's tasks are with it when it dies.
            first.send_signal(signal.SIGSTOP)
            rounds.append(worker())
            threading.Timer(0.5, first.kill).start()

    caplog.set_level(logging.INFO, logger="shortlaw")
    result = shortlaw.discover(WAITS, effort=EFFORT, cluster=address, progress=replace_worker)
    assert result.to_json() == unbroken()
    receivers = [message.split()[-1] for message in caplog.messages if "bytes of data" in message]
    assert len(receivers) == len(set(receivers)) == 2


def test_a_worker_of_another_version_is_refused(cluster, tmp_path):
    _, address, worker = cluster
    copy = tmp_path / "shortlaw"
    shutil.copytree(Path(shortlaw.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    with (copy / "search/state.py").open("a") as source:
        source.write("# another release\n")
    stranger = worker(env=os.environ | {"PYTHONPATH": str(tmp_path)})

    def refusal():
        try:
            shortlaw.discover(WAITS, effort=0, cluster=address)
        except shortlaw.InputError as error:
            return str(error)
        time.sleep(0.3)
        return None

    assert "another version of shortlaw" in wait_for(refusal)
    stranger.kill()


def test_a_lost_scheduler_leaves_the_best_so_far_and_a_run_to_resume(cluster, tmp_path):
    scheduler, address, worker = cluster
    worker()
    with pytest.raises(Fault, match="was lost") as caught:
        shortlaw.discover(
            WAITS, cluster=address, out=tmp_path / "run.json", progress=lambda _: scheduler.kill()
        )
    assert shortlaw.Run.read(tmp_path / "run.json").searched == caught.value.result.searched
    assert caught.value.result.searched.effort > 0
