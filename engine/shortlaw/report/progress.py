"""Live progress on standard error, if that is a terminal."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shortlaw.api.discovery import Progress


@contextmanager
def live_progress() -> Iterator[Callable[["Progress"], None] | None]:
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
        line = display.add_task(
            "Starting. The first run after installing compiles for half a minute.", total=None
        )

        def show(progress: "Progress") -> None:
            leader, searched = progress
            bits = leader.program.bits + math.ceil(leader.data_bits)
            status = f"effort {searched.effort:.2f}, complete to {searched.complete_bits} bits"
            display.update(line, description=f"{status}, best {bits:,} bits: {leader.program}")

        yield show
