"""Choosing a table's columns by name."""

import unicodedata
from collections.abc import Callable, Sequence

from shortlaw.data.messages import listed, quoted
from shortlaw.errors import DataError


def folded(name: str) -> str:
    """A name without the differences that its reader would overlook: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(names: Sequence[str], wanted: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted]
    found = found or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    if not found:
        raise DataError(f"There is no column {quoted(wanted)}. The columns are {listed(names)}.")
    if len(found) > 1:
        raise DataError(f"{len(found)} columns are called {quoted(wanted)}. Give them different names.")
    return found[0]


def choose_columns(
    names: Sequence[str],
    column: str | None,
    count: str | None,
    censored: str | None,
    is_numeric: Callable[[int], bool],
    option: str,
) -> tuple[int, int | None, int | None]:
    """The positions of the values, counts and flags. `option` is how the caller names a column."""
    counted, flagged = (None if name is None else find_column(names, name) for name in (count, censored))
    others = [i for i in range(len(names)) if i not in (counted, flagged)]
    if column is not None:
        chosen = [find_column(names, column)]
    else:
        chosen = others if len(others) == 1 else [i for i in others if is_numeric(i)]
    if flagged is not None and (chosen == [flagged] or flagged == counted or not others):
        raise DataError("The flags for censoring need a column of their own.")
    if chosen == [counted] or not others:
        raise DataError("The values and their counts must be in two different columns.")
    if len(chosen) != 1:
        raise DataError(f"Choose the column to explain with {option}. The columns are {listed(names)}.")
    return chosen[0], counted, flagged
