"""Moves that keep a formula, and change the law around it."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, permutations

import numpy as np
from numpy.typing import NDArray

from shortlaw.fit.bins import BinnedData
from shortlaw.fit.formulas import values_of
from shortlaw.fit.least_squares.regression import Unsupported
from shortlaw.fit.models import (
    EXP,
    Start,
    has_atoms,
    hole,
    is_relative,
    is_wrapper,
    layers,
    lone_argument,
    node,
    parameters,
    parts,
    substitute,
    with_arg,
    with_values,
)
from shortlaw.fit.objective import BITS_A_NAT, Objective
from shortlaw.fit.responses import Response
from shortlaw.fit.rows import RowSample
from shortlaw.fit.trials import WITHIN_BITS, best_fits, trials_of
from shortlaw.fit.work import COUNTED_ROWS
from shortlaw.language.families import FAMILIES, Family
from shortlaw.language.needs import varies
from shortlaw.language.primitives import (
    EXACTLY,
    HOLE,
    IF,
    MIX,
    NEGATE,
    SHIFT,
    STRETCH,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit
from shortlaw.search.moves import edits, seeds
from shortlaw.search.moves.arguments import real_arguments, with_formula, without_factor, without_level
from shortlaw.search.moves.formulas.candidates import simple_forms
from shortlaw.search.moves.formulas.forms import (
    ONE,
    Free,
    Sum,
    call,
    constant,
    freed,
    scaled,
    tidy,
    times,
    variables,
)
from shortlaw.search.moves.formulas.residuals import orthonormal
from shortlaw.search.moves.formulas.spelling import form_of, spelled
from shortlaw.search.moves.formulas.targets import Design, Target
from shortlaw.search.moves.growing import has_formulas
from shortlaw.search.moves.seeds import guesses
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem

_RESIDUAL_BINS = 96
"""Residuals are thinned to so many, on which laws are quick to fit."""
_MOST_ATTACHED = 4
"""So many of the best laws for the residuals go back around the formula."""
_LEAST_WEIGHT = 1e-3
"""A layer leaves out the rows of which it explains less than this, beside the row where it explains most."""
_MOST_CROSSED, _EM_STEPS = 3, 12
"""Two lines are fitted along so many of the variables that go most with the errors, each in so many steps."""
_CLOSE = 0.3
"""One formula may stand for another if they differ by less than this share of the other's spread."""
_NORMAL = lookup("normal")


def _rising(law: Term, design: Design) -> tuple[Sum, bool] | None:
    """A formula that the law's draws rise with; and whether they are about that plus noise."""
    primitive, places = law.primitive, [place for place, arg in enumerate(law.args) if varies(arg)]
    if not places:
        return None
    if law.args[places[0]].type is Type.LAW:
        inner = _rising(law.args[places[0]], design)
        if inner is None:
            return None
        if primitive is EXP:
            return tidy(call("exp", inner[0])), False
        is_mirrored = primitive.name in ("mirror", "mirror_at")
        return scaled(inner[0], -1.0) if is_mirrored else inner[0], False
    arguments = primitive.arguments_for(len(law.args))
    places = [place for place in places if law.args[place].type is Type.NUMBER]
    place = next((place for place in places if arguments[place].role is Role.LOCATION), places[-1])
    form, argument = form_of(law.args[place], design), arguments[place]
    if isinstance(primitive, Family) and primitive.drifts[place] == "-":
        inverse = call("", form, -1.0)
        form = tidy(inverse + scaled(ONE, -1.0) if argument.high == 1 else inverse)
    return form, argument.role is Role.LOCATION


def _centre(site: Site) -> Sum:
    """A formula near the middle of the layer's draws, or nothing."""
    design, weights = Design.of(site.problem, site.view.rows()), _weights(site)
    try:
        form, is_added = _rising(site.layer, design) or ((), False)
    except Unsupported:
        return ()
    values, y = np.where(weights > 0, design.values(form), 0.0), design.rows.x
    if not is_added:
        return scaled(form, float(np.sum(weights * y) / np.sum(weights * values))) if form else ()
    level = float(np.average(y - values, weights=weights))
    return form if isinstance(site.layer.primitive, Family) else tidy(form + constant(Free(level)))


