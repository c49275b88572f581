"""Fits the scores of a host, with a normal prior on each group of their coefficients.

Fisher's scoring finds the coefficients. Each group's variance is the one of greatest evidence (MacKay, 1992).
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shortlaw.fit.formulas import Formula
from shortlaw.fit.hosts import Host, ScoredRows
from shortlaw.fit.models import MULTIPLY, Kind, Parameter, coefficient, parameters, with_terms, with_values
from shortlaw.fit.objective import Objective
from shortlaw.fit.optimiser import climb
from shortlaw.fit.rows import RowSample
from shortlaw.fit.sums import total
from shortlaw.fit.work import WORK_A_CALL, Meter
from shortlaw.language.primitives import HOLE
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers

_PROBE = 0.02
"""In standard deviations of one row: how far a score is moved, to see its slope and curvature."""
_JITTER = 1e-13
"""It is added to a unit diagonal, so that terms which are equal leave it invertible."""
_PRODUCTS_A_WORK = 2e4
"""In matrix arithmetic."""
_CENTRING_STEPS = 20
"""Each is half a Newton step, with the covariance held fixed."""
_SETTLED_NATS = 0.05
"""A fit ends once a step gains less."""
_WEAK = 1e4
"""A prior so much wider only keeps labels that are wholly apart from having endless scores."""


@dataclass(eq=False)
class Group:
    usual: float
    """The variance that is expected of its coefficients. It counts as much as one that is well determined."""
    variance: float = math.nan


class Quadratic:
    """The log-likelihood near some values of the coefficients."""

    def __init__(self, fit: "ShrunkenFit", values: Floats, jitter: Floats) -> None:
        self.counts, results = fit.counts, [formula.run(values) for formula in fit.formulas]
        self.scores = np.array([one[-1] + np.zeros(len(self.counts)) for one in results])
        self.masses, self.slopes, self.weights = fit.derivatives(self.scores, jitter)
        self.places, self.jacobians = [formula.places for formula in fit.formulas], []
        """For each score, its coefficients; and its derivatives, by coefficient and row."""
        for formula, own in zip(fit.formulas, results, strict=True):
            jacobian = np.zeros((len(formula.places), len(self.counts)))
            index = {k: j for j, k in enumerate(formula.places)}
            for place, slopes in formula.pulled_back(own, np.ones(len(self.counts))):
                jacobian[index[place]] += slopes
            self.jacobians.append(jacobian)
        self.gradient, self.information = np.zeros(len(values)), np.zeros((len(values),) * 2)
        for a, (places, jacobian) in enumerate(zip(self.places, self.jacobians, strict=True)):
            self.gradient[places] += jacobian @ (self.counts * self.slopes[a])
            rooted = jacobian * np.sqrt(self.counts * self.weights[a, a])
            self.information[np.ix_(places, places)] += rooted @ rooted.T
            for b in (b for b in range(a) if self.weights[a, b].any()):
                block = (jacobian * (self.counts * self.weights[a, b])) @ self.jacobians[b].T
                self.information[np.ix_(places, self.places[b])] += block
                self.information[np.ix_(self.places[b], places)] += block.T
        fit.meter.work += len(values) * (15 + len(self.counts) * (len(values) + 200) / _PRODUCTS_A_WORK)

    def scores_after(self, change: Floats) -> Floats:
        """Of the coefficients, if the scores were linear in them."""
        pairs = zip(self.places, self.jacobians, strict=True)
        return np.asarray(self.scores + [change[own] @ slopes for own, slopes in pairs])

    def variances(self, covariance: Floats, count: int) -> Floats:
        """Of the first few scores, by row, score and score."""
        found = np.zeros((len(self.counts), count, count))
        for a, b in zip(*np.triu_indices(count), strict=True):
            block = covariance[np.ix_(self.places[a], self.places[b])]
            found[:, a, b] = found[:, b, a] = np.einsum(
                "kr,kr->r", self.jacobians[a], block @ self.jacobians[b]
            )
        return found


class ShrunkenFit:
    """A coefficient without a group is not shrunk. The host's own parameters are at maximum likelihood."""

    def __init__(self, host: Host, groups: Mapping[Parameter, Group], rows: RowSample, meter: Meter) -> None:
        self.host, self.meter, self.rows = host, meter, ScoredRows.of_sample(rows, len(host.scores))
        self.parameters = list(dict.fromkeys(one for score in host.scores for one in parameters(score)))
        self.groups = [groups.get(one) for one in self.parameters]
        self.values = np.array([one.value for one in self.parameters])
        places = {one: place for place, one in enumerate(self.parameters)}
        self.formulas = [Formula(score, self.rows, places) for score in host.scores]
        self.variances = {
            group: group.variance if group.variance > 0 else group.usual for group in self.groups if group
        }
        self.counts = (
            Objective(host.filled(), self.rows, meter).counts if self._may_skip_rows else self.rows.counts
        )
        self._is_fitted = np.array(
            [one.kind in (Kind.COEFFICIENT, Kind.SMOOTH) for one in self.parameters], bool
        )
        self._steps = np.full(len(host.scores), 1e-4)
        """For each score, that of a central difference."""
        self._damping, self._learns = 0.0, True
        self._jitter = np.zeros(len(self.counts))
        """The first score's standard error, with signs in turn. The other arguments are fitted around it."""

    @property
    def _may_skip_rows(self) -> bool:
        return self.rows.arrays.data.ordered or self.rows.arrays.data.has_missing_inputs

    @cached_property
    def quadratic(self) -> Quadratic:
        return Quadratic(self, self.values, self._jitter)

    @property
    def precisions(self) -> Floats:
        return np.array([1 / self.variances[group] if group else 0.0 for group in self.groups])

    def covariance(self, damping: float = 0.0) -> Floats:
        curvature = self.quadratic.information + np.diag(self.precisions)
        sizes = np.sqrt(np.diag(curvature))
        is_free = self._is_fitted & (sizes > 0)
        scales = np.where(is_free, 1 / np.where(is_free, sizes, 1.0), 0.0)
        scales = np.outer(scales, scales)
        self.meter.work += WORK_A_CALL + len(sizes) ** 3 / _PRODUCTS_A_WORK
        return np.asarray(
            np.linalg.inv(curvature * scales + np.diag(np.where(is_free, damping + _JITTER, 1.0))) * scales
        )

    def run(self, rounds: int, steps: int = 1) -> bool:
        """Each round takes so many steps, and then renews the variances. False if the likelihood is 0."""
        if not np.isfinite(self.quadratic.information).all() or self._nats(self.values) == math.inf:
            return False
        for _ in range(rounds):
            gain = sum(self._step() for _ in range(steps))
            if self._renew() + gain < _SETTLED_NATS * steps:
                break
        self._step()
        return bool(np.isfinite(self.quadratic.information).all())

    def run_only(self, places: list[int], values: Floats, rounds: int) -> float:
        """Fits these coefficients alone, hardly shrunk, from the better of two starts. Returns the nats."""
        self.variances = {group: _WEAK * group.usual for group in self.variances}
        self._is_fitted, self._learns = np.isin(np.arange(len(values)), places), False
        self.values, self._damping = min(values, self.values * self._is_fitted, key=self._nats), 0.0
        vars(self).pop("quadratic", None)
        return -float(self.counts @ self.quadratic.masses) if self.run(rounds, 2) else math.inf

    def objective(self, scores: Floats) -> Objective:
        self.rows.scores[:] = scores
        return Objective(self.host.model, self.rows, self.meter)

    def log_masses(self, scores: Floats) -> Floats:
        if self.host.is_over_labels:
            return np.asarray(_log_shares(scores)[self._outcomes, np.arange(len(self.counts))])
        objective = self.objective(scores)
        return np.where(self.counts > 0, objective.log_masses(objective.start), 0.0)

    @cached_property
    def _outcomes(self) -> Integers:
        return np.rint(self.rows.x).astype(np.int64)

    def derivatives(self, scores: Floats, jitter: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log mass; its slopes, by score; and its information, by score and score."""
        count, masses = len(scores), self.log_masses(scores)
        if self.host.is_over_labels:
            shares, is_seen = np.exp(_log_shares(scores)), self._outcomes == np.arange(max(count, 2))[:, None]
            weights = np.eye(count)[:, :, None] * shares[-count:] - shares[-count:, None] * shares[-count:]
            return masses, (is_seen - shares)[-count:], weights
        slopes, weights = np.zeros(scores.shape), np.zeros((count, *scores.shape))
        for a, unit in enumerate(np.eye(count)[:, :, None]):
            middle = scores + np.eye(count)[0, :, None] * jitter * (a > 0)
            for _ in range(4):  # Until the step is of a size that suits the noise.
                step = self._steps[a]
                above, below = (self.log_masses(middle + side * step * unit) for side in (1, -1))
                slopes[a] = np.nan_to_num((above - below) / (2 * step), posinf=0, neginf=0)
                self._steps[a] = _PROBE / math.sqrt(
                    np.average(slopes[a] ** 2, weights=self.counts) or step**-2
                )
                if 0.1 < self._steps[a] / step < 10:
                    break
            observed = np.nan_to_num((2 * masses - above - below) / step**2, posinf=0, neginf=0)
            usual = (_PROBE / self._steps[a]) ** 2
            # Where the log mass is not concave, one row's curvature says little.
            if a or observed.min() < -1e-3 * usual:
                shape = np.exp(-2 * scores[1]) if count > 1 and not a else np.ones(len(masses))
                observed = shape * np.average(slopes[a] ** 2 / shape, weights=self.counts)
            weights[a, a] = np.maximum(observed, 0.0)
        return masses, slopes, weights

    def _nats(self, values: Floats) -> float:
        scores = np.array([formula.run(values)[-1] + np.zeros(len(self.counts)) for formula in self.formulas])
        self.meter.work += len(values) * (6 + len(self.counts) / 400)
        nats = float(self.precisions @ values**2 / 2 - self.counts @ self.log_masses(scores))
        return math.inf if math.isnan(nats) else nats

    def _step(self) -> float:
        """By Levenberg and Marquardt. Returns the nats gained."""
        quadratic, precisions = self.quadratic, self.precisions
        before = float(precisions @ self.values**2 / 2 - self.counts @ quadratic.masses)
        gradient = quadratic.gradient - precisions * self.values
        for _ in range(8):
            step = self.covariance(self._damping) @ gradient
            if not step @ gradient > _SETTLED_NATS / 10:
                break
            if (gain := before - self._nats(self.values + step)) > 0:
                self.values, self._damping = self.values + step, self._damping / 5
                del self.quadratic
                return gain
            self._damping = max(8 * self._damping, 1e-4)
        return 0.0

    def determined(self, covariance: Floats) -> Floats:
        """For each coefficient, the share of its precision that comes from the data."""
        return np.asarray((1 - self.precisions * np.diag(covariance)).clip(0, 1))

    def centre(self, covariance: Floats) -> Floats:
        """Of a normal law for the coefficients, under which the labels' chances on average fit the data.

        Around the mode they would be too even where labels lie well apart, since the posterior is skewed.
        """
        if not self.host.is_over_labels:
            return self.values
        quadratic, values, count = self.quadratic, self.values, len(self.formulas)
        variances, weights = quadratic.variances(covariance, count), quadratic.weights
        # The variance of the difference between the scores that compete, and MacKay's factor for it.
        spread = np.einsum("rab,abr->r", variances, weights) / (np.trace(weights) + 1e-300) * min(count, 2)
        factor = (1 + math.pi * spread / 8) ** -0.5
        is_seen = self._outcomes == np.arange(max(count, 2))[:, None]
        for _ in range(_CENTRING_STEPS):
            shares = np.exp(_log_shares(factor * quadratic.scores_after(values - self.values)))
            errors = (is_seen - shares)[-count:] * self.counts
            gradient = -self.precisions * values
            for own, slopes, error in zip(quadratic.places, quadratic.jacobians, errors, strict=True):
                gradient[own] += slopes @ error
            values = values + covariance @ gradient / 2
        # Those steps took the scores for linear in the coefficients, which hidden units are not.
        linear = quadratic.scores_after(values - self.values)
        expected = self.precisions @ values**2 / 2 - self.counts @ self.log_masses(linear)
        return values if self._nats(values) < expected + 1 else self.values

    def _renew(self) -> float:
        """Sets the groups' variances and the host's parameters. Returns about how many nats that is worth."""
        quadratic, covariance, change = self.quadratic, self.covariance(), 0.0
        determined = self.determined(covariance)
        if self._learns:
            for group, old in self.variances.items():
                own = np.array([one is group for one in self.groups])
                count = determined[own].sum() + 1
                self.variances[group] = (self.values[own] @ self.values[own] + group.usual) / count
                change += count * math.log(self.variances[group] / old) ** 2 / 4
        if self.host.is_over_labels:
            return change
        order = np.argsort(quadratic.slopes[0], kind="stable")
        self._jitter[order] = np.sqrt(quadratic.variances(covariance, 1).ravel().clip(0))[order]
        self._jitter[order[::2]] *= -1
        objective = self.objective(
            quadratic.scores + np.eye(len(quadratic.scores))[0, :, None] * self._jitter
        )
        before = objective.at(objective.start)
        best = climb(objective, objective.start, objective.places(Kind.SMOOTH), 8)
        self.host = self.host._replace(model=with_values(self.host.model, best.values))
        del self.quadratic
        return change + max(before.bits - best.bits, 0.0) * math.log(2)

    def fitted(self) -> tuple[Host, dict[Parameter, Group]]:
        """At the present values, as the start of a larger fit."""
        kept = {old: Group(old.usual, variance) for old, variance in self.variances.items()}
        new = {
            old: replace(old, value=value)
            for old, value in zip(self.parameters, self.values.tolist(), strict=True)
        }
        scores = tuple(
            with_terms(score, {old: Term(HOLE, (), one) for old, one in new.items()})
            for score in self.host.scores
        )
        groups = {one: kept[group] for one, group in zip(new.values(), self.groups, strict=True) if group}
        return self.host._replace(scores=scores), groups


def _log_shares(scores: Floats) -> Floats:
    """Of each label. A lone score is that of the second label."""
    scores = scores if len(scores) > 1 else np.vstack([0 * scores, scores])
    scores = scores - scores.max(axis=0)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=0)))


def with_terms_added(
    fit: ShrunkenFit, terms: Mapping[int, Sequence[Term]], groups: Mapping[Parameter, Group]
) -> ShrunkenFit:
    """`terms` are by score."""
    host, known = fit.fitted()
    scores = tuple(total([score, *terms.get(place, ())]) for place, score in enumerate(host.scores))
    return ShrunkenFit(host._replace(scores=scores), known | dict(groups), fit.rows, fit.meter)


def with_products(
    fit: ShrunkenFit, terms: Sequence[Term], kinds: Sequence[object], scores: Iterable[int]
) -> ShrunkenFit:
    """Each of these scores gets a factor for each term. Terms of one kind are a group.

    Beforehand, all the terms together are expected to move a score by as much as one row can detect.
    """
    added, groups, shared = {}, {}, dict[object, Group]()
    for place in scores:
        added[place] = [MULTIPLY(coefficient(0.0), term) for term in terms]
        usual = 1 / (np.average(fit.quadratic.weights[place, place], weights=fit.counts) * len(terms))
        for product, kind in zip(added[place], kinds, strict=True):
            key = kind, 0 if fit.host.is_over_labels else place
            groups[product.args[0].value] = shared.setdefault(key, Group(float(usual)))
    return with_terms_added(fit, added, groups)
