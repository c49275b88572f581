"""Ways to change a fitted model. Each looks at where the model fits badly, and proposes new starts."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain, combinations

import numpy as np

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.models import (
    BRANCHES,
    EXP,
    LARGEST,
    SMALLEST,
    WRAPPERS,
    Kind,
    atom,
    components,
    has_atoms,
    inner_law,
    layers,
    node,
    parameters,
    parts,
    rounded_law,
    substitute,
    value_of,
    with_terms,
    without,
)
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.options import options
from shortlaw.fit.samples import Sample
from shortlaw.fit.tables import shortest_table
from shortlaw.fit.work import WORK_A_NODE
from shortlaw.language.families import Family
from shortlaw.language.needs import varies
from shortlaw.language.primitives import ANYTHING, EXACTLY, HOLE, MIX, ROUND, TILT, lookup
from shortlaw.language.slots import REAL
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit, Key, key_of
from shortlaw.search.moves import seeds
from shortlaw.search.moves.seeds import MOSTLY, NEARLY_ALL, guesses, normal_at
from shortlaw.search.moves.site import LEAST_LOG_MASS, Site
from shortlaw.search.responsibility import ALIKE, Responsibility

_MOST_GRAFTS = 3
"""For each layer."""
_LEAST_GAIN, _LEAST_HEAP_GAIN = 3.0, 10.0
"""In bits, before any refit."""
_BUMP_SHARES = 0.03, 0.1, 0.25, 0.6
"""A new component is tried on stretches that hold these shares of the data."""
_NEIGHBOURS, _MOST_CROWDING = 6, 30
"""So many cells on each side of a spike raise what is expected of it, by up to this factor."""
_SPIKE_SHARE = 0.8
"""A part with more than this of its weight in one cell may as well be an atom."""
_TYING_GAP = 0.2
"""Two parameters may be tied if they differ by less than this share of their unit, or else their size."""
_MOST_HALVED = 8
"""A tilt with more slices gets no finer ones."""


def graft(site: Site) -> Iterator[Term]:
    """One layer from another good model, where it explains the same observations."""
    offers = [holding for donor in site.donors for holding in _holdings(donor)]
    known = {donor.key for donor in site.donors}
    for own, key, responsibility in _holdings(site.fit) if site.fit else ():
        alike: dict[Key, Term] = {}
        for layer, other, theirs in offers:
            if len(alike) < _MOST_GRAFTS and other != key and theirs.distance(responsibility) < ALIKE:
                alike.setdefault(other, layer)
        models = (substitute(site.model, own, layer) for layer in alike.values())
        yield from (model for model in models if key_of(model) not in known)


def _holdings(fit: Fit) -> Iterator[tuple[Term, Key, Responsibility]]:
    """The layers that another model might take over."""
    for layer, responsibility in zip(layers(fit.model), fit.responsibilities, strict=True):
        if all(term.primitive is not MIX for term in layer.walk()):
            yield layer, key_of(layer), responsibility


def swap(site: Site) -> Iterator[Term]:
    """Another family in place of a layer."""
    return site.with_layer(seeds.plain_seeds(site.sample_of(site.layer)))


def swap_mapped(site: Site) -> Iterator[Term]:
    return site.with_layer(seeds.mapped_seeds(site.sample_of(site.layer), site.view.steps))


def swap_wrapped(site: Site) -> Iterator[Term]:
    sample = site.sample_of(site.layer)
    laws = seeds.wrapped_seeds(sample, site.view.grids, site.meter)
    return site.with_layer(chain(laws, seeds.inflated(sample) if site.fit is None else ()))


def merge(site: Site, rank: int) -> Iterator[Term]:
    """One law in place of several neighbours, which may only be patching each other.

    Components are joined two groups at a time, nearest first. `rank` picks one of those joins.
    """
    groups = [[component] for component in components(site.model)]
    samples = [site.sample_of(*group) for group in groups]
    spans = [(sample.quantile(0.1), sample.quantile(0.9)) for sample in samples]

    def distance(pair: tuple[int, int]) -> float:
        """For spans that overlap it is negative, and the more so the more alike they are."""
        (low, high), (other_low, other_high) = spans[pair[0]], spans[pair[1]]
        gap = max(low, other_low) - min(high, other_high)
        return gap if gap > 0 else gap / (max(high, other_high) - min(low, other_low) + site.data.width)

    for _ in range(rank + 1):
        one, other = min(combinations(range(len(groups)), 2), key=distance)
        ends = spans[one] + spans.pop(other)
        groups[one], spans[one] = groups[one] + groups.pop(other), (min(ends), max(ends))
    return _in_place_of(site, groups[one])


def gather(site: Site) -> Iterator[Term]:
    """One law in place of all the components that live on a lattice."""
    blended = components(site.model)
    discrete = list(filter(has_atoms, blended))
    for lattice in site.view.grids[:2]:
        group = [one for one in discrete if site.sample_of(one).share_in(lattice) > NEARLY_ALL]
        if 1 < len(group) < len(blended):
            return _in_place_of(site, group)
    return iter(())


def _in_place_of(site: Site, group: list[Term]) -> Iterator[Term]:
    sample, model = site.sample_of(*group), reduce(without, group, site.model)
    weight = sample.weights.sum() / site.data.n
    for law in chain(seeds.plain_seeds(sample), seeds.wrapped_seeds(sample, site.view.grids, site.meter)):
        yield node(MIX, weight, law, model)


def _likes(part: Term, sample: Sample) -> dict[str, Term]:
    """The part's own kind of law, and the commonest kinds, fitted roughly to a sample."""
    names = ["normal", *["poisson"] * sample.is_whole, part.primitive.name]
    likes = {law.primitive.name: law for law in guesses(dict.fromkeys(names), sample)}
    if part.primitive is EXP and sample.highs[0] > 0:
        likes.update(("exp", EXP(law)) for law in guesses(["normal"], sample.logs()))
    if sample.sd > 3 * sample.half_spread:  # Its tails are far longer than those of a normal law.
        likes.update(("normal", law) for law in guesses(["student"], sample))
    return likes


