"""What the dovetailer can tell about a bare learned family of high order without running it."""

import math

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
    order = program.args[-1] if program.primitive in (KT, CTW, DIRICHLET) else None
    if (
        order is None
        or order.primitive is not LITERAL
        or order.value <= _HIGH_ORDER
        or not problem.data.labels
    ):
        return None
    if "contexts" not in problem.notes:
        tree = markov_levels(problem.sheet.rows.places[:SCREENED_ROWS], _HIGH_ORDER)
        problem.notes["contexts"] = len(tree[-1].totals) + int(tree[0].totals[0] - tree[-1].totals.sum())
    rows = max(
        min(int(order.value), problem.data.n), problem.notes["contexts"] * (program.primitive is not CTW)
    )
    return float(rows * math.log2(len(problem.data.labels)) * (1 - 1e-12) - MARGIN)
