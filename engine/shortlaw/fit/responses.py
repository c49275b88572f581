"""The working response of any real argument of a model: the value that each row would have it take.

A formula for the argument is then, to second order, a weighted regression. That is the step of a GLM's fit.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shortlaw.fit.formulas import values_of
from shortlaw.fit.models import ADD, BRANCHES, coefficient, moves_an_end, substitute, with_arg
from shortlaw.fit.objective import Objective
from shortlaw.fit.rows import RowSample
from shortlaw.fit.work import Meter
from shortlaw.language.families import Family
from shortlaw.language.ops import Map
from shortlaw.language.primitives import CATEGORICAL, SOFTMAX
from shortlaw.language.slots import Type
from shortlaw.language.terms import Role, Term
from shortlaw.machine.fast.layout import Floats

_PROBE = 0.05
"""In standard deviations of one row: how far the argument is moved, to see the curvature."""
_SUREST = 1e-4
"""The least variance that a row of labels is taken to have."""
_AGREEMENT = 0.15
"""Two responses count as one if their squared gap is a smaller share of their size."""


class Response(NamedTuple):
    values: Floats
    """The argument's, as it stands."""
    wanted: Floats
    precisions: Floats
    """Up to a common factor, the inverse of the standard deviation of `wanted`."""
    counts: Floats
    """The part of each row that this argument explains."""
    nats: float
    """What its law spends on such a row, on average."""
    is_relative: bool
    """Whether the errors are in proportion to the values."""

    def linked(self, is_logit: bool) -> "Response":
        """For the formula inside `exp`, or inside the logistic curve."""
        x = self.values.clip(1e-300, 1 - 1e-9 if is_logit else None)
        slopes = x * (1 - x) if is_logit else x
        inner = np.log(x) - np.log1p(-x * is_logit)
        wanted = inner + (self.wanted - x) / slopes
        return Response(inner, wanted, self.precisions * slopes, self.counts, self.nats, False)


def response(
    model: Term, law: Term, place: int, rows: RowSample, meter: Meter, is_direct: bool = False
) -> Response | None:
    """For an argument of one law in the model. None if the data says nothing about it.

    With `is_direct`, the caller knows that it is the location or the scale of the observations.
    """
    whole = Objective(model, rows, meter)
    shares = whole.point(whole.start).shares[whole.holds(law)].sum(axis=0)
    # The other components stay as they are, as in EM.
    data = replace(rows, counts=whole.counts * shares)
    probe, arg = coefficient(0.0), law.args[place]
    alone = Objective(
        substitute(_holding(model, law), law, with_arg(law, place, ADD(arg, probe))), data, meter
    )
    counts, values = np.where(data.counts > 1e-9, data.counts, 0.0), values_of(arg, rows)
    if not (n := counts.sum()) > 2:
        return None
    precisions, is_relative = _precisions(law, place, values, rows)
    masses = alone.log_masses(alone.start)
    counts[~np.isfinite(masses + precisions + values)] = 0.0
    if not counts.any():
        return None
    nats = -float(np.sum((masses * counts)[counts > 0])) / n

    def total(column: Floats) -> float:
        return float(np.sum((column * counts)[counts > 0]))

    def found(changes: Floats) -> Response:
        used = counts > 0
        wanted = np.where(used, values + changes, values)
        return Response(values, wanted, np.where(used, precisions, 1.0), counts, nats, is_relative)

    # For a law's location or scale, the observations themselves say what it should be.
    errors = rows.x / values if is_relative else rows.x - values
    middle = total(errors) / n
    direct = values * (errors / middle - 1) if is_relative else errors - middle
    if is_direct or moves_an_end(alone.model, probe):
        return found(direct)
    index = alone.parameters.index(probe.value)
    slopes = alone.gradients(alone.start, index, 0 * values) / precisions
    if not (variance := total(slopes**2) / n) > 0:
        return None
    step = _PROBE / math.sqrt(variance)
    if is_relative or law.primitive.arguments_for(len(law.args))[place].low > -math.inf:
        step = min(step, _PROBE)
    above, below = (alone.gradients(alone.start, index, side * step / precisions) for side in (1, -1))
    curvature = total((below - above) / precisions) / (2 * step * n)
    # Where the log mass hardly bends, the variance of its slopes stands in for the curvature.
    changes = slopes / (curvature if curvature > variance / 100 else variance)
    # Where they agree with the scores, they are the same response without its error of second order.
    gaps = changes - total(changes) / n - direct * precisions
    if total(gaps**2) < _AGREEMENT * total(changes**2):
        return found(direct + total(changes) / n / precisions)
    return found(changes / precisions)


def _holding(model: Term, law: Term) -> Term:
    """The model without the sides of its mixtures and tests that do not hold this law."""
    if model == law:
        return model
    if model.primitive in BRANCHES:
        sides = [side for side in model.args[-2:] if law in side.walk()]
        if len(sides) == 1:
            return _holding(sides[0], law)
    return model._replace(args=tuple(_holding(x, law) if x.type is Type.LAW else x for x in model.args))


def _precisions(law: Term, place: int, values: Floats, rows: RowSample) -> tuple[Floats, bool]:
    """From what the argument does in its law; and whether they fall in proportion to the values."""
    arguments = law.primitive.arguments_for(len(law.args))
    role = arguments[place].role
    if role is Role.PROBABILITY:
        return 1 / np.sqrt(np.maximum(values * (1 - values), _SUREST)), False
    if role is Role.LOCATION:
        inner = next((one for one in law.walk() if isinstance(one.primitive, Family)), law)
        pairs = zip(inner.args, inner.primitive.arguments, strict=False)
        scale = next((arg for arg, argument in pairs if argument.role is Role.SCALE), None)
        return 1 / values_of(scale, rows) if scale else np.ones(len(values)), False
    if law.primitive is SOFTMAX:
        shares = np.exp(values - np.logaddexp.reduce([values_of(score, rows) for score in law.args]))
        return np.sqrt(np.maximum(shares * (1 - shares), _SUREST)), False
    if law.primitive is CATEGORICAL:
        shares = values / sum(values_of(weight, rows) for weight in law.args)
        return np.sqrt(np.maximum(shares * (1 - shares), _SUREST)) / values, False
    # Where the values reach 0, a floor of a fiftieth of their usual size keeps the precisions finite.
    sizes = np.hypot(values, 0.02 * np.median(np.abs(np.nan_to_num(values))) * (values <= 0).any())
    is_relative = role is Role.SCALE or isinstance(law.primitive, Map)
    return 1 / (sizes if is_relative else np.sqrt(sizes)), is_relative
