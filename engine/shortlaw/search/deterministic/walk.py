"""The dovetailer's run-ahead. A certain program dies at its first wrong value, so it can go much further."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING, DIGIT, EXACTLY, TIME, WALK
from shortlaw.language.terms import Term
from shortlaw.search.deterministic.expressions import (
    LONGEST,
    LONGEST_TABLE,
    Chain,
    Expressions,
    size_of,
    term_of,
)
from shortlaw.search.deterministic.readings import LEAST_BITS, Readings
from shortlaw.search.frontier import Frontier
from shortlaw.search.problem import Problem
from shortlaw.search.reports import Report
from shortlaw.search.scoring import Scorer, longest_winner

_LONGEST_UNSPLIT, _GROWTH = 31, 1.85
"""Beyond this length, each further bit cuts the Numbers into so many times as many parts."""
_CHUNK = 1 << 14
"""Numbers in one call of the kernel."""
_WORK_A_LINK, _WORK_A_CHUNK, _WORK_A_TABLE_STEP = 0.024, 25.0, 0.08
_EVIDENCE_BITS = 14
"""Floats must confirm this much of a Number. What outgrows them sooner is beyond the exact machine too."""
_CONFIRMING_WORK = 0.1e6
"""What one length of a stretch may spend on scoring its survivors."""
_KEEN_FOR_DIGITS, _KEEN_FOR_MEASUREMENTS = 34, 28
"""The walk has a full share up to this length of a Number. Beyond, it halves with each bit."""
_KEEN_FOR_RIVALS = 26
"""A certain leader is an answer once the Numbers up to this length have been run."""
_LEAST_SHARE = 0.04
"""The halving stops here, so that every length is reached in the end."""


def parts_of(length: int) -> int:
    return math.ceil(_GROWTH ** (length - _LONGEST_UNSPLIT))


def _first_chunks(chains: list[Chain]) -> list[int]:
    """Each chain is cut into chunks, and all are numbered in turn. The last entry is their count."""
    return list(accumulate((-(-size_of(chain) // _CHUNK) for chain in chains), initial=0))


@dataclass(frozen=True)
class Stretch:
    """One part of the Numbers of one length. The longest table's stretch takes in the shorter ones."""

    length: int
    part: int

    def __str__(self) -> str:
        return f"certain programs of {self.length + LEAST_BITS} bits, part {self.part + 1}"

    @np.errstate(all="ignore")
    def run(self, problem: Problem, frontier: Frontier) -> Report:
        scorer = Scorer(problem, frontier.copy())
        numbers = problem.noted("expressions", lambda: Expressions(problem))
        for length in range(self.length if self.length > LONGEST_TABLE else 1, self.length + 1):
            if scorer.could_win(length + LEAST_BITS):
                survivors = self._survivors(numbers, length, scorer)
                scorer.meter.work += _WORK_A_TABLE_STEP * numbers.table_work.get(length, 0)
                allowance = scorer.meter.work + _CONFIRMING_WORK
                for _, chain, number, flags in survivors:
                    if scorer.meter.work > allowance:
                        break
                    for program in numbers.readings.programs(term_of(chain, number), flags):
                        scorer.offer(program)
        return scorer.finished()

    def _survivors(
        self, numbers: Expressions, length: int, scorer: Scorer
    ) -> list[tuple[int, Chain, int, int]]:
        """Those with the most evidence come first."""
        values = max(len(scorer.problem.data.cells), 2)
        needed = min(math.ceil(_EVIDENCE_BITS / math.log2(values)), len(numbers.probes) // 2)
        chains, found = numbers.chains(length), []
        firsts = scorer.problem.noted(f"chunks of {length}", lambda: _first_chunks(chains))
        for chunk in range(self.part, firsts[-1], parts_of(length)):
            owner = bisect_right(firsts, chunk) - 1
            chain, start = chains[owner], (chunk - firsts[owner]) * _CHUNK
            held, evidence, steps = numbers.run(chain, start, min(start + _CHUNK, size_of(chain)))
            scorer.meter.work += _WORK_A_CHUNK + _WORK_A_LINK * steps
            for place in np.flatnonzero((held > 0) & (evidence >= needed)).tolist():
                found.append((int(evidence[place]), chain, start + place, int(held[place])))
        return sorted(found, key=lambda survivor: -survivor[0])


@dataclass
class Walk:
    longest: int
    keen: int
    is_table: bool
    """There a formula with noise is seldom a rough copy of a certain one, as it may be in a sequence."""
    length: int = LONGEST_TABLE
    part: int = 0

    @staticmethod
    def of(problem: Problem) -> "Walk | None":
        if not may_be_certain(problem):
            return None
        room = LONGEST if problem.max_bits is None else problem.max_bits - LEAST_BITS
        keen = _KEEN_FOR_DIGITS if Readings.of(problem.data).modulus else _KEEN_FOR_MEASUREMENTS
        return Walk(min(room, LONGEST), keen, not problem.data.ordered)

    def share(self, frontier: Frontier) -> float:
        """Its claim on the work, where 1 is a full share."""
        is_first = self.length == LONGEST_TABLE
        if not is_first and self.length > min(self.longest, longest_winner(frontier) - LEAST_BITS):
            return 0.0
        share = max(0.5 ** max(self.length - self.keen, 0), _LEAST_SHARE)
        is_noisy = self.is_table and varies(leader := frontier.ranked[0].program) and not is_rule(leader)
        return share / 4 if is_noisy else share

    def has_answer(self, frontier: Frontier) -> bool:
        """Whether the leader is certain, and its shortest rivals have been run."""
        has_run = self.length > _KEEN_FOR_RIVALS or not self.share(frontier)
        return has_run and is_rule(frontier.ranked[0].program)

    def next_task(self) -> Stretch:
        task = Stretch(self.length, self.part)
        self.part = (self.part + 1) % parts_of(self.length)
        self.length += not self.part
        return task


def is_rule(program: Term) -> bool:
    """Whether it is one certain value for each row. Some first rows may be left to `anything`."""
    if program.args[:1] == (TIME(),) and program.args[2:3] == (ANYTHING(),):
        program = program.args[3]
    return is_rule(program.args[0]) if program.primitive is WALK else program.primitive in (EXACTLY, DIGIT)


def may_be_certain(problem: Problem) -> bool:
    """Not if independent rows with equal inputs differ."""
    data = problem.data
    if not data.has_context or data.censored or len(data.cells) < 2:
        return False
    return data.ordered or not problem.row_arrays.floor_bits()