def _weights(site: Site) -> Floats:
    """Of each row, the part that the layer explains."""
    objective = Objective(site.model, site.view.rows(), site.meter)
    shares = objective.point(objective.start).shares[objective.holds(site.layer)].sum(axis=0)
    weights = objective.counts * shares
    return np.where(weights >= _LEAST_WEIGHT * weights.max(), weights + 1e-300, 0.0)


def _layer_bits(site: Site, weights: Floats) -> float:
    """What the layer spends on its own part of the rows."""
    log_masses = site.log_masses_of(site.layer, site.view.rows())
    return -float(np.sum((weights * log_masses)[weights > 0])) * BITS_A_NAT


def _varying_parts(fit: Fit) -> Iterator[int]:
    found = layers(fit.model)
    return (found.index(part) for part in parts(fit.model) if varies(part) and part.primitive is not EXACTLY)


def noise_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    return (
        Place(layer, (is_factor,), str(is_factor))
        for layer in _varying_parts(fit)
        for is_factor in (False, True)
    )


def recast_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    return map(Place, _varying_parts(fit))


def swap_noise(site: Site, is_factor: bool) -> Iterator[Term]:
    """Another law for what the formula leaves over, as a difference or as a ratio."""

    def laws(residuals: Site) -> Iterator[Term]:
        return chain(seeds.plain_seeds(residuals.sample), seeds.mapped_seeds(residuals.sample, []))

    return _on_residuals(site, is_factor, laws)


def split_noise(site: Site, is_factor: bool) -> Iterator[Term]:
    """A mixture for what the formula leaves over."""
    if is_factor == (site.layer.primitive is STRETCH):
        yield from _on_residuals(site, is_factor, lambda one: chain(edits.split(one), edits.add(one)))


def _residuals(site: Site, form: Sum, is_factor: bool) -> BinnedData | None:
    """A ratio's cells have one width, at which the bits of a law are about those that it has on the rows."""
    rows, weights = site.view.rows(), _weights(site)
    used = weights > 0
    values = Design.of(site.problem, rows).values(form)[used]
    y, is_tail, counts = rows.x[used], rows.is_tail[used], weights[used]
    x = y / values if is_factor else y - values
    if len(x) < 4 or not np.isfinite(x).all() or (is_factor and (is_tail & (values < 0)).any()):
        return None
    size = np.exp(np.average(np.log(np.abs(values)), weights=counts * ~is_tail + 1e-300)) if is_factor else 1
    order = np.argsort(x, kind="stable")
    bins = BinnedData(x[order], counts[order], rows.width / size, None, is_tail[order])
    return bins.thinned(_RESIDUAL_BINS, [])


def _on_residuals(site: Site, is_factor: bool, move: Callable[[Site], Iterator[Term]]) -> Iterator[Term]:
    """The residuals are a column like any other, and fixed laws are far quicker to fit."""
    centre, rows = _centre(site), site.view.rows()
    form = (without_factor if is_factor else without_level)(centre)[0]
    bins = _residuals(site, form, is_factor) if variables(form) else None
    if bins is None or (bell := next(guesses(["normal"], bins.sample), None)) is None:
        return
    view = replace(site.view, whole=bins, rough=bins, fine=bins, grids=[])
    laws = [
        law
        for law in move(Site(site.scorer, view, bell))
        if not has_atoms(law) and not any(map(is_relative, law.walk()))
    ]
    plain, *trials = trials_of([bell, *laws], view.data_for, site.scorer.penalty, site.meter)
    # A new law must come near the layer's own, which is priced as a bell.
    bar = _layer_bits(site, _weights(site)) + plain.price + WITHIN_BITS * rows.stands_for
    trials = best_fits(trials, bar - WITHIN_BITS)
    for trial in trials[:_MOST_ATTACHED]:
        if trial.total() < min(trials[0].total() + WITHIN_BITS / 2, bar):
            design = Design.of(site.problem, rows)
            yield from site.with_layer(_attached(trial.model, form, is_factor, form == centre, design))


def _attached(law: Term, form: Sum, is_factor: bool, is_bare: bool, design: Design) -> Iterator[Term]:
    """The law of the formula plus the noise, or times it. A bare formula may need no constant beside it."""
    roles = [argument.role for argument in law.primitive.arguments]
    role = Role.SCALE if is_factor else Role.LOCATION
    can_absorb = roles.count(role) == 1 and not (is_factor and Role.LOCATION in roles)
    if not (can_absorb and (own := law.args[roles.index(role)]).primitive is HOLE):
        yield (STRETCH if is_factor else SHIFT)(spelled(form, design), law)
        return
    size = own.value.value
    whole = tidy(times(form, weight=Free(size)) if is_factor else form + constant(Free(size)))
    for one in [whole, form] if is_bare and not is_factor else [whole]:
        yield with_arg(law, roles.index(role), spelled(one, design))


