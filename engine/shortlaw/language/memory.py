"""A program that remembers, taken apart: a law without memory, and the registers whose numbers it recalls.

Every machine runs that law as it runs any other, and brings the registers up to date between two rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isqrt
from typing import NamedTuple

from shortlaw.language.needs import learns, remembers, varies
from shortlaw.language.ops import Map
from shortlaw.language.primitives import (
    CLIP,
    DEFINE,
    DIVIDE,
    FILTERS,
    GARCH,
    HIDDEN,
    LET,
    LEVEL,
    LOOPS,
    MIX,
    NEGATE,
    RECALLED,
    RECIPROCAL,
    ROUND,
    SHIFT,
    SMOOTH,
    STATE,
    STRETCH,
    SUBTRACT,
    literal,
    lookup,
)
from shortlaw.language.scopes import mentions
from shortlaw.language.slots import Type
from shortlaw.language.terms import Primitive, Term

OBSERVED = 0
"""The number that holds the row's own observation. Only an update may read it."""
MISPLACED = (
    "a law with memory needs constant arguments and no learned family, and may not stand in a named law, "
    "a function, a loop, or a map that cannot be undone"
)

_ADD, _MULTIPLY, _POWER, _LOG, _EXP = map(lookup, ("add", "multiply", "power", "log", "exp"))
_UNDONE: dict[str, Callable[[Term, Term], Term]] = {
    "shift": SUBTRACT,
    "shift_down": _ADD,
    "mirror": lambda x, _: NEGATE(x),
    "mirror_at": lambda x, c: SUBTRACT(c, x),
    "stretch": DIVIDE,
    "shrink": _MULTIPLY,
    "invert": lambda x, c: DIVIDE(c, x),
    "power_of": lambda x, c: _POWER(x, RECIPROCAL(c)),
    "power_by": lambda x, c: DIVIDE(_LOG(x), _LOG(c)),
    "sqrt_of": lambda x, _: _MULTIPLY(x, x),
    "exp_of": lambda x, _: _LOG(x),
    "log_of": lambda x, _: _EXP(x),
    "max_of": lambda x, _: x,
    "min_of": lambda x, _: x,
}
"""For each map, what its inner law drew, from the map's value and its constant."""


class Stage(NamedTuple):
    primitive: Primitive
    numbers: tuple[Term, ...]


class Cascade(NamedTuple):
    """Filters that are nested directly. It gives the sum of their levels, and the noise's widening."""

    first: int
    """The first of the numbers that a register gives."""
    stages: tuple[Stage, ...]
    seen: Term
    """The observation, with all that stands around the register undone."""


class Variance(NamedTuple):
    """`garch`. It gives the root of the variance."""

    first: int
    numbers: tuple[Term, ...]
    seen: Term


class Chain(NamedTuple):
    """`hidden`. For each state but the last, it gives its chance among itself and the later ones."""

    first: int
    numbers: tuple[Term, ...]
    """The chances of moving, state by state."""
    laws: tuple[Term, ...]
    """Of the observation itself, in each state."""


class Running(NamedTuple):
    """`state`. It gives its value, and that of the row before."""

    first: int
    start: Term
    update: Term


Register = Cascade | Variance | Chain | Running


@dataclass(eq=False)
class Plan:
    """The terms of its registers use no outer names. Each recalls only those before it."""

    registers: list[Register] = field(default_factory=list)
    size: int = OBSERVED + 1
    lowered: dict[Term, Term] = field(default_factory=dict)
    """What became of each law that remembers."""

    def reserve(self, count: int) -> list[Term]:
        self.size += count
        return self.recalled(self.size - count)

    def recalled(self, first: int) -> list[Term]:
        """A term for each number from this one on."""
        return [Term(RECALLED, (), Recall(self, number)) for number in range(first, self.size)]


class Recall(NamedTuple):
    plan: Plan
    number: int


def lowered(term: Term) -> tuple[Term, Plan]:
    """A part that is `MISPLACED` stays as it is."""
    plan = Plan()
    place = _Place(plan, plan.recalled(OBSERVED)[0], (), ())
    return place.lower(term), plan


def _let(number: Term) -> Term:
    return LET[Type.NUMBER][Type.NUMBER](number)


