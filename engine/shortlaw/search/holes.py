"""Holes in a pattern that the fitter cannot follow: one with a function, a loop or a learned family."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np

from shortlaw.data.observations import complete_rows
from shortlaw.data.relabelling import relabelled
from shortlaw.data.rows import Input
from shortlaw.fit.lifting import is_liftable
from shortlaw.fit.options import options
from shortlaw.fit.work import WORK_A_CALL, WORK_A_KERNEL_STEP
from shortlaw.language.codec import length
from shortlaw.language.needs import has_loop, varies
from shortlaw.language.primitives import AT, DEFINE, HOLE, INPUT, LET, PAST, input_at, literal
from shortlaw.language.scopes import children, mentions
from shortlaw.language.slots import Type
from shortlaw.language.terms import Term
from shortlaw.machine.exact.run import score
from shortlaw.machine.grouping import grouped, rows_of
from shortlaw.search.deterministic.rules import Gap, Reader
from shortlaw.search.problem import Problem, exact_work
from shortlaw.search.scoring import Scorer
from shortlaw.search.structures import fill, hole_slots

_ALLOWANCE = 8e6
"""The work of a search by scores. Half of it may go on the starts, and an eighth on one run."""
_STEPS = 1 << 17
"""The exact machine's budget for one run."""
_STARTS, _EVALUATIONS = 40, 80
"""For each hole: the possible programs among the starts, and the trials of the simplex search."""
_FIRST_GUESSES = "1", "2", "1/2", "3", "0", "10", "1/10", "-1", "9/10", "100", "1/100", "1000"
_GUESSES = (*map(Fraction, _FIRST_GUESSES), *map(Fraction, range(4, 100)))

Fitter = Callable[[Term, Problem], Term | None]
"""The shortest program for a pattern that can be fitted."""


def filled(pattern: Term, scorer: Scorer, fit: Fitter) -> Term | None:
    """None if no filling was found that explains the data."""
    return _beside(pattern, scorer, fit) or _ByScores(pattern, scorer).run()


def _moved(term: Term, by: int, depth: int = 0) -> Term:
    """For a place with so many more names between it and those that it uses from outside."""
    args = tuple(_moved(arg, by, depth + len(names)) for arg, _, names in children(term))
    is_outer = term.primitive.spelling == "name" and term.value >= depth
    return Term(term.primitive, args, term.value + by if is_outer else term.value)


def _beside(pattern: Term, scorer: Scorer, fit: Fitter) -> Term | None:
    """Each Number that has no hole is worked out once, and then stands in the pattern as an input."""
    frame, numbers = list[Term](), list[Term]()
    while pattern.primitive.spelling in ("let", "define") and HOLE() not in pattern.args[0].walk():
        frame, pattern = [pattern, *frame], pattern.args[1]

    def as_inputs(term: Term, depth: int) -> Term:
        is_known = term.type is Type.NUMBER and HOLE() not in term.walk() and not mentions(term, range(depth))
        is_plain = not any(node.primitive.spelling in ("name", "define") for node in term.walk())
        if is_known and (varies(term) or has_loop(term) or not is_plain):
            numbers.extend({_moved(term, -depth)} - set(numbers))
            return input_at(numbers.index(_moved(term, -depth)))
        return term._replace(args=tuple(as_inputs(arg, depth + len(own)) for arg, _, own in children(term)))

    def restored(term: Term, depth: int) -> Term:
        if term.primitive is INPUT:
            return _moved(numbers[term.value], depth)
        return term._replace(args=tuple(restored(arg, depth + len(own)) for arg, _, own in children(term)))

    def framed(term: Term) -> Term:
        for outer in frame:
            rows = (DEFINE if outer.value else LET)[outer.args[0].type]
            term = Term(rows[term.type], (outer.args[0], term), outer.value)
        return term

    plain, data = as_inputs(pattern, 0), scorer.problem.data
    looks_back = any(node.primitive in (PAST, AT) for node in plain.walk())
    if looks_back or mentions(plain, range(len(frame))) or not numbers or not is_liftable(plain):
        return None
    inputs = tuple(_column(framed(number), scorer) for number in numbers)
    if not all(one.values for one in inputs):
        return None
    table = replace(data, ordered=False, rows=replace(rows_of(data), inputs=inputs))
    found = fit(plain, Problem(relabelled(complete_rows(table), data.labels, {}), scorer.problem.penalty))
    return found and framed(restored(found, 0))


