"""The tree that counts for most in the mixture that `ctw` makes."""

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.information.arguments import Integers
from shortlaw.information.contexts import context_bits, levels
from shortlaw.language.primitives import CTW, LITERAL
from shortlaw.language.terms import Term
from shortlaw.machine.grouping import rows_of, symbols_by_place

_TIE = 1e-9
"""In bits. Small counts make exact ties, which go to the smaller tree and not by rounding."""

Context = tuple[int, ...]
"""Symbols in the order of the sequence, so that the latest comes last."""


def likeliest_contexts(program: Term, data: Observations) -> list[Context] | None:
    """The leaves that occur, of the tree with the highest posterior. None but for a bare `ctw`."""
    if program.primitive is not CTW or program.args[0].primitive is not LITERAL or not data.ordered:
        return None
    symbols, size = symbols_by_place(data)[rows_of(data).places], len(data.labels) if data.labels else 2
    depth = int(program.args[0].value)
    if depth >= len(symbols) or symbols.min() < 0:
        return None
    rows = np.arange(depth, len(symbols))
    tree = list(levels(symbols, size, rows, depth))
    # Above the full depth, it costs a bit to say whether a context is a leaf, even if it never occurs.
    bits = context_bits(tree[-1], size) + (len(tree) <= depth)
    splits = [np.zeros(len(bits), bool)]
    for length in reversed(range(len(tree) - 1)):
        own, parents = context_bits(tree[length], size), tree[length + 1].parents
        seen = np.bincount(parents, minlength=len(own))
        split = np.bincount(parents, bits, len(own)) + (size - seen) * (length + 1 < depth)
        splits.insert(0, (seen > 0) & (split < own - _TIE))
        bits = 1 + np.where(splits[0], split, own)
    found: list[Context] = []
    waiting: list[tuple[Context, int, Integers]] = [((), 0, rows)]
    while waiting:
        context, place, rows = waiting.pop()
        if not splits[len(context)][place]:
            found.append(context)
            continue
        earlier = symbols[rows - len(context) - 1]
        first = int(tree[len(context) + 1].parents.searchsorted(place))
        children = enumerate(np.unique(earlier).tolist(), first)
        waiting += [((symbol, *context), child, rows[earlier == symbol]) for child, symbol in children][::-1]
    return found
