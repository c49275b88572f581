"""Walks a program's graph of laws, sharing the draws out among its branches."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from flint import ctx
from numpy.typing import NDArray

from shortlaw.errors import ProgramError
from shortlaw.language.families import Family
from shortlaw.language.terms import Term
from shortlaw.machine.exact.evaluate import Evaluator
from shortlaw.machine.exact.intervals import LINE, Intervals
from shortlaw.machine.exact.laws import Branch, Law, unfolded
from shortlaw.machine.exact.measure import Measure
from shortlaw.machine.exact.reals import ONE, ZERO, Number, ball
from shortlaw.machine.exact.run import DEFAULT_STEPS
from shortlaw.machine.exact.steps import (
    BASE_PRECISION,
    Invalid,
    OutOfSteps,
    StepCounter,
    Task,
    Undecided,
    finish,
)
from shortlaw.machine.sampling.batches import Draws
from shortlaw.machine.sampling.families import family_batch
from shortlaw.machine.sampling.inversion import RERANKED, TOLERANCE, Inversion
from shortlaw.machine.sampling.maps import Maps

_SURVEY_STEPS = 1 << 14
"""Spent on unfolding before any draw, so that a fault in a rare branch is reported whatever the seed."""
_FIRST_UNFOLDING = 1 << 8
"""In steps, for an endless law. They double while an inversion still misses mass."""
_MOST_PRECISION = 1 << 13
"""In bits. The precision doubles up to this, while a draw is undecided."""
_LEAST_KEPT = 1 / 16
"""`truncate` draws and rejects only while at least this share of the draws would get through."""
_MOST_INVERSIONS = 64
"""So many are kept. An endless program may make a new law for every draw."""


class Sampler:
    def __init__(self, program: Term, rng: np.random.Generator, steps: int = DEFAULT_STEPS) -> None:
        """`steps` is the budget of one draw."""
        self.program, self.rng, self.steps = program, rng, steps
        self.precision = BASE_PRECISION
        self._walk: _Walk | None = None

    def draw(self, size: int, render: Callable[[Draws, Maps], NDArray[Any]]) -> NDArray[Any]:
        """The draws in random order, in the form that `render` gives to a batch of them."""
        state = self.rng.bit_generator.state
        while self.precision <= _MOST_PRECISION:
            try:
                with ctx.workprec(self.precision), np.errstate(all="ignore"):
                    self._walk = self._walk or _Walk(self.program, self.rng, self.steps, self.precision)
                    return self.rng.permutation(self._walk.rendered(size, render))
            except Undecided:
                # The same random numbers again, or draws that are hard to decide would come up too seldom.
                self.rng.bit_generator.state = state
                self._walk, self.precision = None, 2 * self.precision
            except Invalid as fault:
                raise ProgramError(f"The program is invalid: {fault}.") from None
            except OutOfSteps:
                break
        raise ProgramError(
            f"A draw ran out of steps (it may take {self.steps:,}). The program may never end, "
            "need a vast number, or compare two numbers that cannot be told apart."
        )


class _Share(NamedTuple):
    """So many draws of offset + scale * a law."""

    part: Law | Branch
    size: int
    steps: int
    """What each of these draws has left of its budget."""
    kept: float = 1.0
    """The share of them that the enclosing truncations are expected to keep."""
    offset: Number = ZERO
    scale: Number = ONE


class _Walk:
    """Draws at one precision."""

    def __init__(self, program: Term, rng: np.random.Generator, steps: int, precision: int) -> None:
        self.rng, self.steps, self.meter = rng, steps, StepCounter(steps, precision)
        self.evaluator = Evaluator(self.meter)
        self.arithmetic = self.evaluator.arithmetic
        self.maps = Maps(Intervals(self.arithmetic))
        self.inversions: dict[Law, Inversion] = {}
        self.root = self._surveyed(program, _SURVEY_STEPS)
        if self.evaluator.waiting:
            # An endless law is unfolded only as far as the draws need: its size slows every measurement.
            self.root = self._surveyed(program, _FIRST_UNFOLDING)

    def _surveyed(self, program: Term, steps: int) -> Law:
        self.evaluator.waiting.clear()
        self.meter.left = self.steps
        root: Law = finish(self.evaluator.value(program, (), last=True))
        self.meter.left = self.steps
        self.evaluator.unfold(steps)
        self._measure(root)
        return root

    def rendered(self, size: int, render: Callable[[Draws, Maps], NDArray[Any]]) -> NDArray[Any]:
        parts = []
        batches = finish(self._draws(_Share(self.root, size, self.steps))) if size else []
        for batch in batches:
            self.meter.left = self.steps
            parts.append(render(batch, self.maps))
        return np.concatenate(parts) if parts else np.zeros(0)

    def _measure(self, law: Law) -> Measure:
        """Checks the law's maps and truncations, as far as it is unfolded."""
        measure = Measure(self.meter)
        measure.prepare(law)
        if measure.undecided:
            raise Undecided
        return measure

    def _forced(self, part: Law | Branch) -> Law:
        """A branch beyond the survey is run afresh and not kept, so that memory stays flat."""
        if isinstance(part, Law):
            return part
        if part.law is not None:
            return part.law
        self.evaluator.waiting.clear()
        law: Law = finish(self.evaluator.value(part.term, part.names, last=True))
        if law.parts and law.primitive.name != "mix":
            self._measure(law)
        return law

    def _draws(self, whole: _Share) -> Task[list[Draws]]:
        batches, waiting, arithmetic = [], [whole], self.arithmetic
        while waiting:
            share = waiting.pop()
            self.meter.left = share.steps
            self.meter.spend(1)
            law = self._forced(share.part)
            name, offset, scale = law.primitive.name, share.offset, share.scale
            if name == "shift":
                offset = arithmetic.add(offset, arithmetic.multiply(scale, law.numbers[0]))
            elif name == "stretch":
                scale = arithmetic.multiply(scale, law.numbers[0])
            if name in ("shift", "stretch", "mix"):
                sizes = [share.size]
                if len(law.parts) == 2:
                    first = int(self.rng.binomial(share.size, float(ball(law.numbers[0]))))
                    sizes = [first, share.size - first]
                for part, size in zip(law.parts, sizes, strict=True):
                    if size:
                        waiting.append(_Share(part, size, self.meter.left, share.kept, offset, scale))
                continue
            for batch in (yield self._own_draws(law, _Share(law, share.size, self.meter.left, share.kept))):
                self.meter.left = self.steps
                batches.append(batch.moved(offset, scale, arithmetic))
        return batches

    def _own_draws(self, law: Law, share: _Share) -> Task[list[Draws]]:
        name = law.primitive.name
        if isinstance(law.primitive, Family):
            batch = family_batch(law.primitive, law.numbers, share.size, self.rng, self.arithmetic)
            return [batch] if batch else self._inverted(law, share.size)
        if name == "exactly":
            return [Draws.atom(law.numbers[0], share.size)]
        if name == "categorical":
            shares = np.array([float(weight) for weight in Measure(self.meter).weights(law)[0]]).clip(0)
            return [Draws(self.rng.choice(len(shares), share.size, p=shares).astype(float), discrete=True)]
        if name == "truncate" and law not in self.inversions:
            kept = float(self._measure(law).mass(law.parts[0], law.limits).low.lower())
            if kept * share.kept >= _LEAST_KEPT:
                return (yield from self._accepted(law, share._replace(kept=kept * share.kept)))
        if name in RERANKED:
            return self._inverted(law, share.size)
        batches = []
        for batch in (yield self._draws(share._replace(part=law.parts[0]))):
            self.meter.left = self.steps + self.meter.special_cost * len(batch)
            batches += self.maps.of_batch(law, batch)
        return batches

    def _accepted(self, law: Law, share: _Share) -> Task[list[Draws]]:
        batches, missing = [], share.size
        while missing:
            for batch in (yield self._draws(share._replace(part=law.parts[0], size=missing))):
                self.meter.left = self.steps
                if inside := batch.only(batch.inside(law.limits, self.maps.spans)):
                    batches.append(inside)
                    missing -= len(inside)
        return batches

    def _inverted(self, law: Law, size: int) -> list[Draws]:
        if law not in self.inversions:
            if len(self.inversions) >= _MOST_INVERSIONS:
                self.inversions.clear()
            self.inversions[law] = Inversion(law, self._unfolded_measure(law), self.steps)
        return self.inversions[law].draw(size, self.rng)

    def _unfolded_measure(self, law: Law) -> Measure:
        """Unfolds the law until next to none of its mass is unaccounted for."""
        evaluator, pause_after = self.evaluator, _FIRST_UNFOLDING
        evaluator.waiting, evaluator.undecided = _running_branches(law), False
        while True:
            measure = self._measure(law)
            if measure.mass(law, LINE).low > 1 - TOLERANCE:
                # The doubt must also be small beside the rarest stretch that a draw lands in.
                evaluator.unfold(2 * pause_after)
                return self._measure(law)
            if not evaluator.waiting:
                raise Undecided if evaluator.undecided or measure.undecided else OutOfSteps
            evaluator.unfold(pause_after)
            pause_after *= 2


def _running_branches(root: Law) -> deque[Branch]:
    running: deque[Branch] = deque()
    seen, waiting = {root}, [root]
    while waiting:
        for part in waiting.pop().parts:
            law = unfolded(part)
            if law is None and isinstance(part, Branch):
                running.append(part)
            elif law is not None and law not in seen:
                seen.add(law)
                waiting.append(law)
    return running
