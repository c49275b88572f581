"""A short program that stays undecided would block every proof."""

import numpy as np
import pytest

from both_machines import observed, screened
from shortlaw.data.observations import Observations
from shortlaw.machine.exact.run import Status, score
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.run import enclose
from shortlaw.search.enumeration.grammar import programs

DATA = {
    "coin": Observations((0, 1), (630, 370)),
    "counts": Observations((0, 1, 2, 3, 4), (109, 65, 22, 3, 1)),
    "measurements": observed(np.random.default_rng(0).normal(3, 1, 200).tolist(), "0.1"),
}


@pytest.fixture(scope="module")
def short():
    return [program for length in range(21) for program in programs(length)]


@pytest.mark.parametrize("name", DATA)
def test_every_short_program_is_settled(name, short):
    cells = Cells.of(DATA[name])
    limit = cells.floor_bits + 30
    left = 0
    for place in np.flatnonzero(screened(short, cells, limit) <= limit):
        least, most, _ = enclose(short[place], cells)
        if most - least > 1e-3:
            left += 1
            verdict = score(short[place], DATA[name], 1 << 10, limit)
            assert verdict.status is not Status.OUT_OF_STEPS or verdict.lower_bits > limit, short[place]
    assert left < len(short) / 1000
