"""The first rows of a sequence, where a program would read before the start.

A score leaves those rows to `anything`, whose draws the program might never give. A sample takes them from
the program's own law instead, after a burn-in: a hidden run of the chain that serves as their past.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from shortlaw.errors import ProgramError
from shortlaw.language.primitives import CATEGORICAL, SOME, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context
from shortlaw.machine.exact.freezing import Freezer
from shortlaw.machine.exact.laws import Law
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, Arithmetic, Number, as_fraction, rational
from shortlaw.machine.exact.steps import Unavailable
from shortlaw.machine.sampling.stocks import Stocks

_LONGEST_LAG = 64
"""The burn-in reads no further back, so that its time does not grow with the lag."""
_FEWEST_LAGS, _MOST_LAGS, _ROWS_ALLOWED = 32, 64, 1024
"""It lasts for so many times the lag, but may always take so many rows."""
_EXPLOSION = 1000
"""Growth by this factor ends it, since numbers get ever slower to work with."""
_STANDARD_MEMBERS = {
    SOME[name]: Law(lookup(name), numbers)
    for name, numbers in {"normal": (ZERO, ONE), "poisson": (ONE,), "exponential": (ONE,)}.items()
}


class FirstRows:
    """Draws the rows for which a context knows too little."""

    def __init__(self, program: Term, lag: int | None, context: Context, stocks: Stocks) -> None:
        """The program is numbered, and `past` reads back as far as `lag`."""
        self._context, self._stocks = context, stocks
        self._supplied = _Supplied(context)
        self._freezer = Freezer(program, self._supplied)
        self._lag = _LONGEST_LAG if lag is None else min(lag, _LONGEST_LAG)

    def draw(self) -> str:
        supplied = self._supplied
        supplied.row = self._context.row
        if self._lag and not supplied.hidden:
            supplied.is_burning_in = True
            supplied.hidden, supplied.is_burning_in = self._hidden_past(), False
        return self._stocks.of(self._freezer.law()).take()

    def _hidden_past(self) -> list[fmpq]:
        """`t` and the inputs stand still meanwhile. A chain that grows or fails starts from the guess."""
        for guess in self._guesses():
            values = self._supplied.hidden = list(guess)
            try:
                self._burn_in(values)
            except ProgramError as error:
                if len(values) >= 2 * self._lag:
                    return guess
                fault = error
            else:
                return guess if _growth_exceeds(values, 1) else values[len(values) // 2 :]
        raise ProgramError(f"{fault} If other first values would do, give them with --start.")

    def _guesses(self) -> list[list[fmpq]]:
        symbols = [fmpq(int(s)) for s in self._stocks.rng.integers(self._context.alphabet, size=self._lag)]
        if self._context.symbols is None:
            symbols[-1] = ONE  # Many a recurrence never leaves 0.
        return [symbols, [ONE] * self._lag, [HALF] * self._lag]

    def _burn_in(self, values: list[fmpq]) -> None:
        guessed, most = set(values), max(_MOST_LAGS * self._lag, _ROWS_ALLOWED)
        rows = _FEWEST_LAGS * self._lag
        while len(values) < most:
            while len(values) < min(rows, most):
                stock = self._stocks.under(("hidden", *values[-self._lag :]), self._freezer.law)
                values.append(rational(Fraction(stock.take())))
            has_left_guess = guessed.isdisjoint(values[-self._lag :])
            if _growth_exceeds(values, _EXPLOSION) or (has_left_guess and _is_steady(values)):
                return
            rows *= 2


def _growth_exceeds(values: list[fmpq], factor: int) -> bool:
    """Over the last quarter."""
    return bool(abs(values[-1]) > factor * max(map(abs, values[: 3 * len(values) // 4])))


def _is_steady(values: list[fmpq]) -> bool:
    """Whether the last two quarters agree: in level to a standard deviation, and in spread to a half."""
    offsets = [value - values[-1] for value in values[len(values) // 2 :]]
    unit = max(map(abs, offsets)) or ONE
    quarters = np.array_split([float(as_fraction(offset / unit)) for offset in offsets], 2)
    narrow, wide = sorted(quarter.std() for quarter in quarters)
    return bool(abs(quarters[0].mean() - quarters[1].mean()) <= narrow and wide <= 1.5 * narrow)


class _Supplied(Context):
    """A context with a hidden past before its own, and a plain member in place of each learned family."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.symbols, context.width)
        self._context, self.read_input = context, context.read_input
        self.hidden: list[fmpq] = []
        self.is_burning_in = False

    def past(self, lag: int) -> fmpq:
        if self.is_burning_in:
            return self.hidden[-min(lag, _LONGEST_LAG)]
        try:
            return self._context.past(lag)
        except Unavailable:
            return self.hidden[(self.row - lag) % len(self.hidden)]

    def position(self, row: int) -> int:
        return self._context.position(row)

    def recalled(self, read: Callable[[Context], Number | None]) -> Number:
        """A level starts at 0."""
        return read(self._context) or ZERO

    def learned(self, term: Term, numbers: Sequence[Number], arithmetic: Arithmetic) -> Law:
        return _STANDARD_MEMBERS.get(term.primitive) or Law(CATEGORICAL, (ONE,) * self.alphabet)

    def credit(self, law: Law, term: Term) -> Law:
        return law
