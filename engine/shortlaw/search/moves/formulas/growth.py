"""Larger formulas, from where a formula fits badly."""

import math
from collections.abc import Iterator
from itertools import chain, starmap

import numpy as np

from shortlaw.machine.fast.layout import Floats
from shortlaw.search.moves.formulas.forms import (
    FUNCTIONS,
    LARGEST_EXPONENT,
    ONE,
    Base,
    Call,
    Conditional,
    Constant,
    Factor,
    Free,
    Product,
    Rebuild,
    Sum,
    Threshold,
    Variable,
    call,
    constant,
    freed,
    of,
    scaled,
    sums,
    tidy,
    times,
    value,
    variables,
    with_factors,
    with_products,
)
from shortlaw.search.moves.formulas.library import Library
from shortlaw.search.moves.formulas.residuals import Examination, Residuals, Subformula, between, beyond
from shortlaw.search.moves.formulas.targets import Target

_CLEAR_GAIN = 5.0
"""In bits. A product of powers must promise so many before curves of it are tried."""
_LEAST_GAIN = -12.0
"""A first-order gain can fall this far short of the price, and the change still be worth a fit."""
_INNER_SHARE = 0.2
"""A change inside a formula draws only on this share of the library, the shortest part."""
_SMALL = 1e-3
"""A new factor starts this close to 1, and so does not harm the fit."""


