"""Chooses the members of the predictive law, and weighs them by how they predict rows that were left out."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from shortlaw.errors import ProgramError
from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.formulas import values_of
from shortlaw.fit.missing import guarded, unguarded
from shortlaw.fit.models import BRANCHES, MULTIPLY, node, rewritten, value_of, with_values
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import climb
from shortlaw.fit.rows import RowSample
from shortlaw.fit.samples import Sample
from shortlaw.fit.shrinkage import ShrunkenFit
from shortlaw.fit.sums import total
from shortlaw.fit.tables import counts_by_cell, table_program
from shortlaw.fit.trials import shape_length
from shortlaw.fit.views import FINE_ROWS, View
from shortlaw.fit.work import Meter
from shortlaw.inference.estimates import in_data_units, near_maximum
from shortlaw.inference.forecasts import without_runaways
from shortlaw.inference.laplace import NO_MASS, SMOOTH, left_out_losses, member, posterior
from shortlaw.inference.means import NoClosedForm, means, skeleton
from shortlaw.inference.predictive import Member, PredictiveLaw, mixture
from shortlaw.inference.shrunken import Shrunken, richer, shrunken_member, straight
from shortlaw.information.alternating import mixture_weights
from shortlaw.language.codec import length
from shortlaw.language.joint import inputs_read
from shortlaw.language.needs import is_certain, remembers, varies
from shortlaw.language.primitives import (
    BY,
    CATEGORICAL,
    FILTERS,
    GARCH,
    HIDDEN,
    HOLE,
    LEVEL,
    MIX,
    input_at,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.deterministic.walk import is_rule
from shortlaw.search.fits import key_of
from shortlaw.search.moves.groups import is_numbered
from shortlaw.search.moves.growing import has_formulas
from shortlaw.search.moves.selection import usual_laws
from shortlaw.search.moves.smoothing import is_series
from shortlaw.search.moves.usual_series import usual_series
from shortlaw.search.problem import Problem, is_yes_or_no
from shortlaw.search.state import Standing

_MOST_FIXED, _MOST_VARYING = 40, 10
"""So many of the search's best fits are candidates: if rated by cell, and if rated by row."""
_MOST_HOSTS = 2
"""So many of those also get every input added, as the usual laws do."""
_FEW_CELLS, _MOST_ROWS = 700, 20_000
"""With more, candidates are rated on rough bins, or on a sample of the rows."""
_MOST_KERNELS = 32
"""The normal laws in a kernel estimate. A width that needs more is not tried."""
_SHORT_SERIES = 200
"""It may drift though no fit of the search says so."""
_PRIOR_ROWS, _TEMPERATURE = 10, 6.0
"""The prior counts as so many rows. It takes this root of each likelihood, as no model is quite true."""
_LEAST_WEIGHT = 0.02
"""A member with less than this share of the greatest weight is dropped."""
_RARE = 0.02
"""The share of the rows in which the prior forgives a model's misses."""
_MOST_SHARES, _PRIOR_COUNTS = 1500, (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1.0)
"""The entries in a table of labels by group; and the counts that its prior may add to each."""
_DRAW_BITS = 4.0
"""For each constant, far more than a draw from a true posterior loses."""
_MAY_LACK_MEAN = frozenset(
    ("student", "cauchy", "pareto", "zipf", "anything", "exp_of", "power_by", "power_of", "invert")
)
_PLAIN_MEAN = 1.5
"""A tail that falls faster than this power plainly has a mean."""


class Candidate(NamedTuple):
    member: Callable[[float], Member]
    """With a weight. It takes time to make, and most candidates get none."""
    left_out: Floats
    """By row, the log mass that it would get if one observation there were left out of the fit."""
    bits: float
    """Of its formulas. Those are chosen among so many that leaving a row out does not undo the choice."""
    law: Term
    """Its model."""


