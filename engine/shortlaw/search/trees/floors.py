"""What the dovetailer can tell about a bare learned family of high order without running it."""

import math

from shortlaw.information.contexts import lone_symbols
from shortlaw.information.universal import markov_levels
from shortlaw.language.primitives import CTW, DIRICHLET, KT, LITERAL
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import MARGIN
from shortlaw.search.problem import SCREENED_ROWS, Problem

_HIGH_ORDER = 24


def high_order_floor(program: Term, problem: Problem) -> float | None:
    """A lower bound on the data bits. None for any other program, or where the symbols are no labels.

    `anything` codes the first rows. A chain spends as much on the first symbol in each context, and a higher
    order has no fewer contexts.
    """
    if program.primitive not in (KT, CTW, DIRICHLET) or not problem.data.labels:
        return None
    order = program.args[-1]
    if order.primitive is not LITERAL or order.value <= _HIGH_ORDER:
        return None
    rows = min(int(order.value), problem.data.n)
    if program.primitive is not CTW:
        rows = max(rows, problem.noted("contexts", lambda: _contexts(problem)))
    return float(rows * math.log2(len(problem.data.labels)) * (1 - 1e-12) - MARGIN)


def _contexts(problem: Problem) -> int:
    """How many of length `_HIGH_ORDER` occur in the first rows."""
    tree = markov_levels(problem.row_arrays.rows.places[:SCREENED_ROWS], _HIGH_ORDER)
    return len(tree[-1].totals) + lone_symbols(tree)
