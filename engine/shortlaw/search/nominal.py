"""Which programs are laws over labels. Only those compete to explain labels, or yes and no.

A label's number is only its name. So a law may choose among the labels but not measure along them, and it
must still do so at inputs beyond those that the data happens to hold.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.formulas import values_of
from shortlaw.fit.models import applied, inlined
from shortlaw.fit.rows import RowSample
from shortlaw.language.names import OWN, column_read
from shortlaw.language.primitives import (
    ANYTHING,
    AT,
    BY_LAW,
    CATEGORICAL,
    CONTROL,
    CTW,
    DIGIT,
    DIRICHLET,
    EXACTLY,
    HIDDEN,
    IF,
    INPUT,
    KT,
    LOOPS,
    MIX,
    NAME,
    SOFTMAX,
    STATE,
    by_meaning,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays

NOMINAL_LAWS = frozenset(
    (
        lookup("bernoulli"),
        BY_LAW,
        CATEGORICAL,
        SOFTMAX,
        EXACTLY,
        DIGIT,
        ANYTHING,
        MIX,
        HIDDEN,
        KT,
        CTW,
        DIRICHLET,
        NAME[Type.LAW],
        *CONTROL,
    )
)
_REACHES = np.array([0.5, 2.0, 10.0])
"""How far beyond each end of an input's range a law is tried, in widths of that range."""
_PROBED_ROWS = 16
"""So many rows give the other inputs meanwhile."""
_CYCLE_ROWS = 2048
"""So many show whether the data takes a periodic function round."""
_ROUNDING = 1e-9


def is_over_labels(program: Term, arrays: RowArrays, labels: int) -> bool:
    nodes = list(program.walk())
    if any(node.type is Type.LAW and node.primitive not in NOMINAL_LAWS for node in nodes):
        return False
    read = sorted({node.value for node in nodes if node.primitive is INPUT})
    is_opaque = (one.primitive in (AT, STATE, *LOOPS) or one.primitive.spelling == "define" for one in nodes)
    if not read or any(is_opaque):
        return True
    program = inlined(_with_tests(program, arrays))
    with np.errstate(all="ignore"):
        seen = RowSample.at(arrays, _spread(len(arrays), _CYCLE_ROWS))
        if any(np.ptp(values) < period for values, period in _cycles(program, seen, labels)):
            return False
        beyond = (_beyond(arrays, place) for place in read if len(arrays.rows.inputs[place].values) > 2)
        return all(_is_in_range(program, rows, np.ones(len(rows.chosen), bool), labels) for rows in beyond)


def _with_tests(term: Term, arrays: RowArrays) -> Term:
    """A `by` that has a law for each value of an input is no cycle."""
    term = term._replace(args=tuple(_with_tests(arg, arrays) for arg in term.args))
    if term.primitive is not BY_LAW or (place := column_read(term.args[0])) is None or place == OWN:
        return term
    return by_meaning(term, set(arrays.rows.inputs[place].values) <= set(range(len(term.args) - 1)))


def _spread(size: int, most: int) -> Integers:
    return np.unique(np.linspace(0, size - 1, min(size, most)).astype(np.int64))


def _beyond(arrays: RowArrays, place: int) -> RowSample:
    """An input that has one sign keeps it. Labels have no range to leave."""
    column = arrays.inputs[:, place][np.isfinite(arrays.inputs[:, place])]
    low, high = column.min(), column.max()
    below, above = low - _REACHES * (high - low), high + _REACHES * (high - low)
    below = np.maximum(below, low / (1 + _REACHES)) if low >= 0 else below
    above = np.minimum(above, high / (1 + _REACHES)) if high <= 0 else above
    values = np.r_[below, above]
    values = np.rint(values) if (column % 1 == 0).all() else values
    values = np.where(values == 0, np.repeat([low, high], len(_REACHES)), values)
    chosen = _spread(len(arrays), _PROBED_ROWS)
    rows = RowSample.at(arrays, np.repeat(chosen, len(values)))
    if arrays.rows.inputs[place].labels is None:
        rows.input(place)[:] = np.tile(values, len(chosen))
    return rows


def _cycles(program: Term, rows: RowSample, labels: int) -> Iterator[tuple[Floats, float]]:
    """What each periodic function of the inputs is applied to, and its period.

    One that the data never takes round is a threshold or a slope there, and would wrap round further on.
    """
    for node in dict.fromkeys(program.walk()):
        name = node.primitive.name
        is_periodic = name in ("digit", "modulo", "sin", "cos")
        if is_periodic and any(x.primitive is INPUT for x in node.args[0].walk()):
            values = values_of(node.args[0], rows)
            period = np.abs(values_of(node.args[1], rows)).min() if name == "modulo" else 2 * math.pi
            yield (np.floor(values), labels) if name == "digit" else (values, period)


def _is_in_range(law: Term, rows: RowSample, is_reached: NDArray[np.bool_], labels: int) -> bool:
    """Whether each argument is valid in the rows that reach it, and each atom a label."""
    if law.primitive.spelling in IF:
        holds = applied(law, [*(values_of(arg, rows) for arg in law.args[:2]), True, False])
        sides = zip(law.args[2:], (holds, ~holds), strict=True)
        return all(_is_in_range(side, rows, is_reached & own, labels) for side, own in sides)
    for argument, arg in zip(law.primitive.arguments_for(len(law.args)), law.args, strict=True):
        if arg.type is Type.LAW:
            is_valid = _is_in_range(arg, rows, is_reached, labels)
        else:
            x = values_of(arg, rows)
            low, high = (0, labels - 1) if law.primitive is EXACTLY else (argument.low, argument.high)
            fits = (low - _ROUNDING <= x) & (x <= high + _ROUNDING)
            if argument.whole or law.primitive is EXACTLY:
                fits &= np.abs(x - np.rint(x)) <= _ROUNDING
            is_valid = bool(fits[is_reached].all())
        if not is_valid:
            return False
    return True
