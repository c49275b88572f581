"""What the predictive law makes of each input, and whether its chances come true."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from shortlaw.data.observations import Observations
from shortlaw.inference.effects import Effect
from shortlaw.inference.new_rows import mixtures_at
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.inference.row_mixtures import RowMixtures
from shortlaw.machine.fast.cells import Cells, nearest
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.plots.canvas import LAW, Heading, Picture, label, picture, plain

_INPUTS_SHOWN, _PANELS_ACROSS = 12, 3
_CLASSES_SHOWN, _LEVELS_SHOWN = 6, 12
"""The commonest labels of the explained column, and of an input."""
_GRID = 40
"""The most values of a numeric input at which the law is worked out."""
_MOST_ROWS = 3000
"""Of more rows, a sample is drawn for the calibration."""
_GROUPS = 10
"""The calibration cuts the chances from 0 to 1 into so many equal parts."""
_Z95 = 1.96
"""Half of a normal 95% interval, in standard deviations."""


@np.errstate(all="ignore")
def effects_picture(law: PredictiveLaw, data: Observations, effects: Sequence[Effect]) -> Picture:
    places = sorted(range(len(effects)), key=lambda place: effects[place].rank())[:_INPUTS_SHOWN]
    down = math.ceil((len(places) + 1) / _PANELS_ACROSS)
    what = "chance" if law.classes else f"mean of {data.column or 'the value'}"
    page = picture(
        Heading("Each input, with the others at typical values", f"The {what}, and a 95% band for it."),
        1 + 2.5 * down,
    )
    panels = page.subplots(down, min(len(places) + 1, _PANELS_ACROSS), squeeze=False).ravel()
    arrays = RowArrays.of(data, Cells.of(data))
    for place, axes in zip(places, panels, strict=False):
        _effect(axes, law, data, arrays.inputs[:, place], place)
        effect = effects[place]
        title = f"{effect.bits:,.1f} bits, {'in' if effect.used else 'not in'} the winner"
        label(axes, plain(effect.name, 30), "", title)
        if place != places[0]:
            axes.sharey(panels[0])
    if len(law.classes or ()) > 2:
        panels[0].legend(fontsize="x-small", frameon=False)
    _calibration(panels[len(places)], law, arrays)
    for axes in panels[len(places) + 1 :]:
        axes.set_visible(False)
    return page


def _laws(law: PredictiveLaw, inputs: Floats) -> RowMixtures:
    return mixtures_at(law, inputs, lambda program, row: None)


def _effect(axes: Axes, law: PredictiveLaw, data: Observations, seen: Floats, place: int) -> None:
    given, seen = data.inputs[place], seen[np.isfinite(seen)]
    if not len(seen):
        return
    grid, counts = np.unique(seen, return_counts=True)
    if is_discrete := given.labels is not None or len(grid) <= 2:
        grid = np.sort(grid[np.argsort(-counts, kind="stable")[:_LEVELS_SHOWN]])
    elif len(grid) > _GRID:
        grid = np.unique(np.quantile(grid, np.linspace(0, 1, _GRID), method="nearest"))
    inputs = np.tile([nearest(one.stand_in) for one in data.inputs], (len(grid), 1))
    inputs[:, place] = grid
    laws, classes = _laws(law, inputs), law.classes or ()
    shown: Sequence[int | None] = [1] if classes else [None]
    if classes and len(classes) != 2:
        shown = np.argsort(-np.array(data.counts), kind="stable")[:_CLASSES_SHOWN].tolist()
    for number, cell in enumerate(shown):
        middle, error = laws.estimates(cell)
        low, high = middle - _Z95 * error, middle + _Z95 * error
        if classes:
            low, high = low.clip(0, 1), high.clip(0, 1)
        colour = LAW if len(shown) == 1 else f"C{number}"
        name = None if cell is None else plain(classes[cell], 16)
        if is_discrete:
            x = np.arange(len(grid)) + 0.08 * (number - len(shown) / 2 + 0.5)
            axes.errorbar(
                x, middle, [middle - low, high - middle], fmt="o", color=colour, markersize=4, label=name
            )
        else:
            axes.fill_between(grid, low, high, color=colour, alpha=0.18, linewidth=0)
            axes.plot(grid, middle, color=colour, label=name)
    if is_discrete:
        names = [plain(given.labels[int(x)], 12) if given.labels else f"{x:g}" for x in grid]
        is_crowded = sum(map(len, names)) > 22
        axes.set_xticks(
            range(len(grid)), names, rotation=35 * is_crowded, ha="right" if is_crowded else "center"
        )
        axes.set_xlim(-0.6, len(grid) - 0.4)
    else:
        marks = np.quantile(seen, np.linspace(0, 1, min(len(seen), 100)))
        axes.plot(marks, 0 * marks + 0.02, "|", color="grey", alpha=0.5, transform=axes.get_xaxis_transform())


def _calibration(axes: Axes, law: PredictiveLaw, arrays: RowArrays) -> None:
    rng, data = np.random.default_rng(0), arrays.data
    rows = np.arange(len(arrays))
    if len(rows) > _MOST_ROWS:
        rows = rng.choice(len(arrays), _MOST_ROWS, replace=False)
    laws, counts = _laws(law, arrays.inputs[rows]), arrays.weights[rows]
    cells = np.array(data.cells, float)[arrays.rows.places[rows]]
    if law.classes:
        numbers = np.arange(len(law.classes))[len(law.classes) == 2 :, None] + np.zeros(len(rows))
        said = np.exp([laws.log_masses(one, one) for one in numbers]).ravel()
        came = (numbers == cells).ravel()
        groups, counts = (said * _GROUPS).clip(0, _GROUPS - 1).astype(int), np.tile(counts, len(numbers))
        sizes = np.bincount(groups, counts)
        said, came = (np.bincount(groups, one * counts) / sizes for one in (said, came))
        names = "chance given", "share that came true"
    else:
        far = np.full(len(rows), math.inf)
        own = np.exp(laws.log_masses(cells, np.where(arrays.records["is_tail"][rows], far, cells)))
        ranks = np.exp(laws.log_masses(-far, cells - 1)) + rng.random(len(rows)) * own
        said, sizes = np.r_[np.arange(1, _GROUPS) / _GROUPS, 0.95], counts.sum()
        came = (np.abs(ranks - 0.5) < said[:, None] / 2) @ counts / sizes
        names = "level of the interval", "share inside it"
    axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
    axes.errorbar(said, came, _Z95 * np.sqrt(said * (1 - said) / sizes), fmt="o", color=LAW, markersize=3)
    axes.set_ylim(-0.04, 1.04)
    label(axes, *names, "Calibration, on these rows")
