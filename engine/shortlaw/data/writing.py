"""A column or a table as CSV, such that the reader returns it equal and a spreadsheet runs none of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, repeat

import numpy as np

from shortlaw.data.columns import RawColumn
from shortlaw.data.decimals import PLAIN, decimal_text
from shortlaw.data.limits import SAMPLE_ROWS
from shortlaw.data.observations import Observations
from shortlaw.data.sources import Hints
from shortlaw.data.sources.layout import find_table
from shortlaw.data.sources.text import ESCAPED, MARK
from shortlaw.data.spellings import is_number
from shortlaw.data.tables import Texts
from shortlaw.data.typed import read_texts
from shortlaw.errors import DataError

_BARE = re.compile(r"[\w.+-]+")
_CONTROL = re.compile(r"[\0-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"[\s\0-\x1f\ufeff]*[-+=@\uff0d\uff0b\uff1d\uff20]")
"""A spreadsheet may skip white space, and may take a sign of full width for the usual one."""
_BLOCK = 1 << 16
"""So many rows become Python objects at a time."""


def csv_lines(data: Observations, *, verbatim: bool = False, terminal: bool = False) -> Iterator[str]:
    """The header, then a line for each observation or gap in the order of the rows; all without line ends.

    Write them in UTF-8, with `newline=""`. For a `terminal`, control characters are escaped. Unless
    `verbatim`, a name or label that a spreadsheet would run gets an apostrophe.
    """
    if data.labels is None:
        fields = _numbers(data.cells, data.resolution)
    else:
        fields = [_field(data.labels[cell]) for cell in data.cells]
    name = data.column or ("value" if data.labels is None else "label")
    labels = [data.labels[cell] for cell in data.cells] if data.labels else []
    lines = [_header(data, name, labels, fields), *fields]
    if not verbatim and any(map(_FORMULA.match, [name, *labels])):
        title = name + MARK if labels and lines[0] == _in_quotes(name + MARK) else name
        lines = [*map(_escaped, [title + ESCAPED, *labels]), *([] if labels else fields)]
    if terminal:
        lines = list(map(_for_terminal, lines))
    elif any("\0" in line for line in lines):
        lines[0] = "\ufeff" + lines[0]  # Without the mark of UTF-8, zero bytes suggest UTF-16.
    return chain(lines[:1], _in_order(data, lines[1:], "" if MARK in lines[0] else "NA"))


def table_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A text that a spreadsheet would run gets an apostrophe, unless it is a plain number."""
    for row in rows:
        yield ",".join(text if not text or PLAIN.fullmatch(text) else _escaped(text) for text in row)


def columns_lines(
    columns: Sequence[Texts], verbatim: bool, terminal: bool, has_header: bool = True
) -> Iterator[str]:
    """As `csv_lines`. Only a text that needs them gets quotes, so that the cells stay as they were typed."""

    def field(text: str) -> str:
        text = _for_terminal(text) if terminal else text
        return _in_quotes(text) if re.search('[",\r\n]', text) or (not text and not columns[1:]) else text

    names, fields = [], []
    for column in columns:
        texts = [column.name, *column.items]
        if not verbatim and any(map(_may_run, texts)):
            texts[0] += ESCAPED
            texts = ["'" + text if _may_run(text) or text.startswith("'") else text for text in texts]
        name, *items = map(field, texts)
        names.append(name)
        fields.append(np.array(items, object))
    if has_header:
        yield ",".join(names)
    for start in range(0, len(columns[0].codes), _BLOCK):
        blocks = (
            own[column.codes[start : start + _BLOCK]] for own, column in zip(fields, columns, strict=True)
        )
        yield from map(",".join, zip(*blocks, strict=True))


def _for_terminal(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def _may_run(text: str) -> bool:
    """A number is harmless, and so are signs alone."""
    return bool(_FORMULA.match(text)) and not is_number(text) and bool(text.strip("+- "))


def _in_order(data: Observations, fields: Sequence[str], gap: str = "NA") -> Iterator[str]:
    if data.rows is None:
        return chain.from_iterable(map(repeat, fields, data.counts))
    places, repeats = data.rows.places, data.rows.repeats
    if data.rows.times is not None:
        places, fields = np.full(data.rows.span, len(fields)), [*fields, gap]
        places[data.rows.times] = data.rows.places
    blocks = (places[start : start + _BLOCK].tolist() for start in range(0, len(places), _BLOCK))
    lines = map(fields.__getitem__, chain.from_iterable(blocks))
    return lines if repeats is None else chain.from_iterable(map(repeat, lines, repeats.tolist()))


def _numbers(cells: Sequence[int], resolution: Fraction) -> list[str]:
    """Zeros at the end show the resolution."""
    whole, _, part = decimal_text(resolution).partition(".")
    unit, decimals = int(whole + part), len(part)
    if not decimals:
        return [str(cell * unit) for cell in cells]
    digits = (str(abs(cell) * unit).zfill(decimals + 1) for cell in cells)
    return [
        f"{'-' * (cell < 0)}{d[:-decimals]}.{d[-decimals:]}" for cell, d in zip(cells, digits, strict=True)
    ]


def _field(text: str) -> str:
    return text if _BARE.fullmatch(text) else _in_quotes(text)


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _escaped(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it."""
    return _field("'" + text if text.startswith("'") or _FORMULA.match(text) else text)


def _header(data: Observations, name: str, labels: list[str], fields: Sequence[str]) -> str:
    """The plainest first line under which the reader finds these very rows."""
    if data.labels is None or _read_as_written(data, name, labels):
        body = "\n".join(islice(_in_order(data, fields), SAMPLE_ROWS))
        for line in _field(name), _in_quotes(name):
            try:
                table = find_table(f"{line}\n{body}", Hints())
            except DataError:
                continue
            if table.header == [name] and table.text[table.start : table.end] == body:
                return line
    return _in_quotes(name) if data.labels is None else _in_quotes(name + MARK)


def _read_as_written(data: Observations, name: str, labels: list[str]) -> bool:
    if (
        name in labels
        or name.endswith((MARK, ESCAPED))
        or any(re.search(r"[\0\r\x1e\x1f]|\n[#`]", label) for label in labels)
    ):
        return False
    try:
        return read_texts(RawColumn(name, labels, np.arange(len(labels)), str), data.counts) == labels
    except DataError:
        return False
