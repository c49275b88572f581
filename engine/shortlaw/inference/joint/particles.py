"""What a row's known cells say about its unknown ones, by sequential Monte Carlo.

The unknown cells are drawn down the chain, and weighed by the known cells that read them. Where that leaves
few draws any weight, it comes in by steps, with Metropolis moves between. All rows share their random
numbers, so equal rows get equal answers.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.inference.joint.conditionals import Conditional, JointLaw
from shortlaw.machine.fast.layout import Floats, Integers

_MOST_DRAWS, _FEWEST_DRAWS, _DRAWS_IN_ALL = 256, 16, 300_000
"""The rows with gaps share the last, but each gets a number between the first two."""
_DRAWS_A_CLASS = 12
"""A row with gaps gets at least so many for each hidden class."""
_MOST_LABELS = 2000
"""It also gets two for each label that a gap may hold, up to so many labels."""
_BLOCK = 4_000_000
"""Of numbers held at once."""
_MOST_STAGES, _MOVES_A_STAGE = 20, 3
"""Of tempering. After the last stage, the rest of the likelihood comes in at once."""
_STEPS = 2.0 ** -np.arange(14)
"""The shares of the remaining likelihood that one stage may bring in."""
_ENOUGH_AT_THE_END, _ENOUGH_AT_A_STEP = 1 / 10, 1 / 3
"""Effective draws, as a share of all."""
_GOLDEN = (math.sqrt(5) - 1) / 2


class Particles(NamedTuple):
    rows: Integers
    cells: Floats
    """By variable, row and draw."""
    weights: Floats
    """By row and draw. A row's add up to 1."""
    joint: Floats
    """By row and draw, the log mass of all its cells."""
    evidence: Floats
    """By row, the log mass of its known cells."""