def grown(form: Sum, target: Target, most: int) -> list[Sum]:
    """The most promising changes, and all the small ones that no slope can judge."""
    examination = Examination(form, target)
    residuals, sites = examination.residuals, examination.sites
    rated: list[tuple[float, Sum]] = []
    plain: list[Sum] = []
    for depth, ((part, rebuild), site) in enumerate(zip(sums(form), sites, strict=True)):
        share = 1.0 if depth == 0 else _INNER_SHARE
        rated += _added(part, rebuild, site[-1].slopes, residuals, share)
        groups: list[tuple[int, Sum, Subformula]] = [(k, (one,), site[k]) for k, one in enumerate(part)]
        if len(part) > 1:
            groups.append((-1, part, site[-1]))
        for place, own, (values, slopes, _) in groups:

            def put(new: Sum, part: Sum = part, place: int = place, rebuild: Rebuild = rebuild) -> Sum:
                return rebuild(new if place < 0 else with_products(part, place, new))

            if own and (own[0].factors or len(own) > 1 or depth == 0):
                is_whole = depth == 0 and len(own) == len(part)
                rated += _multiplied(own, put, values * slopes, residuals, 1.0 if is_whole else _INNER_SHARE)
            if own and own[0].factors and place >= 0 and len(part) > 1:
                others = examination.without(site[place])
                library = Library.of(target.design)
                for _, rank in others.best_terms(slopes, 1, share)[:2]:
                    weight = others.weight_of(library.values[rank] * slopes)
                    plain.append(put(times(library.form(rank), weight=weight)))
        plain += map(rebuild, _loosened(part, target))
    rated.sort(key=lambda pair: -pair[0])
    # The best by gain crowd at one site, so some room goes to the others in turn.
    first = most // 2 + sum(gain == math.inf for gain, _ in rated)
    best, rest = rated[:first], [pair for pair in rated[first:] if pair[0] > _LEAST_GAIN]
    stride = max(2 * len(rest) // most, 1)
    return [new for _, new in best + rest[::stride]] + plain[:: len(plain) // most + 1]


def _added(
    part: Sum, put: Rebuild, slopes: Floats, residuals: Residuals, share: float
) -> Iterator[tuple[float, Sum]]:
    library = Library.of(residuals.design)
    for gain, rank in residuals.best_terms(slopes, 2 if share == 1 else 1, share):
        new = times(library.form(rank), weight=_nudge(library.values[rank] * slopes))
        yield gain, put(part + new)
        if share == 1 and all(product.factors for product in part):
            yield gain, put(part + new + constant(Free(0.0)))
    if share == 1:
        for gain, g, values in residuals.best_monomial(slopes):
            yield gain, put(part + times(g, weight=_nudge(values * slopes)))
        for gain, g in chain(residuals.best_pair(slopes), residuals.best_input_wave(slopes)):
            yield gain, put(part + times(g, weight=_nudge(slopes)))
    for gain, test in residuals.best_tests(slopes)[:2]:
        level = tuple(product for product in part if not product.factors)[:1]
        others = tuple(product for product in part if product not in level)
        step = constant(Free(value(level[0].weight) if level else 0.0))
        yield gain, put(others + of(Conditional(test, step, step if level else ())))
        yield gain - 1, put(of(Conditional(test, freed(part), freed(part))))
    if residuals.design.problem.data.ordered and share == 1:
        for season in residuals.best_waves(slopes, 2):
            yield math.inf, put(part + times(season, weight=_nudge(slopes)))


def _multiplied(
    own: Sum, put: Rebuild, effect: Floats, residuals: Residuals, share: float
) -> Iterator[tuple[float, Sum]]:
    """`effect` is how the weighted fit moves as `own` grows in proportion."""
    library, scale = Library.of(residuals.design), Free(1.0)
    if np.sum(beyond(effect, residuals.basis) ** 2) > 1e-12 * np.sum(effect**2):
        directions = np.vstack([residuals.basis, effect])
        residuals = Residuals(residuals.target, residuals.z, directions, residuals.lag)
    for gain, rank in residuals.best_terms(effect, 2 if share == 1 else 1, share):
        g, values = library.form(rank), library.values[rank]
        small = times(g, weight=Free(_SMALL / np.abs(values).max()))
        yield gain, put(times(own, call("exp", small), weight=scale))
        yield gain, put(times(own, g, weight=Free(1 / (float(np.median(values)) or 1.0))))
        yield gain - 1, put(times(own, ONE + small, weight=scale))
        yield gain - 1, put(times(own, call("", ONE + small, -1.0), weight=scale))
    if share == 1 and variables(own):
        yield from ((math.inf, put(times(own, curve, weight=scale))) for curve in _curves(residuals, effect))
    for gain, test in residuals.best_tests(effect)[:1]:
        yield gain, put(times(own, of(Conditional(test, constant(scale), constant(scale)))))
    if residuals.design.problem.data.ordered and share == 1:
        for season in residuals.best_waves(effect, 2):
            small = times(season, weight=Free(_SMALL))
            yield math.inf, put(times(own, ONE + small, weight=scale))
            yield math.inf, put(times(own, call("exp", small), weight=scale))


def bent(form: Sum, target: Target) -> Iterator[Sum]:
    """The form, times each function of one product of powers."""
    examination = Examination(form, target)
    values, slopes, _ = examination.sites[0][-1]
    return (times(form, curve, weight=Free(1.0)) for curve in _curves(examination.residuals, values * slopes))


def _curves(residuals: Residuals, effect: Floats) -> Iterator[Sum]:
    """Beside each stands a free power of the product, which at first takes back the curve's own trend."""
    design = residuals.design
    for gain, index in residuals.best_index(effect):
        if not gain > _CLEAR_GAIN:
            continue
        for g in (index, tidy(call("", index, -1.0))):
            logs, weights = np.log(design.values(g)), effect**2 + 1e-300
            middle = float(np.average(logs, weights=weights))
            usual = times(g, weight=Free(math.exp(-np.clip(middle, -LARGEST_EXPONENT, LARGEST_EXPONENT))))
            curves = [
                call("exp", scaled(usual, -1.0)),
                call("", ONE + usual, Free(-1.0)),
                call("log", ONE + usual),
            ]
            curves += [call("", call("exp", usual) + scaled(ONE, -1.0), power) for power in (1.0, -1.0)]
            curves.append(call("", ONE + times(call("", g, Free(1.0)), weight=usual[0].weight), -1.0))
            curves += [call(name, usual) for name in FUNCTIONS if name not in ("exp", "log", "abs")]
            for curve in curves:
                links = weights * (logs - middle)
                trend = float(np.sum(links * np.log(np.abs(design.values(curve)))) / np.sum(links * logs))
                if math.isfinite(trend):
                    yield times(curve, call("", g, Free(-trend)))


def _nudge(effect: Floats) -> Free:
    """A weight too small to harm the fit, but not 0, which would hide the constants behind it."""
    return Free(0.1 / (float(np.sqrt(np.sum(effect**2))) + 1e-300))


def _loosened(part: Sum, target: Target) -> Iterator[Sum]:
    """A fixed constant set free, a constant added, or another function or variable in one place."""
    if all(product.factors for product in part):
        yield freed(part) + constant(Free(0.0))
    if len(part) > 1:
        yield from (times(call("", part, Free(1.0)), weight=Free(1.0)), freed(part))
    for place, (weight, factors) in enumerate(part):
        free = with_products(part, place, (Product(Free(value(weight)), factors),))
        if free != part:
            yield free
        for index, (base, power) in enumerate(factors):
            swaps = [Factor(base, Free(value(power)))] * (not isinstance(power, Free))
            if isinstance(base, Variable):
                swaps += [Factor(Call("", of(base) + constant(Free(0.0))), power)]
                swaps += [Factor(Call(name, of(base))) for name in ("log", "sin", "cos")]
                rate = value(power) / (float(np.abs(target.design.column(base)).mean()) or 1.0)
                swaps += [Factor(Call("exp", of(base, weight=Free(rate))))]
                swaps += [Factor(other, power) for other in target.design.numeric[:4] if other != base]
                swaps += [Factor(Variable("past", base.number + 1), power)] * (base.kind == "past")
            elif isinstance(base, Call):
                others = (name for name in ("", *FUNCTIONS) if name != base.function)
                swaps += [Factor(Call(name, base.inner), power) for name in others]
                swaps += [Factor(base, new) for new in (-value(power), 2 * value(power), value(power) / 2)]
            else:
                swaps += [Factor(base._replace(test=test), power) for test in _moved(base.test, target)]
            yield from (with_factors(free, place, index, swap) for swap in swaps)
            if isinstance(base, Call) and len(factors) > 2:
                yield _free_powers(with_factors(free, place, index))


def _free_powers(form: Sum) -> Sum:
    """Of every variable, at any depth. They may then take up what a dropped factor did."""

    def factor(base: Base, power: Constant) -> Factor:
        if isinstance(base, Call):
            return Factor(Call(base.function, _free_powers(base.inner)), power)
        return Factor(base, Free(value(power)) if isinstance(base, Variable) else power)

    return tuple(Product(weight, tuple(starmap(factor, factors))) for weight, factors in form)


def _moved(test: Threshold, target: Target) -> Iterator[Threshold]:
    """A threshold that was right for an earlier formula may be a few values off for this one."""
    distinct = np.unique(target.design.column(test.variable))
    here = int(distinct.searchsorted(test.threshold))
    for place in (here + step for step in (-8, -3, -1, 1, 3, 8) if test.sign == "<"):
        if 0 < place < len(distinct):
            yield test._replace(threshold=between(*distinct[place - 1 : place + 1]))
