"""Moves on the noise of a series: a variance that follows the last errors, and another shape."""

import math
from collections.abc import Iterator

import numpy as np

from shortlaw.fit.filters import WORK_A_RUN
from shortlaw.fit.models import node, rewritten, substitute
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.trials import WITHIN_BITS
from shortlaw.language.families import FAMILIES
from shortlaw.language.primitives import GARCH, HOLE, MIX, literal
from shortlaw.language.terms import Term
from shortlaw.machine.fast.memory import run_variance
from shortlaw.search.moves.innovations import Noise, is_bell
from shortlaw.search.moves.seeds import guesses
from shortlaw.search.moves.site import Site

_FEWEST_ROWS = 50
"""A shorter series gets no `garch`."""
_SHARES = (
    (0.03, 0.96),
    (0.05, 0.92),
    (0.1, 0.85),
    (0.15, 0.7),
    (0.25, 0.6),
    (0.3, 0.3),
    (0.5, 0.1),
    (0.2, 0.1),
)
"""The starts for `garch`: the weights of the last squared error, and of the last variance."""
_USUAL_SHAPE = 6.0
"""The start for a new bell's shape, such as its degrees of freedom."""


def vary_variance(site: Site) -> Iterator[Term]:
    """`garch` around the bell, if large errors come in runs."""
    if site.problem.data.n < _FEWEST_ROWS or (noise := Noise.of(site)) is None:
        return
    errors, usual = noise.errors, float(np.nanmean(noise.errors**2))
    found: list[tuple[float, float, float]] = []
    for a, b in _SHARES:
        scales = run_variance((1 - a - b) * usual, a, b, np.array([usual]), errors, noise.rows.positions)
        changes = np.log(scales / math.sqrt(usual)) + ((errors / scales) ** 2 - errors**2 / usual) / 2
        found.append((float(np.nansum(changes)), a, b))
        site.meter.work += 6 * WORK_A_RUN
    nats, a, b = min(found)
    if -nats * BITS_A_NAT > WITHIN_BITS:
        share = min(noise.scale**2 / usual, 1.0)  # A bell with long tails has a scale below its spread.
        law = node(GARCH, (1 - a - b) * noise.scale**2, a * share, b, noise.bell(literal(0), None))
        yield noise.model_with(law)
        if noise.location.primitive is HOLE:
            yield noise.model_with(law, keeps_location=False)


def reshape_noise(site: Site) -> Iterator[Term]:
    """Another family for all the bells of a model that remembers; or a wider copy beside a lone one."""
    bells = list(dict.fromkeys(filter(is_bell, site.model.walk())))
    for other in filter(is_bell, guesses((family.name for family in FAMILIES), site.sample)):
        shapes = [_USUAL_SHAPE] * (len(other.args) - 2)
        if any(bell.primitive is not other.primitive for bell in bells):
            swaps = {bell: node(other.primitive, *shapes, *bell.args[-2:]) for bell in bells}
            yield rewritten(site.model, swaps.get)
    if len(bells) == 1 and (scale := (bell := bells[0]).args[-1]).primitive is HOLE:
        narrow, wide = (node(bell.primitive, *bell.args[:-1], scale.value.value * k) for k in (0.7, 2.5))
        yield substitute(site.model, bell, node(MIX, 0.1, wide, narrow))
