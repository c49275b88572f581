"""The best programs so far: the leader, the best of a few other structures, and the record at each length."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from shortlaw.machine.fast.run import MARGIN
from shortlaw.search.entries import Entry, certify, reduced
from shortlaw.search.problem import Problem

RUNNERS_UP = 4
RECORD_GAIN = 2.0**-7
"""A longer program sets a record only if it saves this many data bits."""


@dataclass
class Frontier:
    """Floats order the entries. The exact machine is asked only when floats cannot tell which one leads."""

    penalty: Fraction
    ceiling: float
    """No program with a higher score is worth showing."""
    ranked: list[Entry] = field(default_factory=list)
    """Best first, one for each structure."""
    records: list[Entry] = field(default_factory=list)
    """Shortest first, each with fewer data bits than the one before."""

    def copy(self) -> "Frontier":
        return Frontier(self.penalty, self.ceiling, list(self.ranked), list(self.records))

    def score(self, entry: Entry) -> float:
        """The most that the entry can cost."""
        return float(self.penalty) * entry.length + entry.high

    @property
    def leading_score(self) -> float:
        return self.score(self.ranked[0])

    def order(self, entry: Entry) -> tuple[Fraction | float, int, str]:
        if entry.certified is None and entry.high == math.inf:
            return math.inf, entry.length, entry.codeword
        bits = Fraction(entry.high) if entry.certified is None else entry.certified
        return self.penalty * entry.length + bits, entry.length, entry.codeword

    def ranking_limit(self, length: int, name: str = "") -> float:
        """A program of this length, and of this structure if known, ranks only within these data bits."""
        rivals = [entry for entry in self.ranked if entry.structure == name] or self.ranked[RUNNERS_UP:]
        worst = self.score(rivals[0]) if rivals else self.ceiling
        return (worst - float(self.penalty) * length) * (1 + 1e-15) + MARGIN

    def limit(self, length: int, name: str = "") -> float:
        """With more data bits than this, a program neither ranks nor sets a record."""
        return max(self.ranking_limit(length, name), self._record_limit(length))

    def _record_limit(self, length: int) -> float:
        lows = (entry.low for entry in self.records if entry.length <= length)
        return min(lows, default=math.inf) - RECORD_GAIN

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

    def admit(self, entry: Entry, problem: Problem) -> tuple[list[Entry], float]:
        """Adds a new find. Returns what the frontier's other copies need to hear, and the work done."""
        simplest, work = reduced(entry, problem)
        # Floats cannot rule out that the longer one is a hair better, which matters only if it would lead.
        least = float(self.penalty) * entry.length + entry.low
        may_lead = least <= min(map(self.score, [simplest, *self.ranked]))
        news = [simplest, entry] if simplest is not entry and may_lead else [simplest]
        return news, work + self.add(news, problem)

    def _rank(self, entry: Entry, problem: Problem) -> float:
        if any(old.codeword == entry.codeword for old in self.ranked):
            return 0.0
        work = 0.0
        if self.ranked and self._is_close(entry, self.ranked[0]):
            entry, first = certify(entry, problem)
            self.ranked[0], second = certify(self.ranked[0], problem)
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
