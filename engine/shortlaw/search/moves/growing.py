"""The move that grows a formula in any real argument of any law; and the first regressions of a search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from random import Random

import numpy as np

from shortlaw.fit.least_squares.regression import Unsupported
from shortlaw.fit.lifting import Lifter, into_frame, is_liftable
from shortlaw.fit.models import layers, node, parameters, parts, substitute
from shortlaw.fit.responses import Response, response
from shortlaw.fit.rows import RowSample
from shortlaw.fit.trials import WITHIN_BITS
from shortlaw.fit.views import FINE_ROWS, ROUGH_ROWS
from shortlaw.language.needs import remembers, varies
from shortlaw.language.primitives import CATEGORICAL, EXACTLY, MIX, STRETCH, SUBTRACT, literal
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.search.fits import Fit, key_of
from shortlaw.search.moves.arguments import formula_at, real_arguments, with_formula
from shortlaw.search.moves.deterministic import drop_noise
from shortlaw.search.moves.formulas.candidates import first_forms, next_forms, reduced_forms, simple_forms
from shortlaw.search.moves.formulas.forms import (
    Free,
    Sum,
    call,
    constant,
    freed,
    logistic,
    tidy,
)
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.spelling import form_of, spelled
from shortlaw.search.moves.formulas.targets import Candidate, Design, Target
from shortlaw.search.moves.seeds import normal_at
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem

_MOST_PROPOSED = 6
"""So many formulas for one argument get a true fit."""
_MOST_BORROWED = 3
"""So many leading fits lend their formulas to `vary`."""
_MOST_ADOPTED = 30
"""A program with more constants is not made a model."""
_SHRINKAGES = 0.8, 0.5, 0.2, 0.05
"""The shares of the wanted change that are tried in turn, until a formula stays within its range."""
_LARGEST_FLOAT = 1e100
"""An input of this size rules formulas out, since its powers would overflow."""

Link = Callable[[Sum], Sum]
Finder = Callable[[Target, bool], list[Candidate]]
"""It is told whether the response is for the formula inside `exp` or the logistic curve."""


def has_formulas(problem: Problem) -> bool:
    if not problem.data.has_context or len(problem.data.cells) < 2 or len(problem.row_arrays) < 3:
        return False
    return not problem.noted("vast inputs", lambda: (abs(problem.row_arrays.inputs) >= _LARGEST_FLOAT).any())


def _arguments(fit: Fit, problem: Problem) -> Iterator[tuple[Place, Term]]:
    """With each argument's part in its law as the topic."""
    if not has_formulas(problem):
        return
    for layer, own in enumerate(layers(fit.model)):
        for number, (law, place) in enumerate(real_arguments(own)):
            if law.primitive is CATEGORICAL and remembers(fit.model) and not problem.data.inputs:
                continue  # A formula in `t` for one weight of one state is slow to fit, and seldom pays.
            role = law.primitive.arguments_for(len(law.args))[place].role
            topic = role.name if role in (Role.LOCATION, Role.SCALE) else f"{law.primitive.name} {place}"
            yield Place(layer, (number,), topic), law.args[place]


def constant_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """A formula may suit one family and not another."""
    for place, arg in _arguments(fit, problem):
        if not varies(arg):
            yield place._replace(topic=f"{place.topic} {layers(fit.model)[place.layer or 0].primitive.name}")


def varying_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    return (place for place, arg in _arguments(fit, problem) if varies(arg))


def formula_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """To grow another formula is no repeat."""
    for place, arg in _arguments(fit, problem):
        if varies(arg):
            yield place._replace(topic=f"{place.topic} {key_of(EXACTLY(arg))}")


def rough_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """Strong effects show on few rows, where far more formulas can be tried."""
    if fit.varies and len(problem.row_arrays) > 4 * ROUGH_ROWS and fit.model in parts(fit.model):
        yield from formula_places(fit, problem)


def vary(site: Site, number: int) -> Iterator[Term]:
    """A first, simple formula in place of a constant. The formulas of the leaders are tried too."""
    law, place = real_arguments(site.layer)[number]
    models = [site.model, *islice((fit.model for fit in site.donors if fit.varies), _MOST_BORROWED)]
    starts = _forms_in(models, law.args[place], Design.of(site.problem, site.view.rows()))
    return _on_both_sides(site, law, place, lambda target, is_linked: simple_forms(target, starts))


def vary_anew(site: Site, number: int) -> Iterator[Term]:
    """A formula from nothing, now that a first one has shown the weights of the rows."""
    law, place = real_arguments(site.layer)[number]
    starts = _forms_in([site.model], law.args[place], Design.of(site.problem, site.view.rows()))

    def find(target: Target, is_linked: bool) -> list[Candidate]:
        if _is_plain(target.response, target.rows):
            return []
        return first_forms(target, starts, is_linear=is_linked)

    return _on_both_sides(site, law, place, find)


def borrow(site: Site, number: int) -> Iterator[Term]:
    """The formulas of other good fits. Under a law with sharp ends, least squares cannot rank them."""
    law, place = real_arguments(site.layer)[number]
    design = Design.of(site.problem, site.view.rows())
    forms = _forms_in([fit.model for fit in site.donors], law.args[place], design)

    def find(target: Target, is_linked: bool) -> list[Candidate]:
        if _is_plain(target.response, target.rows) and law.primitive.name == "normal":
            return []
        found = target.fitted(forms)
        return [one for one in found if one.total < found[0].total + WITHIN_BITS]

    return _proposals(site, site.model, law, place, find)


