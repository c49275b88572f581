"""A scored program, and the ways to learn more about its score."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from shortlaw.fit.work import WORK_A_CALL, WORK_A_KERNEL_STEP
from shortlaw.language.codec import encode
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import DEFAULT_STEPS, Status, Verdict, score
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.compiler import compile_terms, is_straight_line
from shortlaw.machine.fast.kernels import screen
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.run import enclose
from shortlaw.search.pickling import PickledOnce
from shortlaw.search.problem import Problem, exact_work
from shortlaw.search.structures import reductions, structure

MOST_BITS = 1e300
"""Data bits are shown as at most this, since JSON has no infinity."""
_LAST_RESORT_STEPS = 1 << 50
"""It always halts, and must get its score. On cells of hundreds of digits the usual budget is too small."""


@dataclass(frozen=True)
class Entry(PickledOnce):
    """A valid program, and bounds on its data bits."""

    program: Term
    codeword: str
    structure: str
    low: float
    high: float
    certified: Fraction | None = None

    @staticmethod
    def of(program: Term, low: float, high: float, certified: Fraction | None = None) -> "Entry":
        return Entry(program, encode(program), structure(program), low, high, certified)

    @property
    def length(self) -> int:
        return len(self.codeword)

    def with_verdict(self, verdict: Verdict) -> "Entry":
        return replace(self, low=verdict.lower_bits, high=verdict.upper_bits, certified=verdict.data_bits)

    def may_be_same_law(self, other: "Entry") -> bool:
        return self.low <= other.high and other.low <= self.high


def reduced(entry: Entry, problem: Problem) -> tuple[Entry, float]:
    """The entry without the parts that gain nothing, such as `0 + A`; and the work done."""
    shorter = list(reductions(entry.program)) if is_straight_line(entry.program) else []
    if not shorter:
        return entry, 0.0
    bounds, steps = least_bits(shorter, entry.high, problem.cells)
    work = 3 * WORK_A_CALL * len(shorter) + WORK_A_KERNEL_STEP * steps
    for program, bound in zip(shorter, bounds, strict=True):
        if bound <= entry.high:
            low, high, steps = enclose(program, problem.cells)
            work += WORK_A_KERNEL_STEP * steps
            simpler = Entry.of(program, low, high)
            if problem.is_narrow(low, high) and simpler.length < entry.length and low <= entry.high:
                simplest, more = reduced(simpler, problem)
                return simplest, work + more
    return entry, work


def least_bits(programs: list[Term], limit: float, cells: Cells) -> tuple[Floats, int]:
    """Lower bounds on the data bits, refined only while they stay within the limit."""
    rows, none = np.arange(len(programs)), np.zeros((len(programs), 0))
    code, limits = compile_terms(programs, cells.symbols), np.full(len(programs), limit)
    return screen(*code, rows, none, none, limits, cells.binned)


def certify(entry: Entry, problem: Problem, allowance: float = math.inf) -> tuple[Entry, float]:
    """The entry with its exact data bits, and the work that this took."""
    if entry.certified is not None:
        return entry, 0.0
    steps = _LAST_RESORT_STEPS if entry.program == ANYTHING() else DEFAULT_STEPS
    verdict = score(entry.program, problem.data, steps, allowance=allowance)
    return entry.with_verdict(verdict) if verdict.status is Status.OK else entry, exact_work(verdict)
