"""From a program, or a user's pattern with holes, to a model that can be fitted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from shortlaw.errors import ProgramError
from shortlaw.fit.first_values import (
    FACTOR_POWERS,
    INVERSE_MAPS,
    FirstValue,
    first_values,
    matched_factor,
    strongest_lags,
)
from shortlaw.fit.formulas import values_of
from shortlaw.fit.memory import floats_follow
from shortlaw.fit.missing import is_filled_input
from shortlaw.fit.models import (
    ADD,
    BRANCHES,
    Kind,
    Start,
    coefficient,
    hole,
    inlined,
    is_formula,
    lone_argument,
    parameters,
    stretched,
    threshold,
    value_of,
    with_arg,
    with_terms,
)
from shortlaw.fit.rewriting import moved_by, with_factor
from shortlaw.fit.samples import Sample
from shortlaw.fit.sums import with_plain_sums
from shortlaw.fit.views import View
from shortlaw.language.families import Family
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.primitives import (
    AT,
    BY,
    BY_LAW,
    FILTERS,
    GARCH,
    HOLE,
    IF,
    LEVEL,
    LITERAL,
    MIX,
    PAST,
    SHIFT,
    STRETCH,
    SUBTRACT,
    WEIGHTED,
    by_meaning,
    literal,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.machine.fast.compiler import is_straight_line, runs_by_row
from shortlaw.machine.fast.layout import Floats


def is_liftable(program: Term) -> bool:
    if has_loop(program) or any(term.primitive is AT for term in program.walk()):
        return False
    return floats_follow(program) or (runs_by_row(program) and (varies(program) or is_straight_line(program)))


def into_frame(term: Term, view: View) -> Term | None:
    """The law of (X - origin) / unit, if that can be said without losing digits."""
    if view.origin:
        moved = moved_by(term, -view.origin)
        if moved is None:
            return None
        term = moved.args[1] if moved.primitive is SHIFT and moved.args[0] == literal(0) else moved
    if view.unit != 1:
        if term.primitive is STRETCH and term.args[0].primitive is LITERAL:
            return with_factor(1 / view.unit, term)
        return stretched(term, 1 / view.unit) if Term(HOLE) not in term.walk() else None
    return term


@dataclass
class _Name:
    """What a `let` bound. It is lifted where it is first used, and shared from then on."""

    term: Term
    names: tuple["_Name", ...]
    lifted: Term | None = None


def _terms(names: tuple[_Name, ...]) -> tuple[Term, ...]:
    return tuple(inlined(name.term, _terms(name.names)) for name in names)


@dataclass
class Lifter:
    view: View
    frees_constants: bool
    """Whether constants become parameters that start at their values. Empty holes always do."""
    rng: Random
    stand_ins: dict[Term, Term] = field(default_factory=dict)
    """For each formula whose holes have no start yet, a parameter that could take its place."""
    _lags: Iterator[int] = field(default_factory=lambda: iter(()))
    """For the holes in `past`, in turn."""

    def model(self, term: Term) -> Term:
        self._lags = strongest_lags(self.view)
        return self._law(with_plain_sums(term), self.view.sample, ())

    def _law(self, term: Term, sample: Sample, names: tuple[_Name, ...]) -> Term:
        primitive = term.primitive
        if primitive.spelling == "let":
            return self._law(term.args[1], sample, (_Name(term.args[0], names), *names))
        if primitive.spelling == "name":
            name = names[int(term.value)]
            name.lifted = name.lifted or self._law(name.term, sample, name.names)
            return name.lifted
        if primitive is BY_LAW:
            index = inlined(term.args[0], _terms(names))
            indexes = set(range(len(term.args) - 1))
            is_in_range = HOLE() not in index.walk() and set(self._values(index)) <= indexes
            return self._law(by_meaning(term, is_in_range), sample, names)
        if primitive in BRANCHES[1:]:
            sides = (self._law(side, sample, names) for side in term.args[2:])
            return primitive(*self._compared(term, names), *sides)
        starts, samples = first_values(term, sample, self.view, self.rng, self.frees_constants)
        args, arguments = list(term.args), primitive.arguments_for(len(term.args))
        numbers = [place for place, arg in enumerate(args) if arg.type is Type.NUMBER]
        for place, start in zip(numbers, starts, strict=True):
            args[place] = self._number(args[place], arguments[place], start, names)
        if primitive.name in INVERSE_MAPS:
            constant = self._usual(args[numbers[0]]) if numbers else 0.0
            samples = [INVERSE_MAPS[primitive.name](sample, constant)]
        laws = [place for place in range(len(args)) if place not in numbers]
        for place, inner in zip(laws, samples, strict=False):
            args[place] = self._law(args[place], inner, names)
        has_open_factor = primitive.name in FACTOR_POWERS and term.args[numbers[0]].primitive is HOLE
        if has_open_factor and not varies(primitive(*args)):
            args[numbers[0]] = matched_factor(primitive(*args), args[numbers[0]], samples[0])
        if primitive in (*FILTERS, GARCH):
            args[-1] = _with_standard_noise(term, args[-1])
        return _with_edges(with_scale(primitive(*args)), sample)

    def _values(self, number: Term) -> Floats:
        return values_of(number, self.view.data_for(number))

    def _usual(self, number: Term) -> float:
        values = self._values(self.stand_ins.get(number, number))
        return math.nan if np.isnan(values).all() else float(np.nanmedian(values))

    def _number(self, term: Term, argument: Argument, start: FirstValue, names: tuple[_Name, ...]) -> Term:
        if term.primitive.spelling == "let":
            return self._number(term.args[1], argument, start, (_Name(term.args[0], names), *names))
        if term.primitive.spelling == "name":
            name = names[int(term.value)]
            if argument is MIX.arguments[0] and name.term.primitive is HOLE:
                raise ProgramError("a hole that has a name cannot be the weight of a mixture.")
            if argument is MIX.arguments[0] or not isinstance(start, Start):
                return self._number(name.term, argument, start, name.names)
            name.lifted = name.lifted or self._number(name.term, argument, start, name.names)
            return name.lifted
        if is_formula(inlined(term, _terms(names))):
            is_rigid = argument.whole or not isinstance(start, Start) or start.kind is Kind.PINNED
            formula = self._formula(term, names, self.frees_constants and not is_rigid)
            if not self.frees_constants and parameters(formula):
                own = start if isinstance(start, Start) else Start(1.0, unit=1.0)
                self.stand_ins[formula] = hole(argument, own)
            return formula
        value = value_of(term)
        if value is not None:
            is_inside = argument.low < value < argument.high and not argument.whole
            if self.frees_constants and isinstance(start, Start) and is_inside and (value or start.unit):
                return hole(argument, replace(start, value=value))
            return term
        if term.primitive is HOLE:
            return start if isinstance(start, Term) else hole(argument, start or Start(1.0, Kind.WHOLE, 1.0))
        # A hole inside arithmetic could mean anything, so its starts are spread widely.
        size = (abs(start.value) or 1.0) if isinstance(start, Start) else 1.0
        guesses = (self.rng.choice([1.0, size, 1 / size, 2.0]) for _ in term.args)
        inner = replace(self, frees_constants=False)
        pairs = zip(term.args, term.primitive.arguments, guesses, strict=True)
        return term.primitive(*(inner._number(arg, role, Start(x, unit=x), names) for arg, role, x in pairs))

    def _formula(self, term: Term, names: tuple[_Name, ...], frees: bool) -> Term:
        """Tests, lags, whole exponents, periods and a 1 that is added keep their constants."""
        primitive, args = term.primitive, term.args
        if primitive.spelling == "let":
            return self._formula(args[1], (_Name(args[0], names), *names), frees)
        if primitive.spelling == "name":
            name = names[int(term.value)]
            name.lifted = name.lifted or self._formula(name.term, name.names, frees)
            return name.lifted
        if (value := value_of(term)) is not None:
            return coefficient(value) if frees else term
        if primitive is HOLE:
            return coefficient(1.0)
        if primitive is PAST:
            start = Start(next(self._lags, 1), Kind.WHOLE, 1.0) if args[0].primitive is HOLE else None
            return PAST(self._number(args[0], PAST.arguments[0], start, names))
        if primitive is LEVEL:
            return LEVEL(self._number(args[0], LEVEL.arguments[0], Start(0.3), names))
        if primitive.spelling in IF:
            frees = frees and {*args[2:]} != {literal(0), literal(1)}
            return primitive(
                *self._compared(term, names), *(self._formula(arg, names, frees) for arg in args[2:])
            )
        stays = [
            primitive.name in ("modulo", "floor", "gcd", "missing")
            or (primitive is BY and not place)
            or (is_filled_input(term) and self.frees_constants)
            or (primitive.name == "power" and place == 1 and (value_of(arg) or 0.5) % 1 == 0)
            or (primitive.name in ("add", "subtract") and value_of(arg) == 1)
            for place, arg in enumerate(args)
        ]
        lifted = (
            self._formula(arg, names, frees and not fixed) for arg, fixed in zip(args, stays, strict=True)
        )
        return term._replace(args=tuple(lifted))

    def _compared(self, test: Term, names: tuple[_Name, ...]) -> list[Term]:
        """The two sides of a test. A hole starts at one of the values that it is compared with."""
        sides = [self._formula(arg, names, False) for arg in test.args[:2]]
        for place in (place for place in (0, 1) if test.args[place].primitive is HOLE):
            values = self._values(sides[1 - place])
            value = float(self.rng.choice(values.tolist()))
            pinned = hole(ADD.arguments[0], Start(value, Kind.PINNED, 1e-12 * abs(value) + 1e-300))
            sides[place] = threshold(value, values) if test.primitive.spelling == "<" else pinned
        return sides


def _with_standard_noise(law: Term, lifted: Term) -> Term:
    """The 0 that centres a filter's noise, and the 1 that scales that of `garch`, are no parameters."""
    noise = law.args[-1]
    standard = {Role.LOCATION: 0, Role.SCALE: 1} if law.primitive is GARCH else {Role.LOCATION: 0}
    for role, value in standard.items():
        if (place := lone_argument(noise, role)) is not None and noise.args[place] == literal(value):
            lifted = with_arg(lifted, place, literal(value))
    return lifted