def _column(number: Term, scorer: Scorer) -> Input:
    """It is missing where the Number has no value. It has none at all if some row runs out of steps."""
    data, rows = scorer.problem.data, rows_of(scorer.problem.data)
    reader, groups = Reader(data, len(rows.places)), grouped(number, rows, np.arange(len(rows.places)))
    found = []
    for row in groups.members.tolist():
        found.append(reader.number(number, row))
        if found[-1] is Gap.SLOW:
            return Input("x", (), groups.places)
    scorer.meter.work += reader.steps
    values = sorted({value for value in found if isinstance(value, Fraction)})
    places = {value: place for place, value in enumerate(values)}
    column = [places[value] if isinstance(value, Fraction) else len(values) for value in found]
    return Input("x", tuple(values), np.array(column)[groups.places])


class _ByScores:
    """Simple constants come first, then a simplex search from the best, then short constants near its end."""

    def __init__(self, pattern: Term, scorer: Scorer) -> None:
        self.pattern, self.scorer, self.slots = pattern, scorer, list(hole_slots(pattern))
        self.stop = scorer.meter.work + _ALLOWANCE

    def run(self) -> Term | None:
        best, found = (math.inf, [0.0]), 0
        for values in self._starts():
            bits = self._bits(list(map(literal, values)))
            best = min(best, (bits, list(map(float, values))))
            found += bits < math.inf
            if found >= _STARTS * len(self.slots) or self.scorer.meter.work > self.stop - _ALLOWANCE / 2:
                break
        if not found:
            return None
        ways = [_literals(best[1]), self._shortened(self._refined(best[1]))]
        constants = min(ways, key=self._total)
        return fill(self.pattern, constants)

    def _starts(self) -> Iterator[tuple[Fraction, ...]]:
        lists = [[x for x in dict.fromkeys(_GUESSES) if slot.low <= x <= slot.high] for slot in self.slots]
        for size in range(1, len(_GUESSES)):
            for places in product(*(range(min(size, len(own))) for own in lists)):
                if max(places) == size - 1:
                    yield tuple(own[place] for own, place in zip(lists, places, strict=True))

    def _bits(self, constants: Sequence[Term]) -> float:
        program, problem, meter = fill(self.pattern, constants), self.scorer.problem, self.scorer.meter
        low, high, steps = (0.0, math.inf, 0) if has_loop(program) else problem.enclose(program)
        meter.work += 8 * WORK_A_CALL + WORK_A_KERNEL_STEP * steps
        if low == math.inf or problem.is_narrow(low, high):
            return high
        verdict = score(program, problem.data, _STEPS, allowance=_ALLOWANCE / 8)
        meter.work += exact_work(verdict)
        return verdict.upper_bits

    def _total(self, constants: Sequence[Term]) -> float:
        return self.scorer.penalty * length(fill(self.pattern, constants)) + self._bits(constants)

    def _refined(self, start: list[float]) -> list[float]:
        """A hole stays as it is if the program is impossible, or no different, with another value near it."""
        from scipy.optimize import minimize

        def bits(free: list[int], values: Sequence[float]) -> float:
            if self.scorer.meter.work > self.stop:
                return math.inf
            moved = dict(zip(free, values, strict=True))
            return self._bits(_literals([moved.get(k, x) for k, x in enumerate(start)]))

        level = bits([], [])

        def matters(place: int) -> bool:
            return bool({bits([place], [start[place] + step]) for step in (-1e-3, 1e-3)} - {math.inf, level})

        free = list(filter(matters, range(len(start))))
        if not free:
            return start
        first = np.array(start)[free]
        simplex = [first, *(first + np.diag(np.where(first, 0.3 * first, 0.3)))]
        settings = {
            "initial_simplex": simplex,
            "maxfev": _EVALUATIONS * len(free),
            "fatol": 0.01,
            "xatol": math.inf,
        }
        best = minimize(lambda values: bits(free, values), first, method="Nelder-Mead", options=settings).x
        return [float(best[free.index(k)]) if k in free else x for k, x in enumerate(start)]

    def _shortened(self, values: list[float]) -> list[Term]:
        constants = _literals(values)
        for place, (slot, value) in enumerate(zip(self.slots, values, strict=True)):
            near = [option.term(slot) for option in options(slot, value, 1e-4 * abs(value) or 1.0)]
            ways = [[*constants[:place], one, *constants[place + 1 :]] for one in (constants[place], *near)]
            constants = min(ways, key=self._total)
        return constants


def _literals(values: Sequence[float]) -> list[Term]:
    return [literal(Fraction(f"{value:.10g}")) for value in values]
