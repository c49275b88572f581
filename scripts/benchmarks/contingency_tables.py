"""How long the search of contingency tables takes, and whether it finds a planted model.

python scripts/benchmarks/contingency_tables.py --runs 100
"""

import argparse
import time
from itertools import combinations

import numpy as np

import shortlaw

SIX = (5, 5, 5, 5, 4, 2)
# The levels of the variables A, B, ..., the planted model and the rows.
TIMED = [
    (SIX, "A:B + B:C + C:D + D:E + E:F", 50_000),
    (SIX, "A:B:C:D + C:E:F + A:F + B:E", 10**7),
    (SIX, " + ".join(map(":".join, combinations("ABCDEF", 3))), 10**6),
    ((2,) * 16, "A:B:C + C:D + D:E + A:E + F:G + H:I + J:K + K:L + M + N + O + P", 10**6),
]
REPEATED = [((2, 3, 4), "A:C + B:C", rows) for rows in (200, 5_000, 10**6)]


def terms_of(model: str) -> set[tuple[str, ...]]:
    generators = [term.split(":") for term in model.split(" + ")]
    return {part for term in generators for size in range(len(term)) for part in combinations(term, size + 1)}


def planted(shape: tuple[int, ...], model: str, rows: int, seed: int) -> dict[str, np.ndarray]:
    """Each generator adds to log P a table of normal numbers with a spread of 0.7."""
    rng, names = np.random.default_rng(seed), [chr(ord("A") + axis) for axis in range(len(shape))]
    logs = np.zeros(shape)
    for term in model.split(" + "):
        logs += rng.normal(
            0, 0.7, [size if name in term else 1 for name, size in zip(names, shape, strict=True)]
        )
    counts = rng.multinomial(rows, np.exp(logs).ravel() / np.exp(logs).sum())
    return dict(zip(names, np.indices(shape).reshape(len(shape), -1), strict=True)) | {"count": counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    for shape, model, rows in TIMED:
        data, start = planted(shape, model, rows, 0), time.process_time()
        found = shortlaw.table(data, count="count")
        seconds, is_exact = time.process_time() - start, terms_of(found.model) == terms_of(model)
        print(f"{np.prod(shape):,} cells, {rows:,} rows, {model[:40]}: {seconds:.1f} CPU s, ", end="")
        print(f"{'recovered' if is_exact else found.model}, {found.searched}", flush=True)
    for shape, model, rows in REPEATED:
        found_terms = [
            terms_of(shortlaw.table(planted(shape, model, rows, run)).model) for run in range(runs)
        ]
        extra = sum(bool(terms - terms_of(model)) for terms in found_terms)
        missed = sum(bool(terms_of(model) - terms) for terms in found_terms)
        print(f"{shape}, {model}, {rows:,} rows: of {runs} runs, {extra} add a term and {missed} miss one")


if __name__ == "__main__":
    main()
