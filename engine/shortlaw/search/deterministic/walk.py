"""The dovetailer's run-ahead. A certain program dies at its first wrong value, so it can go much further."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

import numpy as np

from shortlaw.search.deterministic.expressions import (
    LONGEST,
    LONGEST_TABLE,
    Chain,
    Expressions,
    size_of,
    term_of,
)
from shortlaw.search.deterministic.readings import LEAST_BITS, Readings
from shortlaw.search.explorers import Expedition
from shortlaw.search.frontier import Frontier
from shortlaw.search.levin import Report
from shortlaw.search.problem import Problem
from shortlaw.search.scouts import Errand, Scout, longest_winner

_LANE = "certain"
_LONGEST_UNSPLIT, _GROWTH = 31, 1.85
_CHUNK = 1 << 14
_WORK_A_LINK, _WORK_A_CHUNK, _WORK_A_TABLE_STEP = 0.024, 25.0, 0.08
_EVIDENCE_BITS = 14
"""Floats must confirm this much of a Number. What outgrows them sooner is beyond the exact machine too."""
_CONFIRMING_WORK = 0.1e6
_KEEN_FOR_DIGITS, _KEEN_FOR_MEASUREMENTS = 34, 28
"""The lane has a full share up to this length of a Number. Beyond, it halves with each bit."""
_LEAST_SHARE = 0.04


def parts_of(length: int) -> int:
    return math.ceil(_GROWTH ** (length - _LONGEST_UNSPLIT))


def _first_chunks(chains: list[Chain]) -> list[int]:
    """Each chain is cut into chunks, and all are numbered in turn. The last entry is their count."""
    return list(accumulate((-(-size_of(chain) // _CHUNK) for chain in chains), initial=0))


@dataclass(frozen=True)
class Stretch(Errand):
    """One part of the Numbers of one length. The longest table's stretch takes in the shorter ones."""

    lane: ClassVar[str] = _LANE
    length: int
    part: int

    def __str__(self) -> str:
        return f"certain programs of {self.length + LEAST_BITS} bits, part {self.part + 1}"

    def work(self, scout: Scout) -> None:
        numbers = scout.problem.noted(_LANE, lambda: Expressions(scout.problem))
        for length in range(self.length if self.length > LONGEST_TABLE else 1, self.length + 1):
            if scout.could_win(length + LEAST_BITS):
                survivors = self._survivors(numbers, length, scout)
                scout.report.work += _WORK_A_TABLE_STEP * numbers.table_work.get(length, 0)
                allowance = scout.report.work + _CONFIRMING_WORK
                for _, chain, number, flags in survivors:
                    if scout.report.work > allowance:
                        break
                    for program in numbers.readings.programs(term_of(chain, number), flags):
                        scout.offer(program)

    def _survivors(
        self, numbers: Expressions, length: int, scout: Scout
    ) -> list[tuple[int, Chain, int, int]]:
        """Those with the most evidence come first."""
        values = max(len(scout.problem.data.cells), 2)
        needed = min(math.ceil(_EVIDENCE_BITS / math.log2(values)), len(numbers.probes) // 2)
        chains, found = numbers.chains(length), []
        firsts = scout.problem.noted(f"chunks of {length}", lambda: _first_chunks(chains))
        for chunk in range(self.part, firsts[-1], parts_of(length)):
            owner = bisect_right(firsts, chunk) - 1
            chain, start = chains[owner], (chunk - firsts[owner]) * _CHUNK
            held, evidence, steps = numbers.run(chain, start, min(start + _CHUNK, size_of(chain)))
            scout.report.work += _WORK_A_CHUNK + _WORK_A_LINK * steps
            for place in np.flatnonzero((held > 0) & (evidence >= needed)).tolist():
                found.append((int(evidence[place]), chain, start + place, int(held[place])))
        return sorted(found, key=lambda survivor: -survivor[0])


@dataclass
class Walk:
    name: ClassVar[str] = _LANE
    is_complete: ClassVar[bool] = True
    longest: int
    keen: int
    length: int = LONGEST_TABLE
    part: int = 0

    @staticmethod
    def of(problem: Problem) -> "Walk":
        room = LONGEST if problem.max_bits is None else problem.max_bits - LEAST_BITS
        keen = _KEEN_FOR_DIGITS if Readings.of(problem.data).modulus else _KEEN_FOR_MEASUREMENTS
        return Walk(min(room, LONGEST), keen)

    def share(self, frontier: Frontier) -> float:
        is_first = self.length == LONGEST_TABLE
        if not is_first and self.length > min(self.longest, longest_winner(frontier) - LEAST_BITS):
            return 0.0
        return max(0.5 ** max(self.length - self.keen, 0), _LEAST_SHARE)

    def next_job(self) -> Expedition:
        job = Stretch(self.length, self.part)
        self.part = (self.part + 1) % parts_of(self.length)
        self.length += not self.part
        return job

    def learn(self, job: Expedition, report: Report) -> None:
        """The frontier holds all that matters."""
