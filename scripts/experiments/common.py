"""What the experiments share: samples of any size, and curves with bands."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy
from scipy.stats import binomtest

import shortlaw

N = "sample size n"


def cell_masses(program, resolution):
    """The cells that hold all but a negligible share of a law, and the mass of each."""
    law = shortlaw.Law(program)
    first, last = round(law.ppf(1e-15) / resolution), round(law.isf(1e-15) / resolution)
    values = np.arange(first, last + 1) * resolution
    return values, law.cell_probability(values, resolution)


def sample(cells, n, rng, resolution=1):
    """n draws, as a count for each cell. So a billion of them cost no more than ten."""
    values, masses = cells
    return shortlaw.observe(values, counts=rng.multinomial(n, masses / masses.sum()), resolution=resolution)


def coin(heads, n):
    return shortlaw.observe([0, 1], counts=[n - heads, heads])


def where(rows, **wanted):
    return [row for row in rows if all(row.get(name) == value for name, value in wanted.items())]


def distinct(rows, name):
    return list(dict.fromkeys(row[name] for row in rows))


def column(rows, name):
    return np.array([row[name] for row in rows])


def runs_by(rows, x, y):
    """The values of column x, ascending, and for each the values of column y in all the runs."""
    xs, ys = column(rows, x), column(rows, y)
    return np.unique(xs), [ys[xs == value] for value in np.unique(xs)]


def means(rows, x, y):
    xs, groups = runs_by(rows, x, y)
    return xs, np.array([group.mean() for group in groups])


def figure(title, columns, rows=1, note="Lines are means over runs. Bands hold the middle 80% of the runs."):
    page = Figure(figsize=(max(5 * columns, 7), 4.5 * rows + 0.7), layout="constrained")
    page.suptitle(title, fontweight="bold")
    page.supxlabel(note, fontsize=9, color="0.35")
    panels = page.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return page, panels


def band(axes, rows, x, y, label, color=None, centre=np.mean):
    """Draws the centre of y against x, in a band of its spread. Returns the colour."""
    xs, groups = runs_by(rows, x, y)
    (line,) = axes.plot(xs, list(map(centre, groups)), marker="." * (len(xs) < 30), label=label, color=color)
    low, high = np.transpose([np.quantile(group, [0.1, 0.9]) for group in groups])
    axes.fill_between(xs, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line.get_color()


def rate(axes, rows, x, y, label):
    """Draws the share of runs in which y is 1, in an 80% confidence band."""
    xs, groups = runs_by(rows, x, y)
    (line,) = axes.plot(*means(rows, x, y), ".-", label=label)
    limits = [binomtest(int(group.sum()), len(group)).proportion_ci(0.8, "wilson") for group in groups]
    axes.fill_between(xs, *np.transpose(limits), color=line.get_color(), alpha=0.15, linewidth=0)


def predict(axes, x, y, label, color="black"):
    """Theory is always dashed."""
    axes.plot(x, np.broadcast_to(y, np.shape(x)), "--", color=color, linewidth=1.2, label=label)


def finish(axes, title, xlabel, ylabel, columns=1, **settings):
    """The legend goes below the panel, where it hides nothing."""
    axes.set(xlabel=xlabel, ylabel=ylabel, **settings)
    axes.set_title(title, fontsize=10.5)
    below = offset_copy(axes.transAxes, axes.figure, y=-34, units="points")
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize=9,
    )
