"""Live progress on standard error, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shortlaw.search.loading import must_compile

if TYPE_CHECKING:
    from shortlaw.api.discovery import Progress
    from shortlaw.data.observations import Observations


@contextmanager
def live_progress(data: "Observations") -> Iterator[Callable[["Progress"], None] | None]:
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
            status = f"effort {searched.effort:.2f}, complete to {searched.complete_bits} bits"
            display.update(line, description=f"{status}, best {leader.total_bits:,} bits: {leader.program}")

        yield show
