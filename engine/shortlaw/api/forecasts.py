"""A forecast: for each coming step its time, its median, an interval and its likeliest value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shortlaw.api.checks import positive, whole_from
from shortlaw.api.flat_tables import flat_table
from shortlaw.data.decimals import decimal_text
from shortlaw.data.messages import printable, quoted
from shortlaw.data.observations import Observations
from shortlaw.data.writing import table_lines
from shortlaw.errors import InputError
from shortlaw.inference.forecasts import Outlook, coming_inputs, outlooks
from shortlaw.inference.predictive import Member
from shortlaw.language.needs import unguarded_inputs
from shortlaw.language.terms import Term
from shortlaw.machine.grouping import rows_of

if TYPE_CHECKING:
    from shortlaw.plots.canvas import Picture
    from shortlaw.store.files import PathLike

MAX_HORIZON = 100_000
_INNER_LEVELS = 0.5, 0.8
"""Of the inner bands of a fan chart."""
_STANDS_OUT = 0.01
"""A cell whose share of the paths exceeds the median's by less than this may do so by chance."""
_UNREACHED = "the law is not defined this far ahead, or takes too many steps"


class ForecastRow(NamedTuple):
    time: str | int | float
    """A date or a number; without a column of times, the position `t`."""
    median: int | float | None
    """This and the interval are None for labels, and where there is a problem."""
    lower: int | float | None
    upper: int | float | None
    value: str | None
    """The likeliest value or label, as exact text. Where no one value stands out, it is the median."""
    probabilities: dict[str, float] | None = None
    problem: str | None = None


@dataclass(frozen=True, repr=False)
class Forecast:
    """A table. Index it by a row's number or a column's name. `pandas.DataFrame(forecast.rows)` takes it."""

    level: float
    rows: tuple[ForecastRow, ...]
    data: Observations
    title: str
    members: int
    """How many laws the paths come from."""
    bands: dict[float, list[tuple[float, float]]] = field(compare=False)
    """By level, an interval for each row."""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[ForecastRow]:
        return iter(self.rows)

    def __getitem__(self, key: int | slice | str) -> Any:
        if not isinstance(key, str):
            return self.rows[key]
        if key not in ForecastRow._fields:
            raise KeyError(
                f"A forecast has the columns {', '.join(ForecastRow._fields)}, and no {quoted(key)}."
            )
        return [getattr(row, key) for row in self.rows]

    def to_json(self) -> dict[str, Any]:
        def fields(row: ForecastRow) -> dict[str, Any]:
            return {name: x for name, x in row._asdict().items() if x is not None or name in row._fields[:5]}

        return {"level": self.level, "rows": list(map(fields, self.rows))}

    def _table(self) -> list[list[str]]:
        names = ["time", "value", "probabilities"] if self.data.labels else list(ForecastRow._fields[:5])
        names += ["problem"] * any(self["problem"])
        return flat_table({name: getattr(row, name) for name in names} for row in self.rows)

    def to_csv(self) -> str:
        return "".join(f"{line}\n" for line in table_lines(self._table()))

    def plot(self, path: "PathLike | None" = None, *, force: bool = False) -> "Picture":
        """The fan chart, as a matplotlib figure. `path` saves it too."""
        from shortlaw.plots.canvas import Heading
        from shortlaw.plots.fans import fan_chart, label_chart

        source = f", by a sum of {self.members} laws" * (self.members > 1)
        heading = Heading(
            self.title, f"A forecast for {len(self):,} steps after {self.data.n:,} observations{source}"
        )
        if self.data.labels:
            chances = [
                [(one or {}).get(label, 0.0) for one in self["probabilities"]] for label in self.data.labels
            ]
            picture = label_chart(self.data, np.array(chances), heading)
        else:
            picture = fan_chart(self.data, self.bands, heading)
        return picture.saved(path, force)

    def __repr__(self) -> str:
        lines = [list(map(printable, line)) for line in self._table()]
        if not self.data.labels and all(line[4] == line[1] for line in lines[1:]):
            lines = [line[:4] + line[5:] for line in lines]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        title = "Forecast" + ("" if self.data.labels else f", with {100 * self.level:g}% intervals")
        return "\n".join([f"{title}:", *("  " + "  ".join(map(str.rjust, line, widths)) for line in lines)])


