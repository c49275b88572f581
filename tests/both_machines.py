"""Short ways to put one question to the exact machine and the fast one."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import ctx

from shortlaw.data.observations import Observations
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import Interval
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.exact.steps import StepCounter
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.compiler import compile_terms
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.run import enclose


def observed(values, resolution=1):
    """Values are exact numbers, or text with spaces between them."""
    width = Fraction(resolution)
    values = values.split() if isinstance(values, str) else values
    counts = Counter(math.floor(Fraction(value) / width + Fraction(1, 2)) for value in values)
    return Observations(tuple(sorted(counts)), tuple(counts[cell] for cell in sorted(counts)), width)


def screened(programs, cells, limit=math.inf):
    code, starts = compile_terms(programs, cells.symbols)
    rows = np.arange(len(programs))
    holes, limits = np.zeros((len(rows), 0)), np.full(len(rows), limit)
    return screen(code, starts, rows, holes, holes, limits, cells.binned)[0]


def checked(program, data, steps=1 << 15, label=""):
    """The exact verdict and the fast enclosure. Fails if the fast machine contradicts the verdict."""
    verdict, cells = score(program, data, steps), Cells.of(data)
    least, most, _ = enclose(program, cells)
    if verdict.status is Status.INVALID:
        assert most == math.inf, label
        return verdict, least, most
    assert least <= verdict.upper_bits and most >= verdict.lower_bits, label
    for limit in (math.inf, cells.floor_bits, cells.floor_bits + 30, 0.9 * verdict.lower_bits):
        (bound,) = screened([program], cells, limit)
        # A program that is out of steps may yet turn out invalid.
        may_be_invalid = verdict.status is Status.OUT_OF_STEPS and verdict.upper_bits == math.inf
        assert bound <= verdict.upper_bits or (math.isnan(bound) and may_be_invalid), label
    return verdict, least, most


def masses(program, cuts, steps=1 << 13):
    """The mass that is certain in each of the stretches [low, high) into which the cuts part the line."""
    meter = StepCounter(steps, 256)
    with ctx.workprec(meter.precision):
        evaluator, measure = Evaluator(meter), Measure(meter)
        root = evaluator.branch(program)
        evaluator.unfold()
        meter.left = 1 << 20
        measure.prepare(root)
        ends = [-math.inf, *(rational(Fraction(cut)) for cut in cuts), math.inf]
        return [measure.mass(root, Interval(*span, True, False)).low for span in pairwise(ends)]
