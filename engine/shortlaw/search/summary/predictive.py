"""A law for new data: the best models at maximum likelihood, blended by how they predict a left-out row."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.language.primitives import ANYTHING, MIX, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.fit import SLOPED
from shortlaw.search.guided.likelihood import BITS_A_NAT, Likelihood, Meter, log_masses_of
from shortlaw.search.guided.models import Kind, parameters
from shortlaw.search.guided.seeds import guesses
from shortlaw.search.guided.sketch import View
from shortlaw.search.summary.estimates import independent, program_of, rounded_values

_MOST_MODELS, _LEAST_WEIGHT = 6, 0.01
_STACKING_STEPS = 10
_SEARCH_PRICE = 0.2
"""Leaving a row out does not undo the search that chose the model, so it pays this share of its bits."""
_TEMPERATURE = 3.0


class Member(NamedTuple):
    likelihood: Likelihood
    left_out: Floats
    """By cell, the log mass that it would get if one observation there were left out of the fit."""
    bits: float


def member(model: Term, bits: float, view: View) -> Member:
    """`bits` is the length of its program."""
    likelihood = Likelihood(model, view.rough, Meter())
    values, sloped, sketch = likelihood.start, likelihood.places(*SLOPED), view.rough
    logs = likelihood.log_masses(values)
    if sloped:
        rows = (
            np.repeat(likelihood.axes.point(values)[None], len(sloped), axis=0)
            + 1e-6 * np.eye(len(values))[sloped]
        )
        moved = [
            np.where(np.eye(len(values))[place], row, values)
            for place, row in zip(sloped, likelihood.axes.values(rows), strict=True)
        ]
        scores = np.nan_to_num(
            (np.array([likelihood.log_masses(row) for row in moved]) - logs) / 1e-6, posinf=0, neginf=0
        )
        information = np.einsum("ik,jk->ij", scores * sketch.counts, scores)
        kept = independent(information)
        # One Newton step away from the fit, without the observation (Stone, 1977).
        leverage = np.sum(
            scores[kept] * np.linalg.solve(information[np.ix_(kept, kept)], scores[kept]), axis=0
        )
        logs = logs - leverage / np.maximum(1 - leverage, 0.05)
    return Member(likelihood, np.nan_to_num(logs + _edge_losses(likelihood), nan=-1e3, neginf=-1e3), bits)


def _edge_losses(likelihood: Likelihood) -> Floats:
    """An edge that was placed just beyond an observation would have shut it out."""
    sketch, kept = likelihood.sketch, np.ones(len(likelihood.sketch.x))
    for law, shares in zip(likelihood.laws, likelihood.shares(likelihood.start), strict=True):
        reached = np.flatnonzero(shares > 0)
        if len(reached) and any(p.kind in (Kind.EDGE, Kind.THRESHOLD, Kind.WHOLE) for p in parameters(law)):
            ends, (lows, highs, _) = reached[[0, -1]], sketch.extents
            bounds = np.array([-np.inf, highs[ends[1]]]), np.array([lows[ends[0]], np.inf])
            beyond = np.exp(log_masses_of(law, None, *bounds, likelihood.meter)[0]) * np.sum(
                shares * sketch.counts
            )
            for end in ends[beyond < 0.3]:
                is_alone = highs[end] - lows[end] < 1.5 * sketch.width and sketch.counts[end] > 1
                kept[end] *= 1.0 if is_alone else (1 - 0.999 * shares[end]) ** (1 / sketch.counts[end])
    return np.asarray(np.log(kept))


def weights_of(members: list[Member], counts: Floats) -> Floats:
    """A few steps of stacking, from weights that follow each model's own merit."""
    logs = np.array([one.left_out for one in members])
    merits = np.einsum("mc,c->m", logs, counts) * BITS_A_NAT - _SEARCH_PRICE * np.array(
        [one.bits for one in members]
    )
    weights = np.exp2((merits - merits.max()) / _TEMPERATURE) + 1e-6
    masses = np.exp(logs - logs.max(axis=0))
    for step in range(2 * _STACKING_STEPS):
        if step == _STACKING_STEPS:
            weights[np.argsort(-weights, kind="stable")[_MOST_MODELS:]] = 0.0
        shares = weights[:, None] * masses
        weights = np.einsum("mc,c->m", shares / (shares.sum(axis=0) + 1e-300), counts) / counts.sum()
    weights[weights < _LEAST_WEIGHT * weights.max()] = 0.0
    return np.asarray(weights / weights.sum())


def predictive(models: Iterable[tuple[Term, float]], view: View) -> list[tuple[float, Term]]:
    """Programs and their weights, from models and the lengths of their programs."""
    members = [member(model, bits, view) for model, bits in models]
    if not members:
        return []
    weights, n = weights_of(members, view.rough.counts), view.rough.n
    chosen = [(float(weights[place]), members[place].likelihood) for place in np.flatnonzero(weights)]
    if view.rough.symbols is None:
        # New data may fall just outside all that was seen, where `anything` alone would be very thin.
        chosen += [
            (1 / (n + 1), Likelihood(law, view.rough, Meter())) for law in guesses(["cauchy"], view.sample)
        ]
    return [(weight, program_of(one.model, rounded_values(one, one.start), view)) for weight, one in chosen]


def blended(programs: list[tuple[float, Term]], n: int, has_labels: bool) -> Term:
    """One mixture, heaviest first, that ends in a small share of `anything`."""
    program, rest = ANYTHING(), 1 / (n + 1) if has_labels else 0.1 / (n + 1)
    for weight, other in sorted(programs, key=lambda pair: pair[0]):
        share = weight / (weight + rest)
        number = Fraction(f"{share:.3g}") if share < 0.5 else 1 - Fraction(f"{rest / (weight + rest):.3g}")
        program, rest = MIX(literal(number), other, program), rest + weight
    return program
