"""Seeded random terms. They are well-typed, but their arguments may be out of range and they may not halt."""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from shortlaw.language.primitives import CONTEXT_FREE, INPUT, LINEAR, NAME, canonical, input_at, literal
from shortlaw.language.scopes import names_bound, slot_for
from shortlaw.language.slots import LAW, OPERAND, REAL, Slot, Type
from shortlaw.language.terms import Primitive, Scope, Term


def random_value(rng: Random, tame: bool = False) -> Fraction:
    """A rational of any kind that a literal can be. A tame one is small, positive and has few digits."""
    kinds = [
        Fraction(rng.randint(1, 12)),
        Fraction(rng.randint(1, 12), rng.randint(2, 12)),
        Fraction(rng.randint(1, 99), rng.choice((10, 100))),
    ]
    if tame:
        return rng.choice(kinds)
    kinds += [
        Fraction(rng.randint(0, 2)),
        Fraction(rng.randrange(10 ** rng.randint(1, 30))),
        Fraction(rng.randrange(10**6), rng.randrange(1, 10 ** rng.randint(1, 12))),
        rng.randrange(1, 10 ** rng.randint(1, 8)) * Fraction(10) ** rng.randint(-20, 20),
        rng.randint(1, 99) * Fraction(10) ** rng.randint(-400, 400),
    ]
    return rng.choice(kinds) * rng.choice((1, 1, 1, -1))


class RandomTerms:
    """With `tame`, literals are tame and lie in their slot's range, so that more programs are valid."""

    def __init__(self, seed: int, rows: Sequence[Primitive] = CONTEXT_FREE, tame: bool = False) -> None:
        self.rng, self.rows, self.tame = Random(seed), rows, tame

    def programs(self, count: int, depth: int = 4) -> list[Term]:
        return [self.term(LAW, (), self.rng.randint(1, depth)) for _ in range(count)]

    def term(self, slot: Slot, scope: Scope, depth: int) -> Term:
        """Once `depth` is used up, only literals, variables and laws without a Law argument are drawn."""
        rng = self.rng
        names = [
            index
            for index, binding in enumerate(scope)
            if binding.type is slot.type and (depth > 0 or not binding.parameters)
        ]
        if names and rng.random() < 0.4:
            index = rng.choice(names)
            args = [self.term(slot_for(type_), scope, depth - 1) for type_ in scope[index].parameters]
            return Term(NAME[slot.type], tuple(args), index)
        rows = [row for row in self.rows if row.result is slot.type and (depth > 0 or _has_no_law(row))]
        if slot.type is Type.NUMBER and (depth <= 0 or not rows or rng.random() < 0.5):
            return self._literal(slot)
        return self._application(rng.choice(rows), scope, depth)

    def _literal(self, slot: Slot) -> Term:
        while True:
            value = random_value(self.rng, self.tame)
            if not self.tame or slot.low <= value <= slot.high:
                return literal(value)

    def _application(self, row: Primitive, scope: Scope, depth: int) -> Term:
        rng = self.rng
        if row is INPUT:
            return input_at(rng.choice((0, 1) if self.tame else (0, 1, 2, 5, 30)))
        count = len(row.arguments) + (rng.choice((0, 1, 2, 3, 6, 20)) if row.repeats else 0)
        if row is LINEAR:
            factors = (Fraction(rng.choice((-7, 1, 25, 314)), 10 ** rng.randint(0, 3)) for _ in range(count))
            args = (self.term(slot, scope, depth - 1) for slot in (REAL, *[OPERAND] * count))
            return Term(row, tuple(args), tuple(factors))
        parameters = tuple(rng.choices(list(Type), k=rng.randint(1, 3))) if row.spelling == "define" else ()
        while True:
            args = tuple(
                self.term(argument.slot, names_bound(row, parameters, position) + scope, depth - 1)
                for position, argument in enumerate(row.arguments_for(count))
            )
            term = Term(row, args, parameters or None)
            if canonical(term) == term:
                return term
            depth += 1  # The negative of a literal is a literal, so `negate` needs room for more.


def _has_no_law(row: Primitive) -> bool:
    return all(argument.slot.type is Type.NUMBER for argument in row.arguments)
