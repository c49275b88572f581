"""Ways to change a fitted model. Each looks at where the model fits badly, and proposes new starts."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations

import numpy as np

from shortlaw.language.families import Family
from shortlaw.language.primitives import CLIP, EXACTLY, HOLE, MIX, ROUND, TILT, TRUNCATE, literal, lookup
from shortlaw.language.slots import REAL
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.guided.heaps import Heap
from shortlaw.search.guided.likelihood import BITS_A_NAT, Likelihood, Meter, log_total
from shortlaw.search.guided.models import (
    EXP,
    LARGEST,
    SMALLEST,
    WRAPPERS,
    Kind,
    Start,
    inner_law,
    layers,
    node,
    parameters,
    parts,
    substitute,
    with_terms,
)
from shortlaw.search.guided.options import options
from shortlaw.search.guided.seeds import Sample, guesses, is_whole, mapped_seeds, plain_seeds
from shortlaw.search.guided.sketch import Sketch, View

_NEW_WEIGHTS = np.array([0.001, 0.004, 0.015, 0.05, 0.12, 0.25, 0.45, 0.7, 0.9, 0.99])
_LEAST_GAIN = 3.0
"""In bits, before any refit."""


class Site:
    """A fitted model, and what its edits want to know about it."""

    def __init__(self, model: Term, view: View, meter: Meter) -> None:
        self.model, self.view, self.meter, self.sketch = model, view, meter, view.rough
        self.sample = Sample(self.sketch.x, *self.sketch.edges, self.sketch.counts)

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.model, self.sketch, self.meter)

    @cached_property
    def log_masses(self) -> Floats:
        return self.log_masses_of(self.model)

    def log_masses_of(self, model: Term, sketch: Sketch | None = None) -> Floats:
        likelihood = Likelihood(model, sketch or self.sketch, self.meter)
        return np.asarray(log_total(likelihood.terms(likelihood.axes.start[None]))[0])

    def sample_of(self, layer: Term) -> Sample:
        """The observations, each weighed by the chance that it came from this layer."""
        own = set(parts(layer))
        holds = [not own.isdisjoint(parts(path.law)) for path in self.likelihood.paths]
        shares = self.likelihood.shares(self.likelihood.axes.start)[holds].sum(axis=0)
        return self.sample.where((shares + 1e-300) * self.sketch.counts)

    def gains(self, log_masses: Floats) -> tuple[Floats, Floats]:
        """For each row, the bits that mixing it in would save, and the weight to give it."""
        ratios = np.exp(np.minimum(log_masses - self.log_masses, 600))
        mixed = np.log1p(_NEW_WEIGHTS[:, None, None] * (ratios - 1))
        self.meter.work += 0.02 * mixed.size
        gains = np.nan_to_num(np.einsum("wrc,c->wr", mixed, self.sketch.counts), nan=-np.inf) * BITS_A_NAT
        return gains.max(axis=0), _NEW_WEIGHTS[gains.argmax(axis=0)]

    def pinned(self, value: float) -> Start:
        return Start(value, Kind.PINNED, self.sketch.width)


Edit = Callable[[Site, Term], Iterator[Term]]
"""It takes the layer to work on."""


def swap(site: Site, part: Term) -> Iterator[Term]:
    """Another family in place of a part."""
    return (substitute(site.model, part, law) for law in plain_seeds(site.sample_of(part)))


def swap_mapped(site: Site, part: Term) -> Iterator[Term]:
    heaps = [Heap(site.sketch.width, literal(site.view.resolution)), *site.view.heaps]
    return (substitute(site.model, part, law) for law in mapped_seeds(site.sample_of(part), heaps))


def _likes(part: Term, sample: Sample) -> dict[str, Term]:
    """The part's own kind of law, and the commonest kinds, fitted roughly to a sample."""
    names = ["normal", *["poisson"] * is_whole(sample), part.primitive.name]
    likes = {law.primitive.name: law for law in guesses(dict.fromkeys(names), sample)}
    if part.primitive is EXP and sample.highs[0] > 0:
        likes.update(("exp", EXP(law)) for law in guesses(["normal"], sample.logs()))
    return likes


def split(site: Site, part: Term) -> Iterator[Term]:
    """Two laws in place of one: side by side, or one inside the other."""
    sample = site.sample_of(part)
    shares = (np.cumsum(sample.weights) - sample.weights / 2) / sample.weights.sum()
    cuts = [shares < cut for cut in (0.5, 0.2, 0.8)]
    pairs = [(cut, ~cut) for cut in cuts] + [(abs(shares - 0.5) < 0.35, shares >= 0)]
    for first, second in pairs:
        if first.any() and second.any():
            left, right = (_likes(part, sample.where(sample.weights * side)) for side in (first, second))
            for name in filter(right.__contains__, left):
                both = node(MIX, sample.average(first.astype(float)), left[name], right[name])
                yield substitute(site.model, part, both)