def predictive_law(
    problem: Problem, standing: Standing, winner: Term | None
) -> tuple[PredictiveLaw, list[Shrunken]]:
    """Also the models with every input added, the winner's first. `winner` is its model, if it has one."""
    frontier, data = standing.frontier, problem.data
    is_exact = winner is not None and varies(winner) and (is_certain(winner) or is_rule(winner))
    if winner is None or (is_exact and not data.inputs):
        # Floats cannot rate it row by row, or no row costs a bit. So the programs weigh what their bits say.
        least = frontier.leading_score
        odds = [(2.0 ** -min(frontier.score(one) - least, 2000), one.program) for one in frontier.ranked]
        kept = [(odd, program) for odd, program in odds if odd > _LEAST_WEIGHT]
        whole = sum(odd for odd, _ in kept)
        return PredictiveLaw.of_programs([(odd / whole, program) for odd, program in kept], data), []
    found, counts, starts = _candidates(problem, standing, winner)
    rows = problem.view.rows() if data.has_context else None
    needs_mean = not problem.labels and (
        _has_mean(winner, rows) or _tail_index(problem.view.sample) > _PLAIN_MEAN
    )
    while True:
        weights = _weights(found, counts, data.n).tolist()
        lacking = [
            one
            for one, weight in zip(found, weights, strict=True)
            if weight and needs_mean and not _has_mean(one.law, rows)
        ]
        if not 0 < len(lacking) < len(found):
            break
        found = [one for one in found if not any(one is other for other in lacking)]
    members = []
    for one, weight in zip(found, weights, strict=True):
        if weight:
            is_sharp = not problem.labels and counts @ (one.left_out > -math.log(2)) > counts.sum() / 2
            members.append(_narrowed(one.member(weight), problem) if is_sharp else one.member(weight))
    members.sort(key=lambda one: -one.weight)
    members = [_with_mean(one, rows) for one in members] if needs_mean else members
    members = without_runaways(members, data) if _is_smoothed(problem, winner) else members
    if plain := [one for one in starts if not one.bits]:  # It is defined everywhere, as a formula may not be.
        members.append(_shrunken(min(plain, key=lambda one: one.nats), problem.view, 0.0))
    return PredictiveLaw.of(members, data), starts


def _is_smoothed(problem: Problem, winner: Term) -> bool:
    data = problem.data
    return is_series(problem) and not (
        data.labels or data.censored or is_yes_or_no(data) or is_certain(winner)
    )


def _candidates(
    problem: Problem, standing: Standing, winner: Term
) -> tuple[list[Candidate], Floats, list[Shrunken]]:
    """With the rows' counts, and the models that have every input added."""
    view, data = problem.view, problem.data
    is_smoothed = _is_smoothed(problem, winner)
    has_rows = data.has_context and (
        (is_smoothed and data.n <= _SHORT_SERIES)
        or data.inputs
        or any(one.varies for one in standing.fits[:_MOST_VARYING])
        or varies(winner)
    )
    bins: BinnedData
    if has_rows:
        bins, models = view.rows(_MOST_ROWS), [fit.model for fit in standing.fits[:_MOST_VARYING]]
    else:
        bins = view.fine if len(view.fine.x) <= _FEW_CELLS else view.rough
        models = [fit.model for fit in standing.fits[:_MOST_FIXED] if not fit.varies]
    models = [winner, *(one for one in models if key_of(one) != key_of(winner))]
    models = [guarded(one, data) for one in models]
    found = [*filter(None, (_searched(one, bins, view) for one in models)), *_table(problem, bins)]
    if is_smoothed and isinstance(bins, RowSample):
        usual = (guarded(one, data) for one in usual_series(view))
        rated = (_searched(one, bins, view) for one in usual if key_of(one) not in map(key_of, models))
        found += [one._replace(bits=0.0) for one in rated if one]
    if not (has_rows or data.labels or data.censored):
        found += _smoothed(bins, view)
    if isinstance(bins, RowSample) and problem.labels:
        found += _by_groups(problem, winner, bins)
    starts = []
    if data.inputs and isinstance(bins, RowSample) and has_formulas(problem):
        hosts = [(one.law, one.bits) for one in found[:_MOST_HOSTS]]
        hosts += [(law, 0.0) for law in usual_laws(problem)]
        starts = [*filter(None, (straight(guarded(law, data), bits, bins) for law, bits in hosts))]
        least = min(one.bits * math.log(2) - bins.counts @ one.left_out for one in found) / bins.stands_for
        for one in [*starts, *richer(starts, float(least))] if starts else ():
            found.append(
                Candidate(partial(_shrunken, one, view), one.left_out, one.bits, one.fit.host.filled())
            )
    counts = bins.counts / getattr(bins, "stands_for", 1.0)
    if is_smoothed and isinstance(bins, RowSample):
        counts[bins.chosen == 0] = 0.0  # Nothing came before it, so it says nothing about forecasts.
    return found, counts, starts


def _searched(model: Term, bins: BinnedData, view: View) -> Candidate | None:
    objective = Objective(model, bins, Meter())
    values = objective.start
    if isinstance(bins, RowSample) and len(bins.x) > FINE_ROWS:
        values = climb(objective, values, objective.places(*SMOOTH), 4).values
    logs = objective.log_masses(values) - left_out_losses(objective, values)
    if isinstance(bins, RowSample):
        logs = np.where(objective.counts > 0, logs, -bins.last_resort_nats)
    if not np.isfinite(logs).any():
        return None

    def made(weight: float) -> Member:
        own, centre = objective, values
        if isinstance(bins, RowSample) and bins.stands_for > 1:
            own, (centre, _) = near_maximum(with_values(model, values), view)
        return member(weight, own.model, own.parameters, *posterior(own, centre), view)

    fixed = rewritten(model, lambda term: HOLE() if term.type is Type.NUMBER and varies(term) else None)
    bits = shape_length(unguarded(model)) - length(fixed) if varies(model) else 0
    return Candidate(made, np.nan_to_num(logs, nan=NO_MASS, neginf=NO_MASS), max(bits, 0), model)


