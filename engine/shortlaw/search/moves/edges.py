"""Edits for sharp ends: where the density jumps, and where observations pile up against a cap."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.models import Kind, Start, components, has_atoms, node, rounded_law, substitute, without
from shortlaw.fit.samples import Sample
from shortlaw.language.families import Family
from shortlaw.language.primitives import CLIP, EXACTLY, MIX, SHIFT, TRUNCATE, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.seeds import clip, guesses
from shortlaw.search.moves.site import Site

_WINDOWS = np.array([0.002, 0.006, 0.018, 0.054])[:, None]
"""Shares of the data. A jump is judged on windows of each size, one to either side of it."""
_LEAST_JUMP = 6.0
"""In nats. Noise alone reaches about this somewhere."""
MOST_JUMPS = 3
"""So many of the clearest get a step each."""
_BESIDE = 8
"""A spike is a cap if so many observations lie twice as close on one side as on the other."""
_MOST_CAPS = 6
"""Of the fullest spikes. One that is clearly a cap counts as four times as full."""
_WORK_A_CELL = 1.0


def jump(site: Site, rank: int) -> Iterator[Term]:
    """A law that ends where the density jumps and the model does not. `rank` picks one of the jumps."""
    for edge, sign in _jumps(site)[rank : rank + 1]:
        for owner, sample in _owners(site, edge, sign):
            is_beyond = sign * (sample.x - edge) > 0
            share, beyond = sample.average(is_beyond.astype(float)), sample.where(sample.weights * is_beyond)
            laws = list(_one_sided(owner, beyond, edge, sign))
            if share > 0.6:  # Most of the owner lies beyond, so the new law may replace it.
                yield from (substitute(site.model, owner, law) for law in laws)
            if share < 0.98:  # Enough is left for a second law.
                others = guesses(["normal"], sample.where(sample.weights * ~is_beyond))
                for weight, other in [(share / 2, owner), *((share, law) for law in others)]:
                    for law in laws[:2]:
                        yield substitute(site.model, owner, node(MIX, weight, law, other))


def _jumps(site: Site) -> list[tuple[float, int]]:
    """The clearest first: where each is, and 1 if the density rises there or -1 if it falls."""
    bins = site.view.fine
    lows, highs, _ = bins.extents
    edges = np.unique(np.r_[lows, highs])
    masses = log_masses_of(site.model, None, np.r_[-np.inf, edges], np.r_[edges, np.inf], site.meter)[0]
    places, is_spike = np.searchsorted(edges, bins.x), _spikes(bins)
    masses[places[is_spike]] = -np.inf
    # Both are cumulative, up to each edge and then to the end.
    expected = np.cumsum(np.exp(masses))
    observed = np.cumsum(np.bincount(places, bins.counts * ~is_spike, len(masses)))
    at, seen = expected[:-1], observed[:-1]
    sizes = np.array([np.minimum(_WINDOWS, at), np.minimum(_WINDOWS, expected[-1] - at)]) + 1e-12
    ends = np.interp([at - sizes[0], at + sizes[1]], np.r_[0, expected], np.r_[0, observed])
    counts = np.abs(ends - seen) + 1e-12
    rates = counts / sizes
    gains = np.nan_to_num(np.sum(counts * np.log(rates * sizes.sum(axis=0) / counts.sum(axis=0)), axis=0))
    # Where the model has no mass to speak of, the fault is a missing component.
    gains[sizes.min(axis=0) * bins.n < 1] = 0.0
    site.meter.work += _WORK_A_CELL * len(edges)
    found: list[tuple[float, int]] = []
    while len(found) < MOST_JUMPS and gains.max() > _LEAST_JUMP:
        window, place = np.unravel_index(gains.argmax(), gains.shape)
        signs = np.where(rates[1] > rates[0], 1, -1)
        found.append((float(edges[place]), int(signs[window, place])))
        gains[(abs(at - at[place]) < _WINDOWS[window]) & (signs == signs[window, place])] = 0.0
    return found


def _spikes(bins: BinnedData) -> NDArray[np.bool_]:
    """Whether each cell stands alone, and is far fuller than most of the seven around it.

    That is by half, and by three standard errors of a count on top.
    """
    densities = bins.counts * np.exp(bins.extents[2])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(densities, 3, constant_values=1), 7)
    usual = np.sort(around, axis=1)[:, 4]
    return np.asarray(densities > 1.5 * usual + 3 * np.sqrt(usual) + 1)


def _owners(site: Site, edge: float, sign: int) -> list[tuple[Term, Sample]]:
    """The smooth components that explain most of what lies just beyond an edge, with their samples."""
    beyond = site.data.x[sign * (site.data.x - edge) > site.data.width / 4][::sign][:4]
    samples = [(one, site.sample_of(one)) for one in components(site.model) if not has_atoms(one)]
    weights = [sample.weights[np.isin(sample.x, beyond)].sum() for _, sample in samples]
    best = np.argsort(np.negative(weights), kind="stable")[:2]
    # The second must explain a fair part of what the first does.
    return [samples[place] for place in best if weights[place] > 0.3 * max(weights)]


def _one_sided(owner: Term, sample: Sample, edge: float, sign: int) -> Iterator[Term]:
    """Laws for a sample that lies to one side of an edge."""
    unit = 2 * sample.half_spread
    near, far = (Start(x, Kind.EDGE, unit) for x in (edge, sample.high_edge if sign > 0 else sample.low_edge))
    ends = (near, far)[::sign]
    for law in guesses(["exponential"], sample.moved(-edge, sign)):
        yield node(SHIFT if sign > 0 else lookup("mirror_at"), near, law)
    yield node(lookup("uniform"), *ends)
    yield from (node(TRUNCATE, law, *ends) for law in guesses(["normal"], sample))
    if isinstance(owner.primitive, Family) and owner.primitive.name not in ("normal", "uniform"):
        yield node(TRUNCATE, owner, *ends)


def cap(site: Site) -> Iterator[Term]:
    """One clipped law in place of two spikes and what lies between them, or of one and its neighbour."""
    caps = _caps(site)
    site.meter.work += _WORK_A_CELL * len(site.view.fine.x) / 2
    clear = [(x, sign) for x, sign in caps if sign]
    # A cap that another component overlaps has as much on both sides.
    pairs = [
        (low, high)
        for some in (clear, caps)
        for (low, a), (high, b) in pairwise(some)
        if a > b and a >= 0 >= b
    ]
    paired = {end for (low, a), (high, b) in pairwise(clear) if a > b for end in (low, high)}
    lone = [(x, np.inf) if sign > 0 else (-np.inf, x) for x, sign in clear if x not in paired]
    for low, high in dict.fromkeys(pairs + lone):
        yield from _clipped(site, low, high)


def _caps(site: Site) -> list[tuple[float, int]]:
    """From left to right, the main spikes, with 1 if far more lies beside one on its right, -1, or 0."""
    bins = site.view.fine
    # A small atom at the foot of a steep slope shows only against the model.
    expected = bins.n * np.exp(site.log_masses_of(site.model, bins))
    is_spike = _spikes(bins) | (bins.counts > 1.1 * expected + 3 * np.sqrt(expected) + 2)
    is_spike &= site.data.stands_alone(bins.x) & ~bins.is_tail
    totals: Floats = np.cumsum(bins.counts * ~is_spike)
    found = []
    for place in np.flatnonzero(is_spike):
        ends = np.searchsorted(totals, [totals[place] - _BESIDE, totals[place] + _BESIDE])
        # Too few observations on a side count as far away.
        left = bins.x[place] - bins.x[ends[0]] if totals[place] >= _BESIDE else np.inf
        right = bins.x[ends[1]] - bins.x[place] if ends[1] < len(totals) else np.inf
        sign = int(left > 2 * right) - int(right > 2 * left)
        found.append((-bins.counts[place] * (4 if sign else 1), float(bins.x[place]), sign))
    return sorted((x, sign) for _, x, sign in sorted(found)[:_MOST_CAPS])


def _clipped(site: Site, low: float, high: float) -> Iterator[Term]:
    blended = components(site.model)
    plain = [one for one in blended if rounded_law(one) is None]
    samples = {one: site.sample_of(one) for one in plain}
    is_lone = high - low == np.inf
    if is_lone:
        edge, sign = (low, 1) if high == np.inf else (high, -1)
        plain = [one for one, _ in _owners(site, edge, sign)[:1]]
        plain += [one for one in blended if plain and one.primitive is EXACTLY and edge in samples[one].x]
    inside = {
        one: samples[one].average(1.0 * (low <= samples[one].x) * (samples[one].x <= high)) for one in plain
    }
    # The components that lie mostly between the caps give way.
    group = [one for one in plain if inside[one] > 0.7]
    if not any(inside.values()) or (len(group) == 1 and group[0].primitive is CLIP):
        return
    sample = site.sample_of(*plain)
    sample = sample.where(sample.weights * (low <= sample.x) * (sample.x <= high))
    rest, weight = reduce(without, group, site.model), min(sample.weights.sum() / site.data.n, 0.9)
    for law in guesses(["normal", "cauchy", "gumbel"], sample):
        clipped = clip(law, sample, low, high)
        yield clipped if len(group) == len(blended) else node(MIX, weight, clipped, rest)
