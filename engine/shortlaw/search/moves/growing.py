"""The move that grows a formula in any real argument of any law; and the first regressions of a search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from random import Random

import numpy as np

from shortlaw.fit.least_squares.regression import Unsupported
from shortlaw.fit.lifting import Lifter, into_frame, is_liftable
from shortlaw.fit.models import Start, layers, node, parameters, parts, substitute
from shortlaw.fit.responses import Response, response
from shortlaw.fit.rows import RowSample
from shortlaw.fit.samples import Sample
from shortlaw.fit.views import FINE_ROWS, ROUGH_ROWS
from shortlaw.language.needs import varies
from shortlaw.language.primitives import EXACTLY, MIX, STRETCH, SUBTRACT, input_at, literal, lookup
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.search.fits import Fit, key_of
from shortlaw.search.moves.arguments import formula_at, real_arguments, with_formula
from shortlaw.search.moves.deterministic import drop_noise
from shortlaw.search.moves.formulas.candidates import first_forms, next_forms, reduced_forms
from shortlaw.search.moves.formulas.forms import (
    ONE,
    Free,
    Sum,
    call,
    constant,
    freed,
    logistic,
    tidy,
    variables,
)
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.spelling import form_of, spelled
from shortlaw.search.moves.formulas.targets import Design, Target
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem

_MOST_PROPOSED, _MOST_ADOPTED = 6, 30
_SHRINKAGES = 0.8, 0.5, 0.2, 0.05
_LARGEST_FLOAT = 1e100

Link = Callable[[Sum], Sum]


def has_formulas(problem: Problem) -> bool:
    if not problem.data.has_context or len(problem.data.cells) < 2 or len(problem.row_arrays) < 3:
        return False
    return bool(abs(problem.row_arrays.inputs).max(initial=0) < _LARGEST_FLOAT)


def _arguments(fit: Fit, problem: Problem) -> Iterator[tuple[Place, Term]]:
    """With each argument's part in its law as the topic."""
    for layer, own in enumerate(layers(fit.model) if has_formulas(problem) else ()):
        for number, (law, place) in enumerate(real_arguments(own)):
            role = law.primitive.arguments_for(len(law.args))[place].role
            topic = role.name if role in (Role.LOCATION, Role.SCALE) else f"{law.primitive.name} {place}"
            yield Place(layer, (number,), topic), law.args[place]


def constant_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    return (place for place, arg in _arguments(fit, problem) if not varies(arg))


def varying_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    return (place for place, arg in _arguments(fit, problem) if varies(arg))


def formula_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """To grow another formula is no repeat."""
    for place, arg in _arguments(fit, problem):
        if varies(arg):
            yield place._replace(topic=f"{place.topic} {key_of(EXACTLY(arg))}")


def rough_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """Strong effects show on few rows, where far more formulas can be tried."""
    if len(problem.row_arrays) > 4 * ROUGH_ROWS and fit.model in parts(fit.model):
        yield from formula_places(fit, problem)


def vary(site: Site, number: int) -> Iterator[Term]:
    """A new formula, in place of a constant or of an old one."""
    law, place = real_arguments(site.layer)[number]
    yield from _proposals(site, site.model, law, place, site.view.rows())
    if law.primitive is MIX:  # The other side's weight may have the shorter formula.
        weight = law.args[0]
        other = node(
            MIX, SUBTRACT(literal(1), weight) if varies(weight) else 1 - weight.value.value, *law.args[:0:-1]
        )
        yield from _proposals(site, substitute(site.model, law, other), other, 0, site.view.rows())


def grow(site: Site, number: int, size: int = FINE_ROWS) -> Iterator[Term]:
    return _proposals(
        site, site.model, *real_arguments(site.layer)[number], site.view.rows(size), is_new=False
    )


def first_regressions(problem: Problem) -> Iterator[tuple[str, int]]:
    """The kinds of noise to start from, each with a number of rows."""
    if not has_formulas(problem):
        return
    data, size = problem.data, ROUGH_ROWS if len(problem.row_arrays) > 2 * ROUGH_ROWS else FINE_ROWS
    yield "added", size
    if data.cells[0] > 0 or data.cells[-1] < 0:
        yield "factor", size
    if data.resolution == 1 and data.cells[0] >= 0 and data.inputs:
        yield "trials", FINE_ROWS
    if size < FINE_ROWS:
        yield "added", FINE_ROWS


def regress(site: Site, noise: str, size: int) -> Iterator[Term]:
    """Formulas for the observations themselves, which need no fixed law to start from."""
    rows = site.view.rows(size)
    if noise == "trials":
        for place in range(len(site.problem.data.inputs)):
            trials = rows.input(place)
            if ((trials >= rows.x) & (trials % 1 == 0)).all() and trials.sum() < 30 * rows.x.sum():
                law = node(lookup("binomial"), input_at(place), rows.x.sum() / trials.sum())
                yield from (law, *_proposals(site, law, law, 1, rows))
                return
        return
    if noise == "added":  # This comes first, and pays for the library that all later steps use.
        site.meter.work += Library.of(Design.of(site.problem, rows)).work
    law = STRETCH(literal(1), _bell(site.sample)) if noise == "factor" else _bell(site.sample)
    yield from _proposals(site, law, law, 0, rows, is_first=True)


