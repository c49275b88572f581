"""Numbers whose law changes from row to row: a series, or a formula of the inputs."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Input, Rows
from shortlaw.errors import ProgramError
from shortlaw.fit.memory import row_laws
from shortlaw.fit.missing import reads_unknown
from shortlaw.fit.rows import RowSample
from shortlaw.language.needs import learns
from shortlaw.language.primitives import AT, INPUT, PAST, STATEFUL, TIME
from shortlaw.language.terms import Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.fast.cells import nearest
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.plots.canvas import DATA, LAW, Heading, Picture, chance_band, label, legend, picture, plain
from shortlaw.plots.series import along, hidden_states, mark_changes, mark_time, show_states

_MOST_POINTS = 2000
"""Of more rows, a sample is drawn."""
_MOST_JOINED, _CLOSE_UP = 500, 150
"""A series of more rows than the first is not joined by lines. As many as the second get a panel that is."""
_GRID = 200
"""The points along an input at which the law is drawn."""
_SHARES = 0.05, 0.5, 0.95
"""The quantiles of the band and its middle."""
_FURTHEST = 6.0
"""In standard deviations. A residual beyond, which may be infinite, is drawn here."""


def by_row(program: Term, data: Observations, heading: Heading) -> Picture:
    laws, words = row_laws(program, data), {node.primitive for node in program.walk()}
    read = sorted({node.value for node in program.walk() if node.primitive is INPUT})
    is_series = data.ordered and (not read or bool(words & {PAST, AT, TIME, *STATEFUL}) or learns(program))
    rows = np.arange(laws.size)
    if laws.size > _MOST_POINTS:  # At random, since every k-th row could fall in step with a cycle.
        rows = np.sort(np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False))
    has_close_up = is_series and laws.size > _MOST_JOINED
    states = hidden_states(program, data)
    heights = [2] * has_close_up + [3] + [1] * bool(states) + [1.2]
    page = picture(heading, 1.4 + sum(heights))
    panels = page.subplots(len(heights), height_ratios=heights)
    close_up, (top, *middle, bottom) = list(panels[:has_close_up]), panels[has_close_up:]
    top.sharex(bottom)
    top.tick_params(labelbottom=False)
    name = plain(data.column or "value", 40)
    values = laws.row_arrays.records["value"]
    is_log = _is_wide(values)
    # `anything` codes the rows that have too little past, and its band would fill the picture.
    is_judged = np.arange(laws.size) >= 2 * learns(program) * is_series
    is_judged &= ~reads_unknown(laws.reads, RowSample.at(laws.row_arrays, np.arange(laws.size)))
    judged = rows[is_judged[rows] | (rows == rows[-1])]

    if is_series:
        positions = laws.row_arrays.rows.positions(np.arange(laws.size))
        x, x_name = along(data, positions), mark_time(bottom, data)
        mark_changes(top, program, data, int(positions[-1]) + 1)
        for axes, (names, chances) in zip(middle, filter(None, [states]), strict=True):
            axes.sharex(bottom)
            axes.tick_params(labelbottom=False)
            show_states(axes, x, names, chances[: laws.size])
        for axes in close_up:
            first = np.flatnonzero(is_judged | (np.arange(laws.size) == laws.size - 1))[:_CLOSE_UP]
            mark_time(axes, data)
            _band(axes, x[first], _quantiles(laws, first))
            _points(axes, laws, first, x, joined=True)
            label(axes, x_name, name, "The start")
        _band(top, x[judged], _quantiles(laws, judged), thin=has_close_up)
    elif len(read) <= 1 and not learns(program) and not data.inputs[read[0] if read else 0].has_missing:
        given = data.inputs[read[0] if read else 0]
        x, x_name = np.array([nearest(value) for value in given.values])[given.places], plain(given.name)
        x_name += _curve(top, program, laws, given, is_log)
    else:
        x, x_name = np.zeros(laws.size), f"the law's median {name}, given the row's inputs"
        low, x[rows], high = _quantiles(laws, rows)
        top.vlines(x[rows], low, high, color=LAW, alpha=0.25, linewidth=2, label="law: 90% of its mass")
        top.plot(*[[x[rows].min(), x[rows].max()]] * 2, color=LAW, label="law: median")
        if is_log and x[rows].min() > 0:
            top.set_xscale("log")
    _points(top, laws, rows, x, joined=is_series and not has_close_up)
    _frame(top, values[rows], is_log)
    legend(top)
    part = f"{len(rows):,} of the {len(values):,} rows" if len(rows) < len(values) else ""
    label(top, "", name + " (log scale)" * is_log, part)
    _residuals(bottom, laws, judged, x)
    label(bottom, x_name, "residual, as a\nnormal score")
    return page


def _is_wide(values: Floats) -> bool:
    """Whether most of the values would crowd at the foot of a linear axis."""
    return bool(values.min() > 0 and values.max() > max(15 * np.median(values), 50 * values.min()))


def _quantiles(laws: RowLaws, rows: Integers) -> list[Floats]:
    return [laws.quantile(rows, share) for share in _SHARES]


def _band(axes: Axes, x: Floats, quantiles: list[Floats], thin: bool = False) -> None:
    low, median, high = quantiles
    axes.fill_between(x, low, high, color=LAW, alpha=0.18, linewidth=0, label="law: 90% of its mass")
    axes.plot(x, median, color=LAW, linewidth=0.5 if thin else 1.3, label="law: median")


def _curve(axes: Axes, program: Term, laws: RowLaws, given: Input, is_log_y: bool) -> str:
    """The law along one input, between the observed values too. Returns a remark on the scale."""
    seen = np.array([nearest(value) for value in given.values])
    if given.labels is not None:
        places, rows = np.unique(given.places[: laws.size], return_index=True)
        low, median, high = _quantiles(laws, rows)
        axes.bar(places, high - low, 0.6, low, color=LAW, alpha=0.18, label="law: 90% of its mass")
        axes.hlines(median, places - 0.3, places + 0.3, color=LAW, label="law: median")
        if len(places) <= 20:
            axes.set_xticks(places, [plain(given.labels[place], 100 // len(places)) for place in places])
        return ""
    is_log = _is_wide(seen) or bool(is_log_y and 0 < 10 * seen[0] < seen[-1])
    grid = (np.geomspace if is_log else np.linspace)(seen[0], seen[-1], _GRID)
    # A program may need a whole input to be whole.
    grid = np.unique(grid.round() if (seen % 1 == 0).all() else grid)
    column = Input(given.name, tuple(map(Fraction, grid.tolist())), np.arange(len(grid)))
    data = laws.row_arrays.data
    made_up = Rows(np.zeros(len(grid), np.int64), inputs=(column,) * len(data.inputs))
    made_up.places[-1] = len(data.cells) - 1  # So the quantiles are sought over the range of the data.
    try:
        between = RowLaws(program, replace(data, rows=made_up, censored=None))
    except ProgramError:
        between = None
    if between is not None and between.size == len(grid):
        _band(axes, grid, _quantiles(between, np.arange(len(grid))))
    else:  # The program is invalid somewhere between the observed inputs.
        places, firsts = np.unique(given.places[: laws.size], return_index=True)
        _band(axes, seen[places], _quantiles(laws, firsts))
    axes.set_xscale("log" if is_log else "linear")
    return " (log scale)" * is_log


def _points(axes: Axes, laws: RowLaws, rows: Integers, x: Floats, joined: bool) -> None:
    records = laws.row_arrays.records
    is_tail = records["is_tail"][rows] > 0
    seen = rows[~is_tail]
    size = next(size for size, most in ((4.5, 120), (2.5, 1000), (1.5, np.inf)) if len(rows) < most)
    axes.plot(x[seen], records["value"][seen], "o" + "-" * joined, color=DATA, ms=size, lw=0.5, label="data")
    if is_tail.any():
        tails = rows[is_tail]
        axes.plot(x[tails], records["value"][tails], "^", color=DATA, fillstyle="none", label="censored")


def _frame(axes: Axes, values: Floats, is_log: bool) -> None:
    """A band may reach far beyond the data, and must not squeeze it."""
    if is_log:
        axes.set(yscale="log", ylim=(values.min() / 2, values.max() * 2))
    elif margin := 0.3 * np.ptp(values):
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, values.min() - margin), min(high, values.max() + margin))


def _residuals(axes: Axes, laws: RowLaws, rows: Integers, x: Floats) -> None:
    """Each row's rank in its own law, at a random place in its cell (Dunn and Smyth's quantile residuals)."""
    records = laws.row_arrays.records[rows]
    below = laws.between(rows, -np.inf, records["low"])
    within = np.where(records["is_tail"], 1 - below, laws.between(rows, records["low"], records["high"]))
    # A value that is certain has no residual, and a random place would show it as noise.
    ranks = below + np.where(within > 1 - 1e-9, 0.5, np.random.default_rng(0).random(len(rows))) * within
    scores = ndtri(ranks.clip(0, 1)).clip(-_FURTHEST, _FURTHEST)
    axes.plot(x[rows], scores, "o", color=DATA, markersize=3 if len(rows) < 1000 else 1.5)
    chance_band(axes, abs(scores).max())
