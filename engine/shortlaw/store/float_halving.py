"""The halving of `halving.py` on the fast machine, for a law that is new in most rows.

The fast machine bounds each chance from both sides. Where both bounds round alike, that is the whole number
that the exact machine would find, so the bytes are the same. Any other is left to the exact machine.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from shortlaw.coding.arithmetic import WHOLE, Decoder, Encoder
from shortlaw.data.rows import Input
from shortlaw.language.primitives import ANYTHING
from shortlaw.language.terms import Term
from shortlaw.machine.fast import balls
from shortlaw.machine.fast.compiler import compile_term, float_ball, runs_by_row
from shortlaw.machine.fast.jit import borrowed, compiled, inlined, kernel
from shortlaw.machine.fast.layout import (
    FIRST_LAW,
    LOWER,
    NODE,
    UPPER,
    VALID,
    Floats,
    Integers,
    Opcode,
    Records,
)
from shortlaw.machine.fast.measure import log_mass
from shortlaw.machine.fast.prepare import prepare
from shortlaw.machine.fast.row_arrays import input_balls
from shortlaw.machine.fast.rows import EARLY, Arrays, run_row
from shortlaw.store.chances import NoMass, Unsettled
from shortlaw.store.halving import LEAST_SHARE, NARROWEST_FLAT, Halving
from shortlaw.store.header import Header

_PAST = np.dtype([("value", "f8"), ("error", "f8"), ("time", "f8")])
_LOW, _HIGH, _WIDTH, _WIDTH_ERROR, _ONE, _OFFSET, _SLACK = range(7)
"""The places in a file's settings."""
DEEPEST = 50
"""Floats hold the edge of every cell up to this depth, in units of a cell."""
_MOST_VISITS = 200
"""Compiled code counts no steps, so it gets no law that takes more visits of its nodes for one mass."""
_ROUNDING = 8 * balls.ROUNDING
"""Covers the few operations that lead from bounds on masses to a rounded chance."""


def suits_floats(header: Header) -> bool:
    program = header.program
    return (
        header.depth <= DEEPEST and runs_by_row(program) and is_quick(compile_term(program, header.symbols))
    )


def is_quick(code: Records) -> bool:
    visits: list[int] = []
    for op, a, b, c, _, _ in code.tolist():
        parts = {Opcode.JOIN: (b, c), Opcode.MIX: (a, b), Opcode.LARGEST: (a,) * 4, Opcode.TILT: (a,) * 4}
        visits.append(1 + sum(visits[part] for part in parts.get(op, (a,) * (op >= FIRST_LAW))))
    return max(visits) <= _MOST_VISITS


