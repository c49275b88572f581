"""The registers of a model that remembers, in floats: a column for each number that its law recalls."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shortlaw.data.observations import Observations
from shortlaw.fit.components import component
from shortlaw.fit.filters import WORK_A_ROW, WORK_A_RUN, filtered
from shortlaw.fit.formulas import Formula
from shortlaw.fit.missing import reads_unknown
from shortlaw.fit.models import ADD, MULTIPLY, Parameter, inlined, lone_argument, rewritten, with_arg
from shortlaw.fit.rows import RowSample
from shortlaw.fit.work import COUNTED_ROWS, Meter
from shortlaw.language.memory import OBSERVED, Cascade, Chain, Register, Variance, lowered
from shortlaw.language.needs import has_loop, remembers
from shortlaw.language.primitives import (
    AT,
    GARCH,
    GUARDS,
    HIDDEN,
    MIX,
    RECALLED,
    SHIFT,
    STATE,
    STATEFUL,
    STRETCH,
    input_at,
)
from shortlaw.language.slots import Type
from shortlaw.language.terms import Argument, Role, Term
from shortlaw.machine.by_row import RowLaws
from shortlaw.machine.fast.cells import Cells
from shortlaw.machine.fast.compiler import runs_by_row
from shortlaw.machine.fast.kernels import log_masses
from shortlaw.machine.fast.layout import ESTIMATE, Floats
from shortlaw.machine.fast.memory import look_back, run_chain, run_variance
from shortlaw.machine.fast.row_arrays import RowArrays

_ROUNDING, _CHANCE_ERROR = 2.0**-47, 2.0**-32
"""Allowances for one step of a recursion, and for the chance of a hidden state. They are not proved."""


class Outcome(NamedTuple):
    columns: Sequence[Floats]
    """The numbers that a register gives in each row. Those that are not known yet are NaN."""
    state: Any
    """What it holds after the last row."""


class Chances(NamedTuple):
    """The state of a chain."""

    moves: Floats
    next: Floats
    before: Floats
    likelihoods: Floats


def floats_follow(program: Term) -> bool:
    """Whether it remembers, and only in ways that `Memory` can follow."""
    if not remembers(program) or has_loop(program):
        return False
    if any(x.primitive in (STATE, AT) or x.primitive.spelling == "define" for x in program.walk()):
        return False
    law = lowered(program)[0]
    if any(node.primitive in STATEFUL for node in law.walk()):
        return False
    return runs_by_row(rewritten(law, lambda part: input_at(0) if part.primitive is RECALLED else None))


class Memory:
    """It always follows all the rows. A register runs again only if a parameter that moves it has changed."""

    def __init__(self, model: Term, rows: RowSample, places: Mapping[Parameter, int], meter: Meter) -> None:
        self.law, self.plan = lowered(model)
        self.rows, self._known, self._meter = rows.whole, places, meter
        self.columns = [self.rows.x] * self.plan.size
        """With 0 for what is not known."""
        self.outcomes: list[Outcome | None] = []
        """None for a register whose arguments are out of range."""
        self.reach = 0
        """How many positions beyond the data the states must serve."""
        self.places: list[list[int]] = [[]] * self.plan.size
        """For each column, the parameters that move it."""
        self._unknown = [np.zeros(len(self.rows.x), bool)] * self.plan.size
        self._values: Any = ()
        self._reads = cache(lambda term, rows=self.rows: (_unguarded(term), reads_unknown(term, rows)))
        self._runs = list(map(self._prepared, self.plan.registers))

    def update(self, values: Floats) -> None:
        self._values, self.outcomes = values, []
        for register, run in zip(self.plan.registers, self._runs, strict=True):
            self.outcomes.append(outcome := run())
            for number in _numbers_of(register):
                column = outcome.columns[number - register.first] if outcome else self.rows.x + math.inf
                self._unknown[number] = is_unknown = np.isnan(column)
                self.columns[number] = np.where(is_unknown, 0.0, column)

    def reads_unknown(self, term: Term) -> NDArray[np.bool_]:
        """For each row."""
        numbers, found = self._reads(term)
        for number in numbers:
            found = found | self._unknown[number]
        return found

    def _formula(self, term: Term) -> Formula:
        return Formula(term, self.rows, self._known, self)

    def _kept(
        self, formulas: Sequence[Formula], run: Callable[[], Any]
    ) -> tuple[Callable[[], Any], list[int]]:
        """The last few results are kept, since a slope comes back to the point that it started from."""
        places = sorted({place for formula in formulas for place in formula.places})
        kept = lru_cache(maxsize=len(places) + 2)(lambda _: run())
        return lambda: kept(tuple(self._values[place] for place in places)), places

    def _prepared(self, register: Register) -> Callable[[], Outcome | None]:
        if isinstance(register, Cascade):
            formulas, run = self._cascade(register)
        elif isinstance(register, Variance):
            formulas, run = self._variance(register)
        else:
            assert isinstance(register, Chain)
            formulas, run = self._chain(register)
        kept, places = self._kept(formulas, run)
        for number in _numbers_of(register):
            self.places[number] = places
        return kept

    def _charge(self, passes: float) -> None:
        self._meter.work += 3 * WORK_A_RUN + passes * WORK_A_ROW * min(len(self.rows.x), 2 * COUNTED_ROWS)

    def _constants(self, formulas: Sequence[Formula], arguments: Sequence[Argument]) -> list[float] | None:
        numbers = [float(formula.run(self._values)[-1]) for formula in formulas]
        pairs = zip(numbers, arguments, strict=False)
        is_valid = all(
            (own.low <= x <= own.high if own.low_allowed else own.low < x < own.high)
            and not (own.whole and x % 1)
            for x, own in pairs
        )
        return numbers if is_valid else None

    def seen(self, term: Term, formula: Formula | None = None) -> Floats:
        """NaN in the rows that are gaps to a register."""
        values = (formula or self._formula(term)).run(self._values)[-1]
        return np.where(self.reads_unknown(term) | ~np.isfinite(values), math.nan, values)

    def _cascade(self, register: Cascade) -> tuple[list[Formula], Callable[[], Outcome | None]]:
        seen = self._formula(register.seen)
        stages = [(primitive, list(map(self._formula, terms))) for primitive, terms in register.stages]

        def run() -> Outcome | None:
            filters: list[Any] = [(row, self._constants(own, row.arguments)) for row, own in stages]
            if any(numbers is None for _, numbers in filters):
                return None
            self._charge(1 + len(filters))
            found = filtered(filters, self.seen(register.seen, seen), self.rows.positions, self.reach)
            return Outcome(found[:2], found)

        return [seen, *(formula for _, own in stages for formula in own)], run

    def _variance(self, register: Variance) -> tuple[list[Formula], Callable[[], Outcome | None]]:
        seen, *own = map(self._formula, (register.seen, *register.numbers))

        def run() -> Outcome | None:
            if (numbers := self._constants(own, GARCH.arguments)) is None or not sum(numbers[1:]) < 1:
                return None
            self._charge(1)
            w, a, b = numbers
            variance = np.array([w / (1 - a - b)])
            scales = run_variance(w, a, b, variance, self.seen(register.seen, seen), self.rows.positions)
            return Outcome([scales], (w, a, b, variance[0]))

        return [seen, *own], run

    def _chain(self, register: Chain) -> tuple[list[Formula], Callable[[], Outcome | None]]:
        own, count = list(map(self._formula, register.numbers)), len(register.laws)
        formulas, masses = zip(*map(self._masses, register.laws), strict=True)

        def run() -> Outcome | None:
            if (numbers := self._constants(own, [HIDDEN.arguments[1]] * len(own))) is None:
                return None
            moves = np.zeros((count, count))
            moves[~np.eye(count, dtype=bool)] = numbers
            if (stays := 1 - moves.sum(axis=1)).min() < -1e-15:
                return None
            self._charge(2 * count)
            moves, logs = moves + np.diag(stays.clip(0)), np.array([one() for one in masses])
            likelihoods = np.ascontiguousarray(np.exp(logs - logs.max(axis=0)).T)
            before = run_chain(moves, chances := np.full(count, 1 / count), likelihoods, self.rows.positions)
            shares, rest = list[Floats](), before[:, -1]
            for state in reversed(range(count - 1)):
                rest = rest + before[:, state]
                shares.insert(0, before[:, state] / (rest + 1e-300))
            return Outcome(shares, Chances(moves, chances, before, likelihoods))

        return [*own, *(formula for some in formulas for formula in some)], run

    def _masses(self, law: Term) -> tuple[list[Formula], Callable[[], Floats]]:
        """The log of each row's. A fixed law is measured once in each cell."""
        part, rows = component(law, self.rows.symbols), self.rows
        formulas = [self._formula(term) for term, _ in part.slots]
        varies = any(argument for _, argument in part.slots)
        cells = rows.noted("plain cells", lambda: replace(rows, is_tail=rows.is_tail & False).cells)
        firsts, places = (slice(None),) * 2 if varies else rows.distinct
        low, high = (np.ascontiguousarray(edges[firsts]) for edges in cells[:2])

        def run() -> Floats:
            table = np.zeros((len(low) if varies else 1, len(formulas)))
            for place, formula in enumerate(formulas):
                table[:, place] = formula.run(self._values)[-1]
            masses, steps = log_masses(
                part.code, table, np.zeros(table.shape), low, high, math.inf, ESTIMATE, varies
            )
            self._meter.charge(steps, len(low))
            return np.where(self.reads_unknown(law), math.nan, masses.ravel()[places])

        return formulas, self._kept(formulas, run)[0]

    def errors(self) -> list[Floats]:
        """For each column, an allowance for its rounding errors."""
        found = [0 * self.rows.x] * self.plan.size
        for register, outcome in zip(self.plan.registers, self.outcomes, strict=True):
            assert outcome is not None
            own = [self.columns[number] for number in _numbers_of(register)]
            span = self.rows.positions[-1] + 1
            if isinstance(register, Cascade):
                lasting = np.sum(1 / np.maximum(1 - np.abs(outcome.state.factors[:, 1]), 1 / span))
                size = np.abs(np.nan_to_num(self.seen(register.seen))).max() + np.abs(own[0]).max()
                own = [_ROUNDING * lasting * size + 0 * own[0], _ROUNDING * lasting * own[1]]
            elif isinstance(register, Variance):
                own = [_ROUNDING / (1 - sum(outcome.state[1:3])) * own[0]]
            else:
                own = [_CHANCE_ERROR * np.minimum(x, 1 - x) + _ROUNDING / 32 * x for x in own]
            found[register.first : register.first + len(own)] = own
        return found

    def hidden_states(self) -> list[Floats]:
        """For each chain, by row and state, its chance given all the rows."""
        chains = [one.state for one in self.outcomes if one and isinstance(one.state, Chances)]
        return [look_back(one.moves, one.before, one.likelihoods, self.rows.positions)[0] for one in chains]