def recast(site: Site) -> Iterator[Term]:
    """Other families, with the formula in an argument that their declarations say moves the draws."""
    design, sample = Design.of(site.problem, site.view.rows()), site.sample_of(site.layer)
    yield from _other_bells(site, design)
    centre, weights = _centre(site), _weights(site)
    if not variables(centre):
        return
    values, y = design.values(centre)[weights > 0], design.rows.x[weights > 0]
    spread = math.sqrt(np.average((y - values) ** 2, weights=weights[weights > 0]))
    # Residuals mislead where a wrapper or censoring has cut them, so the bells are then tried on the rows.
    is_cut = site.problem.data.censored or any(map(is_wrapper, site.layers))
    for law in guesses((one.name for one in FAMILIES if sample.is_whole or not one.discrete), sample):
        if (places := _located(law)) and is_cut:
            law = with_arg(law, places[1], hole(law.primitive.arguments[places[1]], Start(spread)))
            forms = dict.fromkeys(map(tidy, (centre, freed(centre) + constant(Free(0.0)))))
            yield from site.with_layer(with_arg(law, places[0], spelled(form, design)) for form in forms)
        elif not places and values.min() > 0:
            yield from site.with_layer(_moved_by(law, scaled(centre, 1 / float(values.mean())), design))


def _located(law: Term) -> tuple[int, int] | None:
    """The places of a family's location and scale."""
    location, scale = (lone_argument(law, role) for role in (Role.LOCATION, Role.SCALE))
    return None if location is None or scale is None else (location, scale)


def _other_bells(site: Site, design: Design) -> Iterator[Term]:
    """With the same location and scale, where residuals hide the shape: under a map, or if it varies."""
    for old in site.layer.walk():
        if (places := _located(old)) and varies(old) and (old != site.layer or varies(old.args[places[1]])):
            location, scale = (old.args[place] for place in places)
            if varies(scale):
                with suppress(Unsupported):
                    scale = spelled(tidy(times(form_of(scale, design), weight=Free(1.0))), design)
            for law in guesses((one.name for one in FAMILIES if one is not old.primitive), site.sample):
                if own := _located(law):
                    new = with_arg(with_arg(law, own[0], location), own[1], scale)
                    yield substitute(site.model, old, new)


def _moved_by(law: Term, unit: Sum, design: Design) -> Iterator[Term]:
    """`unit` is positive, and about 1 on average. A scale is left to `swap_noise`."""
    family = law.primitive
    assert isinstance(family, Family)
    for place, (argument, drift) in enumerate(zip(family.arguments, family.drifts, strict=True)):
        if drift == "?" or argument.whole or argument.role is Role.SCALE:
            continue
        usual, is_chance = law.args[place].value.value, argument.high == 1
        form = unit if (drift == "+") != is_chance else call("", unit, -1.0)
        if is_chance:
            form = call("", ONE + tidy(times(form, weight=Free(1 / usual - 1))), -1.0)
        else:
            form = times(form, weight=Free(usual))
        yield with_arg(law, place, spelled(tidy(form), design))


def smooth_places(fit: Fit, problem: Problem) -> Iterator[Place]:
    if has_formulas(problem) and not problem.data.censored:
        found = layers(fit.model)
        yield from (Place(found.index(part)) for part in parts(fit.model) if not has_atoms(part))


def split_formula(site: Site) -> Iterator[Term]:
    """Two bells with a formula each, side by side or crossing, in place of one law."""
    rows, weights, centre = site.view.rows(), _weights(site), _centre(site)
    design = Design.of(site.problem, rows)
    if centre:
        middle = np.where(weights > 0, design.values(centre), 0.0)
    else:
        middle = np.full(len(weights), site.sample_of(site.layer).median)
    nats, shares = _best_split(site, design, weights, middle)
    bits = (nats - weights.sum() * math.log(rows.width)) * BITS_A_NAT
    if bits < _layer_bits(site, weights) - WITHIN_BITS * rows.stands_for:
        sides = [_bell_for(site, design, own * weights, centre) for own in (shares, 1 - shares)]
        yield from site.with_layer([node(MIX, float(np.average(shares, weights=weights)), *sides)])


