"""Independent observations beside one fixed law."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from shortlaw.data.observations import Observations
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.plots.bins import Bins, Column, residuals
from shortlaw.plots.canvas import (
    DATA,
    DATA_FILL,
    LAW,
    Heading,
    Picture,
    chance_band,
    label,
    legend,
    picture,
    plain,
)

_MOST_LABELS = 30
"""The rarer ones share a last bar."""
_MOST_MARKS = 400
"""Of censored values. Beyond, only every k-th is marked."""
_RESIDUAL = "residual\n(in sd)"
_HEIGHTS = 3, 1


def histogram(program: Term, data: Observations, heading: Heading) -> Picture:
    column, page = Column(program, data), picture(heading)
    spikes, values = column.spikes, column.values
    widths = [8, 0.6 + 0.4 * len(spikes)] if len(spikes) else [8]
    panels = page.subplots(
        2, len(widths), sharex="col", squeeze=False, height_ratios=_HEIGHTS, width_ratios=widths
    )
    top, bottom = panels[:, 0]
    rest = np.setdiff1d(np.arange(len(values)), spikes)
    bins = column.bins(rest)
    edges = bins.edges
    spiked = column.expected(values[spikes] - column.width / 2, values[spikes] + column.width / 2)
    seen = np.histogram(values[rest], edges, weights=column.counts[rest])[0]
    expected = column.expected(edges[:-1], edges[1:]) - np.histogram(values[spikes], edges, weights=spiked)[0]
    # Empty bins at the ends are left out, unless the law expects a visible amount there.
    shown = np.flatnonzero((seen > 0) | (expected > min(0.02, 1e-3 * data.n)))
    edges = edges[shown[0] : shown[-1] + 2]
    seen, expected = (one[shown[0] : shown[-1] + 1].clip(0) for one in (seen, expected))
    middles, sizes = (edges[:-1] + edges[1:]) / 2, np.diff(edges)

    is_single = bins.scale == "linear" and sizes[0] < 1.5 * column.width
    if bins.scale == "linear":
        outline = 2 if is_single else 0.6
        if len(seen) >= 100:  # It would hide bars so thin.
            outline = 0
        top.bar(middles, seen, sizes, color=DATA_FILL, edgecolor="white", linewidth=outline, label="data")
        top.margins(x=0.03 if len(seen) > 2 else 1 / len(seen))
        # A line would zigzag between values that the law favours and those that it does not.
        is_jagged = abs(np.diff(expected)).sum() > 6 * expected.max()
        top.plot(middles, expected, "o" if is_jagged else "o-", color=LAW, markersize=3.5, label="law")
        label(top, "", "observations" if is_single else f"observations in a bin of width {sizes[0]:.3g}")
    else:
        floor = (seen / sizes)[seen > 0].min() / 5
        top.stairs(
            (seen / sizes).clip(floor), edges, baseline=floor, fill=True, color=DATA_FILL, label="data"
        )
        top.plot(middles, expected / sizes, "o-", color=LAW, markersize=3.5, label="law")
        top.set(yscale="log", ylim=(floor, 3 * (np.maximum(seen, expected) / sizes).max()))
        label(top, "", "observations per unit (log scale)")
    legend(top)
    _residuals(bottom, middles, residuals(seen, expected))
    label(bottom, plain(column.name) + _set_scale(bottom, bins), _RESIDUAL)
    if is_single and column.width >= 1:
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    if len(spikes):
        names = [plain(data.value_text(place), 16) for place in spikes]
        _bars(panels[0, 1], panels[1, 1], names, column.counts[spikes], spiked)
        label(panels[0, 1], "", "observations", "Spikes")
        label(panels[1, 1], "value", "")
    return page


def labels(program: Term, data: Observations, heading: Heading) -> Picture:
    column, page = Column(program, data), picture(heading)
    top, bottom = page.subplots(2, sharex=True, height_ratios=_HEIGHTS)
    order = np.argsort(-column.counts, kind="stable")
    expected = column.expected(column.values - 0.5, column.values + 0.5)
    shown, others = order[:_MOST_LABELS], order[_MOST_LABELS:]
    names = [plain((data.labels or ())[data.cells[place]], 24) for place in shown]
    if len(others):
        names.append(f"{len(others):,} others")
    seen, expected = (np.r_[one[shown], one[others].sum()][: len(names)] for one in (column.counts, expected))
    _bars(top, bottom, names, seen, expected)
    legend(top)
    label(top, "", "observations")
    label(bottom, plain(data.column or "label"), _RESIDUAL)
    return page


def survival(program: Term, data: Observations, heading: Heading) -> Picture:
    """A histogram would count the censored as if they had ended, so this draws the Kaplan-Meier curve."""
    column, page = Column(program, data), picture(heading)
    top, bottom = page.subplots(2, sharex=True, height_ratios=_HEIGHTS)
    values, censored = column.values, np.array(data.censored, float)
    ended, half = column.counts - censored, column.width / 2
    # A censored value is known only to have reached its cell, so it is not at risk there.
    at_risk = column.counts[::-1].cumsum()[::-1] - censored
    share = np.cumprod(1 - ended / at_risk.clip(1))
    bins = column.bins(np.arange(len(values)))
    top.step(
        np.r_[values[0] - half, values],
        np.r_[1, share],
        where="post",
        color=DATA,
        label="data (Kaplan-Meier)",
    )
    marks = np.flatnonzero(censored)[:: 1 + np.count_nonzero(censored) // _MOST_MARKS]
    top.plot(values[marks], share[marks], "|", color=DATA, markersize=9, label="censored")
    grid = np.interp(np.linspace(0, len(bins.edges) - 1, 600), np.arange(len(bins.edges)), bins.edges)
    grid = grid[grid >= values[0] - half]
    top.plot(grid, column.above(grid), color=LAW, label="law")
    top.set_ylim(0, 1.03)
    legend(top)
    label(top, "", "share that lasts longer")

    # A bin expects the hazard to which the observations were exposed in it.
    starts = column.above(values - half)
    exits = np.r_[-np.log(starts), -np.log((starts + column.above(values + half)) / 2)]
    weights, hazards = np.r_[censored, ended], -np.log(column.above(bins.edges))
    exposure = np.array([weights[weights > 0] @ np.minimum(exits[weights > 0], hazard) for hazard in hazards])
    seen = np.histogram(values, bins.edges, weights=ended)[0]
    middles, used = (bins.edges[:-1] + bins.edges[1:]) / 2, np.diff(exposure) + seen > 0
    _residuals(bottom, middles[used], residuals(seen, np.diff(exposure))[used])
    label(bottom, plain(column.name) + _set_scale(bottom, bins), "residual of the\nendings (in sd)")
    return page


def _set_scale(axes: Axes, bins: Bins) -> str:
    if bins.scale == "asinh":
        axes.set_xscale("asinh", linear_width=bins.spread)
        # Ticks much nearer to 0 than the linear part is wide would print on top of each other.
        axes.set_xticks([x for x in axes.get_xticks() if x == 0 or abs(x) >= bins.spread])
        axes.set_xlim(bins.edges[0], bins.edges[-1])
    else:
        axes.set_xscale(bins.scale)
    return {"linear": "", "log": " (log scale)", "asinh": " (log scale away from 0)"}[bins.scale]


def _bars(top: Axes, bottom: Axes, names: list[str], seen: Floats, expected: Floats) -> None:
    places = np.arange(len(names), dtype=float)
    top.bar(places, seen, 0.7, color=DATA_FILL, label="data")
    top.plot(places, expected, "o", color=LAW, markersize=5, label="law")
    _residuals(bottom, places, residuals(seen, expected))
    is_crowded = max(map(len, names)) * len(names) > 70 or (len(names) > 1 and names[0][-1:].isdigit())
    bottom.set_xticks(places, names, rotation=45 * is_crowded, ha="right" if is_crowded else "center")
    bottom.set_xlim(-0.7, len(names) - 0.3)


def _residuals(axes: Axes, places: Floats, sizes: Floats) -> None:
    axes.vlines(places, 0, sizes, color=DATA, linewidth=1)
    axes.plot(places, sizes, "o", color=DATA, markersize=3)
    chance_band(axes, abs(sizes).max(initial=0))
