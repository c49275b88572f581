"""The move that gives a fixed law a linear predictor, with those inputs that pay for their factors."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from shortlaw.data.rows import Input
from shortlaw.fit.features import Feature, features, logs
from shortlaw.fit.hosts import Host, host_of
from shortlaw.fit.missing import unguarded
from shortlaw.fit.models import ADD, EXP, MULTIPLY, coefficient, layers, node, parts
from shortlaw.fit.objective import BITS_A_NAT
from shortlaw.fit.shrinkage import ShrunkenFit, with_products
from shortlaw.language.names import column_read
from shortlaw.language.primitives import BY, SOFTMAX, SUBTRACT, indicated, input_at, literal, lookup
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats
from shortlaw.search.fits import Fit
from shortlaw.search.moves.formulas.targets import penalty_on_sample
from shortlaw.search.moves.growing import has_formulas
from shortlaw.search.moves.seeds import guesses
from shortlaw.search.moves.site import Place, Site
from shortlaw.search.problem import Problem, is_counts

_TERM_BITS = 11.0
"""About what an input and its factor add to a `linear` sum."""
_MOST_REFITS = 4
"""So many times the terms are chosen again, on the parabola at the last fit."""
_MOST_PROPOSED = 2
"""So many choices of terms become models."""
_MOST_COEFFICIENTS, _MOST_CHOSEN = 1200, 56
"""Those on offer, over all scores, and those in one model. The work grows with the square of the first."""
_MOST_SCORES = 40
"""More labels than this get no `softmax`."""
_MOST_TRIAL_COLUMNS = 2
"""So many inputs are tried as a binomial's number of trials."""
_ROUNDING = 1e-9


def usual_laws(problem: Problem) -> list[Term]:
    """Those of generalised linear models, as far as they suit the data's values."""
    sample, rows, data = problem.view.sample, problem.view.rows(), problem.data
    if problem.labels:
        counts = np.bincount(np.rint(sample.x).astype(int), sample.weights, problem.labels) + 0.5
        if len(counts) == 2:
            return [node(lookup("bernoulli"), counts[1] / counts.sum())]
        return [SOFTMAX(*map(coefficient, np.log(counts).tolist()))] if len(counts) <= _MOST_SCORES else []
    laws = list(guesses(["normal"], sample))
    if is_counts(data) and not problem.view.origin and problem.view.on_grid(laws[0]) is laws[0]:
        laws += guesses(["poisson"], sample)
        columns = ((place, rows.input(place)) for place, one in enumerate(data.inputs) if not one.labels)
        trials = sorted((n.sum(), place) for place, n in columns if ((n >= rows.x) & (n % 1 == 0)).all())
        for total, place in trials[:_MOST_TRIAL_COLUMNS]:
            laws.append(node(lookup("binomial"), input_at(place), rows.x.sum() / total))
        laws += guesses(["negbinomial"], sample)
    if data.cells[0] > 0 and not problem.view.origin:
        laws += [*map(EXP, guesses(["normal"], sample.logs())), *guesses(["gamma", "weibull"], sample)]
    return [problem.view.on_grid(law) for law in (*laws, *guesses(["student"], sample))]


def places(fit: Fit, problem: Problem) -> Iterator[Place]:
    """Any other fixed law, such as one with a spike or a heap."""
    if problem.data.inputs and not fit.varies and fit.model not in parts(fit.model) and has_formulas(problem):
        yield Place(topic=str(len(layers(fit.model))))


def select_usual(site: Site, number: int) -> Iterator[Term]:
    return _selected(site, usual_laws(site.problem)[number])


def select(site: Site) -> Iterator[Term]:
    return _selected(site, site.model)


