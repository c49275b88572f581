"""The figures for `shortlaw complexity`.

python scripts/benchmarks/algorithmic_probability.py [strings] [brute] [long] [--ctm ctm.csv]

ctm.csv has the columns `string` and `ctm_bits`, from the table CTM-B2-D12 of the PyPI package pybdm.
"""

import argparse
import csv
import itertools
import math
import time

import mpmath
import numpy as np
from scipy.stats import spearmanr

import shortlaw
from shortlaw.language.needs import input_count


def strings(options):
    texts, start = ["".join(bits) for bits in itertools.product("01", repeat=12)], time.process_time()
    found = {one.text: one for one in shortlaw.complexity(texts)}
    total, first = math.fsum(2**-one.probability_bits for one in found.values()), found[texts[0]]
    print(f"{len(texts):,} strings in {time.process_time() - start:.0f} s, to {first.max_bits} bits")
    print(f"the sum is {total:.4f}; at most {max(one.unsearched_mass for one in found.values()):.4f} is left")
    if options.ctm:
        with open(options.ctm, newline="") as file:
            rows = [row for row in csv.DictReader(file) if len(row["string"]) == 12]
        theirs = [float(row["ctm_bits"]) for row in rows]
        pairs = [[found[row["string"]], found[row["string"].translate({48: 49, 49: 48})]] for row in rows]
        for field in ("probability_bits", "total_bits", "markov_bits"):
            ours = np.array([[getattr(one, field) for one in pair] for pair in pairs])
            both, joined = (
                spearmanr(np.repeat(theirs, 2), ours.ravel()),
                spearmanr(theirs, -np.exp2(-ours).sum(axis=1)),
            )
            print(f"{field}: rank correlation {both[0]:.3f}, and {joined[0]:.3f} with each complement added")


def brute(options, longest=19, text="0110111"):
    """Every bit string is decoded, and every program among them scored on the exact machine."""
    data, shares, mass = shortlaw.observe(text, symbols=True), [], 0.0
    for size in range(longest + 1):
        for number in range(1 << size):
            try:
                program = shortlaw.Program.from_codeword(f"{number:0{size}b}")
            except shortlaw.ProgramError:
                continue
            if size and not input_count(program.term):
                scored, mass = shortlaw.score(program, data, steps=1 << 14), mass + 2.0**-size
                shares.append(2.0 ** -(size + scored.data_bits) if scored.status == "ok" else 0.0)
    found = shortlaw.complexity(text, max_bits=longest)
    print(f"{len(shares):,} programs: {-math.log2(math.fsum(shares)):.6f} bits, and {1 - mass:.8f} left")
    print(f"complexity: {found.probability_bits:.6f} bits, and {found.unsearched_mass:.8f} left")


def long(options):
    rng, mpmath.mp.dps = np.random.default_rng(0), 1100
    cases = {
        "fair coin": rng.integers(2, size=1000),
        "a chain that changes 1 time in 10": np.cumsum(rng.random(1000) < 0.1) % 2,
        "Thue-Morse": [n.bit_count() % 2 for n in range(1, 1001)],
        "digits of pi": mpmath.nstr(mpmath.pi, 1010)[2:1002],
    }
    for name, symbols in cases.items():
        start, found = time.process_time(), shortlaw.complexity("".join(map(str, symbols)))
        figures = f"{found.total_bits} | {found.probability_bits:.1f} | {found.markov_bits:.1f}"
        print(f"| {name} | `{found.program}` | {figures} | {time.process_time() - start:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--ctm")
    options = parser.parse_args()
    for part in (strings, brute, long):
        if part.__name__ in options.parts or not options.parts:
            part(options)
