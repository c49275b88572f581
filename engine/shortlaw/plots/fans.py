"""The picture of a forecast."""

from collections.abc import Mapping, Sequence

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.machine.fast.cells import centres
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.grouping import rows_of
from shortlaw.plots.canvas import DATA, LAW, Heading, Picture, label, legend, picture, plain
from shortlaw.plots.fits import check_size
from shortlaw.plots.series import along, mark_time

_FEWEST_SHOWN, _SHOWN_A_STEP = 150, 4
"""The positions before a forecast that are drawn: at least the first, and the second for each step ahead."""
_LABELS_SHOWN = 10


def fan_chart(
    data: Observations, bands: Mapping[float, Sequence[tuple[float, float]]], heading: Heading
) -> Picture:
    """The band of level 0 is the median."""
    check_size(data)
    rows, horizon, page = rows_of(data), len(bands[0]), picture(heading, 4.6)
    axes, shown = page.subplots(), min(max(_FEWEST_SHOWN, _SHOWN_A_STEP * horizon), rows.span)
    values = np.full(rows.span, np.nan)
    values[rows.positions(np.arange(len(rows.places)))] = centres(data)[rows.places]
    x, last = along(data, np.arange(rows.span - shown, rows.span + horizon)), values[-1]
    axes.plot(
        x[:shown], values[-shown:], "o-", color=DATA, ms=2.5 if shown < 300 else 1, lw=0.8, label="data"
    )
    for rank, level in enumerate(sorted(bands, reverse=True)):
        low, high = np.array([(last, last), *bands[level]]).T
        if level:
            alpha, name = 0.14 + 0.07 * rank, f"{100 * level:g}%"
            axes.fill_between(x[shown - 1 :], low, high, color=LAW, alpha=alpha, lw=0, label=name)
        else:
            axes.plot(x[shown - 1 :], low, color=LAW, linewidth=1.4, label="median")
    legend(axes, 5)
    label(axes, mark_time(axes, data), plain(data.column or "value", 40))
    return page


def label_chart(data: Observations, chances: Floats, heading: Heading) -> Picture:
    """By label and step. The likeliest labels are shown."""
    page, span, labels = picture(heading, 4.0), rows_of(data).span, data.labels or ()
    axes, x = page.subplots(), along(data, np.arange(span, span + chances.shape[1]))
    for place in np.sort(np.argsort(-chances.sum(axis=1), kind="stable")[:_LABELS_SHOWN]).tolist():
        axes.plot(x, chances[place], "o-", ms=3, label=" " + plain(labels[place], 16))
    axes.set_ylim(-0.02, 1.02)
    legend(axes, 5)
    label(axes, mark_time(axes, data), "probability")
    return page
