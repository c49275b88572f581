"""Limits on data, far above real use. Each is checked before the work that it bounds."""

from shortlaw.errors import DataError

MAX_DIGITS = 400
"""Digits in one number."""
MAX_EXPONENT = 400
"""A number other than zero is at least 10^-400 in size and below 10^401, as every float is."""
MAX_LABELS = 10_000
MAX_COLUMNS = 20_000
MAX_TABLE_COLUMNS, MAX_TABLE_ROWS, MAX_TABLE_CELLS = 1000, 10_000_000, 100_000_000
"""Under one joint law."""
MAX_OBSERVATIONS = 10**18
"""The sum of a frequency column, which so fits a 64-bit integer."""
MAX_ROWS = 100_000_000
MAX_POSITIONS = 10_000_000
"""The steps from the first observation to the last, in a series that has gaps."""
MAX_SHEET_CELLS = 100_000_000
"""In the rectangle from A1 to the last row and column that hold something."""
MAX_BYTES = 2 * 10**9
"""Of a file, after it is unpacked."""
SAMPLE_ROWS = 500
"""A table's layout, and the kind of a column that is not read whole, are judged on so many rows."""


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise DataError(
            f"The data has over {MAX_ROWS:,} rows, which is the limit. Count equal rows, and give the counts."
        )


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"The data is over {MAX_BYTES / 1e9:g} GB, which is the limit. Keep fewer columns or rows."
        )