def with_scale(law: Term) -> Term:
    """A weight that is given sets the scale of the others, so they are no longer free to be whole numbers."""
    weights = law.args[len(law.primitive.arguments) - 1 :] if law.primitive in WEIGHTED else ()
    if all(weight.primitive is HOLE or weight == literal(0) for weight in weights):
        return law
    holes = {one.value for one in weights if one.primitive is HOLE}
    return with_terms(law, {p: Term(HOLE, (), replace(p, kind=Kind.SMOOTH)) for p in holes})


def _with_edges(law: Term, sample: Sample) -> Term:
    """Marks the arguments that end a family's range, and lets a shifted Pareto law keep its edge."""
    primitive, values = law.primitive, [value_of(arg) for arg in law.args]
    if isinstance(primitive, Family):
        values = [math.nan if value is None else value for value in values]
        ends, args = primitive.support(sample, *values), list(law.args)
        for place, argument in enumerate(primitive.arguments):
            is_edge = argument.role in (Role.LOCATION, Role.SCALE) and values[place] in ends
            if is_edge and args[place].primitive is HOLE:
                args[place] = Term(HOLE, (), replace(args[place].value, kind=Kind.EDGE))
        return primitive(*args)
    if primitive is SHIFT and law.args[1].primitive.name == "pareto":
        shift, (shape, least) = law.args[0], law.args[1].args
        if shift.primitive is least.primitive is HOLE:
            edge = replace(least.value, value=shift.value.value + least.value.value, unit=shift.value.unit)
            shift = Term(HOLE, (), replace(shift.value, kind=Kind.SMOOTH))
            return SHIFT(shift, law.args[1].primitive(shape, SUBTRACT(Term(HOLE, (), edge), shift)))
    return law
