"""Laws that are mostly certain: a row repeats an earlier one, an input, a pattern, or a sum."""

import math
from fractions import Fraction

import numpy as np

from shortlaw.language.primitives import PAST, TIME, literal
from shortlaw.search.deterministic.readings import REMAINDER, Readings, applied
from shortlaw.search.deterministic.spelling import total
from shortlaw.search.trees.leaves import Leaf, Leaves
from shortlaw.search.trees.outcomes import LONGEST_LAG
from shortlaw.search.trees.tallies import SplitRater

_NEAR_LAGS = 2
"""A copy from so far back is always tried, whatever the autocorrelation shows."""
_LONGEST_PATTERN = 64
"""In rows."""
_SUMMED_LAGS = 32
"""How far back the two terms of a sum are sought."""
_SCREENED_ROWS, _SUMMED_ROWS = 20_000, 4096
"""So many first rows choose a pattern's period, and a sum's terms."""
_WORK_A_TRANSFORMED_ROW, _WORK_A_SUMMED_ROW = 0.3, 6.0


def echoes(leaves: Leaves) -> list[Leaf]:
    sample, readings = leaves.sample, Readings.of(leaves.sample.data)
    features, found = sample.inputs(), []
    if sample.data.ordered:
        leaves.scorer.meter.work += _WORK_A_TRANSFORMED_ROW * min(len(sample.every), 2 * LONGEST_LAG)
        features += map(sample.lagged, sorted({*range(1, _NEAR_LAGS + 1), *sample.echoes}))
    if sample.data.ordered and readings.modulus and len(sample.every) >= 8:
        found = [*_pattern(leaves, readings), *_sums(leaves, readings)]
    return found + [leaf for feature in features for leaf in leaves.copy(feature, sample.every)]


def _pattern(leaves: Leaves, readings: Readings) -> list[Leaf]:
    """The commonest outcome at each place in the period is a digit of one whole number."""
    sample, base = leaves.sample, readings.modulus
    rater = SplitRater(sample, leaves.scorer, sample.every[:_SCREENED_ROWS])
    periods = range(2, min(_LONGEST_PATTERN, len(sample.every) // 3) + 1)
    period = max(periods, key=lambda period: rater.dependence(sample.phase(period, _SCREENED_ROWS)))
    phases = sample.phase(period).column
    counts = np.bincount(phases * sample.size + sample.outcomes, minlength=period * sample.size)
    modes = counts.reshape(period, sample.size).argmax(axis=1)
    whole = sum(sample.data.cells[mode] * base**phase for phase, mode in enumerate(modes.tolist()))
    unit = applied("power", literal(base), applied("modulo", TIME(), literal(period)))
    atom = readings.digit(applied("divide", literal(whole), unit))
    return leaves.echo(atom, modes[phases], sample.every, math.inf)


def _sums(leaves: Leaves, readings: Readings) -> list[Leaf]:
    """Mod k, a constant plus or minus `t` or earlier symbols. On a circle, sums become products."""
    sample, base = leaves.sample, readings.modulus
    digits, reach = np.array(sample.data.cells)[sample.outcomes], min(_SUMMED_LAGS, len(sample.every) // 4)
    rows = sample.every[reach : reach + _SUMMED_ROWS]
    leaves.scorer.meter.work += _WORK_A_SUMMED_ROW * len(rows)
    # Lag 0 stands for t.
    parts = [(0, 0), *((sign, lag) for lag in range(reach + 1) for sign in (1, -1)[: 1 + (base > 2)])]
    columns = np.array([sign * (digits[rows - lag] if lag else rows + 1) for sign, lag in parts])
    points, aim = (np.exp(2j * np.pi * (x % base) / base) for x in (columns, -digits[rows]))
    strengths = np.triu(np.abs((points * aim) @ points.T), 1).round(6)
    pair = np.unravel_index(strengths.argmax(), strengths.shape)
    outcomes, found = np.full(base, -1), []
    outcomes[list(sample.data.cells)] = range(sample.size)
    for places in dict.fromkeys([pair, (0, strengths[0].argmax())]):
        chosen = [parts[place] for place in places]
        late, early_bits = sample.after(max(lag for _, lag in chosen), sample.every)
        sums = sum((sign * (digits[late - lag] if lag else late + 1) for sign, lag in chosen), 0 * late)
        offset = int(np.bincount((digits[late] - sums) % base).argmax())
        terms = [(Fraction(sign), PAST(literal(lag)) if lag else TIME()) for sign, lag in chosen]
        atom = readings.programs(total([*terms, (Fraction(offset), literal(1))]), REMAINDER)[0]
        echoed = leaves.echo(atom, outcomes[(sums + offset) % base], late, math.inf)
        found += [leaf.plus(early_bits) for leaf in echoed]
    return found