def split(site: Site) -> Iterator[Term]:
    """Two laws in place of one: side by side, or one inside the other."""
    part = site.layer
    sample = site.sample_of(part)
    shares = (np.cumsum(sample.weights) - sample.weights / 2) / sample.weights.sum()
    cuts = [shares < cut for cut in (0.5, 0.2, 0.8)]
    if len(shares) > 2:
        gaps = np.diff(sample.x) * np.minimum(shares, 1 - shares)[1:]
        cuts.append(shares <= shares[np.argmax(gaps)])
    middle_and_all = abs(shares - 0.5) < 0.35, shares >= 0
    for first, second in [*((cut, ~cut) for cut in cuts), middle_and_all]:
        if first.any() and second.any():
            left, right = (_likes(part, sample.where(sample.weights * side)) for side in (first, second))
            for name in filter(right.__contains__, left):
                both = node(MIX, sample.average(first.astype(float)), left[name], right[name])
                yield substitute(site.model, part, both)


def add(site: Site) -> Iterator[Term]:
    """A new component where there are more observations than the model expects."""
    layer, sample, bins = site.layer, site.data.sample, site.data
    spans = [(start, start + size) for size in _BUMP_SHARES for start in np.arange(0, 1, size / 2)]
    outer = [(sample.x[0], sample.x[0]), (sample.x[-1], sample.x[-1]), (sample.x[0], sample.x[-1])]
    ends = np.unique([(sample.quantile(low), sample.quantile(high)) for low, high in spans] + outer, axis=0)
    rows = np.column_stack([ends.mean(axis=1), np.maximum(np.ptp(ends, axis=1) / 2.5, bins.width)])
    bumps = site.log_masses_of(node(lookup("normal"), 0.0, 1.0), bins, rows)
    gains, weights = site.gains(bumps)
    for rank in range(3):
        best = int(np.argmax(gains))
        if not gains[best] > _LEAST_GAIN * rank / 2:
            return
        mean, sd = rows[best]
        is_alike = (abs(rows[:, 0] - mean) < 1.5 * sd) & (abs(np.log(rows[:, 1] / sd)) < 1.2)
        gains[is_alike] = -np.inf
        expected = np.maximum(site.log_masses, LEAST_LOG_MASS)
        odds = np.log(weights[best] / (1 - weights[best])) + bumps[best] - expected
        excess = sample.where(bins.merged_counts(1 / (1 + np.exp(-odds)) + 1e-300))
        others = ["exponential", "gamma", *["poisson"] * excess.is_whole] if rank == 0 else []
        for law in [normal_at(mean, sd), *guesses(others, excess)]:
            yield substitute(site.model, layer, node(MIX, weights[best], law, layer))


