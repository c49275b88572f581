"""The complexity of texts: the shortest description of each, and the sum over all programs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from shortlaw.api.checks import positive, whole_from
from shortlaw.api.programs import Program
from shortlaw.api.scoring import score
from shortlaw.api.wording import WIDTH, paragraph
from shortlaw.data.messages import cut, listed, quoted
from shortlaw.data.relabelling import alphabet_labels
from shortlaw.errors import DataError, InputError
from shortlaw.inference.algorithmic.census import Kind
from shortlaw.inference.algorithmic.sums import NEGLIGIBLE_BITS, Sums
from shortlaw.inference.algorithmic.texts import Texts, observed
from shortlaw.information.universal import all_orders_bits
from shortlaw.language.primitives import ANYTHING
from shortlaw.machine.fast.layout import Integers
from shortlaw.runtime.workers import Workers
from shortlaw.search.entries import Entry
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, search
from shortlaw.search.state import Standing, State
from shortlaw.search.structures import emptied

LONGEST = 28
"""The programs of this length take minutes and gigabytes, and each further bit doubles both."""
MOST_ROWS = 4_000_000
"""For a text, with a copy for each symbol that could come next."""
_USUAL_BITS, _SHORT_TEXT = 23, 256
"""Programs are listed to this length for texts of fewer symbols. It takes a few seconds."""
_SLOW_LAG = 10
"""Programs that need the exact machine for each text are listed to so many bits less."""
_ALLOWANCE = 30e6
"""The work that those may take, for each unit of effort."""
_BATCH_ROWS = 200_000
"""Texts share one enumeration up to so many symbols in all, which bounds the memory."""


@dataclass(frozen=True)
class Complexity:
    text: str
    alphabet: tuple[str, ...]
    program: Program
    total_bits: int
    """Those of the shortest description found: that program, and then the text under it."""
    probability_bits: float
    """-log2 of the sum of 2^-L(P) P(text) over the programs that were run."""
    unsearched_mass: float
    """A bound on the sum of 2^-L(P) over all the others."""
    next: dict[str, float]
    """The same sum for the text and one more symbol, as shares of 1."""
    markov_bits: float
    """For comparison, those of the mixture of Markov chains of all orders."""
    max_bits: int
    """The length to which programs were enumerated."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "alphabet": list(self.alphabet),
            "program": str(self.program),
            "program_bits": self.program.bits,
        }

    def __str__(self) -> str:
        likeliest = sorted(self.next, key=lambda symbol: -self.next[symbol])[:8]
        lines = [
            f"Shortest description: {self.total_bits:,} bits, of which {self.program.bits:,} for the program "
            + cut(str(self.program), 4 * WIDTH),
            f"Sum over programs: {self.probability_bits:,.2f} bits. They were listed up to {self.max_bits} "
            f"bits, and those that were not run weigh at most {math.ceil(1e3 * self.unsearched_mass) / 1e3}.",
            f"Next symbol: {', '.join(f'{quoted(symbol)} {self.next[symbol]:.4f}' for symbol in likeliest)}.",
            f"Markov chains of all orders: {self.markov_bits:,.2f} bits.",
            f"Text: {len(self.text):,} of the symbols {listed(self.alphabet)}."
            + " With only one, any such text is free; --alphabet gives more." * (len(self.alphabet) == 1),
        ]
        return "\n".join(paragraph(line, "  ") for line in lines)


