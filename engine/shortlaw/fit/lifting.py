"""From a program, or a user's pattern with holes, to a model that can be fitted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from random import Random

import numpy as np

from shortlaw.errors import ProgramError
from shortlaw.fit.components import log_masses_of
from shortlaw.fit.formulas import values_of
from shortlaw.fit.memory import floats_follow
from shortlaw.fit.missing import is_filled_input
from shortlaw.fit.models import (
    ADD,
    BRANCHES,
    Kind,
    Start,
    coefficient,
    has_atoms,
    hole,
    inlined,
    inner_law,
    is_formula,
    lone_argument,
    parameters,
    stretched,
    threshold,
    value_of,
    with_arg,
    with_terms,
)
from shortlaw.fit.periods import periods_in
from shortlaw.fit.rewriting import moved_by, with_factor
from shortlaw.fit.samples import Sample
from shortlaw.fit.sums import with_plain_sums
from shortlaw.fit.views import View
from shortlaw.fit.work import Meter
from shortlaw.language.families import Family
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.primitives import (
    AT,
    BY,
    BY_LAW,
    CLIP,
    DIGIT,
    EXACTLY,
    FILTERS,
    GARCH,
    HIDDEN,
    HOLE,
    IF,
    LEVEL,
    LITERAL,
    MIX,
    PAST,
    ROUND,
    SEASON,
    SHIFT,
    SOFTMAX,
    STRETCH,
    SUBTRACT,
    TRUNCATE,
    WEIGHTED,
    by_meaning,
    literal,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.machine.fast.compiler import is_straight_line, runs_by_row

_UNDO: dict[str, Callable[[Sample, float], Sample]] = {
    "shift": lambda sample, c: sample.moved(-c),
    "shift_down": lambda sample, c: sample.moved(c),
    "mirror": lambda sample, _: sample.moved(0, -1),
    "mirror_at": lambda sample, c: sample.moved(-c, -1),
    "stretch": lambda sample, c: sample.moved(0, np.divide(1, c)),
    "shrink": lambda sample, c: sample.moved(0, c),
    "invert": lambda sample, c: sample.powers(-1).moved(0, c),
    "power_of": lambda sample, c: sample.powers(np.divide(1, c)),
    "power_by": lambda sample, c: sample.logs().moved(0, 1 / np.log(c)),
    "sqrt_of": lambda sample, _: sample.powers(2),
    "exp_of": lambda sample, _: sample.logs(),
    "log_of": lambda sample, _: sample.exponentials(),
}
"""For each map, what its inner law would have drawn."""


_FACTORS = {"stretch": 1, "shrink": -1, "invert": -1}
"""What the inner law would have drawn falls as this power of the map's constant."""
_LONGEST_LAG = 60
_MEDIAN_ROUNDS = 7
"""Each narrows the range of a log 32-fold, which takes it from 1,400 to under 1e-7."""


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
        self._lags = _strongest_lags(self.view)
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
            is_in_range = HOLE() not in index.walk() and set(
                values_of(index, self.view.data_for(index))
            ) <= set(range(len(term.args) - 1))
            return self._law(by_meaning(term, is_in_range), sample, names)
        if primitive in BRANCHES[1:]:
            sides = (self._law(side, sample, names) for side in term.args[2:])
            return primitive(*self._compared(term, names), *sides)
        starts, samples = self._starts(term, sample)
        args, arguments = list(term.args), primitive.arguments_for(len(term.args))
        numbers = [place for place, arg in enumerate(args) if arg.type is Type.NUMBER]
        for place, start in zip(numbers, starts, strict=True):
            args[place] = self._number(args[place], arguments[place], start, names)
        if primitive.name in _UNDO:
            samples = [_UNDO[primitive.name](sample, self._usual(args[numbers[0]]) if numbers else 0.0)]
        laws = [place for place in range(len(args)) if place not in numbers]
        for place, inner in zip(laws, samples, strict=False):
            args[place] = self._law(args[place], inner, names)
        if (
            primitive.name in _FACTORS
            and term.args[numbers[0]].primitive is HOLE
            and not varies(primitive(*args))
        ):
            args[numbers[0]] = _matched(primitive(*args), args[numbers[0]], samples[0])
        if primitive in (*FILTERS, GARCH):
            args[-1] = _with_standard_noise(term, args[-1])
        return _with_edges(with_scale(primitive(*args)), sample)

    def _usual(self, number: Term) -> float:
        number = self.stand_ins.get(number, number)
        values = values_of(number, self.view.data_for(number))
        return math.nan if np.isnan(values).all() else float(np.nanmedian(values))

    def _number(
        self, term: Term, argument: Argument, start: Start | Term | None, names: tuple[_Name, ...]
    ) -> Term:
        """`start` is None for a constant that must stay, and a term for one that is chosen and not fitted."""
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
                self.stand_ins[formula] = hole(
                    argument, start if isinstance(start, Start) else Start(1.0, unit=1.0)
                )
            return formula
        value = value_of(term)
        if value is not None:
            is_inside = argument.low < value < argument.high and not argument.whole
            is_free = (
                self.frees_constants and isinstance(start, Start) and is_inside and (value or start.unit)
            )
            return (
                hole(argument, replace(start, value=value)) if is_free and isinstance(start, Start) else term
            )
        if term.primitive is HOLE:
            return start if isinstance(start, Term) else hole(argument, start or Start(1.0, Kind.WHOLE, 1.0))
        # A hole inside arithmetic could mean anything, so its starts are spread widely.
        size = abs(start.value) or 1.0 if isinstance(start, Start) else 1.0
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
            values = values_of(sides[1 - place], self.view.data_for(sides[1 - place]))
            value = float(self.rng.choice(values.tolist()))
            pinned = hole(ADD.arguments[0], Start(value, Kind.PINNED, 1e-12 * abs(value) + 1e-300))
            sides[place] = threshold(value, values) if test.primitive.spelling == "<" else pinned
        return sides

    def _starts(self, term: Term, sample: Sample) -> tuple[list[Start | Term | None], list[Sample]]:
        """For each Number of the node, how to start it; and for each Law, the sample to start it on."""
        primitive, pick = term.primitive, self.rng.choice
        # A map that cannot be undone on every value, as a power on negative ones, leaves no spread.
        unit = 2 * sample.half_spread if math.isfinite(sample.half_spread) else 1.0
        if isinstance(primitive, Family):
            values = np.nan_to_num(np.array(primitive.guess(sample), float), nan=1.0, posinf=1.0, neginf=1.0)
            units = [unit * (argument.role is Role.LOCATION) for argument in primitive.arguments]
            return [Start(value, unit=unit) for value, unit in zip(values.tolist(), units, strict=True)], []
        if primitive is MIX:
            shares = (np.cumsum(sample.weights) - sample.weights / 2) / sample.weights.sum()
            cut = pick([0.2, 0.35, 0.5, 0.65, 0.8])
            first = pick([shares < cut, shares > cut, abs(shares - 0.5) < cut / 2, shares >= 0])
            sides = [side if side.any() else ~side for side in (first, ~first)]
            return [Start(pick([0.5, cut]))], [sample.where(sample.weights * side) for side in sides]
        if primitive in (*FILTERS, GARCH, HIDDEN):
            return self._memory_starts(term, sample)
        width, ends = sample.width, (sample.low_edge, sample.high_edge)
        if primitive is EXACTLY or primitive is DIGIT:
            return [Start(sample.x[sample.weights.argmax()], Kind.PINNED, width)], []
        if primitive is CLIP:
            return [Start(sample.x[end], Kind.PINNED, width) for end in (0, -1)], [sample]
        if primitive is TRUNCATE:
            return [Start(end, Kind.EDGE, unit) for end in ends], [sample]
        if primitive is ROUND:
            return [pick(self.view.steps).term], [sample]
        if primitive is SOFTMAX:  # Only differences count, so the first score stays.
            return [
                None if self.frees_constants else Start(0.0, unit=1.0),
                *[Start(0.0, unit=1.0)] * (len(term.args) - 1),
            ], []
        count = sum(arg.type is Type.NUMBER for arg in term.args)
        if primitive.name not in _UNDO or not count:
            return [Start(1.0 if primitive.repeats else 2.0)] * count, [sample]
        # Moving or stretching atoms a little would take them off the observations.
        is_discrete = has_atoms(inner_law(term))
        if primitive.name in ("shift", "shift_down", "mirror_at"):
            outside = {"shift": ends[0] - unit / 20, "shift_down": unit / 20 - ends[0]}
            value = outside.get(primitive.name, ends[1] + unit / 20)
            if is_discrete:
                return [
                    None if self.frees_constants else Start(np.rint(value) - pick([0, 1]), Kind.WHOLE, 1.0)
                ], []
            return [Start(pick([value, value, sample.median]), Kind.THRESHOLD, unit)], []
        # A factor that the inner law could take into its own lengths is left as it is.
        is_factor = self.frees_constants and primitive is STRETCH and not varies(term.args[0])
        if is_discrete or (is_factor and stretched(inner_law(term), Fraction(2))):
            return [pick(self.view.steps).term], []
        factors = [ends[1] + unit / 10, sample.sd] if primitive is STRETCH else [2.0, 0.5]
        return [Start(pick([1.0, *factors]), Kind.THRESHOLD)], []

    def _memory_starts(self, term: Term, sample: Sample) -> tuple[list[Start | Term | None], list[Sample]]:
        primitive, pick = term.primitive, self.rng.choice
        if primitive is HIDDEN:
            count, shares = math.isqrt(len(term.args)), np.cumsum(sample.weights) / sample.weights.sum()
            peaks = self.rng.sample([(state + 0.5) / count for state in range(count)], count)
            samples = [replace(sample, weights=sample.weights * 0.02 ** abs(shares - peak)) for peak in peaks]
            return [Start(pick([0.03, 0.1, 0.3, 0.8]) / count) for _ in range(count * (count - 1))], samples
        if primitive is GARCH:
            a, b = pick([(0.1, 0.8), (0.05, 0.93), (0.3, 0.4)])
            return [Start((1 - a - b) * sample.sd**2), Start(a), Start(b)], [sample.moved(0, 1 / sample.sd)]
        choices = {"a": [0.1, 0.4, 0.8], "s": [1.0, 4.0], "r": [-0.5, 0.4, 0.9], "q": [-0.6, 0.4]}
        if primitive is SEASON and term.args[0].primitive is HOLE:
            whole = self.view.rows(math.inf)
            stated = whole.arrays.data.periods
            choices["m"] = [max(period, 2) for period in stated or periods_in(whole.x, whole.positions)] or [
                2
            ]
        starts = (Start(pick(choices.get(argument.name, [2.0]))) for argument in primitive.arguments[:-1])
        return list(starts), [sample.moved(-sample.mean)]


