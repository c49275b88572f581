"""Which observations make one program beat another."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.errors import ProgramError
from shortlaw.fit.memory import row_laws
from shortlaw.language.labels import over_labels
from shortlaw.language.needs import learns, varies
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import centres
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.frozen.law import Frozen
from shortlaw.machine.grouping import rows_of

_MOST_PARTS = 8
"""The stretches, or the labels, that are named."""
_MOST_LEARNED_ROWS = 10_000
"""Every saved run pays for this: about 0.2 ms a row for each program."""
_WORTH_A_CUT = 0.05
"""As a share of the range through which the running sum of the savings moves."""


class Saving(NamedTuple):
    where: str
    """A value, a range of values or a stretch of rows."""
    observations: int
    bits: float
    """What the winner saves on them. It is negative where the rival does better."""


def evidence(winner: Term, rival: Term, data: Observations, saved: float) -> tuple[Saving, ...]:
    """Shares out `saved`, the difference in data bits. Empty if floats cannot follow the two programs."""
    if not data.has_context and (learns(winner) or learns(rival)) and rows_of(data).repeats is not None:
        return ()  # A table of counts does not say what a family had learned by each observation.
    try:
        with np.errstate(all="ignore"):
            split = _by_row if data.has_context and (varies(winner) or varies(rival)) else _by_value
            parts = [
                Saving(where, int(n), round(float(bits), 3)) for where, n, bits in split(winner, rival, data)
            ]
    except ProgramError:
        return ()
    rest = saved - sum(part.bits for part in parts)
    if unseen := data.n - sum(part.observations for part in parts):
        parts, rest = [*parts, Saving("all later rows", unseen, round(rest, 3))], 0 * rest  # NaN stays NaN.
    return tuple(parts) if abs(rest) < 0.1 + 1e-3 * abs(saved) + 1e-12 * data.n else ()


def _by_row(winner: Term, rival: Term, data: Observations) -> Iterator[tuple[str, int, float]]:
    savings, weights = _row_savings(winner, rival, data)
    for start, end in _stretches(savings):
        one = f"row {end:,}, which holds {data.value_text(rows_of(data).places[start])}"
        where = one if end == start + 1 else f"rows {start + 1:,} to {end:,}"
        yield where, weights[start:end].sum(), savings[start:end].sum()


def _row_savings(winner: Term, rival: Term, data: Observations) -> tuple[Floats, Floats]:
    ours, theirs = (row_laws(one, data, most=_MOST_LEARNED_ROWS) for one in (winner, rival))
    size = min(ours.size, theirs.size)
    weights = ours.row_arrays.weights[:size]
    return weights * (theirs.bits()[:size] - ours.bits()[:size]), weights


def _by_value(winner: Term, rival: Term, data: Observations) -> Iterator[tuple[str, int, float]]:
    if varies(winner) or varies(rival):
        by_row, weights = _row_savings(winner, rival, data)
        places = rows_of(data).places[: len(weights)]
        savings, counts = (
            np.bincount(places, one, len(data.cells)).astype(float) for one in (by_row, weights)
        )
    else:
        savings, counts = _cell_bits(rival, data) - _cell_bits(winner, data), np.array(data.counts)
    if data.labels is None:
        for start, end in _stretches(savings):
            ends = dict.fromkeys([data.value_text(start), data.value_text(end - 1)])
            where = ("the value " if len(ends) == 1 else "values ") + " to ".join(ends)
            yield where, counts[start:end].sum(), savings[start:end].sum()
        return
    telling, others = np.split(np.argsort(-abs(savings), kind="stable"), [_MOST_PARTS])
    yield from ((f"the label {data.value_text(place)}", counts[place], savings[place]) for place in telling)
    if len(others):
        yield "all other labels", counts[others].sum(), savings[others].sum()


def _cell_bits(program: Term, data: Observations) -> Floats:
    """What a fixed law spends on all the observations in each cell."""
    law, middles = Frozen(over_labels(program, len(data.labels or ()))), centres(data)
    is_vast = max(-data.cells[0], data.cells[-1]) > 2**40
    values = np.array([cell * data.resolution for cell in data.cells], object) if is_vast else middles
    logs = law.log_cell(values, data.resolution)
    if data.censored is None:
        return np.asarray(-logs * np.array(data.counts, float) / math.log(2))
    tails = np.logaddexp(logs, law.log_tail(middles + float(data.resolution) * (0.5 - 1e-6), is_upper=True))
    censored = np.array(data.censored, float)
    seen = np.array(data.counts, float) - censored
    nats = np.where(seen > 0, seen * logs, 0) + np.where(censored > 0, censored * tails, 0)
    return np.asarray(-nats / math.log(2))


def _stretches(savings: Floats) -> Iterator[tuple[int, int]]:
    """Cuts where the running sum strays furthest from a straight line, which sets an outlier apart."""
    sums, cuts = np.r_[0, savings.cumsum()], [0, len(savings)]
    while len(cuts) <= _MOST_PARTS:
        strays = abs(sums - np.interp(np.arange(len(sums)), cuts, sums[cuts]))
        if not strays.max() > max(_WORTH_A_CUT * np.ptp(sums), 0.01):
            break
        cuts = sorted([*cuts, int(strays.argmax())])
    return pairwise(cuts)
