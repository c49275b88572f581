"""Moves that let a hidden state choose among laws. Baum and Welch's method gives their starts."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shortlaw.fit.filters import WORK_A_ROW, WORK_A_RUN
from shortlaw.fit.models import components, node
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.trials import WITHIN_BITS, usual_constant_bits
from shortlaw.fit.work import COUNTED_ROWS, Meter
from shortlaw.language.needs import remembers
from shortlaw.language.primitives import CATEGORICAL, HIDDEN, HOLE, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.fast.memory import look_back, run_chain
from shortlaw.search.fits import Fit
from shortlaw.search.moves.innovations import Noise
from shortlaw.search.moves.seeds import normal_at
from shortlaw.search.moves.site import Site
from shortlaw.search.problem import is_counts

FEWEST_ROWS = 60
"""A shorter series gets no hidden states."""
_MOST_STATES = 6
_MOST_SYMBOLS, _FEW_VALUES = 30, 8
"""States get tables for up to so many labels, or so many counts. More values than the second get bells."""
_MOST_ROWS = 20_000
"""Starts come from so many first rows."""
_ROUNDS = (6, 4), (20, 2), (150, 1)
"""So many steps, and then so many starts go on."""
_STRIKING, _LAGS = 4.0, 8
"""States are tried only if a correlation of so many standard errors shows within so many lags."""
_BITS_A_STATE = 8
"""About what one costs, without its constants."""
_PRIOR_COUNT = 0.05
"""It is added to each expected count, so that no chance becomes 0."""


class _Chain(NamedTuple):
    nats: float
    moves: Floats
    shares: Floats
    """By row and state."""


class _Emission(NamedTuple):
    """A family of laws for the states."""

    log_masses: Callable[[Floats], Floats]
    """From each row's shares of the states, to its log mass in each at their best constants."""
    laws: Callable[[Floats], list[Term]]
    constants: int
    """Of one state."""


def _improved(chain: _Chain, emission: _Emission, times: Integers, steps: int, meter: Meter) -> _Chain:
    count = len(chain.moves)
    for _ in range(steps):
        logs = emission.log_masses(chain.shares)
        tops = logs.max(axis=0)
        likelihoods = np.ascontiguousarray(np.exp(logs - tops).T)
        before = run_chain(chain.moves, np.full(count, 1 / count), likelihoods, times)
        shares, counts, nats = look_back(chain.moves, before, likelihoods, times)
        meter.work += 8 * WORK_A_RUN + 4 * count * WORK_A_ROW * min(len(times), COUNTED_ROWS)
        counts, nats = counts + _PRIOR_COUNT, nats - float(tops.sum())
        gain, chain = chain.nats - nats, _Chain(nats, counts / counts.sum(axis=1, keepdims=True), shares)
        if not gain > 0.01:  # In nats: it has converged.
            break
    return chain


def _starts(features: Floats, count: int) -> Iterator[_Chain]:
    """Rows go in states by the rank of a feature, alone or averaged with its neighbours; or at random."""
    rng, size = np.random.default_rng(count), features.shape[1]
    for feature in features:
        for reach, stay in ((1, 1 / count), (9, 0.9)):
            smoothed = np.convolve(feature, np.ones(reach), "same") + 1e-9 * feature.std() * rng.random(size)
            states = smoothed.argsort().argsort() * count // size
            moves = stay * np.eye(count) + (1 - stay) / (count - 1) * (1 - np.eye(count))
            yield _Chain(math.inf, moves, 0.9 * np.eye(count)[states] + 0.1 / count)
    for _ in range(2 * count - 3):
        tilts = np.exp(features.T @ rng.normal(0, 1.5, (len(features), count))).clip(1e-3, 1e3)
        moves = rng.dirichlet(np.full(count, 0.7), count)
        yield _Chain(math.inf, moves, tilts / tilts.sum(axis=1, keepdims=True))