def add(site: Site, layer: Term) -> Iterator[Term]:
    """A new component where there are more observations than the model expects."""
    sample, sketch = site.sample, site.sketch
    spans = [(start, start + size) for size in (0.03, 0.1, 0.25, 0.6) for start in np.arange(0, 1, size / 2)]
    ends = np.unique([(sample.quantile(low), sample.quantile(high)) for low, high in spans], axis=0)
    outer = [(sketch.x[0], sketch.x[0]), (sketch.x[-1], sketch.x[-1]), (sketch.x[0], sketch.x[-1])]
    ends = np.vstack([ends, outer])
    rows = np.column_stack([ends.mean(axis=1), np.maximum(np.ptp(ends, axis=1) / 2.5, sketch.width)])
    bumps = Likelihood(node(lookup("normal"), 0.0, 1.0), sketch, site.meter).terms(rows)[0]
    gains, weights = site.gains(bumps)
    for rank in range(3):
        best = int(np.argmax(gains))
        if not gains[best] > _LEAST_GAIN * rank / 2:
            return
        mean, sd = rows[best]
        gains[(abs(rows[:, 0] - mean) < 1.5 * sd) & (abs(np.log(rows[:, 1] / sd)) < 1.2)] = -np.inf
        odds = np.log(weights[best] / (1 - weights[best])) + bumps[best] - site.log_masses
        excess = sample.where(sketch.counts * (1 / (1 + np.exp(-odds)) + 1e-300))
        others = ["uniform", "exponential", "gamma", *["poisson"] * is_whole(excess)] if rank == 0 else []
        for law in [node(lookup("normal"), Start(mean, unit=sd), sd), *guesses(others, excess)]:
            yield substitute(site.model, layer, node(MIX, weights[best], law, layer))


def spike(site: Site, _: Term) -> Iterator[Term]:
    """An atom on a crowded cell, or a cap that piles a whole tail on it."""
    sketch = site.view.fine
    shares, expected = sketch.counts / sketch.n, site.log_masses_of(site.model, sketch)
    rest = np.nan_to_num((1 - shares) * (np.log1p(-shares) - np.log1p(-np.exp(expected))), posinf=0.0)
    gains = np.where(np.log(shares) > expected, shares * (np.log(shares) - expected) + rest, 0.0)
    best = [int(place) for place in np.argsort(-gains, kind="stable")[:4]]
    best = [place for place in best if gains[place] * sketch.n * BITS_A_NAT > _price(site, sketch.x[place])]

    def with_atom(law: Term, place: int) -> Term:
        weight = shares[place] - np.exp(expected[place])
        return node(MIX, weight, node(EXACTLY, site.pinned(sketch.x[place])), law)

    model = site.model
    for place in best:
        yield with_atom(site.model, place)
        model = with_atom(model, place)
        if place != best[0]:
            yield model
    if best and len(parts(site.model)) == 1 and len(sketch.x) > 1:
        # The spike may have dragged the fit far off, or kept out families that cannot reach it.
        others = site.sample.where(site.sketch.counts * (site.sketch.x != sketch.x[best[0]]))
        yield from (with_atom(law, best[0]) for law in plain_seeds(others))
    if {0, len(sketch.x) - 1} & set(best):
        yield from _clipped(site, site.model, site.sample)


def _price(site: Site, value: float) -> float:
    """A little under the bits that an atom at this value would add."""
    near = options(REAL, value, site.sketch.width / 4)
    return _LEAST_GAIN + min((bits for bits, at, *_ in near if abs(at - value) < site.sketch.width / 2), default=0)


def _clipped(site: Site, layer: Term, sample: Sample) -> Iterator[Term]:
    ends = site.pinned(sample.x[0]), site.pinned(sample.x[-1])
    if len(sample.x) > 2:
        yield substitute(site.model, layer, node(CLIP, layer, *ends))
        for law in guesses(["normal", "logistic"], sample):
            yield substitute(site.model, layer, node(CLIP, law, *ends))