def _numbers_of(register: Register) -> range:
    """A chain gives a share for each state but the last, filters a level and a scale, and `garch` a scale."""
    count = len(register.laws) - 1 if isinstance(register, Chain) else 1 + isinstance(register, Cascade)
    return range(register.first, register.first + count)


def _unguarded(term: Term) -> frozenset[int]:
    if term.primitive is RECALLED:
        return frozenset([term.value.number])
    return frozenset().union(*map(_unguarded, term.args[term.primitive in GUARDS :]))


def memory_of(program: Term, arrays: RowArrays) -> Memory:
    """For a program that floats can follow."""
    memory = Memory(inlined(program), RowSample.every(arrays), {}, Meter())
    with np.errstate(all="ignore"):
        memory.update(np.zeros(0))
    return memory


def written_out(program: Term, arrays: RowArrays) -> tuple[Term, RowArrays]:
    """A program without memory that gives these rows the same laws, and the rows with the inputs it needs.

    If floats cannot follow its memory, or it has none, both stay as they are.
    """
    if not floats_follow(program) or None in (memory := memory_of(program, arrays)).outcomes:
        return program, arrays
    first, recalled = arrays.inputs.shape[1], memory.plan.recalled(OBSERVED + 1)
    with np.errstate(all="ignore"):
        columns = [
            np.where(memory.reads_unknown(x), math.nan, memory.columns[x.value.number]) for x in recalled
        ]
        inputs, errors = np.column_stack([arrays.inputs, *columns]), memory.errors()[OBSERVED + 1 :]
    law = rewritten(_folded(memory.law), {x: input_at(first + place) for place, x in enumerate(recalled)}.get)
    return law, replace(arrays, inputs=inputs, input_errors=np.column_stack([arrays.input_errors, *errors]))


