"""A guess at hidden classes, by EM: in each, numbers are jointly normal and labels independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.joint.variables import Variables
from shortlaw.search.joint.summaries import summary

_MOST_ROWS = 3000
"""EM runs on a sample of so many complete rows."""
_STARTS, _FIRST_STEPS, _MOST_STEPS = 5, 10, 80
"""Each start gets the first number of steps, and the best then gets the second."""
_SETTLED_NATS = 0.1
"""A step that gains less, on the whole sample, is the last."""
_WORK_A_STEP, _WORK_AN_ENTRY = 200.0, 0.004


class Mixture(NamedTuple):
    shares: Floats
    means: Floats
    covariances: Floats
    chances: Floats
    """By class and indicator."""
    nats: float
    """Of the sampled rows."""


class Clusters:
    def __init__(self, variables: Variables, chosen: Sequence[int]) -> None:
        found = [summary(variables[variable], np.arange(variables.n)) for variable in chosen]
        numbers = [one.numbers for one in found if one.numbers is not None]
        self._x = np.array(numbers).reshape(len(numbers), variables.n).T
        labels = [one for one in found if one.numbers is None]
        self._sizes = np.array([one.axis.size - (len(one.known) < variables.n) for one in labels], np.int64)
        indicators = [
            one.axis.places[:, None] == np.arange(k) for one, k in zip(labels, self._sizes, strict=True)
        ]
        self._indicators = np.hstack([np.zeros((variables.n, 0), bool), *indicators])
        self._sds = np.nanstd(self._x, axis=0).clip(1e-9)
        self._x = (self._x - np.nanmean(self._x, axis=0)) / self._sds
        complete = np.flatnonzero(variables.known(*chosen))
        self.rows = np.sort(np.random.default_rng(0).permutation(complete)[:_MOST_ROWS])
        self._scale = sum(len(one.known) for one in found) / max(len(self.rows) * len(found), 1)
        """How many cells each sampled one stands for."""
        self.work = 0.0

    def bits(self, mixture: Mixture, penalty: float) -> float:
        """An estimate for all the rows, with the constants."""
        count, size = mixture.means.shape
        constants = count * (1 + size * (size + 3) / 2 + (self._sizes - 1).sum())
        # A constant takes a few bits, and half a bit more each time that the rows of its class double.
        each = 4 + math.log2(1 + self._scale * len(self.rows) / count) / 2
        return float(self._scale * mixture.nats / math.log(2) + penalty * constants * each)

    def fitted(self, count: int) -> Mixture:
        """The best of a few starts, each from rows that lie far apart."""
        rng, starts = np.random.default_rng(count), []
        points = np.hstack([self._x[self.rows], self._indicators[self.rows]])
        for _ in range(_STARTS if count > 1 else 1):
            distances = [np.sum((points - points[rng.integers(len(points))]) ** 2, axis=1)]
            for _ in range(count - 1):
                nearest = np.min(distances, axis=0) + 1e-9
                centre = points[rng.choice(len(points), p=nearest / nearest.sum())]
                distances.append(np.sum((points - centre) ** 2, axis=1))
            starts.append(self._climbed(np.eye(count)[np.argmin(distances, axis=0)], _FIRST_STEPS))
        return self._climbed(min(starts, key=lambda start: start[0].nats)[1], _MOST_STEPS)[0]

    def _climbed(self, posteriors: Floats, steps: int) -> tuple[Mixture, Floats]:
        x, indicators, nats = self._x[self.rows], 1.0 * self._indicators[self.rows], math.inf
        floor = np.diag(1 / self._sds**2 / 12)  # The variance within one cell.
        for _ in range(steps):
            sizes = posteriors.sum(axis=0) + 1e-9
            means = posteriors.T @ x / sizes[:, None]
            gaps = x - means[:, None]
            scatters = (gaps * posteriors.T[:, :, None]).mT @ gaps
            # One more row in each class, with the pooled scatter, keeps it from closing in on a few.
            covariances = (scatters + scatters.sum(axis=0) / len(x)) / (sizes + 1)[:, None, None] + floor
            covariances += 1e-12 * np.eye(len(floor))
            seen = sizes[:, None] + np.repeat(self._sizes, self._sizes) / 2
            chances = (posteriors.T @ indicators + 0.5) / seen
            mixture = Mixture(sizes / sizes.sum(), means, covariances, chances, 0.0)
            logs = self._log_masses(mixture, x, indicators, np.arange(len(floor)))
            totals = np.logaddexp.reduce(logs, axis=1)
            posteriors, before, nats = np.exp(logs - totals[:, None]), nats, -float(totals.sum())
            passes = 12 + 3 * len(floor) + indicators.shape[1] / 8
            self.work += _WORK_A_STEP + _WORK_AN_ENTRY * logs.size * passes
            if abs(before - nats) < _SETTLED_NATS:
                break
        return mixture._replace(nats=nats), posteriors

    def _log_masses(self, mixture: Mixture, x: Floats, indicators: Floats, known: Integers) -> Floats:
        """By row and class, from the `known` numbers."""
        roots = np.linalg.cholesky(mixture.covariances[:, known][:, :, known])
        scores = (x[:, known] - mixture.means[:, None, known]) @ np.linalg.inv(roots).mT
        sds = np.diagonal(roots, axis1=1, axis2=2) * self._sds[known]
        sizes = np.log(sds * math.sqrt(2 * math.pi)).sum(axis=1)
        numbers = np.log(mixture.shares) - sizes - np.einsum("krj,krj->rk", scores, scores) / 2
        return np.asarray(numbers + indicators @ np.log(mixture.chances).T)

    def log_masses(self, mixture: Mixture) -> Floats:
        """For all the rows, by class, from the cells that each has."""
        logs, is_known = np.zeros((len(self._x), len(mixture.shares))), ~np.isnan(self._x)
        patterns, places = np.unique(np.c_[is_known, np.ones(len(logs), bool)], axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            rows = np.flatnonzero(places.ravel() == number)
            logs[rows] = self._log_masses(
                mixture, self._x[rows], 1.0 * self._indicators[rows], np.flatnonzero(pattern[:-1])
            )
        return logs
