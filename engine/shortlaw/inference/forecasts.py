"""The law of each coming observation under a weighted sum of models, from paths drawn under each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.data.relabelling import relabelled_inputs
from shortlaw.data.rows import Input
from shortlaw.errors import ProgramError
from shortlaw.fit.rows import RowSample
from shortlaw.inference.paths import Paths, has_float_paths
from shortlaw.inference.predictive import Member
from shortlaw.language.needs import remembers
from shortlaw.language.primitives import CONTROL, DIGIT, EXACTLY, NAME
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import input_reader, numbered
from shortlaw.machine.exact.freezing import Freezer, context_after
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.row_arrays import RowArrays, input_balls
from shortlaw.machine.grouping import rows_of
from shortlaw.machine.sampling.stocks import Stocks

_PATHS, _FEWEST_PATHS, _MOST_DRAWN = 20_000, 20, 2e7
_EXACT_PATHS, _EXACT_ROWS = 1000, 6000
"""The exact machine draws at most so many paths, and runs about so many rows."""
_PAIRS = 64
"""Of draws for the constants. Each member gets one at least, as an error in a trend grows with every step."""
_WORTH_EXACT_PATHS = 0.1
_TRIAL_STEPS, _TRIAL_PATHS, _TRIAL_PAIRS, _RUNAWAY = 18, 400, 3, 4
"""A member runs away if its paths reach so many times as far as those of the median member."""
_LARGEST_FLOAT = 1e100
_CERTAIN = frozenset((EXACTLY, DIGIT, NAME[Type.LAW], *CONTROL))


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


def is_certain(program: Term) -> bool:
    return all(node.primitive in _CERTAIN for node in program.walk() if node.type is Type.LAW)


def _float_rows(data: Observations) -> RowSample | None:
    is_small = max(-data.cells[0], data.cells[-1], 1) * data.resolution < _LARGEST_FLOAT
    is_coarse = data.resolution > 1 / _LARGEST_FLOAT
    return RowSample.every(RowArrays.of(data, Cells.of(data))) if is_small and is_coarse else None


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
    size = round(share * min(_EXACT_PATHS, _EXACT_ROWS / (horizon + start * remembers(program) / 4)))
    size = 1 if is_certain(program) else max(size, math.ceil(_FEWEST_PATHS * math.sqrt(share)))
    freezer, stocks = Freezer(term, context), Stocks(rng, data.resolution, len(data.labels or ()) or None)
    steps: list[list[int]] = [[] for _ in range(horizon)]
    for _ in range(size):
        context.rewind(start)
        try:
            for cells in steps:
                value = Fraction(stocks.of(freezer.law()).take())
                cells.append(round(value / data.resolution))
                context.observe(rational(value))
        except ProgramError:
            continue  # This path has come to where the program is invalid, or never ends.
    return ((np.array(cells, object), size) for cells in steps)