def _best_split(site: Site, design: Design, weights: Floats, middle: Floats) -> tuple[float, Floats]:
    """The best result of `_two_lines`. They start above and below the middle, or crossing it."""
    rows, errors = design.rows, design.rows.x - middle
    sizes = np.abs(errors) * weights
    links = {one: abs(np.corrcoef(design.column(one), sizes)[0, 1]) for one in design.numeric}
    splits = []
    for variable in sorted(links, key=lambda one: -np.nan_to_num(links[one]))[:_MOST_CROSSED]:
        x = design.column(variable)
        columns = orthonormal(np.array([np.ones(len(x)), x, (x - x.mean()) ** 2, middle]))
        splits += [_two_lines(rows, columns, weights, errors * side > 0) for side in (1.0, x - np.median(x))]
        site.meter.work += 2 * _EM_STEPS * (100 + 0.1 * min(len(x), COUNTED_ROWS))
    return min(splits, key=lambda split: split[0], default=(math.inf, weights))


def _bell_for(site: Site, design: Design, weights: Floats, centre: Sum) -> Term:
    """A normal law around a simple formula, for the rows with these weights."""
    rows = design.rows
    mean = float(np.average(rows.x, weights=weights))
    nats = math.log(4 * math.sqrt(np.average((rows.x - mean) ** 2, weights=weights)) / rows.width + 1)
    wanted = Response(mean + 0 * weights, rows.x, 1 + 0 * weights, weights, nats, False)
    found = simple_forms(Target(wanted, design, site.meter), [freed(centre)] if centre else [])
    form = found[0].form if found else constant(Free(mean))
    errors = np.nan_to_num(rows.x - design.values(form))
    spread = math.sqrt(np.average(errors**2, weights=weights)) + rows.width
    return with_formula(node(_NORMAL, 0.0, spread), 0, form, design)


def _two_lines(
    rows: RowSample, columns: Floats, weights: Floats, is_first: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """EM for two linear models: the nats of the density, and the first one's shares."""
    y, shares, least = rows.x, np.array([is_first, ~is_first], float), rows.width**2 / 6
    for _ in range(_EM_STEPS):
        own = shares * weights + 1e-12
        squares = np.einsum("sr,ir,jr->sij", own, columns, columns)
        squares += 1e-15 * own.max() * np.eye(len(columns))
        factors = np.linalg.solve(squares, np.einsum("sr,ir->si", own * y, columns)[..., None])[..., 0]
        errors = (y - np.einsum("si,ir->sr", factors, columns)) ** 2
        sizes = own.sum(axis=1, keepdims=True)
        variances = (own * errors).sum(axis=1, keepdims=True) / sizes + least
        logs = np.log(sizes / sizes.sum()) - (np.log(2 * np.pi * variances) + errors / variances) / 2
        shares = np.exp(logs - (total := np.logaddexp(*logs)))
    return float(np.nan_to_num(-np.sum(total * weights), nan=np.inf)), np.clip(shares[0], 1e-9, 1 - 1e-9)


def restructure(site: Site) -> Iterator[Term]:
    """One formula in two places; or a test moved to the front, so that each side has a law of its own."""
    model, rows = site.model, site.view.rows()
    found = dict.fromkeys(law.args[place] for layer in site.layers for law, place in real_arguments(layer))
    values = {one: values_of(one, rows) for one in found if varies(one)}
    for one, other in permutations(values, 2):
        for term, sign in ((one, 1), (NEGATE(one), -1)):
            is_close = np.std(values[other] - sign * values[one]) < _CLOSE * np.std(values[other])
            if is_close and one not in other.walk():
                yield substitute(model, other, term)
    tests = (term for term in model.walk() if term.primitive.spelling in IF and term.type is Type.NUMBER)
    if test := next(tests, None):
        sides = [_side(model, test, place) for place in (2, 3)]
        yield IF[test.primitive.spelling][Type.LAW](*test.args[:2], *(_untied(side) for side in sides))


def _side(term: Term, test: Term, place: int) -> Term:
    if term.primitive is test.primitive and term.args[:2] == test.args[:2]:
        return _side(term.args[place], test, place)
    return term._replace(args=tuple(_side(arg, test, place) for arg in term.args))


def _untied(model: Term) -> Term:
    return with_values(model, [parameter.value for parameter in parameters(model)])
