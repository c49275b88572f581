"""From the exact machine's graph of laws to nodes, with every map pushed down to the leaves."""

import math
from collections import defaultdict

import numpy as np
from flint import arb, fmpq

from shortlaw.errors import ProgramError
from shortlaw.language.families import Family
from shortlaw.language.ops import MAPS, Rising
from shortlaw.language.primitives import MIX
from shortlaw.machine.exact.laws import Law, parents_first, unfolded
from shortlaw.machine.exact.ranges import Range, is_odd
from shortlaw.machine.exact.reals import HALF, ONE, ZERO, End, Number, as_float, ball
from shortlaw.machine.exact.steps import finish
from shortlaw.machine.frozen.chains import Chain, Stage, split
from shortlaw.machine.frozen.mapped import Continuous, Lattice, Rounded
from shortlaw.machine.frozen.nodes import Atoms, Mixture, Node
from shortlaw.machine.frozen.reweighted import Extreme, Tilted, Truncated
from shortlaw.machine.frozen.standard import Counts, standardised
from shortlaw.machine.frozen.unfolding import Unfolded

_Parts = list[tuple[arb, Node | End]]
"""Weights, each with a node or the value of an atom."""

_MOST_COST = 20_000
"""About how many leaves one question may reach."""
_MOST_STATES = 200_000
"""Pairs of a law and the maps above it. A law that is shared under different maps can double them."""
_MOST_NESTING = 60
"""Of wrappers such as `truncate`, which are built and asked by recursion. Four maps count as one."""
_FAINT = 2.0**-200
"""Lighter parts of an endless mixture are left out, unless they are atoms."""
_TOO_INTRICATE = "The law has too many parts, or nests them too deeply, to be evaluated in floats."


def build(law: Unfolded, last: Stage | None = None, least_weight: float = 0.0) -> Node:
    """The law, after a last map if one is given, and without the mixtures that are lighter than a weight."""
    builder = _Builder(law, least_weight)
    law.measure.meter.left = 1 << 62  # The builder has its own limits, and chains go on using this meter.
    return builder.node(law.root, builder.identity.after(last) if last else builder.identity)


def _passes_maps(law: Law) -> bool:
    return law.primitive is MIX or law.primitive in MAPS