class FloatHalving:
    """It serves every row, each in its turn. `exact` gives the same halving for the row at hand."""

    def __init__(
        self,
        header: Header,
        program: Term,
        inputs: Sequence[Input],
        offset: float,
        exact: Callable[[], Halving],
    ) -> None:
        self._exact, self._row, self._previous = exact, 0, 0
        one = 1 << header.chance_bits
        slack = one >> header.flatness if header.flatness else -1
        self._denominator, self._path = one + 2, np.zeros(DEEPEST + 3, np.int64)
        code, last_resort = (compile_term(term, header.symbols) for term in (program, ANYTHING()))
        columns, past = input_balls(inputs, header.n), np.zeros(header.n, _PAST)
        past["time"] = np.arange(header.n) if header.times is None else header.times
        self._fixed = (
            code,
            np.zeros(max(len(code), len(last_resort)), NODE),
            (past, columns[0], columns[1], last_resort),
            np.array([*header.cells, *float_ball(header.resolution), one, offset, slack], float),
            self._path,
        )

    def write(self, cell: int, encoder: Encoder) -> None:
        low, spare_bits, start, size = self._share(cell, math.nan)
        if size < LEAST_SHARE:
            self._exact().write(cell, encoder)
        else:
            encoder.put(start, size)
            encoder.put_bits(cell - low, spare_bits)
        self._previous = cell

    def read(self, decoder: Decoder) -> int:
        point = decoder.peek()
        low, spare_bits, start, size = self._share(0, point / WHOLE)
        # Floats only guessed at the half that holds the point.
        if size < LEAST_SHARE or not 0 <= point - start < size:
            self._previous = self._exact().read(decoder)
        else:
            decoder.take(start, size)
            self._previous = low + decoder.take_bits(spare_bits)
        return self._previous

    def _share(self, cell: int, point: float) -> tuple[int, int, int, int]:
        """The first cell of the last range, the bits of a place in it, and its share: none if unsettled."""
        count, low, high = find_path(*self._fixed, self._row, self._previous, cell, point, 0)
        chances = self._exact().chances if count < 0 else None
        while chances and count < 0:
            try:
                self._path[-count] = chances.of_lower(low, (low + high) // 2, high) + 1
            except (NoMass, Unsettled):  # The guess may have strayed into a range that is never asked about.
                count = 0
            else:
                count, low, high = find_path(*self._fixed, self._row, self._previous, cell, point, 1 - count)
        self._row += 1
        start, size, denominator = 0, WHOLE if count else 0, self._denominator
        for numerator in self._path[:count].tolist():
            if numerator > 0:
                size = size * numerator // denominator
            else:
                part = size * -numerator // denominator
                start, size = start + part, size - part
        return low, (high - low - 1).bit_length(), start, size


@kernel
def find_path(
    code: Records,
    nodes: Records,
    arrays: Arrays,
    settings: Floats,
    path: Integers,
    row: int,
    previous: int,
    cell: int,
    point: float,
    known: int,
) -> tuple[int, int, int]:
    """Halves towards the point of the coder's interval or, if that is NaN, towards the cell.

    `path` gets each rounded chance plus 1, negated where the upper half is taken. It holds the first `known`
    already. Returns how many there are, and the last range. The count is negative if that range's own
    chance is unsettled, and 0 if anything else is.
    """
    if row:
        width, past = (settings[_WIDTH], settings[_WIDTH_ERROR]), arrays[0][row - 1]
        past.value, past.error = balls.multiply(float(previous), 0.0, *width)
    state, root = run_row(nodes, code, settings, settings, arrays, row, LOWER), len(code) - 1
    if state == EARLY:
        state, root = prepare(nodes, arrays[3], settings, settings, LOWER), len(arrays[3]) - 1
    if state != VALID:
        return 0, 0, 0
    low, high, denominator = int(settings[_LOW]), int(settings[_HIGH]), settings[_ONE] + 2
    masses = _log_masses(nodes, root, settings, low, high)
    chance = _settled(settings, math.exp(masses[0]), math.exp(masses[1]))
    if chance < 0:
        return 0, 0, 0
    path[0], count, point = chance + 1, 1, point * denominator / (chance + 1)
    while high - low > 1:
        middle = (low + high) // 2
        lower = _log_masses(nodes, root, settings, low, middle)
        upper = _log_masses(nodes, root, settings, middle, high)
        least, most = 1 / (1 + math.exp(upper[1] - lower[0])), 1 / (1 + math.exp(upper[0] - lower[1]))
        chance = abs(path[count]) - 1 if count < known else _settled(settings, least, most)
        if chance < 0:
            return -count, low, high
        if high - low >= NARROWEST_FLAT and abs(4 * chance - 2 * settings[_ONE]) <= settings[_SLACK]:
            evenness = _evenness(nodes, root, settings, low, high, masses)
            if evenness >= 0:
                return count * evenness, low, high
        share = (chance + 1) / denominator
        if cell < middle if math.isnan(point) else point < share:
            path[count], high, masses, point = chance + 1, middle, lower, point / share
        else:
            path[count], low, masses, point = -chance - 1, middle, upper, (point - share) / (1 - share)
        count += 1
    return count, low, high


@inlined
def _log_masses(nodes: Records, root: int, settings: Floats, low: int, high: int) -> tuple[float, float]:
    """Bounds for the cells from `low` up to `high`."""
    nodes, width, error = borrowed(nodes), settings[_WIDTH], settings[_WIDTH_ERROR]
    start, start_error = balls.multiply(low - 0.5, 0.0, width, error)
    end, end_error = balls.multiply(high - 0.5, 0.0, width, error)
    if not start_error + end_error < math.inf:
        return -math.inf, 0.0
    # The errors are doubled, to cover the rounding of these sums.
    least = log_mass(nodes, root, start + 2 * start_error, end - 2 * end_error, math.inf, LOWER)
    return least, log_mass(nodes, root, start - 2 * start_error, end + 2 * end_error, math.inf, UPPER)


@inlined
def _rounded(settings: Floats, least: float, most: float) -> tuple[float, float]:
    one, offset = settings[_ONE], settings[_OFFSET]
    return np.floor((least - _ROUNDING) * one + offset), np.floor((most + _ROUNDING) * one + offset)


@inlined
def _settled(settings: Floats, least: float, most: float) -> int:
    """The rounded chance, or -1 if its bounds allow two."""
    first, last = _rounded(settings, least, most)
    return int(first) if first == last else -1


@compiled
def _evenness(
    nodes: Records, root: int, settings: Floats, low: int, high: int, masses: tuple[float, float]
) -> int:
    """1 if the first and the last cell both have nearly their even share, -1 if not, and 0 if in doubt."""
    verdict, one, slack = 1, settings[_ONE], settings[_SLACK]
    for cell in (low, high - 1):
        own = _log_masses(nodes, root, settings, cell, cell + 1)
        least, most = math.exp(own[0] - masses[1]) * (1 - 1e-12), math.exp(own[1] - masses[0]) * (1 + 1e-12)
        if math.isnan(least + most):
            return 0
        first, last = _rounded(settings, min(least * (high - low), 2.0), min(most * (high - low), 2.0))
        if last < one - slack or first > one + slack:
            return -1
        if first < one - slack or last > one + slack:
            verdict = 0
    return verdict
