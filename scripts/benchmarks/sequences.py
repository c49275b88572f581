"""Sequences of symbols: what is found, and what a million of them take.

python scripts/benchmarks/sequences.py [million] [certain] [planted]
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import mpmath
import numpy as np
from commands import measured

import shortlaw

LETTERS = np.array(list("0123456789abcdefghijklmnopq"))


def text(symbols):
    return "".join(LETTERS[symbols])


def certain():
    mpmath.mp.dps = 1100
    cases = [
        (2, "sqrt(2) * 2^t", lambda t: mpmath.sqrt(2) * 2**t),
        (10, "pi * 10^t", lambda t: mpmath.pi * 10**t),
        (10, "e * 10^(t - 1)", lambda t: mpmath.e * 10 ** (t - 1)),
        (10, "pi * 10^(t + 100)", lambda t: mpmath.pi * 10 ** (t + 100)),
        (16, "log(2) * 16^t", lambda t: mpmath.log(2) * 16**t),
        (3, "pi / 4 * 3^t", lambda t: mpmath.pi / 4 * 3**t),
        (10, "(1 + sqrt(5)) / 2 * 10^t", lambda t: mpmath.phi * 10**t),
        (10, "10^t / 97", lambda t: 10**t // 97),
        (2, "(3/2)^t", lambda t: 3**t // 2**t),
        (3, "t * log(t)", lambda t: t * mpmath.log(t)),
        (4, "sqrt(3) * t^2", lambda t: mpmath.sqrt(3) * t**2),
    ]
    for base, number, value in cases:
        data = text([int(value(t)) % base for t in range(1, 1001 if base == 2 else 501)])
        result, obvious = (
            shortlaw.discover(data, symbols=True, effort=0.4, workers=1),
            shortlaw.Program.of(f"digit({number})"),
        )
        found = f"`{result.program}` | {result.total_bits} | {result.history[-1].effort:g}"
        print(f"| {base} | `{obvious}` | {obvious.bits} | {found} |", flush=True)


def markov(rng, n, size, order):
    """Each context's chances are drawn from the KT prior."""
    ends, context, symbols = rng.dirichlet([0.5] * size, size**order).cumsum(axis=1), 0, []
    for draw in rng.random(n):
        symbols.append(min(int(ends[context].searchsorted(draw)), size - 1))
        context = (context * size + symbols[-1]) % size**order
    return symbols


def planted():
    rng, right = np.random.default_rng(0), 0
    cases = [
        (size, order) for size, most in ((2, 8), (3, 4), (4, 3), (27, 1)) for order in range(1, most + 1)
    ]
    for size, order in cases:
        result = shortlaw.discover(
            text(markov(rng, 10_000, size, order)), symbols=True, effort=0.1, workers=1
        )
        print(f"{size} symbols, order {order}: {result.program}", flush=True)
        right += str(result.program).endswith((f"({order})", f", {order})"))
    print(f"the order is right in {right} of {len(cases)}")


def long_sequences(n):
    rng = np.random.default_rng(0)
    for size, order in ((2, 8), (4, 4), (27, 2)):
        yield f"{size} | random", rng.integers(size, size=n)
        yield f"{size} | order {order}", markov(rng, n, size, order)
        yield f"{size} | period 40", np.resize(rng.permutation(np.arange(40) % size), n)
    yield "2 | `digit(t * sqrt(2))`", [math.isqrt(2 * t * t) % 2 for t in range(1, n + 1)]


def million():
    """This goes first, since a child's peak memory is never reported below its parent's."""
    with tempfile.TemporaryDirectory() as folder:
        for name, symbols in long_sequences(10**6):
            (path := Path(folder) / "symbols.txt").write_text(text(symbols))
            run = measured("discover", path, "--symbols", "--json", "--workers", 1)
            program = json.loads(run.output)["program"]
            print(f"| {name} | `{program}` | {run.cpu_seconds:.0f} | {run.megabytes} |", flush=True)


if __name__ == "__main__":
    for part in (million, certain, planted):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