def outliers(site: Site) -> Iterator[Term]:
    """An atom on one of the most crowded cells, or a wide law for the observations that the model misses."""
    sample, bins = site.data.sample, site.data
    counts = sample.weights * bins.stands_alone(sample.x)
    crowded = sample.x[np.argsort(-counts, kind="stable")[:3]].tolist()
    laws = [atom(x, bins.width) for x in crowded]
    laws += [ANYTHING(), *guesses(["uniform", "exponential"], sample)]
    gains, weights = site.gains(np.array([site.log_masses_of(law, bins) for law in laws]))
    for law, gain, weight in zip(laws, gains, weights, strict=True):
        if gain > _LEAST_GAIN:
            yield node(MIX, weight, law, site.model)


def _spike_gains(site: Site, bins: BinnedData) -> tuple[Floats, Floats]:
    """For each cell: the nats an observation that an atom would save, and the log mass expected without."""
    shares = bins.counts / bins.n
    expected = np.maximum(site.log_masses_of(site.model, bins), LEAST_LOG_MASS)
    # Where the cells around are crowded too, the fault is not a spike.
    places, below = np.arange(len(shares)), np.r_[0, np.cumsum(shares)]
    first, last = np.maximum(places - _NEIGHBOURS, 0), np.minimum(places + _NEIGHBOURS, places[-1])
    around = log_masses_of(site.model, None, bins.cells[0, first], bins.cells[1, last], site.meter)[0]
    crowding = (below[last + 1] - below[first] - shares) / (np.exp(around) - np.exp(expected))
    expected = np.minimum(expected + np.log(np.clip(np.nan_to_num(crowding), 1, _MOST_CROWDING)), -1e-12)
    rest = np.nan_to_num((1 - shares) * (np.log1p(-shares) - np.log1p(-np.exp(expected))), posinf=0.0)
    gains = np.where(np.log(shares) > expected, shares * (np.log(shares) - expected) + rest, 0.0)
    gains[~site.data.stands_alone(bins.x) | bins.is_tail] = 0.0
    return gains, expected


def spike(site: Site) -> Iterator[Term]:
    """An atom on a crowded cell."""
    bins = site.view.fine
    gains, expected = _spike_gains(site, bins)
    best = [int(place) for place in np.argsort(-gains, kind="stable")[:4]]
    best = [place for place in best if gains[place] * bins.n * BITS_A_NAT > _price(site, bins.x[place])]

    if any(lattice.holds(bins.x[best], bins.width).sum() > 2 for lattice in site.unused_grids):
        best = best[:1]  # Rounding may explain them all.

    def with_atom(law: Term, place: int) -> Term:
        excess = bins.counts[place] / bins.n - np.exp(expected[place])
        return node(MIX, excess, atom(bins.x[place], bins.width), law)

    model = site.model
    for place in best:
        yield with_atom(site.model, place)
        model = with_atom(model, place)
        if place != best[0]:
            yield model
    if best and len(parts(site.model)) == 1 and len(bins.x) > 1:
        # The spike may have dragged the fit far off, or kept out families that cannot reach it.
        others = site.sample.where(site.data.counts * (site.data.x != bins.x[best[0]]))
        yield from (with_atom(law, best[0]) for law in seeds.plain_seeds(others))


def _price(site: Site, value: float) -> float:
    """A little under the bits that an atom at this value would add."""
    near = options(REAL, value, site.data.width / 4)
    lengths = (bits for bits, at, *_ in near if abs(at - value) < site.data.width / 2)
    return _LEAST_GAIN + min(lengths, default=0)


def rounded_bases(model: Term) -> list[Term]:
    """The laws that it rounds."""
    return [inner_law(layer) for layer in layers(model) if layer.primitive is ROUND]