def particles(law: JointLaw, cells: Floats, most: int = _MOST_DRAWS) -> Iterator[Particles]:
    """For all the rows, in blocks. A row that lacks only its class gets one draw for each."""
    is_unknown, hidden = np.isnan(cells), law.layout.hidden
    has_gaps = np.asarray(is_unknown[:hidden].any(axis=0))
    labels = np.array([min(one.symbols or 0, _MOST_LABELS) for one in law.scales])
    usual = max(
        min(_DRAWS_IN_ALL // max(int(has_gaps.sum()), 1), most), _FEWEST_DRAWS, _DRAWS_A_CLASS * law.classes
    )
    sizes = np.where(has_gaps, np.maximum(2 * (labels[:, None] * is_unknown).max(axis=0), usual), 1)
    sizes = -(-sizes // law.classes) * law.classes
    for size, is_gapped in dict.fromkeys(zip(sizes.tolist(), has_gaps.tolist(), strict=True)):
        rows = np.flatnonzero((sizes == size) & (has_gaps == is_gapped))
        for block in np.array_split(rows, min(1 + len(rows) * size * len(cells) // _BLOCK, len(rows))):
            with np.errstate(all="ignore"):
                found = _Sampler(law, cells[:, block], size).run(block, tempers=is_gapped)
            yield found


def _total(logs: Floats) -> Floats:
    top = logs.max(axis=-1, keepdims=True)
    return np.asarray(top[..., 0] + np.log(np.exp(logs - top).sum(axis=-1)))


def _effective_share(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights.mean(axis=-1) ** 2 / np.mean(weights**2, axis=-1))


class _Sampler:
    def __init__(self, law: JointLaw, cells: Floats, size: int) -> None:
        self._law, self._size, self._rng = law, size, np.random.default_rng(size)
        self._is_unknown = np.isnan(cells)
        self._cells = np.repeat(cells[:, :, None], size, axis=2)
        self._prior, self._likelihood, self._logs = np.zeros((3, cells.shape[1], size))
        """Of the unknown cells; of the known cells that read those; and the draws' log weights."""

    def _masses(self, one: Conditional, cells: Floats, rows: Integers) -> Floats:
        read = cells[np.ix_(np.array([one.variable, *one.parents]), rows)].reshape(1 + len(one.parents), -1)
        return self._law.log_masses(one, read[1:], read[0]).reshape(len(rows), -1)

    def _kinds(self, one: Conditional, is_unknown: NDArray[np.bool_]) -> tuple[Integers, Integers, Integers]:
        """The rows in which it is unknown; in which only a parent is; and in which neither is."""
        own, reads = is_unknown[one.variable], is_unknown[list(one.parents)].any(axis=0)
        return np.flatnonzero(own), np.flatnonzero(~own & reads), np.flatnonzero(~own & ~reads)

    def run(self, rows: Integers, tempers: bool) -> Particles:
        fixed = np.zeros(len(rows))
        for one in self._law.conditionals:
            unknown, reading, plain = self._kinds(one, self._is_unknown)
            self._draw(one, unknown)
            if len(reading):
                self._likelihood[reading] += self._masses(one, self._cells, reading)
            if len(plain):
                fixed[plain] += self._masses(one, self._cells[:, :, :1], plain)[:, 0]
        self._logs -= math.log(self._size)
        self._temper(_MOST_STAGES * tempers)
        evidence = _total(self._logs)
        joint = self._prior + self._likelihood + fixed[:, None]
        return Particles(rows, self._cells, np.exp(self._logs - evidence[:, None]), joint, evidence + fixed)

    def _draw(self, one: Conditional, rows: Integers) -> None:
        """Half the draws of a label go round all the labels, since its children may call for a rare one."""
        size, scale, turns = self._size, self._law.scales[one.variable], self._rng.permutation(self._size)
        if not len(rows):
            return
        is_class, count = one.variable == self._law.layout.hidden, int(scale.high) + 1
        if is_class:
            blind, labels = size, np.arange(size) % count
        elif scale.is_nominal:
            blind, labels = size // 2 // count * count, turns % count
        else:
            blind, labels = 0, turns
        cells = np.tile(1.0 * labels, (len(rows), 1))
        if len(own := np.flatnonzero(turns >= blind)):
            shares = np.array([(turns[own] + 0.5) * _GOLDEN % 1, (turns[own] - blind + 0.5) / len(own)])
            parents = self._cells[np.ix_(np.array(one.parents, int), rows, own)]
            parents = parents.reshape(len(one.parents), len(rows) * len(own))
            cells[:, own] = self._law.draws(one, parents, np.tile(shares, len(rows))).reshape(len(rows), -1)
        self._cells[one.variable, rows] = cells
        self._prior[rows] += (masses := self._masses(one, self._cells, rows))
        if blind:
            proposal = np.logaddexp(masses + np.log(1 - blind / size), math.log(blind / size / count))
            self._logs[rows] += masses - proposal

    def _temper(self, stages: int) -> None:
        rows, left = np.arange(len(self._logs)), np.ones(len(self._logs))
        for stage in range(stages + 1):
            whole = self._logs[rows] + left[:, None] * self._likelihood[rows]
            is_done = (_effective_share(whole) >= _ENOUGH_AT_THE_END) | (stage == stages)
            self._logs[rows[is_done]] = whole[is_done]
            if not len(rows := rows[~is_done]):
                return
            left, steps = left[~is_done], np.full(len(rows), _STEPS[-1])
            for step in _STEPS[::-1]:
                logs = self._logs[rows] + step * left[:, None] * self._likelihood[rows]
                steps[_effective_share(logs) >= _ENOUGH_AT_A_STEP] = step
            self._resample(rows, self._logs[rows] + (steps * left)[:, None] * self._likelihood[rows])
            left *= 1 - steps
            for turn in range(_MOVES_A_STAGE):
                self._move(rows, 1 - left, np.random.default_rng([stage, turn]))

    def _resample(self, rows: Integers, logs: Floats) -> None:
        total, size = _total(logs), self._size
        # Each row's marks lie in a range of its own, so that one search serves all.
        ends = np.exp(logs - total[:, None]).cumsum(axis=1).clip(0, 1) + np.arange(len(rows))[:, None]
        picks = (ends.ravel().searchsorted((np.arange(logs.size) + 0.5) / size) % size).reshape(logs.shape)
        self._cells[:, rows] = self._cells[:, rows[:, None], picks]
        self._prior[rows] = self._prior[rows[:, None], picks]
        self._likelihood[rows] = self._likelihood[rows[:, None], picks]
        self._logs[rows] = (total - math.log(size))[:, None]

    def _move(self, rows: Integers, powers: Floats, rng: np.random.Generator) -> None:
        """A number moves by the difference of two other draws, which keeps to any ridge."""
        size, old, is_unknown = self._size, self._cells[:, rows], self._is_unknown[:, rows]
        first, second = rng.permutation(size), rng.permutation(size)
        reach, spread, luck = rng.random((3, size))
        new, chances = old.copy(), rng.random((len(old), 2, size))
        for variable in np.flatnonzero(is_unknown[:-1].any(axis=1)).tolist():
            scale, (moves, share), own = self._law.scales[variable], chances[variable], old[variable]
            if scale.is_nominal:
                moved = np.where(moves < 1 / 4, np.floor(share * (scale.high + 1)), own)
            else:
                step = np.rint((own[:, first] - own[:, second]) * np.minimum(2 * reach, 1))
                # A third of the draws may go one cell further. Another third move only half their numbers.
                jitter = np.rint(2 * share - 1) * (spread < 1 / 3)
                moved = own + (step + jitter) * ((moves < 1 / 2) | (spread < 2 / 3))
            new[variable] = np.where(is_unknown[variable, :, None], moved, own)
        prior, likelihood = np.zeros((2, len(rows), size))
        for one in self._law.conditionals:
            for logs, chosen in zip((prior, likelihood), self._kinds(one, is_unknown), strict=False):
                if len(chosen):
                    logs[chosen] += self._masses(one, new, chosen)
        gains = prior - self._prior[rows] + powers[:, None] * (likelihood - self._likelihood[rows])
        is_taken = np.log(luck) < gains
        self._cells[:, rows] = np.where(is_taken, new, old)
        self._prior[rows] = np.where(is_taken, prior, self._prior[rows])
        self._likelihood[rows] = np.where(is_taken, likelihood, self._likelihood[rows])
