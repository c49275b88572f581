"""Runs a function for each combination of some settings, with a seed of its own, on many processes."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from shortlaw.experiments.tables import Row
from shortlaw.report.progress import row_progress
from shortlaw.runtime.pools import local_pool, worker_count

Trial = Callable[..., Row | Iterable[Row]]


class Options(NamedTuple):
    seed: int = 0
    workers: int | None = 1


OPTIONS = ContextVar("options", default=Options())  # noqa: B039
"""Those of the command line, while it runs an experiment."""


def trials(trial: Trial, runs: int = 1, **settings: Iterable[Any]) -> Iterator[Row]:
    """The rows of `trial(rng, **setting)`, so many times for each combination of the settings' values.

    A trial returns a row or yields several, and each also gets its setting and its `run`. Its generator
    depends only on those and on `--seed`. So no row changes with the workers, or when other values are added.
    """
    options = OPTIONS.get()
    cases = [dict(zip(settings, values, strict=True)) for values in product(*settings.values())]
    cases = [case | {"run": run} for case in cases for run in range(runs)]
    job, workers = partial(_rows, trial, options.seed), worker_count(options.workers)
    results = map(job, cases) if min(workers, len(cases)) < 2 else local_pool(workers).map(job, cases)
    with row_progress("Running", noun="trials") as show:
        show(0, len(cases))
        for done, rows in enumerate(results, 1):
            show(done, len(cases))
            yield from rows


def _rows(trial: Trial, seed: int, case: Row) -> list[Row]:
    digest = hashlib.sha256(str([f"{name}={case[name]}" for name in sorted(case)]).encode()).digest()
    rng = np.random.default_rng([seed, int.from_bytes(digest)])
    found = trial(rng, **{name: value for name, value in case.items() if name != "run"})
    return [case | dict(row) for row in ([found] if isinstance(found, Mapping) else found)]
