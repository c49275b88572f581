"""The `fitted` view of a program whose law changes from row to row."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from shortlaw.language.needs import varies
from shortlaw.language.primitives import CLIP, DIGIT, EXACTLY, HOLE, IF, PAST, ROUND, TRUNCATE
from shortlaw.language.printer import source
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Term
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.search.formulas.likelihood import RowLikelihood, parametrised
from shortlaw.search.formulas.spelling import loose
from shortlaw.search.guided.fit import SLOPED, scan
from shortlaw.search.guided.lifting import value_of, with_literals
from shortlaw.search.guided.likelihood import Meter
from shortlaw.search.guided.models import Parameter, has_atoms, inner_law, parameters
from shortlaw.search.guided.spelling import with_names
from shortlaw.search.nominal import inlined
from shortlaw.search.problem import Problem
from shortlaw.search.structures import all_canonical
from shortlaw.search.summary.estimates import Estimate, argument_name, at_maximum, rounded_values

_MOST_PARAMETERS = 60
_MOST_EVALUATIONS = 3e5
"""Rows times parameters squared. Beyond it, the curvature comes from a sample of the rows."""
_WORK = 0.5e6
_LONGEST_TEXT = 30
# By operator: what its left operand does, and its right.
_ROLES_IN_A_MAP = {"*": ("factor", "factor"), "/": ("numerator", "divisor"), "^": ("power", "power")}
_ROLES_IN_A_FORMULA = {
    "+": ("constant beside", "constant beside"),
    "-": ("constant beside", "constant beside"),
    "*": ("factor of", "factor of"),
    "/": ("numerator over", "divisor of"),
    "^": ("base of", "exponent of"),
}


def lifted(program: Term) -> Term | None:
    """With a parameter for each real constant. Tests, lags, whole exponents, steps and atoms stay."""
    if not runs_by_row(program):
        return None
    model = inlined(parametrised(_freed(program)))
    return model if len(parameters(model)) <= _MOST_PARAMETERS else None


def _freed(term: Term, argument: Argument | None = None) -> Term:
    primitive = term.primitive
    if argument is not None and (value := value_of(term)) is not None:
        return loose(value) if argument.low < value < argument.high and not argument.whole else term
    if primitive in (PAST, EXACTLY, DIGIT) or primitive.name in ("modulo", "floor"):
        return term
    args = list(term.args)
    for place, own in enumerate(primitive.arguments_for(len(args))):
        is_fixed = (
            primitive in (ROUND, CLIP, TRUNCATE)
            or (primitive.spelling in IF and place < 2)
            or (primitive.spelling == "^" and place == 1 and (value_of(args[1]) or 0.5) % 1 == 0)
            or (primitive.name in ("shift", "stretch") and has_atoms(inner_law(term)) and not varies(args[0]))
            or (primitive.name in ("add", "subtract") and value_of(args[place]) == 1)
        )
        if args[place].type is Type.LAW or not is_fixed:
            args[place] = _freed(args[place], own)
    return term._replace(args=tuple(args))


def refit_varying(model: Term, problem: Problem) -> tuple[Term, tuple[Estimate, ...]] | None:
    """The model at maximum likelihood, and its estimates. None if floats cannot follow it."""
    size = len(problem.sheet) * len(parameters(model)) ** 2
    likelihood = RowLikelihood(model, problem, Meter(), is_whole=size < _MOST_EVALUATIONS)
    if not len(likelihood.start) or likelihood.at(likelihood.start).bits == np.inf:
        return None
    likelihood = likelihood.calibrated(likelihood.start)
    best, free = likelihood.at(likelihood.start), likelihood.places(*SLOPED)
    for _ in range(1 if likelihood.is_whole else 3):
        if not likelihood.is_whole:
            likelihood.match(RowLikelihood(likelihood.model, problem, Meter()), best.values, free)
        best = likelihood.climb(best.values, free, 30, tolerance=1e-3)
    likelihood.meter.stop = likelihood.meter.work + _WORK
    found = at_maximum(likelihood, best)
    # No slope leads to a wall or across a jump. On a sample, a scan would shut out some of the other rows.
    if found and likelihood.is_whole and (stuck := [place for place in free if place not in found.regular]):
        best = found.best
        for place in stuck:
            best = scan(likelihood, best, place, 0.02, tolerance=1e-3)
        found = at_maximum(likelihood, best)
    if found is None:
        return None
    numbers = rounded_values(likelihood, found.values, digits=6, loss=1e-4)
    names = [column.name for column in problem.data.inputs]
    rough = {parameter: Fraction(f"{float(number):.3g}") for parameter, number in numbers.items()}

    def text(part: Term) -> str:
        shown = source(with_literals(part, rough), names)
        return shown if len(shown) <= _LONGEST_TEXT else shown[: _LONGEST_TEXT - 3] + "..."

    labels = dict(reversed(list(_labels(likelihood.model, text))))  # The first use names a parameter.
    estimates = tuple(
        Estimate(labels[parameter], float(numbers[parameter]), float(error) or None)
        for parameter, error in zip(likelihood.parameters, found.errors, strict=True)
    )
    return with_names(all_canonical(with_literals(likelihood.model, numbers)), False), estimates


def _labels(term: Term, text: Callable[[Term], str], where: str = "") -> Iterator[tuple[Parameter, str]]:
    """A name for each parameter, from the part of the formula that it acts on and the tests above it."""
    spelling, args = term.primitive.spelling, term.args
    for place, arg in enumerate(args):
        side = where
        if spelling in IF and place > 1:
            side += f" {'if' if place == 2 else 'unless'} {text(args[0])} {spelling} {text(args[1])}"
        if arg.primitive is HOLE:
            yield arg.value, _role(term, place, text) + side
        else:
            yield from _labels(arg, text, side)


def _role(term: Term, place: int, text: Callable[[Term], str]) -> str:
    spelling = term.primitive.spelling
    if spelling in IF:
        return "threshold" if spelling == "<" and place < 2 else "value"
    if term.type is Type.LAW and spelling[0].isalpha():
        return f"{spelling} {argument_name(term, place)}"
    if term.type is Type.LAW:
        return _ROLES_IN_A_MAP.get(spelling, ("shift", "shift"))[place]
    if spelling in _ROLES_IN_A_FORMULA and len(term.args) == 2:
        return f"{_ROLES_IN_A_FORMULA[spelling][place]} {text(term.args[1 - place])}"
    return "value"
