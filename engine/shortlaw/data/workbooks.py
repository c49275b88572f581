"""A sheet of an xlsx workbook as tab-separated text, a line a row."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from shortlaw.data.columns import folded, name_pieces
from shortlaw.data.limits import MAX_ROWS
from shortlaw.data.messages import listed, quoted
from shortlaw.data.sources import check_bytes
from shortlaw.data.spellings import is_number
from shortlaw.errors import DataError

_ROWS_SEEN = 50


def sheet_text(data: bytes, sheet: str | None, wanted: Sequence[str]) -> str:
    """Of several sheets, the one is read that has the wanted columns, or that alone has numbers."""
    import openpyxl

    try:
        check_bytes(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions, which hold no data.
            sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
            chosen = _named(sheets, sheet) if sheet is not None else _only_candidate(sheets, wanted)
            return _text(list(_rows(chosen)))
    except (DataError, MemoryError):
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise.
        raise DataError(
            "The data is a zip archive, but no sound xlsx workbook. Save it as CSV or xlsx."
        ) from None


def _named(sheets: Sequence[Any], name: str) -> Any:
    for sheet in sheets:
        if folded(sheet.title) == folded(name):
            return sheet
    raise DataError(f"There is no sheet {quoted(name)}. The sheets are {listed([s.title for s in sheets])}.")


def _only_candidate(sheets: Sequence[Any], wanted: Sequence[str]) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tops = {sheet: list(islice(filter(any, _rows(sheet)), _ROWS_SEEN)) for sheet in visible}
    filled = [sheet for sheet in visible if tops[sheet]] or sheets[:1]

    def fits(rows: list[list[str]]) -> bool:
        if wanted:
            return any(name_pieces(wanted) <= name_pieces(row) for row in rows)
        return sum(any(map(is_number, row)) for row in rows) > 1

    found = filled if len(filled) == 1 else [sheet for sheet in filled if fits(tops[sheet])]
    if len(found) != 1:
        raise DataError(f"Choose a sheet with --sheet. The sheets are {listed([s.title for s in filled])}.")
    return found[0]


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a size that cuts rows off.
    for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1):
        fields = list(map(_field, row))
        while fields and not fields[-1].strip():
            fields.pop()
        yield fields


def _field(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    # A spreadsheet shows and saves 15 digits. After an exponent, 1.250 cannot be taken for thousands.
    text = repr(float(f"{value:.15g}")).removesuffix(".0")
    return text + "e0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def _text(rows: Sequence[list[str]]) -> str:
    margin = min((next(c for c, field in enumerate(row) if field) for row in rows if row), default=0)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row[margin:] for row in rows)
    return text.getvalue()
