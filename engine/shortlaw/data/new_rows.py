"""Inputs without the column that they explain, and new rows for a law that was fitted to others."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.calendars import from_dates
from shortlaw.data.cells import as_input, check_size
from shortlaw.data.columns import Codes, RawColumn
from shortlaw.data.decimals import Value, decimal_text, exact_value, number_value, without_float_noise
from shortlaw.data.messages import quoted
from shortlaw.data.names import find_column, folded, name_pieces, source_of, without_calendar
from shortlaw.data.rows import Input
from shortlaw.data.sources import Source
from shortlaw.data.sources.files import open_file
from shortlaw.data.sources.frames import Frame, is_frame, named_inputs
from shortlaw.data.spellings import TRUTHS, is_infinite, is_missing, is_number
from shortlaw.data.timelines import placed
from shortlaw.data.typed import read_texts, typed
from shortlaw.errors import DataError

_RATIO = re.compile(r"[-+]?\d{1,400}/0*[1-9]\d{0,400}")


def read_inputs(
    given: Any, names: Sequence[str], time: str | None = None, reads_dates: bool = True, **how: Any
) -> tuple[Input, ...]:
    """By name from a file or a frame, or else by position. Every row counts, whatever it lacks.

    `time` names what sorts the rows, and `how` is as for `open_file`. Older encoded files have their dates
    as labels, and so say not to read them.
    """
    source: Source
    if isinstance(given, str | os.PathLike):
        source = open_file(given, [*names, *filter(None, [time])], **how)
    else:
        source = _frame_of_inputs(given, without_calendar(names), time, how.get("dates"))
        time = time if time in source.names else None
    places = [
        find_column(source.names, source_of(_spelling(name, source.names), source.names)) for name in names
    ]
    timed = [find_column(source.names, time)] if time else []
    raws, columns = source.read([*places, *timed]), []
    rows = placed(raws[timed[0]]).rows if timed else np.arange(len(raws[places[0]].codes))
    check_size(len(rows), 0)
    for place, name in zip(places, names, strict=True):
        raw = replace(raws[place].in_rows(rows), name=source.input_name(place))
        columns.append((from_dates(raw, name) if reads_dates else None) or typed(raw))
    source.remarks(places, columns)  # It refuses a header that comes again.
    return tuple(map(as_input, columns))


def _frame_of_inputs(given: Any, names: Sequence[str], time: str | None, dates: str | None) -> Frame:
    frame = Frame(given, dates=dates)
    if not is_frame(given):
        if len(inputs := named_inputs(given)) != len(names):
            raise DataError(f"There must be {len(names)} input columns, but there are {len(inputs)}.")
        for name, (_, items) in zip(names, inputs, strict=True):
            frame.add(items, name, f"input {quoted(name)}")
    if time and time not in frame.names and (index := frame.index_called(time)) is not None:
        frame.add(index, time, "the times")
    return frame


def _spelling(name: str, columns: Sequence[str]) -> str:
    """A column without a name is known by its number, and as an input by x and its number."""
    return name[1:] if name not in columns and re.fullmatch(r"x\d+", name) and name[1:] in columns else name


def named_places(source: Source, names: Sequence[str | None]) -> list[int | None]:
    """None for a column that the source lacks."""
    found = [name_pieces([own]) for own in source.names]
    spelled = (x and _spelling(x, source.names) for x in names)
    return [
        find_column(source.names, name) if name and name_pieces([name]) in found else None for name in spelled
    ]


def read_columns(
    path: str | os.PathLike[str], names: Sequence[str | None], **how: Any
) -> tuple[list[RawColumn | None], int]:
    """Each of these columns as it stands, or None if the file lacks it; and the number of rows."""
    source = open_file(path, [name for name in names if name], **how)
    places = named_places(source, names)
    if len(source.names) == 1 and 0 not in places and (source.names == ["1"] or not any(names)):
        places[0] = 0  # A lone column needs no name.
    columns = source.columns([place for place in places if place is not None] or [0])
    if not (size := len(next(iter(columns.values())).codes)):
        raise DataError("The table has no rows.")
    return [None if place is None else columns[place] for place in places], size


@dataclass(frozen=True, eq=False)
class NewColumn:
    """A column read as another was. A slip in one cell stays in its row."""

    values: Sequence[Value | None]
    """For each item its number, or that of its label. None if it is unknown."""
    codes: Codes
    strangers: dict[int, str]
    """The items that are not missing, but are no number or no known label."""

    @staticmethod
    def of(column: RawColumn, labels: Sequence[str] | None, dated: str | None = None) -> "NewColumn":
        """`dated` is the name of the input, if it was made from dates."""
        items: list[Any] = list(column.items)
        if dated and (dates := from_dates(column, dated)):
            items = list(dates.values)
        elif column.is_text:
            items = [
                None if is_missing(text) and text.strip() not in (labels or ()) else text for text in items
            ]
        values = _numbers(column, items) if labels is None else _label_numbers(items, labels)
        pairs = enumerate(zip(items, values, strict=True))
        strangers = {k: _text(item) for k, (item, value) in pairs if value is None and item is not None}
        return NewColumn(values, column.codes, strangers)

    @staticmethod
    def unknown(size: int) -> "NewColumn":
        return NewColumn([None], np.zeros(size, np.int64), {})

    def floats(self) -> NDArray[np.float64]:
        """NaN where it is unknown."""
        texts = (
            "nan" if one is None else f"{one[0]}e{one[1]}" if isinstance(one, tuple) else one
            for one in self.values
        )
        return np.fromiter(map(float, texts), float, len(self.values))[self.codes]

    def cells(self, resolution: Fraction) -> NDArray[np.float64]:
        """A half goes up, as in the readers, although its float may lie just below it."""
        return np.asarray(np.floor(np.round(self.floats() / float(resolution), 9) + 0.5))

    def exact(self, row: int) -> Fraction | None:
        return exact_value(self.values[self.codes[row]])

    def strange_rows(self) -> dict[int, str]:
        rows = np.flatnonzero(np.isin(self.codes, list(self.strangers)))
        return {row: self.strangers[int(self.codes[row])] for row in rows.tolist()}


def _text(item: Value | str) -> str:
    return decimal_text(number_value(item)) if isinstance(item, tuple) else str(item)


def _numbers(column: RawColumn, items: list[Any]) -> Sequence[Value | None]:
    if not any(isinstance(one, str) for one in items):
        return without_float_noise(items)
    texts = [
        one if one and is_number(one) and not (is_infinite(one) and not one[-1].isdigit()) else ""
        for one in items
    ]
    numbers: list[Any] = read_texts(replace(column, items=texts), [1] * len(texts))
    for place, word in ((k, one.strip().lower()) for k, one in enumerate(items) if one and not texts[k]):
        if word in TRUTHS:
            numbers[place] = TRUTHS.index(word), 0
        else:
            numbers[place] = Fraction(word) if _RATIO.fullmatch(word) else None
    return without_float_noise(numbers)


def _label_numbers(items: list[Any], labels: Sequence[str]) -> list[Value | None]:
    """A label may differ in case or spacing, if that leaves no doubt."""
    times = Counter(map(folded, labels))
    numbers = {folded(label): k for k, label in enumerate(labels) if times[folded(label)] == 1}
    numbers |= {str(TRUTHS.index(word)): k for word, k in numbers.items() if word in TRUTHS}
    exact = {label: k for k, label in enumerate(labels)}

    def number(text: str) -> int | None:
        if text in exact:
            return exact[text]
        return exact.get(unicodedata.normalize("NFC", text.strip()), numbers.get(folded(text)))

    return [None if item is None or (k := number(_text(item))) is None else (k, 0) for item in items]