def _folded(term: Term) -> Term:
    """With shifts and factors inside the bells. Their errors then move a cell, and do not widen it."""
    if term.type is Type.NUMBER:
        return term
    term = term._replace(args=tuple(map(_folded, term.args)))
    is_widening = term.primitive is STRETCH and term.args[0].primitive is RECALLED
    if not (term.primitive is SHIFT or is_widening):
        return term
    number, law = term.args
    if law.primitive is MIX:
        return MIX(law.args[0], *(_folded(term.primitive(number, side)) for side in law.args[1:]))
    location, scale = (lone_argument(law, role) for role in (Role.LOCATION, Role.SCALE))
    if location is None or scale is None:
        return term
    operation, places = (MULTIPLY, [location, scale]) if is_widening else (ADD, [location])
    for place in places:
        law = with_arg(law, place, operation(number, law.args[place]))
    return law


def enclose_remembering(program: Term, arrays: RowArrays) -> tuple[float, float, int]:
    """As `RowArrays.enclose`."""
    law, rows = written_out(program, arrays)
    if rows is arrays:
        return 0.0, math.inf, 0
    return rows.enclose_rows(law, np.arange(len(rows)), np.ones(len(rows), np.int64), 10 * len(rows))


def row_laws(program: Term, data: Observations, **options: Any) -> RowLaws:
    """As `RowLaws`, and in floats even if the program remembers."""
    if floats_follow(program):
        law, arrays = written_out(program, RowArrays.of(data, Cells.of(data)))
        if law is not program:
            return RowLaws(law, data, arrays=arrays)
    return RowLaws(program, data, **options)