def complexity(
    texts: str | Iterable[str],
    *,
    alphabet: Iterable[str] | None = None,
    max_bits: int | None = None,
    effort: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Any:
    """The `Complexity` of a text; or a list for many, which share one enumeration. A character is a symbol.

    `alphabet` holds the possible symbols; by default those that occur in any text. With `max_bits`, the sum
    is over just the programs up to that length. Otherwise each doubling of `effort` adds a bit to the length,
    and the search adds longer programs. `progress` is told how many texts are done, and how many there are.
    """
    given = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    if not all(isinstance(one, str) for one in given):
        raise InputError("`complexity` takes a string, or a list of strings.")
    plain = [normalize("NFC", "".join(one.split())) for one in given]
    if not plain or not all(plain):
        raise DataError("There is no text, or one that has no symbols.")
    if max_bits is not None and whole_from(len(ANYTHING.codeword), "max_bits", max_bits) > LONGEST:
        raise InputError(
            f"`max_bits` may be at most {LONGEST}, since each bit doubles the time and the memory."
        )
    occurring = sorted(set().union(*plain))
    labels = alphabet_labels(occurring if alphabet is None else alphabet)
    if strays := [symbol for symbol in occurring if symbol not in labels]:
        raise DataError(f"A text holds {quoted(strays[0])}, which is not in the alphabet {listed(labels)}.")
    if max(map(len, plain)) > (most := MOST_ROWS // (len(labels) + 1)):
        raise DataError(
            f"Over these symbols a text may have {most:,}. For a longer one, use discover --symbols."
        )
    plan = _Plan(labels, max_bits, None if effort is None else positive("effort", effort, zero_allowed=True))
    found, distinct = dict[str, Complexity](), list(dict.fromkeys(plain))
    report = progress or (lambda done, total: None)
    report(0, len(distinct))
    for batch in plan.batches(distinct):
        for one in plan.run(batch):
            found[one.text] = one
            report(len(found), len(distinct))
    return found[plain[0]] if isinstance(texts, str) else [found[text] for text in plain]


@dataclass(frozen=True)
class _Plan:
    labels: tuple[str, ...]
    max_bits: int | None
    effort: float | None

    def usual_bits(self, text: str) -> int:
        """A program that varies takes time for each symbol, and each program for each kind of symbol."""
        doublings = (len(text) // _SHORT_TEXT).bit_length() + (len(self.labels) // 8).bit_length()
        return max(_USUAL_BITS - doublings, len(ANYTHING.codeword) + 4)

    def batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch, rows = list[str](), 0
        for text in sorted(texts, key=len):
            size = (len(text) + 1) * (len(self.labels) + 1)
            if batch and (rows + size > _BATCH_ROWS or self.usual_bits(text) != self.usual_bits(batch[0])):
                yield batch
                batch, rows = [], 0
            batch.append(text)
            rows += size
        yield batch

    def run(self, batch: list[str]) -> Iterator[Complexity]:
        numbers, size = {label: number for number, label in enumerate(self.labels)}, len(self.labels) + 1
        symbols = [np.array([numbers[symbol] for symbol in text]) for text in batch]
        texts = Texts(
            [one for own in symbols for one in (own, *(np.append(own, k) for k in range(size - 1)))],
            self.labels,
        )
        effort, usual = max(self.effort or 1.0, 1.0), self.usual_bits(batch[0])
        longest = self.max_bits or min(usual + int(math.log2(effort)), LONGEST)
        slowest, sums = self.max_bits or longest - _SLOW_LAG, Sums(texts, _ALLOWANCE * effort)
        with np.errstate(all="ignore"):
            for bits in range(1, longest + 1):
                sums.add_length(bits, with_slow=bits <= slowest)
        for place, text in enumerate(batch):
            own, least = np.arange(place * size, (place + 1) * size), sums.least[place * size]
            shortest, data = sums.shortest[own[0]] or ANYTHING(), observed(symbols[place], self.labels)
            # No longer program can beat a description that is within the usual length.
            for entry in self._searched(symbols[place]) if least > usual and not self.max_bits else ():
                is_new = entry.length > (slowest if Kind.of(emptied(entry.program)) is Kind.SLOW else longest)
                if is_new and -entry.length - entry.low > sums.logs[own[0]] - NEGLIGIBLE_BITS:
                    with np.errstate(all="ignore"):
                        sums.add_program(entry.program, own)
            shortest = sums.shortest[own[0]] or shortest
            scored, logs = score(Program.named(shortest, data), data), sums.logs[own]
            shares = np.exp2(logs[1:] - logs[1:].max())
            yield Complexity(
                text,
                self.labels,
                scored.program,
                scored.total_bits
                or scored.program_bits + math.ceil(sums.least[own[0]] - scored.program_bits),
                round(float(-logs[0]), 6),
                float(1 - sums.settled[own[0]]),
                dict(zip(self.labels, (shares / shares.sum()).tolist(), strict=True)),
                round(all_orders_bits(text, alphabet=size - 1), 6),
                longest,
            )

    def _searched(self, symbols: Integers) -> list[Entry]:
        """Every program that ranked after some round, the best first. More effort only adds rounds."""
        problem, found = Problem(observed(symbols, self.labels), families=True), dict[str, Entry]()
        budget = Budget(1.0, settles_from=0.0) if self.effort is None else Budget(self.effort)

        def note(standing: Standing) -> None:
            found.update({entry.codeword: entry for entry in standing.frontier.ranked})

        with Workers(problem, 1) as executor:
            executor.prepare(is_long=False)
            search(State.start(problem), budget, executor, note)
        return sorted(found.values(), key=lambda entry: entry.length + entry.high)
