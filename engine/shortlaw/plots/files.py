"""Where a picture or a page may go. Its ending keeps a slip of the hand from replacing a data file."""

import os
from collections.abc import Iterable

from shortlaw.errors import InputError
from shortlaw.store.files import PathLike, check_output, named

FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike, others: Iterable[PathLike | None] = ()) -> str:
    """Refuses a name with no known ending, a place that cannot be written, and any of the others."""
    ending = os.path.splitext(path)[1].removeprefix(".").lower()
    if ending not in FORMATS:
        raise InputError(f"A plot's name must end in .png, .svg or .pdf, and {named(path)} does not.")
    check_output(path, others)
    return ending


def check_page(path: PathLike, others: Iterable[PathLike | None] = ()) -> None:
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise InputError(f"A report's name must end in .html, and {named(path)} does not.")
    check_output(path, others)
