"""What calamine does not tell of an xlsx sheet: above all, which formulas were never calculated."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse

from shortlaw.data.limits import MAX_SHEET_CELLS
from shortlaw.data.messages import quoted
from shortlaw.errors import DataError

Cell = tuple[int, int]
"""A row and a column."""

_TRUE = ("1", "true")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")


class SheetScan(NamedTuple):
    exact: dict[Cell, str]
    """Errors such as #DIV/0!, which calamine leaves blank, and integers too long for its floats."""
    uncalculated: set[Cell]


def scan_sheet(archive: zipfile.ZipFile, name: str) -> SheetScan:
    """Cells count from (0, 0). Refuses a sheet too large for calamine, which also holds the empty cells."""
    book = fromstring(archive.read(_part(archive, "xl/workbook.xml")))
    exact, blank, zeros, calculated = {}, set(), set(), set()
    height = width = 0
    for (r, c), cell in _cells(archive, _sheet_part(archive, book, name)):
        height, width = max(height, r + 1), max(width, c + 1)
        if height * width > MAX_SHEET_CELLS:
            raise DataError(
                f"The sheet {quoted(name)} spans over {MAX_SHEET_CELLS:,} cells, which is the limit. "
                f"Clear any stray cell, such as {cell_name(r, c)}, or save it as CSV."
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
    return SheetScan(exact, blank | suspects)


def cell_name(r: int, c: int) -> str:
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