def _on_both_sides(site: Site, law: Term, place: int, find: Finder) -> Iterator[Term]:
    """In a mixture, the other side's weight may have the shorter formula."""
    yield from _proposals(site, site.model, law, place, find, with_link=True)
    if law.primitive is MIX:
        weight = law.args[0]
        rest = SUBTRACT(literal(1), weight) if varies(weight) else 1 - weight.value.value
        other = node(MIX, rest, law.args[2], law.args[1])
        yield from _proposals(site, substitute(site.model, law, other), other, 0, find)


def grow(site: Site, number: int, size: int = FINE_ROWS) -> Iterator[Term]:
    """One step on from a formula: a term or a factor more, or less."""
    law, place = real_arguments(site.layer)[number]

    def find(target: Target, is_linked: bool) -> list[Candidate]:
        try:
            return next_forms(formula_at(law, place, target.design), target)
        except Unsupported:
            return []

    return _proposals(site, site.model, law, place, find, size)


def first_regressions(problem: Problem) -> Iterator[tuple[str, int]]:
    """The kinds of noise to start from, each with a number of rows."""
    if not has_formulas(problem):
        return
    data, size = problem.data, ROUGH_ROWS if len(problem.row_arrays) > 2 * ROUGH_ROWS else FINE_ROWS
    yield "added", size
    if data.cells[0] > 0 or data.cells[-1] < 0:
        yield "factor", size
    if size < FINE_ROWS:
        yield "added", FINE_ROWS


def regress(site: Site, noise: str, size: int) -> Iterator[Term]:
    """Formulas for the observations themselves, which need no fixed law to start from."""
    rows = site.view.rows(size)

    def find(target: Target, is_linked: bool) -> list[Candidate]:
        return first_forms(target, [], is_first=True, is_linear=is_linked)

    if noise == "added":  # This comes first, and pays for the library that all later steps use.
        site.meter.work += Library.of(Design.of(site.problem, rows)).work
    bell = normal_at(site.sample.mean, site.sample.sd)
    law = STRETCH(literal(1), bell) if noise == "factor" else bell
    yield from _proposals(site, law, law, 0, find, size, is_direct=True)


def separate(site: Site) -> Iterator[Term]:
    """A regression in which some inputs are plain factors, or come in as differences."""
    rows, law = site.view.rows(2 * ROUGH_ROWS), normal_at(site.sample.mean, site.sample.sd)
    if wanted := response(law, law, 0, rows, site.meter, is_direct=True):
        design = Design.of(site.problem, rows)
        forms = reduced_forms(Target(wanted, design, site.meter))
        yield from (with_formula(law, 0, tidy(form), design) for form in forms)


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
    find: Finder,
    size: int = FINE_ROWS,
    with_link: bool = False,
    is_direct: bool = False,
) -> Iterator[Term]:
    """The model with each form that `find` gives for the working response of one argument."""
    rows, old = site.view.rows(size), law.args[place]
    design, argument = Design.of(site.problem, rows), law.primitive.arguments_for(len(law.args))[place]
    if not (wanted := response(model, law, place, rows, site.meter, is_direct)):
        return
    links: list[tuple[Response, Link]] = [(wanted, tidy)]
    if with_link and argument.low == 0:
        is_chance = argument.high == 1
        links.append((wanted.linked(is_chance), logistic if is_chance else partial(call, "exp")))
    for aim, link in links:
        target = Target(aim, design, site.meter)
        for rank, one in enumerate(find(target, link is not tidy)[: _MOST_PROPOSED // len(links)]):
            if not (form := _within_range(one.form, link, target, argument)):
                continue
            changed = with_formula(law, place, form, design)
            new = substitute(model, law, changed)
            if varies(old) and changed.primitive is law.primitive:
                new = substitute(new, old, changed.args[place])  # It changes in all laws that share it.
            yield new
            if not rank and model == law and _hits_every_cell(form, target):
                drop_noise(site, spelled(form, design))


def _is_plain(wanted: Response, rows: RowSample) -> bool:
    """Whether it is the observations themselves, as the first regressions had them."""
    is_even = np.ptp(wanted.precisions) == 0 or (wanted.is_relative and rows.x.min() > 0)
    is_whole = wanted.counts.sum() > 0.99 * rows.n
    return bool(is_even and is_whole and np.corrcoef(wanted.wanted, rows.x)[0, 1] > 0.999)


def _forms_in(models: list[Term], own: Term, design: Design) -> list[Sum]:
    """What moves one argument may well move another."""
    found: list[Sum] = []
    for law, place in (pair for model in models for layer in layers(model) for pair in real_arguments(layer)):
        with suppress(Unsupported):
            if varies(law.args[place]) and law.args[place] != own:
                form = freed(form_of(law.args[place], design))
                found += [form, form + constant(Free(0.0))]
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
    """Or nearly: it may miss a cell by a fifth of its width."""
    rows = target.rows
    errors = (target.design.values(form) - rows.x)[rows.chosen >= target.design.table(form).lag]
    return bool(np.abs(errors).max() < 0.7 * rows.width)
