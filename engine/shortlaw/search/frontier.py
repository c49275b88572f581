"""The best programs so far: the leader, the best of a few other structures, and the record at each length."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction

from shortlaw.language.codec import encode
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import Status, Verdict, score
from shortlaw.machine.fast.run import MARGIN
from shortlaw.search.problem import Problem, exact_work
from shortlaw.search.structures import structure

RUNNERS_UP = 4
RECORD_GAIN = 2.0**-7
"""A longer program sets a record only if it saves this many data bits."""


@dataclass(frozen=True)
class Entry:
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


@dataclass
class Frontier:
    """Floats order the entries. The exact machine is asked only when floats cannot tell which one leads."""

    penalty: Fraction
    ranked: list[Entry] = field(default_factory=list)
    """Best first, one for each structure."""
    records: list[Entry] = field(default_factory=list)
    """Shortest first, each with fewer data bits than the one before."""

    def copy(self) -> "Frontier":
        return Frontier(self.penalty, list(self.ranked), list(self.records))

    def score(self, entry: Entry) -> float:
        """The most that the entry can cost."""
        return float(self.penalty) * entry.length + entry.high

    def order(self, entry: Entry) -> tuple[Fraction, int, str]:
        bits = Fraction(entry.high) if entry.certified is None else entry.certified
        return self.penalty * entry.length + bits, entry.length, entry.codeword

    def ranking_limit(self, length: int, name: str = "") -> float:
        """A program of this length, and of this structure if known, ranks only within these data bits."""
        rivals = [entry for entry in self.ranked if entry.structure == name] or self.ranked[RUNNERS_UP:]
        if not rivals:
            return math.inf
        return (self.score(rivals[0]) - float(self.penalty) * length) * (1 + 1e-15) + MARGIN

    def limit(self, length: int, name: str = "") -> float:
        """With more data bits than this, a program neither ranks nor sets a record."""
        return max(self.ranking_limit(length, name), self._record_limit(length))

    def _record_limit(self, length: int) -> float:
        return (
            min((entry.low for entry in self.records if entry.length <= length), default=math.inf)
            - RECORD_GAIN
        )

    def add(self, entries: Iterable[Entry], problem: Problem) -> float:
        """Returns the work spent on the exact machine."""
        work = 0.0
        for entry in entries:
            if entry.high < self._record_limit(entry.length):
                kept = [old for old in self.records if old.length < entry.length or old.high < entry.low]
                self.records = sorted([*kept, entry], key=lambda record: record.length)
            if entry.low <= self.ranking_limit(entry.length, entry.structure):
                work += self._rank(entry, problem)
        return work

    def _rank(self, entry: Entry, problem: Problem) -> float:
        work = 0.0
        if any(
            old.codeword == entry.codeword and (old.certified or not entry.certified) for old in self.ranked
        ):
            return work
        if self.ranked and self._is_close(entry, self.ranked[0]):
            (entry, first), (self.ranked[0], second) = (
                certify(entry, problem),
                certify(self.ranked[0], problem),
            )
            work = first + second
        kept: list[Entry] = []
        for candidate in sorted([*self.ranked, entry], key=self.order):
            shorter = [record for record in self.records if kept and record.length < candidate.length]
            is_new_law = not any(map(candidate.may_be_same_law, kept + shorter))
            if is_new_law and all(old.structure != candidate.structure for old in kept):
                kept.append(candidate)
        self.ranked = kept[: RUNNERS_UP + 1]
        return work

    def _is_close(self, entry: Entry, other: Entry) -> bool:
        gap = self.score(entry) - self.score(other)
        return other.low - other.high <= gap <= entry.high - entry.low


def certify(entry: Entry, problem: Problem) -> tuple[Entry, float]:
    """The entry with its exact data bits, and the work that this took."""
    if entry.certified is not None:
        return entry, 0.0
    verdict = score(entry.program, problem.data)
    return entry.with_verdict(verdict) if verdict.status is Status.OK else entry, exact_work(verdict)
