"""Writes the tables of primitives in docs/language.md, from the table in the code."""

import re
from pathlib import Path

from shortlaw.language.ops import MAPS, OPS
from shortlaw.language.primitives import BY, BY_LAW, CONTEXTUAL, LAWS, LINEAR, LOOPS, STATEFUL

PAGE = Path(__file__).parents[2] / "docs" / "language.md"


def entry(row):
    """A primitive's line in the manual: its form, its meaning and the ranges of its arguments."""
    names = [argument.name for argument in row.arguments]
    if row.spelling[0].isalpha():
        form = row.signature()
    elif len(names) == 2:
        form = f" {row.spelling} ".join(names)
    else:
        form = row.spelling + " " * (len(row.spelling) > 1) + names[0]
    ranges = [f"{a.name} {a.requirement()}" for a in row.arguments if a.requirement()]
    form = form.replace("|", r"\|")
    return [f"`{form}`", row.summary + (f": `{row.means}`" if row.means else ""), "; ".join(ranges)]


# By the first word of the header.
TABLES = {
    "Number": [*OPS, LINEAR, BY],
    "Loop": LOOPS,
    "Law": [*(row for row in LAWS if row not in MAPS), BY_LAW],
    "Map": MAPS,
    "Context": [row for row in CONTEXTUAL if row not in STATEFUL],
    "Memory": STATEFUL,
}


def regenerated(page):
    for header, rows in TABLES.items():
        found = re.search(rf"^(\| {header} \|.*\n.*\n)(\|.*\n)+", page, re.MULTILINE)
        columns = found[1].count("---")
        lines = ("| " + " | ".join(entry(row)[:columns]) + " |\n" for row in rows)
        page = page[: found.end(1)] + "".join(lines).replace("|  |", "| |") + page[found.end() :]
    return page


if __name__ == "__main__":
    PAGE.write_text(regenerated(PAGE.read_text("utf-8")), "utf-8")
