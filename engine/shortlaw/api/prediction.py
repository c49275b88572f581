"""The laws of observations that have not been seen."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

import numpy as np

from shortlaw.api.checks import exact_number
from shortlaw.api.programs import Law, Program
from shortlaw.data.columns import RawColumn
from shortlaw.data.messages import listed, quoted
from shortlaw.data.names import source_of, without_calendar
from shortlaw.data.new_rows import NewColumn
from shortlaw.data.observations import Observations
from shortlaw.data.sources.frames import raw_column
from shortlaw.errors import InputError, ProgramError
from shortlaw.indexes import check_indexes
from shortlaw.inference.forecasts import settled_memory
from shortlaw.inference.new_rows import mixtures_at, reads_only_inputs
from shortlaw.inference.predictive import PredictiveLaw, mixture
from shortlaw.inference.row_mixtures import RowMixtures
from shortlaw.language.names import nearly
from shortlaw.language.primitives import CATEGORICAL, INPUT, literal
from shortlaw.language.terms import Term
from shortlaw.machine.exact.context import numbered
from shortlaw.machine.exact.freezing import Freezer, context_after
from shortlaw.machine.exact.reals import rational
from shortlaw.machine.exact.steps import Unavailable
from shortlaw.machine.fast.layout import Floats
from shortlaw.machine.sampling.sequences import sequence

_BLOCK = 4096
"""So many rows are answered at a time."""
_MOST_KEPT = 1 << 24
"""The laws of the first blocks are kept for the next question, up to so many numbers."""
_NO_LAW = "The law is not defined at these inputs."


class Predictions(Sequence[Law]):
    """A law for each row. Its methods answer for all rows at once, with NaN where a row has a problem."""

    def __init__(
        self,
        law: PredictiveLaw,
        columns: Sequence[NewColumn],
        size: int,
        freezer_of: Callable[[Term], Freezer] | None = None,
    ) -> None:
        """Without `freezer_of`, the members may read nothing but inputs."""
        self._law, self._columns, self._size, self._freezer_of = law, columns, size, freezer_of
        self._freezers: dict[Term, Freezer] = {}
        self._kept: list[RowMixtures] = []
        self.labels = law.classes
        """The columns of `probabilities`. None for numbers other than 0 and 1."""

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, row: int) -> Law: ...
    @overload
    def __getitem__(self, row: slice) -> list[Law]: ...
    def __getitem__(self, row: int | slice) -> Law | list[Law]:
        """Raises ProgramError or InputError for a row that has a problem."""
        if isinstance(row, slice):
            return [self[place] for place in range(self._size)[row]]
        row, law = range(self._size)[row], self._law
        if row in self._unreadable:
            raise InputError(self._unreadable[row])
        is_whole = all(self._columns[place].exact(row) is not None for place in self._read)
        if self._freezer_of and is_whole and not law.wide_share and not (law.labels and self._read):
            return Law(Program(self._exact_law(law.members[0].shape, row)), law.labels)
        with np.errstate(all="ignore"):
            own = self._mixtures(slice(row, row + 1))
            if not (programs := own.programs(0)):
                raise ProgramError(_NO_LAW)
            if law.labels:
                weights = (literal(Fraction(f"{share:.15g}")) for share in self._shares(own)[0])
                programs = [(1.0, CATEGORICAL(*weights))]
        return Law(Program(mixture(programs)), law.labels)

    @cached_property
    def problems(self) -> list[str | None]:
        """For each row, why it has no law."""
        has_law = self._each(lambda mixtures, _: mixtures.factors.any(axis=0))
        return [
            self._unreadable.get(row) or (None if own else _NO_LAW)
            for row, own in enumerate(has_law.tolist())
        ]

    def mean(self) -> Floats:
        """NaN or infinite where the law has none."""
        return self._each(lambda mixtures, _: mixtures.means())

    def median(self) -> Floats:
        return self.ppf(0.5)

    def ppf(self, q: Any) -> Floats:
        """The middle of the first cell up to which the mass reaches q. Several q give a row each."""
        shares = np.atleast_1d(np.asarray(q, float))
        if not ((shares > 0) & (shares < 1)).all():
            raise InputError("A share or a level must lie between 0 and 1.")
        cells = self._each(lambda mixtures, _: mixtures.quantiles(shares).T).T
        above, below = self._law.resolution.as_integer_ratio()
        return np.asarray((cells * float(above) / float(below)).reshape((*np.shape(q), -1)))

    def interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """The quantiles that leave out equal tails."""
        lower, upper = self.ppf([(1 - confidence) / 2, (1 + confidence) / 2] if confidence > 0 else 0)
        return lower, upper

    def probabilities(self) -> Floats:
        """By row and label."""
        if self.labels is None:
            raise InputError("These are laws of numbers, and not of labels.")
        return self._each(lambda mixtures, _: self._shares(mixtures))

    def cdf(self, values: Any) -> Floats:
        """The mass up to and including the cell of each row's value."""
        cells = self._cells(values)
        return np.exp(self._between(np.full(len(cells), -math.inf), cells))

    def bits(self, values: Any, censored: Any = False) -> Floats:
        """-log2 of the chance of each row's value; if `censored`, of that or more. NaN if missing."""
        cells = self._cells(values)
        if self._law.labels:
            shares = self.probabilities()[np.arange(len(cells)), np.nan_to_num(cells).astype(np.int64)]
            with np.errstate(divide="ignore"):
                return np.asarray(0 * cells - np.log2(shares))
        return np.asarray(0.0 - self._between(cells, np.where(censored, math.inf, cells)) / math.log(2))

    def __repr__(self) -> str:
        return f"<Predictions for {self._size:,} rows>"

    def _cells(self, values: Any) -> Floats:
        column = (
            values if isinstance(values, NewColumn) else NewColumn.of(raw_column(values), self._law.labels)
        )
        if len(column.codes) != self._size:
            raise InputError(f"There are {self._size:,} rows but {len(column.codes):,} values.")
        return column.cells(self._law.resolution)

    def _between(self, low: Floats, high: Floats) -> Floats:
        def logs(mixtures: RowMixtures, rows: slice) -> Floats:
            own = np.arange(rows.stop - rows.start) * (mixtures.factors.shape[1] > 1)
            found = mixtures.log_masses(
                np.nan_to_num(low[rows], neginf=-math.inf), np.nan_to_num(high[rows], posinf=math.inf), own
            )
            return np.where(mixtures.factors.any(axis=0), np.minimum(found, 0), math.nan)

        return np.where(np.isnan(low) | np.isnan(high), math.nan, self._each(logs))

    def _shares(self, mixtures: RowMixtures) -> Floats:
        cells = np.arange(len(self.labels or ()), dtype=float)[:, None] + np.zeros(mixtures.factors.shape[1])
        masses = np.exp([mixtures.log_masses(own, own) for own in cells]) + 1e-300
        return np.asarray(np.where(mixtures.factors.any(axis=0), masses / masses.sum(axis=0), math.nan).T)

    def _each(self, answer: Callable[[RowMixtures, slice], Any]) -> Floats:
        """A block at a time, so that memory stays flat. Without inputs, one row stands for all."""
        found = []
        with np.errstate(all="ignore"):
            step = _BLOCK if self._read else self._size
            for block, start in enumerate(range(0, self._size, step)):
                rows = slice(start, min(start + step, self._size))
                own = answer(self._block(block, rows if self._read else slice(0, 1)), rows)
                found.append(np.broadcast_to(own, (rows.stop - rows.start, *own.shape[1:])))
        whole = np.concatenate(found, dtype=float)
        whole[list(self._unreadable)] = math.nan
        return whole

    def _block(self, block: int, rows: slice) -> RowMixtures:
        if block < len(self._kept):
            return self._kept[block]
        mixtures = self._mixtures(rows)
        if block == len(self._kept) and block * sum(part.table.size for part in mixtures.parts) < _MOST_KEPT:
            self._kept.append(mixtures)
        return mixtures

    def _mixtures(self, rows: slice) -> RowMixtures:
        def frozen(program: Term, row: int) -> Term | None:
            try:
                return self._exact_law(program, rows.start + row)
            except ProgramError:
                return None

        return mixtures_at(self._law, self._inputs[rows], frozen)

    def _exact_law(self, program: Term, row: int) -> Term:
        def read(_: int, place: int) -> Any:
            if (value := self._columns[place].exact(row)) is None:
                raise Unavailable
            return rational(value)

        assert self._freezer_of is not None
        if program not in self._freezers:
            self._freezers[program] = self._freezer_of(program)
        self._freezers[program].context.read_input = read
        return self._freezers[program].law()

    @cached_property
    def _read(self) -> list[int]:
        shapes = (member.shape for member in self._law.members)
        return sorted({term.value for shape in shapes for term in shape.walk() if term.primitive is INPUT})

    @cached_property
    def _inputs(self) -> Floats:
        inputs = np.full((self._size, len(self._columns)), math.nan)
        for place in self._read:
            inputs[:, place] = self._columns[place].floats()
        return inputs

    @cached_property
    def _unreadable(self) -> dict[int, str]:
        """A new label is only unknown, but a word in place of a number is a slip."""
        return {
            row: f"{quoted(self._law.inputs[place].name)} must be a finite number, but is {quoted(text)}."
            for place in self._read
            if self._law.inputs[place].labels is None
            for row, text in self._columns[place].strange_rows().items()
        }


