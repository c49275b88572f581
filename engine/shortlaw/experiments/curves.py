"""Figures in one style: measured curves in bands, and theory dashed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy
from scipy.stats import binomtest

from shortlaw.experiments.tables import Rows, means, runs_by

N = "sample size n"


def figure(
    title: str,
    columns: int = 1,
    rows: int = 1,
    note: str = "Lines are means over runs. Bands hold the middle 80% of the runs.",
) -> tuple[Figure, list[Axes]]:
    page = Figure(figsize=(max(5 * columns, 7), 4.5 * rows + 0.7), layout="constrained")
    page.suptitle(title, fontweight="bold")
    page.supxlabel(note, fontsize=9, color="0.35")
    panels = list(page.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return page, panels


def band(
    axes: Axes,
    rows: Rows,
    x: str,
    y: str,
    label: str | None = None,
    color: Any = None,
    centre: Callable[[Any], Any] = np.mean,
) -> Any:
    """Draws the centre of y against x, in a band of its spread. Returns the colour."""
    xs, groups = runs_by(rows, x, y)
    (line,) = axes.plot(xs, list(map(centre, groups)), marker="." * (len(xs) < 30), label=label, color=color)
    low, high = np.transpose([np.quantile(group, [0.1, 0.9]) for group in groups])
    axes.fill_between(xs, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line.get_color()


def rate(axes: Axes, rows: Rows, x: str, y: str, label: str | None = None) -> None:
    """Draws the share of runs in which y is 1, in an 80% confidence band."""
    xs, groups = runs_by(rows, x, y)
    (line,) = axes.plot(*means(rows, x, y), ".-", label=label)
    limits = [binomtest(int(group.sum()), len(group)).proportion_ci(0.8, "wilson") for group in groups]
    axes.fill_between(xs, *np.transpose(limits), color=line.get_color(), alpha=0.15, linewidth=0)


def predict(axes: Axes, x: Any, y: Any, label: str | None, color: Any = "black") -> None:
    """Theory is always dashed."""
    axes.plot(x, np.broadcast_to(y, np.shape(x)), "--", color=color, linewidth=1.2, label=label)


def finish(axes: Axes, title: str, xlabel: str, ylabel: str, columns: int = 1, **settings: Any) -> None:
    """The legend goes below the panel, where it hides nothing."""
    axes.set(xlabel=xlabel, ylabel=ylabel, **settings)
    axes.set_title(title, fontsize=10.5)
    if not axes.get_legend_handles_labels()[0]:
        return
    below = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-34, units="points")
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=9,
    )
