"""Compares the language's code with plainer ones, by what the search finds under each on real columns.

    python scripts/benchmarks/compare_codes.py

A code is changed by overwriting the tables before anything reads them, so each runs in a process of its own.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from real_columns import STANDARD

import shortlaw
from shortlaw.coding.integers import BucketCode, UniformCode
from shortlaw.language import primitives, slots
from shortlaw.language.literals import Choice, Natural, Negative, Ratio

EFFORT = 0.3


def overwrite(row, **fields):
    for name, value in fields.items():
        object.__setattr__(row, name, value)


def ours():
    pass


def one_form_for_every_slot():
    for slot in (slots.SCALE, slots.SHAPE, slots.PROBABILITY, slots.COUNT):
        overwrite(slot, escape=slots.REAL.escape, literals=slots.REAL.literals)


def fractions_in_gamma_codes():
    gamma = BucketCode((("0", 0),), "1", 1)
    forms = {"0": Natural(gamma), "10": Ratio(gamma, gamma)}
    for slot in slots.NUMBER_SLOTS:
        overwrite(slot, escape="110", literals={**forms, "111": Negative(Choice(forms))})


def even_digits():
    digits = {digit: UniformCode(9).write(digit - 1) for digit in range(1, 10)}
    for slot in slots.NUMBER_SLOTS:
        for key, form in slot.literals.items():
            if hasattr(form, "last_digits"):
                slot.literals[key] = replace(form, first_digits=digits, last_digits=digits)


def equal_codewords_for_laws():
    laws = [row for row in primitives.PRIMITIVES if row.result is slots.Type.LAW]
    for number, row in enumerate(laws):
        overwrite(row, codeword=format(number, "06b"))


def results_under(code):
    """For each column, the winner's total bits, and its program bits."""
    code()
    found = [
        shortlaw.discover(column.observe(column.halves()[0]), effort=EFFORT, workers=1)
        for column in STANDARD.values()
    ]
    return np.array([(result.total_bits, result.program_bits) for result in found])


if __name__ == "__main__":
    codes = [ours, one_form_for_every_slot, fractions_in_gamma_codes, even_digits, equal_codewords_for_laws]
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        results = list(pool.map(results_under, codes))
    print(f"{'code':28} {'median extra bits':>18} {'mean':>6} {'columns better':>15} {'worse':>6}")
    for code, found in zip(codes, results, strict=True):
        extra = found[:, 0] - results[0][:, 0]
        counts = f"{(extra < 0).sum():15} {(extra > 0).sum():6}"
        print(f"{code.__name__:28} {np.median(extra):18.1f} {extra.mean():6.1f} {counts}")