def predict(
    law: PredictiveLaw, needs: Term, data: Observations | None, inputs: Any, after: Iterable[Any] = ()
) -> Law | Predictions:
    """The inputs that `needs` reads must be given. Without the data, the law may read nothing else."""
    columns, is_single = _input_columns(law, needs, inputs)
    found = predictions(law, columns, len(columns[0].codes) if columns else 1, data, list(after))
    return found[0] if is_single else found


def predictions(
    law: PredictiveLaw,
    columns: list[NewColumn],
    size: int,
    data: Observations | None = None,
    after: Sequence[Any] = (),
) -> Predictions:
    if data is not None:
        if after and (data.inputs or not data.ordered):
            raise InputError("`after` needs ordered data without inputs.")
        # A sum has many draws of the constants, and the exact machine would take each through all the rows.
        settled = settled_memory(data) if law.wide_share and not after else lambda program: program
        return Predictions(law, columns, size, lambda program: _freezer(settled(program), data, after))
    members = [one for one in law.members if reads_only_inputs(one)]
    if sum(one.weight for one in members) < 0.5:
        raise InputError(
            "This law depends on the order or on the earlier observations, which a run file does not hold. "
            "Use `shortlaw forecast` on the data, or `predict` on the result in Python."
        )
    return Predictions(replace(law, members=tuple(members)), columns, size)


