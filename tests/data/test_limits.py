"""The table of limits in docs/data.md is that of the code."""

from pathlib import Path

import pytest

from shortlaw.api import tabulation
from shortlaw.data import limits
from shortlaw.language import codec, literals, syntax, terms

MANUAL = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "row",
    [
        f"Size, unpacked | {limits.MAX_BYTES / 1e9:g} GB",
        f"Columns | {limits.MAX_COLUMNS:,}",
        f"Cells of a sheet, from A1 to its last row and column | {limits.MAX_SHEET_CELLS:,}",
        f"Rows or symbols | {limits.MAX_ROWS:,}",
        f"Different labels in a column | {limits.MAX_LABELS:,}",
        f"Digits | {limits.MAX_DIGITS}",
        f"Decimal exponent | -{limits.MAX_EXPONENT} to {limits.MAX_EXPONENT}",
        f"Characters | {syntax.MAX_CHARACTERS:,}",
        f"Depth of nesting | {terms.MAX_DEPTH}",
        f"Inputs that it reads | The first {codec.MAX_INPUTS:,}",
        f"Digits after the first | {literals.MAX_DIGITS:,}",
        f"Columns | {tabulation.MAX_VARIABLES}",
        f"Cells | {tabulation.MAX_CELLS:,}",
    ],
)
def test_a_limit_is_stated(row):
    assert f"| {row} |" in MANUAL
