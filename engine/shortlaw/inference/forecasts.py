"""The law of each coming observation under a weighted sum of models, from paths drawn under each."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import relabelled_inputs
from shortlaw.data.rows import Input, Rows
from shortlaw.errors import ProgramError
from shortlaw.fit.memory import written_out
from shortlaw.fit.models import rewritten
from shortlaw.fit.rows import RowSample
from shortlaw.inference.paths import Paths, has_float_paths
from shortlaw.inference.predictive import Member
from shortlaw.language.needs import is_certain, remembers
from shortlaw.language.primitives import input_at, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import input_reader, numbered
from shortlaw.machine.exact.freezing import Freezer, context_after
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.row_arrays import RowArrays, input_balls
from shortlaw.machine.grouping import rows_of
from shortlaw.machine.sampling.stocks import Stocks

_PATHS, _FEWEST_PATHS = 20_000, 20
"""The members share the first by weight. In floats, each gets at least the second."""
_MOST_DRAWN = 2e7
"""Paths times steps."""
_EXACT_PATHS, _EXACT_ROWS = 1000, 6000
"""The exact machine draws at most so many paths, and runs about so many rows."""
_EXACT_STEPS, _STEPS_A_DRAW = 10**8, 300
"""The work of one member on the exact machine, a minute or two; and what each draw adds to its law's."""
_PAIRS = 64
"""Of draws for the constants. Each member gets one at least, as an error in a trend grows with every step."""
_WORTH_EXACT_PATHS = 0.1
"""Beside a leader that floats can follow, a lighter member that needs the exact machine is left out."""
_TRIAL_STEPS, _TRIAL_PATHS, _TRIAL_PAIRS = 18, 400, 3
"""Of the short forecast that shows how far a member's paths reach, all but the furthest twentieth."""
_RUNAWAY = 4
"""A member runs away if its paths reach so many times as far as those of the median member."""
_LARGEST_FLOAT = 1e100
"""Beyond it, or below its reciprocal, a variance would leave the range of floats."""


class Outlook(NamedTuple):
    """The law of one coming observation."""

    cells: NDArray[Any]
    """Ascending. They are Python's integers where floats would lose a digit."""
    weights: Floats

    def quantile(self, share: float) -> int:
        return int(self.cells[min(int(self.weights.cumsum().searchsorted(share)), len(self.cells) - 1)])


def coming_inputs(data: Observations, horizon: int) -> tuple[Input, ...]:
    """A row for each coming position. What the data does not hold is missing."""
    rows = rows_of(data)
    if rows.future is None:
        return tuple(replace(one, places=np.full(horizon, len(one.values))) for one in data.inputs)
    labels = {place: one.labels for place, one in enumerate(data.inputs) if one.labels}
    steps, found = rows.future.times - rows.span, []
    for given in relabelled_inputs(rows.future.inputs, labels):
        places = np.full(horizon, len(given.values))
        places[steps[steps < horizon]] = given.places[steps < horizon]
        found.append(replace(given, places=places))
    return tuple(found)


def _suits_floats(data: Observations) -> bool:
    largest = max(-data.cells[0], data.cells[-1], 1) * data.resolution
    return largest < _LARGEST_FLOAT and data.resolution > 1 / _LARGEST_FLOAT


def _float_rows(data: Observations) -> RowSample | None:
    return RowSample.every(RowArrays.of(data, Cells.of(data))) if _suits_floats(data) else None


def settled_memory(data: Observations) -> Callable[[Term], Term]:
    """Gives a program the numbers that it recalls in the row after the last, where floats can follow it."""

    @cache
    def arrays() -> RowArrays:
        """The last row comes twice. What a program recalls in a row does not depend on that row."""
        rows = rows_of(data)
        again = np.append(np.arange(len(rows.places)), -1)
        longer = Rows(
            rows.places[again],
            censored=None if rows.censored is None else rows.censored[again],
            inputs=tuple(replace(one, places=one.places[again]) for one in rows.inputs),
            times=None if rows.times is None else np.append(rows.times, rows.span),
        )
        return RowArrays.of(replace(data, rows=longer), Cells.of(data))

    def settled(program: Term) -> Term:
        if not (data.ordered and remembers(program) and has_float_paths(program) and _suits_floats(data)):
            return program
        law, rows = written_out(program, arrays())
        recalled = dict(list(enumerate(rows.inputs[-1].tolist()))[len(data.inputs) :])
        if not all(map(math.isfinite, recalled.values())):
            return program
        return rewritten(law, {input_at(place): literal(Fraction(x)) for place, x in recalled.items()}.get)

    return settled


