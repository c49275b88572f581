"""Symbols whose law depends on a context: the tree of contexts, and what follows each."""

from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from shortlaw.data.observations import Observations
from shortlaw.fit.memory import row_laws
from shortlaw.language.needs import longest_lag
from shortlaw.language.primitives import CTW, DIRICHLET, KT, LITERAL
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.plots.branches import RowGroup, RowGrouper
from shortlaw.plots.canvas import LAW, QUIET, Heading, Picture, chance_band, label, legend, picture, plain
from shortlaw.plots.series import hidden_states, mark_changes, show_states

_MOST_SYMBOLS = 9
"""With one more for all the others, they use up the colours."""
_STRETCHES = 100
"""The cost along a sequence is averaged over about so many, or over fewer if they would be short."""
_COLORS = [colormaps["tab10"](place) for place in (0, 1, 2, 3, 4, 5, 6, 8, 9, 7)]


def by_context(program: Term, data: Observations, heading: Heading) -> Picture:
    laws, alphabet = row_laws(program, data), data.labels or ("0", "1")
    orders = [node.args[-1] for node in program.walk() if node.primitive in (KT, CTW, DIRICHLET)]
    start = max([longest_lag(program) or 0, *(int(m.value) for m in orders if m.primitive is LITERAL)])
    rows = np.arange(min(start, laws.size - 1), laws.size)
    root = RowGrouper(program, data).tree(rows)
    leaves = root.leaves()

    # The commonest symbols get a column each, and the others share the last.
    shown = np.sort(np.array(data.cells)[np.argsort(data.counts, kind="stable")[::-1][:_MOST_SYMBOLS]])
    shown = np.arange(len(alphabet)) if len(alphabet) <= _MOST_SYMBOLS else shown
    names = [plain(alphabet[symbol], 16) for symbol in shown] + ["others"] * (len(shown) < len(alphabet))
    every = np.arange(laws.size)
    chances = np.transpose([laws.between(every, symbol - 0.5, symbol + 0.5) for symbol in shown])
    outcomes = laws.row_arrays.records["value"][every, None] == shown
    chances, seen = (
        np.c_[one, 1 - one.sum(axis=1)][:, : len(names)].clip(0, 1) for one in (chances, outcomes)
    )

    def totals(by_row: Floats) -> Floats:
        return np.array([laws.row_arrays.weights[leaf.rows] @ by_row[leaf.rows] for leaf in leaves])

    counts, expected, sizes = totals(seen), totals(chances), totals(np.ones(laws.size))
    body = 1.3 + 0.26 * max(len(leaves), 5)
    states = hidden_states(program, data)
    heights = [body + 0.3] + [1.8] * (data.ordered + bool(states))
    page = picture(heading, 0.6 + sum(heights))
    panels = page.subfigures(len(heights), squeeze=False, height_ratios=heights)
    tree, bars, misses = panels[0, 0].subplots(1, 3, sharey=True, width_ratios=[1, 4, 1.7])
    places = np.arange(len(leaves))
    _tree(tree, root, {id(leaf): place for place, leaf in enumerate(leaves)})
    tree.set_axis_off()
    tree.set_ylim(len(leaves) - 0.4, -0.6)
    texts = [f"{plain(leaf.name, 44)}  (n = {size:,.0f})" for leaf, size in zip(leaves, sizes, strict=True)]
    bars.set_yticks(places, texts)
    bars.tick_params(labelleft=True, labelsize=8.5)
    residuals = (counts - expected) / np.sqrt(totals(chances * (1 - chances)).clip(0.01))
    for shares, offset, height, alpha in ((counts, -0.14, 0.46, 1.0), (expected, 0.26, 0.24, 0.5)):
        shares = shares / sizes[:, None]
        for own, left, color in zip(shares.T, (shares.cumsum(axis=1) - shares).T, _COLORS, strict=False):
            bars.barh(places + offset, own, height, left, color=color, alpha=alpha)
    for own, color in zip(residuals.T, _COLORS, strict=False):
        misses.plot(own, places, "o", color=color, markersize=4)
    chance_band(misses, abs(residuals).max(), is_upright=False)
    bars.set_xlim(0, 1)
    what = "next symbol" if data.ordered else f"value of {plain(data.column or 'the column', 30)}"
    label(bars, f"share of each {what}", "", "Thick bar: data. Thin bar: law.")
    label(misses, "residual (in sd)", "")
    patches = [Patch(color=color) for color in _COLORS[: len(names)]]
    columns = min(len(names), max(60 // (max(map(len, names)) + 4), 1))
    panels[0, 0].legend(patches, names, loc="outside upper center", ncols=columns, frameon=False, fontsize=9)
    if data.ordered:
        mark_changes(axes := panels[1, 0].subplots(), program, replace(data, timeline=None), laws.size)
        _cost(axes, laws, every, len(alphabet))
    if states:
        show_states(panels[2, 0].subplots(), np.asarray(every + 1, float), states[0], states[1][: laws.size])
    return page


def _tree(axes: Axes, branch: RowGroup, places: dict[int, int], depth: int = 0) -> float:
    """Returns the height at which the branch stands."""
    heights = [_tree(axes, child, places, depth + 1) for child in branch.children]
    if not heights:
        axes.plot(depth, places[id(branch)], "o", color=QUIET, markersize=3)
        line = axes.plot([depth, 1000], [places[id(branch)]] * 2, ":", color="0.8", scalex=False, zorder=0)[0]
        line.set_in_layout(False)
        return places[id(branch)]
    axes.hlines(heights, depth, depth + 1, color=QUIET, linewidth=1)
    axes.vlines(depth, heights[0], heights[-1], color=QUIET, linewidth=1)
    if not depth:
        axes.set_xlim(-0.2, max(len(leaf.tests) for leaf in branch.leaves()) + 0.3)
    return (heights[0] + heights[-1]) / 2


def _cost(axes: Axes, laws: RowLaws, rows: Integers, symbols: int) -> None:
    """Where the sequence is easy to predict, and how fast a learned family learns."""
    bits, length = laws.bits(), max(len(rows) // _STRETCHES, min(20, 1 + len(rows) // 20))
    starts = rows[::length][: max(len(rows) // length, 1)]
    edges = np.r_[starts, len(rows)]
    axes.stairs(
        np.add.reduceat(bits, starts) / np.diff(edges), edges + 0.5, baseline=None, color=LAW, label="law"
    )
    axes.axhline(np.log2(symbols), color=QUIET, linestyle="--", linewidth=1, label="equally likely symbols")
    legend(axes)
    part = f", in the first {laws.size:,} of {len(laws.row_arrays):,}" * (laws.size < len(laws.row_arrays))
    label(axes, "position t" + part, "bits a symbol", "The cost along the sequence")
