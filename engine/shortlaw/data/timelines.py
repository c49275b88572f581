"""From a column of times to evenly spaced positions, some of which may be gaps; and back."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np

from shortlaw.data.columns import RawColumn, item_text
from shortlaw.data.dates import DAY, SECOND, Form, NoTimes, Times, read_times
from shortlaw.data.decimals import decimal_text, exact_value, without_float_noise
from shortlaw.data.limits import MAX_POSITIONS, SAMPLE_ROWS
from shortlaw.data.messages import quoted
from shortlaw.data.names import NAMES_TIME
from shortlaw.data.rows import Places
from shortlaw.data.spellings import mostly_numbers
from shortlaw.data.typed import typed
from shortlaw.errors import DataError

_MONTH, _WORKING_DAY = "month", "working day"
_LENGTHS = {"week": 7 * DAY, "day": DAY, "hour": 3600 * SECOND, "minute": 60 * SECOND, "second": SECOND}
_MOST_STEPS_A_ROW = 100
"""Times that would leave more gaps than this allows are refused as uneven."""
_MONTHLY_DAYS = 25
"""Dates that all lie at least so many days apart may go by months."""
_FEWEST_DAILY_STEPS = 10
"""So many steps of a day would span a weekend, so dates that never meet one go by working days."""
_UNEVEN = 1.5
"""Dates count as uneven if their longest step is more than so many times their shortest."""
_BACKWARDS = 0.9
"""Dates run backwards if more than this share of their steps do."""
_JITTER = 0.25
"""The share of a step by which the difference of two neighbouring times may miss it."""


@dataclass(frozen=True)
class Timeline:
    """Position p has the time `start` + p `step`, to the nearest multiple of `grain` from `last`."""

    name: str | None
    form: Form | None
    """None for plain numbers."""
    is_utc: bool
    start: Fraction = Fraction(0)
    step: Fraction = Fraction(1)
    grain: Fraction = Fraction(1)
    last: Fraction = Fraction(0)
    unit: str = ""
    """A month or a working day. Otherwise dates count in nanoseconds."""
    within: int = 0
    """How far into its month or working day each time lies. Past the month's end, it is on the last day."""

    def from_position(self, first: int) -> "Timeline":
        return replace(self, start=self.start + first * self.step)

    def _time(self, position: int) -> Fraction:
        time = self.last + round((self.start + position * self.step - self.last) / self.grain) * self.grain
        if self.unit == _WORKING_DAY:
            return Fraction(_nanoseconds(np.busday_offset(np.datetime64(0, "D"), int(time))) + self.within)
        if self.unit == _MONTH:
            first, after = (_nanoseconds(np.datetime64(int(time) + k, "M")) for k in (0, 1))
            return Fraction(min(first + self.within, after - DAY + self.within % DAY))
        return time

    def label(self, position: int) -> str | int | float:
        """A date as in ISO 8601, or a number."""
        time = self._time(position)
        if self.form is None:
            return int(time) if time.denominator == 1 else float(time)
        days, rest = divmod(int(time), DAY)
        date = str(np.datetime64(days, "D"))
        minutes, seconds = divmod(Fraction(rest, SECOND), 60)
        clock = f"{minutes // 60:02}:{minutes % 60:02}:{'0' * (seconds < 10)}{decimal_text(seconds)}"
        if self.form is Form.QUARTER:
            return f"{date[:-6]}Q{(int(date[-5:-3]) + 2) // 3}"
        texts = {Form.CLOCK: clock, Form.MONTH: date[:-3], Form.DAY: date, Form.TIME: f"{date} {clock}"}
        return texts[self.form] + "+00" * self.is_utc

    def plotted(self, positions: Sequence[int]) -> Any:
        """As an array of floats or of NumPy's times."""
        times = [self._time(int(position)) for position in positions]
        return np.array(times, float) if self.form is None else np.array([t // 1000 for t in times], "M8[us]")

    @property
    def step_text(self) -> str:
        if self.form is None:
            return f"{float(self.step):.6g}"
        unit, count = self.unit, self.step
        if unit == _MONTH and count % 12 == 0:
            unit, count = "year", count / 12
        if not unit:
            unit = next((name for name, length in _LENGTHS.items() if count % length == 0), "second")
            count /= _LENGTHS[unit]
        return f"{float(count):.6g} {unit}{'s' * (count != 1)}"

    @property
    def periods(self) -> tuple[int, ...]:
        """The steps in a day, a week and a year, where they are whole or many."""
        if self.form is None:
            return ()
        cycles = {_MONTH: (12,), _WORKING_DAY: (5,)}.get(self.unit, (DAY, 7 * DAY))
        found = [int(cycle / self.step) for cycle in cycles if cycle % self.step == 0]
        if not self.unit and self.step in (DAY, 7 * DAY):
            found.append(365 * DAY // self.step)
        return tuple(period for period in found if period > 1)


def _nanoseconds(date: np.datetime64) -> int:
    return int(date.astype("M8[D]").astype(np.int64)) * DAY


class Placed(NamedTuple):
    rows: Places
    """Those that have a time, earliest first."""
    positions: Places
    timeline: Timeline
    assumed: tuple[str, ...]


def _times_of(column: RawColumn) -> tuple[Sequence[int | Fraction | None], Times | None]:
    """For each item its nanoseconds, with how dates are written; or its number, if it holds numbers."""
    texts = column.as_texts()
    try:
        times = read_times(texts)
    except NoTimes:
        if not mostly_numbers(texts.items[:SAMPLE_ROWS]):
            raise
    else:
        return times.moments, times
    values: Sequence[Any] = typed(texts if column.are_labels else column).values
    numbers = without_float_noise(values)
    # Integers sort and subtract far faster than fractions.
    return [x[0] if isinstance(x, tuple) and not x[1] else exact_value(x) for x in numbers], None


def placed(column: RawColumn) -> Placed:
    moments, times = _times_of(column)
    used = np.unique(column.codes[column.rows_with(one is not None for one in moments)]).tolist()
    ascending: list[Any] = sorted({moments[item] for item in used})
    ranks = {moment: rank for rank, moment in enumerate(ascending)}
    places = np.array([ranks.get(moment, -1) for moment in moments], np.int64)[column.codes]
    rows = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
    if len(rows) > len(ascending):
        first, second = rows[np.flatnonzero(np.diff(places[rows]) == 0)[0] + np.arange(2)].tolist()
        time = item_text(column.items[column.codes[second]])
        raise DataError(
            f"{column.where(second)} repeats the time {quoted(time)} "
            f"of {column.where(first).partition(' of ')[0].lower()}. A series has one row for each time: "
            "keep one of them, add them up, or take one group of rows at a time."
        )
    timeline = Timeline(column.name, times.form if times else None, bool(times and times.is_utc))
    if times and times.form is not Form.CLOCK:
        ascending, timeline = _by_calendar(ascending, timeline)
    positions, timeline = _spaced(ascending, timeline)
    doubts = times.assumed if times else ()
    if timeline.grain != timeline.step:
        doubts += (f"The times are not quite even, and were taken to be {timeline.step_text} apart.",)
    return Placed(rows, positions, timeline, doubts)


def _by_calendar(moments: list[int], timeline: Timeline) -> tuple[list[int], Timeline]:
    """As months or as working days, if the dates go by those."""
    days = np.array([moment // DAY for moment in moments], "M8[D]")
    months, steps = days.astype("M8[M]"), np.diff(days).astype(np.int64)
    if timeline.form in (Form.MONTH, Form.QUARTER) or (len(steps) and steps.min() >= _MONTHLY_DAYS):
        is_last = (days + 1).astype("M8[M]") > months
        within = 31 * DAY if is_last.all() else int((days - months).astype(np.int64).max()) * DAY
        is_fixed = is_last.all() or len(np.unique((days - months)[~is_last])) == 1
        if np.diff(months).all() and (is_fixed or np.gcd.reduce(steps) < 7):
            within = within if is_fixed else moments[-1] // DAY * DAY - _nanoseconds(months[-1])
            counts = months.astype(np.int64).tolist()
            return counts, replace(timeline, unit=_MONTH, within=within + moments[-1] % DAY)
    is_daily = len(steps) >= _FEWEST_DAILY_STEPS and median_low(steps) == 1 and steps.min() > 0
    if is_daily and np.is_busday(days).all():
        counts = np.busday_count(np.datetime64(0, "D"), days).tolist()
        return counts, replace(timeline, unit=_WORKING_DAY, within=moments[-1] % DAY)
    return moments, timeline


def _spaced(times: list[Any], timeline: Timeline) -> tuple[Places, Timeline]:
    """The step divides all differences; or else it is the usual one, if the others are close to multiples."""
    gaps = [later - earlier for earlier, later in pairwise(times)]
    if not gaps:
        one = 1 if timeline.unit or not timeline.form else DAY
        step, only = Fraction(3 if timeline.form is Form.QUARTER else one), Fraction(times[0])
        return np.zeros(1, np.int64), replace(timeline, start=only, step=step, grain=step, last=only)
    bottom = math.lcm(*{gap.denominator for gap in gaps})
    whole = [int(gap * bottom) for gap in gaps]
    divisor, usual = math.gcd(*whole), median_low(whole)
    counts, step = [gap // divisor for gap in whole], Fraction(divisor, bottom)
    with suppress(OverflowError):
        ratios = np.array([gap / usual for gap in whole])
        ratios /= ratios[np.rint(ratios) == 1].mean()
        rounded = np.rint(ratios)
        if usual > 3 * divisor and (np.abs(ratios - rounded) <= _JITTER * np.sqrt(rounded)).all():
            counts = list(map(int, rounded))
            is_typical = 2 * whole.count(usual) > len(whole) and timeline.form is not None
            step = Fraction(usual, bottom) if is_typical else Fraction(times[-1] - times[0]) / sum(counts)
    timeline = replace(
        timeline,
        start=times[-1] - sum(counts) * step,
        step=step,
        grain=Fraction(divisor, bottom),
        last=Fraction(times[-1]),
    )
    if sum(counts) > max(min(_MOST_STEPS_A_ROW * len(times), MAX_POSITIONS - 1), len(times)):
        raise DataError(
            f"The times are not evenly spaced: at their common step, {timeline.step_text}, {len(times):,} "
            f"rows would have {sum(counts) + 1 - len(times):,} gaps. The limit is {MAX_POSITIONS:,} steps, "
            f"and {_MOST_STEPS_A_ROW} for each row. Look for a mistyped time. Or make the column an input, "
            "with --given in place of --time."
        )
    return np.cumsum([0, *counts]), timeline


def doubts_on_order(columns: Iterable[RawColumn]) -> Iterator[str]:
    """For rows that keep their order beside these columns. Raises DataError if dates run backwards."""
    for column in columns:
        name = column.name or ""
        steps = [own for order in (None, "dmy", "mdy") if (own := _steps(column, order))][:2]
        where, remedy = f"The dates in {quoted(name)}" if name else "The dates", f"--time {name or 'COLUMN'}"
        if steps and all(min(own) >= 0 < max(own) for own in steps):
            if max(steps[0]) > _UNEVEN * min(steps[0]) > 0:
                yield f"{where} are uneven, and each row was taken as one step. {remedy} leaves gaps."
            else:
                yield f"{where} were not used. With {remedy} they name the steps, and suggest a season."
            return  # These dates vouch for the order, whatever other columns hold.
        if any(sum(step < 0 for step in own) > _BACKWARDS * sum(map(bool, own)) > 0 for own in steps):
            raise DataError(
                f"{where} run backwards, so the last row is the oldest. To sort the rows by them, say "
                f"{remedy} in place of --ordered."
            )
        if steps and all(min(own) < 0 for own in steps):
            yield f"{where} are not in order, and the rows were taken as they stand. {remedy} sorts them."


def _steps(column: RawColumn, order: str | None) -> list[Any]:
    """From each row's time to the next. Numbers are times only under a name that says so."""
    try:
        moments, times = _times_of(replace(column, dates=order))
    except DataError:
        return []
    is_usable = times.form is not Form.CLOCK if times else NAMES_TIME.match(column.name or "")
    if not is_usable:
        return []
    known: list[Any] = [moments[code] for code in column.codes.tolist() if moments[code] is not None]
    steps = [later - earlier for earlier, later in pairwise(known)]
    return steps if times or all(step < 0 for step in steps) else []
