"""The options --plot and --report."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

import shortlaw
from shortlaw.errors import InputError
from shortlaw.plots.files import check_page, picture_format

if TYPE_CHECKING:
    from shortlaw.report.page import Subject


@dataclass
class Pictures:
    plot: Annotated[str | None, Option(metavar="F", help="Draw a picture: F.png, F.svg or F.pdf.")] = None
    report: Annotated[str | None, Option(metavar="F.html", help="Write one self-contained page.")] = None

    def check(self, others: Iterable[str | None]) -> None:
        """Before any long work. `others` are all the files that the command reads or writes."""
        others = list(others)
        if self.plot is not None:
            picture_format(self.plot, others)
        if self.report is not None:
            check_page(self.report, [*others, self.plot])

    def write(self, subject: "Subject") -> None:
        sys.stdout.flush()  # The answer need not wait for its pictures.
        if self.report is not None:
            shortlaw.write_report(subject, self.report)
        if self.plot is not None:
            if isinstance(subject, shortlaw.Program):
                raise InputError("A plot needs data. Use `shortlaw score PROGRAM FILE --plot F`.")
            subject.plot_search(self.plot) if isinstance(subject, shortlaw.Run) else subject.plot(self.plot)
