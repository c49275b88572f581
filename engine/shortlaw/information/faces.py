"""Which cells a log-linear fit leaves positive, and the model's rank on them (Csiszár and Shields, 3.3).

An empty margin forces zeros. If the model is not decomposable, empty cells can force more.
"""

import math
from typing import Any

import numpy as np

from shortlaw.errors import InputError
from shortlaw.information.arguments import Flags, Floats
from shortlaw.information.hierarchies import Model, all_terms, axes_of, peeled
from shortlaw.information.scaling import margin
from shortlaw.information.supports import cone_support, margin_cells

MAX_CORE_MARGIN_CELLS = 8_000
"""The side of the dense Gram matrix that gives the rank, which then takes about 500 MB."""


def is_within_reach(counts: Floats, model: Model) -> bool:
    """With empty cells, the rank of the part that does not decompose takes cubic time in its margins."""
    core = peeled(model)[1]
    return (
        sum(math.prod(counts.shape[axis] for axis in term) for term in core) <= MAX_CORE_MARGIN_CELLS
        or bool(margin(counts, axes_of(core)).all())
        or sum(int(np.count_nonzero(margin(counts, term))) for term in core) <= MAX_CORE_MARGIN_CELLS
    )


def face(counts: Floats, model: Model) -> tuple[Flags, int]:
    """The support of the tables with the same margins, and the dimension of the model there."""
    if not is_within_reach(counts, model):
        raise InputError(
            f"The table has empty cells, and the terms that form cycles have over {MAX_CORE_MARGIN_CELLS:,} "
            "occupied cells in their margins. Choose a smaller model, or merge levels."
        )
    ears, core = peeled(model)
    support, rank = _core_face(margin(counts, axes_of(core)), core)
    for term, overlap in ears:
        occupied = margin(counts, term)
        support = support & (occupied > 0)
        rank += int(np.count_nonzero(occupied) - np.count_nonzero(margin(occupied, overlap)))
    return np.broadcast_to(support, counts.shape), rank


def _core_face(counts: Floats, model: Model) -> tuple[Flags, int]:
    from scipy import sparse

    if counts.all():
        sizes = (math.prod(counts.shape[axis] - 1 for axis in term) for term in all_terms(model))
        return counts > 0, 1 + sum(sizes)
    support = np.ones(counts.shape, bool)
    for term in model:
        support &= margin(counts, term) > 0
    sums = sparse.vstack([margin_cells(support, term) for term in model], format="csr")
    sums = sparse.csc_array(sums[np.diff(sums.indptr) > 0])
    is_seen = counts[support] > 0
    rank, normal = _rank_and_normal(sums[:, is_seen])
    # A cell in the span of the occupied cells can take a little mass from them. Only the others are in doubt.
    is_doubtful = (np.abs(sums.T @ normal) > 1e-9) & ~is_seen
    if is_doubtful.any():
        asked, kept = is_seen | is_doubtful, np.ones(len(is_seen), bool)
        if (found := cone_support(sums[:, asked], is_seen[asked])) is None:
            raise InputError(
                "The empty cells make this model too ill-conditioned to fit. Choose a smaller one."
            )
        kept[asked] = found
        support[support] = kept
        if kept[is_doubtful].any():
            rank = _rank_and_normal(sums[:, kept])[0]
    return support, rank


def _rank_and_normal(columns: Any) -> tuple[int, Floats]:
    """The rank of a sparse matrix, and a generic vector at right angles to all its columns."""
    from scipy.linalg import lapack, solve_triangular

    gram = (columns @ columns.T).toarray(order="F")
    scales = np.sqrt(gram.diagonal())
    gram /= scales
    gram /= scales[:, None]
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-10, overwrite_a=True)
    free = np.random.default_rng(0).standard_normal(len(scales) - rank)
    normal = np.zeros(len(scales))
    normal[pivots - 1] = np.r_[solve_triangular(factor[:rank, :rank], -factor[:rank, rank:] @ free), free]
    return int(rank), normal / scales