def heap(site: Site) -> Iterator[Term]:
    """A rounded copy of the smooth part of the model, a new rounded law, or rounding of all of it."""
    bases = rounded_bases(site.model)
    atoms = [component for component in components(site.model) if component.primitive is EXACTLY]
    base, start = bases[0] if bases else reduce(without, atoms, site.model), site.model
    if base not in site.layers:
        # The copy shares the base only if that stands in one piece.
        start = base
        for one in atoms:
            start = node(MIX, site.sample_of(one).weights.sum() / site.data.n, one, start)
    stacked = start
    for lattice in site.unused_grids:
        copy = lattice.rounded(base)
        (gain,), (weight,) = site.gains(site.log_masses_of(copy, site.data)[None])
        if not gain > _LEAST_HEAP_GAIN:
            continue
        yield node(MIX, weight, copy, start)
        # Each weight was found for one lattice alone. Together they must leave room for each other.
        if stacked != start:
            yield node(MIX, min(weight, 0.25), copy, stacked)
        stacked = node(MIX, min(weight, 0.7), copy, stacked)
        if not bases:
            for layer in dict.fromkeys([base, *components(base)]):
                if site.sample_of(layer).share_in(lattice) > MOSTLY and rounded_law(layer) is None:
                    yield substitute(start, layer, lattice.rounded(layer))
        if weight > 0.2:  # The copy may take all that the plain base had.
            yield from _only_rounded(start, base, copy)
        if not bases and not varies(base):
            # Rounding may be a habit of one range only, as when large values have fewer decimals.
            heaped = site.sample.where(site.data.counts * lattice.holds(site.data.x, site.data.width))
            laws = guesses(["normal", "exponential"], heaped)
            yield from (node(MIX, weight, lattice.rounded(law), start) for law in laws)


def _only_rounded(model: Term, base: Term, copy: Term) -> Iterator[Term]:
    """Rounds the copy of the base that was left as it is."""
    for layer in layers(model):
        if layer.primitive is MIX and base in layer.args:
            yield substitute(model, layer, MIX(*(copy if arg == base else arg for arg in layer.args)))


def wrap(site: Site) -> Iterator[Term]:
    """Cuts a layer off, caps it, takes extremes of it, or reweighs its slices."""
    layer = site.layer
    sample = site.sample_of(layer)
    laws = [seeds.truncated(layer, sample), *seeds.clipped(layer, sample)]
    if layer.primitive is not TILT and not varies(layer):
        laws += seeds.tilted(layer, sample, site.meter)
    if isinstance(layer.primitive, Family) or layer.primitive is EXP:
        laws += [node(extreme, 2.0, layer) for extreme in (LARGEST, SMALLEST)]
    return site.with_layer(laws)


def prune(site: Site) -> Iterator[Term]:
    """Drops a component or a wrapper, makes an atom of a spike, reslices a tilt, or ties two parameters."""
    for part in parts(site.model):
        sample = site.sample_of(part)
        if sample.weights.max() > _SPIKE_SHARE * sample.weights.sum() and part.primitive is not EXACTLY:
            yield substitute(site.model, part, atom(sample.x[sample.weights.argmax()], site.data.width))
    for layer in site.layers:
        if layer.primitive in BRANCHES:
            yield from (substitute(site.model, layer, side) for side in layer.args[-2:])
        elif layer.primitive in WRAPPERS:
            yield substitute(site.model, layer, inner_law(layer))
        if layer.primitive is TILT:
            yield from (substitute(site.model, layer, other) for other in _resliced(layer))
    yield from _tied(site.model)


def _tied(model: Term) -> Iterator[Term]:
    """With one parameter in place of two that have one role and nearly one value."""
    smooth = [p for p in parameters(model) if p.kind is Kind.SMOOTH]
    for one, other in combinations(smooth, 2):
        role, reach = one.argument.role, max(one.unit, other.unit) or abs(one.value)
        is_alike = role is other.argument.role and role not in (Role.PROBABILITY, Role.OTHER)
        if is_alike and abs(one.value - other.value) < _TYING_GAP * reach:
            yield with_terms(model, {other: Term(HOLE, (), one)})


def _resliced(tilt: Term) -> Iterator[Term]:
    """With neighbouring slices joined, or with each one halved."""
    weights = np.array([value_of(arg) for arg in tilt.args[1:]], float)
    for size in range(2, len(weights) // 2 + 1):
        if len(weights) % size == 0:
            yield node(TILT, tilt.args[0], *weights.reshape(-1, size).mean(axis=1).tolist())
    if len(weights) <= _MOST_HALVED:
        yield node(TILT, tilt.args[0], *np.repeat(weights, 2).tolist())


def tabulate(site: Site) -> None:
    problem = site.problem
    if found := shortest_table(problem.data, site.scorer.penalty, problem.max_bits):
        site.meter.work += 8 * WORK_A_NODE * len(problem.data.cells)
        site.scorer.offer(found[0], found[1] - 1)
