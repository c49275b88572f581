"""Larger formulas, from where a formula fits badly."""

import math
from collections.abc import Iterator
from itertools import starmap

import numpy as np

from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas.forms import (
    ONE,
    Call,
    Choice,
    Factor,
    Free,
    Product,
    Rebuild,
    Sum,
    Test,
    Variable,
    call,
    constant,
    of,
    sums,
    times,
    value,
    wave,
    with_factors,
    with_products,
)
from shortlaw.search.formulas.library import Library
from shortlaw.search.formulas.residuals import Examination, Residuals, between, beyond
from shortlaw.search.formulas.targets import Target
from shortlaw.search.guided.likelihood import Meter

_LEAST_GAIN = -12.0
"""A first-order gain can fall this far short of the price, and the change still be worth a fit."""


def grown(form: Sum, target: Target, meter: Meter, most: int) -> list[Sum]:
    """The most promising changes, and all the small ones that no slope can judge."""
    examination = Examination(form, target, meter)
    residuals, sites = examination.residuals, examination.sites
    rated: list[tuple[float, Sum]] = []
    plain: list[Sum] = []
    for depth, ((part, rebuild), site) in enumerate(zip(sums(form), sites, strict=True)):
        share = 1.0 if depth == 0 else 0.2
        rated += _added(part, rebuild, site[-1].slopes, residuals, share)
        groups = [(place, (product,), site[place]) for place, product in enumerate(part)]
        for place, own, (values, slopes, _) in groups + [(-1, part, site[-1])] * (len(part) > 1):

            def put(new: Sum, part: Sum = part, place: int = place, rebuild: Rebuild = rebuild) -> Sum:
                return rebuild(new if place < 0 else with_products(part, place, new))

            if own and (own[0].factors or len(own) > 1 or depth == 0):
                is_whole = depth == 0 and len(own) == len(part)
                rated += _multiplied(own, put, values * slopes, residuals, 1.0 if is_whole else 0.2)
            if own and own[0].factors and place >= 0 and len(part) > 1:
                others = examination.without(site[place])
                for _, rank in others.best_terms(slopes, 1, share)[:2]:
                    column = Library.of(target.frame).values[rank] * slopes
                    plain.append(
                        put(times(Library.of(target.frame).form(rank), weight=others.weight_of(column)))
                    )
        plain += map(rebuild, _loosened(part, target))
    rated.sort(key=lambda pair: -pair[0])
    # The best by gain crowd at one site, so some room goes to the others in turn.
    best, rest = rated[: most // 2], [pair for pair in rated[most // 2 :] if pair[0] > _LEAST_GAIN]
    stride = max(2 * len(rest) // most, 1)
    return [new for _, new in best + rest[::stride]] + plain[:: len(plain) // most + 1]


def _added(
    part: Sum, put: Rebuild, slopes: Floats, residuals: Residuals, share: float
) -> Iterator[tuple[float, Sum]]:
    library = Library.of(residuals.frame)
    for gain, rank in residuals.best_terms(slopes, 2 if share == 1 else 1, share):
        new = times(library.form(rank), weight=_nudge(library.values[rank] * slopes))
        yield gain, put(part + new)
        if share == 1 and all(product.factors for product in part):
            yield gain, put(part + new + constant(Free(0.0)))
    for gain, test in residuals.best_tests(slopes)[:2]:
        level = tuple(product for product in part if not product.factors)[:1]
        others = tuple(product for product in part if product not in level)
        step = constant(Free(value(level[0].weight) if level else 0.0))
        yield gain, put(others + of(Choice(test, step, step if level else ())))
        yield gain - 1, put(of(Choice(test, _freed(part), _freed(part))))
    if residuals.frame.problem.data.ordered and share == 1:
        for season in starmap(wave, residuals.best_waves(slopes, 2)):
            yield math.inf, put(part + times(season, weight=_nudge(slopes)))


def _multiplied(
    own: Sum, put: Rebuild, effect: Floats, residuals: Residuals, share: float
) -> Iterator[tuple[float, Sum]]:
    """`effect` is how the weighted fit moves as `own` grows in proportion."""
    library, scale = Library.of(residuals.frame), Free(1.0)
    if np.sum(beyond(effect, residuals.basis) ** 2) > 1e-12 * np.sum(effect**2):
        residuals = Residuals(
            residuals.frame, residuals.z, np.vstack([residuals.basis, effect]), residuals.meter, residuals.lag
        )
    for gain, rank in residuals.best_terms(effect, 1 + (share == 1), share):
        g, values = library.form(rank), library.values[rank]
        small = times(g, weight=Free(1e-3 / np.abs(values).max()))
        yield gain, put(times(own, call("exp", small), weight=scale))
        yield gain, put(times(own, g, weight=Free(1 / (float(np.median(values)) or 1.0))))
        yield gain - 1, put(times(own, ONE + small, weight=scale))
        yield gain - 1, put(times(own, call("", ONE + small, -1.0), weight=scale))
    for gain, test in residuals.best_tests(effect)[:1]:
        yield gain, put(times(own, of(Choice(test, constant(scale), constant(scale)))))
    if residuals.frame.problem.data.ordered and share == 1:
        for season in starmap(wave, residuals.best_waves(effect, 2)):
            yield math.inf, put(times(own, ONE + times(season, weight=Free(1e-3)), weight=scale))
            yield math.inf, put(times(own, call("exp", times(season, weight=Free(1e-3))), weight=scale))


def _nudge(effect: Floats) -> Free:
    """A weight too small to harm the fit, but not 0, which would hide the constants behind it."""
    return Free(0.1 / (float(np.sqrt(np.sum(effect**2))) + 1e-300))


def _freed(part: Sum) -> Sum:
    return tuple(Product(Free(value(weight)), factors) for weight, factors in part)


def _loosened(part: Sum, target: Target) -> Iterator[Sum]:
    """A fixed constant set free, a constant added, or another function or variable in one place."""
    if all(product.factors for product in part):
        yield _freed(part) + constant(Free(0.0))
    if len(part) > 1:
        yield from (times(call("", part, Free(1.0)), weight=Free(1.0)), _freed(part))
    for place, (weight, factors) in enumerate(part):
        free = with_products(part, place, (Product(Free(value(weight)), factors),))
        yield from [free] * (free != part)
        for index, (base, power) in enumerate(factors):
            swaps = [Factor(base, Free(value(power)))] * (not isinstance(power, Free))
            if isinstance(base, Variable):
                swaps += [Factor(Call("", of(base) + constant(Free(0.0))), power)]
                swaps += [Factor(Call(name, of(base))) for name in ("log", "sin", "cos")]
                swaps += [Factor(other, power) for other in target.frame.numeric[:4] if other != base]
                swaps += [Factor(Variable("past", base.number + 1), power)] * (base.kind == "past")
            elif isinstance(base, Call):
                others = {"sin": ["cos", ""], "cos": ["sin"], "": ["log", "exp", "sin"], "exp": ["cos"]}
                swaps += [Factor(Call(name, base.inner), power) for name in others.get(base.function, [""])]
                swaps += [
                    Factor(base, -value(power)),
                    Factor(base, 2 * value(power)),
                    Factor(base, value(power) / 2),
                ]
            else:
                swaps += [Factor(base._replace(test=test), power) for test in _moved(base.test, target)]
            yield from (with_factors(free, place, index, swap) for swap in swaps)


def _moved(test: Test, target: Target) -> Iterator[Test]:
    """A threshold that was right for an earlier formula may be a few values off for this one."""
    distinct = np.unique(target.frame.column(test.variable))
    here = int(distinct.searchsorted(test.threshold))
    for place in (here + step for step in (-8, -3, -1, 1, 3, 8) if test.sign == "<"):
        if 0 < place < len(distinct):
            yield test._replace(threshold=between(*distinct[place - 1 : place + 1]))