def _hidden(chain: _Chain, laws: Sequence[Term]) -> Term:
    moves = chain.moves.tolist()
    args = ([law, *moves[k][:k], *moves[k][k + 1 :]] for k, law in enumerate(laws))
    return node(HIDDEN, *(arg for own in args for arg in own))


def _chains(
    site: Site, emission: _Emission, features: Floats, times: Integers, scale: float
) -> Iterator[tuple[float, Term]]:
    """With ever more states while they pay, each with its rough total. Each row stands for `scale`."""
    features = np.array([(one - one.mean()) / one.std() for one in features if one.std() > 0])
    if not _depends(features):
        return
    best = math.inf
    for count in range(2, _MOST_STATES + 1):
        chains = list(_starts(features[:3], count))
        for steps, kept in _ROUNDS:
            chains = [_improved(chain, emission, times, steps, site.meter) for chain in chains]
            chains = sorted(chains, key=lambda chain: np.nan_to_num(chain.nats, nan=math.inf))[:kept]
        constants = count - 1 + emission.constants
        bits = count * (_BITS_A_STATE + constants * usual_constant_bits(len(times) / count))
        total = site.scorer.penalty * bits + scale * chains[0].nats * BITS_A_NAT
        if not total < best + WITHIN_BITS:
            return
        yield total, _hidden(chains[0], emission.laws(chains[0].shares))
        if total > best or (count > 2 and total > site.scorer.frontier.leading_score + (best - total)):
            return
        best = total


def _depends(features: Floats) -> bool:
    """Whether standardised features are correlated with any of their last few values."""
    if not len(features):
        return False
    links = [features[:, lag:] @ features[:, :-lag].T for lag in range(1, _LAGS + 1)]
    alone, together = np.abs(links).max(), np.abs(np.sum(links, axis=0)).max() / _LAGS**0.5
    return bool(max(alone, together) > _STRIKING * features.shape[-1] ** 0.5)


def _moments(shares: Floats, x: Floats, least: float) -> tuple[Floats, Floats]:
    sizes = shares.sum(axis=0) + 1e-9
    means = x @ shares / sizes
    return means, np.sqrt(np.maximum(x**2 @ shares / sizes - means**2, 0) + least)


def _normal(x: Floats, width: float, bell: Callable[[float, float], Term]) -> _Emission:
    least = width**2 / 12 + 1e-6 * float(x.var())

    def log_masses(shares: Floats) -> Floats:
        means, sds = (one[:, None] for one in _moments(shares, x, least))
        return np.asarray(np.log(width / math.sqrt(2 * math.pi) / sds) - (x - means) ** 2 * (0.5 / sds**2))

    return _Emission(log_masses, lambda shares: list(map(bell, *_moments(shares, x, least))), 2)


def _poisson(x: Floats) -> _Emission:
    factorials = np.array([math.lgamma(count + 1) for count in x.tolist()])

    def log_masses(shares: Floats) -> Floats:
        means = _moments(shares, x, 0.0)[0][:, None] + 1e-3
        return np.asarray(x * np.log(means) - means - factorials)

    def laws(shares: Floats) -> list[Term]:
        return [node(lookup("poisson"), mean + 1e-3) for mean in _moments(shares, x, 0.0)[0].tolist()]

    return _Emission(log_masses, laws, 1)


def _tables(symbols: Integers, size: int) -> _Emission:
    def chances(shares: Floats) -> Floats:
        counts = np.array([np.bincount(symbols, own, size) for own in shares.T]) + _PRIOR_COUNT
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def law(own: Floats) -> Term:
        if size == 2:
            return node(lookup("bernoulli"), own[1])
        return node(CATEGORICAL, *(own / own.max()).tolist())

    return _Emission(
        lambda shares: np.log(chances(shares))[:, symbols],
        lambda shares: list(map(law, chances(shares))),
        size - 1,
    )