def heap(site: Site, _: Term) -> Iterator[Term]:
    """A rounded copy of the smooth part of the model, or rounding of all of it."""
    bases = [inner_law(layer) for layer in layers(site.model) if layer.primitive is ROUND]
    smooth = site.model
    while not bases and smooth.primitive is MIX and EXACTLY in (arg.primitive for arg in smooth.args):
        smooth = smooth.args[2 if smooth.args[1].primitive is EXACTLY else 1]
    base, model = bases[0] if bases else smooth, site.model
    used = [layer.args[1] for layer in layers(site.model) if layer.primitive is ROUND]
    for step in (term for _, term in site.view.heaps if term not in used):
        (gain,), (weight,) = site.gains(site.log_masses_of(ROUND(base, step))[None])
        if gain > _LEAST_GAIN:
            yield node(MIX, weight, ROUND(base, step), site.model)
            if model != site.model:
                yield node(MIX, min(weight, 0.25), ROUND(base, step), model)
            model = node(MIX, min(weight, 0.7), ROUND(base, step), model)
            for layer in dict.fromkeys([base, *parts(base)]) if not bases else ():
                yield substitute(site.model, layer, ROUND(layer, step))
            yield from _only_rounded(site, base, step)


def _only_rounded(site: Site, base: Term, step: Term) -> Iterator[Term]:
    """Rounds the copy of the base that was left as it is."""
    for layer in layers(site.model):
        if layer.primitive is MIX and base in layer.args:
            args = [ROUND(base, step) if arg == base else arg for arg in layer.args]
            yield substitute(site.model, layer, MIX(*args))


def wrap(site: Site, layer: Term) -> Iterator[Term]:
    """Cuts a layer off, caps it, takes extremes of it, or reweighs its slices."""
    sample = site.sample_of(layer)
    unit = 2 * sample.half_spread
    edges = Start(sample.low_edge, Kind.EDGE, unit), Start(sample.high_edge, Kind.EDGE, unit)
    laws = [layer, *guesses(["normal", "exponential"], sample)] if layer in parts(layer) else [layer]
    wrapped = [node(TRUNCATE, law, *edges) for law in dict.fromkeys(laws)]
    if isinstance(layer.primitive, Family) or layer.primitive is EXP:
        wrapped += [node(extreme, 2.0, layer) for extreme in (LARGEST, SMALLEST)]
    for law in laws[:1] + list(guesses(["uniform"], sample)):
        wrapped += _tilted(site, law, sample)
    yield from (substitute(site.model, layer, law) for law in wrapped)
    if max(sample.weights[0], sample.weights[-1]) > 2.5:
        yield from _clipped(site, layer, sample)


def _tilted(site: Site, law: Term, sample: Sample) -> list[Term]:
    """The two numbers of slices whose histograms save most."""
    below = site.log_masses_of(law, Tails(sample.x, sample.weights, site.sketch.width, site.sketch.symbols))
    found = []
    for slices in (2, 3, 4, 5, 6, 8, 12):
        places = np.minimum(np.nan_to_num(np.exp(below)) * slices, slices - 1).astype(int)
        counts = np.bincount(places, sample.weights, slices) + 0.5
        gain = np.sum(counts * np.log2(counts * slices / counts.sum())) - 4 * slices
        found.append((gain, node(TILT, law, *(counts / counts.max()).tolist())))
    return [model for gain, model in sorted(found, key=lambda pair: -pair[0])[:2] if gain > -4]


class Tails(Sketch):
    """In place of each cell, all that lies below its middle."""

    @cached_property
    def edges(self) -> tuple[Floats, Floats]:
        return np.full(len(self.x), -np.inf), self.x


def prune(site: Site, _: Term) -> Iterator[Term]:
    """Drops a component or a wrapper, or gives two parameters one value."""
    for layer in layers(site.model):
        if layer.primitive is MIX:
            yield from (substitute(site.model, layer, side) for side in layer.args[1:])
        elif layer.primitive in WRAPPERS:
            yield substitute(site.model, layer, inner_law(layer))
    smooth = [
        p for p in parameters(site.model) if p.kind is Kind.SMOOTH and p.argument.role is not Role.PROBABILITY
    ]
    for one, other in combinations(smooth, 2):
        reach = max(one.unit, other.unit) or abs(one.value)
        if one.argument.role is other.argument.role and abs(one.value - other.value) < 0.2 * reach:
            yield with_terms(site.model, {other: Term(HOLE, (), one)})


def regroup(site: Site, _: Term) -> Iterator[Term]:
    """The same mixture, nested another way. Its weights change, and so may their lengths."""
    for layer in layers(site.model):
        for side in (1, 2) if layer.primitive is MIX else ():
            inner, lone = layer.args[side], layer.args[3 - side]
            if inner.primitive is MIX and layer.args[0].primitive is inner.args[0].primitive is HOLE:
                share = layer.args[0].value.value if side == 1 else 1 - layer.args[0].value.value
                first = share * inner.args[0].value.value
                for weight, out, stays in ((first, *inner.args[1:]), (share - first, *inner.args[:0:-1])):
                    rest = node(MIX, (1 - share) / (1 - weight), lone, stays)
                    yield substitute(site.model, layer, node(MIX, weight, out, rest))
