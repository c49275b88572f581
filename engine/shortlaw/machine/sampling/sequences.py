"""Draws from a program whose law changes from row to row. Each draw becomes the past of the next."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from shortlaw.data.decimals import decimal_text
from shortlaw.language.needs import input_count, learns, longest_lag, longest_read
from shortlaw.language.primitives import TIME
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import Context, numbered
from shortlaw.machine.exact.freezing import Freezer
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.sampling.starts import FirstRows
from shortlaw.machine.sampling.stocks import Stocks


def sequence(
    program: Term,
    context: Context,
    size: int,
    rng: np.random.Generator,
    resolution: Fraction | None,
    start: Sequence[Fraction] = (),
    only_symbols: bool = False,
) -> Iterator[str]:
    """The next values as text. The first ones are those of `start`, in place of draws."""
    freezer, lag = Freezer(numbered(program), context), longest_lag(program)
    is_markov = lag is not None and not (learns(program) or input_count(program) or TIME() in program.walk())
    stocks = Stocks(rng, resolution, context.symbols if only_symbols else None)
    first_rows = FirstRows(freezer.program, longest_read(program), context, stocks)
    recent: tuple[str, ...] = ()
    for row in range(size):
        context.knew_too_little = False
        # Until `recent` is full its length differs from row to row, so those laws are all worked out.
        stock = stocks.under(recent, freezer.law) if is_markov else stocks.of(freezer.law())
        if row < len(start):
            text = decimal_text(start[row])
        else:
            text = first_rows.draw() if context.knew_too_little else stock.take()
        context.observe(rational(Fraction(text)), freezer.reached)
        recent = (*recent, text)[-lag:] if is_markov and lag else ()
        yield text