def separate(site: Site) -> Iterator[Term]:
    """A regression in which some inputs are plain factors, or come in as differences."""
    rows, law = site.view.rows(2 * ROUGH_ROWS), _bell(site.sample)
    if wanted := response(law, law, 0, rows, site.meter, is_direct=True):
        design = Design.of(site.problem, rows)
        forms = reduced_forms(Target(wanted, design, site.meter))
        yield from (with_formula(law, 0, tidy(form), design) for form in forms)


def _bell(sample: Sample) -> Term:
    return node(lookup("normal"), Start(sample.mean, unit=sample.sd), sample.sd)


def adopt(site: Site, program: Term) -> Iterator[Term]:
    """A leader that no fit gave, as a model."""
    local = into_frame(program, site.view)
    if local and is_liftable(program):
        model = Lifter(site.view, frees_constants=True, rng=Random(0)).model(local)
        if 0 < len(parameters(model)) <= _MOST_ADOPTED:
            yield model


def _proposals(
    site: Site,
    model: Term,
    law: Term,
    place: int,
    rows: RowSample,
    is_new: bool = True,
    is_first: bool = False,
) -> Iterator[Term]:
    design, old = Design.of(site.problem, rows), law.args[place]
    if not (wanted := response(model, law, place, rows, site.meter, is_direct=is_first)):
        return
    argument = law.primitive.arguments_for(len(law.args))[place]
    try:
        form = ONE if is_new else formula_at(law, place, design)
    except Unsupported:
        return
    links: list[tuple[Response, Link]] = (
        [] if is_new and not is_first and _is_plain(wanted, rows) else [(wanted, tidy)]
    )
    if argument.low == 0 and is_new and not is_first:
        is_chance = argument.high == 1
        links.append((wanted.linked(is_chance), logistic if is_chance else partial(call, "exp")))
    for aim, link in links:
        target = Target(aim, design, site.meter)
        if is_new:
            found = first_forms(
                target, _other_forms(model, old, design), is_first, is_linear=link is not tidy
            )
        else:
            found = next_forms(form, target)
        for rank, one in enumerate(found[: _MOST_PROPOSED // len(links)]):
            if new := _within_range(one.form, link, target, argument):
                changed = with_formula(law, place, new, design)
                grown_model = substitute(model, law, changed)
                # A formula that stands in several laws changes in all.
                yield (
                    substitute(grown_model, old, changed.args[place])
                    if varies(old) and changed.primitive is law.primitive
                    else grown_model
                )
                if not rank and model == law and _hits_every_cell(new, target):
                    drop_noise(site, spelled(new, design))


def _is_plain(wanted: Response, rows: RowSample) -> bool:
    """Whether it is the observations themselves, as the first regressions had them."""
    is_even = np.ptp(wanted.precisions) == 0 or (wanted.is_relative and rows.x.min() > 0)
    is_whole = wanted.counts.sum() > 0.99 * rows.n
    return bool(is_even and is_whole and np.corrcoef(wanted.wanted, rows.x)[0, 1] > 0.999)


def _other_forms(model: Term, own: Term, design: Design) -> list[Sum]:
    """What moves one argument may well move another."""
    found: list[Sum] = []
    for law, place in (pair for layer in layers(model) for pair in real_arguments(layer)):
        with suppress(Unsupported):
            form = form_of(law.args[place], design)
            found += (
                [freed(form), freed(form) + constant(Free(0.0))]
                if variables(form) and law.args[place] != own
                else []
            )
    return found


def _within_range(form: Sum, link: Link, target: Target, argument: Argument) -> Sum:
    """A line may overshoot the range of a weight or a scale. Then it is fitted to a smaller change."""
    aim, is_used = target.response, target.rows.chosen >= target.design.table(form).lag
    for share in (*_SHRINKAGES, 0.0):
        values = target.design.values(linked := tidy(link(form)))[is_used]
        if ((values >= argument.low) & (values <= argument.high)).all():
            return linked
        smaller = aim._replace(wanted=aim.values + share * (aim.wanted - aim.values))
        form = next((one.form for one in Target(smaller, target.design, target.meter).fitted([form])), form)
    return ()


def _hits_every_cell(form: Sum, target: Target) -> bool:
    rows = target.rows
    errors = (target.design.values(form) - rows.x)[rows.chosen >= target.design.table(form).lag]
    return bool(np.abs(errors).max() < 0.7 * rows.width)