def without_runaways(members: list[Member], data: Observations) -> list[Member]:
    """A law that predicts one step well may still feed on its own noise, and swamp every later interval."""
    if len(members) < 2 or (rows := _float_rows(data)) is None:
        return members
    rng, horizon = np.random.default_rng(0), min(len(rows.x) // 3, _TRIAL_STEPS)

    def reach(member: Member) -> float:
        paths = Paths(member.model(), member.draws(_TRIAL_PAIRS), rows, _TRIAL_PATHS, horizon, rng)
        drawn = [paths.step(rows.arrays.inputs[-1]) for _ in range(horizon)][-1]
        gaps = np.sort(np.nan_to_num(np.abs(drawn - rows.x[-1]), nan=math.inf))
        return float(gaps[int(0.95 * len(gaps))]) + rows.width

    reaches = {one: reach(one) for one in members if has_float_paths(one.shape)}
    ranked = sorted(reaches, key=reaches.__getitem__)
    if not (sums := np.cumsum([0.0, *(one.weight for one in ranked)]))[-1] > 0.5:
        return members
    usual = reaches[ranked[int(sums.searchsorted(sums[-1] / 2)) - 1]]
    kept = [one for one in members if reaches.get(one, 0) <= _RUNAWAY * usual]
    return [replace(one, weight=one.weight / sum(other.weight for other in kept)) for one in kept]


def outlooks(
    members: Sequence[Member], data: Observations, horizon: int, seed: int
) -> Iterator[Outlook | None]:
    """None for a step that no member can reach. The heaviest member comes first."""
    rng, inputs = np.random.default_rng(seed), coming_inputs(data, horizon)
    rows = _float_rows(data)
    if rows is not None and has_float_paths(members[0].shape):
        members = [one for one in members if one.weight > _WORTH_EXACT_PATHS or has_float_paths(one.shape)]
    total, streams = sum(member.weight for member in members), []
    for member in members:
        share = member.weight / total
        if rows is not None and has_float_paths(member.shape):
            size = max(round(share * min(_PATHS, _MOST_DRAWN / horizon)), _FEWEST_PATHS)
            streams.append(_in_floats(member, rows, inputs, size, horizon, rng))
        else:
            streams.append(_exactly(member.program(), data, inputs, share, horizon, rng))
    for step in zip(*streams, strict=True):
        drawn = [
            (member.weight / size, cells)
            for member, (cells, size) in zip(members, step, strict=True)
            if len(cells)
        ]
        if not drawn:
            yield None
            continue
        cells, places = np.unique(np.concatenate([cells for _, cells in drawn]), return_inverse=True)
        weights = np.bincount(places, np.concatenate([np.full(len(own), weight) for weight, own in drawn]))
        yield Outlook(cells, weights / weights.sum())


def _in_floats(
    member: Member,
    rows: RowSample,
    inputs: Sequence[Input],
    size: int,
    horizon: int,
    rng: np.random.Generator,
) -> Iterator[tuple[NDArray[Any], int]]:
    """For each step, the cells of the paths that are still in range, and the number of all paths."""
    draws = member.draws(math.ceil(_PAIRS * member.weight))
    with np.errstate(all="ignore"):
        paths = Paths(member.model(), draws, rows, size, horizon, rng)
    for values in input_balls(inputs, horizon)[0]:
        with np.errstate(all="ignore"):
            cells = np.rint(paths.step(values) / rows.width)
        is_kept = (cells >= 0) & (cells < rows.symbols) if rows.symbols else np.abs(cells) < math.inf
        yield cells[is_kept], size


def _exactly(
    program: Term,
    data: Observations,
    inputs: Sequence[Input],
    share: float,
    horizon: int,
    rng: np.random.Generator,
) -> Iterator[tuple[NDArray[Any], int]]:
    """Learned families go on with what the data has taught them."""
    term, start = numbered(program), len(rows_of(data).places)
    context = context_after(term, data)
    recorded, coming = context.read_input, input_reader(inputs)
    context.read_input = context.read_recorded_input = lambda row, place: (
        recorded(row, place) if row < start else coming(row - start, place)
    )
    fewest = math.ceil(_FEWEST_PATHS * math.sqrt(share))
    most = round(share * min(_EXACT_PATHS, _EXACT_ROWS / (horizon + start * remembers(program) / 4)))
    fewest, most = (1, 1) if is_certain(program) else (fewest, most)
    freezer, stocks = Freezer(term, context), Stocks(rng, data.resolution, len(data.labels or ()) or None)
    steps: list[list[int]] = [[] for _ in range(horizon)]
    size = 0
    while size < fewest or (size < most and freezer.spent < _EXACT_STEPS):
        # Each path has the same allowance, so that no interval rests on a few. It may read the data again.
        size, stop = size + 1, freezer.spent + _EXACT_STEPS // fewest + _STEPS_A_DRAW * start
        context.rewind(start)
        with suppress(ProgramError):  # This path has come to where the program is invalid, or takes too long.
            for cells in steps:
                value = Fraction(stocks.of(freezer.law(stop - freezer.spent)).take())
                cells.append(round(value / data.resolution))
                context.observe(rational(value))
                stop -= _STEPS_A_DRAW
    return ((np.array(cells, object), size) for cells in steps)
