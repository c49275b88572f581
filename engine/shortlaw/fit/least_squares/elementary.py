"""exp, log and sin on whole arrays. Unlike calls to the maths library, plain arithmetic is vectorised.

Each is right to a few units in the last place, which is enough for proposing formulas.
"""

import math
from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic

from shortlaw.machine.fast.jit import vectorised
from shortlaw.machine.fast.layout import Floats

_numba: Any = numba
_LOG_TWO, _LOG_TWO_REST = 0.6931471803691238, 1.9082149292705877e-10
_PI, _PI_REST = 3.1415926534682512, 1.2154201013012384e-10
"""Each constant is split in two, so that a whole multiple of its first part is exact."""
_EXP_TERMS = tuple(1 / math.factorial(k) for k in reversed(range(13)))
_LOG_TERMS = tuple(2 / k for k in range(21, 0, -2))
_SIN_TERMS = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(21, 0, -2))


def _reinterpreting(source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(target))

    return cast(Any, intrinsic)(lambda _, value: (target(source), generate))


_bits_of = _reinterpreting(_numba.float64, _numba.int64)
_float_of = _reinterpreting(_numba.int64, _numba.float64)


@vectorised
def exps(x: Floats, out: Floats) -> None:
    for i in range(len(x)):
        near = min(max(x[i], -708.0), 709.0)
        twos = np.rint(near * (1 / math.log(2)))
        rest, total = near - twos * _LOG_TWO - twos * _LOG_TWO_REST, 0.0
        for term in _EXP_TERMS:
            total = total * rest + term
        total *= _float_of(_bits_of(twos + (2.0**52 + 1023)) << 52)
        out[i] = total if x[i] == near else 0.0 if x[i] < near else x[i] * math.inf


@vectorised
def logs(x: Floats, out: Floats) -> None:
    for i in range(len(x)):
        # The exponent is taken so that what is left lies between the roots of 1/2 and of 2.
        twos = (_bits_of(x[i] * math.sqrt(2)) >> 52) - 1023
        rest = _float_of(_bits_of(x[i]) - (twos << 52))
        z, total = (rest - 1) / (rest + 1), 0.0
        for term in _LOG_TERMS:
            total = total * (z * z) + term
        total = total * z + np.int32(twos) * math.log(2)
        out[i] = total if 1e-300 < x[i] < 1e300 else -math.inf if 0 <= x[i] < 1 else math.nan


@vectorised
def sines(x: Floats, quarter_turns: float, out: Floats) -> None:
    """sin(x + quarter_turns pi / 2)."""
    for i in range(len(x)):
        halves = np.rint(x[i] * (1 / math.pi) + quarter_turns / 2)
        whole = halves - quarter_turns / 2
        rest, total = x[i] - whole * _PI - whole * _PI_REST, 0.0
        for term in _SIN_TERMS:
            total = total * (rest * rest) + term
        total *= rest * (1 - 2 * (halves - 2 * np.floor(halves / 2)))
        out[i] = total if abs(x[i]) < 1e12 else math.nan
