"""The predictive law at new inputs."""

from collections.abc import Callable, Iterator

import numpy as np

from shortlaw.data.observations import Observations
from shortlaw.data.rows import Rows
from shortlaw.fit.formulas import Formula
from shortlaw.fit.lifting import is_liftable
from shortlaw.fit.models import inlined, parameters, value_of
from shortlaw.fit.rows import RowSample
from shortlaw.inference.means import skeleton
from shortlaw.inference.predictive import Member, PredictiveLaw, normal_points
from shortlaw.inference.row_mixtures import Laws, RowMixtures
from shortlaw.language.needs import needs_order, unguarded_inputs, varies
from shortlaw.language.ops import Op
from shortlaw.language.terms import Term
from shortlaw.machine.fast.layout import Floats, Integers
from shortlaw.machine.fast.row_arrays import RowArrays

Freeze = Callable[[Term, int], Term | None]
"""The fixed law that a program gives to a row, by the exact machine. None if it gives none."""


def reads_only_inputs(member: Member) -> bool:
    """Then floats can work it out for all rows at once, without the data that it was fitted to."""
    return is_liftable(member.model()) and not needs_order(member.shape)


def mixtures_at(law: PredictiveLaw, inputs: Floats, freeze: Freeze) -> RowMixtures:
    """`inputs` are by row, with NaN for what is unknown. A row that no member is defined in gets no law."""
    symbols, size = len(law.labels or ()) or None, len(inputs)
    parts, own_weights = list[Laws](), []
    for one in law.members:
        if reads_only_inputs(one):
            found = _at_inputs(one, law, inputs, symbols)
        else:
            found = _frozen(one, size, freeze, symbols)
        parts += (valid := [part.valid() for part in found])
        own_weights += [max(one.weight, 1e-100)] * len(valid)
    wide = next(_at_inputs(Member.certain(1.0, law.wide), law, inputs, symbols))
    factors = np.outer(own_weights, np.ones(size))
    totals = sum(
        (factor * part.by_row(part.weights.sum(axis=1)) for factor, part in zip(factors, parts, strict=True)),
        np.zeros(size),
    )
    factors = np.vstack(
        [factors * np.where(totals > 0, (1 - law.wide_share) / totals, 0), law.wide_share * (totals > 0)]
    )
    # A member of weight 0 stands by, for the rows where no other is defined.
    return RowMixtures([*parts, wide], factors * (factors > 1e-50), float(law.resolution))


def _at_inputs(member: Member, law: PredictiveLaw, inputs: Floats, symbols: int | None) -> Iterator[Laws]:
    model, numbers = inlined(member.model()), list[Term]()
    shape, read = skeleton(model, numbers), sorted(unguarded_inputs(model))

    def equally_likely(table: Floats, entries: Integers) -> Laws:
        return Laws(shape, symbols, table, np.full(table.shape[:2], 1 / table.shape[1]), entries)

    if not varies(model):
        yield equally_likely(_table(member, model, numbers, inputs[:1]), np.zeros(len(inputs), np.int64))
        return
    is_unknown, typical = np.isnan(inputs[:, read]).any(axis=1), [law.inputs[place].typical for place in read]
    for chosen, fills in ((~is_unknown, 1), (is_unknown, min(map(len, typical), default=0))):
        if not (chosen.any() and fills):
            continue
        rows = np.repeat(inputs[chosen], fills, axis=0)
        for turn, (place, values) in enumerate(zip(read, typical, strict=True)):
            if values:
                stand_ins = np.random.default_rng(turn).permutation(values)[np.arange(len(rows)) % fills]
                rows[:, place] = np.where(np.isnan(rows[:, place]), stand_ins, rows[:, place])
        table = _table(member, model, numbers, rows).reshape(chosen.sum(), -1, len(numbers))
        yield equally_likely(table, np.where(chosen, np.cumsum(chosen) - 1, -1))


def _table(member: Member, model: Term, numbers: list[Term], inputs: Floats) -> Floats:
    """The Numbers by row, draw and place. Each is linear in the constants, inside its `exp` or `sigmoid`."""
    nothing, size = np.zeros(0), len(inputs)
    arrays = RowArrays(
        Observations((), ()), Rows(nothing.astype(int)), nothing, inputs, nothing, nothing, nothing, None
    )
    rows = RowSample(
        np.zeros(size), np.ones(size), 1.0, None, np.zeros(size, bool), arrays=arrays, chosen=np.arange(size)
    )
    places = {one: place for place, one in enumerate(parameters(model))}
    links = [one.primitive if one.primitive.name in ("exp", "sigmoid") else None for one in numbers]
    centres, slopes = np.empty((size, 1, len(numbers))), {}
    for k, (number, link) in enumerate(zip(numbers, links, strict=True)):
        formula = Formula(number.args[0] if link else number, rows, places)
        results = formula.run(member.centre)
        centres[:, 0, k] = results[-1]
        if pulled := list(formula.pulled_back(results, np.ones(size))):
            slopes[k] = (
                np.array([own for _, own in pulled]).T @ member.root[:, [place for place, _ in pulled]].T
            )
    table = centres
    if slopes:
        moved, points = np.stack(list(slopes.values()), axis=1), normal_points(member.pairs, len(member.root))
        if varies(model):  # The constants may be many, but a row has few arguments, and those need few draws.
            moved, points = _lower_roots(moved), normal_points(max(member.pairs, len(slopes)), len(slopes))
        table = np.repeat(centres, len(points), axis=1)
        table[:, :, list(slopes)] += (moved @ points.T).mT
    for k, link in enumerate(links):
        table[:, :, k] = link.value(table[:, :, k]) if isinstance(link, Op) else table[:, :, k]
    return table


def _lower_roots(slopes: Floats) -> Floats:
    """For each row, Cholesky's root of the covariance of its arguments."""
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0).clip(-1e100, 1e100)
    sizes = np.linalg.norm(slopes, axis=2, keepdims=True)
    units = slopes / np.where(sizes > 0, sizes, 1.0)
    return np.asarray(sizes * np.linalg.cholesky(units @ units.mT + 1e-10 * np.eye(slopes.shape[1])))


def _frozen(member: Member, size: int, freeze: Freeze, symbols: int | None) -> Iterator[Laws]:
    programs = member.programs()
    for program in programs:
        by_shape: dict[Term, dict[int, list[float | None]]] = {}
        for row in range(size):
            if law := freeze(program, row):
                numbers: list[Term] = []
                shape = skeleton(law, numbers)
                by_shape.setdefault(shape, {})[row] = list(map(value_of, numbers))
        for shape, rows in by_shape.items():
            entries = np.full(size, -1)
            entries[list(rows)] = np.arange(len(rows))
            table = np.array(list(rows.values()), float)[:, None]
            yield Laws(shape, symbols, table, np.full((len(rows), 1), 1 / len(programs)), entries)
