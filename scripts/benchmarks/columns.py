"""shortlaw beside other tools, in held-out bits a row: lower is better. It needs the extra `bench`.

Each tool sees half of a real column. Its figure is the mean of -log2 P(cell) over the other half. A row
costs a peer at most 30 bits; shortlaw has no such cap.

python scripts/benchmarks/columns.py --columns standard --cache peers.json
"""

import argparse
import json
import math
import sys
import time
from pathlib import Path
from statistics import fmean, median

import peers
from real_columns import FURTHER, STANDARD

import shortlaw

COLUMNS = STANDARD | FURTHER
GROUPS = {"standard": STANDARD, "further": FURTHER, "all": COLUMNS}
VIEWS = ("predictive", "fitted", "program")
CLOSE = 0.05
"""Within this many bits a row of the best peer counts as level with it."""


def measure_shortlaw(column, workers):
    """A figure for each view of the result. One that rules out a test row has infinitely many bits."""
    train, test = map(column.observe, column.halves())
    started = time.perf_counter()
    result = shortlaw.discover(train, workers=workers)
    # The views are made on first use, and that is part of the cost.
    programs = {view: getattr(result, view) for view in VIEWS}
    seconds = time.perf_counter() - started
    figures = {}
    for view, program in programs.items():
        score = shortlaw.score(program, test)
        bits = math.inf if score.status == "impossible" else score.data_bits
        figures[view] = {"bits": bits and bits / test.n, "seconds": seconds, "law": str(program)}
        if bits is None:
            figures[view]["failure"] = score.reason
    return figures


def measure_all(names, options):
    """{column: {tool or view: figure}}. The cache holds the peers alone, since shortlaw is what changes."""
    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    if "shortlaw" in options.tools:
        shortlaw.discover([1, 2, 4, 8], workers=1)  # Loads the compiled kernels, off the clock.
    table = {}
    for name in names:
        row = table[name] = {}
        if "shortlaw" in options.tools:
            row |= measure_shortlaw(COLUMNS[name], options.workers)
        known = cache.setdefault(name, {})
        for peer in filter(options.tools.__contains__, peers.PEERS):
            if not is_settled(known.get(peer), options.limit):
                known[peer] = peers.measure(peer, COLUMNS[name], options.limit)
                if options.cache:
                    save(cache, options.cache)
            row[peer] = known[peer]
        for tool, figure in row.items():
            if tool != "predictive" or "failure" in figure:  # Its source runs to many lines.
                print(f"{name}, {tool}: {figure.get('failure') or figure['law']}", file=sys.stderr)
    return table


def is_settled(figure, limit):
    """A failure is tried again, since a package may have been missing, unless it used up as much time."""
    return figure is not None and (figure["bits"] is not None or (figure["seconds"] or 0) >= limit)


def save(cache, path):
    """Whole or not at all, so that Ctrl-C cannot lose the earlier runs."""
    draft = path.with_name(path.name + ".part")
    draft.write_text(json.dumps(cache, indent=1))
    draft.replace(path)


def best_peer(row):
    answered = [tool for tool in row if tool in peers.PEERS and row[tool]["bits"] is not None]
    return min(answered, key=lambda tool: row[tool]["bits"], default=None)


def margin(row, view="predictive"):
    """The bits a row that shortlaw saves against the best peer. No figure counts as a loss without end."""
    bits = row[view]["bits"]
    return row[best_peer(row)]["bits"] - (math.inf if bits is None else bits)


def shown(number, form):
    return "none" if number is None else format(number, form)


def report(table):
    tools = list(next(iter(table.values())))
    contests = {name: row for name, row in table.items() if "predictive" in row and best_peer(row)}
    lines = [["column", *tools, "best peer", "margin"]]
    for name, row in table.items():
        figures = [shown(row[tool]["bits"], ".3f") for tool in tools]
        lines.append(
            [name, *figures, best_peer(row) or "", f"{margin(row):+.3f}" if name in contests else ""]
        )
    times = [[row[tool]["seconds"] for row in table.values() if row[tool]["seconds"]] for tool in tools]
    lines.append(["median seconds", *(f"{median(each):.3f}" if each else "none" for each in times), "", ""])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]), "|")
    if contests:
        print("\nThe margin is the best peer's figure less ours, so above 0 shortlaw leads.")
        for view in VIEWS:
            margins = [margin(row, view) for row in contests.values()]
            print(
                f"{view}: within {CLOSE} bits a row of the best peer, or ahead, on "
                f"{sum(each >= -CLOSE for each in margins)} of {len(margins)}; "
                f"ahead on {sum(each > 0 for each in margins)}; "
                f"the margin's median is {median(margins):+.3f}, and its mean {fmean(margins):+.3f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    tools = ["shortlaw", *peers.PEERS]
    parser.add_argument(
        "--columns",
        nargs="+",
        choices=[*GROUPS, *COLUMNS],
        default=["standard"],
        metavar="NAME",
        help="standard (the default), further, all, or names from real_columns.py",
    )
    parser.add_argument(
        "--tools", nargs="+", choices=tools, default=tools, metavar="TOOL", help=", ".join(tools) + " (all)"
    )
    parser.add_argument("--workers", type=int, default=1, help="for shortlaw (1); each peer has one thread")
    parser.add_argument("--limit", type=float, default=240, help="seconds for one peer on one column (240)")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="JSON that keeps the peers' figures")
    options = parser.parse_args()
    names = dict.fromkeys(name for choice in options.columns for name in GROUPS.get(choice, [choice]))
    report(measure_all(names, options))


if __name__ == "__main__":
    main()
