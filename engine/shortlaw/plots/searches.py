"""What a search weighed up: the frontier, the history of its leaders, and the case for the winner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from shortlaw.inference.evidence import Saving
from shortlaw.plots.canvas import DATA, LAW, QUIET, Heading, Picture, label, picture, plain


class PlottedProgram(NamedTuple):
    program_bits: int
    data_bits: float
    effort: float = 0.0


class Course(NamedTuple):
    ranked: Sequence[PlottedProgram]
    records: Sequence[PlottedProgram]
    history: Sequence[PlottedProgram]
    complete_bits: int
    effort: float
    rival: str
    evidence: Sequence[Saving]


def search_picture(course: Course, heading: Heading) -> Picture:
    below = 1.2 + 0.24 * (len(course.evidence) + 1) if course.evidence else 0
    page = picture(heading, 4 + below)
    heights = [3.5, below] if below else [3.5]
    parts = page.subfigures(len(heights), squeeze=False, height_ratios=heights)
    frontier, history = parts[0, 0].subplots(1, 2)
    _frontier(frontier, course)
    _history(history, course)
    if below:
        _evidence(parts[1, 0].subplots(), course)
        parts[1, 0].suptitle(f"Why it beats {plain(course.rival, 85)}", size=10, x=0.01, ha="left")
    return page


def _frontier(axes: Axes, course: Course) -> None:
    winner = course.ranked[0]

    def placed(points: Sequence[PlottedProgram]) -> tuple[list[int], list[float]]:
        return [one.program_bits for one in points], [one.data_bits - winner.data_bits for one in points]

    axes.step(*placed(course.records), ".-", where="post", color=DATA, label="best at each length")
    if course.ranked[1:]:
        axes.plot(*placed(course.ranked[1:]), "o", color=LAW, fillstyle="none", label="runners-up")
    axes.plot(*placed([winner]), "*", color=LAW, markersize=13, label="winner")
    lengths = np.linspace(0, 1.08 * max(one.program_bits for one in (*course.records, *course.ranked)), 400)
    axes.plot(
        lengths, winner.program_bits - lengths, "--", color=QUIET, lw=1, label="same total as the winner"
    )
    axes.axvspan(
        0, min(course.complete_bits, lengths[-1]), color="0.93", zorder=0, label="all programs tried"
    )
    axes.set_xlim(0, lengths[-1])
    _compress(axes)
    axes.set_ylim(top=max(axes.get_ylim()[1] * 30, 1000))  # Room for the legend.
    axes.legend(fontsize=8, edgecolor="none", loc="upper right")
    label(axes, "program bits", "data bits beyond the winner's", "What a longer program buys")


def _history(axes: Axes, course: Course) -> None:
    winner = course.ranked[0]
    excess = [
        one.program_bits - winner.program_bits + one.data_bits - winner.data_bits for one in course.history
    ]
    efforts = [one.effort for one in course.history]
    axes.step([*efforts, max(course.effort, *efforts)], [*excess, excess[-1]], where="post", color=DATA)
    axes.plot(efforts, excess, "o", color=DATA, markersize=4)
    axes.plot(efforts[-1], excess[-1], "*", color=LAW, markersize=13)
    _compress(axes)
    axes.set_ylim(bottom=min(*excess, 0) * 1.5 - 1)
    axes.locator_params("x", nbins=5)
    label(axes, "effort (1 is about 10 s)", "total bits beyond the winner's", "Each new leader")


def _compress(axes: Axes) -> None:
    """Early programs lose by thousands of bits, and late ones by a few."""
    axes.set_yscale("symlog", linthresh=10)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def _evidence(axes: Axes, course: Course) -> None:
    names = [f"{plain(one.where, 50)}  (n = {one.observations:,})" for one in course.evidence]
    bits = [
        course.ranked[1].program_bits - course.ranked[0].program_bits,
        *(one.bits for one in course.evidence),
    ]
    bars = axes.barh(range(len(bits)), bits, 0.7, color=[LAW if one > 0 else QUIET for one in bits])
    axes.bar_label(bars, [f"{one:+,.1f}" for one in bits], padding=3, fontsize=8.5)
    axes.set_yticks(range(len(bits)), ["the program's own length", *names], size=9)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.margins(x=0.15)
    label(axes, f"bits that the winner saves ({sum(bits):+,.1f} in all)", "")
