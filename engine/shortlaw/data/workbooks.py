"""A sheet of an xlsx or xls workbook as tab-separated text."""

import csv
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from shortlaw.data.columns import folded, name_pieces
from shortlaw.data.formulas import Cell, SheetScan, cell_name, scan_sheet
from shortlaw.data.lines import plain_line_ends
from shortlaw.data.messages import listed, quoted
from shortlaw.data.sources import check_bytes
from shortlaw.data.spellings import is_number
from shortlaw.errors import DataError

_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ROWS_SEEN = 50


class Sheet(NamedTuple):
    text: str
    uncalculated: Mapping[Cell, str]
    """The names of the cells whose formulas have no result, by their line and field. The text has 0 there."""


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
        scan = cache(partial(scan_sheet, archive) if archive else lambda _: SheetScan({}, set()))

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


def _rows(scan: SheetScan, sheet: Any) -> Iterator[list[str]]:
    """From the cell A1 on, without the blank cells that end a row."""
    rows = sheet.to_python(skip_empty_area=False)
    for (r, c), text in (dict.fromkeys(scan.uncalculated, "0") | scan.exact).items():
        rows += [[] for _ in range(len(rows), r + 1)]
        rows[r] += [""] * (c + 1 - len(rows[r]))
        rows[r][c] = text
    for row in rows:
        fields = list(map(_field, row))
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
    for row in rows if uncalculated else ():
        lines.append(lines[-1] + 1 + "".join(row).count("\n"))
    return Sheet(text.getvalue(), {(lines[r], c - margin): cell_name(r, c) for r, c in sorted(uncalculated)})
