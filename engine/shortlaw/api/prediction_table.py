"""Predictions for the rows of a file, as `shortlaw predict` gives them."""

import math
from typing import Any

import numpy as np

from shortlaw.api.prediction import new_columns, predictions
from shortlaw.api.runs import Run
from shortlaw.data.messages import quoted
from shortlaw.data.new_rows import NewColumn, read_columns
from shortlaw.data.typed import read_flags
from shortlaw.errors import InputError

Row = dict[str, Any]


def predicted_rows(run: Run, source: str, level: float, **how: Any) -> list[Row]:
    """`how` is as for `read`. An input that the winner does not read may be absent."""
    if not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, as 0.95 does, but is {level:g}.")
    law, own, flags = run.predictive_law, run.data["column"], run.data.get("censored")
    found, size = read_columns(source, [*(one.name for one in law.inputs), own, flags], **how)
    *given, values, censored = found
    columns = new_columns(law, run.program.term, {k: one for k, one in enumerate(given) if one}, size)
    laws, fields = predictions(law, columns, size), dict[str, list[Any]]()
    if law.labels is None:
        lower, median, upper = laws.ppf([(1 - level) / 2, 0.5, (1 + level) / 2])
        summaries = {"mean": laws.mean(), "median": median, "lower": lower, "upper": upper}
        fields |= {name: _finite(column) for name, column in summaries.items()}
    if laws.labels:
        shares = laws.probabilities()
        fields["label"] = [laws.labels[place] for place in np.nan_to_num(shares).argmax(axis=1).tolist()]
        fields["probabilities"] = [dict(zip(laws.labels, row, strict=True)) for row in shares.tolist()]
    remarks: dict[int, str] = {}
    if values:
        is_censored = np.zeros(size, bool)
        if censored:
            is_censored[~censored.blanks] = read_flags(censored, ~censored.blanks)
        observed = NewColumn.of(values, law.labels)
        fields["bits"] = _finite(laws.bits(observed, is_censored))
        kind = "none of the labels" if law.labels else "not a number"
        remarks = {
            row: f"Its own value, {quoted(text)}, is {kind}." for row, text in observed.strange_rows().items()
        }
    rows = [dict(zip(fields, cells, strict=True)) for cells in zip(*fields.values(), strict=True)]
    for place, problem in enumerate(laws.problems):
        if problem:
            rows[place] = dict.fromkeys(fields) | {"problem": problem}
        elif place in remarks:
            rows[place]["problem"] = remarks[place]
    return rows


def _finite(values: Any) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