def switch(site: Site) -> Iterator[Term]:
    """Hidden states for the observations themselves: tables of symbols, laws of counts, or bells."""
    rows, data = site.view.rows(math.inf), site.problem.data
    x, times = rows.x[:_MOST_ROWS], rows.positions[:_MOST_ROWS]
    has_counts = is_counts(data) and not site.view.origin
    scale, found = len(rows.x) / len(x), list[tuple[float, Term]]()
    size = site.problem.labels or data.cells[-1] + 1
    if has_counts and 1 < size <= (_MOST_SYMBOLS if site.problem.labels else _FEW_VALUES):
        commonest = np.argsort(-np.bincount(symbols := x.astype(np.int64), minlength=size), kind="stable")
        features = np.array([x == symbol for symbol in commonest[: min(size - 1, 6)]], float)
        found += _chains(site, _tables(symbols, size), features, times, scale)
    if not site.problem.labels:
        # The counts must average under 1,000, and not be spread far beyond their mean.
        if has_counts and x.var() < 30 * x.mean() ** 2 < 3e7:
            found += _chains(site, _poisson(x), x[None], times, scale)
        found += _on_noise(site) if len(data.cells) > _FEW_VALUES else []
    least = min([site.scorer.frontier.leading_score, *(total for total, _ in found)])
    # The totals are rough, and the more so the more rows there are.
    return (model for total, model in found if total < least + 3 * WITHIN_BITS + 0.01 * data.n)


def _on_noise(site: Site) -> Iterator[tuple[float, Term]]:
    if (noise := Noise.of(site)) is None:
        return
    is_used = np.isfinite(noise.errors) & (noise.rows.chosen < _MOST_ROWS)
    x, times = noise.errors[is_used], noise.rows.positions[is_used]
    is_fixed = noise.location.primitive is HOLE
    centre = float(noise.location.value.value) if is_fixed else 0.0

    def bell(mean: float, sd: float) -> Term:
        return normal_at(centre + mean, sd)

    emission, features = _normal(x, float(noise.widths[0]), bell), np.array([x, np.abs(x - np.median(x))])
    for total, law in _chains(site, emission, features, times, len(noise.errors) / len(x)):
        yield total, noise.model_with(law, keeps_location=not is_fixed)
        # States that differ only in their spread need no means of their own.
        bells = [one for one in law.args if one.primitive is not HOLE]
        means, sds = ([one.args[place].value.value for one in bells] for place in (0, 1))
        if np.ptp(means) < min(sds) / 2:
            zeros = (b._replace(args=(literal(0), b.args[1])) if b in bells else b for b in law.args)
            needs_location = not is_fixed or abs(centre) > min(sds) / 20
            yield total, noise.model_with(HIDDEN(*zeros), keeps_location=needs_location)


def switch_noise(site: Site) -> Iterator[Term]:
    """Hidden states for what a formula or a filter leaves over."""
    found = list(_on_noise(site)) if site.problem.data.n >= FEWEST_ROWS else []
    return (model for total, model in found if total < min(total for total, _ in found) + WITHIN_BITS)


def is_plain_mixture(fit: Fit) -> bool:
    return 1 < len(components(fit.model)) <= _MOST_STATES and not remembers(fit.model)


def switch_components(site: Site) -> Iterator[Term]:
    """A hidden state in place of a mixture's weights, if its components come in runs."""
    laws, rows = components(site.model), site.view.rows(math.inf)
    if len(rows.x) < FEWEST_ROWS:
        return
    logs = np.nan_to_num([site.log_masses_of(law, rows)[:_MOST_ROWS] for law in laws], nan=-1e3, neginf=-1e3)
    weights = np.array([site.shares_of(law) @ site.data.counts for law in laws]) / site.data.n + 1e-6
    chain = _Chain(math.inf, np.tile(weights / weights.sum(), (len(laws), 1)), logs)
    fixed, times = _Emission(lambda _: logs, lambda _: laws, 0), rows.positions[:_MOST_ROWS]
    plain = _improved(chain, fixed, times, 1, site.meter)
    chain = _improved(plain, fixed, times, 30, site.meter)
    if (plain.nats - chain.nats) * BITS_A_NAT > WITHIN_BITS:
        yield _hidden(chain, laws)
