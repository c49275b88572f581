"""Models that use all the inputs, with shrunken factors: straight, bent, or with hidden units."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from shortlaw.fit.axes import Axes
from shortlaw.fit.features import Feature, bends, bounded, features
from shortlaw.fit.formulas import Formula, values_of
from shortlaw.fit.hosts import Host, host_of, with_spread
from shortlaw.fit.models import MULTIPLY, Parameter, coefficient, parameters, with_literals
from shortlaw.fit.rows import RowSample
from shortlaw.fit.shrinkage import Group, ShrunkenFit, with_products, with_terms_added
from shortlaw.fit.sums import total
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.inference.laplace import NO_MASS, left_out_losses, member, posterior, square_root, tail_factor
from shortlaw.inference.predictive import Member
from shortlaw.language.primitives import indicated, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats

_MOST_COEFFICIENTS = 400
"""Of one model. A straight one that would have more keeps the features most linked to its errors."""
_ROUNDS = 12
"""The most times that a fit renews the variances of its priors."""
_FIRST_UNITS = 4
"""The hidden units of the smallest net. They double while that pays."""
_UNIT_STEPS = 4
"""The steps of a net between two renewals of its variances. A linear fit takes one."""
_ROWS_A_COEFFICIENT = 3
"""A net gets no more units than leave so many."""


class Shrunken(NamedTuple):
    fit: ShrunkenFit
    left_out: Floats
    """For each row, its log mass if it is left out of the fit."""
    bits: float
    """Those of the searched structure that it builds on."""
    features: list[Feature]

    @property
    def nats(self) -> float:
        rows = self.fit.rows
        return self.bits * math.log(2) / rows.stands_for - float(rows.counts @ self.left_out)


def straight(model: Term, bits: float, rows: RowSample) -> Shrunken | None:
    """The model, with every input added to its score."""
    meter = Meter()
    host = host_of(model, rows, meter)
    if host is None or not (plain := ShrunkenFit(_with_level(host, rows), {}, rows, meter)).run(2):
        return None
    count, found = len(host.scores), features(rows)
    if len(found) * count > _MOST_COEFFICIENTS:
        links = [
            np.abs(plain.quadratic.slopes @ (plain.counts * values_of(one.standard, rows))).max()
            for one in found
        ]
        kept = np.sort(np.argsort(links, kind="stable")[-max(_MOST_COEFFICIENTS // count, 1) :])
        # Leaving a row out does not undo this choice.
        bits += len(kept) * math.log2(math.e * len(found) / len(kept))
        found = [found[place] for place in kept]
    if not found:
        return None
    terms = [(bounded(one, rows) if host.is_exponential else one).standard for one in found]
    kinds = [one.place if indicated(one.term) else None for one in found]
    return _fitted(with_products(plain, terms, kinds, range(count)), bits, found)


def richer(starts: list[Shrunken], least: float) -> Iterator[Shrunken]:
    """Each builds on the best before it. `least` is the nats of the best model that was searched for."""
    best = min(starts, key=_nats)
    for step in (_bent, _spread):
        if found := step(best):
            yield found
            best = min(best, found, key=_nats)
    plain = sorted((one for one in starts if not one.bits), key=_nats)
    units, least = _FIRST_UNITS, min(least, best.nats)
    if not plain or not (net := _with_units(plain[0], units)):
        return
    yield net
    if not _is_promising(plain[0], net, least):
        return
    # The law that suits what a straight model leaves over may not suit what these do.
    first = next(one for one in starts if not one.bits)
    others = {id(one): one for one in (first, best) if one is not plain[0]}
    pairs = [(net, plain[0])]
    pairs += [(found, one) for one in others.values() if (found := _with_units(one, units))]
    yield from (found for found, _ in pairs[1:])
    net, start = min(pairs, key=lambda pair: pair[0].nats)
    # Each is fitted afresh, so that their errors differ.
    while (larger := _with_units(start, units := 2 * units)) and len(larger.fit.values) > len(net.fit.values):
        yield from filter(None, [larger, _spread(larger)])
        if not _is_promising(net, larger, least):
            break
        net = larger


def _nats(found: Shrunken) -> float:
    return found.nats


def _is_promising(before: Shrunken, after: Shrunken, least: float) -> bool:
    """Whether the gain is clear, and another as large would bring it near the lead."""
    gain = before.nats - after.nats
    return gain > _noise(before, after) and after.nats - gain < least


def _noise(first: Shrunken, second: Shrunken) -> float:
    """The standard error of the difference in their nats."""
    gaps, counts = first.left_out - second.left_out, first.fit.rows.counts
    return math.sqrt(counts @ (gaps - np.average(gaps, weights=counts)) ** 2)


def _bent(start: Shrunken) -> Shrunken | None:
    terms = [term for one in start.features if one.is_measured for term in bends(one, start.fit.rows)]
    scores = range(len(start.fit.host.scores))
    if not 0 < len(terms) * len(scores) <= _MOST_COEFFICIENTS - len(start.fit.values):
        return None
    return _fitted(with_products(start.fit, terms, [0] * len(terms), scores), start.bits, start.features)


def _spread(start: Shrunken) -> Shrunken | None:
    narrow, groups = start.fit.fitted()
    if not (host := with_spread(narrow)):
        return None
    rows = start.fit.rows
    if not (plain := ShrunkenFit(host, groups, rows, start.fit.meter)).run(0):
        return None
    terms = [bounded(one, rows).standard for one in start.features]
    return _fitted(with_products(plain, terms, [0] * len(terms), [1]), start.bits, start.features)


def _with_units(start: Shrunken, count: int) -> Shrunken | None:
    """Terms v tanh(b + w x + ...), with a group for each input's w (Neal, 1996)."""
    fit, rng = start.fit, np.random.default_rng(count)
    scores = range(len(fit.host.scores) if fit.host.is_over_labels else 1)
    terms = [one.standard for one in start.features]
    room = min(_MOST_COEFFICIENTS, len(fit.counts) // _ROWS_A_COEFFICIENT) - len(fit.values)
    if (count := min(count, room // (len(scores) * (len(terms) + 2)))) < 2 or len(terms) < 2:
        return None
    inner = [Group(1.0), *(Group(1 / len(terms)) for _ in terms)]
    added = dict[int, list[Term]]()
    groups = dict[Parameter, Group]()
    for score in scores:
        outer = Group(float(1 / np.average(fit.quadratic.weights[score, score], weights=fit.counts)))
        added[score] = []
        for _ in range(count):
            factor, level, *weights = own = [
                coefficient(rng.normal(0, math.sqrt(one.usual) * share))
                for one, share in ((outer, 0.1), *((one, 1.0) for one in inner))
            ]
            added[score].append(
                MULTIPLY(factor, lookup("tanh")(total([level, *map(MULTIPLY, weights, terms)])))
            )
            groups |= {hole.value: group for hole, group in zip(own, (outer, *inner), strict=True)}
    net = _fitted(with_terms_added(fit, added, groups), start.bits, start.features, _UNIT_STEPS)
    if net and fit.host.is_over_labels:
        # A steep unit can cut out one row, and its slope there shows nothing. So each weight costs a bit.
        is_inner = [group in inner for group in net.fit.groups]
        return net._replace(bits=net.bits + net.fit.determined(net.fit.covariance())[is_inner].sum())
    return net


def _with_level(host: Host, rows: RowSample) -> Host:
    """A score gets a constant of its own, unless its coefficients can already move it evenly."""

    def levelled(score: Term) -> Term:
        found = parameters(score)
        formula = Formula(score, rows, {one: place for place, one in enumerate(found)})
        slopes = formula.pulled_back(formula.run([one.value for one in found]), np.ones(len(rows.x)))
        is_even = (np.ptp(own) <= 1e-9 * np.abs(own).max() and own.any() for _, own in slopes)
        return score if any(is_even) else total([score, coefficient(0.0)])

    scores = tuple(map(levelled, host.scores))
    if len(scores) > 1:  # Only differences of scores count, so the first has no constant.
        fixed = with_literals(scores[0], {one: Fraction(one.value) for one in parameters(scores[0])})
        scores = (fixed, *scores[1:])
    return host._replace(scores=scores)


def _fitted(fit: ShrunkenFit, bits: float, found: list[Feature], steps: int = 1) -> Shrunken | None:
    return Shrunken(fit, _left_out(fit), bits, found) if fit.run(_ROUNDS, steps) else None


def _left_out(fit: ShrunkenFit) -> Floats:
    """By Laplace's approximation, which is exact for a normal law that is linear in the coefficients."""
    quadratic, count = fit.quadratic, len(fit.host.scores)
    variances, slopes = quadratic.variances(fit.covariance(), count), quadratic.slopes.T[:, :, None]
    rest = np.eye(count) - 0.999 * quadratic.weights.T @ variances
    losses = (slopes.mT @ variances @ np.linalg.solve(rest, slopes)).ravel() - np.linalg.slogdet(rest)[1]
    logs = quadratic.masses - losses.clip(0) / 2
    if not fit.host.is_over_labels:
        own = fit.objective(quadratic.scores)
        logs -= left_out_losses(own, own.start)
    return np.where(
        fit.counts > 0, np.nan_to_num(logs, nan=NO_MASS, neginf=NO_MASS), -fit.rows.last_resort_nats
    )


def shrunken_member(weight: float, fit: ShrunkenFit, view: View) -> Member:
    host, _ = fit.fitted()
    own = fit.objective(fit.quadratic.scores)
    values, root = posterior(own, own.start) if own.parameters else (own.start, np.zeros((0, 0)))
    coefficients = list(dict.fromkeys(one for score in host.scores for one in parameters(score)))
    covariance = fit.covariance()
    determined = float(fit.determined(covariance).sum())
    along_axes = square_root(covariance) / Axes(coefficients).slopes(fit.values)
    along_axes *= tail_factor(fit.counts.sum(), determined) if own.parameters else 1.0
    both = np.block(
        [
            [along_axes, np.zeros((len(along_axes), len(values)))],
            [np.zeros((len(root), len(fit.values))), root],
        ]
    )
    model = host._replace(model=fit.host.model).filled()
    return member(
        weight, model, [*coefficients, *own.parameters], np.r_[fit.centre(covariance), values], both, view
    )
