"""The lengths of sequences under mixture codes (Csiszár and Shields, 6.2)."""

import math
from collections.abc import Hashable, Iterable, Iterator
from numbers import Integral

import numpy as np

from shortlaw.errors import InputError
from shortlaw.information.arguments import Integers, between, whole_from
from shortlaw.information.contexts import Level, context_bits, levels, markov_bits, weighted_bits

Symbols = Iterable[Hashable]
"""A string, with a symbol in every character, or any other sequence of symbols."""
Alphabet = int | Iterable[Hashable] | None
"""The possible symbols, or how many there are. None stands for those that occur."""
_NEGLIGIBLE_BITS = 50.0
"""Orders that must cost so much more than the mixture so far change only the last digits of a float."""


def numbered(sequence: Symbols, alphabet: Alphabet) -> tuple[Integers, int]:
    """The symbols as numbers from 0, and the size of the alphabet."""
    numbers: dict[Hashable, int] = {}
    items = sequence.tolist() if isinstance(sequence, np.ndarray) else sequence
    try:
        symbols = np.fromiter((numbers.setdefault(item, len(numbers)) for item in items), np.int64)
    except TypeError:
        raise InputError("`sequence` must be a string or a flat sequence of symbols.") from None
    if any(isinstance(symbol, float) and math.isnan(symbol) for symbol in numbers):
        raise InputError("`sequence` holds NaN, which is no symbol.")
    if alphabet is None:
        return symbols, max(len(numbers), 1)
    if isinstance(alphabet, Integral) or not isinstance(alphabet, Iterable):
        return symbols, whole_from(max(len(numbers), 1), "alphabet", alphabet)
    allowed = set(alphabet)
    if strays := [symbol for symbol in numbers if symbol not in allowed]:
        raise InputError(f"`sequence` holds {strays[0]!r}, which is not in `alphabet`.")
    return symbols, max(len(allowed), 1)


def markov_levels(symbols: Integers, order: int) -> list[Level]:
    """The contexts of every symbol, for all orders up to this one at once.

    What lies before the start is a symbol of its own. So each of the first m symbols is alone in its context
    of length m, and a mixture code spends log2(size) on it, as (6.14) asks.
    """
    return list(_padded_levels(symbols, min(order, len(symbols))))


def _padded_levels(symbols: Integers, depth: int) -> Iterator[Level]:
    before = int(symbols.max(initial=0)) + 1
    padded = np.concatenate([np.full(depth, before), symbols])
    return levels(padded, before + 1, np.arange(depth, len(padded)), depth)


def kt_bits(sequence: Symbols, *, alphabet: Alphabet = None) -> float:
    """The Krichevsky-Trofimov code for independent symbols, (6.5)."""
    return markov_mixture_bits(sequence, 0, alphabet=alphabet)


def markov_mixture_bits(
    sequence: Symbols, order: int, *, alphabet: Alphabet = None, concentration: float = 0.5
) -> float:
    """The mixture of Markov chains of one order, (6.14). The first `order` symbols are coded uniformly.

    Each context has a Dirichlet prior. A concentration of 1 gives the uniform prior of Remark 6.1.
    """
    symbols, size = numbered(sequence, alphabet)
    tree = markov_levels(symbols, whole_from(0, "order", order))
    return markov_bits(tree, size, between(0, math.inf, "concentration", concentration))


def all_orders_bits(sequence: Symbols, *, alphabet: Alphabet = None) -> float:
    """The mixture of those mixtures, in which order m has the weight 1 / ((m + 1) (m + 2)) (Corollary 6.1).

    Its bits for each symbol tend to the entropy rate of any stationary source.
    """
    symbols, size = numbered(sequence, alphabet)
    n, each, logs = len(symbols), math.log2(size), -math.inf
    if size == 1:
        return 0.0
    for order, level in enumerate(_padded_levels(symbols, n)):
        # From this order on, each spends at least so much on the symbols whose context is new.
        lone = n - int(level.totals.sum())
        if (lone + len(level.totals)) * each > _NEGLIGIBLE_BITS - logs:
            return -logs
        bits = float(context_bits(level, size).sum()) + lone * each
        logs = float(np.logaddexp2(logs, -bits - math.log2((order + 1) * (order + 2))))
    # No context occurs twice any more, so all the higher orders code each symbol uniformly.
    return -float(np.logaddexp2(logs, -n * each - math.log2(order + 2)))


def ctw_bits(sequence: Symbols, depth: int, *, weight: float = 0.5, alphabet: Alphabet = None) -> float:
    """Context-tree weighting with KT leaves: the mixture of all trees up to a depth (Remark 6.3).

    The first `depth` symbols serve only as context. `weight` is the prior chance that a node is a leaf.
    """
    symbols, size = numbered(sequence, alphabet)
    depth, weight = whole_from(0, "depth", depth), between(0, 1, "weight", weight, ends_allowed=True)
    if len(symbols) <= depth:
        return 0.0
    tree = list(levels(symbols, int(symbols.max()) + 1, np.arange(depth, len(symbols)), depth))
    return weighted_bits(tree, size, weight)