def _shrunken(found: Shrunken, view: View, weight: float) -> Member:
    fit = found.fit
    if fit.rows.stands_for > 1:
        larger = ShrunkenFit(*fit.fitted(), view.rows(max(_MOST_ROWS, 6e6 // len(fit.values))), Meter())
        fit = larger if larger.run(1) else fit
    return shrunken_member(weight, fit, view)


def _table(problem: Problem, bins: BinnedData) -> Iterator[Candidate]:
    """A weight for each cell. A label that was not seen is still one of the labels."""
    data, whole = problem.data, problem.view.whole
    if (counts := counts_by_cell(data)) is not None:
        extra = 0.5 * bool(data.labels)
        own = whole.counts[np.searchsorted(whole.x, bins.x)]
        left_out = np.maximum(np.log((own - 1 + extra) / (data.n - 1 + extra * len(counts))), NO_MASS)
        program = table_program(data, [round(2 * (count + extra)) for count in counts])
        yield Candidate(partial(Member.certain, program=program), left_out, 0.0, program)


def _by_groups(problem: Problem, winner: Term, rows: RowSample) -> Iterator[Candidate]:
    """The shares of the labels, with a prior, for each combination of the labels that the winner reads."""
    read, size = inputs_read(winner), problem.labels
    inputs = [problem.data.inputs[place] for place in read]
    shape = [len(one.values) for one in inputs]
    if not (read and all(map(is_numbered, inputs)) and math.prod(shape) * size <= _MOST_SHARES):
        return
    groups = np.ravel_multi_index([one.filled.places[rows.chosen] for one in inputs], shape)
    outcomes, weights = np.rint(rows.x).astype(np.int64), rows.counts / rows.stands_for
    counts = np.bincount(groups * size + outcomes, weights, math.prod(shape) * size).reshape(-1, size)

    def left_out(prior: float) -> Floats:
        own, others = (
            np.maximum(one - 1, 0) for one in (counts[groups, outcomes], counts.sum(axis=1)[groups])
        )
        return np.asarray(np.log((own + prior) / (others + size * prior)))

    prior = max(_PRIOR_COUNTS, key=lambda prior: weights @ left_out(prior))
    strides = (literal(math.prod(shape[place + 1 :])) for place in range(len(read)))
    index = total([MULTIPLY(stride, input_at(place)) for stride, place in zip(strides, read, strict=True)])
    columns = ((literal(round(count / prior) + 1) for count in own) for own in counts.T.tolist())
    program = guarded(CATEGORICAL(*(BY(index, *own) for own in columns)), problem.data)
    yield Candidate(partial(Member.certain, program=program), left_out(prior), 0.0, program)


def _smoothed(bins: BinnedData, view: View) -> Iterator[Candidate]:
    """A normal law at each point of a grid, with the share of the values around it: a kernel estimate."""
    if bins.n <= 2:
        return
    sample, (lows, highs, extra), rated = view.sample, bins.stretches, []
    for width in sample.half_spread * 2.0 ** np.arange(-4, 0.1, 0.5):
        steps, places = np.unique(np.rint((bins.x - sample.median) / width), return_inverse=True)
        if width > bins.width / 2 and len(steps) <= _MOST_KERNELS:
            counts = np.bincount(places, bins.counts)
            centres = np.bincount(places, bins.counts * bins.x) / counts
            kernels = np.column_stack([centres, np.full(len(centres), width)])
            masses = np.exp(log_masses_of(node(lookup("normal"), 0.0, 1.0), kernels, lows, highs, Meter()))
            others = (counts @ masses - masses[places, np.arange(len(places))]) / (bins.n - 1)
            rated.append((np.log(others.clip(1e-300)) + extra, width, centres, counts))
    if rated:
        # In the sum the others cover for its rare misses, so those must not choose its width.
        least = np.log(bins.width / (sample.high_edge - sample.low_edge) / bins.n**2)
        left_out, width, centres, counts = max(
            rated, key=lambda one: bins.counts @ np.logaddexp(one[0], least)
        )
        step = Fraction(10) ** (math.floor(math.log10(width)) - 2)
        numbers = [literal(round(Fraction(x) / step) * step) for x in (width, *centres.tolist())]
        laws = [lookup("normal")(centre, numbers[0]) for centre in numbers[1:]]
        program = in_data_units(mixture(list(zip(counts.tolist(), laws, strict=True))), view)
        yield Candidate(partial(Member.certain, program=program), left_out, 0.0, program)


def _weights(found: list[Candidate], counts: Floats, n: float) -> Floats:
    """Those of the mixture that predicts the rows best, under a prior for those that are good alone."""
    logs = np.array([one.left_out for one in found])
    charges = np.array([one.bits for one in found]) * math.log(2) / n
    # In a sum the others cover for a model's rare misses, so those must not sink it.
    covers = np.logaddexp(logs, np.logaddexp.reduce(logs, axis=0) - math.log(len(found) * n)) - logs
    order = np.argsort(-covers, axis=1, kind="stable")
    rare = np.diff(counts[order].cumsum(axis=1).clip(0, 1 + _RARE * counts.sum()), axis=1, prepend=0)
    covered = (np.take_along_axis(covers, order, axis=1) * rare).sum(axis=1)
    merits = ((logs - charges[:, None]) @ counts + covered) / _TEMPERATURE
    prior, logs = np.exp(merits - merits.max()), logs - charges[:, None]
    masses = np.hstack([np.exp(logs - logs.max(axis=0)), np.eye(len(found))])
    counts = np.append(counts, _PRIOR_ROWS * prior / prior.sum())
    weights = mixture_weights(counts, masses, tolerance=1e-3, max_steps=100).solution
    weights[weights < _LEAST_WEIGHT * weights.max()] = 0.0
    return np.asarray(weights / weights.sum())


def _has_mean(model: Term, rows: RowSample | None) -> bool:
    """In a typical row. A law that cannot be told so is taken to have one."""

    def typical(term: Term) -> Term | None:
        if term.primitive in (*FILTERS, GARCH, HIDDEN):
            laws = [(1.0, rewritten(arg, typical)) for arg in term.args if arg.type is Type.LAW]
            return mixture(laws)
        if term.type is Type.LAW:
            if term.primitive not in BRANCHES[1:]:
                return None
            return MIX(literal(Fraction(1, 2)), *(rewritten(side, typical) for side in term.args[2:]))
        if remembers(term) and rows:  # A level lies among the observations.
            middle = literal(Fraction(float(np.median(rows.x))))
            term = rewritten(term, lambda part: middle if part.primitive is LEVEL else None)
        value = (
            np.quantile(values_of(term, rows), 0.5, method="lower")
            if rows and varies(term)
            else value_of(term)
        )
        return literal(Fraction(f"{np.nan_to_num(value or 0):.15g}"))

    if not any(term.primitive.name in _MAY_LACK_MEAN for term in model.walk()):
        return True
    law, numbers = rewritten(model, typical), list[Term]()
    with suppress(NoClosedForm):
        return bool(
            np.isfinite(means(skeleton(law, numbers), (np.array(value_of(one), float) for one in numbers)))
        )
    from shortlaw.machine.frozen.law import Frozen

    try:
        return Frozen(law).divergent(1) is None
    except ProgramError:
        return True


def _with_mean(found: Member, rows: RowSample | None) -> Member:
    """Its constants stay so close to their centre that each draw has a mean too."""
    for _ in range(8):
        reach = 2.5 * np.linalg.norm(found.root, axis=0)  # So many standard errors.
        if all(_has_mean(found.model(found.centre + side * reach), rows) for side in (-1, 1)):
            break
        found = replace(found, root=found.root / 2)
    return found


def _narrowed(found: Member, problem: Problem) -> Member:
    """Where most rows are all but certain, the likelihood is flat up to a cliff, which no curvature shows."""
    if not found.root.any():
        return found
    most = problem.enclose(found.program())[0] + _DRAW_BITS * (5 + len(found.root))
    for factor in (1, 1 / 4, 1 / 16):
        narrow = replace(found, root=found.root * factor)
        if all(problem.enclose(program)[0] <= most for program in narrow.programs(2)):
            return narrow
    return replace(found, root=0 * found.root)


def _tail_index(sample: Sample) -> float:
    """Hill's estimate, from the root of n values that lie furthest from the median."""
    sizes = np.abs(sample.x - sample.median) + sample.width
    order = np.argsort(-sizes, kind="stable")
    count = math.sqrt(sample.weights.sum())
    shares = np.diff(np.cumsum(sample.weights[order]).clip(0, count), prepend=0)
    floor = sizes[order][min(int(np.count_nonzero(shares)), len(order) - 1)]
    return count / max(float(shares @ np.log(sizes[order] / floor)), 1e-9)
