"""Series whose pandas indexes differ are never paired by position."""

import pandas as pd
import pytest

import shortlaw
from shortlaw import information
from shortlaw.errors import DataError

FRAME = pd.DataFrame({"y": [2, 4, 6, 8], "x": [1, 2, 3, 4], "z": [0, 1, 0, 1]}, index=list("pqrs"))
CALLS = {
    "frame of inputs": lambda other: shortlaw.discover(FRAME.y, given=other[["x"]], effort=0, workers=1),
    "series": lambda other: shortlaw.score("exactly(2 * x)", FRAME.y, given=other.x),
    "dict of inputs": lambda other: shortlaw.observe([1, 2, 3, 4], given={"x": FRAME.x, "z": other.z}),
    "dict of columns": lambda other: shortlaw.observe({"y": FRAME.y, "x": other.x}, column="y", given="x"),
    "counts": lambda other: shortlaw.observe(FRAME.y, counts=other.x),
    "flags": lambda other: shortlaw.observe(FRAME.y, censored=other.z),
    "predict": lambda other: shortlaw.score("normal(x + z, 9)", FRAME.y, given=FRAME[["x", "z"]]).predict(
        {"x": FRAME.x, "z": other.z}
    ),
    "sample": lambda other: shortlaw.sample("exactly(x + z)", given={"x": FRAME.x, "z": other.z}),
    "table": lambda other: shortlaw.table({"a": FRAME.z, "b": other.z}, raw=True),
    "divergence": lambda other: information.divergence(FRAME.y, other.x),
    "test": lambda other: information.chi_squared_test(FRAME.y, 2 * other.x),
}


@pytest.mark.parametrize("name", CALLS)
def test_indexes_must_agree(name):
    CALLS[name](FRAME.copy())
    for other in FRAME[::-1], FRAME.reset_index():
        with pytest.raises(DataError, match="indexes"):
            CALLS[name](other)


def test_the_remedies_that_the_message_names():
    other = FRAME[::-1]
    assert shortlaw.score("exactly(2 * x)", FRAME.y, given=other.loc[FRAME.index].x).data_bits == 0
    by_position = {"values": FRAME.y.reset_index(drop=True), "given": other.x.reset_index(drop=True)}
    assert shortlaw.score("exactly(10 - 2 * x)", **by_position).data_bits == 0
