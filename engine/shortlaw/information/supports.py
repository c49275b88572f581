"""The support of a linear family: the symbols that some member allows (Csiszár and Shields, Theorem 3.1).

Iterations only creep towards a zero, so the zeros are found by a linear program.
"""

from typing import Any

import numpy as np

from shortlaw.errors import InputError
from shortlaw.information.arguments import Flags


class InfeasibleError(InputError):
    """No distribution meets the constraints."""


def cone_support(matrix: Any, known: Flags | None = None) -> Flags | None:
    """Where a vector x >= 0 with matrix @ x = 0 can be positive. The matrix may be sparse.

    The places marked `known` are in the support already, and x may take either sign there. None means
    that the solver failed.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    columns = sparse.csc_array(matrix)
    support = np.zeros(columns.shape[1], bool) if known is None else known.copy()
    doubtful = np.flatnonzero(~support)
    # x is a rest plus a capped part. Solutions add and scale, so one of them reaches every cap that any can.
    bounds = [(None if is_known else 0, None) for is_known in support] + [(0, 1)] * len(doubtful)
    answer = linprog(
        np.r_[np.zeros(len(support)), -np.ones(len(doubtful))],
        A_eq=sparse.hstack([columns, columns[:, doubtful]]),
        b_eq=np.zeros(columns.shape[0]),
        bounds=bounds,
    )
    if not answer.success:
        return None
    support[doubtful] = answer.x[len(support) :] > 0.5
    return support


def margin_cells(cells: Flags, axes: tuple[int, ...]) -> Any:
    """A sparse matrix of 0 and 1 that sums the values at the marked cells into the flat margin on `axes`."""
    from scipy import sparse

    shape, places = [cells.shape[axis] for axis in axes], np.nonzero(cells)
    count = len(places[0])
    rows = np.ravel_multi_index([places[axis] for axis in axes], shape) if axes else np.zeros(count, int)
    return sparse.csr_array((np.ones(count), (rows, np.arange(count))), (int(np.prod(shape)), count))
