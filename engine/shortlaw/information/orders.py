"""The order of a Markov chain, by minimum description length (Csiszár and Shields, 8.2)."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from shortlaw.errors import InputError
from shortlaw.information.arguments import Floats, whole_from
from shortlaw.information.contexts import markov_bits
from shortlaw.information.regrets import fitted_bits, minimax_regret
from shortlaw.information.universal import Alphabet, Symbols, markov_levels, numbered


class OrderChoice(NamedTuple):
    order: int
    bits: Floats
    """The score of each order from 0. The least wins, and the lowest order wins a tie."""


def _gamma_bits(order: int) -> float:
    return 2 * (order + 1).bit_length() - 1


def markov_order(
    sequence: Symbols,
    method: Literal["mixture", "nml", "bic"] = "mixture",
    *,
    max_order: int | None = None,
    order_bits: Callable[[int], float] = _gamma_bits,
    alphabet: Alphabet = None,
) -> OrderChoice:
    """The order with the shortest description (Theorem 8.4), or the least BIC (Remark 8.2).

    The two codes first name the order, in `order_bits(order)` bits: by default, Elias's gamma code. Orders go
    up to `max_order`, by default the last that has no more contexts than there are symbols in the sequence.
    Without such a bound the codes, unlike BIC, take fair coin flips for a chain of high order (Example 8.4).
    """
    if method not in ("mixture", "nml", "bic"):
        raise InputError(f"`method` must be 'mixture', 'nml' or 'bic', but is {method!r}.")
    symbols, size = numbered(sequence, alphabet)
    n = whole_from(1, "len(sequence)", len(symbols))
    if max_order is None:
        max_order = sum(1 < size**order <= n for order in range(n.bit_length()))
    last = min(whole_from(0, "max_order", max_order), n)
    tree = markov_levels(symbols, last)

    def score(order: int) -> float:
        if method == "mixture":
            return order_bits(order) + markov_bits(tree[: order + 1], size)
        if method == "nml":
            return order_bits(order) + fitted_bits(tree, order, size) + minimax_regret(n, size, order)
        # The count must fit a float.
        parameters = (size - 1) * float(size) ** order if order * math.log2(size) < 900 else math.inf
        return fitted_bits(tree, order, size) + parameters / 2 * math.log2(n)

    bits = np.array([score(order) for order in range(last + 1)])
    return OrderChoice(int(bits.argmin()), bits)
