"""What the cells of a table's column stand for, and how its file writes them."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from shortlaw.data.dates import DAY, EPOCH, MONTHS, SECOND
from shortlaw.data.decimals import decimal_text
from shortlaw.data.limits import SAMPLE_ROWS
from shortlaw.data.spellings import TRUTHS

MONTH = "months"
TIME_UNITS = {"days": DAY, "minutes": 60 * SECOND, "seconds": SECOND, "ms": 10**6, "µs": 10**3, "ns": 1}
"""Encoded files name a unit by its place here, so the order may never change."""
_DATE_FORMS = [
    separator.join(f"%{letter}" for letter in order)
    for order in ("Ymd", "dmY", "mdY", "jnY", "njY", "dmy", "mdy", "njy", "dbY", "jbY", "dby", "Ym", "bY")
    for separator in "-/. "
]
_CLOCK_FORMS = [
    "",
    *map("".join, product(" T", ("%H:%M", "%G:%M", "%H:%M:%S", "%H:%M:%S.%f"), ("", "Z", "+00:00"))),
]
_DIGITS = re.compile(r"([^\d.,+-]*+)[-+]?[\d.,]++([^\d.,]*+)")


@dataclass(frozen=True)
class Field:
    """Encoded files hold only what differs from `texts`, so that method may never change."""

    name: str
    resolution: Fraction = Fraction(1)
    labels: tuple[str, ...] | None = None
    unit: str | None = None
    """For dates: a cell is so many of these since 1970."""
    spellings: tuple[str, ...] | None = None
    """The labels as they are typed, if that differs."""
    form: str = "%v"
    """The text around a number, or the layout of a date."""
    mark: str = "."
    decimals: int = 0
    """Zeros at the end are dropped down to so many places."""
    gap: str = ""

    def texts(self, cells: Iterable[int]) -> list[str]:
        if self.labels is not None:
            return [(self.spellings or self.labels)[cell] for cell in cells]
        if self.unit is not None:
            return [self._date(cell) for cell in cells]
        before, _, after = self.form.partition("%v")
        return [before + self._number(cell) + after for cell in cells]

    def values(self, cells: Iterable[int]) -> list[Any]:
        """Labels, truth values, dates as text, integers where the resolution is whole, or floats."""
        if self.labels == TRUTHS:
            return list(map(bool, cells))
        if self.labels is not None or self.unit is not None:
            return self.texts(cells)
        kind = int if self.resolution.denominator == 1 else float
        return [kind(cell * self.resolution) for cell in cells]

    def cell_of_moment(self, moment: int) -> int:
        if self.unit != MONTH:
            return moment // TIME_UNITS[self.unit or ""]
        return int(np.datetime64(moment // DAY, "D").astype("M8[M]").astype(np.int64))

    def _moment(self, cell: int) -> int:
        if self.unit != MONTH:
            return cell * TIME_UNITS[self.unit or ""]
        return int(np.datetime64(min(max(cell, -(10**6)), 10**6), "M").astype("M8[D]").astype(np.int64)) * DAY

    def _number(self, cell: int) -> str:
        whole, _, part = decimal_text(cell * self.resolution).partition(".")
        part = part.ljust(self.decimals, "0")
        return whole + self.mark * bool(part) + part

    def _date(self, cell: int) -> str:
        days, rest = divmod(self._moment(cell), DAY)
        date = datetime.date.fromordinal(min(max(days + EPOCH, 1), datetime.date.max.toordinal()))
        minutes, second = divmod(rest // SECOND, 60)
        hour, minute = divmod(minutes, 60)
        padded = {"y": date.year % 100, "m": date.month, "d": date.day, "H": hour, "M": minute, "S": second}
        parts = {letter: f"{number:02}" for letter, number in padded.items()}
        parts |= {"Y": f"{date.year:04}", "n": str(date.month), "j": str(date.day), "G": str(hour)}
        parts |= {"b": MONTHS[date.month - 1][:3], "f": f"{rest % SECOND:09}"[: self.decimals]}
        return re.sub(r"%(\w)", lambda match: parts.get(match[1], ""), self.form)

    def written_as(self, cells: Sequence[int], texts: Sequence[str]) -> "Field":
        """With the way of writing that gives most of these texts for these cells."""
        if self.labels is not None:
            typed = dict(zip(cells, texts, strict=True))
            spellings = tuple(typed.get(cell, label) for cell, label in enumerate(self.labels))
            return replace(self, spellings=None if spellings == self.labels else spellings)
        step = 1 + len(cells) // SAMPLE_ROWS
        cells, texts = cells[::step], texts[::step]
        ways = self._date_ways(cells[0], texts[0]) if self.unit else self._number_ways(texts)
        return max(ways, key=lambda way: sum(map(str.__eq__, way.texts(cells), texts)))

    def _date_ways(self, cell: int, text: str) -> list["Field"]:
        """ISO 8601 comes first."""
        step = TIME_UNITS.get(self.unit or "", DAY)
        clock = "" if step == DAY else " %H:%M:%S" + ".%f" * (step < SECOND)
        usual = replace(self, form="%Y-%m-%d" + clock, decimals=max(len(str(SECOND)) - len(str(step)), 0))
        ways = (replace(usual, form="".join(form)) for form in product(_DATE_FORMS, _CLOCK_FORMS))
        return [
            usual,
            *(way for way in ways if way.texts([cell]) == [text] and ("%M" in way.form) >= bool(clock)),
        ]

    def _number_ways(self, texts: Sequence[str]) -> list["Field"]:
        found = [match.groups("") for match in map(_DIGITS.fullmatch, texts) if match]
        around = Counter((groups[0], groups[-1]) for groups in found)
        before, after = max(around, key=around.__getitem__, default=("", ""))
        places = len(decimal_text(self.resolution).partition(".")[2])
        return [
            replace(self, form=f"{before}%v{after}", mark=mark, decimals=decimals)
            for mark in ".,"
            for decimals in dict.fromkeys([places, 0, 1, 2])
        ]


def date_field(name: str, moments: Sequence[int]) -> Field:
    """In the longest unit of which each moment is a whole number."""
    fields = (Field(name, unit=unit) for unit in (MONTH, *TIME_UNITS))
    return next(one for one in fields if all(one._moment(one.cell_of_moment(x)) == x for x in moments))