def _with_standard_noise(law: Term, lifted: Term) -> Term:
    """The 0 that centres a filter's noise, and the 1 that scales that of `garch`, are no parameters."""
    noise = law.args[-1]
    for role, value in ((Role.LOCATION, 0), (Role.SCALE, 1))[: 1 + (law.primitive is GARCH)]:
        if (place := lone_argument(noise, role)) is not None and noise.args[place] == literal(value):
            lifted = with_arg(lifted, place, literal(value))
    return lifted


def _strongest_lags(view: View) -> Iterator[int]:
    """No slope leads to a lag, so those that go most closely with the observations come first."""
    rows = view.rows()
    mean, lags = rows.x.mean(), range(1, min(len(rows.arrays) // 3, _LONGEST_LAG) + 1)
    links = {lag: np.sum(((rows.x - mean) * (rows.past(lag) - mean))[rows.chosen >= lag]) for lag in lags}
    yield from sorted(lags, key=lambda lag: -abs(links[lag]))


def _matched(law: Term, factor: Term, drawn: Sample) -> Term:
    """A map's factor, moved so that the inner law's median is that of what it would have drawn.

    An inner law that has no length to fit may otherwise start many decades off.
    """
    if factor.primitive is not HOLE or not drawn.median > 0:
        return factor
    low, high = -700.0, 700.0
    for _ in range(_MEDIAN_ROUNDS):
        logs = np.linspace(low, high, 33)
        below = log_masses_of(inner_law(law), None, np.full(len(logs), -np.inf), np.exp(logs), Meter())[0]
        place = int(np.argmax(below > -np.log(2)))
        if not place:
            return factor
        low, high = logs[place - 1 : place + 1]
    ratio = float(drawn.median / np.exp(low))
    if 1 / 2 < ratio < 2 and abs(ratio - 1) * drawn.median < 2 * drawn.half_spread:
        return factor
    return Term(
        HOLE, (), replace(factor.value, value=factor.value.value * ratio ** _FACTORS[law.primitive.name])
    )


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
