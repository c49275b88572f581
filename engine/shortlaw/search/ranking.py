"""How long the steps on a fit wait, for where it stands among the others."""

from typing import NamedTuple

import numpy as np

from shortlaw.search.fits import Fit
from shortlaw.search.moves.table import MOVES, POLISH

TIE_BITS = 6.0
"""A fit that is this far ahead of another pushes it down by about one rank."""
_PATCH_DELAY = 2.0


class Rank(NamedTuple):
    """How long a fit's steps wait: the moves that may leap, the others, and the search for constants."""

    to_leap: float
    to_edit: float
    polish: float
    fit: Fit

    def delay(self, move: str, records: dict[str, float]) -> float:
        """With the delay that the move has for its own record."""
        if move == POLISH:
            return self.polish
        return records[move] + (self.to_leap if MOVES[move].leaps else self.to_edit)


def ranks(ranked: list[Fit], noise: float) -> list[Rank]:
    """The least delay comes first.

    A large model that patches the data can lead for long, so a fit ranks mainly among those that are no
    larger. A fixed law does so among fixed laws, whose parts a formula may yet move.
    """
    rows = [
        (x.total, x.data_bits, x.size, x.varies, x.is_patch, x.is_shortened, x.length_uncertainty)
        for x in ranked
    ]
    totals, data_bits, sizes, is_varying, is_patch, is_shortened, margins = (
        np.array(rows, float).reshape(-1, 7).T
    )
    gaps = np.maximum(totals[:, None] - totals, 0) / noise
    ahead = np.log2(1 + gaps / TIE_BITS).clip(0, 2) * (is_patch <= is_patch[:, None])
    is_peer = (sizes <= sizes[:, None]) & (is_varying <= is_varying[:, None])
    # The same law in a longer form has little more to give.
    is_copy = ((gaps > 0) & (np.abs(data_bits - data_bits[:, None]) < 0.3)).any(axis=1)
    burdens = np.log2(1 + sizes / 2) + _PATCH_DELAY * (is_patch + is_copy)
    among_peers, overall = (np.log2(1 + one.sum(axis=1)) for one in (ahead * is_peer, ahead))
    behind_formula = np.log2(1 + (gaps * is_varying).max(axis=1, initial=0) / TIE_BITS)
    to_edit = burdens + among_peers + 0.8 * overall + 0.7 * behind_formula
    to_leap = np.minimum(burdens + 1.4 * among_peers + 0.4 * overall, to_edit)
    behind = gaps.max(axis=1, initial=0)
    polishes = burdens + 2 + 2 * is_shortened + 2.5 * np.log2(1 + np.maximum(behind - margins, 0) / 2)
    polishes *= (behind > 0) | (is_shortened > 0)  # Until the leader has its constants, it is no answer.
    found = map(Rank, to_leap.tolist(), to_edit.tolist(), polishes.tolist(), ranked)
    return sorted(found, key=lambda rank: rank.to_leap)
