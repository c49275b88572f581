"""How long the steps on a fit wait, for where it stands among the others."""

from typing import NamedTuple

import numpy as np

from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit
from shortlaw.search.moves.table import MOVES, POLISH

TIE_BITS = 6.0
"""A fit that is this far ahead of another pushes it down by about one rank."""
_MOST_PUSH = 2
"""In ranks. No one fit pushes another down by more, however far ahead it is."""
_PATCH_DELAY = 2.0
"""For a fit that patches the data, and for one that copies a better fit."""
_SAME_DATA_BITS = 0.3
"""Fits whose data bits are closer than this are taken for one law."""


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

    def least_delay(self, quickest: float) -> float:
        """Of any step, if no move's own delay is below `quickest`."""
        return min(self.to_leap + quickest, self.polish)


def ranks(ranked: list[Fit], noise: float) -> list[Rank]:
    """The least delay comes first.

    A large model that patches the data can lead for long, so a fit ranks mainly among those that are no
    larger. A fixed law does so among fixed laws, whose parts a formula may yet move.
    """
    rows = [(fit.total, fit.data_bits, fit.size, fit.varies, fit.is_patch) for fit in ranked]
    totals, data_bits, sizes, is_varying, is_patch = np.array(rows, float).reshape(-1, 5).T
    # In these matrices, a fit's row compares it with each of the others.
    gaps = np.maximum(totals[:, None] - totals, 0) / noise
    pushes = np.log2(1 + gaps / TIE_BITS).clip(0, _MOST_PUSH) * (is_patch <= is_patch[:, None])
    is_peer = (sizes <= sizes[:, None]) & (is_varying <= is_varying[:, None])
    # The same law in a longer form has little more to give.
    is_copy = ((gaps > 0) & (np.abs(data_bits - data_bits[:, None]) < _SAME_DATA_BITS)).any(axis=1)
    burdens = np.log2(1 + sizes / 2) + _PATCH_DELAY * (is_patch + is_copy)

    among_peers, overall = (np.log2(1 + one.sum(axis=1)) for one in (pushes * is_peer, pushes))
    behind_formula = np.log2(1 + (gaps * is_varying).max(axis=1, initial=0) / TIE_BITS)
    # A leap may make up any gap. So it weighs the peers more, the rest less, and the best formula not at all.
    to_edit = burdens + among_peers + 0.8 * overall + 0.7 * behind_formula
    to_leap = np.minimum(burdens + 1.4 * among_peers + 0.4 * overall, to_edit)
    to_polish = _polish_delays(ranked, burdens, gaps.max(axis=1, initial=0))
    found = map(Rank, to_leap.tolist(), to_edit.tolist(), to_polish.tolist(), ranked)
    return sorted(found, key=lambda rank: rank.to_leap)


def _polish_delays(ranked: list[Fit], burdens: Floats, behind: Floats) -> Floats:
    """They grow steeply with the part of the gap to the leader that shorter constants could not close."""
    is_shortened = np.array([fit.is_shortened for fit in ranked], float)
    out_of_reach = np.maximum(behind - np.array([fit.length_uncertainty for fit in ranked], float), 0)
    delays: Floats = burdens + 2 + 2 * is_shortened + 2.5 * np.log2(1 + out_of_reach / 2)
    delays *= (behind > 0) | (is_shortened > 0)  # Until the leader has its constants, it is no answer.
    return delays