def _selected(site: Site, law: Term) -> Iterator[Term]:
    rows = site.view.rows()
    if not (host := host_of(law, rows, site.meter)):
        return
    plain = ShrunkenFit(host, {}, rows, site.meter)
    if not plain.run(2):
        return
    count = len(host.scores)
    found = [*features(rows), *logs(rows)][: _MOST_COEFFICIENTS // count]
    if not found:
        return
    price = _TERM_BITS * penalty_on_sample(site.scorer.penalty, 1 / rows.stands_for) / BITS_A_NAT
    prices = np.tile([0.0, *(price * _relative_length(one) for one in found)], count)
    prices[0] = math.inf if count > 1 else 0.0  # Only differences of scores count.
    rated: dict[tuple[int, ...], tuple[float, Host, Floats, Floats]] = {}
    # A parabola misleads far from where it was taken, so one search starts from no term and one from all.
    can_fit_all = len(prices) < min(len(rows.x), _MOST_COEFFICIENTS / 6)
    for rounds in (0, 4) if can_fit_all else (0,):
        fit = with_products(plain, [one.standard for one in found], [0] * len(found), range(count))
        for _ in range(_MOST_REFITS * fit.run(rounds) if rounds else _MOST_REFITS):
            information = fit.quadratic.information
            pulls = information @ fit.values + fit.quadratic.gradient
            chosen = _stepwise(information, pulls, prices) if np.isfinite(information).all() else []
            site.meter.work += len(chosen) * (40 + len(pulls) ** 2 / 500)
            if not prices[chosen].any() or tuple(chosen) in rated:
                break
            values = np.zeros(len(pulls))
            covariance = np.linalg.pinv(information[np.ix_(chosen, chosen)], hermitian=True)
            values[chosen] = covariance @ pulls[chosen]
            if (nats := fit.run_only(chosen, values, 2)) == math.inf:
                break
            errors = np.sqrt(np.diag(fit.covariance()))
            rated[tuple(chosen)] = nats + prices[chosen].sum(), fit.host, fit.values, errors
    for _, own, values, errors in sorted(rated.values(), key=lambda one: one[0])[:_MOST_PROPOSED]:
        yield from _models(
            own, site.problem.data.inputs, found, values.reshape(count, -1), errors.reshape(count, -1)
        )


def _relative_length(feature: Feature) -> float:
    """Of its term, beside that of a bare input."""
    term = unguarded(feature.term)
    if not term.args:
        return 1.0
    return 1.3 if indicated(term) else 1.8


def _stepwise(information: Floats, pulls: Floats, prices: Floats) -> list[int]:
    """Adds or drops the coefficient that gains most on its price, by the sweep operator, while one does."""
    sizes = np.sqrt(np.diag(information)).clip(1e-150)
    swept, pulls, is_in = information / np.outer(sizes, sizes), pulls / sizes, np.zeros(len(pulls), bool)
    for _ in range(3 * _MOST_CHOSEN):
        pivots = np.abs(np.diag(swept))
        nats = np.where(pivots > _ROUNDING, pulls**2 / pivots / 2, 0.0)
        gains = np.where(is_in, prices - nats, nats - prices)
        gains = np.where(prices == 0, np.where(is_in, -np.inf, np.inf), gains)  # What is free comes in first.
        if not gains[k := int(gains.argmax())] > 0 or (is_in.sum() >= _MOST_CHOSEN and not is_in[k]):
            break
        column, pivot, pull, sign = swept[k].copy(), swept[k, k], pulls[k], -1 if is_in[k] else 1
        swept -= np.outer(column, column / pivot)
        pulls = pulls - column * pull / pivot
        swept[k], swept[:, k], pulls[k] = sign * column / pivot, sign * column / pivot, sign * pull / pivot
        swept[k, k], is_in[k] = -1 / pivot, not is_in[k]
    return list(np.flatnonzero(is_in).tolist())


def _models(
    host: Host, inputs: Sequence[Input], found: list[Feature], values: Floats, errors: Floats
) -> Iterator[Term]:
    """As a plain sum; and with exposures, and with tables for inputs of which several labels count."""
    values, centres = values.copy(), np.array([0, *(float(one.centre / one.scale) for one in found)])
    values[:, 0] -= values @ centres  # For the inputs as they are.
    values[:, 0] -= values[0, 0] * (len(values) > 1)
    ways = [
        [_score(inputs, found, own, error, is_special) for own, error in zip(values, errors, strict=True)]
        for is_special in (False, True)
    ]
    shapes = {tuple(sum(1 for _ in score.walk()) for score in scores): scores for scores in reversed(ways)}
    return (host._replace(scores=tuple(scores)).filled() for scores in shapes.values())


def _score(
    inputs: Sequence[Input], found: list[Feature], values: Floats, errors: Floats, is_special: bool
) -> Term:
    pairs = zip(found, values[1:].tolist(), errors[1:].tolist(), strict=True)
    chosen = [
        (one, value / float(one.scale), error / float(one.scale)) for one, value, error in pairs if value
    ]
    level = float(values[0])
    terms, tables = [], dict[Term, dict[int, float]]()
    for one, factor, _ in chosen:
        if sides := indicated(one.term):
            tables.setdefault(sides[0], {})[int(sides[1].value)] = factor
    tables = {read: table for read, table in tables.items() if is_special and len(table) > 1}
    for one, factor, error in chosen:
        sign = ADD if factor > 0 else SUBTRACT
        # An exposure is a log whose factor may well be 1 or -1.
        if is_special and one.term.primitive.name == "log" and abs(abs(factor) - 1) < 3 * error:
            terms.append((sign, one.term))
            level += (factor - math.copysign(1, factor)) * float(one.centre)
        elif not ((sides := indicated(one.term)) and sides[0] in tables):
            terms.append((sign, MULTIPLY(coefficient(abs(factor)), one.term)))
    for read, table in tables.items():
        size = len(inputs[column_read(read) or 0].values)
        entries = (coefficient(table[k]) if k in table else literal(0) for k in range(size))
        terms.append((ADD, BY(read, *entries)))
    score = coefficient(level) if level else literal(0)
    for sign, term in terms:
        score = sign(score, term)
    return score
