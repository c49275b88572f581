"""All that a program may know when it gives the law of one observation."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from flint import fmpq

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Places
from shortlaw.language.memory import Plan, lowered
from shortlaw.language.primitives import LEARNED, MIX
from shortlaw.language.terms import Term
from shortlaw.machine.exact.laws import Branch, Law, is_unfolded, unfolded
from shortlaw.machine.exact.learners import Occurrence, Pupil
from shortlaw.machine.exact.reals import ZERO, Arithmetic, Number, rational
from shortlaw.machine.exact.steps import Invalid, Unavailable


def numbered(program: Term) -> Term:
    """Ready to run: lowered, and with a number on each learned family, since each learns for itself."""
    numbers = count()

    def visit(term: Term) -> Term:
        value = next(numbers) if term.primitive in LEARNED else term.value
        return Term(term.primitive, tuple(map(visit, term.args)), value)

    return lowered(visit(program))[0]


def input_reader(inputs: Sequence[Input]) -> Callable[[int, int], fmpq]:
    def read(row: int, place: int) -> fmpq:
        if (value := inputs[place].value(row)) is None:
            raise Unavailable
        return rational(value)

    return read


class Context:
    """It stands at one row, and gives out only what came before that row, and the row's inputs.

    To run a program down a sequence: evaluate `numbered(program)`, ask which learned families it `reached`,
    then `observe` the value, and so on.
    """

    def __init__(
        self,
        symbols: int | None = None,
        width: fmpq = ZERO,
        inputs: Sequence[Input] = (),
        ordered: bool = True,
        times: Places | None = None,
    ) -> None:
        """`symbols` is the number of labels, if any, `width` the resolution, and `times` as in `Rows`."""
        self._times: list[int] = [] if times is None else times.tolist()
        self.memories: dict[Plan, Any] = {}
        """The evaluator keeps them here."""
        self.symbols, self.width, self.ordered = symbols, width, ordered
        self.row = 0
        self.knew_too_little = False
        """Set whenever a program asks for more than the rows so far can tell."""
        self.read_input = self.read_recorded_input = input_reader(inputs)
        """The first may be replaced, to try other inputs in the present row."""
        self._history: list[fmpq] = []
        self._occurrences: dict[int, Occurrence] = defaultdict(Occurrence)
        self._pupils: dict[Law, Occurrence] = {}

    @staticmethod
    def of(data: Observations) -> "Context":
        """At the first row, with nothing observed."""
        symbols = len(data.labels) if data.labels else None
        return Context(symbols, rational(data.resolution), data.inputs, data.ordered, data.times)

    @property
    def alphabet(self) -> int:
        """Numbers count as the two symbols 0 and 1, so that no alphabet gives away their range."""
        return self.symbols or 2

    def recall(self, history: list[fmpq]) -> None:
        """Takes all observations at once, so that `row` can be set freely. Nothing is learned from them."""
        self._history, self.memories = history, {}

    def position(self, row: int) -> int:
        """From 0, and with the gaps counted. Rows beyond the known times follow on without a gap."""
        times = self._times
        return times[row] if row < len(times) else row + (times[-1] + 1 - len(times) if times else 0)

    def observation(self) -> fmpq:
        """That of the present row, which no program may read."""
        return self._history[self.row]

    def past(self, lag: int) -> fmpq:
        assert lag >= 1
        wanted, earlier = self.position(self.row) - lag, self.row - lag
        if self._times and (earlier < 0 or self.position(earlier) != wanted):
            earlier = bisect_left(range(self.row), wanted, key=self.position)
        if wanted < 0 or self.position(earlier) != wanted:
            self.knew_too_little = True
            raise Unavailable
        return self._history[earlier]

    def at(self, position: int) -> fmpq:
        if position > self.position(self.row):
            raise Unavailable
        return self.past(self.position(self.row) + 1 - position)

    def recalled(self, read: "Callable[[Context], Number | None]") -> Number:
        """`read` gives a number from the memory that it keeps for a context."""
        if (number := read(self)) is None:
            self.knew_too_little = True
            raise Unavailable
        return number

    def learned(self, term: Term, numbers: Sequence[Number], arithmetic: Arithmetic) -> Law | None:
        """What an occurrence of a learned family expects of this row, if it has seen enough."""
        order = int(numbers[-1].p) if numbers and isinstance(numbers[-1], fmpq) else 0
        if order and not self.ordered:
            raise Invalid("independent observations have no contexts")
        if order > self.row:
            self.knew_too_little = True
            raise Unavailable
        pupil = Pupil(term.primitive, order, self.alphabet, self.width)
        law = self._occurrences[term.value].law(pupil, numbers, self._history, self.row, arithmetic)
        self.knew_too_little |= law is None
        return law

    def credit(self, law: Law, term: Term) -> Law:
        """Notes that the law stands for this occurrence of a learned family."""
        self._pupils[law] = self._occurrences[term.value]
        return law

    def reached(self, root: Law | Branch) -> list[Occurrence] | None:
        """The learned families that are part of this row's law. None while some of it is not unfolded."""
        if not self._pupils:
            return [] if is_unfolded(root) else None
        found: dict[int, Occurrence] = {}
        seen, waiting, is_whole = set(), [(root, False)], True
        while waiting:
            part, is_wrapped = waiting.pop()
            if (law := unfolded(part)) is None:
                is_whole = False
            elif law in self._pupils:
                if is_wrapped:
                    raise Invalid("a learned family may be chosen by `if` or blended by `mix`, and no more")
                found[id(self._pupils[law])] = self._pupils[law]
            elif (law, is_wrapped) not in seen:
                seen.add((law, is_wrapped))
                waiting += [(inner, is_wrapped or law.primitive is not MIX) for inner in law.parts]
        return list(found.values()) if is_whole else None

    def teach(self, reached: Sequence[Occurrence]) -> None:
        """From the next row on, these learned families know this row's observation."""
        for occurrence in reached:
            occurrence.lessons.append(self.row)
        self._pupils.clear()

    def rewind(self, row: int) -> None:
        """Forgets the observations from this row on. No learned family may have been taught those."""
        del self._history[row:]
        self.row = row

    def observe(self, value: fmpq, reached: Sequence[Occurrence] = ()) -> None:
        """Moves on to the next row."""
        self.teach(reached)
        self._history.append(value)
        self.row += 1