def checked(data: Observations, horizon: int | None, level: float) -> int:
    """The horizon, which may be left to the rows that end the data. It can be called before any search."""
    if not data.ordered:
        raise InputError("A forecast needs ordered data. Say ordered=True, or give the times as time=.")
    if not positive("level", level) < 1:
        raise InputError(f"`level` is a probability such as 0.95, but is {level!r}.")
    rows = rows_of(data)
    if horizon is None and rows.future is None:
        raise InputError("Say how many steps to forecast, as in --horizon 12.")
    steps = int(rows.future.times[-1]) + 1 - rows.span if horizon is None and rows.future else horizon
    if (steps := whole_from(1, "horizon", steps)) > MAX_HORIZON:
        raise InputError(f"`horizon` may be at most {MAX_HORIZON:,}.")
    coming_inputs(data, steps)
    return steps


def forecast(
    members: Sequence[Member],
    winner: Term,
    title: str,
    data: Observations,
    horizon: int | None,
    level: float,
    seed: int,
) -> Forecast:
    steps, span = checked(data, horizon, level), rows_of(data).span
    times = [data.timeline.label(p) if data.timeline else p + 1 for p in range(span, span + steps)]
    inputs = coming_inputs(data, steps)
    lacking = {place for place, given in enumerate(inputs) if given.has_missing}
    if needed := unguarded_inputs(winner) & lacking:
        given = inputs[min(needed)]
        raise InputError(
            f"The law depends on the input {quoted(given.name)}, which is not known at time "
            f"{times[int(given.places.argmax())]}. End the data with a row for each coming step, with its "
            "inputs filled in and its value empty."
        )
    members = [one for one in members if one.weight and not unguarded_inputs(one.shape) & lacking]
    members = members or [Member.certain(1.0, winner)]
    bands: dict[float, list[tuple[float, float]]] = {
        own: [] for own in (0.0, *_INNER_LEVELS, level) if own <= level
    }
    rows = []
    for time, outlook in zip(times, outlooks(members, data, steps, whole_from(0, "seed", seed)), strict=True):
        rows.append(_row(time, outlook, data, level))
        for own, band in bands.items():
            ends = (
                outlook.quantile((1 + side * own) / 2) * data.resolution if outlook else np.nan
                for side in (-1, 1)
            )
            low, high = (float(min(max(end, -1e300), 1e300)) for end in ends)
            band.append((low, high))
    return Forecast(float(level), tuple(rows), data, title, len(members), bands)


def _row(time: str | int | float, outlook: Outlook | None, data: Observations, level: float) -> ForecastRow:
    if outlook is None:
        return ForecastRow(time, None, None, None, None, problem=_UNREACHED)
    likeliest = int(outlook.cells[outlook.weights.argmax()])
    if data.labels:
        chances = np.bincount(outlook.cells.astype(np.int64), outlook.weights, len(data.labels)).tolist()
        return ForecastRow(
            time, None, None, None, data.labels[likeliest], dict(zip(data.labels, chances, strict=True))
        )
    median, lower, upper = (
        outlook.quantile(share) * data.resolution for share in (0.5, (1 - level) / 2, (1 + level) / 2)
    )
    usual = outlook.weights[outlook.cells == outlook.quantile(0.5)][0]
    value = likeliest * data.resolution if outlook.weights.max() > usual + _STANDS_OUT else median

    def number(x: Fraction) -> int | float:
        return round(x) if data.resolution.denominator == 1 or abs(x) > 1e300 else float(x)

    return ForecastRow(time, number(median), number(lower), number(upper), decimal_text(value))
