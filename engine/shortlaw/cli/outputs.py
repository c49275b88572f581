"""What commands put out: text or JSON, and the pictures of --plot and --report."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import shortlaw
from shortlaw.cli.options import Force
from shortlaw.errors import InputError
from shortlaw.plots.files import check_page, picture_format
from shortlaw.store.files import write_output

if TYPE_CHECKING:
    from shortlaw.report.page import Subject

_LINES_A_WRITE = 1 << 14


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """One that has seen enough, such as `head`, is no failure. The command goes on, and writes its files."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(fields: dict[str, Any]) -> None:
    with reader_may_leave():
        print(json.dumps(fields, indent=2, allow_nan=False))


def write_lines(lines: Iterable[str], out: str, force: bool) -> None:
    lines = iter(lines)
    blocks = iter(lambda: "".join(line + "\n" for line in islice(lines, _LINES_A_WRITE)), "")
    write_output(out, (block.encode("utf-8", "backslashreplace") for block in blocks), None, force)


def show(subject: Any, as_json: bool, text_of: Callable[[Any], str] = str) -> None:
    if as_json:
        print_json(subject.to_json())
    else:
        with reader_may_leave():
            print(text_of(subject))


@dataclass
class Pictures:
    plot: Annotated[str | None, Option(metavar="F", help="Draw a picture: F.png, F.svg or F.pdf.")] = None
    report: Annotated[str | None, Option(metavar="F.html", help="Write one self-contained page.")] = None
    force: Force = False

    def check(self, others: Iterable[str | None]) -> None:
        """Before any long work. `others` are all the files that the command reads or writes."""
        others = list(others)
        if self.plot is not None:
            picture_format(self.plot, self.force, others)
        if self.report is not None:
            check_page(self.report, self.force, [*others, self.plot])

    def write(self, subject: "Subject") -> None:
        if self.report is not None:
            shortlaw.write_report(subject, self.report, force=self.force)
        if self.plot is None:
            return
        if isinstance(subject, shortlaw.Program):
            raise InputError("A plot needs data. Use `shortlaw score PROGRAM FILE --plot F`.")
        if isinstance(subject, shortlaw.JointProgram):
            from shortlaw.api.joint.scoring import graph

            graph(subject, self.plot, self.force)
            return
        draw = subject.plot_search if isinstance(subject, shortlaw.Run) else subject.plot
        draw(self.plot, force=self.force)
