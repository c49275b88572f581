"""The few forms that are worth a true fit: from nothing, or one step on from a form."""

import math

import numpy as np

from shortlaw.fit.trials import WITHIN_BITS
from shortlaw.fit.views import ROUGH_ROWS
from shortlaw.search.moves.formulas.forms import Free, Sum, constant, of, shape, times, variables
from shortlaw.search.moves.formulas.growth import bent, grown
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.linear import linear_seeds, transformed_seeds
from shortlaw.search.moves.formulas.pruning import ANY_POWER, simplified, snapped
from shortlaw.search.moves.formulas.reduction import reduced
from shortlaw.search.moves.formulas.targets import Candidate, Target

_MOST_GROWN = 44
"""About so many promising changes of a form are fitted."""
_MOST_ROUNDED = 10
"""So many forms are fitted again with their powers rounded."""
_MOST_SIMPLIFIED, _WORK_OF_SIMPLIFYING = 5, 0.04e6
"""So many are simplified, but no further one is begun after this work."""
_MOST_REDUCED_STEPS = 4
"""So many times a form grows among fewer variables."""
_HOPELESS_BITS = 30
"""The fit of a changed form may end early if it stays this far behind its parent."""
_CLEARLY_SHORTER = 6
"""In bits. A form that is so much shorter than all better ones is kept beside them."""
_CLEAR_GAIN = 5.0
"""A step that saves so many data bits is settled even if it does not pay for itself yet."""
_SCREEN_SLACK = 8.0
"""In bits. Least squares may overrate a constant by so much."""
_STRONG_BITS = 0.5
"""Only an effect that saves so many bits a row can tell one curve from another."""
_FEW_ROWS = 700
"""On more rows, a third as many forms are grown."""


def simple_forms(target: Target, starts: list[Sum]) -> list[Candidate]:
    """One term in place of a constant, or one of these forms. None, if the constant is clearly better."""
    level, found = _first_steps(target, starts)
    if not found or found[0].total > level.total + _SCREEN_SLACK:
        return []
    return _settled(found[:_MOST_SIMPLIFIED], target, level.total)


def _first_steps(target: Target, starts: list[Sum]) -> tuple[Candidate, list[Candidate]]:
    usual = constant(Free(float(np.median(target.response.values))))
    for level in target.fitted([usual]):
        found = target.fitted([*starts, *grown(level.form, target, 12)], most=10)
        return level, [one for one in found if variables(one.form)]
    return Candidate(-math.inf, 0.0, usual), []


def first_forms(
    target: Target, starts: list[Sum], is_first: bool = False, is_linear: bool = False
) -> list[Candidate]:
    """In place of a constant, from all the seeds that the effect is strong enough to tell apart."""
    level, found = _first_steps(target, starts)
    if not found:
        return []
    # With no fit so far, a strong effect may still hide from every single term.
    is_strong = level.total - found[0].total > _STRONG_BITS * target.n or is_first
    is_thorough = is_strong and target.design.size <= 2 * ROUGH_ROWS
    forms = list(linear_seeds(target, is_thorough))
    if not is_linear:
        forms += transformed_seeds(target, is_thorough, is_strong)
    if is_strong and not is_linear and (bases := target.design.positive):
        power_law = times(level.form, *(of(base, Free(0.0)) for base in bases))
        forms += (form for start in target.fitted([power_law]) for form in bent(start.form, target))
    found = sorted(found + target.fitted(forms, most=30), key=lambda one: one.total)
    return _settled([one for one in found if variables(one.form)], target, level.total)


def next_forms(form: Sum, target: Target) -> list[Candidate]:
    parents = target.fitted([form])
    if not parents:
        return []
    parent, most = parents[0], _MOST_GROWN if target.design.size <= _FEW_ROWS else _MOST_GROWN // 3
    found = target.fitted(grown(parent.form, target, most), parent.total + _HOPELESS_BITS, most=20)
    found = [one for one in found if shape(one.form) != shape(parent.form)]
    penalty = target.design.penalty
    bar = parent.total - penalty * parent.bits - _CLEAR_GAIN
    closer = [one for one in found if one.total - penalty * one.bits < bar]
    settled = _settled([*(closer or found[:1]), parent], target, parent.total)
    return [one for one in settled if shape(one.form) != shape(form)]


def _settled(found: list[Candidate], target: Target, before: float) -> list[Candidate]:
    """The best few and the best short ones, each simplified."""
    # Free powers hide how short a form is, and it is quick to round them.
    closest = sorted(found, key=lambda one: one.total - target.design.penalty * one.bits / 2)[:_MOST_ROUNDED]
    rounded = [new for one in closest if (new := snapped(one.form, ANY_POWER)) != one.form]
    found = sorted(found + target.fitted(rounded), key=lambda one: one.total)
    chosen = list(dict.fromkeys(found[: _MOST_SIMPLIFIED - 2] + _ever_shorter(found)))[:_MOST_SIMPLIFIED]
    settled, stop = list(found), target.meter.work + _WORK_OF_SIMPLIFYING
    for start in chosen:
        settled += simplified(start, target)[:2] if target.meter.work < stop else []
    by_shape = {shape(one.form): one for one in sorted(settled, key=lambda one: -one.total)}
    ranked = sorted(by_shape.values(), key=lambda one: one.total)
    close = [one for one in ranked[:3] if one.total < ranked[0].total + WITHIN_BITS]
    shorter = [one for one in _ever_shorter(ranked) if one.total < before + WITHIN_BITS]
    return list(dict.fromkeys([*close[:2], *shorter[:4], *close]))


def _ever_shorter(ranked: list[Candidate]) -> list[Candidate]:
    return [
        one
        for place, one in enumerate(ranked)
        if all(one.bits < better.bits - _CLEARLY_SHORTER for better in ranked[:place])
    ]


def reduced_forms(target: Target) -> list[Sum]:
    """Found among fewer variables, where the library reaches further; and grown there while that pays."""
    if (reduction := reduced(target)) is None:
        return []
    factor, smaller = reduction
    target.meter.work += Library.of(smaller.design).work
    found = first_forms(smaller, [], is_first=True)
    for _ in range(_MOST_REDUCED_STEPS if found else 0):
        best = found[0]
        found = sorted([*next_forms(found[0].form, smaller), *found], key=lambda one: one.total)
        if found[0].total > best.total - WITHIN_BITS:
            break
    return [times(factor, one.form) for one in [*found[:2], *_ever_shorter(found)[1:3]]]