class _Place(NamedTuple):
    plan: Plan
    seen: Term | None
    """None where the observation cannot be traced."""
    binders: tuple[Term, ...]
    """The `let`s around it, outermost first."""
    frames: tuple[Term, ...]
    """The maps around it, likewise."""

    def closed(self, term: Term) -> Term:
        """With the names that it uses. A 0 holds the place of any other."""
        for depth, binder in enumerate(reversed(self.binders)):
            if not mentions(term, range(len(self.binders) - depth)):
                break
            if not mentions(term, range(1)):
                binder = _let(literal(0))
            table = LET if binder.primitive.spelling == "let" else DEFINE
            term = Term(table[binder.args[0].type][term.type], (binder.args[0], term), binder.value)
        return term

    def lower(self, term: Term) -> Term:
        if not remembers(term):
            return term
        result = self._lowered(term)
        if term.type is Type.LAW:
            self.plan.lowered[term] = result
        return result

    def _lowered(self, term: Term) -> Term:
        primitive, args, spelling = term.primitive, term.args, term.primitive.spelling
        if primitive in LOOPS or primitive is RECALLED:
            return term
        if spelling in ("let", "define"):
            value = self.lower(args[0]) if spelling == "let" and args[0].type is Type.NUMBER else args[0]
            inner = self._replace(binders=(*self.binders, term._replace(args=(value,))))
            return term._replace(args=(value, inner.lower(args[1])))
        if primitive is STATE:
            return self._running(term)
        if primitive in (*FILTERS, GARCH, HIDDEN, LEVEL):
            return self._register(term) if self._admits(term) else term
        if spelling == "name":  # A function may do anything with a law.
            return term._replace(args=tuple(map(self._replace(seen=None).lower, args)))
        term = term._replace(args=tuple(self.lower(x) if x.type is Type.NUMBER else x for x in args))
        is_frame = isinstance(primitive, Map) or primitive in (ROUND, CLIP)
        inner = self._within(term, self.closed) if is_frame else self
        return term._replace(args=tuple(inner.lower(x) if x.type is Type.LAW else x for x in term.args))

    def _within(self, frame: Term, closed: Callable[[Term], Term] = lambda term: term) -> "_Place":
        frame = frame._replace(args=tuple(closed(x) if x.type is Type.NUMBER else x for x in frame.args))
        seen = self.seen
        if isinstance(frame.primitive, Map):
            undo = _UNDONE.get(frame.primitive.name)
            seen = seen and undo and undo(seen, next((x for x in frame.args if x.type is Type.NUMBER), seen))
        return self._replace(seen=seen, frames=(*self.frames, frame))

    def _admits(self, term: Term) -> bool:
        is_traced = self.seen is not None or term.primitive is LEVEL
        return is_traced and not learns(self.closed(term)) and not any(map(varies, self._numbers(term)))

    def _numbers(self, term: Term) -> tuple[Term, ...]:
        return tuple(self.closed(arg) for arg in term.args if arg.type is Type.NUMBER)

    def _register(self, term: Term) -> Term:
        plan, first = self.plan, self.plan.size
        if term.primitive is LEVEL:
            observed = plan.recalled(OBSERVED)[0]
            plan.registers.append(Cascade(first, (Stage(SMOOTH, self._numbers(term)),), observed))
            return plan.reserve(2)[0]
        assert self.seen is not None
        if term.primitive is HIDDEN:
            return self._chain(term)
        if term.primitive is GARCH:
            plan.registers.append(Variance(first, self._numbers(term), self.seen))
            (scale,) = plan.reserve(1)
            return STRETCH(scale, self._within(STRETCH(scale, term)).lower(term.args[-1]))
        stages = []
        while term.primitive in FILTERS and self._admits(term):
            stages.append(Stage(term.primitive, self._numbers(term)))
            term = term.args[-1]
        plan.registers.append(Cascade(first, tuple(stages), self.seen))
        level, scale = plan.reserve(2)
        inner = self._within(SHIFT(level, term))._within(STRETCH(scale, term))
        return SHIFT(level, STRETCH(scale, inner.lower(term)))

    def _chain(self, term: Term) -> Term:
        *laws, law = [self.lower(state) for state in term.args[:: isqrt(len(term.args))]]
        framed = tuple(map(self._framed, (*laws, law)))
        self.plan.registers.append(Chain(self.plan.size, self._numbers(term), framed))
        for weight, other in reversed(list(zip(self.plan.reserve(len(laws)), laws, strict=True))):
            law = MIX(weight, other, law)
        return law

    def _framed(self, law: Term) -> Term:
        law = self.closed(law)
        for frame in reversed(self.frames):
            law = frame._replace(args=tuple(law if arg.type is Type.LAW else arg for arg in frame.args))
        return law

    def _running(self, term: Term) -> Term:
        value, before = self.plan.reserve(2)
        inner = self._replace(binders=(*self.binders, _let(before)))
        start, update = self.closed(self.lower(term.args[0])), inner.closed(inner.lower(term.args[1]))
        self.plan.registers.append(Running(value.value.number, start, update))
        return value
