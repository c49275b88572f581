"""The `fitted` view of a program whose law changes from row to row."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from shortlaw.language.needs import varies
from shortlaw.language.primitives import CLIP, DIGIT, EXACTLY, HOLE, PAST, ROUND, TRUNCATE
from shortlaw.language.printer import source
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Term
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.search.formulas.likelihood import RowLikelihood, parametrised
from shortlaw.search.formulas.patterns import inlined
from shortlaw.search.formulas.spelling import loose
from shortlaw.search.guided.fit import SLOPED
from shortlaw.search.guided.lifting import value_of, with_literals
from shortlaw.search.guided.likelihood import Meter
from shortlaw.search.guided.models import Parameter, has_atoms, inner_law, parameters
from shortlaw.search.guided.spelling import with_names
from shortlaw.search.problem import Problem
from shortlaw.search.structures import all_canonical
from shortlaw.search.summary.estimates import Estimate, at_maximum, rounded_values

_MOST_PARAMETERS = 60
_MOST_EVALUATIONS, _WORK = 3e5, 0.5e6
"""Rows times parameters squared. Beyond it, the curvature comes from a sample of the rows."""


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
            or (primitive.spelling in ("<", "==") and place < 2)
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
    if found is None:
        return None
    numbers = rounded_values(likelihood, found.values, digits=6, loss=1e-4)
    names = [column.name for column in problem.data.inputs]
    labels = dict(reversed(list(_labels(likelihood.model, "", numbers, names))))
    estimates = tuple(
        Estimate(labels[parameter], float(numbers[parameter]), float(error) or None)
        for parameter, error in zip(likelihood.parameters, found.errors, strict=True)
    )
    return with_names(all_canonical(with_literals(likelihood.model, numbers)), False), estimates


def _labels(
    term: Term, where: str, numbers: dict[Parameter, Fraction], inputs: Sequence[str]
) -> Iterator[tuple[Parameter, str]]:
    """A name for each parameter, from the part of the formula that it acts on."""

    def text(part: Term) -> str:
        shown = source(
            with_literals(part, {p: Fraction(f"{float(x):.3g}") for p, x in numbers.items()}), inputs
        )
        return shown if len(shown) <= 30 else shown[:27] + "..."

    primitive, args = term.primitive, term.args
    for place, (argument, arg) in enumerate(zip(primitive.arguments_for(len(args)), args, strict=True)):
        is_law_argument = term.type is Type.LAW and primitive.spelling[0].isalpha()
        own = (
            f"{primitive.spelling} {argument.name}{place if primitive.repeats else ''}"
            if is_law_argument
            else ""
        )
        side = where
        if primitive.spelling in ("<", "==") and place > 1:
            side += (
                f" {'if' if place == 2 else 'unless'} {text(args[0])} {primitive.spelling} {text(args[1])}"
            )
        if arg.primitive is not HOLE:
            yield from _labels(arg, side, numbers, inputs)
            continue
        if not own and term.type is Type.LAW and primitive.spelling not in ("<", "=="):
            own = {"*": "factor", "/": "divisor" if place else "numerator", "^": "power"}.get(
                primitive.spelling, "shift"
            )
        elif not own and primitive.spelling in ("*", "/", "^"):
            role = {
                "*": ("factor of",) * 2,
                "/": ("numerator over", "divisor of"),
                "^": ("base of", "exponent of"),
            }
            own = f"{role[primitive.spelling][place]} {text(args[1 - place])}"
        elif not own and primitive.spelling in ("+", "-") and len(args) == 2:
            own = f"constant beside {text(args[1 - place])}"
        yield arg.value, (own or ("threshold" if place < 2 and primitive.spelling == "<" else "value")) + side
