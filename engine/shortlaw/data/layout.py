"""Where the data stands in a text: the separator, the header, and the rows that are not data."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from shortlaw.data.columns import folded
from shortlaw.data.limits import MAX_COLUMNS
from shortlaw.data.messages import quoted
from shortlaw.data.spellings import is_missing, is_number, mostly_numbers, spelling
from shortlaw.errors import DataError

Row = tuple[int, list[str]]
"""The number of a row's first line, from 1, and its fields without the white space around them."""

SAMPLE_ROWS = 500
_NO_SEPARATOR = "\x1f"
_COMMENT = re.compile(r"#+(?:\s|$)|```|sep=.?$")
_TOTAL = re.compile(r"(?:grand )?totals?|totale|sum|summe|gesamt", re.IGNORECASE)
_SUMMARY = re.compile(r"(?:total|sum) .*|subtotal|mean|average|avg|median|std|stdev|sd", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    body: str
    """The data rows alone."""
    first_line: int
    separator: str
    header: list[str] | None
    width: int
    sample: list[list[str]]
    """The first rows of the body that are not blank, each filled out to the width."""
    last: Row

    def rows(self) -> Iterator[Row]:
        return _rows(self.body, self.separator, self.first_line)

    def line(self, index: int) -> int:
        """Where the row at an index starts. An empty line is a row only in a table of one column."""
        lines = (line for line, fields in self.rows() if self.width == 1 or len(fields) > 1 or any(fields))
        return next(islice(lines, index, None), self.last[0])

    @property
    def has_decimal_commas(self) -> bool:
        found = [s for row in self.sample for field in row if "," in field and (s := spelling(field))]
        if self.separator == ";":
            return bool(found) and all(s.with_comma for s in found)
        return any(not s.with_point for s in found)


def split_list(text: str) -> list[str] | None:
    """The items of a bare list of numbers on one line; None if the text is something else."""
    lines = list(islice(_lines(text), 2))
    if len(lines) != 1:
        return None
    line = lines[0].strip().removeprefix("[").removesuffix("]").strip()
    if ";" in line or "\t" in line:
        items = re.split("[;\t]", line.removesuffix(";"))
    elif "," not in line or (" " in line and not re.search(r",\s|\s,", line)):
        items = line.split()
    else:
        line = line.removesuffix(",")
        pieces = re.split(r",\s+", line)
        if any("," in p for p in pieces) and all(re.fullmatch(r"\W?\d+(?:,\d+)?", p) for p in pieces):
            raise DataError(
                f"In {quoted(line)} a comma may mark decimals or separate numbers. "
                "Write decimals with a point, and put a space after each comma of a list."
            )
        items = line.split(",")
    items = [item.strip().strip('"') for item in items]
    return items if mostly_numbers(set(items)) or all(map(is_missing, items)) else None


def find_table(text: str, wanted: Collection[str]) -> Table:
    """Find the table in a text. `wanted` holds the names of columns that the user expects."""
    separator = _separator(text)
    if separator == " ":
        text, separator = _with_tabs(text), "\t"
    rows = list(islice(_rows(text, separator), SAMPLE_ROWS))
    header, start = _header(rows, _pieces(wanted))
    rows = [row for row in rows[start:] if any(row[1])] if header is None else rows[start:]
    if not rows:
        raise DataError("The file has a header but no rows of data.")
    first_line = rows[0][0]
    width = len(header) if header else max(len(fields) for _, fields in rows)
    if width > MAX_COLUMNS:
        raise DataError(f"The file has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    body, last = _without_totals(text.split("\n", first_line - 1)[-1], separator, first_line)
    filled = [
        fields + [""] * (width - len(fields)) for line, fields in rows if any(fields) and line <= last[0]
    ]
    return Table(body, first_line, separator, header, width, filled, last)


def _pieces(names: Collection[str]) -> set[str]:
    """Until the header is known, a comma may stand inside a name or between two."""
    return {folded(piece) for name in names for piece in name.split(",")} - {""}


def _lines(text: str) -> Iterator[str]:
    """The lines that are neither blank nor comments."""
    lines = (match[0].strip(" ") for match in re.finditer(r".+", text))
    return (line for line in lines if line.strip() and not _COMMENT.match(line))


def _rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for fields in reader:
            yield line, [field.strip() for field in fields]
            line = first_line + reader.line_num
    except csv.Error:
        raise DataError(
            f"Row {line} has an unclosed quote, or a field of over {csv.field_size_limit():,} characters."
        ) from None


def _is_comment(fields: Sequence[str]) -> bool:
    # A lone "#" before other fields is the name of a column of row numbers.
    return bool(fields and _COMMENT.match(fields[0])) and not (fields[0] == "#" and any(fields[1:]))


def _separator(text: str) -> str:
    """The separator that splits the most rows alike. A comma comes last, since it also marks decimals."""
    lines = islice(_lines(text), SAMPLE_ROWS)
    # Quoted fields hide separators; emptying them is enough for counting.
    bare = re.sub(r'"[^"]*"', '""', "\n".join(lines)).split("\n")

    def agreement(separator: str) -> int:
        widths = Counter(line.count(separator) for line in bare if separator in line)
        return max(widths.values()) if 2 * widths.total() >= len(bare) and widths else 0

    best = max("\t;|,", key=agreement)
    if agreement(best) and not (best == "," and _is_one_column(bare)):
        return best
    split = [line.split() for line in bare]
    width = Counter(map(len, split)).most_common(1)[0][0]
    # A number with spaces between its thousands, or a unit after it, stands under a header of one word.
    if len(split[0]) == width > 1 and len(split) > 1 and "," not in bare[0]:
        columns = zip(*(fields for fields in split[1:] if len(fields) == width), strict=True)
        if any(map(mostly_numbers, columns)):
            return " "
    return _NO_SEPARATOR


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether all commas stand inside numbers, while some line, be it the header, has none."""
    with_commas = [line for line in lines if "," in line]
    numbers = [line for line in with_commas if is_number(line) and not line.endswith(",")]
    return len(numbers) == len(with_commas) < len(lines)


def _with_tabs(text: str) -> str:
    """Turn columns aligned by spaces into a TSV. In a short row, nothing shows which field is absent."""
    lines = text.split("\n")
    width = 0
    for i, line in enumerate(lines):
        fields = re.findall(r'"[^"]*"|\S+', line)
        if fields and not _COMMENT.match(line):
            width = width or len(fields)
            if len(fields) != width:
                raise DataError(
                    f"Row {i + 1} has {len(fields)} fields between spaces, and the first row has {width}. "
                    "Write NA for a missing value, or put each value of a list on a line of its own."
                )
            lines[i] = "\t".join(fields)
    return "\n".join(lines)


def _header(rows: Sequence[Row], wanted: set[str]) -> tuple[list[str] | None, int]:
    """The names of the columns, if the rows hold any, and the index of the first row of data."""
    table = [fields for _, fields in rows]
    live = [i for i, fields in enumerate(table) if any(fields) and not _is_comment(fields)]
    if not live:
        raise DataError("The file has no rows of data.")
    later = [table[i] for i in live[len(live) // 2 :]]
    width = max(map(len, later))
    numeric = [c for c in range(width) if mostly_numbers([row[c] for row in later if c < len(row)])]

    def is_data(i: int) -> bool:
        fields = [table[i][c] for c in numeric if c < len(table[i]) and not is_missing(table[i][c])]
        return bool(fields) and all(map(is_number, fields))

    first = next(filter(is_data, live), len(table))
    above = [i for i in live if i < first and not all(map(is_missing, table[i]))]
    # A name that is a number, such as a year, is known only because the user asks for it.
    by_position = wanted <= {str(c + 1) for c in range(width)}
    for i in [*above[:20], *([] if by_position else live[:1])]:
        if wanted and wanted <= _pieces(table[i]) and (numeric or _is_unique(table, i)):
            return table[i], _below_units(table, i + 1, first, numeric)

    if not numeric:
        above = _label_header(table, live)
    elif width == 1:
        # A value with a slip in it must not pass for a name, and a blank row sets a title apart.
        above = [i for i in above if not re.match(r"\W{0,2}\d", table[i][0])]
        above = [i for i in above if i and not any(table[i - 1])][-1:] or above
    if not above:
        return _commented_header(table, live[0], width), live[0]
    chosen = max(above, key=lambda i: sum(map(bool, table[i][1:])) + (bool(table[i][0]) or len(table[i]) > 1))
    return table[chosen], _below_units(table, chosen + 1, first, numeric)


def _is_unique(table: Sequence[list[str]], i: int) -> bool:
    """Whether no field of a row comes again below it, as a label would."""
    return not any(a and a == b for row in table[i + 1 :] for a, b in zip(table[i], row, strict=False))


def _label_header(table: Sequence[list[str]], live: Sequence[int]) -> list[int]:
    """The rows that may be the header of a table without numbers."""
    if any(len(table[i]) > 1 for i in live):
        return list(live[:20])
    if not _is_unique(table, live[0]) or table[live[0]][0].lower() in ("true", "false"):
        return []
    if len(live) > 2 and live[1] > live[0] + 1 and _is_unique(table, live[1]):
        raise DataError(
            f"The column's name may be {quoted(table[live[0]][0])} or, below a title, "
            f"{quoted(table[live[1]][0])}. Give the name with --column."
        )
    return [live[0]]


def _commented_header(table: Sequence[list[str]], first: int, width: int) -> list[str] | None:
    """NumPy and gnuplot write the header as a comment."""
    above = table[first - 1] if first else []
    if width > 1 and len(above) == width and above[0].startswith("#"):
        return [above[0].lstrip("# "), *above[1:]]
    return None


def _below_units(table: Sequence[list[str]], i: int, first_data: int, numeric: Sequence[int]) -> int:
    """Step over a row of units. One word alone could be a mistyped value, unless it is in brackets."""
    if i >= first_data or not numeric:
        return i
    fields = [table[i][c] for c in numeric if c < len(table[i]) and not is_missing(table[i][c])]
    if any(map(is_number, fields)):
        return i
    return i + (len(fields) > 1 or any(field[0] + field[-1] in ("()", "[]") for field in fields))


def _without_totals(body: str, separator: str, first_line: int) -> tuple[str, Row]:
    """The body up to its last row of data, and that row."""
    while True:
        body = body.rstrip(" \t\n" + separator)
        rest, _, line = body.rpartition("\n")
        _, fields = next(_rows(line, separator), (0, []))
        last = first_line + body.count("\n"), fields
        # A word that comes up in other rows is a label like any other.
        words = [f.rstrip(":") for f in fields if not is_number(f) and f not in rest]
        has_numbers = any(map(is_number, fields))
        if rest and (line.startswith("```") or (has_numbers and any(map(_TOTAL.fullmatch, words)))):
            body = rest
        elif rest and has_numbers and (word := next(filter(_SUMMARY.fullmatch, words), None)):
            raise DataError(
                f"Row {last[0]} holds {quoted(word)}, so it may sum up the rows above it. "
                "Remove it, or move it up if it is data."
            )
        else:
            return body, last
