"""A law for new data: the best models at maximum likelihood, blended by how they predict a left-out row."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.models import Kind, parameters
from shortlaw.fit.objective import BITS_A_NAT, SLOPED, Objective
from shortlaw.fit.tables import counts_by_cell, table_program
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.inference.estimates import program_of, rounded_values
from shortlaw.information.alternating import mixture_weights
from shortlaw.language.primitives import ANYTHING, MIX, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.seeds import guesses

_MOST_MODELS, _LEAST_WEIGHT = 12, 0.01
_STACKING_STEPS = 6
_TEMPERATURE = 4.0
_SEARCH_PRICE = 0.2
"""Leaving a row out does not undo the search that chose the model, so it pays this share of its bits."""
_FEW_CELLS = 700
_NO_MASS = -1e3


class Blended(NamedTuple):
    program: Callable[[], Term]
    left_out: Floats
    """By cell, the log mass that it would get if one observation there were left out of the fit."""
    bits: float
    """The length of its shortest program."""


def _member(model: Term, bits: float, view: View, bins: BinnedData) -> Blended:
    objective = Objective(model, bins, Meter())
    values, sloped = objective.start, objective.places(*SLOPED)
    logs = objective.log_masses(values)
    if sloped:
        scores = objective.scores(objective.point(values), sloped)
        scores /= np.sqrt(np.sum(scores**2 * bins.counts, axis=1, keepdims=True)) + 1e-300
        inverse = np.linalg.pinv(np.einsum("ik,jk->ij", scores * bins.counts, scores), 1e-8, hermitian=True)
        # One Newton step away from the fit, without the observation.
        leverage = np.einsum("ic,ij,jc->c", scores, inverse, scores)
        logs = logs - leverage / np.maximum(1 - leverage, 0.05)
    left_out = np.nan_to_num(logs + _edge_losses(objective), nan=_NO_MASS, neginf=_NO_MASS)
    return Blended(
        lambda: program_of(model, rounded_values(objective, values, digits=4, loss=0.02), view),
        left_out,
        bits,
    )


def _edge_losses(objective: Objective) -> Floats:
    """An edge that was placed just beyond an observation would have shut it out."""
    bins, kept = objective.data, np.ones(len(objective.data.x))
    for law, shares in zip(objective.laws, objective.point(objective.start).shares, strict=True):
        reached = np.flatnonzero(shares > 0)
        if len(reached) and any(p.kind in (Kind.EDGE, Kind.THRESHOLD, Kind.WHOLE) for p in parameters(law)):
            ends, (lows, highs, _) = reached[[0, -1]], bins.extents
            bounds = np.array([-np.inf, highs[ends[1]]]), np.array([lows[ends[0]], np.inf])
            beyond = np.exp(log_masses_of(law, None, *bounds, objective.meter)[0])
            for end in ends[beyond * np.sum(shares * bins.counts) < 0.3]:
                is_tied = highs[end] - lows[end] < 1.5 * bins.width and bins.counts[end] > 1
                kept[end] *= 1.0 if is_tied else (1 - 0.999 * shares[end]) ** (1 / bins.counts[end])
    return np.asarray(np.log(kept))


def _table(data: Observations, view: View, bins: BinnedData) -> list[Blended]:
    counts = counts_by_cell(data)
    if counts is None:
        return []
    own = view.whole.counts[np.searchsorted(view.whole.x, bins.x)]
    left_out = np.maximum(np.log((own - 1) / (data.n - 1)), _NO_MASS)
    bits = len(counts) * (4 + np.log2(1 + counts.mean()) / 2)
    return [Blended(lambda: table_program(data, [round(count) for count in counts]), left_out, bits)]


def _weights(members: list[Blended], counts: Floats) -> Floats:
    """A few steps of stacking, from weights that follow each model's own merit."""
    logs, bits = np.array([one.left_out for one in members]), np.array([one.bits for one in members])
    # In a blend the others cover for a model's rare misses, so those must not sink it.
    logs = np.logaddexp(logs, np.logaddexp.reduce(logs, axis=0) - np.log(len(members) * counts.sum()))
    merits = np.einsum("mc,c->m", logs, counts) * BITS_A_NAT - _SEARCH_PRICE * bits
    weights = np.exp2((merits - merits.max()) / _TEMPERATURE) + 1e-6
    masses = np.exp(logs - logs.max(axis=0))
    weights = mixture_weights(counts, masses, start=weights, tolerance=0, max_steps=_STACKING_STEPS).solution
    weights[np.argsort(-weights, kind="stable")[_MOST_MODELS:]] = 0.0
    weights[weights < _LEAST_WEIGHT * weights.max()] = 0.0
    return np.asarray(weights / weights.sum())


def predictive(
    models: Iterable[tuple[Term, float]], data: Observations, view: View
) -> list[tuple[float, Term]]:
    """Programs and their weights, from models and the lengths of their programs."""
    bins = view.fine if len(view.fine.x) <= _FEW_CELLS else view.rough
    members = [_member(model, bits, view, bins) for model, bits in models] + _table(data, view, bins)
    if not members:
        return []
    weights = _weights(members, bins.counts).tolist()
    chosen = [(weight, one) for weight, one in zip(weights, members, strict=True) if weight]
    # New data may fall just outside all that was seen, where `anything` alone would be very thin.
    wide = guesses(["cauchy"], view.sample) if data.labels is None else ()
    chosen += [(1 / (data.n + 1), _member(law, 0, view, bins)) for law in wide]
    return [(weight, one.program()) for weight, one in chosen]


def blended(programs: list[tuple[float, Term]], n: int, has_labels: bool) -> Term:
    """One mixture, heaviest first, that ends in a small share of `anything`."""
    program, rest = ANYTHING(), 1 / (n + 1) if has_labels else 0.1 / (n + 1)
    for weight, other in sorted(programs, key=lambda pair: pair[0]):
        share = weight / (weight + rest)
        number = Fraction(f"{share:.3g}") if share < 0.5 else 1 - Fraction(f"{rest / (weight + rest):.3g}")
        program, rest = MIX(literal(number), other, program), rest + weight
    return program
