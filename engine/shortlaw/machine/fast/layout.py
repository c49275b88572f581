"""The fast machine's instructions, and the state that it keeps for each."""

from enum import IntEnum
from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import NDArray

from shortlaw.language.families import FAMILIES
from shortlaw.language.ops import INVERSES, OPS
from shortlaw.language.primitives import LAWS, SOFTMAX
from shortlaw.language.terms import Primitive

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]

NUMBER_OPS = (*OPS, *INVERSES)
"""In the order of their opcodes."""
_NUMBERS = ["CONSTANT", "HOLE", *(row.name.upper() for row in NUMBER_OPS), "COPY"]
_BY_ROW = ["TIME", "PAST", "AT", "INPUT", "TRY", "IF_LESS", "IF_EQUAL", "JUMP", "JOIN", "ASSIGN"]
_LAWS = [row.name.upper() for row in LAWS if row.means is None and row not in (*FAMILIES, SOFTMAX)]
Opcode = cast(Any, IntEnum)("Opcode", [*_BY_ROW, *_NUMBERS, *_LAWS, "FAMILY"], start=0, module=__name__)
"""One for each primitive that is not derived. Family number k has the op FAMILY + k."""
FIRST_PLAIN, FIRST_LAW = len(_BY_ROW), len(_BY_ROW) + len(_NUMBERS)
"""The ops before the first plain one run only row by row."""
FIRST_FUNCTION = int(Opcode[NUMBER_OPS[0].name.upper()])


def opcode_of(primitive: Primitive) -> int:
    return int(Opcode[primitive.name.upper()])


INSTRUCTION = np.dtype(
    [("op", "i4"), ("a", "i4"), ("b", "i4"), ("c", "i4"), ("value", "f8"), ("error", "f8")], align=True
)
"""a, b and c are the places of earlier instructions: first the Law arguments, then the Number arguments.

Weights are a run of COPY instructions, given by its first place and its length. A hole's `a` is its number,
and an input's its place. A test goes on at `c` if it fails, and a jump at `a`. A join takes over `b` if the
test at `a` held, and otherwise `c`. A try is a test that holds until a read of something unknown fails it; a
read's `c` is the place after its try, or 0. An assignment copies `b` to `a`.
"""

VALID, DOUBTFUL, UNKNOWN, INVALID = range(4)
"""A doubtful law may be invalid, but its masses are right if it is not. An unknown one has no masses."""

UPPER, ESTIMATE, LOWER = 1.0, 0.0, -1.0
"""Rounding directions. The first and the last bound a mass; the second is smooth."""

MARGIN = 2.0**-19
"""Bits that every bound on a score gives away, to cover the rounding of a certified score."""

CLOSED, LOW_OPEN, HIGH_OPEN = 0, 1, 2
"""Flags for the ends of an interval, which decide where an atom on an edge belongs."""
OFF_WHOLES = 4
"""A further flag, for an upper bound: the whole numbers in the interval may be left out."""

TIGHT, DOWNWARDS, UPWARDS, INWARDS, OUTWARDS = range(5)
"""How an interval must grow when a milder member of a family stands in for an extreme one."""

_NODE_FLOATS = (
    *("value", "error"),  # A number, as a ball.
    *("low", "low_error", "high", "high_error"),  # A law's range.
    "sign",  # Which side of 0 a piecewise map works on, or 0 for both.
    *("p", "q", "r", "log_constant", "mode"),  # A family's arguments, and what follows from them.
    "cover",  # The log of the factor by which this member of a family stands for ranges of arguments.
    *("least", "most"),  # Bounds on the log_constant of a law made from laws.
    # How far a family's formulas can be trusted.
    *("centre", "reach", "centre_error", "scale_error", "relative_error"),
    *("last_x", "last_lower", "last_upper"),  # Its tails at the last edge, which the next cell shares.
)
NODE = np.dtype(
    [
        (name, "i8")
        for name in ("op", "a", "b", "c", "state", "atoms", "loose", "work", "is_range", "one_peak")
    ]
    + [(name, "f8") for name in _NODE_FLOATS],
    align=True,
)
Node = Annotated[Any, NODE]
Nodes = Annotated[Records, NODE, 1, "C"]
Vector = Annotated[Floats, np.float64, 1, "C"]
Matrix = Annotated[Floats, np.float64, 2, "C"]
AnyMatrix = Annotated[Floats, np.float64, 2, "A", True]
Places = Annotated[Integers, np.int64, 1, "C"]
"""A linked function needs the dtype of each argument, and what `numba.types.Array` takes for an array."""
