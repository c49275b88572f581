"""The learned families, one observation at a time: each gives its posterior predictive law."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from flint import arb, fmpq

from shortlaw.language.primitives import CATEGORICAL, CTW, DIRICHLET, KT, SHIFT, SOME, lookup
from shortlaw.language.terms import Primitive
from shortlaw.machine.exact.laws import Law
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, Arithmetic, Number, opaque

History = Sequence[fmpq]


class Pupil(NamedTuple):
    """What decides which statistics a learned family keeps."""

    primitive: Primitive
    order: int
    alphabet: int
    width: fmpq

    def symbol(self, value: fmpq) -> int | None:
        return int(value.p) if value.q == 1 and 0 <= value < self.alphabet else None

    def context(self, history: History, row: int) -> tuple[int, ...]:
        """The latest symbol comes first. A value that is no symbol reads as symbol 0."""
        return tuple(self.symbol(history[row - lag]) or 0 for lag in range(1, self.order + 1))


class _Learner(Protocol):
    def learn(self, history: History, row: int) -> None: ...

    def law(
        self, numbers: Sequence[Number], history: History, row: int, arithmetic: Arithmetic
    ) -> Law | None:
        """None while it has seen too little to expect anything."""


@dataclass(eq=False)
class Occurrence:
    """One learned family in a program's text. Its order may change from row to row."""

    lessons: list[int] = field(default_factory=list)
    """The rows that reached it."""
    _learners: dict[int, tuple[_Learner, int]] = field(default_factory=dict)
    """By order, each with the number of lessons that it has taken."""

    def law(
        self, pupil: Pupil, numbers: Sequence[Number], history: History, row: int, arithmetic: Arithmetic
    ) -> Law | None:
        learner, taken = self._learners.get(pupil.order) or (_LEARNERS[pupil.primitive](pupil), 0)
        each = 4 + pupil.order * (arithmetic.meter.ball_cost if pupil.primitive is CTW else 1)
        arithmetic.meter.spend(each * (len(self.lessons) - taken + pupil.alphabet))
        for lesson in self.lessons[taken:]:
            if lesson >= pupil.order:
                learner.learn(history, lesson)
        self._learners[pupil.order] = learner, len(self.lessons)
        return learner.law(numbers, history, row, arithmetic)


class _Dirichlet:
    def __init__(self, pupil: Pupil) -> None:
        self.pupil = pupil
        self.counts: Counter[tuple[tuple[int, ...], int | None]] = Counter()

    def learn(self, history: History, row: int) -> None:
        self.counts[self.pupil.context(history, row), self.pupil.symbol(history[row])] += 1

    def law(self, numbers: Sequence[Number], history: History, row: int, arithmetic: Arithmetic) -> Law:
        context, prior = self.pupil.context(history, row), numbers[0] if len(numbers) > 1 else HALF
        counts = (self.counts[context, symbol] for symbol in range(self.pupil.alphabet))
        return Law(CATEGORICAL, tuple(arithmetic.add(prior, fmpq(count)) for count in counts))


@dataclass(slots=True)
class _Node:
    counts: Counter[int] = field(default_factory=Counter)
    total: int = 0
    odds: arb = field(default_factory=lambda: arb(1))
    """The posterior odds that this context is a leaf."""
    children: dict[int, "_Node"] = field(default_factory=dict)


class _Weighting:
    """Context-tree weighting. A context's prediction blends its own with that of the next longer one."""

    def __init__(self, pupil: Pupil) -> None:
        self.pupil, self.root = pupil, _Node()

    def _path(self, history: History, row: int) -> list[_Node]:
        """The longest context comes first."""
        path = [self.root]
        for symbol in self.pupil.context(history, row):
            if symbol not in path[-1].children:
                path[-1].children[symbol] = _Node()
            path.append(path[-1].children[symbol])
        return path[::-1]

    def _chance(self, path: list[_Node], symbol: int, learns: bool = False) -> arb:
        longer = None
        for node in path:
            own = arb(2 * node.counts[symbol] + 1) / (2 * node.total + self.pupil.alphabet)
            blend = own if longer is None else own + (longer - own) / (1 + node.odds)
            if learns:
                node.odds *= 1 if longer is None else own / longer
                node.counts[symbol] += 1
                node.total += 1
            longer = blend
        return blend

    def learn(self, history: History, row: int) -> None:
        if (symbol := self.pupil.symbol(history[row])) is not None:
            self._chance(self._path(history, row), symbol, learns=True)

    def law(self, numbers: Sequence[Number], history: History, row: int, arithmetic: Arithmetic) -> Law:
        path = self._path(history, row)
        return Law(CATEGORICAL, tuple(opaque(self._chance(path, s)) for s in range(self.pupil.alphabet)))


class _Conjugate:
    """The priors have no scale, so the first observation, or two for a normal, is left to `anything`."""

    def __init__(self, pupil: Pupil) -> None:
        self.pupil = pupil
        self.n, self.total, self.squares = 0, ZERO, ZERO

    def learn(self, history: History, row: int) -> None:
        value, family = history[row], self.pupil.primitive
        if family is not SOME["normal"] and (value < 0 or (family is SOME["poisson"] and value.q != 1)):
            return
        if family is SOME["exponential"] and value == 0:
            value = self.pupil.width / 4  # Only the upper half of that cell can hold a wait.
        self.n, self.total, self.squares = self.n + 1, self.total + value, self.squares + value * value

    def law(
        self, numbers: Sequence[Number], history: History, row: int, arithmetic: Arithmetic
    ) -> Law | None:
        n, total, family = fmpq(self.n), self.total, self.pupil.primitive
        if family is SOME["poisson"] and n:
            return Law(lookup("negbinomial"), (total + HALF, n / (n + 1)))
        if family is SOME["exponential"] and total:
            return Law(SHIFT, (-total,), (Law(lookup("pareto"), (n, total)),))
        if family is SOME["normal"] and n > 1:
            # The variance of one cell keeps the scale positive when all values are tied.
            spread = self.squares - total * total / n + self.pupil.width**2 / 12
            if spread:
                scale = arithmetic.power(spread / (n - 1) * (ONE + 1 / n), HALF)
                return Law(lookup("student"), (n - 1, total / n, scale))
        return None


_LEARNERS: dict[Primitive, type[_Dirichlet | _Weighting | _Conjugate]] = {
    KT: _Dirichlet,
    DIRICHLET: _Dirichlet,
    CTW: _Weighting,
    **dict.fromkeys(SOME.values(), _Conjugate),
}
