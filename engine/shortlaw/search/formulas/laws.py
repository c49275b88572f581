"""The laws that could stand around a fitted formula, each with starts for its own constants."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from shortlaw.language.codec import length
from shortlaw.language.primitives import (
    ANYTHING,
    EXACTLY,
    HOLE,
    IF,
    MIX,
    SHIFT,
    STRETCH,
    input_at,
    literal,
    lookup,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Primitive, Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.formulas.forms import (
    ONE,
    Call,
    Free,
    Product,
    Sum,
    call,
    constant,
    scaled,
    tidy,
    times,
    value,
)
from shortlaw.search.formulas.spelling import loose, number, spelled
from shortlaw.search.guided.models import rewritten
from shortlaw.search.structures import all_canonical

NORMAL, STUDENT, LAPLACE, LOGISTIC, CAUCHY, EXP = map(
    lookup, ("normal", "student", "laplace", "logistic", "cauchy", "exp_of")
)


def rough_length(model: Term) -> int:
    """With two digits in each hole, which is enough to choose between spellings."""

    def filled(term: Term) -> Term | None:
        if term.primitive is not HOLE:
            return None
        start = getattr(term.value, "value", term.value)
        return literal(Fraction(f"{start:.1e}") if math.isfinite(start) else 1)

    return length(all_canonical(rewritten(model, filled)))


class Laws:
    """`y` and `f` are the observations and the formula's values, on some rows."""

    def __init__(self, form: Sum, y: Floats, f: Floats, width: float, with_bases: bool) -> None:
        self.form, self.y, self.f, self.width = form, y, f, width
        self.spelled = partial(spelled, with_bases=with_bases)

    def of(self, noise: str) -> Iterator[Term]:
        kind, *place = noise.split()
        if kind == "odds":
            chance = self.spelled(tidy(call("", ONE + call("exp", scaled(self.form, -1.0)), -1.0)))
            yield (
                lookup("binomial")(input_at(int(place[0])), chance) if place else lookup("bernoulli")(chance)
            )
            return
        is_positive = bool(self.f.min() > 0 and self.y.min() >= 0)
        if kind in ("additive", "robust") or (kind == "counts" and self.y.mean() > 20):
            yield from self._additive()
        if kind in ("ratio", "relative", "wait"):
            yield from self._proportional()
        if is_positive and kind in ("ratio", "relative", "wait"):
            yield from self._positive()
        if is_positive and self.width == 1:
            yield from self._counts()

    def located(self, family: Primitive, form: Sum, scale: Term, *before: Term) -> Term:
        """A constant is cheaper as the law's own location, with the rest of the formula added outside."""
        ways = [family(*before, self.spelled(form), scale)]
        if len(form) > 1 and not form[0].factors:
            ways.append(SHIFT(self.spelled(form[1:]), family(*before, number(form[0].weight), scale)))
        return min(ways, key=rough_length)

    def _sizes(self, residuals: Floats, least: float) -> tuple[float, float, float]:
        """Their root mean square, mean size and median size."""
        sizes = np.hypot(residuals, least)
        return math.sqrt(np.mean(sizes**2)), float(sizes.mean()), float(np.median(sizes))

    def _additive(self) -> Iterator[Term]:
        sd, mean, median = self._sizes(self.y - self.f, self.width / 10)
        yield self.located(NORMAL, self.form, loose(sd))
        if mean < 0.785 * sd:
            yield self.located(LAPLACE, self.form, loose(mean))
            yield self.located(LOGISTIC, self.form, loose(0.7 * mean))
            yield self.located(CAUCHY, self.form, loose(median))
            yield self.located(STUDENT, self.form, loose(1.3 * median), loose(3))
        if median < 0.4 * sd:
            usual = float(np.mean(np.abs(self.y - self.f) < 6 * median))
            yield MIX(
                loose(min(usual, 0.999)), self.located(NORMAL, self.form, loose(1.5 * median)), ANYTHING()
            )

    def _proportional(self) -> Iterator[Term]:
        with np.errstate(all="ignore"):
            ratios = np.where(np.abs(self.f) > self.width, self.y / self.f, 1.0)
        sd, mean, median = self._sizes(ratios - 1, 1e-14)
        weight, factors = self.form[0] if len(self.form) == 1 else Product(1.0, times(self.form)[0].factors)
        if not factors:
            return
        size, rest = value(weight), self.spelled((Product(1.0, factors),))
        noises: list[tuple[Callable[..., Term], float]] = [(NORMAL, sd)]
        if mean < 0.76 * sd:
            noises += [(LAPLACE, mean), (partial(STUDENT, loose(3)), 1.3 * median)]
        for family, scale in noises:
            yield STRETCH(self.spelled(self.form), family(literal(1), loose(scale)))
            if weight != 1:
                yield STRETCH(rest, family(number(weight), loose(scale * abs(size))))
        if size > 0 and (ratios > 0).mean() > 0.8:
            inner = [base.inner for base, _ in factors if isinstance(base, Call) and base.function == "exp"]
            others = tuple(
                one for one in factors if not (isinstance(one.base, Call) and one.base.function == "exp")
            )
            offset = constant(Free(math.log(size))) if weight != 1 else ()
            spread = loose(self._sizes(np.log(ratios[ratios > 0]), 1e-14)[0])
            law = EXP(self.located(NORMAL, tidy(offset + sum(inner, ())), spread))
            yield STRETCH(self.spelled((Product(1.0, others),)), law) if others else law

    def _scaled(self, factor: float) -> Term:
        return self.spelled(
            tidy(min(scaled(self.form, factor), times(self.form, weight=Free(factor)), key=_free_count))
        )

    def _positive(self) -> Iterator[Term]:
        ratios = self.y / self.f
        mean, spread = float(ratios.mean()), float(ratios.std() / ratios.mean()) + 1e-9
        if spread > 0.1:
            yield lookup("gamma")(loose(spread**-2), self._scaled(mean * spread**2))
            yield lookup("weibull")(loose(spread**-1.08), self._scaled(mean * (1.12 if spread < 0.8 else 1)))
            yield from (
                lookup("exponential")(scale) for scale in (self._scaled(mean), self.spelled(self.form))
            )

    def _counts(self) -> Iterator[Term]:
        y, f, mean = self.y, self.f, self.spelled(self.form)
        yield lookup("poisson")(mean)
        if (dispersion := float(np.mean((y - f) ** 2 / f))) > 1.1:
            yield lookup("negbinomial")(self._scaled(1 / (dispersion - 1)), loose(1 / dispersion))
            r = max(float(f.sum() / max(np.sum(((y - f) ** 2 - f) / f), 1e-9)), 0.05)
            for size, law in ((r, partial(lookup("negbinomial"), loose(r))), (1.0, lookup("geometric"))):
                yield law(self.spelled(tidy(call("", ONE + scaled(self.form, 1 / size), -1.0))))
            if (extra := float(np.mean(y == 0) - np.mean(np.exp(-f)))) > 0.03:
                yield MIX(loose(extra), EXACTLY(literal(0)), lookup("poisson")(self._scaled(1 / (1 - extra))))


def _free_count(form: Sum) -> int:
    return sum(term.primitive is HOLE for term in spelled(tidy(form)).walk())


def branched(model: Term) -> Term | None:
    """With its first test moved to the front, so that each side has a whole law and constants of its own."""
    test = next((term for term in model.walk() if term.primitive.spelling in ("<", "==")), None)
    if test is None:
        return None

    def side(term: Term, place: int) -> Term:
        is_same = term.primitive.spelling == test.primitive.spelling and term.args[:2] == test.args[:2]
        return (
            side(term.args[place], place)
            if is_same
            else term._replace(args=tuple(side(x, place) for x in term.args))
        )

    return IF[test.primitive.spelling][Type.LAW](*test.args[:2], side(model, 2), side(model, 3))