def simulate(program: Program, data: Observations, size: int, seed: Any) -> Any:
    if data.inputs:
        raise InputError("Data with inputs has no next row of its own. Use predict(inputs).rvs().")
    context, rng = _freezer(program.term, data, ()).context, np.random.default_rng(seed)
    texts = sequence(program.term, context, size, rng, data.resolution, only_symbols=True)
    if data.labels is None:
        return np.array(list(texts), float)
    return [data.labels[int(text)] for text in texts]


def _freezer(program: Term, data: Observations, after: Iterable[Any]) -> Freezer:
    term = numbered(program)
    freezer = Freezer(term, context_after(term, data))
    for value in after:
        freezer.law()
        freezer.context.observe(rational(exact_number(value, data.labels, "`after`")), freezer.reached)
    return freezer


def new_columns(
    law: PredictiveLaw, needs: Term | None, given: Mapping[int, RawColumn], size: int
) -> list[NewColumn]:
    """From the columns that are given, by place. A date brings its weekday, month and hour."""
    times = {law.inputs[place].name: own for place, own in given.items() if law.inputs[place].is_time}
    found = []
    needed = {node.value for node in needs.walk() if node.primitive is INPUT} if needs else set()
    for place, one in enumerate(law.inputs):
        dates = times.get(one.name if place in given else source_of(one.name, ()))
        column = dates or given.get(place)
        if column is None and place in needed:
            raise InputError(f"The law depends on the input {quoted(one.name)}. Give its value.")
        own = (
            NewColumn.of(column, one.labels, one.name if dates else None) if column else NewColumn.unknown(1)
        )
        found.append(replace(own, codes=np.broadcast_to(own.codes, size)))
    return found


def _input_columns(law: PredictiveLaw, needs: Term, inputs: Any) -> tuple[list[NewColumn], bool]:
    """The inputs in their order; and whether they make one row, and not a list of rows."""
    names = [column.name for column in law.inputs]
    if not names and inputs is not None:
        raise InputError("This data has no inputs. For the law of the next observation, give none.")
    if inputs is None:
        named = {}
    elif isinstance(inputs, Mapping) or hasattr(type(inputs), "columns") or _is_record(inputs, names):
        keys = list(map(str, given := list(inputs.keys() if hasattr(inputs, "keys") else inputs.columns)))
        found = ((keys.index(name) if name in keys else nearly(name, keys)) for name in names)
        named = {place: inputs[given[key]] for place, key in enumerate(found) if key is not None}
    else:
        # A float32 keeps its own short digits only in its own type, and a list its large integers as objects.
        array = np.asarray(inputs, None if hasattr(inputs, "dtype") else object)
        own = without_calendar(names) if any(one.is_time for one in law.inputs) else names
        array = array[..., None] if len(own) == 1 and array.ndim < 2 else array
        if array.ndim not in (1, 2) or array.shape[-1] != len(own):
            raise InputError(f"Give a value for each input, by name or in the order {listed(own)}.")
        named = dict(enumerate(array.T))
    check_indexes({f"input {quoted(names[place])}": items for place, items in named.items()})
    columns = {
        place: raw_column(items if np.ndim(items) else [items], names[place])
        for place, items in named.items()
    }
    sizes = {len(column.codes) for column in columns.values()}
    if len(sizes - {1}) > 1 or 0 in sizes:
        raise InputError("The inputs must all have the same number of values, and at least one.")
    is_single = all(np.ndim(items) == 0 for items in named.values())
    return new_columns(law, needs, columns, max(sizes, default=1)), is_single


def _is_record(inputs: Any, names: list[str]) -> bool:
    """A row of a frame, as opposed to a column."""
    return hasattr(inputs, "keys") and any(key in names for key in inputs.keys())  # noqa: SIM118
