"""What the pictures of a series share: its axis of time, its hidden states and its change points."""

from typing import Any

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes

from shortlaw.data.dates import Form
from shortlaw.data.observations import Observations
from shortlaw.fit.memory import floats_follow, memory_of
from shortlaw.fit.models import inlined, value_of
from shortlaw.language.primitives import HIDDEN, TIME
from shortlaw.language.printer import source
from shortlaw.language.terms import Term
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays
from shortlaw.plots.canvas import QUIET, label, legend, plain

_MOST_STRETCHES = 1500
"""A longer series has its dates interpolated, and its hidden states averaged, over about so many."""
_CHANGES_SHOWN = 30
_DATES: Any = dates
"""It has no annotations."""
_COLORS = colormaps["Set2"]


def along(data: Observations, positions: Integers) -> Floats:
    """Where these positions lie on the axis."""
    if (line := data.timeline) is None:
        return np.asarray(positions + 1, float)
    knots = np.unique(np.linspace(positions.min(), positions.max(), _MOST_STRETCHES).round())
    times: Any = line.plotted(knots.tolist())
    return np.asarray(np.interp(positions, knots, times if line.form is None else _DATES.date2num(times)))


def mark_time(axes: Axes, data: Observations) -> str:
    """Returns the axis's name."""
    if (line := data.timeline) is None:
        return "position t"
    if line.form is not None:
        axes.xaxis.set_major_locator(locator := _DATES.AutoDateLocator())
        is_clock = line.form is Form.CLOCK
        axes.xaxis.set_major_formatter(
            _DATES.DateFormatter("%H:%M:%S") if is_clock else _DATES.ConciseDateFormatter(locator)
        )
    return plain(line.name or "time")


def mark_changes(axes: Axes, program: Term, data: Observations, span: int) -> None:
    """A line wherever a test of `t` against a constant turns."""
    turns = set()
    for left, right, *_ in (node.args for node in program.walk() if node.primitive.spelling == "<"):
        if TIME() in (left, right) and (level := value_of(right if left == TIME() else left)) is not None:
            turns.add(np.ceil(level) - 1 if left == TIME() else np.floor(level))
    for place, turn in enumerate(sorted(int(one) for one in turns if 0 < one < span)[:_CHANGES_SHOWN]):
        x = float(along(data, np.array([turn - 1, turn])).mean())
        axes.axvline(x, color=QUIET, linestyle="--", linewidth=1, label=None if place else "change point")


def hidden_states(program: Term, data: Observations) -> tuple[list[str], Floats] | None:
    """For the last `hidden`: each state's law; and by row and state, its chance given all the data."""
    chains = [node for node in program.walk() if node.primitive is HIDDEN]
    if not chains or not floats_follow(program):
        return None
    found = memory_of(program, RowArrays.of(data, Cells.of(data))).hidden_states()
    if not found:
        return None
    chances, count = found[-1], found[-1].shape[1]
    laws = [node for node in inlined(program).walk() if node.primitive is HIDDEN][-1].args[::count]
    names = [column.name for column in data.inputs]
    texts = [source(law, names) for law in laws] if len(chains) == 1 else [""] * count
    return [f"{state}: {plain(text, 110 // len(texts) - 8)}" for state, text in enumerate(texts, 1)], chances


def show_states(axes: Axes, x: Floats, names: list[str], chances: Floats) -> None:
    starts = np.arange(0, len(x), max(len(x) // _MOST_STRETCHES, 1))
    means = np.add.reduceat(chances, starts) / np.diff([*starts, len(x)])[:, None]
    axes.stackplot(
        x[starts],
        means.T,
        labels=names,
        colors=list(map(_COLORS, range(len(names)))),
        step="mid",
        linewidth=0,
    )
    axes.set_ylim(0, 1)
    legend(axes, len(names))
    label(axes, "", "chance of each\nhidden state")
