"""Chooses the picture that suits a law and its data."""

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.errors import DataError
from shortlaw.language.needs import varies
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import numbered
from shortlaw.machine.exact.freezing import Freezer, context_after
from shortlaw.plots import columns, curves, symbols
from shortlaw.plots.canvas import Heading, Picture


def fit_picture(program: Term, data: Observations, heading: Heading) -> Picture:
    check_size(data)
    is_binary = data.resolution == 1 and set(data.cells) <= {0, 1} and data.censored is None
    with np.errstate(all="ignore"):
        if data.has_context and (data.labels is not None or is_binary):
            return symbols.by_context(program, data, heading)
        if data.has_context:
            return curves.by_row(program, data, heading)
        if varies(program):  # On independent data a family is drawn as what it has learned by the end.
            program = Freezer(numbered(program), context_after(numbered(program), data)).law()
        if data.labels is not None:
            return columns.labels(program, data, heading)
        return (columns.survival if data.censored else columns.histogram)(program, data, heading)


def check_size(data: Observations) -> None:
    furthest = max(-data.cells[0], data.cells[-1], 1)
    if not (data.resolution > 1e-100 and furthest * data.resolution < 1e100):
        raise DataError("A plot needs values below 1e100, at a resolution above 1e-100. Change their unit.")
    # Floats must place each value to within its cell, or a thousandth of the range.
    if data.has_context and furthest > 2**50 * (1 + (data.cells[-1] - data.cells[0]) // 1000):
        raise DataError("These values are too close together for floats. To plot them, subtract an offset.")
