"""Inputs with missing values. Moves see them filled in, and what they propose then says so."""

import math

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input
from shortlaw.fit.models import rewritten, value_of
from shortlaw.fit.rows import RowSample
from shortlaw.language.codec import length
from shortlaw.language.needs import unguarded_inputs
from shortlaw.language.primitives import GUARDS, INPUT, OTHERWISE, PAST, input_at, literal
from shortlaw.language.slots import OPERAND
from shortlaw.language.terms import Term


def filled_input(place: int, given: Input) -> Term:
    return OTHERWISE(input_at(place), literal(given.stand_in)) if given.has_missing else input_at(place)


def guarded(term: Term, data: Observations) -> Term:
    """Each input that may be missing gets its stand-in."""

    def change(part: Term) -> Term | None:
        if part.primitive is INPUT:
            return filled_input(part.value, data.inputs[part.value])
        return part if part.primitive in GUARDS else None

    return rewritten(term, change) if data.has_missing_inputs else term


def unguarded(term: Term) -> Term:
    """It leaves to `anything` the rows that lack an input, which is shorter if they are few."""
    return rewritten(term, lambda part: part.args[0] if is_filled_input(part) else None)


def guarded_where_it_pays(term: Term, rows: RowSample) -> Term:
    """A stand-in is taken to save half of what `anything` spends on the rows that lack its input."""
    if not rows.arrays.data.has_missing_inputs:
        return term

    def change(part: Term) -> Term | None:
        if not is_filled_input(part):
            return None
        saved = lacks_input(part.args[0], rows) @ (rows.counts * rows.last_resort_nats) / math.log(2) / 2
        return part if saved > length(part, OPERAND) - length(part.args[0], OPERAND) else part.args[0]

    return rewritten(guarded(term, rows.arrays.data), change)


def is_filled_input(term: Term) -> bool:
    return term.primitive is OTHERWISE and term.args[0].primitive is INPUT and not term.args[1].args


def lacks_input(term: Term, rows: RowSample) -> NDArray[np.bool_]:
    """The rows that lack an input which the term reads with no guard."""
    places = [place for place in unguarded_inputs(term) if place < rows.arrays.inputs.shape[1]]
    return np.asarray(np.isnan(rows.arrays.inputs[:, places][rows.chosen]).any(axis=1))


def reads_unknown(term: Term, rows: RowSample) -> NDArray[np.bool_]:
    """The rows in which it reads, with no guard, a missing input, a gap, or before the start."""
    found = lacks_input(term, rows)
    for lag in _unguarded_lags(term):
        found |= rows.arrays.rows.earlier(rows.chosen, lag) < 0
    return found


def _unguarded_lags(term: Term) -> set[int]:
    """A lag that is itself a formula counts as 1."""
    own = {int(min(max(value_of(term.args[0]) or 1, 1), 1e18))} if term.primitive is PAST else set()
    return own.union(*map(_unguarded_lags, term.args[term.primitive in GUARDS :]))
