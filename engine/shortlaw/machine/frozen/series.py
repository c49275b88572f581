"""The fast machine's series over arrays, for tails that SciPy cannot give as logarithms."""

import numpy as np

from shortlaw.machine.fast import special
from shortlaw.machine.fast.jit import kernel
from shortlaw.machine.frozen.logs import Floats


@kernel
def gamma_tails(shape: Floats, x: Floats) -> Floats:
    tails = np.empty((2, len(x)))
    for i in range(len(x)):
        tails[0, i], tails[1, i] = special.gamma_cdf(shape[i], x[i])
    return tails


@kernel
def beta_tails(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    tails = np.empty((2, len(x)))
    for i in range(len(x)):
        tails[0, i], tails[1, i] = special.beta_cdf(a[i], b[i], x[i], y[i])
    return tails


@kernel
def log_zetas(s: float, starts: Floats) -> Floats:
    logs = np.empty(len(starts))
    for i in range(len(starts)):
        logs[i] = special.log_zeta(s, starts[i])
    return logs
