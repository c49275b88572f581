"""A model's data bits as a function of its parameters. A bin is a weighted row, so there is one case."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from shortlaw.fit import kernels
from shortlaw.fit.axes import Axes
from shortlaw.fit.bins import BinnedData
from shortlaw.fit.components import Slot, component
from shortlaw.fit.formulas import Formula
from shortlaw.fit.memory import Memory
from shortlaw.fit.missing import reads_unknown
from shortlaw.fit.models import Kind, is_formula, lag_of, moves_an_end, parameters, parts, paths
from shortlaw.fit.rows import RowSample
from shortlaw.fit.work import COUNTED_ROWS, WORK_A_CALL, Meter
from shortlaw.language.needs import remembers
from shortlaw.language.primitives import HOLE, MIX, TILT
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.machine.fast.layout import ESTIMATE, LOWER, Floats

BITS_A_NAT = 1 / math.log(2)
SLOPED = Kind.SMOOTH, Kind.COEFFICIENT, Kind.WEIGHT, Kind.THRESHOLD
_DIFFERENCE = 1e-7
"""The step of a forward difference, along an axis: about the root of the precision of a mass."""
_CENTRAL_DIFFERENCE = 1e-4
"""Its error falls with the square of the step, which can so be larger."""
_LARGEST_SHAPE = 1e15
"""Beyond this, the series of the distribution functions run to their last term on every row."""
_LEAST_MISS = 1e3
"""In nats. An observation that a free edge misses costs this, or n if that is more."""
_ROUNDING_BITS, _ROUNDING_BITS_A_ROW = 2, 1e-4
"""A fit is trusted if rounding every mass down adds less than this."""
_WORK_A_STEP, _WORK_A_STEP_A_ROW = 3.0, 0.003
"""Of a formula, in NumPy."""


class Optimum(NamedTuple):
    values: Floats
    bits: float


class Point(NamedTuple):
    """All that one evaluation leaves for the next, and for the scores."""

    values: Floats
    bits: float
    masses: Floats
    """By component and row."""
    shares: Floats
    """By component and row: the chance that the observation came from that component."""
    columns: Floats
    """By formula and row."""
    results: list[list[Any]]
    """By formula, the values of its nodes."""


class Objective:
    """The model is run as a flat mixture, and each part again only when its own parameters change."""

    def __init__(self, model: Term, data: BinnedData, meter: Meter) -> None:
        self.model, self.data, self.meter = model, data, meter
        self.parameters = parameters(model)
        self.start, self.axes = np.array([p.value for p in self.parameters], float), Axes(self.parameters)
        self.counts, self._offset = data.counts, 0.0
        self.memory: Memory | None = None
        if isinstance(data, RowSample):
            if remembers(model):
                self.memory = Memory(model, data, {p: k for k, p in enumerate(self.parameters)}, meter)
                self.memory.update(self.start)
                self._nudges = 1e-6 * self.axes.sizes(self.start).clip(1e-3)
            self._leave_out_unknown(data)
        self._law = self.memory.law if self.memory else model
        self._tilt: tuple[Floats, Floats] | None = None
        self.has_moving_ends = isinstance(data, RowSample) and moves_an_end(self._law)
        self.kinds = self._kinds()
        self.is_precise = False
        """Whether scores come from central differences, at twice the cost."""
        self._flatten()
        shape = len(self.laws), len(data.x)
        self._last = Point(self.start, 0.0, np.full(shape, np.nan), np.zeros(0), np.zeros((0, shape[1])), [])
        meter.work += WORK_A_CALL * (1 + len(self.laws)) + 10 * len(self.parameters)
        meter.work += 4 * _WORK_A_STEP * sum(formula.size for formula in self._formulas)

    def _leave_out_unknown(self, data: RowSample) -> None:
        """`anything` codes the rows that read something unknown. The first ones may not be in a sample."""
        first, is_lost = lag_of(self.model), None
        if self.memory:
            is_unknown = self.memory.reads_unknown(self.memory.law)
            first, is_lost = int(is_unknown.argmin()), is_unknown[data.chosen]
        elif data.arrays.data.has_unknowns:
            times, is_lost = data.arrays.rows.times, reads_unknown(self.model, data)
            first = first if times is None else int(times.searchsorted(first))
        if first:
            self.counts, self._offset = data.counts_after(first), data.early_nats(first)
        if is_lost is not None and (lost := self.counts * is_lost).any():
            self.counts, self._offset = self.counts - lost, self._offset + float(lost @ data.last_resort_nats)

    def _kinds(self) -> list[Kind]:
        if self.has_moving_ends:  # Then all ends move together, by a barrier. A test's threshold is no end.
            tested = {
                p
                for term in self.model.walk()
                if term.primitive.spelling == "<"
                for p in parameters(term.args[0]) + parameters(term.args[1])
            }
            ends = Kind.EDGE, Kind.THRESHOLD
            return [Kind.SMOOTH if p.kind in ends and p not in tested else p.kind for p in self.parameters]
        # The slices of a tilted law move with its parameters, across the observations.
        tilted = {p for term in self.model.walk() if term.primitive is TILT for p in parameters(term.args[0])}
        jagged = Kind.THRESHOLD if self.data.spans else Kind.EDGE
        return [jagged if p in tilted and p.kind is Kind.SMOOTH else p.kind for p in self.parameters]

    def _flatten(self) -> None:
        found, data = list(paths(self._law)), self.data
        parts = [component(law, data.symbols) for _, law in found]
        weights = [[(_weight_slot(term), is_first) for term, is_first in turns] for turns, _ in found]
        used = [slot for part in parts for slot in part.slots] + [slot for own in weights for slot, _ in own]
        formulas = [(term, argument) for term, argument in dict.fromkeys(used) if argument is not None]
        places = {parameter: place for place, parameter in enumerate(self.parameters)}
        numbers: dict[Slot, int] = {(Term(HOLE, (), parameter), None): k for parameter, k in places.items()}
        numbers |= {slot: len(places) + k for k, slot in enumerate(formulas)}
        roles, codes = np.zeros((len(found), len(numbers)), np.int64), []
        for path, (part, turns) in enumerate(zip(parts, weights, strict=True)):
            code, own = part.code.copy(), np.array([numbers[slot] for slot in part.slots], np.int64)
            code["a"][part.holes] = own[code["a"][part.holes]]
            codes.append(code.tobytes())
            roles[path, own] = kernels.ARGUMENT
            for slot, is_first in turns:
                roles[path, numbers[slot]] = kernels.WEIGHT if is_first else kernels.OTHER_WEIGHT
        self.laws = [law for _, law in found]
        self._formulas = [Formula(term, data, places, self.memory) for term, _ in formulas]
        self._ranges: list[Argument] = [argument for _, argument in formulas]
        self._units = np.ones(len(formulas))
        """For each formula, about the change that one row can detect."""
        self._is_smooth = np.array([not part.has_atoms for part in parts])
        # While an edge is free to move, missing an observation is only very dear, so that a fit can recover.
        can_recover = self.has_moving_ends or self.places(Kind.EDGE, Kind.THRESHOLD)
        self._mixture: kernels.Mixture = (
            np.frombuffer(bytearray(b"".join(codes)), parts[0].code.dtype),
            np.cumsum([0, *(len(part.code) for part in parts)]),
            roles,
            np.array([data.cells if part.has_atoms else data.stretches for part in parts]),
            self.counts,
            max(_LEAST_MISS, data.n) if can_recover else math.inf,
        )

    def places(self, *kinds: Kind) -> list[int]:
        return [place for place, kind in enumerate(self.kinds) if kind in kinds]

    def holds(self, *layers: Term) -> list[bool]:
        """For each component, whether it belongs to one of these laws within the model."""
        if self.memory:
            layers = tuple(self.memory.plan.lowered.get(layer, layer) for layer in layers)
        own = {inner for layer in layers for _, law in paths(layer) for inner in (law, *parts(law))}
        return [not own.isdisjoint(law.walk()) for law in self.laws]

    def with_barrier(self) -> "Objective":
        """Each row comes twice more, for all the mass below it and all above it. See `weigh_barrier`.

        Those masses vanish as an end of the law nears the row, which keeps a fit away from the cliff there.
        """
        data, far = self.data, np.full(len(self.counts), math.inf)
        assert isinstance(data, RowSample)
        tripled: dict[str, Any] = {
            name: np.tile(getattr(data, name), 3) for name in ("x", "counts", "is_tail", "chosen")
        }
        barrier = Objective(self.model, replace(data, **tripled, notes={}), self.meter)
        (code, starts, roles, cells, _, _), (low, high, _) = self._mixture, data.cells
        tails = np.broadcast_to(
            np.hstack([[-far, high, 0 * low], [low, far, 0 * low]]), (len(cells), 3, 2 * len(low))
        )
        barrier.counts = np.tile(self.counts, 3)
        cells = np.concatenate([cells, tails], axis=2)
        barrier._mixture = code, starts, roles, cells, barrier.counts, math.inf
        return barrier

    def weigh_barrier(self, weight: float) -> None:
        own, *tails = np.split(self.counts, 3)
        for counts in tails:
            counts[:] = weight * own

    @property
    def is_matched(self) -> bool:
        return self._tilt is not None

    def match(self, whole: "Objective", values: Floats, free: list[int]) -> None:
        """Tilts a sample's likelihood, to give it the height and the slope of the whole at these values."""
        self._tilt, slopes = None, np.zeros(len(values))
        own, theirs = self.point(values), whole.point(values)
        slopes[free] = whole.derivatives(theirs, free)[0] - self.derivatives(own, free)[0]
        self._tilt = values, slopes / self.axes.slopes(values)
        self._offset += (theirs.bits - own.bits) / BITS_A_NAT

    def _evaluate(
        self, rows: Floats, near: Point, shift: Sequence[Any] | None = None
    ) -> tuple[Floats, Point]:
        """The rows of values may differ only outside the formulas."""
        masses, columns, results = near.masses.copy(), near.columns, near.results
        if self.memory:
            self.memory.update(rows[-1])
        if self._formulas:
            columns, results = self._columns(rows[-1] if shift is None else shift, near, masses)
        nats, shares, steps = kernels.evaluate(self._mixture, rows, columns, near.values, masses, ESTIMATE)
        self.meter.charge(steps, len(self.counts))
        nats += math.inf if self.memory and None in self.memory.outcomes else self._offset
        if self._tilt:
            nats -= np.einsum("rp,p->r", rows - self._tilt[0], self._tilt[1])
        bits = nats * BITS_A_NAT
        return bits, Point(rows[-1], float(bits[-1]), masses, shares, columns, results)

    def _columns(
        self, values: Sequence[Any] | Floats, near: Point, masses: Floats
    ) -> tuple[Floats, list[list[Any]]]:
        """A value outside its argument's range is NaN. The masses that are now stale are marked."""
        columns, results = np.empty((len(self._formulas), len(self.counts))), []
        is_new = not (near.results and isinstance(values, np.ndarray))
        for k, (formula, own) in enumerate(zip(self._formulas, self._ranges, strict=True)):
            if not is_new and all(values[place] == near.values[place] for place in formula.places):
                columns[k] = near.columns[k]
                results.append(near.results[k])
                continue
            results.append(formula.run(values))
            columns[k] = results[k][-1]
            if own.low > -math.inf:
                high = min(own.high, _LARGEST_SHAPE) if own.role is Role.SHAPE else own.high
                columns[k, (columns[k] < own.low) | (columns[k] > high)] = np.nan
            masses[self._mixture[2][:, len(values) + k] == kernels.ARGUMENT, 0] = np.nan
            self._charge_steps(formula.size + 4)
        return columns, results

    def _charge_steps(self, count: int) -> None:
        self.meter.work += count * (_WORK_A_STEP + _WORK_A_STEP_A_ROW * min(len(self.counts), COUNTED_ROWS))

    def point(self, values: Floats) -> Point:
        self._last = self._evaluate(values[None].copy(), self._last)[1]
        return self._last

    def at(self, values: Floats) -> Optimum:
        return Optimum(values, self.point(values).bits)

    def bits(self, rows: Floats) -> Floats:
        """For each row of values."""
        if self._formulas:
            return np.array([self.point(values).bits for values in rows])
        bits, self._last = self._evaluate(rows.copy(), self._last)
        return bits

    def is_trusted(self, best: Optimum) -> bool:
        """Whether rounding errors cannot have made this fit. An optimiser is quick to find where they do."""
        point = self.point(best.values)
        rows, masses = point.values[None], point.masses * np.nan
        least, _, steps = kernels.evaluate(self._mixture, rows, point.columns, point.values, masses, LOWER)
        self.meter.charge(steps, len(self.counts))
        allowed = point.bits + _ROUNDING_BITS + _ROUNDING_BITS_A_ROW * self.data.n
        return bool((least[0] + self._offset) * BITS_A_NAT < allowed)

    def log_masses(self, values: Floats) -> Floats:
        """Of each row."""
        return self._log_masses(self.point(values))

    def _log_masses(self, point: Point) -> Floats:
        roles, slots, logs = self._mixture[2], [*point.values, *point.columns], point.masses.copy()
        for path, slot in np.argwhere(roles >= kernels.WEIGHT).tolist():
            weight = slots[slot] if roles[path, slot] == kernels.WEIGHT else 1 - slots[slot]
            logs[path] = np.where(weight > 0, logs[path] + np.log(weight), -np.inf)
        return np.asarray(np.logaddexp.reduce(logs, axis=0))

    def scores(self, point: Point, free: list[int]) -> Floats:
        """By free parameter and row: the slope of the log mass along the parameter's axis."""
        if not self.memory:
            return self._direct_scores(point, free)
        # A parameter also acts through all the earlier rows, so the whole model is run again.
        base, scores = self._log_masses(point), np.zeros((len(free), len(self.counts)))
        for row, place in zip(scores, free, strict=True):
            row[:] = self._score_through_memory(point, base, place)
        return scores

    def _score_through_memory(self, point: Point, base: Floats, place: int) -> Floats:
        def slopes(step: float) -> Floats | None:
            nudged = self._evaluate(self.axes.nudged(point.values, [place], step)[None], point)[1]
            changes = self._log_masses(nudged) - base
            return np.where(np.isfinite(changes), changes / step, 0.0) if nudged.bits < math.inf else None

        # Until the step moves a row's log mass by about 1e-6. At an end of its range, only one side is open.
        for _ in range(4):
            step = self._nudges[place] * (100 if self.is_precise else 1)
            sides = (one for side in (step, -step) if (one := slopes(side)) is not None)
            found = list(islice(sides, 1 + self.is_precise))
            score = sum(found, np.zeros(len(base))) / (len(found) or 1)
            size = self._nudges[place] * math.sqrt(score**2 @ self.counts / self.data.n) if found else 1e-2
            if self.kinds[place] is not Kind.COEFFICIENT or 1e-7 < size < 1e-5:
                break
            self._nudges[place] *= min(1e-6 / (size + 1e-300), 1e4)
        return score

    def _direct_scores(self, point: Point, free: list[int]) -> Floats:
        live = [k for k, formula in enumerate(self._formulas) if not set(formula.places).isdisjoint(free)]
        slots = np.array([*free, *(len(point.values) + k for k in live)], np.int64)
        if not live:
            return self._slot_scores(point, slots, point.columns * 0)
        rooms = np.array(
            [_room(column, own) for column, own in zip(point.columns, self._ranges, strict=True)]
        )
        for _ in range(4):  # Until the differences are of a size that suits the noise.
            scores, before = self._slot_scores(point, slots, rooms), self._units[live]
            squares = np.einsum("kr,r->k", np.nan_to_num(scores[len(free) :] * rooms[live]) ** 2, self.counts)
            self._units[live] = np.where(squares > 0, np.sqrt(self.data.n / squares), before)
            decades_off = np.abs(np.log10(self._units[live] / before)).max()
            if decades_off < (1 if self.is_precise else 3):
                break
        index, axis_slopes = {place: j for j, place in enumerate(free)}, self.axes.slopes(point.values)
        for k, slopes in zip(live, scores[len(free) :], strict=True):
            for place, own in self._formulas[k].pulled_back(point.results[k], slopes):
                if place in index:
                    scores[index[place]] += own * axis_slopes[place]
            self._charge_steps(2 * self._formulas[k].size + 15)
        return scores[: len(free)]

    def _slot_scores(self, point: Point, slots: Any, rooms: Floats) -> Floats:
        found, columns = [], point.columns
        for size in (_CENTRAL_DIFFERENCE, -_CENTRAL_DIFFERENCE) if self.is_precise else (_DIFFERENCE,):
            nudged = columns
            if self._formulas:
                # Without this, the difference could be lost in the rounding of a large value.
                least = 1e-5 * _DIFFERENCE / abs(size) * np.abs(columns)
                nudged = columns + size * (self._units[:, None] * rooms + least)
            state = point.values, columns, nudged, point.masses, point.shares
            scores, steps = kernels.slot_scores(self._mixture, self.axes.records, slots, *state, size)
            self.meter.charge(steps + scores.size * len(slots) // 30, len(self.counts))
            found.append(scores)
        return (found[0] + found[1]) / 2 if self.is_precise else found[0]

    def gradients(self, values: Floats, place: int, change: Floats) -> Floats:
        """For each row, the slope of its log mass in one coefficient, when that is changed row by row.

        So with `node + coefficient` in the model, it gives the gradient at any Number node. Memory stays put.
        """
        changed = [value + change if k == place else value for k, value in enumerate(values)]
        point = self._evaluate(values[None], self._last, changed)[1]
        return np.asarray(self._direct_scores(point, [place])[0] / self.axes.records["unit"][place])

    def derivatives(self, point: Point, free: list[int]) -> tuple[Floats, Floats]:
        """Along the axes: the gradient of the log-likelihood, and the sum of the scores' outer products."""
        gradient, curvature = kernels.information(self.scores(point, free), self.counts)
        if self._tilt:
            gradient += (self._tilt[1] * self.axes.slopes(point.values))[free]
        return gradient, curvature

    def information(self, values: Floats, free: list[int]) -> Floats:
        return self.derivatives(self.point(values), free)[1]


def _weight_slot(weight: Term) -> Slot:
    return weight, MIX.arguments[0] if is_formula(weight) else None


def _room(column: Floats, argument: Argument) -> Floats:
    """A value that has a bound changes in proportion to its distance from it."""
    if argument.low == -math.inf:
        return np.ones(len(column))
    return (column - argument.low) * (1 - column if argument.high == 1 else 1.0)
