"""Fits many proposed models at once, and gives up early on those that fall behind."""

import math
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.models import Parameter, is_relative, parameters, with_values
from shortlaw.fit.objective import Objective, Optimum
from shortlaw.fit.optimiser import fit
from shortlaw.fit.rows import RowSample
from shortlaw.fit.sums import as_sum
from shortlaw.fit.work import WORK_A_NODE, Meter
from shortlaw.language.codec import NAMED, OPEN, length, own_length
from shortlaw.language.primitives import HOLE, LET
from shortlaw.language.scopes import children
from shortlaw.language.slots import LAW, REAL, Slot, Type
from shortlaw.language.terms import Term

WITHIN_BITS = 14.0
"""A fit is pursued while it may come this close to the best."""
_WORK_A_FIT, _WORK_OF_ALL_FITS = 0.05e6, 0.15e6
"""Limits on one fit, and on a batch. A patient batch gets four times as much."""
_SAMPLE_CONSTANT_BITS = 8
"""What each constant is taken to cost, in the charge for overfitting a sample."""
LEAST_PRICE = 0.4
"""Bits matter less to all the data than to a sample. But a sample would be overfitted at a lower price."""
_NAMING_BITS = len(LET[Type.LAW][Type.LAW].codeword + 2 * NAMED + OPEN)


class Trial(NamedTuple):
    objective: Objective
    price: float
    """An estimate of the penalised length."""
    best: Optimum

    def total(self) -> float:
        return self.price + self.best.bits

    @property
    def model(self) -> Term:
        return with_values(self.objective.model, self.best.values)


def shape_length(model: Term) -> int:
    """Without its constants. A part that is repeated costs a name, and a sum is `linear` if it can be."""
    seen: set[Term] = set()

    def bits(term: Term, slot: Slot) -> int:
        if term in seen and (term.args or term.primitive is HOLE):
            return min(_NAMING_BITS, length(term, slot) + _NAMING_BITS * len(parameters(term)))
        seen.add(term)
        if is_relative(term):
            return 0
        if found := as_sum(term):
            return found.frame_bits(slot) + bits(found.start, REAL)
        return own_length(term, slot) + sum(bits(child, own) for child, own, _ in children(term))

    return bits(model, LAW)


def usual_constant_bits(n: float) -> float:
    """One that is fitted to n observations costs about half a logarithm of n, and its first digit."""
    return 3 + math.log2(n) / 2


def overfitting_bits(model: Term, data: BinnedData) -> float:
    """A sample that stands for more rows overstates what a formula gains, so that must pay more."""
    if not isinstance(data, RowSample) or LEAST_PRICE * data.stands_for <= 1:
        return 0.0
    bits = shape_length(model) + _SAMPLE_CONSTANT_BITS * len(parameters(model))
    return (LEAST_PRICE * data.stands_for - 1) * bits


def trials_of(
    models: Iterable[Term], data_for: Callable[[Term], BinnedData], penalty: float, meter: Meter
) -> list[Trial]:
    trials = []
    for model in models:
        objective = Objective(model, data_for(model), meter)
        meter.work += WORK_A_NODE * sum(1 for _ in model.walk()) / 2
        bits = shape_length(model) + len(objective.start) * usual_constant_bits(objective.data.n + 1)
        price = penalty * (bits + overfitting_bits(model, objective.data))
        trials.append(Trial(objective, price, objective.at(objective.start)))
    return trials


def best_fits(
    trials: list[Trial], least: float = math.inf, frozen: Container[Parameter] = (), is_patient: bool = False
) -> list[Trial]:
    """Best first. The likeliest are fitted first, so that the rest can be given up early, unless patient."""
    if not trials:
        return []
    meter, done = trials[0].objective.meter, []
    stop = meter.work + _WORK_OF_ALL_FITS * (1 + 3 * is_patient)
    for trial in sorted(trials, key=Trial.total):
        if trial.total() < math.inf and meter.work < stop:
            with meter.limited(_WORK_A_FIT):
                best = fit(trial.objective, trial.best, least + WITHIN_BITS - trial.price, frozen)
            if trial.price + best.bits > least + WITHIN_BITS or trial.objective.is_trusted(best):
                done.append(trial._replace(best=best))
                least = least if is_patient else min(least, done[-1].total())
    return sorted(done, key=Trial.total)
