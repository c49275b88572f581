"""A sheet of an xlsx or xls workbook as tab-separated text.

calamine reads the values. The XML is scanned for what it does not tell: above all, which formulas were never
calculated.
"""

import csv
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse

from shortlaw.data.limits import MAX_SHEET_CELLS, check_bytes
from shortlaw.data.messages import listed, quoted
from shortlaw.data.names import folded, name_pieces
from shortlaw.data.sources.delimited import plain_line_ends
from shortlaw.data.spellings import is_number
from shortlaw.errors import DataError

Cell = tuple[int, int]
"""A row and a column."""
_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ROWS_SEEN = 50
"""Of each sheet, in choosing among them."""
_TRUE = ("1", "true")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")


class Sheet(NamedTuple):
    text: str
    uncalculated: Mapping[Cell, str]
    """The names of the cells whose formulas have no result, by their line and field. The text has 0 there."""


class _SheetScan(NamedTuple):
    exact: dict[Cell, str]
    """Errors such as #DIV/0!, which calamine leaves blank, and integers too long for its floats."""
    uncalculated: set[Cell]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_XLSX, _XLS))


def read_sheet(data: bytes, name: str | None, wanted: Sequence[str]) -> Sheet:
    """Of several sheets, the one is read that has the wanted columns, or that alone has numbers."""
    import python_calamine as calamine

    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(_XLSX) else None
        check_bytes(sum(entry.file_size for entry in archive.infolist()) if archive else 0)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [one for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet]
        visible = [one.name for one in sheets if one.visible == calamine.SheetVisibleEnum.Visible]
        scan = cache(partial(_scan_sheet, archive) if archive else lambda _: _SheetScan({}, set()))

        def rows(name: str) -> Iterator[list[str]]:
            return _rows(scan(name), book.get_sheet_by_name(name))

        if name is not None:
            name = _named([one.name for one in sheets], name)
        elif len(visible) > 1:
            name = _only_candidate(
                {one: list(islice(filter(any, rows(one)), _ROWS_SEEN)) for one in visible}, wanted
            )
        else:
            name = visible[0] if visible else sheets[0].name
        return _as_text(list(rows(name)), scan(name).uncalculated)
    except (DataError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except calamine.PasswordError:
        raise DataError("The workbook is locked by a password. Save a copy without one.") from None
    except BaseException:  # A damaged file raises errors of zip and XML, or a panic, which is no Exception.
        kind = "a zip archive" if data.startswith(_XLSX) else "an Office file"
        raise DataError(
            f"The data is {kind}, but no sound xlsx or xls workbook. Save it as CSV or xlsx."
        ) from None


def check_calculated(cells: Sequence[str]) -> None:
    if cells:
        raise DataError(
            f"The formula in cell {cells[0]} was never calculated, so the workbook lacks its value. "
            "Open it in a spreadsheet, recalculate all cells, and save it."
        )


def _named(names: Sequence[str], wanted: str) -> str:
    for name in sorted(names, key=wanted.__ne__):
        if folded(name) == folded(wanted):
            return name
    raise DataError(f"There is no sheet {quoted(wanted)}. The sheets are {listed(names)}.")


def _only_candidate(tops: Mapping[str, list[list[str]]], wanted: Sequence[str]) -> str:
    filled = [name for name, rows in tops.items() if rows] or list(tops)[:1]

    def fits(rows: list[list[str]]) -> bool:
        if wanted:
            return any(name_pieces(wanted) <= name_pieces(row) for row in rows)
        return sum(any(map(is_number, row)) for row in rows) > 1

    found = filled if len(filled) == 1 else [name for name in filled if fits(tops[name])]
    if len(found) != 1:
        raise DataError(f"Choose a sheet with --sheet. The sheets are {listed(filled)}.")
    return found[0]


def _rows(scan: _SheetScan, sheet: Any) -> Iterator[list[str]]:
    """From the cell A1 on, without the blank cells that end a row."""
    rows = sheet.to_python(skip_empty_area=False)
    for (r, c), text in (dict.fromkeys(scan.uncalculated, "0") | scan.exact).items():
        rows += [[] for _ in range(len(rows), r + 1)]
        rows[r] += [""] * (c + 1 - len(rows[r]))
        rows[r][c] = text
    for row in rows:
        fields = list(map(_field, row)) if row.count("") < len(row) else []  # A stray cell makes many empty.
        while fields and not fields[-1]:
            fields.pop()
        yield fields


def _field(value: object) -> str:
    if not isinstance(value, float):
        return plain_line_ends(str(value).strip())
    # A spreadsheet shows and saves 15 digits. After an exponent, 1.250 cannot be taken for thousands.
    text = repr(float(f"{value:.15g}")).removesuffix(".0")
    return text + "e0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def _as_text(rows: Sequence[list[str]], uncalculated: set[Cell]) -> Sheet:
    margin = min((next(c for c, field in enumerate(row) if field) for row in rows if row), default=0)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row[margin:] for row in rows)
    lines = [1]
    if uncalculated:
        for row in rows:
            lines.append(lines[-1] + 1 + "".join(row).count("\n"))
    return Sheet(text.getvalue(), {(lines[r], c - margin): _cell_name(r, c) for r, c in sorted(uncalculated)})