class _Builder:
    def __init__(self, law: Unfolded, least_weight: float) -> None:
        self.measure, self.arithmetic = law.measure, law.measure.arithmetic
        self.identity = Chain(self.arithmetic)
        self.least_weight, self.is_endless = arb(least_weight), law.missing > 0
        # An endless mixture keeps all its atoms, which are cheap, but not its faintest other parts.
        self.faint = arb(_FAINT * self.is_endless)
        self.states = self.nesting = 0

    def node(self, law: Law, chain: Chain) -> Node:
        parts = self.parts(law, chain)
        nodes = [(weight, part) for weight, part in parts if isinstance(part, Node)]
        if atoms := [(weight, part) for weight, part in parts if not isinstance(part, Node)]:
            nodes.append((sum((weight for weight, _ in atoms), arb(0)), Atoms(atoms)))
        if not nodes:
            raise ProgramError("The law rests on branches of an endless mixture that were not reached.")
        node = nodes[0][1] if len(nodes) == 1 else Mixture(nodes)
        if node.cost > _MOST_COST:
            raise ProgramError(_TOO_INTRICATE)
        return node

    def parts(self, root: Law, outer: Chain) -> _Parts:
        """Flattens mixtures and maps. Paths that reach one law through the same maps are merged."""
        reached: dict[Law, dict[Chain, arb]] = defaultdict(lambda: defaultdict(arb))
        reached[root][outer] = arb(1)
        parts: _Parts = []
        self.nesting += 1
        for law in parents_first(root, _passes_maps):
            for chain, weight in reached.pop(law, {}).items():
                self.states += 1
                if self.states > _MOST_STATES or max(self.nesting, len(chain.stages) / 4) > _MOST_NESTING:
                    raise ProgramError(_TOO_INTRICATE)
                if law.primitive is MIX:
                    shares = law.numbers[0], self.arithmetic.subtract(ONE, law.numbers[0])
                    for share, part in zip(shares, map(unfolded, law.parts), strict=False):
                        if part is not None and not weight < self.least_weight:
                            reached[part][chain] += weight * ball(share)
                elif self.is_endless and finish(self.measure.ranges.of(law)) is None:
                    continue  # Nothing in it is unfolded yet.
                elif _passes_maps(law):
                    reached[self._inner(law)][chain.after(*self._stages(law))] += weight
                elif law.primitive.name == "exactly" or not weight < self.faint:
                    parts += [(weight * share, part) for share, part in self._own(law, chain)]
        self.nesting -= 1
        return [(weight, part) for weight, part in parts if weight.mid() > 0]

    @staticmethod
    def _inner(law: Law) -> Law:
        inner = law.parts[0]
        assert isinstance(inner, Law)
        return inner

    def _stages(self, law: Law) -> tuple[Stage, ...]:
        name, numbers, arithmetic = law.primitive.name, law.numbers, self.arithmetic
        if isinstance(law.primitive, Rising):
            return (Stage("rising", row=law.primitive),)
        match name:
            case "shift":
                return (Stage("affine", ONE, numbers[0]),)
            case "stretch":
                return (Stage("affine", numbers[0]),)
            case "exp_of":
                return (Stage("exp"),)
            case "log_of":
                return (Stage("log"),)
            case "floor_of":
                return ()
            case "power_of" if numbers[0] == ONE:
                return ()
        index = self.measure.ranges.piece(law, self._known_range(self._inner(law))).number
        match name:
            case "abs_of":
                return (Stage("affine", index),)
            case "modulo_of":
                return (Stage("affine", ONE, arithmetic.multiply(-index, numbers[0])),)
            case "sin_of":
                centred = Stage("affine", ONE, arithmetic.multiply(-index, arithmetic.pi()))
                return centred, Stage("sin"), Stage("affine", -ONE if index.p % 2 else ONE)
        if index == 0:
            return (Stage("odd", numbers[0]),)
        sign = index if is_odd(numbers[0]) else ONE
        return Stage("affine", index), Stage("power", numbers[0]), Stage("affine", sign)

    def _known_range(self, law: Law) -> Range:
        found = finish(self.measure.ranges.of(law))
        assert found is not None
        return found

    def _own(self, law: Law, chain: Chain) -> _Parts:
        name, numbers, whole = law.primitive.name, law.numbers, arb(1)
        if name == "exactly":
            return [(whole, chain.exact(numbers[0]))]
        if name in ("categorical", "bernoulli"):
            weights = (
                numbers if name == "categorical" else (self.arithmetic.subtract(ONE, numbers[0]), *numbers)
            )
            return [(share, chain.exact(fmpq(k))) for k, share in enumerate(_shares(weights))]
        if isinstance(law.primitive, Family):
            return [(whole, self._family(law.primitive, numbers, chain))]
        if name == "round":
            return self._rounded(law, chain.after(Stage("affine", numbers[0])))
        thresholds = self.least_weight, self.faint
        if name == "truncate" and self.is_endless:
            kept = self.measure.mass(law.parts[0], law.limits).low.lower()
            self.least_weight, self.faint = kept * self.least_weight, kept * self.faint
        inner = self.node(self._inner(law), chain)
        self.least_weight, self.faint = thresholds
        if name == "largest":
            if math.isinf(draws := as_float(numbers[0])):
                raise ProgramError("In largest, k is too extreme for floats.")
            return [(whole, inner if draws == 1 else Extreme(inner, draws, chain.direction))]
        if name == "tilt":
            logs = [float(share.log()) if share > 0 else -math.inf for share in _shares(numbers)]
            return [(whole, Tilted(inner, np.array(logs[:: chain.direction])))]
        return self._limited(law, inner, chain)

    def _family(self, family: Family, numbers: tuple[Number, ...], chain: Chain) -> Node | End:
        match family.name, numbers:
            case "binomial", (trials, p) if p == ONE:
                return chain.exact(trials)
            case "binomial" | "betabinomial" | "poisson", _ if ZERO in numbers:
                return chain.exact(ZERO)
            case "geometric" | "negbinomial", _ if numbers[-1] == ONE:
                return chain.exact(ZERO)
        base, stage = standardised(family, numbers, self.arithmetic)
        chain = _checked(chain.after(stage))
        return Lattice(base, chain) if isinstance(base, Counts) else Continuous(base, chain)

    def _rounded(self, law: Law, chain: Chain) -> _Parts:
        """In units of the step, where each edge is a float."""
        arithmetic, parts = self.arithmetic, _Parts()
        in_steps = self.identity.after(Stage("affine", arithmetic.reciprocal(law.numbers[0])))
        for weight, part in self.parts(self._inner(law), in_steps):
            if isinstance(part, Node):
                parts.append((weight, Lattice(Rounded(part), _checked(chain))))
            else:
                whole = part if isinstance(part, float) else arithmetic.floor(arithmetic.add(part, HALF))
                parts.append((weight, chain.exact(whole)))
        return parts

    def _limited(self, law: Law, inner: Node, chain: Chain) -> _Parts:
        # The range, unlike the limits as written, lies within the domain of the maps.
        low, high = [chain.exact(end) for end in self._known_range(law).span[:2]][:: chain.direction]
        if law.primitive.name == "clip" and low == high:
            return [(arb(1), low)]
        kept = Truncated(inner, split(low), split(high))
        if law.primitive.name == "truncate":
            if kept.log_kept == -math.inf:
                raise ProgramError("In truncate, the mass from lo to hi is too small or narrow for floats.")
            return [(arb(1), kept)]
        masses = float(inner.tails(kept.start)[0][0]), kept.log_kept, float(inner.tails(kept.end)[1][0])
        parts: list[Node | End] = [low, kept, high]
        return [(arb(mass).exp(), part) for mass, part in zip(masses, parts, strict=True) if mass > -1e18]


def _shares(weights: tuple[Number, ...]) -> list[arb]:
    total = sum(map(ball, weights), arb(0))
    return [ball(weight) / total for weight in weights]


def _checked(chain: Chain) -> Chain:
    if not chain.fits_floats:
        raise ProgramError("The law has a location or a scale beyond the range of floats.")
    return chain
