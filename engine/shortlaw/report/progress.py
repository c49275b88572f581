"""Progress on standard error. It is live if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shortlaw.api.findings import Progress
    from shortlaw.data.observations import Observations
    from shortlaw.data.tables import Table

_MANY_ROWS = 1_000_000
"""Outside a terminal, so many are announced at once."""
_FIRST_SECONDS, _SECONDS_A_LINE = 1.0, 30.0
"""There, the pace is measured for so long before the first line; and the wait for each further one."""
_LEAST_SECONDS_LEFT = 5.0
"""Work that is about to end gets no line."""


@contextmanager
def live_progress(data: "Observations | Table") -> Iterator[Callable[["Progress"], None] | None]:
    from shortlaw.runtime.loading import must_compile

    if must_compile(data.has_context):
        print("Compiling, which takes up to a minute. Later runs start at once.", file=sys.stderr)
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Display
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    words = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    columns = SpinnerColumn(), TimeElapsedColumn(), words
    with Display(*columns, console=Console(stderr=True), transient=True, expand=True) as display:
        line = display.add_task("Starting.", total=None)

        def show(progress: "Progress") -> None:
            leader, searched = progress
            status = f"effort {searched.effort:.2f}"
            status += f", complete to {searched.complete_bits} bits" * (searched.complete_bits > 0)
            program = str(leader.program).replace("\n", "; ")
            display.update(line, description=f"{status}, best {leader.total_bits:,} bits: {program}")

        yield show


@contextmanager
def row_progress(
    verb: str, on_start: Callable[[], None] = lambda: None, noun: str = "rows"
) -> Iterator[Callable[[int, int], None]]:
    """Rows done and the time left: a bar in a terminal, and otherwise a line now and then."""
    with ExitStack() as stack:
        rows = _Bar(verb, noun, stack) if sys.stderr.isatty() else _Lines(verb, noun)

        def show(done: int, total: int) -> None:
            if not done:
                on_start()
            rows.show(done, total)

        yield show


class _Bar:
    def __init__(self, verb: str, noun: str, stack: ExitStack) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, TimeRemainingColumn
        from rich.progress import Progress as Display

        columns = (
            verb,
            BarColumn(),
            "{task.completed:,} of {task.total:,} " + f"{noun},",
            TimeRemainingColumn(),
            "left",
        )
        self._stack, self._display = stack, Display(*columns, console=Console(stderr=True), transient=True)
        self._task = self._display.add_task(verb)

    def show(self, done: int, total: int) -> None:
        if done:
            self._display.update(self._task, completed=done)
        else:
            self._display.reset(self._task, total=total)
            self._stack.enter_context(self._display)


class _Lines:
    def __init__(self, verb: str, noun: str) -> None:
        self._verb, self._noun, self._has_begun = verb, noun, False
        self._first: tuple[int, float] | None = None
        self._due = 0.0

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        if not done:
            if total >= _MANY_ROWS and not self._has_begun:
                print(f"{self._verb} {total:,} {self._noun}.", file=sys.stderr)
            self._first, self._has_begun = None, True
        elif self._first is None:  # The very first rows also load or compile.
            self._first, self._due = (done, now), max(self._due, now + _FIRST_SECONDS)
        elif now >= self._due:
            left = round((now - self._first[1]) * (total - done) / (done - self._first[0]))
            if left >= _LEAST_SECONDS_LEFT:
                line = (
                    f"{self._verb}: {done:,} of {total:,} {self._noun}, about {timedelta(seconds=left)} left."
                )
                print(line, file=sys.stderr)
                self._due = now + _SECONDS_A_LINE