def _scan_sheet(archive: zipfile.ZipFile, name: str) -> _SheetScan:
    """Cells count from (0, 0). Refuses a sheet too large for calamine, which also holds the empty cells."""
    book = fromstring(archive.read(_part(archive, "xl/workbook.xml")))
    exact, blank, zeros, calculated = {}, set(), set(), set()
    height = width = 0
    for (r, c), cell in _cells(archive, _sheet_part(archive, book, name)):
        height, width = max(height, r + 1), max(width, c + 1)
        if height * width > MAX_SHEET_CELLS:
            raise DataError(
                f"The sheet {quoted(name)} spans over {MAX_SHEET_CELLS:,} cells, which is the limit. "
                f"Clear any stray cell, such as {_cell_name(r, c)}, or save it as CSV."
            )
        space, kind = cell.tag.removesuffix("c"), cell.get("t")
        value = cell.findtext(space + "v")
        if value and (kind == "e" or (kind in (None, "n") and _LONG_INTEGER.fullmatch(value))):
            exact[r, c] = value
        if cell.find(space + "f") is None or cell.find(space + "is") is not None:
            continue
        # A formula may well give the empty text.
        if value is None or (not value and kind != "str"):
            blank.add((r, c))
        elif value in ("0", "0.0"):
            zeros.add((r, c))
        else:
            calculated.add(c)
    # Some writers store 0 for every formula, and ask the spreadsheet to calculate when it opens the file.
    suspects = {(r, c) for r, c in zeros if c not in calculated} if _awaits_calculation(book) else set()
    return _SheetScan(exact, blank | suspects)


def _cell_name(r: int, c: int) -> str:
    letters = ""
    while c >= 0:
        letters, c = chr(ord("A") + c % 26) + letters, c // 26 - 1
    return f"{letters}{r + 1}"


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**k for k, letter in enumerate(letters.upper()[::-1])) - 1


def _awaits_calculation(book: Element) -> bool:
    settings = book.find("{*}calcPr")
    return (
        settings is None
        or settings.get("fullCalcOnLoad") in _TRUE
        or settings.get("calcOnSave", "1") not in _TRUE
    )


def _part(archive: zipfile.ZipFile, path: str) -> str:
    """The names in an archive may differ in case and in their slashes."""
    return {name.replace("\\", "/").lower(): name for name in archive.namelist()}[path.lower()]


def _sheet_part(archive: zipfile.ZipFile, book: Element, name: str) -> str:
    sheet = next(one for one in book.iterfind("{*}sheets/{*}sheet") if one.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = fromstring(archive.read(_part(archive, "xl/_rels/workbook.xml.rels")))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return _part(archive, posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _cells(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[Cell, Element]]:
    """Those that hold something. A row or a cell that states no place follows the one before it."""
    r = -1
    with archive.open(part) as stream:
        for _, row in iterparse(stream):
            if row.tag.endswith("}row"):
                r, c = int(row.get("r", r + 2)) - 1, -1
                for cell in row:
                    if place := cell.get("r"):
                        letters = place.rstrip("0123456789")
                        r, c = int(place[len(letters) :]) - 1, _column(letters)
                    else:
                        c += 1
                    if len(cell):
                        yield (r, c), cell
                row.clear()
