"""Choosing a table's columns by name."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shortlaw.data.messages import listed, quoted
from shortlaw.errors import DataError

CALENDAR_ENDINGS = "_weekday", "_month", "_hour"
NAMES_TIME = re.compile(r"(?i)^(year|yr|date|time|timestamp|datetime|period)$")


@dataclass(frozen=True)
class Wanted:
    """Columns as the user named them."""

    column: str | None = None
    count: str | None = None
    censored: str | None = None
    time: str | None = None
    given: Sequence[str] = ()
    """Each is one name, or several with commas between them."""
    all_columns: bool = False
    """Whether every other column is an input."""

    @staticmethod
    def of(*names: object, given: Sequence[str], all_columns: bool) -> "Wanted":
        """From the first four names. A column without a name may be given by its number."""
        column, count, censored, time = (None if name is None else str(name) for name in names)
        return Wanted(column, count, censored, time, given, all_columns)

    @property
    def names(self) -> list[str]:
        named = self.column, self.count, self.censored, self.time, *self.given
        return [name for name in named if name is not None]


class Chosen(NamedTuple):
    """The places of the columns that were wanted."""

    values: int
    counts: int | None = None
    flags: int | None = None
    time: int | None = None
    inputs: Sequence[int] = ()
    all_columns: bool = False
    """Whether the inputs are all the other columns, of which some may only name the rows."""

    @property
    def all(self) -> list[int]:
        places = dict.fromkeys((self.values, self.counts, self.flags, self.time, *self.inputs))
        return [place for place in places if place is not None]


def folded(name: str) -> str:
    """A name without the differences that its reader would overlook: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _unaccented(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", folded(name)) if not unicodedata.combining(c))


def name_pieces(names: Iterable[str]) -> set[str]:
    """Until the header is known, a comma may stand inside a name or between two."""
    return {_unaccented(piece) for name in names for piece in name.split(",")} - {""}


def find_column(names: Sequence[str], wanted: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted]
    found = found or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
    found = found or [i for i, name in enumerate(names) if _unaccented(name) == _unaccented(wanted)]
    if not found:
        raise DataError(f"There is no column {quoted(wanted)}. The columns are {listed(names)}.")
    if len(found) > 1:
        raise DataError(f"{len(found)} columns are called {quoted(wanted)}. Give them different names.")
    return found[0]


def source_of(name: str, columns: Iterable[str]) -> str:
    """The column that an input is read from. For the weekday, month or hour of a date, that is the date's."""
    is_part = name.endswith(CALENDAR_ENDINGS) and folded(name) not in map(folded, columns)
    return name.rpartition("_")[0] if is_part else name


def without_calendar(names: Sequence[str]) -> list[str]:
    """Without those that stand for a part of another one's dates."""
    return [name for name in names if (source := source_of(name, ())) == name or source not in names]


def choose_columns(
    names: Sequence[str], wanted: Wanted, is_numeric: Callable[[int], bool], option: str
) -> Chosen:
    """`option` is how the caller names the column to explain."""
    counted, flagged, timed = (
        None if name is None else find_column(names, name)
        for name in (wanted.count, wanted.censored, wanted.time)
    )
    inputs = [find_column(names, name) for text in wanted.given for name in split_names(text, names)]
    if wanted.all_columns and (wanted.column is None or inputs):
        raise DataError(f"To take all other columns as inputs, name one with {option}, and no input.")
    others = [i for i in range(len(names)) if i not in (counted, flagged, timed, *inputs)]
    if wanted.column is not None:
        chosen = [find_column(names, wanted.column)]
    else:
        chosen = others if len(others) == 1 else [i for i in others if is_numeric(i)]
    if timed is not None and (chosen == [timed] or not (others or inputs)):
        raise DataError("The values and their times must be in two different columns.")
    for place, i in enumerate(inputs):
        if i in inputs[:place]:
            raise DataError(f"The input {quoted(names[i])} is given twice.")
        if i in (counted, flagged):
            role = "counts" if i == counted else "flags for censoring"
            raise DataError(f"The column {quoted(names[i])} holds the {role}, so it cannot be an input.")
        if chosen == [i]:
            raise explains_itself(names[i])
    if inputs and not others:
        raise DataError("The inputs leave no column to explain. A column cannot be an input to itself.")
    if flagged is not None and (chosen == [flagged] or flagged == counted or not others):
        raise DataError("The flags for censoring need a column of their own.")
    if chosen == [counted] or not others:
        raise DataError("The values and their counts must be in two different columns.")
    if len(chosen) != 1:
        suits_joint_law = option == "--column" and len(others) == len(names)
        hint = " `discover --all` finds one law for them all." if suits_joint_law else ""
        raise DataError(f"Choose the column to explain with {option}. The columns are {listed(names)}.{hint}")
    if wanted.all_columns:
        inputs = [i for i in others if i != chosen[0]]
    return Chosen(chosen[0], counted, flagged, timed, inputs, wanted.all_columns)


def explains_itself(name: str) -> DataError:
    return DataError(f"{quoted(name)} is the column to explain, so it cannot be an input as well.")


def split_names(text: str, names: Sequence[str]) -> list[str]:
    """Split at the commas, but for those inside the name of a column."""
    known = set(map(folded, names))
    pieces, found = text.split(","), []
    while pieces:
        size = next((k for k in range(len(pieces), 1, -1) if folded(",".join(pieces[:k])) in known), 1)
        found.append(",".join(pieces[:size]))
        pieces = pieces[size:]
    return [name if name in names else name.strip() for name in found if name.strip()]
