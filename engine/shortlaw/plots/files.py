"""Where a picture or a page may go."""

import os
from collections.abc import Iterable

from shortlaw.errors import InputError
from shortlaw.store.files import PathLike, check_output, check_replaceable, named
from shortlaw.store.seals import is_sealed

FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike, force: bool, others: Iterable[PathLike | None] = ()) -> str:
    """Refuses a name with no known ending, any of the others, and a place that may not be written."""
    ending = os.path.splitext(path)[1].removeprefix(".").lower()
    if ending not in FORMATS:
        raise InputError(f"A plot's name must end in .png, .svg or .pdf, and {named(path)} does not.")
    check_output(path, others)
    check_replaceable(path, is_sealed, force)
    return ending


def check_page(path: PathLike, force: bool, others: Iterable[PathLike | None] = ()) -> None:
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise InputError(f"A report's name must end in .html, and {named(path)} does not.")
    check_output(path, others)
    check_replaceable(path, is_sealed, force)
